//! Controls for a character's parameters and triggers, and for the script's tunable numbers. Editing a parameter pins
//! it, so that the script can't write over it.

use super::Command;
use super::theme::{self, AMBER, FAINT, ROW, TEXT};
use egui::{Button, DragValue, RichText, Sense, Slider, SliderClamping, Stroke, TextEdit, Ui, vec2};
use moonrig_core::expr::{Kind, Param, Value};
use moonrig_core::scene::{Character, Edit, Input, Tunable};
use std::collections::HashMap;
use std::sync::Arc;

/// The width of a number's field, in points.
const NUMBER_WIDTH: f32 = 54.0;
const PIN_WIDTH: f32 = 16.0;

/// The ends of the sliders that have no `range`, by parameter. They only widen, so that a slider keeps still.
#[derive(Default)]
pub struct Ranges(HashMap<Arc<str>, (f64, f64)>);

impl Ranges {
    /// Returns the ends of a parameter's slider. `may_widen` is false during a drag, when the end would run from the
    /// pointer.
    fn of(&mut self, def: &Param, value: f64, may_widen: bool) -> (f64, f64) {
        def.range.unwrap_or_else(|| {
            let default = if let Value::Number(default) = def.default { default } else { 0.0 };
            let range = self.0.entry(def.name.clone()).or_insert_with(|| first_range(default));
            if may_widen {
                *range = widened(*range, value);
            }
            *range
        })
    }
}

fn first_range(default: f64) -> (f64, f64) {
    let reach = if default == 0.0 { 1.0 } else { round_above(1.5 * default.abs()) };
    (if default < 0.0 { -reach } else { 0.0 }, reach)
}

/// Widens a range so that it has room beyond `value`.
fn widened((low, high): (f64, f64), value: f64) -> (f64, f64) {
    let high = if value >= high { round_above(value) } else { high };
    (if value < 0.0 && value <= low { -round_above(-value).max(high) } else { low }, high)
}

/// Rounds up to the next of 1, 2, 5, 10, 20 and so on, at any scale.
fn round_above(value: f64) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    let round = [2.0, 5.0, 10.0, 20.0].into_iter().map(|step| step * decade).find(|round| *round > value);
    // Both ends of a slider, and the span between them, stay finite.
    round.unwrap_or(value).min(f64::MAX / 4.0)
}

/// A parameter as it will be once the pending inputs arrive, which matters while paused.
struct Shown<'a> {
    def: &'a Param,
    value: Value,
    pinned: bool,
}

impl<'a> Shown<'a> {
    fn new(owner: &'a Character, index: usize, pending: &[Input]) -> Self {
        let params = &owner.params;
        let mut shown =
            Self { def: &params.defs()[index], value: params.values()[index].clone(), pinned: params.is_pinned(index) };
        for input in pending {
            match input {
                Input::Edit(character, Edit::Pin { param, value })
                    if *character == owner.name && *param == shown.def.name =>
                {
                    shown.pinned = value.is_some();
                    shown.value = value.clone().unwrap_or(shown.value);
                }
                Input::Edit(character, Edit::Fire { trigger })
                    if *character == owner.name && *trigger == shown.def.name =>
                {
                    shown.value = Value::Bool(true);
                }
                _ => {}
            }
        }
        shown
    }
}

pub fn show(ui: &mut Ui, character: &Character, pending: &[Input], ranges: &mut Ranges, commands: &mut Vec<Command>) {
    let all = (0..character.params.defs().len()).map(|index| Shown::new(character, index, pending));
    let (triggers, params): (Vec<_>, Vec<_>) = all.partition(|shown| shown.def.trigger_buffer.is_some());
    let pin = |shown: &Shown, value| {
        Command::Send(Input::Edit(character.name.clone(), Edit::Pin { param: shown.def.name.clone(), value }))
    };
    if !params.is_empty() {
        theme::heading(ui, "Parameters", |ui| {
            let pinned = || params.iter().filter(|shown| shown.pinned);
            if pinned().next().is_some() && ui.button(RichText::new("Unpin all").small().color(AMBER)).clicked() {
                commands.extend(pinned().map(|shown| pin(shown, None)));
            }
        });
    }
    for shown in &params {
        let edit = ui.push_id(&shown.def.name, |ui| ui.horizontal(|ui| row(ui, shown, ranges)).inner).inner;
        commands.extend(edit.map(|value| pin(shown, value)));
    }
    if !triggers.is_empty() {
        theme::heading(ui, "Triggers", |_| ());
        ui.horizontal_wrapped(|ui| commands.extend(triggers.iter().filter_map(|shown| trigger(ui, character, shown))));
    }
}

