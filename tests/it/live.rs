//! `moonrig trace --live` as a child process, read line by line.

use crate::support::Project;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// How long a test waits, which is long, since a busy machine must not fail it.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Live {
    child: Child,
    lines: Receiver<(Instant, Value)>,
    /// Every tick line so far.
    pub ticks: Vec<Value>,
    /// When the last line was written.
    pub heard: Instant,
    messages: std::path::PathBuf,
}

impl Live {
    pub fn start(project: &Project, script: &str) -> Self {
        let messages = project.path("messages.txt");
        let mut command = project.command(&["trace", script, "--live", "--seconds", "600"]);
        let mut child =
            command.stdout(Stdio::piped()).stderr(std::fs::File::create(&messages).unwrap()).spawn().unwrap();
        let (sender, lines) = channel();
        let reader = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            reader
                .lines()
                .map_while(Result::ok)
                .map_while(|line| Some((Instant::now(), serde_json::from_str(&line).ok()?)))
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines, ticks: Vec::new(), heard: Instant::now(), messages }
    }

    fn next(&mut self) -> Value {
        let (heard, line) =
            self.lines.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("the trace stopped: {}", self.messages()));
        self.heard = heard;
        self.ticks.extend(line.get("time").map(|_| line.clone()));
        line
    }

    /// The character `hero` after `count` more ticks, with no reload among them.
    pub fn hero_after(&mut self, count: usize) -> Value {
        for _ in 0..count {
            let line = self.next();
            assert!(line.get("reload").is_none(), "an unexpected {line}");
        }
        self.ticks.last().unwrap()["characters"]["hero"].clone()
    }

    fn reload(&mut self) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = self.next();
            if line.get("reload").is_some() {
                return line;
            }
            assert!(Instant::now() < deadline, "no reload came");
        }
    }

    /// Waits for a good reload, and returns `hero` on its first tick.
    pub fn reloaded(&mut self) -> Value {
        let line = self.reload();
        assert_eq!(line["reload"], "ok", "{line}");
        self.hero_after(1)
    }

    /// Waits for a failed reload, and returns its message.
    pub fn refused(&mut self) -> String {
        let line = self.reload();
        assert_eq!(line["reload"], "failed");
        line["message"].as_str().unwrap().into()
    }

    /// Standard error so far.
    pub fn messages(&self) -> String {
        std::fs::read_to_string(&self.messages).unwrap()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
