//! Files out, each written whole or not at all.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::Path;

/// Writes beside `path` and then renames, so that a failure leaves the old file whole and no reader meets half of one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    // A link keeps leading to the file.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    explained(path, draft(&target, bytes).and_then(|draft| Ok(draft.persist(&target).map(drop)?)))
}

/// The same for a file that must not exist yet.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    explained(path, draft(path, bytes).and_then(|draft| Ok(draft.persist_noclobber(path).map(drop)?)))
}

fn draft(path: &Path, bytes: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opened as any new file is, since a temporary file would be readable by its owner alone.
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes).map(|()| file)
}

fn explained(path: &Path, outcome: std::io::Result<()>) -> Result<()> {
    outcome.map_err(|why| Error::new(format!("can't be written: {why}")).in_file(path.display()))
}

/// Refuses to write over one of `inputs`.
pub fn refuse_inputs<'a>(output: &Path, mut inputs: impl Iterator<Item = &'a Path>) -> Result<()> {
    match inputs.any(|input| is_same_file(output, input)) {
        true => {
            Err(Error::new("is one of the inputs, and would be lost; write to another name").in_file(output.display()))
        }
        false => Ok(()),
    }
}

/// Through any links. Neither need exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let in_real_folder =
        |path: &Path| Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let [a, b] = [a, b].map(|path| path.canonicalize().ok().or_else(|| in_real_folder(path)));
    a.is_some() && a == b
}
