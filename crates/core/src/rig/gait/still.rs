//! Finds when a foot is still enough to be locked. Distances are in leg lengths.
//!
//! A contact is any time on the ground, and may hold a slide that the animator meant. Locking that would change the
//! move, so only the parts of it in which the foot stays near one spot count here.

use super::trajectory::FootTrajectory;
use glam::{Vec2, Vec3Swizzles};
use std::ops::Range;

/// A foot is on the floor within this height of it.
const LOW: f32 = 0.035;
/// A foot that is further than this under the floor is in water or in a hole.
const SUNK: f32 = -0.06;
/// The highest that a foot's own floor is above the model's, as when a retargeted foot hovers.
const HOVER: f32 = 0.02;
/// A foot in an action is not still above this many leg lengths a second.
const FASTEST: f32 = 0.7;
/// How far a locked foot may get from its animation in an action.
const ACTION_WANDER: f32 = 0.055;
/// How far it may get in a locomotion cycle, where no slide is meant.
const CYCLE_WANDER: f32 = 0.12;
/// A cycle is a run above this many leg lengths a second.
const RUNNING: f32 = 2.4;
/// A walking foot moves with the ground when it slips by less than this fraction of the walk's speed.
const WITH_THE_GROUND: f32 = 0.25;
/// A standing foot of a raw take may slip by this many leg lengths a second, however slowly the body goes.
const CAPTURE_NOISE: f32 = 0.37;
/// A stance of a take that lasts more seconds than this is part of a stand, and not of a stride.
const STRIDING: f32 = 1.2;
/// Two stances that are fewer seconds apart than this, and at much the same spot, are one.
const SHUFFLE: f32 = 0.2;
/// A stance that lasts fewer seconds than this is a scuff.
const SHORTEST_STEP: f32 = 0.07;
/// A walking foot that moves with the ground stands up to this height.
const HIGHEST_HOVER: f32 = 0.12;
/// A contact that is shorter than this fraction of the foot's longest is a scuff in mid-swing.
const SCUFF: f32 = 0.3;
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

    /// Returns the stances of a take that stands, walks and runs by turns. As in a cycle, no slide is meant.
    pub fn still_in_take(&self) -> Vec<Range<usize>> {
        let FootTrajectory { frames, step } = self.trajectory;
        let stands = |frame: usize| {
            let speed = frames[frame + 1][2].xz().distance(frames[frame][2].xz()) / step;
            self.trajectory.height(frame) < HOVER + LOW
                && self.slip(frame).length() < CAPTURE_NOISE.max(WITH_THE_GROUND * speed)
        };
        let mut stances = Vec::new();
        for span in self.spans_where(0..self.trajectory.spans(), stands) {
            match span.len() as f32 * step {
                seconds if seconds > STRIDING => self.narrow(span, CYCLE_WANDER, &mut stances),
                seconds if seconds > SHORTEST_STEP => stances.push(self.trimmed(span)),
                _ => {}
            }
        }
        // A shuffle that goes nowhere is no step, and a lock would make a hop of it.
        stances.dedup_by(|next, last| {
            let is_shuffle = (next.start - last.end) as f32 * step < SHUFFLE
                && self.ball_wander(last.end..next.start) < ACTION_WANDER;
            if is_shuffle {
                last.end = next.end;
            }
            is_shuffle
        });
        stances
    }

    /// Returns the stances of a locomotion cycle at `speed`, given its contacts. Frames may run on past the seam.
    pub fn still_in_cycle(&self, contacts: impl Iterator<Item = Range<usize>>, speed: f32) -> Vec<Range<usize>> {
        let spans = self.trajectory.spans();
        let mut is_down = vec![false; spans];
        // A walking foot that a retarget leaves hovering still stands for as long as it moves with the ground.
        let stands = |frame: &usize| {
            speed < RUNNING
                && self.trajectory.height(frame % spans) < HIGHEST_HOVER
                && self.slip(*frame).length() < WITH_THE_GROUND * speed
        };
        for Range { start, end } in contacts {
            let before = (start..start + spans).rev().take_while(stands);
            for frame in before.chain(start..end).chain((end..end + spans).take_while(stands)) {
                is_down[frame % spans] = true;
            }
        }
        let first = is_down.iter().position(|is_down| !is_down).unwrap_or(0);
        let mut stances = self.spans_where(first..first + spans, |frame| is_down[frame % spans]);
        let longest = stances.iter().map(Range::len).max().unwrap_or(0);
        stances.retain(|stance| stance.len() as f32 > SCUFF * longest as f32);
        stances.into_iter().map(|stance| self.trimmed(stance)).collect()
    }

    /// Cuts the faster end off a cycle's stance until it no longer wanders.
    fn trimmed(&self, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        while end - start > 1 && self.wander(start..end) > CYCLE_WANDER {
            if self.slip(start).length() > self.slip(end - 1).length() {
                start += 1;
            } else {
                end -= 1;
            }
        }
        start..end
    }

    /// Adds the parts of `span` in which the foot wanders less than `limit`, leaving out its fastest frames first.
    fn narrow(&self, span: Range<usize>, limit: f32, stances: &mut Vec<Range<usize>>) {
        let mut waiting = vec![(span, FASTEST)];
        while let Some((span, speed)) = waiting.pop() {
            if (span.len() as f32 * self.trajectory.step) < SHORTEST && span.len() < self.trajectory.spans() {
                continue;
            }
            if self.ball_wander(span.clone()) <= limit {
                stances.push(span);
            } else if speed > CREEPING {
                let parts = self.spans_where(span, |frame| self.ball_slip(frame).length() < speed * STRICTER);
                waiting.extend(parts.into_iter().rev().map(|part| (part, speed * STRICTER)));
            }
        }
    }

    /// Returns the runs of frames that pass a test. Brief gaps are bridged.
    fn spans_where(&self, frames: Range<usize>, passes: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let seconds = |count: usize| count as f32 * self.trajectory.step;
        let mut spans: Vec<Range<usize>> = Vec::new();
        for frame in frames.filter(|frame| passes(*frame)) {
            match spans.last_mut() {
                Some(last) if seconds(frame - last.end) < JITTER => last.end = frame + 1,
                _ => spans.push(frame..frame + 1),
            }
        }
        spans
    }

    /// Returns the farthest that the foot slides from where it is at the start of `span`. A roll is no slide.
    fn wander(&self, span: Range<usize>) -> f32 {
        self.farthest(span.map(|frame| self.slip(frame)))
    }

    /// Returns the farthest that the ball gets, which a pivot on the heel moves too.
    fn ball_wander(&self, span: Range<usize>) -> f32 {
        self.farthest(span.map(|frame| self.ball_slip(frame)))
    }

    /// Returns the farthest from its start that a point gets, given its velocity on each frame.
    fn farthest(&self, velocities: impl Iterator<Item = Vec2>) -> f32 {
        let mut moved = Vec2::ZERO;
        velocities.fold(0.0, |farthest, velocity| {
            moved += velocity * self.trajectory.step;
            moved.length().max(farthest)
        })
    }

    /// Returns the ball's velocity over the ground.
    fn ball_slip(&self, frame: usize) -> Vec2 {
        let [from, to] = [frame, frame + 1].map(|frame| self.trajectory.frames[frame][1].xz());
        (to - from) / self.trajectory.step - self.ground_velocity
    }

    /// Returns the foot's velocity over the ground.
    fn slip(&self, frame: usize) -> Vec2 {
        self.trajectory.velocity(frame % self.trajectory.spans()) - self.ground_velocity
    }
}
