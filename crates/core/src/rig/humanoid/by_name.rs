//! Finds humanoid roles from joints' names. Names propose a label for each joint, and the hierarchy decides among them.

use super::assigned;
use super::labels::{Label, Limb, Segment, labels};
use crate::math::Transform;
use crate::rig::{BodyPart, Joint, Role, Side, Skeleton};
use glam::Vec3;

/// Finds the roles that a skeleton's names and hierarchy agree on.
pub(super) fn find(skeleton: &Skeleton) -> Vec<(Role, usize)> {
    Labelled { skeleton, labels: labels(skeleton) }.roles()
}

/// A skeleton, with what each joint's name says.
struct Labelled<'a> {
    skeleton: &'a Skeleton,
    labels: Vec<Option<Label>>,
}

impl Labelled<'_> {
    fn roles(&self) -> Vec<(Role, usize)> {
        let [arms, legs] = [Limb::Arm, Limb::Leg].map(|limb| Side::BOTH.map(|side| self.limb(side, limb)));
        let Trunk { hips, spine: [spine, chest, upper_chest], neck, head } = self.trunk(arms, legs);
        let in_head = |label| self.below(head?, label);
        let mut roles = Vec::new();
        roles.extend(assigned(Role::CENTRAL, [hips, spine, chest, upper_chest, neck, head, in_head(Label::Jaw)]));
        for side in Side::BOTH {
            let on_side = |part: BodyPart| part.on(side);
            roles.extend(assigned([on_side(BodyPart::Eye)], [in_head(Label::Eye(side))]));
            if let Some(leg) = legs[side as usize] {
                let foot = leg.end.or_else(|| self.loose_foot(side));
                roles.extend(assigned(BodyPart::LEG.map(on_side), [Some(leg.upper), Some(leg.lower), foot, leg.toes]));
            }
            let Some(arm) = arms[side as usize] else { continue };
            roles.extend(assigned(BodyPart::ARM.map(on_side), [arm.collar, Some(arm.upper), Some(arm.lower), arm.end]));
            for (finger, parts) in BodyPart::FINGERS.into_iter().enumerate() {
                roles.extend(assigned(parts.map(on_side), self.finger(side, finger, arm)));
            }
        }
        roles
    }

    /// Returns a joint's position at rest, in model space.
    fn position(&self, joint: usize) -> Vec3 {
        self.skeleton.rest_position(joint)
    }

    /// Finds the nearest joint below `top` that has a given label.
    fn below(&self, top: usize, label: Label) -> Option<usize> {
        let below = self.skeleton.subtree(top).into_iter().skip(1);
        let labelled = below.filter(|(joint, _)| self.labels[*joint] == Some(label));
        labelled.min_by_key(|(_, depth)| *depth).map(|(joint, _)| joint)
    }

    /// Finds hips, spine, neck and head. Rigs number their spines in every possible way, so the order and the limbs
    /// decide.
    fn trunk(&self, arms: [Option<Chain>; 2], legs: [Option<Chain>; 2]) -> Trunk {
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
        let carries_legs =
            legs[0].and_then(|leg| self.skeleton.common_ancestor(leg.upper, *path.last()?)).unwrap_or(hips);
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
        let pelvis = self.skeleton.common_ancestor(left.upper, right.upper);
        let fork =
            pelvis.and_then(|pelvis| self.skeleton.common_ancestor(pelvis, path.last().copied().unwrap_or(pelvis)));
        let middle = self.position(left.upper).midpoint(self.position(right.upper));
        let thigh = self.position(left.upper).distance(self.position(left.lower));
        let is_near = |joint: &usize| self.position(*joint).distance(middle) <= thigh;
        let named = fork.and_then(|fork| self.skeleton.ancestry(fork).find(is_named));
        named.or(fork.filter(is_near)).or(path.first().copied().filter(is_near))
    }

    /// Finds the fullest chain of joints whose names agree on a limb, and the first of equals.
    fn limb(&self, side: Side, limb: Limb) -> Option<Chain> {
        let segment = |joint: usize| match self.labels[joint]? {
            Label::Limb(its_side, its_limb, segment) if (its_side, its_limb) == (side, limb) => Some((joint, segment)),
            _ => None,
        };
        let ending_at = |(tip, _)| {
            let mut path: Vec<_> = self.skeleton.ancestry(tip).take(LONGEST).filter_map(segment).collect();
            path.reverse();
            Some((chain(&path, limb)?, path.len()))
        };
        let chains = (0..self.labels.len()).rev().filter_map(segment).filter_map(ending_at);
        let roles = |chain: &Chain| [chain.collar, chain.end, chain.toes].iter().flatten().count();
        // A rigid mesh can be named like the bone beside it, but carries nothing.
        let carries = |chain: &Chain| {
            self.skeleton.joints().get(chain.lower + 1).is_some_and(|next| next.parent == Some(chain.lower))
        };
        chains.max_by_key(|(chain, length)| (roles(chain), *length, carries(chain))).map(|(chain, _)| chain)
    }

    /// A foot that hangs from the root, as it does in rigs that are animated by IK.
    fn loose_foot(&self, side: Side) -> Option<usize> {
        self.labels.iter().position(|label| *label == Some(Label::Limb(side, Limb::Leg, Segment::End)))
    }

    /// A finger's three roles, from the hand outward.
    fn finger(&self, side: Side, finger: usize, arm: Chain) -> [Option<usize>; 3] {
        let label = Label::Finger(side, finger);
        let first = self.below(arm.end.unwrap_or(arm.lower), label);
        let mut joints = std::iter::successors(first, |&joint| self.below(joint, label));
        match [joints.next(), joints.next(), joints.next()] {
            // A short thumb lacks its metacarpal; a short finger lacks its tip.
            [first, second, None] if finger == 0 => [None, first, second],
            joints => joints,
        }
    }
}

