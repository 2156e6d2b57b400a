//! Springs and vertex effects across reloads, and the springs of other people's files.

use crate::environment::SceneSource;
use crate::testing::shared;
use crate::view::Frame;
use glam::{Affine3A, Vec3};
use moonrig_core::error::Result;
use moonrig_core::modifier::Displacement;
use moonrig_core::rig::{ColliderShape, Model};
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use std::collections::HashMap;

struct Project {
    folder: tempfile::TempDir,
    sim: Sim,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sim = SceneSource::new(&folder.path().join("hero.lua")).open_empty(&Recording::new(60.0, 0)).unwrap();
        Self { folder, sim }
    }

    fn write(&mut self, name: &str, text: &str) -> &mut Self {
        std::fs::write(self.folder.path().join(name), text).unwrap();
        self
    }

    fn save(&mut self, body: &str) -> Result<()> {
        self.write("hero.lua", &format!("local mr = require 'moonrig'\n{body}")).sim.reload(&[], true)
    }

    fn run(&mut self, ticks: usize) -> &mut Self {
        for _ in 0..ticks {
            self.sim.step(&[]);
        }
        self
    }

    fn joint_position(&self, character: &str, joint: &str) -> Vec3 {
        let character = &self.sim.scene().characters[character];
        character.joint(character.model().joint(joint).unwrap()).translation.into()
    }

    fn effect(&self) -> Option<Box<Displacement>> {
        Frame::of(&self.sim.scene()).instances[0].look.effect.clone()
    }
}

#[test]
fn a_swing_goes_on_through_a_reload() {
    let source = |damping| {
        format!(
            "local hero = mr.character('hero', {{ velocity = mr.vec3(0, 0, 3) }})
            hero:layer('body', {{ clip = 'run' }})
            hero:jiggle('belly', {{ joint = 'spine' }})
            hero:spring('tail', {{ from = 'hair_1', to = 'hair_4', gravity = 5, damping = {damping} }})"
        )
    };
    let mut steady = Project::new();
    let mut edited = Project::new();
    steady.save(&source(0.3)).unwrap();
    edited.save(&source(0.3)).unwrap();
    edited.run(40).save(&source(0.301)).unwrap();
    steady.run(41);
    for _ in 0..40 {
        let apart =
            steady.run(1).joint_position("hero", "hair_5").distance(edited.run(1).joint_position("hero", "hair_5"));
        assert!(apart < 1e-3, "{apart}");
    }
}

#[test_with::path(../shared)]
#[test]
fn a_vrm_swings_by_itself_after_other_modifiers_unless_told_not_to() {
    let file = shared("corpus/vrm/Godette_vrm_v4.vrm");
    let mut project = Project::new();
    let source = format!(
        "for name, springs in pairs {{ on = true, off = false }} do
          local hero = mr.character(name, {{ model = {file:?}, springs = springs }})
          hero:modifier('shake', {{ apply = function(pose) pose:rotate('head', 'y', 40 * math.sin(9 * mr.time())) end }})
        end"
    );
    project.save(&source).unwrap();
    let scene = project.run(20).sim.scene();
    let on = &scene.characters["on"];
    let off = &scene.characters["off"];
    let apart = |joint| on.joint(joint).translation.distance(off.joint(joint).translation);
    let most = (0..on.model().skeleton.joints().len()).map(apart).fold(0.0, f32::max);
    assert!((0.005..0.5).contains(&most), "{most}");
    assert_eq!(apart(on.model().joint("left_hand").unwrap()), 0.0);
}

/// One frame of the pseudocode in the specification of `VRMC_springBone`, in world space, for a character that is not
/// animated. `tails` holds each joint's tail in the frame before and in the last. Returns where every joint ends up.
fn reference_frame(model: &Model, root: Affine3A, tails: &mut HashMap<usize, [Vec3; 2]>) -> Vec<Affine3A> {
    let skeleton = &model.skeleton;
    let avatar = &model.avatar;
    let mut pose = skeleton.rest_pose().clone();
    for chain in &avatar.springs {
        for (index, spring) in chain.joints.iter().enumerate() {
            let child = chain.joints.get(index + 1).map(|next| skeleton.joints()[next.joint].rest.translation);
            let Some(child) = child.or(chain.tail) else { continue };
            let world = skeleton.matrices(&pose, root);
            let head = Vec3::from(world[spring.joint].translation);
            let bone = world[spring.joint].transform_vector3(child);
            let held = |tail: Vec3| head + (tail - head).normalize() * bone.length();
            let [previous, current] = *tails.entry(spring.joint).or_insert([head + bone; 2]);
            let force = bone.normalize() * spring.stiffness + spring.gravity;
            let mut next = held(current + (current - previous) * (1.0 - spring.drag) + force / 60.0);
            for collider in chain.colliders.iter().map(|&index| avatar.colliders[index]) {
                let frame = world[collider.joint];
                let (direction, distance) = match collider.shape {
                    ColliderShape::Plane { point, normal } => {
                        let normal = frame.transform_vector3(normal).normalize();
                        (normal, (next - frame.transform_point3(point)).dot(normal) - spring.radius)
                    }
                    ColliderShape::Capsule { ends: [centre, _], radius, inside } => {
                        let delta = next - frame.transform_point3(centre);
                        let sign = if inside { -1.0 } else { 1.0 };
                        (sign * delta.normalize(), sign * (delta.length() - radius) - spring.radius)
                    }
                };
                if distance < 0.0 {
                    next = held(next - direction * distance);
                }
            }
            tails.insert(spring.joint, [current, next]);
            let to = world[spring.joint].inverse().transform_point3(next).normalize();
            let turn = moonrig_core::math::shortest_arc(child.normalize().into(), to.into());
            pose.set_rotation(spring.joint, pose.rotation(spring.joint) * turn);
        }
    }
    skeleton.matrices(&pose, root)
}

