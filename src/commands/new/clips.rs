//! Picks a starter script's clips by their names and their measured motion.

use crate::analysis::import_report::{ASKEW, ClipReport, Report, SEAMS};
use crate::environment;
use crate::terminal::say;
use moonrig_core::expr::Formula;
use moonrig_core::graph::{ClipLibrary, ClipOptions, Gaits};
use moonrig_core::math::{wrap_angle, yaw_of};
use moonrig_runtime::assets::kinds;
use std::f32::consts::FRAC_PI_4;
use std::path::PathBuf;

/// A person's height, in metres.
pub const HEIGHT: f32 = 1.8;
/// A person's walking speed at [`HEIGHT`], in metres a second.
pub const WALK: f32 = 1.4;
/// A person's running speed at [`HEIGHT`], in metres a second.
const RUN: f32 = 4.0;
/// A clip that lasts fewer seconds than this is a pose, and no cycle.
const SHORTEST_CYCLE: f64 = 0.2;
/// Loops whose directions are within this many radians may be played for the same velocity.
const SAME_WAY: f32 = 0.7;
const RUN_WORDS: [&str; 3] = ["run", "jog", "sprint"];
/// Words that mark a clip as something other than plain locomotion.
const SPECIAL_WORDS: [&str; 8] = ["crouch", "sneak", "crawl", "jump", "turn", "start", "stop", "attack"];
/// The eight directions, from straight ahead round to the left.
const WAYS: [&str; 8] =
    ["forward", "forward_left", "left", "back_left", "back", "back_right", "right", "forward_right"];

pub struct ClipChoice {
    pub name: String,
    /// Whether the clip is one of the bundled character's.
    pub borrowed: bool,
    /// The file of a capture that faces another way, and the degrees of yaw that turn it to face ahead.
    pub turn: Option<(PathBuf, f32)>,
    pub trim: bool,
    pub travels: bool,
    /// The clip's ground speed in metres a second, or 0 if `gaits` takes it for an idle.
    pub speed: f32,
    /// No speed was measured, so `speed` is what suits a character of its size.
    pub is_guessed: bool,
    /// The way that it goes, in radians to the character's left.
    direction: f32,
    /// The clip's length in seconds, without its lead-in.
    length: f64,
    /// Whether the clip ends near to the pose that it starts in.
    loops: bool,
}

impl ClipChoice {
    pub fn moves(&self) -> bool {
        self.speed > 0.0
    }

    pub fn into_borrowed(self) -> Self {
        Self { borrowed: true, ..self }
    }

    /// Returns the nearest of [`WAYS`].
    fn way(&self) -> &'static str {
        WAYS[(self.direction / FRAC_PI_4).round().rem_euclid(8.0) as usize % WAYS.len()]
    }

    /// Whether the two are so alike in velocity that `gaits` could not choose between them.
    fn rivals(&self, other: &Self) -> bool {
        wrap_angle(self.direction - other.direction).abs() < SAME_WAY
            && self.speed.max(other.speed) < 1.05 * self.speed.min(other.speed)
    }
}

/// Scales a person's speed to a height in metres. Among animals of one shape and gait, it grows as the square root.
pub fn scaled_speed(human_speed: f32, height: f32) -> f32 {
    human_speed * (height / HEIGHT).sqrt()
}

pub struct ClipChooser<'a> {
    library: &'a ClipLibrary,
    report: &'a Report,
    /// The files that the clips come from.
    files: Vec<PathBuf>,
    /// Metres in one of the model's units.
    scale: f32,
    /// The character's height, in metres.
    stature: f32,
}

impl<'a> ClipChooser<'a> {
    /// `clips` are the files and folders that the library's clips come from.
    pub fn new(library: &'a ClipLibrary, report: &'a Report, clips: &[PathBuf], scale: f32, stature: f32) -> Self {
        let files =
            clips.iter().flat_map(|path| environment::files().models_in(path).unwrap_or_else(|_| vec![path.clone()]));
        Self { library, report, files: files.collect(), scale, stature }
    }

    pub fn idle(&self) -> Option<ClipChoice> {
        // `StandUp` has the word in it too, but does not end as it began.
        let others = self.named(&["stand", "wait", "survey"]).filter(|choice| choice.loops);
        self.named(&["idle"]).chain(others).find(|choice| !choice.moves())
    }

    /// Returns the walk and the run that it finds, slowest first.
    pub fn gaits(&self) -> Vec<ClipChoice> {
        let run = RUN_WORDS.iter().find_map(|word| self.measured(&[word]));
        let walk = self.measured(&["walk"]).or_else(|| self.guessed(&["walk"], WALK));
        let mut gaits: Vec<_> = [walk, run.or_else(|| self.guessed(&RUN_WORDS, RUN))].into_iter().flatten().collect();
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        gaits.dedup_by(|a, b| a.speed < 1.05 * b.speed);
        gaits
    }

