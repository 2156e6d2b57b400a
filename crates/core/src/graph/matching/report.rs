//! Why a `match` motion plays what it does: its latest search, the paths that it compares, and what its takes cover.

use super::Matching;
use super::coverage::Coverage;
use super::database::Choice;
use super::features::{ByFeature, Feature, PATH_TIMES};
use super::instance::MatchInstance;
use super::player::Place;
use crate::math::turned;
use crate::rig::{RootFrame, Take};
use glam::{Vec2, Vec3Swizzles};
use std::fmt;
use std::sync::Arc;

/// How many candidates a report lists.
const CANDIDATES: usize = 5;

/// A `match` motion as it plays on one tick.
#[derive(Clone, Copy)]
pub struct MatchView<'a>(pub(in crate::graph) &'a MatchInstance);

/// One frame of a take, with what it costs.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The take's name.
    pub take: Arc<str>,
    /// The seconds into the take, as it was authored.
    pub time: f64,
    /// Whether it is the mirror image.
    pub is_mirrored: bool,
    /// The whole cost.
    pub cost: f32,
    /// The cost in each feature.
    pub costs: ByFeature,
}

/// What the latest search found.
#[derive(Clone, Debug)]
pub struct MatchReport {
    /// The seconds since it ran.
    pub age: f32,
    /// The frame that was playing then. It is `None` if that could not play on.
    pub playing: Option<Candidate>,
    /// The cost that a frame had to be under to be jumped to.
    pub limit: f32,
    /// The frame that it jumped to.
    pub chosen: Option<Candidate>,
    /// The best frame of each of the best takes, cheapest first.
    pub candidates: Vec<Candidate>,
}

/// A point of a path on the ground, in model space.
#[derive(Clone, Copy, Debug)]
pub struct PathMark {
    /// The position along X and Z.
    pub position: Vec2,
    /// The unit direction faced.
    pub facing: Vec2,
}

