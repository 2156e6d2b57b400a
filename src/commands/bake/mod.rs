//! `moonrig bake`: a character's final motion as a file for an engine.

mod batch;
mod job;

use super::args;
use super::args::Force;
use crate::environment::SceneSource;
use crate::headless;
use crate::terminal::say;
use job::{Job, Length};
use moonrig_core::error::{Result, bail};
use moonrig_runtime::sim::Sim;
use std::path::PathBuf;

/// Bake a character's final motion, or a whole scene's, into a GLB, a BVH or ARKit's curves
///
/// The file has the character's meshes and materials, and one clip. Its events go beside it, in NAME.events.json.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("length").required(true).multiple(true).args(["seconds", "input", "is_loop", "tasks", "clips", "lines"]))]
pub struct Args {
    /// The Lua script that declares the scene, or a model, which plays its first clip
    script: PathBuf,
    /// The .glb, .bvh or .csv file to write; with --clips or --lines, a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The clip's length. With --input or --loop, the recording's or one cycle unless given
    #[arg(long, value_name = "S", value_parser = args::length, allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// The scene's seconds at the clip's start [default: 0, or about 3 for a loop, so that it settles first]
    #[arg(long, alias = "time", value_name = "T", value_parser = args::seconds, allow_negative_numbers = true)]
    from: Option<f64>,
    /// Bake until the scene's tasks and lines are over, as for a cutscene
    #[arg(long, conflicts_with_all = ["seconds", "is_loop"])]
    tasks: bool,
    /// Who is baked [default: the first]
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Bake every character and prop, with the camera, into the one GLB
    #[arg(long, conflicts_with_all = ["character", "is_loop", "clips", "lines", "face"])]
    scene: bool,
    /// Bake only the face, with no mesh: its morphs, and the joints that the head carries
    #[arg(long, conflicts_with_all = ["animation_only", "root_motion"])]
    face: bool,
    /// Frames a second [default: the tick rate, or 30 with --face]
    #[arg(long, value_name = "N", value_parser = args::fps, allow_negative_numbers = true)]
    fps: Option<f64>,
    /// Where the character's position and yaw go
    #[arg(long, value_enum, default_value_t = RootMotion::Keep)]
    root_motion: RootMotion,
    /// Leave out the meshes, and with them the morphs
    #[arg(long)]
    animation_only: bool,
    /// Write a GLB on the skeleton as it is played and exported, where that has other parents or scales than the file's
    #[arg(long)]
    as_played: bool,
    /// End as it begins, and warn of what does not fit the cycle
    #[arg(long = "loop")]
    is_loop: bool,
    /// Drop keys, as long as no joint or point within 10 cm of one is off by more than this
    #[arg(long, value_name = "METRES", value_parser = args::tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// The kind of file [default: by the name of OUT, or glb]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Bake each of these clips through the character's modifiers, to a file of its own. With no name, all that it has
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with_all = ["seconds", "from", "input", "tasks", "lines"])]
    clips: Option<Vec<String>>,
    /// Bake the character saying each recording in this folder, with NAME.txt as its words, to a file of its own. Given a sheet, each line is baked on its speaker
    #[arg(long, value_name = "FOLDER|SHEET", conflicts_with_all = ["seconds", "from", "input", "tasks", "is_loop"])]
    lines: Option<PathBuf>,
    #[command(flatten)]
    language: args::Language,
    #[command(flatten)]
    setup: args::Setup,
    #[command(flatten)]
    pub force: Force,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum RootMotion {
    /// On the top-level nodes
    Keep,
    /// Left out, for a clip in place
    Remove,
    /// On a root bone, as Unreal and Godot want it
    Bone,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Glb,
    Bvh,
    /// The face as ARKit's 52 curves, as Live Link Face writes them
    Csv,
}

impl Format {
    const ALL: [Self; 3] = [Self::Glb, Self::Bvh, Self::Csv];

    fn extension(self) -> &'static str {
        ["glb", "bvh", "csv"][self as usize]
    }
}

impl Args {
    fn is_batch(&self) -> bool {
        self.clips.is_some() || self.lines.is_some()
    }

    /// The format that OUT's name ends in.
    fn named_format(&self) -> Option<Format> {
        Format::ALL.into_iter().find(|format| args::has_extension(&self.output, format.extension()))
    }

    fn format(&self) -> Format {
        self.format.or(self.named_format()).unwrap_or(Format::Glb)
    }

    fn extension(&self) -> &'static str {
        self.format().extension()
    }

    /// Says what is wrong with a combination of options that clap can't check.
    pub fn usage_error(&self) -> Option<&'static str> {
        if self.is_batch() && self.named_format().is_some() {
            Some("--clips and --lines write a file for each, so OUT must be a folder")
        } else if !self.is_batch() && !args::has_extension(&self.output, self.extension()) {
            Some("OUT must end in .glb, .bvh or .csv, and agree with any --format")
        } else if self.is_loop && self.setup.input.is_some() && (self.from.is_none() || self.seconds.is_none()) {
            Some("to loop part of a recording, say which with --from and --seconds")
        } else if self.root_motion == RootMotion::Bone && self.format() == Format::Bvh {
            Some("a BVH starts at the hips, so it has no root bone; bake a GLB")
        } else if self.tolerance.is_some() && self.format() != Format::Glb {
            Some("a BVH or a CSV has every frame, so it takes no --tolerance")
        } else if self.is_loop && self.format() == Format::Csv {
            Some("a CSV can't be closed into a loop; bake a GLB with --face")
        } else if self.scene && self.format() != Format::Glb {
            Some("only a GLB can hold a whole scene")
        } else if self.scene && self.root_motion == RootMotion::Remove {
            Some("without their root motion, a scene's characters would all stand in one place")
        } else if self.face && self.format() == Format::Bvh {
            Some("a BVH holds no morphs; bake the face as a GLB or a CSV")
        } else {
            None
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    // With --lines, the language is that of those lines, and the script's own are not said.
    let language = args.language.code.clone().filter(|_| args.lines.is_none());
    let mut sim = SceneSource { language, ..SceneSource::new(&args.script) }.open(&recording)?.with_lod(false);
    headless::print_messages(&mut sim)?;
    let character = chosen(args, &sim)?;
    let length = match args.seconds {
        Some(seconds) => Length::Seconds(seconds),
        None if args.is_loop => Length::Cycle,
        None if args.tasks => Length::Tasks,
        None => Length::Seconds(recording.ticks as f64 / recording.rate - args.from.unwrap_or(0.0)),
    };
    let name = args.output.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let job = Job {
        args,
        template: &sim,
        recording,
        character: &character,
        name,
        path: args.output.clone(),
        length,
        prepare: &|_| Ok(()),
    };
    if args.is_batch() {
        return batch::run(&job);
    }
    job.check(&args.setup.saver(&sim))?;
    job.run(&say)
}

fn chosen(args: &Args, sim: &Sim) -> Result<String> {
    let scene = sim.scene();
    let index = args.character.as_ref().map_or(Ok(0), |name| scene.find(name))?;
    let Some((name, _)) = scene.characters.get_index(index) else { bail!("the script declares no character to bake") };
    let names_speakers = args.lines.as_deref().is_some_and(crate::dialogue::is_sheet);
    if args.character.is_none() && scene.characters.len() > 1 && !args.scene && !names_speakers {
        say(format_args!(
            "baking '{name}', the first of {} characters; --character picks another, and --scene takes all",
            scene.characters.len()
        ));
    }
    Ok(name.to_string())
}
