//! The parts of a model at which its motion is measured. They are found once, on the rest pose.

use super::legs::Feet;
use super::{Joint, LegRig, Model, Role};
use crate::math::Bounds;
use serde::{Deserialize, Serialize};

/// How far the mesh is assumed to reach past the last joint of a chain, as a fraction of the model's size.
const TIP: f32 = 0.03;

/// The feet and joints that motion metrics and gait detection look at.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Landmarks {
    /// The feet, if the model has legs.
    pub feet: Option<Feet>,
    /// The same legs, set up for IK.
    pub legs: Option<LegRig>,
    /// The joints of the body, without the targets and cameras that a humanoid's file may hold.
    pub body: Vec<usize>,
    /// The joints above the body's hips, and then the body's joints, each with its reach.
    pub levers: Vec<Lever>,
    /// The longest side of the model at rest, in its units.
    pub size: f32,
}

/// Converts a change in one joint's local transform to a distance on the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lever {
    /// The joint's index.
    pub joint: usize,
    /// Roughly how far everything below the joint reaches from it, in model units.
    pub reach: f32,
    /// Model units in one unit of its translation.
    pub unit: f32,
}

impl Landmarks {
    pub(super) fn find(model: &Model) -> Self {
        let skeleton = &model.skeleton;
        let hips = model.humanoid.joint(Role::HIPS);
        let joints = skeleton.joints();
        let rest = skeleton.rest_matrices();
        let body: Vec<usize> = match hips {
            Some(hips) => skeleton.subtree(hips).into_iter().map(|(joint, _)| joint).collect(),
            None => (0..joints.len()).collect(),
        };
        // A bare joint has no size, and is then taken for a metre of something.
        let size = Some(model.bounds.size().max_element()).filter(|size| *size > 0.0).unwrap_or(1.0);
        let subtrees = subtree_bounds(model);
        let lever = |joint: usize| {
            let (position, Bounds { min, max }) = (glam::Vec3::from(rest[joint].translation), subtrees[joint]);
            let reach = (max - position).max(position - min).length() + TIP * size;
            let unit = joints[joint].parent.map_or(1.0, |parent| rest[parent].x_axis.length());
            Lever { joint, reach: if joints.len() == 1 { size } else { reach }, unit }
        };
        let above_hips = hips.into_iter().flat_map(|hips| skeleton.ancestry(hips).filter(move |joint| *joint != hips));
        let levers = above_hips.chain(body.iter().copied()).map(lever).collect();
        let feet = Feet::find(model);
        Self { legs: feet.as_ref().map(|feet| LegRig::new(model, feet)), feet, body, levers, size }
    }
}

/// Returns, for each joint, the box around it and all joints below it, at rest in model space.
fn subtree_bounds(model: &Model) -> Vec<Bounds> {
    let rest = model.skeleton.rest_matrices();
    let mut subtrees: Vec<Bounds> = rest.iter().map(|joint| Bounds::around([joint.translation.into()])).collect();
    for (index, Joint { parent, .. }) in model.skeleton.joints().iter().enumerate().rev() {
        if let Some(parent) = *parent {
            subtrees[parent] = subtrees[parent].union(subtrees[index]);
        }
    }
    subtrees
}
