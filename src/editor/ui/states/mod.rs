//! The States tab: one state machine as a diagram that can be panned and zoomed.

mod layout;

use super::theme::{self, ACCENT, BACKGROUND, FAINT, GOOD, SKY, TEXT, WELL};
use super::why::machines::{self, Taken};
use super::{Command, Status};
use egui::{Color32, FontId, Painter, Pos2, Rect, RichText, Scene, Sense, Stroke, StrokeKind, Ui, vec2};
use layout::{Layout, MAX_SOURCES, Shape};
use moonrig_core::graph::StateMachine;
use moonrig_core::scene::Character;
use std::collections::BTreeSet;

/// Seconds that a transition stays lit.
const GLOW: f64 = 0.8;
const DIM: Color32 = Color32::from_rgb(88, 95, 114);
/// The most that a diagram is enlarged to fit the tab.
const MAX_FIT: f32 = 1.5;

#[derive(Default)]
pub struct States {
    chosen: usize,
    layout: Layout,
    /// The part of the diagram that shows, once the user has moved it.
    view: Option<Rect>,
    hovered: Option<usize>,
}

impl States {
    pub fn show(&mut self, ui: &mut Ui, character: &Character, status: &Status, commands: &mut Vec<Command>) {
        let sites = character.graph.machine_sites();
        if sites.is_empty() {
            return theme::nothing(ui, "No layer of this character has states.");
        }
        theme::controls(ui, |ui| {
            theme::choose(ui, &mut self.chosen, &sites.iter().map(machines::title).collect::<Vec<_>>());
            if ui.add_enabled(self.view.is_some(), egui::Button::new("Fit")).clicked() {
                self.view = None;
            }
            let hint =
                "Drag to pan, scroll to zoom, point at a state for its transitions, and click it to open its line";
            ui.add(egui::Label::new(RichText::new(hint).small().weak()).truncate());
        });
        let site = &sites[self.chosen];
        let shape = Shape::of(site.machine);
        if shape != self.layout.shape {
            (self.layout, self.view) = (Layout::of(shape), None);
        }
        let bounds = self.layout.bounds().expand(16.0);
        let fitted = Rect::from_center_size(bounds.center(), bounds.size().max(ui.available_size() / MAX_FIT));
        let mut view = self.view.unwrap_or(fitted);
        let (active, weights) = (machines::active_state(character, site), machines::weights(character, site));
        let taken = machines::last_taken(character, site, status);
        let scene = Scene::new().zoom_range(0.05..=4.0).scroll_zooms(true).show(ui, &mut view, |ui| {
            self.arrows(ui.painter(), site.machine, active, taken.as_ref());
            self.nodes(ui, site.machine, active, &weights, commands);
        });
        if scene.response.changed() {
            self.view = Some(view);
        }
    }

    fn arrows(&self, painter: &Painter, machine: &StateMachine, active: Option<usize>, taken: Option<&Taken>) {
        let mut pairs = BTreeSet::new();
        for exit in &machine.transitions {
            let is_common = exit.from_any || exit.from.iter().filter(|leaves| **leaves).count() > MAX_SOURCES;
            // Arrows out of many states would bury the rest, so they show only from the state that is pointed at.
            let sources =
                (0..exit.from.len()).filter(|&from| exit.from[from] && (!is_common || self.hovered == Some(from)));
            pairs.extend(sources.map(|from| (from, exit.to)));
        }
        let has_room = |from, to| from == to || !self.layout.is_layered() || self.layout.route(from, to).is_some();
        pairs.retain(|&(from, to)| {
            has_room(from, to) || [Some(from), Some(to)].contains(&self.hovered) || active == Some(from)
        });
        let stroke = |(from, to): (usize, usize)| match self.hovered {
            Some(hovered) if hovered == from => Stroke::new(2.0, TEXT),
            Some(hovered) if hovered == to => Stroke::new(1.6, theme::AMBER),
            None if active == Some(from) => Stroke::new(1.6, SKY),
            _ => Stroke::new(1.0, DIM),
        };
        let mut arrows: Vec<_> = pairs.into_iter().map(|pair| (pair, stroke(pair))).collect();
        arrows.sort_by(|a, b| a.1.width.total_cmp(&b.1.width));
        if let Some(taken) = taken.filter(|taken| taken.ago < GLOW) {
            arrows.push((
                (taken.from, taken.to),
                Stroke::new(3.0, GOOD.gamma_multiply(1.0 - (taken.ago / GLOW).powi(3) as f32)),
            ));
        }
        for ((from, to), stroke) in arrows {
            let [start, end] = [from, to].map(|state| self.layout.nodes[state]);
            if from == to {
                painter.circle_stroke(start.right_top() + vec2(-12.0, 0.0), 6.0, stroke);
            } else {
                arrow(
                    painter,
                    self.layout.route(from, to).unwrap_or_else(|| vec![rim(start, end), rim(end, start)]),
                    stroke,
                );
            }
        }
    }

