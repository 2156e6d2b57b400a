//! The library's [`Scene`]: the runtime's, opened with the bundled character and the tool's checks.

use crate::{Host, Options, Result, environment};
use std::ops::{Deref, DerefMut};
use std::path::Path;

/// A running script that can use the bundled character. Its methods are those of [`moonrig_runtime::Scene`].
pub struct Scene(moonrig_runtime::Scene);

impl Scene {
    /// Runs a script's top level, for 60 ticks a second.
    pub fn open(script: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(script, &Options::default())
    }

    /// Runs a script's top level, with a tick rate and a seed.
    pub fn open_with(script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::open_in(Host::default(), script, options)
    }

    /// Runs a script's top level with the files and terrain that `host` supplies, and the bundled character.
    pub fn open_in(host: Host, script: impl AsRef<Path>, options: &Options) -> Result<Self> {
        moonrig_runtime::Scene::open_in(environment::equipped(host), script, options).map(Self)
    }
}

impl Deref for Scene {
    type Target = moonrig_runtime::Scene;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
