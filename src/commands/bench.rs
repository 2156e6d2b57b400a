//! `moonrig bench`: what a scene's tick costs, by stage and by Lua function.

use super::args;
#[cfg(feature = "viewer")]
use super::render::{self, DrawingCost};
use crate::environment::SceneSource;
use crate::headless;
use crate::terminal::print;
use indexmap::IndexMap;
use moonrig_core::error::{Result, bail};
use moonrig_core::scene::Stage;
use moonrig_runtime::WorkAhead;
use moonrig_runtime::sim::Sim;
use serde::Serialize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The most ticks that are run again to find the costly functions. Profiling slows them, so they are not timed.
const PROFILED_TICKS: u64 = 300;
const FUNCTIONS: usize = 10;

/// Time a scene's ticks, with every character's pose computed in each
///
/// Gives the cost of each stage with Lua's share apart, and the script's functions that cost most. The first tick, which
/// starts every layer, counts as part of the load.
#[derive(clap::Args)]
pub struct Args {
    /// The Lua script that declares the scene
    script: PathBuf,
    /// Seconds of the scene to run
    #[arg(long, value_name = "S", default_value_t = 5.0, value_parser = args::seconds, allow_negative_numbers = true)]
    seconds: f64,
    /// Threads to evaluate characters on [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub threads: Option<u16>,
    /// Let mr.lod pose distant characters less often, as it does everywhere else
    #[arg(long)]
    lod: bool,
    /// Also time the drawing of frames of this size, which needs a graphics adapter
    #[cfg(feature = "viewer")]
    #[arg(long, value_name = "WxH", value_parser = render::size)]
    draw: Option<[u32; 2]>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: args::Setup,
}

#[derive(Serialize)]
struct Report {
    ns_per_character_tick: f64,
    /// Each stage's nanoseconds for one character and tick. They add up to `ns_per_character_tick`.
    stages: IndexMap<&'static str, f64>,
    ms_per_tick: f64,
    load_ms: f64,
    characters: usize,
    ticks: u64,
    threads: usize,
    functions: Vec<Function>,
    #[cfg(feature = "viewer")]
    #[serde(skip_serializing_if = "Option::is_none")]
    drawing: Option<DrawingCost>,
}

#[derive(Serialize)]
struct Function {
    #[serde(rename = "place")]
    location: String,
    /// The source text of the function's first line.
    text: String,
    /// The function's fraction of all the time spent in Lua.
    share: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let ticks = headless::ticks_in(args.seconds, recording.rate).max(1);
    let began = Instant::now();
    // What no string names is left, so that no other thread runs while ticks are timed.
    let source = SceneSource { work_ahead: WorkAhead::Named, ..SceneSource::new(&args.script) };
    let open = || source.open(&recording).map(|sim| sim.with_lod(args.lod));
    let mut sim = open()?;
    let mut load = None;
    let mut character_ticks = 0;
    headless::run_for(&mut sim, recording.clone(), ticks + 1, |sim| {
        if load.is_some() {
            character_ticks += sim.scene().characters.len();
        } else {
            load = Some(began.elapsed());
            sim.take_costs(true);
        }
        Ok(())
    })?;
    if character_ticks == 0 {
        bail!("the scene has no characters to time");
    }
    let costs = sim.take_costs(false);
    let characters = sim.scene().characters.len();
    let each = |time: Duration| (time.as_secs_f64() * 1e10 / character_ticks as f64).round() / 10.0;
    let milliseconds = |time: Duration| (time.as_secs_f64() * 1e7).round() / 1e4;
    let mut report = Report {
        ns_per_character_tick: each(costs.total()),
        stages: Stage::ALL.iter().map(|(name, stage)| (*name, each(costs.of(*stage)))).collect(),
        ms_per_tick: milliseconds(costs.total().div_f64(ticks as f64)),
        load_ms: milliseconds(load.unwrap_or_default()),
        threads: rayon::current_num_threads(),
        functions: Vec::new(),
        #[cfg(feature = "viewer")]
        drawing: args.draw.map(|size| DrawingCost::of(open()?, &args.script, &recording, ticks, size)).transpose()?,
        characters,
        ticks,
    };
    if sim.has_run_lua() {
        drop(sim);
        report.functions = costly_functions(open()?, &recording, ticks.min(PROFILED_TICKS));
    }
    print(&if args.json { serde_json::to_string(&report).unwrap_or_default() + "\n" } else { report.text() })
}

/// Runs the scene again under the profiler. The script's messages are dropped, since the timed run printed them.
fn costly_functions(mut sim: Sim, recording: &moonrig_runtime::recording::Recording, ticks: u64) -> Vec<Function> {
    sim.take_profile(true);
    for tick in 0..ticks {
        sim.step(&recording.inputs_at(tick));
    }
    let function = |cost: moonrig_runtime::lua::FunctionCost| Function {
        location: cost.location.to_string(),
        text: cost.text,
        share: (cost.share * 1e3).round() / 1e3,
    };
    sim.take_profile(false).into_iter().take(FUNCTIONS).map(function).collect()
}

impl Report {
    fn text(&self) -> String {
        let Self { characters, ticks, threads, ms_per_tick, load_ms, ns_per_character_tick: total, .. } = self;
        let mut text = format!(
            "{characters} characters, {ticks} ticks, {threads} thread(s): {ms_per_tick:.3} ms a tick, after {load_ms:.0} ms to load\n\n\
             {:<12} {total:>9.1} ns a character and tick\n",
            "all"
        );
        text.extend(
            self.stages.iter().map(|(name, time)| format!("{name:<12} {time:>9.1} {:>4.0}%\n", 100.0 * time / total)),
        );
        #[cfg(feature = "viewer")]
        text.extend(self.drawing.iter().map(|drawing| format!("\n{drawing}\n")));
        if !self.functions.is_empty() {
            text += "\nLua's time, by function:\n";
        }
        text.extend(
            self.functions.iter().map(|function| {
                format!("{:>4.0}%  {}  {}\n", 100.0 * function.share, function.location, function.text)
            }),
        );
        text
    }
}
