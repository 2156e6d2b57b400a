//! When the feet of a take stand, and how far ahead of the middle of its stance each one is.
//!
//! Times are the take's seconds, and positions are in leg space.

use super::database::Source;
use super::gestures::PACES;
use crate::math::Smoothed;
use crate::rig::{BodyPoints, Take};
use glam::Vec2;

/// Only this many seconds at each end of a long stance count as part of a stride.
pub(super) const LONGEST_HALF: f32 = 0.36;
/// A foot that has no stance before or after its swing is taken to swing for this many seconds.
const LONE_SWING: f32 = 0.4;

/// One stance of one foot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// When it lands and when it lifts.
    pub span: [f32; 2],
    /// Its footbase [`Self::half`] after the landing, and as long before the lift.
    pub homes: [Vec2; 2],
}

impl Step {
    /// Returns half of its length, or less if it is long.
    pub fn half(&self) -> f32 {
        ((self.span[1] - self.span[0]) / 2.0).min(LONGEST_HALF)
    }
}

/// The stances of the left foot and of the right, in order.
#[derive(Debug)]
pub(super) struct Steps([Vec<Step>; 2]);

/// The stances of one foot around a time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FootSteps {
    pub last: Option<Step>,
    pub current: Option<Step>,
    pub next: Option<Step>,
}

impl Steps {
    /// `points` has each frame's.
    pub fn new(Source { take, marks }: &Source, points: &[BodyPoints]) -> Self {
        Self([0, 1].map(|foot| {
            let spans =
                marks.stances.as_ref().map_or_else(|| take.stances[foot].clone(), |given| spans_of(take, &given[foot]));
            let base_at = |time: f32| {
                let position = (time * Take::RATE).clamp(0.0, (points.len() - 1) as f32);
                let [from, to] = [position.floor(), position.ceil()].map(|frame| points[frame as usize].bases[foot]);
                from.lerp(to, position.fract())
            };
            let step = |span: [f32; 2]| {
                let half = Step { span, homes: Default::default() }.half();
                Step { span, homes: [span[0] + half, span[1] - half].map(base_at) }
            };
            let mut steps: Vec<Step> = spans.into_iter().map(step).collect();
            let end = (take.frames() - 1) as f32 / Take::RATE;
            let is_moving =
                |time: f32| take.path.rate_at(time, &take.path.segment_at(time)).position.length() > 2.0 * PACES[0];
            for edge in [0.0, end] {
                reverse_time(&mut steps);
                if is_moving(edge) {
                    continue_past(&mut steps, edge);
                }
            }
            steps
        }))
    }

    /// Whether both feet stand at `time`, and neither will lift for `seconds`.
    pub fn stay_down(&self, time: f32, seconds: f32) -> bool {
        (0..2).map(|foot| self.around(foot, time, false)).all(|FootSteps { current, next, .. }| {
            current.is_some_and(|step| step.span[1] - time > seconds || next.is_none())
        })
    }

    /// Returns the stances of a foot around `time`, in the take as it is or mirrored.
    pub fn around(&self, foot: usize, time: f32, is_mirrored: bool) -> FootSteps {
        let steps = &self.0[foot ^ usize::from(is_mirrored)];
        let flip = Vec2::new(if is_mirrored { -1.0 } else { 1.0 }, 1.0);
        let step =
            |index: usize| steps.get(index).map(|step| Step { homes: step.homes.map(|home| home * flip), ..*step });
        let begun = steps.partition_point(|step| step.span[0] <= time);
        let latest = begun.checked_sub(1).and_then(step);
        let is_down = latest.is_some_and(|step| time <= step.span[1]);
        FootSteps { last: latest.filter(|_| !is_down), current: latest.filter(|_| is_down), next: step(begun) }
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|steps| size_of_val(&steps[..])).sum()
    }
}

