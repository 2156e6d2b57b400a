//! One character's ragdoll: what a script can ask of it, and its part of a tick before and after the physics steps.
//!
//! It is plain, cloneable state, from which the rigid bodies can always be rebuilt.

use super::bodies::BodyState;
use super::brace::Brace;
use super::def::{HIPS, PartSet, RagdollDef, contains, members};
use super::get_up::GetUp;
use super::stagger::Stagger;
use super::walls;
use crate::graph::Inertializer;
use crate::math::{Portable, Transform};
use crate::modifier::TeleportDetector;
use crate::rig::Pose;
use crate::scene::{Character, JointRef};
use glam::{Quat, Vec2, Vec3};
use std::sync::Arc;

/// The most velocity that a hit gives one part, in metres a second. The rest goes to all, or a hand would be torn off.
const MAX_PART_KICK: f32 = 5.0;
/// The muscles' strength at the moment of a hit, from which they come back to 1.
const STUNNED_STRENGTH: f32 = 0.25;
/// A body that has lain still on a moving piece for this many seconds is at rest.
const SETTLED_RIDE: f32 = 0.7;
/// Seconds over which what is left of a hit reaction blends out.
const REACTION_FADE: f64 = 0.2;

/// What moves the simulated parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    /// No part is simulated.
    Animated,
    /// A hit reaction, in which muscles pull the parts back to the clips. `age` is the seconds since the hit.
    Reacting { age: f32 },
    /// The parts fall under gravity. With a `strength` above 0, up to 1, it is a powered ragdoll.
    Limp { strength: f32 },
}

/// What holds a part.
#[derive(Clone, Debug)]
pub enum Grip {
    /// A point in world space.
    Point(Vec3),
    /// A joint of any character.
    Joint(JointRef),
}

/// A part that is pinned to a grip.
#[derive(Clone, Debug)]
pub(super) struct Hold {
    pub part: usize,
    pub grip: Grip,
    /// The grip's world position and velocity, once a tick has located it.
    pub target: Option<(Vec3, Vec3)>,
}

/// A request to blend back to the clips, which the next tick acts on.
#[derive(Clone, Copy, Debug)]
struct Recovery {
    seconds: f64,
    /// The parts that were simulated when it was asked for.
    parts: PartSet,
}

/// The playback state of one character's ragdoll.
#[derive(Clone, Debug)]
pub struct Ragdoll {
    /// The parts and settings that it was declared with.
    pub def: Arc<RagdollDef>,
    /// Its index among the character's modifiers.
    pub modifier: usize,
    pub(super) mode: Mode,
    /// The parts that the physics moves. The others follow the clips.
    pub(super) simulated: PartSet,
    /// Whether the rigid bodies must be made anew.
    pub(super) is_stale: bool,
    /// Whether the whole body has fallen and come to rest.
    pub is_asleep: bool,
    /// Seconds for which it has lain still on a moving piece, where the physics can't let it sleep.
    pub(super) riding_time: f32,
    /// The parts as the last tick left them. It is empty before the first tick.
    pub bodies: Vec<BodyState>,
    /// The parts as the clips and the earlier modifiers pose them, which is what the muscles pull toward.
    pub(super) animated: Vec<BodyState>,
    /// The impulse on each part that the next tick applies, in newton seconds. It is empty if there was no hit.
    impulses: Vec<Vec3>,
    pub(super) holds: Vec<Hold>,
    /// Local transforms of limp joints from when they went limp, so that shoulders and fingers stop playing the clip.
    frozen_joints: Arc<[(usize, Transform)]>,
    recovery: Option<Recovery>,
    /// The blend from the last simulated pose back to the clips.
    blend: Option<Inertializer>,
    get_up: Option<GetUp>,
    stagger: Stagger,
    pub(super) brace: Option<Brace>,
    /// The character's time scale. The bodies' velocities are in the scene's time, and so include it.
    pub(super) time_scale: f32,
    /// The character's transform from model space to the world in the last tick.
    last_root: Transform,
    teleports: TeleportDetector,
}

