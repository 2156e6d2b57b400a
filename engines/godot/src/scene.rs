//! The node that runs a script: it opens and reloads it, takes its ticks, and has its characters' nodes follow.

use crate::audio::Speakers;
use crate::character::MoonrigCharacter;
use crate::files::GodotFiles;
use crate::ground::Probe;
use crate::stage::{self, Pieces};
use godot::classes::{Camera3D, Engine, FileAccess, INode, InputEvent, Os, ResourceUid, file_access::ModeFlags};
use godot::prelude::*;
use indexmap::IndexMap;
use moonrig_runtime::{CharacterId, Host, Options, Result, Scene};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// Seconds between looks for a save.
const WATCH_INTERVAL: f64 = 0.25;
/// Seconds between attempts to open a script that has never loaded.
const RETRY_INTERVAL: f64 = 1.0;

/// What a scene's node shares with its characters' nodes. No borrow of it is held while a signal is sent.
#[derive(Default)]
pub struct Shared {
    pub scene: Option<Scene>,
    /// Counts the loads that have worked.
    pub version: u64,
    pub probe: Option<Probe>,
    /// The nodes that follow the scene.
    pub characters: IndexMap<InstanceId, Gd<MoonrigCharacter>>,
    /// The node that drives each character.
    pub drivers: HashMap<CharacterId, InstanceId>,
    /// The faults that are yet to be signalled.
    faults: Vec<String>,
    /// The faults since the last load, each of which is told once.
    told: HashSet<String>,
}

impl Shared {
    pub fn fail(&mut self, fault: impl ToString) {
        let fault = fault.to_string();
        if self.told.insert(fault.clone()) {
            godot_error!("moonrig: {fault}");
            self.faults.push(fault);
        }
    }

    /// Runs a call on the scene, and reports its error. With no scene it does nothing, as that fault has been told.
    pub fn attempt<T>(&mut self, call: impl FnOnce(&mut Scene) -> Result<T>) -> Option<T> {
        call(self.scene.as_mut()?).map_err(|error| self.fail(error)).ok()
    }
}

/// Runs a moonrig script or pack, one tick in each physics frame.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct MoonrigScene {
    /// A script, or a pack from `moonrig export`.
    #[export(file = "*.lua,*.moonrig")]
    #[var(set = set_file)]
    file: GString,
    /// The physics layers that are the ground. With none, it is the script's level floor.
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    ground_layers: u32,
    /// Whether the pieces of ground that the script declares are drawn.
    #[export]
    #[init(val = true)]
    show_pieces: bool,
    /// Whether the keys, the mouse and gamepads reach `mr.input`.
    #[export]
    #[init(val = true)]
    forward_input: bool,
    /// Whether a save reloads the script. It never does in a release build of a game.
    #[export]
    #[init(val = true)]
    hot_reload: bool,
    /// Whether it ticks by itself. If not, call `step`.
    #[export]
    #[init(val = true)]
    auto_step: bool,
    /// A camera for the script's own to move.
    #[export]
    camera: Option<Gd<Camera3D>>,
    /// The bus that lines play on.
    #[export]
    #[init(val = "Master".into())]
    audio_bus: StringName,
    /// The seed of `math.random`.
    #[export]
    seed: u32,

    shared: Rc<RefCell<Shared>>,
    has_tried_to_open: bool,
    /// Seconds since the last look at the files.
    unwatched: f64,
    speakers: Speakers,
    pieces: Pieces,
    base: Base<Node>,
}

#[godot_api]
impl MoonrigScene {
    /// A file is missing, the script has an error or a skeleton does not match. The game goes on.
    #[signal]
    fn failed(message: GString);

    /// A save has been taken up.
    #[signal]
    fn reloaded();

    /// Starts another script from its beginning.
    #[func]
    fn set_file(&mut self, file: GString) {
        self.file = file;
        self.shared.borrow_mut().scene = None;
        self.has_tried_to_open = false;
    }

    /// Takes one tick, with the latest save if there is one. Then it poses the skeletons and sends the signals.
    #[func]
    fn step(&mut self) {
        let shared = self.shared();
        let characters: Vec<_> = shared.borrow().characters.values().cloned().collect();
        characters.iter().cloned().for_each(|mut character| character.bind_mut().before_tick());
        let has_reloaded = self.is_due_to_reload() && self.reload();
        if !has_reloaded {
            shared.borrow_mut().attempt(Scene::step);
        }
        let after_tick = |mut character: Gd<MoonrigCharacter>| {
            let events = character.bind_mut().after_tick();
            (character, events)
        };
        let events: Vec<_> = characters.into_iter().map(after_tick).collect();
        self.follow(&events.iter().map(|(character, _)| character).collect::<Vec<_>>());

        // The guard lets the handlers call this node.
        let mut node = self.base_mut();
        for (character, events) in events {
            events.iter().for_each(|event| MoonrigCharacter::announce(character.clone(), event));
        }
        if has_reloaded {
            node.emit_signal("reloaded", &[]);
        }
        let faults = std::mem::take(&mut shared.borrow_mut().faults);
        for fault in faults {
            node.emit_signal("failed", &[fault.to_variant()]);
        }
    }

    /// Holds or releases a key of `mr.input`, such as "w" or "pad_south".
    #[func]
    fn set_key(&mut self, key: String, is_down: bool) {
        self.shared().borrow_mut().attempt(|scene| scene.set_key(&key, is_down));
    }

    /// Moves an axis of `mr.input`, such as "left_x".
    #[func]
    fn set_axis(&mut self, axis: String, value: f64) {
        self.shared().borrow_mut().attempt(|scene| scene.set_axis(&axis, value));
    }

