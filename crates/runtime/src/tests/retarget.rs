//! Retargeting between the bundled character, disguised copies of it, and the corpus's humanoids.
use super::gait::hero;
use crate::testing::{load_played, shared};
use glam::{Affine3A, Quat, Vec3};
use moonrig_core::math::Transform;
use moonrig_core::rig::{
    BodyPart, Humanoid, HumanoidPose, Joint, Model, RawClip, RebindOptions, Role, Side, Skeleton, find_root, rebind,
};

/// The two ends of each bone of an arm or a leg.
const LIMBS: [[BodyPart; 2]; 4] = [
    [BodyPart::UpperArm, BodyPart::LowerArm],
    [BodyPart::LowerArm, BodyPart::Hand],
    [BodyPart::UpperLeg, BodyPart::LowerLeg],
    [BodyPart::LowerLeg, BodyPart::Foot],
];

const HUMANOIDS: [&str; 18] = [
    "gltf/quaternius/AnimationLibrary_Godot_Standard.gltf",
    "gltf/Knight.glb",
    "gltf/RobotExpressive.glb",
    "gltf/human-female.glb",
    "gltf/human-zombie.glb",
    "gltf/Black_F_1_Casual.glb",
    "gltf/khronos/CesiumMan.glb",
    "gltf/khronos/RiggedFigure.glb",
    "fbx/Male_Adult_03_facial.fbx",
    "fbx/pab/arnaud.fbx",
    "fbx/pab/walk.fbx",
    "fbx/ufbx/maya_kenney_character_7700_binary.fbx",
    "vrm/Godette_vrm_v4.vrm",
    "vrm/VRMC_vrm_expressions_isBinary_Overrides.vrm",
    "vrm/test.vrma",
    "bvh/cmu_02_01.bvh",
    "bvh/cmu_131_01.bvh",
    "bvh/100style_rushed.bvh",
];

/// Every joint in character space.
fn posed(model: &Model, raw: &RawClip, time: f64) -> Vec<Affine3A> {
    model.skeleton.matrices(&model.clip(raw).pose_at(time), Affine3A::from_rotation_y(model.humanoid.turn))
}

fn position(model: &Model, joints: &[Affine3A], role: Role) -> Option<Vec3> {
    Some(joints[model.humanoid.joint(role)?].translation.into())
}

/// Copies a body with no names and no mesh, in centimetres under a turned armature, each bone with a roll of its own.
/// `bend` gives a turn to a joint, and to all below it.
fn disguised(model: &Model, bend: impl Fn(&str) -> Quat) -> Model {
    let mut pose = model.skeleton.rest_pose().clone();
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        pose.set_rotation(index, bend(&joint.name) * joint.rest.rotation);
    }
    let world = model.skeleton.matrices(&pose, Affine3A::from_rotation_y(std::f32::consts::PI));
    let armature = Transform { rotation: Quat::from_rotation_x(1.57), scale: Vec3::splat(0.01), ..Transform::IDENTITY };
    let mut joints = vec![Joint { name: "armature".into(), parent: None, rest: armature }];
    let (mut matrices, mut random) = (vec![armature.matrix()], fastrand::Rng::with_seed(3));
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        let roll = Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| 4.0 * random.f32() - 2.0)));
        let parent = joint.parent.map_or(0, |parent| parent + 1);
        matrices.push(Affine3A::from_scale_rotation_translation(armature.scale, roll, world[index].translation.into()));
        let (_, rotation, translation) =
            (matrices[parent].inverse() * matrices[index + 1]).to_scale_rotation_translation();
        let rest = Transform { translation, rotation, scale: Vec3::ONE };
        joints.push(Joint { name: format!("Bone.{index:03}"), parent: Some(parent), rest });
    }
    Model::new(Skeleton::new(joints, Vec::new()), Vec::new()).measured()
}

#[test]
fn rolls_units_facing_names_and_the_angle_of_the_arms_make_no_difference() {
    let from = hero();
    let raise = |name: &str| match name {
        "left_upper_arm" => Quat::from_rotation_z(0.7),
        "right_upper_arm" => Quat::from_rotation_z(-0.7),
        _ => Quat::IDENTITY,
    };
    let to = disguised(&from, raise);
    assert_eq!(to.humanoid.roles().count(), 52, "all but the jaw and eyes");
    for name in ["walk", "attack_3", "wave"] {
        let raw = from.raw_clip(name).unwrap();
        let bound = rebind(raw, &from, &to, RebindOptions::default()).unwrap();
        for time in [0.0, 0.2, 0.5, 0.9] {
            let (wanted, got) = (posed(&from, raw, time), posed(&to, &bound, time));
            let miss = |role| position(&to, &got, role).unwrap() - position(&from, &wanted, role).unwrap();
            // With no mesh, its soles end at the balls of the feet, and the tips are 5 cm further.
            assert!(
                miss(Role::HIPS).with_y(0.0).length() < 1e-3 && miss(Role::HIPS).length() < 0.05,
                "{name}: {}",
                miss(Role::HIPS)
            );
            for (role, _) in to.humanoid.roles() {
                assert!(
                    miss(role).distance(miss(Role::HIPS)) < 0.003,
                    "{name}: {role} at {time} s is {} off",
                    miss(role)
                );
            }
        }
    }
}

