//! A skeleton that an engine imported by itself, driven through a `Binding`.

use crate::support::{Project, glb_json, repository, script};
use glam::{Mat4, Quat, Vec3};
use moonrig::{Binding, Bone, Scene};
use serde_json::Value;
use std::path::Path;

/// A GLB's nodes, as an engine's importer gives them.
fn bones_of(glb: &Path) -> Vec<Bone> {
    let json = glb_json(&std::fs::read(glb).unwrap());
    let nodes = json["nodes"].as_array().unwrap();
    fn numbers<T: serde::de::DeserializeOwned>(value: &Value, default: T) -> T {
        serde_json::from_value(value.clone()).unwrap_or(default)
    }
    let bone = |(index, node): (usize, &Value)| {
        let [translation, scale] =
            [("translation", Vec3::ZERO), ("scale", Vec3::ONE)].map(|(key, or)| numbers(&node[key], or));
        let rest =
            Mat4::from_scale_rotation_translation(scale, numbers(&node["rotation"], Quat::IDENTITY), translation);
        Bone {
            name: node["name"].as_str().unwrap_or_default().into(),
            parent: nodes.iter().position(|other| numbers(&other["children"], Vec::<usize>::new()).contains(&index)),
            rest: numbers(&node["matrix"], rest).to_cols_array(),
        }
    };
    nodes.iter().enumerate().map(bone).collect()
}

/// A scene some way into a walk, turned, scaled and away from the origin.
fn walking(project: &Project, model: &Path) -> Scene {
    let body = format!(
        "local hero = mr.character('hero', {{ model = {model:?}, scale = 0.8, yaw = 40, position = mr.vec3(3, 0, -2),
          clips = {{ stride = {{ file = mr.bundled, name = 'walk' }} }} }})
        hero:play('stride')"
    );
    let mut scene = Scene::open(project.write("a.lua", script(&body)).path("a.lua")).unwrap();
    (0..20).for_each(|_| scene.step().unwrap());
    scene
}

/// How far a hand, a foot or the head is from its joint in metres, by the world matrices or by the local transforms.
/// `names` are the bones' names as the model has them.
fn farthest(scene: &Scene, bones: &[Bone], names: &[Bone]) -> f32 {
    let hero = scene.character("hero").unwrap();
    let mut binding = Binding::new(bones.to_vec()).unwrap();
    let (world, local) = (binding.world_matrices(&hero).unwrap().to_vec(), binding.local_transforms(&hero).unwrap());
    let (turn, position) =
        (Quat::from_rotation_y(hero.yaw().to_radians() as f32), hero.position().map(|part| part as f32));
    let body = Mat4::from_scale_rotation_translation(Vec3::splat(hero.scale() as f32), turn, position.into());
    let mut joints = Vec::new();
    hero.world_matrices(&mut joints);
    let gaps = ["left_hand", "right_foot", "head"].into_iter().flat_map(|role| {
        let joint = hero.joint_index(role).unwrap();
        let bone = names.iter().position(|bone| Some(&*bone.name) == hero.joint_names().nth(joint)).unwrap();
        let composed = std::iter::successors(Some(bone), |bone| bones[*bone].parent).fold(Vec3::ZERO, |point, bone| {
            Quat::from_array(local[bone].rotation) * (Vec3::from(local[bone].scale) * point)
                + Vec3::from(local[bone].translation)
        });
        let wanted = Vec3::from_slice(&joints[joint][12..]);
        [Vec3::from_slice(&world[bone][12..]), body.transform_point3(composed)].map(|found| found.distance(wanted))
    });
    gaps.fold(0.0, f32::max)
}

#[test]
fn every_odd_rig_is_driven_from_its_own_file_and_from_its_export() {
    let rigs =
        std::fs::read_dir(repository().join("tests/lua/fixtures/rigs")).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = rigs.filter(|path| path.extension().unwrap() == "glb").collect();
    assert!(models.len() > 5);
    for model in models {
        let project = Project::new();
        let scene = walking(&project, &model);
        project.done("export a.lua -o out");
        for file in [model.clone(), project.path("out/hero.glb")] {
            let bones = bones_of(&file);
            let gap = farthest(&scene, &bones, &bones);
            assert!(gap < 0.001, "{}, as {}: {gap} m", model.display(), file.display());
        }
    }
}

