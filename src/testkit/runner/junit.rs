//! Results as JUnit XML, which CI servers read: one suite a file.

use super::report::Case;
use crate::save::Output;
use moonrig_core::error::Result;
use std::path::Path;

const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ";

pub fn output(path: &Path) -> Result<Output> {
    let is_report = |bytes: &[u8]| bytes.starts_with(OPENING.as_bytes());
    Ok(Output::freely_named(path, "xml")?.recognised_by(is_report).making_folder(true))
}

pub fn xml(cases: &[Case]) -> String {
    let mut xml = format!("{OPENING}{}>\n", totals(cases));
    for suite in cases.chunk_by(|a, b| a.file == b.file) {
        xml += &format!("  <testsuite name=\"{}\" {}>\n", escaped(&suite[0].file), totals(suite));
        xml.extend(suite.iter().map(element));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn totals(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| !case.failure.is_empty()).count();
    let seconds = cases.iter().fold(0.0, |sum, case| sum + case.seconds);
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" time=\"{seconds:.3}\"", cases.len())
}

fn element(case: &Case) -> String {
    let (file, name) = (escaped(&case.file), escaped(if case.name.is_empty() { &case.file } else { &case.name }));
    let start = format!("    <testcase classname=\"{file}\" name=\"{name}\" time=\"{:.3}\"", case.seconds);
    let Some(error) = case.failure.first() else { return start + "/>\n" };
    let (error, details) = (escaped(error), escaped(&case.failure.join("\n")));
    format!("{start}>\n      <failure message=\"{error}\">{details}</failure>\n    </testcase>\n")
}

/// For an attribute or an element's text. XML 1.0 has no way at all to write most control characters.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(c)),
        '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => char::REPLACEMENT_CHARACTER.into(),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}
