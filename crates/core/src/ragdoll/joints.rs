//! The physics joints between a ragdoll's bodies: sockets with limits, muscles (joint motors) and grips.

use super::bodies::BodyState;
use super::def::{PartLimit, RagdollPart};
use crate::math::{Portable, twist_about};
use glam::{Quat, Vec3};
use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis, MotorModel, Pose};

const ANGULAR_AXES: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
const LINEAR_AXES: [JointAxis; 3] = [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ];
/// The natural frequency of a muscle at full strength, in radians a second.
const MUSCLE_RATE: f32 = 24.0;
const MUSCLE_DAMPING_RATIO: f32 = 0.7;
/// The natural frequency with which a grip pulls the whole body in, in radians a second.
const GRIP_RATE: f32 = 30.0;
/// The most that a grip accelerates the whole body, in metres a second squared. Past that the body trails behind, and
/// nothing is torn apart.
const MAX_GRIP_ACCELERATION: f32 = 30.0;

/// Joins a part to its parent as they stand now. A limit that the pose is already past is widened, so that nothing
/// snaps.
pub fn socket(part: &RagdollPart, parent: &BodyState, child: &BodyState) -> GenericJoint {
    let relative = parent.rotation.inverse() * child.rotation;
    let mut joint;
    let (parent_frame, child_frame) = match part.limit {
        PartLimit::Hinge { axis, bend: [least, most] } => {
            let bone = relative * part.bone_axis;
            let angle = axis.dot(part.bone_axis.cross(bone)).portable_atan2(part.bone_axis.dot(bone));
            joint = GenericJoint::new(JointAxesMask::LOCKED_REVOLUTE_AXES);
            joint.set_limits(JointAxis::AngX, [least.to_radians().min(angle), most.to_radians().max(angle)]);
            // Whatever of the pose is off the hinge, such as a forearm's roll, is kept.
            let frame = Quat::from_rotation_arc(Vec3::X, axis);
            (frame, relative.inverse() * frame * Quat::from_rotation_x(angle))
        }
        PartLimit::Cone { middle, swing, twist } => {
            let child_frame = Quat::from_rotation_arc(Vec3::X, part.bone_axis);
            let parent_frame = Quat::from_rotation_arc(part.bone_axis, middle) * child_frame;
            let deviation = parent_frame.inverse() * relative * child_frame;
            let (roll, twist) = (twist_about(deviation, Vec3::X), twist.to_radians());
            let swing = swing.to_radians().max(middle.angle_between(relative * part.bone_axis));
            joint = GenericJoint::new(JointAxesMask::LOCKED_SPHERICAL_AXES);
            joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
            joint.set_limits(JointAxis::AngX, [roll.min(-twist), roll.max(twist)]);
            joint.set_limits(JointAxis::AngY, [-swing, swing]).set_limits(JointAxis::AngZ, [-swing, swing]);
            (parent_frame, child_frame)
        }
    };
    let anchor = parent.rotation.inverse() * (child.point(part.pivot) - parent.center);
    joint.set_local_frame1(Pose::from_parts(anchor, parent_frame.normalize()));
    *joint.set_local_frame2(Pose::from_parts(part.pivot, child_frame.normalize())).set_contacts_enabled(false)
}

/// Makes a motor that turns a part toward its animated rotation on its parent. With no strength it only damps.
///
/// `inertia` is what the joint has to turn, and `parent` and `child` are the two bodies as the clips have them.
pub fn muscle(inertia: f32, strength: f32, damping: f32, parent: &BodyState, child: &BodyState) -> GenericJoint {
    let rate = MUSCLE_RATE * strength;
    let active = 2.0 * MUSCLE_DAMPING_RATIO * rate;
    let mut joint = GenericJoint::new(JointAxesMask::empty());
    let mut spin = Vec3::ZERO;
    if strength > 0.0 {
        joint.set_local_frame1(Pose::from_parts(Vec3::ZERO, (parent.rotation.inverse() * child.rotation).normalize()));
        spin =
            child.rotation.inverse() * (child.angular_velocity - parent.angular_velocity) * active / (active + damping);
    }
    for (axis, spin) in ANGULAR_AXES.into_iter().zip(spin.to_array()) {
        joint.set_motor_model(axis, MotorModel::ForceBased);
        joint.set_motor(axis, 0.0, spin, inertia * rate * rate, inertia * (active + damping));
    }
    *joint.set_contacts_enabled(false)
}

/// Makes a motor that pulls a part's joint to a moving point in the world. `mass` is the whole body's.
pub fn grip(part: &RagdollPart, mass: f32, point: Vec3, velocity: Vec3) -> GenericJoint {
    let mut joint = GenericJoint::new(JointAxesMask::empty());
    for (axis, speed) in LINEAR_AXES.into_iter().zip(velocity.to_array()) {
        joint.set_motor_model(axis, MotorModel::ForceBased).set_motor_max_force(axis, mass * MAX_GRIP_ACCELERATION);
        joint.set_motor(axis, 0.0, speed, mass * GRIP_RATE * GRIP_RATE, mass * 2.0 * GRIP_RATE);
    }
    *joint.set_local_anchor1(point).set_local_anchor2(part.pivot)
}
