//! The script's own camera: shots, with cuts and moves between them, and the play camera while there is no shot.

use super::play_camera::PlayCamera;
use super::{JointRef, PlayCameraDef, Scene};
use crate::math::{Ease, Portable};
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Where the camera is at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// Where the camera is, in the world.
    pub position: Vec3,
    /// The point that it looks at, in the world.
    pub target: Vec3,
    /// Degrees from the top of the picture to its bottom.
    pub fov: f32,
    /// Counts cuts, which are not interpolated across.
    pub cut_count: u32,
}

impl Viewpoint {
    /// Its yaw around its target, from +Z toward +X, and its pitch above it, in radians.
    pub fn angles(&self) -> [f32; 2] {
        let back = Some(self.position - self.target).filter(|back| back.length() > 1e-4).unwrap_or(Vec3::Z);
        [back.x.portable_atan2(back.z), back.y.portable_atan2(back.with_y(0.0).length())]
    }

    /// The viewpoint `fraction` of the way to another.
    pub fn lerp(&self, other: &Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, fraction),
            target: self.target.lerp(other.target, fraction),
            fov: self.fov + (other.fov - self.fov) * fraction,
            cut_count: other.cut_count,
        }
    }
}

/// A point in the world that a camera or level of detail follows.
#[derive(Clone, Debug)]
pub enum Anchor {
    /// A fixed point.
    Point(Vec3),
    /// The origin of the character of this name, with an offset in metres that turns with it.
    Character(Arc<str>, Vec3),
    /// A joint, with an offset in metres that turns with the character but not with the joint.
    Joint(JointRef, Vec3),
    /// A socket, with an offset in metres along its axes.
    Socket(JointRef, Vec3),
}

/// One camera set-up.
#[derive(Clone, Debug)]
pub struct Shot {
    /// Where the camera stands.
    pub position: Anchor,
    /// What it looks at.
    pub target: Anchor,
    /// Degrees from the top of the picture to its bottom.
    pub fov: f32,
    /// The half-life in seconds with which anchors are followed, so that a nod does not shake the picture.
    pub damping: f32,
}

/// The script's camera: its shot, and the move toward it.
#[derive(Clone, Debug, Default)]
pub struct CameraTrack {
    /// None while the script leaves the view to its play camera, or to the viewer.
    pub shot: Option<Arc<Shot>>,
    /// The viewpoint at the end of the last tick.
    pub view: Option<Viewpoint>,
    /// Counts the shots, and so identifies the latest.
    pub id: u64,
    cuts: u32,
    /// The shot's own view, which a move is still on its way to.
    followed: Option<Viewpoint>,
    moving: Option<Move>,
    /// It goes on following during a shot, so that it is in place when the shot hands back.
    play: Option<PlayCamera>,
    /// The play camera that the script's top level asked for.
    declared: Option<Arc<PlayCameraDef>>,
}

#[derive(Clone, Copy, Debug)]
struct Move {
    from: Viewpoint,
    /// Seconds since the move began.
    elapsed: f64,
    duration: f64,
    ease: Ease,
}

impl CameraTrack {
    /// A camera with no shot that keeps the counts, for a new load to go on from.
    pub fn successor(&self) -> Self {
        Self { id: self.id, cuts: self.cuts, ..Self::default() }
    }

    /// Ends any shot at once, as when a reload has deleted it.
    pub fn drop_shot(&mut self) {
        let cuts = self.cuts.wrapping_add(self.play.is_some().into());
        *self = Self { cuts, play: self.play.take(), declared: self.declared.take(), ..self.successor() };
    }

    /// Notes the play camera as the top level's, for the next reload to compare with.
    pub fn mark_declared(&mut self) {
        self.declared = self.play.as_ref().map(|play| play.def.clone());
    }

    /// Whether the script has a play camera, even if a shot has taken over from it.
    pub fn has_play_camera(&self) -> bool {
        self.play.is_some()
    }

    /// Whether the player's input turns the view.
    pub fn is_played(&self) -> bool {
        self.play.is_some() && self.shot.is_none()
    }

    /// The way that the view looks over the ground, in degrees from +Z toward +X. It is 0 with no view.
    pub fn yaw(&self) -> f64 {
        match (&self.play, self.view) {
            (Some(play), _) if self.shot.is_none() && !self.is_moving() => play.yaw,
            (_, Some(view)) => f64::from(view.angles()[0]).to_degrees().rem_euclid(360.0) - 180.0,
            _ => 0.0,
        }
    }

    /// Moves to a shot, or with none to the play camera, over `duration` seconds. With no duration, or nothing to move from, it is a cut.
    pub fn start_shot(&mut self, shot: Option<Shot>, duration: f64, ease: Ease) {
        let from = if duration > 0.0 { self.view } else { None };
        self.id += 1;
        self.cuts = self.cuts.wrapping_add(from.is_none().into());
        self.shot = shot.map(Arc::new);
        self.followed = None;
        self.moving = from.map(|from| Move { from, elapsed: 0.0, duration, ease });
    }

