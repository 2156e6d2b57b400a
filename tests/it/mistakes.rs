//! Each mistake is refused with its file, its own line, the cause and the nearest valid choice.

use crate::support::{Project, script};

/// Each case follows a line that declares `hero`. `--!` marks the line to blame, and the words that must be said.
const CASES: &[&str] = &[
    "hero:play('wlak') --! unknown clip 'wlak'; did you mean 'walk'?",
    "hero:play('walk', { lop = false }) --! unknown option 'lop'; did you mean 'loop'?",
    "hero:play('walk', { duration = -1 }) --! 'duration' must be 0 or more, not -1",
    "hero:hide { [hero] = true, [mr.character('other')] = true } --! has an object as a key",
    "mr.lod { around = hero, slowest = 2.5 } --! must be a whole number",
    "hero.play('walk') --! call it with a colon",
    "hero:paly('walk') --! did you mean 'play'?",
    "hero.speed = 1 --! write .params.speed",
    "hero.params.sped = 1 --! unknown parameter 'sped'; did you mean 'speed'?",
    "hero.params.speed = 0 / 0 --! parameter 'speed' must be a finite number, not NaN",
    "hero.params.speed = 'fast' --! can't be set to a string",
    "hero.params.jump = true --! use :fire(\"jump\")",
    "hero:fire('jmup') --! did you mean 'jump'?",
    "hero.position.z = 0 --! hero.position = mr.vec3(",
    "hero.position = { 0, 0, 1 } --! mr.vec3(0, 0, 1)",
    "hero.yaw = math.huge --! not infinity",
    "hero.velocity = mr.vec3(1, 0, 0) / 0 --! division by zero",
    "hero:joint('lfet_hand') --! did you mean 'left_hand'?",
    "hero:ik('reach', { to = 'left_hand', target = {} }) --! as in mr.vec3(0, 1, 1)",
    "hero:look_at('look', { target = { x = 0, y = 1, z = 2 } }) --! as in mr.vec3(0, 1, 1)",
    "hero:look_at('look', { target = mr.character('other') }) --! write { character = other",
    "hero:feet('a', {})\nhero:feet('b', {}) --! planted by 'a' already",
    "mr.model { joints = { { name = 'a', parent = 'b' }, { name = 'b' } } } --! listed before its children",
    "mr.model { joints = { { name = 'a' } }, shapes = { { shape = 'box', size = { 1, 1, 1 } } } } --! mr.vec3(1, 2, 1)",
    "hero:state('body') --! unknown layer 'body'",
    "hero:on('footstpe', print) --! did you mean 'footstep'?",
    "hero:say('nothing.ogg') --! nothing.ogg: no such file",
    "hero:say('hero.lua') --! hero.lua: ",
    "mr.input.down('spcae') --! did you mean 'space'?",
    "mr.inptu.down('w') --! did you mean 'input'?",
    "function mr.updaet() end --! did you mean 'update'?",
    "function mr.update() end\nfunction mr.update() end --! another at hero.lua:3",
    "mr.wait(1) --! only a task can wait",
    "mr.test('t', print) --! run it with `moonrig test`",
    "os.execute('true') --! 'os' is not available",
    "io.open('file', 'w') --! 'io' is not available",
    "local t = {}\nfor i = 1, 1e9 do t[i] = (t[i - 1] or 'x') .. (t[i - 1] or 'x') end --! memory limit of 256 MB",
    "mr.character('hero') --! named 'hero' already",
    "mr.character('b', {\nscale = 1,\nmodle = 'a.glb', --! did you mean 'model'?\n})",
    "mr.character('b', {\nmodel = 'hero.lua', --! hero.lua\n})",
    "mr.character('b', { params = {\na = 1,\nphase = 0, --! needs another name\n} })",
    "mr.character('b', { clips = {\nw = { name = 'walk', events = { { name = 'e', at = 5 } } }, --! outside the clip\n} })",
    "mr.character('b', { clips = {\nw = 'walk', --! w = { name = \"walk\" }\n} })",
    "mr.character('b', { clips = { n = { tracks = { { morph = 'smile', keys = {\n{ 1, 0 },\n{ 0.5, 1 }, --! in order of time\n} } } } } })",
    "hero:layer('a', { entry = 'idle', states = {\nidle = 'idle', -- a comment with a { brace\nwalk = {\nclip = 'wlak', --! did you mean 'walk'?\n} } })",
    "local states = {\nidle = { clip = 'idle', sped = 2 }, --! did you mean 'speed'?\n}\nhero:layer('a', { states = states })",
    "hero:layer('a', { states = { a = 'idle' }, transitions = {\n{ from = 'a', to = 'a', when = function() local a, b = 1, 2 return a > b end },\n{ from = 'a', to = 'b' }, --! unknown state 'b'\n} })",
    "hero:layer('a', { states = { a = 'idle' }, transitions = {\n{ from = 'a', to = 'a', when = 'speed' }, --! a condition must be a boolean\n} })",
    "hero:layer('a', { states = { a = 'idle' }, transitions = {\n{ from = 'a', to = 'a', when = function() end }, --! must be true or false, not nil\n} })",
    "hero:layer('a', { states = { a = 'idle' }, transitions = {\n{ from = 'a', to = 'a', when = 'finished' }, --! loop = false\n} })",
    "hero:layer('a', { states = { a = 'walk' }, transitions = {\n{ from = 'a', to = 'a', marker = 'lfet' }, --! did you mean 'left'?\n} })",
    "hero:layer('a', { states = { a = 'idle' }, transitions = { from = 'a', to = 'a' } }) --! are braces missing",
    "hero:layer('a', { states = { a = 'idle', b = 'walk' } }) --! 'entry' is missing",
    "hero:layer('a', { clip = 'idle',\nadditive = true, --! the reference pose\n})",
    "hero:layer('a', { clip = 'idle',\nmask = 'spnie', --! did you mean 'spine'?\n})",
    "hero:layer('a', { clip = 'idle',\nsync = false, --! does not apply to a clip\n})",
    "hero:layer('a', { clip = 'idle',\nweight = '1 / speed', --! gave infinity\n})",
    "hero:layer('a', { clip = 'idle', match_speed = true }) --! ground_speed = 1.4",
    "hero:layer('a', { blend = 'speed', points = {\n{ at = 1, clip = 'walk' },\n{ at = 1, clip = 'run' }, --! same place as point 1\n} })",
    "local m = { states = {} } --! nest at most 16 deep\nm.states.a = m\nhero:layer('a', m)",
    "hero:wave('w', { joint = 'head', amplitude = 1 }) --! 'axis' is missing",
    "hero:wave('w', { joint = 'head', axis = 'w', amplitude = 1 }) --! unknown axis 'w'",
    "hero:wave('w', { joint = 'head', axis = 'x', amplitude = 1, chain = 'hips' }) --! 'hips' is not below 'head'",
    "hero:lipsync('m', { morph = 'jawopen' }) --! did you mean 'jawOpen'?",
    "hero:modifier('m', { apply = function(pose)\npose:rotate('head', 'x', 0 / 0) --! not NaN\nend })",
    "local kept\nhero:modifier('m', { apply = function(pose) kept = pose end })\nfunction mr.update()\nif kept then kept:scale('head', 2) end --! only inside the apply function\nend",
];

