//! Reparents joints to follow a body's real connections. Rigs that were driven by constraints or IK are exported with
//! limbs, feet and deforming bones that hang from the root, and only their keys held them together.

use super::evidence::Frame;
use crate::math::fraction_along;
use crate::rig::{BodyPart, Humanoid, Model, Role, Skeleton, topological_order};
use glam::{Vec3, Vec4};
use std::collections::BTreeMap;

/// A loose bone whose vertices lie more than this many leg lengths from every bone of the body is no part of it.
const NEAR: f32 = 0.4;
/// A joint that strays less than this many leg lengths from a bone throughout the clips rides on it.
const RIDES: f32 = 0.02;

/// Each joint's parent, as links are added.
pub struct Reparenter<'a> {
    skeleton: &'a Skeleton,
    pub parents: Vec<Option<usize>>,
}

impl<'a> Reparenter<'a> {
    pub fn new(skeleton: &'a Skeleton) -> Self {
        Self { skeleton, parents: skeleton.joints().iter().map(|joint| joint.parent).collect() }
    }

    pub fn with_parents(skeleton: &'a Skeleton, parents: Vec<Option<usize>>) -> Self {
        Self { skeleton, parents }
    }

    fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    fn is_below(&self, joint: usize, top: usize) -> bool {
        self.ancestry(joint).any(|above| above == top)
    }

    /// Hangs `joint` from `parent`, unless it lies above that by any mix of the file's links and the new ones. So there
    /// is always one order of the joints with parents first in both hierarchies.
    pub fn link(&mut self, joint: usize, parent: usize) -> bool {
        let (mut seen, mut waiting) = (vec![false; self.parents.len()], vec![parent]);
        while let Some(next) = waiting.pop() {
            if !std::mem::replace(&mut seen[next], true) {
                waiting.extend([self.parents[next], self.skeleton.joints()[next].parent].into_iter().flatten());
            }
        }
        if !seen[joint] {
            self.parents[joint] = Some(parent);
        }
        !seen[joint]
    }

    /// Hangs each role from its parent in a body, and then each loose bone that has vertices from the bone that it goes
    /// with. `is_fixed` marks the joints whose parents a script has stated.
    pub fn join_body<'f>(&mut self, model: &Model, is_fixed: &[bool], leg: f32, frames: impl FnOnce() -> &'f [Frame]) {
        let humanoid = &model.humanoid;
        for (role, joint) in humanoid.roles_from_hips() {
            let Some(parent_joint) = humanoid.parent_joint(role) else { continue };
            if !is_fixed[joint] && !self.is_below(joint, parent_joint) && !self.shares_trunk(humanoid, role, joint) {
                self.link(joint, parent_joint);
            }
        }
        let Some(hips) = humanoid.joint(Role::HIPS) else { return };
        let mut is_loose = vec![false; self.parents.len()];
        let bones = model.skins.iter().filter(|skin| skin.bones.iter().any(|bone| self.is_below(bone.0, hips)));
        let rigid = model.parts.iter().filter(|part| part.skin.is_none()).map(|part| part.joint);
        for joint in bones.flat_map(|skin| &skin.bones).map(|bone| bone.0).chain(rigid) {
            is_loose[joint] = !is_fixed[joint] && !self.is_below(joint, hips) && !self.is_below(hips, joint);
        }
        if is_loose.contains(&true) {
            self.join_loose_bones(model, hips, &is_loose, leg, frames());
        }
    }

    /// Whether a limb or the head starts from another joint of the trunk than the standard one, which is a rig's own
    /// choice.
    fn shares_trunk(&self, humanoid: &Humanoid, role: Role, joint: usize) -> bool {
        let is_spine = |joint: usize| {
            [Role::SPINE, Role::CHEST, Role::UPPER_CHEST].into_iter().any(|role| humanoid.joint(role) == Some(joint))
        };
        let parent_joint = humanoid.parent_joint(role).filter(|parent_joint| is_spine(*parent_joint));
        parent_joint.is_some() && !is_spine(joint) && self.ancestry(joint).any(is_spine)
    }

    /// Hangs each loose bone that has vertices from the bone that it rides on, shares weights with, or lies nearest to.
    fn join_loose_bones(&mut self, model: &Model, hips: usize, is_loose: &[bool], leg: f32, frames: &[Frame]) {
        let weights = SkinWeights::of(model, is_loose);
        let position = |joint: usize| self.skeleton.rest_position(joint);
        let roles: Vec<usize> = model.humanoid.roles().map(|(_, joint)| joint).collect();
        for joint in (0..is_loose.len()).filter(|&joint| is_loose[joint]) {
            if self.is_below(joint, hips) {
                continue;
            }
            let centre = weights.centres[joint];
            let distance = |bone: &usize| self.distance_to_bone(&roles, *bone, centre.unwrap_or(position(joint)));
            let nearest =
                |bones: &mut dyn Iterator<Item = usize>| bones.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let moves = frames
                .iter()
                .any(|frame| frame.position(joint).distance(frames[0].position(joint)) > 2.0 * RIDES * leg);
            let has_mesh = centre.is_some() || model.parts.iter().any(|part| part.joint == joint);
            let mut ridden = roles.iter().copied().filter(|&bone| moves && strays(frames, joint, bone) < RIDES * leg);
            let shared =
                weights.shared.range((joint, 0)..(joint + 1, 0)).filter(|((_, other), _)| self.is_below(*other, hips));
            let neighbour = shared.max_by(|a, b| a.1.total_cmp(b.1)).map(|((_, other), _)| *other);
            // What lies nearest to a foot and shares no vertices with it is a base or a shadow.
            let is_foot = |bone: usize| {
                [BodyPart::Foot, BodyPart::Toes]
                    .into_iter()
                    .filter_map(|part| model.humanoid.pair(part))
                    .flatten()
                    .any(|foot| foot == bone)
            };
            let near = nearest(&mut roles.iter().copied())
                .filter(|bone| centre.is_some() && distance(bone) < NEAR * leg && !is_foot(*bone));
            if has_mesh && let Some(parent) = nearest(&mut ridden).or(neighbour).or(near) {
                self.link(joint, parent);
            }
        }
    }

    /// Returns the distance at rest from a point to the nearest of the lines from a role's joint to those of its child
    /// roles.
    fn distance_to_bone(&self, roles: &[usize], bone: usize, point: Vec3) -> f32 {
        let position = |joint: usize| self.skeleton.rest_position(joint);
        let is_next = |other: &&usize| self.ancestry(**other).skip(1).find(|above| roles.contains(above)) == Some(bone);
        let offset = point - position(bone);
        let spans = roles.iter().filter(is_next).map(|next| position(*next) - position(bone));
        spans.map(|span| offset.distance(span * fraction_along(span, offset))).fold(offset.length(), f32::min)
    }

    /// The joints in an order with parents first in both hierarchies, and otherwise as in the file.
    pub fn order(&self) -> Vec<usize> {
        let edges = self.skeleton.joints().iter().enumerate().flat_map(|(index, joint)| {
            [joint.parent, self.parents[index]].into_iter().flatten().map(move |parent| (parent, index))
        });
        topological_order(self.parents.len(), edges)
    }
}

