//! The library: a script's scene inside another program's loop. Its types are plain, so a caller needs none of our dependencies.

mod binding;
mod character;
mod handles;
mod pairing;
mod stage;

pub use binding::{Binding, Bone};
pub use character::{Character, Edge, Event, LocalTransform, ParamInfo, Reason};
pub use handles::{CharacterId, CharacterKey, LayerId, ParamId};
pub use stage::{Camera, Line, Piece, Samples};

use crate::Host;
use crate::lua::Message;
use crate::pack::{Pack, is_pack_name};
use crate::recording::Recording;
use crate::sim::{DEFAULT_RATE, Sim, SimCheckpoint};
use handles::{Handles, SceneId};
use moonrig_core::controller::SteeringRequest;
use moonrig_core::error::{Error, ErrorKind, Result, bail};
use moonrig_core::expr::{MAX_MAGNITUDE, Value};
use moonrig_core::scene::{Axis, Edit, Input, Key, RATES};
use std::cell::Ref;
use std::path::Path;
use std::sync::Arc;

/// Messages past this many are dropped, for a caller that never asks for them.
const MAX_MESSAGES: usize = 10_000;

/// A running script. It takes the same ticks as the window and the tests, and stays on the thread that opened it.
///
/// Everything that the host writes to it is recorded, and [`Scene::recording`] gives that as a file which the window replays.
pub struct Scene {
    sim: Sim,
    pack: Option<Arc<Pack>>,
    handles: Handles,
    /// The keys and axes that have changed since the last tick.
    pending: Vec<Input>,
    log: InputLog,
    messages: Vec<String>,
}

/// The inputs so far, as a chain of shared blocks, so that a checkpoint holds its past without a copy.
#[derive(Clone)]
struct InputLog {
    earlier: Vec<Arc<[(u64, Input)]>>,
    latest: Vec<(u64, Input)>,
    /// How many more inputs may be kept. None once one has been dropped.
    room: Option<usize>,
    /// The inputs that came before the first tick, which are kept whatever the room, as a reload then needs them.
    first: Vec<Input>,
}

impl InputLog {
    fn push(&mut self, tick: u64, input: Input) {
        const BLOCK: usize = 1024;
        if tick == 0 {
            self.first.push(input.clone());
        }
        self.room = self.room.and_then(|room| room.checked_sub(1));
        if self.room.is_none() {
            self.earlier.clear();
            self.latest.clear();
            return;
        }
        self.latest.push((tick, input));
        if self.latest.len() == BLOCK {
            self.earlier.push(self.latest.drain(..).collect());
        }
    }

    fn iter(&self) -> impl Iterator<Item = &(u64, Input)> {
        self.earlier.iter().flat_map(|block| block.iter()).chain(&self.latest)
    }
}

/// What a parameter can be set to. It must be of the kind that the script declared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Param {
    /// A number from -1e9 to 1e9.
    Number(f64),
    /// A boolean that is no trigger.
    Bool(bool),
    /// A string.
    Text(String),
    /// X, Y and Z.
    Vector([f64; 3]),
}

impl Param {
    fn of(value: &Value) -> Self {
        match value {
            Value::Number(number) => Self::Number(*number),
            Value::Bool(boolean) => Self::Bool(*boolean),
            Value::Text(text) => Self::Text(text.to_string()),
            Value::Vector(vector) => Self::Vector(vector.to_array()),
        }
    }
}

/// How a scene runs. Start from the default, and change what differs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Ticks a second; 60 by default.
    pub rate: f64,
    /// The seed of `math.random`; 0 by default.
    pub seed: u64,
    /// The most inputs that are recorded, at about 100 bytes each; 250,000 by default. Past it the recording is dropped.
    pub max_recorded_inputs: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { rate: DEFAULT_RATE, seed: 0, max_recorded_inputs: 250_000 }
    }
}

/// A scene at one tick: its characters, physics, sounds, `mr.state`, random state and recording. See [`Scene::checkpoint`].
pub struct Checkpoint {
    scene: SceneId,
    sim: SimCheckpoint,
    pending: Vec<Input>,
    log: InputLog,
}

impl Checkpoint {
    /// The scene's seconds when it was taken.
    pub fn time(&self) -> f64 {
        self.sim.script.scene().time()
    }

    /// Whether a task or cutscene was running. A restore starts those again from their beginning.
    pub fn has_tasks(&self) -> bool {
        self.sim.script.has_tasks()
    }
}

impl Scene {
    /// Runs the top level of a script on the disk, for 60 ticks a second.
    pub fn open(script: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(script, &Options::default())
    }

