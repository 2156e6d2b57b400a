//! Reads VRM spring bones and their colliders. A chain or collider that is damaged is left out with a warning.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use glam::{Vec3, Vec3A};
use indexmap::IndexSet;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Collider, ColliderShape, Skeleton, SpringChain, SpringJoint};
use serde_json::Value;

/// The length that VRM 0.x adds past a chain's last joint, in metres.
const VRM0_TAIL: f32 = 0.07;

/// Reads the spring bone chains and their colliders, from `VRMC_springBone` in any glTF or from VRM 0.x's
/// `secondaryAnimation`.
pub fn spring_bones(vrm: &Vrm, skeleton: &Skeleton, warnings: &mut Warnings) -> (Vec<SpringChain>, Vec<Collider>) {
    let read = match vrm.document.extensions.get("VRMC_springBone") {
        Some(root) => read_spring_bone(vrm, root, warnings),
        None if vrm.kind == Kind::Vrm0 => read_secondary_animation(vrm, skeleton, warnings),
        None => Ok(Default::default()),
    };
    or_warn(read, "spring data", warnings).unwrap_or_default()
}

fn read_spring_bone(vrm: &Vrm, root: &Value, warnings: &mut Warnings) -> Result<(Vec<SpringChain>, Vec<Collider>)> {
    let colliders = Colliders::of_spring_bone(vrm, root, warnings)?;
    let ends = vrm.tree.subtree_ends();
    let mut chains = Vec::new();
    for (index, spring) in fields::list(root, "springs")?.iter().enumerate() {
        let chain = listed_joints(vrm, spring, &ends)
            .and_then(|joints| Ok(SpringChain { joints, ..empty_chain(vrm, spring, "name", &colliders, warnings)? }));
        chains.extend(or_warn(chain, format_args!("spring {index}"), warnings));
    }
    chains.retain(|chain| !chain.joints.is_empty());
    Ok((chains, colliders.all))
}

/// Reads a `VRMC_springBone` chain's joints, each of which must be a descendant of the one before.
fn listed_joints(vrm: &Vrm, spring: &Value, ends: &[usize]) -> Result<Vec<SpringJoint>> {
    let joint = |source: &Value| settings(vrm.joint(&source["node"])?, source, "stiffness");
    let joints: Vec<SpringJoint> = fields::list(spring, "joints")?.iter().map(joint).collect::<Result<_>>()?;
    for &[SpringJoint { joint: above, .. }, SpringJoint { joint: below, .. }] in joints.array_windows() {
        if !(above + 1..ends[above]).contains(&below) {
            bail!("'{}' is not below '{}'", vrm.tree.joints[below].name, vrm.tree.joints[above].name);
        }
    }
    Ok(joints)
}

fn read_secondary_animation(
    vrm: &Vrm,
    skeleton: &Skeleton,
    warnings: &mut Warnings,
) -> Result<(Vec<SpringChain>, Vec<Collider>)> {
    let root = &vrm.root["secondaryAnimation"];
    let colliders = Colliders::of_secondary_animation(vrm, root, warnings)?;
    let ends = vrm.tree.subtree_ends();
    let mut chains = Vec::new();
    let mut taken = vec![false; ends.len()];
    for (index, group) in fields::list(root, "boneGroups")?.iter().enumerate() {
        let read = empty_chain(vrm, group, "comment", &colliders, warnings).and_then(|empty| {
            let joints = swinging_joints(vrm, group, &ends, &mut taken, warnings)?;
            split_chains(vrm, skeleton, &joints, &empty)
        });
        chains.extend(or_warn(read, format_args!("spring group {index}"), warnings).unwrap_or_default());
    }
    Ok((chains, colliders.all))
}

