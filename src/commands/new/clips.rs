//! Picks a starter script's clips by their names and their measured motion.

use crate::analysis::import_report::cycles::offered;
use crate::analysis::import_report::{ASKEW, ClipReport, Report, SEAMS};
use crate::environment;
use crate::terminal::say;
use glam::Vec2;
use moonrig_core::expr::Formula;
use moonrig_core::graph::{ClipLibrary, ClipOptions, Gaits};
use moonrig_core::math::{wrap_angle, yaw_of};
use moonrig_core::rig::{CycleChoice, CycleKind, TakeCycle};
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
    /// The kind of cycle that is cut out of it, if it is a take.
    pub cycle: Option<CycleKind>,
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
        self.or_cut(self.named(&["idle"]).chain(others).find(|choice| !choice.moves()), CycleKind::IDLE)
    }

    /// Returns the walk and the run that it finds, slowest first.
    pub fn gaits(&self) -> Vec<ClipChoice> {
        let run = self.or_cut(RUN_WORDS.iter().find_map(|word| self.measured(&[word])), CycleKind::RUN);
        let walk = self.or_cut(self.measured(&["walk"]), CycleKind::WALK).or_else(|| self.guessed(&["walk"], WALK));
        let mut gaits: Vec<_> = [walk, run.or_else(|| self.guessed(&RUN_WORDS, RUN))].into_iter().flatten().collect();
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        gaits.dedup_by(|a, b| a.speed < 1.05 * b.speed);
        gaits
    }

    /// Returns at most one walk and one run for each other direction, with names such as `walk_back_left`.
    pub fn strafes(&self, gaits: &[ClipChoice]) -> Vec<(String, ClipChoice)> {
        let mut strafes: Vec<(String, ClipChoice)> = Vec::new();
        let Some(ahead) = gaits.first() else { return strafes };
        let aside = CycleKind::NAMES.into_iter().filter(|(_, kind)| !kind.is_forward() && *kind != CycleKind::IDLE);
        let cut = aside.filter_map(|(_, kind)| self.cut(kind));
        let mut choices: Vec<_> = self.named(&["walk", "run", "jog", "strafe"]).chain(cut).collect();
        choices.sort_by_key(|choice| self.is_own(&choice.name));
        for choice in choices {
            let called = choice.cycle.map_or(choice.name.as_str(), |kind| kind.name());
            let kind = if has_word(called, &RUN_WORDS) { "run" } else { "walk" };
            let name = format!("{kind}_{}", choice.way());
            let is_plain = choice.moves() && choice.loops && !has_word(called, &SPECIAL_WORDS);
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

    /// Whether a clip is the model's own. Those that were asked for come first.
    fn is_own(&self, name: &str) -> bool {
        !self.library.entries.contains_key(name)
    }

    /// Chooses between a ready loop and a cycle of a take. The loop wins, unless only the take was asked for.
    fn or_cut(&self, ready: Option<ClipChoice>, kind: CycleKind) -> Option<ClipChoice> {
        ready.into_iter().chain(self.cut(kind)).min_by_key(|choice| self.is_own(&choice.name))
    }

    /// Returns the cycles of a take, and none for any other clip.
    fn cycles(&self, name: &str) -> &[TakeCycle] {
        self.library.as_in_file(name).map_or(&[], |(model, raw_clip)| offered(model, raw_clip))
    }

    /// Picks the best cycle of a kind from all the takes, and from one that is about nothing else if there is any.
    fn cut(&self, kind: CycleKind) -> Option<ClipChoice> {
        let best = |name| {
            let cycles = self.cycles(name);
            let cycle = cycles.iter().find(|cycle| cycle.kind == kind)?;
            Some((name, (has_word(name, &SPECIAL_WORDS) || cycles[0].kind != kind, cycle.cost)))
        };
        let (name, _) =
            self.library.names().filter_map(best).min_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
        let options = ClipOptions { cycle: Some(CycleChoice::Kind(kind)), ..ClipOptions::default() };
        let length = self.library.motion(name, &options).ok()?.range.period();
        let velocity = self.velocity(name, options);
        let choice = ClipChoice {
            name: name.into(),
            borrowed: false,
            turn: None,
            cycle: Some(kind),
            trim: false,
            travels: false,
            speed: velocity.length() * self.scale,
            is_guessed: false,
            direction: yaw_of(velocity) + self.library.model.humanoid.turn,
            length,
            loops: true,
        };
        (choice.moves() != (kind == CycleKind::IDLE)).then_some(choice)
    }

    /// Returns the velocity that `gaits` measures for a clip, in model units a second. It is zero for an idle.
    fn velocity(&self, name: &str, options: ClipOptions) -> Vec2 {
        // `gaits` refuses a lone clip that it takes for an idle.
        let alone = Gaits::new(self.library, &[(name.into(), options)], Formula::of(0.0)).ok();
        let mut velocities = alone.iter().flat_map(Gaits::velocities);
        velocities.find(|(clip, _)| !clip.range.reverse).map_or(Vec2::ZERO, |(_, velocity)| velocity)
    }

    /// The clips with one of the words in their names, plainest first: `Walk_Loop` before `Walk_Formal_Loop`. Takes are
    /// left to [`Self::cut`].
    fn named(&self, words: &[&str]) -> impl Iterator<Item = ClipChoice> {
        let mut names: Vec<&str> =
            self.library.names().filter(|name| has_word(name, words) && self.cycles(name).is_empty()).collect();
        names.sort_by_key(|name| (self.is_own(name), name.len()));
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
        let velocity = self.velocity(name, ClipOptions { trim: Some(trim), ..ClipOptions::default() });
        let turned = model.humanoid.turn + turn.as_ref().map_or(0.0, |(_, yaw)| yaw.to_radians());
        Some(ClipChoice {
            name: name.into(),
            borrowed: false,
            turn,
            cycle: None,
            trim,
            travels: self.report.travels(&clip),
            speed: velocity.length() * self.scale,
            is_guessed: false,
            direction: yaw_of(velocity) + turned,
            loops: clip.loop_seam < SEAMS.end * self.report.size[1],
            length: clip.duration - f64::from(clip.lead_in),
        })
    }
}

fn has_word(name: &str, words: &[&str]) -> bool {
    let name = name.to_lowercase();
    words.iter().any(|word| name.contains(word))
}
