//! Everything that one model file gives, and the lookup of its parts by name. A model is immutable once it is
//! conformed, apart from what it measures on first use.

use super::conform::conform;
use super::retarget::Body;
use super::{
    Anatomy, Authored, Avatar, BodyCache, Clip, ClipVariant, Corrections, Findings, Humanoid, Image, Landmarks,
    Material, Mesh, Part, Pose, PreparedClip, RawClip, Role, Skeleton, SkeletonKind, Skin, Surface, Track,
};
use crate::error::{Error, Result};
use crate::math::{Bounds, Transform};
use glam::Affine3A;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::{Arc, PoisonError};

/// A skeleton with its meshes, materials and clips.
///
/// Its serde form, which leaves out what only drawing needs, is part of the pack format. A field that is added to it
/// or to any type within it needs a default.
#[derive(Debug, Serialize, Deserialize)]
pub struct Model {
    /// The skeleton that is played.
    pub skeleton: Skeleton,
    /// Which joint has which humanoid role. It may have none.
    pub humanoid: Humanoid,
    /// The file's clips, with their authored keys.
    pub raw_clips: Vec<RawClip>,
    /// The meshes as they are attached to the skeleton.
    pub parts: Vec<Part>,
    /// The parts that the file hides, such as collision meshes and spare outfits.
    pub hidden_parts: Vec<usize>,
    /// The geometry that parts index.
    #[serde(skip)]
    pub meshes: Vec<Mesh>,
    /// The skins that parts index.
    pub skins: Vec<Skin>,
    /// The materials that surfaces index.
    pub materials: Vec<Material>,
    /// The images that textures index.
    #[serde(skip)]
    pub images: Vec<Image>,
    /// The box around the model at rest, in model space.
    pub bounds: Bounds,
    /// What was left out or replaced on import, each with what to do about it.
    pub warnings: Vec<String>,
    /// What kind of file it came from.
    pub source: Source,
    /// The expressions, constraints and spring bones of a VRM. It is empty for other models.
    pub avatar: Avatar,
    /// What [`Self::conformed`] found.
    pub findings: Findings,
    /// The skeleton as the file has it, or `None` where that is the one that is played.
    pub authored: Option<Box<Authored>>,
    /// The cache behind [`Self::body`].
    #[serde(skip)]
    pub body: BodyCache,
    /// The cache behind [`Self::landmarks`].
    #[serde(skip)]
    pub landmarks: std::sync::OnceLock<Landmarks>,
}

/// What the file was, for the import report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// The format in words, as in `FBX 7500, binary, Z up`.
    pub format: String,
    /// Metres in one of the file's own units, if it says. Such a model has been converted to metres.
    pub unit: Option<f64>,
    /// The format is one for motion capture, in which a clip starts wherever its performer stood and faced.
    pub is_capture: bool,
}

