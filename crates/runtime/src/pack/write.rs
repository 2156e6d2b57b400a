//! Makes a pack: runs a script, finds the files that it may ask for later, and stores all that was made of them.

use super::format::{BlobId, Container, Entry, Index, ModelEntry, deflate, encode, key_of};
use crate::Host;
use crate::assets::{AssetSource, Assets, Files, is_bundled, is_playable, kinds};
use crate::import::{cues, is_model_name, sheet, sound, text};
use crate::lua::{StringLiteral, string_literals};
use crate::sim::Sim;
use indexmap::IndexSet;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::math::stable_hash;
use moonrig_core::rig::{ANALYSIS_VERSION, BorrowedAnalysis, Corrections, Model, ModelAnalysis};
use moonrig_core::speech::{Excerpt, SoundAnalysis, Wording};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The extensions of the cue files of other programs.
const FOREIGN_CUES: &[&str] = &["tsv", "json", "xml", "dat", "textgrid"];
/// This many strings on either side of a sound's name in a script are tried as its words.
const NEARBY_STRINGS: usize = 2;

/// A script that is being packed.
pub struct Packer {
    sim: Sim,
    folder: PathBuf,
    script: PathBuf,
    files: Files,
    /// Text files that the script has not read yet.
    texts: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The words that each sound may be said with.
    transcripts: BTreeMap<PathBuf, BTreeSet<Arc<str>>>,
}

/// A finished pack.
pub struct Packed {
    /// The file's contents.
    pub bytes: Vec<u8>,
    /// The files in it, by their paths from the script's folder.
    pub files: Vec<String>,
}

impl Packer {
    /// Runs a script's top level. Its paths are taken from its own folder, as they will be in the pack.
    pub fn open(host: Host, script: &Path, rate: f64, seed: u64) -> Result<Self> {
        let folder = script.parent().unwrap_or(Path::new("")).to_owned();
        let script = PathBuf::from(script.file_name().unwrap_or_default());
        let host = host.map_assets(|source| Rooted { source, folder: folder.clone() });
        let (files, sim) = (host.files.clone(), Sim::open(host, &script, rate, seed)?);
        Ok(Self { sim, folder, script, files, texts: BTreeMap::new(), transcripts: BTreeMap::new() })
    }

