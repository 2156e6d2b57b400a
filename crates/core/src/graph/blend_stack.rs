//! Crossfades that can be interrupted at any moment, and the choice of where the incoming motion starts.
//!
//! Each new motion fades in over the blend of all those before it, which keep playing and fading beneath it. So an
//! interruption never makes a weight jump, and the weights always sum to 1.

use super::clip::SyncKind;
use super::clock::{LayerClock, UpdateContext};
use super::motion::{Leaf, MotionInstance, MotionNode};
use super::timeline::TIME_EPSILON;
use super::{BlendProfile, ClipMotion, LoopMode};
use crate::expr::{Inputs, Scope, Status};
use crate::math::Ease;
use std::sync::Arc;

/// The most motions in a blend stack. One more drops the oldest, and the jump is inertialized.
pub(super) const MAX_ENTRIES: usize = 5;
/// Pose matching also compares the poses this many seconds later, which accounts for velocity.
const MATCH_LOOK_AHEAD: f64 = 0.1;
/// How many candidate frames pose matching tries in each second of a clip.
const MATCH_RATE: f64 = 60.0;
/// The most candidate frames that pose matching tries in one clip.
const MAX_MATCH_CANDIDATES: f64 = 600.0;

/// How a fade gets from the old pose to the new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FadeMethod {
    /// Both motions play, and weight moves from the old to the new.
    #[default]
    Crossfade,
    /// Only the new motion plays, and inertialization decays the old pose's offset from it.
    Inertial,
}

/// Where the incoming motion of a fade starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FadeStart {
    /// It starts where it normally does.
    #[default]
    Default,
    /// It starts at the outgoing motion's point in its cycle, and the two share a sync group through the fade.
    Synced,
    /// It starts at the frame that is most like the outgoing pose.
    PoseMatched,
}

/// How one motion replaces another.
#[derive(Clone, Debug)]
pub struct Fade {
    /// Its length, in seconds.
    pub duration: f64,
    /// Whether it crossfades or inertializes.
    pub method: FadeMethod,
    /// The curve that a crossfade's weight follows.
    pub ease: Ease,
    /// Where the incoming motion starts.
    pub start: FadeStart,
    /// Whether another transition can start before this fade ends.
    pub interruptible: bool,
    /// The fraction of `duration` that each joint takes. With `None`, all take the whole.
    pub profile: Option<Arc<BlendProfile>>,
}

impl Fade {
    /// The fade that a script gets if it gives no options.
    pub const DEFAULT: Self = Self {
        duration: 0.2,
        method: FadeMethod::Crossfade,
        ease: Ease::Smooth,
        start: FadeStart::Default,
        interruptible: true,
        profile: None,
    };
    /// An instant switch.
    pub const CUT: Self = {
        let mut cut = Self::DEFAULT;
        cut.duration = 0.0;
        cut
    };

    pub(super) fn is_inertial(&self) -> bool {
        self.method == FadeMethod::Inertial
    }
}

/// What is asked of inertialization, to hide the jump that a switch of motions makes.
#[derive(Clone, Debug, Default)]
pub(super) struct Inertia {
    /// The seconds that it lasts. With 0 there is none.
    pub duration: f64,
    pub profile: Option<Arc<BlendProfile>>,
}

impl Inertia {
    pub const NONE: Self = Self { duration: 0.0, profile: None };

    /// Keeps the longer of the two.
    pub fn include(&mut self, other: Self) {
        if other.duration > self.duration {
            *self = other;
        }
    }
}

/// One motion in a blend stack.
#[derive(Clone, Debug)]
pub(super) struct Entry<T> {
    /// What the stack's owner knows the entry by, such as a state's index.
    pub tag: T,
    pub motion: MotionInstance,
    /// The seconds since it was pushed.
    pub age: f64,
    /// The fade that brings it in.
    pub fade: Fade,
}

impl<T> Entry<T> {
    pub fn is_fading_in(&self) -> bool {
        self.age < self.fade.duration - TIME_EPSILON
    }

    /// Whether its fade is under way and can't be interrupted.
    pub fn is_locked(&self) -> bool {
        self.is_fading_in() && !self.fade.interruptible
    }

    /// Returns the values of `finished`, `state_time` and `phase` for its motion.
    pub fn status(&self, inputs: &Inputs) -> Status {
        self.motion.status(self.age, inputs)
    }

    /// Whether the entries beneath it still contribute to the pose.
    fn is_crossfading(&self) -> bool {
        self.is_fading_in() && !self.fade.is_inertial()
    }

    /// Returns its weight against the blend of all the entries beneath it, from 0 to 1.
    fn fade_weight(&self) -> f32 {
        if self.is_crossfading() { self.fade.ease.apply((self.age / self.fade.duration) as f32) } else { 1.0 }
    }
}

/// The active motion, and those that are still fading out beneath it.
#[derive(Clone, Debug)]
pub(super) struct BlendStack<T> {
    /// The oldest entry is first, and the active one is last. There is at least one, and at most [`MAX_ENTRIES`].
    pub entries: Vec<Entry<T>>,
}

impl<T> BlendStack<T> {
    pub fn new(tag: T, motion: MotionInstance) -> Self {
        Self { entries: vec![Entry { tag, motion, age: 0.0, fade: Fade::CUT }] }
    }

    pub fn active(&self) -> &Entry<T> {
        &self.entries[self.entries.len() - 1]
    }

    pub fn active_mut(&mut self) -> &mut Entry<T> {
        let last = self.entries.len() - 1;
        &mut self.entries[last]
    }

