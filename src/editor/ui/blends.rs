//! The Blends tab: a blend space with its points and their weights. The blend position and each point can be dragged.

use super::theme::{self, ACCENT, AMBER, FAINT, SKY, TEXT, WELL};
use super::{Command, Status};
use crate::editor::script::{Declaration, Node, Number};
use egui::emath::RectTransform;
use egui::{Align2, FontId, Pos2, Rect, RichText, Sense, Stroke, Ui, Vec2, pos2, vec2};
use glam::DVec2;
use moonrig_core::expr::{Formula, Value};
use moonrig_core::graph::{BlendSpace, BlendSpaceKind, Motion};
use moonrig_core::math::rounded;
use moonrig_core::scene::{Character, Edit, Input};

/// The width of what a drag takes hold of, in points.
const GRIP: f32 = 18.0;

#[derive(Default)]
pub struct Blends {
    chosen: usize,
    /// The part of the space that shows. It holds during a drag, or it would run from the pointer.
    extent: Option<Rect>,
    /// The coordinates of the point that is being dragged.
    held: Option<Vec<Number>>,
}

/// A blend space, with its layer's name and a title.
struct Site<'a> {
    layer: &'a str,
    title: String,
    space: &'a BlendSpace,
}

impl Blends {
    pub fn show(&mut self, ui: &mut Ui, character: &Character, status: &Status, commands: &mut Vec<Command>) {
        let mut sites = Vec::new();
        for layer in character.graph.declared() {
            find_sites(&layer.name, layer.name.to_string(), &layer.motion, &mut sites);
        }
        if sites.is_empty() {
            return theme::nothing(ui, "No layer of this character has a blend space.");
        }
        theme::controls(ui, |ui| {
            theme::choose(ui, &mut self.chosen, &sites.iter().map(|site| site.title.clone()).collect::<Vec<_>>());
            let space = sites[self.chosen].space;
            for axis in axes(space) {
                ui.label(
                    RichText::new(format!("{} = {:.2}", axis.text(), character.value_of(axis)))
                        .monospace()
                        .color(AMBER),
                );
            }
            let pinned: Vec<usize> = axes(space)
                .iter()
                .filter_map(|axis| param_of(axis, character))
                .filter(|param| character.params.is_pinned(*param))
                .collect();
            if !pinned.is_empty() && ui.button("Unpin").clicked() {
                commands.extend(pinned.into_iter().map(|param| pin(character, param, None)));
            }
        });
        let Site { layer, space, .. } = sites[self.chosen];
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::drag());
        if !ui.input(|input| input.pointer.any_down()) {
            (self.extent, self.held) = (None, None);
        }
        let to_screen = fit(*self.extent.get_or_insert_with(|| extent(space)), area, space.kind);
        let at = DVec2::from(space.axes.each_ref().map(|axis| character.value_of(axis)));
        draw(ui, area, space, at, &to_screen);
        let pointer = ui.input(|input| input.pointer.interact_pos());
        let pointed = pointer.map(|pointer| coordinates(to_screen.inverse() * pointer, to_screen.from().width()));
        self.drag_points(
            ui,
            written_points(&status.declarations.of_character(&character.name), layer, space),
            &to_screen,
        );
        if let Some((held, pointed)) = self.held.as_ref().zip(pointed) {
            commands.push(Command::Rewrite(
                held.iter().zip(pointed).filter_map(|(number, value)| number.changed_to(value)).collect(),
            ));
        } else if let Some(pointed) = pointed.filter(|_| response.dragged() && !status.is_past) {
            let pins =
                axes(space).iter().zip(pointed).filter_map(|(axis, value)| Some((param_of(axis, character)?, value)));
            let is_new = |(param, value): &(usize, f64)| character.params.values()[*param] != Value::Number(*value);
            commands.extend(pins.filter(is_new).map(|(param, value)| pin(character, param, Some(value))));
        }
        let can_pin = axes(space).iter().any(|axis| param_of(axis, character).is_some());
        response.on_hover_text(if can_pin {
            "Drag to pin the blend's parameters, or drag a point to move it"
        } else {
            "The blend's input is computed. Drag a point to move it"
        });
    }

    fn drag_points(&mut self, ui: &Ui, points: Vec<Vec<Number>>, to_screen: &RectTransform) {
        for (index, point) in
            points.into_iter().enumerate().filter(|(_, point)| point.iter().any(|part| part.literal().is_some()))
        {
            let grip = Rect::from_center_size(to_screen * in_plane(position(&point)), Vec2::splat(GRIP));
            let response = ui
                .interact(grip, ui.scope_id().with(index), Sense::click_and_drag())
                .on_hover_cursor(egui::CursorIcon::Grab);
            if response.drag_started() {
                self.held = Some(point);
            }
        }
    }
}

fn find_sites<'a>(layer: &'a str, title: String, motion: &'a Motion, sites: &mut Vec<Site<'a>>) {
    match motion {
        Motion::Blend(space) => {
            sites.push(Site { layer, title: title.clone(), space });
            for (motion, number) in space.motions.iter().zip(1..) {
                find_sites(layer, format!("{title}, point {number}"), motion, sites);
            }
        }
        Motion::Machine(machine) => {
            for state in &machine.states {
                find_sites(layer, format!("{layer}: {}", state.path), &state.motion, sites);
            }
        }
        _ => {}
    }
}

