//! Converts glTF animations to clips: one track for each channel, and one for each morph of a weights channel.
//!
//! Key times never go backwards, and every key is finite.

use super::schema::{self, Animation, Target, entry};
use super::{Warnings, accessor::Data, nodes::NodeTree, parts::Instances};
use crate::import::model::MAX_SECONDS;
use glam::{Vec3, Vec4};
use indexmap::IndexMap;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Channel, Interpolation, RawClip, Track, unique_names};
use std::{collections::HashMap, ops::Range, sync::Arc};

/// A rotation this near unit length poses like a unit one, to within the accuracy of playback.
const UNIT_TOLERANCE: f32 = 5e-5;

pub fn clips(data: &Data, tree: &NodeTree, instances: &Instances, warnings: &mut Warnings) -> Result<Vec<RawClip>> {
    let animations = &data.document.animations;
    let names = unique_names(animations.iter().map(|animation| animation.name.as_deref()));
    let mut reader = ChannelReader { data, tree, instances, times: HashMap::new() };
    let clip = |(animation, name): (&Animation, String)| {
        let mut tracks = IndexMap::new();
        for (index, channel) in animation.channels.iter().enumerate() {
            let read = reader.tracks(animation, channel);
            let Some(read) = read.map_err(|error| error.context(format!("clip '{name}': channel {index}")))? else {
                let path = pointer(&channel.target).unwrap_or(&channel.target.path);
                warnings.add(format!("clip '{name}' has a '{path}' channel that moves no joint or morph, left out"));
                continue;
            };
            let step = data.rounding_step(animation.samplers[channel.sampler].output)?;
            for track in read {
                if tracks.insert(track.channel, (track, step)).is_some() {
                    warnings.add(format!("clip '{name}' animates one value twice; the later channel is used"));
                }
            }
        }
        let rounded = tracks.values_mut().filter_map(|(track, step)| normalize(track, *step)).collect();
        Ok(RawClip::new(name, tracks.into_values().map(|(track, _)| track).collect()).with_rounded(rounded))
    };
    animations.iter().zip(names).map(clip).collect()
}

/// The JSON pointer of a `KHR_animation_pointer` channel.
fn pointer(target: &Target) -> Option<&str> {
    target.extensions["KHR_animation_pointer"]["pointer"].as_str()
}

/// The node that a channel animates, and the path to the value within it, as in `rotation` or `weights/2`.
fn node_property(target: &Target) -> Option<(usize, &str)> {
    let Some(pointer) = pointer(target) else { return Some((target.node?, &target.path)) };
    let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    Some((node.parse().ok()?, path))
}

/// Normalises a rotation track's keys. If quantising to `step` had left some visibly off unit length, also returns a
/// copy that keeps those as stored.
fn normalize(track: &mut Track, step: f32) -> Option<Track> {
    let Channel::Rotation(_) = track.channel else { return None };
    let is_rounded = |key: Vec4| (UNIT_TOLERANCE..=step).contains(&(key.length() - 1.0).abs());
    let has_rounded_key = step > UNIT_TOLERANCE && (0..track.times.len()).any(|key| is_rounded(track.key(key)));
    let mut stored = has_rounded_key.then(|| track.clone());
    let per_key = track.values.len() / track.times.len();
    // A cubic key's tangents lie either side of it, and are not rotations.
    for at in (per_key / 2..track.values.len()).step_by(per_key) {
        track.values[at] = track.values[at].normalize();
        if let Some(stored) = &mut stored
            && !is_rounded(stored.values[at])
        {
            stored.values[at] = track.values[at];
        }
    }
    stored
}

struct ChannelReader<'a> {
    data: &'a Data<'a>,
    tree: &'a NodeTree,
    instances: &'a Instances,
    /// The key times read so far, keyed by accessor, since most channels of a clip share theirs.
    times: HashMap<usize, Arc<[f32]>>,
}

