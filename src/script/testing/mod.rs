//! Lua tests. A test is a task in a fresh scene, which runs between ticks.

pub mod golden;
mod plan;
mod watch;

pub use plan::{LONGEST_TEST, RandomInput, TestPlan};
pub use watch::{MAX_LISTED, Sequence, Watch};

use super::tasks::resume;
use super::{Script, ScriptContext};
use crate::error::{self, Error, SourceLocation, bail};
use crate::scene::{Edit, Input};
use crate::value::Value;
use mlua::{Function, Result, Thread};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

/// Later ones are left out of a failure's recording.
const MAX_INPUTS: usize = 1_000_000;
/// Joint positions kept for golden traces, over all of a test's watches: 96 MB.
const MAX_TRAIL_POINTS: usize = 4_000_000;

/// The moment that an assertion on motion complained of.
#[derive(Clone)]
pub struct Blame {
    pub words: String,
    pub tick: u64,
    /// By its index in the scene.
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

#[derive(Default)]
pub struct Tests {
    pub cases: Vec<(TestPlan, Function)>,
    pub watches: Vec<Rc<Watch>>,
    trail_room: usize,
    pub updates_goldens: bool,
    pub blame: Option<Blame>,
    inputs: Vec<(u64, Input)>,
    script: Option<PathBuf>,
    /// Where the test last began to wait.
    waits_at: Option<SourceLocation>,
    pub thread: Option<Thread>,
    /// The test's own code is running.
    in_body: bool,
    /// What the test has set since the last tick: character, parameter, value and line.
    writes: Vec<(usize, usize, Value, SourceLocation)>,
    /// Calls of `mr.expect` that no matcher has followed, by number.
    pub unasked: BTreeMap<u64, SourceLocation>,
    expectations: u64,
}

impl Tests {
    pub fn open_expectation(&mut self, place: SourceLocation) -> u64 {
        self.expectations += 1;
        self.unasked.insert(self.expectations, place);
        self.expectations
    }

    fn note_inputs(&mut self, tick: u64, inputs: impl IntoIterator<Item = Input>) {
        self.inputs.extend(inputs.into_iter().take(MAX_INPUTS - self.inputs.len()).map(|input| (tick, input)));
    }
}

impl ScriptContext {
    pub fn watch(&self, index: usize) -> Result<Rc<Watch>> {
        let watch = self.tests.borrow().as_ref().and_then(|tests| tests.watches.get(index).cloned());
        watch.ok_or_else(|| Error::new("the watch is gone").into())
    }

    pub fn note_test_script(&self, path: &std::path::Path) {
        self.tests.borrow_mut().iter_mut().for_each(|tests| _ = tests.script.get_or_insert_with(|| path.into()));
    }

    pub fn note_test_wait(&self, place: impl FnOnce() -> SourceLocation) {
        if let Some(tests) = self.tests.borrow_mut().as_mut().filter(|tests| tests.in_body) {
            tests.waits_at = Some(place());
        }
    }

    /// If the test's own code is running, notes what it did to a character as the input that would do the same.
    pub fn note_test_edit(&self, character: usize, edit: Edit) {
        if let Some(tests) = self.tests.borrow_mut().as_mut().filter(|tests| tests.in_body && !self.loading.get()) {
            let scene = self.scene.borrow();
            tests.note_inputs(scene.tick, [Input::Edit(scene.characters[character].name.clone(), edit)]);
        }
    }

