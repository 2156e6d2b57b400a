//! A clip's timeline: the range that is played, and the events, windows and sync markers along it.
//!
//! Range, reverse and ping-pong are folded into one *period*, which a playhead runs through once or repeatedly. Times
//! along it are *playhead seconds*, and one run through it is a *lap*. Times in the clip as authored are *clip
//! seconds*.

use super::{ClipEvent, ClipOptions, ClipTime, Event, LoopMode, SyncMarker};
use crate::error::{Result, bail};
use crate::math::floor;
use crate::rig::Contact;
use std::sync::Arc;

/// Times closer than this, in seconds, count as equal, since sums of ticks are not exact.
pub(super) const TIME_EPSILON: f64 = 1e-9;
/// A declared time up to this many seconds past a clip's end means its end, since people read rounded lengths.
const END_TOLERANCE: f64 = 2e-3;
/// The most event windows in a clip. A playhead keeps one bit for each.
const MAX_WINDOWS: usize = 64;

/// The part of a clip that is played, which maps between playhead seconds and clip seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayRange {
    /// The start of the range, in clip seconds.
    pub from: f64,
    /// The end of the range, in clip seconds. It is never before `from`.
    pub to: f64,
    /// What happens at the end of the range.
    pub mode: LoopMode,
    /// Whether the range is played from `to` to `from`.
    pub reverse: bool,
}

impl PlayRange {
    /// Returns the length of a lap, in playhead seconds. A ping-pong's lap goes there and back.
    pub fn period(&self) -> f64 {
        (self.to - self.from) * if self.mode == LoopMode::PingPong { 2.0 } else { 1.0 }
    }

    /// Whether a playhead wraps around. A one-shot does not, nor does a range of no length.
    pub fn repeats(&self) -> bool {
        self.mode != LoopMode::Once && self.period() > TIME_EPSILON
    }

    /// Returns how many whole laps lie before an unwrapped playhead time.
    #[inline]
    pub fn lap(&self, playhead: f64) -> f64 {
        if self.repeats() { floor((playhead + TIME_EPSILON) / self.period()) } else { 0.0 }
    }

    /// Returns how far into its lap an unwrapped playhead time lies, from 0 to the period.
    #[inline]
    pub fn wrap(&self, playhead: f64) -> f64 {
        (playhead - self.lap(playhead) * self.period()).max(0.0).min(self.period())
    }

    /// Converts a wrapped playhead time to clip seconds.
    pub fn clip_time(&self, wrapped: f64) -> f64 {
        let outward = wrapped.min(2.0 * (self.to - self.from) - wrapped);
        if self.reverse { self.to - outward } else { self.from + outward }
    }

    /// Returns the playhead time that first shows `clip_time`. A time outside the range gives one outside the period.
    pub fn playhead_time(&self, clip_time: f64) -> f64 {
        if self.reverse { self.to - clip_time } else { clip_time - self.from }
    }

    /// Returns each pass that a lap makes over a span of clip seconds, in playhead seconds and cut to the range.
    pub(super) fn passes(&self, from: f64, to: f64) -> Vec<(f64, f64)> {
        if to < self.from - TIME_EPSILON || from > self.to + TIME_EPSILON {
            return Vec::new();
        }
        let length = self.to - self.from;
        let [a, b] = [from, to].map(|time| self.playhead_time(time).clamp(0.0, length));
        let (first, last) = (a.min(b), a.max(b));
        let back = (self.period() - last, self.period() - first);
        match self.mode {
            // An instant at a turning point is passed once, and a window that touches one stays open through it.
            LoopMode::PingPong if last >= length - TIME_EPSILON => vec![(first, back.1)],
            LoopMode::PingPong if last > TIME_EPSILON => vec![(first, last), back],
            LoopMode::PingPong | LoopMode::Loop | LoopMode::Once => vec![(first, last)],
        }
    }
}

impl ClipTime {
    /// Names the option that gives a clip's range in this unit.
    pub(super) fn range_option(self) -> &'static str {
        if matches!(self, Self::Frame(_)) { "frames" } else { "range" }
    }
}

/// The length and frame rate of a clip as authored, which the times that a script gives are read against.
#[derive(Clone, Copy)]
pub(super) struct SourceTiming {
    /// The clip's length, in seconds.
    pub duration: f64,
    pub fps: f64,
}

impl SourceTiming {
    /// Converts a declared time to clip seconds. A time outside the clip is an error that names `what`.
    pub fn seconds(self, time: ClipTime, what: &str) -> Result<f64> {
        let Self { duration, fps } = self;
        let (seconds, given) = match time {
            ClipTime::Seconds(seconds) => (seconds, format!("{seconds} s")),
            ClipTime::Frame(frame) => (frame / fps, format!("frame {frame}")),
        };
        if !(0.0..=duration + END_TOLERANCE).contains(&seconds) {
            let frames = (duration * fps).round();
            bail!(
                "'{what}' at {given} is outside the clip, which lasts {duration:.3} s ({frames} frames at {fps} fps)"
            );
        }
        Ok(seconds.min(duration))
    }

    /// Returns the foot contacts that `options` declare, as they are played, or `None` if they declare none.
    pub fn declared_contacts(self, options: &ClipOptions) -> Result<Option<Vec<Contact>>> {
        let contact = |event: &ClipEvent| {
            let (down, up) = self.span(event)?;
            Ok(Contact { foot: options.played_name(&event.name), down, up: up.unwrap_or(down) })
        };
        options.contacts.as_ref().map(|contacts| contacts.iter().map(contact).collect()).transpose()
    }