#[test]
fn other_names_units_and_axes_fit_and_other_proportions_do_not() {
    let (project, model) = (Project::new(), repository().join("assets/hero.glb"));
    let (scene, own) = (walking(&project, &model), bones_of(&model));
    // Each bone is in centimetres and points along its own X, and the whole rig is upside down.
    let (centimetres, axes) = (Mat4::from_scale(Vec3::splat(100.0)), Mat4::from_rotation_z(1.0));
    let converted = |bone: &Bone| {
        let above = if bone.parent.is_some() { axes.inverse() } else { Mat4::from_rotation_x(std::f32::consts::PI) };
        let rest = above * centimetres * Mat4::from_cols_array(&bone.rest) * centimetres.inverse() * axes;
        Bone { name: bone.name.to_uppercase().replace('_', ":"), parent: bone.parent, rest: rest.to_cols_array() }
    };
    let mut bones: Vec<Bone> = own.iter().map(converted).collect();
    assert!(farthest(&scene, &bones, &own) < 1e-4);

    bones.iter_mut().find(|bone| bone.name == "LEFT:FOOT").unwrap().rest[12] += 20.0;
    let error = Binding::new(bones).unwrap().world_matrices(&scene.character("hero").unwrap()).unwrap_err().to_string();
    assert!(error.contains("does not match the model of 'hero'") && error.contains("'left_"), "{error}");
}

#[test]
fn nodes_that_share_a_name_are_told_apart_by_what_they_hang_from() {
    let model = r#"{ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [
        { "name": "Base", "children": [1, 2] }, { "name": "Head", "translation": [1, 0, 0] },
        { "name": "Neck", "translation": [0, 1, 0], "children": [3] }, { "name": "Head", "translation": [0, 1, 0] }] }"#;
    let project = Project::new();
    project.write("a.gltf", model).write("a.lua", script("mr.character('hero', { model = 'a.gltf' })"));
    let scene = Scene::open(project.path("a.lua")).unwrap();
    for [top, side] in [["Head", "Head"], ["Head", "Head_1"], ["Head_2", "Head"]] {
        let bones =
            [("Base", None, Vec3::ZERO), ("Neck", Some(0), Vec3::Y), (top, Some(1), Vec3::Y), (side, Some(0), Vec3::X)]
                .map(|(name, parent, at)| Bone {
                    name: name.into(),
                    parent,
                    rest: Mat4::from_translation(at).to_cols_array(),
                });
        let mut binding = Binding::new(bones.into()).unwrap();
        let world = binding.world_matrices(&scene.character("hero").unwrap()).unwrap();
        assert!(
            Vec3::from_slice(&world[2][12..]).abs_diff_eq(Vec3::from_slice(&world[1][12..]) + Vec3::Y, 1e-5),
            "{top}"
        );
    }
}

#[test_with::path(../shared)]
#[test]
fn a_vrm_s_expression_reaches_the_file_s_own_morphs_by_name_or_by_number() {
    let model = crate::support::shared("corpus/vrm/Godette_vrm_v4.vrm");
    let body = format!("mr.character('hero', {{ model = {model:?} }}):emotion('face', {{ happy = 0.8 }})");
    let project = Project::new();
    let mut scene = Scene::open(project.write("a.lua", script(&body)).path("a.lua")).unwrap();
    (0..90).for_each(|_| scene.step().unwrap());
    let (hero, mut weights) = (scene.character("hero").unwrap(), Vec::new());
    hero.morph_weights(&mut weights);

    let json = glb_json(&std::fs::read(model).unwrap());
    let primitives =
        json["meshes"].as_array().unwrap().iter().map(|mesh| &mesh["primitives"][0]["extras"]["targetNames"]);
    let names: Vec<String> =
        primitives.filter_map(|names| serde_json::from_value(names.clone()).ok()).max_by_key(Vec::len).unwrap();
    let found = hero.morph_indices("", &names);
    let numbers: Vec<String> = (0..names.len()).map(|index| format!("morph_{index}")).collect();
    assert_eq!(hero.morph_indices("", &numbers), found);
    // The file's `happy` is half of `oh` and a quarter of `look_up`.
    for (name, share) in [("oh", 0.5), ("look_up", 0.25)] {
        let weight = weights[found[names.iter().position(|other| other == name).unwrap()].unwrap()];
        assert!((weight - 0.8 * share).abs() < 0.01, "{name}: {weight}");
    }
}
