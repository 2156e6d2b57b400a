//! Writes a looped range as a recording and a Lua test that holds the scene to what it does now.

use super::Session;
use crate::analysis::{MetricsTracker, soles};
use crate::export::lua_literal::quoted;
use crate::save;
use indexmap::IndexMap;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::graph::{EventKind, WindowEdge};
use moonrig_core::math::rounded;
use moonrig_core::scene::{Character, Edit, Input};
use moonrig_runtime::assets::is_bundled;
use moonrig_runtime::recording::{EXTENSION, Recording, Replay};
use moonrig_runtime::sim::{Sim, first_error};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How far a test's limit lies above the measured value: a fraction of that value, plus metres.
const MARGIN: (f64, f64) = (0.2, 0.005);
/// The degrees that a limit on twist has in place of those metres.
const TWIST_MARGIN: f64 = 5.0;
/// Longer lists of states or events make a test that no one reads.
const LONGEST_LIST: usize = 40;

/// Writes a session's whole recording beside the script, under a name that is free, and returns its path.
pub fn keep_recording(session: &Session, script: &Path, moment: Option<(u64, u64)>) -> Result<PathBuf> {
    let mut recording = session.recording(session.sim().scene().tick)?;
    let [path, _] = free_names(script, "take")?;
    recording.moment = moment;
    save::create(&path, recording.to_string().as_bytes()).map(|()| path)
}

/// Measures a loop as its test will: by running the recording from the start, since the history may hold only a part.
pub struct TestKeeper {
    sim: Sim,
    replay: Replay,
    /// The session's inputs, up to the end of the loop.
    recording: Recording,
    script: PathBuf,
    character: String,
    from: u64,
    /// What has been measured so far. It is `None` until the loop has begun and the character is there.
    measures: Option<LoopMeasures>,
    /// The first error that the script gave.
    error: Option<Error>,
}

impl TestKeeper {
    /// Starts making a test of one character, over the ticks after `from` up to `to`.
    pub fn new(session: &Session, script: &Path, character: &str, (from, to): (u64, u64)) -> Result<Self> {
        free_names(script, "moment")?;
        let mut recording = session.recording(to)?;
        recording.moment = Some((from, to));
        Ok(Self {
            sim: session.sim().reopened_at(recording.rate)?,
            replay: Replay::new(recording.clone()),
            script: script.into(),
            character: character.into(),
            from,
            measures: None,
            error: None,
            recording,
        })
    }

    /// How much of the recording has been run, from 0 to 1.
    pub fn progress(&self) -> f32 {
        self.sim.scene().tick as f32 / self.recording.ticks.max(1) as f32
    }

    /// Runs ticks for as long as `go_on` says. After the last it writes the files, and returns the test's path.
    pub fn work(&mut self, mut go_on: impl FnMut() -> bool) -> Result<Option<PathBuf>> {
        while self.sim.scene().tick < self.recording.ticks {
            self.step()?;
            if !go_on() {
                return Ok(None);
            }
        }
        self.write().map(Some)
    }

    /// The first error that the script gave during the run, on which the test will fail too.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn step(&mut self) -> Result<()> {
        self.replay.step(&mut self.sim)?;
        let messages = self.sim.take_messages();
        self.error = self.error.take().or_else(|| first_error(&messages));
        let mut scene = self.sim.scene_mut();
        if scene.tick >= self.from
            && let Some(index) = scene.characters.get_index_of(self.character.as_str())
        {
            let measures = self.measures.get_or_insert_with(|| LoopMeasures::new(scene.tick, scene.rate));
            measures.add(scene.tick, &scene.characters[index]);
            scene.pose_every_tick(index);
        }
        Ok(())
    }

    fn write(&self) -> Result<PathBuf> {
        let Self { recording, character, .. } = self;
        let Some(measures) = self.measures.as_ref().filter(|measures| measures.start < recording.ticks) else {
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

/// What one character has done in the loop so far.
struct LoopMeasures {
    /// The tick at whose end the watch begins.
    start: u64,
    tracker: MetricsTracker,
    has_feet: bool,
    /// The states that each layer has been in. These lists and `events` stop growing once they are too long to be
    /// written.
    states: IndexMap<Arc<str>, Vec<Arc<str>>>,
    events: Vec<Arc<str>>,
    /// The first layer or modifier that was muted or soloed.
    switched: Option<Arc<str>>,
}

impl LoopMeasures {
    fn new(start: u64, rate: f64) -> Self {
        Self {
            start,
            tracker: MetricsTracker::new(rate),
            has_feet: false,
            states: IndexMap::new(),
            events: Vec::new(),
            switched: None,
        }
    }

    fn add(&mut self, tick: u64, character: &Character) {
        self.tracker.add(tick, character);
        self.has_feet |= soles(character).next().is_some();
        if self.switched.is_none() {
            self.switched = character.switches.muted.first().or(character.switches.solo.as_ref()).cloned();
        }
        for (layer, state) in character.graph.active_states() {
            let states = self.states.entry(layer.clone()).or_default();
            if states.len() <= LONGEST_LIST && states.last() != Some(state) {
                states.push(state.clone());
            }
        }
        for event in &character.events {
            let is_listed = matches!(event.kind, EventKind::Clip { edge: None | Some(WindowEdge::Open), .. });
            if is_listed && tick > self.start && self.events.len() <= LONGEST_LIST {
                self.events.push(event.name.clone());
            }
        }
    }

    fn assertions(&self) -> Vec<String> {
        let list = |names: &[Arc<str>]| {
            let quoted: Vec<String> = names.iter().map(|name| quoted(name)).collect();
            (1..=LONGEST_LIST).contains(&names.len()).then(|| quoted.join(", "))
        };
        let mut calls = Vec::new();
        for (layer, states) in &self.states {
            calls.extend(list(states).map(|states| format!("states({}, {{ {states} }})", quoted(layer))));
        }
        calls.extend(list(&self.events).map(|events| format!("events {{ {events} }}")));
        let metrics = &self.tracker.metrics;
        if self.has_feet {
            let harm = &metrics.harm;
            let lengths = [
                ("slides_under", metrics.slide),
                ("sinks_under", metrics.sink),
                ("feet_deviate_under", harm.feet.worst.size()),
            ];
            for (call, measured) in lengths {
                let limit = measured * (1.0 + MARGIN.0) + MARGIN.1;
                calls.push(format!("{call}({limit:.3}) -- metres; it was {measured:.3}"));
            }
            let twist = harm.twist.size();
            let limit = twist * (1.0 + MARGIN.0) + TWIST_MARGIN;
            calls.push(format!("twists_under({limit:.0}) -- degrees; it was {twist:.0}"));
            calls.push(format!("knees_pop_at_most({})", harm.knee_pop_count()));
        }
        let mut pops: Vec<String> = metrics.pops.iter().map(|pop| format!("{:.3}", pop.time)).collect();
        pops.dedup();
        calls.push(match pops.len() {
            0 => "never_pops()".into(),
            _ => format!(
                "never_pops {{ except = {{ {} }} }} -- it pops at these times; take out those to be mended",
                pops.join(", ")
            ),
        });
        calls.into_iter().map(|call| format!("mr.expect(motion):{call}")).collect()
    }
}
