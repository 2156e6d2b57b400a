//! Writes cue files. A format that counts frames still keeps every closure, however short.

use super::{Chart, HEADING, MOHO_HEADING, VERSION};
use moonrig_core::speech::{Cue, Cues, Viseme};
use serde_json::json;

/// A format of cue file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// The format of moonrig's `.cues` files, which alone keeps all fifteen visemes and the phonemes.
    Moonrig,
    /// Rhubarb's lines of a time and a letter.
    RhubarbTsv,
    /// Rhubarb's JSON, with a start and an end for each letter.
    RhubarbJson,
    /// Moho's switch data, in frames counted from 1.
    Moho,
    /// A Papagayo project, in frames counted from 0.
    Papagayo,
}

/// Returns the text of a cue file. `sound` is the recording's path, and `fps` is for the formats that count frames.
pub fn write(cues: &Cues, format: Format, sound: &str, fps: f64) -> String {
    let lines = |rows: Vec<(u64, &str)>, line: &dyn Fn(u64, &str) -> String| -> String {
        rows.into_iter().map(|(at, name)| line(at, name) + "\n").collect()
    };
    match format {
        Format::Moonrig => {
            let line = |cue: &Cue| {
                let phoneme = cue.phoneme.as_deref().map(|phoneme| format!(" {phoneme}")).unwrap_or_default();
                format!("{:.3} {:.3} {}{phoneme}\n", cue.start, cue.end, cue.viseme.name())
            };
            format!("{HEADING} {VERSION}\n{}", cues.list().iter().map(line).collect::<String>())
        }
        Format::RhubarbTsv => {
            lines(changes(cues, Chart::Rhubarb, 100.0), &|at, name| format!("{:.2}\t{name}", at as f64 / 100.0))
        }
        Format::RhubarbJson => {
            let rows = changes(cues, Chart::Rhubarb, 100.0);
            let seconds = |at: u64| at as f64 / 100.0;
            let row = |[from, to]: &[(u64, &str); 2]| json!({"start": seconds(from.0), "end": seconds(to.0), "value": from.1});
            let listed: Vec<String> = rows.array_windows().map(|pair| format!("    {}", row(pair))).collect();
            let metadata = json!({"soundFile": sound, "duration": seconds(rows[rows.len() - 1].0)});
            format!("{{\n  \"metadata\": {metadata},\n  \"mouthCues\": [\n{}\n  ]\n}}\n", listed.join(",\n"))
        }
        Format::Moho => {
            let rows = lines(changes(cues, Chart::Blair, fps), &|at, name| format!("{} {name}", at + 1));
            format!("{MOHO_HEADING}\n{rows}")
        }
        // The project has one voice, with one phrase of one word. Its frame rate is a whole number.
        Format::Papagayo => {
            let fps = fps.round();
            let sound = sound.replace(['\n', '\r'], " ");
            // A word's last frame is part of it, and the mouth rests after that.
            let mut rows = changes(cues, Chart::Blair, fps);
            let end = rows.pop().map_or(0, |(at, _)| at);
            let last = end.saturating_sub(1);
            let count = rows.len();
            let voice =
                format!("\tVoice 1\n\tline\n\t1\n\t\tline\n\t\t0\n\t\t{last}\n\t\t1\n\t\t\tline 0 {last} {count}\n");
            let rows = lines(rows, &|at, name| format!("\t\t\t\t{at} {name}"));
            format!("lipsync version 1\n{sound}\n{fps}\n{end}\n1\n{voice}{rows}")
        }
    }
}

/// Lists each change of shape with its frame, counted from 0, and ends with a rest. A closure keeps a frame to itself.
fn changes(cues: &Cues, chart: Chart, fps: f64) -> Vec<(u64, &'static str)> {
    let mut rows: Vec<(u64, &str)> = Vec::new();
    let mut is_held = false;
    let frame_of = |seconds: f64| (seconds * fps).round() as u64;
    for cue in cues.list() {
        let name = chart.name(cue);
        let free_from = rows.last().map_or(0, |(at, _)| at + u64::from(is_held));
        let frame = frame_of(cue.start).max(free_from);
        rows.pop_if(|(at, _)| *at == frame);
        if rows.last().is_none_or(|(_, last)| *last != name) {
            rows.push((frame, name));
            is_held = cue.viseme.is_closure();
        }
    }
    let end = frame_of(cues.duration()).max(rows.last().map_or(0, |(at, _)| at + 1));
    rows.push((end, chart.name(&Cue::new(0.0, 0.0, Viseme::Sil))));
    rows
}
