//! Records where the soles go during a clip, in leg lengths above and along the ground.

use crate::math::quantile;
use crate::rig::legs::Feet;
use crate::rig::{Clip, Mixer, Model, Sample};
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};

/// Frames a second, before rounding up to a multiple of the source's rate so that frames fall on its keys.
const RATE: f64 = 100.0;
/// A loop ends within this many leg lengths of where it starts, apart from its travel.
const SEAM: f32 = 0.2;
/// A clip of more seconds than this is not searched.
const LONGEST: f64 = 3600.0;

/// Seconds within which a walking foot has been down, or will be.
const STEP_TIME: f32 = 0.8;
/// A captured floor can rise by this many leg lengths.
const UNEVEN_FLOOR: f32 = 0.1;

/// One foot through the clip: heel, ball and hip at each frame, the first at time 0 and the last at the clip's end.
pub struct FootTrajectory {
    pub frames: Vec<[Vec3; 3]>,
    /// Seconds between frames.
    pub step: f32,
}

/// Samples one trajectory for each foot, with the root motion of velocity `extracted` put back. Returns `None` for a
/// clip that is too short, too long or not finite.
pub fn record(model: &Model, clip: &Clip, feet: &Feet, extracted: Vec2) -> Option<Vec<FootTrajectory>> {
    let rate = (clip.source_rate * (RATE / clip.source_rate).ceil()).min(2.0 * RATE);
    let spans = (clip.duration * rate).round() as usize;
    if spans < 2 || clip.duration > LONGEST {
        return None;
    }
    let skeleton = &model.skeleton;
    let step = clip.duration / spans as f64;
    let mut chains: Vec<usize> =
        feet.all.iter().flat_map(|foot| foot.points).flat_map(|(j, _)| skeleton.ancestry(j)).collect();
    chains.sort_unstable();
    chains.dedup();
    let mut mixer = Mixer::default();
    let mut pose = skeleton.rest_pose().clone();
    let mut matrices = vec![Affine3A::IDENTITY; skeleton.joints().len()];
    let mut trajectories: Vec<_> =
        feet.all.iter().map(|_| FootTrajectory { frames: Vec::new(), step: step as f32 }).collect();
    for time in (0..=spans).map(|frame| frame as f64 * step) {
        mixer.blend(&mut pose, &[Sample::new(clip, time, 1.0)], 1.0, None);
        for &joint in &chains {
            let local = pose.joint(joint).matrix();
            matrices[joint] = skeleton.joints()[joint].parent.map_or(local, |parent| matrices[parent] * local);
        }
        let shift = (extracted * time as f32).extend(-feet.ground.unwrap_or(0.0)).xzy();
        for (foot, trajectory) in feet.all.iter().zip(&mut trajectories) {
            trajectory.frames.push(
                foot.points.map(|(joint, point)| (matrices[joint].transform_point3(point) + shift) / feet.leg_length),
            );
        }
    }
    if feet.ground.is_none() {
        for trajectory in &mut trajectories {
            trajectory.find_floor();
        }
    }
    trajectories
        .iter()
        .flat_map(|trajectory| trajectory.frames.as_flattened())
        .all(|point| point.is_finite())
        .then_some(trajectories)
}

impl FootTrajectory {
    /// Takes each point's floor to be the height that it keeps coming back down to. A captured floor is rarely level.
    fn find_floor(&mut self) {
        let block = ((STEP_TIME / self.step) as usize).max(1);
        for point in 0..2 {
            let heights: Vec<f32> = self.frames.iter().map(|frame| frame[point].y).collect();
            let highest = quantile(heights.clone(), 0.15) + UNEVEN_FLOOR;
            let floor = |index: usize| {
                let near = &heights[(index.saturating_sub(1) * block).min(heights.len() - 1)
                    ..((index + 1) * block).min(heights.len())];
                quantile(near.to_vec(), 0.1).min(highest)
            };
            let floors: Vec<f32> = (0..heights.len() / block + 2).map(floor).collect();
            for (index, frame) in self.frames.iter_mut().enumerate() {
                let (from, to) = (floors[index / block], floors[index / block + 1]);
                frame[point].y -= from + (to - from) * (index % block) as f32 / block as f32;
            }
        }
    }

    pub fn spans(&self) -> usize {
        self.frames.len() - 1
    }

    /// Returns the height of the lower of heel and ball.
    pub fn height(&self, frame: usize) -> f32 {
        self.frames[frame][0].y.min(self.frames[frame][1].y)
    }

    /// Returns the horizontal velocity of the lower of heel and ball, from this frame to the next, in leg lengths a
    /// second.
    pub fn velocity(&self, frame: usize) -> Vec2 {
        let [from, to] = [self.frames[frame], self.frames[frame + 1]];
        let lower = usize::from(from[1].y < from[0].y);
        (to[lower] - from[lower]).xz() / self.step
    }

    /// Whether it ends where it starts, moved by `drift`. Some loops stop one `frame` (seconds) short of that.
    pub fn closes(&self, drift: Vec3, frame: f32) -> bool {
        let [last, before] =
            [0.0, frame].map(|back| self.frames[self.spans().saturating_sub((back / self.step).round() as usize)]);
        (0..3).all(|point| self.drift()[point].distance(drift) < SEAM + last[point].distance(before[point]))
    }

    /// Returns the farthest that the hip gets ahead of or behind a steady pace from its first frame to its last.
    pub fn surge(&self) -> f32 {
        let drift = self.drift()[2].xz();
        let off_pace = |(index, frame): (usize, &[Vec3; 3])| {
            let steady = drift * index as f32 / self.spans() as f32;
            ((frame[2] - self.frames[0][2]).xz() - steady).length()
        };
        self.frames.iter().enumerate().map(off_pace).fold(0.0, f32::max)
    }

    /// Returns each point's offset from the first frame to the last.
    pub fn drift(&self) -> [Vec3; 3] {
        [0, 1, 2].map(|point| self.frames[self.spans()][point] - self.frames[0][point])
    }
}
