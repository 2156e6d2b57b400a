//! Parses cue files of every format into cues that are in order and do not overlap. An error names its line.

use super::{Chart, HEADING, MOHO_HEADING, VERSION, textgrid};
use crate::import::text;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::speech::{Cue, Cues, Phone, Viseme};
use serde::Deserialize;
use std::path::Path;

const LONGEST: f64 = moonrig_core::speech::Sound::LONGEST;
/// Seconds that a last shape lasts, where a file gives only starts and does not end at rest.
const LAST_HOLD: f64 = 0.1;

const NOT_A_ROW: &str = "expected a time and a mouth shape; is this a cue file?";

/// A file's lines, each with its location.
type Lines<'a> = Vec<(SourceLocation, &'a str)>;

/// Reads a cue file of any format. `fps` is for a Moho file, which counts frames and does not say how long they are.
pub fn read(bytes: &[u8], path: &Path, fps: f64) -> Result<Cues> {
    let text = text::decode(bytes);
    let location = |line| SourceLocation { file: path.display().to_string(), line: Some(line) };
    let all: Lines = (1..).map(location).zip(text::lines(&text).map(str::trim)).collect();
    let lines: Lines = all.iter().filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).cloned().collect();
    let cues = match lines.first().map(|(_, first)| *first) {
        None => Err(Error::new("the file holds no cues")),
        Some(first) if first.starts_with("moonrig") => read_corrections(bytes, path),
        Some(first) if first.starts_with(textgrid::HEADING) => textgrid::read(&text, location),
        Some(first) if first.starts_with('{') => rhubarb_json(&text, location),
        Some(first) if first.starts_with("lipsync version") => papagayo(&all),
        Some(first) if first.starts_with(MOHO_HEADING) => read_rows(&lines[1..], |frame| (frame - 1.0).max(0.0) / fps),
        // An error quotes the line at fault, which must not happen to a file of another kind.
        Some(_) if !lines.iter().take(2).any(|(_, line)| is_row(line)) => Err(Error::new(NOT_A_ROW).at(&lines[0].0)),
        Some(_) => read_rows(&lines, |seconds| seconds),
    };
    cues.map(Cues::new).map_err(|error| error.in_file(path.display()))
}

/// Reads moonrig's format, whose cues may lie apart and come in any order.
pub fn read_corrections(bytes: &[u8], path: &Path) -> Result<Vec<Cue>> {
    let text = text::decode(bytes);
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let cue = |line: &str| match fields(line)[..] {
        [start, end, viseme] => viseme_cue(number(start)?, number(end)?, viseme, None),
        [start, end, viseme, phoneme] => viseme_cue(number(start)?, number(end)?, viseme, Some(phoneme)),
        _ => bail!("expected a start, an end, a viseme and perhaps a phoneme, as in '0.50 0.58 PP'"),
    };
    let located =
        |(location, line): (SourceLocation, &str)| Ok((cue(line).map_err(|error| error.at(&location))?, location));
    sort_and_check(text::versioned_lines(&text, path, HEADING, VERSION)?.map(located).collect::<Result<_>>()?)
}

/// Sorts cues by time, and refuses those that overlap.
pub fn sort_and_check(mut cues: Vec<(Cue, SourceLocation)>) -> Result<Vec<Cue>> {
    cues.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    if let Some([(first, _), (second, location)]) = cues.array_windows().find(|[a, b]| b.0.start < a.0.end - 1e-6) {
        let cause =
            format!("this cue starts at {} s, inside the one from {} to {} s", second.start, first.start, first.end);
        return Err(Error::new(cause).at(location));
    }
    Ok(cues.into_iter().map(|(cue, _)| cue).collect())
}

