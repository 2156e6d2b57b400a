//! Locks planted feet, steps when one is left out of place, and fits feet and pelvis to the ground.
//!
//! It reads only the pose, so it works over any blend. Each tick: where the animation wants each foot (`leg`, `halt`,
//! `wish`), what each foot does about that (`plan`, `step`), the ground under it (`tread`), the pelvis, and last the legs.

mod ground;
mod leg;
mod lock;
mod target;
#[cfg(test)]
mod tests;

use super::Modifier;
use crate::error::Result;
use crate::expr::Formula;
use crate::math::{Damped, Transform};
use crate::rig::{Model, Pose, Side};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use ground::{Context, Tread};
use leg::{Animated, LegIk};
use lock::Stepper;
use target::{Going, Halt, STILL};

/// Half-lives, in seconds.
const STRIDE_LAG: f64 = 0.12;
const PELVIS_LAG: f64 = 0.035;
const TERRAIN_LAG: f64 = 0.06;
/// The shortest and the longest stride, against the clip's.
const STRIDES: (f32, f32) = (0.6, 1.3);
/// Leg lengths. A root that moves further in a tick has been put there, and one this high above the ground is in the air.
const JUMP: f32 = 2.0;
const AIRBORNE: f32 = 0.1;
/// Heights of the hips, in leg lengths, between which the feet come to bear the body.
const LYING: f32 = 0.25;
const CROUCHING: f32 = 0.45;

#[derive(Debug)]
pub struct Feet {
    legs: [LegIk; 2],
    /// The joint that carries both legs.
    pelvis: usize,
    /// Hip to ground, in model units.
    length: f32,
    pub settings: FeetSettings,
}

#[derive(Debug)]
pub struct FeetSettings {
    /// Without it, feet only follow the ground.
    pub lock: Formula,
    pub fits_stride: bool,
    /// All in leg lengths: how far out of place a standing foot may be, how high it steps, and how far the pelvis may sink.
    pub tolerance: f32,
    pub lift: f32,
    pub drop: f32,
}

impl Default for FeetSettings {
    fn default() -> Self {
        Self {
            lock: Formula::constant(crate::expr::Value::Bool(true)),
            fits_stride: true,
            tolerance: 0.07,
            lift: 0.06,
            drop: 0.12,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Footwork {
    /// The floating origin that the places here are from.
    origin: DVec3,
    steppers: [Stepper; 2],
    treads: [Tread; 2],
    halt: Halt,
    root: Vec3,
    cuts: u32,
    stride: Damped,
    /// The height in the world that the pelvis is carried over, and how far it has sunk for the legs' sake.
    terrain: Damped,
    sunk: Damped,
}

impl Footwork {
    fn move_origin(&mut self, origin: DVec3) {
        let shift = (std::mem::replace(&mut self.origin, origin) - origin).as_vec3();
        self.root += shift;
        for stepper in &mut self.steppers {
            stepper.shift(shift.xz());
        }
    }
}

impl Feet {
    pub fn new(model: &Model) -> Result<Self> {
        let legs = [LegIk::new(model, Side::Left)?, LegIk::new(model, Side::Right)?];
        Ok(Self {
            pelvis: legs[0].pelvis,
            length: legs[0].footing.length.midpoint(legs[1].footing.length),
            legs,
            settings: FeetSettings::default(),
        })
    }

    /// Hip to ground, in model units.
    pub fn leg_length(&self) -> f32 {
        self.length
    }

    fn start(&self, animated: &[Animated; 2], cx: &Context, leg: f32) -> Footwork {
        let treads = [0, 1].map(|side| Tread::at(&animated[side], animated[side].spot, cx, leg));
        Footwork {
            origin: cx.origin,
            steppers: [0, 1].map(|side| Stepper::at(&animated[side], leg)),
            terrain: Damped::at(f64::from(treads[0].height().min(treads[1].height()))),
            treads,
            halt: Halt::new(animated, &cx.root),
            root: cx.root.translation,
            cuts: cx.cuts,
            stride: Damped::at(1.0),
            sunk: Damped::at(0.0),
        }
    }

    /// Stretches or shortens the steps along the way that the body goes, so that they cover what it does.
    fn fit_stride(&self, work: &mut Footwork, animated: &mut [Animated; 2], velocity: Vec2, cx: &Context) {
        let clip_speed = (cx.clip_speed)();
        let is_walking =
            self.settings.fits_stride && velocity.length().min(clip_speed) > STILL * self.length * cx.root.scale.y;
        let wanted = if is_walking { (velocity.length() / clip_speed).clamp(STRIDES.0, STRIDES.1) } else { 1.0 };
        work.stride.follow(f64::from(wanted), STRIDE_LAG, cx.dt);
        let way = velocity.normalize_or_zero();
        for foot in animated {
            foot.spot += way * way.dot(foot.ankle.translation.xz() - foot.hip.xz()) * (work.stride.value as f32 - 1.0);
        }
    }

    /// `above` is the pelvis's parent.
    fn pose_legs(
        &self,
        work: &mut Footwork,
        animated: &[Animated; 2],
        above: &Transform,
        pose: &mut Pose,
        cx: &Context,
    ) {
        let ankles =
            [0, 1].map(|side| self.legs[side].stand(&animated[side], &work.steppers[side], &work.treads[side], cx));
        let heights = work.treads.each_ref().map(Tread::height);
        let ground = heights[0].min(heights[1]) + 0.3 * (heights[0] - heights[1]).abs();
        work.terrain.follow(f64::from(ground), TERRAIN_LAG, cx.dt);
        let carried = work.terrain.value as f32 - cx.root.translation.y;
        let lifted = [0, 1].map(|side| self.legs[side].with_heel_lifted(&animated[side], &ankles[side], carried));
        let deepest = self.settings.drop * self.length * cx.root.scale.y + (heights[0] - heights[1]).abs();
        let rise = carry_pelvis(work, animated, &lifted, carried, deepest, cx.dt) * cx.weight;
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
                &work.treads[side],
                rise,
                cx,
            );
            work.steppers[side].fall_short(short);
        }
    }
}

/// How far up the pelvis goes: by `rise` with the ground, and down by up to `deepest` to keep a planted foot in reach.
fn carry_pelvis(
    work: &mut Footwork,
    animated: &[Animated; 2],
    ankles: &[Transform; 2],
    rise: f32,
    deepest: f32,
    dt: f64,
) -> f32 {
    let need = |strain: f32| {
        let sink = |side: usize| {
            LegIk::shortfall(&animated[side], &ankles[side], rise, strain) * work.steppers[side].bearing()
        };
        sink(0).max(sink(1)).clamp(0.0, deepest)
    };
    work.sunk.follow(f64::from(need(leg::EASY)), PELVIS_LAG, dt);
    work.sunk.value = work.sunk.value.max(f64::from(need(leg::STRAIGHT)));
    // A step that is tall for the legs leaves the lower foot hanging, and does not fold the upper past its hip.
    let headroom = |side: usize| animated[side].least_rise(&ankles[side]);
    (rise - work.sunk.value as f32).max(headroom(0)).max(headroom(1))
}

impl Modifier for Feet {
    type State = Option<Footwork>;

