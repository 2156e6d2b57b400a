//! Finds a take's strides and stands, and ranks them.
//!
//! A stride runs from a frame to the next one that is like it in pose and velocity, after the body has been in quite
//! another pose. Each frame is compared only with the few seconds after it. Lengths are in leg lengths.

use super::take::{Frame, RATE, Take};
use super::{CycleKind, RUNNING, TakeCycle};
use crate::math::{Portable, quantile, turned, wrap_angle, yaw_of};
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::FRAC_PI_2;
use std::ops::RangeInclusive;

/// The frames that a stride may last, which is 0.2 to 3 s.
const STRIDE: RangeInclusive<usize> = 12..=180;
/// The frames that a stand may last, which is 0.5 to 4 s.
const STAND: RangeInclusive<usize> = 30..=240;
/// Strides are tried from every so many frames, and stands likewise.
const STRIDE_STEP: usize = 2;
const STAND_STEP: usize = 6;
/// Seconds that turn a difference in velocity into one in position.
const VELOCITY_WEIGHT: f32 = 0.08;
/// A stride ends within this fraction of the farthest that it has been from its first frame.
const RETURN: f32 = 0.4;
/// The widest seam of a stride, as a [`distance`].
const WIDEST_SEAM: f32 = 0.2;
/// The widest seam of a stand, likewise. With nothing else moving, closing a wider one would show.
const WIDEST_STAND_SEAM: f32 = 0.1;
/// In a stride, each foot swings at least this far relative to the body.
const SWING: f32 = 0.12;
/// The most radians that a stride may turn by.
const MOST_TURN: f32 = 0.4;
/// The farthest that the body may stray from a steady pace along a straight line.
const MOST_SURGE: f32 = 0.22;
/// The least speed of a stride, in leg lengths a second.
const SLOWEST: f32 = 0.2;
/// A biped that is faster than this many leg lengths a second runs if it bounces.
const JOGGING: f32 = 1.3;
/// A take's run is another gait than its walk if it is this many times as fast.
const DISTINCT: f32 = 1.4;
/// In a stand, no sole is faster than this many leg lengths a second, and nothing else is faster than the next.
const STILL_SOLES: f32 = 0.2;
const STILL_BODY: f32 = 0.8;
/// A standing biped's hips are at least this far above its feet.
const UPRIGHT: f32 = 0.7;
/// The most cycles of one kind that are kept.
const PER_KIND: usize = 3;

/// A cycle with what ranking needs.
struct Candidate {
    cycle: TakeCycle,
    /// The mean of each point, which shows a stray gesture.
    posture: Vec<Vec3>,
}

/// Returns the best cycles of each kind, none of which overlaps another of its kind.
pub fn cycles(take: &Take) -> Vec<TakeCycle> {
    let starts = 1..take.frames.len();
    let strides = starts.clone().step_by(STRIDE_STEP).filter_map(|start| stride(take, start));
    let mut candidates: Vec<Candidate> = strides.chain(stands(take)).collect();
    for way in 0..4 {
        unify_gait(&mut candidates, [false, true].map(|is_run| CycleKind::moving(way as f32 * FRAC_PI_2, is_run)));
    }
    let mut kinds: Vec<Vec<&Candidate>> = CycleKind::NAMES
        .iter()
        .map(|(_, kind)| candidates.iter().filter(|candidate| candidate.cycle.kind == *kind).collect())
        .collect();
    kinds.retain(|candidates| !candidates.is_empty());
    // The main gait is the one that the take has most of, where going forward counts double.
    kinds.sort_by_key(|candidates| {
        let kind = candidates[0].cycle.kind;
        (kind == CycleKind::IDLE, std::cmp::Reverse(candidates.len() * if kind.is_forward() { 2 } else { 1 }))
    });
    kinds.iter().flat_map(|candidates| best(candidates)).collect()
}

