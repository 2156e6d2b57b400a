//! Which joint has which humanoid [`Role`], and which way the model faces.
//!
//! Names propose and the hierarchy decides (`by_name`). Where names say too little, the skeleton's shape is used
//! (`by_shape`). A role that is in doubt stays empty.

use super::Skeleton;
use super::conform::snapped;
use crate::error::{Error, Result, bail};
use serde::{Deserialize, Serialize};
use std::f32::consts::PI;

mod by_name;
mod by_shape;
mod labels;
mod pose;
mod role;
#[cfg(test)]
mod tests;
pub use pose::HumanoidPose;
pub use role::{BodyPart, Role, Side};

/// The cosine of the farthest that a body leans and still stands upright.
const UPRIGHT: f32 = 0.75;

/// The map from humanoid roles to a skeleton's joints. Any role may be empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredHumanoid", into = "StoredHumanoid")]
pub struct Humanoid {
    /// Each role with its joint, in the order in which they were found or given.
    roles: Vec<(Role, usize)>,
    /// Each role's joint, indexed by `Role::index`.
    joints: [Option<u32>; Role::COUNT],
    /// Radians about +Y that turn the model to face +Z. It is 0 for what is not an upright humanoid.
    pub turn: f32,
    /// Whether its file lists the roles, so that none is guessed.
    pub is_stated: bool,
}

impl Default for Humanoid {
    fn default() -> Self {
        Self { roles: Vec::new(), joints: [None; Role::COUNT], turn: 0.0, is_stated: false }
    }
}

/// What a pack stores of a humanoid, with each role by its name in scripts.
#[derive(Serialize, Deserialize)]
struct StoredHumanoid {
    roles: Vec<(Role, usize)>,
    turn: f32,
    is_stated: bool,
}

impl From<Humanoid> for StoredHumanoid {
    fn from(Humanoid { roles, turn, is_stated, .. }: Humanoid) -> Self {
        Self { roles, turn, is_stated }
    }
}

impl From<StoredHumanoid> for Humanoid {
    fn from(StoredHumanoid { roles, turn, is_stated }: StoredHumanoid) -> Self {
        let mut humanoid = Self { roles, turn, is_stated, ..Self::default() };
        humanoid.index_roles();
        humanoid
    }
}

impl Humanoid {
    /// Returns the rotation from character space, which faces +Z, to model space.
    pub fn facing(&self) -> glam::Quat {
        glam::Quat::from_rotation_y(-self.turn)
    }

    /// Detects the roles from the joints' names, and from the rest pose's shape if essential ones are still missing.
    pub fn find(skeleton: &Skeleton) -> Self {
        let named = Self::by_names(skeleton);
        if named.missing().next().is_none() {
            return named;
        }
        named.completed_by_shape(skeleton).unwrap_or(named)
    }

    /// Detects the roles from the shape of an upright rest pose, and adds those of `self` that don't clash with them.
    pub(super) fn completed_by_shape(&self, skeleton: &Skeleton) -> Option<Self> {
        let mut roles = by_shape::find(skeleton)?;
        let is_new = |(role, joint): &(Role, usize)| roles.iter().all(|other| other.0 != *role && other.1 != *joint);
        let more: Vec<_> = self.roles().filter(is_new).collect();
        roles.extend(more);
        Some(Self::given(skeleton, roles))
    }

    /// The roles that retargeting can't do without, and that no joint has.
    pub fn missing(&self) -> impl Iterator<Item = Role> {
        let limbs = [BodyPart::UpperLeg, BodyPart::LowerLeg, BodyPart::UpperArm, BodyPart::LowerArm];
        let limbs = limbs.into_iter().flat_map(|part| Side::BOTH.map(|side| part.on(side)));
        std::iter::once(Role::HIPS).chain(limbs).filter(|role| self.joint(*role).is_none())
    }

    fn by_names(skeleton: &Skeleton) -> Self {
        Self::given(skeleton, by_name::find(skeleton))
    }

    /// Finds roles from names and positions, ignoring the hierarchy. Only joints marked in `is_bone` can get one.
    pub(super) fn by_names_alone(skeleton: &Skeleton, is_bone: &[bool]) -> Self {
        Self::given(skeleton, by_name::find_ignoring_hierarchy(skeleton, is_bone))
    }

    /// Builds a humanoid from the roles that a file or a script states, and works out which way it faces.
    pub fn given(skeleton: &Skeleton, roles: impl IntoIterator<Item = (Role, usize)>) -> Self {
        let mut humanoid = Self { roles: roles.into_iter().collect(), ..Self::default() };
        humanoid.index_roles();
        humanoid.turn = humanoid.facing_turn(skeleton).unwrap_or(0.0);
        humanoid
    }

    /// Rebuilds `joints` from `roles`. Where a role is listed twice, the first counts.
    fn index_roles(&mut self) {
        self.joints.fill(None);
        for &(role, joint) in &self.roles {
            self.joints[role.index()].get_or_insert(joint as u32);
        }
    }

