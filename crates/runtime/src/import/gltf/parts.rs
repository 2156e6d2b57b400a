//! Instances glTF meshes on the skeleton's joints, with their skins and morph channels. Every bone index is checked
//! against its skin.

use super::schema::{self, Document, Node, entry, label};
use super::{accessor::Data, nodes::NodeTree};
use crate::import::model::MAX_MORPHS;
use glam::{Affine3A, Mat4};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Mesh, Morph, Part, Skin, Surface, unique_names};
use std::{collections::HashMap, ops::Range};

/// The limit on vertices, indices, weights, bones and morph offsets, counted once for each instance of a mesh.
const MAX_ELEMENTS: usize = 200_000_000;
/// The limit on surfaces, counted once for each instance of a mesh.
const MAX_SURFACES: usize = 1_000_000;

/// The scene's mesh instances and their morph channels.
#[derive(Default)]
pub struct Instances {
    pub parts: Vec<Part>,
    pub morphs: Vec<Morph>,
    /// The morph channels that the file gives each part, keyed by the part's joint.
    pub channels: HashMap<usize, Range<usize>>,
    elements: usize,
    surfaces: usize,
}

impl Instances {
    /// Instances each mesh in the default scene. `added` names, for each mesh, the morph targets that follow the
    /// file's.
    pub fn read(
        document: &Document,
        tree: &NodeTree,
        meshes: &[Mesh],
        skins: &[Skin],
        added: &HashMap<usize, Vec<String>>,
    ) -> Result<Self> {
        let shown = tree.shown(document)?;
        let mut instances = Self::default();
        for (index, node) in document.nodes.iter().enumerate() {
            let joint = tree.joint(index)?;
            let Some(mesh) = node.mesh else { continue };
            if !shown[joint] {
                continue;
            }
            let part = Part { mesh, joint, skin: node.skin, first_morph: instances.morphs.len() };
            instances
                .check_part(&part, meshes, skins)
                .and_then(|()| {
                    instances.add_morphs(
                        joint,
                        node,
                        &document.meshes[mesh],
                        added.get(&mesh).map_or(&[], Vec::as_slice),
                    )
                })
                .map_err(|error| error.context(label("node", index, &node.name)))?;
            instances.parts.push(part);
        }
        Ok(instances)
    }

    /// Moves the morphs out and gives them unique names, which can be done only when all are known.
    pub fn take_morphs(&mut self) -> Vec<Morph> {
        let names = unique_names(self.morphs.iter().map(|morph| Some(morph.shared_name.as_str())));
        self.morphs.drain(..).zip(names).map(|(morph, name)| Morph { name, ..morph }).collect()
    }

    /// Checks that a part is within the limits, and is weighted only to bones that its skin has.
    fn check_part(&mut self, part: &Part, meshes: &[Mesh], skins: &[Skin]) -> Result<()> {
        let bones = part.skin.map(|skin| entry(skins, skin, "skin")).transpose()?.map(|skin| skin.bones.len());
        for surface in &entry(meshes, part.mesh, "mesh")?.surfaces {
            self.elements += elements(surface) + bones.unwrap_or(0);
            self.surfaces += 1;
            if self.elements > MAX_ELEMENTS || self.surfaces > MAX_SURFACES {
                bail!("the scene is past the limit of {MAX_SURFACES} primitives or {MAX_ELEMENTS} mesh elements");
            }
            let Some(bones) = bones else { continue };
            if let Some(stray) = surface.influences.iter().find(|influence| influence.bone as usize >= bones) {
                bail!("its mesh is weighted to joint {}, but its skin has only {bones}", stray.bone);
            }
        }
        Ok(())
    }

    fn add_morphs(&mut self, joint: usize, node: &Node, mesh: &schema::Mesh, added: &[String]) -> Result<()> {
        let names = morph_names(mesh);
        if self.morphs.len() + names.len() + added.len() > MAX_MORPHS {
            bail!("the scene has more than the limit of {MAX_MORPHS} morphs");
        }
        self.channels.insert(joint, self.morphs.len()..self.morphs.len() + names.len());
        for (index, shared_name) in names.into_iter().enumerate() {
            let rest = node.weights.get(index).or(mesh.weights.get(index)).copied().unwrap_or(0.0);
            if !rest.is_finite() {
                bail!("the weight of morph '{shared_name}' is not a finite number");
            }
            self.morphs.push(Morph { name: String::new(), shared_name, joint, rest });
        }
        let added = added.iter().map(|name| Morph { name: String::new(), shared_name: name.clone(), joint, rest: 0.0 });
        self.morphs.extend(added);
        Ok(())
    }
}

/// Names each of a mesh's morph targets. No standard holds the names: most exporters put them on the mesh, and some on
/// each primitive.
pub fn morph_names(mesh: &schema::Mesh) -> Vec<String> {
    let count = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let mut extras = [&mesh.extras].into_iter().chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
    let names = extras.find_map(|extras| extras["targetNames"].as_array());
    let given = |index: usize| names?.get(index)?.as_str().filter(|name| !name.is_empty());
    (0..count).map(|index| given(index).map_or_else(|| index.to_string(), str::to_owned)).collect()
}

fn elements(surface: &Surface) -> usize {
    let offsets: usize = surface.morphs.iter().map(|target| target.len() + 1).sum();
    surface.positions.len() + surface.indices.len() + surface.influences.len() + offsets
}

pub fn skin(skin: &schema::Skin, data: &Data, tree: &NodeTree) -> Result<Skin> {
    let binds = match skin.inverse_bind_matrices {
        Some(accessor) => data.finite::<16>(accessor)?,
        None => vec![Mat4::IDENTITY.to_cols_array(); skin.joints.len()],
    };
    if binds.len() < skin.joints.len() {
        bail!("it has {} joints, but only {} inverse bind matrices", skin.joints.len(), binds.len());
    }
    let bone = |(&node, bind)| Ok((tree.joint(node)?, Affine3A::from_mat4(Mat4::from_cols_array(bind))));
    Ok(Skin { bones: skin.joints.iter().zip(&binds).map(bone).collect::<Result<_>>()? })
}