    /// Notes a test's write to a parameter, or refuses the scene's if it would undo one.
    pub fn guard_test_write(
        &self,
        character: usize,
        param: usize,
        value: &Value,
        place: impl FnOnce() -> SourceLocation,
    ) -> Result<()> {
        let mut tests = self.tests.borrow_mut();
        let Some(tests) = tests.as_mut().filter(|_| !self.loading.get()) else { return Ok(()) };
        let earlier = tests.writes.iter().position(|write| (write.0, write.1) == (character, param));
        if tests.in_body {
            earlier.map(|index| tests.writes.swap_remove(index));
            tests.writes.push((character, param, value.clone(), place()));
            let scene = self.scene.borrow();
            let (name, params) = (&scene.characters[character].name, &scene.characters[character].params);
            // A pin that is let go at once leaves its value.
            let pin = |value| Input::Edit(name.clone(), Edit::Pin { param: params.defs()[param].name.clone(), value });
            if !params.is_pinned(param)
                && params.defs()[param].buffer.is_none()
                && params.values()[param].kind() == value.kind()
            {
                tests.note_inputs(scene.tick, [Some(value.clone()), None].map(pin));
            }
        } else if let Some((.., place)) = earlier.map(|index| &tests.writes[index]).filter(|write| write.2 != *value) {
            let params = &self.scene.borrow().characters[character].params;
            let name = &params.defs()[param].name;
            if !params.is_pinned(param) {
                bail!(
                    "this overwrites '{name}', which the test set at {place}; to hold it there, use :pin(\"{name}\", value)"
                );
            }
        }
        Ok(())
    }
}

impl Script {
    pub fn test_plans(&self) -> Vec<TestPlan> {
        self.context.tests.borrow().iter().flat_map(|tests| &tests.cases).map(|(plan, _)| plan.clone()).collect()
    }

    /// With `updates_goldens`, a golden trace that is missing or differs is written.
    pub fn start_test(&mut self, name: &str, updates_goldens: bool) -> error::Result<()> {
        let mut tests = self.context.tests.borrow_mut();
        let body = tests.iter().flat_map(|tests| &tests.cases).find(|(plan, _)| plan.name == name);
        let (Some(body), Some(tests)) = (body.map(|(_, body)| body.clone()), tests.as_mut()) else {
            bail!("the file declares other tests each time it runs")
        };
        (tests.updates_goldens, tests.trail_room) = (updates_goldens, MAX_TRAIL_POINTS);
        tests.thread = Some(self.sandbox.run(|| self.sandbox.lua().create_thread(body))?);
        Ok(())
    }

    /// A tick, with its inputs noted and its outcome watched.
    pub fn step_test(&mut self, inputs: &[Input]) {
        if let Some(tests) = &mut *self.context.tests.borrow_mut() {
            let mut scene = self.scene_mut();
            tests.note_inputs(scene.tick, scene.keys.worked().chain(inputs.iter().cloned()));
            for watch in &tests.watches {
                scene.pose_every_tick(watch.character);
            }
        }
        self.step(inputs);
        if let Some(Tests { watches, trail_room, .. }) = &mut *self.context.tests.borrow_mut() {
            watches.iter_mut().filter_map(Rc::get_mut).for_each(|watch| watch.observe(&self.scene(), trail_room));
        }
    }

    pub fn test_waits_at(&self) -> Option<SourceLocation> {
        self.context.tests.borrow().as_ref()?.waits_at.clone()
    }

    pub fn take_test_traces(&mut self) -> TestTraces {
        let traces = |tests: Tests| TestTraces { inputs: tests.inputs, script: tests.script, blame: tests.blame };
        self.context.tests.take().map(traces).unwrap_or_default()
    }

    /// Runs the test until it waits, and returns the ticks to run; none once it has passed.
    pub fn resume_test(&mut self) -> error::Result<Option<u64>> {
        let enter_body = |in_body| {
            let mut tests = self.context.tests.borrow_mut();
            let tests = tests.as_mut()?;
            tests.in_body = in_body;
            tests.thread.clone()
        };
        let Some(thread) = enter_body(true) else { return Ok(None) };
        let waits = self.sandbox.run(|| resume(&thread));
        enter_body(false);
        let unasked = self.context.tests.borrow().iter().find_map(|tests| tests.unasked.values().next().cloned());
        match (waits?, unasked) {
            (None, Some(place)) => {
                Err(Error::new("mr.expect checks nothing alone; add a matcher, as in :equals(true)").at(&place))
            }
            (waits, _) => Ok(waits),
        }
    }

    pub(super) fn forget_test_writes(&self) {
        self.context.tests.borrow_mut().iter_mut().for_each(|tests| tests.writes.clear());
    }
}
