//! What the program that embeds a scene supplies to it.

use crate::assets::{AssetSource, Disk, Files};
use crate::pack::Pack;
use moonrig_core::error::{Result, bail};
use moonrig_core::ground::{Ground, Terrain};
use moonrig_core::modifier::Program;
use moonrig_core::speech::Sound;
use std::sync::Arc;

/// The world outside a scene. The default reads the disk, and has a level floor at height 0.
#[derive(Clone)]
pub struct Host {
    pub(crate) files: Files,
    terrain: Option<Arc<dyn Terrain>>,
    pub(crate) tools: Arc<dyn Tools>,
    /// The pack that `files` come from, which has its models and sounds prepared.
    pub(crate) pack: Option<Arc<Pack>>,
}

impl Host {
    /// A host whose scenes read every file from `assets`.
    pub fn new(assets: impl AssetSource + 'static) -> Self {
        Self { files: Files::new(assets), terrain: None, tools: Arc::new(NoTools), pack: None }
    }

    /// Puts the host's collision world in place of the level floor. A script's own pieces of ground lie on top of it.
    pub fn with_terrain(self, terrain: Arc<dyn Terrain>) -> Self {
        Self { terrain: Some(terrain), ..self }
    }

    /// Opens one of the host's files as a pack, and gives a host that reads from it.
    pub(crate) fn within_pack(self, path: &std::path::Path) -> Result<Self> {
        let pack = Arc::new(Pack::open(self.files, path)?);
        Ok(Self { files: Files::new(pack.clone()), pack: Some(pack), ..self })
    }

    /// The ground of a new scene, before its script adds any piece.
    pub(crate) fn ground(&self) -> Arc<Ground> {
        Arc::new(self.terrain.clone().map_or_else(Ground::default, Ground::on))
    }

    /// Wraps the host's asset source in another.
    #[doc(hidden)]
    pub fn map_assets<S: AssetSource + 'static>(self, wrap: impl FnOnce(Arc<dyn AssetSource>) -> S) -> Self {
        Self { files: Files::new(wrap(self.files.into_source())), ..self }
    }

    /// Adds what an editor has and a game goes without.
    #[doc(hidden)]
    pub fn with_tools(self, tools: impl Tools + 'static) -> Self {
        Self { tools: Arc::new(tools), ..self }
    }
}

impl Default for Host {
    fn default() -> Self {
        Self::new(Disk)
    }
}

/// What an editor adds to the runtime. Each method's default is what a game gets.
pub trait Tools: Send + Sync {
    /// Whether WGSL reserves a word, so that a vertex effect's uniform can't have it as its name.
    fn is_reserved_in_wgsl(&self, _word: &str) -> bool {
        false
    }

    /// Compiles a vertex effect, to find its faults when the script loads. The runtime itself draws nothing.
    fn check_effect(&self, _program: &Program) -> Result<()> {
        Ok(())
    }

    /// A stand-in voice for a placeholder line, which is otherwise only mouthed.
    fn synthesise(&self, _words: &str, _language: Option<&str>) -> Option<Sound> {
        None
    }

    /// Writes plain text of a language in IPA, with a space between words and a line for each clause.
    fn pronounce(&self, _text: &str, _language: &str) -> Result<String> {
        bail!("a game knows only the lines that were loaded when it was exported; load it with mr.sheet or mr.sound")
    }

    /// The checked code of a language that every sheet is read in, whichever the script asks for.
    fn language(&self) -> Option<Arc<str>> {
        None
    }

    /// Adds functions to a new VM's `moonrig` module.
    fn extend_lua(&self, _lua: &mlua::Lua, _module: &mlua::Table) -> mlua::Result<()> {
        Ok(())
    }

    /// How much is prepared on another thread before a tick needs it.
    fn work_ahead(&self) -> WorkAhead {
        WorkAhead::Everything
    }

    /// Hears that one more of the `count` files that are being loaded together is ready. It is called on any thread.
    fn on_file_loaded(&self, _count: usize) {}

    /// Whether scripts keep their modifiers' tables as they were written, for an export.
    fn keeps_declarations(&self) -> bool {
        false
    }

    /// Whether scripts note the values of all their declarations, so that an editor can find them in the text.
    fn is_editor(&self) -> bool {
        false
    }
}

/// The clips and lines that are prepared before they are played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WorkAhead {
    /// None, for a scene that nobody watches as it runs.
    #[default]
    Nothing,
    /// Those that a string in the script names.
    Named,
    /// All that the script has listed, the named ones first.
    Everything,
}

struct NoTools;

impl Tools for NoTools {}
