//! Atomic writes: a file is written beside its target and then renamed, so that a failure leaves the old one whole and
//! no reader meets half of one.

use backon::{BlockingRetryable, ExponentialBuilder};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Seven more tries, over 1.3 s in all.
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(10)).with_max_times(7);
/// Windows' codes for access denied, a sharing violation and a lock violation.
const HELD_OPEN: [i32; 3] = [5, 32, 33];

/// A temporary file that is to become `target`. It is deleted if it is dropped.
pub struct Draft {
    file: tempfile::TempPath,
    target: PathBuf,
}

impl Draft {
    /// Writes a draft for `target`, which is an absolute path. It takes the mode of any file that is there.
    pub fn new(target: &Path, bytes: &[u8]) -> io::Result<Self> {
        // The draft is opened as any new file is, since a temporary file would be readable by its owner alone.
        let folder = target.parent().unwrap_or(target);
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(target) {
            // Not every user may give a file away, and not every file system keeps modes.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(file.as_file(), Some(old.uid()), Some(old.gid())).ok();
            }
            file.as_file().set_permissions(old.permissions()).ok();
        }
        file.as_file_mut().write_all(bytes)?;
        // Some file systems report a full disk only when they are made to write.
        file.as_file().sync_data()?;
        Ok(Self { file: file.into_temp_path(), target: target.into() })
    }

    pub fn replace(self) -> io::Result<()> {
        // Windows renames nothing over a read-only file.
        #[cfg(windows)]
        #[allow(clippy::permissions_set_readonly_false)]
        if let Ok(old) = fs::metadata(&self.target) {
            let mut permissions = old.permissions();
            permissions.set_readonly(false);
            fs::set_permissions(&self.target, permissions).ok();
        }
        patiently(|| fs::rename(&self.file, &self.target), is_held_open)
    }

    /// Renames the draft to its target, and fails if that exists.
    pub fn create(self) -> io::Result<()> {
        Ok(self.file.persist_noclobber(self.target)?)
    }
}

/// On Windows, a virus scanner or an indexer holds a file for a moment after it changes.
fn is_held_open(error: &io::Error) -> bool {
    cfg!(windows) && error.raw_os_error().is_some_and(|code| HELD_OPEN.contains(&code))
}

fn patiently(attempt: impl FnMut() -> io::Result<()>, will_pass: fn(&io::Error) -> bool) -> io::Result<()> {
    attempt.retry(RETRIES).sleep(std::thread::sleep).when(will_pass).call()
}

/// The folders that were made for some files, outermost first. Those that are still empty are removed when it is
/// dropped.
#[derive(Default)]
pub struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub fn make_for(&mut self, file: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        self.0.extend(missing.iter().rev().map(PathBuf::from));
        missing.first().map_or(Ok(()), fs::create_dir_all)
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in self.0.iter().rev() {
            fs::remove_dir(folder).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_that_will_pass_is_waited_out_and_another_is_not() {
        let tries_until = |works_on: u32, will_pass| {
            let mut tries = 0;
            let attempt = || {
                tries += 1;
                if tries == works_on { Ok(()) } else { Err(io::Error::from_raw_os_error(32)) }
            };
            (patiently(attempt, will_pass).is_ok(), tries)
        };
        assert_eq!(tries_until(3, |_| true), (true, 3));
        assert_eq!(tries_until(3, |_| false), (false, 1));
        assert_eq!(tries_until(100, |_| true), (false, 8));
    }
}
