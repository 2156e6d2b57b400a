//! Tests of glTF animation pointers, and of rotation keys that are not of unit length.

use super::*;
use moonrig_core::rig::{Mixer, Sample};

#[test]
fn pointers_animate_nodes_and_any_other_is_named() {
    let mut plain = geometry::with_morphs(column());
    plain.animate(0, "scale", &[0.0, 1.0], &[1.0, 1.0, 1.0, 2.0, 3.0, 4.0]);
    plain.animate(3, "weights", &[0.0, 1.0], &[0.0, 0.0, 0.5, 1.0]);
    let target =
        |pointer: &str| json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    let mut pointing = plain.clone();
    for channel in pointing.json["animations"][0]["channels"].as_array_mut().unwrap() {
        let old = &channel["target"];
        channel["target"] = target(&format!("/nodes/{}/{}", old["node"], old["path"].as_str().unwrap()));
    }
    let halfway = |model: &Model| model.clip(&model.raw_clips[0]).pose_at(0.5);
    assert_eq!(halfway(&pointing.load().unwrap()), halfway(&plain.load().unwrap()));

    let mut file = geometry::with_morphs(column());
    for (channel, pointer) in [(2, "/nodes/3/weights/1"), (3, "/materials/0/alphaCutoff")] {
        file.animate(3, "weights", &[0.0, 1.0], &[0.0, 0.5]);
        file.json["animations"][0]["channels"][channel]["target"] = target(pointer);
    }
    let model = file.load().unwrap();
    assert_eq!([0, 1].map(|morph| halfway(&model).morph(morph)), [model.skeleton.morphs()[0].rest, 0.25]);
    assert!(matches!(&model.warnings[..], [only] if only.contains("'/materials/0/alphaCutoff'")));
}

#[test]
fn a_rounded_key_is_used_as_stored_only_while_it_holds_alone() {
    let mut file = Gltf::triangle();
    file.push("animations", json!({}));
    file.animate(0, "rotation", &[1.0, 2.0], &[0.0; 8]);
    // Far too short, then 0.2% too long.
    let keys = file.accessor("VEC4", 5120, 2, &[0, 0, 0, 100, 0, 90, 0, 90]);
    file.json["accessors"][keys]["normalized"] = true.into();
    file.json["animations"][0]["samplers"][0]["output"] = keys.into();
    let model = file.load().unwrap();
    let clip = model.clip(&model.raw_clips[0]);
    let rotation = |samples: &[(f64, f32)], weight| {
        let samples: Vec<_> = samples.iter().map(|&(time, weight)| Sample::new(&clip, time, weight)).collect();
        let mut pose = model.skeleton.rest_pose().clone();
        Mixer::default().blend(&mut pose, &samples, weight, None);
        pose.rotation(0)
    };
    assert_eq!(rotation(&[(3.0, 1.0)], 1.0), Quat::from_xyzw(0.0, 90.0 / 127.0, 0.0, 90.0 / 127.0));
    let (too_short, between) = (rotation(&[(0.0, 1.0)], 1.0), rotation(&[(1.9, 1.0)], 1.0));
    let (faded, blended) = (rotation(&[(3.0, 1.0)], 0.9), rotation(&[(3.0, 0.5); 2], 1.0));
    assert!([too_short, between, faded, blended].iter().all(|rotation| (rotation.length() - 1.0).abs() < 1e-5));
}
