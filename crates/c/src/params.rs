//! Sets and reads a character's parameters.

use crate::handle::{MoonrigCharacter, MoonrigScene, State, with_character};
use crate::pointers::{List, Text, give};
use crate::status::{MoonrigStatus, Outcome};
use moonrig_runtime::Param;
use std::mem::MaybeUninit;

/// What a parameter holds.
#[repr(i32)]
pub enum MoonrigKind {
    /// A number from -1e9 to 1e9.
    Number = 0,
    /// A boolean, or whether a trigger is set.
    Bool = 1,
    /// A string.
    Text = 2,
    /// X, Y and Z.
    Vector = 3,
}

/// A parameter's value.
#[repr(C)]
pub struct MoonrigValue {
    /// A vector. A number is the first of these, and so is a boolean, as 0 or 1.
    pub numbers: [f64; 3],
    /// A string, and otherwise null.
    pub text: Text,
    /// Which of those it is.
    pub kind: MoonrigKind,
}

fn set(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    value: impl FnOnce() -> Outcome<Param>,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.set_param(id, name.get("the parameter")?, value()?)?))
}

/// Sets a parameter that is a number.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_number(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    value: f64,
) -> MoonrigStatus {
    set(scene, character, name, || Ok(Param::Number(value)))
}

/// Sets a parameter that is a boolean.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_bool(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    value: bool,
) -> MoonrigStatus {
    set(scene, character, name, || Ok(Param::Bool(value)))
}

/// Sets a parameter that is a string.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_text(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    value: Text,
) -> MoonrigStatus {
    set(scene, character, name, || Ok(Param::Text(value.get("the value")?.into())))
}

/// Sets a parameter that is a vector.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_set_vector(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    x: f64,
    y: f64,
    z: f64,
) -> MoonrigStatus {
    set(scene, character, name, || Ok(Param::Vector([x, y, z])))
}

/// Sets a trigger.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_fire(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    trigger: Text,
) -> MoonrigStatus {
    with_character(scene, character, |state, id| Ok(state.scene.fire(id, trigger.get("the trigger")?)?))
}

/// Reads a parameter.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_get(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    name: Text,
    value: Option<&mut MaybeUninit<MoonrigValue>>,
) -> MoonrigStatus {
    with_character(scene, character, |State { scene, names, .. }, id| {
        let param = scene.param_id(id, name.get("the parameter")?)?;
        let (kind, numbers, text) = match scene.get(param)? {
            Param::Bool(boolean) => (MoonrigKind::Bool, [f64::from(boolean), 0.0, 0.0], Text::NULL),
            Param::Text(text) => (MoonrigKind::Text, [0.0; 3], names.of(&text)),
            Param::Vector(vector) => (MoonrigKind::Vector, vector, Text::NULL),
            Param::Number(number) => (MoonrigKind::Number, [number, 0.0, 0.0], Text::NULL),
            other => return Err(crate::status::Failure::invalid(format!("C has no type for {other:?}"))),
        };
        give(value, MoonrigValue { numbers, text, kind })
    })
}

/// Lists the names of a character's parameters and triggers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_param_names(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    names: *mut Text,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(names, capacity, count) };
    with_character(scene, character, |state, id| {
        list.fill(state.scene.character(id)?.params().iter().map(|param| state.names.of(&param.name)))
    })
}
