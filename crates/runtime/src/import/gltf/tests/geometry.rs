//! Tests of glTF nodes, meshes, skins and morphs.

use super::*;
use glam::{Mat4, Vec4};
use moonrig_core::math::Portable;
use moonrig_core::rig::Surface;
use std::f32::consts::FRAC_PI_2;

fn surface(file: &Gltf) -> Surface {
    file.load().unwrap().meshes.remove(0).surfaces.remove(0)
}

#[test]
fn a_rig_in_centimetres_under_a_scaled_and_turned_parent_moves_like_one_in_metres() {
    let metres = column().load().unwrap();
    let centimetres = Gltf::column("mixamorig:", Quat::from_rotation_x(FRAC_PI_2), 0.01).load().unwrap();
    let at = |model: &Model, time: Option<f64>| match time {
        Some(time) => vertices(model, &model.clip(model.raw_clip("bow").unwrap()).pose_at(time)),
        None => vertices(model, model.skeleton.rest_pose()),
    };
    for time in (0..=60).map(|tick| Some(f64::from(tick) / 60.0)).chain([None]) {
        for (a, b) in at(&metres, time).into_iter().zip(at(&centimetres, time)) {
            assert!(a.distance(b) < 1e-3, "{a} and {b} at {time:?}");
        }
    }
    assert!(at(&centimetres, None)[5].distance(Vec3::new(0.2, 1.8, 0.0)) < 1e-3);
    let bowed = Vec3::new(0.2, 0.9 + 0.9 * 1.2f32.portable_cos(), 1.0 + 0.9 * 1.2f32.portable_sin());
    assert!(at(&centimetres, Some(1.0))[5].distance(bowed) < 1e-3);
    assert_eq!(centimetres.joint("hips"), centimetres.joint("mixamorig:Hips"));
}

#[test]
fn names_follow_the_file_while_parents_come_first_and_only_the_default_scene_is_drawn() {
    let mut file = Gltf::triangle();
    file.json["nodes"] = json!([{"name": "a", "mesh": 0}, {"name": "a", "children": [0]}, {"mesh": 0}]);
    file.json["scenes"] = json!([{"nodes": [2]}, {"nodes": [1]}, {}]);
    file.json["scene"] = 1.into();
    file.json["animations"] = json!([{"name": "go"}, {}, {"name": "go"}]);
    let model = file.load().unwrap();
    let joints: Vec<_> = model.skeleton.joints().iter().map(|joint| (&joint.name[..], joint.parent)).collect();
    assert_eq!(joints, [("a#2", None), ("a", Some(0)), ("2", None)]);
    assert_eq!(model.parts.iter().map(|part| part.joint).collect::<Vec<_>>(), [1]);
    assert_eq!(model.raw_clips.iter().map(|take| &take.name).collect::<Vec<_>>(), ["go", "1", "go#2"]);
}

#[test]
fn matrices_survive_mirrors_and_zero_scales_and_skew_is_reported() {
    let load = |matrix: Mat4| {
        let mut file = Gltf::triangle();
        file.json["nodes"][0]["matrix"] = json!(matrix.to_cols_array());
        file.load().unwrap()
    };
    let turn = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 2.0);
    for scale in [[1.0, 2.0, 3.0], [-1.0, 2.0, 3.0], [3.0, 2.0, -1.0], [0.0, 1.0, 2.0], [0.0, 0.0, 1.0], [0.0; 3]] {
        let matrix = Mat4::from_scale_rotation_translation(scale.into(), turn, Vec3::X);
        let model = load(matrix);
        assert!(Mat4::from(model.skeleton.rest_matrices()[0]).abs_diff_eq(matrix, 1e-5), "{scale:?}");
        assert!(model.warnings.is_empty());
    }
    assert!(load(Mat4::from_cols(Vec4::X, Vec4::X + Vec4::Y, Vec4::Z, Vec4::W)).warnings[0].contains("skew"));
}

