//! A simulation that is always recording, and can be run again from its start: to go on from a past tick, or to see
//! the same inputs through an edited script. Closures can't be copied, so running again is the only exact way back.

mod checkpoints;
mod preview;
mod run;
#[cfg(test)]
mod tests;

use super::History;
use crate::environment::SceneSource;
use moonrig_core::error::{Result, bail};
use moonrig_core::scene::{Edit, Input};
use moonrig_runtime::lua::{Message, Texts};
use moonrig_runtime::recording::{Checks, Recording};
use moonrig_runtime::sim::Sim;
use preview::{Preview, discard};
use run::{Run, Version};

pub use preview::Approximation;

/// The longest recording, in seconds. Past it nothing more is recorded until a restart.
const MAX_SECONDS: f64 = 4.0 * 3600.0;
/// The most inputs in a recording, with the same effect.
const MAX_INPUTS: usize = 1_000_000;
/// The most saves that are kept. Past it the older ones are forgotten, and replays use the latest from the start.
const MAX_VERSIONS: usize = 1000;
/// The most bytes of text in the kept saves, with the same effect.
const MAX_VERSION_BYTES: usize = 64 << 20;
/// A recording that is shorter than this many seconds is run whole, with no preview.
const SHORT: f64 = 20.0;

/// The window's simulation, with its recording, its history and any replay that is under way.
pub struct Session {
    now: Run,
    /// The history of the same inputs under the previous version of the script, for comparison.
    ghost: Option<History>,
    replay: Option<Replay>,
    /// Whether `now` still holds every version of the script that has run, so that a replay must match it.
    is_exact: bool,
    /// Texts that a load takes in place of the files, while an edit is being dragged.
    pub draft: Option<Texts>,
    /// The ticks that are being looked at, which a replay shows first.
    pub moment: Option<(u64, u64)>,
    /// Counts the times that [`Self::history`] has been replaced.
    histories: u64,
}

struct Replay {
    /// The run in progress, which replaces the session's current one when it is done.
    run: Run,
    ghost: Ghost,
    /// The checksums that its ticks must have. It is empty where they may differ.
    expected: Vec<u8>,
    preview: Option<Preview>,
}

/// Where the ghost comes from once a replay is done.
enum Ghost {
    None,
    /// Keeps the ghost that shows already.
    Same,
    /// Makes the session's current history the ghost.
    Now,
    Replayed(Box<Run>),
}

impl Session {
    /// Makes a session whose scene is empty until the first good `reload`, which replays `recording`.
    pub fn new(source: &SceneSource, recording: Recording) -> Result<Self> {
        let mut sim = source.open_empty(&recording)?;
        sim.explain(true);
        let now = Run::new(sim, recording, Vec::new());
        Ok(Self { now, ghost: None, replay: None, is_exact: true, draft: None, moment: None, histories: 0 })
    }

    /// The simulation at the latest tick.
    pub fn sim(&self) -> &Sim {
        &self.now.sim
    }

    /// The simulation of the newest version of the script, which during a replay is not yet at the latest tick.
    pub fn newest(&self) -> &Sim {
        self.replay.as_ref().map_or(&self.now.sim, |replay| &replay.run.sim)
    }

    pub fn history(&self) -> &History {
        self.previewed().unwrap_or(&self.now.history)
    }

    /// A number that changes whenever [`Self::history`] is replaced by another.
    pub fn history_id(&self) -> u64 {
        self.histories
    }

    fn previewed(&self) -> Option<&History> {
        self.replay.as_ref()?.preview.as_ref()?.history()
    }

    /// Whether the history already shows the result of the replay that is under way.
    pub fn is_previewing(&self) -> bool {
        self.previewed().is_some()
    }

    /// Describes the history, while it comes from a checkpoint and so may differ from the replay's.
    pub fn approximation(&self) -> Option<Approximation> {
        self.replay.as_ref()?.preview.as_ref()?.approximation()
    }

    pub fn ghost(&self) -> Option<&History> {
        match self.replay.as_ref().filter(|_| self.is_previewing()).map(|replay| &replay.ghost) {
            Some(Ghost::Now | Ghost::Replayed(_)) => Some(&self.now.history),
            Some(Ghost::None) => None,
            Some(Ghost::Same) | None => self.ghost.as_ref(),
        }
    }

    /// Every input so far.
    pub fn inputs(&self) -> &Recording {
        &self.now.recording
    }

    pub fn has_loaded(&self) -> bool {
        !self.now.versions.is_empty()
    }

    /// Whether all that shows came from one version of the script, as a replay of the recording would.
    pub fn is_one_version(&self) -> bool {
        self.is_exact && self.now.versions.len() == 1
    }

    pub fn take_messages(&mut self) -> Vec<Message> {
        self.now.sim.take_messages()
    }

