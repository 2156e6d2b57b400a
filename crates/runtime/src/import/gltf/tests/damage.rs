//! A damaged file gets an error that names it, or loads as a model that meets every invariant.

use super::*;
use moonrig_core::rig::{Channel, Interpolation, Surface, Track};
use serde_json::Value;

#[test]
fn faults_are_named() {
    let huge = json!({"type": "VEC3", "componentType": 5126, "count": 4_000_000_000u64});
    let cases = [
        ("/nodes/0", json!({"children": [4]}), "is its own ancestor"),
        ("/nodes/3", json!({"children": [0]}), "node 'Head' has two parents"),
        ("/nodes/3/mesh", json!(7), "node 'Body': there is no mesh 7; the file has 1"),
        ("/nodes/4/scale", json!([1e39, 1, 1]), "number out of range at line 1"),
        ("/nodes/4/scale", json!([1e30, 1, 1]), "too large"),
        ("/skins/0/joints", json!([2]), "weighted to joint 1, but its skin has only 1"),
        ("/accessors/0/count", json!(u64::MAX), "mesh 0: POSITION: accessor 0: its 18446744073709551615 elements run"),
        ("/accessors/0", huge, "unpacks to more than the limit"),
        ("/accessors/2/count", json!(5), "WEIGHTS_0: it has 5 elements for 6 vertices"),
        ("/accessors/5/count", json!(1), "clip 'bow': channel 0: it has 1 values, where its 2 keys need 2"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0 runs past the end"),
        ("/extensionsRequired", json!(["ACME_bones"]), "requires the extension ACME_bones"),
    ];
    for (pointer, value, cause) in cases {
        let mut file = column();
        file.json["extensionsRequired"] = json!([]);
        *file.json.pointer_mut(pointer).unwrap() = value;
        let error = file.load().unwrap_err();
        assert!(error.file() == Some("model.glb") && error.message().contains(cause), "{error}");
    }
}

#[test]
fn bad_keys_are_named() {
    let cases = [
        ([1.0, 0.5], 1.0, "go backwards, from 1 s to 0.5 s"),
        ([0.0, 1e9], 1.0, "the limit is 86400 s"),
        ([0.0, 1.0], f32::NAN, "not a finite number"),
        ([0.0, 1.0], 0.0, "not a rotation"),
    ];
    for (times, value, cause) in cases {
        let mut file = column();
        file.animate(0, "rotation", &times, &[value; 8]);
        let error = file.load().unwrap_err();
        assert!(error.message().starts_with("clip 'bow': channel 2") && error.message().contains(cause), "{error}");
    }
}

#[test]
fn the_deepest_tree_loads_and_one_node_more_is_refused() {
    let chain = |nodes: usize| {
        let links: String = (1..nodes).map(|child| format!(r#"{{"children":[{child}]}},"#)).collect();
        load_files(&[("m", format!(r#"{{"asset":{{}},"nodes":[{links}{{}}]}}"#).as_bytes())])
    };
    assert_eq!(chain(65_536).unwrap().skeleton.ancestry(65_535).count(), 65_536);
    assert!(chain(65_537).unwrap_err().message().contains("the limit is 65536"));
}

#[test]
fn random_damage_never_panics_or_breaks_an_invariant() {
    let mut whole = geometry::with_morphs(column());
    whole.animate(3, "weights", &[0.5], &[0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
    whole.json["animations"][0]["samplers"][2]["interpolation"] = "CUBICSPLINE".into();
    whole.primitive()["attributes"]["NORMAL"] = 0.into();
    whole.primitive()["indices"] = whole.accessor("SCALAR", 5121, 6, &[0, 1, 2, 3, 4, 5]).into();
    let view = whole.view(&picture(image::ImageFormat::Png));
    fuzz(&textured(whole, json!({"bufferView": view})), 1500, "");
}

#[test]
fn nor_does_random_damage_to_compressed_data() {
    fuzz(&compression::meshopt_triangle("TRIANGLES"), 400, "/bufferViews");
    fuzz(&compression::meshopt_triangle("INDICES"), 200, "");
    fuzz(&compression::draco_triangle(), 400, "");
}

#[test]
fn nor_does_random_damage_to_a_vrm() {
    for whole in [vrm::vrm0(), vrm::vrm1(), vrm::vrma()] {
        fuzz(&whole, 300, "/extensions");
    }
}

/// Half of the damage to the JSON falls below the pointer `focus`.
fn fuzz(whole: &Gltf, quick: u64, focus: &str) {
    let (seeds, mut loaded) = (crate::testing::fuzz_seeds(quick), 0);
    for seed in seeds.clone() {
        match load_files(&[("m", &damaged(whole.clone(), focus, &mut fastrand::Rng::with_seed(seed)))]) {
            Ok(model) => {
                check(&model);
                loaded += 1;
            }
            Err(error) => assert_eq!(error.file(), Some("m"), "seed {seed}"),
        }
    }
    let percent = 100 * loaded / seeds.end;
    assert!((10..90).contains(&percent), "{percent}% loaded: the damage should be neither harmless nor all fatal");
}

fn damaged(mut file: Gltf, focus: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let kind = random.u8(..8);
    for _ in 0..random.usize(1..3) {
        if kind < 4 {
            if let Some(value) = file.json.pointer_mut(if random.bool() { focus } else { "" }) {
                damage_json(value, random);
            }
        } else if kind == 4 {
            let at = random.usize(..file.binary.len());
            file.binary[at] = random.u8(..);
        } else if kind < 7 {
            let at = random.usize(..file.binary.len() / 4) * 4;
            let number = random.choice([f32::NAN, f32::INFINITY, f32::MAX, 1e-44, -1.0, 0.0, 5e4]).unwrap();
            file.binary[at..at + 4].copy_from_slice(&number.to_le_bytes());
        }
    }
    let mut bytes = file.glb();
    if kind == 7 {
        let at = if random.bool() { random.usize(..20) } else { random.usize(..bytes.len()) };
        if random.bool() { bytes.truncate(at) } else { bytes[at] = random.u8(..) }
    }
    bytes
}

/// Replaces or removes one value, deep in the document.
fn damage_json(value: &mut Value, random: &mut fastrand::Rng) {
    let inner = match value {
        Value::Array(list) if random.u8(..12) == 0 => return drop(list.pop()),
        Value::Object(map) if random.u8(..12) == 0 => return map.retain(|_, _| random.u8(..4) > 0),
        Value::Array(list) => random.choice(list.iter_mut()),
        Value::Object(map) => random.choice(map.values_mut()),
        _ => None,
    };
    if let Some(inner) = inner {
        return damage_json(inner, random);
    }
    let odd = [
        json!(null),
        json!(-1),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(1e38),
        json!("VEC4"),
        json!(random.u32(5120..5127)),
    ];
    *value = if random.bool() { random.u8(..12).into() } else { random.choice(odd).unwrap() };
}

pub fn check(model: &Model) {
    check_avatar(model);
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        assert!(joint.parent < Some(index) && joint.rest.is_finite() && joint.rest.rotation.is_normalized());
    }
    for surface in model.meshes.iter().flat_map(|mesh| &mesh.surfaces) {
        check_surface(surface);
        let texture = model.materials[surface.material].color_texture;
        assert!(texture.is_none_or(|texture| texture.image < model.images.len()));
    }
    for take in &model.raw_clips {
        take.tracks.iter().for_each(check_track);
        // Posing indexes every bone, joint and morph.
        vertices(model, &model.clip(take).pose_at(0.4));
    }
}

fn check_avatar(model: &Model) {
    let (avatar, skeleton) = (&model.avatar, &model.skeleton);
    let springs = avatar.springs.iter().flat_map(|chain| chain.joints.iter().map(|j| j.joint).chain(chain.center));
    let others = avatar.colliders.iter().map(|c| c.joint).chain(skeleton.morphs().iter().map(|morph| morph.joint));
    let roles = model.humanoid.roles().map(|(_, joint)| joint);
    assert!(springs.chain(others).chain(roles).all(|joint| joint < skeleton.joints().len()));
    assert!(avatar.springs.iter().flat_map(|chain| &chain.colliders).all(|&index| index < avatar.colliders.len()));
    for expression in &avatar.expressions {
        assert!(expression.morphs.iter().all(|&morph| skeleton.morphs()[morph].shared_name == expression.name));
    }
    let mut pose = skeleton.rest_pose().clone();
    avatar.resolve(&mut pose);
    avatar.constrain(skeleton, &mut pose);
    assert!((0..skeleton.morphs().len()).all(|morph| avatar.shown_weight(&pose, morph).is_finite()));
}

fn check_surface(surface: &Surface) {
    let count = surface.positions.len();
    assert!(surface.positions.iter().all(|position| position.is_finite()));
    assert!([0, count].contains(&surface.normals.len()) && surface.normals.iter().all(|n| n.is_normalized()));
    assert!(surface.indices.len().is_multiple_of(3) && surface.indices.iter().all(|index| (*index as usize) < count));
    assert_eq!(surface.influences.len(), count * surface.influences_per_vertex);
    for vertex in surface.influences.chunks(surface.influences_per_vertex.max(1)) {
        assert!((vertex.iter().map(|influence| influence.weight).sum::<f32>() - 1.0).abs() < 1e-5);
    }
    for target in &surface.morphs {
        assert!(target.is_sorted_by(|a, b| a.vertex < b.vertex));
        assert!(target.iter().all(|d| (d.vertex as usize) < count && d.position.is_finite() && d.normal.is_finite()));
    }
}

fn check_track(track: &Track) {
    let keys = track.times.len();
    assert!(keys > 0 && track.times.is_sorted() && track.times.iter().all(|time| time.is_finite()));
    assert_eq!(track.values.len(), keys * if track.interpolation == Interpolation::Cubic { 3 } else { 1 });
    assert!(track.values.iter().all(|value| value.is_finite()));
    assert!(!matches!(track.channel, Channel::Rotation(_)) || (0..keys).all(|key| track.key(key).is_normalized()));
}
