//! Picks out of a model the joints that its springs need, as flat lists.

use super::{Bone, ChainDef, Node, VrmSprings};
use crate::modifier::Spring;
use crate::rig::Model;
use glam::Vec3A;
use std::collections::BTreeMap;

impl VrmSprings {
    /// `None` if nothing in the model swings.
    pub fn of_model(model: &Model) -> Option<Self> {
        let (skeleton, avatar) = (&model.skeleton, &model.avatar);
        let rest = skeleton.rest_matrices();
        let (mut by_joint, mut lengths) = (BTreeMap::new(), vec![0.0; avatar.springs.len()]);
        for (chain, spring) in avatar.springs.iter().enumerate() {
            for (index, &settings) in spring.joints.iter().enumerate() {
                let frame = rest[settings.joint];
                let next = spring.joints.get(index + 1).map(|next| rest[next.joint].translation);
                let tail = next.map(|next| frame.inverse().transform_point3a(next)).or(spring.tail.map(Vec3A::from));
                // A bone of no length has no direction, and just follows its parent.
                if let Some(tail) = tail.filter(|tail| frame.transform_vector3a(*tail).length() > 1e-6) {
                    lengths[chain] += frame.transform_vector3a(tail).length();
                    by_joint.entry(settings.joint).or_insert(Bone { settings, tail, chain });
                }
            }
        }
        let bones: Vec<Bone> = by_joint.into_values().collect();
        if bones.is_empty() {
            return None;
        }
        let mut is_needed = vec![false; rest.len()];
        let of_springs =
            avatar.springs.iter().flat_map(|spring| spring.joints.iter().map(|own| own.joint).chain(spring.center));
        for joint in of_springs.chain(avatar.colliders.iter().map(|collider| collider.joint)) {
            for joint in skeleton.ancestry(joint) {
                if std::mem::replace(&mut is_needed[joint], true) {
                    break;
                }
            }
        }
        let joints: Vec<usize> = (0..rest.len()).filter(|&joint| is_needed[joint]).collect();
        let node_of = |joint: usize| joints.partition_point(|own| *own < joint);
        let node = |&joint: &usize| Node {
            joint,
            parent: skeleton.joints()[joint].parent.map(node_of),
            bone: bones.binary_search_by_key(&joint, |bone| bone.settings.joint).ok(),
        };
        let chains = avatar.springs.iter().zip(lengths).map(|(spring, length)| ChainDef {
            first: node_of(spring.joints[0].joint),
            center: spring.center.map(node_of),
            length,
        });
        Some(Self {
            nodes: joints.iter().map(node).collect(),
            colliders: avatar.colliders.iter().map(|collider| (node_of(collider.joint), collider.shape)).collect(),
            chains: chains.collect(),
            meets_ground: Spring::is_on_ground(model),
            bones,
        })
    }
}
