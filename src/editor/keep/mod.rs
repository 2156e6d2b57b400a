//! Writes a looped range as a recording and a Lua test that holds the scene to what it does now.

mod measures;

use super::Session;
use crate::export::lua_literal::quoted;
use crate::save;
use measures::LoopMeasures;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::math::rounded;
use moonrig_core::scene::{Edit, Input};
use moonrig_runtime::assets::is_bundled;
use moonrig_runtime::recording::{EXTENSION, Recording, Replay};
use moonrig_runtime::sim::{Sim, first_error};
use std::path::{Path, PathBuf};

/// The seconds before the loop from which a test is tried, before it falls back on the whole recording.
const LEADS: [f64; 3] = [5.0, 20.0, 60.0];

/// Writes a session's whole recording beside the script, under a name that is free, and returns its path.
pub fn keep_recording(session: &Session, script: &Path, moment: Option<(u64, u64)>) -> Result<PathBuf> {
    let mut recording = session.recording(session.sim().scene().tick)?;
    let [path, _] = free_names(script, "take")?;
    recording.moment = moment;
    save::create(&path, recording.to_string().as_bytes()).map(|()| path)
}

/// Measures a loop as its test will: by running the recording from the start, since the history may hold only a part.
/// It then looks for a shorter recording that shows the same moment.
pub struct TestKeeper {
    script: PathBuf,
    character: String,
    whole: Trial,
    /// The shorter run that is being tried.
    shorter: Option<Trial>,
    /// How many of [`LEADS`] have been tried.
    tried: usize,
}

/// One run of a recording that ends with the loop.
struct Trial {
    sim: Sim,
    replay: Replay,
    recording: Recording,
    from: u64,
    /// What has been measured so far. It is `None` until the loop has begun and the character is there.
    measures: Option<LoopMeasures>,
    /// The first error that the script gave.
    error: Option<Error>,
}

impl Trial {
    fn new(like: &Sim, mut recording: Recording, from: u64) -> Result<Self> {
        recording.moment = Some((from, recording.ticks));
        let (sim, replay) = (like.reopened_at(recording.rate)?, Replay::new(recording.clone()));
        Ok(Self { sim, replay, recording, from, measures: None, error: None })
    }

