//! The simulation as drivers see it: `step(input)`, and a reload between ticks. It knows no window, clock or device.

use crate::Host;
use crate::assets::Assets;
use crate::assets::GENERATED_SCRIPT;
use crate::lua::{FunctionCost, Message};
use crate::lua::{Script, Texts};
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::{Costs, Input, Scene};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Ticks a second, unless a driver says otherwise.
pub const DEFAULT_RATE: f64 = 60.0;
/// Past this many different warnings and errors, the earlier ones are forgotten and may be given again.
const MAX_TOLD: usize = 10_000;

pub struct Sim {
    path: PathBuf,
    assets: Rc<RefCell<Assets>>,
    /// The last good version. Until there is one, it is empty.
    script: Script,
    messages: Vec<Message>,
    /// The errors and warnings that this version has given, which it does not give again.
    told: HashSet<String>,
}

impl Sim {
    /// An empty scene, which the first good `reload` fills from `script`. `rate` is in ticks a second.
    pub fn empty(host: Host, script: &Path, rate: f64, seed: u64) -> Result<Self> {
        let assets = Rc::new(RefCell::new(Assets::new(host)));
        Self::at_start(script.into(), assets, Scene { seed, ..Scene::new(rate, 0) })
    }

    /// The same files, empty again.
    pub fn restarted(&self) -> Result<Self> {
        let Scene { rate, seed, explains, .. } = *self.scene();
        Self::at_start(self.path.clone(), self.assets.clone(), Scene { seed, explains, ..Scene::new(rate, 0) })
    }

    fn at_start(path: PathBuf, assets: Rc<RefCell<Assets>>, scene: Scene) -> Result<Self> {
        Ok(Self { script: Script::empty(scene, &assets)?, path, assets, messages: Vec::new(), told: HashSet::new() })
    }

    /// Runs the script's top level, and no tick.
    pub fn open(host: Host, script: &Path, rate: f64, seed: u64) -> Result<Self> {
        let mut sim = Self::empty(host, script, rate, seed)?;
        sim.script = sim.load(Texts::default())?;
        sim.collect_messages();
        Ok(sim)
    }

    /// The same script from its start, at another rate. What its top level has to say was heard the first time.
    pub fn again(&self, rate: f64) -> Result<Self> {
        let mut sim = self.restarted()?;
        sim.scene_mut().rate = rate;
        sim.script = sim.load(self.texts())?;
        sim.script.allow_lod(self.script.allows_lod());
        sim.take_messages();
        Ok(sim)
    }

    /// `texts` stand in for the files that they came from.
    fn load(&self, texts: Texts) -> Result<Script> {
        // The lines of a script that we made would mean nothing to the user.
        let is_made = |error: &Error| error.file() == Some(GENERATED_SCRIPT);
        Script::load(&self.path, &self.script, texts)
            .map_err(|error| if is_made(&error) { Error::new(error.message()) } else { error })
    }

    pub fn texts(&self) -> Texts {
        self.script.texts()
    }

    /// Whether ticks note why transitions were taken.
    pub fn explain(&mut self, explains: bool) {
        self.script.explain(explains);
    }

    pub fn scene(&self) -> Ref<'_, Scene> {
        self.script.scene()
    }

    /// For a driver that has a part in the scene. No recording holds what it changes.
    pub fn scene_mut(&self) -> RefMut<'_, Scene> {
        self.script.scene_mut()
    }

    /// Starts a line as the script's `say` would, and returns its length in seconds.
    pub fn say(&self, speaker: &str, source: &std::sync::Arc<moonrig_core::scene::LineSource>) -> Result<f64> {
        self.script.say(speaker, source)
    }

    /// Before the first tick, so that they do not play or say things of their own.
    pub fn drop_tasks(&self) {
        self.script.drop_tasks();
    }

    pub fn outline(&self, character: usize) -> crate::lua::Outline {
        self.script.outline(character)
    }

    /// Whether `mr.lod` has any effect.
    pub fn with_lod(self, allows: bool) -> Self {
        self.script.allow_lod(allows);
        self
    }

    /// See [`Script::take_costs`].
    pub fn take_costs(&self, goes_on: bool) -> Costs {
        self.script.take_costs(goes_on)
    }

    /// Whether any tick has.
    pub fn has_run_lua(&self) -> bool {
        self.script.has_run_lua()
    }

    /// See [`Script::take_profile`].
    pub fn take_profile(&self, goes_on: bool) -> Vec<FunctionCost> {
        self.script.take_profile(goes_on)
    }

    pub fn has_tasks(&self) -> bool {
        self.script.has_tasks()
    }

    pub fn step(&mut self, inputs: &[Input]) {
        self.script.step(inputs);
        self.collect_messages();
    }

    /// Loads the script again and tries a tick with it. If both work, that tick stands; if not, nothing has changed.
    /// With `blend`, any jump in the pose is spread over the next ticks.
    pub fn reload(&mut self, inputs: &[Input], blend: bool) -> Result<()> {
        self.assets.borrow_mut().begin_load();
        self.reload_from(&Texts::default(), inputs, blend)?;
        self.assets.borrow_mut().accept_load();
        Ok(())
    }

    pub fn reload_from(&mut self, texts: &Texts, inputs: &[Input], blend: bool) -> Result<()> {
        let mut new = self.load(texts.clone())?;
        new.step(inputs);
        let messages = new.take_messages();
        if let Some(error) = first_error(&messages) {
            return Err(error);
        }
        if blend {
            self.script.step(inputs);
            new.settle_from(&self.script);
        }
        self.script = new;
        self.told.clear();
        messages.into_iter().for_each(|message| self.tell(message));
        Ok(())
    }

    /// Whether any file differs from what the last attempt to load found.
    pub fn has_changed(&self) -> bool {
        self.assets.borrow().has_changed()
    }

    /// The main script, as the host named it.
    pub fn script_path(&self) -> &Path {
        &self.path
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
        self.script.take_messages().into_iter().for_each(|message| self.tell(message));
    }

    pub fn tell(&mut self, message: Message) {
        // An error goes by its line, since its words may hold a value that changes every tick.
        let identity = match &message {
            Message::Print(_) => None,
            Message::Error(Error { location: Some(place), .. }) if place.line.is_some() => Some(place.to_string()),
            other => Some(other.to_string()),
        };
        if self.told.len() == MAX_TOLD {
            self.told.clear();
        }
        if identity.is_none_or(|identity| self.told.insert(identity)) {
            self.messages.push(message);
        }
    }
}

pub fn first_error(messages: &[Message]) -> Option<Error> {
    messages.iter().find_map(|message| if let Message::Error(error) = message { Some(error.clone()) } else { None })
}

impl AsRef<Sim> for Sim {
    fn as_ref(&self) -> &Sim {
        self
    }
}
