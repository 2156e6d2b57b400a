//! Makes a loop end as it begins.

use super::{Footage, distance};
use glam::Quat;
use moonrig_core::math::rotation_vector;

impl Footage {
    /// Spreads the difference between the last pose and the first over all the frames. Travel is left as it is.
    /// Returns how large that was, in metres.
    pub fn close_loop(&mut self) -> f32 {
        let (skeleton, duration) = (&self.model.skeleton, self.duration());
        let (first, last) = (self.poses[0].clone(), self.poses[self.poses.len() - 1].clone());
        for (pose, time) in self.poses.iter_mut().zip(&self.times).skip(1) {
            let share = (time / duration) as f32;
            for joint in 0..skeleton.joints().len() {
                let (first, last, mut own) = (first.joint(joint), last.joint(joint), pose.joint(joint));
                own.translation += (first.translation - last.translation) * share;
                own.rotation *=
                    Quat::from_scaled_axis(rotation_vector(last.rotation.conjugate() * first.rotation) * share);
                own.scale += (first.scale - last.scale) * share;
                pose.set_joint(joint, own);
            }
            for morph in 0..skeleton.morphs().len() {
                pose.set_morph(morph, pose.morph(morph) + (first.morph(morph) - last.morph(morph)) * share);
            }
        }
        let [first, last] = [first, last].map(|pose| skeleton.matrices(&pose, self.stance.matrix()));
        distance(&first, &last)
    }
}
