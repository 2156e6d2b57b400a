//! Drags numbers in a real window, and reads what that does to the script's file.

use crate::desktop::{Desktop, Window};

const SCRIPT: &str = r#"local mr = require "moonrig" -- 0.25, 0.5 and 1.2 are the numbers to drag
local hero = mr.character("hero", { clips = { wave = { events = { { name = "high", at = 0.5 } } } } })
hero:layer("body", { entry = "idle", states = { idle = "idle", wave = "wave" },
  transitions = { { from = "idle", to = "wave", when = "false", duration = 0.25 } } })
hero:ik("reach", { to = "right_hand", target = mr.vec3(-0.35, 1.2, 0.3) })
"#;
const SCRIPT_TAB: [u32; 2] = [78, 50];
const CLIP_TAB: [u32; 2] = [419, 352];
/// The fade's field in the Script tab.
const FADE: [u32; 2] = [280, 235];
const GIZMO: [u8; 3] = [255, 200, 87];
const EVENT: [u8; 3] = [245, 190, 90];

struct Desk {
    window: Window,
    desktop: Desktop,
}

impl Desk {
    /// Opens the script, with its Script and Clip tabs in front.
    fn open() -> Self {
        let desktop = Desktop::start([800, 480]);
        desktop.project.save("hero.lua", SCRIPT);
        let mut desk = Self { window: desktop.open("hero.lua"), desktop };
        desk.find(GIZMO, 70..330);
        for [x, y] in [SCRIPT_TAB, CLIP_TAB] {
            desk.desktop.xdotool(&format!("mousemove {x} {y} click 1"));
        }
        desk.find(EVENT, 440..470);
        desk
    }

    /// Waits for a mark of a colour among some rows of the screen, and returns its middle.
    fn find(&mut self, color: [u8; 3], rows: std::ops::Range<u32>) -> [u32; 2] {
        let places = |picture: &image::RgbImage| -> Vec<[u32; 2]> {
            let is_near = |pixel: [u8; 3]| pixel.iter().zip(color).all(|(part, wanted)| part.abs_diff(wanted) <= 2);
            let marked = picture.enumerate_pixels().filter(|(_, y, pixel)| rows.contains(y) && is_near(pixel.0));
            marked.map(|(x, y, _)| [x, y]).collect()
        };
        let found =
            places(&self.window.await_picture(&self.desktop.screen, "the mark", |picture| places(picture).len() > 8));
        found[found.len() / 2]
    }

    /// Presses the button and moves the pointer, in steps that a slow window can see.
    fn begin_drag(&mut self, [x, y]: [u32; 2], [right, down]: [i32; 2]) {
        self.desktop.xdotool(&format!("mousemove {x} {y} sleep 0.5 mousedown 1"));
        for _ in 0..3 {
            self.desktop.xdotool(&format!("sleep 0.4 mousemove_relative -- {} {}", right / 3, down / 3));
        }
    }

    fn drag(&mut self, from: [u32; 2], by: [i32; 2]) -> String {
        self.begin_drag(from, by);
        self.desktop.xdotool("mouseup 1");
        self.await_edit("rewrote")
    }

    fn await_edit(&mut self, word: &str) -> String {
        self.window.await_line(word);
        self.window.await_line("reloaded");
        self.text()
    }

    fn text(&self) -> String {
        String::from_utf8(self.desktop.project.read("hero.lua")).unwrap()
    }
}

/// Returns the numbers that stand in `new` where `old` has the numbers after `lead`. All else must be the same.
#[track_caller]
fn numbers_after(lead: &str, old: &str, new: &str) -> Vec<f64> {
    let (head, rest) = old.split_at(old.find(lead).unwrap() + lead.len());
    let tail = &rest[rest.find(['}', ')']).unwrap()..];
    let middle = new.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    middle
        .unwrap_or_else(|| panic!("more has changed:\n{new}"))
        .split(',')
        .map(|number| number.trim().parse().unwrap())
        .collect()
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_fade_an_event_and_an_ik_target_are_dragged_and_undone() {
    let mut desk = Desk::open();
    let faded = desk.drag(FADE, [45, 0]);
    let fade = numbers_after("duration = ", SCRIPT, &faded)[0];
    assert!((0.3..=0.45).contains(&fade), "{fade}");

    let event = desk.find(EVENT, 440..470);
    let timed = desk.drag(event, [69, 0]);
    let time = numbers_after("at = ", &faded, &timed)[0];
    assert!((0.95..=1.05).contains(&time), "{time}");

    let target = desk.find(GIZMO, 70..330);
    let reached = desk.drag(target, [0, -30]);
    let target = numbers_after("vec3(", &timed, &reached);
    assert!((1.35..1.6).contains(&target[1]) && (target[0] + 0.35).abs() < 0.1, "{target:?}");

    for before in [&*timed, &*faded, SCRIPT] {
        desk.desktop.xdotool("key ctrl+z");
        assert_eq!(desk.await_edit("undid"), before);
    }
    desk.desktop.xdotool("key ctrl+y");
    assert_eq!(desk.await_edit("redid"), faded);
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_save_in_the_middle_of_a_drag_loses_nothing() {
    let mut desk = Desk::open();
    let added = format!("{SCRIPT}print('mine')\n");
    desk.begin_drag(FADE, [45, 0]);
    assert_eq!(desk.text(), SCRIPT);
    desk.desktop.project.save("hero.lua", &added);
    desk.desktop.xdotool("sleep 0.3 mouseup 1");
    let merged = desk.await_edit("rewrote");
    assert!(numbers_after("duration = ", &added, &merged)[0] > 0.3);

    let same_line = added.replace("duration = 0.25", "duration = 0.1").replace("mine", "still mine");
    desk.begin_drag(FADE, [45, 0]);
    desk.desktop.project.save("hero.lua", &same_line);
    desk.desktop.xdotool("sleep 0.3 mouseup 1");
    desk.window.await_line("changed outside the window");
    desk.window.await_line("still mine");
    assert_eq!(desk.text(), same_line);
}

#[test_with::executable(Xvfb, xdotool)]
#[test]
fn a_sitting_outlives_a_crash_and_is_offered_at_the_next_start() {
    let desktop = Desktop::start([480, 270]);
    let script = "local mr = require 'moonrig'
        local hero = mr.character('hero')
        function mr.update() if mr.input.pressed('q') then hero:play('wave') print('waved') end end";
    desktop.project.save("hero.lua", script);
    let mut window = desktop.open("hero.lua");
    desktop.xdotool("key q");
    window.await_line("waved");
    let sittings = desktop.project.path("state/moonrig/sittings");
    let is_kept = || {
        let file = sittings.read_dir().ok()?.next()?.ok()?.path();
        std::fs::read_to_string(file).ok().filter(|text| text.contains("up q") && text.ends_with("end\n"))
    };
    crate::desktop::eventually(is_kept).unwrap();
    window.process.signal("KILL");
    window.process.0.wait().unwrap();

    let mut window = desktop.open("hero.lua");
    let has_offer = |picture: &image::RgbImage| picture.get_pixel(300, 18).0.iter().all(|part| *part < 70);
    window.await_picture(&desktop.screen, "the offer", has_offer);
    desktop.xdotool("mousemove 362 32 sleep 0.5 click 1");
    window.await_line("replayed");
    desktop.xdotool("key F12");
    window.await_line("wrote");
    assert!(String::from_utf8(desktop.project.read("hero_moment_1.rec")).unwrap().contains("down q"));
}
