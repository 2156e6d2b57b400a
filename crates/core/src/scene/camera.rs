//! The script's own camera: shots, with cuts and moves between them.

use super::Scene;
use crate::math::Ease;
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Where the camera is at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    pub position: Vec3,
    pub target: Vec3,
    /// Degrees from the top of the picture to its bottom.
    pub fov: f32,
    /// Counts cuts, which are not interpolated across.
    pub cuts: u32,
}

impl Viewpoint {
    /// Radians: where it stands around its target, from +Z toward +X, and above it.
    pub fn angles(&self) -> [f32; 2] {
        let back = Some(self.position - self.target).filter(|back| back.length() > 1e-4).unwrap_or(Vec3::Z);
        [back.x.atan2(back.z), back.y.atan2(back.with_y(0.0).length())]
    }

    pub fn toward(&self, other: &Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            target: self.target.lerp(other.target, share),
            fov: self.fov + (other.fov - self.fov) * share,
            cuts: other.cuts,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Anchor {
    Point(Vec3),
    /// By name, so that it outlives a reload. The offset is in metres, and turns with the character but not the joint.
    Character {
        name: Arc<str>,
        joint: Option<Arc<str>>,
        offset: Vec3,
    },
}

#[derive(Clone, Debug)]
pub struct Shot {
    pub position: Anchor,
    pub target: Anchor,
    pub fov: f32,
    /// The half-life in seconds with which anchors are followed, so that a nod does not shake the picture.
    pub damping: f32,
}

#[derive(Clone, Debug, Default)]
pub struct CameraTrack {
    /// None while the script leaves the camera to the viewer.
    pub shot: Option<Arc<Shot>>,
    /// As of the last tick.
    pub view: Option<Viewpoint>,
    /// Counts the shots.
    pub id: u64,
    cuts: u32,
    /// The shot's own view, which a move is still on its way to.
    followed: Option<Viewpoint>,
    moving: Option<Move>,
}

#[derive(Clone, Copy, Debug)]
struct Move {
    from: Viewpoint,
    /// Seconds.
    elapsed: f64,
    duration: f64,
    ease: Ease,
}

impl CameraTrack {
    /// Nothing but the counts, for a new load to go on from.
    pub fn successor(&self) -> Self {
        Self { id: self.id, cuts: self.cuts, ..Self::default() }
    }

    /// With no duration, or nothing to move from, it is a cut.
    pub fn take(&mut self, shot: Option<Shot>, duration: f64, ease: Ease) {
        let from = self.view.filter(|_| duration > 0.0);
        (self.id, self.cuts) = (self.id + 1, self.cuts.wrapping_add(from.is_none().into()));
        (self.shot, self.followed) = (shot.map(Arc::new), None);
        self.moving = from.map(|from| Move { from, elapsed: 0.0, duration, ease });
    }

    /// Stops a move where it is.
    pub fn hold(&mut self) {
        if let Some(Viewpoint { position, target, fov, .. }) = self.moving.take().and(self.view) {
            let (position, target) = (Anchor::Point(position), Anchor::Point(target));
            self.shot = Some(Arc::new(Shot { position, target, fov, damping: 0.0 }));
        }
    }

    pub fn is_moving(&self) -> bool {
        self.moving.is_some()
    }
}

impl Scene {
    /// Once the characters are where they show.
    pub fn aim_camera(&mut self, dt: f64) {
        let wanted = self.camera.shot.as_ref().and_then(|shot| {
            let (position, target) = (self.anchored(&shot.position)?, self.anchored(&shot.target)?);
            let kept = if shot.damping > 0.0 { (-dt as f32 / shot.damping).exp2() } else { 0.0 };
            let wanted = Viewpoint { position, target, fov: shot.fov, cuts: self.camera.cuts };
            Some(self.camera.followed.map_or(wanted, |followed| followed.toward(&wanted, 1.0 - kept)))
        });
        let camera = &mut self.camera;
        camera.moving.iter_mut().for_each(|moving| moving.elapsed += dt);
        camera.moving.take_if(|moving| moving.elapsed >= moving.duration - 1e-9);
        let on_the_way = |(wanted, moving): (Viewpoint, Move)| {
            moving.from.toward(&wanted, moving.ease.apply((moving.elapsed / moving.duration) as f32))
        };
        camera.view = wanted.zip(camera.moving).map(on_the_way).or(wanted);
        // A new shot is first aimed before its tick's poses are made. Damping starts from where that tick leaves them.
        if dt > 0.0 {
            camera.followed = wanted;
        }
    }

    pub(super) fn anchored(&self, anchor: &Anchor) -> Option<Vec3> {
        match anchor {
            Anchor::Point(point) => Some(*point),
            Anchor::Character { name, joint, offset } => self.characters.get(name)?.shown(self.time(), |character| {
                let place = match joint {
                    Some(joint) => character.joint(character.model().joint(joint).ok()?).translation.into(),
                    None => character.position.as_vec3(),
                };
                let turn = Quat::from_rotation_y(character.yaw.to_radians().rem_euclid(std::f64::consts::TAU) as f32);
                Some(place + turn * *offset).filter(|place| place.is_finite())
            }),
        }
    }
}
