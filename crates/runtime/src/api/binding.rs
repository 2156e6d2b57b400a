//! Drives a skeleton that an engine imported by itself, and whose names, axes, units and extra nodes may all differ.
//!
//! Bones are paired with joints by name, and the two rest poses are laid over each other. Each bone then moves from its
//! own rest pose as its joint does, so the engine's mesh bends as moonrig's does.

use super::character::{Character, LocalTransform};
use super::pairing::paired_joints;
use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3A};
use moonrig_core::error::{Error, ErrorKind, Result, bail};
use moonrig_core::math::nearest_rotation;
use moonrig_core::rig::{Follower, Model, follow};
use std::sync::Arc;

/// How far a bone may rest from its joint, as a fraction of the model's diagonal.
const TOLERANCE: f32 = 0.02;
/// An offset from a joint that is no more than this is rounding.
const ROUNDING: f32 = 1e-5;

/// One bone or node of an engine's skeleton.
#[derive(Clone, Debug, PartialEq)]
pub struct Bone {
    /// Its name in the engine. A joint's name or role matches it, whatever their letter case and punctuation.
    pub name: String,
    /// Its parent's index, which may be higher than its own.
    pub parent: Option<usize>,
    /// Its rest transform relative to its parent, as a 4 by 4 matrix in columns. Space is right-handed.
    pub rest: [f32; 16],
}

/// An engine's skeleton, ready to be posed by a character. It fits itself to the model on first use, and again after a
/// reload that changes the model.
pub struct Binding {
    bones: Vec<Bone>,
    /// The bones' indices, with each parent before its children.
    order: Vec<usize>,
    /// Each bone at rest, relative to its parent.
    rests: Vec<Affine3A>,
    /// The last model that it was fitted to, with the result.
    fit: Option<(Arc<Model>, Result<Fit>)>,
    matrices: Vec<[f32; 16]>,
    transforms: Vec<LocalTransform>,
}

struct Fit {
    /// Each bone with what it follows, parents first.
    followers: Vec<(usize, Follower)>,
    /// For each bone that has just the local transform of its joint, that joint.
    twins: Vec<Option<usize>>,
    /// Some bone is scaled unevenly, so the bones below it may need a shear, which no local transform has.
    may_shear: bool,
}

impl Binding {
    /// Fails if the bones are no tree, or a rest transform is not finite.
    pub fn new(bones: Vec<Bone>) -> Result<Self> {
        let mut children = vec![Vec::new(); bones.len()];
        let mut order = Vec::new();
        for (index, bone) in bones.iter().enumerate() {
            match bone.parent.map(|parent| children.get_mut(parent)) {
                Some(Some(siblings)) => siblings.push(index),
                Some(None) => bail!("the parent of bone '{}' is not one of the {} bones", bone.name, bones.len()),
                None => order.push(index),
            }
        }
        for next in 0..bones.len() {
            let Some(&bone) = order.get(next) else { bail!("some of the bones are their own ancestors") };
            order.append(&mut children[bone]);
        }
        let rests: Vec<Affine3A> = bones.iter().map(|bone| affine(&bone.rest)).collect();
        if let Some(bone) = rests.iter().position(|rest| !rest.is_finite()) {
            bail!("the rest transform of bone '{}' is not finite", bones[bone].name);
        }
        let transforms = rests.iter().map(decomposed).collect();
        let matrices = vec![[0.0; 16]; bones.len()];
        Ok(Self { bones, order, rests, fit: None, matrices, transforms })
    }

    /// Each bone in the world, as a 4 by 4 matrix in columns. The error says how the skeletons differ.
    pub fn world_matrices(&mut self, character: &Character) -> Result<&[[f32; 16]]> {
        let frame = Affine3A::from_scale_rotation_translation(
            glam::Vec3::splat(character.scale() as f32),
            yaw_of(character),
            glam::DVec3::from(character.position()).as_vec3(),
        );
        self.pose(character, frame, |shown| shown.root().matrix())?;
        Ok(&self.matrices)
    }

