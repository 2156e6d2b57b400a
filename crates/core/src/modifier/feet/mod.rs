//! Foot locking and foot IK: locks planted feet, steps when one is left out of place, warps the stride to the body's
//! speed, and fits feet and pelvis to the ground.
//!
//! It reads only the pose, so it works over any blend. Each tick, [`Feet::apply`] runs these stages:
//!
//! - reads where the animation has each leg (`leg`), and warps its stride (`Feet::warp_stride`);
//! - works out where each foot should be (`target`);
//! - locks, lifts or lands each foot (`lock`);
//! - finds the ground under each foot (`ground`);
//! - moves the pelvis (`pelvis_offset`), and solves each leg by two-bone IK (`leg`).

mod ground;
mod leg;
mod lock;
mod target;
#[cfg(test)]
mod tests;

use super::Modifier;
use super::TeleportDetector;
use crate::error::Result;
use crate::expr::Formula;
use crate::math::{DampedSpring, Transform};
use crate::rig::{Model, Pose, Side};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use ground::{GroundPlane, LocalContext};
use leg::{AnimatedLeg, LegIk};
use lock::FootLock;
use target::{BodyMotion, STILL, StopStance};

/// The half-life in seconds with which the stride's scale follows the body's speed.
const STRIDE_HALF_LIFE: f64 = 0.12;
/// The half-life in seconds with which the pelvis sinks to keep a foot in reach.
const PELVIS_HALF_LIFE: f64 = 0.035;
/// The half-life in seconds with which the pelvis follows the ground's height.
const TERRAIN_HALF_LIFE: f64 = 0.06;
/// The shortest and the longest warped stride, as multiples of the clip's.
const STRIDE_WARP_RANGE: (f32, f32) = (0.6, 1.3);
/// A root that moves more than this many leg lengths in a tick has teleported.
const TELEPORT: f32 = 2.0;
/// A root that is this many leg lengths above the ground is in the air.
const AIRBORNE: f32 = 0.1;
/// With the hips below this many leg lengths, the body lies down and the modifier is off.
const LYING: f32 = 0.25;
/// With the hips above this many leg lengths, the feet bear the body and the modifier has its full weight.
const CROUCHING: f32 = 0.45;

/// The foot locking modifier, for a humanoid's two legs.
#[derive(Debug)]
pub struct Feet {
    legs: [LegIk; 2],
    /// The joint that carries both legs.
    pelvis: usize,
    /// The mean leg length from hip to ground, in model units.
    length: f32,
    /// The options that a script gives.
    pub settings: FeetSettings,
}

/// The options of [`Feet`].
#[derive(Debug)]
pub struct FeetSettings {
    /// The condition under which feet are locked. While it is false, they only follow the ground.
    pub lock: Formula,
    /// Whether the stride is warped to match the body's speed.
    pub warps_stride: bool,
    /// How far out of place a standing foot may be before it steps, in leg lengths.
    pub tolerance: f32,
    /// How high such a step goes, in leg lengths.
    pub lift: f32,
    /// How far the pelvis may sink to keep a foot in reach, in leg lengths.
    pub drop: f32,
}

impl Default for FeetSettings {
    fn default() -> Self {
        Self {
            lock: Formula::constant(crate::expr::Value::Bool(true)),
            warps_stride: true,
            tolerance: 0.07,
            lift: 0.06,
            drop: 0.12,
        }
    }
}

/// What [`Feet`] remembers from tick to tick.
#[derive(Clone, Debug)]
pub struct FeetState {
    /// The floating origin that the positions here are relative to.
    origin: DVec3,
    locks: [FootLock; 2],
    planes: [GroundPlane; 2],
    stop: StopStance,
    /// The root's position on the last tick.
    root: Vec3,
    teleports: TeleportDetector,
    /// The stride warp's scale, where 1 is the clip's own stride.
    stride: DampedSpring,
    /// The smoothed ground height that the pelvis is held above, in world space.
    terrain: DampedSpring,
    /// Metres that the pelvis has sunk to keep the feet in reach.
    pelvis_drop: DampedSpring,
}

