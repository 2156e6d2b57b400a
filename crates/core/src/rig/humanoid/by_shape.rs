//! Finds a humanoid in a skeleton whose names say nothing: two mirrored chains that reach the ground, two more from
//! higher up, and a trunk between. It must stand upright at rest.

use super::{UPRIGHT, assigned};
use crate::math::{Bounds, Portable};
use crate::rig::{BodyPart, Role, Side, Skeleton};
use glam::Vec3;

/// The most leaf joints that are searched, since every pair of them is compared.
const MAX_ENDS: usize = 500;
/// How unevenly twin limbs may lie, as a fraction of the height.
const TWIN: f32 = 0.03;
/// How low a leg must end, as a fraction of the height.
const LOW: f32 = 0.12;
/// How far from the midline a limb must start, as a fraction of the height.
const OUTWARD: f32 = 0.03;
/// What a limb's score keeps for each joint that its three roles skip, as twist joints are skipped.
const SKIP: f32 = 0.8;

type Roles = Vec<(Role, usize)>;

/// A skeleton at rest, with a guess at its left-right axis.
struct Shape<'a> {
    skeleton: &'a Skeleton,
    children: Vec<Vec<usize>>,
    bounds: Bounds,
    /// The left-right axis: X or Z, toward either side.
    across: Vec3,
}

/// Two chains from the joint that carries both, which is not among them.
struct Twins {
    fork: usize,
    paths: [Vec<usize>; 2],
}

/// Finds the roles, trying X and then Z as the left-right axis.
pub(super) fn find(skeleton: &Skeleton) -> Option<Roles> {
    let mut children = vec![Vec::new(); skeleton.joints().len()];
    for (index, joint) in skeleton.joints().iter().enumerate() {
        if let Some(parent) = joint.parent {
            children[parent].push(index);
        }
    }
    // Cameras, lights and meshes hang near the top of the tree, and may lie anywhere.
    let deep = (0..children.len()).filter(|&joint| skeleton.ancestry(joint).nth(2).is_some());
    let bounds = Bounds::around(deep.map(|joint| skeleton.rest_position(joint)));
    [Vec3::X, Vec3::Z]
        .into_iter()
        .find_map(|across| Shape { skeleton, children: children.clone(), bounds, across }.roles())
}

