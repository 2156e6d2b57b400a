//! What foot locking remembers from tick to tick, and the stages that advance it. Positions are as in `ground`.

use super::aim::AnimatedFoot;
use super::cushion::Cushion;
use super::dodge::{Dodge, OtherLeg};
use super::ground::{DROP, GroundPlane, LocalGround, Outline, Surface};
use super::knee::Knee;
use super::leg::PlacedFoot;
use super::lock::FootLock;
use super::path::BodyPath;
use super::pelvis::Pelvis;
use super::schedule;
use super::wall::WallGuard;
use crate::math::{turned, wrap_angle, yaw_of};
use crate::modifier::{Context, TeleportDetector};
use crate::rig::{LegRig, Pose, PosedLeg, PosedLegs};
use glam::{DVec3, Quat, Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;

/// Hips that move more than this many leg lengths in a tick, beyond what the velocity explains, have teleported.
const TELEPORT: f32 = 1.5;
/// A character with no controller is in the air when it is this many leg lengths above the ground.
const AIRBORNE: f32 = 0.1;
/// A runner's pelvis sinks by this fraction of what a walker's may. Its stance is too brief for more, and it would lurch.
const RUNNING_DROP: f32 = 0.3;

/// What [`Feet`](super::Feet) remembers from tick to tick.
#[derive(Clone, Debug)]
pub struct FeetState {
    feet: SmallVec<[FootState; 2]>,
    pelvis: Pelvis,
    placement: Placement,
    teleports: TeleportDetector,
}

/// The state of one foot and its leg.
#[derive(Clone, Debug)]
pub(super) struct FootState {
    pub lock: FootLock,
    pub plane: GroundPlane,
    pub dodge: Dodge,
    pub wall: WallGuard,
    pub cushion: Cushion,
    pub knee: Knee,
}

/// Where a character is on one tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    position: DVec3,
    /// The unit direction that it faces, along X and Z.
    facing: Vec2,
    /// The mean position of its hips.
    hips: Vec3,
    /// The metres and the radians by which platforms have carried it, as running totals.
    carried: (DVec3, f64),
    teleport_count: u32,
    /// The ground under it, or `None` while it is in the air.
    pub ground: Option<Surface>,
    /// The metres a second at which its controller last landed.
    landing_speed: f32,
}

impl Placement {
    /// `leg` is the metres from hip to ground.
    pub fn of(cx: &Context, posed: &PosedLegs, ground: &LocalGround, leg: f32) -> Self {
        let body = cx.scope.inputs.body;
        let under = ground.find(Vec2::ZERO, 0.0, leg);
        let within = |depth: f32| under.filter(|under| under.height > -depth * leg);
        let ahead = cx.root.rotation * turned(Vec2::Y, -cx.model.humanoid.turn).extend(0.0).xzy();
        Self {
            position: cx.position,
            facing: ahead.xz().normalize_or(Vec2::Y),
            hips: posed.hips(),
            carried: (body.carried, body.carried_turn),
            teleport_count: cx.teleport_count,
            ground: match body.is_airborne {
                Some(true) => None,
                Some(false) => Some(within(DROP).unwrap_or_default()),
                None => within(AIRBORNE),
            },
            landing_speed: body.landing_speed as f32,
        }
    }
}

impl FeetState {
    /// Starts with every foot where the animation has it.
    pub(super) fn new(
        placement: Placement,
        legs: &[PosedLeg],
        animated: &[AnimatedFoot],
        ground: &LocalGround,
        path: &BodyPath,
    ) -> Self {
        let start = |(leg, foot)| FootState {
            lock: FootLock::at(foot, path),
            plane: placement.ground.map_or_else(GroundPlane::default, |under| GroundPlane::at(leg, ground, under)),
            dodge: Dodge::default(),
            wall: WallGuard::default(),
            cushion: Cushion::default(),
            knee: Knee::default(),
        };
        Self {
            feet: legs.iter().zip(animated).map(start).collect(),
            pelvis: Pelvis::at(placement.ground.unwrap_or_default()),
            teleports: TeleportDetector::at(placement.teleport_count),
            placement,
        }
    }

