//! The Lua side of a scene. It converts and validates, and holds no animation logic.
//!
//! [`Script`] is one load of a script. `declare` compiles its tables into the core's definitions, `bind` is the API that it
//! calls, `hooks` is where it runs during a tick, `reload` is what it takes over from the last load, and `sandbox` sets its limits.

mod ahead;
pub mod arg;
pub mod bind;
mod context;
pub mod declare;
mod declared;
mod events;
mod hooks;
mod jobs;
mod lines;
mod locate;
mod object;
pub mod options;
mod outline;
mod plain;
mod queries;
mod reload;
pub mod sandbox;
mod script;
mod sources;
mod stack;
mod state;
mod tasks;

pub use context::{LuaError, LuaResult, Message, Observer, ScriptContext};
pub use declared::{Declared, DeclaredCall, DeclaredCalls, Subject, TableKey};
pub use locate::{StringLiteral, string_literals};
pub use object::Object;
pub use outline::{Declaration, Outline};
pub use reload::ScriptSnapshot;
pub use script::{FunctionCost, Script};
pub use sources::Texts;
pub use tasks::resume;

/// The whole API, for lua-language-server.
pub const DEFINITIONS: &str = include_str!("moonrig.d.lua");
