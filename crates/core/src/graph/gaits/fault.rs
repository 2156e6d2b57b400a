//! Finds what would show on every lap of a clip that `gaits` is given: a jump at its seam, or a body that faces away.

use super::Gaits;
use crate::graph::ClipMotion;
use crate::rig::{HumanoidPose, Model};
use glam::{Affine3A, Vec2};

/// A seam shows once it is wider than this fraction of the model's size.
const VISIBLE_SEAM: f32 = 0.025;
/// A range of a take that faces more than this many degrees from ahead still has its performer's heading.
const FACING_AWAY: f32 = 45.0;
/// How many times in a lap the heading is sampled.
const SAMPLES: u32 = 8;

impl Gaits {
    /// Returns a warning if a clip from [`Self::clip`] is no good loop. `scale` is the metres in a model's unit.
    pub fn fault(model: &Model, clip: &ClipMotion, scale: f32) -> Option<String> {
        let (range, landmarks) = (clip.range, model.landmarks());
        let to_character = Affine3A::from_rotation_y(model.humanoid.turn);
        let matrices = |time: f64| model.skeleton.matrices(&clip.clip().pose_at(time), to_character);
        let [first, last] = [range.from, range.to].map(matrices);
        let gap = |joint: &usize| first[*joint].translation.distance(last[*joint].translation);
        let seam = landmarks.body.iter().map(gap).fold(0.0, f32::max);
        let is_cut = range.period() < clip.clip().duration;
        let facing = |sample: u32| {
            let matrices = matrices(range.from + range.period() * f64::from(sample) / f64::from(SAMPLES));
            Vec2::from_angle(HumanoidPose { humanoid: &model.humanoid, matrices: &matrices }.heading())
        };
        let away = (0..SAMPLES).map(facing).sum::<Vec2>().to_angle().to_degrees().abs();
        let fault = if seam > VISIBLE_SEAM * landmarks.size {
            format!("does not close, and jumps by {:.2} m on every lap", seam * scale)
        } else if is_cut && model.body().is_ok() && away > FACING_AWAY {
            format!("faces {away:.0}° away from +Z")
        } else {
            return None;
        };
        let advice = if is_cut {
            format!("in place of the range, give it cycle = true or cycle = {{ {:.3}, {:.3} }}", range.from, range.to)
        } else if clip.is_cycle || clip.ground_velocity != Vec2::ZERO {
            "give it cycle = true".into()
        } else {
            "give it cycle = \"idle\" for a stand, or cycle = true for a stride".into()
        };
        Some(format!("clip {} {fault}; {advice}", clip.label()))
    }
}
