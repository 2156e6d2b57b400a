//! What the sweep under tests/it can't see: that a file's own clips keep their positions, and that damage never panics.

use crate::testing::{fuzz_seeds, load_model, load_played, shared};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use moonrig_core::math::Transform;
use moonrig_core::rig::*;
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    crate::testing::repository("tests/lua/fixtures/rigs").join(name)
}

fn matrices(model: &Model, raw: &RawClip, time: f32) -> Vec<Affine3A> {
    model.skeleton.matrices(&raw.pose_at(&model.skeleton, time), Affine3A::IDENTITY)
}

/// At each clip's first key, every joint and vertex is where the file has it, but for the placement.
#[track_caller]
fn check_plays_as_authored(path: &Path) {
    let (stored, played) = (load_model(path).unwrap(), load_played(path).unwrap());
    let (placement, slack) = (played.placement(), 1e-4 * played.bounds.size().length());
    assert!(played.authored.is_some() && !stored.raw_clips.is_empty(), "{path:?}");
    for (before, after) in stored.raw_clips.iter().zip(&played.raw_clips).filter(|(raw, _)| !raw.tracks.is_empty()) {
        let restored = played.authored_clip(after);
        for time in [0.0, before.duration()] {
            let [wanted, got] = [(&stored, before), (&played, after)].map(|(model, raw)| matrices(model, raw, time));
            let authored = played.skeleton_for(SkeletonKind::Authored);
            let back = authored.matrices(&restored.pose_at(authored, time), Affine3A::IDENTITY);
            for (joint, wanted) in stored.skeleton.joints().iter().zip(&wanted) {
                let (index, position) = (played.skeleton.find(&joint.name).unwrap(), Vec3::from(wanted.translation));
                let misses = [
                    placement.point(position).distance(got[index].translation.into()),
                    position.distance(back[index].translation.into()),
                ];
                assert!(
                    misses.iter().all(|miss| *miss < slack),
                    "{path:?} {}: {} is {misses:?} off",
                    before.name,
                    joint.name
                );
            }
            let [wanted, got] = [(&stored, wanted), (&played, got)]
                .map(|(model, joints)| model.posed_vertices(model.skeleton.rest_pose(), &joints));
            assert!(
                wanted.iter().zip(got).all(|(wanted, got)| placement.point(*wanted).distance(got) < 10.0 * slack),
                "{path:?}"
            );
        }
    }
}

#[test_with::path(../shared)]
#[test]
fn a_files_own_clips_keep_their_places_and_can_be_restored() {
    for name in ["z_up.bvh", "offsets_along_bones.bvh", "rest_centred_on_origin.glb", "rest_with_root_moved.glb"] {
        check_plays_as_authored(&fixture(name));
    }
    let corpus = shared("corpus");
    for name in ["gltf/RobotExpressive.glb", "fbx/ufbx/maya_kenney_character_7700_binary.fbx", "fbx/pab/walk.fbx"] {
        check_plays_as_authored(&corpus.join(name));
    }
}

#[test]
fn a_rig_that_stands_is_left_as_it_is() {
    let hero = load_played(&crate::testing::repository("assets/hero.glb")).unwrap();
    assert!(hero.authored.is_none() && load_played(&fixture("climber.glb")).unwrap().authored.is_none());
}

/// Its feet hang from the root, and a clip's file has no skin to show a bind pose.
#[test_with::path(../shared)]
#[test]
fn a_clip_from_a_file_of_the_same_rig_plays_as_the_models_own() {
    let path = shared("corpus/gltf/RobotExpressive.glb");
    let (model, stored) = (load_played(&path).unwrap(), load_model(&path).unwrap());
    let bare = Model::new(stored.skeleton, stored.raw_clips).measured().conformed(&Corrections::default()).unwrap();
    let bound = rebind(bare.raw_clip("Walking").unwrap(), &bare, &model, RebindOptions::default()).unwrap();
    for (wanted, got) in
        matrices(&model, model.raw_clip("Walking").unwrap(), 0.5).iter().zip(matrices(&model, &bound, 0.5))
    {
        assert!(wanted.translation.distance(got.translation) < 1e-3, "{wanted} {got}");
    }
}

