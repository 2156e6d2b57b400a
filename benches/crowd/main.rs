//! A crowd's tick through the whole product, beside a plain scalar baseline. One iteration is one character for one tick.

mod scalar;
mod workload;

use criterion::{Criterion, SamplingMode, criterion_group};
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, path::Path};

/// Its name, characters, clips, whether it has a state machine and a wave, and threads.
const CASES: [(&str, usize, usize, bool, usize); 6] = [
    ("1000", 1000, 3, false, 1),
    ("300 clips", 1000, 300, false, 1),
    ("machine and wave", 1000, 3, true, 1),
    ("two threads", 1000, 3, false, 2),
    ("10000", 10_000, 3, false, 1),
    ("100000", 100_000, 3, false, 1),
];
/// In each sample, so that every case runs for about as long.
const CHARACTER_TICKS: usize = 600_000;

fn write_project(folder: &Path, count: usize, clips: usize, is_busy: bool) -> std::io::Result<()> {
    let (file, keys) = workload::gltf(clips);
    fs::write(folder.join("rig.gltf"), file.to_string())?;
    fs::write(folder.join("rig.bin"), keys)?;
    fs::write(folder.join("scene.lua"), include_str!("scene.lua"))?;
    fs::write(folder.join("main.lua"), format!("require('scene')({count}, {clips}, {is_busy})"))
}

fn moonrig(folder: &Path, command: &str, ticks: usize, more: &[&str]) -> serde_json::Value {
    let mut run = Command::new(env!("CARGO_BIN_EXE_moonrig"));
    run.current_dir(folder).args([command, "main.lua", "--seconds", &(ticks as f64 / 60.0).to_string()]).args(more);
    let output = run.output().expect("moonrig starts");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

/// The two must do the same work, or their ratio means nothing.
fn check_baseline(folder: &Path) {
    write_project(folder, 4, 3, false).expect("a temporary folder");
    let (line, mut plain) = (moonrig(folder, "trace", 1, &[]), scalar::Crowd::new(4));
    plain.step();
    let own: [f32; 3] = serde_json::from_value(line["characters"]["one3"]["joints"]["j47"].clone()).expect("a joint");
    assert!(plain.poses[3][47].translation.distance(own.into()) < 1e-4);
}

fn crowd(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    check_baseline(folder.path());
    let mut group = criterion.benchmark_group("crowd");
    // Each sample is a whole run, and is scaled to the iterations that criterion asks for.
    group.sample_size(10).sampling_mode(SamplingMode::Flat).warm_up_time(Duration::from_millis(1));
    group.bench_function("scalar baseline", |bencher| {
        let mut plain = scalar::Crowd::new(1000);
        bencher.iter_custom(|iterations| {
            let began = Instant::now();
            (0..CHARACTER_TICKS / 1000).for_each(|_| black_box(&mut plain).step());
            began.elapsed().mul_f64(iterations as f64 / CHARACTER_TICKS as f64)
        });
    });
    let mut measure = |name: &str, count: usize, threads: usize| {
        let sample = |iterations: u64| {
            let flags = ["--json", "--threads", &threads.to_string()];
            let report = moonrig(folder.path(), "bench", CHARACTER_TICKS / count, &flags);
            Duration::from_secs_f64(
                report["ns_per_character_tick"].as_f64().expect("a figure") * iterations as f64 / 1e9,
            )
        };
        group.bench_function(name, |bencher| bencher.iter_custom(sample));
    };
    for (name, count, clips, is_busy, threads) in CASES {
        write_project(folder.path(), count, clips, is_busy).expect("a temporary folder");
        measure(name, count, threads);
    }
    fs::write(folder.path().join("main.lua"), include_str!("locomotion.lua")).expect("a temporary folder");
    measure("controller, gaits and feet", 1000, 1);
    group.finish();
}

criterion_group!(benches, crowd);

/// With `--write FOLDER`, it only writes the scene of 1,000 characters, for another host to time.
fn main() -> std::io::Result<()> {
    let Some(folder) = std::env::args().skip_while(|argument| argument != "--write").nth(1) else {
        benches();
        Criterion::default().configure_from_args().final_summary();
        return Ok(());
    };
    fs::create_dir_all(&folder)?;
    write_project(folder.as_ref(), 1000, 3, false)
}
