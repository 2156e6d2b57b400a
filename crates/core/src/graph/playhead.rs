//! One playback of one clip. Its time is unwrapped, and its events come from the interval that a tick covers: the
//! departure is included and the arrival left out, so intervals tile and nothing is lost or doubled at any rate.

use super::axis::SLACK;
use super::cues::{Point, PointKind};
use super::{ClipMotion, Context, Edge, Event, EventKind, Mode, Reason};
use crate::expr::Scope;
use std::sync::Arc;

/// A tick that wraps more often than this reports only the first laps' events.
const MAX_LAPS: usize = 1000;

#[derive(Clone, Debug)]
pub(super) struct Playhead {
    pub def: Arc<ClipMotion>,
    pub id: u64,
    /// Playhead seconds.
    pub time: f64,
    /// Where the last tick started.
    pub previous: f64,
    /// One bit for each open window.
    pub open: u64,
    /// It has not moved since it was placed.
    pub fresh: bool,
    /// A one-shot that has reached its end.
    pub finished: bool,
    /// Its end has been reported, and it reports nothing more.
    pub ended: bool,
}

/// One tick of a playhead.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// Playhead seconds.
    pub distance: f64,
    /// Scene seconds.
    pub dt: f64,
    pub weight: f32,
    pub audible: bool,
}

impl Playhead {
    pub fn enter(def: &Arc<ClipMotion>, id: u64, scope: Scope) -> Self {
        let backwards = def.axis.mode == Mode::Once && def.speed.number(scope) < 0.0;
        let unless_told = if backwards { def.axis.period() } else { 0.0 };
        let time = def.start.as_ref().map_or(unless_told, |start| def.axis.playhead_time(start.number(scope)));
        let mut playhead =
            Self { def: def.clone(), id, time, previous: time, open: 0, fresh: true, finished: false, ended: false };
        playhead.seek(time);
        playhead
    }

    /// Jumps, with no events and no travel. Windows catch up on the next tick.
    pub fn seek(&mut self, time: f64) {
        self.time = self.def.axis.wrap(time);
        (self.previous, self.fresh, self.finished) = (self.time, true, false);
    }

    pub fn phase(&self) -> f64 {
        let period = self.def.axis.period();
        if period > 0.0 { self.def.axis.wrap(self.time) / period } else { f64::from(self.finished) }
    }

    pub fn advance(&mut self, step: Step, cx: &mut Context) {
        let axis = self.def.axis;
        self.previous = self.time;
        if step.distance == 0.0 {
            return;
        }
        self.time += step.distance;
        let was_finished = self.finished;
        if !axis.repeats() {
            let end = if step.distance > 0.0 { axis.period() } else { 0.0 };
            let arrived = (self.time - end) * step.distance.signum() >= -SLACK;
            self.time = if arrived { end } else { self.time };
            self.finished = arrived && axis.mode == Mode::Once;
        }
        let is_parked = self.time == self.previous && (was_finished || !self.fresh);
        let has_cues = !self.def.cues.points.is_empty();
        if has_cues && !self.ended && !is_parked {
            self.report(step, cx);
        }
        self.fresh = false;
        if self.finished {
            self.end(Reason::Finished, self.delay(self.time, step), cx);
        }
    }

    /// Closes the open windows and reports the end, once.
    pub fn end(&mut self, reason: Reason, delay: f64, cx: &mut Context) {
        for window in 0..self.def.cues.windows.len() {
            self.set_window(window, Edge::Close(reason), delay, 0.0, cx);
        }
        if !std::mem::replace(&mut self.ended, true) {
            cx.emit(
                Event::name(Event::PLAYBACK_END),
                delay,
                EventKind::Ended { clip: self.def.name.clone(), playback: self.id, reason },
            );
        }
    }

    pub fn is_open(&self, name: &str) -> bool {
        self.def
            .cues
            .windows
            .iter()
            .enumerate()
            .any(|(index, window)| self.open >> index & 1 == 1 && *window.name == *name)
    }

    /// Whether the last tick reached a marker: the one named, or any.
    pub fn reached_marker(&self, name: Option<&str>) -> bool {
        let axis = self.def.axis;
        let count =
            |time: f64, at: f64| if axis.repeats() { axis.lap(time - at) } else { f64::from(time + SLACK >= at) };
        let mut markers = self.def.cues.markers.iter().filter(|marker| name.is_none_or(|name| *marker.name == *name));
        markers.any(|marker| count(self.previous, marker.at) != count(self.time, marker.at))
    }

