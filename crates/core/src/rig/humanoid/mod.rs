//! Which joint plays which humanoid role, and which way the model faces.
//!
//! Names propose and the hierarchy decides. Where names say too little, the shape is asked. A role left in doubt stays empty.

mod correct;
mod limbs;
mod loose;
mod names;
mod shape;
mod trunk;

use super::Skeleton;
use super::conform::{Posture, snapped};
use glam::Vec3;
use names::{Label, Limb, Side};
use std::f32::consts::PI;

const SIDES: [Side; 2] = [Side::Left, Side::Right];
/// The cosine of the farthest that a body leans and still stands upright.
const UPRIGHT: f32 = 0.75;

/// Each role's name on the left and on the right.
macro_rules! paired {
    ($($role:literal),*) => { [$([concat!("left_", $role), concat!("right_", $role)]),*] };
}

const CENTRAL: [&str; 7] = ["hips", "spine", "chest", "upper_chest", "neck", "head", "jaw"];
const EYES: [[&str; 2]; 1] = paired!["eye"];
const ARMS: [[&str; 2]; 4] = paired!["shoulder", "upper_arm", "lower_arm", "hand"];
const LEGS: [[&str; 2]; 4] = paired!["upper_leg", "lower_leg", "foot", "toes"];
const FINGERS: [[[&str; 2]; 3]; 5] = [
    paired!["thumb_metacarpal", "thumb_proximal", "thumb_distal"],
    paired!["index_proximal", "index_intermediate", "index_distal"],
    paired!["middle_proximal", "middle_intermediate", "middle_distal"],
    paired!["ring_proximal", "ring_intermediate", "ring_distal"],
    paired!["little_proximal", "little_intermediate", "little_distal"],
];

#[derive(Debug, Default)]
pub struct Humanoid {
    roles: Vec<(&'static str, usize)>,
    /// Radians about +Y that turn the model to face +Z. 0 for what is not an upright humanoid.
    pub turn: f32,
    /// Its file lists the roles, so none is guessed.
    pub is_stated: bool,
}

impl Humanoid {
    /// From character space, which faces +Z, to the model's own.
    pub fn facing(&self) -> glam::Quat {
        glam::Quat::from_rotation_y(-self.turn)
    }

    pub fn find(skeleton: &Skeleton) -> Self {
        let named = Self::by_names(skeleton);
        if named.missing().next().is_none() {
            return named;
        }
        named.completed_by_shape(skeleton).unwrap_or(named)
    }

    /// The roles that the shape of an upright rest pose shows, and those of these that don't clash with them.
    pub(super) fn completed_by_shape(&self, skeleton: &Skeleton) -> Option<Self> {
        let mut roles = shape::find(skeleton)?;
        let is_new = |(role, joint): &(&str, usize)| roles.iter().all(|other| other.0 != *role && other.1 != *joint);
        let more: Vec<_> = self.roles().filter(is_new).collect();
        roles.extend(more);
        Some(Self::given(skeleton, roles))
    }

    /// The roles that retargeting can't do without, and that no joint has.
    pub fn missing(&self) -> impl Iterator<Item = &'static str> {
        let limbs = [LEGS[0], LEGS[1], ARMS[1], ARMS[2]].into_iter().flatten();
        CENTRAL.into_iter().take(1).chain(limbs).filter(|role| self.joint(role).is_none())
    }