/// The joints on the midline.
#[derive(Default)]
struct Trunk {
    hips: Option<usize>,
    /// Spine, chest and upper chest.
    spine: [Option<usize>; 3],
    neck: Option<usize>,
    head: Option<usize>,
}

/// No limb has more joints than this from its top to its tip.
const LONGEST: usize = 24;

/// The joints of an arm or a leg. Each lies below the one before.
#[derive(Clone, Copy)]
struct Chain {
    collar: Option<usize>,
    upper: usize,
    lower: usize,
    /// The hand or foot.
    end: Option<usize>,
    toes: Option<usize>,
}

/// Picks a limb's joints from a path of labelled ones, which runs from the body outward.
fn chain(path: &[(usize, Segment)], limb: Limb) -> Option<Chain> {
    use Segment::*;
    let all = |wanted: &'static [Segment]| path.iter().filter(|(_, s)| wanted.contains(s)).map(|(joint, _)| *joint);
    // Parents come first, so along one path a higher index lies farther out.
    let after = |joint: usize, wanted| all(wanted).find(|other| *other > joint);
    let before = |joint: usize, wanted| all(wanted).filter(move |other| *other < joint);
    let (upper, lower) = match (all(&[Upper]).next(), all(&[Lower, Hinge]).next()) {
        (Some(upper), _) => (upper, after(upper, &[Lower, Hinge]).or(after(upper, &[Plain]))?),
        (None, Some(lower)) => (before(lower, &[Plain]).next().or(before(lower, &[Socket]).next_back())?, lower),
        (None, None) => match all(&[Plain]).collect::<Vec<_>>()[..] {
            [upper, lower] => (upper, lower),
            // Numbered to the tip, as in `leg_1` to `leg_4`.
            [upper, lower, end, ref rest @ ..] if all(&[Cuff, End, Toes]).next().is_none() => {
                let toes = if limb == Limb::Leg { rest.first().copied() } else { None };
                return Some(Chain { collar: None, upper, lower, end: Some(end), toes });
            }
            _ => return None,
        },
    };
    // A rig that says `elbow` names pivots, and there `hand` is the knuckles.
    let names_pivots = all(&[Hinge]).next().is_some() || limb == Limb::Leg;
    let named_end = if names_pivots { None } else { after(lower, &[End]) };
    let end = named_end.or(after(lower, &[Cuff, End]));
    let mut chain = Chain { collar: None, upper, lower, end, toes: None };
    if limb == Limb::Arm {
        chain.collar = before(upper, &[Collar]).next().or(before(upper, &[Socket]).next());
    } else if let Some(end) = end {
        // After a joint called `ankle`, one called `foot` is the ball.
        let ball = if all(&[Cuff]).next() == Some(end) { after(end, &[End]) } else { None };
        chain.toes = after(end, &[Toes]).or(ball);
    }
    Some(chain)
}