    /// Each bone relative to its parent. A top bone is relative to the character's position, yaw and scale, and a bone
    /// that has no joint stays at rest. The error says how the skeletons differ.
    pub fn local_transforms(&mut self, character: &Character) -> Result<&[LocalTransform]> {
        let unturn = yaw_of(character).inverse();
        self.pose(character, Affine3A::IDENTITY, |shown| Affine3A::from_quat(unturn * shown.root().rotation))?;
        let Some((_, Ok(Fit { followers, twins, may_shear }))) = &self.fit else { return Ok(&self.transforms) };
        character.shown(|shown| {
            let twins =
                self.transforms.iter_mut().zip(twins).filter_map(|(transform, joint)| Some((transform, (*joint)?)));
            twins.for_each(|(transform, joint)| *transform = LocalTransform::of(shown.pose.joint(joint)));
        });
        for &(bone, follower) in followers.iter().filter(|(bone, _)| twins[*bone].is_none()) {
            let parent = self.bones[bone].parent.map_or(Affine3A::IDENTITY, |parent| affine(&self.matrices[parent]));
            let local =
                matches!(follower, Follower::Joint { .. }).then(|| parent.inverse() * affine(&self.matrices[bone]));
            // A bone under one that is scaled to nothing has no transform of its own, and keeps its last.
            if let Some(local) = local.filter(Affine3A::is_finite) {
                self.transforms[bone] = decomposed(&local);
            }
            // Its children start from where the engine will have it, so that they at least are in their places.
            if *may_shear {
                let LocalTransform { translation, rotation, scale } = self.transforms[bone];
                let local =
                    Mat4::from_scale_rotation_translation(scale.into(), Quat::from_array(rotation), translation.into());
                self.matrices[bone] = (Mat4::from(parent) * local).to_cols_array();
            }
        }
        Ok(&self.transforms)
    }

    /// Fills `matrices`, in a space where the character's own is `frame`, and model space is what `model_space` gives.
    fn pose(
        &mut self,
        character: &Character,
        frame: Affine3A,
        model_space: impl FnOnce(&moonrig_core::scene::Character) -> Affine3A,
    ) -> Result<()> {
        let model = character.model();
        let fit = match self.fit.take() {
            Some(fit) if Arc::ptr_eq(&fit.0, model) => fit,
            _ => (model.clone(), self.fitted_to(model).map_err(|error| mismatch(character, &error))),
        };
        let fit = self.fit.insert(fit).1.as_ref().map_err(Clone::clone)?;
        character.shown(|shown| {
            follow(&fit.followers, shown.model_joints(), [model_space(shown), frame], &mut self.matrices)
        });
        Ok(())
    }