#[test]
fn a_clip_retargeted_to_its_own_rig_is_unchanged_and_keeps_its_root_motion() {
    let model = hero();
    let raw = model.raw_clip("attack_3").unwrap();
    let bound = rebind(raw, &model, &model, RebindOptions { retarget: Some(true), yaw: 0.0 }).unwrap();
    for time in [0.0, 0.3, 0.6, 1.2] {
        for (wanted, got) in posed(&model, raw, time).iter().zip(posed(&model, &bound, time)) {
            assert!(wanted.abs_diff_eq(got, 2e-3), "at {time} s: {wanted} and {got}");
        }
    }
    assert_eq!(find_root(&model, &bound), model.skeleton.find("root"));
}

#[test_with::path(../shared)]
#[test]
fn shape_alone_finds_the_limbs_of_real_rigs() {
    let corpus = shared("corpus");
    for file in HUMANOIDS {
        let model = load_played(&corpus.join(file)).unwrap();
        // Shape needs a symmetrical rest, and hands.
        if !(HumanoidPose { humanoid: &model.humanoid, matrices: model.skeleton.rest_matrices() }).is_neutral()
            || model.humanoid.joint(Role::LEFT_HAND).is_none()
        {
            continue;
        }
        let number = |(index, joint): (usize, &Joint)| Joint { name: index.to_string(), ..joint.clone() };
        let found =
            Humanoid::find(&Skeleton::new(model.skeleton.joints().iter().enumerate().map(number).collect(), vec![]));
        for role in LIMBS.as_flattened().iter().flat_map(|part| Side::BOTH.map(|side| part.on(side))) {
            let at = |joint: Option<usize>| joint.map(|joint| model.skeleton.rest_matrices()[joint].translation);
            let miss = at(found.joint(role)).zip(at(model.humanoid.joint(role))).map(|(a, b)| a.distance(b));
            assert!(miss.is_some_and(|miss| miss < 0.04 * model.bounds.size().y), "{file}: {role}: {miss:?}");
        }
    }
}

