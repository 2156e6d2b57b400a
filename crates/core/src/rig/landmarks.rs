//! The parts of a model that its motion is measured at. Found once.

use super::legs::Feet;
use super::{Joint, Model, Role};
use crate::math::Bounds;

/// As a share of the model's size: how much flesh the last joint of a chain is taken to carry.
const TIP: f32 = 0.03;

#[derive(Debug)]
pub struct Landmarks {
    pub feet: Option<Feet>,
    /// The joints of the body, without the targets and cameras that a humanoid's file may hold.
    pub body: Vec<usize>,
    /// Those, and the joints that carry them.
    pub levers: Vec<Lever>,
    /// The longest side of the model at rest, in its units.
    pub size: f32,
}

#[derive(Debug)]
pub struct Lever {
    pub joint: usize,
    /// About how far all that it carries reaches, in model units.
    pub reach: f32,
    /// Model units in one unit of its translation.
    pub unit: f32,
}

impl Landmarks {
    pub(super) fn find(model: &Model) -> Self {
        let (skeleton, hips) = (&model.skeleton, model.humanoid.joint_typed(Role::HIPS));
        let (joints, rest) = (skeleton.joints(), skeleton.rest_matrices());
        let body: Vec<usize> = match hips {
            Some(hips) => skeleton.subtree(hips).into_iter().map(|(joint, _)| joint).collect(),
            None => (0..joints.len()).collect(),
        };
        // A bare joint has no size, and is then taken for a metre of something.
        let size = Some(model.bounds.size().max_element()).filter(|size| *size > 0.0).unwrap_or(1.0);
        let carried = carried_bounds(model);
        let lever = |joint: usize| {
            let (place, Bounds { min, max }) = (glam::Vec3::from(rest[joint].translation), carried[joint]);
            let reach = (max - place).max(place - min).length() + TIP * size;
            let unit = joints[joint].parent.map_or(1.0, |parent| rest[parent].x_axis.length());
            Lever { joint, reach: if joints.len() == 1 { size } else { reach }, unit }
        };
        let carriers = hips.into_iter().flat_map(|hips| skeleton.ancestry(hips).filter(move |joint| *joint != hips));
        let levers = carriers.chain(body.iter().copied()).map(lever).collect();
        Self { feet: Feet::find(model), body, levers, size }
    }
}

/// For each joint, the box around it and all that it carries, at rest.
fn carried_bounds(model: &Model) -> Vec<Bounds> {
    let rest = model.skeleton.rest_matrices();
    let mut carried: Vec<Bounds> = rest.iter().map(|joint| Bounds::around([joint.translation.into()])).collect();
    for (index, Joint { parent, .. }) in model.skeleton.joints().iter().enumerate().rev() {
        if let Some(parent) = *parent {
            carried[parent] = carried[parent].union(carried[index]);
        }
    }
    carried
}
