//! Moves characters and presses keys. All of it counts from the next tick, and goes in the scene's recording.

use crate::handle::{MoonrigCharacter, MoonrigScene, with, with_character};
use crate::pointers::{Text, give};
use crate::status::MoonrigStatus;
use std::mem::MaybeUninit;

/// Where a character is, and how it moves.
#[repr(C)]
pub struct MoonrigBody {
    /// Its origin in the world.
    pub position: [f64; 3],
    /// Its velocity in metres a second.
    pub velocity: [f64; 3],
    /// Its heading.
    pub yaw: f64,
    /// The factor on its model's size.
    pub scale: f64,
    /// Whether its controller is jumping, falling or sliding.
    pub is_airborne: bool,
}

/// Holds or releases a key of `mr.input`, such as "w" or "pad_south".
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_key(scene: Option<&MoonrigScene>, key: Text, is_down: bool) -> MoonrigStatus {
    with(scene, |state| Ok(state.scene.set_key(key.get("the key")?, is_down)?))
}

/// Moves an axis of `mr.input`, such as "left_x".
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_axis(scene: Option<&MoonrigScene>, axis: Text, value: f64) -> MoonrigStatus {
    with(scene, |state| Ok(state.scene.set_axis(axis.get("the axis")?, value)?))
}

/// Steers a character that has a controller, in metres a second, until the next call. It faces the way that it goes.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_steer(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    x: f64,
    z: f64,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.steer(id, [x, 0.0, z], None)?))
}

/// Like `moonrig_steer`, but the character faces `yaw`.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_strafe(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    x: f64,
    z: f64,
    yaw: f64,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.steer(id, [x, 0.0, z], Some(yaw))?))
}

/// Makes a character that has a controller jump by `height`, or by its own `jump_height` if that is 0.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_jump(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    height: f64,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.jump(id, (height != 0.0).then_some(height))?))
}

/// Puts a character where the game has it.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_place(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    x: f64,
    y: f64,
    z: f64,
    yaw: f64,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.place(id, [x, y, z], yaw)?))
}

/// Sets the metres a second by which a character with no controller moves, and which its clips match.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_velocity(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    x: f64,
    y: f64,
    z: f64,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.set_velocity(id, [x, y, z])?))
}

/// Reads where a character is.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_body(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    body: Option<&mut MaybeUninit<MoonrigBody>>,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| {
        let character = state.scene.character(id)?;
        let (position, velocity) = (character.position(), character.velocity());
        let (yaw, scale, is_airborne) = (character.yaw(), character.scale(), character.is_airborne());
        give(body, MoonrigBody { position, velocity, yaw, scale, is_airborne })
    })
}

/// Reads a layer's active state, as in "move/run".
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_state(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    layer: Text,
    name: Option<&mut MaybeUninit<Text>>,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| {
        give(name, state.names.of(&state.scene.character(id)?.state(layer.get("the layer")?)?))
    })
}
