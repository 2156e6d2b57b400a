//! Role detection on one made-up rig in each naming convention.

use super::*;
use crate::math::Transform;
use crate::rig::Joint;
use glam::{Quat, Vec3};

/// Builds a rig facing +Z below a root joint, from lines of `parent > child > child`. A joint is `name` or `name=role`.
/// A line with `*` in it is there twice, with `sides` in its position, and its roles are on that side.
fn rig(lines: &[&str], sides: [&str; 2], root: Transform) -> (Skeleton, Vec<(String, String)>) {
    let mut joints = vec![Joint { name: "scene".into(), parent: None, rest: root }];
    let mut positions = vec![Vec3::ZERO];
    let mut roles = Vec::new();
    for (line, side) in lines.iter().flat_map(|line| [(line, 0), (line, 1)]).filter(|(l, s)| *s == 0 || l.contains('*'))
    {
        let mut parent = 0;
        for word in line.split(" > ") {
            let (name, role) = word.split_once('=').unwrap_or((word, ""));
            let prefix = if name.contains('*') { ["left_", "right_"][side] } else { "" };
            let name = name.replace('*', sides[side]);
            parent = joints.iter().position(|joint| joint.name == name).unwrap_or_else(|| {
                let position = position(role)
                    .map_or(positions[parent], |position| position * Vec3::new([1.0, -1.0][side], 1.0, 1.0));
                let rest = Transform { translation: position - positions[parent], ..Transform::IDENTITY };
                if !role.is_empty() {
                    roles.push((format!("{prefix}{role}"), name.clone()));
                }
                positions.push(position);
                joints.push(Joint { name, parent: Some(parent), rest });
                joints.len() - 1
            });
        }
    }
    roles.sort();
    (Skeleton::new(joints, Vec::new()), roles)
}

fn position(role: &str) -> Option<Vec3> {
    Some(Vec3::from(match role {
        "hips" => [0.0, 1.0, 0.0],
        "upper_arm" => [0.2, 1.4, 0.0],
        "upper_leg" => [0.1, 0.9, 0.0],
        "lower_leg" => [0.1, 0.5, 0.0],
        "foot" => [0.1, 0.1, 0.0],
        "toes" => [0.1, 0.0, 0.15],
        _ => return None,
    }))
}

/// Exactly the roles that the lines give are found, and no others.
#[track_caller]
fn check(sides: [&str; 2], lines: &[&str]) {
    let (skeleton, expected) = rig(lines, sides, Transform::IDENTITY);
    let name = |(role, joint): (Role, usize)| (role.to_string(), skeleton.joints()[joint].name.clone());
    let mut found: Vec<_> = Humanoid::find(&skeleton).roles().map(name).collect();
    found.sort();
    assert_eq!(found, expected);
}

const WORDS: [&str; 2] = ["Left", "Right"];
const CAPITALS: [&str; 2] = ["L", "R"];
const LETTERS: [&str; 2] = ["l", "r"];

const MIXAMO: [&str; 6] = [
    "@Hips=hips > @Spine=spine > @Spine1=chest > @Spine2=upper_chest > @Neck=neck > @Head=head > @HeadTop_End",
    "@Head > @*Eye=eye",
    "@Spine2 > @*Shoulder=shoulder > @*Arm=upper_arm > @*ForeArm=lower_arm > @*Hand=hand",
    "@*Hand > @*HandThumb1=thumb_metacarpal > @*HandThumb2=thumb_proximal > @*HandThumb3=thumb_distal > @*HandThumb4",
    "@*Hand > @*HandPinky1=little_proximal > @*HandPinky2=little_intermediate > @*HandPinky3=little_distal",
    "@Hips > @*UpLeg=upper_leg > @*Leg=lower_leg > @*Foot=foot > @*ToeBase=toes > @*Toe_End",
];

#[test]
fn mixamo_with_any_prefix() {
    for prefix in ["", "mixamorig:", "mixamorig1:", "mixamorig", "mixamorig_", "Character1_", "Armature|Old Bob "] {
        let lines = MIXAMO.map(|line| line.replace('@', prefix));
        check(WORDS, &lines.each_ref().map(String::as_str));
    }
}

