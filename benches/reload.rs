//! How long a save takes to be live: from the write to the first tick of the new version, in `moonrig trace --live`.
//! It also finds the longest gap between ticks while nothing is saved.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

const SAVES: usize = 40;
const LINES: usize = 500;
const IDLE_TICKS: usize = 240;

fn main() -> io::Result<()> {
    let (folder, repository) = (tempfile::tempdir()?, Path::new(env!("CARGO_MANIFEST_DIR")));
    for name in ["scripts/demo.lua", "assets/hello.ogg", "assets/peppers.ogg"] {
        let copy = folder.path().join(name);
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(repository.join(name), copy)?;
    }
    let script = folder.path().join("scripts/demo.lua");
    measure("The demo", &script)?;

    let sound = fs::read(repository.join("assets/hello.ogg"))?;
    (1..=LINES).try_for_each(|line| fs::write(script.with_file_name(format!("line{line}.ogg")), &sound))?;
    let lines = format!("for line = 1, {LINES} do require('moonrig').sound('line' .. line .. '.ogg') end\n");
    fs::write(&script, fs::read_to_string(&script)? + &lines)?;
    measure(&format!("The demo with {LINES} lines"), &script)
}

fn measure(name: &str, script: &Path) -> io::Result<()> {
    println!("{name}:");
    let mut command = Command::new(env!("CARGO_BIN_EXE_moonrig"));
    command.arg("trace").arg(script).args(["--live", "--seconds", "600"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut lines = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines().map_while(Result::ok);
    let (source, draft) = (fs::read_to_string(script)?, script.with_extension("draft"));
    for (way, target) in [("by rename", &*draft), ("in place", script)] {
        let mut delays = Vec::new();
        for save in 0..SAVES {
            lines.nth(10);
            // Saves fall anywhere within a tick.
            std::thread::sleep(Duration::from_secs_f64(save as f64 / SAVES as f64 / 60.0));
            let saved = Instant::now();
            fs::write(target, format!("{source}-- saved {way}, {save}\n"))?;
            (target == draft).then(|| fs::rename(&draft, script)).transpose()?;
            lines.find(|line| line == r#"{"reload":"ok"}"#).ok_or(io::ErrorKind::UnexpectedEof)?;
            delays.push(saved.elapsed());
        }
        delays.sort();
        println!(
            "  a save {way} is live in {:.0?} at the median, {:.0?} at worst",
            delays[SAVES / 2],
            delays[SAVES - 1]
        );
    }
    let arrivals: Vec<Instant> = lines.skip(IDLE_TICKS).take(IDLE_TICKS).map(|_| Instant::now()).collect();
    let longest = arrivals.array_windows().map(|[earlier, later]| *later - *earlier).max().unwrap_or_default();
    println!("  while idle, ticks that are due every 17 ms come at most {longest:.0?} apart");
    child.kill()?;
    child.wait().map(drop)
}
