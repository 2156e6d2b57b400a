//! A recording as text: a header, one line an input, the checks, and `end`.

use super::{HEADING, Recording};
use moonrig_core::scene::{Edit, Input};
use serde_json::json;
use std::fmt::{Display, Formatter, Result};

const MARKS_A_LINE: usize = 60;

impl Display for Recording {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let version = self.inputs.iter().map(|(_, input)| first_version_with(input)).max().unwrap_or(1);
        writeln!(f, "{HEADING} {version}\nrate {}\nseed {}\nticks {}", self.rate, self.seed, self.ticks)?;
        self.moment.iter().try_for_each(|(from, to)| writeln!(f, "loop {from} {to}"))?;
        self.inputs.iter().try_for_each(|(tick, input)| writeln!(f, "{tick} {}", words(input)))?;
        if let Some(checks) = &self.checks {
            writeln!(f, "sources {:016x}", checks.sources)?;
            for marks in checks.checksums.chunks(MARKS_A_LINE) {
                writeln!(f, "check {}", marks.iter().map(|mark| format!("{mark:02x}")).collect::<String>())?;
            }
        }
        writeln!(f, "end")
    }
}

/// A file has the oldest version that holds its inputs, so that an earlier release reads it if it can.
fn first_version_with(input: &Input) -> u32 {
    match input {
        Input::Axis { axis, .. } if axis.is_relative() => 2,
        Input::Edit(
            _,
            Edit::Set { .. } | Edit::Place { .. } | Edit::Velocity { .. } | Edit::Steer { .. } | Edit::Jump { .. },
        ) => 2,
        _ => 1,
    }
}

/// Names and values are JSON, so that any text stays text.
fn words(input: &Input) -> String {
    let (character, edit) = match input {
        Input::Key { key, down } => return format!("{} {}", if *down { "down" } else { "up" }, key.name()),
        Input::Axis { axis, value } => return format!("axis {} {value}", axis.name()),
        Input::Edit(character, edit) => (json!(**character), edit),
    };
    match edit {
        Edit::Set { param, value } => format!("set {character} {} {}", json!(**param), value.to_json()),
        Edit::Place { position, yaw } => format!("place {character} {} {}", json!(position.to_array()), json!(yaw)),
        Edit::Velocity(velocity) => format!("velocity {character} {}", json!(velocity.to_array())),
        Edit::Steer { velocity, yaw } => format!("steer {character} {} {}", json!(velocity.to_array()), json!(yaw)),
        Edit::Jump { height } => format!("jump {character} {}", json!(height)),
        Edit::Pin { param, value: Some(value) } => format!("pin {character} {} {}", json!(**param), value.to_json()),
        Edit::Pin { param, value: None } => format!("unpin {character} {}", json!(**param)),
        Edit::Fire { trigger } => format!("fire {character} {}", json!(**trigger)),
        Edit::Play { clip } => format!("play {character} {}", json!(**clip)),
        Edit::Mute { part, muted } => {
            format!("{} {character} {}", if *muted { "mute" } else { "unmute" }, json!(**part))
        }
        Edit::Solo { part: Some(part) } => format!("solo {character} {}", json!(**part)),
        Edit::Solo { part: None } => format!("unsolo {character}"),
    }
}
