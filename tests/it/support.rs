//! A project in a temporary folder, and the binary run in it.

use serde_json::Value;

use backon::{BlockingRetryable, ConstantBuilder};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A path in the folder of real files beside the repository. A test that calls this carries
/// `#[test_with::path(../shared)]`, so that it is ignored where the folder is absent.
pub fn shared(path: &str) -> PathBuf {
    repository().join("../shared").join(path)
}

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file in place, making folders as needed.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Writes a file by a rename, as most editors save.
    pub fn save(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let draft = format!("{name}.draft");
        self.write(&draft, contents);
        let rename = || std::fs::rename(self.path(&draft), self.path(name));
        // Windows refuses while another program is reading the file, so editors there try again.
        let retries = ConstantBuilder::new().with_delay(Duration::from_millis(2)).with_max_times(20);
        rename.retry(retries).sleep(std::thread::sleep).when(|_| cfg!(windows)).call().unwrap();
        self
    }

    /// Copies a file of the repository to the same path in the project.
    pub fn copy(&self, name: &str) -> &Self {
        self.write(name, std::fs::read(repository().join(name)).unwrap())
    }

    /// The binary in this folder, with no display.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_moonrig"));
        command.args(args).current_dir(self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        Ran { code: status.code(), out: String::from_utf8(stdout).unwrap(), err: String::from_utf8(stderr).unwrap() }
    }

    /// Runs a command line that must work.
    #[track_caller]
    pub fn done(&self, line: &str) -> Ran {
        let ran = self.run(&line.split_whitespace().collect::<Vec<_>>());
        assert_eq!(ran.code, Some(0), "{line}: {}{}", ran.err, ran.out);
        ran
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect(name)
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The lines of a trace that must work.
    pub fn trace(&self, script: &str, seconds: f64) -> Vec<Value> {
        let ran = self.run(&["trace", script, "--seconds", &seconds.to_string()]);
        assert_eq!(ran.code, Some(0), "{}", ran.err);
        ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

/// A script with `body` from its second line on.
pub fn script(body: &str) -> String {
    format!("local mr = require 'moonrig'\n{body}\n")
}

pub fn point(value: &Value) -> glam::DVec3 {
    glam::DVec3::from_array([0, 1, 2].map(|axis| value[axis].as_f64().unwrap()))
}

pub fn glb_json(glb: &[u8]) -> Value {
    serde_json::from_slice(&glb[20..][..u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize]).unwrap()
}

/// A field of a running process's status, such as `VmRSS`, in megabytes. None once it has ended.
#[cfg(feature = "viewer")]
pub fn megabytes(process: &std::process::Child, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

/// The fraction of a picture's pixels that have a certain colour.
#[cfg(feature = "viewer")]
pub fn coverage(picture: &image::RgbImage, has_color: impl Fn([u8; 3]) -> bool) -> f64 {
    picture.pixels().filter(|pixel| has_color(pixel.0)).count() as f64 / picture.pixels().len() as f64
}
