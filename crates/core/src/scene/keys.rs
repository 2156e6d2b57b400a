//! The keyboard, mouse and gamepad, as scripts see them. Keys go by their position on a US layout, so WASD lies the same way everywhere.

use super::Input;
use crate::error::{Error, Result};

/// How many letters the keys' names start with.
const LETTERS: usize = 26;
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x",
    "y", "z", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "up", "down", "left", "right", "space", "enter", "escape",
    "tab", "backspace", "delete", "shift", "ctrl", "alt", "comma", "period", "slash", "semicolon", "minus", "equals", "mouse_left", "mouse_right", "mouse_middle", "pad_south", "pad_east", "pad_west", "pad_north",
    "pad_up", "pad_down", "pad_left", "pad_right", "pad_left_bumper", "pad_right_bumper", "pad_left_stick",
    "pad_right_stick", "pad_select", "pad_start",
];
#[rustfmt::skip]
const AXES: [&str; 13] = [
    "left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger", "mouse_x", "mouse_y", "ground_x", "ground_z",
    "look_x", "look_y", "zoom",
];

/// A stick, a trigger or the pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis(u8);

impl Axis {
    pub(super) const LEFT_STICK: [Self; 2] = [Self(0), Self(1)];
    pub(super) const RIGHT_STICK: [Self; 2] = [Self(2), Self(3)];
    /// Degrees that the mouse has turned the view to the right in one tick.
    pub const LOOK_X: Self = Self(10);
    /// Degrees that the mouse has turned the view up in one tick.
    pub const LOOK_Y: Self = Self(11);
    /// How many times the wheel has halved the camera's distance in one tick.
    pub const ZOOM: Self = Self(12);

    /// Whether it gives a movement and not a position. Such an axis adds up a tick's inputs, and then returns to zero.
    pub fn is_relative(self) -> bool {
        self.0 >= Self::LOOK_X.0
    }

    /// The axis with a name such as `left_x`, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let index = AXES.iter().position(|other| other.eq_ignore_ascii_case(name));
        index.map(|index| Self(index as u8)).ok_or_else(|| Error::unknown("axis", name, AXES))
    }

    /// The name that scripts and recordings use.
    pub fn name(self) -> &'static str {
        AXES[usize::from(self.0)]
    }
}

/// A key, a mouse button or a gamepad button.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u8);

impl Key {
    /// The key with a name such as `w` or `pad_south`, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let index = match name.as_bytes() {
            [letter] if letter.is_ascii_alphabetic() => Some(usize::from(letter.to_ascii_lowercase() - b'a')),
            _ => (LETTERS..NAMES.len()).find(|index| NAMES[*index].eq_ignore_ascii_case(name)),
        };
        index.map(|index| Self(index as u8)).ok_or_else(|| Error::unknown("key", name, NAMES))
    }

    /// The name that scripts and recordings use.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    fn bit(self) -> u128 {
        1 << self.0
    }
}

/// The state of every key and axis. Each set of keys has one bit for a key.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    held: u128,
    pressed: u128,
    released: u128,
    /// What a script has done to the keys, which counts from the next tick on as real input does.
    simulated_keys: Vec<(Key, bool)>,
    simulated_axes: Vec<(Axis, f64)>,
    axes: [f64; AXES.len()],
    /// A script has asked where the pointer is.
    pub reads_pointer: bool,
}

impl Keys {
    /// Presses or releases a key.
    pub fn set(&mut self, key: Key, down: bool) {
        let was_down = self.held & key.bit() != 0;
        if down != was_down {
            self.held ^= key.bit();
            *(if down { &mut self.pressed } else { &mut self.released }) |= key.bit();
        }
    }

    /// Whether a key is held. A tap shorter than a tick counts as down for that tick.
    pub fn is_down(&self, key: Key) -> bool {
        (self.held | self.pressed) & key.bit() != 0
    }

    /// Whether a key went down since the last tick.
    pub fn was_pressed(&self, key: Key) -> bool {
        self.pressed & key.bit() != 0
    }

    /// Whether a key came up since the last tick.
    pub fn was_released(&self, key: Key) -> bool {
        self.released & key.bit() != 0
    }

    /// Presses or releases a key for a script, from the next tick on.
    pub fn simulate_key(&mut self, key: Key, down: bool) {
        self.simulated_keys.push((key, down));
    }

    /// The position of an axis.
    pub fn axis(&self, axis: Axis) -> f64 {
        self.axes[usize::from(axis.0)]
    }

    /// The position of an axis for a script, noting whether it asks about the pointer.
    pub fn read(&mut self, axis: Axis) -> f64 {
        self.reads_pointer |= ["mouse", "ground"].iter().any(|prefix| axis.name().starts_with(prefix));
        self.axis(axis)
    }

    /// Moves an axis to `value`, or a relative one by it.
    pub fn set_axis(&mut self, axis: Axis, value: f64) {
        self.axes[usize::from(axis.0)] = if axis.is_relative() { self.axis(axis) + value } else { value };
    }

    /// Moves an axis for a script, from the next tick on.
    pub fn simulate_axis(&mut self, axis: Axis, value: f64) {
        self.simulated_axes.push((axis, value));
    }

    /// What a script has done since the last tick, as the inputs that would do the same.
    pub fn simulated_inputs(&self) -> impl Iterator<Item = Input> {
        let keys = self.simulated_keys.iter().map(|&(key, down)| Input::Key { key, down });
        keys.chain(self.simulated_axes.iter().map(|&(axis, value)| Input::Axis { axis, value }))
    }

    /// Whether a script has done anything to the keys since the last tick.
    pub fn has_simulated(&self) -> bool {
        !(self.simulated_keys.is_empty() && self.simulated_axes.is_empty())
    }

    /// The inputs that would let go of every key and stick.
    pub fn releases(&self) -> impl Iterator<Item = Input> {
        let held = (0..NAMES.len() as u8).map(Key).filter(|key| self.held & key.bit() != 0);
        let moved = (0..AXES.len() as u8).map(Axis).filter(|axis| self.axis(*axis) != 0.0);
        held.map(|key| Input::Key { key, down: false }).chain(moved.map(|axis| Input::Axis { axis, value: 0.0 }))
    }

    /// Applies what a script has simulated since the last tick.
    pub fn begin_tick(&mut self) {
        for (axis, value) in std::mem::take(&mut self.simulated_axes) {
            self.set_axis(axis, value);
        }
        for (key, down) in std::mem::take(&mut self.simulated_keys) {
            self.set(key, down);
        }
    }

    /// Forgets the tick's presses, releases and relative movements.
    pub fn end_tick(&mut self) {
        self.pressed = 0;
        self.released = 0;
        self.axes[usize::from(Axis::LOOK_X.0)..].fill(0.0);
    }
}
