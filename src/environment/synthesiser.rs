//! A stand-in voice for placeholder lines, from espeak-ng where it is installed.

use moonrig_core::speech::Sound;
use std::process::{Command, Stdio};

/// Bytes. A longer text is only mouthed, since a save must stay quick.
const LONGEST_TEXT: usize = 2000;

/// None where there is no synthesiser, or it fails.
pub fn speak(words: &str) -> Option<Sound> {
    if words.len() > LONGEST_TEXT {
        return None;
    }
    // Through a file, so that no word can be taken for an option.
    let folder = tempfile::tempdir().ok()?;
    let (text, sound) = (folder.path().join("line.txt"), folder.path().join("line.wav"));
    std::fs::write(&text, words).ok()?;
    let mut command = Command::new("espeak-ng");
    command.args(["-v", "en-us", "-f"]).arg(&text).arg("-w").arg(&sound);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?;
    moonrig_runtime::import::sound::decode(std::fs::read(sound).ok()?).ok()
}