/// Makes a cue from times in seconds and a viseme's name. An English phoneme that has that viseme also sets how open it
/// is.
pub fn viseme_cue(start: f64, end: f64, viseme: &str, phoneme: Option<&str>) -> Result<Cue> {
    let unknown = || Error::unknown("viseme", &text::shortened(viseme, 40), Viseme::all().map(Viseme::name));
    let plain = timed_cue(start, end, Viseme::named(viseme).ok_or_else(unknown)?)?;
    let known = phoneme.and_then(Phone::named).filter(|phone| phone.viseme() == plain.viseme);
    Ok(known.map_or(Cue { phoneme: phoneme.map(Into::into), ..plain }, |phone| Cue::of_phone(start, end, phone)))
}

/// Makes a cue, and refuses times that are out of range or out of order.
pub(super) fn timed_cue(start: f64, end: f64, viseme: Viseme) -> Result<Cue> {
    if !(0.0..=LONGEST).contains(&start) || !(0.0..=LONGEST).contains(&end) {
        bail!("times must be from 0 to {LONGEST} s");
    } else if end < start {
        bail!("this cue ends at {end} s, before it starts at {start} s");
    }
    Ok(Cue::new(start, end, viseme))
}

/// Splits a line at spaces, tabs or a spreadsheet's separators, and drops a comment at its end.
fn fields(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or_default();
    let has_other = line.trim().contains(['\t', ';']) || line.split_whitespace().count() > 1 && !line.contains(", ");
    let is_separator = |c: char| c.is_whitespace() || c == ';' || (c == ',' && !has_other);
    line.split(is_separator).map(|field| field.trim_matches('"')).filter(|field| !field.is_empty()).collect()
}

fn number(field: &str) -> Result<f64> {
    let parsed = field.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
    parsed.ok_or_else(|| Error::new(format!("expected a number, not '{}'", text::shortened(field, 40))))
}

/// Picks the chart that knows more of a file's shape names. "E" is in both, and a tie goes to Rhubarb's.
fn chart_of<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Chart {
    let count = |chart: Chart| names.clone().filter(|name| chart.viseme(name).is_some()).count();
    if count(Chart::Blair) > count(Chart::Rhubarb) { Chart::Blair } else { Chart::Rhubarb }
}

/// Makes a cue from the name of a shape in `chart`, or else of a viseme or an English phoneme, which Papagayo can also
/// write.
fn chart_cue(start: f64, end: f64, name: &str, chart: Chart) -> Result<Cue> {
    let phone = Phone::named(name);
    let viseme = chart.viseme(name).or_else(|| if phone.is_none() { Viseme::named(name) } else { None });
    match (viseme, phone) {
        (Some(viseme), _) => timed_cue(start, end, viseme),
        (_, Some(phone)) => timed_cue(start, end, phone.viseme()).map(|_| Cue::of_phone(start, end, phone)),
        _ => Err(Error::unknown("mouth shape", &text::shortened(name, 40), chart.names().map(|(name, _)| name))),
    }
}

/// Whether a line holds a time and a mouth shape of any chart.
fn is_row(line: &str) -> bool {
    let is_shape =
        |name: &str| [Chart::Rhubarb, Chart::Blair].into_iter().any(|chart| chart_cue(0.0, 0.0, name, chart).is_ok());
    matches!(fields(line)[..], [time, name] if number(time).is_ok() && is_shape(name))
}

/// Reads lines that each hold a time and a shape. `seconds` converts the time.
fn read_rows(lines: &[(SourceLocation, &str)], seconds: impl Fn(f64) -> f64) -> Result<Vec<Cue>> {
    let mut rows: Vec<(f64, &str, &SourceLocation)> = Vec::new();
    for (location, line) in lines {
        let [time, name] = fields(line)[..] else {
            return Err(Error::new(NOT_A_ROW).at(location));
        };
        rows.push((seconds(number(time).map_err(|error| error.at(location))?), name, location));
    }
    consecutive_cues(&rows)
}

