//! One character's ragdoll as plain state, and what a script can ask of it. The physics can be rebuilt from this alone.

use super::plan::{Parts, RagdollDef, has, members};
use super::posing::Moving;
use super::rise::GetUp;
use crate::graph::Inertializer;
use crate::math::Transform;
use glam::Vec3;
use std::sync::Arc;

/// Metres a second that one part takes of a blow. The rest goes to the whole, or a hand would be torn off.
const SHARPEST_KICK: f32 = 5.0;
/// The muscles' strength at the moment of a hit, from which they come back to 1.
const STUNNED: f32 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Animated,
    /// Seconds since the hit.
    Reacting(f32),
    /// With the muscles' strength, from 0 to 1.
    Limp(f32),
}

/// What holds a part.
#[derive(Clone, Debug)]
pub enum Grip {
    Point(Vec3),
    /// By name, so that it outlives a reload.
    Joint {
        character: Arc<str>,
        joint: Arc<str>,
    },
}

#[derive(Clone, Debug)]
pub struct Hold {
    pub part: usize,
    pub grip: Grip,
    /// Where the grip was in the last tick, and its metres a second.
    pub at: Option<(Vec3, Vec3)>,
}

/// A return to the clips, which the next tick begins.
#[derive(Clone, Copy, Debug)]
pub(super) struct Return {
    pub seconds: f64,
    pub from: Parts,
}

#[derive(Clone, Debug)]
pub struct Ragdoll {
    pub def: Arc<RagdollDef>,
    /// Its place among the character's modifiers.
    pub modifier: usize,
    pub(super) mode: Mode,
    /// The parts that the physics moves. The others follow the clips.
    pub(super) loose: Parts,
    /// Whether the bodies must be made anew.
    pub(super) is_stale: bool,
    pub is_asleep: bool,
    /// The parts as the last tick left them. Empty before the first.
    pub shown: Vec<Moving>,
    /// The parts as the clips and the modifiers before this one have them.
    pub(super) animated: Vec<Moving>,
    /// Newton seconds on each part, for the next tick.
    blows: Vec<Vec3>,
    pub(super) holds: Vec<Hold>,
    /// Limp joints as they were at the hand-over, so that shoulders and fingers do not go on with the clip.
    pub(super) frozen: Arc<[(usize, Transform)]>,
    pub(super) returning: Option<Return>,
    pub(super) blend: Option<Inertializer>,
    pub(super) rise: Option<GetUp>,
    /// The character's place and its count of teleports, as of the last tick.
    pub(super) stood: (Transform, u32),
}

impl Ragdoll {
    pub fn new(plan: RagdollDef, modifier: usize) -> Self {
        Self {
            def: Arc::new(plan),
            modifier,
            mode: Mode::Animated,
            loose: 0,
            is_stale: true,
            is_asleep: false,
            shown: Vec::new(),
            animated: Vec::new(),
            blows: Vec::new(),
            holds: Vec::new(),
            frozen: Arc::default(),
            returning: None,
            blend: None,
            rise: None,
            stood: (Transform::IDENTITY, 0),
        }
    }

    pub fn laid(&self) -> f32 {
        self.rise.as_ref().map_or(0.0, GetUp::share)
    }

