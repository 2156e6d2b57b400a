//! The commands, one module each; `args` has the options that several take. Nothing else in the crate uses this module.
//! Data goes to standard output and messages to standard error. The exit status is 0 for done, 1 for failed and 2 for
//! wrong usage.

mod args;
mod bake;
mod bench;
mod export;
mod inspect;
mod lines;
mod lipsync;
mod new;
mod pose;
#[cfg(feature = "viewer")]
mod render;
#[cfg(feature = "viewer")]
mod run;
mod test;
mod trace;

use crate::save::{self, interrupt};
use crate::terminal::{print, say};
use clap::{CommandFactory, Parser, Subcommand};
use moonrig_core::error::Result;
use std::process::ExitCode;

/// A character animation sandbox: Lua state machines, procedural motion and lip sync, live on every save.
///
/// With no command, opens the bundled demo; with no display, renders it to a picture.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

const EXAMPLES: &str = "\
Examples:
  moonrig run hero.lua                            Open the window; every save is live
  moonrig run knight.glb clips/                   Browse clips on a model
  moonrig new game --model knight.glb             Write a script and a test for it
  moonrig test                                    Run each *_test.lua below this folder
  moonrig trace hero.lua --seconds 2              Print one JSON line a tick
  moonrig render hero.lua --time 1.5 -o hero.png  Take a picture
  moonrig lipsync line.wav --text line.txt        Print what the mouth does
  moonrig bake hero.lua --seconds 2 -o hero.glb   Take the motion to an engine
  moonrig export hero.lua -o out                  Take the state machine along";

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "viewer")]
    Run(run::Args),
    New(new::Args),
    Test(test::Args),
    Trace(trace::Args),
    Pose(pose::Args),
    #[cfg(feature = "viewer")]
    Render(render::Args),
    Inspect(inspect::Args),
    Lipsync(lipsync::Args),
    Lines(lines::Args),
    Bench(bench::Args),
    Bake(bake::Args),
    Export(export::Args),
    /// Print the Lua API's definitions, which give an editor its completion
    Definitions,
    /// Print a script that makes a shell complete this command
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Returns the command's name and what is wrong, if its options do not go together.
    fn usage_error(&self) -> Option<(&'static str, &'static str)> {
        match self {
            #[cfg(feature = "viewer")]
            Command::Render(args) => Some(("render", args.usage_error()?)),
            #[cfg(feature = "viewer")]
            Command::Run(args) => Some(("run", args.usage_error()?)),
            Command::Lipsync(args) => Some(("lipsync", args.usage_error()?)),
            Command::Bake(args) => Some(("bake", args.usage_error()?)),
            _ => None,
        }
    }

    /// The `--force` of a command that writes files.
    fn force(&self) -> Option<&args::Force> {
        match self {
            #[cfg(feature = "viewer")]
            Command::Render(args) => Some(&args.force),
            Command::Test(args) => Some(&args.force),
            Command::Lipsync(args) => Some(&args.force),
            Command::Bake(args) => Some(&args.force),
            Command::Export(args) => Some(&args.force),
            _ => None,
        }
    }

    /// Whether it runs by the wall clock while someone watches.
    fn is_live(&self) -> bool {
        match self {
            #[cfg(feature = "viewer")]
            Command::Run(_) => true,
            Command::Trace(args) => args.live,
            _ => false,
        }
    }
}

/// Runs the `moonrig` command with this process's arguments.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    if let Some((name, cause)) = command.as_ref().and_then(Command::usage_error) {
        say(format_args!("error: {cause}\n\nFor more information, try 'moonrig {name} --help'."));
        return ExitCode::from(2);
    }
    if let Some(force) = command.as_ref().and_then(Command::force) {
        save::set_forced(force.is_given);
        interrupt::handle_signals();
    }
    if command.as_ref().is_some_and(|command| !command.is_live()) {
        moonrig_runtime::lua::sandbox::limit_cpu_time_only();
    }
    let outcome = run(command);
    interrupt::end_if_interrupted();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Option<Command>) -> Result<()> {
    // Zero asks for one thread for each core.
    let threads = if let Some(Command::Bench(args)) = &command { args.threads.unwrap_or(0) } else { 0 };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
    // This thread joins the pool, so that a tick hands no work over. Tests are the exception: they tick on other
    // threads while this one waits, and on one core no thread would be left to do their work.
    let pool = if matches!(command, Some(Command::Test(_))) { pool } else { pool.use_current_thread() };
    pool.build_global().ok();
    match command {
        #[cfg(feature = "viewer")]
        Some(Command::Run(args)) => run::run(args),
        Some(Command::New(args)) => new::run(&args),
        Some(Command::Inspect(args)) => inspect::run(&args),
        Some(Command::Lipsync(args)) => lipsync::run(&args),
        Some(Command::Lines(args)) => lines::run(&args),
        Some(Command::Bench(args)) => bench::run(&args),
        Some(Command::Bake(args)) => bake::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Definitions) => print(moonrig_runtime::lua::DEFINITIONS),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "moonrig", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
        Some(Command::Test(args)) => test::run(&args),
        Some(Command::Trace(args)) => trace::run(&args),
        Some(Command::Pose(args)) => pose::run(&args),
        #[cfg(feature = "viewer")]
        Some(Command::Render(args)) => render::run(&args),
        #[cfg(feature = "viewer")]
        None => run::demo(),
        #[cfg(not(feature = "viewer"))]
        None => moonrig_core::error::bail!("this build has no viewer, so it can't show the demo; see `moonrig --help`"),
    }
}
