//! A dense pose: every joint relative to its parent, and every morph weight. Joints and morphs are a skeleton's
//! indices.

use super::Channel;
use super::layout::{Groups, Layout, ROWS_PER_BLOCK};
use crate::math::{LANES, Lanes, Transform};
use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

pub(super) const ONES: Lanes = Lanes([1.0; LANES]);

/// The local transform of every joint and the weight of every morph, laid out in lanes for SIMD.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pose {
    pub(super) layout: Layout,
    #[serde(with = "crate::stored")]
    pub(super) rows: Vec<Lanes>,
    /// The groups that may differ from its skeleton's rest pose. The others need no work, and need not even be read.
    pub(super) moved: Groups,
}

impl PartialEq for Pose {
    fn eq(&self, other: &Self) -> bool {
        self.layout == other.layout && self.all_rows().eq(other.all_rows())
    }
}

impl Pose {
    /// Returns a pose with identity transforms and morph weights of 0.
    pub fn identity(joints: usize, morphs: usize) -> Self {
        let layout = Layout { joints, morphs };
        let block = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0].map(Lanes::splat);
        let mut rows = block.repeat(layout.blocks());
        rows.resize(rows.len() + layout.morph_rows(), Lanes::splat(0.0));
        let mut pose = Self { layout, rows, moved: Groups::ALL };
        pose.widen();
        pose
    }

    /// Returns a copy that stores no scales if all are 1, which saves a crowd a tenth of its memory.
    pub fn slim(&self) -> Self {
        let (others, scales) = self.rows.split_at(self.layout.scale_row(0));
        let rows = if scales.iter().all(|row| *row == ONES) { others } else { &self.rows };
        Self { rows: rows.into(), ..*self }
    }

    /// Whether it stores no scales, since all are 1.
    pub fn is_slim(&self) -> bool {
        self.rows.len() <= self.layout.scale_row(0)
    }

    /// Adds the rows of scale that a slim pose lacks.
    #[cold]
    pub(super) fn widen(&mut self) {
        let count = self.layout.scale_row(self.layout.blocks());
        self.rows.reserve_exact(count - self.rows.len());
        self.rows.resize(count, ONES);
    }

    /// Returns `N` rows, or `None` for the scales of a slim pose.
    #[inline(always)]
    pub(super) fn rows_from<const N: usize>(&self, first: usize) -> Option<&[Lanes; N]> {
        self.rows.get(first..)?.first_chunk()
    }

    fn all_rows(&self) -> impl Iterator<Item = &Lanes> {
        self.rows.iter().chain(std::iter::repeat(&ONES)).take(self.layout.scale_row(self.layout.blocks()))
    }

    /// Returns how many joints and morphs it has.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Yields the bits of every number in it, folded to one word a row, for a fingerprint.
    pub fn bits(&self) -> impl Iterator<Item = u64> {
        let fold = |row: &Lanes| {
            (1..)
                .step_by(2)
                .zip(row.0)
                .fold(0, |sum: u64, (odd, lane): (u64, f32)| sum + odd * u64::from(lane.to_bits()))
        };
        self.all_rows().map(fold)
    }

    /// Returns the size of its rows in memory.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..])
    }

    /// Becomes `other`, keeping this pose's memory.
    pub fn copy_from(&mut self, other: &Self) {
        (self.layout, self.moved) = (other.layout, other.moved);
        self.rows.clone_from(&other.rows);
    }

    /// Becomes `rest`, which must be its own skeleton's rest pose. It copies only what has moved, so it is quicker than
    /// [`Self::copy_from`].
    pub fn reset(&mut self, rest: &Self) {
        self.reset_except(Groups::default(), rest);
    }

    /// Resets all but the `kept` groups, which are about to be overwritten.
    #[inline]
    pub(super) fn reset_except(&mut self, kept: Groups, rest: &Self) {
        self.moved.0 &= !kept.0;
        let mut group = self.moved.next(0);
        while let Some(rows) = self.layout.rows_of(group) {
            if rows.end > self.rows.len() && rest.rows[rows.clone()] != [ONES; 3] {
                self.widen();
            }
            // A slice of a fixed length is copied inline, with no call.
            match rows.len() {
                _ if rows.end > self.rows.len() => {}
                4 => self.rows[rows.start..][..4].copy_from_slice(&rest.rows[rows.start..][..4]),
                3 => self.rows[rows.start..][..3].copy_from_slice(&rest.rows[rows.start..][..3]),
                _ => self.rows[rows.start] = rest.rows[rows.start],
            }
            group = self.moved.next(group + 1);
        }
        self.moved = kept;
    }

    /// Brings the rows that have moved into the cache, as those are likely to move again.
    pub fn prefetch(&self) {
        let mut groups = self.moved;
        let mut group = groups.next(0);
        while let Some(rows) = self.layout.rows_of(group) {
            crate::math::prefetch(self.rows.get(rows).unwrap_or_default());
            group = groups.next(group + 1);
        }
    }

    /// Returns a copy for another skeleton with the same joints, whose rest pose may differ.
    pub fn transplanted(&self) -> Self {
        Self { moved: Groups::ALL, ..self.clone() }
    }

    /// Returns a channel's value, padded with zeros.
    #[inline]
    pub fn get(&self, channel: Channel) -> Vec4 {
        let slot = self.layout.slot(channel);
        let Some(rows) = self.rows.get(slot.row..slot.row + slot.width) else { return Vec3::ONE.extend(0.0) };
        let mut value = [0.0; 4];
        for (component, row) in value.iter_mut().zip(rows) {
            *component = row.0[slot.lane];
        }
        Vec4::from(value)
    }

    /// Sets a channel's value. Components beyond the channel's own are ignored.
    #[inline]
    pub fn set(&mut self, channel: Channel, value: Vec4) {
        let slot = self.layout.slot(channel);
        self.moved.add(slot.group);
        if slot.row >= self.rows.len() {
            if value.truncate() == Vec3::ONE {
                return;
            }
            self.widen();
        }
        for (row, component) in self.rows[slot.row..slot.row + slot.width].iter_mut().zip(value.to_array()) {
            row.0[slot.lane] = component;
        }
    }

    /// Returns a joint's transform relative to its parent.
    #[inline(always)]
    pub fn joint(&self, joint: usize) -> Transform {
        let block = &self.rows.as_chunks::<ROWS_PER_BLOCK>().0[joint / LANES];
        let scales = self.rows_from::<3>(self.layout.scale_row(joint / LANES));
        let at = |row: usize| block[row].0[joint % LANES];
        Transform {
            translation: Vec3::new(at(0), at(1), at(2)),
            rotation: Quat::from_xyzw(at(3), at(4), at(5), at(6)),
            scale: scales.map_or(Vec3::ONE, |rows| rows.each_ref().map(|row| row.0[joint % LANES]).into()),
        }
    }

    /// Sets a joint's transform relative to its parent.
    pub fn set_joint(&mut self, joint: usize, transform: Transform) {
        self.set_translation(joint, transform.translation);
        self.set_rotation(joint, transform.rotation);
        self.set_scale(joint, transform.scale);
    }

    /// Returns a joint's translation in its parent's space.
    #[inline]
    pub fn translation(&self, joint: usize) -> Vec3 {
        self.get(Channel::Translation(joint)).truncate()
    }

    /// Sets a joint's translation in its parent's space.
    pub fn set_translation(&mut self, joint: usize, translation: Vec3) {
        self.set(Channel::Translation(joint), translation.extend(0.0));
    }

    /// Returns a joint's rotation relative to its parent.
    #[inline]
    pub fn rotation(&self, joint: usize) -> Quat {
        let [.., x, y, z, w] = &self.rows.as_chunks::<ROWS_PER_BLOCK>().0[joint / LANES];
        Quat::from_array([x, y, z, w].map(|row| row.0[joint % LANES]))
    }

    /// Sets a joint's rotation relative to its parent. It is not normalised here.
    #[inline]
    pub fn set_rotation(&mut self, joint: usize, rotation: Quat) {
        self.set(Channel::Rotation(joint), rotation.into());
    }

    /// Returns a joint's scale along its own axes.
    #[inline]
    pub fn scale(&self, joint: usize) -> Vec3 {
        self.get(Channel::Scale(joint)).truncate()
    }

    /// Sets a joint's scale along its own axes.
    pub fn set_scale(&mut self, joint: usize, scale: Vec3) {
        self.set(Channel::Scale(joint), scale.extend(0.0));
    }

    /// Returns a morph's weight, where 1 is the full target.
    pub fn morph(&self, morph: usize) -> f32 {
        self.get(Channel::Morph(morph)).x
    }

    /// Sets a morph's weight. It is not clamped.
    pub fn set_morph(&mut self, morph: usize, weight: f32) {
        self.set(Channel::Morph(morph), Vec4::splat(weight));
    }

    /// Moves every channel `weight` of the way to `other`, which has the same layout.
    pub fn blend_toward(&mut self, other: &Self, weight: f32) {
        for joint in 0..self.layout.joints {
            self.set_joint(joint, self.joint(joint).lerp(&other.joint(joint), weight));
        }
        for morph in 0..self.layout.morphs {
            self.set_morph(morph, self.morph(morph) + (other.morph(morph) - self.morph(morph)) * weight);
        }
    }
}
