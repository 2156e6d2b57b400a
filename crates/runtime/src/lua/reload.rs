//! What a freshly loaded script takes over from the one before it, on a hot reload or from a checkpoint.
//!
//! Closures and coroutines can't be copied, so both run the script's top level again in a new VM. The scene's own part of
//! this is in the core's `scene::migrate`.

use super::jobs::{Job, Jobs};
use super::sandbox::{Sandbox, location_of_function, unmetered};
use super::tasks::TaskIdentity;
use super::{LuaResult, Script, ScriptContext, Texts, state};
use mlua::{Function, Lua, Table, ffi};
use moonrig_core::error::{Error, Result, SourceLocation};
use moonrig_core::graph::EndReason;
use moonrig_core::scene::{Character, Line, LineSource, Scene};
use moonrig_core::speech::Voice;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

/// All that one load leaves to the next.
pub(super) struct Handover<'a> {
    pub scene: &'a Scene,
    /// The table `mr.state`, in its old VM.
    state: Table,
    work: Work,
}

/// What a script's top level and tasks have started.
#[derive(Clone, Default)]
struct Work {
    /// The jobs that are running, with what the top level did, so that the next load does not do it again.
    jobs: Jobs,
    /// The top-level tasks that have run to their end, and so do not start again.
    finished_tasks: Vec<TaskIdentity>,
    /// What the tasks that are still running have started. It is stopped, as they start again.
    jobs_of_tasks: Vec<Job>,
}

impl Work {
    fn of(context: &ScriptContext) -> Self {
        let tasks = context.tasks.borrow();
        Self {
            jobs: context.jobs.borrow().successor(&context.scene.borrow()),
            finished_tasks: tasks.finished().to_vec(),
            jobs_of_tasks: tasks.jobs().cloned().collect(),
        }
    }
}

impl<'a> Handover<'a> {
    /// What a running script leaves to a reload.
    pub fn of(context: &ScriptContext, scene: &'a Scene) -> Self {
        // Before the first tick nothing migrates, so the new top level must do everything again.
        let work = if scene.tick == 0 { Work::default() } else { Work::of(context) };
        Self { scene, state: context.state.borrow().clone(), work }
    }
}

/// A script's scene, physics, `mr.state`, running jobs and random state at one tick.
pub struct ScriptSnapshot {
    scene: Scene,
    /// A copy of `mr.state`, in `_state_vm`.
    state: Table,
    _state_vm: Sandbox,
    /// A warning of what in `mr.state` could not be copied.
    dropped: Option<String>,
    work: Work,
    functions: HashSet<SlotFunction>,
    random: [u64; 4],
    texts: Texts,
    has_tasks: bool,
}

/// A function that stands for a value: its character's name, its slot, and the line that it begins on.
type SlotFunction = (Arc<str>, usize, Option<SourceLocation>);

impl ScriptSnapshot {
    fn handover(&self) -> Handover<'_> {
        Handover { scene: &self.scene, state: self.state.clone(), work: self.work.clone() }
    }

    /// The scene as it was.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Whether a task was running. It will start again from its beginning.
    pub fn has_tasks(&self) -> bool {
        self.has_tasks
    }
}

impl Script {
    /// Copies all that can be copied of the script as it is now.
    pub fn snapshot(&self) -> Result<ScriptSnapshot> {
        let state_vm = Sandbox::new(0)?;
        let lua = state_vm.lua();
        let (state, dropped) = state_vm.run(|| unmetered(lua, || state::copy(&self.context.state.borrow(), lua)))?;
        Ok(ScriptSnapshot {
            scene: self.scene().snapshot(),
            state,
            _state_vm: state_vm,
            dropped,
            work: Work::of(&self.context),
            functions: self.slot_functions(|character, slot| character.is_slot_played(slot)),
            random: self.sandbox.run(|| self.random.exchange(self.sandbox.lua(), None))?,
            texts: self.texts(),
            has_tasks: self.has_tasks(),
        })
    }

    /// A new load of the script, from the texts that it had at the snapshot and with the state that it had then.
    pub fn restored(&self, path: &Path, snapshot: &ScriptSnapshot) -> Result<Self> {
        let handover = snapshot.handover();
        let script = self.declare(path, &handover, snapshot.texts.clone())?;
        let declared = script.slot_functions(|_, _| true);
        let lacking_functions = snapshot.functions.difference(&declared).map(|(name, ..)| name.clone()).collect();
        script.scene_mut().migrate_values(handover.scene);
        script.migrate_playback(handover.scene)?;
        script.scene_mut().restore(handover.scene, &lacking_functions);
        script.stop_orphaned_jobs(&handover);
        script.take_state_of(snapshot)?;
        Ok(script)
    }

    /// A new load of this script's own texts, which takes over from a snapshot of any version as a hot reload would.
    pub fn resumed(&self, path: &Path, snapshot: &ScriptSnapshot) -> Result<Self> {
        let handover = snapshot.handover();
        let script = self.declare(path, &handover, self.texts())?;
        script.take_over(&handover)?;
        script.take_state_of(snapshot)?;
        Ok(script)
    }

    /// Undoes what running the top level again has done to `mr.state` and the random numbers.
    fn take_state_of(&self, snapshot: &ScriptSnapshot) -> Result<()> {
        let lua = self.sandbox.lua();
        self.sandbox.run(|| {
            let state = self.context.state.borrow().clone();
            unmetered(lua, || state::overwrite(&state, &snapshot.state, lua))?;
            self.random.exchange(lua, Some(snapshot.random))
        })?;
        // What the top level has to say was heard when it first ran.
        self.context.messages.take();
        if let Some(warning) = &snapshot.dropped {
            self.context.warn(None, warning);
        }
        Ok(())
    }