    /// Saves all that the game has done so far, for `moonrig run SCRIPT --input FILE`. Returns whether it could.
    #[func]
    fn save_recording(&mut self, path: GString) -> bool {
        let shared = self.shared();
        let Some(text) = shared.borrow_mut().attempt(|scene| scene.recording()) else { return false };
        let is_saved = FileAccess::open(&path, ModeFlags::WRITE).is_some_and(|mut file| file.store_string(&text));
        if !is_saved {
            shared.borrow_mut().fail(format_args!("{path}: can't be written"));
        }
        is_saved
    }
}

impl MoonrigScene {
    /// The shared state, with the script opened if this is the first call since the node entered the tree.
    pub fn shared(&mut self) -> Rc<RefCell<Shared>> {
        if !self.has_tried_to_open && self.base().is_inside_tree() {
            self.has_tried_to_open = true;
            self.open();
        }
        self.shared.clone()
    }

    fn open(&mut self) {
        let is_editor = Engine::singleton().is_editor_hint();
        if self.file.is_empty() {
            return if !is_editor {
                self.shared.borrow_mut().fail(format_args!("{} has no file", self.base().get_name()))
            };
        }
        let (files, path) = GodotFiles::holding(&ResourceUid::ensure_path(&self.file).to_string());
        let world = self.base().get_viewport().and_then(|viewport| viewport.find_world_3d());
        let probe =
            world.filter(|_| self.ground_layers != 0 && !is_editor).map(|world| Probe::new(world, self.ground_layers));
        let mut host = Host::new(files);
        if let Some(probe) = &probe {
            host = host.with_terrain(Arc::new(probe.colliders()));
        }
        let mut options = Options::default();
        (options.rate, options.seed) = (Engine::singleton().get_physics_ticks_per_second().into(), self.seed.into());
        let opened = Scene::open_in(host, path, &options);
        let mut shared = self.shared.borrow_mut();
        match opened {
            Ok(scene) => (shared.scene, shared.probe) = (Some(scene), probe),
            Err(error) => return shared.fail(error),
        }
        drop(shared);
        self.speakers = Speakers::default();
        self.note_load();
    }

    fn note_load(&mut self) {
        let mut shared = self.shared.borrow_mut();
        shared.version += 1;
        shared.told.clear();
        self.speakers.forget();
        self.pieces = Pieces::default();
    }

    /// Whether it is time to look at the files, and they call for another load.
    fn is_due_to_reload(&mut self) -> bool {
        let shared = self.shared.borrow();
        self.unwatched += 1.0 / f64::from(Engine::singleton().get_physics_ticks_per_second());
        let interval = if shared.scene.is_some() { WATCH_INTERVAL } else { RETRY_INTERVAL };
        if !self.hot_reload || self.unwatched < interval {
            return false;
        }
        self.unwatched = 0.0;
        Os::singleton().is_debug_build() && shared.scene.as_ref().is_none_or(Scene::has_changed)
    }

    /// Takes a tick with the files as they are now, and says whether that worked. A first load takes none.
    fn reload(&mut self) -> bool {
        if self.shared.borrow().scene.is_none() {
            self.open();
            return self.shared.borrow().scene.is_some();
        }
        // The same mistake is worth telling again if it has been saved again.
        self.shared.borrow_mut().told.clear();
        let has_reloaded = self.shared.borrow_mut().attempt(Scene::reload).is_some();
        if has_reloaded {
            self.note_load();
        }
        has_reloaded
    }

    /// Prints the script's messages, and brings the sounds, the camera and the pieces up to date.
    fn follow(&mut self, characters: &[&Gd<MoonrigCharacter>]) {
        let mut node = self.base().clone();
        let body_of = |name: &str| characters.iter().find_map(|character| character.bind().body_if_named(name));
        self.shared.borrow_mut().attempt(|scene| {
            scene.take_messages().iter().for_each(|message| godot_print!("{message}"));
            self.camera
                .iter_mut()
                .filter(|camera| camera.is_instance_valid())
                .for_each(|camera| stage::aim(camera, scene));
            if self.show_pieces {
                self.pieces.follow(scene, &mut node);
            }
            self.speakers.follow(scene, &self.audio_bus, &node, body_of)
        });
    }

    fn forward(&mut self, event: Gd<InputEvent>) {
        if self.forward_input && !Engine::singleton().is_editor_hint() {
            self.shared.borrow_mut().scene.as_mut().and_then(|scene| crate::input::forward(event, scene));
        }
    }
}

#[godot_api]
impl INode for MoonrigScene {
    fn physics_process(&mut self, _delta: f64) {
        if !Engine::singleton().is_editor_hint() {
            return if self.auto_step {
                self.step()
            };
        }
        // The editor takes no ticks. It keeps the script open for the inspector's list of parameters.
        let version = self.shared.borrow().version;
        self.shared();
        if self.is_due_to_reload() {
            self.shared.borrow_mut().scene = None;
            self.open();
        }
        if self.shared.borrow().version != version {
            for character in self.shared.borrow_mut().characters.values_mut() {
                character.call_deferred("notify_property_list_changed", &[]);
            }
        }
    }

    /// A release is passed on even if a control has taken it, so that no key sticks.
    fn input(&mut self, event: Gd<InputEvent>) {
        if event.is_released() && !event.is_class("InputEventMouseMotion") {
            self.forward(event);
        }
    }

    fn unhandled_input(&mut self, event: Gd<InputEvent>) {
        if !event.is_echo() && (event.is_pressed() || event.is_class("InputEventMouseMotion")) {
            self.forward(event);
        }
    }
}