/// Lists the joints of a VRM 0.x group, where all that is below a listed bone swings. A joint belongs to the first
/// group that reaches it.
fn swinging_joints(
    vrm: &Vrm,
    group: &Value,
    ends: &[usize],
    taken: &mut [bool],
    warnings: &mut Warnings,
) -> Result<Vec<SpringJoint>> {
    // The misspelling is the specification's.
    let settings = settings(0, group, "stiffiness")?;
    let mut joints = Vec::new();
    for node in fields::list(group, "bones")?.iter().filter(|node| **node != -1) {
        let Some(top) = or_warn(vrm.joint(node), "spring bone", warnings) else { continue };
        let mut joint = top;
        while joint < ends[top] {
            if std::mem::replace(&mut taken[joint], true) {
                joint = ends[joint];
            } else {
                joints.push(SpringJoint { joint, ..settings });
                joint += 1;
            }
        }
    }
    Ok(joints)
}

/// Splits a group's joints into chains. A chain follows first children, and each further child starts another.
fn split_chains(
    vrm: &Vrm,
    skeleton: &Skeleton,
    joints: &[SpringJoint],
    empty: &SpringChain,
) -> Result<Vec<SpringChain>> {
    let runs = joints.chunk_by(|above, below| vrm.tree.joints[below.joint].parent == Some(above.joint));
    let chain = |run: &[SpringJoint]| {
        vrm.data.spend(2 * empty.colliders.len() + empty.name.len() / 4)?;
        let tail = run.last().map(|last| vrm0_tail(skeleton, last.joint));
        Ok(SpringChain { joints: run.into(), tail, ..empty.clone() })
    };
    runs.map(chain).collect()
}

/// Reads what a chain has beside its joints. `name` is the key of its name.
fn empty_chain(vrm: &Vrm, source: &Value, name: &str, all: &Colliders, warnings: &mut Warnings) -> Result<SpringChain> {
    let center = source.get("center").filter(|node| !node.is_null() && **node != -1);
    Ok(SpringChain {
        name: source[name].as_str().unwrap_or_default().into(),
        joints: Vec::new(),
        tail: None,
        colliders: all.for_spring(source, vrm, warnings)?,
        center: center.and_then(|node| or_warn(vrm.joint(node), "spring centre", warnings)),
    })
}

/// A chain's tail in its last joint's local space: the joint's first child, or else a little way on along the bone that
/// leads to it.
fn vrm0_tail(skeleton: &Skeleton, joint: usize) -> Vec3 {
    let (joints, rest) = (skeleton.joints(), skeleton.rest_matrices());
    if let Some(child) = joints.get(joint + 1).filter(|next| next.parent == Some(joint)) {
        return child.rest.translation;
    }
    let above = joints[joint].parent.map_or(Vec3A::ZERO, |parent| rest[parent].translation);
    let onward = (rest[joint].translation - above).normalize_or_zero() * VRM0_TAIL;
    let tail = rest[joint].inverse().transform_vector3(onward.into());
    if tail.is_finite() { tail } else { Vec3::ZERO }
}

/// Reads a joint's spring settings. `stiffness` is the key of its stiffness, which differs between versions.
fn settings(joint: usize, source: &Value, stiffness: &str) -> Result<SpringJoint> {
    let down = fields::vector(source, "gravityDir", Vec3::NEG_Y)?.normalize_or_zero();
    Ok(SpringJoint {
        joint,
        radius: fields::number(source, "hitRadius", 0.0)?.max(0.0),
        stiffness: fields::number(source, stiffness, 1.0)?.max(0.0),
        gravity: down * fields::number(source, "gravityPower", 0.0)?,
        drag: fields::number(source, "dragForce", 0.5)?.clamp(0.0, 1.0),
    })
}

/// The shapes that spring bones collide with, and the groups by which springs name them.
#[derive(Default)]
struct Colliders {
    all: Vec<Collider>,
    /// Each group's indices into `all`. A damaged group is empty, so that the others keep their numbers.
    groups: Vec<Vec<usize>>,
}

