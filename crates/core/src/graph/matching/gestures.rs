//! Tells locomotion from whatever else a take holds.
//!
//! A T-pose, or a body that sits or lies, is left out. Any other frame costs more the further its posture is from the
//! usual one at its speed, so a wave or a glance is played only when nothing else will do. Lengths are leg lengths.

use super::coverage::FrameMotion;
use crate::math::quantile;
use crate::rig::{BodyPoints, Take};
use glam::{Vec2, Vec3Swizzles};

/// A body stands below the first of these speeds, and runs above the second, in leg lengths a second.
pub(super) const PACES: [f32; 2] = [0.3, 2.2];
/// The number of measures in a posture.
const MEASURES: usize = 9;
/// How far each measure may be from the usual, however little it varies in the takes.
const LEEWAY: [f32; MEASURES] = [0.08, 0.07, 0.08, 0.06, 0.08, 0.09, 0.08, 0.12, 0.06];
/// The measure that is the height of the higher foot.
const RAISED_FOOT: usize = 7;
/// That may be this much further from the usual for each leg length a second, as a runner's heel kicks up.
const FOR_SPEED: f32 = 0.08;
/// Every measure may be this much further for each leg length a second squared, as a body leans and crouches to turn.
const FOR_EFFORT: f32 = 0.04;
/// The shares of the frames that lie below the two ends of a measure's usual range.
const USUAL_RANGE: [f32; 2] = [0.18, 0.82];
/// A measure may also be this many times as far from its median as the further of those ends.
const SPREAD: f32 = 2.0;
/// The measures that tell a crouch from a walk, and so may be no more than twice their leeway from the median.
const STATURE: [usize; 2] = [3, 4];
/// Hips that are lower than this are on a seat if they are also too far behind the feet.
const SEAT_HEIGHT: f32 = 0.8;
/// No body balances with its hips this far behind both ankles.
const SEAT_DEPTH: f32 = 0.25;
/// A pace with fewer frames than this has no usual posture of its own.
const FEWEST: usize = 20;
/// A gesture counts for this many frames before it and after it.
const AROUND: [usize; 2] = [18, 9];
/// How much a stand fidgets is the mean over this many frames ahead.
const CALM_FRAMES: usize = 60;
/// A frame that a stand does not last until counts as fidgeting at this many leg lengths a second.
const CUT_SHORT: f32 = 0.12;

/// Within this many frames of the end of a run, a frame costs more and more, since it will soon have to be left.
const ENDING_FRAMES: f32 = 36.0;
/// At the very end, that counts as fidgeting at this many leg lengths a second.
const ENDING: f32 = 0.3;

type Posture = [f32; MEASURES];

/// Whether a frame is no part of any locomotion. `speed` is the root's.
pub(super) fn is_left_out(points: &BodyPoints, speed: f32) -> bool {
    let is_held_out = |side: usize| {
        let arm = (points.hands[side] - points.shoulders[side]).normalize_or_zero();
        arm.x * [1.0, -1.0][side] > 0.8
    };
    let is_upright = points.hips.y > 0.4 && (points.head - points.hips).normalize_or_zero().y > 0.2;
    let behind_feet = points.ankles[0].z.min(points.ankles[1].z) - points.hips.z;
    let is_seated = points.hips.y < SEAT_HEIGHT && behind_feet > SEAT_DEPTH;
    !is_upright || (speed < PACES[0] && (is_seated || (is_held_out(0) && is_held_out(1))))
}

/// Describes a pose by measures that are the same in its mirror image.
fn posture(points: &BodyPoints) -> Posture {
    let arms = [0, 1].map(|side| points.hands[side] - points.shoulders[side]);
    let trunk = points.head - points.hips;
    [
        arms[0].y.max(arms[1].y),
        arms[0].x.max(-arms[1].x),
        (arms[0].z + arms[1].z) / 2.0,
        points.hips.y,
        trunk.z,
        trunk.x.abs() + 0.15 * points.gaze.x.abs(),
        0.25 * points.gaze.y,
        points.soles.max_element(),
        points.soles.min_element(),
    ]
}

fn pace(speed: f32) -> usize {
    PACES.iter().filter(|limit| speed > **limit).count()
}

/// Returns 0 for a frame that goes forward, 1 for one that goes sideways and 2 for one that goes back.
fn way(motion: &FrameMotion) -> usize {
    let ahead = motion.0[1].position.normalize_or(Vec2::Y).y;
    usize::from(ahead < 0.6) + usize::from(ahead < -0.6)
}

/// A usual posture, and how far a frame may be from it.
type Norm = [Posture; 2];

/// The usual postures of a set of frames: for each pace, that of any frame, and those of steady sidesteps and backing.
pub(super) struct Usual([[Option<Norm>; 3]; PACES.len() + 1]);

