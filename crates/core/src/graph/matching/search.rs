//! One search of a `match` motion: what it asks for, which frames it may not take, and what it found.

use super::Matching;
use super::database::Choice;
use super::features::{ByFeature, Features};
use super::player::Place;
use std::ops::Range;

/// A frame stands if neither foot lifts within this many seconds of the take.
const LONGEST_WAIT: f32 = 0.3;

/// One search.
#[derive(Clone, Debug)]
pub(super) struct Search {
    pub query: Features,
    pub weights: ByFeature,
    /// The frame that was playing, and what it cost. It is `None` if that could not play on.
    pub playing: Option<Choice>,
    /// A frame had to cost less than this to be jumped to.
    pub limit: f32,
    /// The frame that it jumped to.
    pub chosen: Option<Choice>,
    /// The frames that it could not jump to.
    pub barred: [Option<Stretch>; 2],
    /// What the feet had to do in the frames that it could jump to.
    pub footing: Footing,
    /// The seconds since it ran.
    pub age: f32,
}

/// A run of the database's frames, and whether they are mirrored.
pub(super) type Stretch = (Range<u32>, bool);

impl Search {
    /// Finds the frame to jump to among those of a tag, if any is under the limit.
    pub fn run(&mut self, def: &Matching, tag: Option<u64>) {
        self.chosen = self.best(def, tag, self.limit, |_| true);
        // A database of one short take has nothing but the frames nearby to go on with.
        if self.playing.is_none() && self.chosen.is_none() {
            (self.barred, self.footing) = ([None, None], Footing::Any);
            self.chosen = self.best(def, tag, self.limit, |_| true);
        }
    }

    /// Returns the cheapest frame under `limit` that it accepts, and that `passes`.
    pub fn best(&self, def: &Matching, tag: Option<u64>, limit: f32, passes: impl Fn(u32) -> bool) -> Option<Choice> {
        let accepts = |frame: u32, is_mirrored: bool| self.accepts(def, frame, is_mirrored) && passes(frame);
        (limit > 0.0)
            .then(|| def.database.search(&self.query, &self.weights, limit, |tags| def.is_wanted(tags, tag), accepts))?
    }

    pub fn accepts(&self, def: &Matching, frame: u32, is_mirrored: bool) -> bool {
        let is_barred = |(frames, side): &Stretch| *side == is_mirrored && frames.contains(&frame);
        !self.barred.iter().flatten().any(is_barred)
            && self.footing.suits(def, || Place::of(def, Choice { frame, is_mirrored, cost: 0.0 }))
    }
}

/// What the feet must do in a frame, whatever it costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Footing {
    Any,
    /// The body is on its way, so a foot must lift soon, or the start would drag.
    Stepping,
    /// The body has come to rest, so both must stay down, or it would step on the spot.
    Standing,
}

impl Footing {
    pub fn suits(self, def: &Matching, place: impl Fn() -> Place) -> bool {
        let stays_down = |place: Place| place.entry(def).steps.stay_down(place.time, LONGEST_WAIT);
        self == Self::Any || stays_down(place()) == (self == Self::Standing)
    }
}
