//! Between a pose and the parts' places in the world, both ways.

use super::plan::{Parts, RagdollDef, members};
use crate::math::{Transform, rotation_vector};
use crate::rig::{Pose, Skeleton};
use glam::{Quat, Vec3};

/// Metres a second, and radians a second. Anything faster was put there, and has not moved there.
const FASTEST: f32 = 100.0;

/// A part in the world.
#[derive(Clone, Copy, Debug)]
pub struct Moving {
    pub center: Vec3,
    pub rotation: Quat,
    /// Metres a second.
    pub velocity: Vec3,
    /// Radians a second.
    pub spin: Vec3,
}

impl Moving {
    /// Where it will be, or was, at this speed.
    pub fn after(&self, seconds: f32) -> Self {
        let rotation = (Quat::from_scaled_axis(self.spin * seconds) * self.rotation).normalize();
        Self { center: self.center + self.velocity * seconds, rotation, ..*self }
    }

    pub fn point(&self, local: Vec3) -> Vec3 {
        self.center + self.rotation * local
    }

    /// Takes its speed from where it was `dt` seconds ago.
    pub fn come_from(&mut self, before: &Self, dt: f32) {
        let velocity = (self.center - before.center) / dt;
        if velocity.length() < FASTEST {
            self.velocity = velocity;
            self.spin = (rotation_vector(self.rotation * before.rotation.inverse()) / dt).clamp_length_max(FASTEST);
        }
    }

    /// Carried along from one place of the character to another.
    pub fn moved(&self, from: &Transform, to: &Transform) -> Self {
        let turn = to.rotation * from.rotation.inverse();
        Self {
            center: to.translation + turn * (self.center - from.translation),
            rotation: turn * self.rotation,
            velocity: turn * self.velocity,
            spin: turn * self.spin,
        }
    }
}

impl RagdollDef {
    /// The parts as a pose has them, all moving at `velocity`.
    pub fn read(&self, skeleton: &Skeleton, pose: &Pose, root: &Transform, velocity: Vec3) -> Vec<Moving> {
        let parts = self.parts.iter().map(|part| {
            let joint = skeleton.transform_of(pose, root, Some(part.joint));
            let rotation = (joint.rotation * part.axes).normalize();
            Moving { center: joint.translation - rotation * part.pivot, rotation, velocity, spin: Vec3::ZERO }
        });
        parts.collect()
    }

    /// Turns the `loose` parts' joints to match `places`. Bones keep their lengths, so a strained joint shows no gap.
    pub fn write(&self, places: &[Moving], loose: Parts, skeleton: &Skeleton, pose: &mut Pose, root: &Transform) {
        let mut order: Vec<usize> = members(loose).collect();
        order.sort_by_key(|&part| self.parts[part].joint);
        for (part, place) in order.into_iter().map(|part| (&self.parts[part], &places[part])) {
            let above = skeleton.transform_of(pose, root, skeleton.joints()[part.joint].parent);
            let inverse = above.rotation.inverse();
            pose.set_rotation(part.joint, (inverse * place.rotation * part.axes.inverse()).normalize());
            let hangs = |parent: usize| skeleton.ancestry(part.joint).any(|up| up == self.parts[parent].joint);
            let translation = inverse * (place.point(part.pivot) - above.translation) / above.scale;
            if !part.parent.is_some_and(hangs) && translation.is_finite() {
                pose.set_translation(part.joint, translation);
            }
        }
    }

    /// The mean over the parts, by mass.
    pub fn mean(&self, places: &[Moving], of: impl Fn(&Moving) -> Vec3) -> Vec3 {
        self.parts.iter().zip(places).map(|(part, place)| of(place) * part.mass).sum::<Vec3>() / self.mass()
    }

    /// Each capsule as a ring at either end, four sides and two caps.
    pub fn draw(&self, places: &[Moving], lines: &mut Vec<[Vec3; 2]>) {
        const SEGMENTS: usize = 12;
        for (part, place) in self.parts.iter().zip(places) {
            let (u, v) = part.lies.any_orthonormal_pair();
            let around = |a: Vec3, b: Vec3, step: usize| {
                let (sine, cosine) = (step as f32 / SEGMENTS as f32 * std::f32::consts::TAU).sin_cos();
                (a * cosine + b * sine) * part.radius
            };
            let mut line = |ends: [Vec3; 2]| lines.push(ends.map(|end| place.point(end)));
            for (end, outward) in [(part.half(), part.lies), (-part.half(), -part.lies)] {
                for (a, b, steps) in [(u, v, SEGMENTS), (u, outward, SEGMENTS / 2), (v, outward, SEGMENTS / 2)] {
                    (0..steps).for_each(|step| line([step, step + 1].map(|step| end + around(a, b, step))));
                }
            }
            for side in [u, v, -u, -v].into_iter().filter(|_| part.half() != Vec3::ZERO) {
                line([part.half(), -part.half()].map(|end| end + side * part.radius));
            }
        }
    }
}
