//! Curves of joints, morphs and parameters through time, in a corner of the picture.

use super::{joint_position, posed, samples, span};
use crate::editor::History;
use crate::editor::ui::Status;
use crate::editor::ui::theme::{BACKGROUND, FAINT, GHOST, SKY, TEXT, WELL};
use egui::{Align2, Color32, FontId, Painter, Rangef, Rect, Sense, Stroke, Ui, Vec2, pos2, remap, vec2};
use moonrig_core::expr::Value;
use moonrig_core::scene::Character;
use smallvec::{SmallVec, smallvec};
use std::ops::RangeInclusive;

/// The size of a plot, in points.
const CARD: Vec2 = vec2(290.0, 100.0);
const GAP: f32 = 8.0;
/// Seconds that are plotted before the shown tick, when no range is looped.
const BEFORE: f64 = 3.0;
/// Seconds that are plotted after it.
const AFTER: f64 = 1.0;
const AXES: [Color32; 3] =
    [Color32::from_rgb(255, 125, 120), Color32::from_rgb(130, 220, 140), Color32::from_rgb(120, 170, 255)];

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Position,
    Speed,
    Morph,
    Parameter,
}

#[derive(PartialEq)]
pub struct Plot {
    pub name: String,
    pub quantity: Quantity,
}

/// One number, or x, y and z.
type Reading = SmallVec<[f32; 3]>;
type Curve = Vec<(u64, Reading)>;

/// Draws each plot as a card in the top right corner of `area`, and removes those that are closed.
pub fn show(plots: &mut Vec<Plot>, ui: &mut Ui, area: Rect, character: &Character, status: &Status) {
    let mut corner = area.right_top() + vec2(-CARD.x - GAP, GAP);
    plots.retain(|plot| {
        let card = Rect::from_min_size(corner, CARD);
        corner.y += CARD.y + GAP;
        if !area.contains_rect(card) {
            return true;
        }
        plot.paint(ui.painter(), card, &character.name, status);
        let cross = Rect::from_center_size(card.right_top() + vec2(-12.0, 12.0), Vec2::splat(18.0));
        let close = ui.interact(cross, ui.scope_id().with((&plot.name, plot.quantity as u8)), Sense::click());
        let ink = if close.hovered() { TEXT } else { FAINT };
        ui.painter().text(cross.center(), Align2::CENTER_CENTER, "×", FontId::proportional(16.0), ink);
        !close.clicked()
    });
}

impl Plot {
    fn read(&self, history: &History, owner: &str, tick: u64) -> Option<Reading> {
        let character = posed(history, owner, tick)?;
        let reading: Reading = match self.quantity {
            Quantity::Position => joint_position(character, &self.name)?.to_array().into(),
            Quantity::Speed => {
                let before = posed(history, owner, tick.checked_sub(1)?)
                    .filter(|was| was.movement.teleport_count == character.movement.teleport_count)?;
                let step = joint_position(character, &self.name)?.distance(joint_position(before, &self.name)?);
                smallvec![step * history.at(tick)?.rate as f32]
            }
            Quantity::Morph => {
                let morph = character.model().skeleton.morphs().iter().position(|morph| morph.name == self.name)?;
                smallvec![character.pose.morph(morph)]
            }
            Quantity::Parameter => {
                let index = character.params.defs().iter().position(|def| *def.name == self.name)?;
                // This is the value as the graph saw it. Otherwise a trigger that was used at once would never show.
                let seen = character.graph.transition_log.as_ref().and_then(|seen| seen.params.get(index));
                match seen.unwrap_or(&character.params.values()[index]) {
                    Value::Number(number) => smallvec![*number as f32],
                    Value::Bool(boolean) => smallvec![f32::from(*boolean)],
                    Value::Vector(vector) => vector.as_vec3().to_array().into(),
                    Value::Text(_) => return None,
                }
            }
        };
        reading.iter().all(|number| number.abs() < 1e30).then_some(reading)
    }