#[test]
fn strips_and_fans_become_triangles_and_lines_are_left_out() {
    let mut file = column();
    assert_eq!(surface(&file).indices, [0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]);
    file.primitive()["indices"] = file.accessor("SCALAR", 5121, 4, &[5, 4, 2, 3]).into();
    for (mode, indices) in [(6, &[4, 2, 5, 2, 3, 5][..]), (4, &[5, 4, 2])] {
        file.primitive()["mode"] = mode.into();
        assert_eq!(surface(&file).indices, indices);
    }
    file.primitive()["mode"] = 1.into();
    let model = file.load().unwrap();
    assert!(model.meshes[0].surfaces.is_empty() && model.warnings[0].contains("points or lines"));
}

#[test]
fn weights_from_every_set_sum_to_one_and_a_weightless_vertex_follows_its_first_joint() {
    let mut file = column();
    let attributes = json!({
        "POSITION": file.floats("VEC3", &[0.0; 9]),
        "JOINTS_0": file.accessor("VEC4", 5121, 3, &[0, 1, 0, 1, 2, 0, 0, 0, 1, 255, 255, 255]),
        "WEIGHTS_0": file.floats("VEC4", &[1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.2, f32::NAN, -1.0, 0.0]),
        "JOINTS_1": file.accessor("VEC4", 5121, 3, &[2; 12]),
        "WEIGHTS_1": file.floats("VEC4", &[4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
    });
    file.primitive()["attributes"] = attributes;
    let surface = surface(&file);
    let pairs: Vec<_> = surface.influences.iter().map(|influence| (influence.bone, influence.weight)).collect();
    assert_eq!(surface.influences_per_vertex, 5);
    assert_eq!(pairs[..5], [(2, 0.5), (0, 0.125), (1, 0.125), (0, 0.125), (1, 0.125)]);
    assert_eq!([pairs[5], pairs[10], pairs[11]], [(2, 1.0), (1, 1.0), (0, 0.0)]);
}

#[test]
fn quantized_interleaved_and_sparse_attributes_are_decoded() {
    let mut file = Gltf::triangle();
    let normals = file.accessor("VEC3", 5120, 3, &[0, 0x80, 0, 9, 0, 0, 0, 9, 127, 0, 0]);
    file.json["bufferViews"][1]["byteStride"] = 4.into();
    let uvs = file.accessor("VEC2", 5122, 3, bytemuck::cast_slice(&[i16::MIN, i16::MAX, 0, 0, 0, 0]));
    file.json["accessors"][uvs]["normalized"] = true.into();
    let colors = file.accessor("VEC3", 5121, 3, &[255, 0, 51].repeat(3));
    file.json["accessors"][0]["sparse"] = sparse(&mut file, 1, [5.0, 0.0, 0.0]);
    file.primitive()["attributes"] = json!({"POSITION": 0, "NORMAL": normals, "TEXCOORD_1": uvs, "COLOR_0": colors});
    let surface = surface(&file);
    assert_eq!(surface.positions, [Vec3::ZERO, Vec3::X * 5.0, Vec3::Y]);
    assert!(surface.normals.iter().zip([Vec3::NEG_Y, Vec3::Z, Vec3::X]).all(|(a, b)| a.abs_diff_eq(b, 1e-6)));
    assert_eq!((surface.uvs[0].len(), surface.uvs[1][0].to_array()), (0, [-1.0, 1.0]));
    assert_eq!(surface.colors[2], Vec4::new(1.0, 0.0, 0.2, 1.0));
}

fn sparse(file: &mut Gltf, vertex: u8, value: [f32; 3]) -> serde_json::Value {
    let (indices, values) = (file.view(&[vertex]), file.view(bytemuck::cast_slice(&value)));
    json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}})
}

/// Gives the first mesh the morph `smile`, which lifts vertex 2, and an unnamed one.
pub fn with_morphs(mut file: Gltf) -> Gltf {
    let count = file.json["accessors"][0]["count"].clone();
    let sparse = sparse(&mut file, 2, [0.0, 1.0, 0.0]);
    let lift = file.push("accessors", json!({"type": "VEC3", "componentType": 5126, "count": count, "sparse": sparse}));
    file.primitive()["targets"] = json!([{"POSITION": lift, "NORMAL": 0}, {"POSITION": -1}]);
    file.json["meshes"][0]["extras"] = json!({"targetNames": ["smile"]});
    file.json["meshes"][0]["weights"] = json!([0.25, 0]);
    file
}

