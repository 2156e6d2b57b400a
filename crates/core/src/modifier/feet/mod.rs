//! Foot locking and foot IK for any number of legs. The animation is right until the world disagrees with it: a foot is
//! locked only while its clip has it still, and moved only by what the body's real motion and the ground require.
//!
//! Each tick, [`Feet::apply`] runs these stages:
//!
//! - sets the body's motion against that of its clips (`path`), and aims each foot's next landing (`aim`);
//! - decides when each foot lifts and lands (`schedule`), and moves it (`lock`);
//! - finds the ground under each foot (`ground`), and under the body (`pelvis`);
//! - lays each foot on its ground, and solves its leg (`leg`) with a smooth knee (`knee`).

mod aim;
mod cushion;
mod dodge;
mod ground;
mod knee;
mod leg;
mod lock;
mod path;
mod pelvis;
mod schedule;
#[cfg(test)]
mod tests;

use super::{Context, Modifier, TeleportDetector};
use crate::error::{Result, bail};
use crate::expr::Formula;
use crate::math::{Transform, turned, wrap_angle, yaw_of};
use crate::rig::{LegRig, Model, Pose, PosedLegs};
use aim::AnimatedFoot;
use cushion::Cushion;
use dodge::{Dodge, OtherLeg};
use glam::{DVec3, Quat, Vec2, Vec3, Vec3Swizzles};
use ground::{GroundPlane, LocalGround, Outline, Surface};
use knee::Knee;
use leg::PlacedFoot;
use lock::FootLock;
use path::BodyPath;
use pelvis::Pelvis;
use smallvec::SmallVec;

/// Hips that move more than this many leg lengths in a tick, beyond what the velocity explains, have teleported.
const TELEPORT: f32 = 1.5;
/// A character with no controller is in the air when it is this many leg lengths above the ground.
const AIRBORNE: f32 = 0.1;
/// With the hips below this many leg lengths, the body lies down and the modifier is off.
const LYING: f32 = 0.25;
/// With the hips above this many leg lengths, the feet bear the body and the modifier has its full weight.
const CROUCHING: f32 = 0.45;
/// A body that drifts from its clips by more than this many leg lengths a second is skidding, and no foot is locked.
const SKIDDING: f32 = 2.6;

/// The foot locking modifier.
#[derive(Debug)]
pub struct Feet {
    /// For each leg, the two nearest to it, which bear the body while it steps. A biped's are both its other leg.
    neighbours: Vec<[usize; 2]>,
    /// The mean leg length from hip to ground, in model units.
    length: f32,
    /// The height of the hips above the floor at rest, in model units.
    hip_height: f32,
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

/// What [`Feet`] remembers from tick to tick. Positions are relative to the character's, along the world's axes.
#[derive(Clone, Debug)]
pub struct FeetState {
    feet: SmallVec<[FootState; 2]>,
    pelvis: Pelvis,
    last: Placement,
    teleports: TeleportDetector,
    was_airborne: bool,
}

/// The state of one foot and its leg.
#[derive(Clone, Debug)]
struct FootState {
    lock: FootLock,
    plane: GroundPlane,
    dodge: Dodge,
    cushion: Cushion,
    knee: Knee,
}

/// Where a character is on one tick.
#[derive(Clone, Copy, Debug)]
struct Placement {
    position: DVec3,
    /// The unit direction that it faces, along X and Z.
    facing: Vec2,
    /// The mean position of its hips, relative to `position`.
    hips: Vec3,
    /// The metres and the radians by which platforms have carried it, as running totals.
    carried: (DVec3, f64),
}

impl FeetState {
    /// Makes every position relative to the character's new one. Returns how far it has moved and turned by its own
    /// means, in metres and radians.
    fn move_to(&mut self, now: Placement, is_airborne: bool) -> (Vec2, f32) {
        let last = std::mem::replace(&mut self.last, now);
        let moved = (now.position - last.position - (now.carried.0 - last.carried.0)).as_vec3();
        let carried_turn = (now.carried.1 - last.carried.1) as f32;
        // In the air, everything goes up and down with the character.
        let rise = if is_airborne || self.was_airborne { 0.0 } else { -moved.y };
        self.pelvis.rebase(rise);
        for foot in &mut self.feet {
            foot.lock.rebase(-moved.xz(), carried_turn);
            foot.plane.rebase(rise);
        }
        let turn = if now.facing == last.facing { 0.0 } else { yaw_of(now.facing) - yaw_of(last.facing) };
        (moved.xz(), wrap_angle(turn - carried_turn))
    }
}

impl Feet {
    /// Sets it up with the default settings. Fails, with advice, for a model that has no legs.
    pub fn new(model: &Model) -> Result<Self> {
        let Some(rig) = &model.landmarks().legs else {
            bail!(
                "the model has no legs: no pair of limbs reaches the ground in its rest pose; name a humanoid's with \
                 humanoid = {{ … }}, or use ik on each limb"
            );
        };
        let rest = rig.read(&model.skeleton, model.skeleton.rest_pose(), &Transform::IDENTITY);
        let neighbours_of = |index: usize| {
            let mut others: Vec<usize> = (0..rest.legs.len()).filter(|other| *other != index).collect();
            let distance = |other: &usize| rest.legs[*other].base.distance(rest.legs[index].base);
            others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            let nearest = others.first().copied().unwrap_or(index);
            [nearest, others.get(1).copied().unwrap_or(nearest)]
        };
        Ok(Self {
            neighbours: (0..rest.legs.len()).map(neighbours_of).collect(),
            length: rig.length,
            hip_height: (rest.hips().y - rig.floor).min(rig.length),
            settings: FeetSettings::default(),
        })
    }

