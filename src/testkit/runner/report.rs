//! Reports the results of a run of tests: on standard output as they come, and as JUnit XML.

use super::evidence::Evidence;
use super::suite::Entry;
use crate::save::Output;
use crate::terminal::say;
use crate::testkit::{Coverage, Outcome};
use moonrig_core::error::Result;
use moonrig_runtime::lua::Message;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;

/// How many unreached states and transitions are listed, unless all are asked for.
const LISTED_UNREACHED: usize = 5;
const JUNIT_OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ";

pub struct Case {
    pub file: String,
    /// The test's name, which is empty for a file that could not be loaded.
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
        let is_new =
            |message: &Message| matches!(message, Message::Print(_)) || self.warned.insert(message.to_string());
        outcome.messages.into_iter().filter(is_new).for_each(say);
        self.coverage.merge(outcome.coverage);
        let mut lines = Vec::new();
        if let Some(failure) = &outcome.failure {
            lines.extend([failure.error.to_string()].into_iter().chain(failure.note.clone()));
            lines.extend(entry.test.iter().flat_map(|test| self.evidence.leave(test, failure)));
        }
        print(format_args!("{}  {}", if lines.is_empty() { "ok  " } else { "FAIL" }, entry.title()));
        for line in &lines {
            print(format_args!("      {line}"));
        }
        let file = entry.file.display().to_string();
        let name = entry.name().into();
        self.cases.push(Case { file, name, seconds, failure: lines });
    }

    pub fn failed(&self) -> usize {
        self.cases.iter().filter(|case| !case.failure.is_empty()).count()
    }

    pub fn close(&self, lists_all: bool) {
        let unreached = self.coverage.unreached();
        let count = self.coverage.count();
        let shown = if lists_all { unreached.len() } else { unreached.len().min(LISTED_UNREACHED) };
        if !unreached.is_empty() {
            print(format_args!("\nNo test in this run reached {} of {count} states and transitions:", unreached.len()));
        }
        for line in &unreached[..shown] {
            print(format_args!("      {line}"));
        }
        if shown < unreached.len() {
            print(format_args!("      and {} more, which --unreached lists", unreached.len() - shown));
        }
        print(format_args!("\n{} passed, {} failed", self.cases.len() - self.failed(), self.failed()));
    }
}

/// Prints a line of the report. A failure to write is ignored, since the exit status tells the result.
fn print(line: impl Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}

/// The file that `--junit` names. Only an earlier report or a file named `.xml` is replaced.
pub fn junit_output(path: &Path) -> Result<Output> {
    let is_report = |bytes: &[u8]| bytes.starts_with(JUNIT_OPENING.as_bytes());
    Ok(Output::freely_named(path, "xml")?.recognised_by(is_report).making_folder(true))
}

/// Formats the results as JUnit XML, which CI servers read, with one suite for each file.
pub fn junit_xml(cases: &[Case]) -> String {
    let mut xml = format!("{JUNIT_OPENING}{}>\n", junit_totals(cases));
    for suite in cases.chunk_by(|a, b| a.file == b.file) {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", xml_escaped(&suite[0].file), junit_totals(suite));
        xml.extend(suite.iter().map(junit_case));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn junit_totals(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| !case.failure.is_empty()).count();
    let seconds = cases.iter().fold(0.0, |sum, case| sum + case.seconds);
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\"", cases.len())
}

fn junit_case(case: &Case) -> String {
    let file = xml_escaped(&case.file);
    let name = xml_escaped(if case.name.is_empty() { &case.file } else { &case.name });
    let start = format!("    <testcase classname=\"{file}\" name=\"{name}\" time=\"{:.3}\"", case.seconds);
    let Some(error) = case.failure.first() else { return start + "/>\n" };
    let error = xml_escaped(error);
    let details = xml_escaped(&case.failure.join("\n"));
    format!("{start}>\n      <failure message=\"{error}\">{details}</failure>\n    </testcase>\n")
}

/// Escapes an attribute or an element's text. XML 1.0 has no way at all to write most control characters.
fn xml_escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(c)),
        '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => char::REPLACEMENT_CHARACTER.into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}
