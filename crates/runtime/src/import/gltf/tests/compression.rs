//! Tests of meshopt and Draco compression.

use super::*;
use serde_json::Value;

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.5, 0.25]];

/// An accessor whose view lies in a fallback buffer that has no data.
fn packed(file: &mut Gltf, bytes: &[u8], mut meshopt: Value, mut accessor: Value) -> usize {
    let view = file.view(bytes);
    for key in ["buffer", "byteOffset", "byteLength"] {
        meshopt[key] = file.json["bufferViews"][view][key].clone();
    }
    (accessor["bufferView"], accessor["count"]) = (view.into(), meshopt["count"].clone());
    let stride = meshopt["byteStride"].clone();
    file.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": 99, "byteStride": stride,
        "extensions": {"EXT_meshopt_compression": meshopt}});
    file.push("buffers", json!({"byteLength": 99}));
    file.push("accessors", accessor)
}

/// Views 1 to 5: positions, normals, colours, indices and rotation keys, each under another filter or mode.
pub fn meshopt_triangle(index_mode: &str) -> Gltf {
    fn attribute<T>(file: &mut Gltf, values: &[T], filter: &str, shape: &str, component: u32) -> usize {
        let meshopt = json!({"mode": "ATTRIBUTES", "filter": filter, "count": 3, "byteStride": size_of::<T>()});
        let accessor = json!({"type": shape, "componentType": component, "normalized": component != 5126});
        packed(file, &meshopt::encode_vertex_buffer(values).unwrap(), meshopt, accessor)
    }
    let mut file = Gltf::triangle();
    let positions = meshopt::encode_filter_exp(&CORNERS, 20, meshopt::EncodeExpMode::Separate);
    let normals = meshopt::encode_filter_oct::<i8>(&[[0.0, 0.6, -0.8, 0.0]; 3], 8);
    let colors = meshopt::encode_filter_color::<u16>(&[[1.0, 0.5, 0.0, 1.0]; 3], 12);
    file.primitive()["attributes"] = json!({
        "POSITION": attribute(&mut file, &positions, "EXPONENTIAL", "VEC3", 5126),
        "NORMAL": attribute(&mut file, &normals, "OCTAHEDRAL", "VEC3", 5120),
        "COLOR_0": attribute(&mut file, &colors, "COLOR", "VEC4", 5123),
    });
    let encode = if index_mode == "INDICES" { meshopt::encode_index_sequence } else { meshopt::encode_index_buffer };
    let meshopt = json!({"mode": index_mode, "count": 3, "byteStride": 2});
    let accessor = json!({"type": "SCALAR", "componentType": 5123});
    file.primitive()["indices"] = packed(&mut file, &encode(&[0, 2, 1], 3).unwrap(), meshopt, accessor).into();
    let turns = meshopt::encode_filter_quat(&[Quat::from_rotation_y(1.0).to_array(); 3], 16);
    let output = attribute(&mut file, &turns, "QUATERNION", "VEC4", 5122);
    let sampler = json!({"input": file.floats("SCALAR", &[0.0, 1.0, 2.0]), "output": output});
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "rotation"}});
    file.push("animations", json!({"samplers": [sampler], "channels": [channel]}));
    file.push("buffers", json!({"byteLength": 99}));
    file.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    file
}

/// In Draco's plainest coding: listed faces and raw values.
pub fn draco_triangle() -> Gltf {
    let header = *b"DRACO\x02\x02\x01\x00\x00\x00";
    let (counts, face) = ([1, 3, 1], [0, 2, 1]);
    // One decoder of one attribute: a position of three floats, with id 7, not quantised.
    let attributes = [1, 1, 0, 9, 3, 0, 7, 0];
    let mut file = Gltf::triangle();
    let view = file.view(&[&header[..], &counts, &face, &attributes, bytemuck::cast_slice(&CORNERS)].concat());
    file.json["accessors"][0] = json!({"type": "VEC3", "componentType": 5126, "count": 2});
    let draco = json!({"bufferView": view, "attributes": {"POSITION": 7}});
    file.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    file
}