#[test]
fn unreal() {
    let lines = [
        "root > ik_foot_root > ik_foot_*",
        "root > ik_hand_root > ik_hand_gun > ik_hand_*",
        "root > pelvis=hips > spine_01=spine > spine_02 > spine_03=chest > spine_04 > spine_05=upper_chest",
        "spine_05 > neck_01=neck > neck_02 > head=head",
        "spine_05 > clavicle_*=shoulder > upperarm_*=upper_arm > upperarm_twist_01_*",
        "upperarm_* > lowerarm_*=lower_arm > lowerarm_twist_01_*",
        "lowerarm_* > hand_*=hand > index_metacarpal_* > index_01_*=index_proximal > index_02_*=index_intermediate",
        "pelvis > thigh_*=upper_leg > thigh_twist_01_*",
        "thigh_* > calf_*=lower_leg > foot_*=foot > ball_*=toes",
    ];
    check(LETTERS, &lines);
}

#[test]
fn rigify_with_split_limbs_whether_or_not_they_hang_from_the_spine() {
    for (chest, hips) in [("DEF-spine.003", "DEF-spine"), ("root > ORG-spine > ORG-spine.003", "ORG-spine")] {
        let lines = [
            "root > torso > MCH-ROT-neck > neck > head",
            "root > DEF-spine=hips > DEF-spine.001=spine > DEF-spine.002=chest > DEF-spine.003=upper_chest",
            "DEF-spine.003 > DEF-spine.004=neck > DEF-spine.005 > DEF-spine.006=head",
            &format!("{chest} > DEF-shoulder.*=shoulder > DEF-upper_arm.*=upper_arm > DEF-upper_arm.*.001"),
            "DEF-upper_arm.*.001 > DEF-forearm.*=lower_arm > DEF-forearm.*.001 > DEF-hand.*=hand",
            "DEF-hand.* > DEF-palm.03.* > DEF-f_ring.01.*=ring_proximal > DEF-f_ring.02.*=ring_intermediate",
            &format!("{hips} > DEF-thigh.*=upper_leg > DEF-thigh.*.001 > DEF-shin.*=lower_leg > DEF-shin.*.001"),
            "DEF-shin.*.001 > DEF-foot.*=foot > DEF-toe.*=toes",
            "DEF-spine > DEF-pelvis.*",
        ];
        check(CAPITALS, &lines);
    }
}

#[test]
fn vroid() {
    let lines = [
        "Root > J_Bip_C_Hips=hips > J_Bip_C_Spine=spine > J_Bip_C_Chest=chest > J_Bip_C_UpperChest=upper_chest",
        "J_Bip_C_UpperChest > J_Bip_C_Neck=neck > J_Bip_C_Head=head > J_Adj_*_FaceEye=eye",
        "J_Bip_C_UpperChest > J_Bip_*_Shoulder=shoulder > J_Bip_*_UpperArm=upper_arm > J_Bip_*_LowerArm=lower_arm",
        "J_Bip_*_LowerArm > J_Bip_*_Hand=hand > J_Bip_*_Little1=little_proximal",
        "J_Bip_C_Hips > J_Bip_*_UpperLeg=upper_leg > J_Sec_*_SkirtSide0",
        "J_Bip_*_UpperLeg > J_Bip_*_LowerLeg=lower_leg > J_Bip_*_Foot=foot > J_Bip_*_ToeBase=toes",
    ];
    check(CAPITALS, &lines);
}

