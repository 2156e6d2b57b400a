//! The timeline's rows for a scene with dialogue: each speaker's waveform and visemes, and the camera's shots.

use super::Scale;
use super::lanes::{color_of, label};
use crate::editor::ui::theme::{AMBER, FAINT, TEXT};
use crate::editor::ui::{Command, Status};
use egui::{CursorIcon, Painter, Rect, Sense, Stroke, StrokeKind, Ui};
use indexmap::IndexMap;
use moonrig_core::scene::{Anchor, Line};
use moonrig_core::speech::{Cue, Viseme};

/// A line, the tick at which its sound began, and the last at which it was still going.
pub struct SpokenLine<'a> {
    line: &'a Line,
    began: f64,
    until: f64,
}

/// The shortest that a drag makes a viseme, in seconds.
const SHORTEST: f64 = 0.02;
/// A drag that starts within this many points of a viseme's end moves only that end.
const EDGE: f32 = 5.0;

/// A viseme that is being dragged.
pub(super) struct VisemeDrag {
    /// The id of its line's voice, and its index among the cues.
    cue: (u64, usize),
    /// Whether its start moves, and whether its end does.
    ends: [bool; 2],
    /// The points that the pointer has moved.
    moved: f32,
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

    /// Draws the line's visemes, with a bar under each correction.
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
        }
        for correction in &self.line.voice.lip_sync.corrections {
            painter.hline(span(correction).x_range(), row.bottom() - 1.0, Stroke::new(2.0, AMBER));
        }
    }
}

impl SpokenLine<'_> {
    /// Lets the visemes of a recording be dragged, or changed from a menu. Returns the correction once one is made.
    pub(super) fn correct(
        &self,
        ui: &Ui,
        row: Rect,
        (scale, rate): (&Scale, f64),
        drag: &mut Option<VisemeDrag>,
    ) -> Option<Command> {
        let (cues, audio) = (self.line.voice.lip_sync.cached_cues()?.list(), self.line.source.audio.as_deref()?);
        let span = |cue: &Cue| row.with_min_x(self.x(cue.start, scale, rate)).with_max_x(self.x(cue.end, scale, rate));
        let mut corrections = Vec::new();
        for (index, cue) in cues.iter().enumerate().filter(|(_, cue)| span(cue).intersect(row).width() > 0.0) {
            let (key, area) = ((self.line.voice.id, index), span(cue));
            let response = ui.interact(area.intersect(row), ui.scope_id().with(key), Sense::click_and_drag());
            if let Some(origin) = ui.input(|input| input.pointer.press_origin()).filter(|_| response.drag_started()) {
                let edge = EDGE.min(area.width() / 3.0);
                *drag = Some(VisemeDrag {
                    cue: key,
                    ends: [origin.x < area.right() - edge, origin.x > area.left() + edge],
                    moved: 0.0,
                });
            }
            if let Some(held) = drag.as_mut().filter(|held| held.cue == key) {
                held.moved = response.total_drag_delta().map_or(held.moved, |moved| moved.x);
                let dragged = shifted(cues, index, held.ends, scale.ticks_a_point() * f64::from(held.moved) / rate);
                ui.painter().rect_stroke(span(&dragged[0]), 0, Stroke::new(1.5, AMBER), StrokeKind::Inside);
                if drag.take_if(|_| !response.dragged()).is_some() && dragged[0] != *cue {
                    corrections = dragged;
                }
            }
            response.context_menu(|ui| {
                for viseme in Viseme::all()
                    .into_iter()
                    .filter(|viseme| ui.selectable_label(*viseme == cue.viseme, viseme.name()).clicked())
                {
                    corrections = vec![Cue::new(cue.start, cue.end, viseme)];
                }
            });
            let (name, phoneme) = (cue.viseme.name(), cue.phoneme.as_deref().unwrap_or_default());
            let hint = format!(
                "{:.2} {:.2} {name} {phoneme}\nDrag it or its ends, or right-click for another viseme",
                cue.start, cue.end
            );
            response.on_hover_cursor(CursorIcon::ResizeHorizontal).on_hover_text(hint);
        }
        let path = || moonrig_runtime::import::cues::corrections_path(&crate::environment::files(), audio);
        (!corrections.is_empty()).then(|| Command::Correct(path(), corrections))
    }
}

