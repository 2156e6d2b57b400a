//! The timeline's rows: states with their weights, contacts, events and parameters.

use super::{Scale, Timeline, speech};
use crate::analysis::soles;
use crate::editor::ui::theme::{AMBER, FAINT, GOOD, TEXT, WELL};
use crate::editor::ui::{Command, Status};
use egui::ecolor::Hsva;
use egui::{Align2, Color32, FontId, Painter, Rect, ScrollArea, Sense, Shape, Stroke, Ui, UiBuilder, pos2, vec2};
use moonrig_core::expr::Value;
use moonrig_core::graph::{Event, EventKind, Layer, WindowEdge};
use moonrig_core::scene::Character;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// The least and the greatest height of a lane, in points. Between them the lanes fill the tab.
const HEIGHTS: [f32; 2] = [17.0, 48.0];
/// The least width of one sample of the history, in points.
const SAMPLE_WIDTH: f64 = 2.0;
const MAX_SPEAKERS: usize = 4;

struct Lanes<'a> {
    scale: &'a Scale,
    /// The character at about every second point across, each with the span of X that it stands for.
    samples: Vec<(egui::Rangef, &'a Character)>,
    height: f32,
    hidden: &'a BTreeSet<String>,
    /// The names of the rows so far, whether or not they show.
    names: RefCell<Vec<String>>,
}

impl Timeline {
    pub(super) fn lanes(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        scale: &Scale,
        (status, name): (&Status, &str),
        commands: &mut Vec<Command>,
    ) {
        let Some(character) = status.scene.characters.get(name) else { return };
        let stride = (SAMPLE_WIDTH * scale.ticks_a_point()).ceil().max(1.0) as u64;
        let ticks = status.history.of(name, scale.first as u64..=scale.last.ceil() as u64);
        let span = |tick: u64| egui::Rangef::new(scale.x(tick as f64 - stride as f64), scale.x(tick as f64));
        let samples = ticks.clone().filter(|(tick, _)| tick % stride == 0).map(|(tick, shown)| (span(tick), shown));
        let shown = self.rows.iter().filter(|row| !self.hidden_rows.contains(*row)).count();
        let height = (area.height() / shown as f32 - 1.0).floor().clamp(HEIGHTS[0], HEIGHTS[1]);
        let lanes =
            Lanes { scale, samples: samples.collect(), height, hidden: &self.hidden_rows, names: RefCell::default() };
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area));
        ui.spacing_mut().item_spacing.y = 1.0;
        // The wheel zooms and a drag scrubs, so only the bar scrolls.
        let rows = ScrollArea::vertical()
            .scroll_source(egui::containers::scroll_area::ScrollSource::SCROLL_BAR)
            .min_scrolled_height(0.0);
        rows.auto_shrink(false).show(&mut ui, |ui| {
            let shots = speech::shots_in_view(scale, status);
            let rate = status.scene.rate;
            if !shots.is_empty() {
                lanes.row(ui, "camera", |painter, row| speech::draw_shots(&shots, painter, row, scale));
            }
            let mut speakers = speech::lines_in_view(scale, status);
            speakers.sort_by_key(|speaker, _| *speaker != name);
            for (speaker, lines) in speakers.iter().take(MAX_SPEAKERS) {
                lanes.row(ui, &format!("{speaker} says"), |painter, row| {
                    for spoken in lines {
                        spoken.draw_sound(painter, row, scale, rate);
                    }
                });
                if lines.iter().any(speech::SpokenLine::has_cues) {
                    let row = lanes.row(ui, "visemes", |painter, row| {
                        for spoken in lines {
                            spoken.draw_cues(painter, row, scale, rate);
                        }
                    });
                    for (row, spoken) in row.into_iter().flat_map(|row| lines.iter().map(move |spoken| (row, spoken))) {
                        commands.extend(spoken.correct(ui, row, (scale, rate), &mut self.viseme));
                    }
                }
            }
            for layer in character.graph.declared() {
                lanes.row(ui, &layer.name, |painter, row| lanes.layer(painter, row, layer));
            }

            let events = ticks.flat_map(|(_, shown)| &shown.events);
            lanes.row(ui, "events", |painter, row| lanes.events(painter, row, events, status.scene.rate));
            lanes.row(ui, "faults", |painter, row| {
                self.pops.measure(scale, status, name);
                self.pops.draw(painter, row, scale, status);
            });
            lanes.row(ui, "contacts", |painter, row| lanes.contacts(painter, row));
            for (index, def) in
                character.params.defs().iter().enumerate().filter(|(_, def)| def.trigger_buffer.is_none())
            {
                lanes.row(ui, &def.name, |painter, row| lanes.param(painter, row, index, &def.name));
            }
        });
        self.rows = lanes.names.into_inner();
    }
}

