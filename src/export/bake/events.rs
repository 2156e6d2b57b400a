//! The side file of a bake: what happened when. Importers drop such things from a clip.

use crate::export::trace::{EventLine, event_line};
use moonrig_core::graph::EventKind;
use moonrig_core::math::rounded;
use moonrig_core::scene::Scene;
use serde::Serialize;
use serde_json::{Value, json};
use std::ops::Range;

const FORMAT: &str = "moonrig events";
const VERSION: u32 = 1;
/// Seconds. Sums of ticks are not exact.
const SLACK: f64 = 1e-6;

const KEYS: [&str; 9] = ["format", "version", "character", "start", "duration", "events", "states", "sounds", "cuts"];

/// Times are seconds of the clip.
#[derive(Serialize)]
pub struct EventsFile {
    format: &'static str,
    version: u32,
    character: String,
    /// The scene's seconds at the clip's start.
    start: f64,
    duration: f64,
    events: Vec<Value>,
    states: Vec<Value>,
    sounds: Vec<Value>,
    cuts: Vec<f64>,
    #[serde(skip)]
    last_voice: u64,
    #[serde(skip)]
    last_cut: Option<u32>,
}

impl EventsFile {
    /// `span` is in the scene's seconds.
    pub fn new(character: &str, span: Range<f64>) -> Self {
        let (events, states, sounds, cuts, last_voice, last_cut) = Default::default();
        let (format, character, start, duration) = (FORMAT, character.into(), span.start, span.end - span.start);
        Self {
            format,
            version: VERSION,
            character,
            start,
            duration,
            events,
            states,
            sounds,
            cuts,
            last_voice,
            last_cut,
        }
    }

    /// After each tick.
    pub fn note(&mut self, scene: &Scene, script: &std::path::Path) {
        let (start, duration) = (self.start, self.duration);
        // The end belongs to what follows, so that a loop has each event once.
        let within =
            |time: f64| (-SLACK..duration - SLACK).contains(&(time - start)).then(|| rounded((time - start).max(0.0)));
        for event in scene.characters.get(&*self.character).iter().flat_map(|character| &character.events) {
            let Some(time) = within(event.time) else { continue };
            match &event.kind {
                EventKind::Entered { state } => {
                    self.states.push(json!({"time": time, "layer": *event.layer, "state": **state}))
                }
                EventKind::Crash { part, surface, speed, .. } => self.events.push(
                    json!({"name": *event.name, "time": time, "part": part, "surface": **surface, "speed": speed}),
                ),
                _ => self.events.extend(event_line(event).map(|line| json!(EventLine { time, ..line }))),
            }
        }
        for line in scene.voices.lines.iter().filter(|line| line.voice.id > self.last_voice) {
            let (time, length) = (scene.time() - line.voice.position - start, line.voice.sound.duration());
            if time < duration - SLACK && time + length > 0.0 {
                self.sounds.push(json!({
                    "time": rounded(time), "duration": length, "volume": line.voice.volume, "speaker": line.speaker.as_deref(),
                    "file": line.source.audio.as_ref().map(|path| crate::export::relative(path, script)), "text": line.voice.wording.text.as_deref(),
                    "placeholder": line.voice.sound.plan().is_some(),
                }));
            }
        }
        let cut = scene.camera.view.map(|view| view.cuts);
        self.cuts.extend(within(scene.time()).filter(|_| self.last_cut.is_some() && cut != self.last_cut));
        (self.last_voice, self.last_cut) = (scene.voices.started, cut);
    }

    /// Its last field is a checksum of the others, so that an edit can be told.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Sealed<'a> {
            #[serde(flatten)]
            fields: &'a EventsFile,
            checksum: String,
        }
        let fields = serde_json::from_str(&crate::export::pretty(self)).unwrap_or_default();
        crate::export::pretty(&Sealed { fields: self, checksum: checksum_of(&fields) })
    }

    /// Whether an events file holds what moonrig wrote, however it has been laid out since. One with no checksum goes by its format and its keys.
    pub fn is_unchanged(bytes: &[u8]) -> bool {
        let Ok(Value::Object(mut fields)) = serde_json::from_slice(bytes) else { return false };
        let checksum = fields.remove("checksum");
        let (is_plain, fields) = (fields.keys().all(|key| KEYS.contains(&&**key)), Value::Object(fields));
        fields["format"] == FORMAT && checksum.map_or(is_plain, |checksum| checksum == checksum_of(&fields))
    }
}

fn checksum_of(fields: &Value) -> String {
    crate::save::checksum(fields.to_string().as_bytes())
}
