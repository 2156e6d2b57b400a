//! Reads a recording's text. Blank lines and lines that start with `#` are for people.

use super::{Checks, HEADING, Recording, VERSION};
use crate::import::text;
use glam::DVec3;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::expr::{MAX_MAGNITUDE, Value};
use moonrig_core::scene::{Axis, Edit, Input, Key, RATES};
use serde_json::Value as Json;
use std::path::Path;
use std::sync::Arc;

/// A day at 120 ticks a second.
const MAX_TICKS: u64 = 10_000_000;
const SETTINGS: [&str; 7] = ["rate", "seed", "ticks", "loop", "sources", "check", "end"];
const VERBS: [&str; 16] = [
    "down", "up", "axis", "set", "place", "velocity", "steer", "jump", "pin", "unpin", "fire", "play", "mute",
    "unmute", "solo", "unsolo",
];

pub(super) fn parse(source: &str, path: &Path) -> Result<Recording> {
    let (mut recording, mut input_lines, mut has_ended) = (Recording::new(0.0, 0), Vec::new(), false);
    for (location, line) in text::versioned_lines(source, path, HEADING, VERSION)? {
        let (first, rest) = split(line);
        let read = match first.parse() {
            _ if has_ended => Err(Error::new("there is more after 'end'")),
            Ok(tick) => add_input(&mut recording, tick, rest).map(|()| input_lines.extend(location.line)),
            Err(_) => set(&mut recording, first, rest),
        };
        read.map_err(|error| error.at(&location))?;
        has_ended = first == "end";
    }
    let fault = match &recording {
        _ if !has_ended => "it is cut short: the last line must be 'end'",
        Recording { rate: 0.0, .. } => "it has no 'rate'",
        Recording { moment: Some((from, to)), ticks, .. } if from > to || to > ticks => {
            "its 'loop' is not a range within its 'ticks'"
        }
        Recording { inputs, ticks, .. } if inputs.last().is_some_and(|(last, _)| last >= ticks) => {
            let location = SourceLocation { file: path.display().to_string(), line: input_lines.last().copied() };
            return Err(Error::new("this input comes after the end; raise 'ticks'").at(&location));
        }
        _ => return Ok(Recording { origin: Some((path.into(), input_lines)), ..recording }),
    };
    Err(Error::new(fault).in_file(path.display()))
}

fn split(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(first, rest)| (first, rest.trim_start()))
}

fn number<T: std::str::FromStr>(text: &str, fits: impl Fn(&T) -> bool, wanted: &str) -> Result<T> {
    text.parse()
        .ok()
        .filter(fits)
        .ok_or_else(|| Error::new(format!("expected {wanted}, found '{}'", text::shortened(text, 40))))
}

fn set(recording: &mut Recording, setting: &str, rest: &str) -> Result<()> {
    let ticks = |text| number(text, |ticks| *ticks <= MAX_TICKS, &format!("a number of ticks, up to {MAX_TICKS}"));
    let hex = |text: &str| {
        u64::from_str_radix(text, 16).map_err(|_| Error::new("the checks are damaged; delete their lines"))
    };
    match setting {
        "rate" => recording.rate = number(rest, |rate| RATES.contains(rate), "0.01 to 100000 ticks a second")?,
        "seed" => recording.seed = number(rest, |_| true, "a whole number")?,
        "ticks" => recording.ticks = ticks(rest)?,
        "loop" => recording.moment = Some((ticks(split(rest).0)?, ticks(split(rest).1)?)),
        "sources" => recording.checks.get_or_insert_default().sources = hex(rest)?,
        "check" => {
            let Checks { checksums: marks, .. } = recording.checks.get_or_insert_default();
            for pair in rest.as_bytes().chunks(2) {
                marks.push(hex(str::from_utf8(pair).unwrap_or(""))? as u8);
            }
        }
        "end" => {}
        other => return Err(Error::unknown("line", &text::shortened(other, 40), SETTINGS)),
    }
    Ok(())
}

