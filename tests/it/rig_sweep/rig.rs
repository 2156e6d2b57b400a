//! A small skinned humanoid with one clip, as data that can be rewritten and saved as glTF. It shares no code with
//! moonrig.

use base64::prelude::*;
use glam::{Affine3A, Mat4, Quat, Vec3};
use serde_json::{Value, json};
use std::f32::consts::TAU;

/// Name, parent and offset. A `*` stands for each side, and its offset is the left one's.
const BONES: [(&str, &str, [f32; 3]); 19] = [
    ("Root", "", [0.0, 0.0, 0.0]),
    ("Hips", "Root", [0.0, 0.95, 0.0]),
    ("Spine", "Hips", [0.0, 0.1, 0.0]),
    ("Spine1", "Spine", [0.0, 0.14, 0.0]),
    ("Spine2", "Spine1", [0.0, 0.13, 0.0]),
    ("Neck", "Spine2", [0.0, 0.16, 0.0]),
    ("Head", "Neck", [0.0, 0.09, 0.0]),
    ("Braid1", "Head", [0.0, 0.1, -0.1]),
    ("Braid2", "Braid1", [0.0, -0.05, -0.12]),
    ("Braid3", "Braid2", [0.0, -0.1, -0.08]),
    ("Pouch", "Hips", [0.0, -0.02, 0.12]),
    ("*Shoulder", "Spine2", [0.05, 0.1, 0.0]),
    ("*Arm", "*Shoulder", [0.13, 0.0, 0.0]),
    ("*ForeArm", "*Arm", [0.28, 0.0, -0.01]),
    ("*Hand", "*ForeArm", [0.26, 0.0, 0.01]),
    ("*UpLeg", "Hips", [0.1, -0.05, 0.0]),
    ("*Leg", "*UpLeg", [0.0, -0.4, 0.01]),
    ("*Foot", "*Leg", [0.0, -0.42, -0.01]),
    ("*ToeBase", "*Foot", [0.0, -0.05, 0.13]),
];
/// Metres from a joint to each corner of its flesh. The toes' flesh just reaches the floor.
const FLESH: f32 = 0.03;
const FRAMES: usize = 30;

#[derive(Clone)]
pub struct Rig {
    pub names: Vec<String>,
    pub parents: Vec<Option<usize>>,
    /// Each joint in its parent's space: at rest, then in each frame of a stride that lasts a second.
    pub poses: Vec<Vec<Affine3A>>,
    /// Each joint as it was bound, in the mesh's space.
    pub bound: Vec<Affine3A>,
    /// Triangles' corners, each with the one joint that moves it.
    pub vertices: Vec<(Vec3, usize)>,
}

impl Rig {
    pub fn plain() -> Self {
        let mut rig = Self { names: vec![], parents: vec![], poses: vec![vec![]], bound: vec![], vertices: vec![] };
        for (name, parent, offset) in BONES {
            for (side, sign) in [("Left", 1.0), ("Right", -1.0)].into_iter().take(1 + usize::from(name.contains('*'))) {
                rig.parents.push(rig.names.iter().position(|known| *known == parent.replace('*', side)));
                rig.names.push(name.replace('*', side));
                rig.poses[0].push(Affine3A::from_translation(Vec3::from(offset) * Vec3::new(sign, 1.0, 1.0)));
            }
        }
        rig.bound = rig.worlds(0);
        for (joint, matrix) in rig.bound.iter().enumerate().skip(1) {
            let corners = Vec3::AXES.into_iter().chain(Vec3::AXES.map(|axis| -axis));
            rig.vertices.extend(corners.map(|corner| (matrix.transform_point3(corner * FLESH), joint)));
        }
        let frames: Vec<_> = (0..=FRAMES).map(|frame| rig.stride(frame as f32 / FRAMES as f32)).collect();
        rig.poses.extend(frames);
        rig
    }

    fn stride(&self, time: f32) -> Vec<Affine3A> {
        let swing = 0.35 * (TAU * time).sin();
        let moved = |name: &str| match name {
            "Root" => Affine3A::from_translation(Vec3::Z * 1.1 * time),
            "Hips" => Affine3A::from_translation(Vec3::Y * 0.82 * (swing.cos() - 1.0)),
            "Spine1" => Affine3A::from_rotation_y(0.3 * swing),
            "LeftArm" => Affine3A::from_quat(Quat::from_rotation_x(swing) * Quat::from_rotation_z(-1.2)),
            "RightArm" => Affine3A::from_quat(Quat::from_rotation_x(-swing) * Quat::from_rotation_z(1.2)),
            "LeftUpLeg" | "RightFoot" => Affine3A::from_rotation_x(-swing),
            "RightUpLeg" | "LeftFoot" => Affine3A::from_rotation_x(swing),
            _ => Affine3A::IDENTITY,
        };
        self.poses[0].iter().zip(&self.names).map(|(rest, name)| *rest * moved(name)).collect()
    }

