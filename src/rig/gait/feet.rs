//! Finds a model's feet, and the points of their soles that meet the ground.

use crate::rig::{Model, Skeleton};
use glam::Vec3;
use std::sync::Arc;

/// How far the heel lies behind the ankle, as a share of how far the ball lies before it.
const HEEL: f32 = 0.35;
/// A limb that ends within this share of the model's height from the ground stands on it.
const STANDING: f32 = 0.15;
/// A leg spans at least this share of the model's height.
const SHORTEST_LEG: f32 = 0.2;
/// Twin limbs have their joints level to within this share of the model's height.
const TWIN: f32 = 0.02;
const MAX_FEET: usize = 16;

#[derive(Debug)]
pub struct Foot {
    pub name: Arc<str>,
    /// Heel, ball and hip: each a joint and a point in its space. At rest, heel and ball are on the ground.
    pub points: [(usize, Vec3); 3],
}

#[derive(Debug)]
pub struct Feet {
    pub all: Vec<Foot>,
    /// The height of the ground at rest, in model space. None for a rig that does not rest on its floor, whose
    /// points are its ankles and toes.
    pub ground: Option<f32>,
    /// From hip to ground, in model units: the unit of every threshold.
    pub leg: f32,
}

/// The joints of one leg.
struct Leg {
    name: Arc<str>,
    hip: usize,
    ankle: usize,
    toes: usize,
}

impl Feet {
    pub fn find(model: &Model) -> Option<Self> {
        let legs = humanoid_legs(model).or_else(|| standing_limbs(model))?;
        let lowest =
            legs.iter().flat_map(|leg| [leg.ankle, leg.toes]).map(|joint| place(model, joint).y).reduce(f32::min)?;
        let hips = legs.iter().map(|leg| place(model, leg.hip).y).sum::<f32>() / legs.len() as f32;
        // The mesh shows where the soles are, unless something else hangs far below them.
        let soles = Some(model.bounds.min.y).filter(|soles| (0.0..hips - lowest).contains(&(lowest - soles)));
        let ground = soles.unwrap_or(lowest);
        let floor = (!model.findings.is_capture).then_some(ground);
        let all = legs.into_iter().map(|leg| leg.foot(model, floor)).collect();
        (hips > ground).then_some(Self { all, ground: floor, leg: hips - ground })
    }
}

impl Leg {
    fn foot(self, model: &Model, ground: Option<f32>) -> Foot {
        let Some(ground) = ground else {
            return Foot {
                name: self.name,
                points: [self.ankle, self.toes, self.hip].map(|joint| (joint, Vec3::ZERO)),
            };
        };
        let [ankle, toes] = [self.ankle, self.toes].map(|joint| place(model, joint).with_y(ground));
        let on = |joint: usize, point| (joint, model.skeleton.rest_matrices()[joint].inverse().transform_point3(point));
        let heel = ankle + (ankle - toes) * HEEL;
        Foot { name: self.name, points: [on(self.ankle, heel), on(self.toes, toes), (self.hip, Vec3::ZERO)] }
    }
}

fn place(model: &Model, joint: usize) -> Vec3 {
    model.skeleton.rest_matrices()[joint].translation.into()
}

/// None for a beast whose bones are named like a person's: its hands are below its knees.
fn humanoid_legs(model: &Model) -> Option<Vec<Leg>> {
    let leg = |side: &str| {
        let role = |role: &str| model.humanoid.joint(&format!("{side}_{role}"));
        let (hip, knee, ankle) = (role("upper_leg")?, role("lower_leg")?, role("foot")?);
        let on_all_fours = role("hand").is_some_and(|hand| place(model, hand).y < place(model, knee).y);
        (!on_all_fours).then(|| Leg { name: side.into(), hip, ankle, toes: role("toes").unwrap_or(ankle) })
    };
    ["left", "right"].into_iter().map(leg).collect()
}

/// The limbs that stand on the ground and have a twin, which a tail has not. Only a skin shows where the ground is.
fn standing_limbs(model: &Model) -> Option<Vec<Leg>> {
    let height = |joint| (place(model, joint).y - model.bounds.min.y) / model.bounds.size().y;
    let mut legs = limbs(&model.skeleton, height);
    if model.skins.is_empty() || legs.len() > MAX_FEET {
        return None;
    }
    let heights = |leg: &Leg| Vec3::from([leg.hip, leg.ankle, leg.toes].map(height));
    let all: Vec<Vec3> = legs.iter().map(heights).collect();
    legs.retain(|leg| all.iter().filter(|other| other.abs_diff_eq(heights(leg), TWIN)).count() > 1);
    Some(legs)
}

/// Each chain from where it leaves the trunk to its lowest end, if that is on the ground. Low forks are toes.
fn limbs(skeleton: &Skeleton, height: impl Fn(usize) -> f32) -> Vec<Leg> {
    let joints = skeleton.joints();
    let mut children = vec![0; joints.len()];
    joints.iter().filter_map(|joint| joint.parent).for_each(|parent| children[parent] += 1);
    let (mut ends, mut legs) = (vec![None; joints.len()], Vec::new());
    for (index, joint) in joints.iter().enumerate().rev() {
        let is_end = children[index] == 0 && height(index) < STANDING;
        let (Some(end), Some(parent)) = (ends[index].or(is_end.then_some(index)), joint.parent) else { continue };
        if children[parent] == 1 || height(index) < SHORTEST_LEG {
            ends[parent] = ends[parent].filter(|&other| height(other) < height(end)).or(Some(end));
        } else {
            let ankle = joints[end].parent.filter(|&joint| height(joint) < STANDING).unwrap_or(end);
            legs.push(Leg { name: joints[end].name.as_str().into(), hip: index, ankle, toes: end });
        }
    }
    legs.reverse();
    legs
}
