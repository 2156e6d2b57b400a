//! Models, clips and sounds, read from the host's [`AssetSource`] and kept from one load of a script to the next.
//! No other module of the runtime looks at a disk.

mod ahead;
mod cache;
mod clip_files;
mod files;
pub mod kinds;
mod named;
mod pronouncer;
mod sounds;

pub(crate) use pronouncer::written_form;
pub use pronouncer::{Pronunciations, language_code, primary_language};
mod source;

pub(crate) use ahead::Job;
pub use cache::Reader;
pub use files::{BUNDLED_MODEL, FileVersion, Files, GENERATED_SCRIPT, folded, folder_of, is_bundled, with_slashes};
pub(crate) use named::is_playable;
pub use source::{AssetSource, Disk, Memory};

use crate::Host;
use crate::import::load_model;
use crate::pack::Lender;
use ahead::Ahead;
use cache::{Cache, Dependencies};
use clip_files::ClipFile;
use moonrig_core::error::Result;
use moonrig_core::graph::DeferredClip;
use moonrig_core::rig::{Blueprint, BorrowedClip, Corrections, Model, RawClip, RebindOptions};
use moonrig_core::speech::Sound;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// An asset that no load has asked for this many times running is forgotten.
const KEEP_FOR_LOADS: u64 = 8;

/// The assets of one scene, and the files that they depend on.
pub struct Assets {
    host: Host,
    dependencies: Dependencies,
    models: Cache<Corrections, Model>,
    /// What a look at each FBX file in a list of clips found.
    clip_files: Cache<(), Option<ClipFile>>,
    /// The key says whether a sound has its samples. One from a pack has none, unless they are asked for.
    sounds: Cache<bool, Arc<Sound>>,
    /// The sounds that are being decoded before any script has asked for them.
    early_sounds: BTreeMap<PathBuf, sounds::EarlySound>,
    /// Placeholder lines by their text, each with the last load that asked for it.
    placeholders: BTreeMap<moonrig_core::speech::Wording, (Arc<Sound>, u64)>,
    pronouncer: pronouncer::Pronouncer,
    bound_clips: Vec<BoundClip>,
    /// The models that came from a pack.
    packed_models: Vec<(Weak<Model>, Lender)>,
    built_models: Vec<(Blueprint, Weak<Model>)>,
    ahead: Ahead,
    /// Where there is one, models, sounds, bound clips and file versions go through it.
    pool: Option<AssetPool>,
}

/// Assets that several threads share, so that each is loaded once.
#[derive(Clone)]
pub struct AssetPool(Arc<Mutex<Assets>>);

impl AssetPool {
    /// An empty pool over a host's files.
    pub fn new(host: Host) -> Self {
        Self(Arc::new(Mutex::new(Assets::new(host))))
    }

    /// The shared assets.
    pub fn lock(&self) -> MutexGuard<'_, Assets> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Assets for one thread's scripts, which draw on the pool.
    pub fn client(&self) -> Assets {
        let host = self.lock().host.clone();
        Assets { pool: Some(self.clone()), ..Assets::new(host) }
    }
}

/// A clip from one model's file, bound or retargeted to another model.
#[derive(Clone)]
struct BoundClip {
    from: Weak<Model>,
    to: Weak<Model>,
    clip: Arc<BorrowedClip>,
}

impl Assets {
    /// An empty cache over a host's files.
    pub fn new(host: Host) -> Self {
        host.files.look_afresh();
        Self {
            pronouncer: pronouncer::Pronouncer::new(host.clone()),
            host,
            dependencies: Dependencies::default(),
            models: Cache::default(),
            sounds: Cache::default(),
            placeholders: BTreeMap::new(),
            bound_clips: Vec::new(),
            packed_models: Vec::new(),
            built_models: Vec::new(),
            clip_files: Cache::default(),
            early_sounds: BTreeMap::new(),
            ahead: Ahead::default(),
            pool: None,
        }
    }

    /// A cache of its own that starts with all that this one has loaded.
    pub(crate) fn fork(&self) -> Self {
        Self {
            dependencies: self.dependencies.clone(),
            models: self.models.fork(),
            clip_files: self.clip_files.fork(),
            sounds: self.sounds.fork(),
            placeholders: self.placeholders.clone(),
            pronouncer: self.pronouncer.clone(),
            bound_clips: self.bound_clips.clone(),
            built_models: self.built_models.clone(),
            ..Self::new(self.host.clone())
        }
    }

