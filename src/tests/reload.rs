//! What a reload carries, tick for tick and with no clock.

use crate::environment::SceneSource;
use crate::export::trace::write_tick;
use crate::view::Frame;
use moonrig_core::error::Result;
use moonrig_core::expr::Value;
use moonrig_core::graph::{EndReason, EventKind, LayerId, WindowEdge};
use moonrig_core::scene::{Axis, Character, Input, Key};
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;

struct Session {
    folder: tempfile::TempDir,
    sim: Sim,
}

impl Session {
    fn start(body: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("line.ogg"), include_bytes!("../../assets/hello.ogg")).unwrap();
        let mut session = Self {
            sim: SceneSource::new(&folder.path().join("hero.lua")).open_empty(&Recording::new(60.0, 0)).unwrap(),
            folder,
        };
        session.save(body);
        session
    }

    fn try_save(&mut self, body: &str) -> Result<()> {
        std::fs::write(self.folder.path().join("hero.lua"), format!("local mr = require 'moonrig'\n{body}")).unwrap();
        self.sim.reload(&[], true)
    }

    /// Takes one tick.
    fn save(&mut self, body: &str) {
        self.try_save(body).unwrap();
    }

    fn run(&mut self, ticks: usize) -> &mut Self {
        (0..ticks).for_each(|_| self.sim.step(&[]));
        self
    }

    fn hero(&self) -> Character {
        self.sim.scene().characters["hero"].clone()
    }

    fn param(&self, name: &str) -> Value {
        let params = self.hero().params;
        params.values()[params.find(name).unwrap()].clone()
    }

    fn line(&self) -> String {
        let mut line = Vec::new();
        write_tick(&self.sim.scene(), &mut line).unwrap();
        String::from_utf8(line).unwrap()
    }

    fn messages(&mut self) -> Vec<String> {
        self.sim.take_messages().iter().map(Message::to_string).collect()
    }

    fn playing(&self) -> Option<String> {
        self.hero().graph.played_clip(LayerId::TOP).map(|play| play.clip.name.to_string())
    }
}

const BUSY: &str = "
local hero = mr.character('hero', {
  clips = { attack = { loop = false, events = { { name = 'hit', from = 0.2, to = 0.6 } } } },
  params = { speed = 0, attack = mr.trigger { buffer = 0.3 } }, root_motion = true,
})
local move = { blend = 'speed', damping = 0.1, points = { { at = 1, clip = 'walk' }, { at = 4, clip = 'run' } } }
hero:layer('body', { entry = 'calm', states = {
    calm = { entry = 'idle', states = { idle = 'idle', move = move }, transitions = { { from = 'idle', to = 'move', when = 'speed > 1', duration = 0.6 } } },
    attack = 'attack' },
  transitions = { { from = '*', to = 'attack', when = 'attack and state_time > 1.1', method = 'inertial', duration = 0.4 },
    { from = 'attack', to = 'calm', when = function() return hero:status('body').finished end } } })
hero:layer('arm', { mask = 'right_shoulder' })
hero:wave('shake', { joint = 'head', axis = 'z', amplitude = 'speed', frequency = 'speed', damping = 0.2 })
hero:lipsync('mouth', {})
hero:say('line.ogg')
hero:play('wave', { layer = 'arm', loop = false, speed = '1 + speed / 4' })
function mr.update(dt)
  mr.state.ticks = (mr.state.ticks or 0) + 1
  hero.params.speed = hero.params.speed + 2 * dt
  hero.yaw = hero.yaw + 1
  hero.velocity = hero.forward
  if mr.state.ticks == 60 then hero:fire('attack') end
end";

#[test]
fn an_edit_to_a_comment_changes_nothing_at_any_moment() {
    let (mut steady, mut edited) = (Session::start(BUSY), Session::start(BUSY));
    for tick in 0..200 {
        steady.run(1);
        if tick % 3 == 0 {
            edited.save(&format!("{BUSY} -- {tick}"))
        } else {
            edited.run(1);
        }
        assert_eq!(edited.line(), steady.line(), "tick {tick}");
    }
    assert_eq!(edited.messages(), [""; 0]);
}

#[test]
fn identical_sources_are_no_change() {
    let mut session = Session::start(BUSY);
    let path = session.folder.path().join("hero.lua");
    std::fs::write(&path, std::fs::read(&path).unwrap()).unwrap();
    assert!(!session.sim.has_changed());
    assert!(session.try_save("oops(").is_err());
    assert!(!session.sim.has_changed(), "a bad save is tried once");
}