    fn report(&mut self, step: Step, cx: &mut Context) {
        if self.def.cues.windows.is_empty() && !self.is_near_a_point(step) {
            return;
        }
        self.reconcile_windows(step, cx);
        let (def, forward) = (self.def.clone(), step.distance > 0.0);
        let (axis, points) = (def.axis, &def.cues.points);
        let direction = step.distance.signum();
        // A point at a period's end belongs to the lap behind, unless playback only began there.
        let (first_lap, last_lap) = match (axis.repeats(), forward) {
            (false, _) => (0.0, 0.0),
            (true, true) => (axis.lap(self.previous) - f64::from(!self.fresh), axis.lap(self.time)),
            (true, false) => (axis.lap(self.previous), axis.lap(self.time) - 1.0),
        };
        // One lap's end and the next one's start can round apart, which must not reorder them.
        let mut delay = 0.0_f64;
        for count in 0..=((last_lap - first_lap).abs() as usize).min(MAX_LAPS) {
            let lap_start = (first_lap + direction * count as f64) * axis.period();
            for index in 0..points.len() {
                let point = &points[if forward { index } else { points.len() - 1 - index }];
                let at = lap_start + point.at;
                let departed = (at - self.previous) * direction >= -SLACK;
                if departed && (self.finished || (self.time - at) * direction > SLACK) {
                    delay = delay.max(self.delay(at, step));
                    self.pass(point, delay, step, cx);
                }
            }
        }
    }

    /// A quick look, which may say yes in vain. Most ticks pass nothing.
    fn is_near_a_point(&self, step: Step) -> bool {
        let (axis, points) = (&self.def.axis, &self.def.cues.points);
        let is_near = |within: f64, point: &Point| {
            let gap = (point.at - within).abs();
            gap.min((gap - axis.period()).abs()) <= step.distance.abs() + 1e-6
        };
        points.iter().any(|point| is_near(axis.wrap(self.previous), point))
    }

    /// Opens and closes what a start partway in, a seek or a change of leader left in the wrong state.
    fn reconcile_windows(&mut self, step: Step, cx: &mut Context) {
        let (def, fresh) = (self.def.clone(), self.fresh);
        let (within, period) = (def.axis.wrap(self.previous), def.axis.period());
        let is_at = |edge: f64| (within - edge).abs() <= SLACK || (within + period - edge).abs() <= SLACK;
        for edge in [Edge::Close(Reason::Interrupted), Edge::Open] {
            for (index, window) in def.cues.windows.iter().enumerate() {
                // On an edge, passing the edge decides.
                let on_edge = is_at(window.from) || is_at(window.to);
                let inside = step.audible && !on_edge && window.from < within && within < window.to;
                if inside == (edge == Edge::Open) && !(on_edge && step.audible && !fresh) {
                    self.set_window(index, edge, 0.0, step.weight, cx);
                }
            }
        }
    }

    fn pass(&mut self, point: &Point, delay: f64, step: Step, cx: &mut Context) {
        match (&point.kind, step.distance > 0.0) {
            _ if !step.audible => {}
            (PointKind::Instant { name, foot }, _) => {
                cx.emit(name.clone(), delay, self.cue(step.weight, None, foot.clone()))
            }
            (PointKind::Start(window), true) | (PointKind::End(window), false) => {
                self.set_window(*window, Edge::Open, delay, step.weight, cx);
            }
            (PointKind::Start(window) | PointKind::End(window), _) => {
                self.set_window(*window, Edge::Close(Reason::Finished), delay, step.weight, cx);
            }
        }
    }

    pub fn set_window(&mut self, window: usize, edge: Edge, delay: f64, weight: f32, cx: &mut Context) {
        if (self.open >> window & 1 == 1) != (edge == Edge::Open) {
            self.open ^= 1 << window;
            cx.emit(self.def.cues.windows[window].name.clone(), delay, self.cue(weight, Some(edge), None));
        }
    }

    fn cue(&self, weight: f32, edge: Option<Edge>, foot: Option<Arc<str>>) -> EventKind {
        EventKind::Clip { clip: self.def.name.clone(), playback: self.id, weight, edge, foot, surface: None }
    }

    /// Seconds into the tick at which the playhead is at `time`.
    fn delay(&self, time: f64, step: Step) -> f64 {
        ((time - self.previous) / step.distance).clamp(0.0, 1.0) * step.dt
    }
}