    pub fn find(&self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).unwrap()
    }

    pub fn is_below(&self, joint: usize, top: usize) -> bool {
        std::iter::successors(Some(joint), |&joint| self.parents[joint]).any(|above| above == top)
    }

    pub fn world(&self, pose: usize, joint: Option<usize>) -> Affine3A {
        joint.map_or(Affine3A::IDENTITY, |joint| self.world(pose, self.parents[joint]) * self.poses[pose][joint])
    }

    pub fn worlds(&self, pose: usize) -> Vec<Affine3A> {
        (0..self.names.len()).map(|joint| self.world(pose, Some(joint))).collect()
    }

    /// Changes the hierarchy with `edit`, and keeps each joint's world matrix but for its factor.
    pub fn reframe(&mut self, factor: impl Fn(usize) -> Affine3A, edit: impl FnOnce(&mut Vec<Option<usize>>)) {
        let with_factors =
            |worlds: Vec<Affine3A>| worlds.into_iter().zip(0..).map(|(world, joint)| world * factor(joint)).collect();
        let worlds: Vec<Vec<Affine3A>> = (0..self.poses.len()).map(|pose| with_factors(self.worlds(pose))).collect();
        self.bound = with_factors(self.bound.clone());
        edit(&mut self.parents);
        for (pose, worlds) in self.poses.iter_mut().zip(worlds) {
            for (joint, parent) in self.parents.iter().enumerate() {
                pose[joint] = parent.map_or(worlds[joint], |parent| worlds[parent].inverse() * worlds[joint]);
            }
        }
    }

    /// Moves the whole file, with no trace of it in any joint's own scale.
    pub fn transform_all(&mut self, by: Affine3A) {
        for pose in &mut self.poses {
            (0..pose.len()).filter(|&joint| self.parents[joint].is_none()).for_each(|top| pose[top] = by * pose[top]);
        }
        self.bound.iter_mut().for_each(|bound| *bound = by * *bound);
        self.vertices.iter_mut().for_each(|(point, _)| *point = by.transform_point3(*point));
    }

    pub fn to_gltf(&self, has_mesh: bool) -> String {
        let (mut bytes, mut accessors) = (Vec::<u8>::new(), Vec::<Value>::new());
        let mut add = |shape: &str, component: u32, count: usize, data: &[u8]| {
            accessors.push(json!({"bufferView": 0, "byteOffset": bytes.len(), "componentType": component, "count": count, "type": shape}));
            bytes.extend(data);
            accessors.len() - 1
        };
        let bones: Vec<u16> = self.vertices.iter().flat_map(|(_, joint)| [*joint as u16, 0, 0, 0]).collect();
        let bones = add("VEC4", 5123, self.vertices.len(), bytemuck::cast_slice(&bones));
        let mut floats = |shape: &str, width: usize, numbers: Vec<f32>| {
            add(shape, 5126, numbers.len() / width, bytemuck::cast_slice(&numbers))
        };
        let attributes = json!({
            "JOINTS_0": bones,
            "POSITION": floats("VEC3", 3, self.vertices.iter().flat_map(|(point, _)| point.to_array()).collect()),
            "WEIGHTS_0": floats("VEC4", 4, [1.0, 0.0, 0.0, 0.0].repeat(self.vertices.len())),
        });
        let binds = floats(
            "MAT4",
            16,
            self.bound.iter().flat_map(|bound| Mat4::from(bound.inverse()).to_cols_array()).collect(),
        );
        let times = floats("SCALAR", 1, (0..=FRAMES).map(|frame| frame as f32 / FRAMES as f32).collect());
        let (mut nodes, mut samplers, mut channels) = (Vec::new(), Vec::new(), Vec::new());
        for (joint, name) in self.names.iter().enumerate() {
            let parts: Vec<_> = self.poses.iter().map(|pose| pose[joint].to_scale_rotation_translation()).collect();
            let children: Vec<usize> =
                (0..self.names.len()).filter(|&other| self.parents[other] == Some(joint)).collect();
            let (scale, rotation, translation) = (parts[0].0.to_array(), parts[0].1.to_array(), parts[0].2.to_array());
            nodes.push(json!({"name": name, "children": children, "scale": scale, "rotation": rotation, "translation": translation}));
            let translations = floats("VEC3", 3, parts[1..].iter().flat_map(|part| part.2.to_array()).collect());
            let rotations = floats("VEC4", 4, parts[1..].iter().flat_map(|part| part.1.to_array()).collect());
            for (path, output) in [("translation", translations), ("rotation", rotations)] {
                channels.push(json!({"sampler": samplers.len(), "target": {"node": joint, "path": path}}));
                samplers.push(json!({"input": times, "output": output}));
            }
        }
        let mut file = json!({
            "asset": {"version": "2.0"}, "animations": [{"name": "stride", "samplers": samplers, "channels": channels}],
            "accessors": accessors, "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
            "buffers": [{"byteLength": bytes.len(), "uri": format!("data:;base64,{}", BASE64_STANDARD.encode(&bytes))}],
        });
        if has_mesh {
            file["skins"] =
                json!([{"joints": (0..self.names.len()).collect::<Vec<_>>(), "inverseBindMatrices": binds}]);
            file["meshes"] = json!([{"primitives": [{"attributes": attributes}]}]);
            nodes.push(json!({"name": "Body", "mesh": 0, "skin": 0}));
        }
        file["nodes"] = nodes.into();
        file.to_string()
    }
}