impl Colliders {
    /// Reads VRM 0.x's colliders, where each group is spheres on one node.
    fn of_secondary_animation(vrm: &Vrm, root: &Value, warnings: &mut Warnings) -> Result<Self> {
        let mut colliders = Self::default();
        for (index, group) in fields::list(root, "colliderGroups")?.iter().enumerate() {
            let sphere = |source| Ok(Collider { joint: vrm.joint(&group["node"])?, shape: capsule(source, "offset")? });
            let spheres: Result<Vec<_>> = fields::list(group, "colliders").and_then(|l| l.iter().map(sphere).collect());
            let first = colliders.all.len();
            colliders
                .all
                .extend(or_warn(spheres, format_args!("collider group {index}"), warnings).unwrap_or_default());
            colliders.groups.push((first..colliders.all.len()).collect());
        }
        Ok(colliders)
    }

    /// Reads `VRMC_springBone`'s colliders and their groups.
    fn of_spring_bone(vrm: &Vrm, root: &Value, warnings: &mut Warnings) -> Result<Self> {
        let mut colliders = Self::default();
        let mut indices = Vec::new();
        for (index, source) in fields::list(root, "colliders")?.iter().enumerate() {
            let collider = shape(source).and_then(|shape| Ok(Collider { joint: vrm.joint(&source["node"])?, shape }));
            indices.push(collider.is_ok().then_some(colliders.all.len()));
            colliders.all.extend(or_warn(collider, format_args!("collider {index}"), warnings));
        }
        for (index, group) in fields::list(root, "colliderGroups")?.iter().enumerate() {
            let index_of = |index| entry(&indices, fields::index(index, "collider")?, "collider").copied();
            let group: Result<Vec<_>> = fields::list(group, "colliders").and_then(|l| l.iter().map(index_of).collect());
            let group = or_warn(group, format_args!("collider group {index}"), warnings);
            colliders.groups.push(group.into_iter().flatten().flatten().collect());
        }
        Ok(colliders)
    }

    /// Lists every collider in the groups that a spring names, once each, in the order listed.
    fn for_spring(&self, spring: &Value, vrm: &Vrm, warnings: &mut Warnings) -> Result<Vec<usize>> {
        let mut listed = IndexSet::<usize>::new();
        for index in fields::list(spring, "colliderGroups")? {
            let group = fields::index(index, "collider group").and_then(|at| entry(&self.groups, at, "collider group"));
            let Some(group) = or_warn(group, "spring's collider group", warnings) else { continue };
            vrm.data.spend(2 * group.len())?;
            listed.extend(group);
        }
        Ok(listed.into_iter().collect())
    }
}

/// Reads a collider's shape. An extended shape is preferred to the plain one that comes with it for other readers.
fn shape(collider: &Value) -> Result<ColliderShape> {
    let extended = collider["extensions"]["VRMC_springBone_extended_collider"].get("shape");
    let shape = extended.unwrap_or(&collider["shape"]);
    match (shape.get("sphere"), shape.get("capsule"), shape.get("plane")) {
        (Some(sphere), ..) => capsule(sphere, "offset"),
        (_, Some(source), _) => capsule(source, "tail"),
        (.., Some(plane)) => {
            let normal = fields::vector(plane, "normal", Vec3::Z)?.try_normalize();
            let Some(normal) = normal else { bail!("its plane's normal has no direction") };
            Ok(ColliderShape::Plane { point: fields::vector(plane, "offset", Vec3::ZERO)?, normal })
        }
        _ => bail!("it is not a sphere, capsule or plane"),
    }
}

/// Reads a capsule whose second end is under the key `far_end`. A sphere is one with both ends at its offset.
fn capsule(source: &Value, far_end: &str) -> Result<ColliderShape> {
    Ok(ColliderShape::Capsule {
        ends: [fields::vector(source, "offset", Vec3::ZERO)?, fields::vector(source, far_end, Vec3::ZERO)?],
        radius: fields::number(source, "radius", 0.0)?.max(0.0),
        inside: source["inside"] == true,
    })
}
