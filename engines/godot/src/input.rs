//! Turns Godot's input events into the keys and axes of `mr.input`.

use godot::classes::{
    InputEvent, InputEventJoypadButton, InputEventJoypadMotion, InputEventKey, InputEventMouseButton,
    InputEventMouseMotion, Os,
};
use godot::global::{JoyAxis, JoyButton, MouseButton};
use godot::prelude::*;
use moonrig_runtime::Scene;

/// Degrees that the view turns for each pixel of a drag.
const LOOK_SPEED: f64 = 0.3;
/// Halvings of the camera's distance for each notch of the wheel.
const ZOOM_SPEED: f64 = 0.15;

const PAD_BUTTONS: [(JoyButton, &str); 14] = [
    (JoyButton::A, "pad_south"),
    (JoyButton::B, "pad_east"),
    (JoyButton::X, "pad_west"),
    (JoyButton::Y, "pad_north"),
    (JoyButton::DPAD_UP, "pad_up"),
    (JoyButton::DPAD_DOWN, "pad_down"),
    (JoyButton::DPAD_LEFT, "pad_left"),
    (JoyButton::DPAD_RIGHT, "pad_right"),
    (JoyButton::LEFT_SHOULDER, "pad_left_bumper"),
    (JoyButton::RIGHT_SHOULDER, "pad_right_bumper"),
    (JoyButton::LEFT_STICK, "pad_left_stick"),
    (JoyButton::RIGHT_STICK, "pad_right_stick"),
    (JoyButton::BACK, "pad_select"),
    (JoyButton::START, "pad_start"),
];
/// Each axis with its name and its sign. Godot's sticks are positive downward.
const PAD_AXES: [(JoyAxis, &str, f64); 6] = [
    (JoyAxis::LEFT_X, "left_x", 1.0),
    (JoyAxis::LEFT_Y, "left_y", -1.0),
    (JoyAxis::RIGHT_X, "right_x", 1.0),
    (JoyAxis::RIGHT_Y, "right_y", -1.0),
    (JoyAxis::TRIGGER_LEFT, "left_trigger", 1.0),
    (JoyAxis::TRIGGER_RIGHT, "right_trigger", 1.0),
];

/// Gives a scene an event. A key that scripts have no name for is dropped.
pub fn forward(event: Gd<InputEvent>, scene: &mut Scene) -> Option<()> {
    let is_down = event.is_pressed();
    if let Ok(key) = event.clone().try_cast::<InputEventKey>() {
        let name = Os::singleton().get_keycode_string(key.get_physical_keycode()).to_string();
        scene.set_key(if name == "Equal" { "equals" } else { &name }, is_down).ok()
    } else if let Ok(button) = event.clone().try_cast::<InputEventJoypadButton>() {
        let (_, name) = PAD_BUTTONS.iter().find(|(known, _)| *known == button.get_button_index())?;
        scene.set_key(name, is_down).ok()
    } else if let Ok(motion) = event.clone().try_cast::<InputEventJoypadMotion>() {
        let (_, name, sign) = PAD_AXES.iter().find(|(known, ..)| *known == motion.get_axis())?;
        scene.set_axis(name, sign * f64::from(motion.get_axis_value())).ok()
    } else if let Ok(button) = event.clone().try_cast::<InputEventMouseButton>() {
        match button.get_button_index() {
            MouseButton::LEFT => scene.set_key("mouse_left", is_down).ok(),
            MouseButton::RIGHT => scene.set_key("mouse_right", is_down).ok(),
            MouseButton::MIDDLE => scene.set_key("mouse_middle", is_down).ok(),
            MouseButton::WHEEL_UP if is_down => scene.set_axis("zoom", ZOOM_SPEED).ok(),
            MouseButton::WHEEL_DOWN if is_down => scene.set_axis("zoom", -ZOOM_SPEED).ok(),
            _ => None,
        }
    } else {
        let motion = event.try_cast::<InputEventMouseMotion>().ok()?;
        let is_captured =
            godot::classes::Input::singleton().get_mouse_mode() == godot::classes::input::MouseMode::CAPTURED;
        let moved = (is_captured || motion.get_button_mask().ord() != 0).then(|| motion.get_screen_relative())?;
        scene.set_axis("look_x", LOOK_SPEED * f64::from(moved.x)).ok()?;
        scene.set_axis("look_y", -LOOK_SPEED * f64::from(moved.y)).ok()
    }
}
