//! Time and peak memory of `moonrig pose`, which loads a file and resamples one clip: on real files, and on made-up
//! ones at two sizes. It also starts a scene with a folder of clips, of which one is played.

use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io};

const RUNS: usize = 3;
const JOINTS: usize = 24;
/// A file of the corpus with a skinned mesh and one clip, as animation sites give them.
const SKINNED_CLIP: &str = "fbx/ufbx/maya_kenney_character_7700_binary.fbx";

/// Makes a file of so many frames or vertices.
type Maker = fn(usize) -> Vec<u8>;

fn main() -> io::Result<()> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    if corpus.is_dir() {
        real_files(&corpus)?;
        folder_of_clips(&corpus.join(SKINNED_CLIP))?;
    }
    let folder = tempfile::tempdir()?;
    let measure = |bytes: Vec<u8>| {
        let file = folder.path().join("model");
        fs::write(&file, &bytes)?;
        io::Result::Ok((bytes.len() as f64 / 1e6, Cost::of(&file, Some("0"))?))
    };
    println!("{:<26} {:>9} {:>9} {:>9}  Ten times the size: time, memory", "Made-up file", "Size", "Time", "Memory");
    let kinds: [(&str, Maker, usize); 3] =
        [("BVH, long clip", bvh, 5000), ("GLB, long clip", long_glb, 5000), ("GLB, big mesh", big_glb, 300_000)];
    for (name, make, count) in kinds {
        let ((size, small), (large_size, large)) = (measure(make(count))?, measure(make(10 * count))?);
        let (time, memory) = (large.time.div_duration_f64(small.time), large.megabytes / small.megabytes);
        println!(
            "{name:<26} {size:>6.1} MB {small}\n{:<26} {large_size:>6.1} MB {large}  {time:.1}x, {memory:.1}x",
            ""
        );
    }
    Ok(())
}

/// Slowest first, each with the first clip that its expected poses name.
fn real_files(corpus: &Path) -> io::Result<()> {
    let mut costs = Vec::new();
    for file in models_under(corpus)? {
        let expected = fs::read(file.with_extension("expected.json")).unwrap_or_default();
        let expected: Value = serde_json::from_slice(&expected).unwrap_or_default();
        costs.push((Cost::of(&file, expected["samples"][0]["clip"].as_str())?, file));
    }
    costs.sort_by_key(|(cost, _)| std::cmp::Reverse(cost.time));
    for (cost, file) in costs {
        println!("{cost}  {}", file.strip_prefix(corpus).unwrap_or(&file).display());
    }
    Ok(())
}

fn folder_of_clips(clip: &Path) -> io::Result<()> {
    let cost = |count: usize| {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("clips"))?;
        for index in 0..count {
            fs::copy(clip, folder.path().join(format!("clips/clip{index}.fbx")))?;
        }
        let script = folder.path().join("main.lua");
        fs::write(&script, "require('moonrig').character('hero', { clips = 'clips' }):play('clip0')")?;
        Cost::of_run(Command::new(env!("CARGO_BIN_EXE_moonrig")).arg("trace").arg(script).args(["--seconds", "0.1"]))
    };
    let (few, many) = (cost(2)?, cost(40)?);
    let (time, memory) = (many.time.div_duration_f64(few.time), many.megabytes / few.megabytes);
    println!("{few}  a folder of 2 clips\n{many}  a folder of 40: {time:.1} times the time, {memory:.1} the memory");
    Ok(())
}

fn models_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut models = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("gltf" | "glb" | "vrm" | "vrma" | "fbx" | "bvh") => models.push(path),
            _ if path.is_dir() => models.extend(models_under(&path)?),
            _ => {}
        }
    }
    Ok(models)
}

struct Cost {
    /// The quickest run, from start to exit.
    time: Duration,
    /// The most resident at once. NaN where there is no `/proc` to tell.
    megabytes: f64,
}

