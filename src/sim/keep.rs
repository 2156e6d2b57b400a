//! Writes a looped range as a recording and a Lua test that holds the scene to what it does now.

use super::{Metrics, Session, recording::EXTENSION};
use crate::error::{Result, bail};
use crate::graph::Detail;
use crate::import::files;
use crate::math::rounded;
use crate::save;
use crate::scene::{Character, Edit, Input};
use crate::script::quoted;
use std::path::{Path, PathBuf};

/// What a limit leaves above today's figure: a share of it, and metres.
const MARGIN: (f64, f64) = (0.2, 0.005);
/// Longer lists of states or events make a test that no one reads.
const LONGEST_LIST: usize = 40;

impl Session {
    /// Writes the whole recording beside the script, under a name that is free, and returns its path.
    pub fn keep_recording(&self, script: &Path, moment: Option<(u64, u64)>) -> Result<PathBuf> {
        let mut recording = self.recording(self.sim().scene().tick)?;
        let [path, _] = free_names(script, "take")?;
        recording.moment = moment;
        save::create(&path, recording.to_string().as_bytes()).map(|()| path)
    }

    /// The same for the ticks after `from` up to `to`, with a test of one character. Returns the test's path.
    pub fn keep_test(&self, script: &Path, character: &str, (from, to): (u64, u64)) -> Result<PathBuf> {
        let (mut recording, [recording_path, path]) = (self.recording(to)?, free_names(script, "moment")?);
        recording.moment = Some((from, to));
        let name = |path: &Path| quoted(&path.file_name().unwrap_or_default().to_string_lossy());
        let seconds = |ticks: u64| rounded(ticks as f64 / recording.rate);
        let ticks: Vec<(u64, &Character)> = self.history().of(character, from..=to).collect();
        let mut switched =
            ticks.iter().filter_map(|(_, shown)| shown.switches.muted.first().or(shown.switches.solo.as_ref()));
        let from_panel = recording
            .inputs
            .iter()
            .any(|(_, input)| matches!(input, Input::Edit(_, Edit::Mute { .. } | Edit::Solo { .. })));
        if let Some(part) = switched.next().filter(|_| from_panel) {
            bail!("'{part}' is muted or soloed, and the test would keep it so; switch that off first");
        }
        let lines = [
            format!("mr.load({})", name(script)),
            format!("local hero = mr.find({})", quoted(character)),
            format!("mr.wait({})", seconds(from)),
            "local motion = mr.watch(hero)".into(),
            format!("mr.wait({})", seconds(to - from)),
        ];
        let body: String =
            lines.into_iter().chain(assertions(&ticks, recording.rate)).map(|line| format!("  {line}\n")).collect();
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

/// For a recording and its test.
fn free_names(script: &Path, kind: &str) -> Result<[PathBuf; 2]> {
    if files::is_bundled(script) || crate::import::is_model_name(script) {
        bail!("there is no script of your own to keep this beside; `moonrig new DIR` makes one");
    }
    let stem = script.file_stem().unwrap_or_default().to_string_lossy();
    let names = |number| {
        [format!(".{EXTENSION}"), "_test.lua".into()]
            .map(|end| script.with_file_name(format!("{stem}_{kind}_{number}{end}")))
    };
    Ok((1..).map(names).find(|names| names.iter().all(|path| path.symlink_metadata().is_err())).unwrap_or_default())
}

fn assertions(ticks: &[(u64, &Character)], rate: f64) -> Vec<String> {
    let list = |names: Vec<&str>| {
        (1..=LONGEST_LIST).contains(&names.len()).then(|| names.into_iter().map(quoted).collect::<Vec<_>>().join(", "))
    };
    let mut calls = Vec::new();
    for layer in ticks.iter().take(1).flat_map(|(_, first)| first.graph.declared()) {
        let mut states: Vec<&str> =
            ticks.iter().filter_map(|(_, shown)| Some(&**shown.graph.state(&layer.name)?)).collect();
        states.dedup();
        calls.extend(list(states).map(|states| format!("states({}, {{ {states} }})", quoted(&layer.name))));
    }
    let events = ticks.iter().skip(1).flat_map(|(_, shown)| &shown.events);
    let events =
        events.filter(|event| matches!(event.detail, Detail::Cue { edge: None | Some(crate::graph::Edge::Open), .. }));
    calls.extend(list(events.map(|event| &*event.name).collect()).map(|events| format!("events {{ {events} }}")));
    let metrics = Metrics::of(ticks.iter().copied(), rate);
    if ticks.first().is_some_and(|(_, first)| super::soles(first).next().is_some()) {
        for (call, measured) in [("slides_under", metrics.slide), ("sinks_under", metrics.sink)] {
            calls
                .push(format!("{call}({:.3}) -- metres; it was {measured:.3}", measured * (1.0 + MARGIN.0) + MARGIN.1));
        }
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
