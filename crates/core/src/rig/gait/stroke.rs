//! Stances in a stylised cycle, whose feet hover, dip through the floor or paw at it unevenly. A foot is then taken to
//! stand at the bottom of its own stroke, while it goes backwards. Distances are in leg lengths.

use super::trajectory::Trail;
use glam::Vec2;
use std::ops::Range;

/// A stroke whose bottom is outside these heights is a swimmer's or a flier's.
const NEAR_THE_FLOOR: Range<f32> = -0.3..0.25;
/// A foot that lifts less than this has only slid.
const LIFT: f32 = 0.06;
/// The share of its lift within which a foot is at the bottom of its stroke.
const BOTTOM: f32 = 0.12;
/// A foot that goes less far backwards in a cycle has only shuffled.
const STRIDE: f32 = 0.3;
/// Seconds. With no foot down for longer, the body floats, as in treading water.
const LONGEST_FLIGHT: f32 = 0.65;
/// The cosine of the widest angle between a foot's way and the ground's.
const AGREEMENT: f32 = 0.7;

/// The velocity of the ground under a cycle that is in place, if at least two feet and most of them agree on its way.
pub fn ground_velocity(trails: &[Trail]) -> Option<Vec2> {
    let mean = |trail: &Trail| {
        let low: Vec<Vec2> = bottom(trail)?
            .into_iter()
            .zip(0..)
            .filter(|(is_low, _)| *is_low)
            .map(|(_, frame)| trail.velocity(frame))
            .collect();
        let mean = low.iter().sum::<Vec2>() / low.len() as f32;
        let way = mean.try_normalize()?;
        let stride: f32 = (0..trail.spans()).map(|frame| trail.velocity(frame).dot(way).max(0.0) * trail.step).sum();
        // A foot that is lifted and put back is still for much of the time, and one in a gait never is.
        let pushes = low.iter().filter(|velocity| velocity.dot(way) > 0.3 * mean.length()).count();
        let rests = (0..trail.spans()).filter(|&frame| trail.velocity(frame).length() < 0.1 * mean.length()).count();
        (stride > STRIDE && 4 * pushes >= 3 * low.len() && 4 * rests < trail.spans()).then_some(mean)
    };
    let bottoms: Vec<Vec<bool>> = trails.iter().filter_map(bottom).collect();
    let is_held: Vec<bool> = (0..bottoms.first()?.len()).map(|frame| bottoms.iter().any(|low| low[frame])).collect();
    let longest_flight = is_held.repeat(2).split(|is_held| *is_held).map(<[bool]>::len).max()?;
    if longest_flight as f32 * trails[0].step > LONGEST_FLIGHT {
        return None;
    }
    let mut means: Vec<Vec2> = trails.iter().filter_map(mean).collect();
    let way = means.iter().map(|mean| mean.normalize()).sum::<Vec2>().try_normalize()?;
    means.retain(|mean| mean.normalize().dot(way) > AGREEMENT);
    (means.len() >= 2 && 2 * means.len() > trails.len()).then(|| means.iter().sum::<Vec2>() / means.len() as f32)
}

/// The frames of each landing and of the lift after it, once round a cycle. `body` is the velocity of the body in the
/// trail, and `ahead` the way that it goes over the ground.
pub fn stances(trail: &Trail, body: Vec2, ahead: Vec2) -> Vec<[usize; 2]> {
    let (Some(low), spans) = (bottom(trail), trail.spans()) else { return Vec::new() };
    let Some(start) = low.iter().position(|is_low| !is_low) else { return Vec::new() };
    let frames: Vec<usize> = (start..start + spans).collect();
    let runs = frames.chunk_by(|a, b| low[a % spans] == low[b % spans]).filter(|run| low[run[0] % spans]);
    let goes_back =
        |run: &&[usize]| run.iter().map(|frame| (trail.velocity(frame % spans) - body).dot(ahead)).sum::<f32>() < 0.0;
    runs.filter(goes_back).map(|run| [run[0] % spans, run[run.len() - 1] % spans + 1]).collect()
}

/// For each frame, whether the foot is at the bottom of its stroke. None if it has no stroke near the floor.
fn bottom(trail: &Trail) -> Option<Vec<bool>> {
    let heights = || (0..trail.spans()).map(|frame| trail.height(frame));
    let (lowest, highest) = (heights().reduce(f32::min)?, heights().reduce(f32::max)?);
    let is_stroke = NEAR_THE_FLOOR.contains(&lowest) && highest - lowest > LIFT;
    is_stroke.then(|| heights().map(|height| height < lowest + BOTTOM * (highest - lowest)).collect())
}
