//! The runtime as a game links it: files from memory, its own terrain, handles, recordings and checkpoints.

use moonrig_runtime::{ErrorKind, Host, Memory, Options, Param, Reason, Role, Scene, Terrain, TerrainHit};
use std::sync::Arc;

const HEAD: &str = "local mr = require 'moonrig' ";
const WALKER: &str = "
    local hero = mr.character('hero', {
        model = '../art/Hero.glb', grounded = true, params = { speed = 0, jab = mr.trigger {} },
    })
    hero:layer('body', {
        entry = 'idle',
        states = { idle = { clip = 'idle' }, walk = { clip = 'walk' } },
        transitions = {
            { from = 'idle', to = 'walk', when = 'speed > 0.1' },
            { from = 'walk', to = 'idle', when = 'jab' },
        },
    })
    hero:feet('feet', {})
    hero:spring('hair', { from = 'hair_1' })
";

/// An endless plane that lies 3 m below the origin, and rises 1 m in 5 along +Z.
struct Hillside;

fn height_at(z: f64) -> f64 {
    0.2 * z - 3.0
}

impl Terrain for Hillside {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        let distance = (height_at(origin[2].into()) as f32 - origin[1]) / (direction[1] - 0.2 * direction[2]);
        (0.0..=max_distance).contains(&distance).then_some(TerrainHit {
            distance,
            normal: [0.0, 1.0, -0.2],
            surface: "moss",
        })
    }
}

struct Game {
    files: Arc<Memory>,
    scene: Scene,
}

impl Game {
    fn open(script: &str, host: impl FnOnce(Host) -> Host) -> moonrig_runtime::Result<Self> {
        let files = Arc::new(Memory::default());
        files.insert(
            "art/hero.glb",
            std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../assets/hero.glb")).unwrap(),
        );
        files.insert("lua/lib/numbers.lua", &b"return { half = 0.5 }"[..]);
        files.insert("lua/main.lua", format!("{HEAD}{script}").into_bytes());
        let scene = Scene::open_in(host(Host::new(files.clone())), "lua/main.lua", &Options::default())?;
        Ok(Self { files, scene })
    }

    fn on_floor(script: &str) -> Self {
        Self::open(script, |host| host).unwrap()
    }

    fn on_hillside(script: &str) -> Self {
        Self::open(script, |host| host.with_terrain(Arc::new(Hillside))).unwrap()
    }

    fn save(&mut self, script: &str) {
        self.files.insert("lua/main.lua", format!("{HEAD}{script}").into_bytes());
        assert!(self.scene.has_changed());
        self.scene.reload().unwrap();
        assert!(!self.scene.has_changed());
    }

    /// Each tick's world matrices and events, as text that holds every bit, with what the script printed.
    fn run(&mut self, ticks: usize) -> Vec<String> {
        let mut tick = || {
            self.scene.step().unwrap();
            let mut seen = format!("{} {:?}", self.scene.fingerprint(), self.scene.take_messages());
            for name in self.scene.character_names() {
                let (character, mut matrices) = (self.scene.character(&name).unwrap(), Vec::new());
                character.world_matrices(&mut matrices);
                seen += &format!("{matrices:?} {:?}", character.events());
            }
            seen
        };
        (0..ticks).map(|_| tick()).collect()
    }

    fn joint(&self, name: &str) -> [f64; 3] {
        let (hero, mut matrices) = (self.scene.character("hero").unwrap(), Vec::new());
        hero.world_matrices(&mut matrices);
        let [.., x, y, z, _] = matrices[hero.joint_index(name).unwrap()];
        [x, y, z].map(f64::from)
    }
}

#[test]
fn a_scene_runs_from_bytes_in_memory_on_the_hosts_ground() {
    let mut game = Game::on_hillside(&format!("{WALKER} hero.params.speed = require('lib.numbers').half"));
    game.scene.set_velocity("hero", [0.0, 0.0, 1.4]).unwrap();
    let mut footsteps = Vec::new();
    for _ in 0..120 {
        game.scene.step().unwrap();
        footsteps.extend(
            game.scene.character("hero").unwrap().events().into_iter().filter(|event| event.name == "footstep"),
        );
        let clearances = ["left_foot", "right_foot"].map(|foot| game.joint(foot)).map(|[_, y, z]| y - height_at(z));
        assert!((0.0..0.2).contains(&clearances[0].min(clearances[1])), "{clearances:?}");
    }
    let [_, y, z] = game.scene.character("hero").unwrap().position();
    assert!((z - 2.8).abs() < 1e-6 && (y - height_at(z)).abs() < 1e-4, "{y} {z}");
    assert!(footsteps.len() >= 3);
    for event in footsteps {
        let names = [event.surface, event.clip, event.layer].map(Option::unwrap);
        assert_eq!(names, ["moss", "walk", "body"]);
        assert!(event.foot.is_some() && event.weight.is_some());
    }
    game.save(WALKER);
    assert!(game.scene.character("hero").unwrap().position()[1] < -2.0, "a reload keeps the terrain");
}

