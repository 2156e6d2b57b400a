//! A number that is written out in a script, and how it is rewritten with no other byte changed.

use super::syntax::Syntax;
use moonrig_runtime::import::text;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// One version of a Lua file.
pub struct ScriptFile {
    pub path: PathBuf,
    pub bytes: Arc<[u8]>,
    /// The decoded text, which all offsets refer to. Every line ends in a line feed.
    text: String,
    line_starts: Vec<usize>,
    pub(super) syntax: Syntax,
}

impl ScriptFile {
    pub(super) fn new(path: PathBuf, bytes: Arc<[u8]>) -> Self {
        let text = text::decode(&bytes).replace("\r\n", " \n").replace('\r', "\n");
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Self { path, syntax: Syntax::parse(&text), line_starts, text, bytes }
    }

    /// The line of an offset, counted from 1.
    pub(super) fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32 + 1
    }
}

/// A numeral in a script, with any minus before it.
#[derive(Clone)]
pub struct Literal {
    pub file: Rc<ScriptFile>,
    pub(super) range: Range<usize>,
    pub value: f64,
}

impl Literal {
    pub fn line(&self) -> u32 {
        self.file.line_at(self.range.start)
    }

    /// Returns the bytes of the first literal's file with each literal of that file set to its value.
    pub fn rewrite(changes: &[(Self, f64)]) -> Option<Vec<u8>> {
        let file = &changes.first()?.0.file;
        let mut changes: Vec<_> = changes.iter().filter(|(literal, _)| Rc::ptr_eq(&literal.file, file)).collect();
        // The last goes first, so that the offsets of the others hold.
        changes.sort_by_key(|(literal, _)| std::cmp::Reverse(literal.range.start));
        changes.dedup_by_key(|(literal, _)| literal.range.start);
        changes.retain(|(literal, value)| value.is_finite() && literal.value != *value);
        let splice = |bytes: Vec<u8>, (literal, value): &(Self, f64)| {
            text::splice(&bytes, literal.range.clone(), &literal.spell(*value))
        };
        Some(changes.into_iter().fold(file.bytes.to_vec(), splice))
    }

    /// Writes a value to stand in this one's place. A float stays one, since Lua tells the two apart.
    fn spell(&self, value: f64) -> String {
        let (before, written) = (&self.file.text[..self.range.start], &self.file.text[self.range.clone()]);
        // Twelve figures are more than anyone types, and leave out the noise of a sum.
        let value = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
        let point = if written.contains('.') && value.fract() == 0.0 { ".0" } else { "" };
        let gap = if before.ends_with(|last: char| last.is_ascii_alphanumeric()) { " " } else { "" };
        format!("{gap}{value}{point}")
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.file, &other.file) && self.range == other.range
    }
}

impl std::fmt::Debug for Literal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {}:{}", self.value, self.file.path.display(), self.line())
    }
}
