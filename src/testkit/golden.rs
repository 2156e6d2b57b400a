//! Golden traces: where some joints were, about twenty times a second, as text in millimetres.

use glam::DVec3;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::rig::{Model, Role};
use moonrig_core::scene::Character;
use moonrig_runtime::import::text;
use std::path::Path;

const HEADING: &str = "moonrig golden";
const VERSION: u32 = 1;
const SAMPLES_A_SECOND: f64 = 20.0;
const MAX_DEFAULT_JOINTS: usize = 16;
#[rustfmt::skip]
const ROLES: [Role; 10] = [
    Role::HIPS, Role::HEAD, Role::LEFT_LOWER_ARM, Role::LEFT_HAND, Role::RIGHT_LOWER_ARM, Role::RIGHT_HAND,
    Role::LEFT_LOWER_LEG, Role::LEFT_FOOT, Role::RIGHT_LOWER_LEG, Role::RIGHT_FOOT,
];

/// Samples of the world position of every joint of a watched character, for a golden trace.
pub struct JointSamples {
    /// Ticks between samples.
    stride: u64,
    samples: Vec<Vec<DVec3>>,
    pub is_cut_short: bool,
}

impl JointSamples {
    pub fn new(rate: f64) -> Self {
        Self { stride: ((rate / SAMPLES_A_SECOND).round() as u64).max(1), samples: Vec::new(), is_cut_short: false }
    }

    /// Takes a sample if one is due and `room` allows. `ticks` have passed since the watch began.
    pub fn add(&mut self, ticks: u64, character: &Character, room: &mut usize) {
        if self.is_cut_short || !ticks.saturating_sub(1).is_multiple_of(self.stride) || !character.has_ticked() {
            return;
        }
        let joints = character.model().skeleton.joints().len();
        self.is_cut_short = joints > *room;
        if !self.is_cut_short {
            *room -= joints;
            self.samples.push((0..joints).map(|joint| character.joint_position(joint)).collect());
        }
    }

    pub fn golden(&self, model: &Model, joints: &[usize], rate: f64) -> Golden {
        let row = |(index, sample): (u64, &Vec<DVec3>)| {
            (index * self.stride + 1, joints.iter().map(|&joint| sample[joint] * 1000.0).collect())
        };
        let names = joints.iter().map(|&joint| model.skeleton.joints()[joint].name.clone());
        Golden { rate, joints: names.collect(), rows: (0..).zip(&self.samples).map(row).collect() }
    }
}

/// Picks the joints of a golden trace: a humanoid's trunk and limbs, or else the ends of a rig's chains.
pub fn default_joints(model: &Model) -> Vec<usize> {
    let roles: Vec<usize> = ROLES.into_iter().filter_map(|role| model.humanoid.joint(role)).collect();
    if roles.len() == ROLES.len() {
        return roles;
    }
    let mut is_end = vec![true; model.skeleton.joints().len()];
    for parent in model.skeleton.joints().iter().filter_map(|joint| joint.parent) {
        is_end[parent] = false;
    }
    let ends: Vec<usize> = (0..is_end.len()).filter(|&joint| is_end[joint]).collect();
    ends.iter().copied().step_by(ends.len().div_ceil(MAX_DEFAULT_JOINTS).max(1)).collect()
}

pub struct Golden {
    rate: f64,
    joints: Vec<String>,
    /// Ticks since the watch began, and each joint in millimetres.
    rows: Vec<(u64, Vec<DVec3>)>,
}

/// Where a motion is furthest from its golden trace.
pub struct Deviation {
    pub joint: String,
    /// The ticks since the watch began.
    pub ticks: u64,
    pub millimetres: f64,
}

impl Golden {
    /// Parses a golden trace. The outer error is for a file that is not ours to replace, and the inner one for a
    /// damaged one.
    pub fn read(bytes: &[u8], path: &Path) -> Result<Result<Self>> {
        Ok(Self::parse(text::versioned_lines(&text::decode(bytes), path, HEADING, VERSION)?, path))
    }

    fn parse<'a>(lines: impl Iterator<Item = (SourceLocation, &'a str)>, path: &Path) -> Result<Self> {
        let mut golden = Self { rate: 0.0, joints: Vec::new(), rows: Vec::new() };
        let mut has_ended = false;
        for (location, line) in lines {
            let read = if has_ended { None } else { golden.add_line(line) };
            read.ok_or_else(|| Error::new("this line of the golden trace is damaged").at(&location))?;
            has_ended = line == "end";
        }
        has_ended.then_some(golden).ok_or_else(|| Error::new("the golden trace is cut short").in_file(path.display()))
    }

    fn add_line(&mut self, line: &str) -> Option<()> {
        match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
            ("rate", rate) => self.rate = rate.trim().parse().ok()?,
            ("joints", names) if self.rows.is_empty() => self.joints = serde_json::from_str(names).ok()?,
            ("end", "") => {}
            (ticks, numbers) => {
                let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
                let numbers: Vec<f64> = numbers.split_whitespace().map(finite).collect::<Option<_>>()?;
                let points = (numbers.len() == 3 * self.joints.len()).then(|| numbers.chunks(3).map(DVec3::from_slice));
                self.rows.push((ticks.parse().ok()?, points?.collect()));
            }
        }
        Some(())
    }

    pub fn text(&self) -> String {
        let mut text = format!("{HEADING} {VERSION}\nrate {}\njoints {}\n", self.rate, serde_json::json!(self.joints));
        text += "# The tick, then x y z of each joint in millimetres.\n";
        for (ticks, points) in &self.rows {
            // Adding zero keeps `-0` out.
            let numbers = points.iter().flat_map(DVec3::to_array).map(|part| (part * 10.0).round() / 10.0 + 0.0);
            text += &format!("{ticks}{}\n", numbers.map(|number| format!(" {number}")).collect::<String>());
        }
        text + "end\n"
    }

    /// Finds the largest deviation from `golden`. An error says why the two can't be compared.
    pub fn furthest_from(&self, golden: &Self) -> Result<Option<Deviation>> {
        let seconds = |trace: &Self| trace.rows.last().map_or(0.0, |row| row.0 as f64 / trace.rate);
        if self.rate != golden.rate {
            bail!("it was made at {} ticks a second, and this test runs at {}", golden.rate, self.rate);
        } else if self.joints != golden.joints {
            bail!("it holds other joints");
        } else if !self.rows.iter().map(|row| row.0).eq(golden.rows.iter().map(|row| row.0)) {
            bail!("it lasts {:.2} s, and the motion {:.2} s", seconds(golden), seconds(self));
        }
        let deviations = self.rows.iter().zip(&golden.rows).flat_map(|((ticks, actual), (_, wanted))| {
            self.joints
                .iter()
                .zip(actual.iter().zip(wanted))
                .map(move |(joint, (a, b))| (joint, *ticks, a.distance(*b)))
        });
        let worst = deviations.reduce(|worst, next| if next.2 > worst.2 { next } else { worst });
        Ok(worst.map(|(joint, ticks, millimetres)| Deviation { joint: joint.clone(), ticks, millimetres }))
    }
}
