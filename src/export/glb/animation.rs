//! Tracks as glTF channels: joints, morph weights, parts that come and go, and the camera.

use super::buffer::{Document, append};
use super::nodes::{PartNode, add_node};
use super::{Animation, Member, Visibility};
use glam::{EulerRot, Quat, Vec4};
use moonrig_core::rig::{Channel, Track};
use moonrig_core::scene::Viewpoint;
use serde_json::{Value, json};
use std::collections::HashMap;

/// The camera's near plane, in metres.
const NEAR_PLANE: f32 = 0.05;
/// The camera's width over its height.
const ASPECT: f32 = 16.0 / 9.0;
/// A stub's morph weight below this is stored as 0, which takes no room.
const FAINT: f32 = 0.002;

struct Writer<'a> {
    document: &'a mut Document,
    json: Value,
    /// The accessors of key times that have been written, by the bits of those times.
    inputs: HashMap<Vec<u32>, usize>,
    /// Likewise for morph weights, since several meshes often move as one.
    weights: HashMap<Vec<u32>, usize>,
}

/// Adds a member's channels to the file's animation of that index, which is either there already or the next.
pub fn add_animation(
    document: &mut Document,
    index: usize,
    member: &Member,
    part_nodes: &[PartNode],
    animation: &Animation,
) {
    if document.json["animations"].get(index).is_none() {
        document.add("animations", json!({"name": animation.name}));
    }
    let json = document.json["animations"][index].take();
    let mut writer = Writer { document, json, inputs: HashMap::new(), weights: HashMap::new() };
    for track in &animation.tracks {
        writer.joint(track);
    }
    for part_node in part_nodes {
        writer.weights(member, part_node, animation);
        if let Visibility::From(changes) = &member.visibility[part_node.part] {
            let (times, scales): (Vec<f32>, Vec<[f32; 3]>) =
                changes.iter().map(|&(time, shows)| (time, [f32::from(shows); 3])).unzip();
            writer.document.json["nodes"][part_node.node]["scale"] = json!(scales[0]);
            writer.channel(node_target(part_node.node, "scale"), &times, scales.as_flattened(), 3)["interpolation"] =
                "STEP".into();
        }
    }
    writer.camera(&animation.camera);
    if writer.json.get("channels").is_none() {
        // glTF has no empty animation.
        let rest = writer.document.json["nodes"][0]["translation"].clone();
        let rest = serde_json::from_value::<[f32; 3]>(rest).unwrap_or_default();
        let ends = &animation.times;
        writer.channel(node_target(0, "translation"), ends, &rest.repeat(ends.len()), 3);
    }
    writer.document.json["animations"][index] = writer.json;
}

fn bits(numbers: &[f32]) -> Vec<u32> {
    bytemuck::cast_slice(numbers).to_vec()
}

fn node_target(node: usize, path: &str) -> Value {
    json!({"node": node, "path": path})
}

/// Normalises quaternion keys and keeps each in the hemisphere of the one before, for readers that interpolate without
/// checking.
fn rotations(keys: impl Iterator<Item = Vec4>) -> Vec<f32> {
    let follow = |last: &mut Vec4, key: Vec4| {
        *last = key.normalize_or(*last) * 1_f32.copysign(key.dot(*last));
        Some(last.to_array())
    };
    keys.scan(Vec4::W, follow).flatten().collect()
}