/// How far a joint moves in a bone's own space over the frames, in model units. There is at least one frame.
fn strays(frames: &[Frame], joint: usize, bone: usize) -> f32 {
    let local = frames[0].matrices[bone].inverse().transform_point3(frames[0].position(joint));
    let miss = |frame: &Frame| frame.matrices[bone].transform_point3(local).distance(frame.position(joint));
    frames.iter().map(miss).fold(0.0, |most, miss| if miss.is_nan() { f32::INFINITY } else { most.max(miss) })
}

/// What the skins say about some joints.
struct SkinWeights {
    /// The weighted centre of the vertices that each joint moves, at rest in model space.
    centres: Vec<Option<Vec3>>,
    /// How much weight one of the joints and any other have on the same vertices.
    shared: BTreeMap<(usize, usize), f32>,
}

impl SkinWeights {
    fn of(model: &Model, is_wanted: &[bool]) -> Self {
        let (mut sums, mut shared) = (vec![Vec4::ZERO; is_wanted.len()], BTreeMap::new());
        for part in &model.parts {
            let Some(skin) = part.skin.map(|skin| &model.skins[skin]) else { continue };
            for surface in model.meshes[part.mesh].surfaces.iter().filter(|surface| surface.influences_per_vertex > 0) {
                for (position, all) in
                    surface.positions.iter().zip(surface.influences.chunks(surface.influences_per_vertex))
                {
                    for influence in all.iter().filter(|influence| influence.weight > 0.0) {
                        let (joint, bind) = skin.bones[influence.bone as usize];
                        if !is_wanted[joint] {
                            continue;
                        }
                        let point = (model.skeleton.rest_matrices()[joint] * bind).transform_point3(*position);
                        sums[joint] += point.extend(1.0) * influence.weight;
                        for other in all.iter().filter(|other| other.weight > 0.0) {
                            *shared.entry((joint, skin.bones[other.bone as usize].0)).or_default() +=
                                influence.weight * other.weight;
                        }
                    }
                }
            }
        }
        Self { centres: sums.into_iter().map(|sum| (sum.w > 0.0).then(|| sum.truncate() / sum.w)).collect(), shared }
    }
}