#[test]
fn a_swimmer_is_not_stood_on_end() {
    let mut model = load_model(&fixture("y_up.bvh")).unwrap();
    for track in &mut model.raw_clips[0].tracks {
        match track.channel {
            Channel::Rotation(0) => track.values.fill(Quat::from_rotation_x(1.5).into()),
            Channel::Translation(0) => {
                for value in &mut track.values {
                    value.y = 20.0;
                }
            }
            _ => {}
        }
    }
    let found = model.conformed(&Corrections::default()).unwrap().findings;
    assert_eq!((found.up, found.floor), (Axis::Y, 0.0));
}

#[test_with::path(../shared)]
#[test]
fn a_file_whose_nodes_and_only_clip_lie_dead_keeps_its_up_axis() {
    let path = shared("corpus/gltf/quaternius/AnimationLibrary_Godot_Standard.gltf");
    let mut model = load_model(&path).unwrap();
    model.raw_clips.retain(|raw| raw.name == "Death01");
    model.skeleton = model.skeleton.with_rest(&model.raw_clips[0].pose_at(&model.skeleton, 9.0));
    let model = model.measured().conformed(&Corrections::default()).unwrap();
    assert_eq!(
        (model.placement(), model.findings.reference, model.humanoid.turn),
        (Transform::IDENTITY, RestSource::Bind, 0.0)
    );
    assert!(model.bounds.min.y.abs() < 0.01 && model.bounds.max.y > 1.7, "{:?}", model.bounds);
}

/// A download often has one clip, which may swim, fall, sit or lie.
#[test_with::path(../shared)]
#[test]
fn no_single_clip_turns_or_moves_a_file_that_stands() {
    let corpus = shared("corpus/gltf");
    let mut moved = Vec::new();
    for file in ["quaternius/AnimationLibrary_Godot_Standard.gltf", "Knight.glb"] {
        let stored = load_model(&corpus.join(file)).unwrap();
        for raw in &stored.raw_clips {
            // With no skin, at rest or in the clip's first frame.
            for rest in [stored.skeleton.rest_pose().clone(), raw.pose_at(&stored.skeleton, 0.0)] {
                let alone = Model::new(stored.skeleton.with_rest(&rest), vec![raw.with_tracks(raw.tracks.clone())]);
                let model = alone.measured().conformed(&Corrections::default()).unwrap();
                if model.placement() != Transform::IDENTITY || model.humanoid.turn != 0.0 {
                    moved.push(format!(
                        "{}: {:?} {} {:?} {}",
                        raw.name,
                        model.findings.up,
                        model.findings.floor,
                        model.findings.reference,
                        model.humanoid.turn
                    ));
                }
            }
        }
    }
    assert!(moved.is_empty(), "{moved:#?}");
}

#[test_with::path(../shared)]
#[test]
fn a_creature_that_rests_in_mid_stride_mirrors_as_one_that_stands() {
    let path = shared("corpus/gltf/fox-animations.glb");
    let (plain, mut posed) = (load_played(&path).unwrap(), load_model(&path).unwrap());
    posed.skeleton = posed.skeleton.with_rest(&posed.raw_clip("Walk").unwrap().pose_at(&posed.skeleton, 0.3));
    let posed = posed.measured().conformed(&Corrections::default()).unwrap();
    let [wanted, got] =
        [plain, posed].map(|model| matrices(&model, &mirror(&model, model.raw_clip("Walk").unwrap()).unwrap(), 0.5));
    assert!(wanted.iter().zip(&got).all(|(wanted, got)| wanted.translation.distance(got.translation) < 0.01));
}

