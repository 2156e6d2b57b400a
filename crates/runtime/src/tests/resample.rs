//! Resampling of real clips.

use crate::testing::{load_model, shared};

#[test_with::path(../shared)]
#[test]
fn common_rigs_are_wholly_on_the_grid() {
    let shared = shared("");
    let library = "corpus/gltf/quaternius/AnimationLibrary_Godot_Standard.gltf";
    let files = [library, "corpus/gltf/Knight.glb", "corpus/gltf/khronos/Fox.glb", "workload/w.glb"];
    let hero = crate::testing::repository("assets/hero.glb");
    for path in files.map(|file| shared.join(file)).into_iter().chain([hero]) {
        let model = load_model(&path).unwrap();
        for raw in &model.raw_clips {
            assert!(model.clip(raw).exact.is_empty(), "{path:?}: {}", raw.name);
        }
    }
}