/// Prints the figures of docs/measurements.md.
#[test_with::path(../shared)]
#[test]
fn every_humanoid_walks_as_the_source_does_with_its_feet_on_the_ground() {
    let corpus = shared("corpus");
    let models = HUMANOIDS.map(|file| load_played(&corpus.join(file)).unwrap());
    let mut failed = Vec::new();
    for (from, name) in [(&models[0], "Walk_Loop"), (&models[15], "0")] {
        let raw = from.raw_clip(name).unwrap();
        for (to, file) in models.iter().zip(HUMANOIDS) {
            let bound = rebind(raw, from, to, RebindOptions::default()).unwrap();
            let times = (0..12).map(|step| f64::from(raw.duration()) * f64::from(step) / 12.0);
            let angles: Vec<f32> =
                times.clone().flat_map(|time| limb_angles([(from, raw), (to, &bound)], time)).collect();
            let mean = angles.iter().sum::<f32>() / angles.len() as f32;
            let standing = to.posed_vertices(to.skeleton.rest_pose(), to.skeleton.rest_matrices());
            let bounds = moonrig_core::math::Bounds::around(standing.iter().copied());
            let (ground, height) = (bounds.min.y, bounds.size().y);
            let lowest = |time| {
                let pose = to.clip(&bound).pose_at(time);
                let vertices = to.posed_vertices(&pose, &to.skeleton.matrices(&pose, Affine3A::IDENTITY));
                let feet = vertices.iter().zip(&standing).filter(|(_, rest)| rest.y < ground + 0.1 * height);
                100.0 * (feet.map(|(vertex, _)| vertex.y).fold(f32::INFINITY, f32::min) - ground) / height
            };
            let heights: Vec<f32> = if to.skins.is_empty() { Vec::new() } else { times.map(lowest).collect() };
            let (low, high) = heights.iter().fold((0.0f32, 0.0f32), |(low, high), y| (low.min(*y), high.max(*y)));
            println!("{name} on {file}: {mean:.2} degrees, lowest vertex from {low:.1}% to {high:.1}% of the height");
            if mean > 1.0 || low < -2.0 || high > 2.0 {
                failed.push(file);
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
}

/// Degrees between the two rigs' limbs.
fn limb_angles(pair: [(&Model, &RawClip); 2], time: f64) -> Vec<f32> {
    let joints = pair.map(|(model, raw)| posed(model, raw, time));
    let angle = |side: Side, ends: [BodyPart; 2]| {
        let along = |index: usize| {
            let [top, end] = ends.map(|part| position(pair[index].0, &joints[index], part.on(side)));
            Some(end? - top?)
        };
        Some(along(0)?.angle_between(along(1)?).to_degrees())
    };
    LIMBS.into_iter().flat_map(|ends| Side::BOTH.map(|side| angle(side, ends))).flatten().collect()
}

#[test_with::path(../shared)]
#[test]
fn beasts_and_people_refuse_each_others_clips() {
    let corpus = shared("corpus/gltf");
    let person = hero();
    for file in ["khronos/Fox.glb", "fox-animations.glb"] {
        let beast = load_played(&corpus.join(file)).unwrap();
        for (from, to, name) in [(&beast, &person, "Walk"), (&person, &beast, "walk")] {
            let error =
                rebind(from.raw_clip(name).unwrap(), from, to, RebindOptions::default()).unwrap_err().to_string();
            assert!(error.contains("the model lacks") && error.contains("not a humanoid"), "{error}");
        }
    }
}

#[test_with::path(../shared)]
#[test]
fn bodies_of_any_build_sit_lie_and_roll_on_the_floor() {
    let corpus = shared("corpus");
    let [mannequin, knight, bighead, man] =
        [0, 1, 4, 9].map(|index| load_played(&corpus.join(HUMANOIDS[index])).unwrap());
    let retargeted = |from: &Model, name, to: &Model| {
        rebind(from.raw_clip(name).unwrap(), from, to, RebindOptions::default()).unwrap()
    };
    for name in ["Sit_Floor_Idle", "Lie_Idle"] {
        let hips = position(&man, &posed(&man, &retargeted(&knight, name, &man), 0.5), Role::HIPS).unwrap();
        assert!(hips.y < 0.27, "{name}: {hips}");
    }
    let head =
        position(&bighead, &posed(&bighead, &retargeted(&mannequin, "Death01", &bighead), 9.0), Role::HEAD).unwrap();
    assert!(head.y > 0.08 * bighead.bounds.size().y, "{head}");
    for name in ["Walking_A", "Running_A", "Jump_Land"] {
        let pair = [(&knight, knight.raw_clip(name).unwrap()), (&man, &retargeted(&knight, name, &man))];
        assert!((0..6).flat_map(|step| limb_angles(pair, 0.1 * f64::from(step))).all(|angle| angle < 1.0), "{name}");
    }
    assert!(find_root(&man, &retargeted(&mannequin, "Roll_RM", &man)).is_some());
}

/// Their rest pose lies along each bone's own axis, and their floor tilts.
#[test_with::path(../shared)]
#[test]
fn every_raw_take_plays_with_an_upright_trunk_and_level_feet() {
    let folder = shared("mocap");
    let (hero, mut failed) = (hero(), Vec::new());
    let rest = hero.skeleton.rest_matrices();
    let paths = crate::assets::Files::new(crate::Disk).models_in(&folder).unwrap();
    for path in &paths {
        let from = load_played(path).unwrap();
        let (raw, name) = (&from.raw_clips[0], path.file_stem().unwrap().to_string_lossy());
        let bound = rebind(raw, &from, &hero, RebindOptions::default()).unwrap();
        let times = || (0..(raw.duration() * 30.0) as usize).map(|frame| frame as f64 / 30.0);
        let (source, played): (Vec<_>, Vec<_>) =
            times().map(|time| (posed(&from, raw, time), posed(&hero, &bound, time))).unzip();
        let trunk = |model: &Model, joints: &[Affine3A]| {
            let posture = HumanoidPose { humanoid: &model.humanoid, matrices: joints };
            posture.position(Role::NECK).unwrap() - posture.middle(BodyPart::UpperLeg)
        };
        let leans =
            source.iter().zip(&played).map(|(a, b)| trunk(&from, a).angle_between(trunk(&hero, b)).to_degrees());
        let lean = leans.fold(0.0, f32::max);
        // Each sole is level and on the floor in some frames, which in a run are few.
        let [tilt, height] = [Role::LEFT_FOOT, Role::RIGHT_FOOT].into_iter().fold([0.0f32; 2], |worst, role| {
            let foot = hero.humanoid.joint(role).unwrap();
            let tilt = |joints: &Vec<Affine3A>| {
                (joints[foot].matrix3 * rest[foot].matrix3.inverse() * Vec3::Y).angle_between(Vec3::Y)
            };
            let height = |joints: &Vec<Affine3A>| joints[foot].translation.y - rest[foot].translation.y;
            let tilt = moonrig_core::math::quantile(played.iter().map(tilt).collect(), 0.03).to_degrees();
            [
                worst[0].max(tilt),
                worst[1].max(moonrig_core::math::quantile(played.iter().map(height).collect(), 0.05).abs()),
            ]
        });
        let head = hero.humanoid.joint(Role::HEAD).unwrap();
        let up: Vec3 = played.iter().map(|joints| joints[head].matrix3 * rest[head].matrix3.inverse() * Vec3::Y).sum();
        let nod = up.angle_between(Vec3::Y).to_degrees();
        println!("{name}: trunk {lean:.1}, head {nod:.1} and feet {tilt:.1} degrees off; ankles {height:.3} m off");
        if lean > 7.0 || nod > 8.0 || tilt > 10.0 || height > 0.025 {
            failed.push(name.into_owned());
        }
    }
    assert!(paths.len() > 40 && failed.is_empty(), "{failed:?}");
}