    fn nodes(
        &mut self,
        ui: &Ui,
        machine: &StateMachine,
        active: Option<usize>,
        weights: &[f32],
        commands: &mut Vec<Command>,
    ) {
        self.hovered = None;
        let mut sources = vec![BTreeSet::new(); machine.states.len()];
        let mut badges = vec![None; machine.states.len()];
        for exit in &machine.transitions {
            sources[exit.to].extend((0..exit.from.len()).filter(|from| exit.from[*from]));
            if exit.from_any {
                badges[exit.to] = Some("any".to_owned());
            }
        }
        for (badge, sources) in badges.iter_mut().zip(sources).filter(|(_, sources)| sources.len() > MAX_SOURCES) {
            badge.get_or_insert(format!("from {}", sources.len()));
        }
        for (index, (state, &area)) in machine.states.iter().zip(&self.layout.nodes).enumerate() {
            node(ui, area, &state.name, weights[index], active == Some(index));
            if let Some(badge) = badges[index].take() {
                let plate =
                    Rect::from_min_size(area.left_top() + vec2(4.0, -9.0), vec2(10.0 + 6.0 * badge.len() as f32, 14.0));
                ui.painter().rect(plate, 5, BACKGROUND, Stroke::new(1.0, DIM), StrokeKind::Inside);
                label(ui, plate, &badge, 11.0, FAINT);
            }
            let response = ui.interact(area, ui.scope_id().with(index), Sense::click());
            self.hovered = self.hovered.or(response.hovered().then_some(index));
            if response.on_hover_text(format!("{} at {}", state.path, state.location.brief())).clicked() {
                commands
                    .push(Command::OpenInEditor(state.location.file.clone().into(), state.location.line.unwrap_or(1)));
            }
        }
    }
}

/// Draws a state, filled as far as its weight. During a fade the weight is written on it.
fn node(ui: &Ui, area: Rect, name: &str, weight: f32, is_active: bool) {
    let painter = ui.painter();
    let rounding = 6;
    painter.rect_filled(area, rounding, WELL);
    let filled = area.with_max_x(area.left() + area.width() * weight.min(1.0));
    painter.with_clip_rect(filled).rect_filled(area, rounding, ACCENT);
    let edge = if is_active { Stroke::new(1.5, SKY) } else { Stroke::new(1.0, DIM) };
    painter.rect_stroke(area, rounding, edge, StrokeKind::Inside);
    let ink = if is_active || weight > 0.0 { TEXT } else { TEXT.gamma_multiply(0.8) };
    let mut room = area.shrink2(vec2(5.0, 0.0));
    if (0.005..0.995).contains(&weight) {
        let (name_room, percent_room) = room.split_left_right_at_x(room.right() - 26.0);
        label(ui, percent_room, &format!("{:.0}%", 100.0 * weight), 11.0, TEXT);
        room = name_room;
    }
    label(ui, room, name, 14.0, ink);
}

/// Writes text in the middle of an area. Its glyphs are made at the size that the zoom gives them, so they stay sharp.
fn label(ui: &Ui, area: Rect, text: &str, size: f32, ink: Color32) {
    let to_screen = ui.ctx().layer_transform_to_global(ui.layer_id()).unwrap_or_default();
    let area = to_screen * area;
    let font = FontId::proportional((size * to_screen.scaling).round().max(1.0));
    let mut job = egui::text::LayoutJob::simple_singleline(text.into(), font, ink);
    job.wrap = egui::text::TextWrapping::truncate_at_width(area.width());
    let text = ui.painter().layout_job(job);
    let mut shape = egui::Shape::galley(area.center() - text.size() / 2.0, text, ink);
    shape.transform(to_screen.inverse());
    ui.painter().add(shape);
}

/// Returns where the straight line to another state leaves a state's box.
fn rim(node: Rect, other: Rect) -> Pos2 {
    let way = other.center() - node.center();
    node.center() + way * (node.size() / 2.0 / way.abs()).min_elem()
}

/// Draws a smooth arrow along some points.
fn arrow(painter: &Painter, mut points: Vec<Pos2>, stroke: Stroke) {
    // Each round of Chaikin's algorithm cuts every corner.
    for _ in 0..3 {
        let cut = points.array_windows().flat_map(|[a, b]| [a.lerp(*b, 0.25), a.lerp(*b, 0.75)]);
        points = points.first().copied().into_iter().chain(cut).chain(points.last().copied()).collect();
    }
    let [.., before, tip] = points[..] else { return };
    let (along, size) = ((tip - before).normalized(), 6.0 + 1.5 * stroke.width);
    let (base, wing) = (tip - along * size, along.rot90() * size * 0.4);
    painter.line(points, stroke);
    painter.add(egui::Shape::convex_polygon(vec![tip, base - wing, base + wing], stroke.color, Stroke::NONE));
}
