//! Twist joints, which spread a limb's roll along it so that the skin does not wring at one place.

use super::body::Body;
use super::tpose::aim;
use crate::math::{share_along, twist_about};
use crate::rig::Model;
use glam::{Quat, Vec3};

pub(super) struct Twist {
    pub joint: usize,
    /// The bone that it lies along.
    pub bone: usize,
    /// The two bones between which the roll is measured, nearer the hips first.
    between: [usize; 2],
    /// Along the bone, in the T-pose.
    axis: Vec3,
    /// How much of that roll it adds to its bone's turn.
    share: f32,
}

impl Twist {
    pub fn find_all(body: &Body, model: &Model) -> Vec<Self> {
        let limbs = ["upper_arm", "lower_arm", "upper_leg", "lower_leg"].into_iter().flat_map(|role| body.sides(role));
        limbs.flatten().flat_map(|bone| Self::along(body, model, bone)).flatten().collect()
    }

    fn along(body: &Body, model: &Model, bone: usize) -> Option<Vec<Self>> {
        let (skeleton, next) = (&model.skeleton, body.next(bone)?);
        let (own, end, axis) = (&body.bones[bone], &body.bones[next], aim(body.bones[bone].role)?);
        let (span, is_upper, parent) = (end.place - own.place, own.role.contains("upper"), own.parent?);
        let twist = |(joint, _): (usize, usize)| {
            let name = skeleton.joints()[joint].name.to_lowercase();
            let in_chain = skeleton.ancestry(end.joint).any(|above| above == joint);
            let is_beyond = skeleton.ancestry(joint).any(|above| above == end.joint);
            let offset = model.skeleton.rest_position(joint) - own.place;
            let along = share_along(span, offset);
            let is_on_axis = offset.distance(span * along) < 0.03 * span.length();
            let twists =
                if in_chain { is_on_axis && !is_upper } else { name.contains("twist") || name.contains("roll") };
            // Near the shoulder or hip it takes back the limb's own roll; near the hand or foot it follows that.
            let (between, share) = if is_upper { ([parent, bone], 0.7 * (along - 1.0)) } else { ([bone, next], along) };
            (twists && !is_beyond).then_some(Self { joint, bone, between, axis, share })
        };
        Some(skeleton.subtree(own.joint).into_iter().skip(1).filter_map(twist).collect())
    }

    /// From the T-pose, given each bone's.
    pub fn turn(&self, turns: &[Quat]) -> Quat {
        let relative = turns[self.between[0]].inverse() * turns[self.between[1]];
        let roll = twist_about(relative, self.axis);
        turns[self.bone] * Quat::from_axis_angle(self.axis, roll * self.share)
    }
}
