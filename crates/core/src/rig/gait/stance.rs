//! Tells stance from swing in a foot's trajectory, and estimates the ground's velocity under an in-place clip.
//! Distances are in leg lengths.

use super::trajectory::FootTrajectory;
use glam::Vec2;
use std::ops::Range;

/// A foot whose lowest point is outside these heights is swimming, falling or dangling.
const GROUND: Range<f32> = -0.2..0.1;
/// A foot is planted within both of these limits.
const PLANTED: Limits = Limits { height: 0.025, slip: 0.6 };
/// It has left the ground beyond either of these.
const TOUCHING: Limits = Limits { height: 0.06, slip: 1.25 };
/// A gait slower than this many leg lengths a second is judged as if it had this speed.
const SLOWEST: f32 = 1.0;
/// A foot that rises less than this between two stances has only slid.
const LIFT: f32 = 0.03;
/// Under an in-place clip it has stepped all the same, if the ground has gone this far meanwhile.
const SKIM: f32 = 0.2;
/// A swing of fewer seconds than this is a bounce.
const SHORTEST_SWING: f32 = 0.1;
/// Above this many leg lengths a second, keyed feet may touch down before they start to move backwards.
const RUNNING: f32 = 3.0;
/// The limits of slip are this many times wider in a run. A foot in mid-swing is still beyond them.
const RUNNING_SLIP: f32 = 2.25;
/// A foot that sinks faster than this fraction of the gait's speed has yet to strike.
const FALLING: f32 = 0.15;
/// If no foot is down throughout these seconds before a landing, the body comes out of a fall or it floats.
const FLIGHT: Range<f32> = 0.25..0.65;
/// Whether a foot was falling is judged over this many seconds before it lands.
const DROP_TIME: f32 = 0.1;
/// A falling foot drops at least this far in [`DROP_TIME`].
const DROP: f32 = 0.09;

/// The limits within which a foot counts as being on the ground.
struct Limits {
    /// The height above the floor.
    height: f32,
    /// Speed over the ground, as a fraction of the gait's.
    slip: f32,
}

/// How the ground and the character move, in leg lengths a second.
#[derive(Clone, Copy)]
pub struct GaitMotion {
    /// The ground's velocity in model space, which is zero under a clip that travels.
    pub ground_velocity: Vec2,
    /// The character's velocity over the ground.
    pub velocity: Vec2,
}

impl GaitMotion {
    fn speed(self) -> f32 {
        self.velocity.length().max(SLOWEST)
    }
}

/// A foot that comes down to the ground at some time.
pub struct GroundedFoot<'a> {
    pub trajectory: &'a FootTrajectory,
    /// The height at which it stands.
    floor: f32,
}

impl<'a> GroundedFoot<'a> {
    pub fn new(trajectory: &'a FootTrajectory) -> Option<Self> {
        let mut heights: Vec<f32> = (0..trajectory.spans()).map(|frame| trajectory.height(frame)).collect();
        let lowest = heights.iter().copied().fold(f32::INFINITY, f32::min);
        // A dip through the ground doesn't lower the floor. A whole stance below it does.
        let low_third = *heights.select_nth_unstable_by(trajectory.spans() / 3, f32::total_cmp).1;
        GROUND.contains(&lowest).then_some(Self { trajectory, floor: lowest.max(low_third.min(0.0)) })
    }

    /// Its velocity on each frame where it is low enough to be planted.
    pub fn low_velocities(&self) -> impl Iterator<Item = Vec2> {
        let low = (0..self.trajectory.spans()).filter(|&frame| self.height(frame) < PLANTED.height);
        low.map(|frame| self.trajectory.velocity(frame))
    }

    /// The frames of each landing and of the lift after it.
    pub fn stances(&self, motion: GaitMotion, looped: bool) -> Vec<[usize; 2]> {
        let spans = self.trajectory.spans();
        let Some(first) = (0..spans).find(|&frame| self.within(frame, motion, &PLANTED)) else { return Vec::new() };
        // A loop is read once round, from a planted frame to the same one.
        let (swings, end) = self.swings(if looped { first..first + spans + 1 } else { 0..spans }, motion);
        let last_lift = match swings.first() {
            Some(swing) if looped => swing.start + spans,
            _ => end,
        };
        let lifts = swings.iter().skip(1).map(|swing| swing.start).chain([last_lift]);
        let stance = |(swing, lift): (&Range<usize>, usize)| {
            [self.strike(swing.end..lift, motion) % spans, (lift - 1) % spans + 1]
        };
        swings.iter().zip(lifts).map(stance).collect()
    }

