//! Baked keys as tracks, on a clock that starts with their take.

use super::{Budget, numbers};
use glam::Vec4;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Channel, Interpolation, RawClip, Track};
use ufbx::BakedKeyFlags;

/// A key this near an end of its take, in seconds, is on it.
const SLACK: f64 = 1e-6;

pub struct Key {
    /// Seconds on the file's clock.
    time: f64,
    value: Vec4,
    is_authored: bool,
}

impl Key {
    pub fn new(time: f64, value: Vec4, flags: BakedKeyFlags) -> Self {
        Self { time, value, is_authored: flags.has_any(BakedKeyFlags::KEYFRAME) }
    }
}

pub fn vectors(keys: &[ufbx::BakedVec3]) -> Vec<Key> {
    keys.iter().map(|key| Key::new(key.time, numbers::vector(key.value).extend(0.0), key.flags)).collect()
}

/// One take's tracks, cut to its span.
pub struct Tracks<'a> {
    pub start: f64,
    pub length: f64,
    pub budget: &'a Budget,
    pub list: Vec<Track>,
}

impl Tracks<'_> {
    /// ufbx bakes all three channels of a node. One that the file leaves alone gets no track.
    pub fn add(&mut self, channel: Channel, keys: &[Key], rest: Vec4) -> Result<()> {
        self.budget.spend(keys.len())?;
        if keys.iter().all(|key| !key.is_authored && key.value.abs_diff_eq(rest, 1e-6)) {
            return Ok(());
        }
        let mut latest = f32::MIN;
        let never_decreasing = |key: &Key| {
            latest = latest.max(self.seconds_in(key.time));
            latest
        };
        let times = keys.iter().map(never_decreasing).collect();
        let values = keys.iter().map(|key| key.value).collect();
        let track = self.cut(Track { channel, interpolation: Interpolation::Linear, times, values });
        if !track.values.iter().all(|value| value.is_finite()) {
            bail!("a key is not a finite number");
        }
        self.list.push(track);
        Ok(())
    }

    fn seconds_in(&self, time: f64) -> f32 {
        let time = time - self.start;
        [0.0, self.length].into_iter().find(|end| (time - end).abs() < SLACK).unwrap_or(time) as f32
    }

    /// Curves often run on past the take's ends: every take of a game export holds the whole timeline.
    fn cut(&self, track: Track) -> Track {
        let length = self.length as f32;
        let inside = track.times.iter().copied().zip(track.values.iter().copied());
        let inside = inside.filter(|(time, _)| *time > 0.0 && *time <= length);
        let mut keys: Vec<(f32, Vec4)> = [(0.0, track.sample(0.0))].into_iter().chain(inside).collect();
        if keys[keys.len() - 1].0 < length && track.times[track.times.len() - 1] > length {
            keys.push((length, track.sample(length)));
        }
        if keys.iter().all(|key| key.1 == keys[0].1) {
            keys.truncate(1);
        }
        Track { times: keys.iter().map(|key| key.0).collect(), values: keys.iter().map(|key| key.1).collect(), ..track }
    }

    /// Even keys show their own rate, and the file's is often a default. Reduced ones lie anywhere.
    pub fn into_take(self, name: String, stated_rate: f64) -> RawClip {
        let busiest = self.list.iter().map(|track| &track.times[..]).max_by_key(|times| times.len());
        let shows_rate = busiest.is_some_and(are_frames);
        let length = if self.list.is_empty() { 0.0 } else { self.length as f32 };
        let mut take = RawClip::new(name, self.list).lasting(length);
        take.rate = (!shows_rate).then_some(stated_rate);
        take
    }
}

/// Whether most keys are one short gap apart.
fn are_frames(times: &[f32]) -> bool {
    let mut gaps: Vec<f32> = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0).collect();
    gaps.sort_by(f32::total_cmp);
    gaps.len() >= 4 && gaps[gaps.len() * 3 / 4] < (1.05 * gaps[gaps.len() / 4]).min(0.1)
}