#[test]
fn a_failed_save_leaves_no_mark() {
    let (mut steady, mut edited) = (Session::start(BUSY), Session::start(BUSY));
    let bad =
        format!("{BUSY}\nmr.state.ticks = 59\nmr.task('t', function() hero:play('jump'); print('x'); error('no') end)");
    assert!(edited.try_save(&bad).is_err());
    assert_eq!(edited.run(100).line(), steady.run(100).line());
    assert_eq!(edited.messages(), [""; 0]);
}

#[test]
fn a_declaration_applies_only_where_it_differs_from_the_last() {
    let source = |a, x| {
        format!(
            "local hero = mr.character('hero', {{ params = {{ a = {a}, b = 0 }}, position = mr.vec3({x}, 0, 0) }})
        mr.task('once', function() hero.params = {{ a = 5, b = 6 }}; hero.position = mr.vec3(9, 0, 0) end)"
        )
    };
    let mut session = Session::start(&source(1, 0));
    session.save(&source(2, 0));
    assert_eq!((session.param("a"), session.param("b")), (Value::Number(2.0), Value::Number(6.0)));
    assert_eq!(session.hero().movement.position.x, 9.0);
    session.save(&source(2, 3));
    assert_eq!(session.hero().movement.position.x, 3.0);
}

#[test]
fn held_keys_and_sliders_outlive_a_reload() {
    let source = "local hero = mr.character('hero', { params = { w = false, a = 0 } })
        function mr.update() hero.params = { w = mr.input.down('w'), a = 1 } end";
    let mut session = Session::start(source);
    let pin = Input::Edit(
        "hero".into(),
        moonrig_core::scene::Edit::Pin { param: "a".into(), value: Some(Value::Number(4.0)) },
    );
    session.sim.step(&[Input::Key { key: Key::named("w").unwrap(), down: true }, pin]);
    session.save(source);
    assert_eq!((session.param("w"), session.param("a")), (Value::Bool(true), Value::Number(4.0)));
}

#[test]
fn a_top_level_play_follows_its_edits() {
    let source = |call: &str| format!("local hero = mr.character('hero')\n{call}");
    let mut session = Session::start(&source("hero:play('walk')"));
    session.run(10).save(&source("hero:play('run')"));
    assert_eq!(session.playing().as_deref(), Some("run"));
    session.run(10).save(&source(""));
    assert_eq!(session.playing(), None);
}

#[test]
fn a_jump_in_the_pose_is_spread_out() {
    let source = |angle| {
        format!("mr.character('hero'):wave('lean', {{ joint = 'root', axis = 'z', amplitude = 0, offset = {angle} }})")
    };
    let mut session = Session::start(&source(0));
    session.save(&source(60));
    let mut last = 0.0;
    for _ in 0..15 {
        let angle = session.hero().pose.rotation(0).to_axis_angle().1.to_degrees();
        assert!((0.0..6.1).contains(&(angle - last + 0.01)), "{last} to {angle}");
        last = angle;
        session.run(1);
    }
    assert!((last - 60.0).abs() < 0.01);
}

