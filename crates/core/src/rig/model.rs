//! Everything that one model file gives, and the lookup of its parts by name.

use super::{
    Authored, Avatar, BodyCache, Clip, Findings, Humanoid, Image, Material, Mesh, Part, Pose, RawClip, Skeleton, Skin,
    Track,
};
use crate::error::{Error, Result};
use crate::math::Bounds;
use glam::Affine3A;
use std::sync::Arc;

#[derive(Debug)]
pub struct Model {
    pub skeleton: Skeleton,
    pub humanoid: Humanoid,
    pub takes: Vec<RawClip>,
    pub parts: Vec<Part>,
    /// The parts that the file hides, such as collision meshes and spare outfits.
    pub hidden_parts: Vec<usize>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    /// At rest, in model space.
    pub bounds: Bounds,
    /// What was left out or replaced on import, each with what to do about it.
    pub warnings: Vec<String>,
    pub source: Source,
    pub avatar: Avatar,
    /// What [`Self::conformed`] found.
    pub findings: Findings,
    /// None where the skeleton is played as it is stored.
    pub authored: Option<Box<Authored>>,
    pub body: BodyCache,
    pub landmarks: std::sync::OnceLock<super::Landmarks>,
}

/// What the file was, for the import report.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// As in `FBX 7500, binary, Z up`.
    pub format: String,
    /// Metres in one of the file's own units, if it says. Such a model has been converted to metres.
    pub unit: Option<f64>,
    /// The format is one for motion capture, in which a take starts wherever its performer stood and faced.
    pub is_capture: bool,
}

impl Model {
    /// A model with no mesh. An importer fills in the rest, and then it is [`Self::measured`].
    pub fn new(skeleton: Skeleton, takes: Vec<RawClip>) -> Self {
        Self {
            humanoid: Humanoid::find(&skeleton),
            skeleton,
            takes,
            parts: Vec::new(),
            hidden_parts: Vec::new(),
            meshes: Vec::new(),
            skins: Vec::new(),
            materials: Vec::new(),
            images: Vec::new(),
            bounds: Bounds::EMPTY,
            warnings: Vec::new(),
            source: Source::default(),
            avatar: Avatar::default(),
            findings: Findings::default(),
            authored: None,
            body: BodyCache::default(),
            landmarks: Default::default(),
        }
    }

    pub fn measured(mut self) -> Self {
        self.measure();
        self
    }

    /// Takes its bounds, and forgets whatever was measured on an earlier skeleton.
    pub(super) fn measure(&mut self) {
        self.bounds = self.posed_bounds(self.skeleton.rest_pose(), self.skeleton.rest_matrices());
        // A clip's file may hold a head or a prop, which says nothing of the body's size.
        let body = Bounds::around(self.humanoid.roles().map(|(_, joint)| self.skeleton.rest_position(joint)));
        if self.humanoid.missing().next().is_none() && body.size().length() > 2.0 * self.bounds.size().length() {
            self.bounds = self.bounds.union(body);
        }
        (self.body, self.landmarks) = Default::default();
    }

    /// The box around every vertex, in the space of `joints`. With no mesh it is around the joints: a humanoid's alone,
    /// since its file may hold cameras too.
    pub fn posed_bounds(&self, pose: &Pose, joints: &[Affine3A]) -> Bounds {
        let bounds = Bounds::around(self.posed_vertices(pose, joints));
        let place = |joint: usize| joints[joint].translation.into();
        match self.humanoid.joint("hips") {
            _ if !bounds.is_empty() => bounds,
            Some(hips) => Bounds::around(self.skeleton.subtree(hips).into_iter().map(|(joint, _)| place(joint))),
            None => Bounds::around((0..joints.len()).map(place)),
        }
    }

    pub fn posed_vertices(&self, pose: &Pose, joints: &[Affine3A]) -> Vec<glam::Vec3> {
        let surfaces =
            self.parts.iter().flat_map(|part| self.meshes[part.mesh].surfaces.iter().map(move |s| (part, s)));
        surfaces.flat_map(|(part, surface)| surface.posed(part, &self.skins, pose, joints)).collect()
    }

    /// The parts with that name, as a node or as a mesh, or else all that hang below the joint of that name.
    pub fn parts_named(&self, name: &str) -> Result<Vec<usize>> {
        let node = |part: &Part| &self.skeleton.joints()[part.joint].name;
        let all = |is_meant: &dyn Fn(&Part) -> bool| {
            Some((0..self.parts.len()).filter(|&part| is_meant(&self.parts[part])).collect::<Vec<_>>())
                .filter(|parts| !parts.is_empty())
        };
        let below = |top| all(&|part| self.skeleton.ancestry(part.joint).any(|joint| joint == top));
        let found = all(&|part| node(part) == name).or_else(|| all(&|part| self.meshes[part.mesh].name == name));
        found
            .or_else(|| below(self.joint(name).ok()?))
            .ok_or_else(|| Error::unknown("mesh", name, self.parts.iter().map(node)))
    }

    /// The takes that are worth playing. Exporters leave an empty or still one beside the real one.
    pub fn motions(&self) -> Vec<&RawClip> {
        let keyed: Vec<&RawClip> = self.takes.iter().filter(|take| !take.tracks.is_empty()).collect();
        let moving: Vec<&RawClip> = keyed.iter().copied().filter(|take| take.tracks.iter().any(Track::moves)).collect();
        if moving.len() == 1 && keyed.len() == 2 { moving } else { keyed }
    }

    /// A joint by its name in the file or, failing that, by its humanoid role.
    pub fn joint(&self, name: &str) -> Result<usize> {
        let found = self.skeleton.find(name).or_else(|| self.humanoid.joint(name));
        found.ok_or_else(|| Error::unknown("joint", name, self.joint_names()))
    }

    /// Every name that [`Self::joint`] knows.
    pub fn joint_names(&self) -> impl Iterator<Item = &str> {
        let roles = self.humanoid.roles().map(|(role, _)| role).filter(|role| self.skeleton.find(role).is_none());
        self.skeleton.joints().iter().map(|joint| joint.name.as_str()).chain(roles.map(|role| -> &str { role }))
    }

    /// Every channel of that name: one for each mesh that has the morph, or the one that `name#2` picks.
    pub fn morphs(&self, name: &str) -> Result<Vec<usize>> {
        let morphs = self.skeleton.morphs();
        let named: Vec<usize> = (0..morphs.len())
            .filter(|&index| morphs[index].name == name || morphs[index].shared_name == name)
            .collect();
        if named.is_empty() { Err(Error::unknown("morph", name, morphs.iter().map(|m| &m.name))) } else { Ok(named) }
    }

    pub fn take(&self, name: &str) -> Result<&RawClip> {
        let names = || self.takes.iter().map(|take| &take.name);
        self.takes.iter().find(|take| take.name == name).ok_or_else(|| Error::unknown_clip(name, names()))
    }

    /// The runtime form of a take whose tracks index this model's skeleton. It is made once.
    pub fn clip(&self, take: &RawClip) -> Arc<Clip> {
        take.clip(&self.skeleton, self.bounds.size().length()).clone()
    }
}
