//! The scene behind a C pointer, and the guards on its use.

use crate::pointers::{Names, Text, c_string};
use crate::status::{Failure, MoonrigStatus, Outcome, guarded};
use indexmap::IndexSet;
use moonrig_runtime::{Binding, CharacterId, LocalTransform, Memory, Scene};
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::Arc;
use std::thread::{self, ThreadId};

/// A running script.
pub struct MoonrigScene {
    thread: ThreadId,
    /// A panic has left the state half changed.
    is_broken: Cell<bool>,
    state: RefCell<State>,
}

/// A handle to one of a scene's characters. It stands for the name, so it survives a reload.
pub type MoonrigCharacter = u32;

pub struct State {
    pub scene: Scene,
    /// The files of a scene that was opened from bytes.
    pub memory: Option<Arc<Memory>>,
    pub names: Names,
    pub messages: VecDeque<String>,
    /// What each `MoonrigCharacter` stands for.
    pub characters: IndexSet<CharacterId>,
    /// What each `MoonrigBinding` stands for. One that was freed leaves a gap, which the next one fills.
    pub bindings: Vec<Option<(CharacterId, Binding)>>,
    pub scratch: Scratch,
}

/// Memory that calls reuse.
#[derive(Default)]
pub struct Scratch {
    pub transforms: Vec<LocalTransform>,
    pub matrices: Vec<[f32; 16]>,
    pub weights: Vec<f32>,
    text: CString,
}

impl Scratch {
    /// Hands out text that lasts until this is next called.
    pub fn text(&mut self, text: &str) -> Text {
        self.text = c_string(text);
        Text::of(&self.text)
    }
}

impl State {
    pub fn id(&self, character: MoonrigCharacter) -> Outcome<CharacterId> {
        let id = self.characters.get_index(character as usize).copied();
        id.ok_or_else(|| Failure::invalid(format!("{character} is not the handle of one of this scene's characters")))
    }
}

impl MoonrigScene {
    pub fn new(scene: Scene, memory: Option<Arc<Memory>>) -> Self {
        let state = State {
            scene,
            memory,
            names: Names::default(),
            messages: VecDeque::new(),
            characters: IndexSet::new(),
            bindings: Vec::new(),
            scratch: Scratch::default(),
        };
        Self { thread: thread::current().id(), is_broken: Cell::new(false), state: RefCell::new(state) }
    }

    /// Refuses another thread, and a call from within a call.
    pub fn enter(&self) -> Outcome<RefMut<'_, State>> {
        let refuse = |cause: &str| Failure(MoonrigStatus::WrongThread, cause.into());
        if thread::current().id() != self.thread {
            return Err(refuse("the scene belongs to the thread that opened it"));
        }
        self.state.try_borrow_mut().map_err(|_| refuse("a scene can't be called from its own ground callback"))
    }
}

/// Runs the body of an exported function on a scene's state.
pub fn with(scene: Option<&MoonrigScene>, body: impl FnOnce(&mut State) -> Outcome) -> MoonrigStatus {
    guarded(|| {
        let scene = scene.ok_or_else(|| Failure::invalid("the scene is null"))?;
        let mut state = scene.enter()?;
        // The flag stays set if the body unwinds.
        if scene.is_broken.replace(true) {
            return Err(Failure(MoonrigStatus::Internal, "the scene was lost to an earlier fault; close it".into()));
        }
        let outcome = body(&mut state);
        scene.is_broken.set(false);
        outcome
    })
}

/// Like [`with`], for a function about one character.
pub fn with_character(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    body: impl FnOnce(&mut State, CharacterId) -> Outcome,
) -> MoonrigStatus {
    with(scene, |state| body(state, state.id(character)?))
}
