//! Finds the legs that a model stands on, however many, and the points of their soles that meet the ground.
//!
//! [`Leg`] is the one finder: gait detection, retargeting and foot locking all start from it. It reads only the rest
//! pose.

use super::{BodyPart, Model, Side};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// How far the heel lies behind the ankle, as a fraction of how far the ball lies before it.
const HEEL: f32 = 0.35;
/// A limb that ends within this fraction of the model's height from the ground stands on it.
const STANDING: f32 = 0.15;
/// A leg spans at least this fraction of the model's height.
const SHORTEST_LEG: f32 = 0.2;
/// Twin limbs have their joints level to within this fraction of the model's height.
const TWIN: f32 = 0.02;
const MAX_FEET: usize = 16;
/// The most joints with vertices near the ground that are searched, since each is compared with every other.
const MAX_LOW_JOINTS: usize = 128;

/// The points of one leg that are tracked through a clip.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Foot {
    /// The name of its [`Leg`].
    pub name: Arc<str>,
    /// The heel, the ball and the hip, each as a joint and a point in its space. At rest, heel and ball are on the
    /// ground.
    pub points: [(usize, Vec3); 3],
}

/// All of a model's feet, with the measures that gait detection needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feet {
    /// One foot for each leg. A humanoid's left comes first.
    pub all: Vec<Foot>,
    /// The height of the ground at rest, in model space. It is `None` for a rig that does not rest on its floor, whose
    /// points are then its ankles and toes.
    pub ground: Option<f32>,
    /// The leg length from hip to ground, in model units. Gait thresholds are in multiples of it.
    pub leg_length: f32,
}

/// The joints of one leg, of a humanoid or of any other creature.
#[derive(Debug)]
pub struct Leg {
    /// It is `left` or `right` on a humanoid, and otherwise the name of the leg's last joint.
    pub name: Arc<str>,
    /// The topmost joint, where the leg leaves the trunk.
    pub hip: usize,
    /// The joint of the shin. It is known only on a humanoid.
    pub knee: Option<usize>,
    /// The joint that the foot turns about. On a humanoid with no foot, it is the knee.
    pub ankle: usize,
    /// False for a humanoid's leg that ends at the shin.
    pub has_foot: bool,
    /// The joint at the ball of the foot, where there is one beyond the ankle.
    pub toes: Option<usize>,
    /// The ankle and the toes at rest, in model space. For a leg found by its vertices, both are the middle of its
    /// sole.
    foot_positions: [Vec3; 2],
}
impl Feet {
    /// Finds the feet of [`Leg::find_all`], or returns `None` for a model with no legs.
    pub fn find(model: &Model) -> Option<Self> {
        let is_biped = model.body().is_ok();
        let legs = Leg::find_all(model);
        let lowest = legs.iter().map(|leg| leg.foot_positions[0].y.min(leg.foot_positions[1].y)).reduce(f32::min)?;
        let hips = legs.iter().map(|leg| model.skeleton.rest_position(leg.hip).y).sum::<f32>() / legs.len() as f32;
        // The mesh shows where the soles are, unless something else hangs far below them.
        let deepest = if model.humanoid.pair(BodyPart::Foot).is_some() { hips - lowest } else { 2.0 * (hips - lowest) };
        let soles = Some(model.bounds.min.y).filter(|soles| (0.0..deepest).contains(&(lowest - soles)));
        let ground = soles.unwrap_or(lowest);
        let floor = (!model.findings.is_capture).then_some(ground);
        let legs_reach =
            legs.iter().map(|leg| model.skeleton.rest_position(leg.hip).distance(leg.foot_positions[1])).sum::<f32>()
                / (2 * legs.len()) as f32;
        let all = legs.iter().map(|leg| leg.foot(model, floor)).collect();
        // A sprawling leg is much longer than its hip is high, and a foot that hangs from the root has no hip.
        let reach = legs_reach.max(SHORTEST_LEG * model.bounds.size().y);
        let leg = if is_biped { hips - ground } else { (hips - ground).max(reach) };
        (leg > 0.0).then_some(Self { all, ground: floor, leg_length: leg })
    }
}

impl Leg {
    /// Finds every leg that a model stands on: a humanoid's two by their roles, and a creature's by their shape.
    pub fn find_all(model: &Model) -> Vec<Self> {
        let is_biped = model.body().is_ok();
        // Two of a spider's legs may be named like a person's.
        if !is_biped && let Some(legs) = creature_legs(model) {
            return legs;
        }
        humanoid_legs(model, is_biped).unwrap_or_default()
    }

