//! Recording a moment, seeing it again through an edit, and keeping it: in the real window, and from the command line.

use crate::desktop::Desktop;
use crate::support::{Project, coverage, repository, script};
use image::{RgbImage, imageops};
use std::fs;

/// Says when she has walked for a second, when she has stood for a second after, and when X is pressed.
const REPORTER: &str = r#"
mr.task("report", function()
  print("ready")
  mr.wait_until(function() return hero:state("body") == "walk" end)
  mr.wait(1)
  print("walked")
  mr.wait_until(function() return hero:state("body") == "idle" end)
  mr.wait(1)
  print("stood")
end)
mr.task("answer", function()
  mr.wait_until(function() return mr.input.pressed("x") end)
  print("answered")
end)
"#;

/// Whether the ghost shows around her legs, where nothing else is violet.
fn shows_ghost(picture: &RgbImage) -> bool {
    let legs = imageops::crop_imm(picture, 330, 170, 390, 120).to_image();
    coverage(&legs, |[red, green, blue]| red > 140 && blue > 180 && u16::from(green) + 25 < u16::from(red)) > 0.003
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_stop_is_looped_edited_seen_beside_its_ghost_and_kept_as_a_test() {
    let desktop = Desktop::start([720, 405]);
    let (project, screen) = (&desktop.project, &desktop.screen);
    let source = fs::read_to_string(repository().join("scripts/stop.lua")).unwrap() + REPORTER;
    project.save("stop.lua", &source);
    let mut window = desktop.open("stop.lua");
    window.await_line("ready");
    desktop.xdotool("keydown w");
    window.await_line("walked");
    desktop.xdotool("keyup w");
    window.await_line("stood");
    desktop.xdotool("key F9");
    window.await_line("looping");
    assert!(!shows_ghost(&screen.picture()));

    project.save("stop.lua", source.replace("duration = fade", "duration = 0.2, method = 'inertial'"));
    window.await_line("replayed");
    window.await_picture(screen, "the ghost", shows_ghost);
    desktop.xdotool("key F12");
    window.await_line("wrote stop_moment_1_test.lua");
    let test = fs::read_to_string(project.path("stop_moment_1_test.lua")).unwrap();
    assert!(test.contains(r#""walk", "idle" })"#) && test.contains("slides_under"), "{test}");
    let ran = project.run(&["test"]);
    assert!(ran.code == Some(0) && ran.out.contains("1 passed"), "{ran:?}");
    let traced = project.run(&["trace", "stop.lua", "--input", "stop_moment_1.rec"]);
    assert!(traced.code == Some(0) && !traced.err.contains("diverges"), "{}", traced.err);
    assert_eq!(["ready", "walked", "stood"].map(|text| window.count(text)), [1, 1, 1], "a replay prints nothing");

    // The scene resumes wherever the loop has got to, so she may walk and stand again. Only its start is sure to be past.
    desktop.xdotool("key F10");
    window.await_line("replayed");
    desktop.xdotool("key x");
    window.await_line("answered");
    assert_eq!(["ready", "diverges"].map(|text| window.count(text)), [1, 0]);
    drop(window);
    project.save("stop.lua", source.replace("duration = fade", "duration = 0"));
    assert_eq!(project.run(&["test"]).code, Some(1), "a cut in place of the fade must fail the kept test");
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_loop_longer_than_the_history_is_kept_whole_after_an_hour() {
    let desktop = Desktop::start([96, 96]);
    let project = &desktop.project;
    project.copy("scripts/stop.lua");
    // The history holds the last five minutes: 600 of these ticks.
    project.write("long.rec", "moonrig recording 1\nrate 2\nseed 0\nticks 7400\n100 down w\n110 up w\nend\n");
    let mut window = desktop.open_with("scripts/stop.lua", |command| _ = command.args(["--input", "long.rec"]));
    window.await_line("replayed 7400 ticks");
    desktop.xdotool("key F12");
    window.await_line("wrote scripts/stop_moment_1_test.lua");
    let test = fs::read_to_string(project.path("scripts/stop_moment_1_test.lua")).unwrap();
    assert!(test.contains("from 0.50 s to 3700.00 s") && test.contains(r#""idle", "walk", "idle" })"#), "{test}");
    project.done("test");
}

const HEADER: &str = "moonrig recording 1\nrate 30\nseed 9\nticks 30\n";

#[test]
fn one_script_recording_and_seed_give_the_same_bytes_in_every_process() {
    let project = Project::new();
    let body = "local hero = mr.character('hero', { params = { lean = 0, go = mr.trigger {} } })
        hero:wave('w', { joint = 'chest', axis = 'z', amplitude = 'lean' })
        function mr.update()
          local order = ''
          for name in pairs { north = 1, east = 2, south = 3, west = 4 } do order = order .. name end
          hero.yaw = math.random() * order:byte(1)
          hero.velocity = mr.vec3(mr.input.value('left_x'), 0, mr.input.down('pad_south') and 1 or 0)
        end";
    let inputs = "0 axis left_x 0.5\n15 down pad_south\n20 pin \"hero\" \"lean\" 30\n29 fire \"hero\" \"go\"\nend\n";
    project.write("a.lua", script(body)).write("a.rec", format!("{HEADER}{inputs}"));
    let [first, second] = [(); 2].map(|()| project.run(&["trace", "a.lua", "--input", "a.rec"]).out);
    assert!(first == second && first.lines().count() == 30);
    let last: serde_json::Value = serde_json::from_str(first.lines().last().unwrap()).unwrap();
    let hero = &last["characters"]["hero"];
    assert!(crate::support::point(&hero["position"]).distance([0.5, 0.0, 0.5].into()) < 1e-9, "{hero}");
    assert!(hero["params"]["lean"] == 30.0 && hero["expired"][0] == "go", "{hero}");
    let seeded = |seed| project.run(&["trace", "a.lua", "--seconds", "0.1", "--seed", seed]).out;
    assert!(seeded("1") == seeded("1") && seeded("1") != seeded("2"));
}

#[test]
fn a_recording_that_does_not_fit_is_named_and_left_as_it_is() {
    let project = Project::new();
    project.write("a.lua", script("mr.character('hero', { params = { speed = 0 } })"));
    for (text, flag, message) in [
        (
            format!("{HEADER}3 pin \"hero\" \"sped\" 1\nend"),
            "--seed=9",
            "a.rec:5: the script no longer has what this names",
        ),
        (format!("{HEADER}3 down w\n"), "--seed=9", "a.rec: it is cut short"),
        (HEADER.replace("recording 1", "recording 7"), "--seed=9", "a.rec:1: this is version 7"),
        (format!("{HEADER}end"), "--rate=60", "recorded at rate 30"),
    ] {
        let ran = project.write("a.rec", &text).run(&["trace", "a.lua", "--input", "a.rec", flag]);
        assert!(ran.code == Some(1) && ran.err.contains(message), "{ran:?}");
        assert_eq!(fs::read_to_string(project.path("a.rec")).unwrap(), text);
    }
}

#[test]
fn tuned_values_come_from_the_file_beside_the_script() {
    let project = Project::new();
    project.write(
        "a.lua",
        script(
            "mr.character('hero')\nprint(mr.tunable('a', { max = 1 }), mr.tunable('b c', { default = 2, max = 9 }))",
        ),
    );
    let printed = || project.run(&["trace", "a.lua", "--seconds", "0"]).err;
    assert_eq!(printed(), "0.0\t2.0\n");
    project.write("a.tuned", "moonrig tuning 1\nb c = 3.5\ngone = 1\na = 7\n");
    assert!(printed().ends_with("1.0\t3.5\n") && printed().contains("a.tuned:4: 'a' is 7"), "{}", printed());
    project.write("a.tuned", "moonrig tuning 1\na = fast\n");
    assert!(printed().contains("a.tuned:2: expected a name and a number"), "{}", printed());
}