impl Ragdoll {
    /// Makes a ragdoll that follows the clips. `modifier` is its index among the character's modifiers.
    pub fn new(def: RagdollDef, modifier: usize) -> Self {
        Self {
            def: Arc::new(def),
            modifier,
            mode: Mode::Animated,
            simulated: 0,
            is_stale: true,
            is_asleep: false,
            riding_time: 0.0,
            bodies: Vec::new(),
            animated: Vec::new(),
            impulses: Vec::new(),
            holds: Vec::new(),
            frozen_joints: Arc::default(),
            recovery: None,
            blend: None,
            get_up: None,
            stagger: Stagger::default(),
            brace: None,
            time_scale: 1.0,
            last_root: Transform::IDENTITY,
            teleports: TeleportDetector::default(),
        }
    }

    /// Returns how far getting up is aligning the body to the ground, from 0 to 1.
    pub fn get_up_weight(&self) -> f32 {
        self.get_up.as_ref().map_or(0.0, GetUp::align_weight)
    }

    /// Returns the metres a second, along the world's x and z, at which hits are driving the character over the ground.
    pub fn push(&self) -> Vec2 {
        self.stagger.push()
    }

    /// Has its rigid bodies made anew when it next steps, as it is about to sit out a tick.
    pub fn leave_physics(&mut self) {
        self.is_stale = true;
    }

    /// Whether it has been handed back to the clips after a fall, and does not stand yet.
    pub fn is_getting_up(&self) -> bool {
        self.get_up.is_some()
    }

    /// Whether its legs are limp, or are still blending out of a fall, and so owe nothing to the clips.
    pub fn owns_legs(&self) -> bool {
        self.is_fallen() || (self.is_getting_up() && self.blend.is_some())
    }

    /// Whether the whole body has fallen and lies still, on the ground or on a piece that carries it.
    pub fn is_at_rest(&self) -> bool {
        self.is_asleep || (self.is_fallen() && self.riding_time >= SETTLED_RIDE)
    }