impl<'a> MatchView<'a> {
    /// Returns its definition.
    pub fn def(&self) -> &'a Matching {
        &self.0.def
    }

    /// Returns the take that plays, the seconds into it, and whether it is mirrored.
    pub fn playing(&self) -> (&'a Arc<str>, f64, bool) {
        let (def, place) = (self.def(), self.0.player.place);
        (&def.clip_at(place).name, place.entry(def).source.take.clip_time(place.time), place.is_mirrored)
    }

    /// Returns the seconds of the take that play in a second.
    pub fn rate(&self) -> f32 {
        self.0.plan.rate()
    }

    /// Returns the path that it searches for, and then that of the frames that play. Each starts at the takes' root.
    pub fn paths(&self) -> [[PathMark; 4]; 2] {
        let MatchInstance { def, plan, player, wanted, .. } = self.0;
        let path = &player.place.entry(def).source.take.path;
        let (time, segment) = (player.place.time, path.segment_at(player.place.time));
        let ahead = |later: f32| path.at(time, &segment).sees(path.at(time + later, &segment));
        let chosen = PATH_TIMES.map(|later| ahead(later).mirrored_if(player.place.is_mirrored));
        let mark = |root: RootFrame| {
            let position = player.offset().position + turned(root.position, player.offset().yaw + plan.leg_yaw.value);
            PathMark {
                position: def.space.origin.xz() + def.space.to_model(position),
                facing: turned(Vec2::Y, def.space.facing + player.offset().yaw + root.yaw),
            }
        };
        [*wanted, chosen].map(|[near, middle, far]| [RootFrame::default(), near, middle, far].map(mark))
    }

    /// Runs its latest search again, to time it. Returns the cost of the frame that it jumped to.
    pub fn search_again(&self) -> Option<f32> {
        let MatchInstance { def, search, tag, .. } = self.0;
        search.best(def, *tag, search.limit, |_| true).map(|choice| choice.cost)
    }

    /// Runs its latest search again with no limit on the cost, and returns the best frame.
    pub fn best(&self) -> Option<Candidate> {
        self.best_outside(&[]).map(|choice| self.candidate(choice))
    }

    /// Does what [`Self::best`] does by looking at every frame, to check it.
    pub fn best_of_all(&self) -> Option<Candidate> {
        let MatchInstance { def, search, tag, .. } = self.0;
        let mut best: Option<Choice> = None;
        for group in def.groups(*tag) {
            let mut frames = def.database.index.frames_under(group.root);
            frames.sort_unstable();
            for is_mirrored in group.sides() {
                for &frame in frames.iter().filter(|frame| search.accepts(def, **frame, is_mirrored)) {
                    let features = def.database.index.features(frame).mirrored_if(is_mirrored);
                    let cost = features.cost(&search.query, &search.weights);
                    if best.is_none_or(|best| cost < best.cost) {
                        best = Some(Choice { frame, is_mirrored, cost });
                    }
                }
            }
        }
        best.map(|choice| self.candidate(choice))
    }

    /// Explains its latest search.
    pub fn report(&self) -> MatchReport {
        let (search, mut listed, mut candidates) = (&self.0.search, Vec::new(), Vec::new());
        while let Some(choice) = self.best_outside(&listed).filter(|_| listed.len() < CANDIDATES) {
            listed.push(self.def().database.locate(choice.frame).0);
            candidates.push(self.candidate(choice));
        }
        let [playing, chosen] =
            [search.playing, search.chosen].map(|choice| choice.map(|choice| self.candidate(choice)));
        MatchReport { age: search.age, playing, limit: search.limit.max(0.0), chosen, candidates }
    }

    /// Returns what the frames that may play now cover.
    pub fn coverage(&self) -> Coverage {
        self.def().groups(self.0.tag).fold(Coverage::default(), |sum, group| sum.plus(&group.coverage))
    }

    /// Returns the length that the speeds of a [`Coverage`] are counted in, in model units.
    pub fn leg_length(&self) -> f32 {
        self.def().space.leg
    }

    fn best_outside(&self, entries: &[usize]) -> Option<Choice> {
        let MatchInstance { def, search, tag, .. } = self.0;
        search.best(def, *tag, f32::INFINITY, |frame| {
            entries.is_empty() || !entries.contains(&def.database.locate(frame).0)
        })
    }

    fn candidate(&self, choice: Choice) -> Candidate {
        let (def, search) = (self.def(), &self.0.search);
        let place = Place::of(def, choice);
        let features = def.database.index.features(choice.frame).mirrored_if(choice.is_mirrored);
        Candidate {
            take: def.clip_at(place).name.clone(),
            time: place.entry(def).source.take.clip_time(place.frame() as f32 / Take::RATE),
            is_mirrored: choice.is_mirrored,
            cost: choice.cost,
            costs: features.costs(&search.query, &search.weights),
        }
    }
}

impl Candidate {
    /// Names its frame, as in `walk at 1.20 s, mirrored`.
    pub fn title(&self) -> String {
        format!("{} at {:.2} s{}", self.take, self.time, if self.is_mirrored { ", mirrored" } else { "" })
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let costs = Feature::ALL.map(|feature| format!("{} {:.2}", feature.name(), self.costs[feature as usize]));
        write!(formatter, "{}: {:.2} ({})", self.title(), self.cost, costs.join(", "))
    }
}

impl MatchReport {
    /// Says in a sentence what it did and why.
    pub fn verdict(&self) -> String {
        match (&self.playing, &self.chosen) {
            (Some(playing), Some(chosen)) => {
                format!(
                    "It jumped to {}, which cost {:.2} against {:.2} for going on",
                    chosen.title(),
                    chosen.cost,
                    playing.cost
                )
            }
            (None, Some(chosen)) => format!("It had nothing to go on with, and took {}", chosen.title()),
            (Some(playing), None) => {
                format!(
                    "It went on with {}, which cost {:.2}, since no other frame was clearly better",
                    playing.title(),
                    playing.cost
                )
            }
            (None, None) => "It has not searched since the script was reloaded".into(),
        }
    }
}

impl fmt::Display for MatchReport {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.", self.verdict())?;
        self.candidates.iter().try_for_each(|candidate| write!(formatter, "\n  {candidate}"))
    }
}
