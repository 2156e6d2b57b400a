//! What a blow that does not fell a character does to the whole of it: the trunk recoils over the feet, the knees give,
//! and a harder blow drives it back so that it has to step.
//!
//! All of it grows with the blow, which is measured as the speed that the impulse would give the whole body.

use super::def::{HIPS, RagdollDef};
use crate::math::{Ease, Portable, Smoothed, Transform};
use crate::scene::Character;
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

/// The half-life in seconds with which the recoil goes. It peaks after 0.72 of that.
const RECOIL_HALF_LIFE: f32 = 0.24;
/// The rate at which the recoil starts, such that its peak is 1 for a blow of 1 m/s.
const RECOIL_KICK: f32 = std::f32::consts::E * 2.0 * std::f32::consts::LN_2 / RECOIL_HALF_LIFE;
/// The recoil levels off for blows past this many metres a second, so that a light one shows and a hard one is borne.
const SOFTENING: f32 = 0.5;
/// The greatest recoil that blows add up to.
const HARDEST: f32 = 1.6;
/// The radians by which the pelvis tips, and the spine bends, for a recoil of 1.
const TIP: [f32; 2] = [0.1, 0.2];
/// The leg lengths by which the pelvis gives way, and sinks, for a recoil of 1.
const GIVE: [f32; 2] = [0.05, 0.06];
/// Blows between these many metres a second go from moving the feet not at all to moving them fully.
const STEPPING: [f32; 2] = [0.3, 1.0];
/// The half-life in seconds with which the push dies away.
const PUSH_HALF_LIFE: f32 = 0.28;
/// The fastest push, in metres a second.
const FASTEST_PUSH: f32 = 4.0;

/// What is left of the blows that a character has taken. Vectors are along the world's x and z.
#[derive(Clone, Debug, Default)]
pub(super) struct Stagger {
    /// How far the trunk has given way, where 1 is the peak for a blow of 1 m/s.
    recoil: Smoothed<Vec2>,
    /// The metres a second at which it is being driven over the ground.
    push: Vec2,
}

impl Stagger {
    /// Takes an impulse in newton seconds on a part.
    pub fn hit(&mut self, def: &RagdollDef, part: usize, impulse: Vec3) {
        let blow = impulse.xz() / def.mass() * def.stagger;
        // A blow to a leg takes the feet from under the trunk, and does not bend it back.
        let is_on_leg = def.parts[part].rest_center.y < def.parts[HIPS].rest_pivot.y - def.parts[HIPS].radius;
        let bending = if is_on_leg { -0.4 } else { 1.0 };
        let recoil = blow * (1.0 + SOFTENING) / (blow.length() + SOFTENING);
        self.recoil.rate = (self.recoil.rate + recoil * bending * RECOIL_KICK).clamp_length_max(HARDEST * RECOIL_KICK);
        let stepping = Ease::Smooth.apply((blow.length() - STEPPING[0]) / (STEPPING[1] - STEPPING[0]));
        self.push = (self.push + blow * stepping).clamp_length_max(FASTEST_PUSH);
    }

    /// Returns the metres a second at which it is being driven over the ground.
    pub fn push(&self) -> Vec2 {
        self.push
    }

    /// Advances by `dt` seconds, and bends the character's pose by `weight` times the recoil.
    pub fn apply(&mut self, def: &RagdollDef, character: &mut Character, weight: f32, dt: f32) {
        self.push *= (-dt / PUSH_HALF_LIFE).portable_exp2();
        if self.push.length() < 0.02 {
            self.push = Vec2::ZERO;
        }
        if self.recoil.value.length() + self.recoil.rate.length() < 1e-3 {
            self.recoil = Smoothed::default();
            return;
        }
        self.recoil.follow(Vec2::ZERO, RECOIL_HALF_LIFE, dt);
        let recoil = (self.recoil.value.clamp_length_max(HARDEST) * weight).extend(0.0).xzy();
        let root = Transform { translation: Vec3::ZERO, ..character.current_root() };
        let (model, pose) = (&character.library.model, &mut character.pose);
        let lean = Vec3::Y.cross(recoil);
        if let Some(rig) = &model.landmarks().legs {
            let mut legs = rig.read(&model.skeleton, pose, &root);
            let shift = (recoil * GIVE[0] - Vec3::Y * recoil.length() * GIVE[1]) * rig.length * root.scale.y;
            if legs.is_solvable() {
                rig.move_pelvis_over_feet(pose, &mut legs, Quat::from_scaled_axis(lean * TIP[0]), shift);
            }
        }
        let spine = def.parts.iter().filter(|part| matches!(part.name, "spine" | "chest"));
        let bend = lean * TIP[1] / spine.clone().count() as f32;
        for part in spine {
            let rotation = model.skeleton.transform_of(pose, &root, Some(part.joint)).rotation;
            let turn = Quat::from_scaled_axis(rotation.conjugate() * bend);
            pose.set_rotation(part.joint, (pose.rotation(part.joint) * turn).normalize());
        }
    }
}