#[test]
fn each_placed_mesh_has_its_own_morph_channels() {
    let mut file = with_morphs(Gltf::triangle());
    file.push("nodes", json!({"mesh": 0, "weights": [0.5, 1]}));
    file.push("animations", json!({}));
    file.animate(1, "weights", &[0.0, 1.0], &[0.0, 0.0, 2.0, 0.0]);
    let model = file.load().unwrap();
    let morphs: Vec<_> = model.skeleton.morphs().iter().map(|m| (&m.name[..], &m.shared_name[..], m.rest)).collect();
    assert_eq!(morphs, [("smile", "smile", 0.25), ("1", "1", 0.0), ("smile#2", "smile", 0.5), ("1#2", "1", 1.0)]);
    let deltas: Vec<_> = surface(&file).morphs[0].iter().map(|d| (d.vertex, d.position, d.normal)).collect();
    assert_eq!(deltas, [(1, Vec3::ZERO, Vec3::X), (2, Vec3::Y, Vec3::Y)]);
    let posed = vertices(&model, &model.clip(&model.raw_clips[0]).pose_at(0.5));
    assert_eq!([posed[2].y, posed[5].y], [1.25, 2.0]);
}

/// Each primitive here draws a part of one vertex buffer, as VRM 0.x's do.
#[test]
fn each_primitive_holds_only_its_own_vertices_and_morph_offsets() {
    let (count, primitives) = (30_000u32, 1000);
    let mut file = Gltf::triangle();
    let along = |axis: Vec3| (0..count).flat_map(|vertex| (axis * vertex as f32).to_array()).collect::<Vec<_>>();
    let (positions, dense) = (file.floats("VEC3", &along(Vec3::X)), file.floats("VEC3", &along(Vec3::Y)));
    // One sparse morph has fewer elements than a primitive has vertices, and the other more.
    let sparse = [7usize, 7000].map(|step| {
        let sparse_indices: Vec<u32> = (0..count).step_by(step).collect();
        let indices = json!({"bufferView": file.view(bytemuck::cast_slice(&sparse_indices)), "componentType": 5125});
        let offsets: Vec<Vec3> = sparse_indices.iter().map(|&index| Vec3::Z * index as f32).collect();
        let values = json!({"bufferView": file.view(bytemuck::cast_slice(&offsets))});
        let sparse = json!({"count": sparse_indices.len(), "indices": indices, "values": values});
        file.push("accessors", json!({"type": "VEC3", "componentType": 5126, "count": count, "sparse": sparse}))
    });
    let targets = json!([dense, sparse[0], sparse[1]].map(|accessor| json!({"POSITION": accessor})));
    let drawn = |primitive: u32| (primitive..count).step_by(primitives).rev().collect::<Vec<u32>>();
    file.json["meshes"][0]["primitives"] = (0..primitives as u32)
        .map(|primitive| {
            let indices = file.accessor("SCALAR", 5125, 30, bytemuck::cast_slice(&drawn(primitive)));
            // Some exporters give each primitive a separate accessor to the same bytes.
            let accessor = file.push("accessors", file.json["accessors"][positions].clone());
            json!({"attributes": {"POSITION": accessor}, "indices": indices, "targets": targets})
        })
        .collect();
    let model = file.load().unwrap();
    let mut pose = model.skeleton.rest_pose().clone();
    for morph in 0..3 {
        pose.set_morph(morph, 1.0);
    }
    assert_eq!(vertices(&model, &pose).len(), count as usize);
    for (surface, primitive) in model.meshes[0].surfaces.iter().zip(0..) {
        let posed = surface.posed(&model.parts[0], &[], &pose, &[Affine3A::IDENTITY]);
        for (&index, vertex) in surface.indices.iter().zip(drawn(primitive)) {
            let sparse_morphs = f32::from(vertex % 7 == 0) + f32::from(vertex % 7000 == 0);
            assert_eq!(posed[index as usize], Vec3::new(1.0, 1.0, sparse_morphs) * vertex as f32);
        }
    }
}
