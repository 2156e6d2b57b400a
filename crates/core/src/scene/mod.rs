//! The characters, sounds and keys, as cloneable state. Knows nothing of Lua, files or devices. Only `cost` reads the wall
//! clock, which changes no result.

mod attach;
mod camera;
mod character;
mod cost;
mod crowd;
mod debug_line;
mod fingerprint;
mod input;
mod keys;
mod look;
mod migrate;
mod switches;
mod terrain;
mod tick;
mod tunable;
mod voices;

pub use attach::Attachment;
pub use camera::{Anchor, CameraTrack, Shot, Viewpoint};
pub use character::Character;
pub use cost::{Costs, Stage, Stopwatch};
pub use crowd::{BatchResults, Lod};
pub use debug_line::{DebugLine, srgb};
pub use input::{Edit, Input};
pub use keys::{Axis, Key, Keys};
pub use look::{Finish, Look};
pub use switches::Switches;
pub use tunable::Tunable;
pub use voices::{Line, LineSource, Voices};

use crate::error::{Error, Result, bail};
use indexmap::IndexMap;
use std::sync::Arc;

/// The tick rates that a scene can run at, a second.
pub const RATES: std::ops::RangeInclusive<f64> = 0.01..=100_000.0;
const MAX_CHARACTERS: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Scene {
    /// Ticks a second.
    pub rate: f64,
    /// Ticks that have passed.
    pub tick: u64,
    /// In the order declared.
    pub characters: IndexMap<Arc<str>, Character>,
    pub voices: Voices,
    pub camera: CameraTrack,
    pub lod: Option<Lod>,
    pub keys: Keys,
    pub ground: Arc<crate::ground::Ground>,
    pub tunables: Arc<Vec<Tunable>>,
    /// What the script drew in the last tick.
    pub debug_lines: Vec<DebugLine>,
    /// Of `math.random`.
    pub seed: u64,
    /// Each tick notes why transitions were or were not taken, which costs time.
    pub explains: bool,
    pub physics: crate::ragdoll::Physics,
}

impl Scene {
    pub fn new(rate: f64, tick: u64) -> Self {
        Self {
            rate,
            tick,
            characters: IndexMap::new(),
            voices: Voices::default(),
            camera: CameraTrack::default(),
            lod: None,
            keys: Keys::default(),
            debug_lines: Vec::new(),
            tunables: Arc::default(),
            ground: Arc::default(),
            seed: 0,
            explains: false,
            physics: Default::default(),
        }
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.tick as f64 / self.rate
    }

    pub fn dt(&self) -> f64 {
        1.0 / self.rate
    }

    pub fn add(&mut self, character: Character) -> Result<usize> {
        if self.characters.contains_key(&character.name) {
            bail!("there is a character named '{}' already", character.name);
        }
        if self.characters.len() == MAX_CHARACTERS {
            bail!("a scene can have at most {MAX_CHARACTERS} characters");
        }
        Ok(self.characters.insert_full(character.name.clone(), character).0)
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        self.characters.get_index_of(name).ok_or_else(|| Error::unknown("character", name, self.characters.keys()))
    }

    /// About how much memory a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.characters.values().map(Character::bytes).sum::<usize>()
            + size_of_val(&self.voices.lines[..])
            + size_of_val(&self.debug_lines[..])
    }
}
