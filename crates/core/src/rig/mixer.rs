//! Sampling fused with blending: any number of clips go onto a pose in one pass, eight joints at a time, through a bone
//! mask if there is one.
//!
//! Rotations are summed in the order given, each flipped toward the running sum, then normalised. So negating a key
//! changes nothing, and order matters only between rotations about 180° apart.

#[cfg(test)]
mod tests;

use super::clip::STILL;
use super::layout::{GROUPS_PER_BLOCK, Groups, Layout, ROWS_PER_BLOCK};
use super::{Channel, Clip, Pose};
use crate::math::Lanes;
use crate::math::lanes::Wide;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A bone mask: how much of each channel a layer takes, from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoneMask {
    layout: Layout,
    /// One row of lanes for each group of a pose.
    #[serde(with = "crate::stored")]
    pub(super) rows: Vec<Lanes>,
    /// The groups that have any weight.
    pub(super) groups: Groups,
}

impl BoneMask {
    /// Returns a mask that is 0 on every channel.
    pub fn empty(layout: Layout) -> Self {
        Self { layout, rows: vec![Lanes::splat(0.0); layout.groups()], groups: Groups::default() }
    }

    /// Returns a channel's weight.
    pub fn get(&self, channel: Channel) -> f32 {
        let slot = self.layout.slot(channel);
        self.rows[slot.group].0[slot.lane]
    }

    /// Sets a channel's weight, from 0 to 1.
    pub fn set(&mut self, channel: Channel, weight: f32) {
        let slot = self.layout.slot(channel);
        self.rows[slot.group].0[slot.lane] = weight;
        if weight != 0.0 {
            self.groups.add(slot.group);
        }
    }

    /// Sets the weight of a joint's translation, rotation and scale.
    pub fn set_joint(&mut self, joint: usize, weight: f32) {
        for channel in Channel::of_joint(joint) {
            self.set(channel, weight);
        }
    }
}

/// One clip at one time, with its weight in a blend.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The clip that is sampled.
    pub clip: &'a Clip,
    /// Seconds into the clip.
    pub time: f64,
    /// The blend weight, from 0 to 1.
    pub weight: f32,
    /// A mask that scales the weight channel by channel.
    pub mask: Option<&'a BoneMask>,
}

impl<'a> Sample<'a> {
    /// Returns a sample with no mask.
    pub fn new(clip: &'a Clip, time: f64, weight: f32) -> Self {
        Self { clip, time, weight, mask: None }
    }

    /// Whether the clip's even frames hold all of it, with no track that keeps its own keys.
    fn is_plain(&self) -> bool {
        self.clip.exact.is_empty() && self.clip.rounded.is_empty()
    }
}

/// Samples and blends clips. It keeps its scratch memory, so that a steady tick allocates nothing.
#[derive(Default)]
pub struct Mixer {
    /// Whole poses of the clips that have exact tracks.
    patched: Vec<Pose>,
}

impl Mixer {
    /// Moves `pose` toward the blend of `samples`, by `weight` times `mask` times the samples' total weight,
    /// which is at most 1.
    #[inline]
    pub fn blend(&mut self, pose: &mut Pose, samples: &[Sample], weight: f32, mask: Option<&BoneMask>) {
        match samples {
            [one] if one.is_plain() => blend_sources(pose, &[Source::new(one)], weight, mask),
            [one, other] if one.is_plain() && other.is_plain() => {
                blend_sources(pose, &[Source::new(one), Source::new(other)], weight, mask)
            }
            _ => self.blend_any(pose, samples, weight, mask),
        }
    }

    /// Resets `pose` to `rest` and then does a [`Self::blend`], but skips the reset where the blend overwrites it.
    #[inline]
    pub fn blend_onto_rest(
        &mut self,
        pose: &mut Pose,
        rest: &Pose,
        samples: &[Sample],
        weight: f32,
        mask: Option<&BoneMask>,
    ) {
        let moved = samples.iter().fold(0, |moved, sample| moved | sample.clip.first.moved.0);
        let is_covered = covers(samples.iter().map(|sample| (sample.weight, sample.mask)), weight, mask);
        pose.reset_except(Groups(if is_covered { moved } else { 0 }), rest);
        self.blend(pose, samples, weight, mask);
    }

