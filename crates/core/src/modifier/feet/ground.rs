//! The ground as the feet see it: rays relative to the character, a place for a whole foot on a stair, and a smoothed
//! plane under each foot.
//!
//! 10 km out, an f32 is good only to a millimetre, and a locked foot would shake by that. So positions throughout `feet`
//! are along the world's axes, in metres, but measured from the character's position.

use super::aim::Aim;
use super::lock::{FootLock, IN_SIGHT};
use super::path::BodyPath;
use crate::ground::Ground;
use crate::math::{Smoothed, turned};
use crate::rig::PosedLeg;
use glam::{Vec2, Vec3, Vec3Swizzles};

/// A foot finds ground up to this many leg lengths above or below where the body's slope would put it.
const MAX_STEP: f32 = 0.6;
/// Ground that is this many leg lengths above a foot's own is a wall that the foot brushes, and no step to be on.
const WALL: f32 = 0.38;
/// Ground that is this many leg lengths below the character is the foot of a drop, and nothing to stand on.
pub(super) const DROP: f32 = 0.5;
/// A surface whose normal has a smaller Y than this is too steep to lay a foot on.
const STEEPEST: f32 = 0.6;
/// Ground that leaves a foot's plane by this many leg lengths is an edge.
const EDGE: f32 = 0.04;
/// A foot keeps this fraction of its length from an edge.
const MARGIN: f32 = 0.08;
/// The half-life in seconds with which a plane's height and tilt follow the ground.
const HALF_LIFE: f32 = 0.03;
/// The most leg lengths a second squared with which a plane sets off for the height of a landing.
const QUICKEST_RISE: f32 = 150.0;
/// A swinging foot rises for ground that it will reach in each of these numbers of seconds.
const LOOK_AHEAD: [f32; 3] = [0.0, 0.06, 0.12];

/// The scene's ground, relative to the character's position.
pub(super) struct LocalGround<'a> {
    ground: &'a Ground,
    origin: Vec3,
    /// Metres from hip to ground.
    leg: f32,
}

/// A point of the ground.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Surface {
    pub height: f32,
    /// Metres of rise for each metre along X and Z. It is zero where the ground is too steep to stand on.
    pub slope: Vec2,
}

impl<'a> LocalGround<'a> {
    pub fn new(ground: &'a Ground, origin: Vec3, leg: f32) -> Self {
        Self { ground, origin, leg }
    }

    /// Whether the ground is one level plane, so that a single ray finds all of it.
    pub fn is_flat(&self) -> bool {
        self.ground.is_flat()
    }

    /// Returns the highest ground at `point` that is within `range` metres of the height `near`.
    pub fn find(&self, point: Vec2, near: f32, range: f32) -> Option<Surface> {
        if self.is_flat() {
            return ((near + self.origin.y).abs() <= range)
                .then_some(Surface { height: -self.origin.y, slope: Vec2::ZERO });
        }
        let hit = self.ground.ray(self.origin + point.extend(near + range).xzy(), Vec3::NEG_Y, 2.0 * range)?;
        let slope = if hit.normal.y > STEEPEST { -hit.normal.xz() / hit.normal.y } else { Vec2::ZERO };
        Some(Surface { height: near + range - hit.distance, slope })
    }

    /// Returns the plane on which a flat foot would rest with its ball at `base`. `body` is the ground under the body,
    /// which also stands in where there is nothing to stand on.
    fn under_foot(&self, base: Vec2, outline: &Outline, body: Surface) -> Surface {
        let deepest = body.slope.dot(base).min(0.0) - DROP * self.leg;
        let find = |offset: Vec2| {
            let found = self.find(base + offset, body.height + body.slope.dot(base), MAX_STEP * self.leg);
            found.filter(|found| found.height > deepest)
        };
        let ball = find(Vec2::ZERO);
        let slope = ball.map_or(Vec2::ZERO, |ball| ball.slope);
        let mut height = ball.map(|ball| ball.height);
        if !self.is_flat() {
            let on_plane = |offset: Vec2| Some(find(offset)?.height - slope.dot(offset));
            let heights = [height, on_plane(outline.ends()[0]), on_plane(outline.ends()[1])].into_iter().flatten();
            let lowest = heights.clone().fold(f32::MAX, f32::min).max(body.height + body.slope.dot(base));
            height = heights.filter(|height| *height < lowest + WALL * self.leg).reduce(f32::max);
        }
        Surface { height: height.unwrap_or(body.height), slope }
    }

