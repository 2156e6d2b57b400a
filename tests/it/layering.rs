//! The shape of the code: the order of the tool's modules, where the runtime may touch the disk, and what a game links.

use crate::support::repository;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The modules of `src/`. Each may use only those in the rows above its own.
const ROWS: &[&[&str]] = &[
    &["delay_load", "system_library"],
    &["analysis", "audio", "save", "shader", "terminal", "view", "watch"],
    &["export", "headless", "render"],
    &["testkit"],
    &["environment"],
    &["dialogue", "hot_reload"],
    &["editor"],
    &["commands", "library"],
    &["lib", "main"],
];

/// Names at the crate's root, each with the module that defines it.
const RE_EXPORTS: &[(&str, &str)] = &[("Scene", "library"), ("main", "commands")];

/// Crates, each with the only modules that may name it.
const FENCED: &[(&str, &[&str])] = &[
    ("clap", &["commands"]),
    ("mlua", &["testkit", "environment"]),
    ("wgpu", &["render", "editor"]),
    ("egui", &["editor"]),
    ("winit", &["editor", "commands"]),
    ("notify", &["watch"]),
    ("rodio", &["audio"]),
];

/// The only modules that may read the wall clock.
const CLOCK_READERS: &[&str] = &["audio", "watch", "testkit", "hot_reload", "editor", "commands"];

/// The methods of `Path` that look at the disk.
const DISK_METHODS: &[&str] = &[
    ".exists()",
    ".try_exists()",
    ".is_dir()",
    ".is_file()",
    ".is_symlink()",
    ".metadata()",
    ".symlink_metadata()",
    ".canonicalize()",
    ".read_dir()",
    ".read_link()",
];

#[test]
fn modules_use_only_the_rows_above_them() {
    let row_of = |module: &str| ROWS.iter().position(|row| row.contains(&module));
    for file in shipped_files("src") {
        let row = row_of(file.module()).unwrap_or_else(|| panic!("{} is in no row", file.name));
        for used in file.modules_used() {
            let is_allowed = used == file.module() || row_of(used).is_none_or(|other| other < row);
            assert!(is_allowed, "{} uses {used}", file.name);
        }
    }
}

#[test]
fn devices_and_clocks_stay_in_their_modules() {
    for file in shipped_files("src") {
        for (word, allowed) in FENCED {
            assert!(!file.has_word(word) || allowed.contains(&file.module()), "{} names {word}", file.name);
        }
        let reads_clock = file.code.contains("Instant::now");
        assert!(!reads_clock || CLOCK_READERS.contains(&file.module()), "{} reads the clock", file.name);
    }
}

#[test]
fn the_runtime_touches_the_disk_only_in_its_asset_source() {
    let touches_disk =
        |file: &SourceFile| file.has_word("fs") || DISK_METHODS.iter().any(|call| file.code.contains(call));
    let files = shipped_files("crates/runtime/src");
    let names: Vec<String> = files.into_iter().filter(touches_disk).map(|file| file.name).collect();
    assert_eq!(names, ["assets/source.rs"]);
}