    /// Finds one leg by its humanoid roles. Returns `None` unless it has a thigh and a shin.
    pub fn humanoid(model: &Model, side: Side) -> Option<Self> {
        let [hip, knee, foot, toes] = BodyPart::LEG.map(|part| model.humanoid.joint(part.on(side)));
        let leg = Self::new(model, side.name(), hip?, foot.unwrap_or(knee?), toes);
        Some(Self { knee, has_foot: foot.is_some(), ..leg })
    }

    fn new(model: &Model, name: &str, hip: usize, ankle: usize, toes: Option<usize>) -> Self {
        let foot_positions = [ankle, toes.unwrap_or(ankle)].map(|joint| model.skeleton.rest_position(joint));
        Self { name: name.into(), hip, knee: None, ankle, has_foot: true, toes, foot_positions }
    }

    /// Returns the toes, or the ankle where there are none.
    pub fn last_joint(&self) -> usize {
        self.toes.unwrap_or(self.ankle)
    }

    /// Finds the points that are tracked. `ground` is the height of the ground at rest, if the rig rests on it.
    fn foot(&self, model: &Model, ground: Option<f32>) -> Foot {
        let Some(ground) = ground else {
            return Foot {
                name: self.name.clone(),
                points: [self.ankle, self.last_joint(), self.hip].map(|joint| (joint, Vec3::ZERO)),
            };
        };
        let [ankle, toes] = self.foot_positions.map(|position| position.with_y(ground));
        let on = |joint: usize, point| (joint, model.skeleton.rest_matrices()[joint].inverse().transform_point3(point));
        let heel = ankle + (ankle - toes) * HEEL;
        Foot {
            name: self.name.clone(),
            points: [on(self.ankle, heel), on(self.last_joint(), toes), (self.hip, Vec3::ZERO)],
        }
    }
}

/// Finds both legs by their roles. Returns `None` for a beast whose bones are named like a person's: its hands are
/// below its knees. A biped with no feet stands on its shins.
fn humanoid_legs(model: &Model, is_biped: bool) -> Option<Vec<Leg>> {
    let leg = |side: Side| {
        let leg = Leg::humanoid(model, side)?;
        let knee_height = model.skeleton.rest_position(leg.knee?).y;
        let hand = model.humanoid.joint(BodyPart::Hand.on(side));
        let is_on_all_fours = hand.is_some_and(|hand| model.skeleton.rest_position(hand).y < knee_height);
        (is_biped || (leg.has_foot && !is_on_all_fours)).then_some(leg)
    };
    Side::BOTH.into_iter().map(leg).collect()
}

/// Finds the limbs that the joints show, unless the vertices show feet that are on none of them.
fn creature_legs(model: &Model) -> Option<Vec<Leg>> {
    let by_joints = legs_by_joints(model).unwrap_or_default();
    let by_vertices = legs_by_vertices(model);
    let is_on_a_limb = |foot: &Leg| {
        by_joints.iter().any(|leg| model.skeleton.common_ancestor(leg.hip, foot.last_joint()) == Some(leg.hip))
    };
    let legs = if by_vertices.len() >= by_joints.len() && !by_vertices.iter().all(is_on_a_limb) {
        by_vertices
    } else {
        by_joints
    };
    (!legs.is_empty()).then_some(legs)
}