    /// Stops a move where it is. One that hands back to the play camera goes on, or the player would be left without it.
    pub fn hold(&mut self) {
        if self.shot.is_some()
            && let Some(Viewpoint { position, target, fov, .. }) = self.moving.take().and(self.view)
        {
            let (position, target) = (Anchor::Point(position), Anchor::Point(target));
            self.shot = Some(Arc::new(Shot { position, target, fov, damping: 0.0 }));
        }
    }

    /// Whether it is still on its way to its shot.
    pub fn is_moving(&self) -> bool {
        self.moving.is_some()
    }
}

impl Scene {
    /// Starts, changes or removes the play camera. It stays as the player has turned it, unless `def` says otherwise.
    pub fn set_play_camera(&mut self, def: Option<Arc<PlayCameraDef>>) {
        let old = self.camera.play.take();
        self.camera.play = def.map(|def| {
            let facing = self.characters.get(&def.character).map_or(0.0, |character| character.movement.yaw);
            PlayCamera::new(def, facing, old)
        });
        self.aim_camera(0.0);
    }

    /// Carries the camera over a reload. The new top level wins only where it differs from the last.
    pub(super) fn migrate_camera(&mut self, old: &CameraTrack) {
        let declared = self.camera.declared.take();
        if self.camera.id == old.id {
            self.camera = old.clone();
        }
        self.camera.play = old.play.clone();
        let has_lost_character =
            old.play.as_ref().is_some_and(|play| !self.characters.contains_key(&play.def.character));
        if declared != old.declared || has_lost_character {
            self.set_play_camera(declared.clone());
        }
        self.camera.declared = declared;
    }

    /// Advances the camera by `dt` seconds. Call it once the characters' poses are published.
    pub fn aim_camera(&mut self, dt: f64) {
        let played = self.aim_play_camera(dt);
        let of_shot = self.camera.shot.as_ref().and_then(|shot| {
            let (position, target) = (self.anchor_position(&shot.position)?, self.anchor_position(&shot.target)?);
            let kept = if shot.damping > 0.0 { (-dt as f32 / shot.damping).portable_exp2() } else { 0.0 };
            let wanted = Viewpoint { position, target, fov: shot.fov, cut_count: self.camera.cuts };
            Some(self.camera.followed.map_or(wanted, |followed| followed.lerp(&wanted, 1.0 - kept)))
        });
        let camera = &mut self.camera;
        let wanted = if camera.shot.is_some() { of_shot } else { played };
        if let Some(moving) = &mut camera.moving {
            moving.elapsed += dt;
        }
        camera.moving.take_if(|moving| moving.elapsed >= moving.duration - 1e-9);
        let on_the_way = |(wanted, moving): (Viewpoint, Move)| {
            moving.from.lerp(&wanted, moving.ease.apply((moving.elapsed / moving.duration) as f32))
        };
        camera.view = wanted.zip(camera.moving).map(on_the_way).or(wanted);
        // A new shot is first aimed before its tick's poses are made. Damping starts from where that tick leaves them.
        if dt > 0.0 {
            camera.followed = of_shot;
        }
    }

    /// Turns the play camera and follows its character. With a `dt` of zero it only says what the view would be.
    fn aim_play_camera(&mut self, dt: f64) -> Option<Viewpoint> {
        let camera = &mut self.camera;
        let play = camera.play.as_mut()?;
        let character = self.characters.get(&play.def.character)?;
        let view = if dt > 0.0 {
            if camera.shot.is_none() {
                play.turn(&self.keys, dt);
                camera.cuts = camera.cuts.wrapping_add(play.cuts_to(character).into());
            }
            play.follow(character, &self.ground, dt, camera.cuts)
        } else {
            play.clone().follow(character, &self.ground, dt, camera.cuts)
        };
        (view.position.is_finite() && view.target.is_finite()).then_some(view)
    }

    /// An anchor in the world, or None if its character or joint is gone.
    pub(super) fn anchor_position(&self, anchor: &Anchor) -> Option<Vec3> {
        let (character, position, offset) = match anchor {
            Anchor::Point(point) => return Some(*point),
            Anchor::Character(name, offset) => {
                let character = self.characters.get(name)?;
                (character, character.movement.position.as_vec3(), offset)
            }
            Anchor::Joint(joint, offset) => {
                let (character, socket) = joint.resolve(self)?;
                (character, character.shown(self.time(), |shown| shown.socket_in_world(&socket).0.as_vec3()), offset)
            }
            Anchor::Socket(name, offset) => {
                let character = self.characters.get(&name.character)?;
                let socket = character.socket(&name.joint).ok()?.moved(*offset, Quat::IDENTITY);
                let position = character.shown(self.time(), |shown| shown.socket_in_world(&socket).0.as_vec3());
                return position.is_finite().then_some(position);
            }
        };
        let turn = Quat::from_rotation_y(character.movement.yaw.to_radians().rem_euclid(std::f64::consts::TAU) as f32);
        Some(position + turn * *offset).filter(|point| point.is_finite())
    }
}