    /// Returns the ground at about `height` that still bears a foot with its ball at `base`, if any does.
    fn still_under(&self, base: Vec2, outline: &Outline, height: f32) -> Option<Surface> {
        [Vec2::ZERO, outline.ends()[0] / 2.0].into_iter().find_map(|offset| {
            let found = self.find(base + offset, height, MAX_STEP * self.leg)?;
            let surface = Surface { height: found.height - found.slope.dot(offset), ..found };
            ((surface.height - height).abs() < EDGE * self.leg).then_some(surface)
        })
    }

    /// Moves a landing along the foot's length until the whole foot is on one tread, or in the middle of a short one.
    /// Returns whether there is an edge near it.
    pub fn find_foothold(&self, aim: &mut Aim, lock: &FootLock, outline: &Outline, body: Surface) -> bool {
        let length = outline.length().max(0.15 * self.leg);
        let to_centre = outline.ends()[0].midpoint(outline.ends()[1]);
        // A foot that has chosen a tread keeps to it while that is near enough, and so does not dither between two.
        let keeps_tread =
            !lock.is_planted() && lock.aim.shift != Vec2::ZERO && lock.aim.spot.distance(aim.spot) < 0.85 * length;
        let kept = if keeps_tread { (lock.aim.spot - aim.spot).dot(outline.forward) } else { 0.0 };
        let centre = aim.spot + to_centre + outline.forward * kept;
        let range = MAX_STEP * self.leg;
        let Some(tread) = self.find(centre, body.height + body.slope.dot(centre), range) else { return false };
        let is_on_tread = |distance: f32| {
            let offset = outline.forward * distance;
            let level = tread.height + tread.slope.dot(offset);
            let is_level = |found: Surface| {
                (found.height - level).abs() < EDGE * self.leg + 0.5 * (found.slope - tread.slope).dot(offset).abs()
            };
            self.find(centre + offset, level, range).is_some_and(is_level)
        };
        let [behind, ahead] = [-1.2 * length, 1.2 * length].map(|far| edge_between(far, is_on_tread));
        if behind.is_none() && ahead.is_none() {
            return false;
        }
        let room = (0.5 + MARGIN) * length;
        let (least, most) = (behind.map_or(f32::MIN, |edge| edge + room), ahead.map_or(f32::MAX, |edge| edge - room));
        let is_stair = behind.is_some() && ahead.is_some();
        // A foot that is longer than its tread keeps its toes out of the next riser.
        let shift =
            if is_stair { least.midpoint(most).min(most + MARGIN * length / 2.0) } else { (-kept).clamp(least, most) };
        aim.shift = outline.forward * (kept + shift);
        aim.spot += aim.shift;
        aim.lead += aim.shift;
        true
    }

    /// Returns the move that leaves a point of a sole `gap` metres on the body's side of any wall. `body` is the ground
    /// under the body. A body in the air steps onto nothing, so there any face at the `sole`'s height is a wall.
    pub fn out_of_wall(&self, point: Vec2, sole: f32, gap: f32, body: Option<Surface>) -> Vec2 {
        let tall = WALL * self.leg;
        let start = self.origin + Vec3::Y * body.map_or(sole, |body| body.height.max(0.0) + tall);
        let to_point = point.extend(body.map_or(0.0, |body| body.slope.dot(point))).xzy();
        self.ground.out_of_wall(start, start + to_point, gap, if body.is_some() { 0.9 * tall } else { gap }).xz()
    }

    /// Returns the metres by which a point of a sole is inside the ground, which are negative just above it.
    pub fn depth_of(&self, point: Vec3) -> Option<f32> {
        let range = 0.17 * self.leg;
        self.find(point.xz(), point.y + 0.75 * range, range).map(|ground| ground.height - point.y)
    }
}

/// Returns the distance from 0 toward `far` at which `is_inside` stops being true, if it does.
fn edge_between(far: f32, is_inside: impl Fn(f32) -> bool) -> Option<f32> {
    let mut outside = [far / 2.0, far].into_iter().find(|distance| !is_inside(*distance))?;
    let mut inside = outside - far / 2.0;
    for _ in 0..4 {
        let middle = inside.midpoint(outside);
        (inside, outside) = if is_inside(middle) { (middle, outside) } else { (inside, middle) };
    }
    Some(inside.midpoint(outside))
}

/// The line of a flat foot, about its ball.
pub(super) struct Outline {
    forward: Vec2,
    /// The metres from the ball back to the heel, and on to the tip.
    extent: [f32; 2],
}

