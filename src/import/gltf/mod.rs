//! glTF 2.0, GLB and VRM. A model that loads meets every invariant that `rig` states, whatever the file held.

mod accessor;
mod animation;
mod budget;
mod buffers;
mod container;
mod draco;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod parts;
mod schema;
#[cfg(test)]
mod tests;
mod texture;
mod vrm;

use super::{neighbours::Files, warnings::Warnings};
use crate::error::{Result, bail};
use crate::rig::{Avatar, Material, Model, Skeleton, Source};
use accessor::Data;
use schema::{Document, label};
use vrm::{Expressions, Vrm};

pub fn load(bytes: &[u8], file: &str, mut files: Files) -> Result<Model> {
    let (mut document, binary) = container::open(bytes, file)?;
    let mut warnings = Warnings::default();
    check_extensions(&document, &mut warnings)?;
    let data = Data::load(&mut document, binary, &mut files)?;
    let tree = nodes::Tree::read(data.document, &mut warnings)?;
    let vrm = Vrm::new(&data, &tree);
    let mut model = rigged(&data, &tree, &vrm, &mut warnings)?;
    if let Some(humanoid) = vrm.humanoid(&model.skeleton, &mut warnings) {
        model.humanoid = humanoid;
    }
    let mut textures = texture::Textures::new(&data, files, &mut warnings);
    let materials = data.document.materials.iter().map(|source| material::material(source, &mut textures));
    model.materials = materials.chain([Material::default()]).collect();
    vrm.soften_toon(&mut model.materials, &mut model.meshes);
    Ok(Model { images: textures.pictures.images, warnings: warnings.into_list(), ..model })
}

/// The model without its materials.
fn rigged(data: &Data, tree: &nodes::Tree, vrm: &Vrm, warnings: &mut Warnings) -> Result<Model> {
    let document = data.document;
    let skins = each("skin", &document.skins, |skin| &skin.name, |skin, _| parts::skin(skin, data, tree))?;
    let read_mesh = |mesh: &_, name: &str| mesh::mesh(mesh, name, data, warnings);
    let mut meshes = each("mesh", &document.meshes, |mesh| &mesh.name, read_mesh)?;
    let faces = Expressions::read(vrm, warnings);
    let added = faces.add_targets(&mut meshes, warnings);
    let mut placed = parts::Placed::read(document, tree, &meshes, &skins, &added)?;
    let expressions = faces.add_channels(&mut placed);
    let mut takes = animation::takes(data, tree, &placed, warnings)?;
    faces.add_tracks(&expressions, &mut takes, warnings)?;
    let (springs, colliders) = vrm.springs(warnings);
    let skeleton = Skeleton::new(tree.joints.clone(), placed.take_morphs());
    Ok(Model {
        parts: placed.parts,
        source: Source { format: vrm.format().into(), unit: Some(1.0), is_capture: false },
        avatar: Avatar { expressions, springs, colliders },
        meshes,
        skins,
        ..Model::new(skeleton, takes)
    })
}

/// Converts every entry of a list, and names the one that fails.
fn each<S, T>(
    kind: &str,
    sources: &[S],
    name: fn(&S) -> &Option<String>,
    mut convert: impl FnMut(&S, &str) -> Result<T>,
) -> Result<Vec<T>> {
    let convert = |(index, source)| {
        let label = label(kind, index, name(source));
        convert(source, &label).map_err(|error| error.context(label))
    };
    sources.iter().enumerate().map(convert).collect()
}

fn check_extensions(document: &Document, warnings: &mut Warnings) -> Result<()> {
    const ONLY_LOOKS: [&str; 5] = ["KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "VRMC_materials_"];
    const INSTANCING: &str = "EXT_mesh_gpu_instancing";
    for name in &document.extensions_required {
        match name.as_str() {
            "KHR_draco_mesh_compression" | "EXT_meshopt_compression" | "KHR_meshopt_compression" => {}
            "VRM" | "VRMC_vrm" | "VRMC_vrm_animation" | "VRMC_springBone" | "VRMC_springBone_extended_collider" => {}
            "KHR_mesh_quantization" | "KHR_animation_pointer" | INSTANCING => {}
            // Motion can be judged without these.
            name if ONLY_LOOKS.iter().any(|prefix| name.starts_with(prefix)) => {}
            name => bail!("the file requires the extension {name}, which is not supported; export it without"),
        }
    }
    if document.extensions_used.iter().any(|name| name == INSTANCING) {
        warnings.add(format!("each mesh with {INSTANCING} is drawn once; export it without GPU instances"));
    }
    Ok(())
}