/// The joints that have labels, each below the one that its name and position suggest.
struct Chains<'a> {
    rig: &'a Labelled<'a>,
    joints: Vec<Joint>,
    /// Each one's index in the real skeleton.
    sources: Vec<usize>,
}

/// Finds roles in a rig whose hierarchy does not show its body: one that was exported flat, or whose deforming bones
/// hang among controls. Names and positions alone chain the joints up, and the normal rules are applied to those
/// chains. Only the joints marked in `is_bone` can get a role.
pub(super) fn find_ignoring_hierarchy(skeleton: &Skeleton, is_bone: &[bool]) -> Vec<(Role, usize)> {
    let labels = labels(skeleton).into_iter().zip(is_bone).map(|(label, is_bone)| if *is_bone { label } else { None });
    let rig = Labelled { skeleton, labels: labels.collect() };
    let Chains { joints, sources, .. } = Chains::of(&rig);
    let labels = sources.iter().map(|&joint| rig.labels[joint]).collect();
    let found = Labelled { skeleton: &Skeleton::new(joints, Vec::new()), labels }.roles();
    found.into_iter().map(|(role, joint)| (role, sources[joint])).collect()
}

impl<'a> Chains<'a> {
    fn of(rig: &'a Labelled<'a>) -> Self {
        let mut chains = Self { rig, joints: Vec::new(), sources: Vec::new() };
        let [arms, legs] = [Limb::Arm, Limb::Leg].map(|limb| {
            Side::BOTH.map(|side| {
                chains.ranked(|label| match label {
                    Label::Limb(its_side, its_limb, segment) if (its_side, its_limb) == (side, limb) => {
                        Some(segment as u8)
                    }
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
            [Label::Hips, Label::Spine, Label::Neck, Label::Head]
                .iter()
                .position(|label| Some(*label) == rig.labels[joint])
        };
        let mut trunk: Vec<usize> = (0..rig.labels.len()).filter(|&joint| rank(joint).is_some()).collect();
        trunk.sort_by(|&a, &b| rank(a).cmp(&rank(b)).then(rig.position(a).dot(up).total_cmp(&rig.position(b).dot(up))));
        let head = chains.add(None, &trunk);
        let hips = head.map(|_| 0);
        chains.add(head, &chains.ranked(|label| (label == Label::Jaw).then_some(0)));
        for (index, side) in Side::BOTH.into_iter().enumerate() {
            chains.add(head, &chains.ranked(|label| (label == Label::Eye(side)).then_some(0)));
            chains.add(hips, &legs[index]);
            let hand = chains.add(hips, &arms[index]);
            for finger in 0..BodyPart::FINGERS.len() {
                chains.add(hand, &chains.ranked(|label| (label == Label::Finger(side, finger)).then_some(0)));
            }
        }
        chains
    }

    /// The joints that `rank` knows: by rank, then by depth, then by name, as in `thigh` and `thigh.001`.
    fn ranked(&self, rank: impl Fn(Label) -> Option<u8>) -> Vec<usize> {
        let skeleton = self.rig.skeleton;
        let labels = &self.rig.labels;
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