    /// The role that carries one, where a rig has them all.
    pub fn parent_role(role: &str) -> Option<&'static str> {
        let in_chain = |root: &'static str, chain: &[[&'static str; 2]], side: usize| {
            let index = chain.iter().position(|names| names[side] == role)?;
            Some(index.checked_sub(1).map_or(root, |before| chain[before][side]))
        };
        let on_side = |side: usize| {
            let limbs = [("hips", &LEGS[..]), ("upper_chest", &ARMS), ("head", &EYES)];
            let fingers = FINGERS.iter().map(|finger| (ARMS[3][side], &finger[..]));
            limbs.into_iter().chain(fingers).find_map(|(root, chain)| in_chain(root, chain, side))
        };
        CENTRAL.windows(2).find(|pair| pair[1] == role).map(|pair| pair[0]).or_else(|| (0..2).find_map(on_side))
    }

    fn by_names(skeleton: &Skeleton) -> Self {
        Self::given(skeleton, Labelled { skeleton, labels: names::labels(skeleton) }.roles())
    }

    /// Every role, from the trunk outward.
    pub fn all_roles() -> impl Iterator<Item = &'static str> {
        let paired = [&LEGS[..], &ARMS, &EYES, FINGERS.as_flattened()].into_iter().flatten().flatten();
        CENTRAL.into_iter().chain(paired.copied())
    }

    /// Roles that a file or a script states. A name that is no role is left out.
    pub fn given<'a>(skeleton: &Skeleton, roles: impl IntoIterator<Item = (&'a str, usize)>) -> Self {
        let known = |(name, joint)| Some((Self::all_roles().find(|role| *role == name)?, joint));
        let mut humanoid = Self { roles: roles.into_iter().filter_map(known).collect(), ..Self::default() };
        humanoid.turn = humanoid.facing_turn(skeleton).unwrap_or(0.0);
        humanoid
    }

    /// The joint in a role: VRM 1.0's bone names in snake case.
    pub fn joint(&self, role: &str) -> Option<usize> {
        self.roles().find(|(name, _)| *name == role).map(|(_, joint)| joint)
    }

    /// The left and the right joint of a part such as `foot`.
    pub fn pair(&self, part: &str) -> Option<[usize; 2]> {
        let on =
            |side: &str| self.roles().find(|(role, _)| role.strip_prefix(side) == Some(part)).map(|(_, joint)| joint);
        Some([on("left_")?, on("right_")?])
    }

    /// The joint of the nearest role toward the hips.
    pub fn carrier(&self, role: &str) -> Option<usize> {
        std::iter::successors(Self::parent_role(role), |role| Self::parent_role(role)).find_map(|role| self.joint(role))
    }

    /// Gives each left role's joint the right one, and the other way round.
    pub(super) fn swap_sides(&mut self) {
        for (role, _) in &mut self.roles {
            let other = super::mirrored_name(role);
            *role = Self::all_roles().find(|known| *known == other).unwrap_or(role);
        }
    }

    /// Gives each joint the index that `moved` has at its old one.
    pub(super) fn renumber(&mut self, moved: &[usize]) {
        self.roles.iter_mut().for_each(|(_, joint)| *joint = moved[*joint]);
    }

    pub fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> + '_ {
        self.roles.iter().copied()
    }

    fn facing_turn(&self, skeleton: &Skeleton) -> Option<f32> {
        self.pair("upper_arm").and(self.pair("upper_leg"))?;
        let posture = Posture { humanoid: self, matrices: skeleton.rest_matrices() };
        // In a mirrored model the left is on the right, and only the toes show it.
        let behind = if posture.is_mirrored() == Some(true) { PI.copysign(-posture.heading()) } else { 0.0 };
        (posture.trunk().y > UPRIGHT).then(|| 0.0 - snapped(posture.heading() + behind))
    }

    fn cast<const N: usize>(&mut self, roles: [&'static str; N], joints: [Option<usize>; N]) {
        self.roles.extend(roles.into_iter().zip(joints).filter_map(|(role, joint)| Some((role, joint?))));
    }
}

/// A skeleton, with what each joint's name says.
struct Labelled<'a> {
    skeleton: &'a Skeleton,
    labels: Vec<Option<Label>>,
}

impl Labelled<'_> {
    fn roles(&self) -> Vec<(&'static str, usize)> {
        let [arms, legs] = [Limb::Arm, Limb::Leg].map(|limb| SIDES.map(|side| self.limb(side, limb)));
        let trunk::Trunk { hips, spine: [spine, chest, upper_chest], neck, head } = self.trunk(arms, legs);
        let in_head = |label| self.below(head?, label);
        let mut humanoid = Humanoid::default();
        humanoid.cast(CENTRAL, [hips, spine, chest, upper_chest, neck, head, in_head(Label::Jaw)]);
        for (index, side) in SIDES.into_iter().enumerate() {
            let on_side = |names: [&'static str; 2]| names[index];
            humanoid.cast(EYES.map(on_side), [in_head(Label::Eye(side))]);
            if let Some(leg) = legs[index] {
                humanoid.cast(
                    LEGS.map(on_side),
                    [Some(leg.upper), Some(leg.lower), leg.end.or_else(|| self.loose_foot(side)), leg.toes],
                );
            }
            let Some(arm) = arms[index] else { continue };
            humanoid.cast(ARMS.map(on_side), [arm.collar, Some(arm.upper), Some(arm.lower), arm.end]);
            for (finger, roles) in FINGERS.into_iter().enumerate() {
                humanoid.cast(roles.map(on_side), self.finger(side, finger, arm));
            }
        }
        humanoid.roles
    }

    /// At rest, in model space.
    fn position(&self, joint: usize) -> Vec3 {
        self.skeleton.rest_matrices()[joint].translation.into()
    }

    /// The nearest joint below `top` that has a label.
    fn below(&self, top: usize, label: Label) -> Option<usize> {
        let below = self.skeleton.subtree(top).into_iter().skip(1);
        let labelled = below.filter(|(joint, _)| self.labels[*joint] == Some(label));
        labelled.min_by_key(|(_, depth)| *depth).map(|(joint, _)| joint)
    }
}
