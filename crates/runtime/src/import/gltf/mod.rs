//! Imports glTF 2.0, GLB and VRM. A model that loads meets every invariant that `rig` states, whatever the file held.

mod accessor;
mod animation;

mod buffers;
mod compression;
mod container;
mod material;
mod mesh;

mod nodes;
mod parts;
mod schema;
#[cfg(test)]
mod tests;

mod vrm;

use super::{model::Warnings, uri::ModelFiles};
use accessor::Data;
use moonrig_core::error::Result;
use moonrig_core::rig::{Avatar, Material, Model, Skeleton, Source};
use schema::label;
use vrm::{Expressions, Vrm};

pub fn load(bytes: &[u8], file: &str, mut files: ModelFiles) -> Result<Model> {
    let (mut document, binary) = container::open(bytes, file)?;
    let mut warnings = Warnings::default();
    container::check_extensions(&document, &mut warnings)?;
    let data = Data::load(&mut document, binary, &mut files)?;
    let tree = nodes::NodeTree::read(data.document, &mut warnings)?;
    let vrm = Vrm::new(&data, &tree);
    let mut vrm_expressions = Expressions::read(&vrm, &mut warnings);
    let mut model = load_rig(&data, &tree, &vrm, &mut vrm_expressions, &mut warnings)?;
    if let Some(humanoid) = vrm.humanoid(&model.skeleton, &mut warnings) {
        model.humanoid = humanoid;
    }
    let mut textures = material::Textures::new(&data, files, &mut warnings);
    let materials = data.document.materials.iter().enumerate().map(|(index, source)| {
        let plain = material::material(source, &mut textures);
        Material { toon: vrm::mtoon(&vrm, index, &plain, &mut textures), ..plain }
    });
    model.materials = materials.chain([Material::default()]).collect();
    model.images = textures.pictures.images;
    model.avatar.material_binds =
        vrm_expressions.material_binds(&model.avatar.expressions, &model.materials, &mut warnings)?;
    vrm::approximate_mtoon(&vrm, &mut model.materials, &mut model.meshes);
    Ok(Model { warnings: warnings.into_list(), ..model })
}

/// Builds all of the model but its materials and its humanoid roles.
fn load_rig(
    data: &Data,
    tree: &nodes::NodeTree,
    vrm: &Vrm,
    vrm_expressions: &mut Expressions,
    warnings: &mut Warnings,
) -> Result<Model> {
    let document = data.document;
    let skins = convert_each("skin", &document.skins, |skin| &skin.name, |skin, _| parts::skin(skin, data, tree))?;
    let buffers = mesh::VertexBuffers::of(document);
    let read_mesh = |mesh: &_, name: &str| mesh::mesh(mesh, name, data, &buffers, warnings);
    let mut meshes = convert_each("mesh", &document.meshes, |mesh| &mesh.name, read_mesh)?;
    let added = vrm_expressions.add_targets(&mut meshes, warnings);
    let mut instances = parts::Instances::read(document, tree, &meshes, &skins, &added)?;
    let expressions = vrm_expressions.add_channels(&mut instances);
    let mut clips = animation::clips(data, tree, &instances, warnings)?;
    vrm_expressions.add_tracks(&expressions, &mut clips, warnings)?;
    let (binds, expression_binds) = vrm_expressions.morph_binds(&instances)?;
    let skeleton = Skeleton::new(tree.joints.clone(), instances.take_morphs());
    let (springs, colliders) = vrm::spring_bones(vrm, &skeleton, warnings);
    let look_at = vrm.look_at(warnings);
    let constraints = vrm::constraints(vrm, warnings)?;
    Ok(Model {
        parts: instances.parts,
        source: Source { format: vrm.format().into(), unit: Some(1.0), is_capture: false },
        avatar: Avatar {
            expressions,
            binds,
            expression_binds,
            material_binds: Vec::new(),
            look_at,
            constraints,
            springs,
            colliders,
        },
        meshes,
        skins,
        ..Model::new(skeleton, clips)
    })
}

/// Converts every entry of a list, and names the one that fails.
fn convert_each<S, T>(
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
