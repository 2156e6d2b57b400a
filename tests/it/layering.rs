//! The shape of the code: each module uses only those in rows above it, and devices stay out of the simulation.

use crate::support::repository;
use std::path::{Path, PathBuf};

const ROWS: &[&[&str]] = &[
    &["error", "math"],
    &["rig", "value", "speech", "save"],
    &["ground"],
    &["graph", "modifier"],
    &["scene", "import"],
    &["script"],
    &["sim"],
    &["export", "render", "audio", "watch", "ui"],
    &["cli", "embed"],
];

/// What may be named only by the modules listed. The sandbox reads clocks to stop a runaway script, and a stopwatch to time ticks.
const FENCED: &[(&str, &[&str])] = &[
    ("mlua", &["script"]),
    ("wgpu", &["render", "cli"]),
    ("winit", &["render", "cli"]),
    ("notify::", &["watch"]),
    ("Instant::now", &["script/sandbox", "scene/cost", "render", "audio", "watch", "ui", "cli"]),
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn modules_use_only_the_rows_above_them() {
    let root = repository().join("src");
    let row_of = |name: &str| ROWS.iter().position(|row| row.contains(&name));
    for path in sources(&root) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        if !name.ends_with(".rs")
            || name.contains("test") && !name.contains("test_run")
            || ["lib.rs", "main.rs"].contains(&name.as_str())
        {
            continue;
        }
        let module = name.split(['/', '.']).next().unwrap();
        let row = row_of(module).unwrap_or_else(|| panic!("{module} is in no row"));
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for used in code.split("crate::").skip(1).flat_map(first_names).filter(|used| *used != module) {
            assert!(row_of(used).is_none_or(|other| other < row), "{name} uses {used}");
        }
        for (word, allowed) in FENCED {
            assert!(
                !code.contains(word) || allowed.iter().any(|prefix| name.starts_with(prefix)),
                "{name} names {word}"
            );
        }
    }
}

/// The words of `a::b`, or of `{a::b, c}`.
fn first_names(path: &str) -> Vec<&str> {
    let words = path.split(';').next().unwrap().split(|c: char| !c.is_alphanumeric() && c != '_');
    words.take(if path.starts_with('{') { usize::MAX } else { 1 }).collect()
}
