//! What was guessed about a rig at import, as data and in words.

use moonrig_core::rig::{Axis, Model, RestSource};
use serde::Serialize;

/// Joints that a sentence names before it counts the rest.
const LISTED: usize = 4;

#[derive(Serialize)]
pub struct RigReport {
    /// The file's up axis, as in `z` or `-y`.
    pub up: &'static str,
    /// Where the floor is along that axis, as stored.
    pub floor: f32,
    /// How far it was moved along X and Z, to stand at the origin.
    pub shift: [f32; 2],
    /// Where the rest pose comes from: `nodes`, `bind` or `clips`.
    pub rest: &'static str,
    /// The joints that have another parent than in the file.
    pub linked: Vec<String>,
    /// The topmost joints from which a mirrored or uneven scale was taken.
    pub rescaled: Vec<String>,
    /// A sentence for each way in which it is played otherwise than it is stored.
    pub guesses: Vec<String>,
}

impl RigReport {
    pub fn of(model: &Model) -> Self {
        let found = &model.findings;
        let names =
            |joints: &[usize]| joints.iter().map(|&joint| model.skeleton.joints()[joint].name.clone()).collect();
        let mut report = Self {
            up: found.up.name(),
            floor: found.floor,
            shift: found.shift.to_array(),
            rest: found.reference.name(),
            linked: names(&found.linked),
            rescaled: names(&found.rescaled),
            guesses: Vec::new(),
        };
        report.guesses = report.guesses(model);
        report
    }

    fn guesses(&self, model: &Model) -> Vec<String> {
        let found = &model.findings;
        let Self { up, floor, shift: [x, z], .. } = self;
        let guesses = [
            (found.up != Axis::Y, format!("its up axis is {up}, so it is turned to stand (up)")),
            (*floor != 0.0, format!("its floor is at {floor:.3}, which is moved to 0 (floor)")),
            ([*x, *z] != [0.0; 2], format!("it is moved by {x:.3} along X and {z:.3} along Z, to the origin (center)")),
            (
                found.reference == RestSource::Bind,
                "its nodes hold a pose, so it rests as its skin was bound (rest)".into(),
            ),
            (
                found.reference == RestSource::Clips,
                "its nodes hold no pose to stand in, so it rests in a T-pose with its clips' trunk (rest)".into(),
            ),
            (
                found.is_rest_moved && found.reference == RestSource::Nodes,
                "its rest pose does not stand where its clips do, so it is put there (rest)".into(),
            ),
            (found.is_capture, "it shows no floor, so each take's is measured when it is retargeted (floor)".into()),
            (found.is_mirrored, "it is mirrored, so its joints named left have the right side's roles".into()),
            (
                !self.linked.is_empty(),
                format!("{} hung outside the body in the file, and now from it (parents)", listed(&self.linked)),
            ),
            (
                !self.rescaled.is_empty(),
                format!("the mirrored or uneven scale of {} is kept from the joints below", listed(&self.rescaled)),
            ),
        ];
        guesses.into_iter().filter_map(|(is_so, sentence)| is_so.then_some(sentence)).collect()
    }
}

/// The first few names in quotes, and a count of the rest.
pub(super) fn listed(names: &[String]) -> String {
    let first: Vec<String> = names.iter().take(LISTED).map(|name| format!("'{name}'")).collect();
    let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
    first.join(", ") + &more
}
