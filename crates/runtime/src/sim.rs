//! The simulation as drivers see it: `step`, and between ticks a reload or a checkpoint. It knows no window, clock or device.
//!
//! The commands, the editor and [`crate::Scene`] are all built on [`Sim`].

use crate::Host;
use crate::assets::{Assets, GENERATED_SCRIPT};
use crate::lua::{DeclaredCalls, FunctionCost, Message, Outline, Script, ScriptSnapshot, Texts};
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::{Costs, Input, LineSource, Scene};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Ticks a second, unless a driver says otherwise.
pub const DEFAULT_RATE: f64 = 60.0;
/// Past this many different warnings and errors, the earlier ones are forgotten and may be given again.
const MAX_REPORTED: usize = 10_000;

/// A script file, and the last version of it that loaded.
pub struct Sim {
    path: PathBuf,
    assets: Rc<RefCell<Assets>>,
    /// The last good version. Until there is one, it is empty.
    script: Script,
    messages: Vec<Message>,
    /// The errors and warnings that this version has given, which it does not give again.
    reported: HashSet<String>,
    /// Counts the reloads that have worked.
    reloads: u64,
    /// That count when this version was loaded. It is less after a restore to an earlier version.
    version: u64,
    /// A restore has undone a save, and no reload has been tried since.
    is_behind: bool,
}

/// A simulation at one tick.
pub struct SimCheckpoint {
    /// The script's state.
    pub script: ScriptSnapshot,
    version: u64,
}

/// What another thread needs to run a simulation's script from its start. A VM stays on the thread that made it.
pub struct SimSeed {
    path: PathBuf,
    assets: Assets,
    scene: Scene,
}

impl SimSeed {
    /// An empty scene at tick 0, on the calling thread.
    pub fn open(self) -> Result<Sim> {
        Sim::at_start(self.path, Rc::new(RefCell::new(self.assets)), self.scene)
    }
}

impl Sim {
    /// An empty scene, which the first good `reload` fills from `script`. `rate` is in ticks a second.
    pub fn empty(host: Host, script: &Path, rate: f64, seed: u64) -> Result<Self> {
        if crate::pack::is_pack_name(script) {
            return Err(Error::new("a pack is for a game to load; give the script that it was made from")
                .in_file(script.display()));
        }
        let mut scene = Scene::new(rate, seed);
        scene.ground = host.ground();
        Self::at_start(script.into(), Rc::new(RefCell::new(Assets::new(host))), scene)
    }

    /// Runs the script's top level, and no tick.
    pub fn open(host: Host, script: &Path, rate: f64, seed: u64) -> Result<Self> {
        let mut sim = Self::empty(host, script, rate, seed)?;
        sim.script = sim.load(Texts::default())?;
        sim.collect_messages();
        Ok(sim)
    }

    /// An empty scene at tick 0, over the same files and cached assets.
    pub fn restarted(&self) -> Result<Self> {
        Self::at_start(self.path.clone(), self.assets.clone(), self.scene().restarted())
    }

    /// What [`Self::restarted`] gives, for another thread. The models and sounds that are loaded are shared.
    pub fn seed(&self) -> SimSeed {
        SimSeed { path: self.path.clone(), assets: self.assets.borrow().fork(), scene: self.scene().restarted() }
    }

    /// This version of the script, going on from a checkpoint of any version as if it had been saved just then.
    pub fn resumed(&self, checkpoint: &SimCheckpoint) -> Result<Self> {
        let script = self.script.resumed(&self.path, &checkpoint.script)?;
        Ok(Self::running(self.path.clone(), self.assets.clone(), script))
    }

    /// This version of the script from its start, at another rate. Its top level's messages were given the first time.
    pub fn reopened_at(&self, rate: f64) -> Result<Self> {
        let mut sim = self.restarted()?;
        sim.scene_mut().rate = rate;
        sim.script = sim.load(self.texts())?;
        sim.take_messages();
        Ok(sim)
    }

    fn at_start(path: PathBuf, assets: Rc<RefCell<Assets>>, scene: Scene) -> Result<Self> {
        let script = Script::empty(scene, &assets)?;
        Ok(Self::running(path, assets, script))
    }

    fn running(path: PathBuf, assets: Rc<RefCell<Assets>>, script: Script) -> Self {
        let (messages, reported) = Default::default();
        Self { script, path, assets, messages, reported, reloads: 0, version: 0, is_behind: false }
    }

    fn load(&self, texts: Texts) -> Result<Script> {
        Script::load(&self.path, &self.script, texts).map_err(|mut error| {
            if error.file() == Some(GENERATED_SCRIPT) {
                error.location = None;
            }
            error
        })
    }

    /// Takes one tick.
    pub fn step(&mut self, inputs: &[Input]) {
        self.script.step(inputs);
        self.collect_messages();
    }

    /// Loads the script again and tries a tick with it. If both work, that tick stands; if not, nothing has changed.
    /// With `blend`, any jump in the pose is spread over the next ticks.
    pub fn reload(&mut self, inputs: &[Input], blend: bool) -> Result<()> {
        self.is_behind = false;
        self.assets.borrow_mut().begin_load();
        self.reload_from(&Texts::default(), inputs, blend)?;
        self.assets.borrow_mut().accept_load();
        Ok(())
    }

