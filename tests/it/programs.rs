//! The programs that tests need. A test that lacks one is ignored, so in CI this fails in its place.
//!
//! `test_with` looks for files and programs while the tests are compiled. After installing one, touch main.rs.

use crate::support::repository;

const PROGRAMS: [&str; 9] = ["ffmpeg", "node", "python3", "Xvfb", "xvfb-run", "xdotool", "xsel", "pulseaudio", "parec"];

/// Makes cargo compile the tests again when `CI` changes, which the attribute below can't ask for.
const _: Option<&str> = option_env!("CI");

#[test_with::env(CI)]
#[test]
fn ci_has_every_program_that_a_test_needs() {
    let path = std::env::var_os("PATH").unwrap_or_default();
    for program in PROGRAMS {
        let is_installed = std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
        assert!(is_installed, "{program} is not installed");
    }
    assert!(repository().join("engines/three/node_modules").is_dir(), "run `./dev test`, or `npm ci` in engines/three");
}

/// If this fails after an upgrade, a crate imports a function that `src/delay_load.rs` does not list yet.
#[test_with::executable(ldd)]
#[test]
fn the_program_starts_with_no_sound_device_or_graphics_library() {
    let linked = std::process::Command::new("ldd").arg(env!("CARGO_BIN_EXE_moonrig")).output().unwrap().stdout;
    let linked = String::from_utf8(linked).unwrap();
    let is_basic = |line: &str| {
        ["vdso", "ld-linux", "libc.", "libm.", "libgcc_s", "libstdc++"].iter().any(|name| line.contains(name))
    };
    assert!(linked.contains("libc.") && linked.lines().all(is_basic), "{linked}");
}
