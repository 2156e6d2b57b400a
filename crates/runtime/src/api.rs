//! The library: a script's scene inside another program's loop. Its types are plain, so a caller needs none of our dependencies.

use crate::Host;
use crate::lua::Message;
use crate::sim::{DEFAULT_RATE, Sim};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::expr::Value;
use moonrig_core::graph::EventKind;
use moonrig_core::scene::{self, Axis, Input, Key, RATES};
use std::cell::Ref;
use std::path::Path;

/// A running script. It takes the same ticks as the window and the tests, and stays on the thread that opened it.
pub struct Scene {
    sim: Sim,
    inputs: Vec<Input>,
    messages: Vec<String>,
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

/// Something that a clip, a state machine or a ragdoll reported.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// As a script's handler hears it: `footstep`, `state_enter`, or a clip's own.
    pub name: String,
    /// The scene's seconds, within the tick.
    pub time: f64,
    /// For a window.
    pub edge: Option<Edge>,
    /// For `state_enter` and `state_exit`, the state's path.
    pub state: Option<String>,
}

/// What happened to a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// It began.
    Open,
    /// It ended, or was cut short.
    Close,
}

/// How a scene runs. Start from the default, and change what differs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Ticks a second; 60 by default.
    pub rate: f64,
    /// Of `math.random`; 0 by default.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { rate: DEFAULT_RATE, seed: 0 }
    }
}

/// One character as of the last tick. Joints and morphs keep the order of their names, with parents before children.
pub struct Character<'a>(Ref<'a, scene::Character>, f64);

impl Scene {
    /// Runs the script's top level, for 60 ticks a second.
    pub fn open(script: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(script, &Options::default())
    }

    /// The same with other options.
    pub fn open_with(script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::open_in(Host::default(), script, options)
    }

    /// Runs a script's top level with the files and ground that `host` supplies.
    pub fn open_in(host: Host, script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let &Options { rate, seed } = options;
        if !RATES.contains(&rate) {
            bail!("the rate must be from {} to {} ticks a second, not {rate}", RATES.start(), RATES.end());
        }
        let sim = Sim::open(host, script.as_ref(), rate, seed)?;
        let mut scene = Self { sim, inputs: Vec::new(), messages: Vec::new() };
        scene.listen().map(|()| scene)
    }

    /// Takes one tick. An error is the script's first in it: the tick has still been taken, and the same error is not given again.
    pub fn step(&mut self) -> Result<()> {
        self.sim.step(&std::mem::take(&mut self.inputs));
        self.listen()
    }

    /// Whether any file of the scene has been saved since it was loaded. It reads files, so ask a few times a second.
    pub fn has_changed(&self) -> bool {
        self.sim.has_changed()
    }

    /// Takes one tick with the files as they are now, carrying the scene over as a save in the window does. On an error no tick
    /// was taken, and the last good version goes on.
    pub fn reload(&mut self) -> Result<()> {
        self.sim.reload(&self.inputs, true)?;
        self.inputs.clear();
        self.listen()
    }

    fn listen(&mut self) -> Result<()> {
        /// Kept for a caller that never asks.
        const MOST_MESSAGES: usize = 10_000;
        let mut first = None;
        for message in self.sim.take_messages() {
            match message {
                Message::Error(error) if first.is_none() => first = Some(error),
                other => self.messages.extend((self.messages.len() < MOST_MESSAGES).then(|| other.to_string())),
            }
        }
        first.map_or(Ok(()), Err)
    }

    /// What the script has printed or been warned of since the last call.
    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    /// Seconds since the start.
    pub fn time(&self) -> f64 {
        self.sim.scene().time()
    }

    /// Seconds in one tick.
    pub fn dt(&self) -> f64 {
        self.sim.scene().dt()
    }

    /// Holds or releases a key of `mr.input`, from the next tick on.
    pub fn set_key(&mut self, key: &str, down: bool) -> Result<()> {
        Key::named(key).map(|key| self.inputs.push(Input::Key { key, down }))
    }

    /// Moves a stick, a trigger or the pointer of `mr.input`, from the next tick on.
    pub fn set_axis(&mut self, axis: &str, value: f64) -> Result<()> {
        let [value] = sane([value])?;
        Axis::named(axis).map(|axis| self.inputs.push(Input::Axis { axis, value }))
    }

    /// Sets a parameter, as a script does.
    pub fn set_param(&mut self, character: &str, name: &str, value: Param) -> Result<()> {
        let value = match value {
            Param::Number(number) => Value::Number(sane([number])?[0]),
            Param::Bool(boolean) => Value::Bool(boolean),
            Param::Text(text) => Value::Text(text.into()),
            Param::Vector(vector) => Value::Vector(sane(vector)?.into()),
        };
        self.edit(character, |own| own.params.set(own.params.find(name)?, value))
    }

    /// Sets a trigger.
    pub fn fire(&mut self, character: &str, trigger: &str) -> Result<()> {
        self.edit(character, |own| own.params.fire(trigger))
    }

