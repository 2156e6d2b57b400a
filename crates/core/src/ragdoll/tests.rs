//! Ragdolls on a made-up humanoid, with no script: falls on a host's terrain, and checkpoints.

use super::*;
use crate::expr::{Formula, Params};
use crate::graph::{ClipLibrary, EventKind};
use crate::ground::Ground;
use crate::ground::tests::{Hillside, Meshes, Nonsense, with_block};
use crate::math::Transform;
use crate::modifier::ModifierInstance;
use crate::rig::{Joint, Model, Skeleton};
use crate::scene::Character;
use std::sync::Arc;

/// Runs one tick in which every character's clips hold the rest pose.
fn tick(scene: &mut Scene) {
    scene.tick += 1;
    for character in scene.characters.values_mut() {
        character.events.clear();
        character.pose = character.model().skeleton.rest_pose().clone();
        character.modifiers[0].weight = 1.0;
    }
    let count = scene.characters.len();
    step(scene, 0..count);
}

/// A humanoid in the T-pose, 1.7 m tall, with no mesh.
fn humanoid() -> Model {
    let mut joints: Vec<Joint> = Vec::new();
    let mut add_chain = |mut parent: Option<usize>, prefix: &str, side: f32, chain: &[(&str, [f32; 3])]| {
        for (name, [x, y, z]) in chain {
            let rest = Transform { translation: Vec3::new(x * side, *y, *z), ..Transform::IDENTITY };
            joints.push(Joint { name: format!("{prefix}{name}"), parent, rest });
            parent = Some(joints.len() - 1);
        }
    };
    let up = |y| [0.0, y, 0.0];
    let trunk = [("Hips", up(0.95)), ("Spine", up(0.1)), ("Chest", up(0.15)), ("Neck", up(0.25)), ("Head", up(0.1))];
    add_chain(None, "", 1.0, &trunk);
    for (prefix, side) in [("Left", 1.0), ("Right", -1.0)] {
        let leg = [
            ("UpperLeg", [0.1, -0.03, 0.0]),
            ("LowerLeg", up(-0.42)),
            ("Foot", up(-0.42)),
            ("Toes", [0.0, -0.06, 0.12]),
        ];
        let arm = [("UpperArm", [0.2, 0.2, 0.0]), ("LowerArm", [0.28, 0.0, 0.0]), ("Hand", [0.25, 0.0, 0.0])];
        add_chain(Some(0), prefix, side, &leg);
        add_chain(Some(2), prefix, side, &arm);
    }
    Model::new(Skeleton::new(joints, Vec::new()), Vec::new()).measured()
}

/// Declares a scene as a script would, with a ragdoll standing at each position.
pub(crate) fn declare(ground: Ground, rate: f64, positions: &[Vec3]) -> Scene {
    let mut scene = Scene::new(rate, 0);
    scene.ground = Arc::new(ground);
    let library = Arc::new(ClipLibrary { model: Arc::new(humanoid()), root: None, entries: Default::default() });
    for (index, position) in positions.iter().enumerate() {
        let name = format!("body{index}").into();
        let mut character = Character::new(name, library.clone(), Params::new([].into()), 1.0, scene.ground.clone());
        character.movement.position = position.as_dvec3();
        let modifier = character.add_modifier(ModifierInstance::scripted("body".into(), Formula::of(1.0))).unwrap();
        let def = RagdollDef::new(&library.model, 1.0, 70.0).unwrap();
        character.ragdoll = Some(Box::new(Ragdoll::new(def, modifier)));
        scene.add(character).unwrap();
    }
    scene
}

fn ragdoll(scene: &mut Scene, index: usize) -> &mut Ragdoll {
    scene.characters[index].ragdoll.as_mut().unwrap()
}

/// Knocks every character over with a blow to the chest, in newton seconds.
fn topple(scene: &mut Scene, impulse: Vec3) {
    tick(scene);
    for index in 0..scene.characters.len() {
        let ragdoll = ragdoll(scene, index);
        ragdoll.hit(ragdoll.def.find("chest").unwrap(), impulse);
    }
}

/// Runs that many ticks, and returns the surfaces that the first character crashed into.
fn crashes_during(scene: &mut Scene, ticks: usize) -> Vec<String> {
    let mut surfaces = Vec::new();
    for _ in 0..ticks {
        tick(scene);
        for event in &scene.characters[0].events {
            if let EventKind::Crash { surface, .. } = &event.kind {
                surfaces.push(surface.to_string());
            }
        }
    }
    surfaces
}

/// Prints every body and event. Floats print with all their digits, so equal text means equal bits.
fn trace(scene: &Scene) -> String {
    let state = |character: &Character| {
        let ragdoll = character.ragdoll.as_ref().unwrap();
        format!("{:?} {:?} {:?} {}", ragdoll.bodies, character.events, character.movement.position, ragdoll.is_asleep)
    };
    scene.characters.values().map(state).collect()
}