    /// The host that supplies the files.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The model files in a folder, in order of name. A change to that list calls for a reload.
    pub fn models_in(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        if let Some(pool) = &self.pool {
            return pool.lock().models_in(folder);
        }
        self.dependencies.latest.insert(folder.into(), self.host.files.version(folder));
        self.host.files.models_in(folder).map_err(|error| error.context(folder.display()))
    }

    /// A whole file, which is watched from here on. The error does not name it.
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let (bytes, version) = self.host.files.read_versioned(path);
        self.depend_on(path, version);
        bytes
    }

    /// Whether a file that may be missing is there. If it is not, it is watched for from here on.
    pub fn watch_for(&mut self, path: &Path) -> bool {
        if self.host.files.exists(path) {
            return true;
        }
        let version = self.host.files.version(path);
        self.depend_on(path, version);
        false
    }

    fn depend_on(&mut self, path: &Path, version: FileVersion) {
        match &self.pool {
            // The first reading stands, so that a save in the middle of a run of tests still counts as a change.
            Some(pool) => _ = pool.lock().dependencies.latest.entry(path.into()).or_insert(version),
            None => _ = self.dependencies.latest.insert(path.into(), version),
        }
    }

    /// A model, conformed to moonrig's axes and units.
    pub fn model(&mut self, path: &Path, corrections: &Corrections) -> Result<Arc<Model>> {
        if let Some(pool) = &self.pool {
            return pool.lock().model(path, corrections);
        }
        let mut lender = None;
        let load = |reader: &mut Reader| {
            let Some(pack) = &self.host.pack else { return load_model(path, reader)?.conformed(corrections) };
            reader.read(path)?;
            let (model, packed) = pack.model(path, corrections)?;
            lender = Some(packed);
            Ok(model)
        };
        let model = self.models.get(&self.host.files, (path, corrections.clone()), &mut self.dependencies, load)?;
        self.packed_models.extend(lender.map(|lender| (Arc::downgrade(&model), lender)));
        Ok(model)
    }

    /// Loads several models at once, for [`Self::model`] to find.
    pub fn load_models(&mut self, paths: &[PathBuf], corrections: &Corrections) {
        // A job of the thread pool may be waiting for the asset pool's lock, so its holder must not wait for a job.
        if self.pool.is_none() && self.host.pack.is_none() {
            let load = |path: &Path, reader: &mut Reader| load_model(path, reader)?.conformed(corrections);
            self.models.load_together(&self.host, (paths, corrections.clone()), &mut self.dependencies, load);
        }
    }

    /// For each file, its only clip, if that is sure to fit `to` and so can be left unread until it is played.
    pub fn deferred_clips(
        &mut self,
        paths: &[PathBuf],
        to: &Arc<Model>,
        fit: RebindOptions,
    ) -> Vec<Option<DeferredClip>> {
        let is_possible = self.pool.is_none() && self.host.pack.is_none() && self.host.files.is_thread_safe();
        if !is_possible || fit.retarget.is_some() || to.humanoid.missing().next().is_some() {
            return vec![None; paths.len()];
        }
        let is_own = |path: &Path| self.models.last(path, Corrections::default()).is_some_and(|it| Arc::ptr_eq(it, to));
        let may_wait = |path: &PathBuf| kinds::has_extension(path, &["fbx"]) && !is_own(path);
        let candidates: Vec<PathBuf> = paths.iter().filter(|path| may_wait(path)).cloned().collect();
        self.clip_files.load_together(&self.host, (&candidates, ()), &mut self.dependencies, ClipFile::peek);
        let clip = |path: &PathBuf| {
            may_wait(path).then_some(())?;
            let peek = |reader: &mut Reader| ClipFile::peek(path, reader);
            let file = self.clip_files.get(&self.host.files, (path, ()), &mut self.dependencies, peek).ok()?;
            Some(Option::as_ref(&file)?.clip_for(to, fit))
        };
        paths.iter().map(clip).collect()
    }

    /// Has work done on another thread. The scene's first load waits a moment for `soon`.
    pub(crate) fn plan_ahead(&mut self, soon: Vec<Job>, later: Vec<Job>) {
        self.ahead.plan(soon, later);
    }

    /// Builds a model from shapes. An equal blueprint gives the same model for as long as that is in use, so a reload sees no change.
    pub fn build(&mut self, blueprint: Blueprint) -> Arc<Model> {
        self.built_models.retain(|(_, model)| model.strong_count() > 0);
        let known = self.built_models.iter().find(|(known, _)| *known == blueprint);
        known.and_then(|(_, model)| model.upgrade()).unwrap_or_else(|| {
            let model = Arc::new(blueprint.build());
            self.built_models.push((blueprint, Arc::downgrade(&model)));
            model
        })
    }

    /// Every model that has been loaded, with its file and its corrections.
    #[cfg(feature = "import")]
    pub(crate) fn models(&self) -> impl Iterator<Item = (&Path, &Corrections, &Arc<Model>)> {
        self.models.iter()
    }

    /// The clips of a model that have been fitted to others, each with the model that it was fitted to.
    #[cfg(feature = "import")]
    pub(crate) fn clips_lent_by(&self, model: &Arc<Model>) -> impl Iterator<Item = (*const Model, &BorrowedClip)> {
        let lent = self.bound_clips.iter().filter(move |bound| bound.from.as_ptr() == Arc::as_ptr(model));
        lent.map(|bound| (bound.to.as_ptr(), &*bound.clip))
    }

    /// One of the clips of `from`, bound or retargeted to the skeleton of `to`.
    pub fn bind(
        &mut self,
        clip: &RawClip,
        from: &Arc<Model>,
        to: &Arc<Model>,
        fit: RebindOptions,
    ) -> Result<Arc<BorrowedClip>> {
        if let Some(pool) = &self.pool {
            return pool.lock().bind(clip, from, to, fit);
        }
        let is = |weak: &Weak<Model>, model| weak.as_ptr() == Arc::as_ptr(model);
        let matches = |bound: &&BoundClip| {
            is(&bound.from, from) && is(&bound.to, to) && bound.clip.fit == fit && bound.clip.name == clip.name
        };
        if let Some(bound) = self.bound_clips.iter().find(matches) {
            return Ok(bound.clip.clone());
        }
        let lender = |model| self.packed_models.iter().find(|(packed, _)| is(packed, model)).map(|(_, lender)| lender);
        let packed = lender(from).zip(lender(to)).and_then(|(from, to)| {
            from.clips.iter().find(|(id, lent)| *id == to.id && lent.fit == fit && lent.name == clip.name)
        });
        let clip = match packed {
            Some((_, packed)) => packed.clone(),
            None => Arc::new(BorrowedClip::new(clip, from, to, fit)?),
        };
        self.bound_clips.push(BoundClip { from: Arc::downgrade(from), to: Arc::downgrade(to), clip: clip.clone() });
        Ok(clip)
    }

    /// Watches a file even when later loads do not ask for it. A line that is over is not opened again by a reload, but
    /// it can still be scrubbed to and corrected.
    pub fn watch_for_good(&mut self, path: &Path) {
        self.dependencies.lasting.insert(path.into());
    }

    /// Starts an attempt to load a script. From here on, each asset is checked once against its files.
    pub fn begin_load(&mut self) {
        self.dependencies.begin_load(&self.host.files);
    }

    /// Ends an attempt that worked, so only its files and the lasting ones are watched.
    pub fn accept_load(&mut self) {
        let oldest = self.dependencies.load.saturating_sub(KEEP_FOR_LOADS);
        self.dependencies.accept_load();
        self.models.forget_before(oldest);
        self.clip_files.forget_before(oldest);
        self.sounds.forget_before(oldest);
        self.placeholders.retain(|_, (_, load)| *load >= oldest);
        self.packed_models.retain(|(model, _)| model.strong_count() > 0);
        self.bound_clips.retain(|bound| bound.from.strong_count() > 0 && bound.to.strong_count() > 0);
    }

    /// The files whose change calls for a reload.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.dependencies.versions().map(|(path, _)| path.as_path()).filter(|path| !is_bundled(path))
    }

    /// Whether any of [`Self::paths`] differs from what the last attempt to load found.
    pub fn has_changed(&self) -> bool {
        self.host.files.look_afresh();
        self.dependencies.versions().any(|(path, version)| !self.host.files.is_current(path, version))
    }
}
