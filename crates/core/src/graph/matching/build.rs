//! Builds a database: finds the frames that can be played, measures them, and sorts them into groups by their tags.

use super::coverage::{self, Coverage, FrameMotion};
use super::database::{Database, Entry, Group, MARGINS, Source, is_within};
use super::features::Features;
use super::gestures::{self, Usual};
use super::index::{Branch, Index};
use super::steps::Steps;
use crate::error::{Result, bail};
use crate::math::Transform;
use crate::rig::{BodyPoints, LegSpace, Model, Pose, Take};
use glam::{Quat, Vec2, Vec3};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// The frames within this many of a T-pose are left out with it, since the arms are on their way.
const AROUND_LEFT_OUT: usize = 12;
/// A frame whose gesture is odder than this does not count toward the paces that the takes cover.
const ORDINARY: f32 = 0.35;
/// With fewer ordinary frames than this that stand, the takes have no idle.
const SHORTEST_IDLE: usize = 20;
/// With no idle, the stand is the mean of the frames that are at most twice this many leg lengths a second, or twice the
/// slowest.
const STROLLING: f32 = 0.7;

/// What is known of a take's frames while a database is built.
struct Measured {
    points: Vec<BodyPoints>,
    motions: Vec<FrameMotion>,
    speeds: Vec<f32>,
}

/// A frame that can be entered.
#[derive(Clone, Copy)]
struct Member<'a> {
    entry: &'a Entry,
    frame: usize,
    motion: FrameMotion,
    gesture: Vec2,
}

/// Fails if there is no frame to enter.
pub(super) fn build(model: &Model, space: &LegSpace, sources: Vec<Source>) -> Result<Database> {
    let measured: Vec<Measured> = sources.par_iter().map(|source| Measured::of(model, space, &source.take)).collect();
    let mut frames = 0;
    let entry = |(source, measured): (Source, &Measured)| {
        let first = frames;
        frames += source.take.frames() as u32;
        Entry { first, runs: playable_runs(&source, measured), steps: Steps::new(&source, &measured.points), source }
    };
    let entries: Vec<Entry> = sources.into_iter().zip(&measured).map(entry).collect();
    let usual = usual_by_tags(&entries, &measured);
    let both = (&entries, &measured).into_par_iter();
    let gestures: Vec<Vec<Vec2>> = both.map(|(entry, measured)| measured.gestures(entry, &usual)).collect();

    let mut members: BTreeMap<(u64, bool), Vec<Member>> = BTreeMap::new();
    for ((entry, measured), gestures) in entries.iter().zip(&measured).zip(&gestures) {
        for (frame, tags) in entry.open_frames() {
            let member = Member { entry, frame, motion: measured.motions[frame], gesture: gestures[frame] };
            members.entry((tags, entry.source.marks.is_symmetric)).or_default().push(member);
        }
    }
    if members.is_empty() {
        let seconds = (MARGINS[0] + MARGINS[1] + 1) as f32 / Take::RATE;
        bail!(
            "match has no usable frame; a take needs {seconds:.1} s upright, with no T-pose, cut or excluded range in it"
        );
    }
    let all = (&entries, &measured, &gestures).into_par_iter();
    let features: Vec<Features> =
        all.flat_map_iter(|(entry, measured, gestures)| measured.features(entry, gestures)).collect();
    let numbers =
        |members: &Vec<Member>| members.iter().map(|member| member.entry.first + member.frame as u32).collect();
    let (index, roots) = Index::new(&features, members.values().map(numbers).collect());
    let groups =
        members.into_iter().zip(roots).map(|((key, members), root)| group(model, space, key, members, root)).collect();
    Ok(Database { entries, groups, index })
}

/// Finds the usual posture of the frames that have each set of tags.
fn usual_by_tags(entries: &[Entry], measured: &[Measured]) -> BTreeMap<u64, Usual> {
    let mut tagged: BTreeMap<u64, Vec<(&BodyPoints, &FrameMotion)>> = BTreeMap::new();
    for (entry, measured) in entries.iter().zip(measured) {
        for (run, tags) in &entry.runs {
            tagged
                .entry(*tags)
                .or_default()
                .extend(measured.points[run.clone()].iter().zip(&measured.motions[run.clone()]));
        }
    }
    tagged.into_iter().map(|(tags, frames)| (tags, Usual::among(frames.into_iter()))).collect()
}

/// Describes the frames that have one set of tags by those among them that are ordinary.
fn group(
    model: &Model,
    space: &LegSpace,
    (tags, is_symmetric): (u64, bool),
    mut members: Vec<Member>,
    root: Branch,
) -> Group {
    if members.iter().any(|member| member.gesture.x < ORDINARY) {
        members.retain(|member| member.gesture.x < ORDINARY);
    }
    let motions: Vec<FrameMotion> = members.iter().map(|member| member.motion).collect();
    let stands = |member: &&Member| {
        member.motion.stands() && member.entry.steps.stay_down(member.frame as f32 / Take::RATE, FrameMotion::MOMENT)
    };
    let has_idle = members.iter().filter(stands).count() >= SHORTEST_IDLE;
    let calmest = members.iter().filter(stands).min_by(|a, b| a.gesture.length().total_cmp(&b.gesture.length()));
    let speed = |member: &Member| member.motion.0[1].position.length();
    let slowest = members.iter().map(speed).fold(f32::INFINITY, f32::min);
    match calmest {
        Some(calmest) if has_idle => members = vec![*calmest],
        _ => members.retain(|member| speed(member) <= 2.0 * slowest.max(STROLLING)),
    }
    Group {
        tags,
        is_symmetric,
        root,
        paces: coverage::paces(&motions, is_symmetric),
        coverage: Coverage::of(&motions, is_symmetric),
        rest: mean_pose(model, space, members.iter().map(|member| (&*member.entry.source.take, member.frame))),
        has_idle,
    }
}

