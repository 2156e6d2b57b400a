//! One humanoid, rewritten in the ways that exporters do, alone and in pairs. Each must move as the plain one does.

mod rig;

use crate::support::Project;
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};
use rig::Rig;
use std::f32::consts::{FRAC_PI_2, PI};

type Rewrite = fn(&mut Rig, &mut Rng);

/// The rewrites, in the order that they are applied.
const REWRITES: [(&str, Rewrite); 13] = [
    ("bone_axes", bone_axes),
    ("loose_parts", loose_parts),
    ("flat", flat),
    ("mirrored_bone", mirrored_bone),
    ("uneven_scale", uneven_scale),
    ("posed_rest", posed_rest),
    ("centred_rest", centred_rest),
    ("mirrored_whole", mirrored_whole),
    ("facing", facing),
    ("origin", origin),
    ("extra_roots", extra_roots),
    ("units", units),
    ("up_axis", up_axis),
];

fn between(random: &mut Rng, least: f32, most: f32) -> f32 {
    least + (most - least) * random.f32()
}

fn any_turn(random: &mut Rng) -> Quat {
    Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| between(random, -2.0, 2.0))))
}

fn bone_axes(rig: &mut Rig, random: &mut Rng) {
    let turns: Vec<Quat> = rig.names.iter().map(|_| any_turn(random)).collect();
    rig.reframe(|joint| Affine3A::from_quat(turns[joint]), |_| ());
}

/// Hangs parts outside the body, as Rigify's deform bones and IK feet are exported.
fn loose_parts(rig: &mut Rig, random: &mut Rng) {
    let parts =
        ["UpLeg", "Foot", "Shoulder", "Arm", "Hand", "Pouch", "Neck"].into_iter().filter(|_| random.u8(..4) > 0);
    let parts: Vec<&str> = parts.collect();
    let is_loose = |name: &str| parts.contains(&name.trim_start_matches("Left").trim_start_matches("Right"));
    let loose: Vec<usize> = (0..rig.names.len()).filter(|&joint| is_loose(&rig.names[joint])).collect();
    rig.reframe(|_| Affine3A::IDENTITY, |parents| loose.iter().for_each(|&joint| parents[joint] = Some(0)));
}

/// Every bone of the body hangs from the root.
fn flat(rig: &mut Rig, _: &mut Rng) {
    let flattened: Vec<usize> = (1..rig.names.len()).filter(|&joint| !rig.names[joint].starts_with("Braid")).collect();
    rig.reframe(|_| Affine3A::IDENTITY, |parents| flattened.iter().for_each(|&joint| parents[joint] = Some(0)));
}

fn mirrored_bone(rig: &mut Rig, random: &mut Rng) {
    let top = rig.find(random.choice(["RightShoulder", "RightArm", "Spine1", "LeftUpLeg", "Head", "Hips"]).unwrap());
    let flip = Affine3A::from_scale(
        random.choice([Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -1.0), Vec3::NEG_ONE]).unwrap(),
    );
    let before = rig.clone();
    rig.reframe(|joint| if before.is_below(joint, top) { flip } else { Affine3A::IDENTITY }, |_| ());
}

/// A bone is stretched, and all below it are moved back to where they were before the skin is bound.
fn uneven_scale(rig: &mut Rig, random: &mut Rng) {
    let top = rig.find(random.choice(["Spine2", "Spine", "RightArm", "Hips"]).unwrap());
    let (before, scale) = (rig.worlds(0), Vec3::new(between(random, 1.2, 1.4), 1.0, between(random, 0.8, 1.15)));
    rig.poses.iter_mut().for_each(|pose| pose[top] *= Affine3A::from_scale(scale));
    for (joint, world) in before.iter().enumerate().skip(top + 1) {
        let wanted = rig.world(0, rig.parents[joint]).inverse().transform_point3a(world.translation);
        let shift = wanted - rig.poses[0][joint].translation;
        rig.poses.iter_mut().for_each(|pose| pose[joint].translation += shift);
    }
    rig.bound = rig.worlds(0);
}

/// Moves the body, and not the root, in the rest pose alone.
fn move_rest(rig: &mut Rig, by: Affine3A) {
    let root = rig.world(0, Some(0));
    for joint in (0..rig.names.len()).filter(|&joint| rig.parents[joint] == Some(0)) {
        rig.poses[0][joint] = root.inverse() * by * root * rig.poses[0][joint];
    }
}

