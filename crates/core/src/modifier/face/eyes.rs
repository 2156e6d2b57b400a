//! Eyes that move through range maps: a VRM's, and any that move by morphs.

use super::{FaceShape, Morphs, morphs_in, strike};
use crate::rig::{CharacterSpace, Drive, Model, Pose, RangeMap};
use glam::{Quat, Vec2, Vec3};

/// Degrees that eyes turn when a morph for looking is at 1, where the model does not say.
const FULL_GAZE: f32 = 25.0;
/// What an eye turns about, in the character's space, to look to its left, to its right, up and down.
const AXES: [Vec3; 4] = [Vec3::Y, Vec3::NEG_Y, Vec3::NEG_X, Vec3::X];

/// Each array is for looking to the character's left, to its right, up and down.
#[derive(Clone, Debug)]
pub enum Eyes {
    Joints(Vec<EyeJoint>),
    Morphs(Box<[(FaceShape, RangeMap); 4]>),
}

#[derive(Clone, Debug)]
pub struct EyeJoint {
    pub joint: usize,
    /// In the joint's own space.
    axes: [Vec3; 4],
    /// None for an eye that may aim straight at its target.
    ranges: Option<[RangeMap; 4]>,
}

impl Eyes {
    /// Its eye joints, unless it has none or says that its eyes move by expressions.
    pub fn of(model: &Model) -> Option<Self> {
        let stated = model.avatar.look_at.as_ref();
        let (of_morphs, of_joints) = match stated {
            Some(ranges) if ranges.by_expressions => (stated, None),
            _ => (None, stated),
        };
        let eye = |role: &str| {
            let joint = model.humanoid.joint(role)?;
            let ranges = of_joints.map(|own| {
                let [left, right] =
                    if role == "left_eye" { [&own.outer, &own.inner] } else { [&own.inner, &own.outer] };
                [left, right, &own.up, &own.down].map(RangeMap::clone)
            });
            Some(EyeJoint {
                joint,
                axes: AXES.map(|axis| CharacterSpace { model, scale: 1.0 }.in_joint(joint, axis)),
                ranges,
            })
        };
        let joints: Vec<EyeJoint> = ["left_eye", "right_eye"].into_iter().filter_map(eye).collect();
        let gazes = Morphs::of(model).gazes();
        if gazes.iter().all(Vec::is_empty) || (of_morphs.is_none() && !joints.is_empty()) {
            return (!joints.is_empty()).then_some(Self::Joints(joints));
        }
        let plain = RangeMap::linear(FULL_GAZE, 1.0);
        let ranges = of_morphs.map_or([&plain; 4], |own| [&own.outer, &own.outer, &own.up, &own.down]);
        Some(Self::Morphs(Box::new(std::array::from_fn(|way| (gazes[way].clone(), ranges[way].clone())))))
    }

    /// Whether [`Self::look`] moves them. Otherwise they are joints that are aimed one by one.
    pub fn have_ranges(&self) -> bool {
        match self {
            Self::Joints(eyes) => eyes.iter().all(|eye| eye.ranges.is_some()),
            Self::Morphs(_) => true,
        }
    }

    /// What turns them by one degree, each way.
    pub fn per_degree(&self) -> [FaceShape; 4] {
        std::array::from_fn(|way| match self {
            Self::Joints(eyes) => eyes.iter().map(|eye| (eye.drive(way), 1.0)).collect(),
            Self::Morphs(ways) => ways[way].0.iter().map(|(drive, amount)| (*drive, amount / FULL_GAZE)).collect(),
        })
    }

    /// Follows a target that lies `angles` degrees to the face's left and above it, in place of what was animated.
    pub fn look(&self, angles: Vec2, weight: f32, model: &Model, pose: &mut Pose) {
        match self {
            Self::Joints(eyes) => {
                for eye in eyes {
                    let Some(ranges) = &eye.ranges else { continue };
                    let turned = eye.turned(model, ways(angles).map(|(way, degrees)| (way, ranges[way].map(degrees))));
                    pose.set_rotation(eye.joint, pose.rotation(eye.joint).lerp(turned, weight));
                }
            }
            Self::Morphs(morphs) => {
                for morph in morphs.iter().flat_map(|(posture, _)| morphs_in(posture)) {
                    pose.set_morph(morph, pose.morph(morph) * (1.0 - weight));
                }
                for (way, degrees) in ways(angles) {
                    let (posture, range) = &morphs[way];
                    strike(posture, range.map(degrees).clamp(0.0, 1.0) * weight, pose);
                }
            }
        }
    }

    /// Brings eye joints that have turned past their ranges back to the edge.
    pub fn hold_in_range(&self, model: &Model, pose: &mut Pose) {
        let Self::Joints(eyes) = self else { return };
        for eye in eyes {
            let Some(ranges) = &eye.ranges else { continue };
            let (up, left) = (eye.axes[0], eye.axes[3]);
            let ahead = left.cross(up);
            let sight = model.skeleton.joints()[eye.joint].rest.rotation.inverse() * pose.rotation(eye.joint) * ahead;
            let angles =
                ways(yaw_and_pitch(Vec3::new(sight.dot(left), sight.dot(up), sight.dot(ahead))).map(f32::to_degrees));
            let held = angles.map(|(way, degrees)| (way, degrees.min(ranges[way].output_scale.abs())));
            if held != angles {
                pose.set_rotation(eye.joint, eye.turned(model, held));
            }
        }
    }
}

impl EyeJoint {
    fn drive(&self, way: usize) -> Drive {
        Drive::Rotate { joint: self.joint, axis: self.axes[way] }
    }

    /// Its local rotation, some degrees sideways from rest and then some up or down.
    fn turned(&self, model: &Model, turns: [(usize, f32); 2]) -> Quat {
        let [yaw, pitch] = turns.map(|(way, degrees)| Quat::from_axis_angle(self.axes[way], degrees.to_radians()));
        (model.skeleton.joints()[self.joint].rest.rotation * yaw * pitch).normalize()
    }
}

/// Radians from +Z toward +X, and then up.
pub fn yaw_and_pitch(direction: Vec3) -> Vec2 {
    Vec2::new(direction.x.atan2(direction.z), direction.y.atan2(direction.x.hypot(direction.z)))
}

/// Signed angles as two of the four ways, each with its size.
fn ways(angles: Vec2) -> [(usize, f32); 2] {
    [0, 1].map(|axis| (2 * axis + usize::from(angles[axis] < 0.0), angles[axis].abs()))
}