/// Gives the walks and the runs of one direction the commoner name, unless the runs are clearly faster. A hurried
/// walk has strides on both sides of the line.
fn unify_gait(candidates: &mut [Candidate], kinds: [CycleKind; 2]) {
    let [walks, runs] = kinds.map(|kind| {
        candidates.iter().filter(|one| one.cycle.kind == kind).map(|one| one.cycle.speed).collect::<Vec<_>>()
    });
    let commoner = kinds[usize::from(runs.len() > walks.len())];
    if !walks.is_empty() && !runs.is_empty() && quantile(runs, 0.5) < DISTINCT * quantile(walks, 0.5) {
        for candidate in candidates.iter_mut().filter(|one| kinds.contains(&one.cycle.kind)) {
            candidate.cycle.kind = commoner;
        }
    }
}

/// Picks the best of one kind, counting against a stride how far it is from the usual speed and posture.
fn best(candidates: &[&Candidate]) -> Vec<TakeCycle> {
    let median = |of: &dyn Fn(&Candidate) -> f32| quantile(candidates.iter().map(|one| of(one)).collect(), 0.5);
    let speed = median(&|one| one.cycle.speed);
    let posture: Vec<Vec3> = (0..candidates[0].posture.len())
        .map(|point| Vec3::from([0, 1, 2].map(|axis| median(&|one| one.posture[point][axis]))))
        .collect();
    let ranked = |Candidate { cycle, posture: own }: &Candidate| {
        // The few stands of a take say nothing of what is usual.
        if cycle.kind == CycleKind::IDLE {
            return *cycle;
        }
        let off_pace = (cycle.speed / speed).portable_ln().abs();
        TakeCycle { cost: cycle.cost + 0.15 * off_pace + mean_square(own, &posture).sqrt(), ..*cycle }
    };
    let mut left: Vec<TakeCycle> = candidates.iter().map(|candidate| ranked(candidate)).collect();
    let mut best = Vec::new();
    while best.len() < PER_KIND
        && let Some(&next) = left.iter().min_by(|a, b| a.cost.total_cmp(&b.cost))
    {
        left.retain(|other| other.span[1] <= next.span[0] || other.span[0] >= next.span[1]);
        best.push(next);
    }
    best
}

fn mean_square(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance_squared(*b)).sum::<f32>() / a.len() as f32
}

/// Returns how unlike two frames are in pose and velocity.
fn distance(a: &Frame, b: &Frame) -> f32 {
    (mean_square(&a.points, &b.points) + VELOCITY_WEIGHT.powi(2) * mean_square(&a.velocities, &b.velocities)).sqrt()
}

/// Returns the frame at which the body is next as it was at `start`, and the seam there.
fn next_return(take: &Take, start: usize) -> Option<(usize, f32)> {
    let (mut farthest, mut last) = (0.0_f32, 0.0);
    for (end, frame) in take.frames.iter().enumerate().skip(start + 1).take(STRIDE.end() + 1) {
        let now = distance(&take.frames[start], frame);
        if now > last && last < (RETURN * farthest).min(WIDEST_SEAM) && STRIDE.contains(&(end - 1 - start)) {
            return Some((end - 1, last));
        }
        (farthest, last) = (farthest.max(now), now);
    }
    None
}