impl Usual {
    pub fn among<'a>(frames: impl Iterator<Item = (&'a BodyPoints, &'a FrameMotion)>) -> Self {
        let mut postures: [[Vec<Posture>; 3]; PACES.len() + 1] = Default::default();
        for (points, motion) in frames {
            let way = if motion.is_steady() { way(motion) } else { 0 };
            postures[pace(motion.0[1].position.length())][way].push(posture(points));
        }
        let mut norms =
            postures.map(|ways| ways.map(|postures| (postures.len() >= FEWEST).then(|| typical(&postures))));
        let [stand, walk, run] = norms.map(|ways| ways[0]);
        // Standing frames are often mostly other actions, so the way that the performer walks says how they stand.
        let standing = walk.map(|[usual, leeway]| [usual, std::array::from_fn(|at| leeway[at].min(2.0 * LEEWAY[at]))]);
        [norms[0][0], norms[1][0], norms[2][0]] = [standing.or(stand), walk.or(run), run.or(walk)];
        Self(norms)
    }

    /// Returns how far a frame is outside the usual, for the way that its root moves.
    pub fn oddness(&self, points: &BodyPoints, motion: &FrameMotion) -> f32 {
        let posture = posture(points);
        let speeds = motion.0.map(|rate| rate.position.length());
        let change =
            motion.0[0].position.distance(motion.0[1].position) + motion.0[1].position.distance(motion.0[2].position);
        let acceleration = change / (2.0 * FrameMotion::MOMENT) + speeds[1] * motion.0[1].yaw.abs();
        let allowed =
            |at: usize| FOR_EFFORT * acceleration + if at == RAISED_FOOT { FOR_SPEED * speeds[1] } else { 0.0 };
        let outside = |[usual, leeway]: &[Posture; 2]| {
            let excess =
                (0..MEASURES).map(|at| ((posture[at] - usual[at]).abs() - leeway[at] - allowed(at)).max(0.0).powi(2));
            excess.sum::<f32>().sqrt()
        };
        // Near the edge of a pace, or on the way to another, either one's posture will do.
        let paces = pace(speeds.into_iter().fold(f32::MAX, f32::min) / 1.2)
            ..=pace(speeds.into_iter().fold(0.0, f32::max) * 1.2);
        let norms = self.0[paces].iter().flat_map(|ways| [&ways[0], &ways[way(motion)]]).flatten();
        norms.map(outside).reduce(f32::min).unwrap_or(0.0)
    }
}

/// Returns the median of each measure, and its leeway.
fn typical(postures: &[Posture]) -> Norm {
    let at_share = |share: f32| -> Posture {
        std::array::from_fn(|at| quantile(postures.iter().map(|posture| posture[at]).collect(), share))
    };
    let [low, usual, high] = [USUAL_RANGE[0], 0.5, USUAL_RANGE[1]].map(at_share);
    let leeway = |at: usize| {
        let most = if STATURE.contains(&at) { 2.0 * LEEWAY[at] } else { f32::INFINITY };
        (SPREAD * (high[at] - usual[at]).max(usual[at] - low[at])).clamp(LEEWAY[at], most)
    };
    [usual, std::array::from_fn(leeway)]
}

/// Returns the gesture feature of each of a run of frames: the greatest oddness near it, and how much it fidgets if it
/// stands or how near the end it is. `speeds` are the root's.
pub(super) fn gestures(points: &[BodyPoints], speeds: &[f32], oddness: &[f32]) -> Vec<Vec2> {
    let stirring = |frame: usize| {
        let Some([from, to]) = points.get(frame..).and_then(<[_]>::first_chunk) else { return CUT_SHORT };
        let hands = from.hands[0].distance(to.hands[0]).max(from.hands[1].distance(to.hands[1]));
        let feet = from.ankles[0].xz().distance(to.ankles[0].xz()).max(from.ankles[1].xz().distance(to.ankles[1].xz()));
        let moved = hands + feet + from.head.distance(to.head) + 0.25 * from.gaze.distance(to.gaze);
        if speeds[frame] < PACES[0] { (moved * Take::RATE / 2.0).min(4.0 * CUT_SHORT) } else { CUT_SHORT }
    };
    let stirring: Vec<f32> = (0..points.len() + CALM_FRAMES).map(stirring).collect();
    let gesture = |frame: usize| {
        let near = frame.saturating_sub(AROUND[1])..oddness.len().min(frame + AROUND[0]);
        let fastest = speeds[frame..speeds.len().min(frame + AROUND[0])].iter().copied().fold(0.0, f32::max);
        let standing = (2.0 - 2.0 * fastest / PACES[0]).clamp(0.0, 1.0);
        let fidget = stirring[frame..][..CALM_FRAMES].iter().sum::<f32>() / CALM_FRAMES as f32;
        let ending = 1.0 - (points.len() - frame) as f32 / ENDING_FRAMES;
        Vec2::new(4.0 * oddness[near].iter().copied().fold(0.0, f32::max), (standing * fidget).max(ENDING * ending))
    };
    (0..points.len()).map(gesture).collect()
}
