//! FBX, parsed by ufbx. A model that loads meets every invariant that `rig` states, whatever the file held.

mod budget;
mod cycles;
mod material;
mod mesh;
mod nodes;
mod numbers;
mod parse;
mod parts;
mod shapes;
mod skin;
mod takes;
#[cfg(test)]
mod tests;
mod texture;
mod tracks;

use super::{neighbours::ModelFiles, warnings::Warnings};
use budget::Budget;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Material, Model, Skeleton};

pub fn load(bytes: &[u8], file: &str, files: ModelFiles) -> Result<Model> {
    let mut warnings = Warnings::default();
    let budget = Budget::for_file(bytes.len());
    let scene = parse::scene(bytes, &budget, &mut warnings)?;
    let tree = nodes::Tree::read(&scene)?;
    if tree.joints.is_empty() {
        bail!("the file holds no meshes or joints; it is cut short, or they were not selected for export");
    }
    let placed = parts::Placed::read(&scene, &tree, &budget, &mut warnings)?;
    let takes = takes::takes(&scene, &tree, &placed, &budget)?;
    let mut textures = texture::Textures::new(&scene, file, files, &mut warnings);
    let materials = placed.materials.iter().map(|source| match source {
        Some(source) => material::material(&scene.materials[*source], &mut textures),
        None => Material { double_sided: true, ..Material::default() },
    });
    Ok(Model {
        materials: materials.collect(),
        images: textures.pictures.images,
        warnings: warnings.into_list(),
        source: parse::source(&scene),
        parts: placed.parts,
        hidden_parts: placed.hidden,
        meshes: placed.meshes,
        skins: placed.skins,
        ..Model::new(Skeleton::new(tree.joints, placed.morphs), takes)
    })
}
