//! Times each Lua call, modifier and command on a small scene and on a large one, to find what costs more than its work.
//!
//! An argument keeps only the rows that contain it.

mod cases;

use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;
use std::{fs, io};

const ROUNDS: usize = 3;
/// How often a call is made in each tick.
const CALLS: u32 = 100;
/// How many characters have a modifier.
const CHARACTERS: u32 = 20;

fn moonrig(folder: &Path, line: &str) -> io::Result<Output> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonrig"));
    let output = command.args(line.split(' ')).current_dir(folder).output()?;
    let failure = || io::Error::other(format!("{line}: {}", String::from_utf8_lossy(&output.stderr)));
    if output.status.success() { Ok(output) } else { Err(failure()) }
}

fn write_scene(folder: &Path, is_large: bool, body: &str) -> io::Result<()> {
    let head = format!("local mr = require 'moonrig'\nlocal make = require('stage')({is_large})");
    fs::write(folder.join("main.lua"), format!("{head}\n{body}"))
}

/// The least nanoseconds of a tick that some stages take.
fn tick_cost(folder: &Path, stages: &[&str]) -> io::Result<f64> {
    (0..ROUNDS).try_fold(f64::MAX, |least, _| {
        let report = moonrig(folder, "bench main.lua --seconds 1 --threads 1 --json")?.stdout;
        let report: serde_json::Value = serde_json::from_slice(&report)?;
        let each: f64 = stages.iter().filter_map(|stage| report["stages"][stage].as_f64()).sum();
        Ok(least.min(each * report["characters"].as_f64().unwrap_or(f64::NAN)))
    })
}

fn call_cost(folder: &Path, is_large: bool, call: &str) -> io::Result<f64> {
    let setup = cases::BEFORE_CALLS;
    let calls = format!("for i = 1, {CALLS} do {call} end");
    let runs_in = if call.contains("pose:") {
        "hero:modifier('m', { apply = function(pose) @ end })"
    } else {
        "function mr.update() @ end"
    };
    write_scene(folder, is_large, &format!("{setup}\n{}", runs_in.replace('@', &calls)))?;
    Ok(tick_cost(folder, &["lua"])? / f64::from(CALLS))
}

fn modifier_cost(folder: &Path, is_large: bool, declaration: &str) -> io::Result<f64> {
    let body = format!("local v = mr.vec3 for i = 1, {CHARACTERS} do local hero = make('c' .. i) {declaration} end");
    write_scene(folder, is_large, &body)?;
    Ok(tick_cost(folder, &["lua", "modifiers", "physics"])? / f64::from(CHARACTERS))
}

/// Milliseconds from start to exit.
fn command_cost(folder: &Path, is_large: bool, line: &str) -> io::Result<f64> {
    write_scene(folder, is_large, "make('hero'):feet('feet', {})")?;
    let line = line.replace("SECONDS", if is_large { "60" } else { "1" });
    (0..ROUNDS).try_fold(f64::MAX, |least, _| {
        let began = Instant::now();
        moonrig(folder, &line)?;
        Ok(least.min(began.elapsed().as_secs_f64() * 1e3))
    })
}

type Measure = fn(&Path, bool, &str) -> io::Result<f64>;

fn main() -> io::Result<()> {
    let (folder, assets) = (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("assets"));
    for name in ["hero.glb", "hello.ogg"] {
        fs::copy(assets.join(name), folder.path().join(name))?;
    }
    fs::write(folder.path().join("stage.lua"), include_str!("stage.lua"))?;
    fs::write(folder.path().join("main_test.lua"), cases::TEST)?;
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    let kinds: [(&str, &[&str], Measure); 3] = [
        ("ns for a call", cases::CALLS, call_cost),
        ("ns for a modifier's tick", cases::MODIFIERS, modifier_cost),
        ("ms for a command", cases::COMMANDS, command_cost),
    ];
    for (unit, cases, measure) in kinds {
        println!("\n{:>9} {:>9}  {unit}", "small", "large");
        for case in cases.iter().filter(|case| case.contains(&filter)) {
            let (small, large) = (measure(folder.path(), false, case)?, measure(folder.path(), true, case)?);
            println!("{small:>9.0} {large:>9.0}  {case}");
        }
    }
    Ok(())
}
