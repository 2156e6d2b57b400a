//! The Godot addon: `MoonrigScene` runs a script, and each `MoonrigCharacter` drives a skeleton from it.
#![allow(unsafe_code)]

mod audio;
mod character;
mod files;
mod ground;
mod input;
mod params;
mod rig;
mod scene;
mod stage;
mod values;

use godot::prelude::*;

struct Moonrig;

// SAFETY: the extension keeps to Godot's main thread, and holds no object past its own nodes.
#[gdextension]
unsafe impl ExtensionLibrary for Moonrig {}