/// Restores `checkpoint` into a scene that has been declared anew, as a reload does.
fn restore(mut scene: Scene, checkpoint: &Scene) -> Scene {
    scene.tick = checkpoint.tick;
    scene.restore(checkpoint, &Default::default());
    scene
}

/// Takes a checkpoint every few ticks of a fall, and checks that each goes on exactly as the original did.
fn assert_checkpoints_repeat(declare: impl Fn() -> Scene, ticks: usize) {
    const INTERVAL: usize = 7;
    const FOLLOWED_FOR: usize = 10;
    let mut scene = declare();
    topple(&mut scene, Vec3::new(120.0, 0.0, 60.0));
    let (mut checkpoints, mut traces) = (Vec::new(), Vec::new());
    for index in 0..ticks {
        if index % INTERVAL == 0 {
            checkpoints.push((index, scene.snapshot()));
        }
        tick(&mut scene);
        traces.push(trace(&scene));
    }
    for (start, checkpoint) in &checkpoints {
        let mut restored = restore(declare(), checkpoint);
        for (index, expected) in traces.iter().enumerate().skip(*start).take(FOLLOWED_FOR) {
            tick(&mut restored);
            assert!(trace(&restored) == *expected, "the checkpoint of tick {start} differs in tick {index}");
        }
    }
}

#[test]
fn a_checkpoint_in_mid_fall_gives_the_same_ticks() {
    let ground = || with_block(Ground::default(), Vec3::new(1.0, 0.3, 1.0), Vec3::new(1.2, 0.0, 0.5));
    assert_checkpoints_repeat(|| declare(ground(), 50.0, &[Vec3::ZERO]), 150);
}

#[test]
fn a_checkpoint_of_a_pile_on_a_terrain_gives_the_same_ticks() {
    let hill = Hillside::ground(-3.0, 0.2, 0.0);
    let positions = [Vec3::new(0.0, -3.0, 0.0), Vec3::new(0.3, -2.5, 0.4), Vec3::new(0.1, -1.0, 0.2)];
    assert_checkpoints_repeat(|| declare(hill.emptied(), 144.0, &positions), 250);
}

#[test]
fn a_body_comes_to_rest_on_a_terrain_below_the_origin() {
    let mut scene = declare(Hillside::ground(-20.0, 0.25, 0.0), 60.0, &[Vec3::new(0.0, -12.0, 0.0)]);
    topple(&mut scene, Vec3::Z * 200.0);
    let crashes = crashes_during(&mut scene, 330);
    assert!(!crashes.is_empty() && crashes.iter().all(|surface| surface == "grass"), "{crashes:?}");
    let position = scene.characters[0].movement.position;
    assert!(position.z > 3.0 && (position.y - (0.25 * position.x - 20.0)).abs() < 1e-3, "{position}");
    let ragdoll = ragdoll(&mut scene, 0);
    assert!(ragdoll.is_asleep);
    for (part, body) in ragdoll.def.parts.iter().zip(&ragdoll.bodies) {
        let height = body.center.y - (0.25 * body.center.x - 20.0);
        assert!((0.8 * part.radius..0.4).contains(&height), "{} is {height} m up", part.name);
    }
}

#[test]
fn a_body_falls_through_a_hole_in_a_terrain() {
    let mut scene = declare(Hillside::ground(0.0, 0.0, 4.0), 60.0, &[Vec3::ZERO]);
    topple(&mut scene, Vec3::NEG_Y * 150.0);
    assert_eq!(crashes_during(&mut scene, 60), [""; 0]);
    assert!(scene.characters[0].movement.position.y < -5.0);
}

#[test]
fn a_wall_of_a_terrain_stops_a_body() {
    for thickness in [0.02, 3.0] {
        let base = Vec3::new(0.0, 0.0, 1.0 + thickness / 2.0);
        let walled = with_block(Ground::default(), Vec3::new(10.0, 8.0, thickness), base);
        let mut scene = declare(Ground::on(Arc::new(Meshes(walled))), 60.0, &[Vec3::ZERO]);
        topple(&mut scene, Vec3::Z * 400.0);
        assert_eq!(crashes_during(&mut scene, 60)[0], "stone");
        assert!(ragdoll(&mut scene, 0).bodies.iter().all(|body| body.center.z < 1.0 && body.center.y > 0.0));
    }
}

#[test]
fn a_body_falls_and_gets_up_on_a_terrain_that_answers_nonsense() {
    let mut scene = declare(Ground::on(Arc::new(Nonsense::default())), 60.0, &[Vec3::ZERO]);
    topple(&mut scene, Vec3::Z * 150.0);
    crashes_during(&mut scene, 30);
    ragdoll(&mut scene, 0).recover(0.2);
    crashes_during(&mut scene, 30);
    assert!(scene.characters[0].movement.position.is_finite());
    assert_eq!(ragdoll(&mut scene, 0).state(), "animated");
}
