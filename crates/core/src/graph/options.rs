//! What a script can say about a clip, as plain data.

use crate::error::{Result, bail};
use crate::expr::Formula;
use std::sync::Arc;

/// A time this far past a clip's end, in seconds, means its end: lengths are rounded where people read them.
const ROUNDING: f64 = 2e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Loop,
    Once,
    PingPong,
}

/// A time in a clip as it was authored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Seconds(f64),
    /// Counted from 0, at the source's rate.
    Frame(f64),
}

/// An event as declared: an instant, or a window if it has an end.
#[derive(Clone, Debug)]
pub struct ClipEvent {
    pub name: Arc<str>,
    pub at: Moment,
    pub until: Option<Moment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marker<T = f64> {
    pub name: Arc<str>,
    pub at: T,
}

/// What a script can say about a clip. Where the clip is used, these go over the ones under `clips`.
#[derive(Clone, Debug, Default)]
pub struct ClipOptions {
    pub mode: Option<Mode>,
    pub reverse: Option<bool>,
    pub speed: Option<Formula>,
    pub start: Option<Formula>,
    pub in_place: Option<bool>,
    pub vertical_root_motion: Option<bool>,
    pub mirror: Option<bool>,
    pub trim: Option<bool>,
    pub from: Option<Moment>,
    pub to: Option<Moment>,
    /// Frames a second at which the pose is held.
    pub stepped: Option<f64>,
    /// Frames a second that source frames count in.
    pub fps: Option<f64>,
    pub events: Option<Vec<ClipEvent>>,
    pub markers: Option<Vec<Marker<Moment>>>,
    /// Each names a foot, and runs from its landing to its lift.
    pub contacts: Option<Vec<ClipEvent>>,
    /// In the model's units a second.
    pub ground_speed: Option<f64>,
    pub pace: Option<Option<SpeedMatch>>,
}

/// The speed over the ground that playback is fitted to.
#[derive(Clone, Debug)]
pub enum SpeedMatch {
    Character,
    /// Metres a second.
    Given(Formula),
}

impl ClipOptions {
    pub fn over(&self, base: &Self) -> Self {
        let (own, base) = (self.clone(), base.clone());
        Self {
            mode: own.mode.or(base.mode),
            reverse: own.reverse.or(base.reverse),
            speed: own.speed.or(base.speed),
            start: own.start.or(base.start),
            in_place: own.in_place.or(base.in_place),
            vertical_root_motion: own.vertical_root_motion.or(base.vertical_root_motion),
            mirror: own.mirror.or(base.mirror),
            trim: own.trim.or(base.trim),
            from: own.from.or(base.from),
            to: own.to.or(base.to),
            stepped: own.stepped.or(base.stepped),
            fps: own.fps.or(base.fps),
            events: own.events.or(base.events),
            markers: own.markers.or(base.markers),
            contacts: own.contacts.or(base.contacts),
            ground_speed: own.ground_speed.or(base.ground_speed),
            pace: own.pace.or(base.pace),
        }
    }

    pub fn formulas(&mut self) -> impl Iterator<Item = &mut Formula> {
        let pace = if let Some(Some(SpeedMatch::Given(formula))) = &mut self.pace { Some(formula) } else { None };
        [self.speed.as_mut(), self.start.as_mut(), pace].into_iter().flatten()
    }
}

/// Reads the times that a script gives.
#[derive(Clone, Copy)]
pub(super) struct SourceClock {
    pub duration: f64,
    pub fps: f64,
}

impl SourceClock {
    pub fn seconds(self, moment: Moment, what: &str) -> Result<f64> {
        let (seconds, given) = match moment {
            Moment::Seconds(seconds) => (seconds, format!("{seconds} s")),
            Moment::Frame(frame) => (frame / self.fps, format!("frame {frame}")),
        };
        if !(0.0..=self.duration + ROUNDING).contains(&seconds) {
            let (duration, frames) = (self.duration, (self.duration * self.fps).round());
            bail!(
                "'{what}' at {given} is outside the clip, which lasts {duration:.3} s ({frames} frames at {} fps)",
                self.fps
            );
        }
        Ok(seconds.min(self.duration))
    }
}
