//! The values that sliders have given a script's tunable numbers, kept as `name = value` lines beside it.

use super::text;
use moonrig_core::error::{Error, Result};
use std::path::{Path, PathBuf};

/// The first line of the file, before its version.
pub const HEADING: &str = "moonrig tuning";
/// The version of the format.
pub const VERSION: u32 = 1;

pub fn file_for(script: &Path) -> PathBuf {
    script.with_extension("tuned")
}

/// Whether a name can stand on a line of its own and read back the same.
pub fn is_valid_name(name: &str) -> bool {
    name.trim() == name && !name.starts_with('#') && !name.contains(|letter: char| letter == '=' || letter.is_control())
}

/// Each name with its value and line.
pub fn parse(bytes: &[u8], path: &Path) -> Result<Vec<(String, f64, u32)>> {
    let (text, mut values) = (text::decode(bytes), Vec::<(String, f64, u32)>::new());
    for (place, line) in text::versioned_lines(&text, path, HEADING, VERSION)? {
        let refuse = |cause: String| Err(Error::new(cause).at(&place));
        let (name, value) = line.split_once('=').map_or((line, ""), |(name, value)| (name.trim(), value));
        let Some(value) =
            value.split('#').next().and_then(|value| value.trim().parse().ok()).filter(|value: &f64| value.is_finite())
        else {
            return refuse(format!(
                "expected a name and a number, as in fade = 0.25; found '{}'",
                text::shortened(line, 60)
            ));
        };
        if let Some((.., first)) = values.iter().find(|(other, ..)| other == name) {
            return refuse(format!("'{name}' has a value on line {first} already"));
        }
        values.push((name.into(), value, place.line.unwrap_or(0)));
    }
    Ok(values)
}
