//! Bakes FBX animation stacks to clips. Layers, pivots and Euler curves become linear keys on the file's frames.
//!
//! Each clip's time starts at 0 with its take, and every key is finite.

use super::nodes::NodeTree;
use super::parts::Instances;
use super::{Budget, parse, to_quat, to_transform, to_vec3, track_values};
use crate::import::model::MAX_SECONDS;
use glam::Vec4;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Channel, Interpolation, RawClip, Track, unique_names};
use std::collections::HashSet;
use ufbx::{Anim, AnimCurve, AnimStack, BakedAnim, BakedKeyFlags, BlendChannel, ExtrapolationMode, Node, Scene};

/// A time in seconds beyond what FBX's 64-bit ticks can count.
const CLOCK_END: f64 = 1e11;
const MAX_TAKES: usize = 4096;
/// The most keys that are baked between two of the file's. Past it they fall on every second frame, then every fourth.
const MAX_KEYS_BETWEEN: usize = 1024;

/// Bakes every animation stack, which FBX also calls a take, to a clip.
pub fn clips(scene: &Scene, tree: &NodeTree, instances: &Instances, budget: &Budget) -> Result<Vec<RawClip>> {
    if scene.anim_stacks.len() > MAX_TAKES {
        bail!("the file has {} takes; the limit is {MAX_TAKES}", scene.anim_stacks.len());
    }
    check_times(scene)?;
    let names = unique_names(scene.anim_stacks.iter().map(|stack| Some(&*stack.element.name)));
    let baker = Baker { scene, tree, instances, budget };
    let bake_clip = |(stack, name): (&AnimStack, String)| {
        let tracks = baker.tracks(stack).map_err(|error| error.context(format!("take '{name}'")))?;
        Ok(tracks.into_clip(name, frame_rate(scene)))
    };
    (&scene.anim_stacks).into_iter().zip(names).map(bake_clip).collect()
}

/// Refuses key times that make no sense. Old text files can hold any number as a time, and ufbx never finishes baking a
/// NaN.
fn check_times(scene: &Scene) -> Result<()> {
    let keys = scene.anim_curves.iter().flat_map(|curve| &curve.keyframes).map(|key| key.time);
    let spans = scene.anim_stacks.iter().flat_map(|stack| [stack.time_begin, stack.time_end]);
    match keys.chain(spans).find(|time| !(-CLOCK_END..=CLOCK_END).contains(time)) {
        Some(time) => bail!("the FBX file is damaged: it has a key at {time:e} s; export it again"),
        None => Ok(()),
    }
}

struct Baker<'a> {
    scene: &'a Scene,
    tree: &'a NodeTree,
    instances: &'a Instances,
    budget: &'a Budget,
}

