//! Tests of what real files hold beyond poses. `tests/it/corpus.rs` checks the poses.

use super::damage::check;
use super::*;
use crate::testing::{fuzz_seeds, load_model, shared};

fn real(path: &str) -> Model {
    let model = load_model(&shared("corpus").join(path)).unwrap();
    check(&model);
    model
}

#[test_with::path(../shared)]
#[test]
fn a_meshopt_avatar_has_its_size_morphs_and_textures() {
    let model = real("gltf/Black_F_1_Casual.glb");
    assert!(model.warnings.is_empty() && !model.images.is_empty(), "{:?}", model.warnings);
    assert!((1.7..1.8).contains(&model.bounds.size().y));
    assert!(model.morphs("h_expressions.AE_AA_h").is_ok());
}

#[test_with::path(../shared)]
#[test]
fn a_vrm_0_has_its_roles_expressions_and_springs() {
    let model = real("vrm/Godette_vrm_v4.vrm");
    assert_eq!((&model.source.format[..], &model.warnings[..]), ("VRM 0.x", &[][..]));
    assert_eq!(model.joint("left_foot"), model.joint("foot.l_Armature"));
    let avatar = &model.avatar;
    assert_eq!((avatar.expressions.len(), avatar.springs.len(), avatar.colliders.len()), (17, 8, 4));
    let with = |names: &[&str]| {
        let mut pose = model.skeleton.rest_pose().clone();
        for morph in names.iter().flat_map(|name| model.morphs(name).unwrap()) {
            pose.set_morph(morph, 1.0);
        }
        vertices(&model, &pose)
    };
    assert!(with(&["aa"]) == with(&["ah"]) && with(&["aa"]) != with(&[]));
}

#[test_with::path(../shared)]
#[test]
fn a_vrm_animation_and_spring_scenes_are_read() {
    let model = real("vrm/test.vrma");
    let (take, happy) = (&model.raw_clips[0], model.morphs("happy").unwrap()[0]);
    let poses = (0..20).map(|step| model.clip(take).pose_at(f64::from(take.duration() * step as f32 / 20.0)));
    let weights = poses.map(|pose| (pose.morph(happy), pose.translation(model.joint("happy").unwrap()).x));
    assert!(weights.clone().all(|(weight, x)| (weight - x).abs() < 1e-3) && weights.clone().any(|(w, _)| w > 0.5));
    for shape in ["sphere", "plane", "inside"] {
        let model = real(&format!("vrm/springbone/{shape}-collider.gltf"));
        assert_eq!((model.avatar.springs[0].joints.len(), &model.avatar.springs[0].colliders[..]), (5, &[0][..]));
    }
}

#[test_with::path(../shared)]
#[test]
fn random_damage_to_real_draco_data_is_an_error_or_a_sound_model() {
    let path = shared("corpus/gltf/khronos/draco/RiggedFigure.gltf");
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let binary = std::fs::read(path.with_file_name(json["buffers"][0]["uri"].as_str().unwrap())).unwrap();
    let mut whole = Gltf { json, binary };
    whole.json["buffers"][0]["uri"].take();
    whole.json["animations"] = json!([]);
    let view = whole.primitive()["extensions"]["KHR_draco_mesh_compression"]["bufferView"].as_u64().unwrap();
    let field = |name| whole.json["bufferViews"][view as usize][name].as_u64().unwrap_or(0) as usize;
    let mut refused = 0;
    for seed in fuzz_seeds(200) {
        let (mut file, mut random) = (whole.clone(), fastrand::Rng::with_seed(seed));
        for _ in 0..random.usize(1..4) {
            // The counts and the connectivity come first.
            let reach = 1 + (random.f32().powi(2) * (field("byteLength") - 1) as f32) as usize;
            file.binary[field("byteOffset") + random.usize(..reach)] = random.u8(..);
        }
        refused += usize::from(file.load().map(|model| check(&model)).is_err());
    }
    assert!(refused > 50);
}
