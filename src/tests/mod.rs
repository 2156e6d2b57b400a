//! Tests of whole scenes, which need a script and the bundled character.

mod crowd;
mod lua_api;
mod matching;
mod metrics;
mod modifier;
mod ragdoll;
mod reload;