impl Writer<'_> {
    /// Adds a channel with `width` numbers in each key, and returns its sampler.
    fn channel(&mut self, target: Value, times: &[f32], values: &[f32], width: usize) -> &mut Value {
        let output = self.document.floats(values, width, None);
        self.channel_of(target, times, output)
    }

    /// Adds a channel whose values are in the accessor `output`, and returns its sampler.
    fn channel_of(&mut self, target: Value, times: &[f32], output: usize) -> &mut Value {
        let input = *self.inputs.entry(bits(times)).or_insert_with(|| self.document.bounded(times, 1, None));
        let sampler = append(&mut self.json["samplers"], json!({"input": input, "output": output}));
        append(&mut self.json["channels"], json!({"sampler": sampler, "target": target}));
        &mut self.json["samplers"][sampler]
    }

    fn joint(&mut self, Track { channel, times, values, .. }: &Track) {
        let vectors = || values.iter().flat_map(|value| value.truncate().to_array()).collect::<Vec<_>>();
        let first = self.document.first_node;
        match *channel {
            Channel::Translation(joint) => {
                self.channel(node_target(first + joint, "translation"), times, &vectors(), 3)
            }
            Channel::Rotation(joint) => {
                self.channel(node_target(first + joint, "rotation"), times, &rotations(values.iter().copied()), 4)
            }
            Channel::Scale(joint) => self.channel(node_target(first + joint, "scale"), times, &vectors(), 3),
            Channel::Morph(_) => return,
        };
    }

    /// Adds a node's morph weights. One channel holds them all, so it has a key wherever any of them has.
    fn weights(&mut self, member: &Member, PartNode { part, node, targets }: &PartNode, animation: &Animation) {
        let model = member.model;
        let morphs = || targets.iter().map(|target| model.parts[*part].first_morph + target.channel);
        let track_of = |morph| animation.tracks.iter().find(|track| track.channel == Channel::Morph(morph));
        let tracks: Vec<Option<&Track>> = morphs().map(track_of).collect();
        let keys = targets.iter().zip(&tracks).filter_map(|(target, track)| {
            track.map(|track| if target.has_in_betweens() { &animation.times[..] } else { &track.times[..] })
        });
        let mut times: Vec<f32> = keys.flatten().copied().collect();
        times.sort_by(f32::total_cmp);
        times.dedup();
        let at = |&time: &f32| {
            targets.iter().zip(&tracks).zip(morphs()).map(move |((target, track), morph)| {
                target.weight(track.map_or(model.skeleton.morphs()[morph].rest, |track| track.sample(time).x))
            })
        };
        let is_faint = |weight: f32| member.has_stubs && weight.abs() < FAINT;
        let weights: Vec<f32> = times.iter().flat_map(at).map(|it| if is_faint(it) { 0.0 } else { it }).collect();
        if !times.is_empty() {
            let output = *self.weights.entry(bits(&weights)).or_insert_with(|| {
                if member.has_stubs {
                    self.document.mostly_zero(&weights)
                } else {
                    self.document.floats(&weights, 1, None)
                }
            });
            self.channel_of(node_target(*node, "weights"), &times, output);
        }
    }

    fn camera(&mut self, views: &[(f32, Viewpoint)]) {
        let Some((_, first)) = views.first() else { return };
        let lens = json!({"yfov": first.fov.to_radians(), "znear": NEAR_PLANE, "aspectRatio": ASPECT});
        let camera = self.document.add("cameras", json!({"type": "perspective", "perspective": lens}));
        let node = add_node(self.document, None, json!({"name": "(camera)", "camera": camera}));
        let turn = |view: &Viewpoint| {
            let [yaw, pitch] = view.angles();
            Vec4::from(Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0))
        };
        let (times, views): (Vec<f32>, Vec<Viewpoint>) = views.iter().copied().unzip();
        self.channel(
            node_target(node, "translation"),
            &times,
            &views.iter().flat_map(|view| view.position.to_array()).collect::<Vec<_>>(),
            3,
        );
        self.channel(node_target(node, "rotation"), &times, &rotations(views.iter().map(turn)), 4);
        if views.iter().any(|view| view.fov != first.fov) {
            let mut target = json!({"path": "pointer"});
            target["extensions"][self.document.uses("KHR_animation_pointer")] =
                json!({"pointer": format!("/cameras/{camera}/perspective/yfov")});
            self.channel(target, &times, &views.iter().map(|view| view.fov.to_radians()).collect::<Vec<_>>(), 1);
        }
    }
}