impl Cost {
    fn of(file: &Path, clip: Option<&str>) -> io::Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_moonrig"));
        command.arg("pose").arg(file).args(clip.into_iter().flat_map(|clip| ["--clip", clip, "--time", "0.5"]));
        Self::of_run(&mut command)
    }

    fn of_run(command: &mut Command) -> io::Result<Self> {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut time = Duration::MAX;
        for _ in 0..RUNS {
            let start = Instant::now();
            if !command.status()?.success() {
                return Err(io::Error::other(format!("{command:?} failed")));
            }
            time = time.min(start.elapsed());
        }
        // Watched in a run of its own, since watching takes time.
        let (mut child, mut megabytes) = (command.spawn()?, f64::NAN);
        while child.try_wait()?.is_none() {
            megabytes = megabytes.max(peak_megabytes(child.id()).unwrap_or(f64::NAN));
            std::thread::sleep(Duration::from_micros(100));
        }
        Ok(Self { time, megabytes })
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:>6.0} ms {:>6.0} MB", self.time.as_secs_f64() * 1e3, self.megabytes)
    }
}

fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// Radians of a swing, at 60 frames a second.
fn swing(frame: usize, column: usize) -> f32 {
    (0.5 * (frame as f64 / 10.0 + column as f64).sin()) as f32
}

fn bvh(frames: usize) -> Vec<u8> {
    let joint = |index| format!("j{index}\n{{\nOFFSET 0 10 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n");
    let joints = (0..JOINTS).map(joint).collect::<Vec<_>>().join("JOINT ") + &"}\n".repeat(JOINTS);
    let mut text = format!("HIERARCHY\nROOT {joints}MOTION\nFrames: {frames}\nFrame Time: 0.016667\n");
    for frame in 0..frames {
        text.extend((0..3 * JOINTS).map(|column| format!("{:.6} ", swing(frame, column).to_degrees())));
        text.push('\n');
    }
    text.into_bytes()
}

fn long_glb(frames: usize) -> Vec<u8> {
    glb(frames, 3)
}

fn big_glb(vertices: usize) -> Vec<u8> {
    glb(30, vertices)
}

/// A chain of swinging joints, and a mesh with a morph.
fn glb(frames: usize, vertices: usize) -> Vec<u8> {
    let (mut binary, mut views, mut accessors) = (Vec::<u8>::new(), Vec::new(), Vec::new());
    let mut floats = |shape: &str, count: usize, numbers: Vec<f32>| {
        accessors.push(json!({"bufferView": views.len(), "componentType": 5126, "count": count, "type": shape}));
        views.push(json!({"buffer": 0, "byteOffset": binary.len(), "byteLength": 4 * numbers.len()}));
        binary.extend(bytemuck::cast_slice(&numbers));
        views.len() - 1
    };
    let [position, normal, morph] =
        [0, 1, 2].map(|phase| floats("VEC3", vertices, (0..3 * vertices).map(|at| swing(at, phase)).collect()));
    let input = floats("SCALAR", frames, (0..frames).map(|frame| frame as f32 / 60.0).collect());
    let turns = |joint| (0..frames).flat_map(move |frame| glam::Quat::from_rotation_x(swing(frame, joint)).to_array());
    let sampler = |joint| json!({"input": input, "output": floats("VEC4", frames, turns(joint).collect())});
    let samplers: Value = (0..JOINTS).map(sampler).collect();
    let channels: Value =
        (0..JOINTS).map(|j| json!({"sampler": j, "target": {"node": j, "path": "rotation"}})).collect();
    let joints = (0..JOINTS).map(|joint| json!({"translation": [0, 0.1, 0], "children": [joint + 1]}));
    let primitive = json!({"attributes": {"POSITION": position, "NORMAL": normal}, "targets": [{"POSITION": morph}]});
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": joints.chain([json!({"mesh": 0})]).collect::<Value>(),
        "meshes": [{"primitives": [primitive]}],
        "animations": [{"samplers": samplers, "channels": channels}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": binary.len()}],
    });
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + binary.len()), word(json.len()), *b"JSON"];
    [header.as_flattened(), &json, &word(binary.len()), b"BIN\0", &binary].concat()
}
