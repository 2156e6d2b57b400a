//! Converts glTF's node tree to joints, parents first and with unique names. A cycle or a second parent is an error.

use super::Warnings;
use super::schema::{Document, Node, entry, label};
use crate::import::model::MAX_JOINTS;
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Joint, unique_names};

pub struct NodeTree {
    pub joints: Vec<Joint>,
    /// Each node's joint.
    joint_of: Vec<usize>,
}

impl NodeTree {
    pub fn read(document: &Document, warnings: &mut Warnings) -> Result<Self> {
        let nodes = &document.nodes;
        if nodes.len() > MAX_JOINTS {
            bail!("the file has {} nodes; the limit is {MAX_JOINTS}", nodes.len());
        }
        let parents = parents(nodes)?;
        let mut names = unique_names(nodes.iter().map(|node| node.name.as_deref()));
        let mut joint_of = vec![None; nodes.len()];
        let mut joints = Vec::with_capacity(nodes.len());
        // The order is depth first, so that a limb's joints share SIMD lanes.
        let mut waiting: Vec<usize> = (0..nodes.len()).rev().filter(|&node| parents[node].is_none()).collect();
        while let Some(node) = waiting.pop() {
            if joint_of[node].is_none() {
                joint_of[node] = Some(joints.len());
                let rest = rest(node, &nodes[node], warnings)?;
                let parent = parents[node].and_then(|parent| joint_of[parent]);
                joints.push(Joint { name: std::mem::take(&mut names[node]), parent, rest });
                waiting.extend(nodes[node].children.iter().rev());
            }
        }
        if let Some(stray) = joint_of.iter().position(Option::is_none) {
            let node = (0..nodes.len()).fold(stray, |node, _| parents[node].unwrap_or(node));
            bail!("{} is its own ancestor", label("node", node, &nodes[node].name));
        }
        Ok(Self { joints, joint_of: joint_of.into_iter().flatten().collect() })
    }

    pub fn joint(&self, node: usize) -> Result<usize> {
        entry(&self.joint_of, node, "node").copied()
    }

    /// Finds, for each joint, the first joint after it that is not its descendant. All between are its descendants.
    pub fn subtree_ends(&self) -> Vec<usize> {
        let mut ends: Vec<usize> = (1..=self.joints.len()).collect();
        for (index, joint) in self.joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                ends[parent] = ends[parent].max(ends[index]);
            }
        }
        ends
    }

    /// Finds whether the default scene holds each joint. A file with no scene shows everything.
    pub fn shown(&self, document: &Document) -> Result<Vec<bool>> {
        let mut shown = vec![document.scenes.is_empty(); self.joints.len()];
        if !document.scenes.is_empty() {
            for &node in &entry(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes {
                shown[self.joint(node).map_err(|error| error.context("the scene"))?] = true;
            }
        }
        for (index, joint) in self.joints.iter().enumerate() {
            shown[index] |= joint.parent.is_some_and(|parent| shown[parent]);
        }
        Ok(shown)
    }
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            let name = &entry(nodes, child, "node").map_err(|e| e.context(label("node", index, &node.name)))?.name;
            if parents[child].replace(index).is_some_and(|other| other != index) {
                bail!("{} has two parents", label("node", child, name));
            }
        }
    }
    Ok(parents)
}

/// A node's rest transform, in its parent's space.
fn rest(index: usize, node: &Node, warnings: &mut Warnings) -> Result<Transform> {
    let name = || label("node", index, &node.name);
    // Some exporters write an identity matrix beside the real translation, rotation and scale.
    let matrix = node.matrix.as_ref().map(Mat4::from_cols_array).filter(|matrix| *matrix != Mat4::IDENTITY);
    let rotation = node.rotation.map_or(Vec4::W, Vec4::from);
    let rest = matrix.map(decompose).unwrap_or(Transform {
        translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
        rotation: Quat::from_vec4(rotation.normalize_or(Vec4::W)),
        scale: node.scale.map_or(Vec3::ONE, Vec3::from),
    });
    if !rest.is_finite() || !rotation.is_finite() {
        bail!("{} has a transform that is not finite", name());
    }
    let slack = 1e-3 * rest.scale.abs().max_element();
    if matrix.is_some_and(|matrix| !Mat3::from_mat4(matrix).abs_diff_eq(rest.matrix().matrix3.into(), slack)) {
        warnings.add(format!("{} has a skewed matrix, and the skew is left out; apply its transform", name()));
    }
    Ok(rest)
}

/// Splits a matrix into translation, rotation and scale. Unlike glam's, it gives a true rotation for a matrix with skew
/// or a scale of zero.
fn decompose(matrix: Mat4) -> Transform {
    let linear = Mat3::from_mat4(matrix);
    let columns = [linear.x_axis, linear.y_axis, linear.z_axis];
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| columns[b].length().total_cmp(&columns[a].length()));
    let [long, middle, short] = order;
    let mut axes = Vec3::AXES;
    axes[long] = columns[long].normalize_or(axes[long]);
    let upright = |axis: Vec3| axis.reject_from_normalized(axes[long]);
    axes[middle] = Some(upright(columns[middle].normalize_or(axes[middle])))
        .filter(|axis| axis.length() > 1e-3)
        .map_or_else(|| axes[long].any_orthonormal_vector(), Vec3::normalize);
    axes[short] = axes[(short + 1) % 3].cross(axes[(short + 2) % 3]);
    // A mirror goes on x, by convention.
    if axes[short].dot(columns[short]) < 0.0 {
        axes[short] = -axes[short];
        axes[0] = -axes[0];
    }
    Transform {
        translation: matrix.w_axis.truncate(),
        rotation: Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize(),
        scale: Vec3::from([0, 1, 2].map(|axis| axes[axis].dot(columns[axis]))),
    }
}
