//! Which joint plays which humanoid role, and which way the model faces.
//!
//! Names propose and the hierarchy decides. Where names say too little, the shape is asked. A role left in doubt stays empty.

mod correct;
mod limbs;
mod names;
mod shape;
#[cfg(test)]
mod tests;
mod trunk;

pub use correct::Corrections;

use super::Skeleton;
use glam::Vec3;
use names::{Label, Limb, Side};
use std::f32::consts::FRAC_PI_2;

const SIDES: [Side; 2] = [Side::Left, Side::Right];
/// Radians. A stance twists the hips and shoulders this far without the model facing another way.
const SNAP: f32 = 20f32.to_radians();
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
}

impl Humanoid {
    /// From character space, which faces +Z, to the model's own.
    pub fn facing(&self) -> glam::Quat {
        glam::Quat::from_rotation_y(-self.turn)
    }

    pub fn find(skeleton: &Skeleton) -> Self {
        let named = Self::by_names(skeleton);
        let Some(mut roles) = named.missing().next().and_then(|_| shape::find(skeleton)) else { return named };
        let is_new = |(role, joint): &(&str, usize)| roles.iter().all(|other| other.0 != *role && other.1 != *joint);
        let more: Vec<_> = named.roles().filter(is_new).collect();
        roles.extend(more);
        Self::given(skeleton, roles)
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
        let rig = Labelled { skeleton, labels: names::labels(skeleton) };
        let [arms, legs] = [Limb::Arm, Limb::Leg].map(|limb| SIDES.map(|side| rig.limb(side, limb)));
        let trunk::Trunk { hips, spine: [spine, chest, upper_chest], neck, head } = rig.trunk(arms, legs);
        let in_head = |label| rig.below(head?, label);
        let mut humanoid = Self { roles: Vec::new(), turn: 0.0 };
        humanoid.cast(CENTRAL, [hips, spine, chest, upper_chest, neck, head, in_head(Label::Jaw)]);
        for (index, side) in SIDES.into_iter().enumerate() {
            let on_side = |names: [&'static str; 2]| names[index];
            humanoid.cast(EYES.map(on_side), [in_head(Label::Eye(side))]);
            if let Some(leg) = legs[index] {
                humanoid.cast(
                    LEGS.map(on_side),
                    [Some(leg.upper), Some(leg.lower), leg.end.or_else(|| rig.loose_foot(side)), leg.toes],
                );
            }
            let Some(arm) = arms[index] else { continue };
            humanoid.cast(ARMS.map(on_side), [arm.collar, Some(arm.upper), Some(arm.lower), arm.end]);
            for (finger, roles) in FINGERS.into_iter().enumerate() {
                humanoid.cast(roles.map(on_side), rig.finger(side, finger, arm));
            }
        }
        Self::given(skeleton, humanoid.roles)
    }

    /// Every role, from the trunk outward.
    pub fn all_roles() -> impl Iterator<Item = &'static str> {
        let paired = [&LEGS[..], &ARMS, &EYES, FINGERS.as_flattened()].into_iter().flatten().flatten();
        CENTRAL.into_iter().chain(paired.copied())
    }

    /// Roles that a file or a script states. A name that is no role is left out.
    pub fn given<'a>(skeleton: &Skeleton, roles: impl IntoIterator<Item = (&'a str, usize)>) -> Self {
        let known = |(name, joint)| Some((Self::all_roles().find(|role| *role == name)?, joint));
        let mut humanoid = Self { roles: roles.into_iter().filter_map(known).collect(), turn: 0.0 };
        humanoid.turn = humanoid.facing_turn(skeleton).unwrap_or(0.0);
        humanoid
    }

    /// The joint in a role: VRM 1.0's bone names in snake case.
    pub fn joint(&self, role: &str) -> Option<usize> {
        self.roles().find(|(name, _)| *name == role).map(|(_, joint)| joint)
    }

    pub fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> + '_ {
        self.roles.iter().copied()
    }

    fn facing_turn(&self, skeleton: &Skeleton) -> Option<f32> {
        let place = |role: &str| Some(Vec3::from(skeleton.rest_matrices()[self.joint(role)?].translation));
        let pair = |[left, right]: [&str; 2]| Some([place(left)?, place(right)?]);
        let ([left_arm, right_arm], [left_leg, right_leg]) = (pair(ARMS[1])?, pair(LEGS[0])?);
        let up = (left_arm + right_arm - left_leg - right_leg).try_normalize().filter(|up| up.y > UPRIGHT)?;
        let forward = (left_arm - right_arm + left_leg - right_leg).cross(up).with_y(0.0).try_normalize()?;
        // In a mirrored model the left is on the right, and only the toes show it.
        let feet: Vec3 = (0..2).filter_map(|side| Some(place(LEGS[3][side])? - place(LEGS[2][side])?)).sum();
        let forward = if feet.normalize_or_zero().dot(forward) < -0.5 { -forward } else { forward };
        let turn = -forward.x.atan2(forward.z);
        Some(match (turn / FRAC_PI_2).round() as i32 {
            quarters if (turn - quarters as f32 * FRAC_PI_2).abs() > SNAP => turn,
            -2 => 2.0 * FRAC_PI_2,
            quarters => quarters as f32 * FRAC_PI_2,
        })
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
