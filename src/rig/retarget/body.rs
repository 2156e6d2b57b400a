//! A humanoid as retargeting sees it: its bones, each with the turn from rest to the shared T-pose.

use super::bulk::Bulk;
use super::neutral::Neutral;
use super::soles::Soles;
use super::tpose;
use crate::error::{Result, bail};
use crate::rig::{Humanoid, Model};
use glam::{Mat3, Mat3A, Quat, Vec3};
use std::sync::OnceLock;

/// The cosine of the angle between trunk and legs past which a rest pose is a beast's.
const ON_ALL_FOURS: f32 = -0.5;

#[derive(Debug, Default)]
pub struct BodyCache(OnceLock<Result<Body>>);

#[derive(Debug)]
pub struct Body {
    /// Parents first; the hips are the first of all.
    pub(super) bones: Vec<Bone>,
    /// From character space to model space, as clips play.
    pub(super) facing: Quat,
    /// Thigh plus shin, in model units.
    pub(super) leg: f32,
    pub(super) soles: Soles,
    pub(super) bulk: Bulk,
    /// What "at rest" means here.
    pub(super) neutral: Neutral,
    pub(super) anatomy: OnceLock<super::Anatomy>,
}

#[derive(Debug)]
pub(super) struct Bone {
    pub role: &'static str,
    pub joint: usize,
    /// The nearest role toward the hips. Its joint need not be an ancestor.
    pub parent: Option<usize>,
    /// At rest, in model space.
    pub place: Vec3,
    /// Takes a direction on this bone from model space at rest to character space in the T-pose.
    pub to_tpose: Quat,
}

impl Model {
    /// Fails with what keeps the model from being a humanoid.
    pub fn body(&self) -> Result<&Body> {
        self.body.0.get_or_init(|| Body::of(self)).as_ref().map_err(Clone::clone)
    }
}

impl Body {
    fn of(model: &Model) -> Result<Self> {
        let missing: Vec<&str> = model.humanoid.missing().collect();
        if !missing.is_empty() {
            bail!("no joint was found for {}", missing.join(", "));
        }
        let facing = model.humanoid.facing();
        let neutral = Neutral::of(model);
        let mut body = Self {
            bones: bones(model, &neutral),
            facing,
            leg: 0.0,
            soles: Soles::default(),
            bulk: Bulk::default(),
            neutral,
            anatomy: OnceLock::new(),
        };
        let [thighs, knees, shoulders] = ["upper_leg", "lower_leg", "upper_arm"].map(|role| body.middle(role));
        let up = (shoulders - thighs).normalize_or_zero();
        if up.dot((knees - thighs).normalize_or_zero()) > ON_ALL_FOURS {
            bail!("it does not stand on two legs at rest");
        }
        body.leg = body.leg_length();
        let standing = if up.y > 0.75 { facing.inverse() } else { body.stood_up(up) };
        tpose::align(&mut body, model, standing);
        body.soles = Soles::find(&body, model, up.y > 0.75);
        body.bulk = Bulk::find(&body, model);
        Ok(body)
    }

    /// Whether its rest pose shows where the floor of its clips is.
    pub fn rests_on_floor(&self) -> bool {
        self.soles.ground.is_some()
    }

    pub(super) fn find(&self, role: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.role == role)
    }

    pub(super) fn sides(&self, role: &str) -> [Option<usize>; 2] {
        ["left", "right"].map(|side| self.find(&format!("{side}_{role}")))
    }

    /// Between the left and the right one, at rest.
    pub(super) fn middle(&self, role: &str) -> Vec3 {
        self.sides(role).into_iter().flatten().map(|bone| self.bones[bone].place).sum::<Vec3>() / 2.0
    }

    /// The bone at the far end of a limb's or a finger's bone.
    pub(super) fn next(&self, bone: usize) -> Option<usize> {
        let mut children = (0..self.bones.len()).filter(|&other| self.bones[other].parent == Some(bone));
        children.next().filter(|_| children.next().is_none())
    }

    /// Leg lengths from the soles up to the lowest point of the trunk, at rest.
    pub(super) fn standing_seat(&self) -> f32 {
        let places: Vec<Vec3> = self.bones.iter().map(|bone| self.bones[0].to_tpose * bone.place).collect();
        let turns = vec![Quat::IDENTITY; places.len()];
        (self.bulk.seat(&places, &turns) - self.soles.lowest(&places, &turns)) / self.leg
    }

    fn leg_length(&self) -> f32 {
        let length = |bone: usize| Some(self.bones[bone].place.distance(self.bones[self.next(bone)?].place));
        let [thighs, shins] = ["upper_leg", "lower_leg"].map(|role| self.sides(role).map(|bone| length(bone?)));
        (0..2).map(|side| thighs[side].unwrap_or(0.0) + shins[side].or(thighs[side]).unwrap_or(0.0)).sum::<f32>() / 2.0
    }

    /// For a rig that lies down at rest, as one exported with Z up does.
    fn stood_up(&self, up: Vec3) -> Quat {
        let [left, right] = self.sides("upper_arm").map(|bone| bone.map_or(Vec3::ZERO, |bone| self.bones[bone].place));
        let nearest_axis = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).find(|axis| axis.dot(up) > 0.95);
        let up = nearest_axis.unwrap_or(up);
        let across = (left - right).reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        Quat::from_mat3(&Mat3::from_cols(across, up, across.cross(up))).inverse()
    }
}

fn bones(model: &Model, neutral: &Neutral) -> Vec<Bone> {
    let mut bones: Vec<Bone> = Vec::new();
    for (role, joint) in Humanoid::all_roles().filter_map(|role| Some((role, model.humanoid.joint(role)?))) {
        let mut above = std::iter::successors(Humanoid::parent_role(role), |role| Humanoid::parent_role(role));
        let parent = above.find_map(|role| bones.iter().position(|bone| bone.role == role));
        let place = neutral.place(joint);
        bones.push(Bone { role, joint, parent, place, to_tpose: Quat::IDENTITY });
    }
    bones
}

/// The rotation in a matrix that does not mirror, whatever its scale.
pub(super) fn rotation_in(matrix: Mat3A) -> Quat {
    let x = matrix.x_axis.normalize_or_zero();
    let z = x.cross(matrix.y_axis).normalize_or_zero();
    let rotation = Quat::from_mat3a(&Mat3A::from_cols(x, z.cross(x), z));
    if z.length_squared() > 0.5 && rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY }
}
