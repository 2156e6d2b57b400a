//! Records a real window's pixels and its real sound output, and compares when the mouth and the voice start and stop.

use crate::desktop::{Desktop, Process, Screen, Window, eventually};
use base64::prelude::*;
use serde_json::json;
use std::io::Read;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The most that the mouth may lead or trail the voice, in seconds.
const TOLERANCE: f64 = 0.04;
const RATE: usize = 16_000;
/// A machine that is busy with other things can spoil a recording, but can't make a wrong one right.
const TRIES: usize = 5;

const SCRIPT: &str = r#"
local mr = require "moonrig"
local face = mr.character("face", { model = "mouth.gltf" })
face:lipsync("mouth", { mode = "amplitude", morph = "open" })
mr.task("talk", function()
  while true do face:say("voice.wav"):wait() end
end)
"#;

#[test_with::executable(Xvfb, xdotool, pulseaudio, parec)]
#[test]
fn the_mouth_is_within_40_ms_of_the_voice_also_after_a_pause_and_a_stall() {
    check([96, 96], "", 2.5);
}

#[test]
#[ignore = "a measurement"]
fn sync_with_slow_frames() {
    check([1280, 720], r#"mr.character("load", { scale = 0.01 })"#, 12.0);
}

/// Records for `seconds` after each disturbance.
fn check(size: [u32; 2], extra_script: &str, seconds: f64) {
    let desktop = Desktop::start(size);
    let _server = sound_server(&desktop);
    let (_recorder, heard) = listen(&desktop);
    desktop.project.write("mouth.gltf", mouth());
    desktop.project.write("voice.wav", voice());
    desktop.project.write("talk.lua", [SCRIPT, extra_script].concat());
    let window = desktop.open("talk.lua");
    assert_eq!(window.count("sound is off"), 0, "ALSA can't reach PulseAudio; is libasound2-plugins installed?");

    let disturbances: [fn(&Desktop, &Window); 3] = [|_, _| (), pause, stall];
    for (name, disturb) in ["start", "pause", "stall"].into_iter().zip(disturbances) {
        let is_in_step = (0..TRIES).any(|_| {
            disturb(&desktop, &window);
            let began = Instant::now();
            let seen = watch(&desktop.screen, seconds);
            let heard: Vec<Edge> = heard.lock().unwrap().iter().copied().filter(|edge| edge.at > began).collect();
            let lags = [true, false].map(|rising| median_lag(&heard, &seen, rising));
            println!(
                "after the {name}, the mouth opens {:+.0} ms and shuts {:+.0} ms late",
                lags[0] * 1e3,
                lags[1] * 1e3
            );
            lags.iter().all(|lag| lag.abs() < TOLERANCE)
        });
        assert!(is_in_step, "the mouth is out of step after the {name}");
    }
}

fn pause(desktop: &Desktop, _: &Window) {
    desktop.xdotool("key F5 sleep 0.7 key F5");
}

fn stall(_: &Desktop, window: &Window) {
    window.process.signal("STOP");
    std::thread::sleep(Duration::from_millis(700));
    window.process.signal("CONT");
}

/// A burst of tone, or an open mouth, starting or ending.
#[derive(Clone, Copy)]
struct Edge {
    at: Instant,
    rising: bool,
}

/// Seconds from each edge of the voice to the nearest of the mouth. NaN if there are too few to tell.
fn median_lag(heard: &[Edge], seen: &[Edge], rising: bool) -> f64 {
    let lag = |voice: &Edge| {
        let lags = seen.iter().filter(|mouth| mouth.rising == rising);
        let lags = lags.map(|mouth| (mouth.at - voice.at).as_secs_f64() - (voice.at - mouth.at).as_secs_f64());
        lags.min_by(|a, b| a.abs().total_cmp(&b.abs()))
    };
    let mut lags: Vec<f64> = heard.iter().filter(|voice| voice.rising == rising).filter_map(lag).collect();
    lags.sort_by(f64::total_cmp);
    if lags.len() < 3 { f64::NAN } else { lags[lags.len() / 2] }
}

/// When the red across the screen passed half of its widest.
fn watch(screen: &Screen, seconds: f64) -> Vec<Edge> {
    let (began, mut widths) = (Instant::now(), Vec::new());
    while began.elapsed().as_secs_f64() < seconds {
        let row = screen.row(screen.size[1] / 2);
        widths.push((Instant::now(), row.iter().filter(|[red, green, _]| *red > 200 && *green < 60).count()));
        std::thread::sleep(Duration::from_millis(2));
    }
    let half = widths.iter().map(|(_, width)| width / 2).max().unwrap();
    let crossings = widths.windows(2).filter(|pair| (pair[0].1 > half) != (pair[1].1 > half));
    crossings.map(|pair| Edge { at: pair[1].0, rising: pair[1].1 > half }).collect()
}

/// PulseAudio with a sink that plays to nowhere, as the desktop's only ALSA device.
fn sound_server(desktop: &Desktop) -> Process {
    let socket = desktop.project.path("pulse.socket");
    let mut command = desktop.command("pulseaudio");
    command.args([
        "-n",
        "--daemonize=no",
        "--exit-idle-time=-1",
        "--use-pid-file=no",
        "--realtime=no",
        "--high-priority=no",
    ]);
    command.args(["-L", "module-null-sink sink_name=nowhere", "-L"]);
    command.arg(format!("module-native-protocol-unix auth-anonymous=1 socket={}", socket.display()));
    command.env("HOME", desktop.project.path("")).env("XDG_CONFIG_HOME", desktop.project.path(""));
    for bus in ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"] {
        command.env(bus, format!("unix:path={}", desktop.project.path("no-bus").display()));
    }
    let server = Process(command.stderr(Stdio::null()).spawn().unwrap());
    eventually(|| socket.exists().then_some(())).expect("pulseaudio did not start");
    desktop.project.write("alsa.conf", "pcm.default { type pulse }\n");
    server
}

