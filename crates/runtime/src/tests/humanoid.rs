//! Role detection on real files.

use crate::testing::{load_model, shared};
use moonrig_core::rig::Role;
use std::f32::consts::PI;

#[test]
fn the_bundled_character_has_every_role_under_its_own_name() {
    let model = load_model(&crate::testing::repository("assets/hero.glb")).unwrap();
    assert_eq!((model.humanoid.roles().count(), model.humanoid.turn), (55, 0.0));
    for (role, joint) in model.humanoid.roles() {
        assert_eq!(model.skeleton.joints()[joint].name, role.name());
    }
}

#[test_with::path(../shared)]
#[test]
fn real_files() {
    const ROLES: [Role; 6] =
        [Role::HIPS, Role::CHEST, Role::HEAD, Role::LEFT_UPPER_ARM, Role::LEFT_HAND, Role::RIGHT_FOOT];
    let files = [
        ("gltf/Knight.glb", 0.0, "hips chest head upperarm.l hand.l foot.r"),
        (
            "gltf/quaternius/AnimationLibrary_Godot_Standard.gltf",
            0.0,
            "DEF-hips DEF-spine.002 DEF-head DEF-upper_arm.L DEF-hand.L DEF-foot.R",
        ),
        ("gltf/human-female.glb", 0.0, "pelvis spine_02 head upperarm_l hand_l foot_r"),
        ("gltf/human-zombie.glb", 0.0, "pelvis spine_02 head upperarm_l hand_l foot_r"),
        // It has no hand joints, and its feet hang from the root.
        ("gltf/RobotExpressive.glb", 0.0, "Body Torso#2 Head UpperArm.L - Foot.R"),
        (
            "gltf/khronos/CesiumMan.glb",
            0.0,
            "Skeleton_torso_joint_1 torso_joint_3 Skeleton_neck_joint_2 Skeleton_arm_joint_L__4_ \
             Skeleton_arm_joint_L__2_ leg_joint_R_3",
        ),
        (
            "gltf/khronos/RiggedFigure.glb",
            0.0,
            "torso_joint_1 torso_joint_3 neck_joint_2 arm_joint_L_1 arm_joint_L_3 leg_joint_R_3",
        ),
        (
            "vrm/Godette_vrm_v4.vrm",
            PI,
            "pelvis_Armature chest_Armature head_Armature upper_arm.l_Armature hand.l_Armature foot.r_Armature",
        ),
        ("vrm/VRMC_vrm_expressions_isBinary_Overrides.vrm", 0.0, "Hips Chest Head UpperArm.L Hand.L Foot.R"),
        ("vrm/test.vrma", 0.0, "hips chest head leftUpperArm leftHand rightFoot"),
        (
            "gltf/khronos/Fox.glb",
            0.0,
            "b_Hip_01 b_Spine02_03 b_Head_05 b_LeftUpperArm_09 b_LeftHand_011 b_RightFoot01_021",
        ),
        ("gltf/fox-animations.glb", 0.0, "Hips - Head - - -"),
        ("gltf/kenney/character.glb", 0.0, "- - - - - -"),
    ];
    let corpus = shared("corpus");
    for (file, turn, joints) in files {
        let model = load_model(&corpus.join(file)).unwrap();
        let name = |role| model.humanoid.joint(role).map_or("-", |joint| &model.skeleton.joints()[joint].name);
        assert_eq!((model.humanoid.turn, ROLES.map(name).join(" ")), (turn, joints.into()), "{file}");
    }
}
