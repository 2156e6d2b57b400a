//! Parsers for the values that several commands take.

use moonrig_core::scene::RATES;
use std::ops::RangeInclusive;

pub fn rate(text: &str) -> Result<f64, String> {
    within(text, RATES, "ticks a second")
}

pub fn seconds(text: &str) -> Result<f64, String> {
    within(text, 0.0..=1e7, "seconds")
}

/// Of something that is made.
pub fn length(text: &str) -> Result<f64, String> {
    within(text, 0.001..=1e7, "seconds")
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    within(text, 0.000_001..=1.0, "metres")
}

pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    moonrig_runtime::assets::kinds::has_extension(path, &[extension])
}

pub fn fps(text: &str) -> Result<f64, String> {
    within(text, 1.0..=1000.0, "frames a second")
}

fn within(text: &str, range: RangeInclusive<f64>, unit: &str) -> Result<f64, String> {
    let wanted = || format!("expected {unit}, from {} to {}", range.start(), range.end());
    text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(wanted)
}