    /// Returns the joint that has a role, in constant time.
    #[inline]
    pub fn joint(&self, role: Role) -> Option<usize> {
        self.joints[role.index()].map(|joint| joint as usize)
    }

    /// Returns the left and the right joint of a body part, if it has both.
    pub fn pair(&self, part: BodyPart) -> Option<[usize; 2]> {
        Some([self.joint(part.on(Side::Left))?, self.joint(part.on(Side::Right))?])
    }

    /// Returns the joint of the nearest role toward the hips that this rig has.
    pub(super) fn parent_joint(&self, role: Role) -> Option<usize> {
        role.ancestors().find_map(|role| self.joint(role))
    }

    /// Returns the role that a joint has, if any.
    pub fn role_of(&self, joint: usize) -> Option<Role> {
        self.roles.iter().find(|(_, other)| *other == joint).map(|(role, _)| *role)
    }

    /// Yields each role with its joint, in the order in which they were found or given.
    pub fn roles(&self) -> impl Iterator<Item = (Role, usize)> + '_ {
        self.roles.iter().copied()
    }

    /// Yields each role with its joint in the order of [`Role::ALL`], which has parents first.
    pub(super) fn roles_from_hips(&self) -> impl Iterator<Item = (Role, usize)> {
        Role::ALL.into_iter().filter_map(|role| Some((role, self.joint(role)?)))
    }

    /// Exchanges the joints of the left and the right roles.
    pub(super) fn swap_sides(&mut self) {
        for (role, _) in &mut self.roles {
            *role = role.mirrored();
        }
        self.index_roles();
    }

    /// Changes each joint's index from `old` to `moved[old]`.
    pub(super) fn renumber(&mut self, moved: &[usize]) {
        for (_, joint) in &mut self.roles {
            *joint = moved[*joint];
        }
        self.index_roles();
    }

    /// Measures [`Self::turn`] on the rest pose. Returns `None` for what is not an upright humanoid.
    fn facing_turn(&self, skeleton: &Skeleton) -> Option<f32> {
        self.pair(BodyPart::UpperArm).and(self.pair(BodyPart::UpperLeg))?;
        let posture = HumanoidPose { humanoid: self, matrices: skeleton.rest_matrices() };
        // In a mirrored model the left is on the right, and only the toes show it.
        let behind = if posture.is_mirrored() == Some(true) { PI.copysign(-posture.heading()) } else { 0.0 };
        (posture.trunk().y > UPRIGHT).then(|| 0.0 - snapped(posture.heading() + behind))
    }

    /// Applies the roles that a script states over those that were guessed. `roles` has each role's name with its
    /// joint's name, or with `None` to leave it empty. Fails for an unknown joint, or for roles that contradict the
    /// hierarchy.
    pub(super) fn corrected(&self, skeleton: &Skeleton, roles: &[(String, Option<String>)]) -> Result<Self> {
        let roles: Vec<_> = roles.iter().filter_map(|(role, name)| Some((Role::named(role)?, name))).collect();
        let mut given: Vec<(Role, usize)> = Vec::new();
        for &(role, name) in &roles {
            let Some(name) = name else { continue };
            let unknown = || Error::unknown("joint", name, skeleton.joints().iter().map(|joint| &joint.name));
            let joint = skeleton.find(name).ok_or_else(|| unknown().context(role.name()))?;
            if let Some((other, _)) = given.iter().find(|(_, other)| *other == joint) {
                bail!("joint '{name}' can't be both {other} and {role}");
            }
            given.push((role, joint));
        }
        let is_kept = |(role, joint): &(Role, usize)| {
            roles.iter().all(|(other, _)| other != role) && given.iter().all(|(_, other)| other != joint)
        };
        let kept = self.roles().filter(is_kept);
        let humanoid = Self::given(skeleton, kept.chain(given.iter().copied()));
        for (role, joint) in humanoid.roles() {
            let parent = role.parent().and_then(|parent| Some((parent, humanoid.joint(parent)?)));
            let is_upside_down = |(_, parent): &(_, usize)| skeleton.ancestry(*parent).any(|above| above == joint);
            if let Some((parent, _)) = parent.filter(is_upside_down) {
                bail!("{role} must lie below {parent}, but '{}' lies above it", skeleton.joints()[joint].name);
            }
        }
        for &(role, joint) in &given {
            let above = skeleton.ancestry(joint).skip(1).find_map(|above| humanoid.role_of(above));
            if let Some(above) = above
                && above.side().is_some()
                && !role.ancestors().any(|ancestor| ancestor == above)
            {
                bail!("'{}' can't be {role}, as it hangs from {above}", skeleton.joints()[joint].name);
            }
        }
        Ok(humanoid)
    }
}

/// Pairs roles with joints in order, leaving out each role whose joint is missing.
fn assigned(
    roles: impl IntoIterator<Item = Role>,
    joints: impl IntoIterator<Item = Option<usize>>,
) -> impl Iterator<Item = (Role, usize)> {
    roles.into_iter().zip(joints).filter_map(|(role, joint)| Some((role, joint?)))
}
