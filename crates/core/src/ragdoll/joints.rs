//! The joints between a ragdoll's bodies: limits, muscles and grips.

use super::kinds::Limit;
use super::plan::Part;
use super::posing::Moving;
use crate::math::twist_about;
use glam::{Quat, Vec3};
use rapier3d::prelude::{GenericJoint, JointAxesMask, JointAxis, MotorModel, Pose};

const TURNS: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];
const SLIDES: [JointAxis; 3] = [JointAxis::LinX, JointAxis::LinY, JointAxis::LinZ];
/// Radians a second at which a muscle of full strength springs back.
const MUSCLE_RATE: f32 = 24.0;
const MUSCLE_DAMPING_RATIO: f32 = 0.7;
/// Radians a second at which a grip pulls the whole body in.
const GRIP_RATE: f32 = 30.0;
/// Metres a second squared that a grip can give the whole body. Past that it trails, and tears nothing apart.
const GRIP_PULL: f32 = 30.0;

/// Joins a part to its parent as they stand. A limit that the pose is already past is widened, so nothing snaps.
pub fn socket(part: &Part, parent: &Moving, own: &Moving) -> GenericJoint {
    let relative = parent.rotation.inverse() * own.rotation;
    let mut joint;
    let (above, below) = match part.limit {
        Limit::Hinge { axis, bend: [least, most] } => {
            let bone = relative * part.along;
            let angle = axis.dot(part.along.cross(bone)).atan2(part.along.dot(bone));
            joint = GenericJoint::new(JointAxesMask::LOCKED_REVOLUTE_AXES);
            joint.set_limits(JointAxis::AngX, [least.to_radians().min(angle), most.to_radians().max(angle)]);
            // Whatever of the pose is off the hinge, such as a forearm's roll, is kept.
            let frame = Quat::from_rotation_arc(Vec3::X, axis);
            (frame, relative.inverse() * frame * Quat::from_rotation_x(angle))
        }
        Limit::Cone { middle, swing, twist } => {
            let below = Quat::from_rotation_arc(Vec3::X, part.along);
            let above = Quat::from_rotation_arc(part.along, middle) * below;
            let off = above.inverse() * relative * below;
            let (roll, twist) = (twist_about(off, Vec3::X), twist.to_radians());
            let swing = swing.to_radians().max(middle.angle_between(relative * part.along));
            joint = GenericJoint::new(JointAxesMask::LOCKED_SPHERICAL_AXES);
            joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
            joint.set_limits(JointAxis::AngX, [roll.min(-twist), roll.max(twist)]);
            joint.set_limits(JointAxis::AngY, [-swing, swing]).set_limits(JointAxis::AngZ, [-swing, swing]);
            (above, below)
        }
    };
    let anchor = parent.rotation.inverse() * (own.point(part.pivot) - parent.center);
    joint.set_local_frame1(Pose::from_parts(anchor, above.normalize()));
    *joint.set_local_frame2(Pose::from_parts(part.pivot, below.normalize())).set_contacts_enabled(false)
}

/// Turns a `load` toward where the clips have it on its parent. With no strength it only damps.
pub fn muscle(load: f32, strength: f32, damping: f32, parent: &Moving, own: &Moving) -> GenericJoint {
    let rate = MUSCLE_RATE * strength;
    let active = 2.0 * MUSCLE_DAMPING_RATIO * rate;
    let mut joint = GenericJoint::new(JointAxesMask::empty());
    let mut spin = Vec3::ZERO;
    if strength > 0.0 {
        joint.set_local_frame1(Pose::from_parts(Vec3::ZERO, (parent.rotation.inverse() * own.rotation).normalize()));
        spin = own.rotation.inverse() * (own.spin - parent.spin) * active / (active + damping);
    }
    for (axis, spin) in TURNS.into_iter().zip(spin.to_array()) {
        joint.set_motor_model(axis, MotorModel::ForceBased);
        joint.set_motor(axis, 0.0, spin, load * rate * rate, load * (active + damping));
    }
    *joint.set_contacts_enabled(false)
}

/// Pulls a part's joint to a moving point in the world. `mass` is the whole body's.
pub fn grip(part: &Part, mass: f32, point: Vec3, velocity: Vec3) -> GenericJoint {
    let mut joint = GenericJoint::new(JointAxesMask::empty());
    for (axis, speed) in SLIDES.into_iter().zip(velocity.to_array()) {
        joint.set_motor_model(axis, MotorModel::ForceBased).set_motor_max_force(axis, mass * GRIP_PULL);
        joint.set_motor(axis, 0.0, speed, mass * GRIP_RATE * GRIP_RATE, mass * 2.0 * GRIP_RATE);
    }
    *joint.set_local_anchor1(point).set_local_anchor2(part.pivot)
}
