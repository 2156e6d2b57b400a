//! The frames that a `match` motion searches: which of them may be played or entered, their features and their tags.
//!
//! A database depends only on its takes and on the spans that a script marks in them. So it is shared among characters,
//! and outlives a reload.

use super::build::build;
use super::coverage::{self, Coverage, Pace};
use super::features::{ByFeature, Features};
use super::index::{Branch, Index};
use super::steps::Steps;
use crate::error::Result;
use crate::rig::{LegSpace, Model, Pose, Take};
use glam::Vec2;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// No frame is entered within this many frames of the start, and of the end, of what can be played.
pub(super) const MARGINS: [usize; 2] = [3, 13];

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
    pub coverage: Coverage,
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
        let database = Arc::new(build(model, space, sources)?);
        let mut known = lock();
        known.retain(|known| known.strong_count() > 0);
        known.push(Arc::downgrade(&database));
        Ok(database)
    }

    /// Returns the bytes that it and its takes hold, apart from a few for each take.
    pub fn bytes(&self) -> usize {
        self.index.bytes()
            + self.entries.iter().map(|entry| entry.source.take.bytes() + entry.steps.bytes()).sum::<usize>()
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
        coverage::sides(self.is_symmetric)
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
    pub fn open_frames(&self) -> impl Iterator<Item = (usize, u64)> {
        let inner = |(run, tags): &(Range<usize>, u64)| {
            (run.start + MARGINS[0]..run.end.saturating_sub(MARGINS[1])).zip(std::iter::repeat(*tags))
        };
        self.runs.iter().flat_map(inner).filter(|(frame, _)| !self.is_closed(*frame))
    }
}

/// Whether a frame of a take lies in any of some spans of clip seconds.
pub(super) fn is_within<'a>(take: &Take, frame: usize, mut spans: impl Iterator<Item = &'a [f64; 2]>) -> bool {
    let time = take.clip_time(frame as f32 / Take::RATE);
    spans.any(|[from, to]| (from - 1e-4..=to + 1e-4).contains(&time))
}