    /// Runs and records one tick. It does nothing before a script has loaded, or during a replay.
    pub fn step(&mut self, inputs: &[Input]) {
        if self.has_loaded() && self.replay.is_none() {
            self.now.sim.step(inputs);
            self.record(inputs);
        }
    }

    /// Hot reloads the files as they are now, migrates the scene's state, and runs a tick. See [`Sim::reload`].
    pub fn reload(&mut self, inputs: &[Input], blend: bool) -> Result<()> {
        if !self.has_loaded() && self.now.recording.ticks > 0 {
            return self.replay_edit(false);
        }
        let tick = self.now.tick();
        let mut versions = self.now.versions_now();
        load(&mut self.now.sim, self.draft.as_ref(), inputs, blend)?;
        let bytes: usize = versions.iter().map(|version| version.texts.bytes()).sum();
        if versions.len() == MAX_VERSIONS || bytes > MAX_VERSION_BYTES {
            versions = Vec::new();
            self.is_exact = false;
        }
        versions.push(Version { tick: if versions.is_empty() { 0 } else { tick }, blend, texts: self.now.sim.texts() });
        self.now.versions = versions;
        self.record(inputs);
        Ok(())
    }

    fn record(&mut self, inputs: &[Input]) {
        let tick = self.now.tick() - 1;
        let recording = &mut self.now.recording;
        let has_room = recording.inputs.len() < MAX_INPUTS && (tick as f64) < MAX_SECONDS * recording.rate;
        self.ghost = None;
        if has_room && recording.ticks == tick {
            recording.inputs.extend(inputs.iter().map(|input| (tick, input.clone())));
            recording.ticks += 1;
            self.now.note(true);
        } else {
            self.now.history.push(&self.now.sim.scene());
        }
    }

    /// Returns the recording of the session's first `ticks` ticks.
    pub fn recording(&self, ticks: u64) -> Result<Recording> {
        if ticks > self.now.recording.ticks {
            bail!("recording stopped after {MAX_SECONDS} s or {MAX_INPUTS} inputs; restart the scene to record again");
        }
        let checks =
            || Checks { sources: self.now.sim.texts().fingerprint(), checksums: self.now.checksums.bytes.clone() };
        let mut recording = self.now.recording.clone();
        recording.checks = self.is_one_version().then(checks);
        recording.moment = None;
        recording.cut(ticks);
        Ok(recording)
    }

    /// Starts running every input again through the files as they are now. The old result becomes the ghost, unless
    /// `keep_ghost`. A script that fails to load changes nothing.
    pub fn replay_edit(&mut self, keep_ghost: bool) -> Result<()> {
        let recording = self.pending_recording()?;
        let mut sim = self.now.sim.restarted()?;
        load(&mut sim, self.draft.as_ref(), &recording.inputs_at(0), false)?;
        sim.drop_prints();
        let first = Version { tick: 0, blend: false, texts: sim.texts() };
        let checks = recording
            .checks
            .as_ref()
            .filter(|checks| !self.has_loaded() && checks.sources == first.texts.fingerprint());
        let expected = checks.map(|checks| checks.checksums.clone()).unwrap_or_default();
        let mut run = Run::new(sim, recording, vec![first]);
        run.note(true);
        let preview = self.preview(&run);
        run.keeps_history = preview.is_none();
        let ghost = self.next_ghost(keep_ghost)?;
        self.replay = Some(Replay { run, ghost, expected, preview });
        Ok(())
    }

    /// Starts a preview of the moment, if the recording is long enough to need one.
    fn preview(&self, full: &Run) -> Option<Preview> {
        let (from, to) = self.moment.filter(|_| full.recording.ticks as f64 > SHORT * full.recording.rate)?;
        Preview::start(full, self.now.checkpoints.as_ref()?.before(from)?, to).ok()
    }

    /// Starts running every input again through the latest version, with a mute or solo that holds from the start.
    pub fn replay_switch(&mut self, character: &std::sync::Arc<str>, edit: &Edit) -> Result<()> {
        let mut recording = self.pending_recording()?;
        let is_replaced = |other: &Edit| match (edit, other) {
            (Edit::Mute { part, .. }, Edit::Mute { part: other, .. }) => part == other,
            _ => matches!((edit, other), (Edit::Solo { .. }, Edit::Solo { .. })),
        };
        recording
            .inputs
            .retain(|(_, input)| !matches!(input, Input::Edit(name, other) if name == character && is_replaced(other)));
        recording.inputs.insert(0, (0, Input::Edit(character.clone(), edit.clone())));
        let latest = self.replay.as_ref().map_or(&self.now, |replay| &replay.run);
        let run = Self::from_start(latest, recording)?;
        // A mute or solo must not lose the ghost that is being compared with.
        let ghost = self.replay.take().map_or(Ghost::Same, |unfinished| unfinished.ghost);
        self.replay = Some(Replay { run, ghost, expected: Vec::new(), preview: None });
        Ok(())
    }