    /// Starts a fade to `motion`. The caller must have ended the active one.
    pub fn push(&mut self, tag: T, mut motion: MotionInstance, fade: Fade, scope: Scope) -> Inertia {
        set_start_time(&mut motion, &self.active().motion, fade.start, scope);
        let inertia = Inertia { duration: fade.duration, profile: fade.profile.clone() };
        let is_inertial = fade.is_inertial();
        self.entries.push(Entry { tag, motion, age: 0.0, fade });
        self.drop_faded_out();
        let overflows = self.entries.len() > MAX_ENTRIES;
        if overflows {
            self.entries.remove(0);
        }
        if overflows || is_inertial { inertia } else { Inertia::NONE }
    }

    /// Whether one more crossfade would drop the oldest entry.
    pub fn is_full(&self) -> bool {
        self.entries.len() == MAX_ENTRIES
    }

    /// Advances the fades by `dt` seconds.
    pub fn age(&mut self, dt: f64) {
        for entry in &mut self.entries {
            entry.age += dt;
        }
        self.drop_faded_out();
    }

    fn drop_faded_out(&mut self) {
        if let Some(covering @ 1..) = self.entries.iter().rposition(|entry| !entry.is_crossfading()) {
            self.entries.drain(..covering);
        }
    }

    /// Returns the crossfade weight of each entry. From the newest down, each takes its fade's part of what is left.
    #[inline]
    fn weights(&self) -> [f32; MAX_ENTRIES] {
        let mut weights = [0.0; MAX_ENTRIES];
        let mut remaining = 1.0;
        for (index, entry) in self.entries.iter().enumerate().rev() {
            weights[index] = if index == 0 { remaining } else { remaining * entry.fade_weight() };
            remaining -= weights[index];
        }
        weights
    }

    /// Lists the entries with their crossfade weights, oldest first.
    pub fn weighted(&self) -> impl Iterator<Item = (&Entry<T>, f32)> {
        self.entries.iter().zip(self.weights())
    }

    /// Adds each entry's playheads to the clock with its crossfade weight. Call [`Self::age`] first.
    pub fn gather<'a>(
        &'a mut self,
        dt: f64,
        inputs: &Inputs,
        reads_status: bool,
        update: UpdateContext,
        clock: &mut LayerClock<'a>,
    ) {
        let weights = self.weights();
        let count = self.entries.len();
        clock.has_blend_profile |= self.entries[1..].iter().any(|entry| entry.fade.profile.is_some());
        // An entry with a synced fade shares a sync group with the entry beneath it.
        let mut sync_groups = [None; MAX_ENTRIES];
        for index in (1..count).filter(|&index| self.entries[index].fade.start == FadeStart::Synced) {
            let group = *sync_groups[index - 1].get_or_insert_with(|| clock.new_group());
            sync_groups[index] = Some(group);
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let status = if reads_status { entry.motion.status(entry.age - dt, inputs) } else { Status::default() };
            let entry_update = UpdateContext {
                weight: update.weight * weights[index],
                is_active: update.is_active && index + 1 == count,
                sync_group: sync_groups[index],
                ..update
            };
            entry.motion.gather(dt, Scope { inputs, status }, entry_update, clock);
        }
    }

    /// Calls `visitor` with each crossfade that is under way, in it or in its motions.
    pub fn visit_fades(&mut self, visitor: &mut dyn FnMut(&mut Fade)) {
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if index > 0 {
                visitor(&mut entry.fade);
            }
            entry.motion.visit_fades(visitor);
        }
    }

    /// Calls `visitor` with each leaf that contributes to the pose, and its part of `weight`.
    #[inline(always)]
    pub fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        if let [only] = &self.entries[..] {
            return only.motion.visit_leaves(weight, visitor);
        }
        for (entry, fade_weight) in self.weighted() {
            entry.motion.visit_leaves(weight * fade_weight, visitor);
        }
    }
}

/// Moves a motion that has just been entered to where it should start, given the motion that it replaces.
pub(super) fn set_start_time(incoming: &mut MotionInstance, outgoing: &MotionInstance, start: FadeStart, scope: Scope) {
    let mut leader = None;
    let mut best_rank = 0.0;
    outgoing.visit(1.0, &mut |playhead, weight| {
        // A clip with sync markers outranks any without, so a walk under a heavier idle still sets the feet.
        let rank = weight + f32::from(start == FadeStart::Synced && playhead.def.sync_kind() == SyncKind::Marked);
        if rank > best_rank {
            best_rank = rank;
            leader = Some(playhead);
        }
    });
    let Some(leader) = leader else { return };
    match start {
        FadeStart::Default => return,
        FadeStart::Synced => incoming.visit_active(&mut |playhead| playhead.sync_to(leader)),
        FadeStart::PoseMatched => {
            incoming.visit_active(&mut |playhead| playhead.jump_to(match_pose(&playhead.def, outgoing)));
        }
    }
    incoming.resync(scope);
}

/// Pose matching: returns the playhead time in `clip` that is most like `outgoing`, in pose and in velocity. Only the
/// first half of a one-shot is searched, so that some of it is left to play.
fn match_pose(clip: &ClipMotion, outgoing: &MotionInstance) -> f64 {
    let [now, soon] = [0.0, MATCH_LOOK_AHEAD].map(|later| outgoing.pose_features(later));
    let span = clip.range.period() * if clip.range.mode == LoopMode::Once { 0.5 } else { 1.0 };
    let candidates = (span * MATCH_RATE).ceil().clamp(1.0, MAX_MATCH_CANDIDATES);
    let cost = |time: f64| {
        clip.pose_features(time).distance(&now) + clip.pose_features(time + MATCH_LOOK_AHEAD).distance(&soon)
    };
    let times = (0..candidates as usize).map(|index| span * index as f64 / candidates);
    times.map(|time| (cost(time), time)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, time)| time)
}
