//! Where each channel lies in a pose.
//!
//! The layout is rows of eight lanes. Each block of eight joints has seven rows (translation, rotation). The morph rows
//! follow, and then three rows of scale for each block, which a *slim* pose lacks until a scale leaves 1. The rows that
//! are blended together (3, 4, 3, or one morph row) are a *group*.

use super::Channel;
use crate::math::LANES;
use serde::{Deserialize, Serialize};

pub(super) const ROWS_PER_BLOCK: usize = 7;
pub(super) const GROUPS_PER_BLOCK: usize = 3;

/// How many joints and morphs a pose has, and so where each channel lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The number of joints.
    pub joints: usize,
    /// The number of morph channels.
    pub morphs: usize,
}

/// Where one channel lies in a pose.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub group: usize,
    pub row: usize,
    pub width: usize,
    pub lane: usize,
}

impl Layout {
    pub(super) fn blocks(self) -> usize {
        self.joints.div_ceil(LANES)
    }

    pub(super) fn morph_rows(self) -> usize {
        self.morphs.div_ceil(LANES)
    }

    pub(super) fn groups(self) -> usize {
        self.blocks() * GROUPS_PER_BLOCK + self.morph_rows()
    }

    /// Returns the first of a block's three rows of scale.
    #[inline(always)]
    pub(super) fn scale_row(self, block: usize) -> usize {
        self.blocks() * ROWS_PER_BLOCK + self.morph_rows() + 3 * block
    }

    /// Returns a group's rows, or `None` past the last group.
    #[inline(always)]
    pub(super) fn rows_of(self, group: usize) -> Option<std::ops::Range<usize>> {
        let of_joints = self.blocks() * GROUPS_PER_BLOCK;
        if group < of_joints {
            let (block, first) = (group / GROUPS_PER_BLOCK, group / GROUPS_PER_BLOCK * ROWS_PER_BLOCK);
            return Some(match group % GROUPS_PER_BLOCK {
                0 => first..first + 3,
                1 => first + 3..first + 7,
                _ => self.scale_row(block)..self.scale_row(block) + 3,
            });
        }
        let row = || self.blocks() * ROWS_PER_BLOCK + group - of_joints;
        (group < self.groups()).then(|| row()..row() + 1)
    }

    #[inline]
    pub(super) fn slot(self, channel: Channel) -> Slot {
        let of_joint = |joint: usize, group, row, width| {
            let block = joint / LANES;
            Slot {
                group: block * GROUPS_PER_BLOCK + group,
                row: block * ROWS_PER_BLOCK + row,
                width,
                lane: joint % LANES,
            }
        };
        match channel {
            Channel::Translation(joint) => of_joint(joint, 0, 0, 3),
            Channel::Rotation(joint) => of_joint(joint, 1, 3, 4),
            Channel::Scale(joint) => Slot { row: self.scale_row(joint / LANES), ..of_joint(joint, 2, 0, 3) },
            Channel::Morph(morph) => Slot {
                group: self.blocks() * GROUPS_PER_BLOCK + morph / LANES,
                row: self.blocks() * ROWS_PER_BLOCK + morph / LANES,
                width: 1,
                lane: morph % LANES,
            },
        }
    }
}

/// A set of a pose's groups. The last bit stands for all from there on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Groups(pub u64);

impl Groups {
    pub const ALL: Self = Self(u64::MAX);
    const LAST: usize = 63;

    #[inline(always)]
    pub fn has(self, group: usize) -> bool {
        self.0 >> group.min(Self::LAST) & 1 == 1
    }

    #[inline(always)]
    pub fn add(&mut self, group: usize) {
        self.0 |= 1 << group.min(Self::LAST);
    }

    /// Takes out the rotations that have a bit to themselves, and returns those bits.
    #[inline(always)]
    pub fn take_rotations(&mut self, layout: Layout) -> u64 {
        const SECOND_OF_THREE: u64 = 0o222_222_222_222_222_222_222;
        let taken = self.0 & SECOND_OF_THREE & ((1 << (layout.blocks() * GROUPS_PER_BLOCK).min(Self::LAST)) - 1);
        self.0 &= !taken;
        taken
    }

    /// Removes and returns the first group that is `from` or later, or `usize::MAX` if there is none.
    #[inline(always)]
    pub fn next(&mut self, from: usize) -> usize {
        let first = self.0.trailing_zeros() as usize;
        if first < Self::LAST {
            self.0 &= self.0 - 1;
            return first;
        }
        if first == Self::LAST { from.max(first) } else { usize::MAX }
    }
}
