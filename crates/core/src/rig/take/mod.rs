//! A raw take, packed for motion matching: poses at 30 frames a second with the root taken out, the root's path, and
//! the times at which each foot stands.
//!
//! A take keeps every joint's rotation and the position of the hips. Its mirror image is made as it is sampled, and so
//! costs no memory. Paths and landmarks are in *leg space*: character space, with the leg's length as its unit and its
//! origin on the floor under the hips.

mod capture;
mod path;

mod blank;

pub use path::{RootFrame, RootPath};

use super::mirror::JointMirror;
use super::{LegRig, Model, Pose, RawClip, Role};
use crate::error::{Result, bail};
use crate::math::{Transform, turned};
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles, Vec4};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// A humanoid's take, ready to be searched and played.
#[derive(Debug, Serialize, Deserialize)]
pub struct Take {
    /// The frames a second of the clip that it was made of.
    pub source_rate: f64,
    /// The clip seconds at which it starts.
    start: f64,
    /// The seconds of one lap, if it is a short loop that has been laid out several times.
    period: Option<f64>,
    /// The joints that move, with the hips first.
    moving: Vec<JointMirror>,
    /// The joints that hold one rotation throughout, which is not their rest.
    held: Vec<(JointMirror, Quat)>,
    /// Each frame's rotations of the moving joints, as multiples of 1 / 32767. Neighbouring frames agree in sign.
    #[serde(with = "crate::stored")]
    rotations: Vec<[i16; 4]>,
    /// Each frame's translation of the hips.
    #[serde(with = "crate::stored")]
    hips: Vec<Vec3>,
    /// The map that mirrors such a translation.
    hips_mirror: Affine3A,
    /// The path of the root, which the poses are relative to.
    pub path: RootPath,
    /// For the left foot and the right, the spans of seconds in which it stands, in order.
    pub stances: [Vec<[f32; 2]>; 2],
}

/// The points of a pose that matching looks at, in leg space. Pairs are left, then right.
#[derive(Clone, Copy, Debug)]
pub struct BodyPoints {
    /// The middle of the thighs' joints.
    pub hips: Vec3,
    /// The ankles.
    pub ankles: [Vec3; 2],
    /// The heights of the soles.
    pub soles: Vec2,
    /// The footbases.
    pub bases: [Vec2; 2],
    /// The upper arms' joints.
    pub shoulders: [Vec3; 2],
    /// The wrists.
    pub hands: [Vec3; 2],
    /// The head's joint.
    pub head: Vec3,
    /// The unit direction in which the head faces.
    pub gaze: Vec3,
}

/// Converts between a humanoid's model space and its leg space, and finds its [`BodyPoints`].
#[derive(Clone, Debug)]
pub struct LegSpace {
    /// The transform from model space.
    from_model: Transform,
    /// The direction that the model faces, in radians about +Y from model +Z.
    pub facing: f32,
    /// The length of a leg, in model units.
    pub leg: f32,
    /// The origin, in model space.
    pub origin: Vec3,
    hips: usize,
    head: usize,
    arms: [[usize; 2]; 2],
}

impl LegSpace {
    /// Fails unless the model is a humanoid whose legs hang from its hips.
    pub fn of(model: &Model) -> Result<Self> {
        model.body().map_err(|why| why.context("motion matching needs a humanoid"))?;
        let role = |roles: &[Role]| roles.iter().find_map(|role| model.humanoid.joint(*role));
        // A rig with no hand or head has the joint before it in its place.
        let roles: [&[Role]; 6] = [
            &[Role::HIPS],
            &[Role::HEAD, Role::NECK, Role::UPPER_CHEST, Role::CHEST, Role::SPINE],
            &[Role::LEFT_UPPER_ARM],
            &[Role::RIGHT_UPPER_ARM],
            &[Role::LEFT_HAND, Role::LEFT_LOWER_ARM],
            &[Role::RIGHT_HAND, Role::RIGHT_LOWER_ARM],
        ];
        let ([Some(hips), Some(head), Some(left_arm), Some(right_arm), Some(left_hand), Some(right_hand)], Some(rig)) =
            (roles.map(role), &model.landmarks().legs)
        else {
            bail!(
                "motion matching needs a humanoid with a spine, two arms and two legs; moonrig inspect lists its roles"
            );
        };
        let hangs = |joint: usize| model.skeleton.ancestry(joint).any(|above| above == hips);
        if rig.legs.len() != 2 || !rig.legs.iter().all(|leg| hangs(leg.hip())) || !hangs(head) {
            bail!("motion matching needs a humanoid whose trunk and legs hang from its hips");
        }
        let rest = rig.read(&model.skeleton, model.skeleton.rest_pose(), &Transform::IDENTITY);
        let (origin, rotation) = (rest.hips().with_y(rig.floor), Quat::from_rotation_y(model.humanoid.turn));
        let scale = Vec3::splat(rig.length.recip());
        Ok(Self {
            from_model: Transform { translation: rotation * -origin * scale, rotation, scale },
            facing: -model.humanoid.turn,
            leg: rig.length,
            origin,
            hips,
            head,
            arms: [[left_arm, right_arm], [left_hand, right_hand]],
        })
    }

    /// Converts a direction or a velocity on the ground to model space.
    pub fn to_model(&self, vector: Vec2) -> Vec2 {
        turned(vector, self.facing) * self.leg
    }