    /// Runs the top level of a script on the disk, with a tick rate and a seed.
    pub fn open_with(script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::open_in(Host::default(), script, options)
    }

    /// Runs a script's top level with the files and terrain that `host` supplies. Like the other ways to open a scene, it
    /// takes a path that ends in `.moonrig` for a pack from `moonrig export`.
    pub fn open_in(host: Host, script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let &Options { rate, seed, max_recorded_inputs } = options;
        if !RATES.contains(&rate) {
            bail!("the rate must be from {} to {} ticks a second, not {rate}", RATES.start(), RATES.end());
        }
        // A source that is keyed by path knows `game/main.lua`, and not `./game/main.lua`.
        let script = script.as_ref();
        let script = script.strip_prefix(".").unwrap_or(script);
        if crate::import::is_model_name(script) || crate::assets::kinds::has_extension(script, &["json"]) {
            let error = Error::new("this is not a script or a pack; give a .lua or a .moonrig file");
            return Err(error.with_kind(ErrorKind::BadFile).in_file(script.display()));
        }
        let host = if is_pack_name(script) { host.within_pack(script)? } else { host };
        let pack = host.pack.clone();
        let script = pack.as_ref().map_or_else(|| script.into(), |pack| pack.script());
        let mut scene = Self {
            sim: Sim::open(host, &script, rate, seed)?,
            handles: Handles::default(),
            pending: Vec::new(),
            log: InputLog {
                earlier: Vec::new(),
                latest: Vec::new(),
                room: Some(max_recorded_inputs),
                first: Vec::new(),
            },
            messages: pack.iter().filter_map(|pack| pack.staleness()).collect(),
            pack,
        };
        scene.collect_messages()?;
        Ok(scene)
    }

    /// Takes one tick. An error is the script's first in it: the tick has still been taken, and the same error is not given again.
    pub fn step(&mut self) -> Result<()> {
        self.sim.step(&self.pending);
        self.pending.clear();
        self.collect_messages()
    }

    /// Whether any file of the scene has been saved since it was loaded. It reads files, so ask a few times a second.
    pub fn has_changed(&self) -> bool {
        self.pack.as_ref().is_some_and(|pack| pack.has_changed()) || self.sim.has_changed()
    }

    /// Takes one tick with the files as they are now, migrating the scene as a save in the window does. On an error no tick
    /// was taken, and the last good version goes on.
    pub fn reload(&mut self) -> Result<()> {
        self.pack.iter().try_for_each(|pack| pack.reread())?;
        // Before the first tick nothing migrates, so all that the host has written is given again.
        let inputs = if self.sim.scene().tick == 0 { &self.log.first } else { &self.pending };
        self.sim.reload(inputs, true)?;
        self.pending.clear();
        self.collect_messages()
    }

