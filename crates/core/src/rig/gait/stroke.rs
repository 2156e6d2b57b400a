//! The fallback for a stylised cycle, whose feet hover, dip through the floor or paw at it unevenly. A foot is then
//! taken to stand at the bottom of its own stroke, while it goes backwards. Distances are in leg lengths.

use super::trajectory::FootTrajectory;
use glam::Vec2;
use std::ops::Range;

/// A stroke whose bottom is outside these heights is a swimmer's or a flier's.
const NEAR_THE_FLOOR: Range<f32> = -0.3..0.25;
/// A foot that lifts less than this has only slid.
const LIFT: f32 = 0.06;
/// The fraction of its lift within which a foot is at the bottom of its stroke.
const BOTTOM: f32 = 0.12;
/// A foot that goes less far backwards in a cycle has only shuffled.
const STRIDE: f32 = 0.3;
/// With no foot down for more seconds than this, the body floats, as in treading water.
const LONGEST_FLIGHT: f32 = 0.65;
/// The cosine of the widest angle between a foot's direction and the ground's.
const AGREEMENT: f32 = 0.7;

/// Estimates the ground's velocity under an in-place cycle, if at least two feet, and most of them, agree on its
/// direction.
pub fn ground_velocity(trajectories: &[FootTrajectory]) -> Option<Vec2> {
    let mean = |trajectory: &FootTrajectory| {
        let low: Vec<Vec2> = bottom(trajectory)?
            .into_iter()
            .zip(0..)
            .filter(|(is_low, _)| *is_low)
            .map(|(_, frame)| trajectory.velocity(frame))
            .collect();
        let mean = low.iter().sum::<Vec2>() / low.len() as f32;
        let direction = mean.try_normalize()?;
        let stride: f32 = (0..trajectory.spans())
            .map(|frame| trajectory.velocity(frame).dot(direction).max(0.0) * trajectory.step)
            .sum();
        // A foot that is lifted and put back is still for much of the time, and one in a gait never is.
        let pushes = low.iter().filter(|velocity| velocity.dot(direction) > 0.3 * mean.length()).count();
        let rests =
            (0..trajectory.spans()).filter(|&frame| trajectory.velocity(frame).length() < 0.1 * mean.length()).count();
        (stride > STRIDE && 4 * pushes >= 3 * low.len() && 4 * rests < trajectory.spans()).then_some(mean)
    };
    let bottoms: Vec<Vec<bool>> = trajectories.iter().filter_map(bottom).collect();
    let is_held: Vec<bool> = (0..bottoms.first()?.len()).map(|frame| bottoms.iter().any(|low| low[frame])).collect();
    let longest_flight = is_held.repeat(2).split(|is_held| *is_held).map(<[bool]>::len).max()?;
    if longest_flight as f32 * trajectories[0].step > LONGEST_FLIGHT {
        return None;
    }
    let mut means: Vec<Vec2> = trajectories.iter().filter_map(mean).collect();
    let direction = means.iter().map(|mean| mean.normalize()).sum::<Vec2>().try_normalize()?;
    means.retain(|mean| mean.normalize().dot(direction) > AGREEMENT);
    (means.len() >= 2 && 2 * means.len() > trajectories.len()).then(|| means.iter().sum::<Vec2>() / means.len() as f32)
}

/// Returns the frames of each landing and of the lift after it, once round a cycle. `body` is the body's velocity in
/// the trajectory, and `ahead` its direction over the ground.
pub fn stances(trajectory: &FootTrajectory, body: Vec2, ahead: Vec2) -> Vec<[usize; 2]> {
    let (Some(low), spans) = (bottom(trajectory), trajectory.spans()) else { return Vec::new() };
    let Some(start) = low.iter().position(|is_low| !is_low) else { return Vec::new() };
    let frames: Vec<usize> = (start..start + spans).collect();
    let runs = frames.chunk_by(|a, b| low[a % spans] == low[b % spans]).filter(|run| low[run[0] % spans]);
    let goes_back = |run: &&[usize]| {
        run.iter().map(|frame| (trajectory.velocity(frame % spans) - body).dot(ahead)).sum::<f32>() < 0.0
    };
    runs.filter(goes_back).map(|run| [run[0] % spans, run[run.len() - 1] % spans + 1]).collect()
}

/// Returns, for each frame, whether the foot is at the bottom of its stroke, or `None` if it has no stroke near the
/// floor.
fn bottom(trajectory: &FootTrajectory) -> Option<Vec<bool>> {
    let heights = || (0..trajectory.spans()).map(|frame| trajectory.height(frame));
    let (lowest, highest) = (heights().reduce(f32::min)?, heights().reduce(f32::max)?);
    let is_stroke = NEAR_THE_FLOOR.contains(&lowest) && highest - lowest > LIFT;
    is_stroke.then(|| heights().map(|height| height < lowest + BOTTOM * (highest - lowest)).collect())
}