    /// Returns at most one walk and one run for each other direction, with names such as `walk_back_left`.
    pub fn strafes(&self, gaits: &[ClipChoice]) -> Vec<(String, ClipChoice)> {
        let mut strafes: Vec<(String, ClipChoice)> = Vec::new();
        let Some(ahead) = gaits.first() else { return strafes };
        for choice in self.named(&["walk", "run", "jog", "strafe"]) {
            let kind = if has_word(&choice.name, &RUN_WORDS) { "run" } else { "walk" };
            let name = format!("{kind}_{}", choice.way());
            let is_plain = choice.moves() && choice.loops && !has_word(&choice.name, &SPECIAL_WORDS);
            let is_covered = choice.way() == ahead.way()
                || gaits.iter().any(|gait| gait.rivals(&choice))
                || strafes.iter().any(|(taken, other)| *taken == name || other.rivals(&choice));
            if is_plain && !is_covered {
                strafes.push((name, choice));
            }
        }
        strafes
    }

    /// Returns a loop for the time off the ground, such as `Jump_Loop` or `Falling Idle`.
    pub fn air(&self) -> Option<ClipChoice> {
        self.named(&["jump", "fall"]).find(|choice| choice.loops && has_word(&choice.name, &["loop", "idle"]))
    }

    /// The clips with one of the words in their names, plainest first: `Walk_Loop` before `Walk_Formal_Loop`.
    fn named(&self, words: &[&str]) -> impl Iterator<Item = ClipChoice> {
        let mut names: Vec<&str> = self.library.names().filter(|name| has_word(name, words)).collect();
        // Clips that were asked for come before the model's own.
        names.sort_by_key(|name| (!self.library.entries.contains_key(*name), name.len()));
        names.into_iter().filter_map(move |name| self.choice(name))
    }

    /// Picks the plainest matching clip that has a ground speed, and one that goes forward if there is any.
    fn measured(&self, words: &[&str]) -> Option<ClipChoice> {
        self.named(words).filter(ClipChoice::moves).min_by_key(|choice| choice.way() != "forward")
    }

    /// Picks the plainest matching clip and guesses its speed from `human_speed`, a person's in metres a second.
    fn guessed(&self, words: &[&str], human_speed: f32) -> Option<ClipChoice> {
        let choice = self.named(words).find(|choice| choice.length > SHORTEST_CYCLE)?;
        let speed = scaled_speed(human_speed, self.stature);
        let advice = format!("it is given ground_speed = {speed:.2}, so correct that if its feet slide");
        say(format_args!("warning: no ground speed was measured in clip '{}'; {advice}", choice.name));
        Some(ClipChoice { speed, is_guessed: true, ..choice })
    }

    pub fn choice(&self, name: &str) -> Option<ClipChoice> {
        let model = &self.library.model;
        let clip = ClipReport::of(model, self.library.raw_clip(name).ok()?);
        let is_its_capture =
            |file: &&PathBuf| file.file_stem().is_some_and(|stem| stem == name) && kinds::has_extension(file, &["bvh"]);
        let file = if clip.heading.abs() > ASKEW { self.files.iter().rfind(is_its_capture) } else { None };
        let turn = file.map(|file| (file.clone(), -clip.heading));
        let trim = clip.lead_in > 0.0;
        // `gaits` refuses a lone clip that it takes for an idle.
        let options = ClipOptions { trim: Some(trim), ..ClipOptions::default() };
        let alone = Gaits::new(self.library, &[(name.into(), options)], Formula::of(0.0)).ok();
        let velocities = alone.iter().flat_map(Gaits::velocities);
        let velocity = velocities.filter(|(clip, _)| !clip.range.reverse).map(|(_, velocity)| velocity).next();
        let turned = model.humanoid.turn + turn.as_ref().map_or(0.0, |(_, yaw)| yaw.to_radians());
        Some(ClipChoice {
            name: name.into(),
            borrowed: false,
            turn,
            trim,
            travels: self.report.travels(&clip),
            speed: velocity.map_or(0.0, |velocity| velocity.length() * self.scale),
            is_guessed: false,
            direction: velocity.map_or(0.0, |velocity| yaw_of(velocity) + turned),
            loops: clip.loop_seam < SEAMS.end * self.report.size[1],
            length: clip.duration - f64::from(clip.lead_in),
        })
    }
}

fn has_word(name: &str, words: &[&str]) -> bool {
    let name = name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}