impl Model {
    /// A model with no mesh. An importer fills in the rest, and then it is [`Self::measured`].
    pub fn new(skeleton: Skeleton, raw_clips: Vec<RawClip>) -> Self {
        Self {
            humanoid: Humanoid::find(&skeleton),
            skeleton,
            raw_clips,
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

    /// Measures its bounds. Call it once the meshes are in place, or after replacing the skeleton.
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
        let position = |joint: usize| joints[joint].translation.into();
        match self.humanoid.joint(Role::HIPS) {
            _ if !bounds.is_empty() => bounds,
            Some(hips) => Bounds::around(self.skeleton.subtree(hips).into_iter().map(|(joint, _)| position(joint))),
            None => Bounds::around((0..joints.len()).map(position)),
        }
    }

    /// Returns every vertex, morphed by `pose` and skinned by `joints`, in the space of `joints`.
    pub fn posed_vertices(&self, pose: &Pose, joints: &[Affine3A]) -> Vec<glam::Vec3> {
        self.surfaces().flat_map(|(part, surface)| surface.posed(part, &self.skins, pose, joints)).collect()
    }

    /// Yields every surface, with the part that shows it.
    pub(super) fn surfaces(&self) -> impl Iterator<Item = (&Part, &Surface)> {
        self.parts.iter().flat_map(|part| self.meshes[part.mesh].surfaces.iter().map(move |surface| (part, surface)))
    }

    /// Returns every joint in the bind pose, in which no mesh is bent, in the space that `root` maps model space to.
    /// Each skin's top joint is as at rest, and so is the local transform of any joint that is in no skin.
    pub fn bind_matrices(&self, root: Affine3A) -> Vec<Affine3A> {
        let mut bound = vec![None; self.skeleton.joints().len()];
        for skin in &self.skins {
            if let Some(&(top, inverse_bind)) = skin.bones.iter().min_by_key(|(joint, _)| *joint) {
                let mesh = bound[top].unwrap_or(root * self.skeleton.rest_matrices()[top]) * inverse_bind;
                skin.add_bound_joints(mesh, &mut bound);
            }
        }
        let mut matrices: Vec<Affine3A> = Vec::with_capacity(bound.len());
        for (joint, bound) in self.skeleton.joints().iter().zip(bound) {
            let parent = joint.parent.map_or(root, |parent| matrices[parent]);
            matrices.push(bound.unwrap_or(parent * joint.rest.matrix()));
        }
        matrices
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

    /// Returns the clips that are worth playing. Exporters leave an empty or still one beside the real one.
    pub fn motions(&self) -> Vec<&RawClip> {
        let keyed: Vec<&RawClip> = self.raw_clips.iter().filter(|raw| !raw.tracks.is_empty()).collect();
        let moving: Vec<&RawClip> = keyed.iter().copied().filter(|raw| raw.tracks.iter().any(Track::moves)).collect();
        if moving.len() == 1 && keyed.len() == 2 { moving } else { keyed }
    }

    /// A joint by its name in the file or, failing that, by its humanoid role.
    pub fn joint(&self, name: &str) -> Result<usize> {
        let found = self.skeleton.find(name).or_else(|| self.humanoid.joint(Role::named(name)?));
        found.ok_or_else(|| Error::unknown("joint", name, self.joint_names()))
    }

    /// Every name that [`Self::joint`] knows.
    pub fn joint_names(&self) -> impl Iterator<Item = &str> {
        let roles =
            self.humanoid.roles().map(|(role, _)| role.name()).filter(|role| self.skeleton.find(role).is_none());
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

    /// Finds one of the file's clips by name. The error lists the nearest names.
    pub fn raw_clip(&self, name: &str) -> Result<&RawClip> {
        let names = || self.raw_clips.iter().map(|raw| &raw.name);
        self.raw_clips.iter().find(|raw| raw.name == name).ok_or_else(|| Error::unknown_clip(name, names()))
    }

    /// Resamples a raw clip whose tracks index this model's skeleton. The result is cached in the raw clip.
    pub fn clip(&self, raw: &RawClip) -> Arc<Clip> {
        raw.clip(&self.skeleton, self.bounds.size().length()).clone()
    }

    /// Prepares a clip to be played in one variant. The result is cached in the raw clip. Fails if it can't be
    /// mirrored.
    pub fn prepare(&self, raw: &RawClip, variant: ClipVariant) -> Result<Arc<PreparedClip>> {
        let variant = ClipVariant { trim: variant.trim && raw.lead_in() > 0.0, ..variant };
        let mut cache = raw.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, prepared)) = cache.iter().find(|(other, _)| *other == variant) {
            return Ok(prepared.clone());
        }
        let prepared = Arc::new(PreparedClip::new(self, raw, variant)?);
        cache.push((variant, prepared.clone()));
        Ok(prepared)
    }

    /// Returns the feet and the joints at which motion is measured. They are found on the first call.
    pub fn landmarks(&self) -> &Landmarks {
        self.landmarks.get_or_init(|| Landmarks::find(self))
    }

    /// Returns the body that retargeting works on. Fails with what keeps the model from being a humanoid.
    pub fn body(&self) -> Result<&Body> {
        self.body.get(self)
    }

    /// Returns the bones and their volumes, for a ragdoll. Fails with what keeps the model from being a humanoid.
    pub fn anatomy(&self) -> Result<&Anatomy> {
        Ok(self.body()?.anatomy(self))
    }

    /// Turns the rig as its file has it into the one that is played: upright, on the floor at the origin, connected,
    /// and free of mirrored scale. Fails only where the corrections don't fit the model.
    pub fn conformed(self, corrections: &Corrections) -> Result<Self> {
        conform(self, corrections)
    }

    fn authored_for(&self, rigging: SkeletonKind) -> Option<&Authored> {
        if rigging == SkeletonKind::Authored { self.authored.as_deref() } else { None }
    }

    /// Returns the authored or the played skeleton.
    pub fn skeleton_for(&self, rigging: SkeletonKind) -> &Skeleton {
        self.authored_for(rigging).map_or(&self.skeleton, |authored| &authored.skeleton)
    }

    /// Returns the transform from the file's space to model space. It has no scale.
    pub fn placement(&self) -> Transform {
        self.authored.as_ref().map_or(Transform::IDENTITY, |authored| authored.placement)
    }

    /// Converts a pose of the played skeleton to one of the authored skeleton, with every joint at the same position in
    /// model space.
    pub fn authored_pose<'a>(&self, pose: &'a Pose) -> Cow<'a, Pose> {
        self.authored
            .as_ref()
            .map_or(Cow::Borrowed(pose), |authored| Cow::Owned(authored.restore_pose(&self.skeleton, pose)))
    }

    /// Gives a played joint's matrix back the mirror or the uneven scale that the file's own bind matrix expects.
    pub fn authored_matrix(&self, joint: usize, matrix: Affine3A) -> Affine3A {
        let factor = self.authored.as_ref().map(|authored| authored.factors[joint]);
        factor.map_or(matrix, |factor| Affine3A { matrix3: matrix.matrix3 * factor.inverse(), ..matrix })
    }

    /// Returns each joint at rest as the file has it, in model space, but with the played skeleton's scales. A played
    /// joint's matrix, times the inverse of this, is how far its vertices have moved from the file's rest pose.
    pub fn authored_rest(&self) -> Option<Vec<Affine3A>> {
        let authored = self.authored.as_ref()?;
        let rest = authored.placed.rest_matrices().iter().zip(&authored.factors);
        Some(rest.map(|(rest, factor)| Affine3A { matrix3: rest.matrix3 * *factor, ..*rest }).collect())
    }

    /// Converts a joint's inverse bind matrix from the played skeleton to either skeleton.
    pub fn bind_for(&self, rigging: SkeletonKind, joint: usize, bind: Affine3A) -> Affine3A {
        self.authored_for(rigging).map_or(bind, |authored| Affine3A::from_mat3(authored.factors[joint].into()) * bind)
    }

    /// Converts one of this model's clips back to how its file has it.
    pub fn authored_clip(&self, raw: &RawClip) -> RawClip {
        let copy = raw.with_edited_tracks(raw.tracks.clone());
        let Some(authored) = &self.authored else { return copy };
        authored.restore_clip(&self.skeleton, copy)
    }

    /// Converts a clip for the authored skeleton to one for the played skeleton.
    pub(super) fn played_clip(&self, raw: RawClip) -> RawClip {
        let Some(authored) = &self.authored else { return raw };
        authored.conform_clip(&self.skeleton, raw)
    }

    /// Returns, for each joint, whether any vertex has a weight for it.
    pub fn weighted_joints(&self) -> Vec<bool> {
        let mut is_weighted = vec![false; self.skeleton.joints().len()];
        for part in &self.parts {
            let Some(skin) = part.skin.map(|skin| &self.skins[skin]) else { continue };
            let influences = self.meshes[part.mesh].surfaces.iter().flat_map(|surface| surface.influences.iter());
            for influence in influences.filter(|influence| influence.weight > 0.0) {
                is_weighted[skin.bones[influence.bone as usize].0] = true;
            }
        }
        is_weighted
    }

    /// Returns, for each joint, the box around the vertices that it moves most, in the space of `joints`. A humanoid's
    /// rigid parts count only where they hang from the hips.
    pub(super) fn vertex_bounds(&self, pose: &Pose, joints: &[Affine3A]) -> Vec<Bounds> {
        let mut bounds = vec![Bounds::EMPTY; joints.len()];
        let hips = self.humanoid.joint(Role::HIPS);
        let is_body = |part: &&Part| {
            part.skin.is_some() || hips.is_none() || self.skeleton.ancestry(part.joint).any(|up| Some(up) == hips)
        };
        for part in self.parts.iter().filter(is_body) {
            for surface in &self.meshes[part.mesh].surfaces {
                for (vertex, point) in surface.posed(part, &self.skins, pose, joints).into_iter().enumerate() {
                    let joint = self.heaviest_joint(part, surface, vertex).unwrap_or(part.joint);
                    bounds[joint] = bounds[joint].union(Bounds { min: point, max: point });
                }
            }
        }
        bounds
    }

    /// Returns the joint that moves a vertex most, or `None` on a rigid surface.
    pub(super) fn heaviest_joint(&self, part: &Part, surface: &Surface, vertex: usize) -> Option<usize> {
        let count = surface.influences_per_vertex;
        let heaviest =
            surface.influences[vertex * count..][..count].iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
        Some(self.skins[part.skin?].bones[heaviest.bone as usize].0)
    }
}