#[test]
fn errors_have_a_kind() {
    for (script, kind) in [
        ("mr.character('hero', { model = 'gone.glb' })", ErrorKind::NotFound),
        ("mr.character('hero', {})", ErrorKind::NotFound),
        ("mr.character('hero', { model = 'lib/numbers.lua' })", ErrorKind::BadFile),
        ("mr.character('hero', { model = '../art/hero.glb' }):play('wlak')", ErrorKind::UnknownClip),
        ("mr.character('hero', { modle = '' })", ErrorKind::UnknownName),
        ("require 'gone'", ErrorKind::NotFound),
        ("mr.character(1)", ErrorKind::Invalid),
        ("local = 1", ErrorKind::Script),
        ("error('no such file')", ErrorKind::Script),
        ("while true do end", ErrorKind::Limit),
    ] {
        let error = Game::open(script, |host| host).err().unwrap();
        assert_eq!((error.kind(), error.file()), (kind, Some("lua/main.lua")), "{script}: {error}");
    }
}

#[test]
fn handles_outlive_a_reload_that_reorders_and_name_what_is_gone() {
    let mut game = Game::on_floor(WALKER);
    let hero = game.scene.character_id("hero").unwrap();
    let [speed, jab] = ["speed", "jab"].map(|name| game.scene.param_id(hero, name).unwrap());
    let body = game.scene.layer_id(hero, "body").unwrap();
    game.run(1);
    let other = "mr.character('other', { model = '../art/hero.glb', params = { speed = 7 } })";
    game.save(&format!("{other} {}", WALKER.replace("speed = 0,", "a = 1, speed = 0,")));
    game.scene.set(speed, Param::Number(1.0)).unwrap();
    game.run(1);
    assert_eq!((game.scene.get(speed).unwrap(), &*game.scene.state(body).unwrap()), (Param::Number(1.0), "walk"));
    game.scene.set(speed, Param::Number(0.0)).and(game.scene.trigger(jab)).unwrap();
    game.run(1);
    assert_eq!(game.scene.character(hero).unwrap().state("body").unwrap(), "idle");
    assert_eq!(game.scene.set(speed, Param::Bool(true)).unwrap_err().kind(), ErrorKind::Invalid);
    game.save(other);
    assert_eq!(game.scene.set(speed, Param::Number(1.0)).unwrap_err().kind(), ErrorKind::UnknownName);
}

#[test]
fn local_transforms_are_the_local_matrices() {
    let mut game = Game::on_floor(WALKER);
    game.run(5);
    let (hero, mut transforms, mut matrices) = (game.scene.character("hero").unwrap(), Vec::new(), Vec::new());
    hero.local_transforms(&mut transforms);
    hero.local_matrices(&mut matrices);
    assert_eq!(hero.joint_of(Role::LEFT_FOOT), hero.joint_index("left_foot").ok());
    assert_eq!(transforms.len(), hero.joint_names().count());
    for (local, matrix) in transforms.iter().zip(&matrices) {
        let rotation = glam::Quat::from_array(local.rotation);
        let built = glam::Mat4::from_scale_rotation_translation(local.scale.into(), rotation, local.translation.into());
        assert!(built.abs_diff_eq(glam::Mat4::from_cols_array(matrix), 1e-6));
    }
}

#[test]
fn a_reload_before_the_first_tick_keeps_the_top_levels_calls_and_the_hosts_writes() {
    let script = format!("{WALKER} hero:play('wave', {{ loop = false }})");
    let mut game = Game::on_floor(&script);
    let mut options = Options::default();
    options.max_recorded_inputs = 0;
    game.scene = Scene::open_in(Host::new(game.files.clone()), "./lua/main.lua", &options).unwrap();
    game.scene.place("hero", [1.0, 0.0, 2.0], 0.0).unwrap();
    game.save(&format!("{script} -- edited"));
    assert_eq!(game.scene.character("hero").unwrap().position(), [1.0, 0.0, 2.0]);
    let mut ends = Vec::new();
    for _ in 0..300 {
        game.scene.step().unwrap();
        ends.extend(
            game.scene.character("hero").unwrap().events().into_iter().filter(|event| event.name == "playback_end"),
        );
    }
    assert!(matches!(&ends[..], [end] if end.reason == Some(Reason::Finished)), "{ends:?}");
}

