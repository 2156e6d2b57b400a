//! Instances FBX meshes on the skeleton's joints, with their skins, materials and morph channels.

use super::mesh::PolygonMesh;
use super::nodes::NodeTree;
use super::{Budget, Warnings, blend_shapes, skin, to_affine};
use crate::import::model::MAX_MORPHS;
use glam::Affine3A;
use indexmap::IndexSet;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Mesh, Morph, Part, Skin, unique_names};
use std::collections::HashMap;
use ufbx::{ElementType, Node, Scene};

/// The scene's mesh instances, and all that they refer to.
#[derive(Default)]
pub struct Instances {
    pub parts: Vec<Part>,
    /// The indices of the parts that the file hides.
    pub hidden: Vec<usize>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub morphs: Vec<Morph>,
    /// The indices of the scene's materials that are in use. `None` is for faces that have none.
    pub materials: IndexSet<Option<usize>>,
    /// The morph channels that each blend channel drives, one on each part, keyed by its element id.
    pub channels: HashMap<u32, Vec<usize>>,
    /// The index of each mesh converted so far, so that instances that look alike share one.
    converted: HashMap<MeshKey, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    mesh: u32,
    materials: Vec<u32>,
    geometry_transform: [u32; 12],
}

impl Instances {
    pub fn read(scene: &Scene, tree: &NodeTree, budget: &Budget, warnings: &mut Warnings) -> Result<Self> {
        let mut instances = Self::default();
        let mut is_coarse = Vec::with_capacity(tree.joints.len());
        for (joint, node) in tree.nodes.iter().map(|&node| &scene.nodes[node]).enumerate() {
            let parent = tree.joints[joint].parent;
            is_coarse.push(is_coarser_level(node) || parent.is_some_and(|parent| is_coarse[parent]));
            let Some(mesh) = node.mesh.as_deref() else { continue };
            if is_coarse[joint] {
                continue;
            }
            // A scale helper's mesh belongs to its parent, which has the name and the visibility.
            let name = &tree.joints[if node.is_scale_helper { parent.unwrap_or(joint) } else { joint }].name;
            if mesh.num_triangles == 0 {
                warnings.add(format!("mesh '{name}' has no faces, and is left out; only faces are drawn"));
                continue;
            }
            let source = MeshNode { node, mesh, joint, name };
            let owner = if node.is_scale_helper { node.parent.as_deref().unwrap_or(node) } else { node };
            if !owner.visible {
                instances.hidden.push(instances.parts.len());
            }
            instances.add(&source, tree, budget).map_err(|error| error.context(format!("mesh '{name}'")))?;
        }
        // A file that hides every mesh was saved with them out of the way, so all are shown.
        if instances.hidden.len() == instances.parts.len() {
            instances.hidden.clear();
        }
        if !scene.nurbs_surfaces.is_empty() {
            warnings.add("NURBS surfaces are left out; convert them to polygons".into());
        }
        if !scene.cache_deformers.is_empty() {
            warnings.add("geometry caches are not played; export the motion as joints or blend shapes".into());
        }
        let names = unique_names(instances.morphs.iter().map(|morph| Some(morph.shared_name.as_str())));
        for (morph, name) in instances.morphs.iter_mut().zip(names) {
            morph.name = name;
        }
        Ok(instances)
    }

    fn add(&mut self, source: &MeshNode, tree: &NodeTree, budget: &Budget) -> Result<()> {
        let geometry_to_node = to_affine(&source.node.geometry_to_node);
        let skin = skin::skin(source.mesh, (source.joint, geometry_to_node), tree, budget)?;
        // A skin's matrices hold the geometric transform. Without one it goes into the vertices.
        let geometry_transform = if skin.is_some() { Affine3A::IDENTITY } else { geometry_to_node };
        budget.spend(source.mesh.num_triangles * 3 + source.node.materials.len())?;
        let key = MeshKey {
            mesh: source.mesh.element.typed_id,
            materials: source.node.materials.iter().map(|material| material.element.typed_id).collect(),
            geometry_transform: geometry_transform.to_cols_array().map(f32::to_bits),
        };
        let mesh = *self.converted.entry(key).or_insert(self.meshes.len());
        if mesh == self.meshes.len() {
            let converted = self.convert(source, geometry_transform, budget)?;
            self.meshes.push(converted);
        }
        let skin_index = skin.is_some().then_some(self.skins.len());
        self.skins.extend(skin);
        self.parts.push(Part { mesh, joint: source.joint, skin: skin_index, first_morph: self.morphs.len() });
        self.add_morphs(source)
    }

    fn convert(&mut self, source: &MeshNode, geometry_transform: Affine3A, budget: &Budget) -> Result<Mesh> {
        let polygons = PolygonMesh::read(source.mesh, geometry_transform, budget)?;
        let mut submeshes = polygons.submeshes();
        for submesh in &mut submeshes {
            let material = source.node.materials.get(submesh.slot).or(source.mesh.materials.get(submesh.slot));
            let material = material.map(|material| material.element.typed_id as usize);
            submesh.surface.material = self.materials.insert_full(material).0;
            skin::set_weights(source.mesh, submesh, budget)?;
        }
        blend_shapes::add(source.mesh, &polygons, &mut submeshes, budget)?;
        Ok(Mesh {
            name: source.name.to_owned(),
            surfaces: submeshes.into_iter().map(|submesh| submesh.surface).collect(),
        })
    }

    fn add_morphs(&mut self, source: &MeshNode) -> Result<()> {
        for (index, channel) in blend_shapes::channels(source.mesh).enumerate() {
            if self.morphs.len() == MAX_MORPHS {
                bail!("the scene has more than the limit of {MAX_MORPHS} morphs");
            }
            let name = &channel.element.name;
            let shared_name = if name.is_empty() { index.to_string() } else { name.to_string() };
            let rest = channel.weight as f32;
            if !rest.is_finite() {
                bail!("the weight of morph '{shared_name}' is not a finite number");
            }
            self.channels.entry(channel.element.element_id).or_default().push(self.morphs.len());
            self.morphs.push(Morph { name: String::new(), shared_name, joint: source.joint, rest });
        }
        Ok(())
    }
}

/// A mesh on a node, with the node's joint and name.
struct MeshNode<'a> {
    node: &'a Node,
    mesh: &'a ufbx::Mesh,
    joint: usize,
    name: &'a str,
}

/// Whether a node is a lower level of detail. The children of a LOD group are one thing, finest first.
fn is_coarser_level(node: &Node) -> bool {
    let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ElementType::LodGroup);
    let finest = group.and_then(|group| group.children.iter().find(|child| !child.is_scale_helper));
    finest.is_some_and(|finest| finest.element.typed_id != node.element.typed_id)
}
