//! The events file beside a bake: its events, states, sounds and camera cuts, which importers drop from a clip.

use crate::export::trace::{EventLine, event_line};
use moonrig_core::graph::EventKind;
use moonrig_core::math::rounded;
use moonrig_core::scene::Scene;
use serde::Serialize;
use serde_json::{Value, json};
use std::ops::Range;

const FORMAT: &str = "moonrig events";
const VERSION: u32 = 1;
/// The tolerance on times, in seconds, since sums of ticks are not exact.
const SLACK: f64 = 1e-6;

const KEYS: [&str; 9] = ["format", "version", "character", "start", "duration", "events", "states", "sounds", "cuts"];

/// The contents of an events file. Times are in seconds from the clip's start.
#[derive(Serialize)]
pub struct EventsFile {
    format: &'static str,
    version: u32,
    /// It is `None` for a whole scene, whose events and states each name their own.
    character: Option<String>,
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
    /// Starts an empty file for `span`, which is in scene seconds.
    pub fn new(character: Option<&str>, span: Range<f64>) -> Self {
        Self {
            format: FORMAT,
            version: VERSION,
            character: character.map(Into::into),
            start: span.start,
            duration: span.end - span.start,
            events: Vec::new(),
            states: Vec::new(),
            sounds: Vec::new(),
            cuts: Vec::new(),
            last_voice: 0,
            last_cut: None,
        }
    }

    /// Adds what happened in the latest tick. Call it after each.
    pub fn note(&mut self, scene: &Scene, script: &std::path::Path) {
        let start = self.start;
        let duration = self.duration;
        // The end belongs to what follows, so that a loop has each event once.
        let within =
            |time: f64| (-SLACK..duration - SLACK).contains(&(time - start)).then(|| rounded((time - start).max(0.0)));
        let baked =
            scene.characters.values().filter(|it| self.character.as_ref().is_none_or(|name| **name == *it.name));
        for (character, event) in baked.flat_map(|character| character.events.iter().map(move |it| (character, it))) {
            let Some(time) = within(event.time) else { continue };
            let counts = [self.events.len(), self.states.len()];
            match &event.kind {
                EventKind::Entered { state } => {
                    self.states.push(json!({"time": time, "layer": *event.layer, "state": **state}))
                }
                EventKind::Crash { part, surface, speed, .. } => self.events.push(
                    json!({"name": *event.name, "time": time, "part": part, "surface": **surface, "speed": speed}),
                ),
                EventKind::Footing { surface, speed } => self
                    .events
                    .push(json!({"name": *event.name, "time": time, "surface": surface.as_deref(), "speed": speed})),
                EventKind::Cue => self.events.push(json!({"name": *event.name, "time": time})),
                _ => self.events.extend(event_line(event).map(|line| json!(EventLine { time, ..line }))),
            }
            let added = self.events[counts[0]..].iter_mut().chain(&mut self.states[counts[1]..]);
            for entry in added.filter(|_| self.character.is_none()) {
                entry["character"] = (*character.name).into();
            }
        }
        for line in scene.voices.lines.iter().filter(|line| line.voice.id > self.last_voice) {
            let time = scene.time() - line.voice.position - start;
            let length = line.voice.sound.duration();
            if time < duration - SLACK && time + length > 0.0 {
                self.sounds.push(json!({
                    "time": rounded(time), "duration": length, "volume": line.voice.volume, "speaker": line.speaker.as_deref(),
                    "file": line.source.audio.as_ref().map(|path| crate::export::relative(path, script)), "text": line.voice.lip_sync.text(),
                    "placeholder": line.voice.sound.plan().is_some(),
                }));
            }
        }
        let cut = scene.camera.view.map(|view| view.cut_count);
        if self.last_cut.is_some() && cut != self.last_cut {
            self.cuts.extend(within(scene.time()));
        }
        self.last_voice = scene.voices.started;
        self.last_cut = cut;
    }

    /// Formats the file. Its last field is a checksum of the others, so that an edit can be detected.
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

    /// Whether an events file holds what moonrig wrote, however it has been laid out since. One with no checksum goes
    /// by its format and its keys.
    pub fn is_unchanged(bytes: &[u8]) -> bool {
        let Ok(Value::Object(mut fields)) = serde_json::from_slice(bytes) else { return false };
        let checksum = fields.remove("checksum");
        let is_plain = fields.keys().all(|key| KEYS.contains(&&**key));
        let fields = Value::Object(fields);
        fields["format"] == FORMAT && checksum.map_or(is_plain, |checksum| checksum == checksum_of(&fields))
    }
}

fn checksum_of(fields: &Value) -> String {
    crate::save::checksum(fields.to_string().as_bytes())
}