fn axes(space: &BlendSpace) -> &[Formula] {
    &space.axes[..if space.kind == BlendSpaceKind::Line { 1 } else { 2 }]
}

/// Finds the parameter that an axis is, if it is nothing more.
fn param_of(axis: &Formula, character: &Character) -> Option<usize> {
    character.params.find(axis.text().trim()).ok()
}

fn pin(character: &Character, param: usize, value: Option<f64>) -> Command {
    let edit = Edit::Pin { param: character.params.defs()[param].name.clone(), value: value.map(Value::Number) };
    Command::Send(Input::Edit(character.name.clone(), edit))
}

fn position(point: &[Number]) -> DVec2 {
    DVec2::from([0, 1].map(|axis| point.get(axis).map_or(0.0, |number| number.value)))
}

/// Finds a space's points as the script gives them. Only a table whose clips and points are the space's counts.
fn written_points(declarations: &[Declaration], layer: &str, space: &BlendSpace) -> Vec<Vec<Number>> {
    let layers = declarations.iter().filter(|it| it.function == "layer" && it.name.as_deref() == Some(layer));
    let points_of = |list: &Node| {
        let point = |item: &Node| {
            let point: Vec<Number> = item.field("at")?.numbers().into_iter().cloned().collect();
            let index = space.points.iter().position(|other| *other == position(&point))?;
            item.text("clip").is_none_or(|clip| clip == name(&space.motions[index])).then_some(point)
        };
        list.items().map(point).collect::<Option<Vec<_>>>().filter(|points| points.len() == space.points.len())
    };
    let mut found = layers.flat_map(|it| it.options.tables()).filter_map(|table| points_of(table.field("points")?));
    found.next().filter(|_| found.next().is_none()).unwrap_or_default()
}

fn name(motion: &Motion) -> &str {
    match motion {
        Motion::Clip(clip) => &clip.name,
        Motion::Blend(_) => "blend",
        Motion::Machine(_) => "states",
        Motion::Gaits(_) => "gaits",
        Motion::Match(_) => "match",
        Motion::Empty => "nothing",
    }
}

/// The second axis runs up the screen.
fn in_plane(point: DVec2) -> Pos2 {
    pos2(point.x as f32, -point.y as f32)
}

/// Converts back from [`in_plane`], in round steps for a space that is `width` across.
fn coordinates(point: Pos2, width: f32) -> [f64; 2] {
    let step = 10f64.powf(f64::from(width / 150.0).log10().round());
    [point.x, -point.y].map(|value| rounded((f64::from(value) / step).round() * step))
}

fn extent(space: &BlendSpace) -> Rect {
    let points = Rect::from_points(&space.points.iter().map(|point| in_plane(*point)).collect::<Vec<_>>());
    points.expand(0.2 * Some(points.size().max_elem()).filter(|size| *size > 0.0).unwrap_or(1.0))
}

/// Maps a space to the screen. A line takes the whole width, and a plane keeps its proportions.
fn fit(extent: Rect, area: Rect, kind: BlendSpaceKind) -> RectTransform {
    let scale = (area.size() / extent.size()).min_elem();
    let size = if kind == BlendSpaceKind::Line { area.size() } else { extent.size() * scale };
    RectTransform::from_to(extent, Rect::from_center_size(area.center(), size))
}

fn draw(ui: &Ui, area: Rect, space: &BlendSpace, at: DVec2, to_screen: &RectTransform) {
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 4, WELL);
    let (origin, rule) = (to_screen * Pos2::ZERO, Stroke::new(1.0, FAINT.gamma_multiply(0.3)));
    painter.hline(area.x_range(), origin.y, rule);
    painter.vline(origin.x, area.y_range(), rule);
    let mut weights = vec![0.0; space.points.len()];
    space.kind.weigh(&space.points, at, &mut weights);
    let now = area.shrink(6.0).clamp(to_screen * in_plane(at));
    for (index, ((point, motion), weight)) in space.points.iter().zip(&space.motions).zip(weights).enumerate() {
        let middle = to_screen * in_plane(*point);
        painter.line_segment([middle, now], Stroke::new(3.0 * weight, SKY.gamma_multiply(0.6)));
        painter.circle(middle, 4.5 + 7.0 * weight, if weight > 0.0 { ACCENT } else { WELL }, Stroke::new(1.5, SKY));
        let share = if weight > 0.005 { format!(" {:.0}%", 100.0 * weight) } else { String::new() };
        let (offset, anchor) = match space.kind {
            BlendSpaceKind::Line => (vec2(0.0, if index % 2 == 0 { 24.0 } else { -24.0 }), Align2::CENTER_CENTER),
            _ if middle.x < origin.x - 1.0 => (vec2(-14.0, 0.0), Align2::RIGHT_CENTER),
            _ if middle.x > origin.x + 1.0 => (vec2(14.0, 0.0), Align2::LEFT_CENTER),
            _ => (vec2(0.0, if middle.y > origin.y + 1.0 { 14.0 } else { -14.0 }), Align2::CENTER_CENTER),
        };
        let ink = if weight > 0.0 { TEXT } else { FAINT };
        painter.text(middle + offset, anchor, format!("{}{share}", name(motion)), FontId::proportional(12.5), ink);
    }
    painter.circle(now, 5.0, AMBER, Stroke::new(1.5, WELL));
}
