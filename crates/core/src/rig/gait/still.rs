//! Finds when a foot is still enough to be locked. Distances are in leg lengths.
//!
//! A contact is any time on the ground, and may hold a slide that the animator meant. Locking that would change the
//! move, so only the parts of it in which the foot stays near one spot count here.

use super::trajectory::FootTrajectory;
use glam::Vec2;
use std::ops::Range;

/// A foot is on the floor within this height of it.
const LOW: f32 = 0.035;
/// A foot that is further than this under the floor is in water or in a hole.
const SUNK: f32 = -0.1;
/// The highest that a foot's own floor is above the model's, as when a retargeted foot hovers.
const HOVER: f32 = 0.02;
/// A foot in an action is not still above this many leg lengths a second.
const FASTEST: f32 = 0.7;
/// How far a locked foot may get from its animation in an action.
const ACTION_WANDER: f32 = 0.055;
/// How far it may get in a locomotion cycle, where no slide is meant.
const CYCLE_WANDER: f32 = 0.12;
/// A stance of fewer seconds than this is not worth locking.
const SHORTEST: f32 = 0.04;
/// A foot that moves for fewer seconds than this has only jittered.
const JITTER: f32 = 0.06;
/// Each search within a stance that wanders allows this fraction of the speed that the last one found.
const STRICTER: f32 = 0.75;
/// A foot that wanders though slower than this many leg lengths a second is creeping on purpose.
const CREEPING: f32 = 0.02;

/// One foot over a ground that moves at `ground_velocity`.
pub struct FootOverGround<'a> {
    pub trajectory: &'a FootTrajectory,
    pub ground_velocity: Vec2,
}

impl FootOverGround<'_> {
    /// Returns the spans of frames in which the foot of an action or a long take is still.
    pub fn still_in_action(&self) -> Vec<Range<usize>> {
        let frames = 0..self.trajectory.spans();
        let lowest = frames.clone().map(|frame| self.trajectory.height(frame)).fold(f32::INFINITY, f32::min);
        let floor = SUNK..lowest.clamp(0.0, HOVER) + LOW;
        let is_low = |frame: usize| floor.contains(&self.trajectory.height(frame));
        let mut stances = Vec::new();
        for span in self.spans_where(frames, |frame| is_low(frame) && self.slip(frame).length() < FASTEST) {
            self.narrow(span, ACTION_WANDER, &mut stances);
        }
        stances
    }

    /// Returns the longest still part of a locomotion cycle's contact, whose frames may run on past the seam.
    pub fn still_in_cycle(&self, contact: Range<usize>) -> Option<Range<usize>> {
        let Range { mut start, mut end } = contact;
        while end - start > 1 && self.wander(start..end) > CYCLE_WANDER {
            if self.slip(start).length() > self.slip(end - 1).length() {
                start += 1;
            } else {
                end -= 1;
            }
        }
        (end > start).then_some(start..end)
    }

    /// Adds the parts of `span` in which the foot wanders less than `limit`, leaving out its fastest frames first.
    fn narrow(&self, span: Range<usize>, limit: f32, stances: &mut Vec<Range<usize>>) {
        let mut waiting = vec![(span, FASTEST)];
        while let Some((span, speed)) = waiting.pop() {
            if self.wander(span.clone()) <= limit {
                stances.push(span);
            } else if speed > CREEPING {
                let parts = self.spans_where(span, |frame| self.slip(frame).length() < speed * STRICTER);
                waiting.extend(parts.into_iter().rev().map(|part| (part, speed * STRICTER)));
            }
        }
    }

    /// Returns the runs of frames that pass a test. Brief gaps are bridged, and brief runs dropped.
    fn spans_where(&self, frames: Range<usize>, passes: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let seconds = |count: usize| count as f32 * self.trajectory.step;
        let mut spans: Vec<Range<usize>> = Vec::new();
        for frame in frames.filter(|frame| passes(*frame)) {
            match spans.last_mut() {
                Some(last) if seconds(frame - last.end) < JITTER => last.end = frame + 1,
                _ => spans.push(frame..frame + 1),
            }
        }
        spans.retain(|span| seconds(span.len()) >= SHORTEST || span.len() == self.trajectory.spans());
        spans
    }

    /// Returns the farthest that the foot gets from where it is at the start of `span`.
    fn wander(&self, span: Range<usize>) -> f32 {
        let mut moved = Vec2::ZERO;
        span.fold(0.0, |farthest, frame| {
            moved += self.slip(frame) * self.trajectory.step;
            moved.length().max(farthest)
        })
    }

    /// Returns the foot's velocity over the ground.
    fn slip(&self, frame: usize) -> Vec2 {
        self.trajectory.velocity(frame % self.trajectory.spans()) - self.ground_velocity
    }
}
