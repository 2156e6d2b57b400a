//! What a failure leaves beside its test: a recording, and a picture where there is an adapter.

use super::find::identity;
use crate::save::{self, Output, Saver, is_plain_png};
use crate::terminal::for_shell;
use crate::testkit::{Failure, Test};
use moonrig_core::error::Result;
use moonrig_runtime::recording::Recording;
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "moonrig-failures";
/// The most characters of a test's name that go into its files' names.
const LONGEST_STEM: usize = 60;

#[derive(Default)]
pub struct Evidence {
    saver: Saver,
    #[cfg(feature = "viewer")]
    pictures: super::picture::FailurePictures,
}

impl Evidence {
    /// Prepares to write evidence without replacing any recording that one of `tests` plays.
    #[cfg_attr(not(feature = "viewer"), allow(clippy::needless_update))]
    pub fn new<'a>(tests: impl Iterator<Item = &'a Test>) -> Self {
        Self { saver: Saver::new(tests.filter_map(|test| test.plan.input.as_ref())), ..Self::default() }
    }

    /// Writes a failure's files, and returns the lines that describe them. The test has failed already, so a file that
    /// can't be written is only mentioned.
    pub fn leave(&mut self, test: &Test, failure: &Failure) -> Vec<String> {
        let Some(recording) = &failure.recording else { return Vec::new() };
        let path = moonrig_runtime::assets::with_slashes(path_for(test));
        let moment = format!("moment:  {:.3} s, tick {}", failure.tick as f64 / recording.rate, failure.tick);
        let line = match (keep(recording, &path, test, &self.saver), &failure.script) {
            (Err(error), _) => return vec![format!("no recording: {error}")],
            (Ok(()), Some(script)) => {
                format!("see it:  moonrig run {} --input {}", for_shell(script), for_shell(&path))
            }
            (Ok(()), None) => format!("inputs:  {}", path.display()),
        };
        [moment, line].into_iter().chain(self.picture(failure, &path.with_extension("png"))).collect()
    }

    fn picture(&mut self, _failure: &Failure, path: &Path) -> Option<String> {
        let output = Output::chosen(path.into()).recognised_by(is_plain_png);
        // The picture of an earlier failure would mislead.
        self.saver.discard(&output);
        #[cfg(feature = "viewer")]
        if let Some((frame, instance)) = &_failure.frame {
            return Some(
                match self.pictures.png(frame, *instance)?.and_then(|png| self.saver.write(&[(output, png)])) {
                    Ok(()) => format!("picture: {}", path.display()),
                    Err(error) => format!("no picture: {error}"),
                },
            );
        }
        None
    }
}

/// Names a failure's recording. The number in it keeps apart tests whose names differ only in what a file's name can't
/// hold.
fn path_for(test: &Test) -> PathBuf {
    let words = format!("{} {}", test.file.file_stem().unwrap_or_default().to_string_lossy(), test.plan.name);
    let words: Vec<&str> = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").to_lowercase().chars().take(LONGEST_STEM).collect();
    test.file.with_file_name(FOLDER).join(format!("{stem}-{:08x}.rec", identity(&test.file, &test.plan.name) as u32))
}

fn keep(recording: &Recording, path: &Path, test: &Test, saver: &Saver) -> Result<()> {
    let real = |path: &Path| path.canonicalize().ok();
    // A test that replays its own failure keeps the recording that it was given.
    if test.plan.input.as_deref().and_then(real).is_some_and(|input| Some(input) == real(path)) {
        return Ok(());
    }
    let output = Output::chosen(path.into()).recognised_by(|bytes| bytes.starts_with(b"moonrig recording"));
    saver.write(&[(output, recording.to_string().into_bytes())])?;
    save::create(&path.with_file_name(".gitignore"), b"*\n").ok();
    Ok(())
}
