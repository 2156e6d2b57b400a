//! The frames that a `match` motion searches: which of them may be played or entered, their features and their tags.
//!
//! A database depends only on its takes and on the spans that a script marks in them. So it is shared among characters,
//! and outlives a reload.

use super::coverage::{self, FrameMotion, Pace};
use super::features::{ByFeature, Features};
use super::gestures::{self, PACES, Usual};
use super::index::{Branch, Index};
use super::steps::Steps;
use crate::error::{Result, bail};
use crate::rig::{BodyPoints, LegSpace, Model, Pose, Take};
use glam::Vec2;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// No frame is entered within this many frames of the start, and of the end, of what can be played.
const MARGINS: [usize; 2] = [3, 13];
/// The frames within this many of a T-pose are left out with it, since the arms are on their way.
const AROUND_LEFT_OUT: usize = 12;
/// A frame whose gesture is odder than this does not count toward the paces that the takes cover.
const ORDINARY: f32 = 0.15;
/// With fewer ordinary frames than this that stand, the takes have no idle.
const SHORTEST_IDLE: usize = 20;

/// One take, with what a script says of it. Spans are in the clip's seconds.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub take: Arc<Take>,
    pub marks: Marks,
}

/// What a script says of one take. Spans are in the clip's seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Marks {
    /// The spans that are never played.
    pub excluded: Vec<[f64; 2]>,
    /// The spans that may be played through, but not jumped into.
    pub closed: Vec<[f64; 2]>,
    /// Each tag's bit, with a span that has it.
    pub tags: Vec<(u64, [f64; 2])>,
    /// For each foot, spans that replace the stances that were found.
    pub stances: Option<[Vec<[f64; 2]>; 2]>,
    /// Whether its mirror image may be played too.
    pub is_symmetric: bool,
}

/// One take of a database.
#[derive(Debug)]
pub(super) struct Entry {
    pub source: Source,
    /// The number of its first frame in the database.
    pub first: u32,
    /// The runs of its frames that can be played, each with one set of tags.
    pub runs: Vec<(Range<usize>, u64)>,
    pub steps: Steps,
}

/// The frames that can be entered and have one set of tags.
#[derive(Debug)]
pub(super) struct Group {
    pub tags: u64,
    pub is_symmetric: bool,
    pub root: Branch,
    pub paces: Vec<Pace>,
    /// A calm, symmetric stand, toward which small steps are blended, with its footbases.
    pub rest: (Pose, [Vec2; 2]),
    pub has_idle: bool,
}

/// A frame of a database, as it is or mirrored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice {
    pub frame: u32,
    pub is_mirrored: bool,
    pub cost: f32,
}

#[derive(Debug)]
pub(super) struct Database {
    pub entries: Vec<Entry>,
    pub groups: Vec<Group>,
    pub index: Index,
}

/// What is known of a take's frames while a database is built.
struct Measured {
    points: Vec<BodyPoints>,
    motions: Vec<FrameMotion>,
    speeds: Vec<f32>,
}

impl Database {
    /// Returns the database of these takes, which is built unless it is in use already. Fails if it has no frame to enter.
    pub fn shared(model: &Model, space: &LegSpace, sources: Vec<Source>) -> Result<Arc<Self>> {
        /// The databases that have been built, for as long as they are in use.
        static KNOWN: Mutex<Vec<Weak<Database>>> = Mutex::new(Vec::new());
        let is_same = |(entry, source): (&Entry, &Source)| {
            Arc::ptr_eq(&entry.source.take, &source.take) && entry.source.marks == source.marks
        };
        let fits =
            |known: &Arc<Self>| known.entries.len() == sources.len() && known.entries.iter().zip(&sources).all(is_same);
        let lock = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(database) = lock().iter().filter_map(Weak::upgrade).find(fits) {
            return Ok(database);
        }
        let database = Arc::new(Self::new(model, space, sources)?);
        let mut known = lock();
        known.retain(|known| known.strong_count() > 0);
        known.push(Arc::downgrade(&database));
        Ok(database)
    }