#[test]
fn biped_whose_first_spine_joint_carries_the_legs() {
    let lines = [
        "Bip01 > Bip01 Pelvis=hips > Bip01 Spine > Bip01 Spine1=spine > Bip01 Spine2=chest > Bip01 Neck=neck",
        "Bip01 Neck > Bip01 Head=head > Bip01 MJaw=jaw",
        "Bip01 Head > Bip01 *Eye=eye",
        "Bip01 Neck > Bip01 * Clavicle=shoulder > Bip01 * UpperArm=upper_arm > Bip01 * Forearm=lower_arm",
        "Bip01 * Forearm > Bip01 * Hand=hand > Bip01 * Finger0=thumb_proximal > Bip01 * Finger01=thumb_distal",
        "Bip01 * Hand > Bip01 * Finger2=middle_proximal > Bip01 * Finger21=middle_intermediate > Bip01 * Finger2Nub",
        "Bip01 Spine > Bip01 * Thigh=upper_leg > Bip01 * Calf=lower_leg > Bip01 * Foot=foot > Bip01 * Toe0=toes",
    ];
    check(CAPITALS, &lines);
}

#[test]
fn motion_capture_that_names_pivots() {
    let lines = [
        "Hips=hips > lowerback=spine > Chest=chest > Chest2=upper_chest > lowerneck=neck > Neck > Head=head",
        "Chest2 > *Collar=shoulder > *Shoulder=upper_arm > *Elbow=lower_arm > *Wrist=hand > *hand",
        "Hips > *HipJoint > *Hip=upper_leg > *Knee=lower_leg > *Ankle=foot > *Toe=toes",
    ];
    check(WORDS, &lines);
    check(LETTERS, &["root=hips > *hipjoint > *femur=upper_leg > *tibia=lower_leg > *foot=foot > *toes=toes"]);
}

#[test]
fn auto_rig_pro() {
    let lines = [
        "root.x=hips > spine_01.x=spine > spine_02.x=chest > neck.x=neck > head.x=head",
        "spine_02.x > shoulder.*=shoulder > arm_stretch.*=upper_arm > forearm_stretch.*=lower_arm > hand.*=hand",
        "arm_stretch.* > arm_twist_2.*",
        "root.x > thigh_stretch.*=upper_leg > leg_stretch.*=lower_leg > foot.*=foot > toes_01.*=toes",
    ];
    check(LETTERS, &lines);
}

#[test]
fn ribs_fists_and_lettered_fingers() {
    let lines = [
        "Hips=hips > Ribs=spine > Neck=neck > Head=head",
        "Ribs > *_Upper_Arm=upper_arm > *_Forearm=lower_arm > *_Fist=hand",
        "*_Fist > *_Index_01a=index_proximal > *_Index_01b=index_intermediate > *_Index_01c=index_distal",
        "Hips > *_Thigh=upper_leg > *_Knee=lower_leg > *_Ankle=foot",
    ];
    check(WORDS, &lines);
}

#[test]
fn stray_names_get_no_role() {
    check(CAPITALS, &["Car > Headlight.* > Wiper_Arm.*", "Table > Leg.* > Foot.*", "Hand.* > Ring.*", "Eye.*", "Jaw"]);
}

#[test]
fn the_turn_makes_an_upright_humanoid_face_forward() {
    let lines = MIXAMO.map(|line| line.replace('@', ""));
    let turn = |rotation, scale| {
        let root = Transform { rotation, scale, ..Transform::IDENTITY };
        Humanoid::find(&rig(&lines.each_ref().map(String::as_str), WORDS, root).0).turn
    };
    let facing = |degrees: f32| turn(Quat::from_rotation_y(degrees.to_radians()), Vec3::ONE);
    assert_eq!([0.0, 12.0, 90.0, -97.0, 180.0, 175.0].map(facing), [0.0, 0.0, -PI / 2.0, PI / 2.0, PI, PI]);
    assert!((facing(40.0) + 40f32.to_radians()).abs() < 1e-5);
    assert_eq!(turn(Quat::IDENTITY, Vec3::new(-1.0, 1.0, 1.0)), 0.0, "mirrored");
    assert_eq!(turn(Quat::from_rotation_y(2.0) * Quat::from_rotation_x(1.5), Vec3::ONE), 0.0, "lying down");
    assert_eq!(turn(Quat::from_rotation_y(2.0), Vec3::ZERO), 0.0, "collapsed");
}