impl ChannelReader<'_> {
    /// Reads one channel's tracks. Returns `None` for a target that a pose has no channel for.
    fn tracks(&mut self, animation: &Animation, channel: &schema::Channel) -> Result<Option<Vec<Track>>> {
        let Some((node, path)) = node_property(&channel.target) else { return Ok(None) };
        let joint = self.tree.joint(node)?;
        let keys = entry(&animation.samplers, channel.sampler, "sampler")?;
        let (interpolation, per_key) = match keys.interpolation.as_deref() {
            Some("STEP") => (Interpolation::Step, 1),
            Some("LINEAR") | None => (Interpolation::Linear, 1),
            Some("CUBICSPLINE") => (Interpolation::Cubic, 3),
            Some(other) => bail!("'{other}' is not an interpolation"),
        };
        let times = self.times(keys.input)?;
        let morphs = self.instances.channels.get(&joint).cloned().unwrap_or(0..0);
        let columns = match path {
            "translation" => vec![(Channel::Translation(joint), self.vectors(keys.output)?)],
            "scale" => vec![(Channel::Scale(joint), self.vectors(keys.output)?)],
            "rotation" => vec![(Channel::Rotation(joint), self.rotations(keys.output, per_key)?)],
            "weights" => self.weights(keys.output, morphs)?,
            _ => {
                let index = path.strip_prefix("weights/").and_then(|index| index.parse().ok());
                let Some(morph) = index.and_then(|index| morphs.clone().nth(index)) else { return Ok(None) };
                self.weights(keys.output, morph..morph + 1)?
            }
        };
        if let Some((_, values)) = columns.iter().find(|(_, values)| values.len() != times.len() * per_key) {
            bail!("it has {} values, where its {} keys need {}", values.len(), times.len(), times.len() * per_key);
        }
        if times.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let track = |(channel, values)| Track { channel, interpolation, times: times.clone(), values };
        Ok(Some(columns.into_iter().map(track).collect()))
    }

    fn times(&mut self, accessor: usize) -> Result<Arc<[f32]>> {
        if let Some(times) = self.times.get(&accessor) {
            return Ok(times.clone());
        }
        let times = self.data.finite::<1>(accessor)?.into_flattened();
        if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
            bail!("its key times go backwards, from {} s to {} s", pair[0], pair[1]);
        }
        if let Some(time) = times.iter().find(|time| time.abs() > MAX_SECONDS as f32) {
            bail!("it has a key at {time} s; the limit is {MAX_SECONDS} s");
        }
        Ok(self.times.entry(accessor).or_insert(times.into()).clone())
    }

    fn vectors(&self, accessor: usize) -> Result<Vec<Vec4>> {
        Ok(self.data.finite(accessor)?.into_iter().map(|vector| Vec3::from(vector).extend(0.0)).collect())
    }

    fn rotations(&self, accessor: usize, per_key: usize) -> Result<Vec<Vec4>> {
        let values: Vec<Vec4> = self.data.finite(accessor)?.into_iter().map(Vec4::from).collect();
        let mut keys = values.iter().skip(per_key / 2).step_by(per_key).enumerate();
        if let Some((key, value)) = keys.find(|(_, value)| value.try_normalize().is_none()) {
            bail!("key {key} is {value}, which is not a rotation");
        }
        Ok(values)
    }

    /// Splits interleaved morph weights into one list of keys for each morph.
    fn weights(&self, accessor: usize, morphs: Range<usize>) -> Result<Vec<(Channel, Vec<Vec4>)>> {
        let weights = self.data.finite::<1>(accessor)?;
        let count = morphs.len();
        if count > 0 && weights.len() % count != 0 {
            bail!("its {} weights don't divide among {count} morphs", weights.len());
        }
        // Each weight is padded to four numbers.
        self.data.spend(3 * weights.len() + count)?;
        let column = |first| weights.iter().skip(first).step_by(count).map(|[weight]| Vec4::X * *weight).collect();
        Ok(morphs.enumerate().map(|(first, morph)| (Channel::Morph(morph), column(first))).collect())
    }
}
