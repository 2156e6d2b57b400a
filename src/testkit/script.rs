//! A test file's script. A test is a task in a fresh scene, which runs between ticks.

use super::{TestPlan, Watch};
use mlua::{Function, Lua, Thread};
use moonrig_core::error::{self, Error, SourceLocation, bail};
use moonrig_core::expr::Value;
use moonrig_core::scene::{Edit, Input, Scene};
use moonrig_runtime::assets::Assets;
use moonrig_runtime::lua::sandbox::caller;
use moonrig_runtime::lua::{LuaResult, Observer, Script, resume};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Inputs past this many are left out of a failure's recording.
const MAX_INPUTS: usize = 1_000_000;
/// The most joint positions that are kept for golden traces, over all of a test's watches: 96 MB.
const MAX_JOINT_SAMPLES: usize = 4_000_000;

/// The moment that an assertion on motion complained of.
#[derive(Clone)]
pub struct Blame {
    /// The assertion's line.
    pub location: SourceLocation,
    pub tick: u64,
    /// The character's index in the scene.
    pub character: usize,
}

/// What a test has left behind.
#[derive(Default)]
pub struct TestTraces {
    /// All that the test did and was fed, each with its tick.
    pub inputs: Vec<(u64, Input)>,
    /// The first script that it loaded.
    pub script: Option<PathBuf>,
    pub blame: Option<Blame>,
}

/// A parameter that the test has set since the last tick.
struct ParamWrite {
    character: usize,
    param: usize,
    value: Value,
    location: SourceLocation,
}

/// The tests that a file has declared, and the state of the one that runs.
#[derive(Default)]
pub struct Tests {
    pub cases: Vec<(TestPlan, Function)>,
    pub watches: Vec<Rc<Watch>>,
    pub updates_goldens: bool,
    pub traces: TestTraces,
    /// The coroutine of the running test.
    pub thread: Option<Thread>,
    /// Calls of `mr.expect` that no matcher has followed, by number.
    pub unmatched: BTreeMap<u64, SourceLocation>,
    expectations: u64,
    /// How many more joint positions all the watches together may keep.
    sample_room: usize,
    /// Where the test last began to wait.
    waits_at: Option<SourceLocation>,
    /// Whether the test's own code is running, and not the scene's.
    in_body: bool,
    writes: Vec<ParamWrite>,
}

impl Tests {
    /// Notes a call of `mr.expect`, and returns its number.
    pub fn open_expectation(&mut self, location: SourceLocation) -> u64 {
        self.expectations += 1;
        self.unmatched.insert(self.expectations, location);
        self.expectations
    }

    fn note_inputs(&mut self, tick: u64, inputs: impl IntoIterator<Item = Input>) {
        let room = MAX_INPUTS - self.traces.inputs.len();
        self.traces.inputs.extend(inputs.into_iter().take(room).map(|input| (tick, input)));
    }
}

/// The [`Tests`] of one VM, shared by the bindings and the runner.
#[derive(Clone, Default)]
pub struct SharedTests(pub Rc<RefCell<Tests>>);

impl SharedTests {
    /// Returns a VM's tests, or `None` unless it runs under `moonrig test`.
    pub fn of(lua: &Lua) -> Option<Self> {
        lua.app_data_ref::<Self>().map(|tests| tests.clone())
    }

    /// A watch by its index.
    pub fn watch(lua: &Lua, index: usize) -> LuaResult<Rc<Watch>> {
        let watch = Self::of(lua).and_then(|tests| tests.0.borrow().watches.get(index).cloned());
        watch.ok_or_else(|| Error::new("the watch is gone").into())
    }
}

impl Observer for SharedTests {
    fn may_wait(&self, thread: &Thread) -> bool {
        self.0.borrow().thread.as_ref() == Some(thread)
    }

    fn on_load(&self, path: &Path) {
        self.0.borrow_mut().traces.script.get_or_insert_with(|| path.into());
    }

    fn on_wait(&self, lua: &Lua) {
        let mut tests = self.0.borrow_mut();
        if tests.in_body {
            tests.waits_at = Some(caller(lua));
        }
    }

    /// Notes what the test's own code did to a character, as the input that would do the same.
    fn on_edit(&self, scene: &Scene, character: usize, edit: Edit) {
        let mut tests = self.0.borrow_mut();
        if tests.in_body {
            tests.note_inputs(scene.tick, [Input::Edit(scene.characters[character].name.clone(), edit)]);
        }
    }

