//! Tests of VRM's tables, in both versions.

use super::*;
use moonrig_core::rig::{Collider, ColliderShape, Role, SpringJoint};
use serde_json::Value;

/// Nodes: 0 Head, 1 Spine, 2 Hips, 3 Body, 4 Armature. The morph `smile` lifts vertex 2 by 1.
fn avatar(extensions: Value) -> Gltf {
    let mut file = geometry::with_morphs(column());
    file.json["meshes"][0]["weights"] = json!([]);
    file.primitive()["targets"][1] = json!({"POSITION": 0});
    file.primitive()["material"] = file.push("materials", json!({"extensions": {"KHR_materials_unlit": {}}})).into();
    file.json["extensions"] = extensions;
    file
}

pub fn vrm0() -> Gltf {
    let bones = [("hips", 2), ("leftThumbProximal", 1), ("leftThumbIntermediate", 0), ("jaw", -1)];
    let bind = |index, weight| json!({"mesh": 0, "index": index, "weight": weight});
    avatar(json!({"VRM": {
        "humanoid": {"humanBones": bones.map(|(bone, node)| json!({"bone": bone, "node": node}))},
        "blendShapeMaster": {"blendShapeGroups": [
            {"name": "Wink", "presetName": "unknown", "isBinary": true},
            {"name": "Joy", "presetName": "joy", "binds": [bind(0, 50), bind(1, 100)]},
        ]},
        "secondaryAnimation": {
            "boneGroups": [{"bones": [4, 1], "center": -1, "stiffiness": 2, "colliderGroups": [0],
                "gravityPower": 3, "gravityDir": {"x": 0, "y": 0, "z": 1}}],
            "colliderGroups": [{"node": 0, "colliders": [{"radius": 0.5, "offset": {"x": 1, "y": 2, "z": 3}}]}],
        },
        "firstPerson": {
            "firstPersonBoneOffset": {"x": 0, "y": 1, "z": 2},
            "lookAtTypeName": "BlendShape",
            "lookAtHorizontalOuter": {"xRange": 40, "yRange": 2, "curve": [0, 0.1, 0, 0, 1, 1.1, 0, 0]},
        },
        "materialProperties": [{"shader": "VRM/MToon"}],
    }}))
}

pub fn vrm1() -> Gltf {
    let binds = json!([{"node": 3, "index": 0, "weight": 1}]);
    let plane = json!({"VRMC_springBone_extended_collider": {"shape": {"plane": {"normal": [0, 2, 0]}}}});
    avatar(json!({
        "VRMC_vrm": {
            "humanoid": {"humanBones": {"hips": {"node": 2}, "upperChest": {"node": 0}}},
            "lookAt": {"type": "bone", "rangeMapVerticalUp": {"inputMaxValue": 0, "outputScale": 5}},
            "expressions": {
                "preset": {
                    "aa": {"morphTargetBinds": binds, "overrideMouth": "block"},
                    "blink": {},
                    "blinkLeft": {"isBinary": true},
                    "happy": {"overrideBlink": "blend"},
                    "sad": {"overrideMouth": "block", "isBinary": true},
                },
                "custom": {"smile": {"morphTargetBinds": [{"node": 3, "index": 1, "weight": 1}]}},
            },
        },
        "VRMC_springBone": {
            "colliders": [
                {"node": 2, "shape": {"capsule": {"radius": 1, "tail": [0, 1, 0]}}},
                {"node": 0, "shape": {"sphere": {}}, "extensions": plane},
            ],
            "colliderGroups": [{"colliders": [1]}, {"colliders": [0, 1]}],
            "springs": [{"name": "hair", "center": 4, "colliderGroups": [0, 1], "joints": [{"node": 2}, {"node": 0}]}],
        },
    }))
}

pub fn vrma() -> Gltf {
    let mut file = avatar(json!({"VRMC_vrm_animation": {
        "humanoid": {"humanBones": {"hips": {"node": 2}}},
        "expressions": {"preset": {"happy": {"node": 5}}},
    }}));
    file.push("nodes", json!({}));
    file.animate(5, "translation", &[0.0, 1.0], &[0.0, 7.0, 7.0, 1.0, 7.0, 7.0]);
    file
}

