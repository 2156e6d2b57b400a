//! Finds jumps in a pose. There is a pop when one tick's step is unlike the steps on both sides of it: motion that is only
//! fast has fast neighbours, and motion that starts or stops at once has one.
//!
//! Each joint is measured against its parent, where a jump is not lost in the swing of the limb that carries it.

use super::Character;
use glam::{DVec3, Vec3};
use moonrig_core::math::{Transform, fraction_along};
use moonrig_core::rig::{Model, Role};

/// The smallest jump that can be seen, as a fraction of the model's size.
const SMALLEST: f32 = 0.012;
/// The whole pose pops when it jumps this many times further than it steps in the ticks beside. At 30 ticks a second,
/// punches and short fades reach 1.2.
const POSE_CONTRAST: f32 = 2.0;
/// One joint pops, while others move on, when it jumps this many times further than it steps in the ticks beside.
const JOINT_CONTRAST: f32 = 3.0;
/// The acceleration with which one joint can twitch without popping, in model sizes a second squared. A whipping tail
/// or a straightening knee does.
const TWITCH: f32 = 360.0;
/// A step is undone by the next if they cancel to within this fraction.
const UNDONE: f32 = 0.2;

/// How far one joint translates in a tick, and how far its rotation swings its descendants, in metres.
type Step = [Vec3; 2];

#[derive(Default)]
pub(super) struct PopDetector {
    /// The transforms at the last tick: the character's in the world, then each lever's in its parent's space. The
    /// first has its translation in `positions`.
    last: Vec<Transform>,
    /// The world positions of the root and of the pelvis at the last tick.
    positions: [DVec3; 2],
    /// The step of each transform in `last`, for the last three ticks, oldest first. A tick's list is empty where it is
    /// unknown.
    steps: [Vec<Step>; 3],
}

impl PopDetector {
    /// Adds a pose. If the pose before it popped, returns the joint that jumped furthest and the metres. `rate` is in
    /// poses a second.
    pub fn add(&mut self, character: &Character, rate: f64) -> Option<(usize, f32)> {
        self.note_steps(character);
        let landmarks = character.model().landmarks();
        let [before, steps, after] = &self.steps;
        let before = if before.is_empty() { after } else { before };
        let size = landmarks.size * character.movement.scale as f32;
        let smallest = SMALLEST * size;
        let twitch = (SMALLEST + TWITCH / (rate * rate) as f32) * size;
        // `pose` sums the squares over all the joints.
        let mut pose = Vec3::ZERO;
        let mut worst = (0, 0.0);
        let mut has_joint_popped = false;
        let parts = before.as_flattened().iter().zip(steps.as_flattened()).zip(after.as_flattened());
        for (part, ((before, step), after)) in parts.enumerate() {
            let squares = contrast(*before, *step, *after);
            pose += squares;
            worst = if squares.y > worst.1 { (part / 2, squares.y) } else { worst };
            has_joint_popped |= squares.y > twitch.powi(2) && stands_out(squares, JOINT_CONTRAST);
        }
        let index = worst.0;
        let size = worst.1.sqrt();
        if size < smallest || !(has_joint_popped || stands_out(pose, POSE_CONTRAST)) {
            return None;
        }
        // A jump of the whole character is reported at the top joint of its body.
        let joint = index.checked_sub(1).map_or(*landmarks.body.first()?, |lever| landmarks.levers[lever].joint);
        Some((joint, size))
    }

    fn note_steps(&mut self, character: &Character) {
        let landmarks = character.model().landmarks();
        let scale = character.movement.scale as f32;
        // On stairs a grounded root jumps and the hips may make up for it, so only their sum is seen.
        let pelvis = pelvis(character.model());
        let hips = if character.movement.is_grounded { pelvis } else { None };
        let is_above_hips = |joint| {
            hips.is_some_and(|hips| character.model().skeleton.ancestry(hips).any(|ancestor| ancestor == joint))
        };
        // Both are kept, so that no step is taken from one to the other as the character leaves the ground or lands.
        let root = character.movement.position;
        let positions = [root, pelvis.map_or(root, |pelvis| character.joint_position(pelvis))];
        let before = std::mem::replace(&mut self.positions, positions);
        let followed = usize::from(hips.is_some());
        // Far from the origin an f32 is too coarse for a position, but not for a step.
        let translation = (positions[followed] - before[followed]).as_vec3();
        if let Some(whole) = self.last.first_mut() {
            whole.translation = Vec3::ZERO;
        }
        let whole = (Transform { translation, ..character.root() }, 1.0, 0.25 * landmarks.size * scale);
        let joints = landmarks.levers.iter().map(|lever| {
            let unit = if is_above_hips(lever.joint) { 0.0 } else { lever.unit * scale };
            (character.pose.joint(lever.joint), unit, lever.reach * scale)
        });
        self.steps.rotate_left(1);
        self.steps[2].clear();
        for (index, (now, unit, reach)) in std::iter::once(whole).chain(joints).enumerate() {
            let Some(was) = self.last.get_mut(index) else {
                self.last.push(now);
                continue;
            };
            let turn = now.rotation * was.rotation.conjugate();
            let chord = turn.xyz() * 2f32.copysign(turn.w);
            self.steps[2].push([(now.translation - was.translation) * unit, chord * reach]);
            *was = now;
        }
    }
}

/// The joint that carries all the legs: a humanoid's hips, or the nearest that a creature's legs share.
fn pelvis(model: &Model) -> Option<usize> {
    model.humanoid.joint(Role::HIPS).or_else(|| {
        let mut hips = model.landmarks().feet.as_ref()?.all.iter().map(|foot| foot.points[2].0);
        let first = hips.next()?;
        hips.try_fold(first, |shared, hip| model.skeleton.common_ancestor(shared, hip))
    })
}

/// Returns three squared lengths: of the step before, of how far `step` lies from anything between its neighbours, and
/// of the step after.
fn contrast(before: Vec3, step: Vec3, after: Vec3) -> Vec3 {
    // A wrong pose that lasts for one tick is two jumps, and the second must not excuse the first.
    let undone = 0.5 * (step + after);
    let after = if undone.length_squared() < UNDONE.powi(2) * after.length_squared() { undone } else { after };
    let span = after - before;
    let fraction = fraction_along(span, step - before);
    Vec3::new(before.length_squared(), step.distance_squared(before + span * fraction), after.length_squared())
}

fn stands_out(squares: Vec3, times: f32) -> bool {
    squares.y > times * times * squares.x.max(squares.z)
}