fn trigger(ui: &mut Ui, character: &Character, shown: &Shown) -> Option<Command> {
    let fire = || Command::Send(Input::Edit(character.name.clone(), Edit::Fire { trigger: shown.def.name.clone() }));
    ui.add(Button::new(&*shown.def.name).selected(shown.value == Value::Bool(true))).clicked().then(fire)
}

/// Shows one parameter. Returns the value to pin it to, or `Some(None)` to unpin it.
fn row(ui: &mut Ui, shown: &Shown, ranges: &mut Ranges) -> Option<Option<Value>> {
    let name = RichText::new(&*shown.def.name).color(if shown.pinned { AMBER } else { TEXT });
    let toggled = pin_button(ui, shown.pinned);
    let room = ui.available_width();
    theme::cell(ui, if shown.value.kind() == Kind::Bool { room - 1.5 * ROW } else { (0.32 * room).floor() }, name);
    let edited = edit(ui, shown, ranges).map(Some);
    edited.or(toggled.then(|| (!shown.pinned).then(|| shown.value.clone())))
}

fn edit(ui: &mut Ui, shown: &Shown, ranges: &mut Ranges) -> Option<Value> {
    match shown.value.clone() {
        Value::Number(value) => {
            let range = ranges.of(shown.def, value, ui.ctx().dragged_id().is_none());
            slider(ui, value, range).map(Value::Number)
        }
        Value::Bool(mut value) => ui.checkbox(&mut value, "").changed().then_some(Value::Bool(value)),
        Value::Text(text) => {
            let mut text = text.to_string();
            let field = ui.add(TextEdit::singleline(&mut text).desired_width(f32::INFINITY));
            field.changed().then(|| Value::Text(text.into()))
        }
        Value::Vector(vector) => {
            let width = ((ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0).floor();
            let axes = vector.to_array().map(|axis| number(ui, axis, width, 0.01).unwrap_or(axis));
            (axes != vector.to_array()).then(|| Value::Vector(axes.into()))
        }
    }
}

fn slider(ui: &mut Ui, value: f64, (low, high): (f64, f64)) -> Option<f64> {
    ui.spacing_mut().slider_width = (ui.available_width() - NUMBER_WIDTH - ui.spacing().item_spacing.x).floor();
    let mut slid = value;
    let slider = Slider::new(&mut slid, low..=high).show_value(false).clamping(SliderClamping::Never);
    let moved = ui.add(slider.handle_shape(egui::style::HandleShape::Rect { aspect_ratio: 0.5 })).changed();
    number(ui, value, NUMBER_WIDTH, (high - low) / 200.0).or((moved && slid.is_finite()).then_some(slid))
}

/// Shows a number to drag or type in, and returns any new value. `step` is the change for each point dragged.
fn number(ui: &mut Ui, mut value: f64, width: f32, step: f64) -> Option<f64> {
    ui.spacing_mut().button_padding.x = 2.0;
    let field = DragValue::new(&mut value).speed(step).custom_formatter(|value, _| short(value, step));
    let changed = ui.add_sized([width, ROW], field.update_while_editing(false)).changed();
    (changed && value.is_finite()).then_some(value)
}

/// Formats a number in about three digits, to fit a field at any scale. One that is below both 0.001 and `resolution`,
/// the least change that its control can show, reads as zero: so does a value that is easing out to nothing.
pub fn short(value: f64, resolution: f64) -> String {
    match value.abs() {
        size if size == 0.0 || size < resolution.min(0.001) => "0.00".into(),
        0.0001..0.001 => format!("{value:.4}"),
        0.001..0.1 => format!("{value:.3}"),
        0.1..10.0 => format!("{value:.2}"),
        10.0..100.0 => format!("{value:.1}"),
        100.0..1e5 => format!("{value:.0}"),
        _ => format!("{value:.0e}"),
    }
}

/// Shows a dot that is filled while the parameter is pinned. Returns true when clicked.
fn pin_button(ui: &mut Ui, pinned: bool) -> bool {
    let (area, response) = ui.allocate_exact_size(vec2(PIN_WIDTH, ROW), Sense::click());
    if pinned {
        ui.painter().circle_filled(area.center(), 5.0, AMBER);
    } else {
        ui.painter().circle_stroke(
            area.center(),
            4.0,
            Stroke::new(1.0, if response.hovered() { AMBER } else { FAINT }),
        );
    }
    let hint = if pinned { "Pinned: the script can't change it. Click to unpin" } else { "Click to pin this value" };
    response.on_hover_text(hint).clicked()
}

/// Shows a slider for each of the script's tunable numbers.
pub fn show_tunables(ui: &mut Ui, tunables: &[Tunable], commands: &mut Vec<Command>) {
    if !tunables.is_empty() {
        theme::heading(ui, "Tuning", |_| ());
    }
    for (index, tunable) in tunables.iter().enumerate() {
        let edit = ui.push_id(("tunable", index), |ui| ui.horizontal(|ui| tunable_row(ui, tunable)).inner).inner;
        commands
            .extend(edit.filter(|value| *value != tunable.tuned).map(|value| Command::Tune(tunable.clone(), value)));
    }
}

/// Shows one tunable. Returns its new value, or `Some(None)` to go back to the default.
fn tunable_row(ui: &mut Ui, tunable: &Tunable) -> Option<Option<f64>> {
    let is_tuned = tunable.tuned.is_some();
    let reset = Button::new(RichText::new("×").color(AMBER)).frame(false).min_size([16.0, 0.0].into());
    let reset =
        ui.add_visible(is_tuned, reset).on_hover_text(format!("Back to the script's {}", tunable.default)).clicked();
    let name = RichText::new(&*tunable.name).color(if is_tuned { AMBER } else { TEXT });
    theme::cell(ui, (0.32 * ui.available_width()).floor(), name);
    let (least, most) = tunable.range;
    slider(ui, tunable.value(), tunable.range).map(|value| Some(value.clamp(least, most))).or(reset.then_some(None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slider_with_no_range_suits_its_default_and_widens_to_what_it_meets() {
        assert_eq!([0.0, 1.4, 90.0, -3.0].map(first_range), [(0.0, 1.0), (0.0, 5.0), (0.0, 200.0), (-5.0, 5.0)]);
        let met = [0.0, 0.5, 1.0, 4.0, -0.2, -30.0].map(|value| widened((0.0, 1.0), value));
        assert_eq!(met, [(0.0, 1.0), (0.0, 1.0), (0.0, 2.0), (0.0, 5.0), (-1.0, 1.0), (-50.0, 1.0)]);
        for extreme in [f64::MAX, f64::MIN, 5e-324] {
            let (low, high) = widened(first_range(extreme), extreme);
            assert!(low < high && (high - low).is_finite(), "{extreme} gives {low} to {high}");
        }
    }

    #[test]
    fn a_value_too_small_for_its_slider_reads_as_zero() {
        let on_unit_slider = [2e-7, -2e-7, 0.0009, 0.004, -0.5, 12.34].map(|value| short(value, 1.0 / 200.0));
        assert_eq!(on_unit_slider, ["0.00", "0.00", "0.00", "0.004", "-0.50", "12.3"]);
        assert_eq!(short(0.0004, 0.001 / 200.0), "0.0004");
        assert_eq!(short(2e-7, 1e-6 / 200.0), "2e-7");
    }
}
