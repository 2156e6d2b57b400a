//! The shapes that springs meet, and the groups by which springs name them.

use super::{Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use glam::Vec3;
use indexmap::IndexSet;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Collider, ColliderShape};
use serde_json::Value;

#[derive(Default)]
pub struct Colliders {
    pub all: Vec<Collider>,
    /// Indices into `all`. A damaged group is empty, so that the others keep their numbers.
    groups: Vec<Vec<usize>>,
}

impl Colliders {
    /// VRM 0.x: each group is spheres on one node.
    pub fn of_secondary_animation(vrm: &Vrm, root: &Value, warnings: &mut Warnings) -> Result<Self> {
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

    pub fn of_spring_bone(vrm: &Vrm, root: &Value, warnings: &mut Warnings) -> Result<Self> {
        let mut colliders = Self::default();
        let mut places = Vec::new();
        for (index, source) in fields::list(root, "colliders")?.iter().enumerate() {
            let collider = shape(source).and_then(|shape| Ok(Collider { joint: vrm.joint(&source["node"])?, shape }));
            places.push(collider.is_ok().then_some(colliders.all.len()));
            colliders.all.extend(or_warn(collider, format_args!("collider {index}"), warnings));
        }
        for (index, group) in fields::list(root, "colliderGroups")?.iter().enumerate() {
            let place = |index| entry(&places, fields::index(index, "collider")?, "collider").copied();
            let group: Result<Vec<_>> = fields::list(group, "colliders").and_then(|l| l.iter().map(place).collect());
            let group = or_warn(group, format_args!("collider group {index}"), warnings);
            colliders.groups.push(group.into_iter().flatten().flatten().collect());
        }
        Ok(colliders)
    }

    /// Every collider in the groups that a spring names, once, in the order listed.
    pub fn met_by(&self, spring: &Value, vrm: &Vrm, warnings: &mut Warnings) -> Result<Vec<usize>> {
        let mut met = IndexSet::<usize>::new();
        for index in fields::list(spring, "colliderGroups")? {
            let group = fields::index(index, "collider group").and_then(|at| entry(&self.groups, at, "collider group"));
            let Some(group) = or_warn(group, "spring's collider group", warnings) else { continue };
            vrm.data.spend(2 * group.len())?;
            met.extend(group);
        }
        Ok(met.into_iter().collect())
    }
}

/// An extended shape comes with a plain one for readers that lack it.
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

fn capsule(source: &Value, far_end: &str) -> Result<ColliderShape> {
    Ok(ColliderShape::Capsule {
        ends: [fields::vector(source, "offset", Vec3::ZERO)?, fields::vector(source, far_end, Vec3::ZERO)?],
        radius: fields::number(source, "radius", 0.0)?.max(0.0),
        inside: source["inside"] == true,
    })
}
