//! A character animation sandbox: Lua state machines, procedural motion and lip sync, live on every save.
//!
//! The README is the manual of the `moonrig` command.
//!
#![doc = include_str!("../docs/library.md")]
// Without the viewer nothing reads materials, frames or keys. The default build still reports what is truly unused.
#![cfg_attr(not(feature = "viewer"), allow(dead_code, unused_imports))]

#[cfg(feature = "viewer")]
mod audio;
mod cli;
mod embed;
mod error;
mod export;
mod graph;
mod ground;
mod import;
mod math;
mod modifier;
#[cfg(feature = "viewer")]
mod render;
mod rig;
mod save;
mod scene;
mod script;
mod sim;
mod speech;
#[cfg(test)]
mod testing;
#[cfg(feature = "viewer")]
mod ui;
mod value;
mod watch;

#[doc(hidden)]
pub use cli::main;
pub use embed::{Character, Edge, Event, Options, Param, Scene};
pub use error::{Error, Result};
