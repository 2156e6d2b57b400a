//! The Lua test framework: `mr.test`, `mr.expect` and `mr.watch`, and what runs them for `moonrig test`.
//!
//! `bindings`, `matchers` and `expect.lua` are what a test sees. `script` and `case` run one test, and `runner` runs a suite.

mod bindings;
mod case;
mod golden;
mod matchers;
mod plan;
pub mod runner;
mod script;
mod watch;

pub use bindings::install;
pub use case::{Coverage, Failure, Outcome, Test, TestSettings};
use plan::{LONGEST_TEST, RandomInput, TestPlan};
use watch::{MAX_LISTED, Sequence, Watch};
#[cfg(test)]
pub use {bindings::WatchRef, bindings::option_tables, matchers::MATCHERS};
