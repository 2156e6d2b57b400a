//! Keeps a retargeted body's flight smooth.
//!
//! On the ground, the hips are as high as puts the lowest point where the source's is. In the air, which point is lowest
//! changes from frame to frame, and feet of another shape would shake the hips. So there they follow the source's arc.

use super::source::SourceMotion;
use crate::math::Portable;

/// The body is in flight when its lowest point is this many leg lengths above the floor.
const AIRBORNE: f32 = 0.015;
/// It may also be above this many leg lengths a second, since a low flight in motion capture is taken for noise.
const RUNNING: f32 = 2.4;
/// The standard deviation, in seconds, of the window over which the hips' difference from the source's is averaged.
const WINDOW: f32 = 0.04;

/// Returns how much to raise the hips on each frame. `heights` are theirs by the lowest point. Both are in leg lengths.
pub(super) fn corrections(source: &SourceMotion, heights: &[f32]) -> Vec<f32> {
    let frames = &source.frames;
    let differences: Vec<f32> = heights.iter().zip(frames).map(|(height, frame)| height - frame.hips).collect();
    let last = frames.len() - 1;
    let step = (source.times[last] - source.times[0]) / last as f32;
    let is_running = |at: usize| {
        frames[at].travel.distance(frames[if at > 0 { at - 1 } else { last.min(1) }].travel) > RUNNING * step
    };
    let in_flight: Vec<f32> =
        (0..=last).map(|at| f32::from(frames[at].clearance > AIRBORNE || is_running(at))).collect();
    let reach = ((2.5 * WINDOW / step) as usize).min(last);
    // The window of a loop goes on round its seam, so that its ends still meet.
    let is_loop = (heights[0] - heights[last]).abs() < 1e-3 && (frames[0].hips - frames[last].hips).abs() < 1e-3;
    let average = |values: &[f32], at: usize| {
        let (mut sum, mut total) = (0.0, 0.0);
        for offset in -(reach as isize)..=reach as isize {
            let index = at as isize + offset;
            let index = if is_loop { index.rem_euclid(last.max(1) as isize) } else { index.clamp(0, last as isize) };
            let weight = (-0.5 * (offset as f32 * step / WINDOW).powi(2)).portable_exp();
            (sum, total) = (sum + weight * values[index as usize], total + weight);
        }
        sum / total
    };
    let correction =
        |at: usize| (3.0 * average(&in_flight, at)).min(1.0) * (average(&differences, at) - differences[at]);
    if reach == 0 { vec![0.0; frames.len()] } else { (0..=last).map(correction).collect() }
}
