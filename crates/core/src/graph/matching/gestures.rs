//! Tells locomotion from whatever else a take holds.
//!
//! A T-pose, or a body that sits or lies, is left out. Any other frame costs more the further its posture is from the
//! usual one at its speed, so a wave or a glance is played only when nothing else will do. Lengths are leg lengths.

use crate::math::quantile;
use crate::rig::{BodyPoints, Take};
use glam::{Vec2, Vec3Swizzles};

/// A body stands below the first of these speeds, and runs above the second, in leg lengths a second.
pub(super) const PACES: [f32; 2] = [0.3, 2.2];
/// The number of measures in a posture.
const MEASURES: usize = 9;
/// How far each measure may be from the usual, however little it varies in the takes.
const LEEWAY: [f32; MEASURES] = [0.08, 0.07, 0.08, 0.06, 0.08, 0.09, 0.08, 0.12, 0.06];
/// A measure may also be this many median deviations from the usual.
const DEVIATIONS: f32 = 4.0;
/// A pace with fewer frames than this has no usual posture of its own.
const FEWEST: usize = 20;
/// A gesture counts for this many frames before it and after it.
const AROUND: [usize; 2] = [18, 9];
/// How much a stand fidgets is the mean over this many frames ahead.
const CALM_FRAMES: usize = 60;
/// A frame that a stand does not last until counts as fidgeting at this many leg lengths a second.
const CUT_SHORT: f32 = 0.12;

type Posture = [f32; MEASURES];

/// Whether a frame is no part of any locomotion. `speed` is the root's.
pub(super) fn is_left_out(points: &BodyPoints, speed: f32) -> bool {
    let is_held_out = |side: usize| {
        let arm = (points.hands[side] - points.shoulders[side]).normalize_or_zero();
        arm.x * [1.0, -1.0][side] > 0.8
    };
    let is_upright = points.hips.y > 0.4 && (points.head - points.hips).normalize_or_zero().y > 0.2;
    !is_upright || (speed < PACES[0] && is_held_out(0) && is_held_out(1))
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

/// The usual posture of a set of frames at each pace, with how far a frame may be from it.
pub(super) struct Usual([[Posture; 2]; PACES.len() + 1]);

impl Usual {
    /// Measures frames, each given with its root's speed.
    pub fn among<'a>(frames: impl Iterator<Item = (&'a BodyPoints, f32)>) -> Self {
        let mut postures: [Vec<Posture>; PACES.len() + 1] = Default::default();
        for (points, speed) in frames {
            postures[pace(speed)].push(posture(points));
        }
        let [stand, walk, run] =
            postures.each_ref().map(|postures| (postures.len() >= FEWEST).then(|| typical(postures)));
        let anything = [[0.0; MEASURES], [f32::INFINITY; MEASURES]];
        // Standing frames are often mostly other actions, so the way that the performer walks says how they stand.
        let standing = walk.map(|[usual, leeway]| {
            let widened = std::array::from_fn(|at| leeway[at].min(2.0 * LEEWAY[at]));
            [usual, widened]
        });
        Self([standing.or(stand), walk.or(run), run.or(walk)].map(|usual| usual.unwrap_or(anything)))
    }

    /// Returns how far a frame is outside the usual, at the speed of its root.
    pub fn oddness(&self, points: &BodyPoints, speed: f32) -> f32 {
        let posture = posture(points);
        let outside = |[usual, leeway]: &[Posture; 2]| {
            let excess = (0..MEASURES).map(|at| ((posture[at] - usual[at]).abs() - leeway[at]).max(0.0).powi(2));
            excess.sum::<f32>().sqrt()
        };
        // Near the edge of a pace, the next one's posture will do as well.
        let paces = [speed / 1.4, speed * 1.4].map(pace);
        outside(&self.0[paces[0]]).min(outside(&self.0[paces[1]]))
    }
}

/// Returns the median of each measure, and its leeway.
fn typical(postures: &[Posture]) -> [Posture; 2] {
    let median = |value: &dyn Fn(&Posture) -> f32| quantile(postures.iter().map(value).collect(), 0.5);
    let usual: Posture = std::array::from_fn(|at| median(&|posture| posture[at]));
    let deviation = |at: usize| median(&|posture| (posture[at] - usual[at]).abs());
    [usual, std::array::from_fn(|at| LEEWAY[at].max(DEVIATIONS * deviation(at)))]
}

/// Returns the gesture feature of each of a run of frames: the greatest oddness near it, and how much it fidgets if it
/// stands. `speeds` are the root's.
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
        Vec2::new(4.0 * oddness[near].iter().copied().fold(0.0, f32::max), standing * fidget)
    };
    (0..points.len()).map(gesture).collect()
}
