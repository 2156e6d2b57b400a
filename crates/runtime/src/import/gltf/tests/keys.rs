//! Rotation keys that are not of unit length.

use super::*;
use moonrig_core::rig::{Mixer, Sample};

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
    let clip = model.clip(&model.takes[0]);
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