    /// Whether the landing at `frame` is only a foot drifting down to the ground's height, as in treading water.
    pub fn floats(&self, frame: usize, feet: &[Self], looped: bool) -> bool {
        let frames = |seconds: f32| (seconds / self.trajectory.step) as usize;
        if !looped && frame < frames(FLIGHT.end) {
            return false;
        }
        let before = |back: usize| frame + self.trajectory.spans() - back % self.trajectory.spans();
        let held = |back| feet.iter().any(|foot| foot.height(before(back)) < PLANTED.height);
        let struck = |back| {
            let fell = |foot: &Self| foot.height(before(back + frames(DROP_TIME))) - foot.height(before(back)) > DROP;
            feet.iter().any(|foot| foot.height(before(back)) < PLANTED.height && fell(foot))
        };
        !(frames(FLIGHT.start)..frames(FLIGHT.end)).any(held) && !(0..frames(FLIGHT.start)).any(struck)
    }

    /// The swings that end within `frames`, and the frame after the last stance.
    fn swings(&self, frames: Range<usize>, motion: GaitMotion) -> (Vec<Range<usize>>, usize) {
        let mut swings = Vec::new();
        let mut lift = frames.start;
        let mut has_left = false;
        let mut peak = 0f32;
        for frame in frames.clone() {
            peak = peak.max(self.height(frame));
            has_left |= !self.within(frame, motion, &TOUCHING);
            if self.within(frame, motion, &PLANTED) {
                let lasted = lift == 0 || (frame - lift) as f32 * self.trajectory.step > SHORTEST_SWING;
                let seconds = (frame - lift) as f32 * self.trajectory.step;
                let skims = motion.ground_velocity.length() * seconds > SKIM;
                if has_left && lasted && (peak > LIFT || skims) {
                    swings.push(lift..frame);
                }
                (lift, has_left, peak) = (frame + 1, false, 0.0);
            }
        }
        (swings, if has_left { lift } else { frames.end })
    }

    /// The first frame of a stance on which the foot has stopped falling.
    fn strike(&self, stance: Range<usize>, motion: GaitMotion) -> usize {
        let falls = |frame| {
            self.height(frame) - self.height(frame + 1).max(0.0) > FALLING * motion.speed() * self.trajectory.step
        };
        stance.clone().find(|&frame| !falls(frame)).unwrap_or(stance.start)
    }

    fn height(&self, frame: usize) -> f32 {
        self.trajectory.height(frame % self.trajectory.spans()) - self.floor
    }

    fn within(&self, frame: usize, motion: GaitMotion, limits: &Limits) -> bool {
        let slip = self.trajectory.velocity(frame % self.trajectory.spans()) - motion.ground_velocity;
        let ahead = motion.velocity.normalize_or_zero();
        // Keyed feet often paw backwards faster than the ground. No swing does.
        let slip = slip - ahead * slip.dot(ahead).min(0.0);
        let allowed = limits.slip * motion.speed() * if motion.speed() > RUNNING { RUNNING_SLIP } else { 1.0 };
        self.height(frame) < limits.height && slip.length() < allowed
    }
}

/// A low foot moves with the ground when its velocity is within this fraction of the median.
const AGREEMENT: f32 = 0.75;
/// A foot that moves with the ground for fewer leg lengths than this has only shuffled.
const STRIDE: f32 = 0.15;
/// Speeds within this fraction of each other are one speed.
const STEADY: f32 = 0.04;

/// Estimates the ground's velocity under an in-place clip, in leg lengths a second. Returns `None` unless most low feet
/// agree, and two or more move with it for a stride.
pub fn ground_velocity(feet: &[GroundedFoot]) -> Option<Vec2> {
    let mut low: Vec<Vec2> = feet.iter().flat_map(GroundedFoot::low_velocities).collect();
    let middle = low.len().checked_sub(1)? / 2;
    let along = |axis: usize| low.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
    let median = Vec2::from([0, 1].map(along));
    let agrees = |velocity: &Vec2| velocity.distance(median) < AGREEMENT * median.length();
    let distance =
        |foot: &GroundedFoot| foot.low_velocities().filter(agrees).sum::<Vec2>().length() * foot.trajectory.step;
    low.retain(agrees);
    let is_gait = low.len() > middle && feet.iter().filter(|foot| distance(foot) > STRIDE).count() >= 2;
    is_gait.then(|| steady_velocity(&mut low))
}

/// The velocity that a third of the samples hold steadily. Feet that move unevenly have none, and slide least over a
/// whole stance at their mean.
fn steady_velocity(velocities: &mut [Vec2]) -> Vec2 {
    velocities.sort_unstable_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let spread = |run: &[Vec2]| run[run.len() - 1].length() / run[0].length() - 1.0;
    let tightest = velocities.windows(velocities.len().div_ceil(3)).min_by(|a, b| spread(a).total_cmp(&spread(b)));
    let samples = tightest.filter(|run| spread(run) < STEADY).unwrap_or(velocities);
    samples.iter().sum::<Vec2>() / samples.len() as f32
}