/// Notes the edges of what the sink plays, as they arrive. Returns once the recording runs.
fn listen(desktop: &Desktop) -> (Process, Arc<Mutex<Vec<Edge>>>) {
    let mut command = desktop.command("parec");
    command.args(["--device=nowhere.monitor", "--format=s16le", "--channels=1", "--latency-msec=5"]);
    let mut recorder = Process(command.arg(format!("--rate={RATE}")).stdout(Stdio::piped()).spawn().unwrap());
    // A block lasts two milliseconds.
    let (mut samples, mut block) = (recorder.0.stdout.take().unwrap(), [0; 2 * RATE / 500]);
    samples.read_exact(&mut block).expect("parec recorded nothing");
    let edges = Arc::new(Mutex::new(Vec::new()));
    let (found, mut was_loud) = (edges.clone(), false);
    std::thread::spawn(move || {
        while samples.read_exact(&mut block).is_ok() {
            let is_loud = block.as_chunks().0.iter().any(|sample| i16::from_le_bytes(*sample).unsigned_abs() > 4000);
            if std::mem::replace(&mut was_loud, is_loud) != is_loud {
                found.lock().unwrap().push(Edge { at: Instant::now(), rising: is_loud });
            }
        }
    });
    (recorder, edges)
}

/// A WAV of 1 kHz bursts. They are uneven, so that no shift lines them up with each other.
fn voice() -> Vec<u8> {
    let (mut random, mut data) = (fastrand::Rng::with_seed(7), Vec::new());
    for level in [0.0, 10_000.0].repeat(100) {
        let tone = (0..random.usize(RATE / 5..RATE / 3))
            .map(|at| (at as f64 * std::f64::consts::TAU * 1e3 / RATE as f64).sin());
        data.extend(tone.flat_map(|wave| ((level * wave) as i16).to_le_bytes()));
    }
    let word = |number: usize| (number as u32).to_le_bytes();
    let format = [word(16), [1, 0, 1, 0], word(RATE), word(2 * RATE), [2, 0, 16, 0]].concat();
    [b"RIFF", &word(36 + data.len())[..], b"WAVEfmt ", &format, b"data", &word(data.len()), &data].concat()
}

/// An unlit red square, whose morph `open` widens it from nothing.
fn mouth() -> String {
    let corners = [[0.0f32, 0.5, 0.0], [0.0, 0.5, 0.0], [0.0, 1.5, 0.0], [0.0, 1.5, 0.0]];
    let widening = [-0.5f32, 0.5, -0.5, 0.5].map(|x| [x, 0.0, 0.0]);
    let data = BASE64_STANDARD.encode(bytemuck::cast_slice::<_, u8>(&[corners, widening]));
    let accessor =
        |offset| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 4, "type": "VEC3"});
    let primitive = json!({"attributes": {"POSITION": 0}, "targets": [{"POSITION": 1}], "mode": 5, "material": 0});
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"name": "mouth", "mesh": 0}],
        "meshes": [{"primitives": [primitive], "extras": {"targetNames": ["open"]}}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}, "extensions": {"KHR_materials_unlit": {}}}],
        "accessors": [accessor(0), accessor(48)],
        "bufferViews": [{"buffer": 0, "byteLength": 96}],
        "buffers": [{"byteLength": 96, "uri": format!("data:;base64,{data}")}],
    });
    document.to_string()
}
