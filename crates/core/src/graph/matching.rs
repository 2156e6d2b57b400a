//! Finds the frame of a clip that is most like what is playing, in place and in velocity.

use super::motion::Playback;
use super::{ClipMotion, Mode};
use crate::rig::Features;

/// Velocity counts as the distance that it covers in this many seconds.
const LOOK_AHEAD: f64 = 0.1;
/// Candidates a second, and the most in one clip.
const RATE: f64 = 60.0;
const MAX_CANDIDATES: f64 = 600.0;

/// The playhead time in `def` that best continues `old`. A one-shot is searched over its first half, so that it plays.
pub(super) fn best_time(def: &ClipMotion, old: &Playback) -> f64 {
    let (mut now, mut soon) = (Features::default(), Features::default());
    old.visit(1.0, &mut |playhead, weight| {
        now.add(&features(&playhead.def, playhead.time), weight);
        soon.add(&features(&playhead.def, playhead.time + LOOK_AHEAD), weight);
    });
    let span = def.axis.period() * if def.axis.mode == Mode::Once { 0.5 } else { 1.0 };
    let candidates = (span * RATE).ceil().clamp(1.0, MAX_CANDIDATES);
    let cost = |time: f64| features(def, time).distance(&now) + features(def, time + LOOK_AHEAD).distance(&soon);
    let times = (0..candidates as usize).map(|index| span * index as f64 / candidates);
    times.map(|time| (cost(time), time)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, time)| time)
}

fn features(def: &ClipMotion, playhead: f64) -> Features {
    def.prepared.features.at(def.axis.clip_time(def.axis.wrap(playhead)))
}
