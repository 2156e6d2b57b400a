//! Arms, legs and fingers: chains of joints whose names agree, read in the order of the hierarchy.

use super::Labelled;
use super::names::{Label, Limb, Segment, Side};

/// No limb has more joints than this from its top to its tip.
const LONGEST: usize = 24;

/// Each joint lies below the one before.
#[derive(Clone, Copy)]
pub struct Chain {
    pub collar: Option<usize>,
    pub upper: usize,
    pub lower: usize,
    /// The hand or foot.
    pub end: Option<usize>,
    pub toes: Option<usize>,
}

impl Labelled<'_> {
    /// The fullest chain for a limb, and the first of equals.
    pub fn limb(&self, side: Side, limb: Limb) -> Option<Chain> {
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
    pub fn loose_foot(&self, side: Side) -> Option<usize> {
        self.labels.iter().position(|label| *label == Some(Label::Limb(side, Limb::Leg, Segment::End)))
    }

    /// A finger's three roles, from the hand outward.
    pub fn finger(&self, side: Side, finger: usize, arm: Chain) -> [Option<usize>; 3] {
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

/// `path` runs from the body outward.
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
                let toes = rest.first().copied().filter(|_| limb == Limb::Leg);
                return Some(Chain { collar: None, upper, lower, end: Some(end), toes });
            }
            _ => return None,
        },
    };
    // A rig that says `elbow` names pivots, and there `hand` is the knuckles.
    let names_pivots = all(&[Hinge]).next().is_some() || limb == Limb::Leg;
    let end = after(lower, &[End]).filter(|_| !names_pivots).or(after(lower, &[Cuff, End]));
    let toes = end
        .filter(|_| limb == Limb::Leg)
        .and_then(|end| after(end, &[Toes]).or(after(end, &[End]).filter(|_| all(&[Cuff]).next() == Some(end))));
    let collar = before(upper, &[Collar]).next().or(before(upper, &[Socket]).next()).filter(|_| limb == Limb::Arm);
    Some(Chain { collar, upper, lower, end, toes })
}
