//! What the survey times.

/// The script that each of [`CALLS`] follows.
pub const BEFORE_CALLS: &str = "local v = mr.vec3
    local hero, walker, prop = make('hero'), make('walker', { controller = {} }), make('prop')
    hero:lipsync('mouth', { mode = 'visemes' })
    local line, piece, _ = mr.sound('hello.ogg'), mr.ground.box { size = v(1, 1, 1), position = v(90, 0, 0) }, nil
    local a, b, turn = v(1, 2, 3), v(0, 1, 0), hero:joint('head').rotation
    local handle, set = hero:say(line), { [hero] = 1, [walker] = 2, [prop] = 3 }";

pub const CALLS: &[&str] = &[
    "_ = i",
    "_ = mr.time()",
    "_ = mr.state",
    "_ = mr.find('prop')",
    "_ = mr.tunable('t', { max = 1 })",
    "mr.task('t', function() end)",
    "mr.hud('text')",
    "_ = v(i, 2, 3)",
    "_ = a + b",
    "_ = a.x",
    "_ = a:rotated('y', i)",
    "_ = turn * a",
    "_ = hero.position",
    "_ = hero.speed",
    "_ = hero.clips",
    "hero.yaw = i",
    "_ = hero.params.speed",
    "hero.params.speed = 2",
    "for key in pairs(hero.params) do _ = key end",
    "for key in pairs(set) do _ = key end",
    "_ = next(mr.input)",
    "hero:fire('go')",
    "hero:pin('speed', 2)",
    "hero:teleport(a)",
    "_ = hero:joint('left_hand')",
    "_ = hero:morph('jawOpen')",
    "hero:mute('mouth', false)",
    "prop:attach(hero, 'left_hand')",
    "hero:play('wave')",
    "hero:play('wave', { speed = 2, duration = 0.1 })",
    "hero:stop()",
    "hero:seek(0.1, 'body')",
    "hero:travel('body', 'move')",
    "_ = hero:state('body')",
    "_ = hero:status('body')",
    "_ = hero:in_transition('body')",
    "_ = hero:in_window('open')",
    "_ = hero:why('body', 'move', 'idle')",
    "_ = hero:mouth()",
    "hero:say(line)",
    "hero:say('hello.ogg')",
    "_ = line.amplitude",
    "_ = handle.playing",
    "walker:steer(b)",
    "walker:jump()",
    "_ = walker:predict(0.5)",
    "pose:rotate('head', 'x', 0.01)",
    "pose:set_morph('jawOpen', 0.5)",
    "_ = pose:joint('left_hand')",
    "mr.camera.cut { position = a, target = b }",
    "_ = mr.camera.yaw()",
    "_ = mr.ground.height(i / 9, 1)",
    "_ = mr.ground.ray(a, 'x', 50)",
    "piece.yaw = i",
    "_ = mr.input.down('space')",
    "_ = mr.input.move()",
    "mr.draw.line(a, b, 'red')",
    "pcall(type, i)",
    "_ = table.concat({ 'a', 'b' })",
];

pub const MODIFIERS: &[&str] = &[
    "hero:wave('m', { joint = 'chest', axis = 'x', amplitude = 2, frequency = 1 })",
    "hero:noise('m', { joint = 'chest', axis = 'x', amplitude = 2, frequency = 1 })",
    "hero:spring('m', { from = 'hair_1', to = 'hair_5' })",
    "hero:jiggle('m', { joint = 'chest' })",
    "hero:ik('m', { to = 'left_hand', target = v(1, 1, 1) })",
    "hero:ik('m', { from = 'spine', to = 'left_hand', target = v(1, 1, 1) })",
    "hero:look_at('m', { target = v(3, 1.5, 100) })",
    "hero:feet('m', {})",
    "hero:ragdoll('m', {})",
    "hero:ragdoll('m', {}):limp()",
    "hero:lipsync('m', { mode = 'visemes' }) hero:say('hello.ogg')",
    "hero:lipsync('m', { mode = 'amplitude' }) hero:say('hello.ogg')",
    "hero:emotion('m', { happy = 0.5 })",
    "hero:blink('m', {})",
    "hero:glance('m', {})",
    "hero:nod('m', {}) hero:say('hello.ogg')",
    "hero:modifier('m', { apply = function() end })",
];

/// `SECONDS` is 1 for the small scene and 60 for the large.
pub const COMMANDS: &[&str] = &[
    "trace main.lua --seconds SECONDS",
    "bake main.lua -o plain.glb --seconds SECONDS",
    "bake main.lua -o thin.glb --seconds SECONDS --tolerance 0.001",
    "bake main.lua -o take.bvh --seconds SECONDS",
    "export main.lua -o out --force",
    "lines main.lua",
    "test main_test.lua",
    "inspect hero.glb",
    "pose hero.glb --clip walk --time 0.5",
    "lipsync hello.ogg --mode visemes",
    "definitions",
];

pub const TEST: &str = "local mr = require 'moonrig'
    mr.test('walks', function()
      mr.load('main.lua')
      local watch = mr.watch(mr.find('hero'))
      mr.wait(10)
      mr.expect(watch.slide):below(1e9)
    end)";