    /// Returns when an event starts and, if it is a window, when it ends, in clip seconds.
    fn span(self, event: &ClipEvent) -> Result<(f64, Option<f64>)> {
        let at = self.seconds(event.at, &event.name)?;
        Ok((at, event.until.map(|until| self.seconds(until, &event.name)).transpose()?))
    }
}

/// A point on the timeline that emits an event as a playhead passes it.
#[derive(Clone, Debug)]
pub struct EventPoint {
    /// Its time within a lap, in playhead seconds.
    pub at: f64,
    /// What passing it does.
    pub kind: EventPointKind,
}

/// What lies at a point on a clip's timeline.
#[derive(Clone, Debug)]
pub enum EventPointKind {
    /// An event with no length.
    Instant {
        /// The event's name.
        name: Arc<str>,
        /// The foot that lands, if this is a footstep.
        foot: Option<Arc<str>>,
    },
    /// The start of the window with this index.
    WindowStart(usize),
    /// The end of the window with this index.
    WindowEnd(usize),
}

/// An event that lasts, such as the part of an attack that can hit.
#[derive(Clone, Debug)]
pub struct EventWindow {
    /// The event's name.
    pub name: Arc<str>,
    /// When it opens, in playhead seconds.
    pub from: f64,
    /// When it closes, in playhead seconds.
    pub to: f64,
}

/// A clip's events, windows and sync markers, resolved to playhead seconds within one lap.
#[derive(Debug, Default)]
pub struct Timeline {
    /// The instant events and both edges of every window, in order of time.
    pub points: Vec<EventPoint>,
    /// The windows that `points` refer to by index.
    pub windows: Vec<EventWindow>,
    /// The sync markers, in order of time. No two coincide.
    pub markers: Vec<SyncMarker>,
}

impl Timeline {
    /// Resolves what `options` declare, and adds a footstep and a sync marker for each foot contact unless they declare
    /// their own. The `contacts` are already mirrored, while `options` describe the clip as authored.
    pub(super) fn new(
        options: &ClipOptions,
        contacts: &[Contact],
        timing: SourceTiming,
        range: PlayRange,
    ) -> Result<Self> {
        let played_name = |name| options.played_name(name);
        let mut timeline = Self::default();
        for event in options.events.iter().flatten() {
            timeline.add_event(played_name(&event.name), timing.span(event)?, range)?;
        }
        let declares_footsteps = options.events.iter().flatten().any(|event| *event.name == *Event::FOOTSTEP);
        for Contact { foot, down, up } in contacts.iter().cloned() {
            // Played backwards, a foot lands where it used to lift.
            let landing = if range.reverse { up } else { down };
            let Some(&(at, _)) = range.passes(landing, landing).first() else { continue };
            if !declares_footsteps {
                let kind = EventPointKind::Instant { name: Event::FOOTSTEP.into(), foot: Some(foot.clone()) };
                timeline.points.push(EventPoint { at, kind });
            }
            if options.markers.is_none() {
                timeline.markers.push(SyncMarker { name: foot, at });
            }
        }
        for marker in options.markers.iter().flatten() {
            let clip_time = timing.seconds(marker.at, &marker.name)?;
            for (at, _) in range.passes(clip_time, clip_time) {
                timeline.markers.push(SyncMarker { name: played_name(&marker.name), at });
            }
        }
        timeline.sort(range);
        Ok(timeline)
    }

    fn add_event(&mut self, name: Arc<str>, (at, until): (f64, Option<f64>), range: PlayRange) -> Result<()> {
        if until.is_some_and(|until| until <= at) {
            bail!("window '{name}' must end after it starts");
        }
        for (from, to) in range.passes(at, until.unwrap_or(at)) {
            if until.is_none() {
                let kind = EventPointKind::Instant { name: name.clone(), foot: None };
                self.points.push(EventPoint { at: from, kind });
            } else if self.windows.len() == MAX_WINDOWS {
                bail!("a clip can have at most {MAX_WINDOWS} windows");
            } else if to > from {
                let window = self.windows.len();
                self.points.push(EventPoint { at: from, kind: EventPointKind::WindowStart(window) });
                self.points.push(EventPoint { at: to, kind: EventPointKind::WindowEnd(window) });
                self.windows.push(EventWindow { name: name.clone(), from, to });
            }
        }
        Ok(())
    }

    fn sort(&mut self, range: PlayRange) {
        // Where windows meet, one closes before the next opens.
        let opens = |point: &EventPoint| !matches!(point.kind, EventPointKind::WindowEnd(_));
        self.points.sort_by(|a, b| a.at.total_cmp(&b.at).then(opens(a).cmp(&opens(b))));
        if range.mode != LoopMode::Once {
            for marker in &mut self.markers {
                marker.at = range.wrap(marker.at);
            }
        }
        self.markers.sort_by(|a, b| a.at.total_cmp(&b.at));
        self.markers.dedup_by(|a, b| a.at - b.at < 1000.0 * TIME_EPSILON);
    }

    /// Lists the name of the event at each point.
    pub(super) fn event_names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.points.iter().map(|point| match &point.kind {
            EventPointKind::Instant { name, .. } => name,
            EventPointKind::WindowStart(window) | EventPointKind::WindowEnd(window) => &self.windows[*window].name,
        })
    }
}
