//! Runs a suite: finds test files, runs their tests on several threads, and reports the results.

mod evidence;
pub mod find;
#[cfg(feature = "viewer")]
mod picture;
pub mod report;
pub mod suite;
