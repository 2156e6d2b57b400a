//! The one error type: a cause in plain words, with the file and line where they are known.

use std::fmt;

/// What went wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    /// The file and line at fault, where they are known.
    #[doc(hidden)]
    pub location: Option<SourceLocation>,
    /// The message, without the location.
    #[doc(hidden)]
    pub cause: String,
}

/// The sort of an [`Error`], for a program to act on. The message is for people, and its wording may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value, an option or a request is not valid.
    Invalid,
    /// No character, parameter, layer, joint or option has the name.
    UnknownName,
    /// The character has no clip of the name.
    UnknownClip,
    /// A file does not exist.
    NotFound,
    /// A file exists, but can't be read or decoded.
    BadFile,
    /// A file that was named for its clips has none.
    NoClips,
    /// Lua could not compile the script, or the script raised an error.
    Script,
    /// A limit was passed. If it is the script's limit of time, memory or stack, its functions are stopped until it is reloaded.
    Limit,
}

/// A result with moonrig's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// A file, named as the user would name it, and a line counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceLocation {
    /// The path, as the user wrote it.
    pub file: String,
    /// None for an error about the whole file.
    pub line: Option<u32>,
}

impl Error {
    /// An error of the kind [`ErrorKind::Invalid`], with no location yet.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Invalid, location: None, cause: cause.into() }
    }

    /// Replaces the kind.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// `unknown clip 'wlak'; did you mean 'walk'?`, or a list of the choices when none is close.
    pub fn unknown<S: AsRef<str>>(kind: &str, name: &str, choices: impl IntoIterator<Item = S>) -> Self {
        Self::new(format!("unknown {kind} '{name}'; {}", suggest(name, choices))).with_kind(ErrorKind::UnknownName)
    }

    /// [`Self::unknown`] for a clip, which has a kind of its own.
    pub fn unknown_clip<S: AsRef<str>>(name: &str, choices: impl IntoIterator<Item = S>) -> Self {
        Self::unknown("clip", name, choices).with_kind(ErrorKind::UnknownClip)
    }

    /// Locates an error that has no location yet. The innermost location is the most exact, so it is kept.
    pub fn at(mut self, location: &SourceLocation) -> Self {
        self.location.get_or_insert_with(|| location.clone());
        self
    }

    /// Locates an error that has no location yet in a file, with no line.
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.at(&SourceLocation { file: file.to_string(), line: None })
    }

    /// Puts what was being done in front of the cause.
    pub fn context(mut self, what: impl fmt::Display) -> Self {
        self.cause = format!("{what}: {}", self.cause);
        self
    }

    /// Moves the file and line into the message, so that the location can be the script's line that asked for the file.
    pub fn flattened(self) -> Self {
        Self::new(self.to_string()).with_kind(self.kind)
    }

    /// The file at fault, if one is.
    pub fn file(&self) -> Option<&str> {
        self.location.as_ref().map(|location| location.file.as_str())
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.location.as_ref()?.line
    }

    /// The cause, without file and line.
    pub fn message(&self) -> &str {
        &self.cause
    }
}

impl SourceLocation {
    /// The location as text, without the file's folders.
    pub fn brief(&self) -> String {
        Self { file: self.file.rsplit(['/', '\\']).next().unwrap_or_default().into(), ..*self }.to_string()
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with a formatted cause from the enclosing function.
#[macro_export]
#[doc(hidden)]
macro_rules! bail {
    ($($cause:tt)*) => { return Err($crate::error::Error::new(format!($($cause)*)).into()) };
}
pub use crate::bail;

/// The second half of a message about a name that is not among `choices`. It suggests only names that are near.
pub fn suggest<S: AsRef<str>>(name: &str, choices: impl IntoIterator<Item = S>) -> String {
    const NEAR: f64 = 0.601;
    const LISTED: usize = 24;
    let mut ranked: Vec<(f64, S)> =
        choices.into_iter().map(|choice| (likeness(name, choice.as_ref()), choice)).collect();
    let best = ranked.iter().map(|(score, _)| *score).fold(0.0, f64::max);
    if best >= NEAR {
        ranked.retain(|(score, _)| *score > best - 0.02);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    let mut seen = std::collections::HashSet::new();
    ranked.retain(|(_, choice)| seen.insert(choice.as_ref().to_owned()));
    let quoted = |count: usize| ranked.iter().take(count).map(|(_, c)| format!("'{}'", c.as_ref())).collect::<Vec<_>>();
    match ranked.len() {
        0 => "there are none".into(),
        _ if best >= NEAR => format!("did you mean {}?", quoted(3).join(" or ")),
        1..=LISTED => format!("the choices are {}", quoted(LISTED).join(", ")),
        count => format!("none of the {count} choices is near it; they start with {}", quoted(5).join(", ")),
    }
}

/// From 0 to 1. Case is ignored, and a name that is a word of the other (`walk` in `Walk_Loop`) counts as near.
fn likeness(name: &str, choice: &str) -> f64 {
    // Edit distance is quadratic, and a name can be as long as a script likes.
    let [name, choice] = [name, choice].map(|text| text.chars().take(64).collect::<String>());
    let [lower_name, lower_choice] = [&name, &choice].map(|text| text.to_lowercase());
    let edits = strsim::normalized_damerau_levenshtein(&lower_name, &lower_choice);
    let is_one_slip = lower_name.len() > 1 && strsim::damerau_levenshtein(&lower_name, &lower_choice) == 1;
    let is_part = starts_a_word(&lower_name, &choice) || starts_a_word(&lower_choice, &name);
    if is_part || is_one_slip { 0.6 + 0.4 * edits } else { edits }
}

/// Whether `text` has the lower-case `part` at the start of a word. Three letters must be a whole word.
fn starts_a_word(part: &str, text: &str) -> bool {
    let is_break = |at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
        (Some(before), Some(after)) => {
            !before.is_alphabetic() || !after.is_alphabetic() || (before.is_lowercase() && after.is_uppercase())
        }
        _ => true,
    };
    let matches = |at: usize| text.get(at..at + part.len()).is_some_and(|found| found.to_lowercase() == part);
    let is_at = |at: usize| is_break(at) && matches(at) && (part.len() > 3 || is_break(at + part.len()));
    part.len() > 2 && text.char_indices().any(|(at, _)| is_at(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_the_choices() {
        let message = |name, choices: &[&str]| Error::unknown("clip", name, choices).to_string();
        assert_eq!(message("wlak", &["idle", "walk"]), "unknown clip 'wlak'; did you mean 'walk'?");
        assert_eq!(message("walk", &["Roll", "Walk_Loop"]), "unknown clip 'walk'; did you mean 'Walk_Loop'?");
        assert_eq!(message("zzz", &["idle", "run"]), "unknown clip 'zzz'; the choices are 'idle', 'run'");
        assert_eq!(message("zzz", &[]), "unknown clip 'zzz'; there are none");
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        for (name, choice) in [("hips", "mixamorig:Hips"), ("hand", "LeftHand"), ("ot", "to"), ("run_fast", "run")] {
            assert!(suggest(name, [choice]).starts_with("did you mean"), "{name}");
        }
        for (name, choice) in [("in_window", "asin"), ("using", "sin"), ("minimum_é", "min"), ("hits", "help")] {
            assert!(suggest(name, [choice]).starts_with("the choices"), "{name}");
        }
        assert!(suggest("elbow", (0..30).map(|index| format!("j{index}"))).starts_with("none of the 30 choices"));
    }
}
