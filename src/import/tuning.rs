//! The values that sliders have given a script's tunable numbers, kept as `name = value` lines beside it.

use super::{files, text};
use crate::error::{Error, Result};
use crate::save;
use std::path::{Path, PathBuf};

const HEADING: &str = "moonrig tuning";
const VERSION: u32 = 1;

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

/// Sets one value, or with none goes back to the script's default. Other lines stay, and a damaged file is left alone.
pub fn store(path: &Path, name: &str, value: Option<f64>) -> Result<()> {
    let bytes = match path.symlink_metadata() {
        Ok(_) => files::bytes(path)?,
        Err(_) => format!("{HEADING} {VERSION}\n").into_bytes(),
    };
    let own = parse(&bytes, path)?.into_iter().find(|(other, ..)| other == name).map(|(.., line)| line as usize - 1);
    let text = text::decode(&bytes);
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
    let mut lines: Vec<String> = text::lines(&text).map(String::from).collect();
    let note = own.and_then(|own| Some(format!(" #{}", lines[own].split_once('=')?.1.split_once('#')?.1)));
    let line = value.map(|value| format!("{name} = {value}{}", note.unwrap_or_default()));
    lines.splice(own.map_or(lines.len()..lines.len(), |own| own..own + 1), line);
    save::replace(path, (lines.join(ending) + ending).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storing_keeps_every_other_line_and_spares_a_damaged_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hero.tuned");
        let stored = |name, value| store(&path, name, value).map(|()| std::fs::read_to_string(&path).unwrap());
        assert_eq!(stored("fade", Some(0.3)).unwrap(), "moonrig tuning 1\nfade = 0.3\n");
        std::fs::write(&path, "\u{feff}moonrig tuning 1\r\n# mine\r\nfade=0.3 # feels right\r\n\r\ngone = 2").unwrap();
        assert_eq!(
            stored("fade", Some(0.1)).unwrap(),
            "moonrig tuning 1\r\n# mine\r\nfade = 0.1 # feels right\r\n\r\ngone = 2\r\n"
        );
        assert_eq!(stored("fade", None).unwrap(), "moonrig tuning 1\r\n# mine\r\n\r\ngone = 2\r\n");
        for (damaged, line) in
            [("moonrig tuning 2\n", 1), ("moonrig tuning 1\nfade = 0,3\n", 2), ("moonrig tuning 1\na = 1\na = 2", 3)]
        {
            std::fs::write(&path, damaged).unwrap();
            assert_eq!(stored("fade", Some(1.0)).unwrap_err().line(), Some(line));
            assert_eq!(std::fs::read_to_string(&path).unwrap(), damaged);
        }
    }
}
