//! The values that sliders have given a script's tunable numbers, kept as `name = value` lines beside it.

use super::text;
use moonrig_core::error::{Error, Result};
use std::path::{Path, PathBuf};

/// The words on the file's first line, before its version.
pub const HEADING: &str = "moonrig tuning";
/// The version of the format.
pub const VERSION: u32 = 1;

/// The path of a script's tuning file.
pub fn file_for(script: &Path) -> PathBuf {
    script.with_extension("tuned")
}

/// Whether a name can be written to a tuning file and read back the same.
pub fn is_valid_name(name: &str) -> bool {
    name.trim() == name && !name.starts_with('#') && !name.contains(|letter: char| letter == '=' || letter.is_control())
}

/// Reads a tuning file, and returns each name with its value and line number.
pub fn parse(bytes: &[u8], path: &Path) -> Result<Vec<(String, f64, u32)>> {
    let text = text::decode(bytes);
    let mut values = Vec::<(String, f64, u32)>::new();
    for (location, line) in text::versioned_lines(&text, path, HEADING, VERSION)? {
        let refuse = |cause: String| Err(Error::new(cause).at(&location));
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
        values.push((name.into(), value, location.line.unwrap_or(0)));
    }
    Ok(values)
}
