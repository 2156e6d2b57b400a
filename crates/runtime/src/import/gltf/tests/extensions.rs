//! Animation pointers, and the extensions that are left out.

use super::*;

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
    let halfway = |model: &Model| model.clip(&model.takes[0]).pose_at(0.5);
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
fn extensions_that_are_not_read_are_named() {
    let mut file = Gltf::triangle();
    file.json["extensionsUsed"] =
        json!(["KHR_materials_unlit", "KHR_xmp_json_ld", "KHR_materials_sheen", "ACME_cloth"]);
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen", "VRMC_node_constraint"]);
    let warnings = file.load().unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.ends_with(": ACME_cloth, KHR_materials_sheen")), "{warnings:?}");
}
