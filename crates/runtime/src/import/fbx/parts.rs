//! Meshes placed in the skeleton, with their skins, materials and morph channels.

use super::{Budget, Warnings, mesh::Corners, nodes::Tree, numbers, shapes, skin};
use crate::import::limits::MAX_MORPHS;
use glam::Affine3A;
use indexmap::IndexSet;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Mesh, Morph, Part, Skin, unique_names};
use std::collections::HashMap;
use ufbx::{ElementType, Node, Scene};

#[derive(Default)]
pub struct Placed {
    pub parts: Vec<Part>,
    pub hidden: Vec<usize>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub morphs: Vec<Morph>,
    /// The scene's materials that are in use. `None` is for faces that have none.
    pub materials: IndexSet<Option<usize>>,
    /// By a blend channel's element, its morph on each part.
    pub channels: HashMap<u32, Vec<usize>>,
    /// Instances that look alike share a mesh.
    converted: HashMap<Instance, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Instance {
    mesh: u32,
    materials: Vec<u32>,
    placement: [u32; 12],
}

impl Placed {
    pub fn read(scene: &Scene, tree: &Tree, budget: &Budget, warnings: &mut Warnings) -> Result<Self> {
        let mut placed = Self::default();
        let mut is_coarse = Vec::with_capacity(tree.joints.len());
        for (joint, node) in tree.nodes.iter().map(|&node| &scene.nodes[node]).enumerate() {
            let parent = tree.joints[joint].parent;
            is_coarse.push(is_coarser_level(node) || parent.is_some_and(|parent| is_coarse[parent]));
            let Some(mesh) = node.mesh.as_deref().filter(|_| !is_coarse[joint]) else { continue };
            let name = &tree.joints[parent.filter(|_| node.is_scale_helper).unwrap_or(joint)].name;
            if mesh.num_triangles == 0 {
                warnings.add(format!("mesh '{name}' has no faces, and is left out; only faces are drawn"));
                continue;
            }
            let site = Site { node, mesh, joint, name };
            let own = node.parent.as_deref().filter(|_| node.is_scale_helper).unwrap_or(node);
            placed.hidden.extend((!own.visible).then_some(placed.parts.len()));
            placed.add(&site, tree, budget).map_err(|error| error.context(format!("mesh '{name}'")))?;
        }
        // A file that shows nothing was saved with its meshes out of the way.
        if placed.hidden.len() == placed.parts.len() {
            placed.hidden.clear();
        }
        if !scene.nurbs_surfaces.is_empty() {
            warnings.add("NURBS surfaces are left out; convert them to polygons".into());
        }
        if !scene.cache_deformers.is_empty() {
            warnings.add("geometry caches are not played; export the motion as joints or blend shapes".into());
        }
        let names = unique_names(placed.morphs.iter().map(|morph| Some(morph.shared_name.as_str())));
        placed.morphs.iter_mut().zip(names).for_each(|(morph, name)| morph.name = name);
        Ok(placed)
    }

    fn add(&mut self, site: &Site, tree: &Tree, budget: &Budget) -> Result<()> {
        let geometry_to_node = numbers::matrix(&site.node.geometry_to_node);
        let skin = skin::skin(site.mesh, (site.joint, geometry_to_node), tree, budget)?;
        // A skin's matrices hold the geometric transform. Without one it goes into the vertices.
        let placement = if skin.is_some() { Affine3A::IDENTITY } else { geometry_to_node };
        budget.spend(site.mesh.num_triangles * 3 + site.node.materials.len())?;
        let instance = Instance {
            mesh: site.mesh.element.typed_id,
            materials: site.node.materials.iter().map(|material| material.element.typed_id).collect(),
            placement: placement.to_cols_array().map(f32::to_bits),
        };
        let mesh = *self.converted.entry(instance).or_insert(self.meshes.len());
        if mesh == self.meshes.len() {
            let converted = self.convert(site, placement, budget)?;
            self.meshes.push(converted);
        }
        let skin_index = skin.is_some().then_some(self.skins.len());
        self.skins.extend(skin);
        self.parts.push(Part { mesh, joint: site.joint, skin: skin_index, first_morph: self.morphs.len() });
        self.add_morphs(site)
    }

    fn convert(&mut self, site: &Site, placement: Affine3A, budget: &Budget) -> Result<Mesh> {
        let corners = Corners::read(site.mesh, placement, budget)?;
        let mut pieces = corners.pieces();
        for piece in &mut pieces {
            let material = site.node.materials.get(piece.slot).or(site.mesh.materials.get(piece.slot));
            let material = material.map(|material| material.element.typed_id as usize);
            piece.surface.material = self.materials.insert_full(material).0;
            skin::weigh(site.mesh, piece, budget)?;
        }
        shapes::add(site.mesh, &corners, &mut pieces, budget)?;
        Ok(Mesh { name: site.name.to_owned(), surfaces: pieces.into_iter().map(|piece| piece.surface).collect() })
    }

    fn add_morphs(&mut self, site: &Site) -> Result<()> {
        for (index, channel) in shapes::channels(site.mesh).enumerate() {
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
            self.morphs.push(Morph { name: String::new(), shared_name, joint: site.joint, rest });
        }
        Ok(())
    }
}

/// A mesh on a node.
struct Site<'a> {
    node: &'a Node,
    mesh: &'a ufbx::Mesh,
    joint: usize,
    name: &'a str,
}

/// The children of a level-of-detail group are one thing, finest first.
fn is_coarser_level(node: &Node) -> bool {
    let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ElementType::LodGroup);
    let finest = group.and_then(|group| group.children.iter().find(|child| !child.is_scale_helper));
    finest.is_some_and(|finest| finest.element.typed_id != node.element.typed_id)
}