    /// Returns the length from hip to ground, in model units.
    pub fn leg_length(&self) -> f32 {
        self.length
    }

    /// Returns how much the feet bear the body, from 0 when it lies down to 1. `hips` is their height in model units.
    fn standing_weight(&self, hips: f32) -> f32 {
        // Feet that hang from the root have no hips to go by.
        if self.hip_height < LYING * self.length {
            return 1.0;
        }
        ((hips / self.hip_height - LYING) / (CROUCHING - LYING)).clamp(0.0, 1.0)
    }

    /// Moves the pelvis and solves the legs. `ground` is `None` in the air.
    fn pose_legs(
        &self,
        state: &mut FeetState,
        (rig, posed): (&LegRig, &mut PosedLegs),
        pose: &mut Pose,
        ground: Option<&LocalGround>,
        (weight, path): (f32, &BodyPath),
    ) {
        let pivot = posed.hips();
        let tilt = if rig.legs.len() > 2 { state.pelvis.tilt(state.last.facing) } else { Quat::IDENTITY };
        let rise = state.pelvis.rise();
        let (mut shortfall, mut crowding) = (0.0_f32, Vec2::NEG_INFINITY);
        let (mut lowest, mut highest) = (f32::INFINITY, f32::NEG_INFINITY);
        let mut placed = SmallVec::<[PlacedFoot; 4]>::new();
        for (leg, foot) in posed.legs.iter().zip(&state.feet) {
            let hip = pivot + tilt * (leg.hip() - pivot) + Vec3::Y * rise;
            let mut place = PlacedFoot::new(leg, foot, ground, path);
            if rig.legs.len() == 2 {
                place.open_knee(leg, (leg.hip() - pivot).xz().normalize_or_zero());
            }
            place.lift_heel(leg, hip);
            shortfall = shortfall.max(place.shortfall(leg, hip, foot, path));
            crowding = crowding.max(place.crowding(leg, hip, foot).into());
            (lowest, highest) = (lowest.min(foot.plane.level()), highest.max(foot.plane.level()));
            placed.push(place);
        }
        // A runner's stance is too brief to sink for, and the hips would lurch.
        let deepest = if path.is_running() {
            0.3 * self.settings.drop * path.leg
        } else {
            self.settings.drop * path.leg + highest - lowest
        };
        // A step that is tall for the legs leaves the lower foot hanging, and does not fold the upper past its hip.
        let lift = (-state.pelvis.sink(shortfall.min(deepest).min(-crowding.x), path.dt)).max(crowding.y);
        let tilt = if weight < 1.0 { Quat::IDENTITY.lerp(tilt, weight) } else { tilt };
        rig.move_pelvis(pose, posed, tilt, pivot, Vec3::Y * (rise + lift) * weight);
        for (((chain, leg), foot), place) in rig.legs.iter().zip(&posed.legs).zip(&mut state.feet).zip(&placed) {
            place.solve(chain, leg, foot, pose, weight, path);
        }
    }
}

impl Modifier for Feet {
    type State = Option<FeetState>;

