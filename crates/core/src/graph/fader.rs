//! Fades that can be interrupted at any moment. Each new playback fades in over the blend of all before it, which goes
//! on playing and fading beneath it.

use super::axis::SLACK;
use super::clock::{Clock, Lineage};
use super::motion::Playback;
use super::segments::Sort;
use crate::expr::{Inputs, Scope, Status};
use crate::math::Ease;

/// Past this many, the oldest playback is dropped and the jump is inertialized.
pub(super) const MAX_SOURCES: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    #[default]
    Crossfade,
    Inertial,
}

/// Where the new motion starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entering {
    #[default]
    AtStart,
    /// At the old motion's place in its cycle, and in step with it through the fade.
    InStep,
    /// At the frame most like the old motion's pose.
    AtBestPose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fade {
    /// Seconds.
    pub duration: f64,
    pub method: Method,
    pub ease: Ease,
    pub entering: Entering,
    pub interruptible: bool,
}

impl Fade {
    pub const DEFAULT: Self = Self {
        duration: 0.2,
        method: Method::Crossfade,
        ease: Ease::Smooth,
        entering: Entering::AtStart,
        interruptible: true,
    };
    pub const CUT: Self = Self { duration: 0.0, ..Self::DEFAULT };
}

#[derive(Clone, Debug)]
pub(super) struct Entry<T> {
    pub tag: T,
    pub playback: Playback,
    /// Seconds since it was entered.
    pub age: f64,
    pub fade: Fade,
}

impl<T> Entry<T> {
    pub fn is_fading(&self) -> bool {
        self.age < self.fade.duration - SLACK
    }

    /// How much it covers what is beneath it.
    fn opacity(&self) -> f32 {
        let crossfading = self.is_fading() && self.fade.method == Method::Crossfade;
        if crossfading { self.fade.ease.apply((self.age / self.fade.duration) as f32) } else { 1.0 }
    }
}

/// Never empty. The oldest entry is first, and the last is the active one.
#[derive(Clone, Debug)]
pub(super) struct Fader<T> {
    pub entries: Vec<Entry<T>>,
}

impl<T> Fader<T> {
    pub fn new(tag: T, playback: Playback) -> Self {
        Self { entries: vec![Entry { tag, playback, age: 0.0, fade: Fade::CUT }] }
    }

    pub fn active(&self) -> &Entry<T> {
        &self.entries[self.entries.len() - 1]
    }

    pub fn active_mut(&mut self) -> &mut Entry<T> {
        let last = self.entries.len() - 1;
        &mut self.entries[last]
    }

    /// Makes `playback` the active one; the caller has ended the last. Returns the seconds to inertialize over, or 0.
    pub fn push(&mut self, tag: T, mut playback: Playback, fade: Fade, scope: Scope) -> f64 {
        place(&mut playback, &self.active().playback, fade.entering, scope);
        self.entries.push(Entry { tag, playback, age: 0.0, fade });
        self.drop_covered();
        let overflows = self.entries.len() > MAX_SOURCES;
        if overflows {
            self.entries.remove(0);
        }
        if overflows || fade.method == Method::Inertial { fade.duration } else { 0.0 }
    }

    fn drop_covered(&mut self) {
        let covers = |entry: &Entry<T>| !entry.is_fading() || entry.fade.method == Method::Inertial;
        if let Some(covering @ 1..) = self.entries.iter().rposition(covers) {
            self.entries.drain(..covering);
        }
    }

    pub fn is_full(&self) -> bool {
        self.entries.len() == MAX_SOURCES
    }

    /// They sum to 1.
    #[inline]
    fn weights(&self) -> [f32; MAX_SOURCES] {
        let mut weights = [0.0; MAX_SOURCES];
        let mut remaining = 1.0;
        for (index, entry) in self.entries.iter().enumerate().rev() {
            weights[index] = if index == 0 { remaining } else { remaining * entry.opacity() };
            remaining -= weights[index];
        }
        weights
    }

    pub fn weighted(&self) -> impl Iterator<Item = (&Entry<T>, f32)> {
        self.entries.iter().zip(self.weights())
    }

    /// Moves the fades on by `dt`.
    pub fn age(&mut self, dt: f64) {
        self.entries.iter_mut().for_each(|entry| entry.age += dt);
        self.drop_covered();
    }

    /// Once they have been aged.
    pub fn gather<'a>(
        &'a mut self,
        dt: f64,
        inputs: &Inputs,
        reads_status: bool,
        lineage: Lineage,
        clock: &mut Clock<'a>,
    ) {
        let (weights, count) = (self.weights(), self.entries.len());
        let mut groups = [None; MAX_SOURCES];
        for index in (1..count).filter(|&index| self.entries[index].fade.entering == Entering::InStep) {
            let group = groups[index - 1].unwrap_or_else(|| clock.new_group());
            (groups[index - 1], groups[index]) = (Some(group), Some(group));
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let status = if reads_status { entry.playback.status(entry.age - dt, inputs) } else { Status::default() };
            let scope = Scope { inputs, status };
            let (weight, active) = (lineage.weight * weights[index], lineage.active && index + 1 == count);
            entry.playback.gather(dt, scope, Lineage { weight, active, sync_group: groups[index], ..lineage }, clock);
        }
    }
}

/// Moves a playback that has just been entered to where it should start.
pub(super) fn place(new: &mut Playback, old: &Playback, entering: Entering, scope: Scope) {
    let (mut heaviest, mut from) = (0.0, None);
    // A gait under a heavier idle still sets the feet.
    old.visit(1.0, &mut |playhead, weight| {
        let rank = weight + f32::from(entering == Entering::InStep && playhead.def.sort() == Sort::Marked);
        if rank > heaviest {
            (heaviest, from) = (rank, Some(playhead));
        }
    });
    let Some(from) = from else { return };
    match entering {
        Entering::AtStart => return,
        Entering::InStep => new.visit_active(&mut |playhead| playhead.align_with(from)),
        Entering::AtBestPose => {
            new.visit_active(&mut |playhead| playhead.seek(super::matching::best_time(&playhead.def, old)))
        }
    }
    if let Playback::Blend(blend) = new {
        blend.align(scope);
    }
}