#[test]
fn only_changes_are_recorded_and_the_recording_is_bounded() {
    let mut game = Game::on_floor(WALKER);
    for _ in 0..3 {
        game.scene.set_key("w", true).and(game.scene.set_axis("left_x", 0.5)).unwrap();
        game.scene.set_param("hero", "speed", Param::Number(1.5)).unwrap();
        game.run(1);
    }
    let lines = "0 down w\n0 axis left_x 0.5\n0 set \"hero\" \"speed\" 1.5\n";
    assert_eq!(game.scene.recording().unwrap(), format!("moonrig recording 2\nrate 60\nseed 0\nticks 3\n{lines}end\n"));

    let mut options = Options::default();
    options.max_recorded_inputs = 2000;
    let mut scene = Scene::open_in(Host::new(game.files), "lua/main.lua", &options).unwrap();
    for count in 1..=2000 {
        scene.place("hero", [0.0; 3], count.into()).unwrap();
    }
    scene.step().unwrap();
    assert_eq!(scene.recording().unwrap().matches("place").count(), 2000);
    scene.fire("hero", "jab").unwrap();
    assert_eq!(scene.recording().unwrap_err().kind(), ErrorKind::Limit);
}

/// Two ragdolls that collide, with a Lua modifier, a function value, random numbers and data in `mr.state`.
const BRAWL: &str = "
    local body = hero:ragdoll('ragdoll', {})
    local other = mr.character('other', { model = '../art/hero.glb', position = mr.vec3(0.1, 0, 0.9), grounded = true })
    other:play('idle')
    local other_body = other:ragdoll('ragdoll', {})
    mr.state.count = 0
    mr.state.log = mr.state.log or { last = {} }
    local last = mr.state.log.last
    hero:wave('sway', { joint = 'head', axis = 'x', amplitude = function() return mr.state.count / 4 end })
    hero:modifier('nod', { apply = function(pose) pose:rotate('neck', 'x', last.angle) end })
    mr.task('push', function() mr.wait(0.1) other_body:limp() end)
    function mr.update()
        mr.state.count = mr.state.count + 1
        last.angle = math.random() * 5
        if mr.state.count == 50 then mr.state.late = true end
        if mr.input.pressed('k') then body:hit('chest', mr.vec3(0, 0, 200)) end
        print(body.state, mr.state.late, last.angle)
    end
";

#[test]
fn a_checkpoint_in_the_middle_of_a_ragdolls_fall_gives_the_same_ticks() {
    for open in [Game::on_floor, Game::on_hillside] {
        let mut game = open(&format!("{WALKER}{BRAWL}"));
        game.run(10);
        game.scene.set_key("k", true).unwrap();
        game.run(25);
        let (checkpoint, recording) = (game.scene.checkpoint().unwrap(), game.scene.recording().unwrap());
        let (falling, before) = (game.joint("head")[1], game.scene.fingerprint());
        game.scene.set_param("hero", "speed", Param::Number(0.0)).unwrap();
        let first = game.run(45);
        assert!(first[0].contains("limp") && game.joint("head")[1] < falling - 0.3, "it is still falling");
        game.scene.place("hero", [5.0, 0.0, 5.0], 0.0).unwrap();
        game.save(WALKER);
        for _ in 0..2 {
            game.scene.restore(&checkpoint).unwrap();
            assert!(!checkpoint.has_tasks() && game.scene.has_changed());
            assert_eq!((game.scene.time(), game.scene.fingerprint()), (checkpoint.time(), before));
            assert_eq!(game.scene.recording().unwrap(), recording);
            assert_eq!(game.run(45).iter().zip(&first).position(|(again, first)| again != first), None);
        }
    }
}

#[test]
fn a_checkpoint_holds_the_start_and_the_middle_of_a_fade() {
    let script = format!("{WALKER} hero:play('wave', {{ loop = false, speed = function() return 2 end }})");
    for ticks in [0, 4] {
        let mut game = Game::on_floor(&script);
        game.scene.set_param("hero", "speed", Param::Number(1.0)).and(game.scene.set_key("w", true)).unwrap();
        game.run(ticks);
        let checkpoint = game.scene.checkpoint().unwrap();
        let first = game.run(90);
        game.scene.restore(&checkpoint).unwrap();
        assert_eq!(game.run(90).iter().zip(&first).position(|(again, first)| again != first), None, "after {ticks}");
    }
}

#[test]
fn a_task_that_was_running_starts_again() {
    let mut game = Game::on_floor(&format!("{WALKER} mr.task('t', function() print('began') mr.wait(9) end)"));
    game.run(3);
    let checkpoint = game.scene.checkpoint().unwrap();
    game.scene.restore(&checkpoint).unwrap();
    assert!(checkpoint.has_tasks() && game.run(1)[0].contains("began"));
}