impl FeetState {
    fn move_origin(&mut self, origin: DVec3) {
        let shift = (std::mem::replace(&mut self.origin, origin) - origin).as_vec3();
        self.root += shift;
        for lock in &mut self.locks {
            lock.shift(shift.xz());
        }
    }
}

impl Feet {
    /// Sets it up with the default settings. Fails, with advice, unless the model is a humanoid with two legs and feet.
    pub fn new(model: &Model) -> Result<Self> {
        let legs = [LegIk::new(model, Side::Left)?, LegIk::new(model, Side::Right)?];
        Ok(Self {
            pelvis: legs[0].pelvis,
            length: legs[0].geometry.length.midpoint(legs[1].geometry.length),
            legs,
            settings: FeetSettings::default(),
        })
    }

    /// Returns the length from hip to ground, in model units.
    pub fn leg_length(&self) -> f32 {
        self.length
    }

    fn start(&self, animated: &[AnimatedLeg; 2], cx: &LocalContext, leg: f32) -> FeetState {
        let planes = [0, 1].map(|side| GroundPlane::at(&animated[side], animated[side].position, cx, leg));
        FeetState {
            origin: cx.origin,
            locks: [0, 1].map(|side| FootLock::at(&animated[side], leg)),
            terrain: DampedSpring::at(f64::from(planes[0].height().min(planes[1].height()))),
            planes,
            stop: StopStance::new(animated, &cx.root),
            root: cx.root.translation,
            teleports: TeleportDetector::at(cx.teleport_count),
            stride: DampedSpring::at(1.0),
            pelvis_drop: DampedSpring::at(0.0),
        }
    }

    /// Stride warping: stretches or shortens the steps along the body's direction, so that they cover what the body
    /// does.
    fn warp_stride(&self, state: &mut FeetState, animated: &mut [AnimatedLeg; 2], velocity: Vec2, cx: &LocalContext) {
        let clip_speed = (cx.clip_speed)();
        let is_walking =
            self.settings.warps_stride && velocity.length().min(clip_speed) > STILL * self.length * cx.root.scale.y;
        let wanted = if is_walking {
            (velocity.length() / clip_speed).clamp(STRIDE_WARP_RANGE.0, STRIDE_WARP_RANGE.1)
        } else {
            1.0
        };
        state.stride.follow(f64::from(wanted), STRIDE_HALF_LIFE, cx.dt);
        let direction = velocity.normalize_or_zero();
        for foot in animated {
            foot.position += direction
                * direction.dot(foot.ankle.translation.xz() - foot.hip.xz())
                * (state.stride.value as f32 - 1.0);
        }
    }

    /// Moves the pelvis and solves both legs. `above` is the world transform of the pelvis's parent.
    fn pose_legs(
        &self,
        state: &mut FeetState,
        animated: &[AnimatedLeg; 2],
        above: &Transform,
        pose: &mut Pose,
        cx: &LocalContext,
    ) {
        let ankles =
            [0, 1].map(|side| self.legs[side].stand(&animated[side], &state.locks[side], &state.planes[side], cx));
        let heights = state.planes.each_ref().map(GroundPlane::height);
        let ground = heights[0].min(heights[1]) + 0.3 * (heights[0] - heights[1]).abs();
        state.terrain.follow(f64::from(ground), TERRAIN_HALF_LIFE, cx.dt);
        let terrain_rise = state.terrain.value as f32 - cx.root.translation.y;
        let lifted = [0, 1].map(|side| self.legs[side].with_heel_lifted(&animated[side], &ankles[side], terrain_rise));
        let deepest = self.settings.drop * self.length * cx.root.scale.y + (heights[0] - heights[1]).abs();
        let rise = pelvis_offset(state, animated, &lifted, terrain_rise, deepest, cx.dt) * cx.weight;
        let shift = above.rotation.inverse() * Vec3::Y * rise / above.scale;
        pose.set_translation(
            self.pelvis,
            pose.translation(self.pelvis) + if shift.is_finite() { shift } else { Vec3::ZERO },
        );
        for side in 0..2 {
            let short = self.legs[side].reach(
                pose,
                &animated[side],
                [&ankles[side], &lifted[side]],
                &state.planes[side],
                rise,
                cx,
            );
            state.locks[side].fall_short(short);
        }
    }
}

