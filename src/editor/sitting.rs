//! Keeps a sitting's recording on the disk as it grows, so that it outlives a crash, and finds it at the next start.
//!
//! The file is a row of whole recordings, each with the inputs since the one before and the length so far. It is only
//! ever added to, so a crash can cut short no more than the last of them.

use moonrig_core::math::stable_hash;
use moonrig_core::scene::Input;
use moonrig_runtime::recording::Recording;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// The most that a crash loses.
const WRITE_EVERY: Duration = Duration::from_secs(1);
/// The most sittings that are kept, of all scripts together.
const MAX_KEPT: usize = 100;
const EXTENSION: &str = "sitting";
/// The extension of a sitting that is not offered again.
const ANSWERED: &str = "answered";

/// The folder for what the window keeps between runs.
pub fn state_folder() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("moonrig"))
}

/// The file of the sitting that is under way. It is locked, so that no other window offers it.
pub struct Journal {
    path: PathBuf,
    /// It is made once there is an input to keep.
    file: Option<File>,
    /// How many of the inputs and ticks are in the file.
    written: (usize, u64),
    written_at: Instant,
    /// The first and the last input in the file.
    ends: [Option<(u64, Input)>; 2],
}

impl Journal {
    /// `folder` holds the sittings of all scripts.
    pub fn new(folder: &Path, script: &Path) -> Self {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros();
        let path = folder.join(format!("{}{now:020}.{EXTENSION}", prefix(script)));
        Self { path, file: None, written: (0, 0), written_at: Instant::now(), ends: [None, None] }
    }

    pub fn is_due(&self) -> bool {
        self.written_at.elapsed() >= WRITE_EVERY
    }

    /// Whether a recording still starts with what has been written. A replay cuts it short, or changes its start.
    pub fn is_start_of(&self, recording: &Recording) -> bool {
        let start = recording.inputs.get(..self.written.0).filter(|_| recording.ticks >= self.written.1);
        start.is_some_and(|start| [start.first(), start.last()] == self.ends.each_ref().map(Option::as_ref))
    }

    /// Adds what is new in a recording that has only grown since the last call.
    pub fn write(&mut self, recording: &Recording) -> io::Result<()> {
        self.written_at = Instant::now();
        let reached = (recording.inputs.len(), recording.ticks);
        if reached == self.written || recording.inputs.is_empty() {
            return Ok(());
        }
        let mut part = Recording::new(recording.rate, recording.seed);
        part.ticks = recording.ticks;
        part.inputs = recording.inputs.get(self.written.0..).unwrap_or_default().into();
        let file = match self.file.take() {
            Some(file) => file,
            None => self.create()?,
        };
        self.file.insert(file).write_all(part.to_string().as_bytes())?;
        self.written = reached;
        self.ends = [recording.inputs.first().cloned(), recording.inputs.last().cloned()];
        Ok(())
    }

    fn create(&self) -> io::Result<File> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let mut kept = sittings_in(folder);
        kept.sort_by_cached_key(|path| std::cmp::Reverse(fs::metadata(path).and_then(|file| file.modified()).ok()));
        for old in kept.iter().skip(MAX_KEPT - 1).filter(|path| !is_in_use(path)) {
            fs::remove_file(old).ok();
        }
        let file = File::create_new(&self.path)?;
        file.try_lock().ok();
        Ok(file)
    }
}

/// An earlier sitting that can be opened again.
pub struct LastSitting {
    path: PathBuf,
    pub recording: Recording,
}

impl LastSitting {
    /// Finds the latest sitting of a script that has ended, unless its offer has been answered.
    pub fn find(folder: &Path, script: &Path) -> Option<Self> {
        let prefix = prefix(script);
        let is_of_script =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix));
        let path = sittings_in(folder).into_iter().filter(is_of_script).filter(|path| !is_in_use(path)).max()?;
        let text = fs::read_to_string(&path).ok().filter(|_| path.extension().is_some_and(|end| end == EXTENSION))?;
        let parts =
            text.split_inclusive("\nend\n").map_while(|part| Recording::from_bytes(part.as_bytes(), &path).ok());
        let mut recording: Option<Recording> = None;
        for part in parts {
            let whole = recording.get_or_insert_with(|| Recording::new(part.rate, part.seed));
            whole.ticks = part.ticks;
            whole.inputs.extend(part.inputs);
        }
        Some(Self { recording: recording?, path })
    }

    /// Has it not offered again.
    pub fn answer(self) -> Recording {
        fs::rename(&self.path, self.path.with_extension(ANSWERED)).ok();
        self.recording
    }
}

fn prefix(script: &Path) -> String {
    let whole = script.canonicalize().unwrap_or_else(|_| script.into());
    format!("{:016x}-", stable_hash(whole.as_os_str().as_encoded_bytes()))
}

fn sittings_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|end| end == EXTENSION || end == ANSWERED)).collect()
}

fn is_in_use(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use moonrig_core::scene::Key;

    #[test]
    fn a_sitting_is_found_whole_but_for_a_part_that_a_crash_cut_short() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, script) = (folder.path(), Path::new("hero.lua"));
        let (mut journal, mut recording) = (Journal::new(folder, script), Recording::new(30.0, 7));
        let mut before_last = recording.clone();
        for second in 0..4 {
            before_last = recording.clone();
            recording
                .inputs
                .push((30 * second + 5, Input::Key { key: Key::named("w").unwrap(), down: second % 2 == 0 }));
            recording.ticks += 30;
            journal.write(&recording).unwrap();
        }
        assert!(LastSitting::find(folder, script).is_none(), "it is still under way");
        let path = journal.path.clone();
        drop(journal);
        assert_eq!(LastSitting::find(folder, script).unwrap().recording, recording);
        assert!(LastSitting::find(folder, Path::new("other.lua")).is_none());

        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() - 9]).unwrap();
        assert_eq!(LastSitting::find(folder, script).unwrap().answer(), before_last);
        assert!(LastSitting::find(folder, script).is_none());
    }
}