#[test]
fn another_scenes_handles_and_checkpoints_are_refused() {
    let [mut game, mut other] = [WALKER; 2].map(Game::on_floor);
    let [speed, _] = [&mut game, &mut other].map(|game| game.scene.param_id("hero", "speed").unwrap());
    let hero = game.scene.character_id("hero").unwrap();
    let checkpoint = game.scene.checkpoint().unwrap();
    for result in
        [other.scene.set(speed, Param::Number(1.0)), other.scene.fire(hero, "jab"), other.scene.restore(&checkpoint)]
    {
        assert!(result.unwrap_err().message().ends_with("belongs to another scene"));
    }
}

#[test]
fn a_restore_warns_of_what_mr_state_lost() {
    let mut game = Game::on_floor(&format!("{WALKER} function mr.update() mr.state.on_hit = print end"));
    game.run(1);
    let checkpoint = game.scene.checkpoint().unwrap();
    game.scene.restore(&checkpoint).unwrap();
    assert!(matches!(&game.scene.take_messages()[..], [warning] if warning.contains("mr.state.on_hit")));
    assert!(!game.scene.has_changed());
}

#[test]
fn why_answers_however_it_is_spelled_and_in_a_scene_of_any_size() {
    let ask = "function mr.update() if mr.time() > 0 then print(hero['w' .. 'hy'](hero, 'body', 'idle', 'walk').reason) end end";
    for others in [0, 40] {
        let crowd = format!("for n = 1, {others} do mr.character('c' .. n, {{ model = '../art/hero.glb' }}) end");
        let mut game = Game::on_floor(&format!("{WALKER} {crowd} {ask}"));
        assert!(game.run(3)[1..].iter().all(|tick| tick.contains("[\"condition\"]")), "{others}");
    }
}

#[test]
fn a_handler_may_wait_for_the_event_of_a_later_play_but_not_for_any_name() {
    let with =
        |table: &str| Game::open(&format!("{WALKER} local later = {table} hero:on('flash', print)"), |host| host);
    assert!(with("{ events = { { name = 'flash', at = 0.1 } } }").is_ok());
    assert_eq!(with("{ name = 'flash' }").err().unwrap().kind(), ErrorKind::UnknownName);
}

/// A controller on a turning platform, with a ragdoll that lies on it.
const RIDER: &str = "
    local deck = mr.ground.box { size = { 12, 0.5, 12 } }
    local options = { model = '../art/hero.glb', position = mr.vec3(1, 0.5, 0), controller = {} }
    local hero = mr.character('hero', options)
    local body = mr.character('other', { model = options.model, position = mr.vec3(-2, 0.5, 0) }):ragdoll('ragdoll', {})
    function mr.update()
        if mr.time() == 0 then body:limp() end
        deck.position = deck.position + mr.vec3(0.01, 0.002, 0)
        deck.yaw = deck.yaw + 0.3
    end
";

/// Steers and jumps until the hero is in the air.
fn leaping() -> Game {
    let mut game = Game::on_floor(RIDER);
    for _ in 0..30 {
        game.scene.steer("hero", [0.0, 0.0, 1.5], None).unwrap();
        game.run(1);
    }
    game.scene.jump("hero", Some(0.5)).unwrap();
    game.run(10);
    assert!(game.scene.character("hero").unwrap().is_airborne());
    game
}

#[test]
fn a_host_steers_and_jumps_and_both_are_recorded() {
    let mut game = leaping();
    let recording = game.scene.recording().unwrap();
    assert!(recording.ends_with("0 steer \"hero\" [0.0,0.0,1.5] null\n30 jump \"hero\" 0.5\nend\n"), "{recording}");
    assert!(game.run(40).concat().contains("touch_ground"));
    assert!((game.scene.character("hero").unwrap().velocity()[2] - 1.5).abs() < 0.01);
    assert!(game.scene.steer("other", [0.0; 3], None).unwrap_err().to_string().contains("no controller"));
    assert!(
        game.scene.steer("hero", [0.0; 3], Some(f64::NAN)).is_err() && game.scene.jump("hero", Some(-1.0)).is_err()
    );
}

#[test]
fn a_jump_on_a_platform_goes_on_through_a_checkpoint_and_a_reload() {
    let mut game = leaping();
    let checkpoint = game.scene.checkpoint().unwrap();
    let first = game.run(60);
    let place = |game: &Game| game.scene.character("hero").map(|hero| (hero.position(), hero.yaw())).unwrap();
    let end = place(&game);
    game.scene.restore(&checkpoint).unwrap();
    assert_eq!(game.run(60).iter().zip(&first).position(|(again, first)| again != first), None);

    game.scene.restore(&checkpoint).unwrap();
    for _ in 0..2 {
        game.save(&format!("{RIDER} -- {}", game.scene.time()));
        let until = game.scene.time() + 0.4;
        while game.scene.time() < until {
            game.run(1);
        }
    }
    game.run((100.0 - game.scene.time() * 60.0).round() as usize);
    assert_eq!(place(&game), end);
}