    fn new(model: &Model, space: &LegSpace, sources: Vec<Source>) -> Result<Self> {
        let measured: Vec<Measured> =
            sources.par_iter().map(|source| Measured::of(model, space, &source.take)).collect();
        let mut frames = 0;
        let entry = |(source, measured): (Source, &Measured)| {
            let first = frames;
            frames += source.take.frames() as u32;
            Entry {
                first,
                runs: playable_runs(&source, measured),
                steps: Steps::new(&source, &measured.points),
                source,
            }
        };
        let entries: Vec<Entry> = sources.into_iter().zip(&measured).map(entry).collect();

        let mut tagged: BTreeMap<u64, Vec<(&BodyPoints, f32)>> = BTreeMap::new();
        for (entry, measured) in entries.iter().zip(&measured) {
            for (run, tags) in &entry.runs {
                let frames = run.clone().map(|frame| (&measured.points[frame], measured.speeds[frame]));
                tagged.entry(*tags).or_default().extend(frames);
            }
        }
        let usual: BTreeMap<u64, Usual> =
            tagged.into_iter().map(|(tags, frames)| (tags, Usual::among(frames.into_iter()))).collect();
        let gestures: Vec<Vec<Vec2>> =
            (&entries, &measured).into_par_iter().map(|(entry, measured)| measured.gestures(entry, &usual)).collect();
        let features: Vec<Features> = (&entries, &measured, &gestures)
            .into_par_iter()
            .flat_map_iter(|(entry, measured, gestures)| {
                let take = &*entry.source.take;
                take.segments().iter().flat_map(move |segment| {
                    segment
                        .clone()
                        .map(move |frame| Features::measure(take, &measured.points, frame, segment, gestures[frame]))
                })
            })
            .collect();

        let mut members: BTreeMap<(u64, bool), Vec<(usize, usize)>> = BTreeMap::new();
        for (at, entry) in entries.iter().enumerate() {
            for (frame, tags) in entry.open_frames() {
                members.entry((tags, entry.source.marks.is_symmetric)).or_default().push((at, frame));
            }
        }
        if members.is_empty() {
            bail!(
                "match has no usable frame; a take needs {:.1} s of upright motion with no T-pose, cut or excluded range in it",
                (MARGINS[0] + MARGINS[1] + 1) as f32 / Take::RATE
            );
        }
        let number = |(entry, frame): &(usize, usize)| entries[*entry].first + *frame as u32;
        let (index, roots) =
            Index::new(&features, members.values().map(|frames| frames.iter().map(number).collect()).collect());
        let group = |(((tags, is_symmetric), mut frames), root): (((u64, bool), Vec<(usize, usize)>), Branch)| {
            let gesture = |(entry, frame): &(usize, usize)| gestures[*entry][*frame];
            if frames.iter().any(|frame| gesture(frame).x < ORDINARY) {
                frames.retain(|frame| gesture(frame).x < ORDINARY);
            }
            let speed = |(entry, frame): &(usize, usize)| measured[*entry].speeds[*frame];
            let motions: Vec<FrameMotion> =
                frames.iter().map(|(entry, frame)| measured[*entry].motions[*frame]).collect();
            let stands = |frame: &&(usize, usize)| gesture(frame).y > 0.0 && speed(frame) < 0.2 * PACES[0];
            let has_idle = frames.iter().filter(stands).count() >= SHORTEST_IDLE;
            let calmest =
                frames.iter().filter(stands).min_by(|a, b| gesture(a).length().total_cmp(&gesture(b).length()));
            let slowest = frames.iter().map(speed).fold(f32::INFINITY, f32::min);
            let resting: Vec<(usize, usize)> = match calmest {
                Some(calmest) if has_idle => vec![*calmest],
                _ => frames.iter().copied().filter(|frame| speed(frame) <= 2.0 * slowest.max(0.7)).collect(),
            };
            let rest =
                mean_pose(model, space, resting.iter().map(|(entry, frame)| (&*entries[*entry].source.take, *frame)));
            Group { tags, is_symmetric, root, paces: coverage::paces(&motions, is_symmetric), rest, has_idle }
        };
        let groups = members.into_iter().zip(roots).map(group).collect();
        Ok(Self { entries, groups, index })
    }