fn posed(model: &Model, weights: &[(&str, f32)]) -> Pose {
    let mut pose = model.skeleton.rest_pose().clone();
    for (name, weight) in weights {
        for morph in model.morphs(name).unwrap() {
            pose.set_morph(morph, *weight);
        }
    }
    model.avatar.resolve(&mut pose);
    pose
}

#[test]
fn version_0_goes_by_version_1s_names() {
    let model = vrm0().load().unwrap();
    assert_eq!((&model.source.format[..], &model.warnings[..]), ("VRM 0.x", &[][..]));
    let roles: Vec<_> = model.humanoid.roles().collect();
    assert_eq!(roles, [(Role::HIPS, 1), (Role::LEFT_THUMB_METACARPAL, 2), (Role::LEFT_THUMB_PROXIMAL, 3)]);
    let names: Vec<_> = model.avatar.expressions.iter().map(|expression| &expression.name).collect();
    assert_eq!(names, ["happy", "Wink"]);
    // Vertex 2 rests at (-0.2, 0.9), and the second morph doubles that.
    assert!(vertices(&model, &posed(&model, &[("happy", 1.0)]))[2].abs_diff_eq(Vec3::new(-0.4, 2.3, 0.0), 1e-5));
    let toon = &model.materials[0];
    assert!(!toon.unlit && toon.metallic == 0.0 && toon.emissive.x > 0.0);
}

#[test]
fn mtoon_reads_alike_from_either_version() {
    let mut old = vrm0();
    old.json["extensions"]["VRM"]["materialProperties"][0] = json!({
        "shader": "VRM/MToon",
        "floatProperties": {"_ShadeShift": -0.5, "_ShadeToony": 0.6, "_OutlineWidthMode": 1, "_OutlineWidth": 0.5},
        "vectorProperties": {"_ShadeColor": [1, 0, 0, 1], "_RimColor": [0, 1, 0, 1], "_OutlineColor": "blue"},
    });
    let mut new = vrm0();
    new.json["materials"][0]["extensions"] = json!({"VRMC_materials_mtoon": {
        "shadingShiftFactor": 0.2, "shadingToonyFactor": 0.7, "outlineWidthMode": "worldCoordinates",
        "outlineWidthFactor": 0.005, "shadeColorFactor": [1, 0, 0], "parametricRimColorFactor": [0, 1, 0],
    }});
    for file in [old, new] {
        let toon = file.load().unwrap().materials[0].toon.clone().unwrap();
        let numbers = Vec3::new(toon.shading_shift[0], toon.shading_toony, toon.outline_widths[0]);
        assert!(numbers.abs_diff_eq(Vec3::new(0.2, 0.7, 0.005), 1e-6), "{numbers}");
        assert_eq!([toon.colors[1], toon.colors[4], toon.colors[5]], [Vec3::X, Vec3::Y, Vec3::ZERO]);
    }
}

#[test]
fn version_0_springs_take_whole_subtrees_out_of_unitys_space() {
    let avatar = vrm0().load().unwrap().avatar;
    let joints = avatar.springs.iter().map(|chain| chain.joints.iter().map(|joint| joint.joint).collect::<Vec<_>>());
    assert_eq!(joints.collect::<Vec<_>>(), [vec![0, 1, 2, 3], vec![4]]);
    let chain = &avatar.springs[1];
    assert_eq!((chain.center, &chain.colliders[..]), (None, &[0][..]));
    assert!(avatar.springs[0].tail.unwrap().abs_diff_eq(Vec3::Y * 0.07, 1e-6));
    assert_eq!(
        chain.joints,
        [SpringJoint { joint: 4, radius: 0.0, stiffness: 2.0, gravity: Vec3::Z * -3.0, drag: 0.5 }]
    );
    let shape = ColliderShape::Capsule { ends: [Vec3::new(1.0, 2.0, -3.0); 2], radius: 0.5, inside: false };
    assert_eq!(avatar.colliders, [Collider { joint: 3, shape }]);
}

