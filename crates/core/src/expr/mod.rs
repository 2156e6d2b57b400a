//! Parameters, and the formulas that read them: constants, expressions, and the results of Lua functions.

mod formula;
mod params;
mod parse;
#[cfg(test)]
mod tests;
mod token;
mod tree;

pub use formula::{Formula, Inputs, Scope, Slot, Status};
pub use params::{Kind, Param, Params, Value};
