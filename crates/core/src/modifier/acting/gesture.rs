//! Beat gestures: a speaker brings a hand up, or both, and strikes down with it on the stressed syllables.

use super::{Prosody, loudness};
use crate::expr::Formula;
use crate::math::{DampedSpring, Ease, solve_two_bone_ik};
use crate::modifier::face::RandomTimer;
use crate::modifier::ik::{joint_transform, limb_transforms, rotate_joint};
use crate::modifier::oscillator::smooth_noise;
use crate::modifier::{Context, Modifier};
use crate::rig::Pose;
use glam::{Mat3, Quat, Vec3};

/// Where a raised hand rests: outward, up and forward from its shoulder, in arm lengths.
const READY: Vec3 = Vec3::new(0.2, -0.42, 0.54);
/// How far a beat takes it from there, likewise.
const STROKE: Vec3 = Vec3::new(0.06, -0.15, 0.06);
/// How far it wanders, likewise.
const WANDER: Vec3 = Vec3::new(0.14, 0.08, 0.05);
/// The way that its elbow points, likewise.
const ELBOW: Vec3 = Vec3::new(0.35, -0.6, -0.7);
/// Radians by which a raised forearm turns its palm up, and by which a beat flicks the wrist.
const TURNS: [f32; 2] = [0.8, 0.25];
/// The half-lives in seconds with which a hand rises or sinks, and with which it follows the stresses.
const HALF_LIVES: [f64; 2] = [0.2, 0.05];
/// The mean seconds for which a speaker keeps to one choice of hands.
const UNIT: f64 = 2.4;
/// The hands start to sink this many seconds before the line ends.
const RETRACTION: f64 = 0.3;
/// An arm is busy, as in a wave, when its clip has the hand less than the first of these arm lengths below the shoulder.
/// It is free from the second.
const HANGING: [f32; 2] = [0.55, 0.8];
/// The other hand takes over from one that IK has put on something with this weight.
const PLACED: f32 = 0.6;

/// A modifier that gestures with a humanoid's hands while it speaks.
#[derive(Debug)]
pub struct Gesture {
    /// The shoulder, the elbow and the wrist of the left arm and of the right.
    pub arms: [[usize; 3]; 2],
    /// Which of those may gesture. With `None`, any whose hand holds no prop may.
    pub uses: Option<[bool; 2]>,
    /// A factor on the size of the beats.
    pub amount: Formula,
    /// Picks the hands and their drift. The same seed gives the same gestures.
    pub seed: u64,
}

/// The playback state of a [`Gesture`].
#[derive(Clone, Debug, Default)]
pub struct GestureState {
    prosody: Prosody,
    units: RandomTimer,
    /// How far each hand is up, from 0 to 1.
    raised: [DampedSpring; 2],
    beat: DampedSpring,
    /// Seconds since it started.
    time: f64,
}

impl Modifier for Gesture {
    type State = GestureState;

    fn apply(&self, state: &mut GestureState, pose: &mut Pose, cx: &mut Context) {
        state.time += cx.dt;
        state.prosody.follow(loudness(cx.voice), cx.dt);
        state.beat.follow(state.prosody.stress().clamp(-0.7, 1.0), HALF_LIVES[1], cx.dt);
        let is_speaking = cx.voice.is_some_and(|voice| voice.sound.duration() - voice.position > RETRACTION)
            && state.prosody.speaking() > 0.1;
        if is_speaking {
            state.units.advance(self.seed, UNIT, cx.dt);
        }
        let placed = self.arms.map(|[.., wrist]| {
            cx.placed_arms.iter().filter(|arm| arm.joints[2] == wrist).map(|arm| arm.weight).fold(0.0, f32::max)
        });
        let uses = self.uses.unwrap_or_else(|| [0, 1].map(|side| !self.holds_prop(side, cx)));
        let is_free = [0, 1].map(|side| uses[side] && placed[side] < PLACED);
        // The right hand leads, as it does for most people.
        let choice = state.units.random(self.seed, 1);
        let is_chosen = [choice < 0.0 || !is_free[1], choice > -0.6 || !is_free[0]];
        for (side, is_chosen) in is_chosen.into_iter().enumerate() {
            let is_up = is_speaking && is_free[side] && is_chosen;
            state.raised[side].follow(f64::from(u8::from(is_up)), HALF_LIVES[0], cx.dt);
            let raised = state.raised[side].value.clamp(0.0, 1.0) as f32 * cx.weight * (1.0 - placed[side]);
            if raised > 1e-4 {
                self.pose_arm(side, raised, state, pose, cx);
            }
        }
    }
}

impl Gesture {
    fn holds_prop(&self, side: usize, cx: &Context) -> bool {
        let mut carriers = cx.laden_joints.iter().flat_map(|joint| cx.model.skeleton.ancestry(*joint));
        carriers.any(|joint| joint == self.arms[side][2])
    }

    fn pose_arm(&self, side: usize, raised: f32, state: &GestureState, pose: &mut Pose, cx: &Context) {
        let joints = self.arms[side];
        let [top, hinge, end] = limb_transforms(pose, cx, joints);
        let points @ [shoulder, elbow, wrist] = [top, hinge, end].map(|joint| joint.translation);
        let length = shoulder.distance(elbow) + elbow.distance(wrist);
        let other = joint_transform(pose, cx, Some(self.arms[1 - side][0])).translation;
        let Some(outward) = (shoulder - other).with_y(0.0).try_normalize() else { return };
        let leftward = if side == 0 { 1.0 } else { -1.0 };
        let axes = Mat3::from_cols(outward, Vec3::Y, outward.cross(Vec3::Y) * leftward);
        let weight =
            raised * Ease::Smooth.apply(((shoulder - wrist).y / length - HANGING[0]) / (HANGING[1] - HANGING[0]));

        let beat = (state.beat.value * self.amount.number(cx.scope).clamp(0.0, 3.0)) as f32;
        let noise = |axis: u64| smooth_noise(self.seed ^ (3 * side as u64 + axis), 0.6 * state.time) as f32;
        let place = READY + STROKE * beat + WANDER * Vec3::from([1, 2, 3].map(noise));
        // A hanging arm is all but straight, so its elbow is taken to point back.
        let bend = (elbow - shoulder).reject_from(wrist - shoulder) / length - 0.05 * axes.z_axis;
        let [upper, lower] = solve_two_bone_ik(points, shoulder + axes * place * length, bend, axes * ELBOW);
        let [upper, flexion] = [upper, upper.conjugate() * lower].map(|turn| Quat::IDENTITY.lerp(turn, weight));
        let lower = upper * flexion;
        let forearm = (lower * (wrist - elbow)).normalize_or_zero();
        let roll = Quat::from_scaled_axis(forearm * -leftward * TURNS[0] * weight);
        rotate_joint(pose, joints[0], top.rotation, upper);
        rotate_joint(pose, joints[1], hinge.rotation, upper.conjugate() * roll * lower);
        let flick = Quat::from_scaled_axis(Vec3::Y.cross(forearm) * TURNS[1] * beat * weight);
        rotate_joint(pose, joints[2], roll * lower * end.rotation, flick);
    }
}
