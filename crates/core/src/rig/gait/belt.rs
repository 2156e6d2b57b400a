//! How fast the ground runs under a clip that is in place, in leg lengths a second.

use super::stance::Grounded;
use glam::Vec2;

/// A low foot is on the belt when its velocity is within this share of the median.
const AGREEMENT: f32 = 0.75;
/// Leg lengths. A foot that the belt carries less far has only shuffled.
const STRIDE: f32 = 0.15;
/// Speeds within this share of each other are one speed.
const STEADY: f32 = 0.04;

/// None unless most low feet agree, and two or more are carried for a stride.
pub fn find(feet: &[Grounded]) -> Option<Vec2> {
    let mut low: Vec<Vec2> = feet.iter().flat_map(Grounded::low_velocities).collect();
    let middle = low.len().checked_sub(1)? / 2;
    let along = |axis: usize| low.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
    let median = Vec2::from([0, 1].map(along));
    let agrees = |velocity: &Vec2| velocity.distance(median) < AGREEMENT * median.length();
    let distance = |foot: &Grounded| foot.low_velocities().filter(agrees).sum::<Vec2>().length() * foot.trail.step;
    low.retain(agrees);
    let is_gait = low.len() > middle && feet.iter().filter(|foot| distance(foot) > STRIDE).count() >= 2;
    is_gait.then(|| settle(&mut low))
}

/// The velocity that a third of the samples hold steadily. Feet that move unevenly have none, and slide least over a
/// whole stance at their mean.
fn settle(velocities: &mut [Vec2]) -> Vec2 {
    velocities.sort_unstable_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let spread = |run: &[Vec2]| run[run.len() - 1].length() / run[0].length() - 1.0;
    let tightest = velocities.windows(velocities.len().div_ceil(3)).min_by(|a, b| spread(a).total_cmp(&spread(b)));
    let samples = tightest.filter(|run| spread(run) < STEADY).unwrap_or(velocities);
    samples.iter().sum::<Vec2>() / samples.len() as f32
}
