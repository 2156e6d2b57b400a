//! `moonrig export`: a script as a pack for a game to load, and its animation graphs as descriptions.

use super::args;
use super::args::Force;
use crate::environment::SceneSource;
use crate::export::file_stems;
use crate::export::graph::{GraphExport, Proof, SCHEMA_FILE, recogniser};
use crate::headless;
use crate::save::Output;
use crate::terminal::say;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::folder_of;
use moonrig_runtime::pack::{self, Packed, Packer};
use moonrig_runtime::recording::{Recording, Replay};
use moonrig_runtime::sim::Sim;
use std::path::{Path, PathBuf};

/// The most characters that are described at once.
const MAX_CHARACTERS: usize = 32;

/// Write a script with its assets as a pack for a game, and describe its graphs for an engine that can't run it
///
/// The pack is SCRIPT.moonrig. Each character gets NAME.glb with its model and clips, its graph in NAME.json, a table in NAME.md
/// and a diagram in NAME.mmd. What the JSON can't hold, such as a Lua function, is listed by file and line.
#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("A recording to play. What it makes the script open goes in the pack, and each tick's inputs and results go to NAME.proof.jsonl, to check a port against")))]
pub struct Args {
    /// The Lua script that declares the scene
    script: PathBuf,
    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Describe only this character. The pack holds the whole scene
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Also pack this file or folder, for names that the script puts together as it runs. It may be given several times
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Where the GLB's clips have the travel that the script extracts from them
    #[arg(long, value_enum, default_value_t = RootMotion::Remove)]
    root_motion: RootMotion,
    #[command(flatten)]
    setup: args::Setup,
    #[command(flatten)]
    pub force: Force,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum RootMotion {
    /// Only in the JSON, so that the clips are in place
    Remove,
    /// On a root bone too, as Unreal and Godot want it
    Bone,
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let source = SceneSource { is_exported: true, ..SceneSource::new(&args.script) };
    let mut sim = source.open(&recording)?;
    headless::print_messages(&mut sim)?;
    let chosen = chosen(args, &sim)?;
    let stems = {
        let scene = sim.scene();
        file_stems(chosen.iter().map(|&index| &*scene.characters[index].name))
    };
    let output = |name: &str| Output::chosen(args.output.join(name)).recognised_by(recogniser(name));
    let mut files: Vec<(Output, Vec<u8>)> = vec![(output(SCHEMA_FILE.0), SCHEMA_FILE.1.into())];
    let mut reports = Vec::new();
    for (&index, stem) in chosen.iter().zip(&stems) {
        let export = GraphExport::new(&sim.scene().characters[index], &sim.outline(index), &args.script, stem)?;
        files.extend(
            export
                .files(args.root_motion == RootMotion::Bone)?
                .map(|(extension, bytes)| (output(&format!("{stem}.{extension}")), bytes)),
        );
        reports.push(export.report());
    }
    let pack_name = Path::new(args.script.file_name().unwrap_or_default()).with_extension(pack::EXTENSION);
    let pack_name = pack_name.to_string_lossy();
    if args.setup.input.is_some() {
        // Playing the recording is the only part that takes long.
        let outputs: Vec<Output> = stems.iter().map(|stem| output(&format!("{stem}.proof.jsonl"))).collect();
        let saver = args.setup.saver(&sim);
        files.iter().try_for_each(|(output, bytes)| saver.check_contents(output, || Some(bytes.clone())))?;
        outputs.iter().chain([&output(&pack_name)]).try_for_each(|output| saver.check(output))?;
        let proofs = proofs(&mut sim, recording.clone(), &chosen)?;
        files.extend(outputs.into_iter().zip(proofs.into_iter().map(|proof| proof.text.into_bytes())));
    }
    if !source.is_model() {
        let Packed { bytes, files: packed } = pack(args, &recording)?;
        reports.insert(
            0,
            format!("{pack_name}: the whole scene, in {} kB\n  {}", bytes.len().div_ceil(1000), contents(&packed)),
        );
        files.push((output(&pack_name), bytes));
    }
    args.setup.saver(&sim).write(&files)?;
    reports.into_iter().for_each(say);
    Ok(())
}

fn chosen(args: &Args, sim: &Sim) -> Result<Vec<usize>> {
    match (&args.character, sim.scene().characters.len()) {
        (Some(name), _) => Ok(vec![sim.scene().find(name)?]),
        (_, 0) => bail!("the script's top level declares no character to export"),
        (_, count @ ..=MAX_CHARACTERS) => Ok((0..count).collect()),
        (_, count) => {
            say(format_args!(
                "the scene has {count} characters, so only the first is described; --character picks another"
            ));
            Ok(vec![0])
        }
    }
}

fn pack(args: &Args, recording: &Recording) -> Result<Packed> {
    let mut packer = Packer::open(crate::environment::host(), &args.script, recording.rate, recording.seed)?;
    let mut replay = Replay::new(recording.clone());
    for _ in 0..recording.ticks {
        replay.step(packer.sim())?;
        headless::forward_messages(packer.sim(), drop)?;
    }
    for path in &args.include {
        let files = crate::environment::files();
        files.must_exist(path)?;
        let folder = files.real_path(folder_of(&args.script));
        // Only the folders are resolved, since a script knows a link by its own name.
        let whole =
            path.file_name().map_or_else(|| files.real_path(path), |name| files.real_path(folder_of(path)).join(name));
        packer.include(&pathdiff::diff_paths(&whole, folder).unwrap_or(whole))?;
    }
    packer.finish()
}

/// Lists a pack's files, or the first of many.
fn contents(files: &[String]) -> String {
    const MOST_LISTED: usize = 12;
    let listed = files[..files.len().min(MOST_LISTED)].join(", ");
    if files.len() > MOST_LISTED { format!("{listed} and {} more", files.len() - MOST_LISTED) } else { listed }
}

fn proofs(sim: &mut Sim, recording: Recording, chosen: &[usize]) -> Result<Vec<Proof>> {
    let mut proofs: Vec<_> = chosen.iter().map(|&index| Proof::new(&sim.scene(), index)).collect();
    let ticks = recording.ticks;
    sim.explain(true);
    headless::run_for(sim, recording, ticks, |sim| proofs.iter_mut().try_for_each(|proof| proof.note(&sim.scene())))?;
    Ok(proofs)
}
