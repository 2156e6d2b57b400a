//! Clips written as keys with easing, baked into a raw clip like any other.

use super::{Channel, Drive, Interpolation, RawClip, Skeleton, Track};
use crate::math::Ease;
use std::sync::Arc;

/// Frames a second at which curves are baked.
const RATE: f64 = 60.0;

/// One key of a [`KeyTrack`] or of a clip's curve.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// The key's time in seconds.
    pub at: f64,
    /// Its value. In a track, that is the amount added to the rest pose, in the drive's unit.
    pub value: f64,
    /// How this key is reached from the one before. With none, that one holds and then jumps.
    pub ease: Option<Ease>,
}

/// The keys of one drive.
#[derive(Clone, Debug)]
pub struct KeyTrack {
    /// What the keys' values move.
    pub drive: Drive,
    /// There is at least one key, and times rise strictly.
    pub keys: Vec<Key>,
}

/// Returns the value that keys have at `time`. There must be at least one, and their times must rise.
pub fn value_at(keys: &[Key], time: f64) -> f64 {
    interpolate(keys, time, false)
}

/// The value at `time`, or the one just before a jump there.
fn interpolate(keys: &[Key], time: f64, before_jump: bool) -> f64 {
    let next = keys.partition_point(|key| if before_jump { key.at < time } else { key.at <= time });
    let (from, to) = (keys[next.saturating_sub(1)], keys[next.min(keys.len() - 1)]);
    let Some(ease) = to.ease else { return from.value };
    if to.at <= from.at {
        return from.value;
    }
    from.value + (to.value - from.value) * f64::from(ease.apply(((time - from.at) / (to.at - from.at)) as f32))
}

/// Bakes key tracks into a clip. Tracks on one channel add up in their order. `duration` is in seconds, and no less
/// than the last key's time.
pub fn bake(name: &str, tracks: &[KeyTrack], duration: f64, skeleton: &Skeleton) -> RawClip {
    let mut channels: Vec<Channel> = Vec::new();
    for channel in tracks.iter().map(|track| track.drive.channel()) {
        if !channels.contains(&channel) {
            channels.push(channel);
        }
    }
    let mut pose = skeleton.rest_pose().clone();
    let bake_channel = |channel: Channel| {
        let on_channel: Vec<&KeyTrack> = tracks.iter().filter(|track| track.drive.channel() == channel).collect();
        let sample_times = sample_times(&on_channel, duration);
        let value = |&(time, before_jump): &(f64, bool)| {
            pose.set(channel, skeleton.rest_pose().get(channel));
            for track in &on_channel {
                track.drive.apply(&mut pose, interpolate(&track.keys, time, before_jump) as f32);
            }
            pose.get(channel)
        };
        let times: Arc<[f32]> = sample_times.iter().map(|(time, _)| *time as f32).collect();
        Track { channel, interpolation: Interpolation::Linear, times, values: sample_times.iter().map(value).collect() }
    };
    RawClip::new(name.to_owned(), channels.into_iter().map(bake_channel).collect()).with_min_duration(duration as f32)
}

/// Returns the times to sample: every frame, every key, and both sides of every jump. The flag marks the side before a
/// jump.
fn sample_times(tracks: &[&KeyTrack], duration: f64) -> Vec<(f64, bool)> {
    let frames = (0..(duration * RATE).ceil() as usize).map(|frame| frame as f64 / RATE);
    let keys = tracks.iter().flat_map(|track| &track.keys);
    let mut sample_times: Vec<(f64, bool)> =
        frames.chain([duration]).chain(keys.clone().map(|key| key.at)).map(|time| (time, false)).collect();
    sample_times.extend(keys.filter(|key| key.ease.is_none() && key.at > 0.0).map(|key| (key.at, true)));
    sample_times.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    sample_times.dedup();
    sample_times
}