impl Measured {
    fn of(model: &Model, space: &LegSpace, take: &Take) -> Self {
        let mut pose = model.skeleton.rest_pose().clone();
        let points = |frame: usize| {
            take.sample(frame as f32 / Take::RATE, false, &mut pose);
            Some(space.points(model, model.landmarks().legs.as_ref()?, &pose))
        };
        let motions = take.segments().iter().flat_map(|segment| {
            let rate = |frame: usize, moment: f32| {
                take.path.rate_at(frame as f32 / Take::RATE + moment * FrameMotion::MOMENT, segment)
            };
            segment.clone().map(move |frame| FrameMotion([-1.0, 0.0, 1.0].map(|moment| rate(frame, moment))))
        });
        let motions: Vec<FrameMotion> = motions.collect();
        let speeds = motions.iter().map(|motion| motion.0[1].position.length()).collect();
        Self { points: (0..take.frames()).filter_map(points).collect(), motions, speeds }
    }

    /// Lists the features of each frame.
    fn features(&self, entry: &Entry, gestures: &[Vec2]) -> Vec<Features> {
        let take = &*entry.source.take;
        let frames = take.segments().iter().flat_map(|segment| segment.clone().map(move |frame| (frame, segment)));
        frames.map(|(frame, segment)| Features::measure(take, &self.points, frame, segment, gestures[frame])).collect()
    }

    /// Returns each frame's gesture feature, against the usual posture of each set of tags.
    fn gestures(&self, entry: &Entry, usual: &BTreeMap<u64, Usual>) -> Vec<Vec2> {
        let mut all = vec![Vec2::ZERO; self.points.len()];
        for (run, tags) in &entry.runs {
            let (points, speeds) = (&self.points[run.clone()], &self.speeds[run.clone()]);
            let oddness: Vec<f32> = points
                .iter()
                .zip(&self.motions[run.clone()])
                .map(|(points, motion)| usual[tags].oddness(points, motion))
                .collect();
            all[run.clone()].copy_from_slice(&gestures::gestures(points, speeds, &oddness));
        }
        all
    }
}

/// Splits a take into runs at its cuts, wherever its tags change, and round what is left out or excluded.
fn playable_runs(Source { take, marks }: &Source, measured: &Measured) -> Vec<(Range<usize>, u64)> {
    let mut runs: Vec<(Range<usize>, u64)> = Vec::new();
    for segment in take.segments() {
        let mut is_playable = vec![true; segment.len()];
        for frame in
            segment.clone().filter(|frame| gestures::is_left_out(&measured.points[*frame], measured.speeds[*frame]))
        {
            let at = frame - segment.start;
            is_playable[at.saturating_sub(AROUND_LEFT_OUT)..segment.len().min(at + AROUND_LEFT_OUT)].fill(false);
        }
        for frame in segment.clone().filter(|frame| is_playable[frame - segment.start]) {
            if is_within(take, frame, marks.excluded.iter()) {
                continue;
            }
            let has = marks.tags.iter().filter(|(_, span)| is_within(take, frame, [span].into_iter()));
            let tags = has.fold(0, |tags, (bit, _)| tags | bit);
            match runs.last_mut() {
                Some((run, same)) if run.end == frame && frame > segment.start && *same == tags => run.end += 1,
                _ => runs.push((frame..frame + 1, tags)),
            }
        }
    }
    runs
}

/// Averages some frames with their mirror images, and stands the result on the floor. Returns it with its footbases.
fn mean_pose<'a>(
    model: &Model,
    space: &LegSpace,
    frames: impl ExactSizeIterator<Item = (&'a Take, usize)>,
) -> (Pose, [Vec2; 2]) {
    /// About this many frames are enough for the mean of a stride.
    const SAMPLES: usize = 200;
    let rest = model.skeleton.rest_pose();
    let (mut mean, mut pose, mut count) = (rest.clone(), rest.clone(), 0.0);
    let step = frames.len().div_ceil(SAMPLES);
    for (take, frame) in frames.step_by(step.max(1)) {
        for is_mirrored in [false, true] {
            pose.copy_from(rest);
            take.sample(frame as f32 / Take::RATE, is_mirrored, &mut pose);
            count += 1.0;
            mean.blend_toward(&pose, 1.0 / count);
        }
    }
    let Some(rig) = &model.landmarks().legs else { return (mean, [Vec2::ZERO; 2]) };
    let points = space.points(model, rig, &mean);
    let mut posed = rig.read(&model.skeleton, &mean, &Transform::IDENTITY);
    let lift = Vec3::NEG_Y * points.soles.min_element() * space.leg;
    rig.move_pelvis(&mut mean, &mut posed, Quat::IDENTITY, space.origin, lift);
    (mean, points.bases)
}
