//! A ragdoll as declared: a capsule, a mass and a limit for each part, fitted to a humanoid's bones and mesh.

use super::kinds::{KINDS, Kind, Limit};
use crate::error::{Error, Result, bail};
use crate::math::Bounds;
use crate::rig::{Anatomy, Model};
use glam::{Quat, Vec3};

/// Metres of thigh and shin that the physics is stable for.
const LEGS: std::ops::RangeInclusive<f32> = 0.05..=50.0;

/// A set of parts, one bit each.
pub type Parts = u32;

#[derive(Debug, PartialEq)]
pub struct RagdollDef {
    /// Parents first; the hips are the first of all.
    pub parts: Vec<Part>,
    /// Each joint that goes limp with a part, and that part. The face and hair are left to the clips.
    pub carried: Vec<(usize, usize)>,
    pub friction: f32,
    /// How fast a joint loses its speed, a second.
    pub damping: f32,
    /// Newton seconds from which a hit is a fall.
    pub topple: f32,
    /// Seconds that a hit reaction lasts.
    pub recovery: f32,
    /// Metres a second into the ground from which a touch is a crash.
    pub crash_speed: f32,
    /// Whether it pushes other ragdolls while it is animated.
    pub is_solid: bool,
}

/// Its own space is at the capsule's centre, with the axes that the character has in the T-pose. Lengths are metres.
#[derive(Debug, PartialEq)]
pub struct Part {
    pub name: &'static str,
    pub joint: usize,
    pub parent: Option<usize>,
    /// From its own space to the joint's.
    pub axes: Quat,
    /// Where the joint is.
    pub pivot: Vec3,
    /// Where the bone points.
    pub along: Vec3,
    /// Where the capsule points.
    pub lies: Vec3,
    pub radius: f32,
    /// From tip to tip.
    pub length: f32,
    /// Kilograms.
    pub mass: f32,
    pub limit: Limit,
    /// Its centre at rest, in model space.
    rest: Vec3,
    /// Its joint, likewise.
    rest_pivot: Vec3,
}

impl Part {
    /// From the centre to the middle of one rounded end.
    pub fn half(&self) -> Vec3 {
        self.lies * (self.length / 2.0 - self.radius).max(0.0)
    }
}

impl RagdollDef {
    /// Metres from the soles up to the hips, at rest.
    pub(super) fn hip_height(&self) -> f32 {
        self.parts[0].rest.y - self.parts.iter().map(|part| part.rest.y - part.radius).fold(f32::MAX, f32::min)
    }

    /// `scale` is the metres in a model unit, and `mass` the whole body's.
    pub fn new(model: &Model, scale: f32, mass: f32) -> Result<Self> {
        let anatomy = model.anatomy().map_err(|why| Error::new(format!("a ragdoll needs a humanoid, but {why}")))?;
        let leg = anatomy.leg * scale;
        if !LEGS.contains(&leg) {
            let (least, most) = LEGS.into_inner();
            bail!("a ragdoll's legs must be {least} to {most} m long, not {leg}; give the character a height");
        }
        let mut parts = parts(anatomy, scale);
        let shares: f32 = parts.iter().map(|part| part.mass).sum();
        parts.iter_mut().for_each(|part| part.mass *= mass / shares);
        let carrier = |joint| {
            let part = model.skeleton.ancestry(joint).find_map(|up| parts.iter().position(|part| part.joint == up))?;
            (parts[part].name != "head" || parts[part].joint == joint).then_some((joint, part))
        };
        let carried = (0..model.skeleton.joints().len()).filter_map(carrier).collect();
        let topple = 1.5 * mass;
        Ok(Self {
            parts,
            carried,
            friction: 0.7,
            damping: 3.0,
            topple,
            recovery: 0.8,
            crash_speed: 2.0,
            is_solid: false,
        })
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let names = || self.parts.iter().map(|part| part.name);
        names().position(|own| own == name).ok_or_else(|| Error::unknown("ragdoll part", name, names()))
    }

    pub fn mass(&self) -> f32 {
        self.parts.iter().map(|part| part.mass).sum()
    }

