//! Eyes that move through range maps: a VRM's, and any that move by morphs.
//!
//! Every array of four here is for looking to the character's left, to its right, up and down.

use super::{FaceMorphs, FaceShape, apply_shape, morphs_in};
use crate::math::Portable;
use crate::rig::{CharacterSpace, Drive, Model, Pose, RangeMap, Role};
use glam::{Quat, Vec2, Vec3};

/// Degrees that eyes turn when a morph for looking is at 1, where the model does not say.
pub(super) const FULL_GAZE: f32 = 25.0;
/// The axis in character space that an eye turns about for each direction.
const AXES: [Vec3; 4] = [Vec3::Y, Vec3::NEG_Y, Vec3::NEG_X, Vec3::X];

/// How a model's eyes move.
#[derive(Clone, Debug)]
pub enum Eyes {
    /// The eyes are joints that rotate.
    Joints(Vec<EyeJoint>),
    /// The eyes move by a face shape for each direction, with the map from degrees to its weight.
    Morphs(Box<[(FaceShape, RangeMap); 4]>),
}

/// One eye that rotates.
#[derive(Clone, Debug)]
pub struct EyeJoint {
    /// The joint's index in the skeleton.
    pub joint: usize,
    /// The axis in the joint's space that it turns about for each direction.
    axes: [Vec3; 4],
    /// The map from the target's angle to the eye's for each direction. It is None for an eye that may aim straight at
    /// its target.
    ranges: Option<[RangeMap; 4]>,
}

impl Eyes {
    /// Finds a model's eyes. It takes the eye joints, unless there are none or the model says that its eyes move by
    /// expressions.
    pub fn of(model: &Model) -> Option<Self> {
        let stated = model.avatar.look_at.as_ref();
        let (of_morphs, of_joints) = match stated {
            Some(ranges) if ranges.by_expressions => (stated, None),
            _ => (None, stated),
        };
        let eye = |role: Role| {
            let joint = model.humanoid.joint(role)?;
            let ranges = of_joints.map(|look_at| {
                let [left, right] = if role == Role::LEFT_EYE {
                    [&look_at.outer, &look_at.inner]
                } else {
                    [&look_at.inner, &look_at.outer]
                };
                [left, right, &look_at.up, &look_at.down].map(RangeMap::clone)
            });
            Some(EyeJoint {
                joint,
                axes: AXES.map(|axis| CharacterSpace { model, scale: 1.0 }.in_joint(joint, axis)),
                ranges,
            })
        };
        let joints: Vec<EyeJoint> = [Role::LEFT_EYE, Role::RIGHT_EYE].into_iter().filter_map(eye).collect();
        let gazes = FaceMorphs::of(model).gazes();
        if gazes.iter().all(Vec::is_empty) || (of_morphs.is_none() && !joints.is_empty()) {
            return (!joints.is_empty()).then_some(Self::Joints(joints));
        }
        let linear = RangeMap::linear(FULL_GAZE, 1.0);
        let ranges =
            of_morphs.map_or([&linear; 4], |look_at| [&look_at.outer, &look_at.outer, &look_at.up, &look_at.down]);
        Some(Self::Morphs(Box::new(std::array::from_fn(|direction| {
            (gazes[direction].clone(), ranges[direction].clone())
        }))))
    }

    /// Whether [`Self::look`] moves them. Otherwise they are joints that are aimed one by one.
    pub fn have_ranges(&self) -> bool {
        match self {
            Self::Joints(eyes) => eyes.iter().all(|eye| eye.ranges.is_some()),
            Self::Morphs(_) => true,
        }
    }

    /// Returns the face shape that turns the eyes by one degree, for each direction.
    pub fn per_degree(&self) -> [FaceShape; 4] {
        std::array::from_fn(|direction| match self {
            Self::Joints(eyes) => eyes.iter().map(|eye| (eye.drive(direction), 1.0)).collect(),
            Self::Morphs(morphs) => {
                morphs[direction].0.iter().map(|(drive, amount)| (*drive, amount / FULL_GAZE)).collect()
            }
        })
    }