#[test]
#[cfg_attr(windows, ignore = "Wine can't run the cargo that built this")]
fn a_game_links_none_of_the_tool_s_dependencies() {
    let linked = dependencies("moonrig-runtime");
    assert!(linked.iter().any(|name| name == "mlua"), "{linked:?}");
    for unwanted in ["clap", "notify", "naga", "mimalloc", "wgpu", "winit"] {
        assert!(!linked.iter().any(|name| name == unwanted), "the runtime links {unwanted}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine can't run the cargo that built this")]
fn the_core_links_no_lua() {
    let linked = dependencies("moonrig-core");
    assert!(linked.iter().any(|name| name == "glam"), "{linked:?}");
    assert!(!linked.iter().any(|name| name == "mlua"), "the core links mlua");
}

#[test]
fn only_code_under_cfg_test_is_left_out() {
    let text = "mod testkit;\n#[cfg(test)]\nmod checks;\nimpl A {\n    #[cfg(all(test, unix))]\n    fn a() {\n        b();\n    }\n}";
    assert_eq!(split_off_tests(text), ("mod testkit;\nimpl A {\n}\n".into(), vec!["checks".into()]));
    let names: Vec<String> = shipped_files("src").into_iter().map(|file| file.name).collect();
    let ships = |name: &str| names.iter().any(|shipped| shipped == name);
    assert!(ships("commands/test.rs") && ships("testkit/script.rs") && !ships("render/tests/camera.rs"), "{names:?}");
}

#[test]
fn a_module_counts_as_used_however_its_path_is_written() {
    let code = "use crate::{audio::Speaker, save}; use super::super::render; use super::sibling; crate::main();";
    let file = SourceFile { name: "editor/history.rs".into(), code: code.into() };
    let used = file.modules_used();
    assert!(["audio", "save", "render", "commands"].iter().all(|module| used.contains(module)), "{used:?}");
    assert!(!used.contains(&"sibling"), "{used:?}");
}

/// The name of every package that is linked into `package`.
fn dependencies(package: &str) -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--frozen", "-p", package, "-e", "normal", "--prefix", "none"]).current_dir(repository());
    let ran = cargo.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let tree = String::from_utf8(ran.stdout).unwrap();
    tree.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

struct SourceFile {
    /// Its path from the crate's `src`, with forward slashes.
    name: String,
    /// Its text without comment lines or `#[cfg(test)]` items.
    code: String,
}

impl SourceFile {
    /// The top-level module that it belongs to.
    fn module(&self) -> &str {
        self.name.split(['/', '.']).next().unwrap()
    }

    fn has_word(&self, word: &str) -> bool {
        words(&self.code).any(|found| found == word)
    }

    /// The names that it takes from the crate's root, through `crate::` or enough of `super::`.
    fn modules_used(&self) -> Vec<&str> {
        let depth = module_path(&self.name).matches('/').count();
        let mut used = Vec::new();
        for root in ["crate::".to_owned(), "super::".repeat(depth.max(1))] {
            for path in self.code.split(&root).skip(1) {
                let count = if path.starts_with('{') { usize::MAX } else { 1 };
                for name in words(path.split(';').next().unwrap()).take(count) {
                    let re_export = RE_EXPORTS.iter().find(|(exported, _)| *exported == name);
                    used.push(re_export.map_or(name, |(_, module)| module));
                }
            }
        }
        used
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// The module that a file holds, as in `editor/history/`. It is empty for a crate's root.
fn module_path(name: &str) -> String {
    match name {
        "lib.rs" | "main.rs" => String::new(),
        _ => format!("{}/", name.trim_end_matches(".rs").trim_end_matches("/mod")),
    }
}

/// Every Rust file under `folder`, but for those of modules that are declared under `#[cfg(test)]`.
fn shipped_files(folder: &str) -> Vec<SourceFile> {
    let root = repository().join(folder);
    let mut files = Vec::new();
    let mut test_modules = Vec::new();
    for path in rust_files(&root) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let (code, declared) = split_off_tests(&std::fs::read_to_string(&path).unwrap());
        test_modules.extend(declared.iter().map(|module| format!("{}{module}/", module_path(&name))));
        files.push(SourceFile { name, code });
    }
    files.retain(|file| !test_modules.iter().any(|module| module_path(&file.name).starts_with(module)));
    files
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// Returns the text without comment lines or `#[cfg(test)]` items, and the modules that those items declare.
/// It relies on rustfmt, which ends an item at the indent where it began.
fn split_off_tests(text: &str) -> (String, Vec<String>) {
    let indent_of = |line: &str| line.len() - line.trim_start().len();
    let mut code = String::new();
    let mut test_modules = Vec::new();
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    while let Some(line) = lines.next() {
        if line.trim() == "#[cfg(test)]" || line.trim().starts_with("#[cfg(all(test,") {
            let ends_item = |later: &&str| indent_of(later) == indent_of(line) && later.ends_with([';', '}', ',']);
            let last = lines.find(ends_item).expect("an item follows the attribute");
            if let Some((_, module)) = last.split_once("mod ") {
                test_modules.push(module.trim_end_matches(';').to_owned());
            }
        } else {
            code += line;
            code.push('\n');
        }
    }
    (code, test_modules)
}
