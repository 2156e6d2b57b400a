//! Runs a moonrig script inside a game: the Lua sandbox, the importers and the animation core, behind [`Scene`].
//!
//! The items at the top of this crate are its stable interface. The modules are public for the `moonrig` tool, and change freely.

// The tests' shared module names this crate as the `moonrig` package does.
#[cfg(test)]
extern crate self as moonrig_runtime;

mod api;
#[doc(hidden)]
pub mod assets;
mod host;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod lua;
#[doc(hidden)]
pub mod pack;
#[doc(hidden)]
pub mod recording;
#[doc(hidden)]
pub mod sim;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod threads;

pub use api::{
    Binding, Bone, Camera, Character, CharacterId, CharacterKey, Checkpoint, Edge, Event, LayerId, Line,
    LocalTransform, Options, Param, ParamId, ParamInfo, Piece, Reason, Samples, Scene,
};
pub use assets::{AssetSource, Disk, Memory};
pub use host::Host;
#[doc(hidden)]
pub use host::{Tools, WorkAhead};
pub use moonrig_core::error::{Error, ErrorKind, Result};
pub use moonrig_core::ground::{SurfaceNames, Terrain, TerrainHit};
pub use moonrig_core::rig::{BodyPart, Role, Side};
