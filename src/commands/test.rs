//! `moonrig test`: runs the Lua tests once, or again after each save.

use super::args;
use super::args::Force;
use crate::environment;
use crate::save::Saver;
use crate::terminal::say;
use crate::testkit::TestSettings;
use crate::testkit::runner::{find, report, suite};
use crate::watch::Watcher;
use find::Shard;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::AssetPool;
use moonrig_runtime::sim::DEFAULT_RATE;
use report::Report;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const MAX_JOBS: i64 = 1024;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// The folders below those that are watched send no notices, so they are searched for new tests about once a second.
const LOOKS_PER_SEARCH: u64 = 50;

/// Run Lua tests, each in a fresh scene.
///
/// Needs no display, graphics adapter or sound device. Fails if any test does, or if there are none.
#[derive(clap::Args)]
pub struct Args {
    /// Test files, or folders to search for *_test.lua
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Ticks a second, for tests that don't set their own
    #[arg(long, value_name = "HZ", value_parser = args::rate, default_value_t = DEFAULT_RATE)]
    rate: f64,
    /// Run only the tests that have this text in "FILE: NAME"
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Run only the Kth of N shares of the tests
    #[arg(long, value_name = "K/N", value_parser = Shard::parse)]
    shard: Option<Shard>,
    /// The most tests that run at once, up to one for each processor [default: that many]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_JOBS))]
    jobs: Option<u16>,
    /// Seconds by the clock that a test may take, unless it sets its own
    #[arg(long, value_name = "SECONDS", value_parser = timeout, default_value_t = 120.0)]
    timeout: f64,
    /// Run again whenever a file that a test read is saved, or a test file appears
    #[arg(long)]
    watch: bool,
    /// Write the golden traces that are missing or differ
    #[arg(long)]
    update: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List every state and transition that no test reached, and not only the first few
    #[arg(long)]
    unreached: bool,
    #[command(flatten)]
    pub force: Force,
}

fn timeout(text: &str) -> std::result::Result<f64, &'static str> {
    args::seconds(text).ok().filter(|seconds| *seconds > 0.0).ok_or("expected seconds, more than 0")
}

pub fn run(args: &Args) -> Result<()> {
    let rate = args.rate;
    let timeout = args.timeout;
    let assets = AssetPool::new(environment::host());
    let settings = TestSettings { rate, timeout, updates_goldens: args.update, assets, now: Instant::now };
    let find_files = || find::find(&environment::files(), &args.paths);
    if !args.watch {
        return run_once(args, &find_files()?, &settings);
    }
    args.paths.iter().try_for_each(|path| environment::files().must_exist(path))?;
    let mut watcher = Watcher::new();
    loop {
        settings.assets.lock().begin_load();
        let files = find_files();
        if let Err(error) = files.clone().and_then(|files| run_once(args, &files, &settings)) {
            say(format_args!("error: {error}"));
        }
        settings.assets.lock().accept_load();
        watcher.watch(settings.assets.lock().paths().chain(args.paths.iter().map(PathBuf::as_path)));
        say("waiting for a save; Ctrl+C stops\n");
        for look in 1_u64.. {
            let is_due = watcher.settled() || look.is_multiple_of(LOOKS_PER_SEARCH);
            if is_due && (settings.assets.lock().has_changed() || find_files() != files) {
                break;
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }
}

fn run_once(args: &Args, files: &[PathBuf], settings: &TestSettings) -> Result<()> {
    let junit = args.junit.as_deref().map(report::junit_output).transpose()?;
    if let Some(junit) = &junit {
        Saver::new(files).check(junit)?;
    }
    // More jobs than processors would be no quicker, and would use up each test's time limit in waiting.
    let processors = std::thread::available_parallelism().map_or(1, NonZero::get);
    let jobs = args.jobs.map_or(processors, |jobs| processors.min(jobs.into()));
    let mut entries = suite::list(files, jobs, settings)?;
    if let Some(filter) = &args.filter {
        let count = entries.len();
        // A file that can't be loaded may hold the very test that is wanted.
        entries.retain(|entry| entry.test.is_err() || entry.title().contains(filter));
        if entries.is_empty() {
            bail!("none of the {count} tests has '{filter}' in its file or name");
        }
    }
    entries.retain(|entry| args.shard.is_none_or(|shard| shard.holds(&entry.file, entry.name())));
    let mut report = Report::new(&entries);
    suite::run(&entries, jobs, settings, |entry, outcome, seconds| report.add(entry, outcome, seconds))?;
    report.close(args.unreached);
    if let Some(junit) = junit {
        Saver::new(settings.assets.lock().paths()).write(&[(junit, report::junit_xml(&report.cases).into_bytes())])?;
    }
    match report.failed() {
        0 => Ok(()),
        failed => bail!("{failed} of {} tests failed", report.cases.len()),
    }
}