    /// Runs ticks for as long as `go_on` says, and returns true if it has come to the end.
    fn work(&mut self, character: &str, go_on: &mut impl FnMut() -> bool) -> Result<bool> {
        while self.sim.scene().tick < self.recording.ticks {
            self.step(character)?;
            if !go_on() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn step(&mut self, character: &str) -> Result<()> {
        self.replay.step(&mut self.sim)?;
        let messages = self.sim.take_messages();
        self.error = self.error.take().or_else(|| first_error(&messages));
        let mut scene = self.sim.scene_mut();
        if scene.tick >= self.from
            && let Some(index) = scene.characters.get_index_of(character)
        {
            let measures = self.measures.get_or_insert_with(|| LoopMeasures::new(scene.tick, scene.rate));
            measures.add(scene.tick, &scene.characters[index]);
            scene.pose_every_tick(index);
        }
        Ok(())
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let measures = self.measures.as_ref().zip(other.measures.as_ref());
        self.error == other.error && measures.is_some_and(|(one, other)| one.agree_with(other))
    }
}

impl TestKeeper {
    /// Starts making a test of one character, over the ticks after `from` up to `to`.
    pub fn new(session: &Session, script: &Path, character: &str, (from, to): (u64, u64)) -> Result<Self> {
        free_names(script, "moment")?;
        let whole = Trial::new(session.sim(), session.recording(to)?, from)?;
        Ok(Self { script: script.into(), character: character.into(), whole, shorter: None, tried: 0 })
    }

    /// How much of the recording has been run, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.whole.sim.scene().tick as f32 / self.whole.recording.ticks.max(1) as f32
    }

    /// Runs ticks for as long as `go_on` says. After the last it writes the files, and returns the test's path.
    pub fn work(&mut self, mut go_on: impl FnMut() -> bool) -> Result<Option<PathBuf>> {
        if !self.whole.work(&self.character, &mut go_on)? {
            return Ok(None);
        }
        while let Some(mut trial) = self.shorter.take().or_else(|| self.next_trial()) {
            match trial.work(&self.character, &mut go_on) {
                Ok(false) => {
                    self.shorter = Some(trial);
                    return Ok(None);
                }
                Ok(true) if trial.agrees_with(&self.whole) => return self.write(&trial).map(Some),
                // An input may name a character that only the longer run has made.
                Ok(true) | Err(_) => {}
            }
        }
        self.write(&self.whole).map(Some)
    }

    /// Starts a run with the next lead, if that leaves out at least half of the recording.
    fn next_trial(&mut self) -> Option<Trial> {
        let Trial { sim, recording, from, .. } = &self.whole;
        let lead = (LEADS.get(self.tried)? * recording.rate) as u64;
        self.tried += 1;
        let start = from.checked_sub(lead).filter(|start| 2 * start >= recording.ticks)?;
        Trial::new(sim, starting_at(recording, start), lead).ok()
    }

    /// The first error that the script gave during the run, on which the test will fail too.
    pub fn error(&self) -> Option<&Error> {
        self.whole.error.as_ref()
    }

    fn write(&self, trial: &Trial) -> Result<PathBuf> {
        let (recording, character) = (&trial.recording, &self.character);
        let Some(measures) = trial.measures.as_ref().filter(|measures| measures.start < recording.ticks) else {
            bail!("'{character}' is not in the scene during the loop; select another character");
        };
        let is_switch = |input: &Input| matches!(input, Input::Edit(_, Edit::Mute { .. } | Edit::Solo { .. }));
        if let Some(part) = &measures.switched
            && recording.inputs.iter().any(|(_, input)| is_switch(input))
        {
            bail!("'{part}' is muted or soloed, and the test would keep it so; switch that off first");
        }
        let [recording_path, path] = free_names(&self.script, "moment")?;
        let name = |path: &Path| quoted(&path.file_name().unwrap_or_default().to_string_lossy());
        let seconds = |ticks: u64| rounded(ticks as f64 / recording.rate);
        let (from, to) = (measures.start, recording.ticks);
        let lines = [
            format!("mr.load({})", name(&self.script)),
            format!("mr.wait({})", seconds(from)),
            format!("local motion = mr.watch(mr.find({}))", quoted(character)),
            format!("mr.wait({})", seconds(to - from)),
        ];
        let body: String = lines.into_iter().chain(measures.assertions()).map(|line| format!("  {line}\n")).collect();
        let title = quoted(&format!("{character} from {:.2} s to {:.2} s", seconds(from), seconds(to)));
        let test = format!(
            "-- Kept from the window. The limits are a little above what was measured; tighten them as the motion improves.\n\
             local mr = require \"moonrig\"\n\nmr.test({title}, {{ input = {} }}, function()\n{body}end)\n",
            name(&recording_path)
        );
        save::create(&recording_path, recording.to_string().as_bytes())?;
        save::create(&path, test.as_bytes()).map(|()| path)
    }
}

/// Leaves out a recording's first ticks. What was held or set by then arrives in the new first tick.
fn starting_at(recording: &Recording, start: u64) -> Recording {
    let (before, after) = recording.inputs.split_at(recording.inputs.partition_point(|(tick, _)| *tick < start));
    let mut lasting: Vec<(u64, Input)> = Vec::new();
    for (_, input) in before {
        match input {
            Input::Key { key, down } => {
                lasting.retain(|(_, old)| !matches!(old, Input::Key { key: other, .. } if other == key));
                lasting.extend(down.then(|| (0, input.clone())));
            }
            Input::Edit(_, Edit::Fire { .. } | Edit::Play { .. } | Edit::Jump { .. }) => {}
            Input::Axis { axis, .. } if axis.is_relative() => {}
            _ => {
                lasting.retain(|(_, old)| !input.supersedes(old));
                lasting.push((0, input.clone()));
            }
        }
    }
    let mut short = Recording::new(recording.rate, recording.seed);
    short.ticks = recording.ticks - start;
    short.inputs = lasting.into_iter().chain(after.iter().map(|(tick, input)| (tick - start, input.clone()))).collect();
    short
}

/// Finds unused numbered names beside the script, for a recording and its test.
fn free_names(script: &Path, kind: &str) -> Result<[PathBuf; 2]> {
    if is_bundled(script) || moonrig_runtime::import::is_model_name(script) {
        bail!("there is no script of your own to keep this beside; `moonrig new DIR` makes one");
    }
    let stem = script.file_stem().unwrap_or_default().to_string_lossy();
    let names = |number| {
        [format!(".{EXTENSION}"), "_test.lua".into()]
            .map(|end| script.with_file_name(format!("{stem}_{kind}_{number}{end}")))
    };
    Ok((1..).map(names).find(|names| names.iter().all(|path| path.symlink_metadata().is_err())).unwrap_or_default())
}
