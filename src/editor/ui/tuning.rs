//! A slider for each of the script's tunable numbers.

use super::Command;
use super::params::slider;
use super::theme::{self, AMBER, TEXT};
use egui::{Button, RichText, Ui};
use moonrig_core::scene::Tunable;

pub fn show(ui: &mut Ui, tunables: &[Tunable], commands: &mut Vec<Command>) {
    if !tunables.is_empty() {
        theme::heading(ui, "Tuning", |_| ());
    }
    for (index, tunable) in tunables.iter().enumerate() {
        let edit = ui.push_id(("tunable", index), |ui| ui.horizontal(|ui| row(ui, tunable)).inner).inner;
        commands
            .extend(edit.filter(|value| *value != tunable.tuned).map(|value| Command::Tune(tunable.clone(), value)));
    }
}

/// Returns the new value, or `Some(None)` for the default.
fn row(ui: &mut Ui, tunable: &Tunable) -> Option<Option<f64>> {
    let is_tuned = tunable.tuned.is_some();
    let reset = Button::new(RichText::new("×").color(AMBER)).frame(false).min_size([16.0, 0.0].into());
    let reset =
        ui.add_visible(is_tuned, reset).on_hover_text(format!("Back to the script's {}", tunable.default)).clicked();
    let name = RichText::new(&*tunable.name).color(if is_tuned { AMBER } else { TEXT });
    theme::cell(ui, (0.32 * ui.available_width()).floor(), name);
    let (least, most) = tunable.range;
    slider(ui, tunable.value(), tunable.range).map(|value| Some(value.clamp(least, most))).or(reset.then_some(None))
}