    fn ancestry(&self, part: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(part), |&part| self.parts[part].parent)
    }

    /// A part and all that hang from it.
    pub fn below(&self, top: usize) -> Parts {
        (0..self.parts.len()).filter(|&part| self.ancestry(part).any(|up| up == top)).map(|part| 1 << part).sum()
    }

    /// The leg or the upper body that a part belongs to.
    pub fn branch(&self, part: usize) -> Parts {
        self.ancestry(part).filter(|&up| up != 0).last().map_or(0, |top| self.below(top))
    }

    /// Kilogram square metres that a part's joint has to turn.
    pub fn load(&self, top: usize) -> f32 {
        let inertia = |part: &Part| {
            part.mass * (part.rest.distance_squared(self.parts[top].rest_pivot) + part.length * part.length / 12.0)
        };
        members(self.below(top)).map(|part| inertia(&self.parts[part])).sum()
    }
}

pub fn members(parts: Parts) -> impl Iterator<Item = usize> {
    (0..Parts::BITS as usize).filter(move |part| has(parts, *part))
}

pub fn has(parts: Parts, part: usize) -> bool {
    parts >> part & 1 == 1
}

fn kind_of(role: &str) -> Option<&'static Kind> {
    KINDS.iter().find(|kind| kind.name == role.trim_start_matches("left_").trim_start_matches("right_"))
}

fn parts(anatomy: &Anatomy, scale: f32) -> Vec<Part> {
    let bones = &anatomy.bones;
    let kinds: Vec<(usize, &Kind)> = (0..bones.len()).filter_map(|b| Some((b, kind_of(bones[b].role)?))).collect();
    let part_of = |bone: Option<usize>| {
        std::iter::successors(bone, |&bone| bones[bone].parent).find_map(|up| kinds.iter().position(|own| own.0 == up))
    };
    let owners: Vec<Option<usize>> = (0..bones.len()).map(|bone| part_of(Some(bone))).collect();
    let part = |(index, &(bone, kind)): (usize, &(usize, &Kind))| {
        let own = &bones[bone];
        let side = Vec3::new(if own.role.starts_with("right_") { -1.0 } else { 1.0 }, 1.0, 1.0);
        let local = |point: Vec3| own.to_tpose * (point - own.place);
        let flesh = (0..bones.len()).filter(|&other| owners[other] == Some(index));
        let bulk = Bounds::around(flesh.flat_map(|other| &bones[other].flesh).map(|point| local(*point)));
        let usual = [kind.usual[0] * side * anatomy.leg, kind.usual[1] * anatomy.leg];
        let [mut center, mut half] =
            if bulk.is_empty() { usual } else { [bulk.min.midpoint(bulk.max), bulk.size() / 2.0] };
        let is_end = |role: &str| kind_of(role).is_some_and(|other| Some(other.name) == kind.end);
        if let Some(end) = bones.iter().find(|other| other.parent == Some(bone) && is_end(other.role)) {
            center = local(end.place) / 2.0;
            // A little past each joint, so that a knee or an elbow has something to rest on.
            half[kind.lies] = center.length() + thickness(kind, half) / 2.0;
        }
        let radius = thickness(kind, half).clamp(0.03 * anatomy.leg, anatomy.leg);
        Part {
            name: own.role,
            joint: own.joint,
            parent: part_of(own.parent),
            axes: own.axes,
            pivot: -center * scale,
            along: kind.along * side,
            lies: Vec3::AXES[kind.lies],
            radius: radius * scale,
            length: 2.0 * half[kind.lies].max(radius) * scale,
            mass: kind.share,
            limit: kind.limit.on(side),
            rest: (own.place + own.to_tpose.inverse() * center) * scale,
            rest_pivot: own.place * scale,
        }
    };
    kinds.iter().enumerate().map(part).collect()
}

/// The radius for a box of that half size. A trunk lies on its back, and a foot stands on its sole.
fn thickness(kind: &Kind, half: Vec3) -> f32 {
    match kind.name {
        "hips" | "spine" | "chest" => half.z,
        "foot" => half.y,
        _ => (half.element_sum() - half[kind.lies]) / 2.0,
    }
}
