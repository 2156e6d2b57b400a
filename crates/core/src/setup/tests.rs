use super::*;
use crate::error::Result;
use crate::math::Transform;
use crate::modifier::face::{DuckedExpression, FaceMorphs, FaceShape, VisemeLipSync};
use crate::rig::{BoneMask, Channel, CharacterSpace, Drive, Humanoid, Joint, Model, Morph, Role};
use crate::speech::{VISEMES, Viseme};
use glam::Vec3;

/// Each joint's name, parent and offset. The arm is almost straight and has a twist joint; the tail is slightly bent.
const JOINTS: [(&str, Option<usize>, [f32; 3]); 13] = [
    ("hips", None, [0.0, 1.0, 0.0]),
    ("spine", Some(0), [0.0, 0.2, 0.0]),
    ("head", Some(1), [0.0, 0.4, 0.0]),
    ("left_eye", Some(2), [0.03, 0.1, 0.08]),
    ("right_eye", Some(2), [-0.03, 0.1, 0.08]),
    ("left_upper_arm", Some(1), [0.2, 0.3, 0.0]),
    ("twist", Some(5), [0.15, 0.0, 0.0]),
    ("left_lower_arm", Some(6), [0.15, 0.02, 0.0]),
    ("left_hand", Some(7), [0.3, -0.02, 0.0]),
    ("tail_1", Some(0), [0.0, 0.0, -0.1]),
    ("tail_2", Some(9), [0.0, 0.02, -0.3]),
    ("tail_3", Some(10), [0.0, -0.02, -0.3]),
    ("tail_4", Some(11), [0.0, 0.0, -0.2]),
];
const HEAD: usize = 2;

fn creature() -> Model {
    let joint = |(name, parent, offset): (&str, _, [f32; 3])| Joint {
        name: name.into(),
        parent,
        rest: Transform { translation: offset.into(), ..Transform::IDENTITY },
    };
    let morph = |name: &str| Morph { name: name.into(), shared_name: name.into(), joint: HEAD, rest: 0.0 };
    let skeleton = Skeleton::new(JOINTS.map(joint).into(), ["jawOpen", "mouthSmileLeft"].map(morph).into());
    let mut model = Model::new(skeleton, Vec::new());
    model.humanoid = Humanoid::given(
        &model.skeleton,
        JOINTS.iter().zip(0..).filter_map(|(joint, index)| Some((Role::named(joint.0)?, index))),
    );
    model
}

fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 1e-5), "{found} is not {expected}");
}

#[test]
fn a_bone_mask_passes_weights_down_to_joints_and_their_morphs() {
    let model = creature();
    let mut builder = MaskBuilder::new(&model, None);
    assert!(builder.set("spine", 0.5) && builder.set("left_lower_arm", 0.0) && builder.set("jawOpen", 1.0));
    assert!(!builder.set("wing", 1.0));
    let mut expected = BoneMask::empty(model.skeleton.rest_pose().layout());
    for joint in 1..=6 {
        expected.set_joint(joint, 0.5);
    }
    expected.set(Channel::Morph(0), 1.0);
    expected.set(Channel::Morph(1), 0.5);
    assert_eq!(format!("{:?}", builder.build(0.0)), format!("{expected:?}"));
}

#[test]
fn an_ik_path_starts_at_the_top_of_the_limb_or_two_joints_up() {
    let model = creature();
    assert_eq!(ik_path(&model, None, 8).unwrap(), [5, 6, 7, 8]);
    assert_eq!(ik_path(&model, None, 12).unwrap(), [10, 11, 12]);
    assert_eq!(message(ik_path(&model, None, 1)), "joint 'spine' has no two bones above it; give 'from'");
    assert_eq!(message(ik_path(&model, Some(9), 8)), "joint 'left_hand' is not below 'tail_1'");
    assert_eq!(message(ik_path(&model, Some(8), 8)), "joint 'left_hand' is not below 'left_hand'");
}

#[test]
fn the_same_slight_bend_is_a_hinge_in_a_tail_and_a_bow_in_an_arm() {
    let model = creature();
    let arm = find_limb(&model, &[5, 6, 7, 8]).unwrap();
    assert_eq!(arm.joints, [5, 7, 8]);
    assert_near(arm.bend_direction, Vec3::NEG_Z);
    assert_near(find_limb(&model, &[9, 10, 11]).unwrap().bend_direction, Vec3::Y);
    assert_eq!(find_limb(&model, &[9, 10, 11, 12]), None);
}