impl Baker<'_> {
    fn tracks(&self, stack: &AnimStack) -> Result<Tracks<'_>> {
        let baked = self.bake(stack)?;
        // A take that states no span lasts as long as its keys.
        let stated = (stack.time_begin, stack.time_end);
        let (start, end) = if stated.1 > stated.0 { stated } else { (baked.key_time_min, baked.key_time_max) };
        let (start, end) = if end >= start { (start, end) } else { (0.0, 0.0) };
        let mut tracks = Tracks { start, length: end - start, budget: self.budget, list: Vec::new() };
        let extrapolated = Extrapolated::find(stack, (start, end), frame_rate(self.scene), self.budget)?;
        self.add_joints(&baked, &extrapolated, &mut tracks)?;
        self.add_morphs(&baked, &extrapolated, &mut tracks)?;
        if !tracks.list.is_empty() && tracks.length > MAX_SECONDS {
            bail!("it lasts {:.0} s; the limit is {MAX_SECONDS}", tracks.length);
        }
        Ok(tracks)
    }

    fn bake(&self, stack: &AnimStack) -> Result<ufbx::BakedAnimRoot> {
        let rate = frame_rate(self.scene);
        self.budget.spend(estimate_keys(stack, rate) + self.scene.nodes.len() / 16)?;
        let options = ufbx::BakeOpts {
            temp_allocator: self.budget.allocator(),
            result_allocator: self.budget.allocator(),
            resample_rate: rate,
            max_keyframe_segments: MAX_KEYS_BETWEEN,
            // Two keys at one time are a jump.
            step_handling: ufbx::BakeStepHandling::IdenticalTime,
            ..Default::default()
        };
        ufbx::bake_anim(self.scene, &stack.anim, options).map_err(|error| parse::explain(&error, self.budget))
    }

    fn add_joints(&self, baked: &BakedAnim, extrapolated: &Extrapolated, tracks: &mut Tracks) -> Result<()> {
        for node in &baked.nodes {
            let source = &self.scene.nodes[node.typed_id as usize];
            let Some(joint) = self.tree.joint(source) else { continue };
            let name = &self.tree.joints[joint].name;
            let rest = self.tree.joints[joint].rest;
            let rotation = |key: &ufbx::BakedQuat| Key::new(key.time, to_quat(key.value).into(), key.flags);
            let keys = extrapolated.of_node(source).unwrap_or_else(|| {
                let rotations = node.rotation_keys.iter().map(rotation).collect();
                [vectors(&node.translation_keys), rotations, vectors(&node.scale_keys)]
            });
            for ((channel, keys), rest) in Channel::of_joint(joint).into_iter().zip(keys).zip(track_values(rest)) {
                tracks.add(channel, &keys, rest).map_err(|error| error.context(format!("node '{name}'")))?;
            }
        }
        Ok(())
    }

    fn add_morphs(&self, baked: &BakedAnim, extrapolated: &Extrapolated, tracks: &mut Tracks) -> Result<()> {
        for element in &baked.elements {
            let Some(morphs) = self.instances.channels.get(&element.element_id) else { continue };
            let Some(percent) = element.props.iter().find(|prop| prop.name == "DeformPercent") else { continue };
            let weight = |key: &ufbx::BakedVec3| Key::new(key.time, Vec4::X * (key.value.x / 100.0) as f32, key.flags);
            let source = &self.scene.blend_channels[self.scene.elements[element.element_id as usize].typed_id as usize];
            let keys = extrapolated.of_morph(source).unwrap_or_else(|| percent.keys.iter().map(weight).collect());
            for &index in morphs {
                let morph = &self.instances.morphs[index];
                let added = tracks.add(Channel::Morph(index), &keys, Vec4::X * morph.rest);
                added.map_err(|error| error.context(format!("morph '{}'", morph.name)))?;
            }
        }
        Ok(())
    }
}

fn frame_rate(scene: &Scene) -> f64 {
    Some(scene.settings.frames_per_second).filter(|rate| (1.0..=1000.0).contains(rate)).unwrap_or(30.0)
}

/// Estimates how many keys baking can make, before it starts.
fn estimate_keys(stack: &AnimStack, rate: f64) -> usize {
    let of_curve = |curve: &ufbx::AnimCurve| {
        let frames = ((curve.max_time - curve.min_time) * rate) as usize;
        frames.clamp(curve.keyframes.len(), curve.keyframes.len() * MAX_KEYS_BETWEEN)
    };
    let values = stack.layers.iter().flat_map(|layer| &layer.anim_props).map(|prop| &prop.anim_value);
    values.map(|value| value.curves.iter().flatten().map(|curve| of_curve(curve)).max().unwrap_or(1)).sum()
}

/// A key this near an end of its take, in seconds, is snapped to that end.
const SLACK: f64 = 1e-6;

struct Key {
    /// The key's time in seconds, on the file's clock.
    time: f64,
    value: Vec4,
    /// Whether the file has this key, as opposed to one made by baking.
    is_authored: bool,
}

impl Key {
    fn new(time: f64, value: Vec4, flags: BakedKeyFlags) -> Self {
        Self { time, value, is_authored: flags.has_any(BakedKeyFlags::KEYFRAME) }
    }
}

fn vectors(keys: &[ufbx::BakedVec3]) -> Vec<Key> {
    keys.iter().map(|key| Key::new(key.time, to_vec3(key.value).extend(0.0), key.flags)).collect()
}

/// One take's tracks, cut to its span and timed from its start.
struct Tracks<'a> {
    /// When the take starts, in seconds on the file's clock.
    start: f64,
    /// The take's length in seconds.
    length: f64,
    budget: &'a Budget,
    list: Vec<Track>,
}