/// Makes cues from start times in seconds and shape names. Each lasts until the next starts.
fn consecutive_cues(rows: &[(f64, &str, &SourceLocation)]) -> Result<Vec<Cue>> {
    let names = || rows.iter().map(|(_, name, _)| *name);
    // ARPAbet's B, D, F and G are letters of Rhubarb's too.
    let is_phone_alone = |name: &str| Phone::named(name).is_some() && name.len() > 1;
    let chart = if 4 * names().filter(|name| is_phone_alone(name)).count() > rows.len() {
        Chart::Blair
    } else {
        chart_of(names())
    };
    let cue = |(index, (start, name, location)): (usize, &(f64, &str, &SourceLocation))| {
        let is_rest = chart.viseme(name) == Some(Viseme::Sil);
        let end = rows.get(index + 1).map_or(start + if is_rest { 0.0 } else { LAST_HOLD }, |next| next.0);
        chart_cue(*start, end, name, chart).map_err(|error| error.at(location))
    };
    let cues: Vec<Cue> = rows.iter().enumerate().map(cue).collect::<Result<_>>()?;
    if cues.iter().all(|cue| cue.end == cue.start) { bail!("the file holds no cues") } else { Ok(cues) }
}

fn rhubarb_json(text: &str, location: impl Fn(u32) -> SourceLocation) -> Result<Vec<Cue>> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "mouthCues")]
        cues: Vec<Checked>,
    }

    #[derive(Deserialize)]
    struct Row {
        start: f64,
        end: f64,
        value: String,
    }

    /// A cue that is checked while it is parsed, so that an error has its line.
    #[derive(Deserialize)]
    #[serde(try_from = "Row")]
    struct Checked(Cue);
    impl TryFrom<Row> for Checked {
        type Error = Error;
        fn try_from(row: Row) -> Result<Self> {
            chart_cue(row.start, row.end, row.value.trim(), Chart::Rhubarb).map(Self)
        }
    }
    if !text.contains("\"mouthCues\"") {
        bail!("this is JSON but not Rhubarb's: it has no \"mouthCues\"");
    }
    let file: File = serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string();
        Error::new(cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause))
            .at(&location(error.line() as u32))
    })?;
    sort_and_check(
        file.cues.into_iter().map(|Checked(cue)| (cue, SourceLocation { line: None, ..location(0) })).collect(),
    )
}

/// Reads the first voice of a Papagayo project: its phrases, their words, and their shapes by frame. Between words the
/// mouth rests.
fn papagayo(lines: &Lines) -> Result<Vec<Cue>> {
    let mut rest = lines.iter().skip_while(|(_, line)| !line.starts_with("lipsync version"));
    let mut after = |skipped: usize| {
        let cut = || Error::new("the file ends too early").at(&lines[lines.len() - 1].0);
        rest.nth(skipped).ok_or_else(cut)
    };
    let last_numbers = |(location, line): &(SourceLocation, &str), count: usize| {
        let numbers = line.split_whitespace().rev().map(number).chain([number("")]).take(count);
        numbers.collect::<Result<Vec<f64>>>().map_err(|error| error.at(location))
    };
    let line = after(2)?;
    let mut rows = Vec::new();
    let fps = last_numbers(line, 1)?[0];
    if fps <= 0.0 {
        return Err(Error::new("the frame rate must be above 0").at(&line.0));
    }
    for _ in 0..last_numbers(after(4)?, 1)?[0] as usize {
        for _ in 0..last_numbers(after(3)?, 1)?[0] as usize {
            let word = after(0)?;
            let numbers = last_numbers(word, 3)?;
            for _ in 0..numbers[0] as usize {
                let (location, line) = after(0)?;
                let (frame, name) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
                let start = number(frame).map_err(|error| error.at(location))? / fps;
                rows.pop_if(|(before, name, _)| *name == "rest" && *before >= start);
                rows.push((start, name.trim(), location));
            }
            rows.push(((numbers[1] + 1.0) / fps, "rest", &word.0));
        }
    }
    consecutive_cues(&rows)
}