/// Returns a cue with some of its `ends` moved by `seconds`, and then its neighbours where they fill what it has left.
fn shifted(cues: &[Cue], index: usize, ends: [bool; 2], seconds: f64) -> Vec<Cue> {
    let old = &cues[index];
    let most = (old.end - old.start - SHORTEST).max(0.0);
    let seconds = (seconds * 100.0).round() / 100.0;
    let seconds = match ends {
        [true, false] => seconds.min(most).max(-old.start),
        [false, true] => seconds.max(-most),
        _ => seconds.max(-old.start),
    };
    let [start, end] =
        [(old.start, ends[0]), (old.end, ends[1])].map(|(time, moves)| time + seconds * f64::from(moves));
    let neighbour = |index: Option<usize>, start: f64, end: f64| {
        let cue = index.and_then(|index| cues.get(index)).cloned().unwrap_or(Cue::new(start, end, Viseme::Sil));
        (end > start + 1e-6).then_some(Cue { start, end, ..cue })
    };
    let before = neighbour(index.checked_sub(1), old.start, start.min(old.end));
    let after = neighbour(Some(index + 1), end.max(old.start), old.end);
    std::iter::once(Cue { start, end, ..old.clone() }).chain(before).chain(after).collect()
}

/// Colours a viseme by whether the lips are rounded, closed or open.
fn color(viseme: Viseme) -> egui::Color32 {
    let kinds = ["rounded", "closed", "open"];
    let kind = [viseme.is_rounded(), viseme.is_closure(), viseme.is_vowel()].iter().position(|is_it| *is_it);
    kind.map_or(FAINT.gamma_multiply(0.35), |kind| color_of(kinds[kind], &kinds))
}

/// One shot of the script's camera.
pub struct ShotSpan {
    /// Its first and last tick.
    ticks: [f64; 2],
    is_cut: bool,
    /// What it looks at.
    subject: String,
}

/// Lists the camera shots in view.
pub(super) fn shots_in_view(scale: &Scale, status: &Status) -> Vec<ShotSpan> {
    let mut shots: Vec<ShotSpan> = Vec::new();
    let mut last = None;
    for scene in (scale.first as u64..=scale.last.ceil() as u64).filter_map(|tick| status.history.at(tick)) {
        let tick = scene.tick as f64;
        let is_shot = scene.camera.shot.is_some() || scene.camera.is_moving();
        let view = scene.camera.view.map(|view| (scene.camera.id, view.cut_count));
        let before = std::mem::replace(&mut last, view);
        match (before, if is_shot { view } else { None }, shots.last_mut()) {
            (_, None, _) => {}
            (before, _, Some(shot)) if before == view => shot.ticks[1] = tick,
            (before, Some((_, cuts)), _) => {
                let subject = match scene.camera.shot.as_ref().map(|shot| &shot.target) {
                    Some(Anchor::Character(name, _)) => name.to_string(),
                    Some(Anchor::Joint(on, _) | Anchor::Socket(on, _)) => format!("{}'s {}", on.character, on.joint),
                    Some(Anchor::Point(_)) => "a point".into(),
                    None => "play".into(),
                };
                shots.push(ShotSpan {
                    ticks: [tick - 1.0, tick],
                    is_cut: before.is_none_or(|(_, earlier)| earlier != cuts),
                    subject,
                });
            }
        }
    }
    shots
}

pub fn draw_shots(shots: &[ShotSpan], painter: &Painter, row: Rect, scale: &Scale) {
    for ShotSpan { ticks: [from, to], is_cut, subject } in shots {
        let area = row.with_min_x(scale.x(*from) + 1.0).with_max_x(scale.x(*to));
        let name = if *is_cut { "cut" } else { "move" };
        painter.rect_filled(area, 2, color_of(name, &["cut", "move"]));
        label(&painter.with_clip_rect(area), row, area.left(), f32::MIN, &format!("{name} to {subject}"), TEXT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neighbour_fills_the_time_that_a_dragged_viseme_leaves() {
        let cues = [Cue::new(0.0, 0.25, Viseme::Aa), Cue::new(0.25, 0.5, Viseme::Pp), Cue::new(0.5, 1.0, Viseme::Ou)];
        assert_eq!(
            shifted(&cues, 1, [true; 2], 0.25),
            [Cue::new(0.5, 0.75, Viseme::Pp), Cue::new(0.25, 0.5, Viseme::Aa)]
        );
        assert_eq!(shifted(&cues, 1, [true, false], -9.0), [Cue::new(0.0, 0.5, Viseme::Pp)]);
        assert_eq!(
            shifted(&cues, 2, [false, true], -0.25),
            [Cue::new(0.5, 0.75, Viseme::Ou), Cue::new(0.75, 1.0, Viseme::Sil)]
        );
    }
}
