//! What a run of tests prints.

use super::evidence::Evidence;
use super::suite::Entry;
use crate::terminal::say;
use crate::testkit::{Coverage, Outcome};
use moonrig_runtime::lua::Message;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::Write;

/// Of the states and transitions that no test reached, unless all are asked for.
const FEW: usize = 5;

pub struct Case {
    pub file: String,
    /// Empty for a file that could not be loaded.
    pub name: String,
    pub seconds: f64,
    /// The error, and then what goes with it. Empty if it passed.
    pub failure: Vec<String>,
}

#[derive(Default)]
pub struct Report {
    pub cases: Vec<Case>,
    coverage: Coverage,
    warned: HashSet<String>,
    evidence: Evidence,
}

impl Report {
    pub fn new(entries: &[Entry]) -> Self {
        Self { evidence: Evidence::new(entries.iter().filter_map(|entry| entry.test.as_ref().ok())), ..Self::default() }
    }

    pub fn add(&mut self, entry: &Entry, outcome: Outcome, seconds: f64) {
        let is_news =
            |message: &Message| matches!(message, Message::Print(_)) || self.warned.insert(message.to_string());
        outcome.messages.into_iter().filter(is_news).for_each(say);
        self.coverage.merge(outcome.coverage);
        let mut lines = Vec::new();
        if let Some(failure) = &outcome.failure {
            lines.extend([failure.error.to_string()].into_iter().chain(failure.note.clone()));
            lines.extend(entry.test.iter().flat_map(|test| self.evidence.leave(test, failure)));
        }
        print(format_args!("{}  {}", if lines.is_empty() { "ok  " } else { "FAIL" }, entry.title()));
        lines.iter().for_each(|line| print(format_args!("      {line}")));
        let (file, name) = (entry.file.display().to_string(), entry.name().into());
        self.cases.push(Case { file, name, seconds, failure: lines });
    }

    pub fn failed(&self) -> usize {
        self.cases.iter().filter(|case| !case.failure.is_empty()).count()
    }

    pub fn close(&self, lists_all: bool) {
        let (unreached, count) = (self.coverage.unreached(), self.coverage.count());
        let shown = if lists_all { unreached.len() } else { unreached.len().min(FEW) };
        if !unreached.is_empty() {
            print(format_args!("\nNo test in this run reached {} of {count} states and transitions:", unreached.len()));
        }
        unreached[..shown].iter().for_each(|line| print(format_args!("      {line}")));
        if shown < unreached.len() {
            print(format_args!("      and {} more, which --unreached lists", unreached.len() - shown));
        }
        print(format_args!("\n{} passed, {} failed", self.cases.len() - self.failed(), self.failed()));
    }
}

/// The exit status tells the result even if no one reads this.
fn print(line: impl Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}