#[test_with::path(../shared)]
#[test]
fn a_files_springs_and_colliders_match_the_specifications_algorithm() {
    let scenes = ["sphere", "inside", "plane"].map(|name| format!("springbone/{name}-collider.gltf"));
    for name in scenes.iter().map(String::as_str).chain(["Godette_vrm_v4.vrm"]) {
        let file = shared(&format!("corpus/vrm/{name}"));
        let mut project = Project::new();
        let source = format!(
            "local hero = mr.character('hero', {{ model = {file:?} }})
            function mr.update()
              local time = math.max(mr.time() - 2, 0)
              hero.velocity, hero.yaw = mr.vec3(math.sin(4 * time), math.sin(7 * time), 0) * 2, 60 * math.sin(time) ^ 2
            end"
        );
        project.save(&source).unwrap();
        let mut tails = HashMap::new();
        let mut swing = 0.0f32;
        for tick in 0..300 {
            let hero = project.run(1).sim.scene().characters["hero"].clone();
            let root = hero.current_root().matrix();
            let wanted = reference_frame(hero.model(), root, &mut tails);
            // The reference starts with a fall, which is over by then.
            for (joint, wanted) in wanted.iter().enumerate().skip_while(|_| tick < 120) {
                assert!(hero.joint(joint).abs_diff_eq(*wanted, 2e-3), "{name}: joint {joint} in tick {tick}");
                let unswung = root * hero.model().skeleton.rest_matrices()[joint];
                swing = swing.max(unswung.translation.distance(wanted.translation));
            }
        }
        assert!(swing > 0.01, "{name}: {swing}");
    }
}

const LIFT: &str = "// fn before_skinning /*\nfn after_skinning(vertex: Vertex) -> vec3f {\n  return vertex.position + uniforms.by;\n}";
const LIFTED: &str = "local hero = mr.character('hero', { params = { a = 2 } })
    hero:effect('lift', { file = 'lift.wgsl', uniforms = { by = { 0, '2 * a', mr.time }, also = 7 } })";

#[test]
fn an_effect_shows_its_uniforms_and_the_scenes_time_between_ticks() {
    let mut project = Project::new();
    project.write("lift.wgsl", LIFT).save(LIFTED).unwrap();
    let earlier = Frame::of(&project.run(30).sim.scene());
    let between = Frame::of(&project.run(1).sim.scene()).since(&earlier, 0.5);
    let effect = between.instances[0].look.effect.clone().unwrap();
    assert_eq!(effect.uniforms[..3], [7.0, 0.0, 4.0]);
    assert!((f64::from(effect.time) - between.time).abs() < 1e-6);
    assert!((effect.time - effect.uniforms[3] - 1.0 / 60.0).abs() < 1e-6);
    project.save(&format!("{LIFTED}\nhero:mute('lift')")).unwrap();
    assert_eq!(project.run(1).effect(), None);
}