    /// Follows a target that lies `angles` degrees to the face's left and above it, replacing what was animated.
    pub fn look(&self, angles: Vec2, weight: f32, model: &Model, pose: &mut Pose) {
        match self {
            Self::Joints(eyes) => {
                for eye in eyes {
                    let Some(ranges) = &eye.ranges else { continue };
                    let turned = eye.turned(
                        model,
                        by_direction(angles).map(|(direction, degrees)| (direction, ranges[direction].map(degrees))),
                    );
                    pose.set_rotation(eye.joint, pose.rotation(eye.joint).lerp(turned, weight));
                }
            }
            Self::Morphs(morphs) => {
                for morph in morphs.iter().flat_map(|(shape, _)| morphs_in(shape)) {
                    pose.set_morph(morph, pose.morph(morph) * (1.0 - weight));
                }
                for (direction, degrees) in by_direction(angles) {
                    let (shape, range) = &morphs[direction];
                    apply_shape(shape, range.map(degrees).clamp(0.0, 1.0) * weight, pose);
                }
            }
        }
    }

    /// Returns how far eye joints are turned sideways and up or down, each as a direction's index and degrees.
    pub(super) fn joint_angles(&self, model: &Model, pose: &Pose) -> Option<[(usize, f32); 2]> {
        let Self::Joints(eyes) = self else { return None };
        Some(eyes.first()?.angles(model, pose))
    }

    /// Brings eye joints that have turned past their ranges back to the edge.
    pub(super) fn clamp_to_range(&self, model: &Model, pose: &mut Pose) {
        let Self::Joints(eyes) = self else { return };
        for eye in eyes {
            let Some(ranges) = &eye.ranges else { continue };
            let angles = eye.angles(model, pose);
            let clamped =
                angles.map(|(direction, degrees)| (direction, degrees.min(ranges[direction].output_scale.abs())));
            if clamped != angles {
                pose.set_rotation(eye.joint, eye.turned(model, clamped));
            }
        }
    }
}

impl EyeJoint {
    /// Returns how far it is turned from rest, as [`Self::turned`] takes it.
    fn angles(&self, model: &Model, pose: &Pose) -> [(usize, f32); 2] {
        let (up, left) = (self.axes[0], self.axes[3]);
        let ahead = left.cross(up);
        let sight = model.skeleton.joints()[self.joint].rest.rotation.inverse() * pose.rotation(self.joint) * ahead;
        by_direction(yaw_and_pitch(Vec3::new(sight.dot(left), sight.dot(up), sight.dot(ahead))).map(f32::to_degrees))
    }

    fn drive(&self, direction: usize) -> Drive {
        Drive::Rotate { joint: self.joint, axis: self.axes[direction] }
    }

    /// Returns its local rotation after turning from rest, first sideways and then up or down. Each turn is a
    /// direction's index and degrees.
    fn turned(&self, model: &Model, turns: [(usize, f32); 2]) -> Quat {
        let [yaw, pitch] =
            turns.map(|(direction, degrees)| Quat::from_axis_angle(self.axes[direction], degrees.to_radians()));
        (model.skeleton.joints()[self.joint].rest.rotation * yaw * pitch).normalize()
    }
}

/// Returns a direction's yaw from +Z toward +X and its pitch upward, in radians.
pub fn yaw_and_pitch(direction: Vec3) -> Vec2 {
    Vec2::new(
        direction.x.portable_atan2(direction.z),
        direction.y.portable_atan2(Vec2::new(direction.x, direction.z).length()),
    )
}

/// Splits a signed yaw and pitch into two pairs of a direction's index and an unsigned angle.
fn by_direction(angles: Vec2) -> [(usize, f32); 2] {
    [0, 1].map(|axis| (2 * axis + usize::from(angles[axis] < 0.0), angles[axis].abs()))
}