fn posed_rest(rig: &mut Rig, random: &mut Rng) {
    rig.poses[0] = rig.poses[random.usize(5..12)].clone();
    move_rest(rig, Affine3A::from_rotation_y(between(random, -1.5, 1.5)));
}

fn centred_rest(rig: &mut Rig, random: &mut Rng) {
    move_rest(rig, Affine3A::from_translation(Vec3::Y * between(random, -1.0, -0.5)));
}

fn mirrored_whole(rig: &mut Rig, _: &mut Rng) {
    rig.transform_all(Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
}

fn facing(rig: &mut Rig, random: &mut Rng) {
    rig.transform_all(Affine3A::from_rotation_y(random.choice([FRAC_PI_2, PI, -FRAC_PI_2]).unwrap()));
}

fn origin(rig: &mut Rig, random: &mut Rng) {
    let height = between(random, 0.4, 1.0) * random.choice([1.0, -1.0]).unwrap();
    rig.transform_all(Affine3A::from_translation(Vec3::new(
        between(random, 2.0, 5.0),
        height,
        between(random, -3.0, 3.0),
    )));
}

/// A scene and an armature above the rig, each turned and scaled, and a camera beside it.
fn extra_roots(rig: &mut Rig, random: &mut Rng) {
    let scene = rig.names.len();
    for (name, scale) in [("Scene", 0.01), ("Armature", 2.5), ("Camera", 1.0)] {
        let matrix =
            Affine3A::from_scale_rotation_translation(Vec3::splat(scale), any_turn(random), Vec3::splat(random.f32()));
        rig.names.push(name.into());
        rig.parents.push(None);
        rig.bound.push(matrix);
        rig.poses.iter_mut().for_each(|pose| pose.push(matrix));
    }
    rig.reframe(|_| Affine3A::IDENTITY, |parents| (parents[scene + 1], parents[0]) = (Some(scene), Some(scene + 1)));
}

fn units(rig: &mut Rig, random: &mut Rng) {
    let unit = random.choice([100.0, 39.37, 0.01]).unwrap();
    rig.transform_all(Affine3A::from_scale(Vec3::splat(unit)));
    rig.reframe(|_| Affine3A::from_scale(Vec3::splat(1.0 / unit)), |_| ());
}

fn up_axis(rig: &mut Rig, random: &mut Rng) {
    let up = random.choice([Vec3::Z, Vec3::Z, Vec3::NEG_Z, Vec3::X]).unwrap();
    rig.transform_all(Affine3A::from_quat(Quat::from_rotation_arc(Vec3::Y, up)));
}

/// `MOONRIG_FUZZ=20` tries twenty seeds.
#[test]
fn every_rewrite_and_every_pair_of_them_moves_as_the_plain_rig_does() {
    for seed in 0..std::env::var("MOONRIG_FUZZ").map_or(1, |seeds| seeds.parse().unwrap()) {
        let (project, mut random, mut names) = (Project::new(), Rng::with_seed(seed), Vec::new());
        let write = |name: &str, rig: &Rig| {
            project
                .write(&format!("{name}.gltf"), rig.to_gltf(true))
                .write(&format!("{name}.bare.gltf"), rig.to_gltf(false));
        };
        write("plain", &Rig::plain());
        for first in 0..REWRITES.len() {
            for second in first..REWRITES.len() {
                let (mut rig, mut chosen) = (Rig::plain(), vec![first, second]);
                chosen.dedup();
                chosen.iter().for_each(|&index| REWRITES[index].1(&mut rig, &mut random));
                let name = chosen.iter().map(|&index| REWRITES[index].0).collect::<Vec<_>>().join("+");
                write(&name, &rig);
                names.push(format!("{name:?}"));
            }
        }
        project.write("names.lua", format!("return {{ {} }}", names.join(", ")));
        let ran = project.write("sweep_test.lua", include_str!("sweep.lua")).run(&["test", "sweep_test.lua"]);
        let complaints: Vec<&str> = ran.out.lines().filter(|line| !line.starts_with("ok")).collect();
        assert!(ran.out.contains("91 passed, 0 failed"), "seed {seed}:\n{}\n{}", complaints.join("\n"), ran.err);
    }
}
