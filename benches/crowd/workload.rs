//! The crowd workload as formulas: 64 joints, three clips, and how each character mixes them.

use glam::{Quat, Vec3};
use std::f32::consts::TAU;

#[rustfmt::skip]
pub const PARENTS: [i8; 64] = [
    -1, 0, 1, 2, 3, 4, 5, 5, 5, 5, 3, 10, 11, 12, 13, 14, 15, 13, 17, 18, 13, 20, 21, 13, 23, 24, 13, 26, 27, 3, 29, 30,
    31, 32, 33, 34, 32, 36, 37, 32, 39, 40, 32, 42, 43, 32, 45, 46, 0, 48, 49, 50, 51, 0, 53, 54, 55, 56, 0, 58, 59, 0, 61, 62,
];
/// Over a clip's one second.
pub const KEYS: usize = 31;

pub fn key_time(key: usize) -> f32 {
    key as f32 / (KEYS - 1) as f32
}

pub fn offset(joint: usize) -> Vec3 {
    let j = joint as f32;
    if joint == 0 {
        Vec3::Y
    } else {
        Vec3::new(0.05 * (1.7 * j).sin(), 0.1 + 0.02 * (0.9 * j).cos(), 0.03 * (2.3 * j).sin())
    }
}

pub fn rotation(clip: usize, joint: usize, time: f32) -> Quat {
    let (angle, j, c) = (TAU * (1 + (joint + clip) % 2) as f32 * time, joint as f32, clip as f32);
    let phases = Vec3::new(0.37 * j + 1.1 * c, 0.71 * j + 2.3 * c + 1.0, 1.13 * j + 0.5 * c + 2.0);
    Quat::from_scaled_axis(Vec3::new(0.5, 0.3, 0.2) * (phases + angle).map(f32::sin))
}

pub fn root(clip: usize, time: f32) -> Vec3 {
    let (angle, c) = (TAU * time, clip as f32);
    Vec3::new(0.1 * (angle + c).sin(), 1.0 + 0.05 * (2.0 * angle + c).sin(), 0.1 * (angle + c).cos())
}

/// A glTF file with no mesh, and the contents of `rig.bin`, which it names.
pub fn gltf(clips: usize) -> (serde_json::Value, Vec<u8>) {
    use serde_json::json;
    let (mut floats, mut accessors): (Vec<f32>, _) = (Vec::new(), Vec::new());
    let mut add = |kind: &str, key: &dyn Fn(f32) -> Vec<f32>| {
        accessors.push(json!({"bufferView": 0, "byteOffset": 4 * floats.len(), "componentType": 5126, "count": KEYS, "type": kind}));
        floats.extend((0..KEYS).map(key_time).flat_map(key));
        accessors.len() - 1
    };
    let times = add("SCALAR", &|time| vec![time]);
    let animation = |clip: usize| {
        let mut tracks = vec![(0, "translation", add("VEC3", &|time| root(clip, time).to_array().into()))];
        tracks.extend(
            (0..64)
                .map(|joint| (joint, "rotation", add("VEC4", &|time| rotation(clip, joint, time).to_array().into()))),
        );
        let samplers: Vec<_> = tracks.iter().map(|(.., values)| json!({"input": times, "output": values})).collect();
        let channel = |(index, (node, path, _)): (usize, &(usize, &str, usize))| json!({"sampler": index, "target": {"node": node, "path": path}});
        json!({"name": format!("clip{clip}"), "samplers": samplers, "channels": tracks.iter().enumerate().map(channel).collect::<Vec<_>>()})
    };
    let animations: Vec<_> = (0..clips).map(animation).collect();
    let node = |joint: usize| {
        let children: Vec<usize> = (0..64).filter(|&child| PARENTS[child] == joint as i8).collect();
        json!({"name": format!("j{joint:02}"), "translation": offset(joint).to_array(), "children": children})
    };
    let bytes: Vec<u8> = floats.into_iter().flat_map(f32::to_le_bytes).collect();
    let file = json!({
        "asset": {"version": "2.0"}, "nodes": (0..64).map(node).collect::<Vec<_>>(), "animations": animations, "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}], "buffers": [{"uri": "rig.bin", "byteLength": bytes.len()}],
    });
    (file, bytes)
}
