//! The latest ticks as whole scenes, so that any of them can be shown, measured or asked about with no Lua.

use crate::view::Frame;
use moonrig_core::error::Error;
use moonrig_core::rig::Model;
use moonrig_core::scene::{Character, Scene};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The history's bound on memory. Past it the oldest ticks are dropped.
const MAX_BYTES: usize = 256 << 20;
/// The history's bound on simulated time, in seconds.
const MAX_SECONDS: f64 = 300.0;
const MAX_FAILURES: usize = 200;
/// The estimated size of a character's compiled clips, layers and modifiers.
const DEFINITION_BYTES: usize = 64 << 10;
/// The estimated size of a vertex, with its indices and weights.
const VERTEX_BYTES: usize = 100;
/// The estimated size of a ground triangle, with its tree and model.
const GROUND_TRIANGLE_BYTES: usize = 200;

/// The latest ticks of a session, within a bound on memory.
pub struct History {
    /// A scene for each tick, oldest first, with the bytes that dropping it frees. It is empty for a crowd so large
    /// that one tick passes the bound.
    scenes: VecDeque<(Scene, usize)>,
    /// The script's errors, each with the tick that gave it.
    failures: VecDeque<(u64, String)>,
    latest: u64,
    bytes: usize,
    max_bytes: usize,
}

impl Default for History {
    fn default() -> Self {
        Self::within(MAX_BYTES)
    }
}

impl History {
    pub fn within(max_bytes: usize) -> Self {
        Self { scenes: VecDeque::new(), failures: VecDeque::new(), latest: 0, bytes: 0, max_bytes }
    }

    /// Adds the latest tick. A scene that does not directly follow the last one clears the history first.
    pub fn push(&mut self, scene: &Scene) {
        if scene.tick != self.latest + 1 {
            self.scenes.clear();
            self.bytes = 0;
        }
        if let Some((last, bytes)) = self.scenes.back_mut() {
            let retired = retired_bytes(last, scene);
            *bytes += retired;
            self.bytes += retired;
        }
        let bytes = scene.bytes();
        let max_ticks = (MAX_SECONDS * scene.rate).max(2.0) as usize;
        while (self.bytes + bytes > self.max_bytes || self.scenes.len() >= max_ticks)
            && let Some((_, freed)) = self.scenes.pop_front()
        {
            self.bytes -= freed;
        }
        if bytes <= self.max_bytes {
            self.bytes += bytes;
            self.scenes.push_back((scene.clone(), bytes));
        }
        self.latest = scene.tick;
    }

    /// Notes that the latest tick has failed, unless the last failure was the same.
    pub fn note_failure(&mut self, error: &Error) {
        let text = error.to_string();
        if self.failures.back().is_none_or(|(_, last)| *last != text) {
            self.failures.push_back((self.latest, text));
            self.failures.drain(..self.failures.len().saturating_sub(MAX_FAILURES));
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &(u64, String)> {
        self.failures.iter()
    }

    /// How many ticks of a scene like this one are kept.
    pub fn capacity_for(scene: &Scene) -> u64 {
        ((MAX_BYTES / scene.bytes()) as u64).min((MAX_SECONDS * scene.rate) as u64).max(2)
    }

    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.scenes.front().map_or(self.latest, |(scene, _)| scene.tick)..=self.latest
    }

    /// The scene at the end of a tick.
    pub fn at(&self, tick: u64) -> Option<&Scene> {
        self.scenes.get(tick.checked_sub(*self.ticks().start())? as usize).map(|(scene, _)| scene)
    }

    /// Yields one character at each of `ticks` that is kept, with the tick.
    pub fn of<'a>(
        &'a self,
        name: &'a str,
        ticks: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (u64, &'a Character)> + Clone {
        let kept = *ticks.start().max(self.ticks().start())..=*ticks.end().min(self.ticks().end());
        kept.filter_map(move |tick| Some((tick, self.at(tick)?.characters.get(name)?)))
    }

    /// Makes the frame for a time in ticks, interpolating if that lies between two.
    pub fn frame(&self, ticks: f64) -> Option<Frame> {
        let after = Frame::of(self.at(ticks.ceil() as u64)?);
        let fraction = ticks.fract();
        Some(match self.at(ticks as u64) {
            Some(before) if fraction > 0.0 => after.since(&Frame::of(before), fraction),
            _ => after,
        })
    }
}

/// Estimates the bytes that `last` shares with the ticks before it and not with `next`. After a save, only the history
/// holds the old version's models, definitions and ground.
fn retired_bytes(last: &Scene, next: &Scene) -> usize {
    let mut bytes = 0;
    if !Arc::ptr_eq(&last.ground, &next.ground) {
        let kept: HashSet<_> = next.ground.pieces.iter().map(|piece| Arc::as_ptr(&piece.mesh)).collect();
        let retired = last.ground.pieces.iter().filter(|piece| !kept.contains(&Arc::as_ptr(&piece.mesh)));
        bytes += size_of_val(&last.ground.pieces[..]);
        bytes += GROUND_TRIANGLE_BYTES * retired.map(|piece| piece.mesh.indices().len()).sum::<usize>();
    }
    let is_kept = |(index, character): &(usize, &Character)| {
        next.characters.get_index(*index).is_some_and(|(_, now)| Arc::ptr_eq(&now.library, &character.library))
    };
    let retired = last.characters.values().enumerate().filter(|entry| !is_kept(entry));
    let libraries: HashMap<_, _> =
        retired.map(|(_, character)| (Arc::as_ptr(&character.library), character.model())).collect();
    if libraries.is_empty() {
        return bytes;
    }
    let mut counted: HashSet<_> = next.characters.values().map(|character| Arc::as_ptr(character.model())).collect();
    let models = libraries.values().filter(|model| counted.insert(Arc::as_ptr(model)));
    bytes + DEFINITION_BYTES * libraries.len() + models.map(|model| model_bytes(model)).sum::<usize>()
}

fn model_bytes(model: &Model) -> usize {
    let surfaces = model.meshes.iter().flat_map(|mesh| &mesh.surfaces);
    let meshes = surfaces.map(|surface| {
        VERTEX_BYTES * surface.positions.len()
            + surface.morphs.iter().map(|morph| size_of_val(&morph[..])).sum::<usize>()
    });
    let keys = model.raw_clips.iter().flat_map(|take| &take.tracks).map(|track| size_of_val(&track.values[..]));
    meshes.chain(keys).chain(model.images.iter().map(|image| image.bytes.len())).sum()
}