impl Shape<'_> {
    fn position(&self, joint: usize) -> Vec3 {
        self.skeleton.rest_position(joint)
    }

    fn height(&self) -> f32 {
        self.bounds.size().y
    }

    fn roles(&self) -> Option<Roles> {
        let twins = self.twins()?;
        let is_low = |twins: &&Twins| self.position(twins.paths[0][twins.paths[0].len() - 1]).y < self.floor_line();
        let legs = self.longest(twins.iter().filter(is_low))?;
        let waist = self.position(legs.paths[0][0]).y + 0.05 * self.height();
        let is_high = |twins: &&Twins| !is_low(twins) && self.position(twins.fork).y > waist;
        let arms = self.longest(twins.iter().filter(is_high))?;
        let hips = self.skeleton.common_ancestor(legs.fork, arms.fork)?;
        (self.position(arms.fork) - self.position(legs.paths[0][0]).midpoint(self.position(legs.paths[1][0])))
            .try_normalize()
            .filter(|up| up.y > UPRIGHT)?;
        let forward = self.forward(legs);
        let mut roles = self.trunk(hips, legs.fork, arms.fork);
        for (side, sign) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
            let outward = Vec3::Y.cross(forward) * sign;
            let on_side = |twins: &'_ Twins| {
                let reach = |path: &&Vec<usize>| self.position(path[path.len() - 1]).dot(outward);
                twins.paths.iter().max_by(|a, b| reach(a).total_cmp(&reach(b))).cloned()
            };
            let leg = self.leg(&on_side(legs)?, legs.fork)?;
            let arm = self.arm(&on_side(arms)?, arms.fork)?;
            let fingers = arm[3].map(|hand| self.fingers(hand, forward)).unwrap_or_default();
            let parts = BodyPart::LEG.iter().chain(&BodyPart::ARM).chain(BodyPart::FINGERS.as_flattened());
            let joints = leg.into_iter().chain(arm).chain(fingers.into_iter().flatten());
            roles.extend(assigned(parts.map(|part| part.on(side)), joints));
        }
        Some(roles)
    }

    fn floor_line(&self) -> f32 {
        self.bounds.min.y + LOW * self.height()
    }

    /// Every pair of chains, three joints long or more, whose ends mirror each other.
    fn twins(&self) -> Option<Vec<Twins>> {
        let ends: Vec<usize> = (0..self.children.len()).filter(|&joint| self.children[joint].is_empty()).collect();
        let pair = |(a, b): (usize, usize)| {
            let gap = self.position(a) - self.position(b);
            let slack = TWIN * self.height();
            let is_mirrored = gap.dot(self.across) > slack && gap.reject_from_normalized(self.across).length() < slack;
            if !is_mirrored {
                return None;
            }
            let fork = self.skeleton.common_ancestor(a, b)?;
            let is_centred =
                (self.position(a).midpoint(self.position(b)) - self.position(fork)).dot(self.across).abs() < slack;
            let paths = [a, b].map(|end| self.path(fork, end));
            (is_centred && paths.iter().all(|path| (3..32).contains(&path.len()))).then_some(Twins { fork, paths })
        };
        let pairs = ends.iter().flat_map(|&a| ends.iter().map(move |&b| (a, b)));
        (ends.len() <= MAX_ENDS).then(|| pairs.filter_map(pair).collect())
    }

    /// Returns the joints from just below `top` down to `end`.
    fn path(&self, top: usize, end: usize) -> Vec<usize> {
        let mut path: Vec<usize> = self.skeleton.ancestry(end).take_while(|joint| *joint != top).collect();
        path.reverse();
        path
    }

    fn longest<'t>(&self, twins: impl Iterator<Item = &'t Twins>) -> Option<&'t Twins> {
        let reach = |path: &[usize]| self.position(path[0]).distance(self.position(path[path.len() - 1]));
        twins.max_by(|a, b| reach(&a.paths[0]).total_cmp(&reach(&b.paths[0])))
    }

    /// The way that the toes point, or else toward +Z or +X.
    fn forward(&self, legs: &Twins) -> Vec3 {
        let default_forward = self.across.cross(Vec3::Y).abs();
        let path = &legs.paths[0];
        let ankle = path.iter().find(|&&joint| self.position(joint).y < self.floor_line()).unwrap_or(&path[0]);
        let toes = (self.position(path[path.len() - 1]) - self.position(*ankle)).dot(default_forward);
        if toes < -0.01 * self.height() { -default_forward } else { default_forward }
    }

    fn trunk(&self, hips: usize, pelvis: usize, chest: usize) -> Roles {
        let spine = self.path(self.skeleton.common_ancestor(pelvis, chest).unwrap_or(hips), chest);
        let spine = match spine[..] {
            [first, _, .., last] => [first, spine[spine.len() / 2], last].map(Some),
            _ => [spine.first().copied(), spine.get(1).copied(), None],
        };
        let is_central = |joint: &usize| {
            (self.position(*joint) - self.position(chest)).dot(self.across).abs() < TWIN * self.height()
        };
        let above = self.skeleton.subtree(chest).into_iter().map(|(joint, _)| joint).filter(is_central);
        let crown = above.max_by(|a, b| self.position(*a).y.total_cmp(&self.position(*b).y)).unwrap_or(chest);
        let neck = self.path(chest, crown);
        // Eyes, jaw and hair branch from the head. Without them, a third joint is the top of the skull.
        let branch = neck.iter().position(|&joint| self.children[joint].len() > 1);
        let head = branch.or(neck.len().checked_sub(if neck.len() > 2 { 2 } else { 1 }));
        let top = [head.filter(|head| *head > 0).map(|_| neck[0]), head.map(|head| neck[head])];
        let joints = [Some(hips)].into_iter().chain(spine).chain(top);
        assigned(Role::CENTRAL, joints).collect()
    }

    fn leg(&self, path: &[usize], pelvis: usize) -> Option<[Option<usize>; 4]> {
        let ankle = path.iter().position(|&joint| self.position(joint).y < self.floor_line());
        let [upper, lower, end] = self.hinge(path, pelvis, ankle.filter(|ankle| *ankle >= 2))?;
        Some([upper, lower, end, end + 1].map(|index| path.get(index).copied()))
    }

    fn arm(&self, path: &[usize], chest: usize) -> Option<[Option<usize>; 4]> {
        let has_finger = |joint: &&usize| !self.children[**joint].is_empty();
        let hand = path.iter().rposition(|&joint| self.children[joint].iter().filter(has_finger).count() >= 2);
        let [upper, lower, end] = self.hinge(path, chest, hand.filter(|hand| *hand >= 2))?;
        Some([upper.checked_sub(1), Some(upper), Some(lower), Some(end)].map(|index| Some(path[index?])))
    }

    /// Picks the three indices along a limb that give it the longest two bones of like length.
    fn hinge(&self, path: &[usize], trunk: usize, known_end: Option<usize>) -> Option<[usize; 3]> {
        let is_outward = |&upper: &usize| {
            (self.position(path[upper]) - self.position(trunk)).dot(self.across).abs() > OUTWARD * self.height()
        };
        let ends = known_end.map_or(2..path.len(), |end| end..end + 1);
        let triples = ends.flat_map(|end| {
            (0..end).filter(is_outward).flat_map(move |upper| (upper + 1..end).map(move |lower| [upper, lower, end]))
        });
        let score = |&[upper, lower, end]: &[usize; 3]| {
            let length = |a: usize, b: usize| self.position(path[a]).distance(self.position(path[b]));
            length(upper, lower).min(length(lower, end)) * SKIP.portable_powi(end - upper - 2)
        };
        triples.max_by(|a, b| score(a).total_cmp(&score(b)))
    }

    /// Finds five fingers, thumb first, which lies foremost whether the palm faces down or inward. Any other count
    /// gives none.
    fn fingers(&self, hand: usize, forward: Vec3) -> Vec<[Option<usize>; 3]> {
        let chain = |&first: &usize| {
            std::iter::successors(Some(first), |&joint| self.children[joint].first().copied()).collect::<Vec<_>>()
        };
        let mut chains: Vec<_> = self.children[hand].iter().map(chain).filter(|chain| chain.len() >= 3).collect();
        if chains.len() != BodyPart::FINGERS.len() {
            return Vec::new();
        }
        chains.sort_by(|a, b| self.position(b[2]).dot(forward).total_cmp(&self.position(a[2]).dot(forward)));
        let roles = |(finger, chain): (usize, &Vec<usize>)| {
            let out = |index: usize| self.position(chain[index]).distance(self.position(hand));
            let first = usize::from(finger > 0 && chain.len() > 3 && out(0) < 0.55 * out(1));
            [0, 1, 2].map(|index| chain.get(first + index).copied())
        };
        chains.iter().enumerate().map(roles).collect()
    }
}
