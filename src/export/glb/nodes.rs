//! The skeleton as nodes in the same order, with the model's parts and skins on them.

use super::buffer::{Document, append};
use super::material::Materials;
use super::mesh::{Target, primitive};
use super::{Member, Visibility, stub};
use glam::{Affine3A, Mat4, Vec3};
use moonrig_core::error::Result;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Model, Part, Role, SkeletonKind, Surface};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

/// One of the model's parts as it was written: its node and its morph targets.
pub struct PartNode {
    pub part: usize,
    pub node: usize,
    pub targets: Vec<Target>,
}

/// The meshes and materials of one model that have been written.
pub struct Meshes<'a> {
    materials: Materials<'a>,
    /// Each mesh's index in the file, by its index in the model and the number of its bones.
    written: HashMap<(usize, usize), usize>,
}

impl<'a> Meshes<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { materials: Materials::new(model), written: HashMap::new() }
    }
}

pub fn add_joints(document: &mut Document, model: &Model, rigging: SkeletonKind, root: Transform) {
    let skeleton = model.skeleton_for(rigging);
    for joint in skeleton.joints() {
        let rest = if joint.parent.is_none() { root.then(&joint.rest) } else { joint.rest };
        let Transform { translation, rotation, scale } = rest;
        let mut node = json!({"name": joint.name});
        node["translation"] = shortest(&translation.to_array());
        node["rotation"] = shortest(&rotation.normalize().to_array().map(|part| part.clamp(-1.0, 1.0)));
        if scale != Vec3::ONE {
            node["scale"] = shortest(&scale.to_array());
        }
        add_node(document, joint.parent.map(|parent| document.first_node + parent), node);
    }
}

/// Lists numbers with the fewest digits that read back as the same `f32`.
fn shortest(numbers: &[f32]) -> Value {
    numbers.iter().map(|number| number.to_string().parse().unwrap_or(f64::from(*number))).collect()
}

/// Whether a skin's bones have no node above them all. glTF wants one, which an FBX or a built model need not have.
pub fn has_split_skin(model: &Model, rigging: SkeletonKind) -> bool {
    let top = |joint: usize| model.skeleton_for(rigging).ancestry(joint).last();
    model.parts.iter().any(|part| bones(model, part).windows(2).any(|pair| top(pair[0].0) != top(pair[1].0)))
}

/// Adds a node above all of the model's that there are so far.
pub fn add_top_node(document: &mut Document, name: &str) -> usize {
    let children = document.json["scenes"][0]["nodes"].take();
    add_node(document, None, json!({"name": name, "children": children}))
}

pub fn add_node(document: &mut Document, parent: Option<usize>, node: Value) -> usize {
    let node = document.add("nodes", node);
    let siblings = match parent {
        Some(parent) => &mut document.json["nodes"][parent]["children"],
        None => &mut document.json["scenes"][0]["nodes"],
    };
    append(siblings, node.into());
    node
}

/// Adds a skin with no mesh, which tells importers which nodes are bones when no part is shown.
pub fn add_bare_skin(document: &mut Document, member: &Member) {
    let (model, rigging, root_bone) = (member.model, member.rigging, member.root_bone());
    let body = model
        .humanoid
        .joint(Role::HIPS)
        .map(|hips| model.skeleton.subtree(hips).into_iter().map(|(joint, _)| joint).collect());
    let of_skin = model.skins.first().map(|skin| skin.bones.iter().map(|bone| bone.0).collect());
    let mut joints: Vec<usize> = of_skin.or(body).unwrap_or_default();
    joints.sort_unstable();
    joints.dedup();
    let has_one_top =
        joints.windows(2).all(|pair| model.skeleton_for(rigging).common_ancestor(pair[0], pair[1]).is_some());
    joints.extend(root_bone);
    if !joints.is_empty() && (has_one_top || root_bone.is_some()) {
        let nodes: Vec<usize> = joints.iter().map(|joint| document.first_node + joint).collect();
        document.add("skins", json!({ "joints": nodes }));
    }
}