impl Outline {
    /// `twist` turns the foot from its animation, in radians about +Y.
    pub fn of(leg: &PosedLeg, twist: f32) -> Self {
        Self { forward: turned(leg.forward, twist), extent: [leg.sole_length.max(0.0), leg.tip.length()] }
    }

    fn length(&self) -> f32 {
        self.extent[0] + self.extent[1]
    }

    /// Returns the offsets from the ball to the heel and to the tip.
    pub fn ends(&self) -> [Vec2; 2] {
        [-self.extent[0], self.extent[1]].map(|distance| self.forward * distance)
    }
}

/// The plane that one foot is posed over. In a swing it leads from the last foothold to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct GroundPlane {
    /// Its height under the ball.
    level: Smoothed<f32>,
    /// The metres by which a swinging foot is raised to pass over an edge.
    hop: Smoothed<f32>,
    slope: Smoothed<Vec2>,
    /// The height of the ground that the foot stands on or is to land on.
    tread: Option<f32>,
}

impl GroundPlane {
    /// Starts on the ground under a foot.
    pub fn at(leg: &PosedLeg, ground: &LocalGround, body: Surface) -> Self {
        let Surface { height, slope } = ground.under_foot(leg.base, &Outline::of(leg, 0.0), body);
        Self { level: Smoothed::at(height), hop: Smoothed::default(), slope: Smoothed::at(slope), tread: Some(height) }
    }

    pub fn height(&self) -> f32 {
        self.level.value + self.hop.value
    }

    /// Returns its height without any hop over an edge.
    pub fn level(&self) -> f32 {
        self.level.value
    }

    pub fn normal(&self) -> Vec3 {
        if self.slope.value == Vec2::ZERO { Vec3::Y } else { (-self.slope.value).extend(1.0).xzy().normalize() }
    }

    /// Moves it up by `rise` metres.
    pub fn rebase(&mut self, rise: f32) {
        self.level.value += rise;
        self.tread = self.tread.map(|tread| tread + rise);
    }

    /// Levels it at the character's own height, for a body in the air.
    pub fn let_go(&mut self, dt: f32) {
        self.tread = None;
        self.level.follow(0.0, super::pelvis::AIRBORNE_HALF_LIFE, dt);
        self.hop.follow(0.0, super::pelvis::AIRBORNE_HALF_LIFE, dt);
        self.slope.follow(Vec2::ZERO, super::pelvis::AIRBORNE_HALF_LIFE, dt);
    }

    /// Moves it toward the ground that the foot stands on or is to land on.
    pub fn follow(&mut self, leg: &PosedLeg, lock: &FootLock, ground: &LocalGround, body: Surface, path: &BodyPath) {
        let (dt, position) = (path.dt, lock.position.value);
        let outline = if ground.is_flat() { Outline::of(leg, 0.0) } else { Outline::of(leg, lock.twist.value) };
        let is_landing = !lock.is_planted() && lock.lands_in < IN_SIGHT && !ground.is_flat();
        // The body's slope is followed exactly, so that only the difference from it is smoothed.
        self.level.value += body.slope.dot(lock.position.rate) * dt;
        // A planted foot that pivots over an edge stays on the tread that it landed on.
        let tread = self.tread.filter(|_| lock.is_planted() && !ground.is_flat());
        let goal = tread.and_then(|tread| ground.still_under(position, &outline, tread));
        let goal = goal
            .unwrap_or_else(|| ground.under_foot(if is_landing { lock.aim.spot } else { position }, &outline, body));
        self.tread = Some(goal.height);
        self.slope.follow(goal.slope, HALF_LIFE, dt);
        let mut hop = 0.0_f32;
        if is_landing {
            let to_spot = lock.aim.spot - position;
            let level = goal.height - body.slope.dot(to_spot);
            // A landing that has moved to another tread too late is finished once the foot is down.
            let quickest = (6.0 * (level - self.level.value).abs() / (QUICKEST_RISE * path.leg)).sqrt();
            self.level.approach(Smoothed::at(level), lock.lands_in.max(HALF_LIFE).max(quickest) + dt, dt);
            for seconds in LOOK_AHEAD {
                let fraction = (seconds / lock.lands_in).min(1.0);
                let ahead = to_spot * fraction * (2.0 - fraction);
                let level = self.level.value + (goal.height - self.level.value) * fraction;
                let rise = ground.under_foot(position + ahead, &outline, body).height - level;
                hop = hop.max(rise - 0.5 * lock.height.value * (1.0 - fraction));
            }
        } else {
            self.level.follow(goal.height, HALF_LIFE, dt);
        }
        self.hop.follow(hop, HALF_LIFE, dt);
    }
}
