//! The gamepad and the pointer, as inputs. Values are rounded and sent only when they change, to keep recordings small.

use gilrs::{Button, EventType, Gilrs};
use moonrig_core::scene::{Axis, Input, Key};

/// Steps to one unit of an axis.
const STEPS: f64 = 1000.0;

pub struct Analog {
    /// None where the system offers no gamepads.
    pads: Option<Gilrs>,
}

impl Analog {
    pub fn open() -> Self {
        Self { pads: Gilrs::new().ok() }
    }

    /// From every gamepad, as if they were one.
    pub fn poll(&mut self) -> Vec<Input> {
        let events = std::iter::from_fn(|| self.pads.as_mut()?.next_event());
        events.flat_map(|event| of_event(event.event)).collect()
    }
}

fn of_event(event: EventType) -> Vec<Input> {
    match event {
        EventType::ButtonPressed(button, _) => of_button(button, true),
        EventType::ButtonReleased(button, _) => of_button(button, false),
        EventType::ButtonChanged(Button::LeftTrigger2, value, _) => axis("left_trigger", value),
        EventType::ButtonChanged(Button::RightTrigger2, value, _) => axis("right_trigger", value),
        EventType::AxisChanged(stick, value, _) => of_stick(stick, value),
        EventType::Disconnected => return at_rest(),
        _ => None,
    }
    .into_iter()
    .collect()
}

/// A gamepad that is unplugged reports no releases.
fn at_rest() -> Vec<Input> {
    let axes = STICKS.map(|(_, name)| name).into_iter().chain(["left_trigger", "right_trigger"]);
    axes.map(|name| axis(name, 0.0)).chain(BUTTONS.map(|(_, name)| key(name, false))).flatten().collect()
}

#[rustfmt::skip]
const BUTTONS: [(Button, &str); 14] = [
    (Button::South, "pad_south"), (Button::East, "pad_east"), (Button::West, "pad_west"), (Button::North, "pad_north"),
    (Button::DPadUp, "pad_up"), (Button::DPadDown, "pad_down"), (Button::DPadLeft, "pad_left"),
    (Button::DPadRight, "pad_right"), (Button::LeftTrigger, "pad_left_bumper"), (Button::RightTrigger, "pad_right_bumper"),
    (Button::LeftThumb, "pad_left_stick"), (Button::RightThumb, "pad_right_stick"), (Button::Select, "pad_select"),
    (Button::Start, "pad_start"),
];
const STICKS: [(gilrs::Axis, &str); 4] = [
    (gilrs::Axis::LeftStickX, "left_x"),
    (gilrs::Axis::LeftStickY, "left_y"),
    (gilrs::Axis::RightStickX, "right_x"),
    (gilrs::Axis::RightStickY, "right_y"),
];

fn of_button(button: Button, down: bool) -> Option<Input> {
    key(BUTTONS.into_iter().find(|(own, _)| *own == button)?.1, down)
}

fn of_stick(stick: gilrs::Axis, value: f32) -> Option<Input> {
    axis(STICKS.into_iter().find(|(own, _)| *own == stick)?.1, value)
}

pub fn key(name: &str, down: bool) -> Option<Input> {
    Some(Input::Key { key: Key::named(name).ok()?, down })
}

pub fn axis(name: &str, value: f32) -> Option<Input> {
    let value = (f64::from(value) * STEPS).round() / STEPS;
    Some(Input::Axis { axis: Axis::named(name).ok().filter(|_| value.abs() < 1e9)?, value })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unplugging_lets_go_of_everything() {
        let inputs = of_event(EventType::Disconnected);
        assert!(
            inputs.contains(&key("pad_south", false).unwrap()) && inputs.contains(&axis("left_trigger", 0.0).unwrap())
        );
    }

    #[test]
    fn every_button_and_stick_has_a_name_that_scripts_know() {
        assert!(BUTTONS.into_iter().all(|(button, _)| of_button(button, true).is_some()));
        let rounded = |(stick, name)| {
            of_stick(stick, 0.123_456) == Some(Input::Axis { axis: Axis::named(name).unwrap(), value: 0.123 })
        };
        assert!(STICKS.into_iter().all(rounded) && axis("ground_x", f32::NAN).is_none());
    }
}