#[test]
fn odd_numbers_and_hierarchies_never_panic() {
    let names = ["z_up.bvh", "offsets_along_bones.bvh", "rigify_deform_bones.glb", "rest_with_root_moved.glb"];
    let other = load_played(&fixture("climber.glb")).unwrap();
    for seed in fuzz_seeds(300) {
        let mut random = Rng::with_seed(seed);
        let mut model = load_model(&fixture(random.choice(names).unwrap())).unwrap();
        let odd = |random: &mut Rng| {
            Vec3::from([(); 3].map(|()| random.choice([0.0, 1.0, -1.0, 1e-20, 1e15, -3.0]).unwrap()))
        };
        let mut joints: Vec<Joint> = model.skeleton.joints().to_vec();
        for _ in 0..random.usize(1..12) {
            let index = random.usize(..joints.len());
            match random.u8(..5) {
                0 => joints[index].rest.scale = odd(&mut random),
                1 => joints[index].rest.translation = odd(&mut random),
                2 => joints[index].parent = random.usize(..=index).checked_sub(1),
                3 => {
                    for joint in &mut joints {
                        joint.rest.translation *= f32::from(random.u8(..8) > 0);
                    }
                }
                _ => {
                    for track in model.raw_clips.iter_mut().flat_map(|raw| &mut raw.tracks) {
                        if track.channel == Channel::Translation(index) {
                            track.values.fill(odd(&mut random).extend(0.0));
                        }
                    }
                }
            }
        }
        let skeleton = Skeleton::new(joints, Vec::new());
        let model = Model { humanoid: moonrig_core::rig::Humanoid::find(&skeleton), skeleton, ..model }.measured();
        let corrections = Corrections {
            up: random.choice([None, None, Some(Axis::NegX)]).unwrap(),
            reference: random.choice([None, None, Some(RestSource::Bind), Some(RestSource::Clips)]).unwrap(),
            ..Corrections::default()
        };
        // An importer refuses these.
        if !model.skeleton.rest_matrices().iter().all(Affine3A::is_finite) || !model.bounds.size().length().is_finite()
        {
            continue;
        }
        let Ok(model) = model.conformed(&corrections) else { continue };
        let joints = model.skeleton.joints().iter().enumerate();
        assert!(
            joints.into_iter().all(|(index, joint)| joint.parent < Some(index) && joint.rest.is_finite()),
            "seed {seed}"
        );
        for raw in &model.raw_clips {
            assert!(raw.tracks.iter().flat_map(|track| &track.values).all(|value| value.is_finite()), "seed {seed}");
            model
                .prepare(raw, ClipVariant { root: Some(moonrig_core::rig::RootJoint::Found), ..ClipVariant::default() })
                .unwrap();
            rebind(raw, &model, &other, RebindOptions::default()).ok();
        }
        rebind(&other.raw_clips[0], &other, &model, RebindOptions::default()).ok();
    }
}

#[test_with::path(../shared)]
#[test]
fn a_humanoid_that_does_not_carry_the_skin_is_noticed() {
    let path = shared("corpus/gltf/human-female.glb");
    let mut model = load_played(&path).unwrap();
    assert!(!model.is_skin_elsewhere());
    for bone in &mut model.skins[0].bones {
        bone.0 = 0;
    }
    assert!(model.is_skin_elsewhere());
}

/// As Blender exports a clip that came with no mesh.
#[test]
fn a_skin_with_no_mesh_that_was_bound_in_a_frame_gives_no_rest_pose() {
    let mut model = load_model(&crate::testing::repository("assets/hero.glb")).unwrap();
    let frame = model.raw_clip("walk").unwrap().pose_at(&model.skeleton, 0.0);
    model.skeleton = model.skeleton.with_rest(&frame);
    model.parts.clear();
    for (joint, inverse_bind) in model.skins.iter_mut().flat_map(|skin| &mut skin.bones) {
        *inverse_bind = model.skeleton.rest_matrices()[*joint].inverse();
    }
    let model = model.measured().conformed(&Corrections::default()).unwrap();
    assert_eq!(model.findings.reference, RestSource::Clips);
}