    #[inline(never)]
    fn blend_any(&mut self, pose: &mut Pose, samples: &[Sample], weight: f32, mask: Option<&BoneMask>) {
        let is_exact = |sample: &&Sample| !sample.clip.exact.is_empty();
        for (index, sample) in samples.iter().filter(is_exact).enumerate() {
            if index == self.patched.len() {
                self.patched.push(sample.clip.first.clone());
            }
            sample_exactly(sample.clip, sample.time, &mut self.patched[index]);
        }
        let mut patched = self.patched.iter();
        let source = |sample| match is_exact(&sample).then(|| patched.next()).flatten() {
            Some(pose) => Source { still: &pose.rows, offsets: &[], ..Source::new(sample) },
            None => Source::new(sample),
        };
        let sources: SmallVec<[Source; 8]> = samples.iter().map(source).collect();
        blend_sources(pose, &sources, weight, mask);
        if let [sample] = samples
            && !sample.clip.rounded.is_empty()
        {
            restore_held_keys(pose, sample, weight, mask);
        }
    }
}

/// glTF uses a key as it is stored. A blend normalises it, so it is put back wherever nothing is blended with it.
#[cold]
fn restore_held_keys(pose: &mut Pose, sample: &Sample, weight: f32, mask: Option<&BoneMask>) {
    for track in &sample.clip.rounded {
        let masked: f32 = [mask, sample.mask].into_iter().flatten().map(|mask| mask.get(track.channel)).product();
        if let Some(key) = track.held(key_time(sample.time))
            && weight * sample.weight * masked >= 1.0
        {
            pose.set(track.channel, key);
        }
    }
}

/// A tick that lands on a step key sees the new value, whichever way the two times were rounded.
fn key_time(time: f64) -> f32 {
    (time + 1e-6) as f32
}

/// Samples a whole clip into `pose`, with the tracks that keep their own keys.
fn sample_exactly(clip: &Clip, time: f64, pose: &mut Pose) {
    pose.copy_from(&clip.first);
    blend_sources(pose, &[Source::new(&Sample::new(clip, time, 1.0))], 1.0, None);
    let time = key_time(time);
    for track in &clip.exact {
        pose.set(track.channel, track.sample(time));
    }
}

/// A sample with its frames looked up.
struct Source<'a> {
    still: &'a [Lanes],
    /// The clip's row offsets. It is empty when every group is still.
    offsets: &'a [u32],
    /// The two frames around its time. Each has `stride` rows, and its weight in `between`.
    frames: &'a [Lanes],
    stride: u32,
    between: [f32; 2],
    weight: f32,
    only: Option<&'a BoneMask>,
    moved: Groups,
}

impl<'a> Source<'a> {
    #[inline(always)]
    fn new(sample: &Sample<'a>) -> Self {
        let Sample { clip, time, weight, mask: only } = *sample;
        let (frames, fraction) = clip.frames_at(time);
        Self {
            still: &clip.first.rows,
            offsets: &clip.offsets,
            frames,
            stride: clip.rows_per_frame as u32,
            between: [1.0 - fraction, fraction],
            weight,
            only,
            moved: clip.first.moved,
        }
    }

    /// Interpolates one group. Also returns the factor that makes a rotation nearly unit, which is cheaper to apply to
    /// its weight than to the rotation.
    #[inline(always)]
    fn read<S: Simd, const N: usize>(&self, simd: S, group: usize, row: usize) -> (Wide<S, N>, f32x8<S>) {
        // A still group's offset lies past any frame.
        let offset = self.offsets.get(group).copied().unwrap_or(STILL) as usize;
        let one = f32x8::splat(simd, 1.0);
        let Some(both) = self.frames.get(offset..offset.saturating_add(self.stride as usize + N)) else {
            return (Wide::load(simd, &self.still[row..]), one);
        };
        let (from, to) = (Wide::load(simd, both), Wide::load(simd, &both[self.stride as usize..]));
        if N != 4 {
            return (from.lerp(to, f32x8::splat(simd, self.between[1])), one);
        }
        let value =
            from.scaled(f32x8::splat(simd, self.between[0])).plus_scaled(to, f32x8::splat(simd, self.between[1]));
        (value, value.to_nearly_unit())
    }
}

/// Whether a blend leaves nothing of the pose below, given each sample's weight and mask.
#[inline]
fn covers<'a>(
    mut samples: impl Iterator<Item = (f32, Option<&'a BoneMask>)>,
    weight: f32,
    mask: Option<&BoneMask>,
) -> bool {
    mask.is_none()
        && samples
            .try_fold(0.0, |total, (sample_weight, only)| only.is_none().then_some(total + sample_weight))
            .is_some_and(|total| weight * total > 1.0 - 1e-6)
}