/// Finds the limbs whose vertices stand on the ground and have a twin. That covers legs of one bone, which has no joint
/// near the ground, and feet that hang from the root.
fn legs_by_vertices(model: &Model) -> Vec<Leg> {
    let skeleton = &model.skeleton;
    let size = model.bounds.size().y;
    let bounds = model.vertex_bounds(skeleton.rest_pose(), skeleton.rest_matrices());
    let low: Vec<usize> =
        (0..bounds.len()).filter(|&joint| bounds[joint].min.y < model.bounds.min.y + STANDING * size).collect();
    // Most models with no skin are props, and their wheels and posts are no legs.
    let is_named =
        |joint: &usize| ["leg", "foot"].iter().any(|word| skeleton.joints()[*joint].name.to_lowercase().contains(word));
    let low: Vec<usize> = low.into_iter().filter(|joint| !model.skins.is_empty() || is_named(joint)).collect();
    let is_twin = |a: usize, b: usize| {
        let [one, other] = [bounds[a], bounds[b]];
        let is_apart = one.min.cmpgt(other.max).any() || other.min.cmpgt(one.max).any();
        is_apart && (one.min.y - other.min.y).abs() < TWIN * size && one.size().abs_diff_eq(other.size(), TWIN * size)
    };
    if low.len() > MAX_LOW_JOINTS || model.raw_clips.is_empty() {
        return Vec::new();
    }
    let twinned: Vec<usize> = low.iter().copied().filter(|&a| low.iter().any(|&b| is_twin(a, b))).collect();
    // The joints of one foot hang from one another, and the topmost stands for it.
    let top = |joint: usize| skeleton.ancestry(joint).filter(|above| twinned.contains(above)).last();
    let leg = |&ankle: &usize| {
        let in_foot = twinned.iter().copied().filter(|&joint| top(joint) == Some(ankle));
        let toes = in_foot.min_by(|a, b| bounds[*a].min.y.total_cmp(&bounds[*b].min.y))?;
        let is_alone = |above: &usize| {
            twinned
                .iter()
                .all(|&other| top(other) == Some(ankle) || skeleton.common_ancestor(other, *above) != Some(*above))
        };
        let hip = skeleton.ancestry(ankle).take_while(is_alone).last()?;
        let sole = bounds[toes].min.midpoint(bounds[toes].max).with_y(bounds[toes].min.y);
        Some(Leg { foot_positions: [sole; 2], ..Leg::new(model, &skeleton.joints()[toes].name, hip, toes, None) })
    };
    let legs: Vec<Leg> = twinned.iter().filter(|&&joint| top(joint) == Some(joint)).filter_map(leg).collect();
    let lowest = legs.iter().map(|leg| leg.foot_positions[0].y).fold(f32::INFINITY, f32::min);
    let legs: Vec<Leg> = legs.into_iter().filter(|leg| leg.foot_positions[0].y < lowest + 2.0 * TWIN * size).collect();
    if legs.len() <= MAX_FEET { legs } else { Vec::new() }
}

/// The limbs that stand on the ground and have a twin, which a tail has not. Only a skin shows where the ground is.
fn legs_by_joints(model: &Model) -> Option<Vec<Leg>> {
    let height = |joint| (model.skeleton.rest_position(joint).y - model.bounds.min.y) / model.bounds.size().y;
    let mut legs = limbs(model, height);
    if model.skins.is_empty() || legs.len() > MAX_FEET {
        return None;
    }
    let heights = |leg: &Leg| Vec3::from([leg.hip, leg.ankle, leg.last_joint()].map(height));
    let all: Vec<Vec3> = legs.iter().map(heights).collect();
    legs.retain(|leg| all.iter().filter(|other| other.abs_diff_eq(heights(leg), TWIN)).count() > 1);
    Some(legs)
}

/// Each chain from where it leaves the trunk to its lowest end, if that is on the ground. Low forks are toes.
fn limbs(model: &Model, height: impl Fn(usize) -> f32) -> Vec<Leg> {
    let joints = model.skeleton.joints();
    let mut children = vec![0; joints.len()];
    for parent in joints.iter().filter_map(|joint| joint.parent) {
        children[parent] += 1;
    }
    let (mut ends, mut legs) = (vec![None; joints.len()], Vec::new());
    for (index, joint) in joints.iter().enumerate().rev() {
        let is_end = children[index] == 0 && height(index) < STANDING;
        let (Some(end), Some(parent)) = (ends[index].or(is_end.then_some(index)), joint.parent) else { continue };
        if children[parent] == 1 || height(index) < SHORTEST_LEG {
            ends[parent] = ends[parent].filter(|&other| height(other) < height(end)).or(Some(end));
        } else {
            let ankle = joints[end].parent.filter(|&joint| height(joint) < STANDING).unwrap_or(end);
            legs.push(Leg::new(model, &joints[end].name, index, ankle, (end != ankle).then_some(end)));
        }
    }
    legs.reverse();
    legs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rig::test_biped;
    #[test]
    fn a_bipeds_legs_are_found_by_their_roles() {
        let model = test_biped::model();
        let name = |joint: usize| model.skeleton.joints()[joint].name.as_str();
        let joints = |leg: &Leg| [leg.hip, leg.knee.unwrap(), leg.ankle, leg.last_joint()].map(name).join(" ");
        assert_eq!(
            Leg::find_all(&model).iter().map(joints).collect::<Vec<_>>(),
            [
                "left_upper_leg left_lower_leg left_foot left_toes",
                "right_upper_leg right_lower_leg right_foot right_toes"
            ]
        );
    }
}
