//! A character animation sandbox: Lua state machines, procedural motion and lip sync, live on every save.
//!
//! The README is the manual of the `moonrig` command.
//!
#![doc = include_str!("../docs/library.md")]
// Without the viewer nothing reads materials, frames or keys. The default build still reports what is truly unused.
#![cfg_attr(not(feature = "viewer"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(feature = "viewer")]
mod audio;
mod commands;
mod dialogue;
#[cfg(feature = "viewer")]
mod editor;
mod environment;
mod export;
mod headless;
mod hot_reload;
mod library;
#[cfg(feature = "viewer")]
mod render;
mod save;
mod shader;
#[cfg(feature = "viewer")]
mod system_library;
mod terminal;
#[cfg(test)]
mod testing;
mod testkit;
#[cfg(test)]
mod tests;
mod view;
mod watch;

#[doc(hidden)]
pub use commands::main;
pub use library::Scene;
pub use moonrig_runtime::{
    AssetSource, Binding, BodyPart, Bone, Camera, Character, CharacterId, CharacterKey, Checkpoint, Disk, Edge, Error,
    ErrorKind, Event, Host, LayerId, Line, LocalTransform, Memory, Options, Param, ParamId, ParamInfo, Piece, Reason,
    Result, Role, Samples, Side, SurfaceNames, Terrain, TerrainHit,
};
#[cfg(feature = "viewer")]
#[doc(hidden)]
pub use system_library::SystemLibrary;