    /// Whether the character, or the body within its pose, has jumped to `now`. `leg` is the metres from hip to ground.
    pub(super) fn has_teleported(&mut self, now: &Placement, cx: &Context, leg: f32) -> bool {
        let last = &self.placement;
        let expected = cx.scope.inputs.body.velocity * cx.dt + (now.carried.0 - last.carried.0);
        let jump = (now.position - last.position - expected).as_vec3() + now.hips - last.hips;
        self.teleports.update_with_move(now.teleport_count, jump.length(), TELEPORT * leg)
    }

    /// Makes every position relative to the character's new one, `dt` seconds on. Returns how it has moved by its own
    /// means: its velocity in metres a second, and its rate of turn in radians a second.
    pub(super) fn move_to(&mut self, now: Placement, dt: f32) -> (Vec2, f32) {
        let last = std::mem::replace(&mut self.placement, now);
        let moved = (now.position - last.position - (now.carried.0 - last.carried.0)).as_vec3();
        let carried_turn = (now.carried.1 - last.carried.1) as f32;
        // In the air, everything goes up and down with the character. It may end a fall by stepping up onto a ledge.
        let rise = match (last.ground, now.ground) {
            (Some(_), Some(_)) => -moved.y,
            (None, Some(_)) => -moved.y.max(0.0),
            (_, None) => 0.0,
        };
        self.pelvis.rebase(rise);
        for foot in &mut self.feet {
            foot.lock.rebase(-moved.xz(), carried_turn);
            foot.plane.rebase(rise);
            foot.cushion.rebase(rise);
        }
        if now.ground.is_some() && last.ground.is_none() {
            self.pelvis.land(now.landing_speed);
        }
        let turn = if now.facing == last.facing { 0.0 } else { yaw_of(now.facing) - yaw_of(last.facing) };
        (moved.xz() / dt, wrap_angle(turn - carried_turn) / dt)
    }

    /// Lifts, moves and lands the feet. `neighbours` lists the feet that each one waits for.
    pub(super) fn move_feet(
        &mut self,
        legs: &[PosedLeg],
        animated: &[AnimatedFoot],
        neighbours: &[[usize; 2]],
        ground: &LocalGround,
        path: &BodyPath,
    ) {
        let body_ground = self.pelvis.ground();
        let of = |index: usize| (&legs[index], &self.feet[index].lock);
        let others = (legs.len() == 2).then(|| [0, 1].map(|index| OtherLeg::new(of(index), of(1 - index), path)));
        let mut locks: SmallVec<[&mut FootLock; 4]> = self.feet.iter_mut().map(|foot| &mut foot.lock).collect();
        schedule::plan(&mut locks, animated, neighbours, path, &mut |index, lock, aim, seconds| {
            if let Some(others) = &others {
                others[index].keep_clear(aim, seconds, path);
            }
            !ground.is_flat() && ground.find_foothold(aim, lock, &Outline::of(&legs[index], aim.twist), body_ground)
        });
        for (lock, foot) in locks.into_iter().zip(animated) {
            lock.advance(foot, path);
        }
        if let (Some(others), [left, right]) = (&others, &mut self.feet[..]) {
            let contact = left.dodge.lower_leg.contact(&right.dodge.lower_leg, &others[0], path);
            for (index, (foot, contact)) in [(left, contact), (right, contact.reversed())].into_iter().enumerate() {
                foot.dodge.bow_out(&legs[index], &foot.lock, &others[index], path);
                foot.dodge.yield_to(contact, &legs[index], &foot.lock, path);
            }
        }
    }

