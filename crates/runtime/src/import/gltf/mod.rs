//! glTF 2.0, GLB and VRM. A model that loads meets every invariant that `rig` states, whatever the file held.

mod accessor;
mod animation;
mod budget;
mod buffers;
mod container;
mod draco;
mod extensions;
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

use super::{neighbours::ModelFiles, warnings::Warnings};
use accessor::Data;
use moonrig_core::error::Result;
use moonrig_core::rig::{Avatar, Material, Model, Skeleton, Source};
use schema::label;
use vrm::{Expressions, Vrm};

pub fn load(bytes: &[u8], file: &str, mut files: ModelFiles) -> Result<Model> {
    let (mut document, binary) = container::open(bytes, file)?;
    let mut warnings = Warnings::default();
    extensions::check(&document, &mut warnings)?;
    let data = Data::load(&mut document, binary, &mut files)?;
    let tree = nodes::Tree::read(data.document, &mut warnings)?;
    let vrm = Vrm::new(&data, &tree);
    let mut faces = Expressions::read(&vrm, &mut warnings);
    let mut model = rigged(&data, &tree, &vrm, &mut faces, &mut warnings)?;
    if let Some(humanoid) = vrm.humanoid(&model.skeleton, &mut warnings) {
        model.humanoid = humanoid;
    }
    let mut textures = texture::Textures::new(&data, files, &mut warnings);
    let materials = data.document.materials.iter().map(|source| material::material(source, &mut textures));
    model.materials = materials.chain([Material::default()]).collect();
    model.images = textures.pictures.images;
    model.avatar.material_binds = faces.material_binds(&model.avatar.expressions, &model.materials, &mut warnings)?;
    vrm.soften_toon(&mut model.materials, &mut model.meshes);
    Ok(Model { warnings: warnings.into_list(), ..model })
}

/// The model without its materials.
fn rigged(
    data: &Data,
    tree: &nodes::Tree,
    vrm: &Vrm,
    faces: &mut Expressions,
    warnings: &mut Warnings,
) -> Result<Model> {
    let document = data.document;
    let skins = each("skin", &document.skins, |skin| &skin.name, |skin, _| parts::skin(skin, data, tree))?;
    let buffers = mesh::VertexBuffers::of(document);
    let read_mesh = |mesh: &_, name: &str| mesh::mesh(mesh, name, data, &buffers, warnings);
    let mut meshes = each("mesh", &document.meshes, |mesh| &mesh.name, read_mesh)?;
    let added = faces.add_targets(&mut meshes, warnings);
    let mut placed = parts::Placed::read(document, tree, &meshes, &skins, &added)?;
    let expressions = faces.add_channels(&mut placed);
    let mut takes = animation::takes(data, tree, &placed, warnings)?;
    faces.add_tracks(&expressions, &mut takes, warnings)?;
    let binds = faces.morph_binds(&placed)?;
    let skeleton = Skeleton::new(tree.joints.clone(), placed.take_morphs());
    let (springs, colliders) = vrm.springs(&skeleton, warnings);
    let (look_at, constraints) = (vrm.look_at(warnings), vrm.constraints(warnings)?);
    Ok(Model {
        parts: placed.parts,
        source: Source { format: vrm.format().into(), unit: Some(1.0), is_capture: false },
        avatar: Avatar { expressions, binds, material_binds: Vec::new(), look_at, constraints, springs, colliders },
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