#[test]
fn version_1_springs_are_listed_and_an_expression_takes_its_name_from_a_morph() {
    let model = vrm1().load().unwrap();
    assert_eq!((model.humanoid.joint(Role::UPPER_CHEST), &model.warnings[..]), (Some(3), &[][..]));
    assert_eq!(["smile#2", "aa", "smile"].map(|name| model.morphs(name).unwrap()), [[0], [2], [3]]);
    assert!(vertices(&model, &posed(&model, &[("smile", 1.0)]))[2].abs_diff_eq(Vec3::new(-0.4, 1.8, 0.0), 1e-5));
    let chain = &model.avatar.springs[0];
    assert_eq!((&chain.name[..], chain.tail, chain.center, &chain.colliders[..]), ("hair", None, Some(0), &[1, 0][..]));
    let capsule = ColliderShape::Capsule { ends: [Vec3::ZERO, Vec3::Y], radius: 1.0, inside: false };
    let shapes: Vec<_> = model.avatar.colliders.iter().map(|collider| collider.shape).collect();
    assert_eq!(shapes, [capsule, ColliderShape::Plane { point: Vec3::ZERO, normal: Vec3::Y }]);
}

#[test]
fn range_maps_follow_the_files_curve_from_zero() {
    let old = vrm0().load().unwrap().avatar.look_at.unwrap();
    assert_eq!((old.by_expressions, old.origin), (true, Some(Vec3::new(0.0, 1.0, -2.0))));
    for (degrees, weight) in [(0.0, 0.0), (10.0, 0.3125), (20.0, 1.0), (90.0, 2.0)] {
        assert!((old.outer.map(degrees) - weight).abs() < 1e-5, "{degrees}");
    }
    let new = vrm1().load().unwrap().avatar.look_at.unwrap();
    assert_eq!([new.up.map(0.0), new.up.map(0.1), new.down.map(45.0)], [0.0, 5.0, 5.0]);
}

#[test]
fn expressions_change_colours_and_textures_and_their_changes_add_up() {
    let with_picture = |mut file: Gltf| {
        let view = file.view(&picture(image::ImageFormat::Png));
        let mut file = textured(file, json!({"bufferView": view}));
        file.json["materials"][1]["name"] = "skin".into();
        file
    };
    let mut new = with_picture(vrm1());
    let presets = &mut new.json["extensions"]["VRMC_vrm"]["expressions"]["preset"];
    let color = |kind, value| json!({"material": 1, "type": kind, "targetValue": value});
    presets["happy"]["materialColorBinds"] = json!([color("color", [1, 0, 1, 1]), color("sheenColor", [1; 4])]);
    presets["aa"]["materialColorBinds"] = json!([color("color", [1, 0, 0, 1])]);
    presets["aa"]["textureTransformBinds"] = json!([{"material": 1, "scale": [3, 1], "offset": [0, 1]}]);
    let model = new.load().unwrap();
    assert!(model.warnings.iter().any(|warning| warning.contains("sheenColor")), "{:?}", model.warnings);
    let changed =
        |model: &Model, weights: &[_]| model.avatar.changed_material(&model.materials, 1, &posed(model, weights));
    assert!(changed(&model, &[]).is_none());
    let both = changed(&model, &[("happy", 0.25), ("aa", 0.5)]).unwrap();
    assert_eq!(both.color.to_array(), [1.0, 0.25, 0.5, 1.0]);
    assert_eq!(both.color_texture.unwrap().uv_transform.to_cols_array(), [2.0, 0.0, 0.0, 1.0, 0.0, 0.5]);

    let mut old = with_picture(vrm0());
    let value = |name, value| json!({"materialName": "skin", "propertyName": name, "targetValue": value});
    old.json["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"][0]["materialValues"] =
        json!([value("_Color", [0.5, 0.0, 0.0, 0.5]), value("_MainTex_ST", [1.0, 0.5, 0.25, 0.0])]);
    let wink = changed(&old.load().unwrap(), &[("Wink", 1.0)]).unwrap();
    assert!(wink.color.abs_diff_eq(glam::vec4(0.214, 0.0, 0.0, 0.5), 1e-3));
    assert_eq!(wink.color_texture.unwrap().uv_transform.to_cols_array(), [1.0, 0.0, 0.0, 0.5, 0.25, 0.5]);
}

