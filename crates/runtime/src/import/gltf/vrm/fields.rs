//! Reads values out of loose JSON. They are read one by one, so that a fault costs only the entry that holds it.

use glam::Vec3;
use moonrig_core::error::{Result, bail};
use serde_json::Value;

/// The limit on any number: far past any real setting, and small enough to multiply.
const MAX_NUMBER: f64 = 1e9;

/// Reads an index into the list that `kind` names.
pub fn index(value: &Value, kind: &str) -> Result<usize> {
    match value.as_f64() {
        Some(index) if index >= 0.0 && index.fract() == 0.0 => Ok(index as usize),
        Some(index) => bail!("there is no {kind} {index}"),
        None => bail!("it names no {kind}"),
    }
}

/// Reads an array, which is empty if the key is absent.
pub fn list<'a>(owner: &'a Value, key: &str) -> Result<&'a [Value]> {
    match &owner[key] {
        Value::Null => Ok(&[]),
        Value::Array(list) => Ok(list),
        _ => bail!("'{key}' is not a list"),
    }
}

/// Reads an object's entries, which are none if the key is absent.
pub fn named<'a>(owner: &'a Value, key: &str) -> Result<Vec<(&'a str, &'a Value)>> {
    match &owner[key] {
        Value::Null => Ok(Vec::new()),
        Value::Object(map) => Ok(map.iter().map(|(name, value)| (name.as_str(), value)).collect()),
        _ => bail!("'{key}' is not a table of names"),
    }
}

pub fn number(owner: &Value, key: &str, default: f32) -> Result<f32> {
    if owner[key].is_null() { Ok(default) } else { checked(&owner[key], key) }
}

/// Reads an array of numbers, which is empty if the key is absent.
pub fn numbers(owner: &Value, key: &str) -> Result<Vec<f32>> {
    list(owner, key)?.iter().map(|number| checked(number, key)).collect()
}

/// Reads exactly `N` numbers, or returns `None` if the key is absent.
pub fn array<const N: usize>(owner: &Value, key: &str) -> Result<Option<[f32; N]>> {
    match numbers(owner, key)?.try_into() {
        Ok(numbers) => Ok(Some(numbers)),
        Err(_) if owner[key].is_null() => Ok(None),
        Err(_) => bail!("'{key}' is not {N} numbers"),
    }
}

/// Reads `[x, y, z]`, or VRM 0.x's `{"x", "y", "z"}`. The latter is stored in Unity's left-handed space, so its z is
/// negated.
pub fn vector(owner: &Value, key: &str, default: Vec3) -> Result<Vec3> {
    match &owner[key] {
        Value::Null => Ok(default),
        Value::Array(list) if list.len() == 3 => {
            Ok(Vec3::new(checked(&list[0], key)?, checked(&list[1], key)?, checked(&list[2], key)?))
        }
        axes @ Value::Object(_) => {
            Ok(Vec3::new(number(axes, "x", 0.0)?, number(axes, "y", 0.0)?, -number(axes, "z", 0.0)?))
        }
        _ => bail!("'{key}' is not a vector"),
    }
}

fn checked(value: &Value, key: &str) -> Result<f32> {
    match value.as_f64() {
        Some(number) if number.abs() <= MAX_NUMBER => Ok(number as f32),
        _ => bail!("'{key}' is not a number within {MAX_NUMBER} of 0"),
    }
}