    pub fn state(&self) -> &'static str {
        match self.mode {
            Mode::Animated if self.returning.is_some() || self.blend.is_some() => "recovering",
            Mode::Animated => "animated",
            Mode::Reacting(_) => "reacting",
            Mode::Limp(_) if self.is_fallen() => "limp",
            Mode::Limp(_) => "partial",
        }
    }

    /// Whether even the hips are loose.
    pub(super) fn is_fallen(&self) -> bool {
        has(self.loose, 0)
    }

    pub(super) fn needs_bodies(&self) -> bool {
        (self.loose != 0 || self.def.is_solid) && !self.shown.is_empty()
    }

    /// How hard the muscles pull toward the clips, from 0 to 1.
    pub(super) fn strength(&self) -> f32 {
        match self.mode {
            Mode::Animated => 1.0,
            Mode::Reacting(age) => STUNNED + (1.0 - STUNNED) * (age / self.def.recovery).min(1.0).powi(2),
            Mode::Limp(strength) => strength,
        }
    }

    /// Lets `parts` go, besides those that are limp already.
    pub fn go_limp(&mut self, parts: Parts, strength: f32) {
        self.enter(Mode::Limp(strength), self.loose | parts);
    }

    fn enter(&mut self, mode: Mode, loose: Parts) {
        let is_same_kind = matches!((mode, self.mode), (Mode::Reacting(_), Mode::Reacting(_))) || mode == self.mode;
        self.is_stale |= !is_same_kind || loose != self.loose;
        self.is_asleep &= !self.is_stale;
        self.returning.take_if(|_| has(loose, 0));
        (self.mode, self.loose) = (mode, loose);
    }

    /// A hard blow fells it, a light one is yielded to, and what is limp is just pushed.
    pub fn hit(&mut self, part: usize, impulse: Vec3) {
        let plan = self.def.clone();
        // The hips stay with the clips unless it falls, so the part above them yields in their place.
        let yielding = part.max(1);
        if impulse.length() >= plan.topple && !self.is_fallen() {
            self.go_limp(plan.below(0), 0.0);
        } else if !matches!(self.mode, Mode::Limp(_)) {
            self.enter(Mode::Reacting(0.0), self.loose | plan.branch(yielding));
        }
        self.blows.resize(plan.parts.len(), Vec3::ZERO);
        let struck = if self.is_fallen() { part } else { yielding };
        self.blows[struck] += impulse;
        self.is_asleep = false;
    }

    /// Each part's change of velocity from the blows since the last tick.
    pub(super) fn take_kicks(&mut self) -> Vec<Vec3> {
        let (parts, blows) = (&self.def.parts, std::mem::take(&mut self.blows));
        let kick = |(part, blow): (usize, &Vec3)| (*blow / parts[part].mass).clamp_length_max(SHARPEST_KICK);
        let kicks: Vec<Vec3> = blows.iter().enumerate().map(kick).collect();
        let rest: Vec3 = (0..blows.len()).map(|part| blows[part] - kicks[part] * parts[part].mass).sum();
        let mass: f32 = members(self.loose).map(|part| parts[part].mass).sum();
        kicks.into_iter().map(|kick| kick + (rest / mass).clamp_length_max(100.0)).collect()
    }

    /// A part that is not limp takes the whole body with it.
    pub fn hold(&mut self, part: usize, grip: Grip) {
        if !matches!(self.mode, Mode::Limp(_)) || !has(self.loose, part) {
            self.go_limp(self.def.below(0), 0.0);
        }
        match self.holds.iter_mut().find(|hold| hold.part == part) {
            Some(hold) => hold.grip = grip,
            None => {
                self.holds.push(Hold { part, grip, at: None });
                self.is_asleep = false;
            }
        }
    }

    /// With no part, all of them.
    pub fn release(&mut self, part: Option<usize>) {
        let count = self.holds.len();
        self.holds.retain(|hold| part.is_some_and(|part| part != hold.part));
        self.is_asleep &= self.holds.len() == count;
    }

    /// Hands the body back to the clips, over that many seconds.
    pub fn recover(&mut self, seconds: f64) {
        if self.loose != 0 {
            self.returning = Some(Return { seconds, from: self.loose });
            self.enter(Mode::Animated, 0);
            self.holds.clear();
            self.blows.clear();
        }
    }

    /// Goes on from before a reload, on the same rig. What the new script has just asked for stands.
    pub fn migrate(&mut self, old: &Ragdoll) {
        let joints = |doll: &Ragdoll| doll.def.parts.iter().map(|part| part.joint).collect::<Vec<_>>();
        if joints(self) != joints(old) {
            return;
        }
        let new = std::mem::replace(self, old.clone());
        let refit = |places: &mut Vec<Moving>| {
            for (place, (was, is)) in places.iter_mut().zip(old.def.parts.iter().zip(&new.def.parts)) {
                place.center = place.point(was.pivot - is.pivot);
            }
        };
        [&mut self.shown, &mut self.animated].into_iter().for_each(refit);
        if new.loose != 0 {
            self.enter(new.mode, self.loose | new.loose);
            self.blows = new.blows;
            new.holds.into_iter().for_each(|hold| self.hold(hold.part, hold.grip));
        }
        (self.def, self.modifier) = (new.def, new.modifier);
    }

    /// Takes over the whole state of `old`, to go on with the bodies of [`super::Physics::resume_on`]. Whatever the new
    /// script has asked for is forgotten. Returns false, and changes nothing, if the definitions differ.
    pub fn restore(&mut self, old: &Ragdoll) -> bool {
        let is_same = self.def == old.def;
        if is_same {
            *self = Self { def: self.def.clone(), modifier: self.modifier, ..old.clone() };
        }
        is_same
    }

    /// About how much memory a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + 2 * size_of_val(&self.shown[..])
    }
}
