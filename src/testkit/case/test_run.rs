//! One run of one test.

use super::coverage::Reached;
use super::{AROUND_FAILURE, Failure, Message, Outcome, Recording, Test, TestSettings};
use crate::testkit::LONGEST_TEST;
use crate::testkit::script::TestScript;
use crate::view::Frame;
use moonrig_core::error::{Error, Result};
use moonrig_core::math::rounded;
use moonrig_core::scene::Input;
use moonrig_runtime::sim::first_error;
use std::time::Instant;

/// The most messages that are kept from one test. The rest are dropped.
const MAX_MESSAGES: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Report,
    /// One of many runs, so what it prints is dropped.
    Search,
}

pub struct TestRun<'a> {
    test: &'a Test,
    played: &'a Recording,
    purpose: Purpose,
    settings: &'a TestSettings,
    began: Instant,
    file: TestScript,
    messages: Vec<Message>,
    reached: Reached,
    timed_out: bool,
}

impl<'a> TestRun<'a> {
    pub fn run(test: &'a Test, played: &'a Recording, purpose: Purpose, settings: &'a TestSettings) -> Outcome {
        let mut test_run = match Self::start(test, played, purpose, settings) {
            Ok(test_run) => test_run,
            Err(error) => return error.into(),
        };
        let error = test_run.play(u64::MAX).and_then(|()| test_run.check_unused_input()).err();
        test_run.finish(error)
    }

    /// Runs the test again, as far as one tick.
    pub fn frame_at(test: &'a Test, played: &'a Recording, tick: u64, settings: &'a TestSettings) -> Option<Frame> {
        let mut test_run = Self::start(test, played, Purpose::Search, settings).ok()?;
        test_run.play(tick).ok()?;
        Some(Frame::of(&test_run.file.script.scene()))
    }

    fn start(test: &'a Test, played: &'a Recording, purpose: Purpose, settings: &'a TestSettings) -> Result<Self> {
        let began = (settings.now)();
        let mut file = settings.load(&test.file, played.rate, played.seed)?;
        let updates_goldens = settings.updates_goldens && purpose == Purpose::Report && test.plan.random.is_none();
        file.start(&test.plan.name, updates_goldens).map_err(|error| error.at(&test.plan.location))?;

        Ok(Self {
            test,
            played,
            purpose,
            settings,
            began,
            file,
            messages: Vec::new(),
            reached: Reached::default(),
            timed_out: false,
        })
    }

    fn play(&mut self, last_tick: u64) -> Result<()> {
        loop {
            let waits = self.file.resume();
            self.take_messages()?;
            let Some(ticks) = waits? else { return Ok(()) };
            let limit = rounded(LONGEST_TEST + self.recorded_ticks() as f64 / self.played.rate);
            if self.file.script.scene().time() + ticks as f64 / self.played.rate > limit + 1e-6 {
                return Err(self.stuck(format!("the test waits past the limit of {limit} s of simulated time")));
            }
            for _ in 0..ticks {
                self.step()?;
                if self.file.script.scene().tick >= last_tick {
                    return Ok(());
                }
            }
        }
    }

    /// The length of the recording that the test names. It ends by itself, so no test is stuck while it plays.
    fn recorded_ticks(&self) -> u64 {
        if self.test.plan.input.is_some() { self.played.ticks } else { 0 }
    }

    fn step(&mut self) -> Result<()> {
        if self.test.plan.timeout.is_none() && self.file.script.scene().tick < self.recorded_ticks() {
            self.began = (self.settings.now)();
        }
        let limit = self.test.plan.timeout.unwrap_or(self.settings.timeout);
        self.timed_out = ((self.settings.now)() - self.began).as_secs_f64() > limit;
        if self.timed_out {
            let time = self.file.script.scene().time();
            return Err(self.stuck(format!("the test passed its time limit of {limit} s, {time:.1} s into the scene")));
        }
        let inputs = self.played.inputs_at(self.file.script.scene().tick);
        if inputs.iter().any(|input| matches!(input, Input::Edit(..))) {
            self.played.check_against(&self.file.script.scene())?;
        }
        self.file.step(&inputs);
        self.reached.note(&self.file.script.scene());
        self.take_messages()
    }

    fn stuck(&self, what: String) -> Error {
        let location = self.file.waits_at().unwrap_or_else(|| self.test.plan.location.clone());
        Error::new(what + "; is it waiting here for something that never happens?").at(&location)
    }

    fn take_messages(&mut self) -> Result<()> {
        let messages = self.file.script.take_messages();
        let error = first_error(&messages);
        let is_kept = |message: &Message| match message {
            Message::Print(_) => self.purpose == Purpose::Report,
            other => !matches!(other, Message::Error(_)),
        };
        let room = MAX_MESSAGES - self.messages.len();
        self.messages.extend(messages.into_iter().filter(is_kept).take(room));
        error.map_or(Ok(()), Err)
    }

    /// Fails a test that ended before its random input did, or whose remaining inputs do not fit the scene.
    fn check_unused_input(&self) -> Result<()> {
        let end = self.file.script.scene().tick;
        if let Some(random) = self.test.plan.random.as_ref()
            && end < self.played.ticks
        {
            let time = self.file.script.scene().time();
            let seconds = random.seconds;
            let cause =
                format!("the test ended {time:.2} s into its {seconds} s of random input; add mr.wait({seconds})");
            return Err(Error::new(cause).at(&self.test.plan.location));
        }
        let mut edits =
            self.played.inputs.iter().filter(|(tick, input)| *tick >= end && matches!(input, Input::Edit(..)));
        let mut scene = None;
        edits.try_for_each(|(tick, input)| {
            let scene = scene.get_or_insert_with(|| self.file.script.scene().clone());
            scene.tick = *tick;
            scene.receive(input).or_else(|_| self.played.check_against(scene))
        })
    }

    fn finish(mut self, error: Option<Error>) -> Outcome {
        let traces = self.file.take_traces();
        let scene = self.file.script.scene();
        let coverage = traces.script.as_ref().map(|_| self.reached.coverage(&scene, &self.test.file));
        let failure = error.map(|error| {
            // A complaint that the test caught is not what it failed on.
            let blame = traces.blame.filter(|blame| error.location.as_ref() == Some(&blame.location));
            let tick = blame.as_ref().map_or(scene.tick, |blame| blame.tick);
            let character = blame.map(|blame| blame.character);
            let has_scene = !scene.characters.is_empty();
            Failure {
                recording: has_scene.then(|| recording_around(tick, traces.inputs, self.played)),
                frame: (has_scene && tick == scene.tick).then(|| (Frame::of(&scene), character)),
                script: traces.script,
                tick,
                character,
                timed_out: self.timed_out,
                ..Failure::of(error)
            }
        });
        Outcome { messages: self.messages, coverage: coverage.unwrap_or_default(), failure }
    }
}

fn recording_around(tick: u64, inputs: Vec<(u64, Input)>, played: &Recording) -> Recording {
    let mut recording = Recording::new(played.rate, played.seed);
    let around = (AROUND_FAILURE * played.rate).ceil() as u64;
    recording.ticks = inputs.last().map_or(0, |(last, _)| last + 1).max(tick + around);
    recording.inputs = inputs;
    recording.moment = Some((tick.saturating_sub(around), tick + around));
    recording
}