#[test]
fn meshopt_is_read_in_every_mode_and_filter() {
    for (mode, vendor) in [("TRIANGLES", "EXT_"), ("INDICES", "KHR_")] {
        let mut file = meshopt_triangle(mode);
        file.json["buffers"][1]["uri"] = "never_shipped.bin".into();
        file.json["buffers"][1]["extensions"] = json!({"EXT_meshopt_compression": {"fallback": true}});
        file.json = serde_json::from_str(&file.json.to_string().replace("EXT_", vendor)).unwrap();
        let model = file.load().unwrap();
        let surface = &model.meshes[0].surfaces[0];
        assert_eq!((&surface.positions[..], &surface.indices[..]), (&CORNERS.map(Vec3::from)[..], &[0, 2, 1][..]));
        assert!(surface.normals[2].abs_diff_eq(Vec3::new(0.0, 0.6, -0.8), 0.02));
        assert!(surface.colors[2].abs_diff_eq([1.0, 0.5, 0.0, 1.0].into(), 0.01));
        assert!(model.clip(&model.raw_clips[0]).pose_at(1.5).rotation(0).abs_diff_eq(Quat::from_rotation_y(1.0), 1e-3));
    }
}

#[test]
fn meshopt_faults_are_named_before_the_decoder_sees_them() {
    for (view, key, value, cause) in [
        (1, "byteStride", json!(0), "a multiple of 4 from 4 to 256, not 0"),
        (1, "byteStride", json!(260), "not 260"),
        (1, "filter", json!("OCTAHEDRAL"), "no filter 'OCTAHEDRAL' for a stride of 12"),
        (1, "count", json!(u64::MAX), "unpacks to more than the limit"),
        (1, "byteLength", json!(9), "the compressed data is damaged"),
        (1, "byteOffset", json!(u64::MAX), "runs past the end"),
        (4, "count", json!(4), "4 indices don't make whole triangles"),
        (4, "byteStride", json!(1), "2 or 4 bytes, not 1"),
    ] {
        let mut file = meshopt_triangle("TRIANGLES");
        file.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"][key] = value;
        let error = file.load().unwrap_err();
        assert!(
            error.message().starts_with(&format!("buffer view {view}")) && error.message().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn draco_gives_its_own_vertex_count_and_its_faults_are_named() {
    let mut file = draco_triangle();
    let surface = file.load().unwrap().meshes.remove(0).surfaces.remove(0);
    assert_eq!((surface.positions, surface.indices), (CORNERS.map(Vec3::from).into(), vec![0, 2, 1]));
    file.primitive()["extensions"]["KHR_draco_mesh_compression"]["attributes"]["POSITION"] = 1.into();
    assert_eq!(file.load().unwrap_err().message(), "mesh 0: Draco: the data has no POSITION");
    file.json["bufferViews"][1]["byteLength"] = 30.into();
    assert!(file.load().unwrap_err().message().starts_with("mesh 0: Draco: the compressed data is damaged"));
}

#[test]
fn a_basis_texture_is_a_warning_and_a_plain_material() {
    let mut file = Gltf::triangle();
    let view = file.view(b"\xabKTX 20\xbb\r\n\x1a\n");
    let mut file = textured(file, json!({"bufferView": view, "mimeType": "image/ktx2"}));
    file.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    for texture in [json!({"source": 0}), json!({"extensions": {"KHR_texture_basisu": {"source": 0}}})] {
        file.json["textures"][0] = texture;
        let model = file.load().unwrap();
        assert!(model.materials[0].color_texture.is_none() && model.warnings[0].contains("PNG, JPEG or WebP"));
        assert!(model.warnings.len() == 1 && model.warnings[0].contains("KTX2 (KHR_texture_basisu)"));
    }
}