    /// Like [`Self::reload`], with `texts` in place of the files that they came from.
    pub fn reload_from(&mut self, texts: &Texts, inputs: &[Input], blend: bool) -> Result<()> {
        let mut new = self.load(texts.clone())?;
        new.step(inputs);
        let messages = new.take_messages();
        if let Some(error) = first_error(&messages) {
            return Err(error);
        }
        if blend {
            self.script.step(inputs);
            new.scene_mut().settle_from(&self.script.scene());
        }
        self.script = new;
        self.reloads += 1;
        self.version = self.reloads;
        self.reported.clear();
        for message in messages {
            self.tell(message);
        }
        Ok(())
    }

    /// Saves the scene, its physics, `mr.state`, the running jobs and the random state.
    pub fn checkpoint(&self) -> Result<SimCheckpoint> {
        Ok(SimCheckpoint { script: self.script.snapshot()?, version: self.version })
    }

    /// Goes back, or forward, to a checkpoint. It takes no tick, and on an error nothing has changed.
    pub fn restore(&mut self, checkpoint: &SimCheckpoint) -> Result<()> {
        self.script = self.script.restored(&self.path, &checkpoint.script)?;
        self.version = checkpoint.version;
        self.is_behind = self.version != self.reloads;
        self.reported.clear();
        Ok(())
    }

    /// The scene, between ticks.
    pub fn scene(&self) -> Ref<'_, Scene> {
        self.script.scene()
    }

    /// The scene, for a driver that has a part in it. No recording holds what is changed through this.
    pub fn scene_mut(&self) -> RefMut<'_, Scene> {
        self.script.scene_mut()
    }

    /// The models, clips and sounds that its versions share.
    pub(crate) fn assets(&self) -> &RefCell<Assets> {
        &self.assets
    }

    /// The text files that this version has read.
    pub fn texts(&self) -> Texts {
        self.script.texts()
    }

    /// See [`Script::declared`].
    pub fn declared(&self) -> DeclaredCalls {
        self.script.declared()
    }

    /// The latest error that has not been taken yet.
    pub fn last_error(&self) -> Option<&Error> {
        self.messages
            .iter()
            .rev()
            .find_map(|message| if let Message::Error(error) = message { Some(error) } else { None })
    }

    /// Sets whether ticks log why transitions were taken, in a scene of any size.
    pub fn explain(&mut self, explains: bool) {
        self.scene_mut().explains = explains;
    }

    /// Sets whether `mr.lod` has any effect.
    pub fn with_lod(self, allows: bool) -> Self {
        self.scene_mut().allows_lod = allows;
        self
    }

    /// Starts a line as the script's `say` would, and returns its length in seconds.
    pub fn say(&self, speaker: &str, source: &Arc<LineSource>) -> Result<f64> {
        self.script.say(speaker, source)
    }

    /// Whether the script has read a sheet.
    pub fn has_sheets(&self) -> bool {
        self.script.has_sheets()
    }

    /// Opens the lines of every sheet, so that each is loaded, pronounced and aligned.
    pub fn open_sheet_lines(&self) -> Result<()> {
        self.script.open_sheet_lines()
    }

    /// Whether any task is still running.
    pub fn has_tasks(&self) -> bool {
        self.script.has_tasks()
    }

    /// Forgets every task. Called before the first tick, it keeps them from playing or saying things of their own.
    pub fn drop_tasks(&self) {
        self.script.drop_tasks();
    }

    /// What an export of one character needs from the script.
    pub fn outline(&self, character: usize) -> Outline {
        Outline::of(&self.script, character)
    }

    /// See [`Script::take_costs`].
    pub fn take_costs(&self, keeps_timing: bool) -> Costs {
        self.script.take_costs(keeps_timing)
    }

    /// See [`Script::take_profile`].
    pub fn take_profile(&self, keeps_timing: bool) -> Vec<FunctionCost> {
        self.script.take_profile(keeps_timing)
    }

    /// Whether any tick has entered Lua.
    pub fn has_run_lua(&self) -> bool {
        self.script.has_run_lua()
    }

    /// Whether any file differs from what the last attempt to load found, or a restore has undone a save.
    pub fn has_changed(&self) -> bool {
        self.is_behind || self.assets.borrow().has_changed()
    }

    /// The files whose change calls for a reload, whether or not they exist.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.assets.borrow().paths().map(Path::to_owned).collect()
    }

    /// What was printed, and what went wrong for the first time, since the last call.
    pub fn take_messages(&mut self) -> Vec<Message> {
        self.collect_messages();
        std::mem::take(&mut self.messages)
    }

    /// Drops what the script has printed, for ticks that are being run again.
    pub fn drop_prints(&mut self) {
        self.messages.retain(|message| !matches!(message, Message::Print(_)));
    }

    fn collect_messages(&mut self) {
        for message in self.script.take_messages() {
            self.tell(message);
        }
    }

    /// Queues a message, unless this version has given the same warning or error already.
    pub fn tell(&mut self, message: Message) {
        // An error goes by its line, since its words may hold a value that changes every tick.
        let identity = match &message {
            Message::Print(_) => None,
            Message::Error(Error { location: Some(at), .. }) if at.line.is_some() => Some(at.to_string()),
            other => Some(other.to_string()),
        };
        if self.reported.len() == MAX_REPORTED {
            self.reported.clear();
        }
        if identity.is_none_or(|identity| self.reported.insert(identity)) {
            self.messages.push(message);
        }
    }
}

/// The first error among some messages.
pub fn first_error(messages: &[Message]) -> Option<Error> {
    messages.iter().find_map(|message| if let Message::Error(error) = message { Some(error.clone()) } else { None })
}

impl AsRef<Sim> for Sim {
    fn as_ref(&self) -> &Sim {
        self
    }
}
