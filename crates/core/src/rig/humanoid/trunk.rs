//! Hips, spine, neck and head. Rigs number their spines every which way, so order and the limbs decide.

use super::{Labelled, limbs::Chain, names::Label};

#[derive(Default)]
pub struct Trunk {
    pub hips: Option<usize>,
    /// Spine, chest and upper chest.
    pub spine: [Option<usize>; 3],
    pub neck: Option<usize>,
    pub head: Option<usize>,
}

impl Labelled<'_> {
    pub fn trunk(&self, arms: [Option<Chain>; 2], legs: [Option<Chain>; 2]) -> Trunk {
        let path = self.trunk_path();
        let all = |label| path.iter().copied().filter(|&joint| self.labels[joint] == Some(label)).collect::<Vec<_>>();
        let (mut spines, necks) = (all(Label::Spine), all(Label::Neck));
        let mut neck = necks.first().copied();
        let mut head = all(Label::Head).first().or(necks.iter().skip(1).next_back()).copied();
        let hips = self.hips(&path, legs);
        // Rigify calls all seven `spine`, from hips to head.
        if spines.len() == 7 && path.len() == 7 && hips == Some(path[0]) {
            (neck, head) = (Some(path[4]), Some(path[6]));
        }
        let Some(hips) = hips else { return Trunk { neck, head, ..Trunk::default() } };
        // Biped hangs the legs from its first spine joint. Bending that, or masking by it, would take the legs too.
        let carries_legs = legs[0].and_then(|leg| self.skeleton.fork(leg.upper, *path.last()?)).unwrap_or(hips);
        spines.retain(|&joint| joint > hips.max(carries_legs) && neck.or(head).is_none_or(|top| joint < top));
        let spine = match spines[..] {
            // With no arms, nothing tells a chest from a long neck.
            [first, .., last] if spines.len() > 2 && arms.iter().any(Option::is_some) => {
                [first, spines[spines.len() / 2], last].map(Some)
            }
            [first, second] => [Some(first), Some(second), None],
            _ => [spines.first().copied(), None, None],
        };
        Trunk { hips: Some(hips), spine, neck, head }
    }

    /// The longest line of trunk joints, from the hips up. One that reaches a head has the edge.
    fn trunk_path(&self) -> Vec<usize> {
        let is_trunk =
            |joint: &usize| matches!(self.labels[*joint], Some(Label::Hips | Label::Spine | Label::Neck | Label::Head));
        let mut lengths: Vec<usize> = Vec::with_capacity(self.labels.len());
        for (index, joint) in self.skeleton.joints().iter().enumerate() {
            lengths.push(joint.parent.map_or(0, |parent| lengths[parent]) + usize::from(is_trunk(&index)));
        }
        let score = |&joint: &usize| lengths[joint] + if self.labels[joint] == Some(Label::Head) { 2 } else { 0 };
        let top = (0..lengths.len()).rev().filter(is_trunk).max_by_key(score);
        let mut path: Vec<_> = top.into_iter().flat_map(|top| self.skeleton.ancestry(top)).filter(is_trunk).collect();
        path.reverse();
        path
    }

    /// The joint that carries both the legs and the trunk: by name, or else by lying between the thighs.
    fn hips(&self, path: &[usize], legs: [Option<Chain>; 2]) -> Option<usize> {
        let is_named = |joint: &usize| self.labels[*joint] == Some(Label::Hips);
        let [Some(left), Some(right)] = legs else { return path.iter().copied().find(is_named) };
        let pelvis = self.skeleton.fork(left.upper, right.upper);
        let fork = pelvis.and_then(|pelvis| self.skeleton.fork(pelvis, path.last().copied().unwrap_or(pelvis)));
        let middle = self.position(left.upper).midpoint(self.position(right.upper));
        let thigh = self.position(left.upper).distance(self.position(left.lower));
        let is_near = |joint: &usize| self.position(*joint).distance(middle) <= thigh;
        let named = fork.and_then(|fork| self.skeleton.ancestry(fork).find(is_named));
        named.or(fork.filter(is_near)).or(path.first().copied().filter(is_near))
    }
}
