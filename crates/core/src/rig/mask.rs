//! How much of each channel a layer takes, from 0 to 1: one row of lanes for each group of a pose.

use super::{Channel, layout::Groups, layout::Layout};
use crate::math::Lanes;

#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    layout: Layout,
    pub(super) rows: Vec<Lanes>,
    /// Those with any weight.
    pub(super) groups: Groups,
}

impl Mask {
    pub fn empty(layout: Layout) -> Self {
        Self { layout, rows: vec![Lanes::splat(0.0); layout.groups()], groups: Groups::default() }
    }

    pub fn get(&self, channel: Channel) -> f32 {
        let slot = self.layout.slot(channel);
        self.rows[slot.group].0[slot.lane]
    }

    pub fn set(&mut self, channel: Channel, weight: f32) {
        let slot = self.layout.slot(channel);
        self.rows[slot.group].0[slot.lane] = weight;
        if weight != 0.0 {
            self.groups.add(slot.group);
        }
    }

    pub fn set_joint(&mut self, joint: usize, weight: f32) {
        for channel in Channel::of_joint(joint) {
            self.set(channel, weight);
        }
    }
}
