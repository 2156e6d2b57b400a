//! Curves of joints, morphs and parameters through time.

use super::{joint_position, posed, samples, span};
use crate::editor::History;
use crate::editor::ui::Status;
use crate::editor::ui::theme::{self, GHOST, SKY, TEXT};
use egui::{Color32, RichText, Ui};
use egui_plot::{Line, VLine};
use moonrig_core::expr::Value;
use moonrig_core::scene::Character;
use smallvec::{SmallVec, smallvec};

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

#[derive(Clone, PartialEq)]
pub struct Plot {
    pub name: String,
    pub quantity: Quantity,
}

/// One number, or x, y and z.
type Reading = SmallVec<[f32; 3]>;

/// Draws the plots side by side, and removes those that are closed.
pub fn show(plots: &mut Vec<Plot>, ui: &mut Ui, character: &Character, status: &Status) {
    if plots.is_empty() {
        return theme::nothing(ui, "Choose a joint, a morph or a parameter to plot in the View tab.");
    }
    ui.columns(plots.len(), |columns| {
        let mut columns = columns.iter_mut();
        plots.retain(|plot| columns.next().is_none_or(|ui| plot.show(ui, &character.name, status)));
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

    /// Returns false once it is closed.
    fn show(&self, ui: &mut Ui, owner: &str, status: &Status) -> bool {
        let now = self.read(status.history, owner, status.scene.tick).unwrap_or_default();
        let is_closed = ui.horizontal(|ui| self.title(ui, &now)).inner;
        let span = span(status, BEFORE, AFTER);
        let seconds = |tick: u64| tick as f64 / status.scene.rate;
        let plot = egui_plot::Plot::new((&self.name, self.quantity as u8))
            .show_background(false)
            .grid_color(egui::Color32::from_gray(70))
            .y_axis_min_width(30.0);
        // The least height keeps rounding noise from filling the plot.
        let level = now.first().map_or(0.0, |value| f64::from(*value));
        plot.include_y(level - 0.005).include_y(level + 0.005).show(ui, |plot| {
            for (history, is_ghost) in
                status.ghost.map(|ghost| (ghost, true)).into_iter().chain([(status.history, false)])
            {
                let curve: Vec<_> =
                    samples(&span).filter_map(|tick| Some((tick, self.read(history, owner, tick)?))).collect();
                let parts = curve.last().map_or(0, |(_, reading)| reading.len());
                for part in 0..parts {
                    let points =
                        curve.iter().filter_map(|(tick, reading)| Some([seconds(*tick), (*reading.get(part)?).into()]));
                    let color = if is_ghost { GHOST } else { ink(part, parts) };
                    plot.line(Line::new("", points.collect::<Vec<_>>()).color(color).width(1.4));
                }
            }
            if span.contains(&status.scene.tick) {
                plot.vline(VLine::new("", status.scene.time()).color(TEXT));
            }
        });
        !is_closed
    }

    /// Shows its name and its values now. Returns true when its cross is clicked.
    fn title(&self, ui: &mut Ui, now: &Reading) -> bool {
        let is_closed = ui.small_button("×").clicked();
        let unit = match self.quantity {
            Quantity::Position => ", m",
            Quantity::Speed => ", m/s",
            Quantity::Morph | Quantity::Parameter => "",
        };
        ui.label(RichText::new(format!("{}{unit}", self.name)).size(13.0));
        for (part, value) in now.iter().enumerate() {
            ui.label(RichText::new(short(*value)).size(13.0).color(ink(part, now.len())));
        }
        is_closed
    }
}

fn ink(part: usize, parts: usize) -> Color32 {
    if parts == 1 { SKY } else { AXES[part] }
}

fn short(value: f32) -> String {
    crate::editor::ui::params::short(value.into(), 5e-4)
}
