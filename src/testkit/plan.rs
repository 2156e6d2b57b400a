//! What `mr.test` says of a test, apart from its body. It is known before the test's own scene is made.

use moonrig_core::error::SourceLocation;
use moonrig_core::scene::{Axis, Key, RATES};
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::Arg;
use moonrig_runtime::lua::options::options;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// The range of a seed. Past it, a Lua float can't hold every whole number.
const SEEDS: RangeInclusive<f64> = 0.0..=(1u64 << 53) as f64;
/// Seconds of simulated time after which a test is taken to be stuck.
pub const LONGEST_TEST: f64 = 3600.0;

options! {
    /// The options of `mr.test`.
    TEST as "TestOptions" {
        /// The path of a recording, whose input plays while the test waits. It also sets the rate and the seed.
        input: NewName, or "none";
        /// Runs the test many times with random input, in place of `input`.
        random: Raw("mr.RandomOptions"), or "none";
        /// The scene's tick rate.
        rate: Number(RATES) in "ticks/s", or "that of `moonrig test --rate`";
        /// The seed of `math.random`.
        seed: Whole(SEEDS), or "`0`";
        /// The real time that the test may take. With random input, it applies to each run.
        timeout: Number(0.001..=1e6) in "s", or "that of `moonrig test --timeout`";
    }

    /// A test's `random` input. Give `keys`, `axes` or both.
    RANDOM as "RandomOptions" {
        /// The names of the axes that are pushed at random.
        axes: Raw("string[]"), or "none";
        /// The keys that are tapped, held and mashed at random.
        keys: Raw("mr.Key[]"), or "none";
        /// The number of runs, each in a new scene.
        runs: Whole(1.0..=1e6) = 100;
        /// How long the random input lasts. The test must wait at least this long.
        seconds: Number(0.001..=LONGEST_TEST) in "s";
        /// The seed of the input. The same seed always gives the same runs.
        seed: Whole(SEEDS) = 0;
    }
}

#[derive(Clone, Debug, Default)]
pub struct TestPlan {
    pub name: String,
    pub location: SourceLocation,
    /// Ticks a second, if not the run's own.
    pub rate: Option<f64>,
    /// The seed of `math.random`.
    pub seed: Option<u64>,
    /// Seconds by the wall clock, if not the run's own.
    pub timeout: Option<f64>,
    /// The path of a recording to play.
    pub input: Option<PathBuf>,
    pub random: Option<RandomInput>,
}

#[derive(Clone, Debug)]
pub struct RandomInput {
    pub runs: u64,
    pub seconds: f64,
    pub keys: Vec<Key>,
    pub axes: Vec<Axis>,
    pub seed: u64,
}

impl TestPlan {
    /// `resolve` finds a file that the test names.
    pub fn read(
        name: String,
        location: SourceLocation,
        options: &Arg,
        resolve: impl Fn(&str) -> PathBuf,
    ) -> LuaResult<Self> {
        let options = options.options(TEST.table)?;
        options.at_most_one(&[TEST.input.name, TEST.random.name])?;
        Ok(Self {
            name,
            location,
            rate: options.value(TEST.rate)?,
            seed: options.value(TEST.seed)?,
            timeout: options.value(TEST.timeout)?,
            input: options.value(TEST.input)?.map(|path| resolve(&path)),
            random: options.read(TEST.random, RandomInput::read)?,
        })
    }
}

impl RandomInput {
    fn read(arg: &Arg) -> LuaResult<Self> {
        let options = arg.options(RANDOM.table)?;
        let random = Self {
            runs: options.value(RANDOM.runs)?,
            seconds: options.value(RANDOM.seconds)?,
            keys: options.read(RANDOM.keys, |keys| controls(keys, Key::named))?.unwrap_or_default(),
            axes: options.read(RANDOM.axes, |axes| controls(axes, Axis::named))?.unwrap_or_default(),
            seed: options.value(RANDOM.seed)?,
        };
        if random.keys.is_empty() && random.axes.is_empty() {
            return arg.refuse("'random' needs 'keys' or 'axes' to work, as in keys = { \"j\", \"k\" }");
        }
        Ok(random)
    }
}

fn controls<T: PartialEq>(names: &Arg, named: fn(&str) -> moonrig_core::error::Result<T>) -> LuaResult<Vec<T>> {
    let mut controls = Vec::new();
    for name in names.list()? {
        let control = name.check(named(&name.text()?))?;
        if !controls.contains(&control) {
            controls.push(control);
        }
    }
    Ok(controls)
}