#[test]
fn look_weights_accumulate_to_one_along_a_single_chain() {
    let model = creature();
    let cumulative = |joints| cumulative_look_weights(&model.skeleton, joints);
    assert_eq!(default_look_weights(&model).unwrap(), [(1, 0.1), (HEAD, 0.4)]);
    assert_eq!(cumulative(vec![(HEAD, 3.0), (1, 1.0)]).unwrap(), [(1, 0.25), (HEAD, 1.0)]);
    assert_eq!(message(cumulative(vec![(HEAD, 1.0), (9, 1.0)])), "joint 'tail_1' is not below 'head'");
    assert_eq!(message(cumulative(vec![(HEAD, 0.0)])), "'joints' needs a joint with a share above 0");
}

#[test]
fn eyes_follow_only_when_the_head_is_aimed() {
    let model = creature();
    let head = LookRig::new(&model, 1, HEAD, Vec3::Z, false);
    assert_eq!(head.aimed_eyes, [(3, Vec3::Z), (4, Vec3::Z)]);
    assert_near(head.eye_origin, Vec3::new(0.0, 0.1, 0.08));
    let spine = LookRig::new(&model, 0, 1, Vec3::X, false);
    assert_eq!((spine.aimed_eyes.len(), spine.eye_origin, spine.aim_axis), (0, Vec3::ZERO, Vec3::X));
}

#[test]
fn chains_run_to_the_joint_named_or_to_a_fork() {
    let model = creature();
    assert_eq!(wave_chain(&model, HEAD, None).unwrap(), [(HEAD, 0), (3, 1), (4, 1)]);
    assert_eq!(wave_chain(&model, 9, Some(10)).unwrap(), [(9, 0), (10, 1)]);
    assert_eq!(message(wave_chain(&model, 9, Some(HEAD))), "joint 'head' is not below 'tail_1'");
    assert_eq!(spring_joints(&model.skeleton, 9, None).unwrap(), [9, 10, 11, 12]);
    assert_eq!(spring_joints(&model.skeleton, 1, None).unwrap(), [1]);
}

#[test]
fn a_bone_ends_at_its_children_or_continues_its_parent() {
    let skeleton = creature().skeleton;
    assert_near(bone_vector(&skeleton, HEAD), Vec3::new(0.0, 0.1, 0.08));
    assert_near(bone_vector(&skeleton, 12), Vec3::new(0.0, 0.0, -0.2));
    assert!(spring_chain(&skeleton, &[12], 0.0, None).is_ok());
    assert!(message(spring_chain(&skeleton, &[12], 0.0, Some(Vec3::ZERO))).contains("'tail_4' has no length"));
}

#[test]
fn a_missing_viseme_borrows_a_similar_one_and_opens_no_wider_than_itself() {
    let shape = |morph| vec![(Drive::Morph(morph), 1.0)];
    let mut given: [Option<FaceShape>; VISEMES] = Default::default();
    given[Viseme::Aa as usize] = Some(shape(0));
    let mut found = vec![FaceShape::new(); VISEMES];
    found[Viseme::Aa as usize] = shape(1);
    found[Viseme::Ou as usize] = shape(2);
    let shapes = fill_visemes(given, found);
    assert_eq!(shapes[Viseme::Aa as usize], shape(0));
    assert_eq!(shapes[Viseme::Oh as usize], shape(2));
    assert_eq!(shapes[Viseme::Ih as usize], [(Drive::Morph(0), Viseme::Ih.openness() / Viseme::Aa.openness())]);
    assert_eq!(shapes[Viseme::Pp as usize], []);
}

#[test]
fn a_missing_picture_falls_back_to_the_mouth_at_rest() {
    let mut given: [Option<Vec<usize>>; VISEMES] = Default::default();
    given[Viseme::Ou as usize] = Some(vec![1]);
    assert_eq!(fill_pictures(&given), None);
    given[Viseme::Sil as usize] = Some(vec![0]);
    let pictures = fill_pictures(&given).unwrap();
    assert_eq!([Viseme::Oh, Viseme::Aa].map(|viseme| pictures[viseme as usize][0]), [1, 0]);
}

#[test]
fn a_smile_yields_to_speech_and_the_jaw_that_speaks_does_not() {
    let model = creature();
    let opener = vec![(Drive::Morph(0), 1.0)];
    let lips = VisemeLipSync { opener, shapes: vec![FaceShape::new(); VISEMES], ..VisemeLipSync::default() };
    let yielding = yielding_morphs(&model, &FaceMorphs::of(&model), &lips, None);
    assert!(matches!(yielding[..], [DuckedExpression::Morph(1, false)]));
    let space = CharacterSpace { model: &model, scale: 1.0 };
    assert_eq!(full_opening(&space, jaw_drive(&space, HEAD, false, None)), JAW_ANGLE);
}
