//! The scene: characters, sounds, keys and camera as cloneable state, and the tick that advances them.
//!
//! [`Scene::step`] is the place to start reading. A script and a list of [`Input`]s give the same scene every time.

mod attach;
mod authored;
mod batch;
mod camera;
mod character;
mod controller;
mod controls;
mod conversation;
mod evaluate;
mod hud;
mod input;
mod keys;
mod look;
mod migrate;
mod movement;
mod play_camera;
mod profile;
mod sockets;
mod tick;
mod time_scale;
mod voices;
mod warps;

pub use attach::{Attachment, JointRef};
pub use batch::Lod;
pub use camera::{Anchor, CameraTrack, Shot, Viewpoint};
pub use character::Character;
pub use hud::{Corner, Hud, HudRow};
pub use input::{Edit, Input, Switches, Tunable};
pub use keys::{Axis, Key, Keys};
pub use look::{DebugLine, Finish, Look, srgb};
pub use movement::Movement;
pub use play_camera::{PITCHES, PlayCameraDef};
pub use profile::{Clock, Costs, Stage, Stopwatch};
pub use tick::{TickHooks, Ticker};
pub use time_scale::{MAX_TIME_SCALE, TimeScale};
pub use voices::{Line, LineSource, Voices};

use crate::error::{Error, Result, bail};
use crate::ground::Ground;
use crate::math::{FNV_OFFSET, FNV_PRIME};
use crate::modifier::ModifierInstance;
use crate::ragdoll::Physics;
use indexmap::IndexMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The tick rates that a scene can run at, in ticks a second.
pub const RATES: std::ops::RangeInclusive<f64> = 0.01..=100_000.0;
const MAX_CHARACTERS: usize = 100_000;

/// All the state of a simulation but its script's.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Ticks a second.
    pub rate: f64,
    /// The number of ticks that have passed.
    pub tick: u64,
    /// The characters by name, in the order declared.
    pub characters: IndexMap<Arc<str>, Character>,
    /// The sounds that are playing.
    pub voices: Voices,
    /// The script's camera.
    pub camera: CameraTrack,
    /// The level of detail that the script asked for.
    pub lod: Option<Lod>,
    /// When false, every character is posed in every tick, whatever the script asks.
    pub allows_lod: bool,
    /// The keyboard, mouse and gamepad.
    pub keys: Keys,
    /// What characters stand on.
    pub ground: Arc<Ground>,
    /// The numbers that the script has handed to sliders.
    pub tunables: Arc<Vec<Tunable>>,
    /// What the script drew in the last tick.
    pub debug_lines: Vec<DebugLine>,
    /// The text that the script shows over the picture.
    pub hud: Hud,
    /// The seed of the script's `math.random`.
    pub seed: u64,
    /// Each tick logs why every character's transitions were or were not taken, even in a large scene, where that costs time.
    pub explains: bool,
    /// The world that ragdolls share.
    pub physics: Physics,
    /// Some character has a script's modifier or a ragdoll. A tick asks this, and not each of a crowd.
    has_pausing_modifiers: bool,
    /// The indices of the characters that have a controller.
    controlled: Arc<Vec<usize>>,
    /// The indices of the characters whose modifiers follow a place on another.
    followers: Arc<Vec<usize>>,
    /// The indices of the characters that attend to a conversation, each with any partner that its script has chosen.
    conversers: Arc<Vec<(usize, Option<Arc<str>>)>>,
    /// The indices of the characters that gesture, in order.
    gesturers: Arc<BTreeSet<usize>>,
}

