//! What a command is pointed at: a script, or a model whose clips are browsed through a script made for it.

use crate::import::{Assets, files, is_model_name};
use crate::script::quoted;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct SceneSource {
    /// The script or the model.
    pub path: PathBuf,
    /// Files and folders with more clips for a model.
    pub clips: Vec<PathBuf>,
    /// Someone is listening, so placeholder lines get a voice.
    pub is_heard: bool,
    /// Modifiers' tables are kept as they were written.
    pub is_exported: bool,
}

impl SceneSource {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), clips: Vec::new(), is_heard: false, is_exported: false }
    }

    pub fn is_model(&self) -> bool {
        is_model_name(&self.path)
    }

    /// The script to run. A model's is handed to `assets`, since it is on no disk.
    pub(super) fn script(&self, assets: &mut Assets) -> PathBuf {
        (assets.is_heard, assets.is_exported) = (self.is_heard, self.is_exported);
        if !self.is_model() {
            return self.path.clone();
        }
        let whole = |path: &PathBuf| match std::path::absolute(path) {
            Ok(whole) if !files::is_bundled(path) => quoted(&whole.to_string_lossy()),
            _ => quoted(&path.to_string_lossy()),
        };
        let name = quoted(&self.path.file_stem().unwrap_or_default().to_string_lossy());
        let clips: Vec<String> = self.clips.iter().map(whole).collect();
        let source = format!(
            "local name, model, clips = {name}, {}, {{ {} }}\n{}",
            whole(&self.path),
            clips.join(", "),
            include_str!("browser.lua")
        );
        assets.provide(files::BROWSER.as_ref(), source.into_bytes());
        files::BROWSER.into()
    }

    /// What is shown after a file or folder is dropped on the window. `has_mesh` tells a character from a clip.
    pub fn after_drop(&self, path: &Path, has_mesh: bool) -> Self {
        let kept = self.clips.iter().filter(|other| *other != path).cloned();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("lua") => Self::new(path),
            _ if has_mesh => Self { path: path.into(), clips: kept.collect(), ..*self },
            // The latest comes first, and so is the one that plays.
            _ => Self {
                path: if self.is_model() { self.path.clone() } else { files::BUNDLED_MODEL.into() },
                clips: std::iter::once(path.into()).chain(kept).collect(),
                ..*self
            },
        }
    }
}
