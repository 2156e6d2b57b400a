//! One bake: a stretch of a scene, to one file and its events.

use super::{Args, Format, RootMotion};
use crate::dialogue::Placeholders;
use crate::export::bake::{BakedMotion, EventsFile};
use crate::export::root_bone::RootBone;
use crate::export::{arkit, bvh, glb};
use crate::headless;
use crate::save::{Output, Saver};
use crate::view::{Frame, FrameSampler};
use indexmap::IndexMap;
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::modifier::face::ArkitFace;
use moonrig_core::modifier::{Jiggle, ModifierInstance, SpringBones, VrmSprings};
use moonrig_core::rig::{Role, SkeletonKind};
use moonrig_core::scene::Character;
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// The latest scene time at which a bake may end, in seconds. Past it, a key's `f32` time loses its milliseconds.
const LATEST_END: f64 = 3600.0;
const MAX_BYTES: f64 = 1e9;
/// The largest loop seam that passes without a warning, in metres. A larger one shows as a drift once it is spread.
const MAX_SEAM: f32 = 0.02;
/// Seconds before a loop is cut, in which springs and fades come to their steady motion.
const SETTLING: f64 = 3.0;
/// Seconds of the scene that are searched for a cycle.
const CYCLE_SEARCH: f64 = 120.0;
/// Cycles by which a wave may miss a whole number.
const WAVE_SLACK: f64 = 0.02;

/// The frames a second of a face that is baked alone. Every closure of the lips lasts longer than one of them.
const FACE_FPS: f64 = 30.0;

/// How long a bake lasts.
#[derive(Clone, Copy)]
pub enum Length {
    Seconds(f64),
    /// One cycle of the clip that the character plays.
    Cycle,
    /// The time until the scene's tasks and lines are over.
    Tasks,
}

/// One clip to bake, with the scene that it comes from and the file that it goes to.
#[derive(Clone)]
pub struct Job<'a> {
    pub args: &'a Args,
    /// The loaded scene, whose script is run again for each bake.
    pub template: &'a Sim,
    pub recording: Recording,
    pub character: &'a str,
    /// The name of the baked clip.
    pub name: String,
    pub path: PathBuf,
    pub length: Length,
    /// Changes the fresh scene before its first tick, as by playing one clip.
    pub prepare: &'a dyn Fn(&Sim) -> Result<()>,
}

