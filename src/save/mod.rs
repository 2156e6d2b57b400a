//! Files out, each written whole or not at all, and the one rule for which files may be replaced:
//!
//! - An input of the command is never replaced.
//! - A file is replaced if the user named it with a fitting extension, or if moonrig wrote it and no one has changed it since.
//! - A read-only file is not replaced.
//! - `--force` lifts the last two.

mod draft;
pub mod interrupt;
mod manifest;

use draft::{Draft, NewFolders};
use manifest::{FileState, Manifests};
use moonrig_core::error::{Error, Result};
use moonrig_runtime::assets::kinds;
use moonrig_runtime::import::{is_model_name, sound};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

/// Whether `--force` was given. It stays unset in a command that has no such option.
static IS_FORCED: OnceLock<bool> = OnceLock::new();

/// Notes whether `--force` was given. It is called once, and holds for all that the process writes, golden traces
/// included.
pub fn set_forced(is_forced: bool) {
    IS_FORCED.set(is_forced).ok();
}

pub fn is_forced() -> bool {
    IS_FORCED.get() == Some(&true)
}

/// Tells from a file's bytes whether moonrig wrote it.
pub type Recogniser = fn(&[u8]) -> bool;

/// A file that is to be written, and what shows that an existing one may be replaced.
#[derive(Clone)]
pub struct Output {
    pub path: PathBuf,
    /// Whether the user named it, with an extension that fits what is written.
    is_named: bool,
    /// Whether its checksum goes in its folder's manifest, which later tells whether it has been changed.
    is_listed: bool,
    /// Tells whether moonrig wrote a file that no manifest lists.
    recogniser: Recogniser,
    makes_folder: bool,
}

impl Output {
    /// A file whose name moonrig chose. Its folder is made if need be.
    pub fn chosen(path: PathBuf) -> Self {
        Self { path, is_named: false, is_listed: true, recogniser: |_| false, makes_folder: true }
    }

    /// A file that the user named. Unless it, and any file that it links to, ends in `extension`, it counts as a chosen
    /// one.
    pub fn named(path: &Path, extension: &str) -> Self {
        let fits = |path: &Path| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        let is_named = fits(path) && fits(&real_path(path));
        Self { is_named, is_listed: !is_named, makes_folder: false, ..Self::chosen(path.into()) }
    }

    /// The output of a command that takes any name. One that would pass for a script, a model, a sound or stored work
    /// is refused.
    pub fn freely_named(path: &Path, extension: &str) -> Result<Self> {
        let lists =
            [kinds::SCRIPT.extensions, kinds::SHADER.extensions, sound::EXTENSIONS, &["tuned", "rec", "golden"]];
        if (is_model_name(path) || kinds::has_extension(path, &lists.concat())) && !is_forced() {
            let remedy = format!("give a name that ends in .{extension}");
            return Err(refusal(path, "is named as another kind of file", &remedy));
        }
        Ok(Self::named(path, extension))
    }

    /// A file with a checksum inside, which `is_unchanged` verifies, so that it needs no manifest.
    pub fn sealed(path: PathBuf, is_unchanged: Recogniser) -> Self {
        Self { is_listed: false, ..Self::chosen(path).recognised_by(is_unchanged) }
    }

    pub fn recognised_by(self, recogniser: Recogniser) -> Self {
        Self { recogniser, ..self }
    }

    pub fn making_folder(self, makes_folder: bool) -> Self {
        Self { makes_folder, ..self }
    }
}

/// Writes one command's outputs by the rule. Call [`Self::check`] for each of them before the work.
#[derive(Default)]
pub struct Saver {
    /// The real paths of the command's inputs.
    inputs: HashSet<PathBuf>,
    manifests: Manifests,
}

