//! The clips that one character can play, by name: its model's own, and those that its script adds.

use super::{ClipMotion, ClipOptions};
use crate::error::{Error, Result};
use crate::rig::{Model, RawClip, RootJoint, Variant};
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum ClipSource {
    /// One of the model's own, by name.
    Own(String),
    /// From another file or from Lua, already bound to the model's skeleton.
    Bound(Arc<RawClip>),
}

#[derive(Debug)]
pub struct Library {
    pub model: Arc<Model>,
    /// The joint whose travel moves the character. With none, clips play as authored.
    pub root: Option<RootJoint>,
    pub entries: IndexMap<Arc<str>, (ClipSource, ClipOptions)>,
}

impl Library {
    /// `options` go over the ones that the clip was declared with.
    pub fn motion(&self, name: &str, options: &ClipOptions) -> Result<ClipMotion> {
        let (take, options) = (self.take(name)?, options.over(&self.entry(name)?.1));
        let [in_place, is_vertical, mirror, trim] =
            [options.in_place, options.vertical_root_motion, options.mirror, options.trim].map(|own| own == Some(true));
        let root = self.root.or((in_place || is_vertical).then_some(RootJoint::Found));
        let prepared = self.model.prepare(take, Variant { root, is_vertical, mirror, trim });
        prepared
            .and_then(|prepared| ClipMotion::new(name.into(), prepared, options))
            .map_err(|error| error.context(format!("clip '{name}'")))
    }

    pub fn entry(&self, name: &str) -> Result<(ClipSource, ClipOptions)> {
        let own = || self.take(name).map(|take| (ClipSource::Own(take.name.clone()), ClipOptions::default()));
        self.entries.get(name).cloned().map_or_else(own, Ok)
    }

    pub fn take(&self, name: &str) -> Result<&RawClip> {
        match self.entries.get(name) {
            Some((ClipSource::Own(take), _)) => self.model.take(take),
            Some((ClipSource::Bound(take), _)) => Ok(take),
            None => self.model.take(name).map_err(|_| Error::unknown_clip(name, self.names())),
        }
    }

    /// Seconds, as authored.
    pub fn duration(&self, name: &str) -> Option<f32> {
        self.take(name).ok().map(RawClip::duration)
    }

    /// Those that the script added, then the model's own that have keys.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let own = self.model.takes.iter().filter(|take| !take.tracks.is_empty()).map(|take| take.name.as_str());
        self.entries.keys().map(|name| &**name).chain(own.filter(|name| !self.entries.contains_key(*name)))
    }
}
