//! The sounds of a scene: recordings, placeholder lines, and those that are decoded before they are asked for.

use super::{Assets, FileVersion, Job, Reader};
use crate::import::sound;
use moonrig_core::error::Result;
use moonrig_core::speech::{PlaceholderLine, Sound, Transcript, Wording, spoken_text};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// The most bytes of files that are held for sounds which no script has asked for yet.
const MOST_EARLY_BYTES: usize = 32 << 20;
/// A sound that lasts longer than this many seconds is taken for music, and is not recognised ahead.
const LONGEST_LINE: f64 = 120.0;

type LazySound = LazyLock<Result<Arc<Sound>>, Box<dyn FnOnce() -> Result<Arc<Sound>> + Send>>;

/// A sound that is decoded by whichever thread needs it first.
pub(super) struct EarlySound {
    version: FileVersion,
    bytes: usize,
    sound: Arc<LazySound>,
}

impl Assets {
    /// A sound that can move a mouth. One from a pack has no samples.
    pub fn sound(&mut self, path: &Path) -> Result<Arc<Sound>> {
        let Some(pack) = &self.host.pack else { return self.decoded_sound(path) };
        let load = |reader: &mut Reader| reader.read(path).and_then(|_| pack.sound(path)).map(Arc::new);
        self.sounds.get(&self.host.files, (path, false), &mut self.dependencies, load).map(|sound| (*sound).clone())
    }

    /// A sound with its samples.
    pub fn decoded_sound(&mut self, path: &Path) -> Result<Arc<Sound>> {
        if let Some(pool) = &self.pool {
            return pool.lock().decoded_sound(path);
        }
        let load = |reader: &mut Reader| {
            let bytes = reader.read(path)?;
            if let Some(early) =
                self.early_sounds.remove(path).filter(|early| self.host.files.is_current(path, &early.version))
            {
                return (**early.sound).clone();
            }
            sound::decode(self.host.pack.as_ref().map_or(Ok(bytes), |pack| pack.sound_file(path))?).map(Arc::new)
        };
        self.sounds.get(&self.host.files, (path, true), &mut self.dependencies, load).map(|sound| (*sound).clone())
    }

    /// A sound's file as it was saved. The error does not name it.
    pub fn sound_file(&self, path: &Path) -> Result<Vec<u8>> {
        self.host.pack.as_ref().map_or_else(|| self.host.files.read(path), |pack| pack.sound_file(path))
    }

    /// Every sound that has been loaded, with its file.
    pub(crate) fn sounds(&self) -> impl Iterator<Item = (&Path, &Arc<Sound>)> {
        self.sounds.iter().map(|(path, _, sound)| (path, &**sound))
    }

    /// The sound of a line that has only its text so far. One that could not be pronounced is read as English.
    pub fn placeholder(&mut self, transcript: &Transcript, language: Option<&str>) -> Result<Arc<Sound>> {
        /// A script that makes up its lines as it runs must not fill the memory.
        const MOST_KEPT: usize = 1000;
        let text = &transcript.wording_or_guess();
        let sound = match self.placeholders.remove(text) {
            Some((sound, _)) => sound,
            None => {
                let line = PlaceholderLine::new(text)?;
                let voice = match text {
                    Wording::English(_) => self.host.tools.synthesise(&line.spoken_text(), None),
                    Wording::Pronounced { .. } => self.host.tools.synthesise(&spoken_text(&transcript.text), language),
                };
                Arc::new(line.sound(voice.as_ref())?)
            }
        };
        if self.placeholders.len() < MOST_KEPT {
            self.placeholders.insert(text.clone(), (sound.clone(), self.dependencies.load));
        }
        Ok(sound)
    }

    /// The jobs that make sounds ready to move a mouth. A file that can't be read has none.
    pub(crate) fn sound_jobs(&mut self, paths: impl Iterator<Item = PathBuf>, recognises: bool) -> Vec<Job> {
        let mut held: usize = self.early_sounds.values().map(|early| early.bytes).sum();
        let job = |path: PathBuf| {
            let sound = match self.sounds.last(&path, true) {
                Some(loaded) => {
                    let loaded = (**loaded).clone();
                    Arc::new(LazySound::new(Box::new(move || Ok(loaded))))
                }
                None => self.early_sound(path, &mut held)?,
            };
            Some(Box::new(move || match &**sound {
                Ok(sound) if sound.duration() < LONGEST_LINE => sound.prepare(recognises),
                _ => {}
            }) as Job)
        };
        paths.filter_map(job).collect()
    }

    /// Reads a sound's file now, on the scene's thread, and leaves the decoding for later. `held` counts such bytes.
    fn early_sound(&mut self, path: PathBuf, held: &mut usize) -> Option<Arc<LazySound>> {
        let files = &self.host.files;
        if let Some(early) = self.early_sounds.get(&path).filter(|early| files.is_current(&path, &early.version)) {
            return Some(early.sound.clone());
        } else if *held > MOST_EARLY_BYTES || !files.exists(&path) {
            return None;
        }
        let (file, version) = files.read_versioned(&path);
        let file = file.ok()?;
        let bytes = file.len();
        *held += bytes;
        let sound = Arc::new(LazySound::new(Box::new(move || sound::decode(file).map(Arc::new))));
        self.early_sounds.insert(path, EarlySound { version, bytes, sound: sound.clone() });
        Some(sound)
    }
}
