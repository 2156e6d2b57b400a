//! Puts a viseme that was dragged into a line's corrections file, with every other line of it left as it is.

use moonrig_core::error::{Error, Result};
use moonrig_core::speech::Cue;
use moonrig_runtime::import::{cues, text};
use std::path::Path;

const HEADING: &str = "moonrig cues 1";
/// What is left of an older correction is dropped if it is shorter than this, in seconds.
const SLIVER: f64 = 0.002;

/// Returns the bytes of a corrections file with `added` in it. An older correction keeps the time that they don't cover.
pub fn with_corrections(bytes: &[u8], path: &Path, added: &[Cue]) -> Result<Vec<u8>> {
    cues::read_corrections(bytes, path)?;
    let text = text::decode(bytes);
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
    let mut lines: Vec<String> = if text.trim().is_empty() { vec![HEADING.into()] } else { Vec::new() };
    for line in text::lines(&text).filter(|_| !text.trim().is_empty()) {
        let cue =
            cues::read_corrections(format!("{HEADING}\n{line}").as_bytes(), path).ok().and_then(|mut cues| cues.pop());
        match cue.filter(|cue| added.iter().any(|new| new.start < cue.end && cue.start < new.end)) {
            Some(cue) => lines.extend(added.iter().fold(vec![cue], uncovered).iter().map(spell)),
            None => lines.push(line.into()),
        }
    }
    lines.extend(added.iter().map(spell));
    let unreadable = || Error::new("has bytes that are no text, and would lose them; save it as UTF-8");
    let new =
        text::encode_like(bytes, &(lines.join(ending) + ending)).ok_or_else(|| unreadable().in_file(path.display()))?;
    cues::read_corrections(&new, path).map(|_| new)
}

/// Returns the parts of some cues that `cover` leaves.
fn uncovered(cues: Vec<Cue>, cover: &Cue) -> Vec<Cue> {
    let sides = |cue: Cue| {
        [Cue { end: cue.end.min(cover.start), ..cue.clone() }, Cue { start: cue.start.max(cover.end), ..cue }]
    };
    cues.into_iter().flat_map(sides).filter(|cue| cue.end - cue.start > SLIVER).collect()
}

fn spell(cue: &Cue) -> String {
    let [start, end] = [cue.start, cue.end].map(moonrig_core::math::rounded);
    let phoneme = cue.phoneme.as_deref().filter(|name| !name.contains([' ', '\t', '#', ',']));
    format!("{start} {end} {} {}", cue.viseme.name(), phoneme.unwrap_or_default()).trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use moonrig_core::speech::Viseme;

    #[test]
    fn a_correction_splits_the_one_that_it_lands_on_and_leaves_the_rest() {
        let add = |old: &str| with_corrections(old.as_bytes(), Path::new("a.cues"), &[Cue::new(1.1, 1.2, Viseme::Pp)]);
        assert_eq!(add("").unwrap(), b"moonrig cues 1\n1.1 1.2 PP\n");
        let new = add("moonrig cues 1\r\n# mine\r\n0.50  0.60 FF\r\n1.0 1.5 ou y").unwrap();
        let wanted = "moonrig cues 1\r\n# mine\r\n0.50  0.60 FF\r\n1 1.1 ou y\r\n1.2 1.5 ou y\r\n1.1 1.2 PP\r\n";
        assert_eq!(String::from_utf8(new).unwrap(), wanted);
        assert_eq!(add("moonrig cues 1\n1 2 zz").unwrap_err().line(), Some(2));
    }
}
