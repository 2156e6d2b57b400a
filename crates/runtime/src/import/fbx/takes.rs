//! Animation stacks as takes: layers, pivots and Euler curves are baked to straight keys on the file's own frames.

use super::tracks::{Key, Tracks, vectors};
use super::{Budget, cycles::Cycles, nodes::Tree, numbers, parse, parts::Placed};
use crate::import::limits::MAX_SECONDS;
use glam::Vec4;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Channel, RawClip, unique_names};
use ufbx::{AnimStack, BakedAnim, Scene};

/// Seconds, beyond what FBX's 64-bit ticks can count.
const CLOCK_END: f64 = 1e11;
const MAX_TAKES: usize = 4096;
/// Keys made between two of the file's. Past it they fall on every second frame, then every fourth.
const MAX_KEYS_BETWEEN: usize = 1024;

pub fn takes(scene: &Scene, tree: &Tree, placed: &Placed, budget: &Budget) -> Result<Vec<RawClip>> {
    if scene.anim_stacks.len() > MAX_TAKES {
        bail!("the file has {} takes; the limit is {MAX_TAKES}", scene.anim_stacks.len());
    }
    check_times(scene)?;
    let names = unique_names(scene.anim_stacks.iter().map(|stack| Some(&*stack.element.name)));
    let baker = Baker { scene, tree, placed, budget };
    let take = |(stack, name): (&AnimStack, String)| {
        let tracks = baker.tracks(stack).map_err(|error| error.context(format!("take '{name}'")))?;
        Ok(tracks.into_take(name, frame_rate(scene)))
    };
    (&scene.anim_stacks).into_iter().zip(names).map(take).collect()
}

/// Old text files can hold any number as a time, and ufbx never finishes baking one that is not a number.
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
    tree: &'a Tree,
    placed: &'a Placed,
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
        let cycles = Cycles::find(stack, (start, end), frame_rate(self.scene), self.budget)?;
        self.add_joints(&baked, &cycles, &mut tracks)?;
        self.add_morphs(&baked, &cycles, &mut tracks)?;
        if !tracks.list.is_empty() && tracks.length > MAX_SECONDS {
            bail!("it lasts {:.0} s; the limit is {MAX_SECONDS}", tracks.length);
        }
        Ok(tracks)
    }

    fn bake(&self, stack: &AnimStack) -> Result<ufbx::BakedAnimRoot> {
        let rate = frame_rate(self.scene);
        self.budget.spend(most_keys(stack, rate) + self.scene.nodes.len() / 16)?;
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

    fn add_joints(&self, baked: &BakedAnim, cycles: &Cycles, tracks: &mut Tracks) -> Result<()> {
        for node in &baked.nodes {
            let source = &self.scene.nodes[node.typed_id as usize];
            let Some(joint) = self.tree.joint(source) else { continue };
            let (name, rest) = (&self.tree.joints[joint].name, self.tree.joints[joint].rest);
            let rotation = |key: &ufbx::BakedQuat| Key::new(key.time, numbers::rotation(key.value).into(), key.flags);
            let keys = cycles.of_node(source).unwrap_or_else(|| {
                let rotations = node.rotation_keys.iter().map(rotation).collect();
                [vectors(&node.translation_keys), rotations, vectors(&node.scale_keys)]
            });
            for ((channel, keys), rest) in Channel::of_joint(joint).into_iter().zip(keys).zip(numbers::channels(rest)) {
                tracks.add(channel, &keys, rest).map_err(|error| error.context(format!("node '{name}'")))?;
            }
        }
        Ok(())
    }

    fn add_morphs(&self, baked: &BakedAnim, cycles: &Cycles, tracks: &mut Tracks) -> Result<()> {
        for element in &baked.elements {
            let Some(morphs) = self.placed.channels.get(&element.element_id) else { continue };
            let Some(percent) = element.props.iter().find(|prop| prop.name == "DeformPercent") else { continue };
            let weight = |key: &ufbx::BakedVec3| Key::new(key.time, Vec4::X * (key.value.x / 100.0) as f32, key.flags);
            let source = &self.scene.blend_channels[self.scene.elements[element.element_id as usize].typed_id as usize];
            let keys = cycles.of_morph(source).unwrap_or_else(|| percent.keys.iter().map(weight).collect());
            for &index in morphs {
                let morph = &self.placed.morphs[index];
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

/// About how many keys baking can make, known before it starts.
fn most_keys(stack: &AnimStack, rate: f64) -> usize {
    let of_curve = |curve: &ufbx::AnimCurve| {
        let frames = ((curve.max_time - curve.min_time) * rate) as usize;
        frames.clamp(curve.keyframes.len(), curve.keyframes.len() * MAX_KEYS_BETWEEN)
    };
    let values = stack.layers.iter().flat_map(|layer| &layer.anim_props).map(|prop| &prop.anim_value);
    values.map(|value| value.curves.iter().flatten().map(|curve| of_curve(curve)).max().unwrap_or(1)).sum()
}