#[test]
fn a_running_task_starts_again_and_a_finished_one_only_if_edited() {
    let source = |gap: &str, word: &str| {
        format!("{gap}local hero = mr.character('hero')
        mr.task('done', function() print('{word}') end)
        mr.task('running', function() print('running'); mr.wait(0.1); hero:play('run'); hero:say('line.ogg'):wait() end)")
    };
    let mut session = Session::start(&source("", "one"));
    assert_eq!(session.run(20).messages(), ["one", "running"]);
    session.save(&source("\n\n", "one"));
    assert_eq!(session.messages(), ["running"]);
    assert_eq!((session.playing(), session.sim.scene().voices.lines.len()), (None, 0));
    session.save(&source("", "one"));
    session.save(&source("", "two"));
    assert_eq!(session.messages(), ["running", "two", "running"]);
}

#[test]
fn mr_state_keeps_plain_data_and_locals_reset() {
    let source = "mr.character('hero')
        local s, loads = mr.state, 0
        loads = loads + 1
        print(loads, s.at, s.me == s, s.list and s.list[2], s.f)
        s.at, s.me, s.list, s.f = mr.vec3(1, 2, 3), s, { 'a', 'b' }, print";
    let mut session = Session::start(source);
    session.messages();
    session.save(source);
    let messages = session.messages();
    assert!(messages[0].contains("dropped mr.state.f (a function);"), "{messages:?}");
    assert_eq!(messages[1], "1\tvec3(1, 2, 3)\ttrue\tb\tnil");
}

#[test]
fn mr_state_keeps_rotations_and_metatables_of_data_and_names_all_that_it_drops() {
    let mut session = Session::start(
        "local hero, s = mr.character('hero'), mr.state
        local Enemy = { health = 3, greet = print }
        Enemy.__index = Enemy
        s.turn = hero:joint('head').rotation
        s.text = tostring(s.turn)
        s.defaults = { speed = 2 }
        s.options = setmetatable({}, { __index = s.defaults })
        s.enemies = { {}, setmetatable({ name = 'orc' }, Enemy) }
        s.who, s['on hit'], s.seen = hero, print, { [print] = true }",
    );
    session.messages();
    session.save(
        "mr.character('hero')
        local s = mr.state
        s.defaults.speed = 5
        print(tostring(s.turn) == s.text, s.turn:inverse() ~= nil, s.options.speed, s.enemies[2].name, getmetatable(s.enemies[2]))",
    );
    assert_eq!(
        session.messages(),
        [
            "warning: a reload keeps only data in mr.state, and dropped mr.state[\"on hit\"] (a function), mr.state.who (an object), \
             a key of mr.state.seen (a function), the metatable of mr.state.enemies[2]; set them again as the script loads",
            "true\ttrue\t5\torc\tnil"
        ]
    );
}

#[test]
fn a_cut_on_a_cue_shows_in_that_tick_and_starts_on_its_subject() {
    let mut session = Session::start(
        "local hero = mr.character('hero')
        mr.cutscene('scene', {
          camera = function(scene)
            scene:wait('now')
            mr.camera.cut { position = mr.vec3(0, 1, 3), target = { character = hero } }
          end,
          stage = function(scene) scene:wait('now') hero:teleport(mr.vec3(5, 0, 0)) end,
          voice = function(scene) scene:at(0.5) scene:cue('now') end,
        })",
    );
    assert_eq!(session.run(29).sim.scene().camera.view, None);
    assert_eq!(session.run(1).sim.scene().camera.view.map(|view| view.target), Some(glam::Vec3::X * 5.0));
}

#[test]
fn a_play_camera_stays_as_it_was_turned_and_takes_only_what_was_edited() {
    let script = |options: &str| {
        format!(
            "local hero = mr.character('hero', {{ velocity = mr.vec3(1, 0, 0) }})
            mr.camera.follow(hero, {{ {options} }})"
        )
    };
    let view = |session: &Session| session.sim.scene().camera.view.unwrap();
    let [mut saved, mut left] = [(); 2].map(|()| {
        let mut session = Session::start(&script("yaw = 10"));
        session
            .sim
            .step(&[Input::Axis { axis: Axis::LOOK_X, value: 40.0 }, Input::Axis { axis: Axis::ZOOM, value: 1.0 }]);
        session.run(5);
        session
    });
    saved.save(&(script("yaw = 10") + " -- saved"));
    assert_eq!(view(&saved), view(left.run(1)));
    saved.save(&script("yaw = 10, fov = 70"));
    assert_eq!((saved.sim.scene().camera.yaw(), view(&saved).fov), (-30.0, 70.0));
    saved.save(&script("yaw = 20"));
    assert_eq!(saved.sim.scene().camera.yaw(), 20.0);
    saved.save("mr.character('hero')");
    assert_eq!(saved.sim.scene().camera.view, None);
}

#[test]
fn a_play_camera_outlives_a_deleted_shot_and_keeps_a_character_that_was_chosen_in_play() {
    let script = "local hero, pet = mr.character('hero'), mr.character('pet', { position = mr.vec3(9, 0, 0) })
        mr.camera.follow(hero)
        mr.task('swap', function() mr.camera.follow(pet) end)";
    let mut session =
        Session::start(&format!("{script} mr.camera.cut {{ position = mr.vec3(0, 1, 3), target = mr.vec3() }}"));
    session.run(5).save(script);
    assert_eq!(session.sim.scene().camera.view.map(|view| view.position.x), Some(9.0));
}

#[test]
fn a_checkpoint_brings_back_the_play_camera_and_the_text() {
    let mut session = Session::start(
        "mr.camera.follow(mr.character('hero'))
        mr.hud({ { 'W', 'Walk' }, '<b>%s</b>' }, 'bottom_left')
        function mr.update() mr.hud(mr.time() < 0.1 and tostring(mr.time())) end",
    );
    let shown = |session: &Session| {
        let scene = session.sim.scene();
        (scene.camera.view, scene.hud.corners().map(|(_, rows)| rows.concat().join("|")).collect::<Vec<_>>())
    };
    let (checkpoint, before) = (session.sim.checkpoint().unwrap(), shown(&session));
    assert_eq!(before.1, ["W|Walk|<b>%s</b>", "0.0"]);
    session.sim.step(&[Input::Axis { axis: Axis::LOOK_X, value: 40.0 }]);
    assert_eq!(shown(session.run(10)).1.len(), 1);
    session.sim.restore(&checkpoint).unwrap();
    assert_eq!(shown(&session), before);
}

fn attacker(states: &str, transitions: &str) -> String {
    format!("local hero = mr.character('hero', {{ clips = {{ attack = {{ loop = false, events = {{ {{ name = 'hit', from = 0.2, to = 0.6 }} }} }} }} }})
        hero:layer('body', {{ entry = 'idle', states = {{ idle = 'idle', {states} }}, transitions = {{ {transitions} }} }})")
}

/// The window edges and the ends of the attack, from the last tick on.
fn attack_story(session: &mut Session) -> Vec<(Option<WindowEdge>, Option<EndReason>)> {
    let mut story = Vec::new();
    for _ in 0..100 {
        story.extend(session.hero().events.iter().filter_map(|event| match &event.kind {
            EventKind::Clip { edge: Some(edge), .. } => Some((Some(*edge), None)),
            EventKind::Ended { clip, reason, .. } if **clip == *"attack" => Some((None, Some(*reason))),
            _ => None,
        }));
        session.run(1);
    }
    story
}

#[test]
fn an_open_window_closes_once_whether_its_state_stays_or_goes() {
    let with_attack = attacker("attack = 'attack'", "{ from = 'idle', to = 'attack' }");
    for (edited, reason) in [(format!("{with_attack} "), EndReason::Finished), (attacker("", ""), EndReason::Reloaded)]
    {
        let mut session = Session::start(&with_attack);
        let hand = session.hero().model().joint("right_hand").unwrap();
        let before = session.run(20).hero().joint(hand).translation;
        assert!(session.hero().graph.is_window_open("hit"));
        session.save(&edited);
        assert!(session.hero().joint(hand).translation.distance(before) < 0.2, "no pop");
        assert_eq!(attack_story(&mut session), [(Some(WindowEdge::Close(reason)), None), (None, Some(reason))]);
        let said = session.messages().concat();
        assert_eq!(
            said.contains("state 'attack' of layer 'body' is gone; blending to 'idle'"),
            reason == EndReason::Reloaded
        );
    }
}

#[test]
fn velocity_with_root_motion_warns_once() {
    let mut session = Session::start("local go = { tracks = { { joint = 'root', channel = 'translation', axis = 'z', keys = { { 0, 0 }, { 1, 1 } } } } }
        mr.character('hero', { clips = { go = go }, root_motion = true, velocity = mr.vec3(1, 0, 0) }):play('go')");
    let messages = session.run(90).messages();
    assert!(messages.len() == 1 && messages[0].contains("both velocity and root motion"), "{messages:?}");
}

#[test]
fn frames_are_interpolated_except_across_a_teleport() {
    let mut session = Session::start(
        "local hero = mr.character('hero', { velocity = mr.vec3(60, 0, 0) })
        mr.task('cut', function() mr.wait(2 / 60); hero:teleport(mr.vec3(100, 0, 0)) end)",
    );
    let mut halfway = || {
        let earlier = Frame::of(&session.sim.scene());
        Frame::of(&session.run(1).sim.scene()).since(&earlier, 0.5).instances[0].root.translation.x
    };
    assert_eq!((halfway(), halfway()), (1.5, 101.0));
}

#[test]
fn clips_authored_at_any_frame_rate_play_alike_at_any_tick_rate() {
    let play = |fps: u32, rate: f64| {
        let times: Vec<f32> = (0..=fps).map(|frame| frame as f32 / fps as f32).collect();
        let bend = |time: &f32| glam::Quat::from_rotation_x(0.5 * (time * std::f32::consts::TAU).sin()).to_array();
        let mut file = crate::testing::gltf::Gltf::column("", glam::Quat::IDENTITY, 1.0);
        file.json["animations"][0]["channels"].as_array_mut().unwrap().remove(0);
        file.animate(1, "rotation", &times, &times.iter().flat_map(bend).collect::<Vec<_>>());
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("column.glb"), file.glb()).unwrap();
        let script = format!(
            "require('moonrig').character('hero', {{ model = 'column.glb', root_motion = true }})
               :play('bow', {{ events = {{ {{ name = 'half', frame = {} }} }} }})",
            fps / 2
        );
        std::fs::write(folder.path().join("hero.lua"), script).unwrap();
        let (mut sim, mut events) =
            (SceneSource::new(&folder.path().join("hero.lua")).open(&Recording::new(rate, 0)).unwrap(), Vec::new());
        for _ in 0..(2.2 * rate).round() as usize {
            sim.step(&[]);
            events.extend(sim.scene().characters[0].events.iter().filter(|e| &*e.name == "half").map(|e| e.time));
        }
        let hero = sim.scene().characters[0].clone();
        (hero.joint(hero.model().joint("Head").unwrap()).translation, events)
    };
    let angle = 0.5 * (0.2 * std::f32::consts::TAU).sin();
    let expected = glam::Vec3A::new(0.0, 0.9 + 0.9 * angle.cos(), 2.2 + 0.9 * angle.sin());
    for (fps, rate) in [24, 30, 60, 120].into_iter().flat_map(|fps| [5.0, 30.0, 60.0, 145.0].map(|rate| (fps, rate))) {
        let (head, events) = play(fps, rate);
        // Straight lines between keys 1/24 s apart miss this sine by up to 4 mm.
        assert!(head.distance(expected) < 0.004, "{fps} fps at {rate} Hz: {head}");
        assert!(events.len() == 2 && (events[0] - 0.5).abs() + (events[1] - 1.5).abs() < 1e-6, "{events:?}");
    }
}

#[test]
fn an_armature_in_centimetres_travels_as_one_in_metres_does() {
    use crate::testing::gltf::Gltf;
    let quarter = glam::Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let mut session = Session::start("mr.character('hero')");
    for (file, model) in
        [("m.glb", Gltf::column("", glam::Quat::IDENTITY, 1.0)), ("cm.glb", Gltf::column("mixamorig:", quarter, 0.01))]
    {
        std::fs::write(session.folder.path().join(file), model.glb()).unwrap();
    }
    session.save(
        "for _, name in ipairs { 'm', 'cm' } do
           mr.character(name, { model = name .. '.glb', root_motion = true }):play('bow')
         end",
    );
    session.run(149);
    let [metres, centimetres] = ["m", "cm"].map(|name| session.sim.scene().characters[name].clone());
    for character in [&metres, &centimetres] {
        assert!(character.movement.position.distance(glam::DVec3::Z * 2.5) < 1e-3, "{}", character.movement.position);
    }
    let head = |character: &Character| character.joint(character.model().joint("head").unwrap()).translation;
    assert!(head(&metres).distance(head(&centimetres)) < 1e-3);
}

#[test]
fn a_built_model_and_its_motion_outlive_a_reload() {
    let script = |color: &str, comment: &str| {
        format!(
            "local shapes = {{ {{ shape = 'box', size = 1, color = '{color}' }} }} -- {comment}
            local hero = mr.character('hero', {{ model = mr.model {{ joints = {{ {{ name = 'a' }} }}, shapes = shapes }} }})
            hero:wave('rock', {{ joint = 'a', axis = 'x', amplitude = 30 }})"
        )
    };
    let (mut saved, mut plain) = (Session::start(&script("red", "")), Session::start(&script("red", "")));
    let model = saved.run(10).hero().model().clone();
    saved.save(&script("red", "the same"));
    assert!(std::sync::Arc::ptr_eq(&model, saved.hero().model()));
    saved.save(&script("blue", ""));
    assert!(!std::sync::Arc::ptr_eq(&model, saved.hero().model()));
    assert_eq!(saved.run(30).hero().pose, plain.run(42).hero().pose);
}
