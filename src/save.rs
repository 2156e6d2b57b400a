//! Files out, each written whole or not at all.

use crate::error::{Error, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Writes beside `path` and then renames, so that a failure leaves the old file whole and no reader meets half of one.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = target(path)?;
    explained(path, draft(&target, bytes).and_then(|draft| Ok(draft.persist(&target).map(drop)?)))
}

/// The same for files that belong together: none is replaced until all are on the disk, nor if any is one of `inputs`.
pub fn replace_all(files: &[(PathBuf, Vec<u8>)], inputs: &[PathBuf]) -> Result<()> {
    let mut drafts = Vec::new();
    for (path, bytes) in files {
        refuse_inputs(path, inputs.iter().map(PathBuf::as_path))?;
        let target = target(path)?;
        // Some file systems report a full disk only when they are made to write.
        let draft =
            draft(&target, bytes).and_then(|draft| draft.as_file().sync_data().map(|()| draft.into_temp_path()));
        drafts.push((explained(path, draft)?, target, path));
    }
    drafts.into_iter().try_for_each(|(draft, target, path)| explained(path, draft.persist(target).map_err(Into::into)))
}

/// Fails now where [`replace_all`] is bound to.
pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    refuse_inputs(path, inputs.iter().map(PathBuf::as_path))?;
    explained(path, draft(&target(path)?, &[]).map(drop))
}

pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|why| Error::new(format!("can't be made: {why}")).in_file(folder.display()))
}

/// A link keeps leading to the file. A rename would put a file in the place of a device or a pipe.
fn target(path: &Path) -> Result<PathBuf> {
    if path.exists() && !path.is_file() {
        return Err(Error::new("can't be written: it is not an ordinary file").in_file(path.display()));
    }
    Ok(path.canonicalize().unwrap_or_else(|_| path.into()))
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

fn explained<T>(path: &Path, outcome: std::io::Result<T>) -> Result<T> {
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