    /// The running script. Whatever its ticks read and prepare goes in the pack.
    pub fn sim(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// Adds a file, or every script, sound and model under a folder. `path` is from the script's folder.
    pub fn include(&mut self, path: &Path) -> Result<()> {
        self.files.must_exist(path)?;
        if !self.files.is_folder(path) {
            return self.add(path);
        }
        for file in self.files.files_under(path)? {
            if is_playable(&file) || is_model_name(&file) || kinds::SCRIPT.check(&self.files, &file).is_ok() {
                self.add(&file)?;
            }
        }
        Ok(())
    }

    /// Adds one file by its kind. A sound brings the transcripts and cues that share its name.
    fn add(&mut self, path: &Path) -> Result<()> {
        if is_model_name(path) {
            self.sim.assets().borrow_mut().model(path, &Corrections::default())?;
        } else if sound::is_sound_name(path) {
            self.sim.assets().borrow_mut().sound(path)?;
            for companion in self.files.with_same_stem(path) {
                if self.is_text(&companion) && !kinds::has_extension(&companion, kinds::SCRIPT.extensions) {
                    self.add_words(path, &companion)?;
                }
            }
        } else if self.is_text(path) {
            self.add_text(path)?;
        } else {
            return Err(Error::new("a script can't read a file of this kind").in_file(path.display()));
        }
        Ok(())
    }

    /// Whether a file is text that a script could read. Another program's cues are known by their content, since their
    /// extensions are also those of settings and keys.
    fn is_text(&self, path: &Path) -> bool {
        let is_cues = || self.files.read(path).is_ok_and(|bytes| cues::read(&bytes, path, cues::MOHO_FPS).is_ok());
        let is_of_kind = |kind: &kinds::FileKind| kind.check(&self.files, path).is_ok();
        [kinds::SCRIPT, kinds::TRANSCRIPT, kinds::SHADER].iter().any(is_of_kind)
            || kinds::has_extension(path, &[cues::EXTENSION])
            || (kinds::has_extension(path, FOREIGN_CUES) && is_cues())
    }

    fn add_text(&mut self, path: &Path) -> Result<Arc<[u8]>> {
        let bytes: Arc<[u8]> = self.files.bytes(path)?.into();
        self.texts.insert(path.into(), bytes.clone());
        Ok(bytes)
    }

    /// Adds a text file. If it is a transcript, `sound` is recognised with it.
    fn add_words(&mut self, sound: &Path, file: &Path) -> Result<()> {
        let bytes = self.add_text(file)?;
        if kinds::has_extension(file, kinds::TRANSCRIPT.extensions) {
            self.transcripts.entry(sound.into()).or_default().extend(text::transcript(&bytes, file, None));
        }
        Ok(())
    }

    /// Adds what the strings in a Lua file name, since a line is usually opened only when it is said.
    fn add_named_in(&mut self, script: &Path, source: &[u8]) -> Result<()> {
        let strings = string_literals(&text::decode(source));
        for (index, StringLiteral { value, is_module }) in strings.iter().enumerate() {
            let path =
                self.files.beside(script, &if *is_module { value.replace('.', "/") + ".lua" } else { value.clone() });
            if !self.is_file(&path) {
                self.files.sounds_begun_by(script, value).iter().try_for_each(|sound| self.add(sound))?;
            } else if is_playable(&path) {
                self.add(&path)?;
                for near in
                    &strings[index.saturating_sub(NEARBY_STRINGS)..strings.len().min(index + NEARBY_STRINGS + 1)]
                {
                    let file = self.files.beside(script, &near.value);
                    if !self.is_file(&file) {
                        self.transcripts.entry(path.clone()).or_default().insert(near.value.as_str().into());
                    } else if self.is_text(&file) {
                        self.add_words(&path, &file)?;
                    }
                }
            } else if self.is_text(&path) {
                self.add_text(&path)?;
            }
        }
        Ok(())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.files.exists(path) && !self.files.is_folder(path)
    }

    /// Prepares every clip and line, and writes the pack.
    pub fn finish(mut self) -> Result<Packed> {
        self.sim.open_sheet_lines()?;
        self.texts.extend(self.sim.texts().files());
        let mut searched = BTreeSet::new();
        let is_script = |path: &Path| kinds::has_extension(path, kinds::SCRIPT.extensions);
        while let Some((path, source)) =
            self.texts.iter().find(|(path, _)| is_script(path) && !searched.contains(*path))
        {
            let (path, source) = (path.clone(), source.clone());
            self.add_named_in(&path, &source).map_err(|error| error.context(self.folder.join(&path).display()))?;
            searched.insert(path);
        }
        for character in self.sim.scene().characters.values() {
            character.library.prepare_all();
        }
        self.write()
    }

    fn words(&self) -> Excerpt {
        let mut spoken = Vec::new();
        for (path, bytes) in &self.texts {
            if kinds::has_extension(path, kinds::SCRIPT.extensions) {
                spoken.extend(string_literals(&text::decode(bytes)).into_iter().map(|string| string.value));
            } else if [kinds::TRANSCRIPT, kinds::SHEET].iter().any(|kind| kinds::has_extension(path, kind.extensions)) {
                spoken.push(sheet::decode(bytes, None).0);
            }
        }
        Excerpt::covering(&spoken)
    }

    fn write(&self) -> Result<Packed> {
        let assets = self.sim.assets().borrow();
        let mut blobs = Blobs::default();
        let mut files = BTreeMap::new();
        for (path, bytes) in &self.texts {
            files.insert(key_of(path), Entry::Text(blobs.add(bytes.to_vec())));
        }
        for (path, sound) in assets.sounds() {
            let analysis = SoundAnalysis::of(
                sound,
                self.transcripts.get(path).into_iter().flatten().cloned().map(Wording::English),
            );
            let (file, analysis) = (blobs.add(self.files.bytes(path)?), blobs.add(encode(&analysis)?));
            files.insert(key_of(path), Entry::Sound { file, analysis });
        }
        for (path, entries) in model_entries(&assets, &mut blobs)? {
            files.insert(path, Entry::Model(entries));
        }
        if !files.contains_key(&key_of(&self.script)) {
            bail!("only a script can be packed");
        }
        let index = Index {
            script: key_of(&self.script),
            analysis_version: ANALYSIS_VERSION.into(),
            words: self.words(),
            pronunciations: assets.pronunciations(),
            files,
        };
        let blobs = blobs.0.iter().map(|blob| deflate(blob)).collect::<Result<_>>()?;
        let bytes = Container { index: deflate(&encode(&index)?)?, blobs }.write()?;
        Ok(Packed { bytes, files: index.files.into_keys().collect() })
    }
}

fn model_entries(assets: &Assets, blobs: &mut Blobs) -> Result<BTreeMap<String, Vec<ModelEntry>>> {
    let mut stored: HashMap<*const Model, (u64, BlobId, BlobId)> = HashMap::new();
    for (_, _, model) in assets.models() {
        let (bytes, meshes) = (encode(model)?, encode(&model.meshes)?);
        let id = stable_hash(&bytes) ^ stable_hash(&meshes).rotate_left(1);
        stored.insert(Arc::as_ptr(model), (id, blobs.add(bytes), blobs.add(meshes)));
    }
    let mut entries: BTreeMap<String, Vec<ModelEntry>> = BTreeMap::new();
    for (path, corrections, model) in assets.models() {
        let lent =
            assets.clips_lent_by(model).filter_map(|(to, clip)| Some((stored.get(&to)?.0, BorrowedAnalysis::of(clip))));
        let analysis = blobs.add(encode(&(ModelAnalysis::of(model), lent.collect::<Vec<_>>()))?);
        let (id, model, meshes) = stored[&Arc::as_ptr(model)];
        let entry = ModelEntry { corrections: corrections.clone(), id, model, meshes, analysis };
        entries.entry(key_of(path)).or_default().push(entry);
    }
    Ok(entries)
}

#[derive(Default)]
struct Blobs(IndexSet<Vec<u8>>);

impl Blobs {
    fn add(&mut self, bytes: Vec<u8>) -> BlobId {
        BlobId(self.0.insert_full(bytes).0)
    }
}

/// A source whose relative paths start at one of another source's folders.
struct Rooted {
    source: Arc<dyn AssetSource>,
    folder: PathBuf,
}

impl Rooted {
    fn whole(&self, path: &Path) -> PathBuf {
        if is_bundled(path) { path.into() } else { self.folder.join(path) }
    }
}

impl AssetSource for Rooted {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.source.read(&self.whole(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.source.list(&self.whole(folder))
    }

    fn exists(&self, path: &Path) -> bool {
        self.source.exists(&self.whole(path))
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.source.real_path(&self.whole(path))
    }

    /// Nothing is then left to be read later, so every file that the script lists goes through the assets and into the pack.
    fn is_thread_safe(&self) -> bool {
        false
    }
}
