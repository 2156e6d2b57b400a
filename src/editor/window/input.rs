//! Turns keys, gamepads and the pointer into commands and script inputs. The function keys are the window's, and the
//! rest are the script's. Axes are rounded and sent only when they change, to keep recordings small.

use crate::editor::ui::Command;
use crate::system_library::SystemLibrary;
use gilrs::{Button, EventType, Gilrs};
use moonrig_core::scene::{Axis, Input, Key};
use winit::keyboard::KeyCode;

/// An axis is rounded to this many steps in each unit.
const STEPS: f64 = 1000.0;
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

pub fn shortcut(code: KeyCode) -> Option<Command> {
    Some(match code {
        KeyCode::F1 => Command::TogglePanels,
        KeyCode::F2 => Command::FrameSelected,
        KeyCode::F3 => Command::FrameAll,
        KeyCode::F4 => Command::ToggleFollow,
        KeyCode::F5 => Command::TogglePause,
        KeyCode::F6 => Command::Step,
        KeyCode::F7 => Command::Slower,
        KeyCode::F8 => Command::Faster,
        KeyCode::F9 => Command::ToggleLoop,
        KeyCode::F10 => Command::Resume,
        KeyCode::F11 => Command::ToggleKeys,
        KeyCode::F12 => Command::KeepTest,
        _ => return None,
    })
}

/// Maps the keys that move through the past. The script gets no input then, so they are free.
pub fn in_the_past(code: KeyCode) -> Option<Command> {
    Some(match code {
        KeyCode::ArrowLeft => Command::StepBack,
        KeyCode::ArrowRight => Command::Step,
        KeyCode::Space => Command::TogglePause,
        KeyCode::End => Command::GoLive,
        _ => return None,
    })
}

/// The keys that the script knows to be held. Two can share a name, as the shifts do.
#[derive(Default)]
pub struct Keyboard {
    held: Vec<(KeyCode, Key)>,
}

impl Keyboard {
    /// Notes a key going down or up, and returns any input that the script should get.
    pub fn set(&mut self, code: KeyCode, down: bool) -> Option<Input> {
        let key = script_key(code)?;
        let was_down = self.holds(key);
        self.held.retain(|(other, _)| *other != code);
        if down {
            self.held.push((code, key));
        }
        (self.holds(key) != was_down).then_some(Input::Key { key, down })
    }

    pub fn release_all(&mut self) -> Vec<Input> {
        self.held.drain(..).map(|(_, key)| Input::Key { key, down: false }).collect()
    }

    fn holds(&self, key: Key) -> bool {
        self.held.iter().any(|(_, other)| *other == key)
    }
}

/// Names a key for the script. winit's codes are the W3C's, which are the script's names but for a prefix or a side.
fn script_key(code: KeyCode) -> Option<Key> {
    let name = format!("{code:?}");
    let name = match code {
        KeyCode::ShiftLeft | KeyCode::ShiftRight => "shift",
        KeyCode::ControlLeft | KeyCode::ControlRight => "ctrl",
        KeyCode::AltLeft | KeyCode::AltRight => "alt",
        KeyCode::Equal => "equals",
        _ => ["Key", "Digit", "Arrow", "Numpad"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name),
    };
    Key::named(name).ok()
}

pub struct Analog {
    /// The gamepads, or `None` where the system offers none.
    pads: Option<Gilrs>,
}

impl Analog {
    pub fn open() -> Self {
        Self { pads: if SystemLibrary::Devices.is_present() { Gilrs::new().ok() } else { None } }
    }

    /// Returns the new inputs from every gamepad, as if they were one.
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

/// Returns the inputs that release every button and axis, since a gamepad that is unplugged reports none.
fn at_rest() -> Vec<Input> {
    let axes = STICKS.map(|(_, name)| name).into_iter().chain(["left_trigger", "right_trigger"]);
    axes.map(|name| axis(name, 0.0)).chain(BUTTONS.map(|(_, name)| key(name, false))).flatten().collect()
}

fn of_button(button: Button, down: bool) -> Option<Input> {
    key(BUTTONS.into_iter().find(|(known, _)| *known == button)?.1, down)
}

fn of_stick(stick: gilrs::Axis, value: f32) -> Option<Input> {
    axis(STICKS.into_iter().find(|(known, _)| *known == stick)?.1, value)
}

pub fn key(name: &str, down: bool) -> Option<Input> {
    Some(Input::Key { key: Key::named(name).ok()?, down })
}

/// Returns the inputs that move the play camera as `command` would move the window's, if it is an orbit or a zoom.
pub fn of_camera_command(command: &Command) -> Option<Vec<Input>> {
    let moves = match command {
        Command::Orbit(by) => vec![(Axis::LOOK_X, -by.x), (Axis::LOOK_Y, -by.y)],
        Command::Zoom(factor) => vec![(Axis::ZOOM, factor.log2())],
        _ => return None,
    };
    let inputs = moves.into_iter().filter_map(|(moved, by)| axis(moved.name(), by));
    Some(inputs.filter(|input| !matches!(input, Input::Axis { value: 0.0, .. })).collect())
}

pub fn axis(name: &str, value: f32) -> Option<Input> {
    let value = (f64::from(value) * STEPS).round() / STEPS;
    let axis = Axis::named(name).ok()?;
    (value.abs() < 1e9).then_some(Input::Axis { axis, value })
}

#[cfg(test)]
mod tests {
    use super::*;
    use KeyCode::*;

    #[test]
    fn keys_go_by_the_names_that_scripts_use() {
        let codes = [KeyW, Digit7, Numpad7, ArrowLeft, Space, NumpadEnter, Tab, ControlRight, Equal, Semicolon];
        let names = ["w", "7", "7", "left", "space", "enter", "tab", "ctrl", "equals", "semicolon"];
        assert_eq!(codes.map(script_key), names.map(|name| Some(Key::named(name).unwrap())));
        assert_eq!([F5, CapsLock].map(script_key), [None; 2]);
    }

    #[test]
    fn a_name_is_down_while_either_of_its_keys_is() {
        let mut keyboard = Keyboard::default();
        let shift = |down| Some(Input::Key { key: Key::named("shift").unwrap(), down });
        let events = [(ShiftLeft, false), (ShiftLeft, true), (ShiftLeft, true), (ShiftRight, true), (ShiftLeft, false)];
        assert_eq!(events.map(|(code, down)| keyboard.set(code, down)), [None, shift(true), None, None, None]);
        assert_eq!(keyboard.release_all(), Vec::from_iter(shift(false)));
        assert_eq!(keyboard.set(ShiftRight, false), None);
    }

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
