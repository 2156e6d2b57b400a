//! Writes the window's edits into the user's files, and takes them back. No change that was made outside is lost.

use crate::save;
use moonrig_core::error::{Error, Result, bail};
use moonrig_runtime::assets::is_bundled;
use std::path::{Path, PathBuf};

/// The most edits that can be undone.
const MAX_UNDO: usize = 200;

/// The edits of one sitting.
#[derive(Default)]
pub struct Edits {
    done: Vec<Edit>,
    undone: Vec<Edit>,
}

/// One file before and after a change.
struct Edit {
    path: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
    /// Whether the window made the file, so that it is removed once nothing is left in it.
    is_new: bool,
}

impl Edits {
    /// Changes a file that held `before` to `after`.
    pub fn write(&mut self, path: &Path, before: &[u8], after: &[u8]) -> Result<()> {
        if is_bundled(path) {
            bail!("a bundled example can't be changed; Examples, in the toolbar, makes a copy of your own");
        }
        let edit = Edit { path: path.into(), before: before.into(), after: after.into(), is_new: !path.exists() };
        self.done.push(edit.apply()?);
        self.done.drain(..self.done.len().saturating_sub(MAX_UNDO));
        self.undone.clear();
        Ok(())
    }

    /// Takes back the last edit, or with `is_redo` makes the last one that was taken back again. Returns its file.
    pub fn step_back(&mut self, is_redo: bool) -> Result<Option<PathBuf>> {
        let (from, to) = if is_redo { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let Some(Edit { path, before, after, is_new }) = from.last() else { return Ok(None) };
        let reverse = Edit { path: path.clone(), before: after.clone(), after: before.clone(), is_new: *is_new };
        match reverse.apply() {
            Ok(applied) => {
                to.push(applied);
                Ok(from.pop().map(|edit| edit.path))
            }
            Err(error) => {
                // An edit whose lines have been changed since must not block the older ones. One that only could not be
                // written can be tried again.
                from.pop_if(|_| reverse.read().is_ok_and(|now| reverse.merged_into(&now).is_none()));
                Err(error)
            }
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.done.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }
}

impl Edit {
    fn read(&self) -> Result<Vec<u8>> {
        save::read_or_empty(&self.path)
            .map_err(|why| Error::new(format!("can't be read: {why}")).in_file(self.path.display()))
    }

    /// Makes the change in the file as it is now, and returns what that came to.
    fn apply(&self) -> Result<Self> {
        let before = self.read()?;
        let Some(after) = self.merged_into(&before) else {
            let cause = "the lines to be rewritten were changed outside the window, so the file is left as it is";
            return Err(Error::new(cause).in_file(self.path.display()));
        };
        save::replace_unchanged(&self.path, &before, &after)?;
        if self.is_new && after.is_empty() {
            std::fs::remove_file(&self.path).ok();
        }
        Ok(Self { path: self.path.clone(), before, after, is_new: self.is_new })
    }

    /// Returns `now` with this change made in it, if the lines that it changes are still there, and are like no others.
    fn merged_into(&self, now: &[u8]) -> Option<Vec<u8>> {
        let Self { before, after, .. } = self;
        if now == before {
            return Some(after.clone());
        }
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let same_start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let same_end = before[same_start..].iter().rev().zip(after[same_start..].iter().rev());
        let same_end = same_end.take_while(|(a, b)| a == b).count();
        let start = before[..same_start].iter().rposition(is_break).unwrap_or(0);
        let rest = &before[before.len() - same_end..];
        let tail = rest.iter().position(is_break).map_or(0, |at| rest.len() - at - 1);
        let (old, new) = (&before[start..before.len() - tail], &after[start..after.len() - tail]);
        let only_place_in = |text: &[u8]| {
            let mut places = text.windows(old.len().max(1)).enumerate().filter(|(_, window)| *window == old);
            places.next().filter(|_| places.next().is_none()).map(|(at, _)| at)
        };
        only_place_in(before)?;
        let at = only_place_in(now)?;
        let end = at + old.len();
        // At either end of the file, no line break shows that the line is whole.
        let starts_line = at == 0 || is_break(&old[0]) || is_break(&now[at - 1]);
        let ends_line = is_break(&now[end - 1]) || now.get(end).is_none_or(is_break);
        (starts_line && ends_line).then(|| [&now[..at], new, &now[end..]].concat())
    }
}
