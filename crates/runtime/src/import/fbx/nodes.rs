//! Converts FBX's node tree to joints, parents first and with unique names.

use super::to_transform;
use crate::import::model::MAX_JOINTS;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Joint, unique_names};
use ufbx::{ElementType, Node, Scene};

/// The name of the leaf that holds a joint's scale where the joint's children don't inherit it.
const SCALE_HOLDER: &str = "(scale)";

pub struct NodeTree {
    pub joints: Vec<Joint>,
    /// Each joint's index among the scene's nodes.
    pub nodes: Vec<usize>,
    /// Each node's joint. The root has none, nor has a camera or light with no child or mesh.
    joint_of: Vec<Option<usize>>,
}

impl NodeTree {
    pub fn read(scene: &Scene) -> Result<Self> {
        // The root is added by ufbx, and is not one of the file's nodes.
        let count = scene.nodes.len().saturating_sub(1);
        if count > MAX_JOINTS {
            bail!("the file has {count} nodes; the limit is {MAX_JOINTS}");
        }
        let kept = depth_first(scene);
        let names = kept.iter().map(|node| Some(if node.is_scale_helper { SCALE_HOLDER } else { &*node.element.name }));
        let mut tree = Self { joints: Vec::new(), nodes: Vec::new(), joint_of: vec![None; scene.nodes.len()] };
        for (node, name) in kept.iter().zip(unique_names(names)) {
            let rest = to_transform(&node.local_transform);
            if !rest.is_finite() {
                bail!("node '{name}' has a transform that is not finite");
            }
            let parent = node.parent.as_ref().and_then(|parent| tree.joint(parent));
            tree.joint_of[node.element.typed_id as usize] = Some(tree.joints.len());
            tree.nodes.push(node.element.typed_id as usize);
            tree.joints.push(Joint { name, parent, rest });
        }
        Ok(tree)
    }

    pub fn joint(&self, node: &Node) -> Option<usize> {
        self.joint_of[node.element.typed_id as usize]
    }
}

/// Lists the nodes that become joints, depth first, so that a limb's joints share SIMD lanes.
fn depth_first(scene: &Scene) -> Vec<&Node> {
    let mut is_bone = vec![false; scene.nodes.len()];
    for bone in scene.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_ref()) {
        is_bone[bone.element.typed_id as usize] = true;
    }
    let mut order = Vec::new();
    let mut waiting: Vec<&Node> = scene.root_node.children.iter().rev().map(|node| &**node).collect();
    while let Some(node) = waiting.pop() {
        if !is_camera_or_light(node) || is_bone[node.element.typed_id as usize] {
            order.push(node);
            waiting.extend(node.children.iter().rev().map(|child| &**child));
        }
    }
    order
}

/// Whether a node is only a camera or a light.
fn is_camera_or_light(node: &Node) -> bool {
    use ElementType::{Camera, CameraSwitcher, Light, StereoCamera};
    matches!(node.attrib_type, Camera | CameraSwitcher | Light | StereoCamera)
        && node.children.is_empty()
        && node.mesh.is_none()
}
