//! Reads `VRMC_node_constraint` from the nodes of any glTF, in an order in which each constraint can be evaluated.

use super::{Vrm, Warnings, fields, or_warn};
use glam::Vec3;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{ConstraintKind, NodeConstraint, topological_order};
use serde_json::Value;

const ROLL_AXES: [(&str, Vec3); 3] = [("X", Vec3::X), ("Y", Vec3::Y), ("Z", Vec3::Z)];
const AIM_AXES: [(&str, Vec3); 6] = [
    ("PositiveX", Vec3::X),
    ("NegativeX", Vec3::NEG_X),
    ("PositiveY", Vec3::Y),
    ("NegativeY", Vec3::NEG_Y),
    ("PositiveZ", Vec3::Z),
    ("NegativeZ", Vec3::NEG_Z),
];

/// Reads every constraint. One that is damaged, or that depends on a cycle, is left out with a warning.
pub fn constraints(vrm: &Vrm, warnings: &mut Warnings) -> Result<Vec<NodeConstraint>> {
    let what = |joint: usize| format!("constraint on '{}'", vrm.tree.joints[joint].name);
    let mut by_joint = vec![None; vrm.tree.joints.len()];
    for (index, node) in vrm.document.nodes.iter().enumerate() {
        if let Some(extension) = node.extensions.get("VRMC_node_constraint") {
            let joint = vrm.tree.joint(index)?;
            by_joint[joint] = or_warn(constraint(vrm, joint, &extension["constraint"]), what(joint), warnings);
        }
    }
    let ordered = sort_by_dependency(vrm, &mut by_joint);
    for stuck in by_joint.iter().flatten() {
        let circle = Error::new("it depends on a circle of constraints");
        or_warn::<()>(Err(circle), what(stuck.joint), warnings);
    }
    Ok(ordered)
}

fn constraint(vrm: &Vrm, joint: usize, json: &Value) -> Result<NodeConstraint> {
    let (settings, kind) = match (json.get("roll"), json.get("aim"), json.get("rotation")) {
        (Some(roll), ..) => (roll, ConstraintKind::Roll(axis(roll, "rollAxis", &ROLL_AXES)?)),
        (_, Some(aim), _) => (aim, ConstraintKind::Aim(axis(aim, "aimAxis", &AIM_AXES)?)),
        (.., Some(rotation)) => (rotation, ConstraintKind::Rotation),
        _ => bail!("it is not a roll, aim or rotation"),
    };
    let source = vrm.joint(&settings["source"])?;
    if source == joint {
        bail!("it is its own source");
    }
    Ok(NodeConstraint { joint, source, kind, weight: fields::number(settings, "weight", 1.0)?.clamp(0.0, 1.0) })
}

/// Sorts the constraints topologically, over each joint's local rotation and its transform in model space. What
/// can't be ordered is left in `by_joint`.
fn sort_by_dependency(vrm: &Vrm, by_joint: &mut [Option<NodeConstraint>]) -> Vec<NodeConstraint> {
    let count = by_joint.len();
    // Value `joint` is a joint's local rotation, and value `count + joint` is its transform in model space.
    let parent_transform = |joint: usize| vrm.tree.joints[joint].parent.map(|parent| count + parent);
    let mut edges = Vec::new();
    for (joint, constraint) in by_joint.iter().enumerate() {
        let of_rotation = match *constraint {
            Some(NodeConstraint { kind: ConstraintKind::Aim(_), source, .. }) => {
                [parent_transform(joint), parent_transform(source)]
            }
            Some(NodeConstraint { source, .. }) => [Some(source), None],
            None => [None; 2],
        };
        for (value, needs) in [(joint, of_rotation), (count + joint, [Some(joint), parent_transform(joint)])] {
            edges.extend(needs.into_iter().flatten().map(|need| (need, value)));
        }
    }
    topological_order(2 * count, edges).into_iter().filter_map(|value| by_joint.get_mut(value)?.take()).collect()
}

fn axis(settings: &Value, key: &str, axes: &[(&str, Vec3)]) -> Result<Vec3> {
    match axes.iter().find(|(name, _)| settings[key] == *name) {
        Some((_, axis)) => Ok(*axis),
        None => bail!("'{key}' is not an axis"),
    }
}