    fn apply(&self, stored: &mut Self::State, pose: &mut Pose, cx: &mut Context) {
        let Some(rig) = &cx.model.landmarks().legs else { return };
        let root = Transform { translation: Vec3::ZERO, ..cx.root };
        let (leg, floor) = (self.length * root.scale.y, rig.floor * root.scale.y);
        let mut posed = rig.read(&cx.model.skeleton, pose, &root);
        cx.weight *= self.standing_weight((posed.hips().y - floor) / root.scale.y) * (1.0 - cx.get_up_weight);
        if cx.weight == 0.0 || !posed.is_solvable() {
            *stored = None;
            return;
        }

        let (body, dt) = (cx.scope.inputs.body, cx.dt as f32);
        let facing =
            (root.rotation * turned(Vec2::Y, -cx.model.humanoid.turn).extend(0.0).xzy()).xz().normalize_or(Vec2::Y);
        let now =
            Placement { position: cx.position, facing, hips: posed.hips(), carried: (body.carried, body.carried_turn) };
        stored.take_if(|state| {
            let moved =
                (now.position - state.last.position - body.velocity * cx.dt).as_vec3() + now.hips - state.last.hips;
            state.teleports.update_with_move(cx.teleport_count, moved.length(), TELEPORT * leg)
                || state.feet.len() != rig.legs.len()
        });
        let ground = LocalGround::new(cx.ground, cx.root.translation, leg);
        let under = ground.find(Vec2::ZERO, 0.0, leg);
        let is_airborne = body.is_airborne.unwrap_or_else(|| under.is_none_or(|under| under.height < -AIRBORNE * leg));
        let under = under
            .filter(|under| !is_airborne && under.height > -0.5 * leg)
            .unwrap_or(Surface { height: 0.0, slope: Vec2::ZERO });
        let (velocity, turn_rate) = match stored {
            Some(state) => {
                let (moved, turn) = state.move_to(now, is_airborne);
                (moved / dt, turn / dt)
            }
            None => (body.velocity.xz().as_vec2(), body.turn_rate as f32),
        };
        let footwork = &(cx.footwork)(rig);
        let mut path =
            BodyPath { dt, leg, velocity, turn_rate, is_locking: true, footwork, settings: &self.settings, root, body };
        let is_skidding = path.drift().length() > SKIDDING * leg && !footwork.is_fading;
        path.is_locking = !is_airborne && !is_skidding && self.settings.lock.is_true(cx.scope);
        let path = &path;

        let animated = |(index, leg)| AnimatedFoot::new(leg, footwork.feet.get(index), floor, path);
        let animated: SmallVec<[AnimatedFoot; 4]> = posed.legs.iter().enumerate().map(animated).collect();
        let state = match stored {
            Some(state) => {
                let body_ground = state.pelvis.ground();
                let of = |index: usize| (&posed.legs[index], &state.feet[index].lock);
                let others =
                    (rig.legs.len() == 2).then(|| [0, 1].map(|index| OtherLeg::new(of(index), of(1 - index), path)));
                let mut locks: SmallVec<[&mut FootLock; 4]> =
                    state.feet.iter_mut().map(|foot| &mut foot.lock).collect();
                schedule::plan(&mut locks, &animated, &self.neighbours, path, &mut |index, lock, aim, seconds| {
                    if let Some(others) = &others {
                        others[index].keep_clear(aim, seconds, path);
                    }
                    !ground.is_flat()
                        && ground.find_foothold(aim, lock, &Outline::of(&posed.legs[index], aim.twist), body_ground)
                });
                for (lock, foot) in locks.into_iter().zip(&animated) {
                    lock.advance(foot, path);
                }
                if let (Some(others), [left, right]) = (&others, &mut state.feet[..]) {
                    let contact = left.dodge.lower_leg.contact(&right.dodge.lower_leg, path);
                    for (index, (foot, contact)) in [(left, contact), (right, contact.reversed())].into_iter().enumerate() {
                        foot.dodge.follow(&posed.legs[index], &foot.lock, &others[index], path);
                        foot.dodge.yield_to(contact, &posed.legs[index], &foot.lock, &others[index], path);
                    }
                }
                state
            }
            None => {
                let start = |(leg, foot)| FootState {
                    lock: FootLock::at(foot, path),
                    plane: if is_airborne { GroundPlane::default() } else { GroundPlane::at(leg, &ground, under) },
                    dodge: Dodge::default(),
                    cushion: Cushion::default(), knee: Knee::default(),
                };
                let feet = posed.legs.iter().zip(&animated).map(start).collect();
                let teleports = TeleportDetector::at(cx.teleport_count);
                stored.insert(FeetState {
                    feet,
                    pelvis: Pelvis::at(under),
                    last: now,
                    teleports,
                    was_airborne: is_airborne,
                })
            }
        };

        if std::mem::replace(&mut state.was_airborne, is_airborne) && body.is_airborne == Some(false) {
            state.pelvis.absorb(body.landing_speed as f32, leg);
        }
        if is_airborne {
            state.pelvis.let_go(dt);
            for foot in &mut state.feet {
                foot.plane.let_go(dt);
            }
        } else {
            let slope = state.pelvis.ground().slope;
            let under_feet = state.feet.iter().map(|foot| foot.plane.level() - slope.dot(foot.lock.position.value));
            state.pelvis.follow(&ground, under, under_feet.sum::<f32>() / rig.legs.len() as f32, facing, path);
            for (foot, leg) in state.feet.iter_mut().zip(&posed.legs) {
                foot.plane.follow(leg, &foot.lock, &ground, state.pelvis.ground(), path);
            }
        }
        if std::env::var_os("FD").is_some() {
            eprint!(
                "FD {:?} f{} v{:.2} d{:.2} w{:.1} td{:.1} r{:.3}",
                footwork.kind,
                footwork.is_fading as u8,
                path.velocity.length(),
                path.drift().length(),
                cx.weight,
                path.turn_drift(),
                state.pelvis.rise()
            );
            for (f, a) in state.feet.iter().zip(&animated) {
                let l = &f.lock;
                eprint!(
                    " | {}{}{} T{:.2}/{:.2} p{:.2} o{:.2} v{:.1} h{:.3}/{:.3} g{:.2}",
                    match l.phase {
                        lock::Phase::Planted => "P",
                        lock::Phase::Following { .. } => "f",
                        _ => "S",
                    },
                    if a.current.is_some() { "_" } else { "^" },
                    if l.is_ahead { "a" } else { " " },
                    l.lands_in.min(9.0),
                    a.lands_in().min(9.0),
                    l.position.value - a.hip,
                    l.position.value - a.base,
                    l.position.rate.length(),
                    l.height.value,
                    a.clearance,
                    f.plane.height()
                );
            }
            eprintln!();
        } // DEBUG
        self.pose_legs(state, (rig, &mut posed), pose, (!is_airborne).then_some(&ground), (cx.weight, path));
    }

    fn draw(&self, state: &Self::State, lines: &mut Vec<[Vec3; 2]>) {
        let Some(state) = state else { return };
        for FootState { lock, plane, .. } in &state.feet {
            let on_ground = |position: Vec2| state.last.position.as_vec3() + position.extend(plane.height()).xzy();
            lines.push([lock.position.value, lock.animated.value].map(on_ground));
            if lock.is_planted() {
                lines.push([on_ground(lock.position.value); 2]);
            }
        }
    }
}
