//! Physical keys: the function keys are the window's, and the rest are the script's.

use crate::editor::ui::Command;
use moonrig_core::scene::{Input, Key};
use winit::keyboard::KeyCode;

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
        KeyCode::F12 => Command::KeepTest,
        _ => return None,
    })
}

/// While the past is shown the script hears nothing, so these are free.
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
    /// What the script should hear of a key going down or up, if anything.
    pub fn set(&mut self, code: KeyCode, down: bool) -> Option<Input> {
        let key = script_key(code)?;
        let was_down = self.holds(key);
        self.held.retain(|(other, _)| *other != code);
        self.held.extend(down.then_some((code, key)));
        (self.holds(key) != was_down).then_some(Input::Key { key, down })
    }

    pub fn release_all(&mut self) -> Vec<Input> {
        self.held.drain(..).map(|(_, key)| Input::Key { key, down: false }).collect()
    }

    fn holds(&self, key: Key) -> bool {
        self.held.iter().any(|(_, other)| *other == key)
    }
}

/// winit's codes are the W3C's, which are the script's names but for a prefix or a side.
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
}