    /// Starts running every input again through the latest version alone, with no ghost.
    pub fn replay_latest(&mut self) -> Result<()> {
        let run = Self::from_start(&self.now, self.pending_recording()?)?;
        self.replay = Some(Replay { run, ghost: Ghost::None, expected: Vec::new(), preview: None });
        Ok(())
    }

    /// Starts going back to a past tick, through each version as it was. What came after is forgotten.
    pub fn replay_until(&mut self, tick: u64) -> Result<()> {
        let mut versions = self.now.versions_now();
        versions.retain(|version| version.tick < tick.max(1));
        let run = Run::new(self.now.sim.restarted()?, self.recording(tick.max(1))?, versions);
        let expected = if self.is_exact { self.now.checksums.bytes.clone() } else { Vec::new() };
        self.replay = Some(Replay { run, ghost: Ghost::None, expected, preview: None });
        Ok(())
    }

    fn pending_recording(&self) -> Result<Recording> {
        match &self.replay {
            Some(replay) => Ok(replay.run.recording.clone()),
            None if self.has_loaded() => self.recording(self.now.tick()),
            None => Ok(self.now.recording.clone()),
        }
    }

    fn from_start(run: &Run, recording: Recording) -> Result<Run> {
        Ok(Run::new(run.sim.restarted()?, recording, vec![Version { tick: 0, blend: false, texts: run.sim.texts() }]))
    }

    fn next_ghost(&mut self, keep: bool) -> Result<Ghost> {
        Ok(match self.replay.take() {
            Some(unfinished) => unfinished.ghost,
            None if !self.has_loaded() => Ghost::None,
            None if keep && self.ghost.is_some() => Ghost::Same,
            None if self.is_one_version() => Ghost::Now,
            None => Ghost::Replayed(Box::new(Self::from_start(&self.now, self.now.recording.clone())?)),
        })
    }

    /// How far a replay has got, from 0 to 1, or `None` if there is none.
    pub fn progress(&self) -> Option<f32> {
        let Replay { run, ghost, .. } = self.replay.as_ref()?;
        let progress = |run: &Run| run.tick() as f32 / run.recording.ticks.max(1) as f32;
        Some(if let Ghost::Replayed(ghost) = ghost { progress(run).midpoint(progress(ghost)) } else { progress(run) })
    }

    /// Continues the replay for as long as `go_on` returns true. Returns true if that finished it.
    pub fn work(&mut self, mut go_on: impl FnMut() -> bool) -> bool {
        let Some(Replay { run, ghost, preview, .. }) = &mut self.replay else { return false };
        if let Some(preview) = preview {
            self.histories += u64::from(preview.collect());
            while preview.history().is_none() {
                preview.run.step();
                if preview.run.is_done() {
                    self.histories += 1;
                    return false;
                } else if !go_on() {
                    return false;
                }
            }
        }
        let ghost = if let Ghost::Replayed(ghost) = ghost { Some(&mut **ghost) } else { None };
        for run in ghost.into_iter().chain([run]) {
            while !run.is_done() {
                run.step();
                if !run.is_done() && !go_on() {
                    return false;
                }
            }
        }
        let is_whole = |replay: &mut Replay| replay.preview.as_ref().is_none_or(Preview::is_exact);
        self.replay.take_if(is_whole).map(|replay| self.finish(replay)).is_some()
    }

    fn finish(&mut self, Replay { mut run, ghost, expected, preview }: Replay) {
        if let Some(history) = preview.and_then(|mut preview| preview.take_exact()) {
            run.history = history;
        }
        run.keeps_history = true;
        self.histories += 1;
        run.sim.explain(true);
        if let Some(warning) = run.checksums.compare(&expected, run.recording.rate) {
            run.sim.tell(warning);
        }
        let is_unchanged = run.sim.texts() == self.now.sim.texts() && run.checksums.bytes == self.now.checksums.bytes;
        let old = std::mem::replace(&mut self.now, run);
        self.is_exact = true;
        let (mut last, mut older) = (Some(old.history), self.ghost.take());
        self.ghost = match ghost {
            Ghost::None => None,
            Ghost::Same => older.take(),
            // Nothing has changed, as when a typo is taken back, so the old ghost stays.
            Ghost::Now if older.is_some() && is_unchanged => older.take(),
            Ghost::Now => last.take(),
            Ghost::Replayed(run) => Some(run.history),
        };
        last.into_iter().chain(older).for_each(discard);
    }
}

/// Loads a draft, or with none the files as they are now, and takes a tick.
fn load(sim: &mut Sim, draft: Option<&Texts>, inputs: &[Input], blend: bool) -> Result<()> {
    match draft {
        Some(texts) => sim.reload_from(texts, inputs, blend),
        None => sim.reload(inputs, blend),
    }
}

impl AsRef<Sim> for Session {
    fn as_ref(&self) -> &Sim {
        self.sim()
    }
}