    fn apply(&self, state: &mut Self::State, pose: &mut Pose, world: &mut super::Context) {
        let cx = &mut Context::new(world);
        if let Some(work) = state {
            work.move_origin(cx.origin);
        }
        let (skeleton, root, leg) = (&world.model.skeleton, cx.root, self.length * cx.root.scale.y);
        let above = skeleton.transform_of(pose, &root, skeleton.joints()[self.pelvis].parent);
        let pelvis = above.then(&pose.joint(self.pelvis));
        let mut animated = self.legs.each_ref().map(|own| own.read(pose, &pelvis, cx));
        state.take_if(|work| work.cuts != cx.cuts || work.root.distance(root.translation) > JUMP * leg);
        let hips = (animated[0].hip.y.midpoint(animated[1].hip.y) - root.translation.y) / leg
            - self.legs[0].footing.floor / self.length;
        cx.weight *= ((hips - LYING) / (CROUCHING - LYING)).clamp(0.0, 1.0) * (1.0 - world.laid);
        world.weight = cx.weight;
        if cx.weight == 0.0 || !animated.iter().all(Animated::is_finite) {
            return *state = None;
        }
        let work = state.get_or_insert_with(|| self.start(&animated, cx, leg));
        let velocity = (root.translation - std::mem::replace(&mut work.root, root.translation)).xz() / cx.dt as f32;
        let altitude = cx.ground.under(root.translation, leg).map_or(f32::MAX, |hit| root.translation.y - hit.point.y);
        self.fit_stride(work, &mut animated, velocity, cx);
        let locks = altitude < AIRBORNE * leg && self.settings.lock.holds(world.scope);
        let going = Going { velocity, dt: cx.dt as f32, leg, locks, settings: &self.settings };
        if work.halt.guide(&mut animated, &root, &going) {
            (0..2).for_each(|side| work.steppers[side].brake(animated[side].spot, &going));
        }
        lock::advance(&mut work.steppers, &animated, &going);
        (0..2).for_each(|side| work.treads[side].follow(&animated[side], &work.steppers[side], altitude, cx, leg));
        self.pose_legs(work, &animated, &above, pose, cx);
    }

    fn draw(&self, state: &Self::State, lines: &mut Vec<[Vec3; 2]>) {
        let Some(work) = state else { return };
        for (stepper, tread) in work.steppers.iter().zip(&work.treads) {
            let on_ground = |spot: Vec2| work.origin.as_vec3() + spot.extend(tread.height()).xzy();
            lines.push([stepper.spot, stepper.wish.spot].map(on_ground));
            lines.extend(stepper.is_planted().then(|| [on_ground(stepper.spot); 2]));
        }
    }
}
