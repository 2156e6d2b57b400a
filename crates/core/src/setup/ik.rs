//! Finds what IK and look-at turn: the joints of a chain, a two-bone limb and its hinge, and the spine, head and eyes.

use super::chain::{path_down, rest_axes};
use super::not_below;
use crate::error::{Result, bail};
use crate::modifier::face::Eyes;
use crate::modifier::ik::CLEARLY_BENT;
use crate::rig::{Model, Role, Skeleton};
use glam::{Quat, Vec3};

const MAX_IK_BONES: usize = 256;
/// The least bend in a creature's limb that shows where its hinge goes, as a fraction of the limb's length.
const SLIGHTLY_BENT: f32 = 0.01;
/// Each humanoid limb's roles, and the direction in character space in which its elbow or knee moves as it bends.
const HUMANOID_LIMBS: [([Role; 3], Vec3); 4] = [
    ([Role::LEFT_UPPER_ARM, Role::LEFT_LOWER_ARM, Role::LEFT_HAND], Vec3::NEG_Z),
    ([Role::RIGHT_UPPER_ARM, Role::RIGHT_LOWER_ARM, Role::RIGHT_HAND], Vec3::NEG_Z),
    ([Role::LEFT_UPPER_LEG, Role::LEFT_LOWER_LEG, Role::LEFT_FOOT], Vec3::Z),
    ([Role::RIGHT_UPPER_LEG, Role::RIGHT_LOWER_LEG, Role::RIGHT_FOOT], Vec3::Z),
];

/// How a humanoid's look-at spreads its turn over the spine, by role.
pub const LOOK_WEIGHTS: [(Role, f32); 5] =
    [(Role::SPINE, 0.1), (Role::CHEST, 0.1), (Role::UPPER_CHEST, 0.15), (Role::NECK, 0.25), (Role::HEAD, 0.4)];

/// The joints of an IK chain, from `top` down to `end`. `top` defaults to the top of the humanoid limb that ends in
/// `end`, or else to the joint two above it.
pub fn ik_path(model: &Model, top: Option<usize>, end: usize) -> Result<Vec<usize>> {
    let skeleton = &model.skeleton;
    let top_of_limb = humanoid_limb(model, end).map(|(joints, _)| joints[0]);
    let Some(top) = top.or(top_of_limb).or(skeleton.ancestry(end).nth(2)) else {
        bail!("joint '{}' has no two bones above it; give 'from'", skeleton.joints()[end].name);
    };
    match path_down(skeleton, top, end) {
        Some(path) if path.len() > MAX_IK_BONES + 1 => bail!("a chain can have at most {MAX_IK_BONES} bones"),
        Some(path) if path.len() > 1 => Ok(path),
        _ => Err(not_below(skeleton, end, top)),
    }
}

/// A limb that two-bone IK can solve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limb {
    /// The top joint, the hinge and the end.
    pub joints: [usize; 3],
    /// The direction in which the hinge moves as the limb bends, in the top joint's local space.
    pub bend_direction: Vec3,
    /// Whether it is a humanoid's arm.
    pub is_arm: bool,
}

/// The two-bone limb that a result of [`ik_path`] is, if it is one. A humanoid's limb counts as two bones whatever
/// twist joints it has.
pub fn find_limb(model: &Model, path: &[usize]) -> Option<Limb> {
    let humanoid = humanoid_limb(model, *path.last()?);
    let (joints, when_straight) = match humanoid {
        Some(limb @ ([top, hinge, _], _)) if top == path[0] && path.contains(&hinge) => limb,
        _ => (path.try_into().ok()?, Vec3::Z),
    };
    let skeleton = &model.skeleton;
    let [top, hinge, end] = joints.map(|joint| Vec3::from(skeleton.rest_matrices()[joint].translation));
    let bend = (hinge - top).reject_from(end - top);
    // A creature's slightest bend is the only clue to its hinge, where a humanoid's is more likely a bowed limb.
    let least = if humanoid.is_some() { CLEARLY_BENT } else { SLIGHTLY_BENT };
    let bend_direction = if bend.length() > least * (top.distance(hinge) + hinge.distance(end)) {
        skeleton.rest_rotations()[joints[0]].conjugate() * bend.normalize()
    } else {
        rest_axes(model, Some(joints[0])) * when_straight
    };
    let is_hand = |role| model.humanoid.joint(role) == Some(joints[2]);
    Some(Limb { joints, bend_direction, is_arm: is_hand(Role::LEFT_HAND) || is_hand(Role::RIGHT_HAND) })
}

/// The joints and the bend direction of the humanoid limb that ends in `end`.
fn humanoid_limb(model: &Model, end: usize) -> Option<([usize; 3], Vec3)> {
    HUMANOID_LIMBS.iter().find_map(|(roles, bend_direction)| {
        let [top, hinge, last] = roles.map(|role| model.humanoid.joint(role));
        Some(([top?, hinge?, last.filter(|&last| last == end)?], *bend_direction))
    })
}

