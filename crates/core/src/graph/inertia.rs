//! Inertialization: the old pose's offset from the new one, and that offset's velocity, carried to zero by a cubic.

use crate::math::rotation_vector;
use crate::rig::Pose;
use glam::{Quat, Vec3};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Inertializer {
    /// Translation, rotation vector and scale for each joint, then each morph in `x`.
    offsets: Arc<[Vec3]>,
    /// The same, a second.
    velocities: Arc<[Vec3]>,
    /// Seconds.
    duration: f64,
    elapsed: f64,
}

impl Inertializer {
    pub fn new(old: &Pose, new: &Pose, duration: f64) -> Self {
        let offsets: Arc<[Vec3]> = offsets(old, new).collect();
        Self { velocities: vec![Vec3::ZERO; offsets.len()].into(), offsets, duration, elapsed: 0.0 }
    }

    /// Takes the velocity from the same two poses `dt` seconds later.
    pub fn set_velocity(&mut self, old: &Pose, new: &Pose, dt: f64) {
        let joint_channels = old.layout().joints * 3;
        let velocity = |(index, (later, earlier)): (usize, (Vec3, &Vec3))| {
            // An offset near half a turn can come out the other way round.
            let flipped = index < joint_channels && index % 3 == 1 && later.distance(*earlier) > std::f32::consts::PI;
            if flipped { Vec3::ZERO } else { (later - *earlier) / dt as f32 }
        };
        self.velocities = offsets(old, new).zip(self.offsets.iter()).enumerate().map(velocity).collect();
    }

    /// Whether there is any jump to hide.
    pub fn is_visible(&self) -> bool {
        self.offsets.iter().any(|offset| offset.abs().max_element() > 1e-5)
    }

    /// False once it is spent.
    pub fn advance(&mut self, dt: f64) -> bool {
        self.elapsed += dt;
        self.elapsed < self.duration - 1e-9
    }

    pub fn apply(&self, pose: &mut Pose) {
        let u = (self.elapsed / self.duration).min(1.0) as f32;
        let (of_offset, of_velocity) =
            ((1.0 + 2.0 * u) * (1.0 - u) * (1.0 - u), self.duration as f32 * u * (1.0 - u) * (1.0 - u));
        let at = |index: usize| self.offsets[index] * of_offset + self.velocities[index] * of_velocity;
        let layout = pose.layout();
        for joint in 0..layout.joints {
            let mut transform = pose.joint(joint);
            transform.translation += at(joint * 3);
            transform.rotation = Quat::from_scaled_axis(at(joint * 3 + 1)) * transform.rotation;
            transform.scale += at(joint * 3 + 2);
            pose.set_joint(joint, transform);
        }
        for morph in 0..layout.morphs {
            pose.set_morph(morph, pose.morph(morph) + at(layout.joints * 3 + morph).x);
        }
    }
}

fn offsets<'a>(old: &'a Pose, new: &'a Pose) -> impl Iterator<Item = Vec3> + 'a {
    let of_joint = |joint| {
        let (old, new) = (old.joint(joint), new.joint(joint));
        [
            old.translation - new.translation,
            rotation_vector(old.rotation * new.rotation.inverse()),
            old.scale - new.scale,
        ]
    };
    let morphs = (0..old.layout().morphs).map(|morph| Vec3::X * (old.morph(morph) - new.morph(morph)));
    (0..old.layout().joints).flat_map(of_joint).chain(morphs)
}
