//! What the device holds for a model or an effect, made when that is first drawn. The history keeps those of every
//! recent save alive, so an entry goes when it has not been drawn lately, whether or not its source still exists.

use indexmap::IndexMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// Entries kept beyond those of the last frame, so that scrubbing across a save does not build them again.
const SPARE: usize = 4;

pub struct Cache<K, V> {
    /// The entries, each with the last frame that used it.
    entries: IndexMap<K, (V, u64)>,
    frame: u64,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: IndexMap::new(), frame: 0 }
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn get_or_make(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let (value, used) = self.entries.entry(key).or_insert_with(|| (make(), 0));
        *used = self.frame;
        value
    }

    /// Drops the entries whose source `is_gone`, and all but the latest few that the last frame did not use.
    pub fn begin_frame(&mut self, is_gone: impl Fn(&V) -> bool) {
        self.entries.retain(|_, (value, _)| !is_gone(value));
        self.entries.sort_by_key(|_, (_, used)| Reverse(*used));
        let in_use = self.entries.values().take_while(|(_, used)| *used == self.frame).count();
        self.entries.truncate(in_use + SPARE);
        self.frame += 1;
    }
}
