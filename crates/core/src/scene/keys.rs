//! The keyboard, mouse and gamepad, as scripts see them. Keys go by their place on a US layout, so WASD lies the same way everywhere.

use super::Input;
use crate::error::{Error, Result};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x",
    "y", "z", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "up", "down", "left", "right", "space", "enter", "escape",
    "tab", "backspace", "delete", "shift", "ctrl", "alt", "comma", "period", "slash", "semicolon", "minus", "equals", "mouse_left", "mouse_right", "mouse_middle", "pad_south", "pad_east", "pad_west", "pad_north",
    "pad_up", "pad_down", "pad_left", "pad_right", "pad_left_bumper", "pad_right_bumper", "pad_left_stick",
    "pad_right_stick", "pad_select", "pad_start",
];
#[rustfmt::skip]
const AXES: [&str; 10] = [
    "left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger", "mouse_x", "mouse_y", "ground_x", "ground_z",
];

/// A stick, a trigger or the pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis(u8);

impl Axis {
    pub fn named(name: &str) -> Result<Self> {
        let index = AXES.iter().position(|other| other.eq_ignore_ascii_case(name));
        index.map(|index| Self(index as u8)).ok_or_else(|| Error::unknown("axis", name, AXES))
    }

    pub fn name(self) -> &'static str {
        AXES[usize::from(self.0)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u8);

impl Key {
    pub fn named(name: &str) -> Result<Self> {
        let index = NAMES.iter().position(|other| other.eq_ignore_ascii_case(name));
        index.map(|index| Self(index as u8)).ok_or_else(|| Error::unknown("key", name, NAMES))
    }

    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0)]
    }

    fn bit(self) -> u128 {
        1 << self.0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Keys {
    held: u128,
    pressed: u128,
    released: u128,
    /// What a script has done to the keys, which counts from the next tick on as a hand's doing does.
    worked: Vec<(Key, bool)>,
    moved: Vec<(Axis, f64)>,
    axes: [f64; AXES.len()],
    /// A script has asked where the pointer is.
    pub reads_pointer: bool,
}

impl Keys {
    pub fn set(&mut self, key: Key, down: bool) {
        let was_down = self.held & key.bit() != 0;
        if down != was_down {
            self.held ^= key.bit();
            *(if down { &mut self.pressed } else { &mut self.released }) |= key.bit();
        }
    }

    /// A tap shorter than a tick counts as down for that tick.
    pub fn is_down(&self, key: Key) -> bool {
        (self.held | self.pressed) & key.bit() != 0
    }

    pub fn was_pressed(&self, key: Key) -> bool {
        self.pressed & key.bit() != 0
    }

    pub fn was_released(&self, key: Key) -> bool {
        self.released & key.bit() != 0
    }

    pub fn work(&mut self, key: Key, down: bool) {
        self.worked.push((key, down));
    }

    pub fn axis(&self, axis: Axis) -> f64 {
        self.axes[usize::from(axis.0)]
    }

    pub fn read(&mut self, axis: Axis) -> f64 {
        self.reads_pointer |= ["mouse", "ground"].iter().any(|prefix| axis.name().starts_with(prefix));
        self.axis(axis)
    }

    pub fn set_axis(&mut self, axis: Axis, value: f64) {
        self.axes[usize::from(axis.0)] = value;
    }

    pub fn work_axis(&mut self, axis: Axis, value: f64) {
        self.moved.push((axis, value));
    }

    /// What a script has done since the last tick, as the inputs that would do the same.
    pub fn worked(&self) -> impl Iterator<Item = Input> {
        let keys = self.worked.iter().map(|&(key, down)| Input::Key { key, down });
        keys.chain(self.moved.iter().map(|&(axis, value)| Input::Axis { axis, value }))
    }

    /// What lets go of every key and stick.
    pub fn releases(&self) -> impl Iterator<Item = Input> {
        let held = (0..NAMES.len() as u8).map(Key).filter(|key| self.held & key.bit() != 0);
        let moved = (0..AXES.len() as u8).map(Axis).filter(|axis| self.axis(*axis) != 0.0);
        held.map(|key| Input::Key { key, down: false }).chain(moved.map(|axis| Input::Axis { axis, value: 0.0 }))
    }

    pub fn begin_tick(&mut self) {
        std::mem::take(&mut self.moved).into_iter().for_each(|(axis, value)| self.set_axis(axis, value));
        std::mem::take(&mut self.worked).into_iter().for_each(|(key, down)| self.set(key, down));
    }

    pub fn end_tick(&mut self) {
        (self.pressed, self.released) = (0, 0);
    }
}