impl FootSteps {
    /// Returns the seconds of travel by which the foot is ahead of its home. It falls by one each second through a stance,
    /// and comes back in the swing with no jump in its rate.
    pub fn ahead(&self, time: f32) -> f32 {
        if let Some(step) = self.current {
            return time.clamp(step.span[0] + step.half() - 1e-4, step.span[1] - step.half() + 1e-4) - time;
        }
        let lift = self.last.map(|step| (step.span[1], Smoothed { value: -step.half(), rate: -1.0 }));
        let landing = self.next.map(|step| (step.span[0], Smoothed { value: step.half(), rate: -1.0 }));
        let along = |(from, mut ahead): (f32, Smoothed<f32>), (to, goal): (f32, Smoothed<f32>)| {
            ahead.approach(goal, to - from, (time - from).max(0.0));
            ahead.value
        };
        match (lift, landing) {
            (Some(lift), Some(landing)) if landing.0 - lift.0 < 2.0 * LONE_SWING => along(lift, landing),
            (_, Some(landing)) if landing.0 - time < LONE_SWING => {
                along((landing.0 - LONE_SWING, Smoothed::default()), landing)
            }
            (Some(lift), _) => along(lift, (lift.0 + LONE_SWING, Smoothed::default())),
            (None, _) => 0.0,
        }
    }
}

/// Converts spans of clip seconds to the take's own, in every lap that it has. A span may cross the seam of a loop.
fn spans_of(take: &Take, given: &[[f64; 2]]) -> Vec<[f32; 2]> {
    let step = 0.5 / Take::RATE;
    let mut spans: Vec<[f32; 2]> = Vec::new();
    for time in (0..2 * take.frames() - 1).map(|sample| sample as f32 * step) {
        let at = take.clip_time(time);
        if given.iter().any(|&[down, up]| if down <= up { down <= at && at <= up } else { down <= at || at <= up }) {
            match spans.last_mut() {
                Some(last) if time - last[1] < 1.5 * step => last[1] = time,
                _ => spans.push([time, time + 1e-3]),
            }
        }
    }
    spans
}

/// Makes steps run backwards, so that a take's start can be treated as its end.
fn reverse_time(steps: &mut [Step]) {
    steps.reverse();
    for step in steps {
        *step = Step { span: [-step.span[1], -step.span[0]], homes: [step.homes[1], step.homes[0]] };
    }
}

/// Continues the steps of a take that ends in mid-stride at `end`, so that a foot always knows of its next landing.
fn continue_past(steps: &mut Vec<Step>, end: f32) {
    let Some(&last) = steps.last() else { return };
    let before = steps.len().checked_sub(2).map(|index| steps[index]);
    let is_cut = last.span[1] > end - Take::RATE.recip();
    let model = before.filter(|_| is_cut).unwrap_or(last);
    let last = Step { span: [last.span[0], last.span[1].max(last.span[0] + 2.0 * model.half())], homes: model.homes };
    let stride = before.map_or(LONE_SWING + 3.0 * last.half(), |before| last.span[1] - before.span[1]);
    let next = Step { span: [last.span[1] - 2.0 * last.half(), last.span[1]].map(|time| time + stride), ..last };
    steps.pop();
    steps.push(last);
    // A landing in the last moments is too short to have been found.
    if next.span[0] > last.span[1].max(end - LONGEST_HALF) {
        steps.push(next);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foot_falls_back_through_its_stance_and_never_jumps() {
        let spans = [[0.6, 1.2], [1.6, 2.2], [4.0, 7.0], [7.3, 7.5]];
        let steps = Steps([0, 1].map(|_| spans.map(|span| Step { span, homes: Default::default() }).into()));
        let ahead = |time: f32| steps.around(0, time, false).ahead(time);
        assert!((ahead(0.7) - 0.2).abs() < 1e-3 && (ahead(1.1) + 0.2).abs() < 1e-3 && ahead(5.5) == 0.0);
        assert!((0..900).all(|step| (ahead(0.01 * step as f32) - ahead(0.01 * (step + 1) as f32)).abs() < 0.04));
    }
}