impl Job<'_> {
    /// The two files that a bake writes: the clip, and its events.
    fn outputs(&self) -> [Output; 2] {
        let (recogniser, events): (fn(&[u8]) -> bool, _) = match self.args.format() {
            Format::Glb => (glb::is_from_moonrig, "events.json"),
            Format::Bvh => (bvh::is_from_moonrig, "bvh.events.json"),
            Format::Csv => (arkit::is_from_moonrig, "csv.events.json"),
        };
        let clip = if self.args.is_batch() {
            Output::chosen(self.path.clone())
        } else {
            Output::named(&self.path, self.args.extension()).making_folder(true)
        };
        [clip.recognised_by(recogniser), Output::sealed(self.path.with_extension(events), EventsFile::is_unchanged)]
    }

    /// Refuses a bake whose files could not be written. Call it before [`Self::run`].
    pub fn check(&self, saver: &Saver) -> Result<()> {
        self.outputs().iter().try_for_each(|output| saver.check(output))
    }

    /// Bakes the clip, and writes it and its events. Warnings go to `on_message`.
    pub fn run(&self, on_message: &dyn Fn(String)) -> Result<()> {
        let args = self.args;
        let span = self.span()?;
        if matches!(self.length, Length::Cycle) {
            on_message(format!("the loop is the scene from {:.3} s to {:.3} s", span.start, span.end));
        }
        let Sampled { mut motions, faces, events_file } = self.sample(span, on_message)?;
        for motion in motions.values_mut() {
            self.adjust(motion, on_message);
        }
        let bytes = match args.format() {
            Format::Glb => self.glb(&motions)?,
            Format::Bvh => bvh::write(&motions[0]).into_bytes(),
            Format::Csv => arkit::write(&faces, self.fps()).into_bytes(),
        };
        let [clip, events] = self.outputs();
        args.setup.saver(self.template).write(&[(clip, bytes), (events, events_file.to_json().into_bytes())])
    }

    /// Closes a loop, and leaves out what the options ask.
    fn adjust(&self, motion: &mut BakedMotion, on_message: &dyn Fn(String)) {
        let args = self.args;
        let seam = if args.is_loop { motion.close_loop() } else { 0.0 };
        if seam > MAX_SEAM {
            on_message(format!(
                "warning: the loop's ends were {:.1} cm apart, which is now spread over it; try another length",
                100.0 * seam
            ));
        }
        if args.face || args.root_motion == RootMotion::Remove {
            motion.remove_root_motion();
        } else if args.root_motion == RootMotion::Bone && motion.has_travel_in_pose() {
            on_message(
                "warning: the hips travel away from the root bone; give the character root_motion = true".into(),
            );
        }
    }

    fn fps(&self) -> f64 {
        let is_stub = self.args.face && self.args.format() == Format::Glb;
        self.args.fps.unwrap_or(if is_stub { FACE_FPS } else { self.recording.rate.clamp(1.0, 1000.0) })
    }

    fn sampler(&self) -> Result<FrameSampler> {
        let prepare = |sim: &Sim| {
            if self.args.face {
                mute_springs(&mut sim.scene_mut().characters[self.character]);
            }
            (self.prepare)(sim)
        };
        FrameSampler::new(self.template, &self.recording, prepare, Frame::of)
    }

    /// Finds the stretch of the scene to bake, in scene seconds.
    fn span(&self) -> Result<Range<f64>> {
        let (start, length) = match (self.length, self.args.from) {
            (_, Some(LATEST_END..)) => bail!("a bake must end within the scene's first {LATEST_END} s"),
            (Length::Cycle, from) => return self.first_cycle(from.unwrap_or(SETTLING)),
            // After a whole number of cycles, the scene is in the phase that it started in.
            (Length::Seconds(length), None) if self.args.is_loop => ((SETTLING / length).ceil() * length, length),
            (Length::Seconds(length), from) => (from.unwrap_or(0.0), length),
            (Length::Tasks, from) => {
                (from.unwrap_or(0.0), headless::end_of_tasks(self.sampler()?, LATEST_END)? - from.unwrap_or(0.0))
            }
        };
        if length <= 0.0 {
            bail!("there is nothing to bake: it would end at {:.3} s, and start at {start} s", start + length);
        } else if start + length > LATEST_END {
            bail!("a bake must end within the scene's first {LATEST_END} s");
        }
        Ok(start..start + length)
    }

    /// Finds the first whole cycle of the bottom layer's heaviest clip from `earliest` on, in scene seconds.
    fn first_cycle(&self, earliest: f64) -> Result<Range<f64>> {
        let mut sampler = self.sampler()?;
        let mut starts = Vec::new();
        let mut last = 0.0;
        let index = sampler.sim.scene().find(self.character)?;
        let dt = 1.0 / self.recording.rate;
        while sampler.sim.scene().time() < earliest + CYCLE_SEARCH {
            sampler.replay.step(&mut sampler.sim)?;
            headless::forward_messages(&mut sampler.sim, drop)?;
            let scene = sampler.sim.scene();
            let phase = scene.characters[index].phase();
            if (phase - last).abs() > 0.5 {
                // A clip that plays backwards wraps the other way.
                let (past, before) = if phase < last { (phase, 1.0 - last) } else { (1.0 - phase, last) };
                let start = scene.time() - dt * past / (past + before).max(1e-9);
                if start >= earliest - 1e-6 {
                    starts.push(start);
                }
            }
            if let [start, end] = starts[..] {
                return Ok(start..end);
            }
            last = phase;
        }
        bail!("'{}' plays no clip that repeats, so the loop has no length of its own; give --seconds", self.character)
    }

    /// Lists the key times in seconds from 0, with both ends. Those of a loop or a BVH are evenly spaced, and so may
    /// come a little more often than asked.
    fn times(&self, length: f64, pose_bytes: usize) -> Result<Vec<f64>> {
        let fps = self.fps();
        // The last, shorter interval must be long enough to tell its key's time from the one before.
        let spans = ((length - 1e-3 / fps - 2e-7 * length) * fps).ceil().max(1.0);
        if spans * pose_bytes as f64 > MAX_BYTES {
            bail!("{spans} frames of this bake pass the limit of 1 GB; bake it in parts, or with a lower --fps");
        }
        // A CSV's rows go by timecode, so its last may lie past the end.
        let length = if self.args.format() == Format::Csv { spans / fps } else { length };
        let step = if self.args.is_loop || self.args.format() == Format::Bvh { length / spans } else { 1.0 / fps };
        Ok((0..spans as usize).map(|frame| frame as f64 * step).chain([length]).collect())
    }

    /// Returns how to read the character's face, if the bake is a CSV. Refuses a bake of a face that it lacks.
    fn face(&self, character: &Character) -> Result<Option<ArkitFace>> {
        let face = (self.args.format() == Format::Csv).then(|| ArkitFace::of(character));
        let model = character.model();
        let is_faceless = model.skeleton.morphs().is_empty() && model.humanoid.joint(Role::HEAD).is_none();
        if face.as_ref().map_or(self.args.face && is_faceless, ArkitFace::is_empty) {
            bail!("found no face on '{}'; `moonrig inspect` lists what a model's face has", self.character);
        }
        Ok(face)
    }

    fn sample(&self, span: Range<f64>, on_message: &dyn Fn(String)) -> Result<Sampled> {
        let mut sampler = self.sampler()?;
        let length = span.end - span.start;
        let index = sampler.sim.scene().find(self.character)?;
        let baked = if self.args.scene { 0..sampler.sim.scene().characters.len() } else { index..index + 1 };
        let start = |(name, character): (&Arc<str>, &Character)| (name.clone(), BakedMotion::new(character));
        let mut motions: Motions = sampler.sim.scene().characters[baked.clone()].iter().map(start).collect();
        let pose_bytes = motions.values().map(|motion| motion.model.skeleton.rest_pose().bytes()).sum();
        let mut events_file = EventsFile::new((!self.args.scene).then_some(self.character), span.clone());
        let face = self.face(&sampler.sim.scene().characters[index])?;
        let mut faces = Vec::new();
        let mut waves = WaveCycles::default();
        let mut placeholders = Placeholders::default();
        let mut is_steered = false;
        for time in self.times(length, pose_bytes)? {
            let mut frame = sampler.frame_at(span.start + time, |sim| {
                headless::forward_messages(sim, |message: Message| on_message(message.to_string()))?;
                events_file.note(&sim.scene(), &self.args.script);
                placeholders.note(&sim.scene(), span.start);
                is_steered |= sim.scene().characters[index].movement.velocity != glam::DVec3::ZERO;
                Ok(())
            })?;
            waves.note(&sampler.sim.scene().characters[index], time);
            if time == 0.0 && frame.instances[baked.clone()].iter().any(|it| it.look.effect.is_some()) {
                on_message("warning: a vertex effect runs on the graphics device, and is not baked".into());
            }
            let read =
                |face: &ArkitFace| face.weights(&sampler.sim.scene().characters[index], &frame.instances[index].pose);
            faces.extend(face.as_ref().map(read));
            // The camera goes with the first.
            let mut view = frame.viewpoint;
            for (motion, instance) in motions.values_mut().zip(frame.instances.drain(baked.clone())) {
                motion.add_frame(time, instance, view.take());
            }
        }
        if let Some(message) = sampler.replay.divergence(&sampler.sim) {
            on_message(message.to_string());
        }
        if self.args.is_loop {
            waves.misfits().for_each(on_message);
        }
        placeholders.warnings().for_each(on_message);
        if self.args.is_loop || self.args.clips.is_some() {
            motions[0].start_at_origin();
        }
        if self.args.is_loop {
            motions[0].face_forward(is_steered);
        }
        Ok(Sampled { motions, faces, events_file })
    }

    fn glb(&self, motions: &Motions) -> Result<Vec<u8>> {
        let args = self.args;
        let rigging = if args.as_played { SkeletonKind::Played } else { SkeletonKind::Authored };
        let members = motions.iter().map(|(name, motion)| {
            let mut visibility = motion.visibility();
            if args.animation_only {
                visibility.fill(glb::Visibility::Never);
            }
            let root_bone = (args.root_motion == RootMotion::Bone).then(|| RootBone::of(&motion.model, rigging));
            let tolerance = args.tolerance.map(|metres| metres as f32);
            let mut animation = motion.animation(&self.name, rigging, root_bone, tolerance);
            animation.tracks.retain(|track| !args.face || motion.is_of_face(track.channel));
            glb::Member {
                name: args.scene.then_some(name),
                model: &motion.model,
                rigging,
                root: Transform::IDENTITY,
                adds_root_bone: root_bone == Some(RootBone::Added),
                visibility,
                has_stubs: args.face,
                animations: vec![animation],
            }
        });
        glb::write(&members.collect::<Vec<_>>())
    }
}