#[inline]
fn blend_sources(pose: &mut Pose, sources: &[Source], weight: f32, mask: Option<&BoneMask>) {
    // Rest blended with rest is rest, so only the groups that something has moved are visited.
    let moved = sources.iter().fold(pose.moved.0, |moved, source| moved | source.moved.0);
    let groups = Groups(moved & mask.map_or(u64::MAX, |mask| mask.groups.0));
    let covers = covers(sources.iter().map(|source| (source.weight, source.only)), weight, mask);
    pose.moved.0 |= groups.0;
    dispatch!(Level::new(), simd => {
        // The usual cases get loops with a known length and no choices, which keep their sources in registers.
        let pass = Pass { simd, sources, weight, mask, covers, is_unmasked: false };
        match sources {
            [_] if covers => Pass { sources: &sources[..1], covers: true, is_unmasked: true, ..pass }.run(pose, groups),
            [_, _] if covers => Pass { sources: &sources[..2], covers: true, is_unmasked: true, ..pass }.run(pose, groups),
            [one] if one.only.is_none() => Pass { sources: &sources[..1], covers: false, is_unmasked: true, ..pass }.run(pose, groups),
            _ => pass.run(pose, groups),
        }
    });
}

/// One blend over a pose's groups.
struct Pass<'a, S: Simd> {
    simd: S,
    sources: &'a [Source<'a>],
    weight: f32,
    mask: Option<&'a BoneMask>,
    /// Whether nothing of the pose below is left.
    covers: bool,
    /// Whether it is known that no source has a mask of its own.
    is_unmasked: bool,
}

impl<S: Simd> Pass<'_, S> {
    #[inline(always)]
    fn run(&self, pose: &mut Pose, mut groups: Groups) {
        let layout = pose.layout;
        // Nearly all that moves is a rotation, and a loop of those alone is much tighter.
        let turning = groups.take_rotations(layout);
        let rotation_row = |group: u32| (group / GROUPS_PER_BLOCK as u32) as usize * ROWS_PER_BLOCK + 3;
        let mut left = turning;
        while left != 0 {
            self.group::<4>(&mut pose.rows, left.trailing_zeros() as usize, rotation_row(left.trailing_zeros()));
            left &= left - 1;
        }
        // A root and a division take long. In a loop of their own, those of several groups overlap.
        left = turning;
        while left != 0 {
            self.normalize(&mut pose.rows[rotation_row(left.trailing_zeros())..]);
            left &= left - 1;
        }
        let mut group = groups.next(0);
        while let Some(rows) = layout.rows_of(group) {
            if rows.end > pose.rows.len() {
                pose.widen();
            }
            match rows.len() {
                4 => {
                    self.group::<4>(&mut pose.rows, group, rows.start);
                    self.normalize(&mut pose.rows[rows]);
                }
                3 => self.group::<3>(&mut pose.rows, group, rows.start),
                _ => self.group::<1>(&mut pose.rows, group, rows.start),
            }
            group = groups.next(group + 1);
        }
    }

    #[inline(always)]
    fn normalize(&self, rotations: &mut [Lanes]) {
        if !self.sources.is_empty() {
            Wide::<S, 4>::load(self.simd, rotations).normalized().store(rotations);
        }
    }

    /// Blends one group of `N` rows. Only rotations have four, and those are left to be normalised.
    #[inline(always)]
    fn group<const N: usize>(&self, rows: &mut [Lanes], group: usize, row: usize) {
        let simd = self.simd;
        let Some((first, others)) = self.sources.split_first() else { return };
        let (alone, to_unit) = first.read::<S, N>(simd, group, row);
        let mut total = self.source_weight(first, group);
        let mut sum = alone.scaled(total * to_unit);
        for source in others {
            let (value, to_unit) = source.read::<S, N>(simd, group, row);
            let weight = self.source_weight(source, group);
            total += weight;
            sum = sum
                .plus_scaled(value, if N == 4 { (weight * to_unit).copysign(sum.dot(value) + 1e-9) } else { weight });
        }
        if self.covers {
            return sum.store(&mut rows[row..]);
        }
        let below = Wide::<S, N>::load(simd, &rows[row..]);
        let layer = self.masked(self.weight, self.mask, group);
        let amount = layer * total.min(1.0);
        let kept = below.scaled(f32x8::splat(simd, 1.0) - amount);
        let blended = if N == 4 {
            let (above, amount) =
                if others.is_empty() { (alone, amount * to_unit) } else { (sum.normalized(), amount) };
            kept.plus_scaled(above, amount.copysign(below.dot(above)))
        } else {
            kept.plus_scaled(sum, layer)
        };
        blended.store(&mut rows[row..]);
    }

    #[inline(always)]
    fn source_weight(&self, source: &Source, group: usize) -> f32x8<S> {
        self.masked(source.weight, if self.is_unmasked { None } else { source.only }, group)
    }

    #[inline(always)]
    fn masked(&self, weight: f32, mask: Option<&BoneMask>, group: usize) -> f32x8<S> {
        match mask {
            Some(mask) => mask.rows[group].load(self.simd) * weight,
            None => f32x8::splat(self.simd, weight),
        }
    }
}
