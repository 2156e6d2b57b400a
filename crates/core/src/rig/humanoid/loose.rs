//! Roles in a rig whose hierarchy does not show its body: one that was exported flat, or whose deforming bones hang
//! among controls. Names and places alone chain the joints up, and the usual rules are then applied to those chains.

use super::names::{self, Label, Limb, Segment};
use super::{FINGERS, Humanoid, Labelled, SIDES};
use crate::math::Transform;
use crate::rig::{Joint, Skeleton};
use glam::Vec3;

/// The joints that have labels, each below the one that its name and place suggest.
struct Chains<'a> {
    rig: &'a Labelled<'a>,
    joints: Vec<Joint>,
    /// Each one's index in the real skeleton.
    sources: Vec<usize>,
}

impl Humanoid {
    /// Only the joints marked in `counts` can get a role.
    pub(in crate::rig) fn by_names_alone(skeleton: &Skeleton, counts: &[bool]) -> Self {
        let labels =
            names::labels(skeleton).into_iter().zip(counts).map(|(label, counts)| if *counts { label } else { None });
        let rig = Labelled { skeleton, labels: labels.collect() };
        let Chains { joints, sources, .. } = Chains::of(&rig);
        let labels = sources.iter().map(|&joint| rig.labels[joint]).collect();
        let found = Labelled { skeleton: &Skeleton::new(joints, Vec::new()), labels }.roles();
        Self::given(skeleton, found.into_iter().map(|(role, joint)| (role, sources[joint])))
    }
}

impl<'a> Chains<'a> {
    fn of(rig: &'a Labelled<'a>) -> Self {
        let mut chains = Self { rig, joints: Vec::new(), sources: Vec::new() };
        let [arms, legs] = [Limb::Arm, Limb::Leg].map(|limb| {
            SIDES.map(|side| {
                chains.ranked(|label| match label {
                    Label::Limb(own, kind, segment) if (own, kind) == (side, limb) => Some(segment as u8),
                    _ => None,
                })
            })
        });
        let middle = |limbs: &[Vec<usize>; 2]| {
            let is_top = |joint: &&usize| !matches!(rig.labels[**joint], Some(Label::Limb(_, _, Segment::Collar)));
            limbs.iter().filter_map(|limb| limb.iter().find(is_top)).map(|&joint| rig.position(joint)).sum::<Vec3>()
                / 2.0
        };
        let up = middle(&arms) - middle(&legs);
        let rank = |joint: usize| {
            [Label::Hips, Label::Spine, Label::Neck, Label::Head].iter().position(|own| Some(*own) == rig.labels[joint])
        };
        let mut trunk: Vec<usize> = (0..rig.labels.len()).filter(|&joint| rank(joint).is_some()).collect();
        trunk.sort_by(|&a, &b| rank(a).cmp(&rank(b)).then(rig.position(a).dot(up).total_cmp(&rig.position(b).dot(up))));
        let head = chains.add(None, &trunk);
        let hips = head.map(|_| 0);
        chains.add(head, &chains.ranked(|label| (label == Label::Jaw).then_some(0)));
        for (index, side) in SIDES.into_iter().enumerate() {
            chains.add(head, &chains.ranked(|label| (label == Label::Eye(side)).then_some(0)));
            chains.add(hips, &legs[index]);
            let hand = chains.add(hips, &arms[index]);
            for finger in 0..FINGERS.len() {
                chains.add(hand, &chains.ranked(|label| (label == Label::Finger(side, finger)).then_some(0)));
            }
        }
        chains
    }

    /// The joints that `rank` knows: by rank, then by depth, then by name, as in `thigh` and `thigh.001`.
    fn ranked(&self, rank: impl Fn(Label) -> Option<u8>) -> Vec<usize> {
        let (skeleton, labels) = (self.rig.skeleton, &self.rig.labels);
        let mut joints: Vec<usize> =
            (0..labels.len()).filter(|&joint| labels[joint].and_then(&rank).is_some()).collect();
        joints.sort_by_cached_key(|&joint| {
            (labels[joint].and_then(&rank), skeleton.ancestry(joint).count(), &skeleton.joints()[joint].name)
        });
        joints
    }

    /// Hangs a chain from `parent`, and returns its end.
    fn add(&mut self, mut parent: Option<usize>, chain: &[usize]) -> Option<usize> {
        for &joint in chain {
            let from = parent.map_or(Vec3::ZERO, |parent| self.rig.position(self.sources[parent]));
            let rest = Transform { translation: self.rig.position(joint) - from, ..Transform::IDENTITY };
            self.joints.push(Joint { name: String::new(), parent, rest });
            self.sources.push(joint);
            parent = Some(self.joints.len() - 1);
        }
        parent
    }
}