/// The joints of [`LOOK_WEIGHTS`] that a model has, with their weights. It must have a head.
pub fn default_look_weights(model: &Model) -> Result<Vec<(usize, f32)>> {
    if model.humanoid.joint(Role::HEAD).is_none() {
        bail!("found no head; name what turns, as in joints = {{ neck = 1, skull = 2 }}");
    }
    Ok(LOOK_WEIGHTS.iter().filter_map(|(role, weight)| Some((model.humanoid.joint(*role)?, *weight))).collect())
}

/// Lists the joints of a humanoid's spine that carry `joint`, from the lowest up.
pub fn spine_below(model: &Model, joint: usize) -> Vec<usize> {
    let spine = [Role::SPINE, Role::CHEST, Role::UPPER_CHEST].into_iter().filter_map(|role| model.humanoid.joint(role));
    spine.filter(|spine| model.skeleton.ancestry(joint).any(|above| above == *spine)).collect()
}

/// Sorts a look-at's joints parents first, and turns their weights into running totals that end at 1.
pub fn cumulative_look_weights(skeleton: &Skeleton, mut joints: Vec<(usize, f32)>) -> Result<Vec<(usize, f32)>> {
    joints.sort_by_key(|(joint, _)| *joint);
    for pair in joints.windows(2) {
        let (above, below) = (pair[0].0, pair[1].0);
        if skeleton.ancestry(below).skip(1).all(|joint| joint != above) {
            return Err(not_below(skeleton, below, above));
        }
    }
    let total: f32 = joints.iter().map(|(_, weight)| weight).sum();
    if total == 0.0 {
        bail!("'joints' needs a joint with a share above 0");
    }
    let mut so_far = 0.0;
    for (_, weight) in &mut joints {
        so_far += *weight;
        *weight = so_far / total;
    }
    Ok(joints)
}

/// What a look-at needs to know of the rig around the joint that it aims.
pub struct LookRig {
    /// The rotation from character space to the local space of the first joint's parent, where limits are measured.
    pub body_axes: Quat,
    /// The direction that is aimed, in the aimed joint's local space.
    pub aim_axis: Vec3,
    /// The point between the eyes, in the aimed joint's local space.
    pub eye_origin: Vec3,
    /// The eye joints that aim straight at the target, each with its forward axis in its local space.
    pub aimed_eyes: Vec<(usize, Vec3)>,
    /// Eyes that follow through range maps or morph targets, with the head's [`rest_axes`].
    pub mapped_eyes: Option<(Eyes, Quat)>,
}

impl LookRig {
    /// `first` and `aimed` are the ends of the chain that turns, and `axis` is in character space. Eyes move only if
    /// `aimed` is the head. With `has_eye_limit`, a VRM's eye joints ignore its range maps.
    pub fn new(model: &Model, first: usize, aimed: usize, axis: Vec3, has_eye_limit: bool) -> Self {
        let skeleton = &model.skeleton;
        let axes = rest_axes(model, Some(aimed));
        let mut rig = Self {
            body_axes: rest_axes(model, skeleton.joints()[first].parent),
            aim_axis: axes * axis,
            eye_origin: Vec3::ZERO,
            aimed_eyes: Vec::new(),
            mapped_eyes: None,
        };
        if model.humanoid.joint(Role::HEAD) != Some(aimed) {
            return rig;
        }
        let eyes = [Role::LEFT_EYE, Role::RIGHT_EYE].into_iter().filter_map(|role| model.humanoid.joint(role));
        let eyes: Vec<usize> = eyes.filter(|&eye| skeleton.ancestry(eye).any(|joint| joint == aimed)).collect();
        let stated_origin = model.avatar.look_at.as_ref().and_then(|look_at| look_at.origin);
        rig.eye_origin = stated_origin.unwrap_or_else(|| between_eyes(skeleton, &eyes, aimed));
        let is_mapped = |eyes: &Eyes| eyes.have_ranges() && !(has_eye_limit && matches!(eyes, Eyes::Joints(_)));
        rig.mapped_eyes = Eyes::of(model).filter(is_mapped).map(|eyes| (eyes, axes));
        if rig.mapped_eyes.is_none() {
            rig.aimed_eyes = eyes.into_iter().map(|eye| (eye, rest_axes(model, Some(eye)) * Vec3::Z)).collect();
        }
        rig
    }
}

/// The mean position of the eyes in the head's local space, or zero if there are none.
fn between_eyes(skeleton: &Skeleton, eyes: &[usize], head: usize) -> Vec3 {
    let rest = skeleton.rest_matrices();
    let sum: Vec3 = eyes.iter().map(|&eye| Vec3::from((rest[head].inverse() * rest[eye]).translation)).sum();
    let mean = sum / eyes.len() as f32;
    if mean.is_finite() { mean } else { Vec3::ZERO }
}
