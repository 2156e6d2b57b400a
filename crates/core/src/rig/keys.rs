//! Clips written as keys and easing, baked into a take like any other.

use super::{Channel, Drive, Interpolation, RawClip, Skeleton, Track};
use crate::math::Ease;
use std::sync::Arc;

/// Frames a second at which curves are baked.
const RATE: f64 = 60.0;

#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// Seconds.
    pub at: f64,
    /// Added to the rest pose, in the drive's unit.
    pub value: f64,
    /// How this key is reached from the one before. With none, that one holds and then jumps.
    pub ease: Option<Ease>,
}

#[derive(Clone, Debug)]
pub struct KeyTrack {
    pub drive: Drive,
    /// At least one, in strictly rising time.
    pub keys: Vec<Key>,
}

impl KeyTrack {
    /// The value at `time`, or the one just before a jump there.
    fn value(&self, time: f64, before_jump: bool) -> f64 {
        let next = self.keys.partition_point(|key| if before_jump { key.at < time } else { key.at <= time });
        let (from, to) = (self.keys[next.saturating_sub(1)], self.keys[next.min(self.keys.len() - 1)]);
        let Some(ease) = to.ease.filter(|_| to.at > from.at) else { return from.value };
        from.value + (to.value - from.value) * f64::from(ease.apply(((time - from.at) / (to.at - from.at)) as f32))
    }
}

/// Tracks on one channel add up in their order. `duration` is no less than the last key's time.
pub fn bake(name: &str, tracks: &[KeyTrack], duration: f64, skeleton: &Skeleton) -> RawClip {
    let mut channels: Vec<Channel> = Vec::new();
    for channel in tracks.iter().map(|track| track.drive.channel()) {
        channels.extend((!channels.contains(&channel)).then_some(channel));
    }
    let mut pose = skeleton.rest_pose().clone();
    let bake_channel = |channel: Channel| {
        let own: Vec<&KeyTrack> = tracks.iter().filter(|track| track.drive.channel() == channel).collect();
        let moments = moments(&own, duration);
        let value = |&(time, before_jump): &(f64, bool)| {
            pose.set(channel, skeleton.rest_pose().get(channel));
            own.iter().for_each(|track| track.drive.apply(&mut pose, track.value(time, before_jump) as f32));
            pose.get(channel)
        };
        let times: Arc<[f32]> = moments.iter().map(|(time, _)| *time as f32).collect();
        Track { channel, interpolation: Interpolation::Linear, times, values: moments.iter().map(value).collect() }
    };
    RawClip::new(name.to_owned(), channels.into_iter().map(bake_channel).collect()).lasting(duration as f32)
}

/// Every frame and every key, and both sides of every jump.
fn moments(tracks: &[&KeyTrack], duration: f64) -> Vec<(f64, bool)> {
    let frames = (0..(duration * RATE).ceil() as usize).map(|frame| frame as f64 / RATE);
    let keys = tracks.iter().flat_map(|track| &track.keys);
    let mut moments: Vec<(f64, bool)> =
        frames.chain([duration]).chain(keys.clone().map(|key| key.at)).map(|time| (time, false)).collect();
    moments.extend(keys.filter(|key| key.ease.is_none() && key.at > 0.0).map(|key| (key.at, true)));
    moments.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    moments.dedup();
    moments
}