impl Tracks<'_> {
    /// Adds a track, unless the file leaves its channel at `rest`: ufbx bakes all three channels of any animated node.
    fn add(&mut self, channel: Channel, keys: &[Key], rest: Vec4) -> Result<()> {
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

    /// Trims a track to the take. Curves often run on past its ends, since every take of a game export holds the whole
    /// timeline.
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

    /// Makes the clip. Evenly spaced keys show their frame rate, and the file's is often only a default, so
    /// `stated_rate` is used only for keys that were reduced.
    fn into_clip(self, name: String, stated_rate: f64) -> RawClip {
        let busiest = self.list.iter().map(|track| &track.times[..]).max_by_key(|times| times.len());
        let shows_rate = busiest.is_some_and(are_frames);
        let length = if self.list.is_empty() { 0.0 } else { self.length as f32 };
        let mut clip = RawClip::new(name, self.list).with_min_duration(length);
        clip.rate = (!shows_rate).then_some(stated_rate);
        clip
    }
}

/// Whether most keys are one short gap apart, as frames are.
fn are_frames(times: &[f32]) -> bool {
    let mut gaps: Vec<f32> = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0).collect();
    gaps.sort_by(f32::total_cmp);
    gaps.len() >= 4 && gaps[gaps.len() * 3 / 4] < (1.05 * gaps[gaps.len() / 4]).min(0.1)
}

/// Samples the curves of one take that repeat or run on past their keys, since ufbx bakes only between keys.
struct Extrapolated<'a> {
    anim: &'a Anim,
    /// The ids of the elements that have such a curve.
    elements: HashSet<u32>,
    /// The times of the take's frames and of its end, in seconds on the file's clock.
    times: Vec<f64>,
}

impl<'a> Extrapolated<'a> {
    fn find(stack: &'a AnimStack, (start, end): (f64, f64), rate: f64, budget: &Budget) -> Result<Self> {
        let runs_on = |curve: &AnimCurve| {
            let ends =
                [(&curve.pre_extrapolation, curve.min_time - start), (&curve.post_extrapolation, end - curve.max_time)];
            ends.iter().any(|(how, beyond)| how.mode != ExtrapolationMode::Constant && *beyond > 0.5 / rate)
        };
        let props = stack.layers.iter().flat_map(|layer| &layer.anim_props);
        let running_on = props.filter(|prop| prop.anim_value.curves.iter().flatten().any(|curve| runs_on(curve)));
        let elements: HashSet<u32> = running_on.map(|prop| prop.element.element_id).collect();
        let frames = if elements.is_empty() { 0 } else { ((end - start) * rate).round() as usize };
        budget.spend(frames.saturating_mul(3 * elements.len()))?;
        let times = (0..frames).map(|frame| start + frame as f64 / rate).chain([end]).collect();
        Ok(Self { anim: &stack.anim, elements, times })
    }

    /// The keys of a node's translation, rotation and scale, or `None` if none of its curves is extrapolated.
    fn of_node(&self, node: &Node) -> Option<[Vec<Key>; 3]> {
        self.elements.get(&node.element.element_id)?;
        let at = |time: &f64| track_values(to_transform(&ufbx::evaluate_transform(self.anim, node, *time)));
        let frames: Vec<[Vec4; 3]> = self.times.iter().map(at).collect();
        Some([0, 1, 2].map(|channel| self.keys(frames.iter().map(|frame| frame[channel]))))
    }

    /// The keys of a blend shape's weight, or `None` if its curve is not extrapolated.
    fn of_morph(&self, channel: &BlendChannel) -> Option<Vec<Key>> {
        self.elements.get(&channel.element.element_id)?;
        let at = |time: &f64| Vec4::X * ufbx::evaluate_blend_weight(self.anim, channel, *time) as f32;
        Some(self.keys(self.times.iter().map(at)))
    }

    fn keys(&self, values: impl Iterator<Item = Vec4>) -> Vec<Key> {
        self.times.iter().zip(values).map(|(time, value)| Key::new(*time, value, BakedKeyFlags::NONE)).collect()
    }
}
