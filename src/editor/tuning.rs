//! Writes a slider's value into the `.tuned` file beside a script.

use crate::{environment, save};
use moonrig_core::error::{Error, Result};
use moonrig_runtime::import::text;
use moonrig_runtime::import::tuning::{HEADING, VERSION, parse};
use std::path::Path;

/// Sets one value, or with none goes back to the script's default. Other lines stay, and a damaged file is left alone.
pub fn store(path: &Path, name: &str, value: Option<f64>) -> Result<()> {
    let bytes = match path.symlink_metadata() {
        Ok(_) => environment::files().bytes(path)?,
        Err(_) => format!("{HEADING} {VERSION}\n").into_bytes(),
    };
    let index = parse(&bytes, path)?.into_iter().find(|(other, ..)| other == name).map(|(.., line)| line as usize - 1);
    let text = text::decode(&bytes);
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
    let mut lines: Vec<String> = text::lines(&text).map(String::from).collect();
    let note = index.and_then(|index| Some(format!(" #{}", lines[index].split_once('=')?.1.split_once('#')?.1)));
    let line = value.map(|value| format!("{name} = {value}{}", note.unwrap_or_default()));
    lines.splice(index.map_or(lines.len()..lines.len(), |index| index..index + 1), line);
    let unreadable =
        || Error::new("has bytes that are no text, and would lose them; save it as UTF-8").in_file(path.display());
    save::replace(path, &text::encode_like(&bytes, &(lines.join(ending) + ending)).ok_or_else(unreadable)?)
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

    #[test]
    fn comments_survive_in_any_encoding_and_a_read_only_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("hero.tuned");
        let file = |value: &str, note: &[u8]| {
            [b"moonrig tuning 1\n# ", note, b"\nfade = ", value.as_bytes(), b" # ", note, b"\n"].concat()
        };
        // Windows-1252, Windows-1251, Shift JIS and UTF-8.
        for note in [&b"don\x92t, caf\xe9"[..], b"\xe4\xe0", b"\x82\xcd\x82\xa2", "t\u{ea}te".as_bytes()] {
            std::fs::write(&path, file("1", note)).unwrap();
            store(&path, "fade", Some(2.0)).unwrap();
            assert_eq!(std::fs::read(&path).unwrap(), file("2", note));
        }
        let wide = "\u{feff}moonrig tuning 1\n# 速い\n".encode_utf16().flat_map(u16::to_le_bytes);
        std::fs::write(&path, wide.collect::<Vec<_>>()).unwrap();
        store(&path, "fade", Some(2.0)).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "moonrig tuning 1\n# 速い\nfade = 2\n");
        let mut permissions = std::fs::metadata(&path).unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(&path, permissions).unwrap();
        assert!(store(&path, "fade", None).unwrap_err().message().starts_with("is read-only"));
    }
}