    fn paint(&self, painter: &Painter, card: Rect, owner: &str, status: &Status) {
        painter.rect_filled(card, 6, BACKGROUND.gamma_multiply(0.92));
        self.paint_title(painter, card, self.read(status.history, owner, status.scene.tick).unwrap_or_default());
        let span = span(status, BEFORE, AFTER);
        let curve =
            |history| samples(&span).filter_map(|tick| Some((tick, self.read(history, owner, tick)?))).collect();
        let new: Curve = curve(status.history);
        let old: Curve = status.ghost.map(curve).unwrap_or_default();
        let Some(values) = extent(new.iter().chain(&old)) else { return };
        let area = Rect::from_min_max(card.min + vec2(42.0, 28.0), card.max - vec2(10.0, 10.0));
        for (value, y) in [(values.max, area.top()), (values.min, area.bottom())] {
            painter.hline(area.x_range(), y, Stroke::new(1.0, WELL.gamma_multiply(1.4)));
            painter.text(
                pos2(area.left() - 5.0, y),
                Align2::RIGHT_CENTER,
                short(value),
                FontId::proportional(11.0),
                FAINT,
            );
        }
        let chart = Chart { painter, area, span, values };
        chart.curve(&old, |_, _| GHOST);
        chart.curve(&new, ink);
        if chart.span.contains(&status.scene.tick) {
            painter.vline(chart.x(status.scene.tick), area.y_range().expand(3.0), Stroke::new(1.0, TEXT));
        }
    }

    fn paint_title(&self, painter: &Painter, card: Rect, now: Reading) {
        let mut right = card.right_top() + vec2(-26.0, 12.0);
        let font = FontId::proportional(12.5);
        for (part, value) in now.iter().enumerate().rev() {
            let taken = painter.text(right, Align2::RIGHT_CENTER, short(*value), font.clone(), ink(part, now.len()));
            right.x = taken.left() - 7.0;
        }
        let unit = match self.quantity {
            Quantity::Position => ", m",
            Quantity::Speed => ", m/s",
            Quantity::Morph | Quantity::Parameter => "",
        };
        let start = card.min + vec2(10.0, 12.0);
        let title = format!("{}{unit}", self.name);
        painter.with_clip_rect(card.with_max_x(right.x)).text(start, Align2::LEFT_CENTER, title, font, TEXT);
    }
}

struct Chart<'a> {
    painter: &'a Painter,
    area: Rect,
    span: RangeInclusive<u64>,
    values: Rangef,
}

impl Chart<'_> {
    fn x(&self, tick: u64) -> f32 {
        let length = (self.span.end() - self.span.start()).max(1);
        self.area.left() + self.area.width() * (tick - self.span.start()) as f32 / length as f32
    }

    fn curve(&self, curve: &Curve, ink: fn(usize, usize) -> Color32) {
        let parts = curve.last().map_or(0, |(_, reading)| reading.len());
        let y = |value: f32| remap(value, self.values, self.area.bottom()..=self.area.top());
        for part in 0..parts {
            let points = curve.iter().filter_map(|(tick, reading)| Some(pos2(self.x(*tick), y(*reading.get(part)?))));
            self.painter.line(points.collect(), Stroke::new(1.4, ink(part, parts)));
        }
    }
}

fn ink(part: usize, parts: usize) -> Color32 {
    if parts == 1 { SKY } else { AXES[part] }
}

/// Finds the range of a plot's values, but never so narrow a one that rounding noise fills it.
fn extent<'a>(samples: impl Iterator<Item = &'a (u64, Reading)>) -> Option<Rangef> {
    let values = samples.flat_map(|(_, reading)| reading).map(|value| Rangef::point(*value));
    let Rangef { min, max } = values.reduce(|a, b| Rangef::new(a.min.min(b.min), a.max.max(b.max)))?;
    Some(Rangef::new(min, max.max(min + 0.01 * min.abs().max(1.0))))
}

fn short(value: f32) -> String {
    crate::editor::ui::params::short(value.into(), 5e-4)
}