    /// The functions that stand for values. One that belongs to a call of `play` counts if `keeps` says so.
    fn slot_functions(&self, keeps: impl Fn(&Character, usize) -> bool) -> HashSet<SlotFunction> {
        let (scene, callbacks) = (self.scene(), self.context.callbacks.borrow());
        let mut functions = HashSet::new();
        for &index in &callbacks.with_slots {
            let character = &scene.characters[index];
            for (slot, callback) in callbacks.characters[index].slots.iter().enumerate() {
                if let Some(callback) = callback
                    && (!callback.is_temporary || keeps(character, slot))
                {
                    let location = location_of_function(self.sandbox.lua(), &callback.function);
                    functions.insert((character.name.clone(), slot, location));
                }
            }
        }
        functions
    }

    /// Before the top level runs: takes `mr.state`, and the record of what has been started.
    pub(super) fn inherit(&self, handover: &Handover) -> Result<()> {
        let lua = self.sandbox.lua();
        let (state, dropped) = self.sandbox.run(|| unmetered(lua, || state::copy(&handover.state, lua)))?;
        self.context.state.replace(state);
        if let Some(warning) = dropped {
            self.context.warn(None, warning);
        }
        self.context.jobs.replace(handover.work.jobs.clone());
        self.context.tasks.borrow_mut().inherit(&handover.work.finished_tasks);
        Ok(())
    }

    /// After the top level has run: migrates the old scene's state into the new one.
    pub(super) fn take_over(&self, handover: &Handover) -> Result<()> {
        if handover.scene.tick > 0 {
            self.scene_mut().migrate_values(handover.scene);
            // The functions that stand for values run first, so that states and fades can go by their results.
            self.hooks().fill_slots();
            self.migrate_playback(handover.scene)?;
            self.stop_orphaned_jobs(handover);
        }
        self.scene_mut().update_attachments();
        Ok(())
    }

    /// Carries on with the old scene's motions and lines, once its values have migrated.
    fn migrate_playback(&self, old: &Scene) -> Result<()> {
        self.scene_mut().migrate_playback(old);
        old.voices.lines.iter().rev().try_for_each(|line| self.migrate_line(line))
    }

    /// A line goes on from where it was, in the file as it is now, unless its speaker is gone or has a new one.
    fn migrate_line(&self, line: &Line) -> Result<()> {
        let scene = &mut *self.scene_mut();
        let is_over =
            |speaker: &str| !scene.characters.contains_key(speaker) || scene.voices.said_by(speaker).is_some();
        if line.speaker.as_deref().is_some_and(is_over) {
            self.context.jobs.borrow_mut().end(&Job::Voice(line.voice.id), EndReason::Reloaded);
            return Ok(());
        }
        // A sheet's line may have been recorded since, in another format than the one that it awaited.
        let stem = |source: &LineSource| source.audio.as_ref().map(|path| path.with_extension(""));
        let is_same = |row: &Arc<LineSource>| row.text == line.source.text && stem(row) == stem(&line.source);
        let rows = if line.voice.sound.plan().is_some() { self.sheet_lines() } else { Vec::new() };
        let source = rows.into_iter().find(is_same).unwrap_or_else(|| line.source.clone());
        let Voice { sound, lip_sync, .. } = self.context.open_line(&source, None)?;
        let voice = Voice { sound, lip_sync, ..line.voice.clone() };
        scene.voices.lines.insert(0, Line { voice, source, ..line.clone() });
        Ok(())
    }

    /// Stops what a deleted top-level call had started, and whatever a task was in the middle of.
    fn stop_orphaned_jobs(&self, handover: &Handover) {
        let unrepeated = self.context.jobs.borrow_mut().take_unrepeated();
        for job in unrepeated.iter().chain(&handover.work.jobs_of_tasks) {
            self.context.stop(job, EndReason::Reloaded);
        }
    }
}

/// The state of a VM's `math.random`, which Lua offers no way to read.
pub(super) struct RandomState(Function);

impl RandomState {
    /// Call it before any script has run, as a script may replace the function.
    pub fn of(lua: &Lua) -> LuaResult<Self> {
        Ok(Self(lua.globals().get::<Table>("math")?.get("random")?))
    }

    /// Returns the generator's four words, and replaces them if others are given.
    #[allow(unsafe_code)]
    fn exchange(&self, lua: &Lua, new: Option<[u64; 4]>) -> LuaResult<[u64; 4]> {
        let mut old = None;
        // SAFETY: the function is at index 1, and mlua leaves room for its upvalue. In Lua 5.4's lmathlib.c that is a
        // userdata of four plain words, which is touched only once its type and size have been checked.
        unsafe {
            lua.exec_raw::<()>(&self.0, |state| {
                if !ffi::lua_getupvalue(state, 1, 1).is_null()
                    && ffi::lua_type(state, -1) == ffi::LUA_TUSERDATA
                    && ffi::lua_rawlen(state, -1) == size_of::<[u64; 4]>()
                {
                    let words = ffi::lua_touserdata(state, -1).cast::<[u64; 4]>();
                    old = Some(words.read_unaligned());
                    if let Some(new) = new {
                        words.write_unaligned(new);
                    }
                }
            })?;
        }
        old.ok_or_else(|| Error::new("this Lua's math.random can't be saved in a checkpoint").into())
    }
}