    fn fitted_to(&self, model: &Model) -> Result<Fit> {
        let joints = paired_joints(&self.bones, &self.order, model);
        let mut is_needed = model.weighted_joints();
        model.humanoid.roles().for_each(|(_, joint)| is_needed[joint] = true);
        if !is_needed.contains(&true) {
            is_needed.fill(true);
        }
        let pairs: Vec<(usize, usize)> = joints
            .iter()
            .enumerate()
            .filter_map(|(bone, joint)| Some((bone, joint.filter(|joint| is_needed[*joint])?)))
            .collect();
        let needed = is_needed.iter().filter(|is_needed| **is_needed).count();
        let name_of = |joint: usize| &model.skeleton.joints()[joint].name;
        if 2 * pairs.len() < needed {
            let missing = (0..is_needed.len()).filter(|joint| is_needed[*joint] && !joints.contains(&Some(*joint)));
            let examples: Vec<&str> = missing.take(3).map(|joint| name_of(joint).as_str()).collect();
            bail!("it has bones for {} of {needed} joints, and none for '{}'", pairs.len(), examples.join("', '"));
        }

        let mut at_rest = self.rests.clone();
        for &bone in &self.order {
            at_rest[bone] =
                self.bones[bone].parent.map_or(Affine3A::IDENTITY, |parent| at_rest[parent]) * at_rest[bone];
        }
        // The engine has either the model's own file, or the GLB of an export, which holds the played skeleton.
        let authored = model.authored_rest();
        let played = model.skeleton.rest_matrices();
        let candidates =
            [(authored.as_deref().unwrap_or(played), model.placement().rotation), (played, model.humanoid.facing())];
        let tolerance = TOLERANCE * model.bounds.size().length();
        let mut worst = (f32::INFINITY, 0);
        for (rest, likely) in candidates {
            let points: Vec<[Vec3A; 2]> =
                pairs.iter().map(|&(bone, joint)| [at_rest[bone].translation, rest[joint].translation]).collect();
            let to_model = similarity(&points, likely);
            let gap = |bone: usize, joint: usize| {
                to_model.transform_point3a(at_rest[bone].translation).distance(rest[joint].translation)
            };
            let gaps = pairs.iter().map(|&(bone, joint)| (gap(bone, joint), joint));
            let widest = gaps.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            if widest.0 <= tolerance {
                let follower = |bone: usize| match joints[bone].filter(|joint| gap(bone, *joint) <= tolerance) {
                    Some(joint) => {
                        let offset = rest[joint].inverse() * to_model * at_rest[bone];
                        let is_needed = offset.is_finite() && !offset.abs_diff_eq(Affine3A::IDENTITY, ROUNDING);
                        Follower::Joint { joint, offset: is_needed.then(|| offset.into()) }
                    }
                    None => Follower::Parent { parent: self.bones[bone].parent, rest: self.rests[bone].into() },
                };
                let is_uneven = |rest: &Affine3A| {
                    let scale = glam::Vec3::from(decomposed(rest).scale).abs();
                    scale.max_element() > 1.001 * scale.min_element()
                };
                let followers = self.order.iter().map(|&bone| (bone, follower(bone))).collect();
                let may_shear = self.rests.iter().any(is_uneven);
                let same = |bone| {
                    if let Follower::Joint { joint, offset: None } = follower(bone) { Some(joint) } else { None }
                };
                let twin = |bone: usize| {
                    let (joint, above) = (same(bone)?, same(self.bones[bone].parent?)?);
                    (!may_shear && model.skeleton.joints()[joint].parent == Some(above)).then_some(joint)
                };
                return Ok(Fit { followers, twins: (0..self.bones.len()).map(twin).collect(), may_shear });
            }
            worst = if widest.0 < worst.0 { widest } else { worst };
        }
        bail!(
            "its bone for '{}' rests {:.1} cm from that joint, so it has another shape or rest pose",
            name_of(worst.1),
            worst.0 * 100.0
        )
    }
}

fn mismatch(character: &Character, why: &Error) -> Error {
    let cause = format!("the skeleton does not match the model of '{}': {}", character.name(), why.message());
    Error::new(cause).with_kind(ErrorKind::Invalid)
}

fn yaw_of(character: &Character) -> Quat {
    Quat::from_rotation_y((character.yaw() % 360.0).to_radians() as f32)
}

fn affine(columns: &[f32; 16]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array(columns))
}

fn decomposed(matrix: &Affine3A) -> LocalTransform {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
    LocalTransform { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
}

/// Finds the turn, uniform scale and shift that best take the first point of each pair to the second. Where the points
/// lie on a line, and so leave the turn open, it is the nearest to `likely`.
fn similarity(pairs: &[[Vec3A; 2]], likely: Quat) -> Affine3A {
    /// The pull toward the last estimate, against 1 for the points. Each round takes out most of the bias that it leaves.
    const PULL: f32 = 0.01;
    const ROUNDS: usize = 4;
    let [from, to] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<Vec3A>() / pairs.len() as f32);
    let centred = || pairs.iter().map(|pair| [pair[0] - from, pair[1] - to]);
    let [from_size, to_size] = [0, 1].map(|side| centred().map(|pair| pair[side].length_squared()).sum::<f32>().sqrt());
    let (mut rotation, mut scale) = (likely, 1.0);
    if from_size > 0.0 && to_size > 0.0 {
        let outer = |[a, b]: [Vec3A; 2]| Mat3A::from_cols(b * a.x, b * a.y, b * a.z);
        let covariance = centred().map(outer).sum::<Mat3A>() / (from_size * to_size);
        // A half turn is the one error that the pull would hold on to, so the first round has almost none.
        for pull in std::iter::once(1e-4).chain([PULL; ROUNDS]) {
            rotation = nearest_rotation(covariance + Mat3A::from_quat(rotation) * pull);
        }
        scale = to_size / from_size;
    }
    let linear = Mat3A::from_quat(rotation) * scale;
    Affine3A { matrix3: linear, translation: to - linear * from }
}