/// Picks a name's colour. A layer's `states` lie well apart round the colour wheel, and any other name has a fixed
/// colour too.
pub(super) fn color_of(name: &str, states: &[&str]) -> Color32 {
    let index = states.iter().position(|state| *state == name).unwrap_or_else(|| name.bytes().map(usize::from).sum());
    Hsva::new((0.6 + index as f32 * 0.382) % 1.0, 0.75, 0.26, 1.0).into()
}

/// Writes at `x` unless that would cover the last label, and returns where the next may start.
pub(super) fn label(painter: &Painter, row: Rect, x: f32, free_from: f32, text: &str, color: Color32) -> f32 {
    if x < free_from {
        return free_from;
    }
    painter
        .text(
            pos2(x.max(row.left()) + 4.0, row.center().y),
            Align2::LEFT_CENTER,
            text,
            FontId::proportional(12.0),
            color,
        )
        .right()
        + 2.0
}

impl Lanes<'_> {
    /// Draws a row unless it is hidden, and returns its track if that is in view.
    fn row(&self, ui: &mut Ui, name: &str, draw: impl FnOnce(&Painter, Rect)) -> Option<Rect> {
        self.names.borrow_mut().push(name.into());
        if self.hidden.contains(name) {
            return None;
        }
        let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), self.height), Sense::empty());
        let title = row.with_max_x(self.scale.track.left() - 4.0);
        let track = row.with_min_x(self.scale.track.left());
        ui.is_rect_visible(row).then(|| {
            label(&ui.painter_at(title), title, title.left() - 4.0, f32::MIN, name, FAINT);
            draw(&ui.painter_at(track), track);
            track
        })
    }

    /// Draws a layer's states, or its clips where it has none, each as high as its weight.
    fn layer(&self, painter: &Painter, row: Rect, def: &Layer) {
        let layer = &*def.name;
        let machines = def.motion.machines();
        let known: Vec<&str> = machines.iter().flat_map(|machine| &machine.states).map(|state| &*state.path).collect();
        let mut mesh = egui::Mesh::default();
        let mut starts = Vec::new();
        let mut last = None;
        for (span, shown) in &self.samples {
            let Some(view) = shown.graph.views().find(|view| *view.name == *layer) else { continue };
            let is_inner = |(name, _): &&(std::sync::Arc<str>, f32)| {
                !view
                    .states
                    .iter()
                    .any(|(other, _)| other.strip_prefix(&**name).is_some_and(|rest| rest.starts_with('/')))
            };
            let states = view.states.iter().filter(is_inner).map(|(name, weight)| (name, *weight));
            let clips = view.clips.iter().map(|(name, weight, _)| (name, *weight));
            let parts: Vec<_> = if view.states.is_empty() { clips.collect() } else { states.collect() };
            let mut bottom = row.bottom();
            for (name, weight) in &parts {
                let top = bottom - row.height() * weight * view.weight.min(1.0);
                mesh.add_colored_rect(Rect::from_x_y_ranges(*span, top..=bottom), color_of(name, &known));
                bottom = top;
            }
            let heaviest = parts.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| *name);
            let leader = shown.graph.active_state(view.id).or(heaviest).cloned();
            if let Some(name) = leader
                && last.as_ref() != Some(&name)
            {
                starts.push((span.min, name.clone()));
                last = Some(name);
            }
        }
        painter.add(mesh);
        for (index, (x, name)) in starts.iter().enumerate() {
            let room = row.with_max_x(starts.get(index + 1).map_or(row.right(), |next| next.0 - 2.0));
            label(&painter.with_clip_rect(room), row, *x, f32::MIN, name, TEXT);
        }
    }

    fn contacts(&self, painter: &Painter, row: Rect) {
        let mut mesh = egui::Mesh::default();
        for (span, shown) in &self.samples {
            let feet: Vec<bool> = soles(shown).map(|sole| sole.is_down).collect();
            let height = row.height() / feet.len() as f32;
            for index in (0..feet.len()).filter(|&index| feet[index]) {
                let top = row.top() + height * index as f32;
                let color = [Color32::from_rgb(90, 150, 225), Color32::from_rgb(225, 145, 75)][index % 2];
                mesh.add_colored_rect(Rect::from_x_y_ranges(*span, top + 0.2 * height..=top + 0.8 * height), color);
            }
        }
        painter.add(mesh);
    }

    fn events<'e>(&self, painter: &Painter, row: Rect, events: impl Iterator<Item = &'e Event>, rate: f64) {
        let mut free_from = f32::MIN;
        let mut unused = Vec::new();
        for event in events {
            let (text, color) = match &event.kind {
                EventKind::Clip { foot: Some(_), .. } | EventKind::Clip { edge: Some(WindowEdge::Close(_)), .. } => {
                    (String::new(), FAINT)
                }
                EventKind::Clip { .. } | EventKind::Crash { .. } | EventKind::Footing { .. } | EventKind::Cue => {
                    (event.name.to_string(), GOOD)
                }
                EventKind::Expired { trigger } => {
                    unused.push((self.scale.x(event.time * rate), trigger));
                    continue;
                }
                _ => continue,
            };
            let x = self.scale.x(event.time * rate);
            painter.vline(x, row.y_range().shrink(if text.is_empty() { 5.0 } else { 1.0 }), Stroke::new(1.5, color));
            free_from = if text.is_empty() { free_from } else { label(painter, row, x, free_from, &text, color) };
        }
        // Triggers that expired unused are what one looks for, so they are drawn over the rest.
        for (x, trigger) in unused {
            let words = painter.layout_no_wrap(format!("{trigger} unused"), FontId::proportional(12.0), AMBER);
            painter.rect_filled(row.with_min_x(x).with_max_x(x + words.size().x + 8.0), 0, WELL);
            painter.vline(x, row.y_range(), Stroke::new(1.5, AMBER));
            painter.galley(pos2(x + 4.0, row.center().y - words.size().y / 2.0), words, AMBER);
        }
    }

    /// Draws a parameter as a curve, scaled to its range in view. A string is written where it changes.
    fn param(&self, painter: &Painter, row: Rect, index: usize, name: &str) {
        let mut points = Vec::new();
        let mut last = None;
        let mut free_from = f32::MIN;
        for (span, shown) in &self.samples {
            let is_same = shown.params.defs().get(index).is_some_and(|def| *def.name == *name);
            let Some(index) = is_same.then_some(index).or_else(|| shown.params.find(name).ok()) else { continue };
            match &shown.params.values()[index] {
                Value::Number(number) => points.push((span.max, *number)),
                Value::Bool(boolean) => points.push((span.max, f64::from(*boolean))),
                Value::Vector(vector) => points.push((span.max, vector.length())),
                Value::Text(text) if last.replace(text) != Some(text) => {
                    free_from = label(painter, row, span.min, free_from, text, TEXT)
                }
                Value::Text(_) => {}
            }
        }
        let (low, high) =
            points.iter().fold((0.0f64, 1e-9f64), |(low, high), (_, value)| (low.min(*value), high.max(*value)));
        let to_screen = |(x, value): (f32, f64)| {
            pos2(x, row.bottom() - 2.0 - (row.height() - 4.0) * ((value - low) / (high - low)) as f32)
        };
        painter
            .add(Shape::line(points.into_iter().map(to_screen).collect(), Stroke::new(1.2, TEXT.gamma_multiply(0.7))));
    }
}