fn add_input(recording: &mut Recording, tick: u64, words: &str) -> Result<()> {
    if let Some((before, _)) = recording.inputs.last().filter(|(before, _)| *before > tick) {
        bail!("tick {tick} comes after tick {before}; inputs must be in order");
    }
    let (verb, rest) = split(words);
    let input = match verb {
        "down" | "up" => Input::Key { key: Key::named(rest)?, down: verb == "down" },
        "axis" => {
            let value = number(split(rest).1, |value: &f64| value.abs() <= MAX_MAGNITUDE, "a number")?;
            Input::Axis { axis: Axis::named(split(rest).0)?, value }
        }
        _ if VERBS.contains(&verb) => edit(verb, rest)?,
        _ => return Err(Error::unknown("input", &text::shortened(verb, 40), VERBS)),
    };
    recording.inputs.push((tick, input));
    Ok(())
}

fn edit(verb: &str, words: &str) -> Result<Input> {
    let words: Vec<Json> =
        serde_json::Deserializer::from_str(words).into_iter().collect::<serde_json::Result<_>>().unwrap_or_default();
    let name = |word: &String| Arc::from(word.as_str());
    let (character, edit) = match (verb, &words[..]) {
        ("unsolo", [Json::String(character)]) => (character, Some(Edit::Solo { part: None })),
        ("pin", [Json::String(character), Json::String(param), value]) => {
            (character, Value::from_json(value).map(|value| Edit::Pin { param: name(param), value: Some(value) }))
        }
        ("set", [Json::String(character), Json::String(param), value]) => {
            (character, Value::from_json(value).map(|value| Edit::Set { param: name(param), value }))
        }
        ("place", [Json::String(character), position, yaw]) => {
            let yaw = yaw.as_f64().filter(|yaw| yaw.abs() <= MAX_MAGNITUDE);
            (character, vector(position).zip(yaw).map(|(position, yaw)| Edit::Place { position, yaw }))
        }
        ("velocity", [Json::String(character), velocity]) => (character, vector(velocity).map(Edit::Velocity)),
        ("steer", [Json::String(character), velocity, yaw]) => {
            let edit = vector(velocity).zip(number_or_null(yaw, -MAX_MAGNITUDE));
            (character, edit.map(|(velocity, yaw)| Edit::Steer { velocity, yaw }))
        }
        ("jump", [Json::String(character), height]) => {
            (character, number_or_null(height, 0.0).map(|height| Edit::Jump { height }))
        }
        (_, [Json::String(character), Json::String(subject)]) => (character, edit_of(verb, name(subject))),
        _ => (&String::new(), None),
    };
    let more = match verb {
        "unsolo" => "",
        "pin" | "set" => " \"speed\" 1.4",
        "place" => " [0, 0, 2] 90",
        "velocity" => " [0, 0, 1.4]",
        "steer" => " [0, 0, 1.4] null",
        "jump" => " 0.9",
        _ => " \"name\"",
    };
    let numbers = if matches!(verb, "place" | "velocity" | "steer") { " and numbers from -1e9 to 1e9" } else { "" };
    let wanted = || Error::new(format!("expected names in double quotes{numbers}, as in {verb} \"hero\"{more}"));
    Ok(Input::Edit(name(character), edit.ok_or_else(wanted)?))
}

fn vector(json: &Json) -> Option<DVec3> {
    match Value::from_json(json)? {
        Value::Vector(vector) if vector.abs().max_element() <= MAX_MAGNITUDE => Some(vector),
        _ => None,
    }
}

/// Reads a number of at least `least`, or a null as `Some(None)`.
fn number_or_null(json: &Json, least: f64) -> Option<Option<f64>> {
    match json {
        Json::Null => Some(None),
        _ => json.as_f64().filter(|number| (least..=MAX_MAGNITUDE).contains(number)).map(Some),
    }
}

fn edit_of(verb: &str, subject: Arc<str>) -> Option<Edit> {
    Some(match verb {
        "unpin" => Edit::Pin { param: subject, value: None },
        "fire" => Edit::Fire { trigger: subject },
        "play" => Edit::Play { clip: subject },
        "mute" | "unmute" => Edit::Mute { part: subject, muted: verb == "mute" },
        "solo" => Edit::Solo { part: Some(subject) },
        _ => return None,
    })
}
