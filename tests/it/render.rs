//! `moonrig render`, and what the viewer's commands do on a machine with no display or no adapter.

use crate::support::{Project, coverage};
use image::RgbImage;
use std::fs;
use std::process::Command;

const PAIR: &str = r#"
local mr = require "moonrig"
mr.character("hero", {}):play("wave")
mr.character("far", { position = mr.vec3(8, 0, 0) })
"#;

pub const GREEN_SHADER: &str =
    "fn shade_surface(surface: Surface) -> vec4f {\n  return vec4f(0.0, 1.0, 0.0, 1.0);\n}\n";

/// A box that never stands still, with the effect of [`branching_shaders`].
pub const SWAYING_BOX: &str = r#"
local mr = require "moonrig"
local model = mr.model { joints = { { name = "a" } }, shapes = { { shape = "box", size = 1, color = "red" } } }
local box = mr.character("box", { model = model, position = mr.vec3(0, 1, 0) })
box:effect("sway", { file = "shaders/sway.wgsl", uniforms = { by = 0.2 } })
function mr.update(dt) box.yaw = box.yaw + 100 * dt end
"#;

/// Files for a project's `shaders/`, in each of which much hangs on a value that is the same for a whole draw.
/// Mesa 22.3 leaks such a shader in every frame, if the value comes from a uniform buffer.
pub fn branching_shaders() -> [(&'static str, String); 3] {
    let built_in = |name: &str| fs::read_to_string(crate::support::repository().join(name)).unwrap();
    let waves = "    p += uniforms.by * sin(p.yzx * 3.0 + vertex.time) * cos(p.zxy);\n".repeat(40);
    let sway = format!(
        "fn after_skinning(vertex: Vertex) -> vec3f {{\n  var p = vertex.position;\n  if scene.size > 100.0 {{\n{waves}  }}\n  return p;\n}}\n"
    );
    let backdrop = built_in("shaders/backdrop.wgsl")
        .replace("-> vec4f {", "-> vec4f {\n    if scene.size < 100.0 { return vec4f(0.2, 0.2, 0.3, 1.0); }");
    let surface = built_in("shaders/surface.wgsl");
    assert!(surface.contains("if surface.unlit"));
    [("shaders/surface.wgsl", surface), ("shaders/backdrop.wgsl", backdrop), ("shaders/sway.wgsl", sway)]
}

#[test]
fn an_mtoon_highlight_shows_over_its_iris_from_every_side() {
    let project = Project::new();
    project.write("eye.gltf", include_bytes!("../lua/fixtures/mtoon_queue.gltf"));
    for yaw in [-50, 0, 50] {
        project.done(&format!("render eye.gltf -o eye{yaw}.png --size 128x128 --yaw {yaw}"));
        let picture = image::open(project.path(&format!("eye{yaw}.png"))).unwrap().into_rgb8();
        let white = coverage(&picture, |color| color.iter().all(|part| *part > 200));
        assert!(white > 0.003, "{white} of the picture is white at {yaw} degrees");
    }
}

struct Studio(Project);

impl Studio {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Project::new();
        for (name, text) in files {
            project.write(name, text);
        }
        Self(project)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.command(&line.split_whitespace().collect::<Vec<_>>());
        command.env_remove("WAYLAND_SOCKET");
        command
    }

    /// Runs a command line that must end with `status`, and returns its standard error.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        finish(&mut self.command(line), status)
    }

    #[track_caller]
    fn render(&self, line: &str) -> RgbImage {
        assert_eq!(self.run(&format!("render -o out.png --size 120x80 {line}"), 0), "");
        self.picture("out.png")
    }

    fn picture(&self, name: &str) -> RgbImage {
        image::open(self.0.path(name)).unwrap().into_rgb8()
    }
}

#[track_caller]
fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(status), &[][..]), "{command:?} said: {said}");
    said
}

fn green(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == [0, 255, 0]).count()
}

