//! Gives each key and click to the panels, a command or the script.

use super::sandbox::Sandbox;
use super::{analog, keyboard};
use crate::editor::ui::Command;
use egui::PointerButton;
use moonrig_core::scene::Input;
use winit::event::{KeyEvent, WindowEvent};
use winit::keyboard::PhysicalKey;

impl Sandbox {
    pub fn receive(&mut self, event: &WindowEvent) {
        let is_typing = self.egui.egui_ctx().text_edit_focused();
        match event {
            WindowEvent::KeyboardInput { event: key, is_synthetic, .. } => {
                // A synthetic press is a key that was already down when focus came, such as the Tab of Alt-Tab.
                if !is_synthetic {
                    self.key(key, is_typing);
                }
                // egui would take Tab, Space and Enter for its buttons.
                if key.state.is_pressed() && !is_typing {
                    return;
                }
            }
            WindowEvent::Focused(false) => self.keyboard.release_all().into_iter().for_each(|up| self.player.send(up)),
            WindowEvent::DroppedFile(path) => self.open_dropped(path),
            _ => {}
        }
        let _ = self.egui.on_window_event(&self.screen.window, event);
    }

    fn key(&mut self, event: &KeyEvent, is_typing: bool) {
        let (PhysicalKey::Code(code), down) = (event.physical_key, event.state.is_pressed()) else { return };
        let command = match keyboard::shortcut(code) {
            Some(command) => (down && (!event.repeat || command == Command::Step)).then_some(command),
            None if down && !is_typing && self.player.review.is_some() => keyboard::in_the_past(code),
            None if down && (event.repeat || is_typing) => None,
            None => self.keyboard.set(code, down).map(Command::Send),
        };
        self.keyed.extend(command);
        self.obey_keys();
    }

    /// A key waits for the clicks that came before it, which the panels take a frame each to see.
    pub(super) fn obey_keys(&mut self) {
        if !self.egui.egui_input().events.iter().any(|event| matches!(event, egui::Event::PointerButton { .. })) {
            std::mem::take(&mut self.keyed).into_iter().for_each(|command| self.obey(command));
        }
    }

    /// Buttons are the script's as well as the camera's. The pointer's place is sent only to a script that has asked.
    pub(super) fn send_pointer(&mut self, picture: egui::Rect) {
        const BUTTONS: [(PointerButton, &str); 3] = [
            (PointerButton::Primary, "mouse_left"),
            (PointerButton::Secondary, "mouse_right"),
            (PointerButton::Middle, "mouse_middle"),
        ];
        let pointer = self.egui.egui_ctx().input(|input| input.pointer.clone());
        let place = pointer.latest_pos().filter(|place| picture.contains(*place));
        let keys = self.player.session.sim().scene().keys.clone();
        let mut inputs = Vec::new();
        for (button, name) in BUTTONS {
            let is_held = &mut self.clicks[button as usize];
            if place.is_some() && pointer.button_pressed(button) {
                *is_held = true;
                inputs.extend(analog::key(name, true));
            }
            if !pointer.button_down(button) && std::mem::take(is_held) {
                inputs.extend(analog::key(name, false));
            }
        }
        if let Some(place) = place.filter(|_| keys.reads_pointer) {
            let across =
                glam::Vec2::new(place.x - picture.center().x, picture.center().y - place.y) / (picture.height() / 2.0);
            let ground = self.director.camera.ground_under(across).unwrap_or(glam::Vec3::NAN);
            let axes = [
                ("mouse_x", across.x / picture.aspect_ratio()),
                ("mouse_y", across.y),
                ("ground_x", ground.x),
                ("ground_z", ground.z),
            ];
            let moves = |input: &Input| !matches!(input, Input::Axis { axis, value } if keys.axis(*axis) == *value);
            inputs.extend(axes.into_iter().filter_map(|(name, value)| analog::axis(name, value)).filter(moves));
        }
        inputs.into_iter().for_each(|input| self.player.send(input));
    }

    /// Gives each press or release of a mouse button a frame to itself. Where frames are slow, egui would otherwise
    /// miss a whole click on a slider, or count the way to a press as part of the drag.
    pub(super) fn take_input(&mut self) -> egui::RawInput {
        let mut input = self.egui.take_egui_input(&self.screen.window);
        if let Some(button) = input.events.iter().position(|event| matches!(event, egui::Event::PointerButton { .. })) {
            self.egui.egui_input_mut().events = input.events.split_off(button.max(1));
        }
        input
    }
}
