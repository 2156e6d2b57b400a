//! A made-up biped with a keyed walk, for tests that read no file. It faces +Z, and its unit is the metre.

use super::{BodyPart, Channel, Interpolation, Joint, Model, RawClip, Role, Side, Skeleton, Track};
use crate::math::{Portable, Transform};
use glam::{Quat, Vec2, Vec3, Vec4};
use std::f32::consts::PI;

/// The length of the thigh, and of the shin.
const BONE: f32 = 0.4;
/// How far the hips are below their rest during the walk.
const CROUCH: f32 = 0.08;
/// How far a foot moves back during its stance.
const STRIDE: f32 = 0.5;
/// The fraction of the one-second cycle for which a foot is down. The left lands at 0 s, and the right at 0.5 s.
pub const STANCE: f32 = 0.6;
/// Metres a second at which the walk's feet push the ground back.
pub const WALK_SPEED: f32 = STRIDE / STANCE;
/// The height of the toes' joint above the sole.
pub const TOES_HEIGHT: f32 = 0.02;

/// Builds the biped. Its only clip is a walk in place.
pub fn model() -> Model {
    let mut joints = Vec::new();
    let mut add = |role: Role, parent: Option<usize>, translation: Vec3| {
        joints.push(Joint { name: role.to_string(), parent, rest: Transform { translation, ..Transform::IDENTITY } });
        Some(joints.len() - 1)
    };
    let hips = add(Role::HIPS, None, Vec3::Y * 0.9);
    let spine = add(Role::SPINE, hips, Vec3::Y * 0.2);
    add(Role::HEAD, spine, Vec3::Y * 0.5);
    for (side, outward) in [(Side::Left, Vec3::X), (Side::Right, Vec3::NEG_X)] {
        let upper_arm = add(BodyPart::UpperArm.on(side), spine, outward * 0.2 + Vec3::Y * 0.3);
        add(BodyPart::LowerArm.on(side), upper_arm, outward * 0.3);
        let thigh = add(BodyPart::UpperLeg.on(side), hips, outward * 0.1);
        let shin = add(BodyPart::LowerLeg.on(side), thigh, Vec3::NEG_Y * BONE);
        let foot = add(BodyPart::Foot.on(side), shin, Vec3::NEG_Y * BONE);
        add(BodyPart::Toes.on(side), foot, Vec3::new(0.0, TOES_HEIGHT - 0.1, 0.15));
    }
    let skeleton = Skeleton::new(joints, Vec::new());
    let walk = walk(&skeleton);
    Model::new(skeleton, vec![walk]).measured()
}

/// Returns how far through its cycle a leg is, from 0 at its landing to 1.
pub fn phase(side: Side, time: f32) -> f32 {
    (time + 0.5 * side as usize as f32).fract()
}

fn walk(skeleton: &Skeleton) -> RawClip {
    let times: Vec<f32> = (0..=60).map(|frame| frame as f32 / 60.0).collect();
    let mut tracks = vec![Track::constant(Channel::Translation(0), Vec4::Y * (0.9 - CROUCH))];
    for side in Side::BOTH {
        for (index, part) in BodyPart::LEG[..3].iter().enumerate() {
            let channel = Channel::Rotation(skeleton.find(part.on(side).name()).unwrap());
            let key = |time: &f32| Quat::from_rotation_x(leg_angles(phase(side, *time))[index]).into();
            let values = times.iter().map(key).collect();
            tracks.push(Track { channel, interpolation: Interpolation::Linear, times: times[..].into(), values });
        }
    }
    RawClip::new("walk".into(), tracks)
}

/// Returns the radians about +X of the thigh, the shin and the foot, which keep the sole level.
fn leg_angles(phase: f32) -> [f32; 3] {
    let stance = (phase / STANCE).min(1.0);
    let swing = ((phase - STANCE) / (1.0 - STANCE)).max(0.0);
    let ahead = STRIDE * (0.5 - stance + swing * swing * (3.0 - 2.0 * swing));
    let to_ankle = Vec2::new(2.0 * BONE - CROUCH - 0.1 * (PI * swing).portable_sin(), ahead);
    let bend = (to_ankle.length() / (2.0 * BONE)).portable_acos();
    [-to_ankle.to_angle() - bend, 2.0 * bend, to_ankle.to_angle() - bend]
}
