//! The cycles that the import report lists for a take.

use moonrig_core::rig::{CycleKind, Cycles, Model, RawClip, TakeCycle};
use serde::Serialize;

/// An authored clip of fewer seconds than this that never walks is an action, and a pause in it is no idle.
const LONGEST_ACTION: f32 = 5.0;

#[derive(Serialize)]
pub struct CycleReport {
    /// What a clip's `cycle` option calls it.
    pub number: usize,
    pub kind: &'static str,
    /// When it starts and ends, in seconds with the lead-in.
    pub from: f64,
    pub to: f64,
    /// The speed over the ground, in the model's units a second.
    pub speed: f32,
    /// The way that it goes, in degrees from the way that the body faces toward its left.
    pub direction: f32,
    /// The largest gap that closing it takes up.
    pub seam: f32,
}

/// Returns the cycles that are worth offering, which is none for a loop or an action.
pub fn offered<'a>(model: &Model, raw_clip: &'a RawClip) -> &'a [TakeCycle] {
    let cycles = Cycles::of(model, raw_clip);
    let walks = cycles.all.iter().any(|cycle| cycle.kind != CycleKind::IDLE);
    if !cycles.is_loop && (walks || model.findings.is_capture || raw_clip.duration() > LONGEST_ACTION) {
        &cycles.all
    } else {
        &[]
    }
}

impl CycleReport {
    pub fn all_of(model: &Model, raw_clip: &RawClip) -> Vec<Self> {
        let report = |(cycle, number): (&TakeCycle, usize)| Self {
            number,
            kind: cycle.kind.name(),
            from: cycle.span[0],
            to: cycle.span[1],
            speed: cycle.speed,
            direction: cycle.direction.to_degrees().round() + 0.0,
            seam: cycle.seam,
        };
        offered(model, raw_clip).iter().zip(1..).map(report).collect()
    }
}
