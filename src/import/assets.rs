//! Models, clips and sounds, kept from one load of a script to the next.

use super::cache::{Cache, Tracker};
use super::{files, load_model, sound, synthesiser};
use crate::error::Result;
use crate::rig::{Blueprint, Corrections, Fit, Model, RawClip, rebind};
use crate::speech::{PlaceholderLine, Sound};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// An asset that no load has asked for this many times running is forgotten.
const KEEP_FOR_LOADS: u64 = 8;

#[derive(Default)]
pub struct Assets {
    files: Tracker,
    models: Cache<Corrections, Model>,
    sounds: Cache<(), Sound>,
    /// By their text, each with the last load that asked for it.
    placeholders: BTreeMap<Arc<str>, (Arc<Sound>, u64)>,
    /// Someone is listening, so placeholders get a voice.
    pub is_heard: bool,
    /// Scripts keep their modifiers' tables as they were written.
    pub is_exported: bool,
    /// Scripts that are on no disk.
    provided: BTreeMap<PathBuf, Vec<u8>>,
    bound: Vec<Bound>,
    built: Vec<(Blueprint, Weak<Model>)>,
    /// Where there is one, models, sounds, bound takes and file versions go through it.
    pool: Option<AssetPool>,
}

/// Assets that several threads share, so that each is loaded once.
#[derive(Clone, Default)]
pub struct AssetPool(Arc<Mutex<Assets>>);

impl AssetPool {
    pub fn lock(&self) -> MutexGuard<'_, Assets> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For one thread's scripts.
    pub fn outlet(&self) -> Assets {
        Assets { pool: Some(self.clone()), ..Assets::default() }
    }
}

/// A take from another file: the model that it came from, the one that it is bound to, how, and the result.
type Bound = (Weak<Model>, Weak<Model>, Fit, Arc<RawClip>);

impl Assets {
    pub fn provide(&mut self, path: &Path, bytes: Vec<u8>) {
        self.provided.insert(path.into(), bytes);
    }

    /// The model files in a folder, in order of name. A change to that list calls for a reload.
    pub fn models_in(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        if let Some(pool) = &self.pool {
            return pool.lock().models_in(folder);
        }
        self.files.latest.insert(folder.into(), files::read(folder).1);
        files::models_in(folder).map_err(|error| error.context(folder.display()))
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        if let Some(bytes) = self.provided.get(path) {
            return Ok(bytes.clone());
        }
        let (bytes, version) = files::read(path);
        match &self.pool {
            // The first reading stands, so that a save in the middle of a run of tests still counts as a change.
            Some(pool) => _ = pool.lock().files.latest.entry(path.into()).or_insert(version),
            None => _ = self.files.latest.insert(path.into(), version),
        }
        bytes
    }

    pub fn model(&mut self, path: &Path, corrections: &Corrections) -> Result<Arc<Model>> {
        if let Some(pool) = &self.pool {
            return pool.lock().model(path, corrections);
        }
        self.models
            .get(path, corrections.clone(), &mut self.files, |read| load_model(path, read)?.conformed(corrections))
    }

    /// The same blueprint gives the same model for as long as that is in use, so a reload sees no change.
    pub fn build(&mut self, blueprint: Blueprint) -> Arc<Model> {
        self.built.retain(|(_, model)| model.strong_count() > 0);
        let known = self.built.iter().find(|(known, _)| *known == blueprint).and_then(|(_, model)| model.upgrade());
        known.unwrap_or_else(|| {
            let model = Arc::new(blueprint.build());
            self.built.push((blueprint, Arc::downgrade(&model)));
            model
        })
    }

    pub fn sound(&mut self, path: &Path) -> Result<Arc<Sound>> {
        if let Some(pool) = &self.pool {
            return pool.lock().sound(path);
        }
        self.sounds.get(path, (), &mut self.files, |read| sound::decode(read(path)?))
    }

    /// A line that has only its text so far.
    pub fn placeholder(&mut self, text: &Arc<str>) -> Result<Arc<Sound>> {
        /// A script that makes up its lines as it runs must not fill the memory.
        const MOST_KEPT: usize = 1000;
        let sound = match self.placeholders.remove(text) {
            Some((sound, _)) => sound,
            None => {
                let plan = PlaceholderLine::new(text)?;
                let voice = self.is_heard.then(|| synthesiser::speak(&plan.script())).flatten();
                Arc::new(plan.sound(voice.as_ref())?)
            }
        };
        if self.placeholders.len() < MOST_KEPT {
            self.placeholders.insert(text.clone(), (sound.clone(), self.files.load));
        }
        Ok(sound)
    }

    /// One of `from`'s takes, for the skeleton of `to`.
    pub fn bind(&mut self, take: &RawClip, from: &Arc<Model>, to: &Arc<Model>, fit: Fit) -> Result<Arc<RawClip>> {
        if let Some(pool) = &self.pool {
            return pool.lock().bind(take, from, to, fit);
        }
        let is = |weak: &Weak<Model>, model| weak.as_ptr() == Arc::as_ptr(model);
        if let Some((.., bound)) = self
            .bound
            .iter()
            .find(|(a, b, how, bound)| is(a, from) && is(b, to) && *how == fit && bound.name == take.name)
        {
            return Ok(bound.clone());
        }
        let bound = Arc::new(rebind(take, from, to, fit)?);
        self.bound.push((Arc::downgrade(from), Arc::downgrade(to), fit, bound.clone()));
        Ok(bound)
    }

    /// For the files of a line. One that is over is not opened again by a reload, but it can still be scrubbed to and corrected.
    pub fn watch_for_good(&mut self, path: &Path) {
        self.files.lasting.insert(path.into());
    }

    /// From here on, each asset is checked once against its files.
    pub fn begin_load(&mut self) {
        self.files.begin_load();
    }

    /// The attempt worked, so only its files and the lasting ones matter.
    pub fn accept_load(&mut self) {
        let oldest = self.files.load.saturating_sub(KEEP_FOR_LOADS);
        self.files.accept_load();
        self.models.forget_before(oldest);
        self.sounds.forget_before(oldest);
        self.placeholders.retain(|_, (_, load)| *load >= oldest);
        self.bound.retain(|(from, to, ..)| from.strong_count() > 0 && to.strong_count() > 0);
    }

    /// The files on disk whose change calls for a reload.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.versions().map(|(path, _)| path.as_path()).filter(|path| !files::is_bundled(path))
    }

    pub fn has_changed(&self) -> bool {
        self.files.versions().any(|(path, version)| !version.is_current(path))
    }
}
