//! Contact sheets, GIFs and MP4s.

use crate::render::{SWAYING_BOX, branching_shaders};
use crate::support::{Project, megabytes, script};
use std::process::Command;

/// A box that jumps aside at 0.5 s, as a tone starts. Its file begins with 0.25 s of silence.
fn project() -> Project {
    let body = "local model = mr.model { joints = { { name = 'a' } }, shapes = { { shape = 'box', size = 1, color = 'red' } } }
        local box = mr.character('box', { model = model, position = mr.vec3(-1, 1, 0) })
        mr.camera.cut { position = mr.vec3(0, 1, 6), target = mr.vec3(0, 1, 0) }
        mr.task('t', function() mr.wait(0.25) mr.sound('tone.flac'):play() mr.wait(0.25) box:teleport(mr.vec3(1, 1, 0)) end)";
    let project = Project::new();
    project
        .write("a.lua", script(body))
        .write("tone.flac", include_bytes!("../../crates/runtime/src/import/sound/fixtures/tone.flac"));
    project
}

fn decoded(project: &Project, file: &str, format: &str) -> Vec<u8> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(["-v", "error", "-i", file])
        .args(format.split(' '))
        .arg("-")
        .current_dir(project.path(""))
        .output()
        .unwrap()
        .stdout
}

fn is_red(pixel: &[u8]) -> bool {
    u16::from(pixel[0]) > u16::from(pixel[1]) + 40
}

#[test_with::executable(ffmpeg)]
#[test]
fn a_film_has_each_frame_at_its_time_and_its_sound_in_step() {
    let project = project();
    for file in ["a.gif", "a.mp4"] {
        project.done(&format!("render a.lua -o {file} --time 0.25 --seconds 0.5 --fps 10 --size 64x32"));
        let frames = decoded(&project, file, "-r 10 -f rawvideo -pix_fmt rgb24");
        let sides = frames.chunks(3 * 64 * 32).map(|frame| [22, 42].map(|x| is_red(&frame[3 * (16 * 64 + x)..])));
        assert_eq!(
            sides.collect::<Vec<_>>(),
            [[true, false], [true, false], [true, false], [false, true], [false, true]],
            "{file}"
        );
    }
    let samples = decoded(&project, "a.mp4", "-f s16le -af pan=mono|c0=c0 -ar 8000");
    let onset =
        samples.as_chunks::<2>().0.iter().position(|sample| i16::from_le_bytes(*sample).unsigned_abs() > 1000).unwrap();
    assert!((onset as f64 / 8000.0 - 0.25).abs() < 0.012, "{onset}");
}

#[test_with::executable(ffmpeg)]
#[test]
fn an_mp4_names_its_codecs_and_colour_space_and_lists_its_placeholders() {
    let project = Project::new();
    project.write("a.lua", script("mr.character('hero'):say('one.wav', { text = 'Go.' })"));
    let said = project.done("render a.lua -o a.mp4 --seconds 0.1 --size 32x32").err;
    assert!(said.contains("one.wav (") && said.contains("placeholder"), "{said}");
    let probed = Command::new("ffmpeg").args(["-i", "a.mp4"]).current_dir(project.path("")).output().unwrap();
    let probed = String::from_utf8_lossy(&probed.stderr);
    // One name stands for the matrix, the primaries and the transfer where all three agree.
    assert!(["Video: h264", "yuv420p(tv, bt709,", "Audio: aac"].iter().all(|words| probed.contains(words)), "{probed}");
}

#[cfg(unix)]
#[test_with::executable(ffmpeg)]
#[test]
fn an_interrupted_film_leaves_nothing_behind() {
    let project = project();
    let names = |folder: &str| std::fs::read_dir(project.path(folder)).unwrap().flatten().collect::<Vec<_>>();
    std::fs::create_dir(project.path("temp")).unwrap();
    for signal in ["-INT", "-TERM"] {
        let mut command = project.command(&["render", "a.lua", "-o", "a.mp4", "--seconds", "60", "--size", "64x32"]);
        let mut render = command.env("TMPDIR", project.path("temp")).spawn().unwrap();
        while !names("temp").iter().any(|folder| folder.path().join("film.mp4").exists()) {
            assert_eq!(render.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", render.id())]).status().unwrap();
        assert_eq!(render.wait().unwrap().code(), None, "{signal}");
        assert_eq!((names("temp").len(), names("").len()), (0, 3), "{signal}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn a_long_film_takes_no_more_memory_than_a_short_one_whatever_its_shaders_branch_on() {
    let project = Project::new();
    project.write("box.lua", SWAYING_BOX);
    for (name, text) in branching_shaders() {
        project.write(name, text);
    }
    let peak = |seconds: &str| {
        let output = format!("{seconds}.gif");
        let words = ["render", "box.lua", "-o", &output, "--size", "32x32", "--seconds", seconds];
        let (mut child, mut peak) = (project.command(&words).spawn().unwrap(), 0.0);
        while let Some(so_far) = megabytes(&child, "VmHWM") {
            peak = so_far;
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(child.wait().unwrap().success());
        peak
    };
    let (short, long) = (peak("1"), peak("16"));
    assert!(short > 0.0 && long < short + 40.0, "25 frames took {short} MB, and 400 took {long} MB");
}

#[test]
fn a_sheet_has_both_ends_in_its_rows() {
    let project = project();
    project.done("render a.lua -o a.png --seconds 0.8 --frames 3 --columns 2 --size 64x32");
    let sheet = image::open(project.path("a.png")).unwrap().into_rgb8();
    assert_eq!(sheet.dimensions(), (130, 66));
    assert_eq!(
        [(22, 16), (88, 16), (22, 50), (42, 50)].map(|(x, y)| is_red(&sheet.get_pixel(x, y).0)),
        [true, true, false, true]
    );
}

#[test]
fn with_no_ffmpeg_it_says_so_and_keeps_the_old_film() {
    let project = project();
    let ran = project
        .write("a.mp4", "old")
        .command(&["render", "a.lua", "-o", "a.mp4", "--seconds", "1"])
        .env("PATH", "")
        .output()
        .unwrap();
    assert!(
        ran.status.code() == Some(1) && String::from_utf8_lossy(&ran.stderr).contains("an MP4 needs ffmpeg"),
        "{ran:?}"
    );
    assert_eq!(project.read("a.mp4"), b"old");
}