#[test]
fn a_bad_effect_names_its_line_and_leaves_the_last_good_one() {
    let mut project = Project::new();
    project.write("lift.wgsl", LIFT).save(LIFTED).unwrap();
    for (text, line, cause) in [
        (LIFT.replace(".by", ".buy"), 3, "buy"),
        (LIFT.replace("Vertex)", "vec3f)").replace("vertex.position", "vertex"), 2, "must define `fn after_skinning"),
        (format!("/* /* */ {LIFT} */ */"), 1, "an effect must define"),
        (format!("{LIFT}\n@group(0) @binding(9) var<uniform> mine: f32;"), 5, "can't declare bindings"),
    ] {
        let error = project.write("lift.wgsl", &text).save(LIFTED).unwrap_err();
        assert!(error.file().unwrap().ends_with("lift.wgsl") && error.message().contains(cause), "{error}");
        assert_eq!(error.line(), Some(line), "{error}");
        assert_eq!(project.run(1).effect().unwrap().program.text, LIFT);
    }
    project.write("lift.wgsl", &LIFT.replace('+', "-")).save(LIFTED).unwrap();
    assert!(project.run(1).effect().unwrap().program.text.contains("- uniforms"));
    for (source, cause) in [
        (LIFTED.replace("also", "target"), "WGSL can't take 'target'"),
        (LIFTED.replace("lift.wgsl", "gone.wgsl"), "no such file"),
        (format!("{LIFTED}\nhero:effect('more', {{ file = 'lift.wgsl' }})"), "has the effect 'lift' already"),
    ] {
        let error = project.save(&source).unwrap_err();
        assert!(error.file().unwrap().ends_with("hero.lua") && error.message().contains(cause), "{error}");
    }
}

#[test]
fn planted_feet_and_a_warp_go_on_through_a_reload() {
    let source = |lift| {
        format!(
            "local hero = mr.character('hero', {{ root_motion = true, params = {{ pull = 1 }} }})
            hero:play('attack_3', {{ loop = false }})
            hero:feet('feet', {{ lift = {lift} }})
            hero:warp {{ position = mr.vec3(0.5, 0, 1), weight = 'pull' }}"
        )
    };
    let mut steady = Project::new();
    let mut edited = Project::new();
    steady.save(&source(0.05)).unwrap();
    edited.save(&source(0.05)).unwrap();
    edited.run(15).save(&source(0.0501)).unwrap();
    steady.run(16);
    for _ in 0..90 {
        let apart = steady
            .run(1)
            .joint_position("hero", "left_foot")
            .distance(edited.run(1).joint_position("hero", "left_foot"));
        assert!(apart < 1e-3, "{apart}");
    }
    assert!(edited.sim.scene().characters["hero"].movement.position.distance(glam::DVec3::new(0.5, 0.0, 1.0)) < 1e-3);
}

#[test]
fn an_endless_loop_and_a_missing_uniform_are_refused_on_their_lines() {
    for (body, words) in [
        ("loop { loop { break; } }", "no way out"),
        ("/* uniforms.a\n*/ let b = uniforms.sway.x;", "no uniform 'sway'"),
    ] {
        let text =
            format!("fn after_skinning(vertex: Vertex) -> vec3f {{ // uniforms.c\n{body}\nreturn vertex.position; }}");
        let error = Project::new().write("e.wgsl", &text).save("mr.character('a'):effect('e', { file = 'e.wgsl' })");
        let error = error.unwrap_err();
        assert!(error.to_string().contains(words) && error.line() == Some(1 + body.lines().count() as u32), "{error}");
    }
}

#[test]
fn a_flat_face_shows_one_picture_at_a_time() {
    let mut project = Project::new();
    image::RgbaImage::new(4, 2).save(project.folder.path().join("a.png")).unwrap();
    let source = "local shapes = {}
        for index, name in ipairs { 'face', 'shut', 'wide', 'round' } do
          shapes[index] = { shape = 'picture', file = 'a.png', width = 1, name = name }
        end
        local hero = mr.character('hero', { model = mr.model { joints = { { name = 'head' } }, shapes = shapes } })
        hero:lipsync('mouth', { mode = 'visemes', pictures = { sil = 'shut', aa = 'wide', ou = 'round' } })
        hero:say { cues = { { 0.2, 0.4, 'E' }, { 0.4, 0.43, 'PP' }, { 0.43, 0.7, 'oh' } } }";
    project.save(source).unwrap();
    let shown = |project: &mut Project| {
        let look = Frame::of(&project.run(1).sim.scene()).instances[0].look.clone();
        (0..4).filter(|part| !look.hides(*part)).collect::<Vec<_>>()
    };
    let mut seen: Vec<Vec<usize>> = (0..60).map(|_| shown(&mut project)).collect();
    seen.dedup();
    assert_eq!(seen, [[0, 1], [0, 2], [0, 1], [0, 3], [0, 1]]);
}

#[test]
fn a_correction_reaches_the_line_that_is_being_said() {
    let mut project = Project::new();
    let source = "local hero = mr.character('hero') hero:lipsync('mouth', { mode = 'visemes' }) hero:say('a.ogg', { text = 'Ah, ah, ah.' })";
    project.save(source).unwrap();
    assert!(project.run(10).write("a.cues", "moonrig cues 1\n0.3 0.6 FF").sim.has_changed());
    project.save(source).unwrap();
    let hero = &project.run(18).sim.scene().characters["hero"];
    assert!(hero.pose.morph(hero.model().morphs("viseme_FF").unwrap()[0]) > 0.99);
}