    /// Saves the scene as it is now, ragdolls in mid-fall included.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        Ok(Checkpoint {
            scene: self.handles.scene,
            sim: self.sim.checkpoint()?,
            pending: self.pending.clone(),
            log: self.log.clone(),
        })
    }

    /// Goes to a checkpoint of this scene, with the script as it was then. It takes no tick, and an error changes nothing.
    /// If a save has been reloaded since, [`Self::has_changed`] is true again.
    ///
    /// Lua's closures and coroutines can't be copied, so the script's top level runs again: its local variables start
    /// afresh, and so does a task that was running. A script that keeps its changing data in `mr.state` goes on to the same
    /// bits. [`Self::fingerprint`] tells whether it did.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if checkpoint.scene != self.handles.scene {
            bail!("the checkpoint belongs to another scene");
        }
        self.sim.restore(&checkpoint.sim)?;
        self.pending.clone_from(&checkpoint.pending);
        self.log = checkpoint.log.clone();
        self.collect_messages()
    }

    /// A hash of every character's position, parameters and pose. Two runs that have come apart differ in it.
    pub fn fingerprint(&self) -> u64 {
        self.sim.scene().fingerprint(0)
    }

    /// All that the host has written up to the last tick, as the text of a `.rec` file. `moonrig run SCRIPT --input FILE`
    /// replays it, on the script's own ground.
    pub fn recording(&self) -> Result<String> {
        if self.log.room.is_none() {
            let cause = "the scene has had more inputs than Options::max_recorded_inputs, so it has no recording";
            return Err(Error::new(cause).with_kind(ErrorKind::Limit));
        }
        let scene = self.sim.scene();
        let mut recording = Recording::new(scene.rate, scene.seed);
        recording.inputs = self.log.iter().cloned().collect();
        recording.cut(scene.tick);
        Ok(recording.to_string())
    }

    /// What the script has printed or been warned of since the last call.
    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    /// Keeps the simulation's messages for the host, all but the first error, which is returned.
    fn collect_messages(&mut self) -> Result<()> {
        let mut first_error = None;
        for message in self.sim.take_messages() {
            match message {
                Message::Error(error) if first_error.is_none() => first_error = Some(error),
                other if self.messages.len() < MAX_MESSAGES => self.messages.push(other.to_string()),
                _ => {}
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.sim.scene().time()
    }

    /// Seconds in one tick.
    pub fn dt(&self) -> f64 {
        self.sim.scene().dt()
    }

    /// The characters' names, in the order declared.
    pub fn character_names(&self) -> Vec<String> {
        self.sim.scene().characters.keys().map(ToString::to_string).collect()
    }

    /// Every event of the last tick, each with its character's name, character by character.
    pub fn events(&self) -> Vec<(Arc<str>, Event)> {
        let scene = self.sim.scene();
        let characters = scene.characters.values();
        characters
            .flat_map(|character| {
                character.events.iter().filter_map(|event| Some((character.name.clone(), Event::of(event)?)))
            })
            .collect()
    }

    /// A handle to a character, which saves looking its name up. It stays valid across reloads and restores.
    pub fn character_id(&mut self, name: &str) -> Result<CharacterId> {
        self.handles.character(&self.sim.scene(), name)
    }

    /// A handle to one of a character's parameters or triggers.
    pub fn param_id(&mut self, character: impl CharacterKey, name: &str) -> Result<ParamId> {
        let scene = self.sim.scene();
        self.handles.param(&scene, character.index_in(&self.handles, &scene)?, name)
    }

    /// A handle to one of a character's layers.
    pub fn layer_id(&mut self, character: impl CharacterKey, name: &str) -> Result<LayerId> {
        let scene = self.sim.scene();
        self.handles.layer(&scene, character.index_in(&self.handles, &scene)?, name)
    }

    /// One character, to read. It is named by its name or its handle.
    pub fn character(&self, character: impl CharacterKey) -> Result<Character<'_>> {
        let scene = self.sim.scene();
        let index = character.index_in(&self.handles, &scene)?;
        let time = scene.time();
        Ok(Character::new(Ref::map(scene, |scene| &scene.characters[index]), time))
    }

    /// A parameter's value. A trigger's is whether it is set.
    pub fn get(&self, param: ParamId) -> Result<Param> {
        let scene = self.sim.scene();
        let (character, index) = self.handles.find_param(&scene, param)?;
        Ok(Param::of(&scene.characters[character].params.values()[index]))
    }

    /// A layer's active state, as in `move/run`.
    pub fn state(&self, layer: LayerId) -> Result<Arc<str>> {
        let scene = self.sim.scene();
        let (character, name) = self.handles.find_layer(&scene, layer)?;
        let time = scene.time();
        Character::new(Ref::map(scene, |scene| &scene.characters[character]), time).state_path(name)
    }

    /// Holds or releases a key of `mr.input`, from the next tick on.
    pub fn set_key(&mut self, key: &str, down: bool) -> Result<()> {
        let key = Key::named(key)?;
        let queued = self.pending.iter().any(|input| matches!(input, Input::Key { key: other, .. } if *other == key));
        // A game may set every key in every frame, and only the changes are worth recording.
        if queued || self.sim.scene().keys.is_down(key) != down || self.sim.scene().keys.has_simulated() {
            self.queue(Input::Key { key, down });
        }
        Ok(())
    }

    /// Moves a stick, a trigger or the pointer of `mr.input`, from the next tick on.
    pub fn set_axis(&mut self, axis: &str, value: f64) -> Result<()> {
        let [value] = within_range([value])?;
        let axis = Axis::named(axis)?;
        let queued =
            self.pending.iter().any(|input| matches!(input, Input::Axis { axis: other, .. } if *other == axis));
        let is_change = queued || self.sim.scene().keys.axis(axis) != value || self.sim.scene().keys.has_simulated();
        let is_wanted = if axis.is_relative() { value != 0.0 } else { is_change };
        if is_wanted {
            self.queue(Input::Axis { axis, value });
        }
        Ok(())
    }

    fn queue(&mut self, input: Input) {
        self.log.push(self.sim.scene().tick, input.clone());
        self.pending.push(input);
    }

    /// Sets a parameter by its name, as a script does.
    pub fn set_param(&mut self, character: impl CharacterKey, name: &str, value: Param) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        let param = self.sim.scene().characters[character].params.find(name)?;
        self.write_param(character, param, value)
    }

    /// Sets a parameter by its handle, as a script does.
    pub fn set(&mut self, param: ParamId, value: Param) -> Result<()> {
        let (character, param) = self.handles.find_param(&self.sim.scene(), param)?;
        self.write_param(character, param, value)
    }

    fn write_param(&mut self, character: usize, param: usize, value: Param) -> Result<()> {
        let value = match value {
            Param::Number(number) => Value::Number(within_range([number])?[0]),
            Param::Bool(boolean) => Value::Bool(boolean),
            Param::Text(text) => Value::Text(text.into()),
            Param::Vector(vector) => Value::Vector(within_range(vector)?.into()),
        };
        let mut scene = self.sim.scene_mut();
        let tick = scene.tick;
        let character = &mut scene.characters[character];
        let is_change = character.params.values()[param] != value;
        character.params.set(param, value.clone())?;
        if is_change {
            let param = character.params.defs()[param].name.clone();
            self.log.push(tick, Input::Edit(character.name.clone(), Edit::Set { param, value }));
        }
        Ok(())
    }

    /// Sets a trigger by its name.
    pub fn fire(&mut self, character: impl CharacterKey, trigger: &str) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        self.edit(character, Edit::Fire { trigger: trigger.into() })
    }

    /// Sets a trigger by its handle.
    pub fn trigger(&mut self, trigger: ParamId) -> Result<()> {
        let (character, index) = self.handles.find_param(&self.sim.scene(), trigger)?;
        let trigger = self.sim.scene().characters[character].params.defs()[index].name.clone();
        self.edit(character, Edit::Fire { trigger })
    }

    /// Puts a character where the game has it: in metres, and in degrees from +Z toward +X.
    pub fn place(&mut self, character: impl CharacterKey, position: [f64; 3], yaw: f64) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        let [yaw] = within_range([yaw])?;
        self.edit(character, Edit::Place { position: within_range(position)?.into(), yaw })
    }

    /// Sets the metres a second by which a character moves, and which `match_speed` matches.
    pub fn set_velocity(&mut self, character: impl CharacterKey, velocity: [f64; 3]) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        let velocity = within_range(velocity)?.into();
        if self.sim.scene().characters[character].movement.velocity == velocity {
            return Ok(());
        }
        self.edit(character, Edit::Velocity(velocity))
    }

    /// Steers a character that has a controller, until the next call: at a velocity in metres a second, and facing
    /// `yaw` degrees from +Z toward +X. With no `yaw` it faces the way that it is steered.
    pub fn steer(&mut self, character: impl CharacterKey, velocity: [f64; 3], yaw: Option<f64>) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        let [x, y, z, _] = within_range([velocity[0], velocity[1], velocity[2], yaw.unwrap_or(0.0)])?;
        let request = SteeringRequest::new([x, z].into(), yaw);
        let controller = self.sim.scene().characters[character].movement.controller.as_ref().map(|own| own.request);
        if controller == Some(request) {
            return Ok(());
        }
        self.edit(character, Edit::Steer { velocity: [x, y, z].into(), yaw })
    }

    /// Makes a character that has a controller jump, by `height` metres or else by its own `jump_height`.
    pub fn jump(&mut self, character: impl CharacterKey, height: Option<f64>) -> Result<()> {
        let character = character.index_in(&self.handles, &self.sim.scene())?;
        if let Some(height) = height.filter(|height| !(0.0..=MAX_MAGNITUDE).contains(height)) {
            bail!("a jump's height must be from 0 to 1e9, not {height}");
        }
        self.edit(character, Edit::Jump { height })
    }

    /// Applies an edit at once, and records it as an input to the coming tick.
    fn edit(&mut self, character: usize, edit: Edit) -> Result<()> {
        let mut scene = self.sim.scene_mut();
        edit.apply(&mut scene.characters[character])?;
        self.log.push(scene.tick, Input::Edit(scene.characters[character].name.clone(), edit));
        Ok(())
    }
}

/// Refuses a number outside the range that scripts are held to.
fn within_range<const N: usize>(numbers: [f64; N]) -> Result<[f64; N]> {
    match numbers.iter().find(|number| !(-MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(*number)) {
        Some(number) => bail!("a number must be from -1e9 to 1e9, not {number}"),
        None => Ok(numbers),
    }
}