#[test]
fn each_mistake_is_named_with_its_line() {
    let project = Project::new();
    for case in CASES {
        let text = script(&format!(
            "local hero = mr.character('hero', {{ params = {{ speed = 0, jump = mr.trigger {{}} }} }})\n{case}"
        ));
        let (line, words) =
            text.lines().enumerate().find_map(|(index, line)| Some((index + 1, line.split_once("--! ")?.1))).unwrap();
        let ran = project.write("hero.lua", &text).run(&["trace", "hero.lua", "--seconds", "0.1"]);
        assert!(
            ran.code == Some(1) && ran.err.starts_with(&format!("error: hero.lua:{line}: ")) && ran.err.contains(words),
            "{case}\n{}",
            ran.err
        );
    }
}

#[test]
fn a_mistake_in_a_module_names_the_module() {
    let project = Project::new();
    project
        .write("lib/a.lua", "return require 'b'")
        .write("lib/b.lua", "\nrequire 'lib.a'")
        .write("hero.lua", script("require 'lib.a'"));
    assert_eq!(
        project.run(&["trace", "hero.lua", "--seconds", "1"]).err,
        "error: lib/b.lua:2: module 'lib.a' requires itself, directly or through others\n"
    );
}

#[test]
fn a_state_that_nothing_leads_to_is_a_warning() {
    let project = Project::new();
    project.write(
        "hero.lua",
        script("mr.character('hero'):layer('body', { entry = 'a', states = {\na = 'idle',\nb = 'walk' } })"),
    );
    let ran = project.run(&["trace", "hero.lua", "--seconds", "0.1"]);
    assert!(
        ran.code == Some(0) && ran.err.starts_with("warning: hero.lua:4: state 'b' of layer 'body' can't be reached"),
        "{}",
        ran.err
    );
}

#[test]
fn a_listed_state_that_lacks_the_awaited_window_is_a_warning() {
    for (from, warnings) in [("{ 'a', 'b' }", 1), ("'*', reenter = true", 0), ("'a'", 0)] {
        let project = Project::new();
        let layer = format!(
            "mr.character('hero'):layer('body', {{ entry = 'a', states = {{ b = 'walk',
            a = {{ clip = 'idle', events = {{ {{ name = 'open', from = 0.1, to = 0.2 }} }} }} }},
            transitions = {{ {{ from = {from}, to = 'b', during = 'open' }} }} }})"
        );
        let said = project.write("hero.lua", script(&layer)).done("trace hero.lua --seconds 0").err;
        assert_eq!(said.matches("hero.lua:4: state 'b' has no such window").count(), warnings, "{said}");
    }
}