impl Scene {
    /// An empty scene on a level floor. `rate` is in ticks a second.
    pub fn new(rate: f64, seed: u64) -> Self {
        // A browser has no threads to start, and Emscripten does not say so in the way that rayon looks for.
        #[cfg(target_family = "wasm")]
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().ok();
        Self {
            rate,
            tick: 0,
            characters: IndexMap::new(),
            voices: Voices::default(),
            camera: CameraTrack::default(),
            lod: None,
            allows_lod: true,
            keys: Keys::default(),
            debug_lines: Vec::new(),
            hud: Hud::default(),
            tunables: Arc::default(),
            ground: Arc::default(),
            seed,
            explains: false,
            physics: Physics::default(),
            has_pausing_modifiers: false,
            controlled: Arc::default(),
            followers: Arc::default(),
            conversers: Arc::default(),
            gesturers: Arc::default(),
        }
    }

    /// An empty scene at tick 0, with this one's settings and the host's terrain.
    pub fn restarted(&self) -> Self {
        Self {
            explains: self.explains,
            allows_lod: self.allows_lod,
            ground: Arc::new(self.ground.emptied()),
            ..Self::new(self.rate, self.seed)
        }
    }

    /// Seconds since the start.
    #[inline]
    pub fn time(&self) -> f64 {
        self.tick as f64 / self.rate
    }

    /// Seconds in one tick.
    #[inline]
    pub fn dt(&self) -> f64 {
        1.0 / self.rate
    }

    /// Adds a character, and returns its index.
    pub fn add(&mut self, character: Character) -> Result<usize> {
        if self.characters.contains_key(&character.name) {
            bail!("there is a character named '{}' already", character.name);
        }
        if self.characters.len() == MAX_CHARACTERS {
            bail!("a scene can have at most {MAX_CHARACTERS} characters");
        }
        self.has_pausing_modifiers |= character.first_pause().is_some();
        if character.movement.controller.is_some() {
            Arc::make_mut(&mut self.controlled).push(self.characters.len());
        }
        Ok(self.characters.insert_full(character.name.clone(), character).0)
    }

    /// Gives a character another modifier, and returns the modifier's index.
    pub fn add_modifier(&mut self, character: usize, modifier: ModifierInstance) -> Result<usize> {
        self.has_pausing_modifiers |= modifier.pause().is_some();
        if let Some((converse, _)) = modifier.of_kind::<crate::modifier::acting::Converse>() {
            Arc::make_mut(&mut self.conversers).push((character, converse.with.clone()));
        }
        if modifier.of_kind::<crate::modifier::acting::Gesture>().is_some() {
            Arc::make_mut(&mut self.gesturers).insert(character);
        }
        self.characters[character].add_modifier(modifier)
    }

    /// A character's index, from its name.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.characters.get_index_of(name).ok_or_else(|| Error::unknown("character", name, self.characters.keys()))
    }

    /// Applies one input. It fails, and changes nothing, if it names something that the scene lacks.
    pub fn receive(&mut self, input: &Input) -> Result<()> {
        match input {
            Input::Key { key, down } => self.keys.set(*key, *down),
            Input::Axis { axis, value } => self.keys.set_axis(*axis, *value),
            Input::Edit(character, edit) => {
                let index = self.find(character)?;
                edit.apply(&mut self.characters[index])?;
            }
        }
        Ok(())
    }

    /// About how many bytes a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.characters.values().map(Character::bytes).sum::<usize>()
            + size_of_val(&self.voices.lines[..])
            + size_of_val(&self.debug_lines[..])
            + self.hud.bytes()
    }

    /// A hash of every character's position, parameters and pose, which differs when two runs have come apart.
    /// Chaining it from the hash of the tick before means that a difference never heals.
    pub fn fingerprint(&self, before: u64) -> u64 {
        let mut hash = before ^ FNV_OFFSET;
        let mut add = |word: u64| hash = (hash ^ word).wrapping_mul(FNV_PRIME).rotate_left(29);
        for character in self.characters.values() {
            character
                .movement
                .position
                .to_array()
                .into_iter()
                .chain([character.movement.yaw])
                .map(f64::to_bits)
                .for_each(&mut add);
            add(character.events.len() as u64);
            character.params.values().iter().map(|value| value.bits()).for_each(&mut add);
            character.pose.bits().for_each(&mut add);
        }
        hash.wrapping_mul(FNV_PRIME)
    }
}
