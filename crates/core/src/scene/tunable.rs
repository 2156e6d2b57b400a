//! A number that a script has handed to a slider.

use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Tunable {
    pub name: Arc<str>,
    /// Where its value is kept.
    pub file: PathBuf,
    pub default: f64,
    pub range: (f64, f64),
    pub tuned: Option<f64>,
}

impl Tunable {
    pub fn value(&self) -> f64 {
        self.tuned.unwrap_or(self.default)
    }
}