    /// Moves the ground that the pelvis and each foot are posed over toward the real one, or lets go of it in the air.
    pub(super) fn follow_ground(&mut self, legs: &[PosedLeg], ground: &LocalGround, path: &BodyPath) {
        let body = self.placement.ground.map(|_| self.pelvis.ground());
        for (foot, leg) in self.feet.iter_mut().zip(legs) {
            foot.wall.follow(leg, &foot.lock, ground, body, path);
        }
        let Some(under) = self.placement.ground else {
            self.pelvis.let_go(path);
            for foot in &mut self.feet {
                foot.plane.let_go(path.dt);
            }
            return;
        };
        let slope = self.pelvis.ground().slope;
        let under_feet = self.feet.iter().map(|foot| foot.plane.level() - slope.dot(foot.lock.position.value));
        self.pelvis.follow(ground, under, under_feet.sum::<f32>() / legs.len() as f32, self.placement.facing, path);
        for (foot, leg) in self.feet.iter_mut().zip(legs) {
            foot.plane.follow(leg, &foot.lock, ground, self.pelvis.ground(), path);
        }
    }

    /// Moves the pelvis and solves the legs, by the modifier's `weight`.
    pub(super) fn pose_legs(
        &mut self,
        rig: &LegRig,
        posed: &mut PosedLegs,
        pose: &mut Pose,
        ground: &LocalGround,
        weight: f32,
        path: &BodyPath,
    ) {
        let pivot = posed.hips();
        let tilt = if rig.legs.len() > 2 { self.pelvis.tilt(self.placement.facing) } else { Quat::IDENTITY };
        let rise = self.pelvis.rise(path.leg);
        let (mut shortfall, mut crowding) = (0.0_f32, Vec2::NEG_INFINITY);
        let (mut lowest, mut highest) = (f32::INFINITY, f32::NEG_INFINITY);
        let facing = match &posed.legs[..] {
            [left, right] if rig.is_humanoid => (left.hip() - right.hip()).xz().perp().try_normalize(),
            _ => None,
        };
        let mut placed = SmallVec::<[PlacedFoot; 4]>::new();
        for (leg, foot) in posed.legs.iter().zip(&self.feet) {
            let hip = pivot + tilt * (leg.hip() - pivot) + Vec3::Y * rise;
            let mut place = PlacedFoot::new(leg, foot, facing, self.placement.ground.map(|_| ground), path);
            if rig.legs.len() == 2 {
                place.open_knee(leg, (leg.hip() - pivot).xz().normalize_or_zero());
            }
            place.lift_heel(leg, hip);
            shortfall = shortfall.max(place.shortfall(leg, hip, foot, path));
            crowding = crowding.max(place.crowding(leg, hip, foot).into());
            (lowest, highest) = (lowest.min(foot.plane.level()), highest.max(foot.plane.level()));
            placed.push(place);
        }
        let level_drop = path.settings.drop * path.leg;
        let deepest = if path.is_running { RUNNING_DROP * level_drop } else { level_drop + highest - lowest };
        // A step that is tall for the legs leaves the lower foot hanging, and does not fold the upper past its hip.
        let lift = (-self.pelvis.sink(shortfall.min(deepest).min(-crowding.x), path.dt)).max(crowding.y);
        let tilt = if weight < 1.0 { Quat::IDENTITY.lerp(tilt, weight) } else { tilt };
        rig.move_pelvis(pose, posed, tilt, pivot, Vec3::Y * (rise + lift) * weight);
        for (((chain, leg), foot), place) in rig.legs.iter().zip(&posed.legs).zip(&mut self.feet).zip(&placed) {
            place.solve(chain, leg, foot, pose, weight, path);
        }
    }

    /// Adds a line from each foot to where the animation has it, and a point at each that is planted.
    pub(super) fn draw(&self, lines: &mut Vec<[Vec3; 2]>) {
        for FootState { lock, plane, .. } in &self.feet {
            let on_ground = |position: Vec2| self.placement.position.as_vec3() + position.extend(plane.height()).xzy();
            lines.push([lock.position.value, lock.animated.value].map(on_ground));
            if lock.is_planted() {
                lines.push([on_ground(lock.position.value); 2]);
            }
        }
    }
}