/// The motion of each character that is baked, by its name.
type Motions = IndexMap<Arc<str>, BakedMotion>;

/// What a run of the scene gives.
struct Sampled {
    motions: Motions,
    /// The face in each frame, for a CSV.
    faces: Vec<arkit::Weights>,
    events_file: EventsFile,
}

/// Stills the hair, which hangs from the head but swings with the body.
fn mute_springs(character: &mut Character) {
    let swings = |it: &&ModifierInstance| {
        it.of_kind::<SpringBones>().is_some()
            || it.of_kind::<VrmSprings>().is_some()
            || it.of_kind::<Jiggle>().is_some()
    };
    for modifier in character.modifiers.iter().filter(swings) {
        character.switches.mute(&modifier.name, true);
    }
}

/// Counts the cycles of each wave modifier during a bake, to warn of those that do not fit a loop.
#[derive(Default)]
struct WaveCycles {
    cycles: IndexMap<Arc<str>, f64>,
    time: f64,
}

impl WaveCycles {
    fn note(&mut self, character: &Character, time: f64) {
        for (name, frequency) in character.wave_frequencies() {
            *self.cycles.entry(name).or_default() += frequency.abs() * (time - self.time);
        }
        self.time = time;
    }

    fn misfits(&self) -> impl Iterator<Item = String> {
        self.cycles.iter().filter(|(_, cycles)| (**cycles - cycles.round()).abs() > WAVE_SLACK).map(|(name, cycles)| {
let length = self.time;
let fitting = cycles.round().max(1.0) / self.time;
            format!("warning: wave '{name}' does not fit the loop: it makes {cycles:.2} cycles in {length:.3} s; frequency = {fitting:.4} would, or mute it")
        })
    }
}
