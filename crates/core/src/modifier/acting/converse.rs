//! Gaze and nods in a conversation. A listener looks at whoever speaks and nods in the pauses. A speaker glances away to
//! think, and looks back to hand over the turn.

use super::Prosody;
use crate::expr::Formula;
use crate::math::{DampedSpring, Ease, Portable};
use crate::modifier::face::RandomTimer;
use crate::modifier::ik::{LookAt, LookAtState};
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Pose};
use glam::{DVec3, Quat, Vec3};
use std::f64::consts::TAU;
use std::sync::Arc;

/// The half-life in seconds with which it turns to a partner, and away once there is none.
const ATTENTION_HALF_LIFE: f64 = 0.15;
/// The half-life in seconds with which its gaze goes to a new point.
const SHIFT_HALF_LIFE: f64 = 0.04;
/// The mean seconds between a speaker's glances away, and the seconds that each lasts.
const AVERSION: [f64; 2] = [2.8, 0.8];
/// A speaker looks at its partner for this many seconds before its line ends.
const HAND_OVER: f64 = 0.9;
/// The seconds that a listener's nod lasts. It dips twice.
const NOD_TIME: f64 = 0.75;
/// The most seconds that a listener goes without a nod, and the least.
const NOD_INTERVALS: [f64; 2] = [3.5, 1.6];

/// The character that another is talking with, as it was at the start of the tick.
#[derive(Clone, Debug)]
pub struct Partner {
    /// Its name.
    pub name: Arc<str>,
    /// The point between its eyes, in the world.
    pub eyes: DVec3,
    /// The loudness of its voice, from 0 to 1.
    pub loudness: f32,
    /// Seconds since either of the two last had a line.
    pub lull: f64,
}

/// A modifier that attends to the character's partner in a conversation.
#[derive(Debug)]
pub struct Converse {
    /// Turns the head and the eyes. Its own target is not used.
    pub look: LookAt,
    /// The name of the only character that it talks with, if the script has chosen one.
    pub with: Option<Arc<str>>,
    /// The head's rotation about the character's X axis.
    pub dip: Drive,
    /// How far the head dips in a listener's nod, in degrees.
    pub nod: Formula,
    /// How far a speaker glances away, in degrees.
    pub away: Formula,
    /// Picks the times and directions. The same seed gives the same motion.
    pub seed: u64,
}

/// The playback state of a [`Converse`].
#[derive(Clone, Debug, Default)]
pub struct ConverseState {
    look: LookAtState,
    /// How far it is turned to a partner, from 0 to 1.
    attention: DampedSpring,
    /// The point that it looks at, in solver space.
    gaze: Option<[DampedSpring; 3]>,
    aversions: RandomTimer,
    heard: Prosody,
    /// Seconds since its last nod began, if it has nodded.
    since_nod: Option<f64>,
    /// Seconds of its partner's speech since then.
    listened: f64,
}

impl Modifier for Converse {
    type State = ConverseState;

    fn apply(&self, state: &mut ConverseState, pose: &mut Pose, cx: &mut Context) {
        state.attention.follow(f64::from(u8::from(cx.partner.is_some())), ATTENTION_HALF_LIFE, cx.dt);
        if let Some(partner) = cx.partner {
            let point = self.point_to_look_at(state, partner, pose, cx).as_dvec3().to_array();
            let gaze = state.gaze.get_or_insert(point.map(DampedSpring::at));
            for (axis, goal) in gaze.iter_mut().zip(point) {
                axis.follow(goal, SHIFT_HALF_LIFE, cx.dt);
            }
        }
        let weight = cx.weight;
        if let Some(gaze) = state.gaze {
            cx.weight *= state.attention.value.clamp(0.0, 1.0) as f32;
            self.look.aim_at(gaze.map(|axis| axis.value as f32).into(), &mut state.look, pose, cx);
        }
        let nod = state.nod(cx.partner.map_or(0.0, |partner| partner.loudness), cx.voice.is_none(), cx.dt);
        self.dip.apply(pose, (nod * self.nod.number(cx.scope)) as f32 * weight);
    }

    fn draw(&self, state: &ConverseState, lines: &mut Vec<[Vec3; 2]>) {
        self.look.draw(&state.look, lines);
    }
}

impl Converse {
    /// Returns the partner's eyes in solver space, or a point beside and below them while it glances away.
    fn point_to_look_at(&self, state: &mut ConverseState, partner: &Partner, pose: &Pose, cx: &Context) -> Vec3 {
        let eyes = (partner.eyes - cx.position).as_vec3();
        let Some(voice) = cx.voice else { return eyes };
        let timer = &mut state.aversions;
        timer.advance(self.seed, AVERSION[0], cx.dt);
        if !timer.has_fired_within(AVERSION[1]) || voice.sound.duration() - voice.position < HAND_OVER {
            return eyes;
        }
        let own = self.look.eye_position(pose, cx);
        let angle = self.away.number(cx.scope).clamp(0.0, 90.0).to_radians() as f32;
        let [side, down] = [1, 2].map(|stream| timer.random(self.seed, stream) as f32);
        let aside = Quat::from_rotation_y(angle.copysign(side)) * (eyes - own);
        own + aside - Vec3::Y * aside.length() * angle * (0.3 + 0.4 * down)
    }
}

impl ConverseState {
    /// Hears the partner for `dt` seconds, and returns how far the head is dipped, from 0 to about 1.
    fn nod(&mut self, loudness: f32, is_listening: bool, dt: f64) -> f64 {
        self.heard.follow(loudness, dt);
        self.listened = if is_listening { self.listened + self.heard.speaking() * dt } else { 0.0 };
        self.since_nod = self.since_nod.map(|since| since + dt);
        let is_rested = self.since_nod.is_none_or(|since| since > NOD_INTERVALS[1]);
        if is_rested && ((self.heard.is_pausing() && self.listened > 0.5) || self.listened > NOD_INTERVALS[0]) {
            (self.since_nod, self.listened) = (Some(0.0), 0.0);
        }
        let progress = self.since_nod.map_or(1.0, |since| (since / NOD_TIME).min(1.0));
        (0.5 - 0.5 * (2.0 * TAU * progress).portable_cos()) * f64::from(1.0 - 0.8 * Ease::Smooth.apply(progress as f32))
    }
}