    /// Returns the state's name in scripts: `animated`, `reacting`, `partial`, `limp` or `recovering`.
    pub fn state(&self) -> &'static str {
        match self.mode {
            Mode::Animated if self.recovery.is_some() || self.blend.is_some() => "recovering",
            Mode::Animated => "animated",
            Mode::Reacting { .. } => "reacting",
            Mode::Limp { .. } if self.is_fallen() => "limp",
            Mode::Limp { .. } => "partial",
        }
    }

    /// Whether even the hips are simulated.
    pub(crate) fn is_fallen(&self) -> bool {
        contains(self.simulated, HIPS)
    }

    pub(super) fn is_limp(&self) -> bool {
        matches!(self.mode, Mode::Limp { .. })
    }

    pub(super) fn is_reacting(&self) -> bool {
        matches!(self.mode, Mode::Reacting { .. })
    }

    pub(super) fn needs_bodies(&self) -> bool {
        (self.simulated != 0 || self.def.is_solid) && !self.bodies.is_empty()
    }

    /// Returns how hard the muscles pull toward the clips, from 0 to 1.
    pub(super) fn strength(&self) -> f32 {
        match self.mode {
            Mode::Animated => 1.0,
            Mode::Reacting { age } => {
                STUNNED_STRENGTH + (1.0 - STUNNED_STRENGTH) * (age / self.def.reaction_time).min(1.0).powi(2)
            }
            Mode::Limp { strength } => strength,
        }
    }

    /// Hands `parts` to the physics, besides those that it has already, with a muscle strength from 0 to 1.
    pub fn go_limp(&mut self, parts: PartSet, strength: f32) {
        self.enter(Mode::Limp { strength }, self.simulated | parts);
    }

    fn enter(&mut self, mode: Mode, simulated: PartSet) {
        let is_same_mode = (self.is_reacting() && matches!(mode, Mode::Reacting { .. })) || mode == self.mode;
        self.is_stale |= self.brace.take().is_some() || !is_same_mode || simulated != self.simulated;
        self.is_asleep &= !self.is_stale;
        if contains(simulated, HIPS) {
            self.recovery = None;
            self.stagger = Stagger::default();
        }
        self.mode = mode;
        self.simulated = simulated;
    }

    /// Applies a world-space impulse in newton seconds. A hard one knocks the character over, a light one starts a hit
    /// reaction, and a body that is limp already is just pushed.
    pub fn hit(&mut self, part: usize, impulse: Vec3) {
        // The hips stay with the clips unless it falls, so the part above them reacts instead.
        let reacting_part = part.max(HIPS + 1);
        if impulse.length() >= self.def.topple_impulse && !self.is_fallen() {
            self.go_limp(self.def.subtree(HIPS), 0.0);
            let hips = self.bodies.first().filter(|_| self.def.brace > 0.0);
            self.brace = hips.map(|hips| Brace::new(impulse, hips.rotation));
        } else if !self.is_limp() {
            self.stagger.hit(&self.def, part, impulse);
            self.enter(Mode::Reacting { age: 0.0 }, self.simulated | self.def.branch(reacting_part));
        }
        self.impulses.resize(self.def.parts.len(), Vec3::ZERO);
        let struck = if self.is_fallen() { part } else { reacting_part };
        self.impulses[struck] += impulse;
        self.is_asleep = false;
    }

    /// Turns the impulses since the last tick into a change of velocity for each part. It is empty if there were none.
    pub(super) fn take_kicks(&mut self) -> Vec<Vec3> {
        let parts = &self.def.parts;
        let impulses = std::mem::take(&mut self.impulses);
        let kick = |(part, impulse): (usize, &Vec3)| (*impulse / parts[part].mass).clamp_length_max(MAX_PART_KICK);
        let kicks: Vec<Vec3> = impulses.iter().enumerate().map(kick).collect();
        let excess: Vec3 = (0..impulses.len()).map(|part| impulses[part] - kicks[part] * parts[part].mass).sum();
        let mass: f32 = members(self.simulated).map(|part| parts[part].mass).sum();
        kicks.into_iter().map(|kick| (kick + (excess / mass).clamp_length_max(100.0)) * self.time_scale).collect()
    }

    /// Pins a part to a grip. If that part is not limp, the whole body goes limp.
    pub fn hold(&mut self, part: usize, grip: Grip) {
        if !self.is_limp() || !contains(self.simulated, part) {
            self.go_limp(self.def.subtree(HIPS), 0.0);
        }
        match self.holds.iter_mut().find(|hold| hold.part == part) {
            Some(hold) => hold.grip = grip,
            None => {
                self.holds.push(Hold { part, grip, target: None });
                self.is_asleep = false;
            }
        }
    }

    /// Lets go of one part, or of all if `part` is None.
    pub fn release(&mut self, part: Option<usize>) {
        let count = self.holds.len();
        self.holds.retain(|hold| part.is_some_and(|part| part != hold.part));
        self.is_asleep &= self.holds.len() == count;
    }

    /// Hands the body back to the clips, with a blend of that many seconds.
    pub fn recover(&mut self, seconds: f64) {
        if self.simulated != 0 {
            self.recovery = Some(Recovery { seconds, parts: self.simulated });
            self.enter(Mode::Animated, 0);
            self.holds.clear();
            self.impulses.clear();
        }
    }

    /// Goes on from `old` after a reload, if its parts move the same joints. What the new script has asked for stands.
    pub fn migrate(&mut self, old: &Ragdoll) {
        if !self.def.parts.iter().map(|part| part.joint).eq(old.def.parts.iter().map(|part| part.joint)) {
            return;
        }
        let new = std::mem::replace(self, old.clone());
        // A capsule that the script has moved keeps its joint where it was.
        for bodies in [&mut self.bodies, &mut self.animated] {
            for (body, (old_part, new_part)) in bodies.iter_mut().zip(old.def.parts.iter().zip(&new.def.parts)) {
                body.center = body.point(old_part.pivot - new_part.pivot);
            }
        }
        if new.simulated != 0 {
            self.enter(new.mode, self.simulated | new.simulated);
            self.impulses = new.impulses;
            for hold in new.holds {
                self.hold(hold.part, hold.grip);
            }
        }
        self.def = new.def;
        self.modifier = new.modifier;
    }

    /// Returns about how much memory a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + 2 * size_of_val(&self.bodies[..])
    }

    /// Returns the parts as the character's pose has them, with velocities measured from `before`, `dt` seconds ago.
    /// If `before` is empty, they move at the character's velocity.
    pub fn bodies_of_pose(&self, character: &Character, before: &[BodyState], dt: f32) -> Vec<BodyState> {
        let root = character.current_root();
        let mut bodies = self.def.bodies_of(
            &character.model().skeleton,
            &character.pose,
            &root,
            character.movement.velocity.as_vec3() * self.time_scale,
        );
        for (body, before) in bodies.iter_mut().zip(before) {
            body.measure_velocity(before, dt);
        }
        bodies
    }

    /// Advances any recovery, and notes where the clips want the parts.
    pub(super) fn before_physics(&mut self, character: &mut Character, dt: f32) {
        if self.teleports.update(character.movement.teleport_count) {
            let root = character.current_root();
            for body in &mut self.bodies {
                *body = body.teleported(&self.last_root, &root);
            }
            self.animated.clear();
            self.is_stale = true;
            self.is_asleep = false;
            self.get_up = None;
        }
        self.keep_time(character.running_time_scale() as f32);
        let own_dt = dt * self.time_scale;
        let floor = character.movement.position.y as f32;
        self.is_stale |= self.brace.take_if(|brace| !brace.advance(&self.def, &self.bodies, floor, own_dt)).is_some();
        self.stagger.apply(&self.def, character, character.modifiers[self.modifier].weight, own_dt);
        if let Mode::Reacting { age } = &mut self.mode {
            walls::slide_off(&self.def, &self.bodies, self.simulated, character, own_dt);
            *age += own_dt;
            if *age > self.def.reaction_time {
                self.recover(REACTION_FADE);
            }
        }
        self.advance_recovery(character, own_dt);
        self.animated = self.bodies_of_pose(character, &self.animated, dt);
        if self.bodies.is_empty() && self.animated.iter().all(|body| body.center.is_finite()) {
            self.bodies = self.animated.iter().map(|body| body.extrapolated(-dt)).collect();
        }
        if self.is_stale {
            self.freeze_limp_joints(&character.pose);
        }
    }

    /// Slows or quickens the bodies to a new time scale.
    fn keep_time(&mut self, time_scale: f32) {
        let change = time_scale / std::mem::replace(&mut self.time_scale, time_scale);
        if change != 1.0 {
            self.is_stale = true;
            for body in &mut self.bodies {
                body.velocity *= change;
                body.angular_velocity *= change;
            }
        }
    }

    fn advance_recovery(&mut self, character: &mut Character, dt: f32) {
        if let Some(recovery) = self.recovery.take()
            && !self.bodies.is_empty()
        {
            self.begin_recovery(character, recovery, dt);
        } else if let Some(get_up) = &mut self.get_up {
            get_up.align_to_ground(&self.def, character, dt);
        }
        self.blend.take_if(|blend| !blend.advance(dt.into()));
        if let Some(blend) = &self.blend {
            blend.apply(&mut character.pose);
        }
        if let Some(get_up) = &mut self.get_up {
            get_up.resolve_penetration(&self.def, character, dt);
            if !get_up.advance(self.blend.is_some(), dt) || self.is_fallen() {
                self.get_up = None;
            }
        }
    }

    fn begin_recovery(&mut self, character: &mut Character, Recovery { seconds, parts }: Recovery, dt: f32) {
        let bodies: Vec<BodyState> = self.bodies.iter().map(|body| body.extrapolated(dt / self.time_scale)).collect();
        if contains(parts, HIPS) {
            self.align_root_to_hips(character, bodies[HIPS]);
            self.get_up = Some(GetUp::default());
        }
        if let Some(get_up) = &mut self.get_up {
            get_up.align_to_ground(&self.def, character, dt);
        }
        let mut lying = character.pose.clone();
        self.apply_frozen_joints(&mut lying);
        self.frozen_joints = Arc::default();
        self.def.write_pose(&bodies, parts, &character.model().skeleton, &mut lying, &character.current_root());
        self.blend = Some(Inertializer::new(&lying, &character.pose, seconds));
    }

    /// Turns and moves the character so that its clips put the hips where the fallen body's `hips` lie.
    fn align_root_to_hips(&mut self, character: &mut Character, hips: BodyState) {
        let animated = self.bodies_of_pose(character, &[], 0.0)[HIPS];
        // This yaw best fits the hips' axes on the ground. The spine counts most, so a body on the wrong side rolls
        // over.
        let (mut sine, mut cosine) = (0.0, 0.0);
        for axis in [Vec3::Y * 3.0, Vec3::X] {
            let [from, to] = [animated, hips].map(|body| (body.rotation * axis).with_y(0.0));
            sine += from.cross(to).y;
            cosine += from.dot(to);
        }
        let yaw = f32::portable_atan2(sine, cosine);
        let to_hips = animated.center - character.movement.position.as_vec3();
        let place = |character: &mut Character, turn: f32, yaw: f32| {
            let offset = Quat::from_rotation_y(yaw) * to_hips;
            character.movement.position = (hips.center - offset).as_dvec3().with_y(character.movement.position.y);
            character.movement.yaw += f64::from(turn.to_degrees());
        };
        place(character, yaw, yaw);
        let turn = walls::turn_for_room(&self.def, &self.bodies_of_pose(character, &[], 0.0), character);
        place(character, turn, yaw + turn);
        let hip_height = self.def.hip_height();
        // Beside a drop, the ground under the hips is still the better guess.
        if let Some(hit) = character.movement.ground.under(character.movement.position.as_vec3(), 0.6 * hip_height)
            && character.movement.position.y - f64::from(hit.point.y) < hip_height.into()
        {
            character.movement.position.y = hit.point.y.into();
        }
        // A controller would otherwise make room for itself on the next tick, and take the body along with a jump.
        if let Some(controller) = &character.movement.controller {
            character.movement.position = controller.room_near(character.movement.position, &character.movement.ground);
        }
        character.movement.teleport_count = character.movement.teleport_count.wrapping_add(1);
        character.movement.rerooted_at = Some(character.movement.teleport_count);
        self.animated.clear();
    }

    fn freeze_limp_joints(&mut self, pose: &Pose) {
        let mut pose = pose.clone();
        self.apply_frozen_joints(&mut pose);
        let is_slack = self.mode == Mode::Limp { strength: 0.0 };
        let limp = self.def.limp_joints.iter().filter(|(_, part)| is_slack && contains(self.simulated, *part));
        self.frozen_joints = limp.map(|&(joint, _)| (joint, pose.joint(joint))).collect();
    }

    fn apply_frozen_joints(&self, pose: &mut Pose) {
        for (joint, transform) in self.frozen_joints.iter() {
            pose.set_joint(*joint, *transform);
        }
    }

    /// Writes the simulated `bodies`, if the physics has any for this ragdoll, into the character's pose.
    pub(super) fn after_physics(&mut self, character: &mut Character, bodies: Option<&[BodyState]>, dt: f32) {
        self.is_stale = false;
        match bodies {
            Some(bodies) if self.simulated != 0 => {
                self.apply_bodies(character, &self.def.without_slaps(bodies, &self.bodies, dt))
            }
            _ => self.bodies.clone_from(&self.animated),
        }
        if !self.bodies.iter().all(BodyState::is_finite) {
            self.bodies.clear();
        }
        self.last_root = character.current_root();
        // Getting up teleports the character to the body, which must not then be moved after it.
        self.teleports.update(character.movement.teleport_count);
    }

    fn apply_bodies(&mut self, character: &mut Character, bodies: &[BodyState]) {
        if self.is_fallen() {
            let hips = bodies[HIPS].center;
            let height = character.movement.ground.under(hips, 0.0).map_or(hips.y, |hit| hit.point.y);
            character.movement.position = hips.with_y(height).as_dvec3();
            character.movement.velocity = Default::default();
            character.movement.attachment = None;
            character.movement.seat = None;
        }
        let root = character.current_root();
        let weight = character.modifiers[self.modifier].weight;
        let animated = (weight < 1.0).then(|| character.pose.clone());
        self.apply_frozen_joints(&mut character.pose);
        self.def.write_pose(bodies, self.simulated, &character.library.model.skeleton, &mut character.pose, &root);
        self.bodies = self.bodies_of_pose(character, &[], 0.0);
        if !self.is_asleep {
            for (shown, body) in self.bodies.iter_mut().zip(bodies) {
                shown.velocity = body.velocity;
                shown.angular_velocity = body.angular_velocity;
            }
        }
        if let Some(animated) = &animated {
            character.pose.blend_toward(animated, 1.0 - weight);
        }
    }
}
