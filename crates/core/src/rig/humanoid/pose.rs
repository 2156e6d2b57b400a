//! What the positions of a humanoid's joints say about one pose: whether it stands, which way is up, and which way it
//! faces.

use crate::math::Portable;
use crate::rig::{BodyPart, Humanoid, Role};
use glam::{Affine3A, Vec3};

/// The cosine of the angle between trunk and legs past which a body is on all fours, sits or has no pose at all.
const EXTENDED: f32 = -0.5;
/// Left and right sides that differ by more than this fraction of a thigh's length are in the middle of a move.
const UNEVEN: f32 = 0.2;

/// A pose in model space, read by its roles. The rig should have all the roles that retargeting needs.
#[derive(Clone, Copy)]
pub struct HumanoidPose<'a> {
    /// The roles of the pose's skeleton.
    pub humanoid: &'a Humanoid,
    /// Each joint in model space.
    pub matrices: &'a [Affine3A],
}

impl HumanoidPose<'_> {
    /// Returns the position of a role's joint.
    pub fn position(&self, role: Role) -> Option<Vec3> {
        Some(self.matrices[self.humanoid.joint(role)?].translation.into())
    }

    /// Returns the positions of a part's left and right joints.
    fn pair(&self, part: BodyPart) -> Option<[Vec3; 2]> {
        let [left, right] = self.humanoid.pair(part)?;
        Some([left, right].map(|joint| self.matrices[joint].translation.into()))
    }

    /// The point between a part's left and right joints.
    pub fn middle(&self, part: BodyPart) -> Vec3 {
        self.pair(part).map_or(Vec3::ZERO, |[left, right]| left.midpoint(right))
    }

    /// Returns the offset from a part's right joint to its left one.
    fn gap(&self, part: BodyPart) -> Option<Vec3> {
        self.pair(part).map(|[left, right]| left - right)
    }

    /// Returns thigh plus shin, in model units. A leg with no foot counts as twice its thigh.
    pub fn leg_length(&self) -> f32 {
        let length = |upper, lower| {
            let (upper, lower) = (self.pair(upper)?, self.pair(lower)?);
            Some((upper[0].distance(lower[0]) + upper[1].distance(lower[1])) / 2.0)
        };
        let thigh = length(BodyPart::UpperLeg, BodyPart::LowerLeg).unwrap_or(0.0);
        thigh + length(BodyPart::LowerLeg, BodyPart::Foot).unwrap_or(thigh)
    }

    /// The unit vector from between the thighs to between the shoulders.
    pub fn trunk(&self) -> Vec3 {
        (self.middle(BodyPart::UpperArm) - self.middle(BodyPart::UpperLeg)).normalize_or_zero()
    }

    /// The unit vector from between the ankles to between the shoulders.
    pub fn up(&self) -> Vec3 {
        let lowest = if self.humanoid.pair(BodyPart::Foot).is_some() { BodyPart::Foot } else { BodyPart::LowerLeg };
        (self.middle(BodyPart::UpperArm) - self.middle(lowest)).normalize_or_zero()
    }

    /// The unit vector toward the body's left, going by its thighs and shoulders.
    pub fn left(&self) -> Vec3 {
        [BodyPart::UpperLeg, BodyPart::UpperArm]
            .into_iter()
            .filter_map(|part| self.gap(part))
            .sum::<Vec3>()
            .normalize_or_zero()
    }

    /// Radians about +Y from +Z to the way that an upright body faces.
    pub fn heading(&self) -> f32 {
        let ahead = self.left().cross(Vec3::Y);
        ahead.x.portable_atan2(ahead.z)
    }

    /// Whether the thighs point away from the trunk, as in standing, walking or lying flat.
    pub(in crate::rig) fn is_extended(&self) -> bool {
        self.trunk().dot((self.middle(BodyPart::LowerLeg) - self.middle(BodyPart::UpperLeg)).normalize_or_zero())
            < EXTENDED
    }

    /// Whether this is a pose that a rig is built in: extended, and alike on both sides.
    pub fn is_neutral(&self) -> bool {
        let left = self.gap(BodyPart::UpperLeg).and_then(Vec3::try_normalize).unwrap_or(self.left());
        let slack = UNEVEN * self.middle(BodyPart::UpperLeg).distance(self.middle(BodyPart::LowerLeg));
        let is_even = |gap: Vec3| gap.reject_from_normalized(left).length() <= slack && gap.dot(left) >= -slack;
        let mut gaps = [BodyPart::LowerLeg, BodyPart::Foot, BodyPart::UpperArm, BodyPart::LowerArm, BodyPart::Hand]
            .into_iter()
            .filter_map(|part| self.gap(part));
        self.is_extended() && gaps.all(is_even)
    }

    /// Whether the toes point behind the body, which shows that the joints named left lie on its right.
    pub fn is_mirrored(&self) -> Option<bool> {
        self.pair(BodyPart::Toes).and(self.pair(BodyPart::Foot))?;
        let toes = (self.middle(BodyPart::Toes) - self.middle(BodyPart::Foot)).normalize_or_zero();
        let ahead = toes.dot(self.left().cross(self.up()));
        (ahead.abs() > 0.3).then_some(ahead < 0.0)
    }
}
