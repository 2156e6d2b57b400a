//! Parameters, and the formulas that read them: constants, expressions, and the results of Lua functions.
//!
//! Expressions are parsed and type-checked once, with names resolved to indices. Evaluating one calls no Lua, allocates
//! nothing and changes nothing, so the graph can do it at any point in a tick.

mod body;
mod eval;
mod formula;
mod params;
mod parse;
mod query;
#[cfg(test)]
mod tests;
mod token;

pub use body::{BODY_FIELDS, BodyField};
pub use formula::{Formula, Inputs, MAX_MAGNITUDE, Scope, Slot, Status};
pub use params::{Kind, Param, Params, Value};
pub use query::{GraphAnswers, GraphQuery};