/// Measures the stride that starts at a frame, if it is steady and straight.
fn stride(take: &Take, start: usize) -> Option<Candidate> {
    let (end, seam) = next_return(take, start)?;
    let frames = &take.frames[start..end];
    let (first, last, count) = (&take.frames[start], &take.frames[end], frames.len() as f32);
    // An authored action also comes back to its first pose, but only once.
    if !take.is_capture && 2 * frames.len() > take.frames.len() {
        return None;
    }
    let swings = |sole: usize| frames.iter().any(|frame| frame.points[sole].distance(first.points[sole]) > SWING);
    let (travel, turn) = ((last.position - first.position).xz(), last.yaw - first.yaw);
    let off_line = |(index, frame): (usize, &Frame)| {
        (frame.position - first.position).xz().distance(travel * index as f32 / count)
    };
    let surge = frames.iter().enumerate().map(off_line).fold(0.0, f32::max);
    if turn.abs() > MOST_TURN || surge > MOST_SURGE || !(0..take.soles).all(swings) {
        return None;
    }
    let facing = frames.iter().map(|frame| frame.yaw).sum::<f32>() / count;
    let mut velocity = turned(travel, -facing) * RATE / count;
    if velocity.length() < SLOWEST {
        // On a treadmill, the ground goes by with the lowest foot.
        let median = |axis| quantile(frames.iter().map(|frame| frame.lowest_velocity(take.soles)[axis]).collect(), 0.5);
        velocity = -Vec2::new(median(0), median(1));
    }
    let (speed, direction) = (velocity.length(), yaw_of(velocity));
    if speed < SLOWEST {
        return None;
    }
    let is_run = speed > RUNNING || (take.is_biped && speed > JOGGING && bounces(frames));
    let askew = wrap_angle(direction - (direction / FRAC_PI_2).round() * FRAC_PI_2).abs();
    let cost = seam + 0.3 * turn.abs() + 0.2 * askew + 0.2 * surge + 0.5 * (last.position.y - first.position.y).abs();
    Some(candidate(take, [start, end], CycleKind::moving(direction, is_run), velocity, cost))
}

/// Whether a biped's hips are highest when its feet are apart, as in a run. In a walk they are lowest then.
fn bounces(frames: &[Frame]) -> bool {
    let height = frames.iter().map(|frame| frame.position.y).sum::<f32>() / frames.len() as f32;
    let apart = |frame: &Frame| frame.points[0].xz().distance(frame.points[2].xz());
    frames.iter().map(|frame| (frame.position.y - height) * apart(frame)).sum::<f32>() > 0.0
}

/// Yields the best stand from each of the frames that are tried.
fn stands(take: &Take) -> impl Iterator<Item = Candidate> {
    let is_calm = |frame: &Frame| {
        let (soles, others) = frame.velocities.split_at(take.soles);
        let lowest = frame.points[..take.soles].iter().map(|point| point.y).fold(f32::INFINITY, f32::min);
        soles.iter().all(|velocity| velocity.length() < STILL_SOLES)
            && others.iter().all(|velocity| velocity.length() < STILL_BODY)
            && !frame.is_t_pose
            && (!take.is_biped || frame.position.y - lowest > UPRIGHT)
    };
    let calm: Vec<bool> = take.frames.iter().map(is_calm).collect();
    (1..calm.len()).step_by(STAND_STEP).filter_map(move |start| {
        let first = &take.frames[start];
        let (mut stir, mut best) = (0.0, None::<(usize, f32)>);
        for end in (start..calm.len()).take(STAND.end() + 1).take_while(|end| calm[*end]) {
            let (frame, length) = (&take.frames[end], end - start);
            stir += frame.velocities.iter().map(|velocity| velocity.length()).fold(0.0, f32::max);
            if !STAND.contains(&length) || length % STAND_STEP != 0 {
                continue;
            }
            let seam = distance(first, frame) + first.position.distance(frame.position);
            // A longer stand repeats less plainly, and a performer who looks at the floor is waiting for a cue.
            let cost = seam + 0.2 * stir / length as f32 + 0.03 * RATE / length as f32 + 0.5 * first.head_tilt;
            if seam < WIDEST_STAND_SEAM && best.is_none_or(|(_, least)| cost < least) {
                best = Some((end, cost));
            }
        }
        best.map(|(end, cost)| candidate(take, [start, end], CycleKind::IDLE, Vec2::ZERO, cost))
    })
}

fn candidate(take: &Take, [start, end]: [usize; 2], kind: CycleKind, velocity: Vec2, cost: f32) -> Candidate {
    let frames = &take.frames[start..end];
    let mean = |point: usize| frames.iter().map(|frame| frame.points[point]).sum::<Vec3>() / frames.len() as f32;
    let cycle = TakeCycle {
        kind,
        span: [start, end].map(|frame| take.time(frame)),
        speed: velocity.length() * take.leg,
        direction: yaw_of(velocity),
        seam: take.gap(start, end) * take.leg,
        cost,
    };
    Candidate { cycle, posture: (0..frames[0].points.len()).map(mean).collect() }
}
