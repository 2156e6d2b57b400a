//! Sampling fused with blending: any number of clips go onto a pose in one pass, eight joints at a time.
//!
//! Rotations are summed in the order given, each flipped toward the running sum, then normalised. So negating a key
//! changes nothing, and order matters only between rotations about 180° apart.

use super::{Clip, Mask, Pose, clip::STILL, pose::Groups};
use crate::math::{Lanes, lanes::Wide};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use smallvec::SmallVec;

/// One clip at one time, with its share of a blend.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub clip: &'a Clip,
    /// Seconds into the clip.
    pub time: f64,
    pub weight: f32,
    /// Scales the weight by channel.
    pub only: Option<&'a Mask>,
}

impl<'a> Sample<'a> {
    pub fn new(clip: &'a Clip, time: f64, weight: f32) -> Self {
        Self { clip, time, weight, only: None }
    }

    /// Its frames hold all of it.
    fn is_plain(&self) -> bool {
        self.clip.exact.is_empty() && self.clip.rounded.is_empty()
    }
}

/// Holds the scratch memory of blending, so that a steady tick allocates nothing.
#[derive(Default)]
pub struct Mixer {
    /// Whole poses of the clips that have exact tracks.
    patched: Vec<Pose>,
}

impl Mixer {
    /// Moves `pose` toward the blend of `samples`, by `weight` times `mask` times the samples' total weight,
    /// which is at most 1.
    pub fn blend(&mut self, pose: &mut Pose, samples: &[Sample], weight: f32, mask: Option<&Mask>) {
        match samples {
            [one] if one.is_plain() => blend_sources(pose, &[Source::new(one)], weight, mask),
            [one, other] if one.is_plain() && other.is_plain() => {
                blend_sources(pose, &[Source::new(one), Source::new(other)], weight, mask)
            }
            _ => self.blend_any(pose, samples, weight, mask),
        }
    }

    fn blend_any(&mut self, pose: &mut Pose, samples: &[Sample], weight: f32, mask: Option<&Mask>) {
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
fn restore_held_keys(pose: &mut Pose, sample: &Sample, weight: f32, mask: Option<&Mask>) {
    for track in &sample.clip.rounded {
        let masked: f32 = [mask, sample.only].into_iter().flatten().map(|mask| mask.get(track.channel)).product();
        if let Some(key) = track.held(key_time(sample.time)).filter(|_| weight * sample.weight * masked >= 1.0) {
            pose.set(track.channel, key);
        }
    }
}

/// A tick that lands on a step key sees the new value, whichever way the two times were rounded.
fn key_time(time: f64) -> f32 {
    (time + 1e-6) as f32
}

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
    /// Empty when every group is still.
    offsets: &'a [u32],
    from: &'a [Lanes],
    to: &'a [Lanes],
    between: f32,
    weight: f32,
    only: Option<&'a Mask>,
    moved: Groups,
}

impl<'a> Source<'a> {
    #[inline]
    fn new(sample: &Sample<'a>) -> Self {
        let Sample { clip, time, weight, only } = *sample;
        let (from, to, between) = clip.frames_at(time);
        Self {
            still: &clip.first.rows,
            offsets: &clip.offsets,
            from,
            to,
            between,
            weight,
            only,
            moved: clip.first.moved,
        }
    }

    #[inline(always)]
    fn read<S: Simd, const N: usize>(&self, simd: S, group: usize, row: usize) -> Wide<S, N> {
        let offset = self.offsets.get(group).copied().unwrap_or(STILL);
        if offset == STILL {
            return Wide::load(simd, &self.still[row..]);
        }
        let (from, to) = (&self.from[offset as usize..], &self.to[offset as usize..]);
        let value = Wide::load(simd, from).lerp(Wide::load(simd, to), f32x8::splat(simd, self.between));
        if N == 4 { value.nearly_unit_normalized() } else { value }
    }
}

fn blend_sources(pose: &mut Pose, sources: &[Source], weight: f32, mask: Option<&Mask>) {
    // Rest blended with rest is rest, so only the groups that something has moved are visited.
    let (moved, total) =
        sources.iter().fold((pose.moved.0, 0.0), |(moved, total), own| (moved | own.moved.0, total + own.weight));
    let groups = Groups(moved & mask.map_or(u64::MAX, |mask| mask.groups.0));
    let covers = weight * total > 1.0 - 1e-6 && mask.is_none() && sources.iter().all(|own| own.only.is_none());
    pose.moved.0 |= groups.0;
    dispatch!(Level::new(), simd => {
        // The usual counts get loops of a known length, which keep their sources in registers.
        match sources {
            [_] => Pass { simd, sources: &sources[..1], weight, mask, covers }.run(pose, groups),
            [_, _] => Pass { simd, sources: &sources[..2], weight, mask, covers }.run(pose, groups),
            _ => Pass { simd, sources, weight, mask, covers }.run(pose, groups),
        }
    });
}

struct Pass<'a, S: Simd> {
    simd: S,
    sources: &'a [Source<'a>],
    weight: f32,
    mask: Option<&'a Mask>,
    /// Nothing of the pose below is left.
    covers: bool,
}

impl<S: Simd> Pass<'_, S> {
    #[inline(always)]
    fn run(&self, pose: &mut Pose, mut groups: Groups) {
        let mut group = groups.next(0);
        while let Some(rows) = pose.layout.rows_of(group) {
            if rows.end > pose.rows.len() {
                pose.widen();
            }
            match rows.len() {
                4 => self.group::<4>(&mut pose.rows, group, rows.start),
                3 => self.group::<3>(&mut pose.rows, group, rows.start),
                _ => self.group::<1>(&mut pose.rows, group, rows.start),
            }
            group = groups.next(group + 1);
        }
    }

    /// Blends one group of `N` rows. Only rotations have four.
    #[inline(always)]
    fn group<const N: usize>(&self, rows: &mut [Lanes], group: usize, row: usize) {
        let simd = self.simd;
        let Some((first, others)) = self.sources.split_first() else { return };
        let (alone, mut total) = (first.read::<S, N>(simd, group, row), self.masked(first.weight, first.only, group));
        let mut sum = alone.scaled(total);
        for source in others {
            let value = source.read::<S, N>(simd, group, row);
            let weight = self.masked(source.weight, source.only, group);
            total += weight;
            sum = sum.plus_scaled(value, if N == 4 { weight.copysign(sum.dot(value) + 1e-9) } else { weight });
        }
        if self.covers {
            return if N == 4 { sum.normalized() } else { sum }.store(&mut rows[row..]);
        }
        let below = Wide::<S, N>::load(simd, &rows[row..]);
        let layer = self.masked(self.weight, self.mask, group);
        let share = layer * total.min(1.0);
        let kept = below.scaled(f32x8::splat(simd, 1.0) - share);
        let blended = if N == 4 {
            let unit = if others.is_empty() { alone } else { sum.normalized() };
            kept.plus_scaled(unit, share.copysign(below.dot(unit))).normalized()
        } else {
            kept.plus_scaled(sum, layer)
        };
        blended.store(&mut rows[row..]);
    }

    #[inline(always)]
    fn masked(&self, weight: f32, mask: Option<&Mask>, group: usize) -> f32x8<S> {
        match mask {
            Some(mask) => mask.rows[group].load(self.simd) * weight,
            None => f32x8::splat(self.simd, weight),
        }
    }
}

#[cfg(test)]
mod tests;