    /// Converts a direction or a velocity on the ground from model space.
    pub fn to_legs(&self, vector: Vec2) -> Vec2 {
        turned(vector, -self.facing) / self.leg
    }

    /// Tips the trunk back by so many radians, with the head kept level, as a breath does.
    pub fn breathe(&self, model: &Model, radians: f32, pose: &mut Pose) {
        let left = turned(Vec2::X, self.facing).extend(0.0).xzy();
        for (role, angle) in [(Role::SPINE, -radians), (Role::NECK, radians)] {
            if let Some(joint) = model.humanoid.joint(role) {
                let axis = (model.skeleton.rest_rotations()[joint].inverse() * left).normalize();
                pose.set_rotation(joint, pose.rotation(joint) * Quat::from_axis_angle(axis, angle));
            }
        }
    }

    /// Finds the points of a pose. `rig` is the model's.
    pub fn points(&self, model: &Model, rig: &LegRig, pose: &Pose) -> BodyPoints {
        let posed = rig.read(&model.skeleton, pose, &self.from_model);
        let legs = [&posed.legs[0], &posed.legs[1]];
        let joint = |joint: usize| model.skeleton.transform_of(pose, &self.from_model, Some(joint));
        let [shoulders, hands] = self.arms.map(|pair| pair.map(|index| joint(index).translation));
        let head = joint(self.head);
        let ahead = model.skeleton.rest_rotations()[self.head].inverse() * self.from_model.rotation.inverse() * Vec3::Z;
        BodyPoints {
            hips: posed.hips(),
            ankles: legs.map(|leg| leg.ankle()),
            soles: legs.map(|leg| leg.sole_height()).into(),
            bases: legs.map(|leg| leg.base),
            shoulders,
            hands,
            head: head.translation,
            gaze: head.rotation * ahead,
        }
    }
}

impl BodyPoints {
    /// Returns the way that the hips and the shoulders face between them, along X and Z. It is not of unit length.
    fn facing(&self, thighs: [Vec3; 2]) -> Vec2 {
        let ahead = |[left, right]: [Vec3; 2]| (left - right).xz().normalize_or_zero().perp();
        ahead(thighs) + ahead(self.shoulders)
    }
}

impl Take {
    /// Frames a second.
    pub const RATE: f32 = 30.0;

    /// Packs a clip of `model`, or returns the take that was made of it before. Fails if it has no motion to use.
    pub fn of(model: &Model, raw: &RawClip) -> Result<Arc<Self>> {
        raw.take.get_or_init(|| capture::pack(model, raw).map(Arc::new)).clone()
    }

    /// Returns its number of frames.
    pub fn frames(&self) -> usize {
        self.hips.len()
    }

    /// Returns the runs of frames that have no cut or glitch within them.
    pub fn segments(&self) -> &[Range<usize>] {
        &self.path.segments
    }

    /// Converts its own seconds to those of the clip as it was authored.
    pub fn clip_time(&self, time: f32) -> f64 {
        self.start + self.period.map_or(time.into(), |period| f64::from(time) % period)
    }

    /// Returns the bytes that it holds.
    pub fn bytes(&self) -> usize {
        let stances: usize = self.stances.iter().map(|spans| size_of_val(&spans[..])).sum();
        let joints = size_of_val(&self.moving[..]) + size_of_val(&self.held[..]);
        size_of_val(&self.rotations[..]) + size_of_val(&self.hips[..]) + self.path.bytes() + stances + joints
    }

    /// Writes its pose at `time` seconds over `pose`, which must be at rest. The curve is a cubic B-spline,
    /// which has no jump in its acceleration, and so takes the jitter out of a capture.
    pub fn sample(&self, time: f32, is_mirrored: bool, pose: &mut Pose) {
        let last = self.frames() - 1;
        let position = (time * Self::RATE).clamp(0.0, last as f32);
        let (frame, t) = (position as usize, position.fract());
        let frames = [frame.saturating_sub(1), frame, (frame + 1).min(last), (frame + 2).min(last)];
        let weights = [
            (1.0 - t) * (1.0 - t).powi(2),
            4.0 + t * t * (3.0 * t - 6.0),
            1.0 + 3.0 * t * (1.0 + t - t * t),
            t * t * t,
        ];
        let mut put = |joint: &JointMirror, rotation: Quat| match is_mirrored {
            true => pose.set_rotation(joint.counterpart, joint.rotation(rotation)),
            false => pose.set_rotation(joint.joint, rotation),
        };
        let rows = frames.map(|frame| &self.rotations[frame * self.moving.len()..][..self.moving.len()]);
        for (index, joint) in self.moving.iter().enumerate() {
            let sum: Vec4 = rows.iter().zip(weights).map(|(row, weight)| widened(row[index]) * weight).sum();
            put(joint, Quat::from_vec4(sum.normalize_or(Vec4::W)));
        }
        for (joint, rotation) in &self.held {
            put(joint, *rotation);
        }
        let hips: Vec3 = frames.iter().zip(weights).map(|(frame, weight)| self.hips[*frame] * (weight / 6.0)).sum();
        pose.set_translation(
            self.moving[0].joint,
            if is_mirrored { self.hips_mirror.transform_point3(hips) } else { hips },
        );
    }
}

#[inline]
fn widened(rotation: [i16; 4]) -> Vec4 {
    rotation.map(f32::from).into()
}