impl Saver {
    /// Makes a saver that never replaces one of `inputs`, which need not exist.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { inputs: inputs.into_iter().map(|path| real_path(path.as_ref())).collect(), ..Self::default() }
    }

    /// Fails now where [`Self::write`] is bound to, and leaves nothing behind.
    pub fn check(&self, output: &Output) -> Result<()> {
        self.check_contents(output, || None)
    }

    /// Like [`Self::check`], but also passes a file that holds just what would be written. `contents` is called only
    /// for a file that would be refused otherwise.
    pub fn check_contents(&self, output: &Output, contents: impl FnOnce() -> Option<Vec<u8>>) -> Result<()> {
        let target = self.permit(output, contents)?;
        let _hold = interrupt::hold()?;
        let is_there = |folder: &&Path| !output.makes_folder || folder.symlink_metadata().is_ok();
        let folder = target.ancestors().skip(1).find(is_there).unwrap_or(Path::new("."));
        explained(&output.path, tempfile::tempfile_in(folder).map(drop))
    }

    /// Writes files that belong together: none is replaced until all are on the disk.
    pub fn write(&self, files: &[(Output, Vec<u8>)]) -> Result<()> {
        let permit = |(output, bytes): &(Output, Vec<u8>)| self.permit(output, || Some(bytes.clone()));
        let targets: Vec<PathBuf> = files.iter().map(permit).collect::<Result<_>>()?;
        let _hold = interrupt::hold()?;
        let mut folders = NewFolders::default();
        let mut drafts = Vec::new();
        for ((output, bytes), target) in files.iter().zip(&targets) {
            if output.makes_folder {
                explained(&output.path, folders.make_for(target))?;
            }
            drafts.push(explained(&output.path, Draft::new(target, bytes))?);
        }
        for ((output, bytes), target) in files.iter().zip(&targets) {
            let listed = self.manifests.add(target, bytes, output.is_listed);
            if !is_forced() {
                explained(&manifest::path_for(target), listed)?;
            }
        }
        for ((output, _), draft) in files.iter().zip(drafts) {
            explained(&output.path, draft.replace())?;
        }
        Ok(())
    }

    /// Deletes an output that is out of date, if the rule would let it be replaced.
    pub fn discard(&self, output: &Output) {
        if self.permit(output, || None).is_ok() {
            fs::remove_file(&output.path).ok();
        }
    }

    /// Applies the rule for replacing files. Returns the real path to write to, so that a link keeps leading to the
    /// file.
    fn permit(&self, output: &Output, contents: impl FnOnce() -> Option<Vec<u8>>) -> Result<PathBuf> {
        let path = &output.path;
        let target = real_path(&output.path);
        let refuse = |cause: &str| Err(Error::new(cause).in_file(path.display()));
        if self.inputs.contains(&target) {
            return refuse("is one of the inputs, and would be lost; write to another name");
        }
        let existing = match fs::symlink_metadata(&target) {
            Err(why) if why.kind() == io::ErrorKind::NotFound => None,
            found => Some(explained(path, found)?),
        };
        match &existing {
            Some(file) if file.is_symlink() => return refuse("can't be written: it is a link that leads nowhere"),
            // A rename would put a file in the place of a device or a pipe.
            Some(file) if !file.is_file() => return refuse("can't be written: it is not an ordinary file"),
            _ if is_forced() => return Ok(target),
            Some(file) if file.permissions().readonly() => return Err(read_only(path)),
            _ => {}
        }
        if output.is_listed {
            self.manifests.check(&target)?;
        }
        if existing.is_none_or(|file| file.len() == 0) || output.is_named {
            return Ok(target);
        }
        let old = explained(path, fs::read(&target))?;
        let cause = match self.manifests.state(&target, &old) {
            FileState::Unchanged => return Ok(target),
            FileState::Unlisted if (output.recogniser)(&old) => return Ok(target),
            _ if contents().is_some_and(|new| checksum(&new) == checksum(&old)) => return Ok(target),
            FileState::Changed => "has been changed since moonrig wrote it",
            FileState::Unlisted => "exists already, and is not a file as moonrig wrote it",
        };
        Err(refusal(path, cause, "move it away or write elsewhere"))
    }
}

/// The error for a file that is kept unless `--force` is given.
pub fn refusal(path: &Path, cause: &str, remedy: &str) -> Error {
    let force = if IS_FORCED.get().is_some() { ", or add --force" } else { "" };
    Error::new(format!("{cause}; {remedy}{force}")).in_file(path.display())
}

fn read_only(path: &Path) -> Error {
    refusal(path, "is read-only", "check it out or make it writable")
}

/// A checksum of a file's bytes that is the same whichever line endings version control has given it.
pub fn checksum(bytes: &[u8]) -> String {
    let plain: Vec<u8> = bytes.iter().copied().filter(|byte| *byte != b'\r').collect();
    format!("{:016x}", moonrig_core::math::stable_hash(&plain))
}

/// Whether a PNG has its pixels straight after its header, as ours have. Editors put more between them.
pub fn is_plain_png(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x89PNG") && bytes.get(37..41) == Some(b"IDAT")
}

/// Writes a tuning file or a golden trace. The caller has read any file that is there, and found it to be of that kind.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let output = Output { is_named: true, is_listed: false, ..Output::chosen(path.into()) };
    Saver::default().write(&[(output, bytes.into())])
}

/// Writes a file of the user's, but only while it holds just `old`, where no bytes stand for a missing file.
pub fn replace_unchanged(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let output = Output { is_named: true, is_listed: false, ..Output::chosen(path.into()) };
    let target = Saver::default().permit(&output, || None)?;
    let _hold = interrupt::hold()?;
    let draft = explained(path, Draft::new(&target, new))?;
    // Writing the draft can take a while, so the check comes after it.
    if explained(path, read_or_empty(&target))? != old {
        return Err(Error::new("was changed just now, and is left as it is").in_file(path.display()));
    }
    explained(path, draft.replace())
}

/// A file's bytes, or none if it does not exist.
pub fn read_or_empty(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path).or_else(|why| if why.kind() == io::ErrorKind::NotFound { Ok(Vec::new()) } else { Err(why) })
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let _hold = interrupt::hold()?;
    explained(path, Draft::new(&real_path(path), bytes).and_then(Draft::create))
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|why| Error::new(format!("can't be made: {why}")).in_file(folder.display()))
}

fn explained<T>(path: &Path, outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|why| Error::new(format!("can't be written: {why}")).in_file(path.display()))
}

/// The absolute path, through any links, that a file has or would have once its folders were made.
fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        if part == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
        // On Windows a drive's prefix alone stands for the current folder there.
        if real.has_root() {
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}
