//! moonrig's animation core: rigs, the animation graph, modifiers, ragdolls, speech, and the scene that ticks them.
//!
//! It knows no file, clock or Lua. Games use it through `moonrig-runtime`; the names here change freely between releases.

pub mod body;
pub mod controller;
pub mod error;
pub mod expr;
pub mod graph;
pub mod ground;
pub mod math;
pub mod modifier;
pub mod ragdoll;
pub mod rig;
pub mod scene;
pub mod setup;
pub mod speech;
mod stored;
