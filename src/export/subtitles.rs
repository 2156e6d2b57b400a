//! A scene's subtitles, as SRT or WebVTT.

use moonrig_core::scene::Scene;
use std::sync::Arc;

/// The most letters in a row, before a caption is broken into two.
const ROW: usize = 42;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Srt,
    WebVtt,
}

struct Caption {
    /// The line's id.
    line: u64,
    speaker: Arc<str>,
    text: Arc<str>,
    /// When it starts and ends, in the scene's seconds.
    span: [f64; 2],
}

/// Gathers the captions of what characters say.
#[derive(Default)]
pub struct Subtitles {
    captions: Vec<Caption>,
    /// The lines that were being said in the last tick.
    playing: Vec<u64>,
}

impl Subtitles {
    /// Adds what happened in the latest tick. Call it after each.
    pub fn note(&mut self, scene: &Scene) {
        let said: Vec<_> =
            scene.voices.lines.iter().filter_map(|line| Some((line.speaker.as_ref()?, &line.voice))).collect();
        // A line that is cut off takes its captions with it.
        for over in self.playing.iter().filter(|id| said.iter().all(|(_, voice)| voice.id != **id)) {
            for caption in self.captions.iter_mut().rev().take_while(|caption| caption.line >= *over) {
                if caption.line == *over {
                    caption.span[1] = caption.span[1].min(scene.time());
                }
            }
        }
        for (speaker, voice) in said.iter().filter(|(_, voice)| !self.playing.contains(&voice.id)) {
            let began = scene.time() - voice.position;
            self.captions.extend(voice.timing().captions.iter().map(|timed| Caption {
                line: voice.id,
                speaker: (*speaker).clone(),
                text: timed.text.clone(),
                span: [began + timed.start, began + timed.end],
            }));
        }
        self.playing = said.iter().map(|(_, voice)| voice.id).collect();
    }

    pub fn write(mut self, format: Format) -> String {
        self.captions.retain(|caption| caption.span[1] > caption.span[0] + 1e-3);
        self.captions.sort_by(|a, b| a.span[0].total_cmp(&b.span[0]));
        let block = |(caption, number): (&Caption, usize)| {
            let [start, end] =
                caption.span.map(|seconds| timestamp(seconds, if format == Format::Srt { ',' } else { '.' }));
            let text = match format {
                // SRT has no escapes, and its players take these signs for markup.
                Format::Srt => {
                    in_rows(&caption.text).replace("-->", "→").replace('<', "‹").replace('{', "(").replace('}', ")")
                }
                Format::WebVtt => format!(
                    "<v {}>{}",
                    escaped(&caption.speaker.replace(char::is_control, " ")),
                    escaped(&in_rows(&caption.text))
                ),
            };
            format!("{number}\n{start} --> {end}\n{text}\n\n")
        };
        let heading = if format == Format::Srt { "" } else { "WEBVTT\n\n" };
        std::iter::once(heading.to_owned()).chain(self.captions.iter().zip(1..).map(block)).collect()
    }
}

fn timestamp(seconds: f64, point: char) -> String {
    let millis = (seconds * 1000.0).round() as u64;
    format!(
        "{:02}:{:02}:{:02}{point}{:03}",
        millis / 3_600_000,
        millis / 60_000 % 60,
        millis / 1000 % 60,
        millis % 1000
    )
}

/// Breaks a long caption at the space nearest to its middle.
fn in_rows(text: &str) -> String {
    let middle = text.match_indices(' ').map(|(at, _)| at).min_by_key(|at| at.abs_diff(text.len() / 2));
    middle
        .filter(|_| text.chars().count() > ROW)
        .map_or_else(|| text.into(), |at| format!("{}\n{}", &text[..at], &text[at + 1..]))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
