//! Opens a file at a line in the user's own editor.

use moonrig_core::error::{Error, Result, bail};
use moonrig_runtime::assets::is_bundled;
use std::path::Path;
use std::process::{Command, Stdio};

/// The editors that have a window of their own, by how they are told a line.
const KNOWN: [(&[&str], &str); 4] = [
    (&["code", "code-insiders", "codium", "cursor"], "--goto {file}:{line}"),
    (&["zed", "subl"], "{file}:{line}"),
    (&["kate", "idea", "rider", "clion", "rustrover"], "--line {line} {file}"),
    (&["gvim", "mvim", "emacs", "emacsclient", "gedit", "geany"], "+{line} {file}"),
];
/// What is tried when the user has named no editor. Windows' own choice for a script could be to run it.
const FALLBACKS: &[&str] = if cfg!(windows) {
    &["code.cmd --goto {file}:{line}", "notepad {file}"]
} else if cfg!(target_os = "macos") {
    &["code --goto {file}:{line}", "open -t {file}"]
} else {
    &["code --goto {file}:{line}", "xdg-open {file}"]
};

pub fn open_in_editor(path: &Path, line: u32) -> Result<()> {
    if is_bundled(path) {
        bail!("a bundled example has no file to open; Examples, in the toolbar, makes a copy of your own");
    }
    // A whole path can't be taken for an option.
    let file = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let templates = templates(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let start = |template: &String| {
        let words = words(template, &file.to_string_lossy(), line)?;
        let (program, arguments) = words.split_first()?;
        Command::new(program).args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).spawn().ok()
    };
    let Some(mut child) = templates.iter().find_map(start) else {
        let tried = templates.join("', '");
        let advice = "set MOONRIG_EDITOR to a command such as 'code --goto {file}:{line}'";
        return Err(Error::new(format!("no editor could be started with '{tried}'; {advice}")));
    };
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Lists the commands to try, given the environment's variables.
fn templates(variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
    if let Some(own) = variable("MOONRIG_EDITOR") {
        return vec![if own.contains("{file}") { own } else { format!("{own} {{file}}") }];
    }
    let with_line = |command: String| {
        let words = shlex::split(&command)?;
        let name = Path::new(words.first()?).file_stem()?.to_str()?;
        KNOWN.iter().find(|(names, _)| names.contains(&name)).map(|(_, arguments)| format!("{command} {arguments}"))
    };
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| with_line(variable(name)?));
    named.chain(FALLBACKS.iter().map(ToString::to_string)).collect()
}

/// Splits a command into words, and only then fills them in, so that a file's name stays one word of plain text.
fn words(template: &str, file: &str, line: u32) -> Option<Vec<String>> {
    let fill = |word: String| word.replace("{line}", &line.to_string()).replace("{file}", file);
    Some(shlex::split(template)?.into_iter().map(fill).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_editor_is_told_the_line_and_one_for_the_terminal_is_passed_over() {
        let first = |name: &'static str, value: &str| {
            let templates = templates(|asked| (asked == name).then(|| value.into()));
            words(&templates[0], "/a b/$(x) {line}.lua", 7).unwrap()
        };
        assert_eq!(first("VISUAL", "/opt/bin/subl -n"), ["/opt/bin/subl", "-n", "/a b/$(x) {line}.lua:7"]);
        assert_eq!(first("MOONRIG_EDITOR", "'my editor' +{line}"), ["my editor", "+7", "/a b/$(x) {line}.lua"]);
        assert_eq!(first("EDITOR", "nano")[1], "--goto");
    }
}
