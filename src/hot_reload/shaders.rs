//! Finds a project's replacements for the built-in shaders, and reloads them when they are saved.

use crate::environment;
use crate::render::{Renderer, replaces_a_shader};
use crate::shader::effect;
use crate::watch::Watcher;
use moonrig_core::error::{Error, Result};
use moonrig_runtime::assets::{is_bundled, kinds};
use moonrig_runtime::import::text;
use std::path::{Path, PathBuf};

/// Each file's name, as errors show it, and its text.
type Sources = Vec<(String, String)>;

/// Gives `renderer` the shaders of the project that `script` is in.
pub fn load_shaders(script: &Path, renderer: &mut Renderer) -> Result<()> {
    apply(&read(&folders(script))?, renderer)
}

/// Keeps a renderer's shaders the same as a project's files.
pub struct ShaderReloader {
    folders: Vec<PathBuf>,
    watcher: Watcher,
    /// The sources of the latest attempt, whether or not it worked.
    tried: Result<Sources>,
    failure: Option<Error>,
}

impl ShaderReloader {
    /// Loads the shaders at once. Any error is kept for [`Self::failure`].
    pub fn open(script: &Path, renderer: &mut Renderer) -> Self {
        let mut shaders =
            Self { folders: folders(script), watcher: Watcher::new(), tried: Ok(Sources::new()), failure: None };
        shaders.reload(renderer);
        shaders
    }

    /// Reloads the shaders if their files have changed, and returns the outcome if so.
    pub fn poll(&mut self, renderer: &mut Renderer) -> Option<Result<()>> {
        self.watcher.settled().then(|| self.reload(renderer))?
    }

    /// The error of the latest save, until a good one follows.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    fn reload(&mut self, renderer: &mut Renderer) -> Option<Result<()>> {
        // The files are named too, since one may be a link into another folder.
        let files = list(&self.folders);
        self.watcher.watch(self.folders.iter().chain(&files).map(PathBuf::as_path));
        let sources = read(&self.folders);
        if sources == self.tried {
            return None;
        }
        let outcome = sources.clone().and_then(|sources| apply(&sources, renderer));
        self.tried = sources;
        self.failure = outcome.clone().err();
        Some(outcome)
    }
}

/// Lists the folders that may hold a script's shaders. The first that exists is used.
fn folders(script: &Path) -> Vec<PathBuf> {
    if is_bundled(script) {
        return Vec::new();
    }
    let whole = std::path::absolute(script).unwrap_or_default();
    let is_in_scripts = whole.parent().and_then(Path::file_name).is_some_and(|folder| folder == "scripts");
    let names = std::iter::once("shaders").chain(is_in_scripts.then_some("../shaders"));
    names.map(|name| environment::files().beside(script, name)).collect()
}

/// Lists the shader files, but not hidden ones, which are editors' locks and swap files.
fn list(folders: &[PathBuf]) -> Vec<PathBuf> {
    let entries = folders.iter().find_map(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_shader = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(is_shader).collect();
    paths.sort();
    paths
}

fn read(folders: &[PathBuf]) -> Result<Sources> {
    let source = |path: PathBuf| {
        kinds::SHADER.check(&environment::files(), &path).map_err(|error| error.in_file(path.display()))?;
        let bytes = environment::files().bytes(&path)?;
        Ok((path.display().to_string(), text::decode(&bytes).into_owned()))
    };
    let mut sources: Sources = list(folders).into_iter().map(source).collect::<Result<_>>()?;
    // Vertex effects may lie here too, and are loaded by the scripts that name them.
    sources.retain(|(file, text)| replaces_a_shader(file) || !effect::is_effect(text));
    Ok(sources)
}

fn apply(sources: &Sources, renderer: &mut Renderer) -> Result<()> {
    renderer.set_shaders(&sources.iter().map(|(file, text)| (file.as_str(), text.as_str())).collect::<Vec<_>>())
}
