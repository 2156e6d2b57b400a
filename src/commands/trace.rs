//! `moonrig trace`: prints each tick as a line of JSON, as fast as it can or live with hot reload.

use super::args;
use crate::environment::SceneSource;
use crate::export::trace::{write_reload, write_tick};
use crate::hot_reload::ScriptReloader;
use crate::terminal::say;
use crate::{environment, headless};
use moonrig_core::error::{Error, Result};
use moonrig_runtime::WorkAhead;
use moonrig_runtime::recording::Recording;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The longest stall whose lost ticks a live trace makes up.
const LONGEST_CATCH_UP: Duration = Duration::from_secs(1);

/// Print one JSON line a tick: positions, parameters, states, events, joints and morphs.
///
/// Needs no display, graphics adapter or sound device. What the script prints goes to standard error.
#[derive(clap::Args)]
pub struct Args {
    /// The Lua script
    script: PathBuf,
    /// Simulated seconds to run. With --input, its length unless given
    #[arg(long, value_name = "S", value_parser = args::seconds, allow_negative_numbers = true, required_unless_present = "input")]
    seconds: Option<f64>,
    #[command(flatten)]
    setup: args::Setup,
    /// Run in real time and reload on every save, with a {"reload": ...} line for each
    #[arg(long)]
    pub live: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut out = Output { writer: BufWriter::with_capacity(1 << 16, io::stdout().lock()), reader_left: false };
    let work_ahead = if args.live { WorkAhead::Everything } else { WorkAhead::Nothing };
    let source = SceneSource { work_ahead, ..SceneSource::new(&args.script) };
    let recording = args.setup.recording()?;
    let ticks = args.seconds.map_or(recording.ticks, |seconds| headless::ticks_in(seconds, recording.rate));
    let ran = if args.live {
        run_live(&source, &recording, ticks, &mut out)
    } else {
        headless::run_for(&mut source.open(&recording)?, recording, ticks, |sim| {
            out.write(|out| write_tick(&sim.scene(), out))
        })
    };
    let ran = ran.and(out.write(Write::flush));
    // A reader such as `head` has had all that it wants.
    if out.reader_left { Ok(()) } else { ran }
}

fn run_live(source: &SceneSource, recording: &Recording, ticks: u64, out: &mut Output) -> Result<()> {
    environment::files().must_exist(&source.path)?;
    let mut sim = source.open_empty(recording)?;
    let mut reloader = ScriptReloader::new();
    let mut due = None;
    for tick in 0..ticks {
        let inputs = recording.inputs_at(tick);
        let outcome = reloader.poll(&mut sim, |sim| sim.reload(&inputs, true));
        if !matches!(outcome, Some(Ok(()))) {
            sim.step(&inputs);
        }
        if let Some(outcome) = outcome.filter(|outcome| tick > 0 || outcome.is_err()) {
            if let Err(error) = &outcome {
                say(format_args!("error: {error}"));
            }
            out.write(|out| write_reload(&outcome, out))?;
        }
        sim.take_messages().into_iter().for_each(say);
        out.write(|out| write_tick(&sim.scene(), out).and_then(|()| out.flush()))?;
        let now = Instant::now();
        let next = due.filter(|due| now < *due + LONGEST_CATCH_UP).unwrap_or(now)
            + Duration::from_secs_f64(1.0 / recording.rate);
        std::thread::sleep(due.insert(next).saturating_duration_since(now));
    }
    Ok(())
}

type Stdout = BufWriter<io::StdoutLock<'static>>;

struct Output {
    writer: Stdout,
    reader_left: bool,
}

impl Output {
    fn write(&mut self, write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Result<()> {
        write(&mut self.writer).map_err(|error| {
            self.reader_left |= error.kind() == io::ErrorKind::BrokenPipe;
            Error::new(format!("can't write the trace: {error}"))
        })
    }
}