#[test]
fn a_moods_mouth_can_be_undone_and_its_eyes_left() {
    let mut file = Gltf::triangle();
    // Vertex 0 is a lip, and vertex 2 an eyelid.
    let targets = [[0.0, -0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [0.1, -0.1, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0]];
    file.primitive()["targets"] = json!(targets.map(|target| json!({"POSITION": file.floats("VEC3", &target)})));
    let binding = |index| json!({"morphTargetBinds": [{"node": 0, "index": index, "weight": 1}]});
    file.json["extensions"]["VRMC_vrm"]["expressions"]["preset"] = json!({"aa": binding(0), "happy": binding(1)});
    let model = file.load().unwrap();
    let shut = vertices(&model, &posed(&model, &[("happy", 1.0), ("happy.mouthOff", 1.0)]));
    assert_eq!(shut, [Vec3::ZERO, Vec3::X, Vec3::Y * 1.5]);
}

#[test]
fn constraints_in_a_circle_or_without_an_axis_are_left_out_by_name() {
    let mut file = column();
    let constraints = [
        (0, json!({"rotation": {"source": 1}})),
        (1, json!({"rotation": {"source": 0}})),
        (2, json!({"roll": {"source": 4, "rollAxis": "W"}})),
        (3, json!({"rotation": {"source": 4}})),
    ];
    for (node, constraint) in constraints {
        file.json["nodes"][node]["extensions"]["VRMC_node_constraint"]["constraint"] = constraint;
    }
    let model = file.load().unwrap();
    assert_eq!(
        model.avatar.constraints.iter().map(|constraint| constraint.joint).collect::<Vec<_>>(),
        [model.joint("Body").unwrap()]
    );
    let causes =
        ["'Hips' is left out: 'rollAxis' is not an axis", "'Spine' is left out: it depends on a circle", "'Head'"];
    assert!(
        model.warnings.len() == 3 && model.warnings.iter().zip(causes).all(|(warning, cause)| warning.contains(cause))
    );
}

#[test]
fn expressions_block_blend_and_snap() {
    let model = vrm1().load().unwrap();
    for (other, name, wanted) in [
        (("happy", 0.25), "blink", 0.75),
        (("happy", 0.25), "blinkLeft", 0.0),
        (("happy", 0.0), "blinkLeft", 1.0),
        (("happy", 9.0), "blink", 0.0),
        (("happy", 1.0), "aa", 1.0),
        (("sad", 0.5), "aa", 1.0),
        (("sad", 0.51), "aa", 0.0),
        (("sad", 0.51), "sad", 1.0),
    ] {
        let pose = posed(&model, &[(name, 1.0), other]);
        assert_eq!(pose.morph(model.morphs(name).unwrap()[0]), wanted, "{name} under {other:?}");
    }
}

#[test]
fn an_animations_expression_tracks_are_morph_channels() {
    let model = vrma().load().unwrap();
    let weight = model.clip(&model.raw_clips[0]).pose_at(0.25).morph(model.morphs("happy").unwrap()[0]);
    assert!((weight - 0.25).abs() < 1e-5 && model.humanoid.roles().eq([(Role::HIPS, 1)]));
}

#[test]
fn damage_is_a_warning_that_names_its_entry() {
    for (pointer, value, warning) in [
        ("/VRMC_vrm/humanoid/humanBones", json!([]), "humanoid table is left out: 'humanBones' is not a table"),
        ("/VRMC_vrm/humanoid/humanBones/upperChest/node", json!(2), "bone 'upperChest' is left out: its node is"),
        ("/VRMC_vrm/expressions/preset/aa/morphTargetBinds/0/index", json!(2), "'aa' is left out: there is no morph 2"),
        ("/VRMC_springBone/colliders/0/node", json!(99), "collider 0 is left out: there is no node 99"),
        ("/VRMC_springBone/springs/0/joints/1/node", json!(3), "spring 0 is left out: 'Body' is not below 'Hips'"),
    ] {
        let mut file = vrm1();
        *file.json["extensions"].pointer_mut(pointer).unwrap() = value;
        let model = file.load().unwrap();
        assert!(model.warnings.len() == 1 && model.warnings[0].contains(warning), "{:?}", model.warnings);
        assert!(model.joint("hips").is_ok() && model.morphs("aa").is_ok());
    }
}
