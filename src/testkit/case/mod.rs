//! Runs Lua tests, each in a fresh VM and scene, through the same tick as the window.

mod coverage;
mod random;
mod test_run;

pub use coverage::Coverage;

use super::script::TestScript;
use crate::testkit::TestPlan;
use crate::view::Frame;
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::Scene;
use moonrig_runtime::assets::AssetPool;
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use random::RandomRun;
use std::path::{Path, PathBuf};
use std::time::Instant;
use test_run::{Purpose, TestRun};

/// Seconds on each side of a failure that the window loops.
const AROUND_FAILURE: f64 = 0.75;

pub struct TestSettings {
    /// Ticks a second, for a test that sets none.
    pub rate: f64,
    /// Seconds by the wall clock, for a test that sets none.
    pub timeout: f64,
    pub updates_goldens: bool,
    pub assets: AssetPool,
    /// The wall clock, which the simulation must be handed.
    pub now: fn() -> Instant,
}

pub struct Test {
    pub file: PathBuf,
    pub plan: TestPlan,
}

#[derive(Default)]
pub struct Outcome {
    /// What was printed, and the warnings.
    pub messages: Vec<Message>,
    pub coverage: Coverage,
    pub failure: Option<Failure>,
}

pub struct Failure {
    pub error: Error,
    /// The run of random input that failed, and how far it was shrunk, in words.
    pub note: Option<String>,
    /// A recording of all that the test did and was fed. A test with no character has none.
    pub recording: Option<Recording>,
    /// The first script that the test loaded.
    pub script: Option<PathBuf>,
    /// The failing moment, with the index of the instance at fault.
    pub frame: Option<(Frame, Option<usize>)>,
    pub tick: u64,
    character: Option<usize>,
    timed_out: bool,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { failure: Some(Failure::of(error)), ..Self::default() }
    }
}

impl Failure {
    fn of(error: Error) -> Self {
        Self {
            error,
            note: None,
            recording: None,
            script: None,
            frame: None,
            tick: 0,
            character: None,
            timed_out: false,
        }
    }
}

impl TestSettings {
    fn load(&self, file: &Path, rate: f64, seed: u64) -> Result<TestScript> {
        let mut scene = Scene::new(rate, seed);
        scene.explains = true;
        TestScript::load(file, scene, self.assets.client())
    }
}

impl Test {
    pub fn all_in(file: &Path, settings: &TestSettings) -> Result<Vec<Self>> {
        let plans = settings.load(file, settings.rate, 0)?.plans();
        if plans.is_empty() {
            return Err(Error::new("the file has no tests; declare one with mr.test(\"name\", function() ... end)")
                .in_file(file.display()));
        }
        Ok(plans.into_iter().map(|plan| Self { file: file.into(), plan }).collect())
    }

    /// How many times the test is run, which is more than once only with random input.
    pub fn runs(&self) -> u64 {
        self.plan.random.as_ref().map_or(1, |random| random.runs)
    }

    /// Makes one run of the test. Runs are independent of each other. One that fails is then given to
    /// [`Self::investigate`].
    pub fn run(&self, run: u64, settings: &TestSettings) -> Outcome {
        let purpose = if self.plan.random.is_some() { Purpose::Search } else { Purpose::Report };
        self.recording_for(run, settings)
            .map_or_else(Outcome::from, |played| TestRun::run(self, &played, purpose, settings))
    }

    /// Shrinks random input, and finds how the failing moment looked.
    pub fn investigate(&self, run: u64, mut outcome: Outcome, settings: &TestSettings) -> Outcome {
        let (Some(failure), Ok(mut played)) = (&outcome.failure, self.recording_for(run, settings)) else {
            return outcome;
        };
        if let Some(random_run) = self.random_run(run, settings)
            && failure.recording.is_some()
        {
            let fails_alike = |random_run: &RandomRun| {
                let again = TestRun::run(self, &random_run.recording(), Purpose::Search, settings).failure;
                again.is_some_and(|again| again.error.location == failure.error.location && !again.timed_out)
            };
            let before = played.inputs.len();
            let runs = self.runs();
            if !failure.timed_out {
                played = random::shrink(random_run, fails_alike).recording();
                let again = TestRun::run(self, &played, Purpose::Report, settings);
                outcome.messages = again.messages;
                outcome.failure = again.failure.or(outcome.failure);
            }
            let note =
                format!("in run {} of {runs}, with {} of its {before} inputs kept", run + 1, played.inputs.len());
            if let Some(failure) = &mut outcome.failure {
                failure.note = Some(note);
            }
        }
        if let Some(failure) =
            outcome.failure.as_mut().filter(|failure| failure.recording.is_some() && failure.frame.is_none())
        {
            failure.frame =
                TestRun::frame_at(self, &played, failure.tick, settings).map(|frame| (frame, failure.character));
        }
        outcome
    }

    fn random_run(&self, run: u64, settings: &TestSettings) -> Option<RandomRun> {
        let TestPlan { rate, seed, random, .. } = &self.plan;
        Some(RandomRun::random(random.as_ref()?, run, rate.unwrap_or(settings.rate), *seed))
    }

    /// The rate, seed and inputs of one run.
    fn recording_for(&self, run: u64, settings: &TestSettings) -> Result<Recording> {
        let TestPlan { rate, seed, input, location, .. } = &self.plan;
        let Some(path) = input else {
            let plain = || Recording::new(rate.unwrap_or(settings.rate), seed.unwrap_or(0));
            return Ok(self.random_run(run, settings).map_or_else(plain, |random_run| random_run.recording()));
        };
        let bytes = settings.assets.client().read(path).map_err(|error| error.context(path.display()).at(location))?;
        let recording = Recording::from_bytes(&bytes, path)?;
        if rate.is_some_and(|rate| rate != recording.rate) || seed.is_some_and(|seed| seed != recording.seed) {
            let recorded = format!("{} has rate {} and seed {}", path.display(), recording.rate, recording.seed);
            return Err(Error::new(format!("{recorded}, which the test can't change; leave its own out")).at(location));
        }
        Ok(recording)
    }
}
