//! Motion as BVH. That format has no rest rotations and no scale, so every joint's axes are the world's at rest.

use super::bake::BakedMotion;
use glam::{EulerRot, Quat, Vec3};
use moonrig_core::rig::{Role, Skeleton, unique_names};
use std::fmt::Write;

/// A joint that moves more metres than this from its offset gets position channels.
const STILL: f32 = 2e-5;

/// One joint of the file, in the order written.
struct Bone {
    /// The skeleton's joint, or `None` for a root that is added above several.
    joint: Option<usize>,
    depth: usize,
    /// Its position from its parent at rest, in metres.
    offset: Vec3,
    /// Its position and rotation from its parent in each frame.
    frames: Vec<(Vec3, Quat)>,
}

impl Bone {
    fn slides(&self) -> bool {
        self.depth == 0 || self.frames.iter().any(|(position, _)| position.distance(self.offset) > STILL)
    }
}

/// Whether a BVH is laid out as [`write`] lays one out. An editor that saves it again has a layout of its own.
pub fn is_from_moonrig(bytes: &[u8]) -> bool {
    let text = moonrig_runtime::import::text::decode(bytes);
    let frame_time = text.lines().find_map(|line| line.strip_prefix("Frame Time: ")?.split_once('.'));
    let root_offset = format!("\tOFFSET {}", numbers(Vec3::ZERO));
    text.lines().nth(3) == Some(&root_offset) && frame_time.is_some_and(|(_, decimals)| decimals.len() == 9)
}

/// Formats a motion as BVH. Its frames must be evenly spaced.
pub fn write(motion: &BakedMotion) -> String {
    let skeleton = &motion.model.skeleton;
    let bones = bones(motion);
    let plain = |bone: &Bone| match bone.joint {
        Some(joint) => skeleton.joints()[joint]
            .name
            .replace(|letter: char| letter.is_whitespace() || letter.is_control() || "{}".contains(letter), "_"),
        None => "root".into(),
    };
    let names: Vec<String> = bones.iter().map(plain).collect();
    let mut text = "HIERARCHY\n".to_owned();
    let slides = bones.iter().map(Bone::slides).collect::<Vec<_>>();
    for (index, (bone, name)) in bones.iter().zip(unique_names(names.iter().map(|name| Some(&**name)))).enumerate() {
        let indent = "\t".repeat(bone.depth);
        let next_depth = bones.get(index + 1).map_or(0, |next| next.depth);
        // Readers differ on whether a root's position is added to its offset, and with none they agree.
        let (kind, offset) = if bone.depth == 0 { ("ROOT", Vec3::ZERO) } else { ("JOINT", bone.offset) };
        let channels = if slides[index] { "6 Xposition Yposition Zposition" } else { "3" };
        let offset = numbers(offset);
        let turns = "Zrotation Xrotation Yrotation";
        writeln!(
            text,
            "{indent}{kind} {name}\n{indent}{{\n{indent}\tOFFSET {offset}\n{indent}\tCHANNELS {channels} {turns}"
        )
        .ok();
        if next_depth <= bone.depth {
            let tip = numbers(bone.offset * 0.5);
            writeln!(text, "{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\tOFFSET {tip}\n{indent}\t}}").ok();
            text.extend((next_depth..=bone.depth).rev().map(|depth| "\t".repeat(depth) + "}\n"));
        }
    }
    let frames = motion.times.len();
    writeln!(text, "MOTION\nFrames: {frames}\nFrame Time: {:.9}", motion.duration() / (frames - 1).max(1) as f64).ok();
    for frame in 0..frames {
        let columns = bones.iter().zip(&slides).flat_map(|(bone, slides)| {
            let (position, turn) = bone.frames[frame];
            slides
                .then_some(position)
                .into_iter()
                .chain([Vec3::from(turn.to_euler(EulerRot::ZXY)).map(f32::to_degrees)])
        });
        writeln!(text, "{}", columns.map(numbers).collect::<Vec<_>>().join(" ")).ok();
    }
    text
}

fn numbers(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x:.6} {y:.6} {z:.6}")
}

/// Lists the joints to write with their depths, depth first. A humanoid gives its body alone, without the nodes that
/// hold meshes and controls.
fn joints_to_write(motion: &BakedMotion) -> Vec<(Option<usize>, usize)> {
    let skeleton = &motion.model.skeleton;
    let humanoid = &motion.model.humanoid;
    let children = |parent: Option<usize>| {
        (0..skeleton.joints().len()).filter(move |&joint| skeleton.joints()[joint].parent == parent)
    };
    let body = humanoid
        .joint(Role::HIPS)
        .and_then(|hips| humanoid.roles().try_fold(hips, |top, (_, joint)| skeleton.common_ancestor(top, joint)));
    let only = if children(None).count() == 1 { children(None).next() } else { None };
    let mut joints_to_write = Vec::new();
    let mut waiting = vec![(body.or(only), 0)];
    while let Some((joint, depth)) = waiting.pop() {
        joints_to_write.push((joint, depth));
        waiting.extend(children(joint).rev().map(|child| (Some(child), depth + 1)));
    }
    joints_to_write
}

fn bones(motion: &BakedMotion) -> Vec<Bone> {
    let skeleton: &Skeleton = &motion.model.skeleton;
    let model_to_character = motion.model_to_character;
    let parent_of =
        |joint: Option<usize>, depth: usize| if depth > 0 { skeleton.joints()[joint?].parent } else { None };
    let at_rest = |joint: Option<usize>| {
        joint.map_or(Vec3::ZERO, |joint| model_to_character.point(skeleton.rest_matrices()[joint].translation.into()))
    };
    let bone = |(joint, depth)| Bone {
        joint,
        depth,
        offset: at_rest(joint) - at_rest(parent_of(joint, depth)),
        frames: Vec::new(),
    };
    let mut bones: Vec<Bone> = joints_to_write(motion).into_iter().map(bone).collect();
    for frame in 0..motion.times.len() {
        let pose = motion.world_pose(frame);
        let matrices = skeleton.matrices(&pose, glam::Affine3A::IDENTITY);
        let posed = |joint: Option<usize>| {
            joint.map_or((Vec3::ZERO, Quat::IDENTITY), |joint| {
                let turn = skeleton.rotation_of(&pose, joint)
                    * (model_to_character.rotation * skeleton.rest_rotations()[joint]).inverse();
                (matrices[joint].translation.into(), turn.normalize())
            })
        };
        for bone in &mut bones {
            let (position, turn) = posed(bone.joint);
            let (origin, above) = posed(parent_of(bone.joint, bone.depth));
            bone.frames.push((above.inverse() * (position - origin), above.inverse() * turn));
        }
    }
    bones
}
