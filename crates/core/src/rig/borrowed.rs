//! A clip from another model's file, which is retargeted only when it is first played.
//!
//! A folder of takes then costs little to list, and a take that is only matched is kept only in its packed form.

use super::rebind::is_retargeted;
use super::{Model, RawClip, RebindOptions, Take, rebind};
use crate::error::Result;
use std::sync::{Arc, OnceLock};

/// One clip of a model, for another model. Each method must be given the same two models as [`Self::new`] was.
#[derive(Debug)]
pub struct BorrowedClip {
    /// The clip's name in its file.
    pub name: String,
    /// How it is fitted.
    pub fit: RebindOptions,
    pub(super) bound: OnceLock<Result<RawClip>>,
    pub(super) take: OnceLock<Result<Arc<Take>>>,
}

impl BorrowedClip {
    /// Fails for a clip of `from` that does not fit `to`.
    pub fn new(raw: &RawClip, from: &Model, to: &Model, fit: RebindOptions) -> Result<Self> {
        let clip = Self { name: raw.name.clone(), fit, bound: OnceLock::new(), take: OnceLock::new() };
        if !is_retargeted(raw, from, to, fit) {
            clip.bound(from, to)?;
        }
        Ok(clip)
    }

    /// Returns its keys for the skeleton of `to`.
    pub fn bound(&self, from: &Model, to: &Model) -> Result<&RawClip> {
        let bind = || rebind(from.raw_clip(&self.name)?, from, to, self.fit);
        self.bound.get_or_init(bind).as_ref().map_err(Clone::clone)
    }

    /// Whether [`Self::take`] has been called.
    pub fn is_packed(&self) -> bool {
        self.take.get().is_some()
    }

    /// Returns it packed for motion matching on `to`.
    pub fn take(&self, from: &Model, to: &Model) -> Result<Arc<Take>> {
        let pack = || match self.bound.get() {
            Some(_) => Take::of(to, self.bound(from, to)?),
            // The copy takes the resampled form of the source with it when it is dropped.
            None => Take::of(to, &rebind(&from.raw_clip(&self.name)?.duplicate(), from, to, self.fit)?),
        };
        self.take.get_or_init(pack).clone()
    }
}
