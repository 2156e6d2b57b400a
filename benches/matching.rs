//! Motion matching on the takes in `../shared/mocap`, and on ten times as many: loading, saving, memory and searching.

use moonrig_core::scene::Character;
use moonrig_runtime::assets::Disk;
use moonrig_runtime::{Host, sim::Sim};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;
use std::{alloc::System, fs};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const ROUNDS: usize = 7;
const TICKS: usize = 3600;
const SCRIPT: &str = "
local mr = require 'moonrig'
local hero = mr.character('hero', { model = 'hero.glb', clips = { 'takes' }, controller = {} })
hero:layer('body', { match = { '*Male*', MARKED } })
hero:feet('feet', {})
mr.task('course', function()
  for _, row in ipairs { COURSE } do
    hero:steer(mr.vec3(row[2], 0, row[3]), row[4])
    mr.wait(row[1] - mr.time())
  end
end)";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Writes `copies` of each take. Each copy plays at a slightly different speed, so that no two frames are the same.
fn write_takes(shared: &Path, folder: &Path, copies: usize) -> Result<()> {
    fs::create_dir_all(folder)?;
    for path in fs::read_dir(shared.join("mocap"))?.map(|entry| entry.map(|entry| entry.path())) {
        let path = path?;
        for copy in (0..copies).filter(|_| path.extension().is_some_and(|extension| extension == "bvh")) {
            let step = (1.0 + 0.015 * copy.div_ceil(2) as f64 * [1.0, -1.0][copy % 2]) / 30.0;
            let text = fs::read_to_string(&path)?.replacen("0.0333333", &format!("{step:.7}"), 1);
            fs::write(folder.join(format!("{copy}{}", path.file_name().unwrap_or_default().display())), text)?;
        }
    }
    Ok(())
}

/// Returns the free run as the rows of a Lua table.
fn course(shared: &Path) -> Result<String> {
    let course: serde_json::Value = serde_json::from_slice(&fs::read(shared.join("workload/free_run.json"))?)?;
    let row = |row: &serde_json::Value| {
        format!("{{ {}, {}, {}, {} }},", row["to"], row["velocity"][0], row["velocity"][2], row["facing"])
    };
    Ok(course["segments"].as_array().into_iter().flatten().map(row).collect::<String>().replace("null", "nil"))
}

/// Returns the seconds of the fastest of several runs.
fn fastest(mut run: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    (0..ROUNDS).try_fold(f64::MAX, |least, round| {
        let began = Instant::now();
        run(round)?;
        Ok(least.min(began.elapsed().as_secs_f64()))
    })
}

fn live_bytes() -> f64 {
    ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64
}

fn measure(repository: &Path, copies: usize) -> Result<[(&'static str, f64); 10]> {
    let (folder, shared) = (tempfile::tempdir()?, repository.join("../shared"));
    write_takes(&shared, &folder.path().join("takes"), copies)?;
    fs::copy(repository.join("assets/hero.glb"), folder.path().join("hero.glb"))?;
    let (script, text) = (folder.path().join("main.lua"), SCRIPT.replace("COURSE", &course(&shared)?));
    let open = || Sim::open(Host::new(Disk), &script, 60.0, 0);

    fs::write(&script, "require('moonrig').character('hero', { model = 'hero.glb' })")?;
    let before = live_bytes();
    let bare = open().map(|_sim| live_bytes() - before)?;
    fs::write(&script, text.replace("MARKED", ""))?;
    let load = fastest(|_| Ok(open().map(drop)?))?;
    let (before, mut sim) = (live_bytes(), open()?);
    let held = live_bytes() - before - bare;

    let mut searched: Vec<Character> = Vec::new();
    for _ in 0..TICKS {
        sim.step(&[]);
        let hero = &sim.scene().characters["hero"];
        if hero.graph.match_views()[0].1.report().age < 1.5 / 60.0 {
            searched.push(hero.clone());
        }
    }
    let views: Vec<_> = searched.iter().map(|hero| hero.graph.match_views()[0].1).collect();
    let each = |seconds: f64| seconds * 1e6 / views.len() as f64;
    let search = fastest(|_| {
        black_box(views.iter().filter_map(|view| view.search_again()).count());
        Ok(())
    })?;
    let unlimited = fastest(|_| {
        black_box(views.iter().filter_map(|view| view.best()).count());
        Ok(())
    })?;
    let full = fastest(|_| {
        black_box(views[0].best_of_all());
        Ok(())
    })?;
    let mut rerun = open()?;
    let ticks = fastest(|_| {
        for _ in 0..TICKS / ROUNDS {
            rerun.step(&[]);
        }
        Ok(())
    })?;

    let save = fastest(|_| Ok(sim.reload(&[], true)?))?;
    let marked = fastest(|round| {
        fs::write(
            &script,
            text.replace("MARKED", &format!("{{ clip = '0Male1_B3_Walk', exclude = {{ {{ 0, 0.{round} }} }} }}")),
        )?;
        Ok(sim.reload(&[], true)?)
    })?;
    let (frames, bytes) = views[0].def().size();
    Ok([
        ("frames, with mirrored ones", frames as f64),
        ("first load, ms", load * 1e3),
        ("a save, ms", save * 1e3),
        ("a save that changes a range, ms", marked * 1e3),
        ("the database, bytes a frame", bytes as f64 / frames as f64),
        ("all that is held, bytes a frame", held / frames as f64),
        ("a search, µs", each(search)),
        ("a search with no cost to beat, µs", each(unlimited)),
        ("a plain full search, µs", full * 1e6),
        ("a whole tick with feet, µs", ticks * 1e6 / (TICKS / ROUNDS) as f64),
    ])
}

fn main() -> Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    println!("{:36}{:>12}{:>12}{:>8}", "", "the takes", "ten times", "ratio");
    for ((name, once), (_, tenfold)) in measure(repository, 1)?.into_iter().zip(measure(repository, 10)?) {
        println!("{name:36}{once:12.1}{tenfold:12.1}{:8.2}", tenfold / once);
    }
    Ok(())
}
