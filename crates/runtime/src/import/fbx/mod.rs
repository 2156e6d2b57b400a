//! Imports FBX, which ufbx parses. A model that loads meets every invariant that `rig` states, whatever the file held.

mod animation;
mod blend_shapes;
mod material;
mod mesh;
mod nodes;
mod parse;
mod parts;
mod skin;
#[cfg(test)]
mod tests;

use super::model::Warnings;
use super::uri::ModelFiles;
use glam::{Affine3A, DVec4, Quat, Vec3, Vec4};
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Material, Model, Skeleton};
use parse::Budget;

pub fn load(bytes: &[u8], file: &str, files: ModelFiles) -> Result<Model> {
    let mut warnings = Warnings::default();
    let budget = Budget::for_file(bytes.len());
    let scene = parse::scene(bytes, &budget, &mut warnings)?;
    let tree = nodes::NodeTree::read(&scene)?;
    if tree.joints.is_empty() {
        bail!("the file holds no meshes or joints; it is cut short, or they were not selected for export");
    }
    let instances = parts::Instances::read(&scene, &tree, &budget, &mut warnings)?;
    let clips = animation::clips(&scene, &tree, &instances, &budget)?;
    let mut textures = material::Textures::new(&scene, file, files, &mut warnings);
    let materials = instances.materials.iter().map(|source| match source {
        Some(source) => material::material(&scene.materials[*source], &mut textures),
        None => Material { double_sided: true, ..Material::default() },
    });
    Ok(Model {
        materials: materials.collect(),
        images: textures.pictures.images,
        warnings: warnings.into_list(),
        source: parse::source(&scene),
        parts: instances.parts,
        hidden_parts: instances.hidden,
        meshes: instances.meshes,
        skins: instances.skins,
        ..Model::new(Skeleton::new(tree.joints, instances.morphs), clips)
    })
}

/// The skeleton of a binary FBX file in which just one take moves anything. Meshes, keys and pictures are not unpacked.
pub fn rig_of_single_clip(bytes: &[u8]) -> Option<Skeleton> {
    let scene = parse::outline(bytes, &Budget::for_file(bytes.len()))?;
    // A character's own file often has a take whose properties have no curves.
    let moves_a_node = |prop: &ufbx::AnimProp| {
        prop.element.type_ == ufbx::ElementType::Node && prop.anim_value.curves.iter().any(Option::is_some)
    };
    let is_keyed = |take: &&ufbx::AnimStack| take.layers.iter().flat_map(|layer| &layer.anim_props).any(moves_a_node);
    let takes = (&scene.anim_stacks).into_iter().filter(is_keyed).count();
    (takes == 1).then(|| Some(Skeleton::new(nodes::NodeTree::read(&scene).ok()?.joints, Vec::new())))?
}

// These turn ufbx's numbers into glam's. A double can overflow a float, so the caller checks the result.

fn to_vec3(v: ufbx::Vec3) -> Vec3 {
    Vec3::new(v.x as f32, v.y as f32, v.z as f32)
}

fn to_quat(q: ufbx::Quat) -> Quat {
    Quat::from_vec4(DVec4::new(q.x, q.y, q.z, q.w).normalize().as_vec4())
}

fn to_transform(t: &ufbx::Transform) -> Transform {
    Transform { translation: to_vec3(t.translation), rotation: to_quat(t.rotation), scale: to_vec3(t.scale) }
}

/// Splits a transform into the values of a joint's three tracks: translation, rotation and scale.
fn track_values(t: Transform) -> [Vec4; 3] {
    [t.translation.extend(0.0), t.rotation.into(), t.scale.extend(0.0)]
}

fn to_affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}

/// Clamps a number between 0 and 1, and reads NaN as 0.
fn saturate(number: f64) -> f32 {
    if number > 0.0 { number.min(1.0) as f32 } else { 0.0 }
}
