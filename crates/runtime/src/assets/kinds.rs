//! The kinds of file whose bytes a script can run, quote or read back. They have no signature, so the extension is all that tells
//! them from a key or a setting. Every other file is known by its content, and nothing of one that is not known is shown.

use super::Files;
use moonrig_core::error::{Result, bail};
use std::path::Path;

/// A kind of file that is known by its extension alone.
pub struct FileKind {
    noun: &'static str,
    /// The extensions that it may have, without their dots.
    pub extensions: &'static [&'static str],
}

/// A Lua script.
pub const SCRIPT: FileKind = FileKind { noun: "a script", extensions: &["lua"] };
/// A vertex effect's or a project's WGSL.
pub const SHADER: FileKind = FileKind { noun: "a shader", extensions: &["wgsl"] };
/// A line's words. Forced aligners name theirs `.lab`.
pub const TRANSCRIPT: FileKind = FileKind { noun: "a transcript", extensions: &["txt", "lab"] };
/// A table of lines, as a spreadsheet saves it. Excel names its tab-separated files `.txt`.
pub const SHEET: FileKind = FileKind { noun: "a line sheet", extensions: &["csv", "tsv", "txt"] };
/// A glTF buffer, with the extensions that its specification gives.
pub const BUFFER: FileKind = FileKind { noun: "a model's buffer", extensions: &["bin", "glbin", "glbuf"] };

impl FileKind {
    /// Refuses a file of another kind, and a link to one. The error does not name `path`.
    pub fn check(&self, files: &Files, path: &Path) -> Result<()> {
        let Self { noun, extensions } = self;
        if !has_extension(path, extensions) {
            bail!("the name of {noun} must end in .{}", extensions.join(" or ."));
        } else if !has_extension(&files.real_path(path), extensions) {
            bail!("is a link to a file that is not {noun}, whose name must end in .{}", extensions.join(" or ."));
        }
        Ok(())
    }
}

/// Whether a path has one of these extensions, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