    /// Puts a character where the game has it: in metres, and in degrees from +Z toward +X.
    pub fn place(&mut self, character: &str, position: [f64; 3], yaw: f64) -> Result<()> {
        self.edit(character, |own| {
            (own.position, [own.yaw]) = (sane(position)?.into(), sane([yaw])?);
            own.update_root();
            Ok(())
        })
    }

    /// Sets the metres a second by which a character moves, and which `match_speed` matches.
    pub fn set_velocity(&mut self, character: &str, velocity: [f64; 3]) -> Result<()> {
        self.edit(character, |own| sane(velocity).map(|velocity| own.velocity = velocity.into()))
    }

    fn edit(&mut self, character: &str, edit: impl FnOnce(&mut scene::Character) -> Result<()>) -> Result<()> {
        let mut scene = self.sim.scene_mut();
        let index = scene.find(character)?;
        edit(&mut scene.characters[index])
    }

    /// In the order declared.
    pub fn character_names(&self) -> Vec<String> {
        self.sim.scene().characters.keys().map(ToString::to_string).collect()
    }

    /// One character, to read.
    pub fn character(&self, name: &str) -> Result<Character<'_>> {
        let scene = self.sim.scene();
        let (index, time) = (scene.find(name)?, scene.time());
        Ok(Character(Ref::map(scene, |scene| &scene.characters[index]), time))
    }
}

impl Character<'_> {
    fn shown<T>(&self, ask: impl FnOnce(&scene::Character) -> T) -> T {
        self.0.shown(self.1, ask)
    }

    fn joints(&self) -> &[moonrig_core::rig::Joint] {
        self.0.model().skeleton_for(moonrig_core::rig::Rigging::Authored).joints()
    }

    /// Metres, in the world.
    pub fn position(&self) -> [f64; 3] {
        self.0.position.to_array()
    }

    /// Degrees from +Z toward +X.
    pub fn yaw(&self) -> f64 {
        self.0.yaw
    }

    /// A layer's active state, as in `move/run`.
    pub fn state(&self, layer: &str) -> Result<String> {
        self.0.graph.layer(layer)?;
        self.shown(|own| own.graph.state(layer).map(ToString::to_string))
            .ok_or_else(|| Error::new(format!("layer '{layer}' has no states")))
    }

    /// Those of the last tick, in order of time.
    pub fn events(&self) -> Vec<Event> {
        let event = |event: &moonrig_core::graph::Event| Event {
            name: event.name.to_string(),
            time: event.time,
            edge: if let EventKind::Clip { edge, .. } = event.kind {
                edge.map(|edge| if edge.reason().is_none() { Edge::Open } else { Edge::Close })
            } else {
                None
            },
            state: if let EventKind::Entered { state } | EventKind::Exited { state } = &event.kind {
                Some(state.to_string())
            } else {
                None
            },
        };
        self.0.events.iter().map(event).collect()
    }

    /// As in the model's file.
    pub fn joint_names(&self) -> impl Iterator<Item = &str> {
        self.joints().iter().map(|joint| joint.name.as_str())
    }

    /// The index of each joint's parent.
    pub fn joint_parents(&self) -> impl Iterator<Item = Option<usize>> {
        self.joints().iter().map(|joint| joint.parent)
    }

    /// A joint's index, by its name or its humanoid role.
    pub fn joint_index(&self, name: &str) -> Result<usize> {
        self.0.model().joint(name)
    }

    /// Each joint in the world, as a 4 by 4 matrix in columns. They replace what `matrices` holds, and reuse its memory.
    pub fn world_matrices(&self, matrices: &mut Vec<[f32; 16]>) {
        let model = self.0.model();
        self.shown(|own| self.fill(matrices, |joint| model.authored_matrix(joint, own.joint(joint))));
    }

    /// The same, each relative to its parent. The character's own place and scale are in none of them.
    pub fn local_matrices(&self, matrices: &mut Vec<[f32; 16]>) {
        self.shown(|own| {
            let pose = self.0.model().authored_pose(&own.pose);
            self.fill(matrices, |joint| pose.joint(joint).matrix());
        });
    }

    fn fill(&self, matrices: &mut Vec<[f32; 16]>, of: impl Fn(usize) -> glam::Affine3A) {
        matrices.clear();
        matrices.extend((0..self.joints().len()).map(|joint| glam::Mat4::from(of(joint)).to_cols_array()));
    }

    /// Each morph's name and weight.
    pub fn morphs(&self) -> Vec<(&str, f32)> {
        let names = self.0.model().skeleton.morphs().iter().map(|morph| morph.name.as_str());
        self.shown(|own| names.enumerate().map(|(index, name)| (name, own.pose.morph(index))).collect())
    }
}

/// Within the range that scripts are held to.
fn sane<const N: usize>(numbers: [f64; N]) -> Result<[f64; N]> {
    match numbers.iter().find(|number| !(-1e9..=1e9).contains(*number)) {
        Some(number) => bail!("a number must be from -1e9 to 1e9, not {number}"),
        None => Ok(numbers),
    }
}