/// Returns how many metres the pelvis goes up: by `rise` with the ground, and down by up to `deepest` to keep a planted
/// foot in reach.
fn pelvis_offset(
    state: &mut FeetState,
    animated: &[AnimatedLeg; 2],
    ankles: &[Transform; 2],
    rise: f32,
    deepest: f32,
    dt: f64,
) -> f32 {
    let need = |strain: f32| {
        let sink =
            |side: usize| LegIk::shortfall(&animated[side], &ankles[side], rise, strain) * state.locks[side].bearing();
        sink(0).max(sink(1)).clamp(0.0, deepest)
    };
    state.pelvis_drop.follow(f64::from(need(leg::EASY)), PELVIS_HALF_LIFE, dt);
    state.pelvis_drop.value = state.pelvis_drop.value.max(f64::from(need(leg::STRAIGHT)));
    // A step that is tall for the legs leaves the lower foot hanging, and does not fold the upper past its hip.
    let headroom = |side: usize| animated[side].least_rise(&ankles[side]);
    (rise - state.pelvis_drop.value as f32).max(headroom(0)).max(headroom(1))
}

impl Modifier for Feet {
    type State = Option<FeetState>;

    fn apply(&self, stored: &mut Self::State, pose: &mut Pose, world: &mut super::Context) {
        let cx = &mut LocalContext::new(world);
        if let Some(state) = stored {
            state.move_origin(cx.origin);
        }
        let skeleton = &world.model.skeleton;
        let root = cx.root;
        let leg = self.length * root.scale.y;
        let above = skeleton.transform_of(pose, &root, skeleton.joints()[self.pelvis].parent);
        let pelvis = above.then(&pose.joint(self.pelvis));
        let mut animated = self.legs.each_ref().map(|ik| ik.read(pose, &pelvis, cx));
        stored.take_if(|state| {
            state.teleports.update_with_move(cx.teleport_count, state.root.distance(root.translation), TELEPORT * leg)
        });
        let hips = (animated[0].hip.y.midpoint(animated[1].hip.y) - root.translation.y) / leg
            - self.legs[0].geometry.floor / self.length;
        cx.weight *= ((hips - LYING) / (CROUCHING - LYING)).clamp(0.0, 1.0) * (1.0 - world.get_up_weight);
        world.weight = cx.weight;
        if cx.weight == 0.0 || !animated.iter().all(AnimatedLeg::is_finite) {
            *stored = None;
            return;
        }
        let state = stored.get_or_insert_with(|| self.start(&animated, cx, leg));
        let velocity = (root.translation - std::mem::replace(&mut state.root, root.translation)).xz() / cx.dt as f32;
        let altitude = cx.ground.under(root.translation, leg).map_or(f32::MAX, |hit| root.translation.y - hit.point.y);
        self.warp_stride(state, &mut animated, velocity, cx);
        let is_locking = altitude < AIRBORNE * leg && self.settings.lock.is_true(world.scope);
        let body = BodyMotion { velocity, dt: cx.dt as f32, leg, is_locking, settings: &self.settings };
        if state.stop.guide(&mut animated, &root, &body) {
            for (lock, foot) in state.locks.iter_mut().zip(&animated) {
                lock.brake(foot.position, &body);
            }
        }
        lock::advance(&mut state.locks, &animated, &body);
        for (side, plane) in state.planes.iter_mut().enumerate() {
            plane.follow(&animated[side], &state.locks[side], altitude, cx, leg);
        }
        self.pose_legs(state, &animated, &above, pose, cx);
    }

    fn draw(&self, state: &Self::State, lines: &mut Vec<[Vec3; 2]>) {
        let Some(state) = state else { return };
        for (lock, plane) in state.locks.iter().zip(&state.planes) {
            let on_ground = |position: Vec2| state.origin.as_vec3() + position.extend(plane.height()).xzy();
            lines.push([lock.position, lock.target.position].map(on_ground));
            if lock.is_planted() {
                lines.push([on_ground(lock.position); 2]);
            }
        }
    }
}