    /// Returns the index of the entry that holds a frame, and that frame's number within its take.
    pub fn locate(&self, frame: u32) -> (usize, usize) {
        let entry = self.entries.partition_point(|entry| entry.first <= frame) - 1;
        (entry, (frame - self.entries[entry].first) as usize)
    }

    /// Returns the cheapest frame of the groups that `is_wanted` passes, if it costs less than `limit`.
    /// `accepts` is given each frame, and whether it is mirrored.
    pub fn search(
        &self,
        query: &Features,
        weights: &ByFeature,
        mut limit: f32,
        is_wanted: impl Fn(u64) -> bool,
        accepts: impl Fn(u32, bool) -> bool,
    ) -> Option<Choice> {
        let mut best = None;
        for group in self.groups.iter().filter(|group| is_wanted(group.tags)) {
            for is_mirrored in group.sides() {
                let accepts = |frame: u32| accepts(frame, is_mirrored);
                if let Some(found) =
                    self.index.nearest(group.root, &query.mirrored_if(is_mirrored), weights, limit, accepts)
                {
                    (best, limit) = (Some(Choice { frame: found.frame, is_mirrored, cost: found.cost }), found.cost);
                }
            }
        }
        best
    }
}

impl Group {
    /// Lists whether each way that its frames can be played is mirrored.
    pub fn sides(&self) -> impl Iterator<Item = bool> {
        [false, true].into_iter().take(1 + usize::from(self.is_symmetric))
    }
}

impl Entry {
    /// Returns the playable run that holds a frame, with its tags.
    pub fn run_at(&self, frame: usize) -> Option<&(Range<usize>, u64)> {
        self.runs.get(self.runs.partition_point(|(run, _)| run.end <= frame)).filter(|(run, _)| run.contains(&frame))
    }

    /// Whether it has no frame to enter, though its script excludes none.
    pub fn is_unusable(&self) -> bool {
        let marks = &self.source.marks;
        marks.excluded.is_empty() && marks.closed.is_empty() && self.open_frames().next().is_none()
    }

    /// Whether a frame is in a span that must not be jumped into.
    pub fn is_closed(&self, frame: usize) -> bool {
        is_within(&self.source.take, frame, self.source.marks.closed.iter())
    }

    /// Lists the frames that can be entered, with their tags.
    fn open_frames(&self) -> impl Iterator<Item = (usize, u64)> {
        let inner = |(run, tags): &(Range<usize>, u64)| {
            (run.start + MARGINS[0]..run.end.saturating_sub(MARGINS[1])).zip(std::iter::repeat(*tags))
        };
        self.runs.iter().flat_map(inner).filter(|(frame, _)| !self.is_closed(*frame))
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

    /// Returns each frame's gesture feature, against the usual posture of each set of tags.
    fn gestures(&self, entry: &Entry, usual: &BTreeMap<u64, Usual>) -> Vec<Vec2> {
        let mut all = vec![Vec2::ZERO; self.points.len()];
        for (run, tags) in &entry.runs {
            let (points, speeds) = (&self.points[run.clone()], &self.speeds[run.clone()]);
            let oddness: Vec<f32> =
                points.iter().zip(speeds).map(|(points, speed)| usual[tags].oddness(points, *speed)).collect();
            all[run.clone()].copy_from_slice(&gestures::gestures(points, speeds, &oddness));
        }
        all
    }
}

fn is_within<'a>(take: &Take, frame: usize, mut spans: impl Iterator<Item = &'a [f64; 2]>) -> bool {
    let time = take.clip_time(frame as f32 / Take::RATE);
    spans.any(|[from, to]| (from - 1e-4..=to + 1e-4).contains(&time))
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
    let mut posed = rig.read(&model.skeleton, &mean, &crate::math::Transform::IDENTITY);
    let lift = glam::Vec3::NEG_Y * points.soles.min_element() * space.leg;
    rig.move_pelvis(&mut mean, &mut posed, glam::Quat::IDENTITY, space.origin, lift);
    (mean, points.bases)
}
