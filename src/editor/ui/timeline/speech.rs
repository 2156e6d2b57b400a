//! The timeline's rows for a scene with dialogue: each speaker's waveform and visemes, and the camera's shots.

use super::Scale;
use super::lanes::{color_of, label};
use crate::editor::ui::Status;
use crate::editor::ui::theme::{AMBER, FAINT, TEXT};
use egui::{Painter, Rect, Stroke};
use indexmap::IndexMap;
use moonrig_core::scene::Line;
use moonrig_core::speech::{Cue, Viseme};

/// A line, the tick at which its sound began, and the last at which it was still going.
pub struct SpokenLine<'a> {
    line: &'a Line,
    began: f64,
    until: f64,
}

/// Collects the lines that are in view, by speaker.
pub(super) fn lines_in_view<'a>(scale: &Scale, status: &Status<'a>) -> IndexMap<&'a str, Vec<SpokenLine<'a>>> {
    let mut speakers: IndexMap<&str, Vec<SpokenLine>> = IndexMap::new();
    for scene in (scale.first as u64..=scale.last.ceil() as u64).filter_map(|tick| status.history.at(tick)) {
        for (speaker, line) in scene.voices.lines.iter().filter_map(|line| Some((line.speaker.as_deref()?, line))) {
            let lines = speakers.entry(speaker).or_default();
            let until = scene.tick as f64;
            lines.pop_if(|spoken| spoken.line.voice.id == line.voice.id);
            lines.push(SpokenLine { line, began: until - line.voice.position * scene.rate, until });
        }
    }
    speakers
}

impl SpokenLine<'_> {
    fn x(&self, seconds: f64, scale: &Scale, rate: f64) -> f32 {
        scale.x((self.began + seconds * rate).min(self.until + 1.0))
    }

    fn seconds(&self, x: f32, scale: &Scale, rate: f64) -> f64 {
        (scale.first + scale.ticks_a_point() * f64::from(x - scale.track.left()) - self.began) / rate
    }

    /// Draws the line's waveform. A placeholder is faint, and shows how open the mouth is.
    pub(super) fn draw_sound(&self, painter: &Painter, row: Rect, scale: &Scale, rate: f64) {
        /// Samples looked at for each point across.
        const LOOKS: u32 = 48;
        let sound = &self.line.voice.sound;
        let mut mesh = egui::Mesh::default();
        let (from, to) =
            (self.x(0.0, scale, rate).max(row.left()), self.x(f64::INFINITY, scale, rate).min(row.right()));
        for x in (from as i32..to as i32).map(|x| x as f32) {
            let looks = (0..LOOKS).map(|look| self.seconds(x + look as f32 / LOOKS as f32, scale, rate));
            let peak =
                || looks.map(|time| sound.frame((time * sound.rate()) as i64)[0].abs()).fold(0.0, f32::max).sqrt();
            let height = sound.plan().map_or_else(peak, |plan| plan.openness(self.seconds(x, scale, rate)));
            let bar = Rect::from_center_size(
                egui::pos2(x + 0.5, row.center().y),
                egui::vec2(1.0, (height * row.height()).max(1.0)),
            );
            mesh.add_colored_rect(
                bar,
                if sound.plan().is_some() { FAINT.gamma_multiply(0.6) } else { TEXT.gamma_multiply(0.75) },
            );
        }
        painter.add(mesh);
    }

    pub fn has_cues(&self) -> bool {
        self.line.voice.lip_sync.cached_cues().is_some()
    }

    /// Draws the line's visemes, with a bar under each correction. Pointing at one gives it as a line of a corrections
    /// file.
    pub(super) fn draw_cues(&self, painter: &Painter, row: Rect, scale: &Scale, rate: f64) {
        let Some(cues) = self.line.voice.lip_sync.cached_cues() else { return };
        let x = |seconds| self.x(seconds, scale, rate);
        let span = |cue: &Cue| row.with_min_x(x(cue.start)).with_max_x(x(cue.end));
        let in_view = cues.list()[cues.index_at(self.seconds(row.left(), scale, rate))..].iter();
        for cue in in_view.take_while(|cue| x(cue.start) < row.right().min(x(f64::INFINITY))) {
            let area = span(cue);
            let name = cue.viseme.name();
            if cue.viseme != Viseme::Sil {
                painter.rect_filled(area.with_max_x(area.right() - 1.0), 0, color(cue.viseme));
                if area.width() > 4.0 + 8.0 * name.len() as f32 {
                    label(painter, row, area.left(), f32::MIN, name, TEXT);
                }
            }
            if painter.ctx().rect_contains_pointer(painter.layer_id(), area.intersect(painter.clip_rect())) {
                let text =
                    format!("{:.2} {:.2} {name} {}", cue.start, cue.end, cue.phoneme.as_deref().unwrap_or_default());
                let file =
                    self.line.source.audio.as_deref().map(|audio| {
                        moonrig_runtime::import::cues::corrections_path(&crate::environment::files(), audio)
                    });
                let hint = file.map(|file| format!("\nCorrections go in {}", file.display())).unwrap_or_default();
                let tip = egui::Tooltip::always_open(
                    painter.ctx().clone(),
                    painter.layer_id(),
                    egui::Id::unique("cue"),
                    egui::PopupAnchor::Pointer,
                );
                tip.gap(12.0).show(|ui| ui.label(text + &hint));
            }
        }
        for correction in &self.line.voice.lip_sync.corrections {
            painter.hline(span(correction).x_range(), row.bottom() - 1.0, Stroke::new(2.0, AMBER));
        }
    }
}

/// Colours a viseme by whether the lips are rounded, closed or open.
fn color(viseme: Viseme) -> egui::Color32 {
    let kinds = ["rounded", "closed", "open"];
    let kind = [viseme.is_rounded(), viseme.is_closure(), viseme.is_vowel()].iter().position(|is_it| *is_it);
    kind.map_or(FAINT.gamma_multiply(0.35), |kind| color_of(kinds[kind], &kinds))
}

/// Lists the camera shots in view: the first and last tick of each, and whether it began with a cut.
pub(super) fn shots_in_view(scale: &Scale, status: &Status) -> Vec<([f64; 2], bool)> {
    let mut shots: Vec<([f64; 2], bool)> = Vec::new();
    let mut last = None;
    for scene in (scale.first as u64..=scale.last.ceil() as u64).filter_map(|tick| status.history.at(tick)) {
        let tick = scene.tick as f64;
        let is_shot = scene.camera.shot.is_some() || scene.camera.is_moving();
        let view = scene.camera.view.map(|view| (scene.camera.id, view.cut_count));
        let before = std::mem::replace(&mut last, view);
        match (before, if is_shot { view } else { None }, shots.last_mut()) {
            (_, None, _) => {}
            (before, _, Some((ticks, _))) if before == view => ticks[1] = tick,
            (before, Some((_, cuts)), _) => {
                shots.push(([tick - 1.0, tick], before.is_none_or(|(_, earlier)| earlier != cuts)))
            }
        }
    }
    shots
}

pub fn draw_shots(shots: &[([f64; 2], bool)], painter: &Painter, row: Rect, scale: &Scale) {
    for ([from, to], is_cut) in shots {
        let area = row.with_min_x(scale.x(*from) + 1.0).with_max_x(scale.x(*to));
        let name = if *is_cut { "cut" } else { "move" };
        painter.rect_filled(area, 2, color_of(name, &["cut", "move"]));
        label(&painter.with_clip_rect(area), row, area.left(), f32::MIN, name, TEXT);
    }
}
