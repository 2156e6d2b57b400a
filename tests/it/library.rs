//! The crate's public names, as another program calls them.

use crate::support::{Project, point, repository, script};
use moonrig::{Param, Scene};

const BODY: &str = "local hero = mr.character('hero', { params = { speed = 0 }, yaw = 30 })
    hero:layer('body', { blend = 'speed', points = { { at = 0, clip = 'idle' }, { at = 1, clip = 'walk' } } })
    hero:spring('hair', { from = 'hair_1' })";

#[test]
fn it_takes_the_same_ticks_as_a_trace() {
    let project = Project::new();
    let trace = project
        .write("a.lua", script(&format!("{BODY} hero.params.speed = 0.5 hero.velocity = mr.vec3(1, 0, 0)")))
        .trace("a.lua", 0.5);
    let (mut scene, mut matrices) =
        (Scene::open(project.write("b.lua", script(BODY)).path("b.lua")).unwrap(), Vec::new());
    scene.set_param("hero", "speed", Param::Number(0.5)).and(scene.set_velocity("hero", [1.0, 0.0, 0.0])).unwrap();
    for line in trace {
        scene.step().unwrap();
        let hero = scene.character("hero").unwrap();
        hero.world_matrices(&mut matrices);
        for (name, &[.., x, y, z, _]) in hero.joint_names().zip(&matrices) {
            assert_eq!(point(&line["characters"]["hero"]["joints"][name]).as_vec3(), glam::vec3(x, y, z), "{name}");
        }
    }
}

#[test]
fn a_scene_can_be_kept_in_a_thread_local_until_its_thread_ends() {
    thread_local!(static KEPT: std::cell::RefCell<Option<Scene>> = const { std::cell::RefCell::new(None) });
    let project = Project::new();
    let path = project.write("a.lua", script(BODY)).path("a.lua");
    let game = std::thread::spawn(move || {
        let mut scene = Scene::open(path).unwrap();
        scene.step().unwrap();
        KEPT.replace(Some(scene)).is_none()
    });
    assert!(game.join().unwrap());
}

#[test]
fn its_matrices_are_for_the_skeleton_as_the_file_has_it() {
    for (file, joint, parent, handedness) in [
        ("rigify_deform_bones.glb", "left_upper_leg", "rig", 1.0),
        ("shoulder_mirrored.glb", "right_hand", "RightForeArm", -1.0),
    ] {
        let (project, model) = (Project::new(), repository().join("tests/lua/fixtures/rigs").join(file));
        let body = format!("mr.character('hero', {{ model = {model:?}, clips = mr.bundled }}):play('walk')");
        let mut scene = Scene::open(project.write("a.lua", script(&body)).path("a.lua")).unwrap();
        scene.step().unwrap();
        let (hero, mut worlds, mut locals) = (scene.character("hero").unwrap(), Vec::new(), Vec::new());
        hero.world_matrices(&mut worlds);
        hero.local_matrices(&mut locals);
        let (joint, parent) = (hero.joint_index(joint).unwrap(), hero.joint_index(parent).unwrap());
        let [world, local, above] =
            [worlds[joint], locals[joint], worlds[parent]].map(|own| glam::Mat4::from_cols_array(&own));
        assert_eq!(hero.joint_parents().nth(joint), Some(Some(parent)));
        assert!((above * local).abs_diff_eq(world, 1e-4) && world.determinant() * handedness > 0.0, "{file}: {world}");
    }
}

#[test]
fn mistakes_are_errors_and_a_bad_save_leaves_it_running() {
    let project = Project::new();
    let mut scene = Scene::open(project.write("a.lua", script(BODY)).path("a.lua")).unwrap();
    assert!(
        scene.set_param("hero", "sped", Param::Number(1.0)).unwrap_err().message().contains("did you mean 'speed'?")
    );
    let mut stopped = moonrig::Options::default();
    stopped.rate = 0.0;
    assert!(
        scene.place("hero", [f64::NAN; 3], 0.0).is_err() && Scene::open_with(project.path("a.lua"), &stopped).is_err()
    );
    scene.place("hero", [1.0, 0.0, 2.0], 90.0).and(scene.step()).unwrap();
    project.write("a.lua", script("mr.character('hero'):play('wlak')"));
    assert!(scene.has_changed() && scene.reload().unwrap_err().line() == Some(2) && !scene.has_changed());
    project.write("a.lua", script(&format!("{BODY} print('again')")));
    scene.reload().unwrap();
    assert_eq!((scene.take_messages(), scene.time()), (vec!["again".to_owned()], 2.0 * scene.dt()));
    assert_eq!(scene.character("hero").unwrap().position(), [1.0, 0.0, 2.0]);
}

#[test]
fn what_a_host_writes_replays_in_a_command() {
    let project = Project::new();
    let body = BODY.replace("speed = 0 }", "speed = 0, go = mr.trigger {} }")
        + " function mr.update() if mr.input.down('w') then hero.yaw = hero.yaw + mr.input.value('left_x') end end";
    let mut scene = Scene::open(project.write("a.lua", script(&body)).path("a.lua")).unwrap();
    let (mut matrices, mut heads) = (Vec::new(), Vec::new());
    for tick in 0..30 {
        let time = scene.time();
        scene.set_param("hero", "speed", Param::Number(time.sin())).and(scene.set_key("w", tick % 7 < 4)).unwrap();
        scene.set_axis("left_x", time.cos()).and(scene.set_velocity("hero", [time, 0.0, 1.0 / 3.0])).unwrap();
        if tick % 10 == 5 {
            scene.place("hero", [time, 0.0, -0.1], 45.1).and(scene.fire("hero", "go")).unwrap();
        }
        scene.step().unwrap();
        let hero = scene.character("hero").unwrap();
        hero.world_matrices(&mut matrices);
        heads.push(glam::Vec3::from_slice(&matrices[hero.joint_index("hair_2").unwrap()][12..]));
    }
    let trace = project.write("game.rec", scene.recording().unwrap()).done("trace a.lua --input game.rec").out;
    let head = |line| {
        point(&serde_json::from_str::<serde_json::Value>(line).unwrap()["characters"]["hero"]["joints"]["hair_2"])
    };
    assert_eq!(trace.lines().map(|line| head(line).as_vec3()).collect::<Vec<_>>(), heads);
}
