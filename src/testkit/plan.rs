//! What `mr.test` says of a test, apart from its body. It is known before the test's own scene is made.

use moonrig_core::error::SourceLocation;
use moonrig_core::scene::{Axis, Key, RATES};
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::Arg;
use std::path::PathBuf;

/// Past this, a Lua number that is not an integer can't hold every whole number.
const LARGEST_SEED: f64 = (1u64 << 53) as f64;
const MAX_RUNS: f64 = 1e6;
/// Seconds of simulated time after which a test is taken to be stuck.
pub const LONGEST_TEST: f64 = 3600.0;

#[derive(Clone, Debug, Default)]
pub struct TestPlan {
    pub name: String,
    pub location: SourceLocation,
    /// Ticks a second, if not the run's own.
    pub rate: Option<f64>,
    /// Of `math.random`.
    pub seed: Option<u64>,
    /// Seconds by the wall clock, if not the run's own.
    pub timeout: Option<f64>,
    /// A recording.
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
        place: SourceLocation,
        options: &Arg,
        resolve: impl Fn(&str) -> PathBuf,
    ) -> LuaResult<Self> {
        let options = options.options(&[&["input", "random", "rate", "seed", "timeout"]])?;
        options.at_most_one(&["input", "random"])?;
        Ok(Self {
            name,
            location: place,
            rate: options.read("rate", |rate| rate.within(RATES))?,
            seed: options.read("seed", seed)?,
            timeout: options.read("timeout", |timeout| timeout.within(0.001..=1e6))?,
            input: options.read("input", |path| Ok(resolve(&path.new_name()?)))?,
            random: options.read("random", RandomInput::read)?,
        })
    }
}

impl RandomInput {
    fn read(arg: &Arg) -> LuaResult<Self> {
        let options = arg.options(&[&["axes", "keys", "runs", "seconds", "seed"]])?;
        let random = Self {
            runs: options.read("runs", |runs| runs.whole(1.0..=MAX_RUNS))?.unwrap_or(100),
            seconds: options.need("seconds")?.within(0.001..=LONGEST_TEST)?,
            keys: options.read("keys", |keys| controls(keys, Key::named))?.unwrap_or_default(),
            axes: options.read("axes", |axes| controls(axes, Axis::named))?.unwrap_or_default(),
            seed: options.read("seed", seed)?.unwrap_or(0),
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
        controls.extend((!controls.contains(&control)).then_some(control));
    }
    Ok(controls)
}

fn seed(arg: &Arg) -> LuaResult<u64> {
    arg.whole(0.0..=LARGEST_SEED)
}
