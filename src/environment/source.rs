//! What a command is pointed at: a script, or a model whose clips are browsed through a script made for it.

use super::{Toolbox, WithBundle};
use crate::export::lua_literal::quoted;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::{BUNDLED_MODEL, GENERATED_SCRIPT, is_bundled};
use moonrig_runtime::import::is_model_name;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use moonrig_runtime::{Disk, Host, WorkAhead};
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
    /// The values of declarations are noted, so that the window can rewrite them.
    pub is_edited: bool,
    pub work_ahead: WorkAhead,
    /// The language of its sheets, in place of the one that the script asks for.
    pub language: Option<Arc<str>>,
}

impl SceneSource {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            clips: Vec::new(),
            is_heard: false,
            is_exported: false,
            is_edited: false,
            work_ahead: WorkAhead::Nothing,
            language: None,
        }
    }

    /// The same scene, as the window plays it.
    pub fn in_window(self) -> Self {
        Self { is_heard: true, is_edited: true, work_ahead: WorkAhead::Everything, ..self }
    }

    pub fn is_model(&self) -> bool {
        is_model_name(&self.path)
    }

    /// Runs the script's top level, with the rate and seed of a recording.
    pub fn open(&self, like: &Recording) -> Result<Sim> {
        let (host, script) = self.host_and_script();
        let sim = Sim::open(host, script, like.rate, like.seed)?;
        if self.language.is_some() && !sim.has_sheets() {
            bail!("--language picks a column of a line sheet, and the top level of {} reads none", script.display());
        }
        Ok(sim)
    }

    /// An empty scene with the rate and seed of a recording, which the first good reload fills.
    pub fn open_empty(&self, like: &Recording) -> Result<Sim> {
        let (host, script) = self.host_and_script();
        Sim::empty(host, script, like.rate, like.seed)
    }

    fn host_and_script(&self) -> (Host, &Path) {
        let files = WithBundle::new(Disk);
        let mut script = self.path.as_path();
        if self.is_model() {
            script = GENERATED_SCRIPT.as_ref();
            files.bundle.insert(script, self.browser_script().into_bytes());
        }
        let Self { is_heard, is_exported, is_edited, work_ahead, .. } = *self;
        let language = self.language.clone();
        let tools = Toolbox { is_heard, is_exported, is_edited, work_ahead, language, ..Toolbox::default() };
        (Host::new(files).with_tools(tools), script)
    }

    /// The Lua that browses a model's clips.
    fn browser_script(&self) -> String {
        let whole = |path: &PathBuf| match std::path::absolute(path) {
            Ok(whole) if !is_bundled(path) => quoted(&whole.to_string_lossy()),
            _ => quoted(&path.to_string_lossy()),
        };
        let name = quoted(&self.path.file_stem().unwrap_or_default().to_string_lossy());
        let clips: Vec<String> = self.clips.iter().map(whole).collect();
        format!(
            "local name, model, clips = {name}, {}, {{ {} }}\n{}",
            whole(&self.path),
            clips.join(", "),
            include_str!("browser.lua")
        )
    }

    /// What is shown after a file or folder is dropped on the window. `has_mesh` tells a character from a clip.
    pub fn after_drop(&self, path: &Path, has_mesh: bool) -> Self {
        let kept = self.clips.iter().filter(|other| *other != path).cloned();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("lua") => Self::new(path),
            _ if has_mesh => Self { path: path.into(), clips: kept.collect(), ..self.clone() },
            // The latest comes first, and so is the one that plays.
            _ => Self {
                path: if self.is_model() { self.path.clone() } else { BUNDLED_MODEL.into() },
                clips: std::iter::once(path.into()).chain(kept).collect(),
                ..self.clone()
            },
        }
    }
}
