//! Drives a real window with keys, the mouse and saves, and reads its terminal and its pixels.

use crate::desktop::{Desktop, Process, Window};
use crate::render::{GREEN_SHADER, SWAYING_BOX, branching_shaders};
use crate::support::{coverage, megabytes, repository};
use image::{RgbImage, imageops};
use std::fs;

/// Added to the demo, to say what it does.
const REPORTER: &str = r#"
local last
mr.task("report", function()
  while true do
    local state = hero:state("body") .. (hero.speed > 0.5 and " at a walk" or " at rest")
    if state ~= last then print("state is " .. state) end
    last = state
    mr.wait(0)
  end
end)
"#;

fn is_green(picture: &RgbImage) -> bool {
    coverage(picture, |color| color == [0, 255, 0]) > 0.01
}

/// Whether an error shows, going by the fill of its card.
fn shows_error(picture: &RgbImage) -> bool {
    coverage(picture, |color| color == [58, 24, 28]) > 0.01
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn the_demo_answers_keys_and_saves_and_outlives_bad_ones() {
    let desktop = Desktop::start([720, 405]);
    let (project, screen) = (&desktop.project, &desktop.screen);
    project.copy("assets/hello.ogg");
    let demo = fs::read_to_string(repository().join("scripts/demo.lua")).unwrap() + REPORTER;
    project.save("scripts/demo.lua", &demo);
    let mut window = desktop.open("scripts/demo.lua");
    let walk_and_stop = |window: &mut Window| {
        desktop.xdotool("keydown s");
        window.await_line("state is move at a walk");
        desktop.xdotool("keyup s");
        window.await_line("state is move at rest");
    };
    window.await_line("state is move at rest");
    walk_and_stop(&mut window);

    let last_line = demo.lines().count() + 1;
    for (fault, cause) in [("x = = 1", "unexpected symbol"), ("hero:play('wlak')", "'walk'"), ("while true do end", "")]
    {
        project.save("scripts/demo.lua", format!("{demo}{fault}\n"));
        assert!(window.await_line(&format!("scripts/demo.lua:{last_line}: ")).contains(cause));
        window.await_picture(screen, "the error", shows_error);
    }
    walk_and_stop(&mut window);
    project.save("scripts/demo.lua", demo.replace("state is", "now the state is"));
    window.await_line("reloaded scripts/demo.lua");
    window.await_picture(screen, "the error's end", |picture| !shows_error(picture));
    desktop.xdotool("keydown s");
    window.await_line("now the state is move at a walk");
    desktop.xdotool("keyup s");

    project.save("shaders/surface.wgsl", GREEN_SHADER);
    window.await_picture(screen, "a green character", is_green);
    project.save("shaders/surface.wgsl", GREEN_SHADER);
    project.save("shaders/surface.wgsl", GREEN_SHADER.replace("return", "retrun"));
    window.await_line("shaders/surface.wgsl:2: ");
    window.await_picture(screen, "the error over the last good shader", |picture| {
        shows_error(picture) && is_green(picture)
    });
    fs::remove_file(project.path("shaders/surface.wgsl")).unwrap();
    window.await_picture(screen, "the built-in shader", |picture| !shows_error(picture) && !is_green(picture));
    window.await_line("reloaded shaders");
    walk_and_stop(&mut window);
    assert_eq!(["reloaded shaders", "sound is off", "ALSA"].map(|text| window.count(text)), [2, 1, 0]);
}

/// Prints each change of a key or a parameter.
const ECHO: &str = r#"
local mr = require "moonrig"
local hero = mr.character("hero", { params = { label = "", go = mr.trigger {} } })
local label
function mr.update()
  for _, key in ipairs { "a", "b", "space", "tab", "enter" } do
    if mr.input.pressed(key) then print("pressed " .. key .. " at " .. math.floor(mr.time() * 60 + 0.5)) end
    if mr.input.released(key) then print("released " .. key) end
  end
  if mr.input.down("x") then error("x marks the spot") end
  hero.params.label = "script"
  if hero.params.label ~= label then print("label=" .. hero.params.label .. ";") end
  label = hero.params.label
  if hero.params.go then print("fired") end
end
"#;

/// Clicks the text field of [`ECHO`]. Keys are the script's until a frame has given the field the focus.
fn focus_label(desktop: &Desktop, window: &mut Window) {
    desktop.xdotool("mousemove 280 172 click 1");
    let has_focus = |picture: &RgbImage| (154..186).any(|y| picture.get_pixel(250, y).0.iter().all(|part| *part > 128));
    window.await_picture(&desktop.screen, "the field's outline", has_focus);
}

#[test_with::executable(Xvfb, xdotool, xsel)]
#[test]
fn text_from_another_program_can_be_pasted() {
    let desktop = Desktop::start([720, 405]);

    desktop.project.save("echo.lua", ECHO).write("copied.txt", " from an editor");
    let mut editor = desktop.command("xsel");
    editor
        .args(["--clipboard", "--input", "--nodetach"])
        .stdin(fs::File::open(desktop.project.path("copied.txt")).unwrap());
    let _editor = Process(editor.spawn().unwrap());
    let mut window = desktop.open("echo.lua");
    window.await_line("label=script;");
    focus_label(&desktop, &mut window);
    desktop.xdotool("key ctrl+v");
    window.await_line("label=script from an editor;");
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn names_in_other_scripts_come_from_the_system_fonts_and_the_window_opens_without_any() {
    let roster_of = |name: &str, has_fonts: bool| {
        let desktop = Desktop::start([720, 405]);
        let (project, script) = (&desktop.project, format!("require('moonrig').character('{name}')"));
        project.save("named.lua", &script).write("no_fonts.conf", "<fontconfig/>");
        let mut window = desktop.open_with("named.lua", |command| {
            if !has_fonts {
                command.env("FONTCONFIG_FILE", project.path("no_fonts.conf"));
            }
        });
        // The panels take a few frames to be laid out, and each reload takes at least one.
        for save in 0..3 {
            project.save("named.lua", format!("{script} -- {save}"));
            window.await_line("reloaded");
        }
        imageops::crop_imm(&desktop.screen.picture(), 0, 94, 200, 28).to_image()
    };
    for (name, needs_system) in [("walk", false), ("歩く", true), ("걷기", true)] {
        let bare = roster_of(name, false);
        let differs = roster_of(name, true) != bare;
        assert_eq!(differs, needs_system, "{name}; is a font such as fonts-wqy-microhei installed?");
    }
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn memory_levels_off_over_frames_and_saves_whatever_the_shaders_branch_on() {
    let desktop = Desktop::start([64, 64]);
    let (project, shaders) = (&desktop.project, branching_shaders());
    project.save("box.lua", SWAYING_BOX);
    for (name, text) in &shaders {
        project.save(name, text);
    }
    let mut window = desktop.open("box.lua");
    let await_frames = |window: &mut Window, count| {
        for _ in 0..count {
            let last = desktop.screen.picture();
            window.await_picture(&desktop.screen, "another frame", |picture| *picture != last);
        }
        megabytes(&window.process.0, "VmRSS").unwrap()
    };
    let (early, late) = (await_frames(&mut window, 20), await_frames(&mut window, 300));
    assert!(late < early + 40.0, "300 frames took it from {early} MB to {late} MB");

    let mut save_rounds = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            for (name, text) in &shaders {
                project.save(name, text.replace("100.0", &format!("10{round}.0")) + &format!("// {round}"));
                window.await_line("reloaded");
            }
        }
        await_frames(&mut window, 5)
    };
    let (early, late) = (save_rounds(0..6), save_rounds(6..18));
    assert!(late < early + 40.0, "36 saves took it from {early} MB to {late} MB");
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn the_panel_pins_and_fires_and_leaves_the_keys_to_the_script() {
    let desktop = Desktop::start([720, 405]);
    desktop.project.save("echo.lua", ECHO);
    let mut window = desktop.open("echo.lua");
    let click = |x: u32, y: u32| desktop.xdotool(&format!("mousemove {x} {y} click 1"));
    window.await_line("label=script;");

    click(28, 232);
    window.await_line("fired");
    desktop.xdotool("key Tab space Return");
    window.await_line("pressed enter");
    assert_eq!(["pressed tab", "pressed space"].map(|text| window.count(text)), [1, 1]);

    focus_label(&desktop, &mut window);
    desktop.xdotool("key a b");
    window.await_line("label=scriptab;");
    click(20, 172);
    window.await_line("label=script;");
    assert_eq!(["pressed a", "pressed b", "fired"].map(|text| window.count(text)), [0, 0, 1]);
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn pause_steps_by_ticks_and_neither_an_error_nor_lost_focus_upsets_the_window() {
    let desktop = Desktop::start([240, 180]);
    desktop.project.save("echo.lua", "this is no Lua");
    let mut window = desktop.open("echo.lua");
    window.await_line("echo.lua:1: ");
    window.await_picture(&desktop.screen, "the error", shows_error);
    desktop.project.save("echo.lua", ECHO);
    window.await_line("label=script;");

    desktop.xdotool("key F5 a F6 sleep 0.5 key F6 F6 b F6");
    let mut tick_of = |key| window.await_line(key).rsplit(' ').next().unwrap().parse::<u32>().unwrap();
    assert_eq!(tick_of("pressed a") + 3, tick_of("pressed b"));
    desktop.project.save("echo.lua", ECHO.replace("\"script\"", "\"paused\""));
    window.await_line("label=paused;");

    desktop.xdotool("key F5 keydown x sleep 0.3 keyup x");
    window.await_line("x marks the spot");
    window.await_picture(&desktop.screen, "the error", shows_error);
    desktop.xdotool("keydown a");
    window.await_line("pressed a");
    desktop.xdotool("sleep 1 windowfocus 0");
    window.await_line("released a");
    assert_eq!(["x marks the spot", "pressed a"].map(|text| window.count(text)), [1, 2]);
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn the_mouse_moves_the_camera_and_a_reload_does_not() {
    let desktop = Desktop::start([240, 180]);
    let script = "require('moonrig').character('hero', {})\n";
    desktop.project.save("still.lua", script);
    let mut window = desktop.open("still.lua");
    // Notices lie below this.
    let view = |picture: &RgbImage| imageops::crop_imm(picture, 0, 0, 240, 120).to_image();
    let (mut views, mut saves) = (vec![view(&desktop.screen.picture())], 0);
    for button in [1, 3] {
        desktop.xdotool(&format!("mousemove 100 90 mousedown {button}"));
        // One new picture may be only the end of what came before, so the drag goes on until it has made three.
        let seen = std::cell::RefCell::new(views.clone());
        window.await_picture(&desktop.screen, "a moved camera", |picture| {
            desktop.xdotool("mousemove_relative 1 0");
            let mut seen = seen.borrow_mut();
            if !seen.contains(&view(picture)) {
                seen.push(view(picture));
            }
            seen.len() >= views.len() + 3
        });
        desktop.xdotool(&format!("mouseup {button}"));
        // A click takes a few frames to be over, and each reload takes at least one.
        for _ in 0..5 {
            saves += 1;
            desktop.project.save("still.lua", format!("{script}print('version {saves}')"));
            window.await_line(&format!("version {saves}"));
        }
        let now = view(&desktop.screen.picture());
        assert!(!views.contains(&now), "a reload undid the drag of button {button}");
        views.push(now);
    }
    window.await_picture(&desktop.screen, "news of a reload", |picture| {
        coverage(picture, |color| color == [22, 48, 36]) > 0.01
    });
    desktop.xdotool("click 4");
    window.await_picture(&desktop.screen, "a nearer camera", |picture| !views.contains(&view(picture)));
}

/// Prints the play camera's yaw when P is pressed.
const PLAYED: &str = r#"
local mr = require "moonrig"
mr.camera.follow(mr.character("hero"))
function mr.update()
  if mr.input.pressed("p") then print(string.format("yaw is %.3f;", mr.camera.yaw())) end
end
"#;

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_drag_turns_the_play_camera_and_replays_but_not_one_in_a_pause() {
    let desktop = Desktop::start([480, 270]);
    desktop.project.save("played.lua", PLAYED);
    let mut window = desktop.open("played.lua");
    let drag = "mousemove 200 100 mousedown 1 mousemove 250 100 mousemove 300 100 mouseup 1";
    let yaw = |window: &mut Window| {
        desktop.xdotool("key p");
        window.await_line("yaw is")
    };
    desktop.xdotool(drag);
    let turned = crate::desktop::eventually(|| Some(yaw(&mut window)).filter(|line| line.contains("-30.000;")));
    let turned = turned.expect("the drag never turned the camera by 30 degrees");

    desktop.xdotool("key F5");
    let before = desktop.screen.picture();
    desktop.xdotool(drag);
    window.await_picture(&desktop.screen, "another view", |picture| *picture != before);
    desktop.xdotool("key F5");
    assert_eq!(yaw(&mut window), turned);

    desktop.xdotool("key F9 key F12");
    window.await_line("wrote ");
    let ran = desktop.project.run(&["test"]);
    assert!(ran.code == Some(0) && format!("{ran:?}").contains("yaw is -30.000;"), "{ran:?}");
}
