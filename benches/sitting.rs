//! How long a save takes to show in a looped moment of the real window, after a short sitting and after a long one.
//! It needs a display; `xvfb-run cargo bench --bench sitting` makes one.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

const SAVES: usize = 9;
const RATE: u64 = 60;

fn main() -> io::Result<()> {
    if cfg!(target_os = "linux") && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| std::env::var_os(name).is_none()) {
        println!("There is no display, so the wait after a save is not measured.");
        return Ok(());
    }
    let (folder, repository) = (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")));
    for name in ["scripts/demo.lua", "assets/hello.ogg", "assets/peppers.ogg"] {
        let copy = folder.path().join(name);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(repository.join(name), copy)?;
    }
    let (short, long) = (median_wait(folder.path(), 1)?, median_wait(folder.path(), 20)?);
    println!("A save shows in a loop of 3 s of the demo in {short:.0?} after 1 minute, and in {long:.0?} after 20.");
    println!("The second is {:.2} times the first.", long.as_secs_f64() / short.as_secs_f64());
    Ok(())
}

/// A recording that walks round a square, and loops its last 3 s.
fn recording(minutes: u64) -> String {
    let ticks = minutes * 60 * RATE;
    let mut text =
        format!("moonrig recording 1\nrate {RATE}\nseed 0\nticks {ticks}\nloop {} {ticks}\n", ticks - 3 * RATE);
    for (tick, key) in (0..ticks).step_by(RATE as usize).zip(["s", "d", "w", "a"].iter().cycle()) {
        writeln!(text, "{tick} down {key}\n{} up {key}", tick + RATE - 10).ok();
    }
    text + "end\n"
}

fn median_wait(folder: &Path, minutes: u64) -> io::Result<Duration> {
    let script = folder.join("scripts/demo.lua");
    let (source, draft) = (fs::read_to_string(&script)?, script.with_extension("draft"));
    fs::write(folder.join("sitting.rec"), recording(minutes))?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonrig"));
    // The window is small, so that drawing it in software takes little of the time.
    command.args(["run", "scripts/demo.lua", "--input", "sitting.rec", "--size", "64x64"]).current_dir(folder);
    let mut child = command.env("XDG_STATE_HOME", folder).stderr(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?).lines().map_while(Result::ok);
    let mut await_line = |text: &str| lines.find(|line| line.contains(text)).ok_or(io::ErrorKind::UnexpectedEof);
    let mut waits = Vec::new();
    await_line("replayed")?;
    for save in 0..SAVES {
        std::thread::sleep(Duration::from_secs(1));
        fs::write(&draft, format!("{source}-- save {save}\n"))?;
        let saved = Instant::now();
        fs::rename(&draft, &script)?;
        await_line("previewed the edit")?;
        waits.push(saved.elapsed());
    }
    child.kill()?;
    child.wait()?;
    waits.sort();
    Ok(waits[SAVES / 2])
}
