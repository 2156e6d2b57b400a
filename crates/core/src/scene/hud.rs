//! Text that a script shows over the picture, such as its list of keys.

use std::sync::Arc;

/// A corner of the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Corner {
    /// The top left corner.
    TopLeft,
    /// The top right corner.
    TopRight,
    /// The bottom left corner.
    BottomLeft,
    /// The bottom right corner.
    BottomRight,
}

impl Corner {
    /// Each corner with the name that scripts use.
    pub const NAMES: &[(&str, Self)] = &[
        ("top_left", Self::TopLeft),
        ("top_right", Self::TopRight),
        ("bottom_left", Self::BottomLeft),
        ("bottom_right", Self::BottomRight),
    ];
}

/// One row of text, as its cells from left to right.
pub type HudRow = Vec<String>;

/// The text in each corner of the picture. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Hud(Vec<(Corner, Arc<[HudRow]>)>);

impl Hud {
    /// Replaces a corner's text. No rows clear it.
    pub fn set(&mut self, corner: Corner, rows: Vec<HudRow>) {
        self.0.retain(|(other, _)| *other != corner);
        if !rows.is_empty() {
            self.0.push((corner, rows.into()));
        }
    }

    /// Each corner that has text, with its rows.
    pub fn corners(&self) -> impl Iterator<Item = (Corner, &[HudRow])> {
        self.0.iter().map(|(corner, rows)| (*corner, &rows[..]))
    }

    /// About how many bytes its text takes.
    pub(super) fn bytes(&self) -> usize {
        self.corners().flat_map(|(_, rows)| rows).flatten().map(|cell| size_of::<String>() + cell.len()).sum()
    }
}
