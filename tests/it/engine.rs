//! Khronos's validator and three.js, run under Node on what the binary wrote.

use crate::support::{Project, repository};
use serde_json::Value;
use std::process::Command;

impl Project {
    /// Runs Node in this folder.
    fn node(&self, args: &[&str]) -> String {
        let modules = repository().join("engines/three/node_modules");
        assert!(modules.is_dir(), "run `./dev test`, or `npm ci` in engines/three");
        let ran = Command::new("node").args(args).current_dir(self.path("")).output().unwrap();
        assert!(ran.status.success(), "{args:?}: {}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8(ran.stdout).unwrap()
    }

    /// The report of one of the scripts in `engines/three/checks`.
    pub fn check(&self, script: &str, args: &str) -> Value {
        let script = repository().join("engines/three/checks").join(script);
        let args: Vec<&str> = [script.to_str().unwrap()].into_iter().chain(args.split(' ')).collect();
        serde_json::from_str(&self.node(&args)).unwrap()
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}
