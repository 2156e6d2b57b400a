//! What the `moonrig` tool supplies to the runtime: the disk with the bundled files, a shader compiler, a stand-in voice
//! and the test framework.

mod espeak;
mod japanese;
mod source;

pub use source::SceneSource;

use crate::terminal::Loading;
use moonrig_core::error::Result;
use moonrig_core::modifier::Program;
use moonrig_core::speech::Sound;
use moonrig_runtime::assets::{Assets, BUNDLED_MODEL, Files, is_bundled};
use moonrig_runtime::{AssetSource, Disk, Host, Memory, Tools, WorkAhead};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub const BUNDLED_DEMO: &str = "<bundled>/scripts/demo.lua";
static BUNDLED: [(&str, &[u8]); 4] = [
    (BUNDLED_MODEL, include_bytes!("../../assets/hero.glb")),
    (BUNDLED_DEMO, include_bytes!("../../scripts/demo.lua")),
    ("<bundled>/assets/hello.ogg", include_bytes!("../../assets/hello.ogg")),
    ("<bundled>/assets/peppers.ogg", include_bytes!("../../assets/peppers.ogg")),
];

/// Pairs each example script's bundled path with its text.
macro_rules! examples {
    ($($name:literal),+) => {
        &[$((concat!("<bundled>/scripts/", $name, ".lua"), include_str!(concat!("../../scripts/", $name, ".lua")))),+]
    };
}

/// The examples that the window offers, which need no other file.
pub static EXAMPLES: &[(&str, &str)] = examples!(
    "action",
    "walk",
    "stop",
    "combo",
    "eight_way",
    "layers",
    "look",
    "ponytail",
    "ragdoll",
    "terrain",
    "spider",
    "trot",
    "snake",
    "car",
    "crowd"
);

/// The disk and the bundled files, for a command that reads a file by itself.
pub fn files() -> Files {
    static FILES: LazyLock<Files> = LazyLock::new(|| Files::new(WithBundle::new(Disk)));
    FILES.clone()
}

/// The host of a scene that nobody listens to or exports.
pub fn host() -> Host {
    equipped_to(Host::default(), WorkAhead::Nothing)
}

/// A game's host, with the bundled files and the tool's checks added to it.
pub fn equipped(host: Host) -> Host {
    equipped_to(host, WorkAhead::Everything)
}

fn equipped_to(host: Host, work_ahead: WorkAhead) -> Host {
    host.map_assets(WithBundle::new).with_tools(Toolbox { work_ahead, ..Toolbox::default() })
}

/// An empty asset cache over [`host`].
pub fn assets() -> Assets {
    Assets::new(host())
}

/// A source with the bundled files added to it.
struct WithBundle<S> {
    bundle: Memory,
    others: S,
}

impl<S: AssetSource> WithBundle<S> {
    fn new(others: S) -> Self {
        let bundle = Memory::default();
        for (path, bytes) in BUNDLED {
            bundle.insert(path, bytes);
        }
        for (path, text) in EXAMPLES {
            bundle.insert(path, text.as_bytes());
        }
        Self { bundle, others }
    }

    fn source_of(&self, path: &Path) -> &dyn AssetSource {
        if is_bundled(path) { &self.bundle } else { &self.others }
    }
}

impl<S: AssetSource> AssetSource for WithBundle<S> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.source_of(path).read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.source_of(folder).list(folder)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.source_of(path).version(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.source_of(path).exists(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.source_of(path).real_path(path)
    }

    fn is_thread_safe(&self) -> bool {
        self.others.is_thread_safe()
    }
}

#[derive(Default)]
struct Toolbox {
    /// Someone is listening, so placeholder lines get a voice.
    is_heard: bool,
    /// Modifiers' tables are kept as they were written.
    is_exported: bool,
    is_edited: bool,
    work_ahead: WorkAhead,
    language: Option<Arc<str>>,
    loading: Loading,
}

impl Tools for Toolbox {
    fn is_reserved_in_wgsl(&self, word: &str) -> bool {
        naga::keywords::wgsl::RESERVED.contains(&word)
    }

    fn check_effect(&self, program: &Program) -> Result<()> {
        crate::shader::effect::check(program)
    }

    fn synthesise(&self, words: &str, language: Option<&str>) -> Option<Sound> {
        if self.is_heard { espeak::speak(words, language) } else { None }
    }

    fn pronounce(&self, text: &str, language: &str) -> Result<String> {
        espeak::pronounce(text, language)
    }

    fn language(&self) -> Option<Arc<str>> {
        self.language.clone()
    }

    fn extend_lua(&self, lua: &mlua::Lua, module: &mlua::Table) -> mlua::Result<()> {
        Ok(crate::testkit::install(lua, module)?)
    }

    fn work_ahead(&self) -> WorkAhead {
        self.work_ahead
    }

    fn on_file_loaded(&self, count: usize) {
        self.loading.count_one(count as u64);
    }

    fn keeps_declarations(&self) -> bool {
        self.is_exported
    }

    fn is_editor(&self) -> bool {
        self.is_edited
    }
}
