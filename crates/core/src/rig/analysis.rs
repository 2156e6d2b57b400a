//! What has been measured on a model and its clips, taken out of their caches so that a pack can store it and put it back.
//!
//! All of it can be worked out again from the model, so its form may change freely. [`ANALYSIS_VERSION`] tells when it has.

use super::retarget::Body;
use super::{
    Anatomy, BorrowedClip, ClipVariant, Cycles, Landmarks, Model, PreparedClip, RawClip, RebindOptions, Take, Track,
};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Differs between any two builds whose analyses might.
pub const ANALYSIS_VERSION: &str = env!("MOONRIG_CORE_HASH");

/// The filled caches of a model and of each of its clips.
#[derive(Serialize, Deserialize)]
pub struct ModelAnalysis {
    landmarks: Option<Landmarks>,
    body: Option<(Body, Option<Anatomy>)>,
    clips: Vec<ClipAnalysis>,
}

/// The filled caches of a clip from another model's file.
#[derive(Serialize, Deserialize)]
pub struct BorrowedAnalysis {
    name: String,
    fit: RebindOptions,
    bound: Option<AnalysedClip>,
    take: Option<Arc<Take>>,
}

#[derive(Serialize, Deserialize)]
struct ClipAnalysis {
    prepared: Vec<(ClipVariant, Arc<PreparedClip>)>,
    take: Option<Arc<Take>>,
    cycles: Option<Cycles>,
    loops: Vec<([f64; 2], AnalysedClip)>,
}

/// A clip that was made from another, with its own analysis.
#[derive(Serialize, Deserialize)]
struct AnalysedClip(RawClip, Option<Track>, ClipAnalysis);

impl ModelAnalysis {
    /// Copies what has been measured so far.
    pub fn of(model: &Model) -> Self {
        Self {
            landmarks: model.landmarks.get().cloned(),
            body: succeeded(&model.body.0).map(|body| (body.clone(), body.anatomy.get().cloned())),
            clips: model.raw_clips.iter().map(ClipAnalysis::of).collect(),
        }
    }

    /// Fills the caches of the model that it was taken from.
    pub fn restore(self, model: &mut Model) {
        model.landmarks = filled(self.landmarks);
        model.body.0 = filled(self.body.map(|(mut body, anatomy)| {
            body.anatomy = filled(anatomy);
            Ok(body)
        }));
        self.clips.into_iter().zip(&mut model.raw_clips).for_each(|(analysis, raw)| analysis.restore(raw));
    }
}

impl BorrowedAnalysis {
    /// Copies what has been made of the clip so far.
    pub fn of(clip: &BorrowedClip) -> Self {
        let (bound, take) = (succeeded(&clip.bound).map(AnalysedClip::of), succeeded(&clip.take).cloned());
        Self { name: clip.name.clone(), fit: clip.fit, bound, take }
    }

    /// The clip as it was, for the same two models.
    pub fn restored(self) -> BorrowedClip {
        let bound = filled(self.bound.map(|bound| Ok(bound.restored())));
        BorrowedClip { name: self.name, fit: self.fit, bound, take: filled(self.take.map(Ok)) }
    }
}

impl ClipAnalysis {
    fn of(raw: &RawClip) -> Self {
        Self {
            prepared: locked(&raw.prepared).clone(),
            take: succeeded(&raw.take).cloned(),
            cycles: raw.cycles.found.get().cloned(),
            loops: locked(&raw.cycles.loops).iter().map(|(span, cut)| (*span, AnalysedClip::of(cut))).collect(),
        }
    }

    fn restore(self, raw: &mut RawClip) {
        raw.prepared = self.prepared.into();
        raw.take = filled(self.take.map(Ok));
        raw.cycles.found = filled(self.cycles);
        let loops = self.loops.into_iter().map(|(span, cut)| (span, Arc::new(cut.restored())));
        raw.cycles.loops = Mutex::new(loops.collect());
    }
}

impl AnalysedClip {
    fn of(raw: &RawClip) -> Self {
        Self(raw.duplicate(), raw.lost_root.clone(), ClipAnalysis::of(raw))
    }

    fn restored(self) -> RawClip {
        let Self(mut raw, lost_root, analysis) = self;
        raw.lost_root = lost_root;
        analysis.restore(&mut raw);
        raw
    }
}

fn succeeded<T>(cache: &OnceLock<crate::error::Result<T>>) -> Option<&T> {
    cache.get()?.as_ref().ok()
}

fn filled<T>(value: Option<T>) -> OnceLock<T> {
    value.map_or_else(OnceLock::new, OnceLock::from)
}

fn locked<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}
