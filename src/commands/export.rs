//! `moonrig export`: a script's animation graphs as data, with all that an engine needs to run them.

use super::args;
use super::args::Force;
use crate::environment::SceneSource;
use crate::export::file_stems;
use crate::export::graph::{COMPANIONS, GraphExport, Proof, recogniser};
use crate::headless;
use crate::save::Output;
use crate::terminal::say;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use std::path::PathBuf;

/// The most characters that are exported at once. In a larger scene `--character` must pick one.
const MAX_CHARACTERS: usize = 32;

/// Write a script's states, conditions, blends, masks, events and modifier settings as data for an engine
///
/// Each character gets NAME.json, a table in NAME.md, a diagram in NAME.mmd, and NAME.glb with its model and clips. Beside them go
/// the JSON's schema and a module that runs it in three.js. What can't go, such as a Lua function, is listed by file and line.
#[derive(clap::Args)]
#[command(mut_arg("input", |input| input.help("A recording to play. Each tick's inputs and results go to NAME.proof.jsonl, to check a port against")))]
pub struct Args {
    /// The Lua script that declares the scene
    script: PathBuf,
    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Only this character
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    #[command(flatten)]
    setup: args::Setup,
    #[command(flatten)]
    pub force: Force,
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let mut sim = SceneSource { is_exported: true, ..SceneSource::new(&args.script) }.open(&recording)?;
    headless::print_messages(&mut sim)?;
    let chosen = chosen(args, &sim)?;
    let stems = {
        let scene = sim.scene();
        file_stems(chosen.iter().map(|&index| &*scene.characters[index].name))
    };
    let output = |name: &str| Output::chosen(args.output.join(name)).recognised_by(recogniser(name));
    let mut files: Vec<(Output, Vec<u8>)> = COMPANIONS.map(|(name, text)| (output(name), text.into())).into();
    let mut reports = Vec::new();
    for (&index, stem) in chosen.iter().zip(&stems) {
        let export = GraphExport::new(&sim.scene().characters[index], &sim.outline(index), &args.script, stem)?;
        files.extend(export.files()?.map(|(extension, bytes)| (output(&format!("{stem}.{extension}")), bytes)));
        reports.push(export.report());
    }
    if args.setup.input.is_some() {
        // Playing the recording is the only part that takes long.
        let outputs: Vec<Output> = stems.iter().map(|stem| output(&format!("{stem}.proof.jsonl"))).collect();
        let saver = args.setup.saver(&sim);
        files.iter().try_for_each(|(output, bytes)| saver.check_contents(output, || Some(bytes.clone())))?;
        outputs.iter().try_for_each(|output| saver.check(output))?;
        let proofs = proofs(&mut sim, recording, &chosen)?;
        files.extend(outputs.into_iter().zip(proofs.into_iter().map(|proof| proof.text.into_bytes())));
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
            bail!("the scene has {count} characters, and the limit is {MAX_CHARACTERS}; pick one with --character")
        }
    }
}

fn proofs(sim: &mut Sim, recording: Recording, chosen: &[usize]) -> Result<Vec<Proof>> {
    let mut proofs: Vec<_> = chosen.iter().map(|&index| Proof::new(&sim.scene(), index)).collect();
    let ticks = recording.ticks;
    sim.explain(true);
    headless::run_for(sim, recording, ticks, |sim| proofs.iter_mut().try_for_each(|proof| proof.note(&sim.scene())))?;
    Ok(proofs)
}