pub fn add_parts(document: &mut Document, member: &Member, meshes: &mut Meshes) -> Result<Vec<PartNode>> {
    let Member { model, rigging, root, ref visibility, has_stubs, .. } = *member;
    let mut part_nodes = Vec::new();
    let mut skins = HashMap::new();
    for (index, part) in model.parts.iter().enumerate().filter(|(index, _)| visibility[*index] != Visibility::Never) {
        let mesh = &model.meshes[part.mesh];
        let bones = bones(model, part);
        let targets = Target::all_of(mesh);
        let is_still = targets.is_empty() && visibility[index] == Visibility::Always;
        if surfaces(model, part).next().is_none() || (has_stubs && is_still) {
            continue;
        }
        let joint_node = document.first_node + part.joint;
        // A node holds one mesh, and one that comes and goes must not take the joint's children with it.
        let uses_joint_node =
            visibility[index] == Visibility::Always && document.json["nodes"][joint_node].get("mesh").is_none();
        let node =
            if uses_joint_node { joint_node } else { add_node(document, Some(joint_node), json!({"name": mesh.name})) };
        let key = (part.mesh, bones.len());
        let known = meshes.written.get(&key).copied();
        let mesh = known.map_or_else(|| add_mesh(document, member, part, &targets, &mut meshes.materials), Ok)?;
        document.json["nodes"][node]["mesh"] = (*meshes.written.entry(key).or_insert(mesh)).into();
        if !bones.is_empty() {
            let fallback_bone = has_loose_surface(model, part).then_some(part.joint);
            let mesh_to_root = root.matrix()
                * model.skeleton_for(rigging).rest_matrices()[bones[0].0]
                * model.bind_for(rigging, bones[0].0, bones[0].1);
            let bones = bones.iter().map(|&(joint, bind)| (joint, model.bind_for(rigging, joint, bind)));
            // Importers take a node for a bone only if a skin names it.
            let bones: Vec<_> = bones.chain(member.root_bone().map(|joint| (joint, mesh_to_root))).collect();
            let skin =
                *skins.entry((part.skin, fallback_bone)).or_insert_with(|| add_skin(document, &bones, has_stubs));
            document.json["nodes"][node]["skin"] = skin.into();
        }
        part_nodes.push(PartNode { part: index, node, targets });
    }
    Ok(part_nodes)
}

fn surfaces<'a>(model: &'a Model, part: &Part) -> impl Iterator<Item = &'a Surface> + use<'a> {
    model.meshes[part.mesh].surfaces.iter().filter(|surface| !surface.indices.is_empty())
}

fn has_loose_surface(model: &Model, part: &Part) -> bool {
    surfaces(model, part).any(|surface| surface.influences_per_vertex == 0)
}

/// Lists a part's bones with their inverse bind matrices; a rigid part has none. glTF skins all of a mesh or none of
/// it, so the part's joint is added last for a surface with no weights.
fn bones(model: &Model, part: &Part) -> Vec<(usize, Affine3A)> {
    let has_weights = surfaces(model, part).any(|surface| surface.influences_per_vertex > 0);
    let (Some(skin), true) = (part.skin, has_weights) else { return Vec::new() };
    let fallback_bone = has_loose_surface(model, part).then_some((part.joint, Affine3A::IDENTITY));
    model.skins[skin].bones.iter().copied().chain(fallback_bone).collect()
}

fn add_mesh(
    document: &mut Document,
    &Member { model, has_stubs, .. }: &Member,
    part: &Part,
    targets: &[Target],
    materials: &mut Materials,
) -> Result<usize> {
    let fallback_bone = bones(model, part).len().checked_sub(1).map(|last| last as u32);
    let mut json = json!({"name": model.meshes[part.mesh].name});
    let stub = has_stubs.then(|| stub::primitive(document, targets.len(), fallback_bone.is_some()));
    for surface in surfaces(model, part) {
        if let Some(stub) = &stub {
            append(&mut json["primitives"], stub.clone());
            continue;
        }
        let mut primitive = primitive(document, surface, &model.materials[surface.material], targets, fallback_bone);
        primitive["material"] = materials.get(document, surface.material)?.into();
        append(&mut json["primitives"], primitive);
    }
    for target in targets {
        let morph = &model.skeleton.morphs()[part.first_morph + target.channel];
        append(&mut json["extras"]["targetNames"], target.name(&morph.shared_name).into());
        append(&mut json["weights"], target.weight(morph.rest).into());
    }
    Ok(document.add("meshes", json))
}

fn add_skin(document: &mut Document, bones: &[(usize, Affine3A)], is_stub: bool) -> usize {
    let mut used = HashSet::new();
    // A skin may name a node only once, so a second binding to one joint gets a child of it.
    let node = |&(joint, _): &(usize, Affine3A)| {
        let node = document.first_node + joint;
        if used.insert(joint) { node } else { add_node(document, Some(node), json!({})) }
    };
    let joints: Vec<usize> = bones.iter().map(node).collect();
    if is_stub {
        return document.add("skins", json!({ "joints": joints }));
    }
    let binds: Vec<f32> = bones.iter().flat_map(|(_, bind)| Mat4::from(*bind).to_cols_array()).collect();
    let binds = document.floats(&binds, 16, None);
    document.add("skins", json!({"joints": joints, "inverseBindMatrices": binds}))
}
