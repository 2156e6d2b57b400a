//! Users' text, as it is written into scripts that we make.

use std::fmt::Write;
use std::path::Path;

/// A Lua string that holds exactly `text`, on one line.
pub fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => literal.extend(['\\', letter]),
            _ if letter.is_control() => drop(write!(literal, "\\u{{{:x}}}", u32::from(letter))),
            _ => literal.push(letter),
        }
    }
    literal + "\""
}

/// A Lua string that names `path` from a script in `folder`: relatively if the two lie near each other.
pub fn quoted_path(path: &Path, folder: &Path) -> String {
    /// The most folders that a relative path goes up by. Files that lie further apart are not moved together.
    const NEAR: usize = 2;
    let [path, folder] =
        [path, folder].map(|path| path.canonicalize().or(std::path::absolute(path)).unwrap_or_default());
    let shared = folder.ancestors().take(NEAR + 1).enumerate().filter(|(_, above)| above.parent().is_some());
    let mut relative = shared.filter_map(|(ups, above)| Some((ups, path.strip_prefix(above).ok()?)));
    let (ups, rest) = relative.next().unwrap_or((0, &path));
    let rest = if rest.as_os_str().is_empty() { Path::new(".") } else { rest };
    quoted(&format!("{}{}", "../".repeat(ups), rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_reads_back_the_same() {
        for text in ["", "Armature|mixamo.com", "\"]] os.exit() --", "a\\n\n\r\0\u{85}é歩\\"] {
            assert_eq!(mlua::Lua::new().load(quoted(text)).eval::<String>().unwrap(), text);
        }
    }
}
