//! The latest ticks as whole scenes, so that any of them can be shown, measured or asked about with no Lua.

use crate::scene::{Character, Frame, Scene};
use std::collections::VecDeque;
use std::ops::RangeInclusive;

/// The oldest ticks are dropped past either.
const MAX_BYTES: usize = 256 << 20;
const MAX_SECONDS: f64 = 300.0;

pub struct History {
    /// One for each tick, oldest first. Of a crowd so large that one tick passes the bound, there are none.
    scenes: VecDeque<Scene>,
    latest: u64,
    bytes: usize,
    most_bytes: usize,
}

impl Default for History {
    fn default() -> Self {
        Self::within(MAX_BYTES)
    }
}

impl History {
    pub(super) fn within(most_bytes: usize) -> Self {
        Self { scenes: VecDeque::new(), latest: 0, bytes: 0, most_bytes }
    }

    /// A scene that does not follow the last starts it anew.
    pub fn push(&mut self, scene: &Scene) {
        if scene.tick != self.latest + 1 {
            self.scenes.clear();
            self.bytes = 0;
        }
        let (bytes, most_ticks) = (scene.bytes(), (MAX_SECONDS * scene.rate).max(2.0) as usize);
        while (self.bytes + bytes > self.most_bytes || self.scenes.len() >= most_ticks)
            && let Some(dropped) = self.scenes.pop_front()
        {
            self.bytes -= dropped.bytes();
        }
        if bytes <= self.most_bytes {
            self.bytes += bytes;
            self.scenes.push_back(scene.clone());
        }
        self.latest = scene.tick;
    }

    /// How many ticks of a scene like this one are kept.
    pub fn capacity_for(scene: &Scene) -> u64 {
        ((MAX_BYTES / scene.bytes()) as u64).min((MAX_SECONDS * scene.rate) as u64).max(2)
    }

    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.scenes.front().map_or(self.latest, |scene| scene.tick)..=self.latest
    }

    /// The scene at the end of a tick.
    pub fn at(&self, tick: u64) -> Option<&Scene> {
        self.scenes.get(tick.checked_sub(*self.ticks().start())? as usize)
    }

    /// One character through those of `ticks` that are kept, each with its tick.
    pub fn of<'a>(
        &'a self,
        name: &'a str,
        ticks: RangeInclusive<u64>,
    ) -> impl Iterator<Item = (u64, &'a Character)> + Clone {
        let kept = *ticks.start().max(self.ticks().start())..=*ticks.end().min(self.ticks().end());
        kept.filter_map(move |tick| Some((tick, self.at(tick)?.characters.get(name)?)))
    }

    /// The moment that many ticks from the start, which may lie between two.
    pub fn frame(&self, ticks: f64) -> Option<Frame> {
        let (after, share) = (self.at(ticks.ceil() as u64)?.frame(), ticks.fract());
        let before = self.at(ticks as u64).filter(|_| share > 0.0);
        Some(before.map_or_else(|| after.clone(), |before| after.since(&before.frame(), share)))
    }
}