    /// Notes a test's write to a parameter, or refuses the scene's if it would undo one.
    fn on_set_param(&self, lua: &Lua, scene: &Scene, character: usize, param: usize, value: &Value) -> LuaResult<()> {
        let mut tests = self.0.borrow_mut();
        let earlier = tests.writes.iter().position(|write| (write.character, write.param) == (character, param));
        let params = &scene.characters[character].params;
        let name = &params.defs()[param].name;
        if tests.in_body {
            if let Some(earlier) = earlier {
                tests.writes.swap_remove(earlier);
            }
            tests.writes.push(ParamWrite { character, param, value: value.clone(), location: caller(lua) });
            let is_plain = !params.is_pinned(param) && params.defs()[param].trigger_buffer.is_none();
            if is_plain && params.values()[param].kind() == value.kind() {
                // A pin that is let go at once leaves its value.
                let owner = &scene.characters[character].name;
                let pin = |value| Input::Edit(owner.clone(), Edit::Pin { param: name.clone(), value });
                tests.note_inputs(scene.tick, [Some(value.clone()), None].map(pin));
            }
        } else if let Some(write) = earlier.map(|index| &tests.writes[index])
            && write.value != *value
            && !params.is_pinned(param)
        {
            let location = &write.location;
            bail!(
                "this overwrites '{name}', which the test set at {location}; to hold it there, use :pin(\"{name}\", value)"
            );
        }
        Ok(())
    }
}

/// A test file whose top level has run.
pub struct TestScript {
    pub script: Script,
    tests: SharedTests,
}

impl TestScript {
    pub fn load(path: &Path, scene: Scene, assets: Assets) -> error::Result<Self> {
        let script = Script::empty(scene, &Rc::new(RefCell::new(assets)))?;
        let tests = SharedTests::default();
        script.sandbox().lua().set_app_data(tests.clone());
        script.context().observe(tests.clone());
        script.run_top_level(path)?;
        Ok(Self { script, tests })
    }

    pub fn plans(&self) -> Vec<TestPlan> {
        self.tests.0.borrow().cases.iter().map(|(plan, _)| plan.clone()).collect()
    }

    /// Readies one test to run. With `updates_goldens`, a golden trace that is missing or differs is written.
    pub fn start(&mut self, name: &str, updates_goldens: bool) -> error::Result<()> {
        let mut tests = self.tests.0.borrow_mut();
        let Some((_, body)) = tests.cases.iter().find(|(plan, _)| plan.name == name) else {
            bail!("the file declares other tests each time it runs")
        };
        let sandbox = self.script.sandbox();
        tests.thread = Some(sandbox.run(|| Ok(sandbox.lua().create_thread(body.clone())?))?);
        tests.updates_goldens = updates_goldens;
        tests.sample_room = MAX_JOINT_SAMPLES;
        Ok(())
    }

    /// Takes a tick, with its inputs noted and its outcome watched.
    pub fn step(&mut self, inputs: &[Input]) {
        {
            let mut tests = self.tests.0.borrow_mut();
            let mut scene = self.script.scene_mut();
            tests.note_inputs(scene.tick, scene.keys.simulated_inputs().chain(inputs.iter().cloned()));
            for watch in &tests.watches {
                scene.pose_every_tick(watch.character);
            }
        }
        self.script.step(inputs);
        let Tests { watches, sample_room, writes, .. } = &mut *self.tests.0.borrow_mut();
        writes.clear();
        for watch in watches.iter_mut().filter_map(Rc::get_mut) {
            watch.observe(&self.script.scene(), sample_room);
        }
    }

    /// The line at which the test last began to wait.
    pub fn waits_at(&self) -> Option<SourceLocation> {
        self.tests.0.borrow().waits_at.clone()
    }

    pub fn take_traces(&mut self) -> TestTraces {
        self.tests.0.take().traces
    }

    /// Runs the test until it waits, and returns the ticks to run; none once it has passed.
    pub fn resume(&mut self) -> error::Result<Option<u64>> {
        let Some(thread) = self.tests.0.borrow().thread.clone() else { return Ok(None) };
        self.tests.0.borrow_mut().in_body = true;
        let waits = self.script.sandbox().run(|| resume(&thread));
        let mut tests = self.tests.0.borrow_mut();
        tests.in_body = false;
        match (waits?, tests.unmatched.values().next()) {
            (None, Some(location)) => {
                Err(Error::new("mr.expect checks nothing alone; add a matcher, as in :equals(true)").at(location))
            }
            (waits, _) => Ok(waits),
        }
    }
}