#[test]
fn options_choose_the_moment_and_the_view_and_the_project_s_shaders_apply() {
    let studio = Studio::with(&[
        ("scripts/pair.lua", PAIR),
        ("shaders/surface.wgsl", GREEN_SHADER),
        ("shaders/.#surface.wgsl", ""),
    ]);
    let render = |options: &str| studio.render(&format!("scripts/pair.lua {options}"));
    let (both, one, head) = (render(""), render("--character hero"), render("--focus head"));
    assert_eq!(both.dimensions(), (120, 80));
    let sizes = [&both, &one, &head].map(green);
    assert!(0 < sizes[0] && 2 * sizes[0] < sizes[1] && 2 * sizes[1] < sizes[2], "{sizes:?}");
    assert!(render("--character hero") == one);
    for options in ["--time 0.7", "--yaw -90", "--pitch 60"] {
        assert!(render(&format!("--character hero {options}")) != one, "{options} changed nothing");
    }
    assert_eq!(fs::read_dir(studio.0.path("")).unwrap().count(), 3, "a temporary file was left");
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_old_picture() {
    let late = "local mr = require 'moonrig'\nmr.character('hero', {})\nmr.task('t', function() mr.wait(0.1) error('late') end)";
    let broken = GREEN_SHADER.replace("return", "retrun");
    let files = [("pair.lua", PAIR), ("late.lua", late), ("bad/pair.lua", PAIR), ("bad/shaders/surface.wgsl", &broken)];
    let studio = Studio::with(&[&files[..], &[("out.png", "old")]].concat());
    for (line, cause) in [
        ("piar.lua -o out.png", "did you mean 'pair.lua'?"),
        ("late.lua -o out.png --time 1", "late.lua:3: late"),
        ("bad/pair.lua -o out.png", "surface.wgsl:2: "),
        ("pair.lua -o out.png --character heor", "did you mean 'hero'?"),
        ("pair.lua -o out.png --focus haed", "unknown joint 'haed'"),
        ("pair.lua -o nowhere/out.png --size 8x8", "out.png: can't be written"),
    ] {
        let said = studio.run(&format!("render {line}"), 1);
        assert!(said.contains(cause), "{line} said: {said}");
    }
    assert_eq!(fs::read(studio.0.path("out.png")).unwrap(), b"old");
}

#[test]
fn bad_values_are_wrong_usage() {
    let studio = Studio::with(&[("pair.lua", PAIR)]);
    assert!(studio.run("render pair.lua -o out.avi", 2).contains(".png"));
    assert!(studio.run("render pair.lua -o out.gif --seconds 1 --frames 5", 2).contains("contact sheet"));
    for options in ["--size 0x5", "--size 640", "--size 9000x9", "--time -1", "--rate 0", "--yaw nan", "--pitch 91"] {
        let said = studio.run(&format!("render pair.lua -o out.png {options}"), 2);
        assert!(said.contains(options.split(' ').next().unwrap()), "{options} said: {said}");
    }
}

#[test]
fn run_refuses_a_script_that_is_not_there() {
    assert!(Studio::with(&[]).run("run absent.lua", 1).contains("absent.lua: no such file"));
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_demo_is_a_picture_and_run_points_to_render() {
    let studio = Studio::with(&[("pair.lua", PAIR)]);
    assert!(studio.run("", 0).contains("moonrig-demo.png"));
    let demo = studio.picture("moonrig-demo.png");
    // The stage is bluish throughout, so what is clearly warm is the character.
    assert!(demo.pixels().filter(|pixel| pixel[0] > pixel[2].saturating_add(30)).count() > 5000);
    let said = studio.run("run pair.lua", 1);
    assert!(said.contains("no display") && said.contains("moonrig render pair.lua"), "{said}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_adapter_it_says_what_to_install() {
    let studio = Studio::with(&[("pair.lua", PAIR)]);
    let no_drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, studio.0.path("none.json")));
    let said = finish(studio.command("render pair.lua -o out.png").envs(no_drivers), 1);
    assert!(said.contains("mesa-vulkan-drivers") && said.lines().count() == 1, "{said}");
}

#[test]
fn what_a_script_draws_shows_for_one_tick_and_a_skeleton_on_request() {
    let script = r##"
        local mr = require "moonrig"
        mr.character("hero", {})
        function mr.update()
          if mr.time() < 0.05 then mr.draw.line(mr.vec3(-1, 1, 0), mr.vec3(1, 1, 0), "#00ff00") end
          for _ = 1, mr.time() > 0.9 and 10010 or 0 do mr.draw.point(mr.vec3(0, 99, 0)) end
        end"##;
    let studio = Studio::with(&[("draw.lua", script)]);
    assert!(green(&studio.render("draw.lua --time 0.45 --rate 2.2")) > 50);
    let later = studio.render("draw.lua --time 0.9 --rate 2.2");
    assert_eq!(green(&later), 0);
    assert!(studio.render("draw.lua --time 0.9 --rate 2.2 --skeleton") != later);
    let said = studio.run("render -o out.png --size 8x8 draw.lua --time 2 --rate 2", 0);
    assert_eq!(said.matches("draw.lua:6: a tick draws at most 10000").count(), 1, "{said}");
}

#[test]
fn an_effect_may_lie_among_the_shaders_and_moves_with_the_scenes_time() {
    let scene = "require('moonrig').character('hero'):effect('rise', { file = 'shaders/rise.wgsl' })";
    let rise = "fn after_skinning(vertex: Vertex) -> vec3f { return vertex.position + vec3f(0, vertex.time, 0); }";
    let studio = Studio::with(&[("a.lua", scene), ("shaders/rise.wgsl", rise), ("shaders/surface.wgsl", GREEN_SHADER)]);
    assert!(green(&studio.render("a.lua --time 0.1")) > 100);
    assert_eq!(green(&studio.render("a.lua --time 5")), 0);
}

#[test]
fn the_trees_move_in_the_wind() {
    let studio = Studio::with(&[]);
    studio.0.copy("scripts/tree.lua").copy("scripts/effects/wind.wgsl");
    let [early, late] = [1, 3].map(|time| studio.render(&format!("scripts/tree.lua --time {time}")));
    assert!(early.pixels().zip(late.pixels()).filter(|(a, b)| a[1].abs_diff(b[1]) > 16).count() > 100);
}
