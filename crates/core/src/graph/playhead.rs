//! One playback of one clip, and the events that it fires.
//!
//! Its time is unwrapped, and its events come from the interval that a tick covers. The interval includes its start and
//! excludes its end, so intervals tile and no event is lost or doubled at any tick rate.

use super::blend_stack::Inertia;
use super::clip::SyncKind;
use super::clock::{LayerClock, UpdateContext};
use super::event::TickContext;
use super::machine_instance::MachineInstance;
use super::motion::{Leaf, MotionNode};
use super::timeline::{EventPoint, EventPointKind, TIME_EPSILON};
use super::{ClipMotion, Decision, EndReason, Event, EventKind, LoopMode, WindowEdge};
use crate::expr::{Inputs, Scope};
use std::sync::Arc;

/// A tick that wraps more often than this fires only the first laps' events.
const MAX_LAPS: usize = 1000;

/// The instance of a clip.
#[derive(Clone, Debug)]
pub(super) struct Playhead {
    pub def: Arc<ClipMotion>,
    /// The playback id that its events carry.
    pub id: u64,
    /// The current time, in unwrapped playhead seconds.
    pub time: f64,
    /// The time at which the last tick started.
    pub previous_time: f64,
    /// One bit for each event window, set while it is open.
    open_windows: u64,
    /// Whether it has not moved since it started or jumped.
    just_jumped: bool,
    /// Whether it is a one-shot that has reached its end.
    pub finished: bool,
    /// Whether its end event has been emitted, after which it emits nothing more.
    pub ended: bool,
}

/// How a playhead moves in one tick.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// How far it moves, in playhead seconds. This is negative when it plays backwards.
    pub distance: f64,
    /// The length of the tick, in scene seconds.
    pub dt: f64,
    /// The weight that its events report.
    pub weight: f32,
    /// Whether it fires the events that it passes. If not, its open windows close.
    pub emits_events: bool,
}

impl Playhead {
    /// Starts a clip at its `start` time. With none, it starts at 0, or at the end if it is a one-shot of negative
    /// speed.
    pub fn enter(def: &Arc<ClipMotion>, id: u64, scope: Scope) -> Self {
        let backwards = def.range.mode == LoopMode::Once && def.speed.number(scope) < 0.0;
        let default_start = if backwards { def.range.period() } else { 0.0 };
        let start = def.start.as_ref().map_or(default_start, |start| def.range.playhead_time(start.number(scope)));
        let time = def.range.wrap(start);
        Self {
            def: def.clone(),
            id,
            time,
            previous_time: time,
            open_windows: 0,
            just_jumped: true,
            finished: false,
            ended: false,
        }
    }

    /// Continues `old` on a reloaded clip: at the same time, or at the same phase if the range has changed. An open
    /// window stays open if the new clip has one of its name, and otherwise closes.
    pub fn migrate(def: &Arc<ClipMotion>, old: &mut Self, cx: &mut TickContext) -> Self {
        let mut new = Self { def: def.clone(), open_windows: 0, ..old.clone() };
        if def.range != old.def.range {
            new.jump_to(old.phase() * def.range.period());
            // A finished one-shot that has become a loop plays again, as a new playback.
            if old.finished && def.range.repeats() {
                new.id = cx.log.next_playback_id();
                new.ended = false;
            }
        }
        for index in 0..old.def.timeline.windows.len() {
            if !old.is_open(index) {
                continue;
            }
            let (name, windows) = (&old.def.timeline.windows[index].name, &def.timeline.windows);
            let same_name = (0..windows.len()).filter(|&other| windows[other].name == *name && !new.is_open(other));
            match same_name.min_by_key(|other| other.abs_diff(index)) {
                Some(other) => new.open_windows |= 1 << other,
                None => old.set_window(index, WindowEdge::Close(EndReason::Reloaded), 0.0, 0.0, cx),
            }
        }
        old.open_windows = 0;
        old.ended = true;
        new
    }

    /// Jumps to a playhead time, with no events and no root motion. Windows catch up on the next tick.
    pub fn jump_to(&mut self, time: f64) {
        self.time = self.def.range.wrap(time);
        self.previous_time = self.time;
        self.just_jumped = true;
        self.finished = false;
    }

    /// Moves a one-shot that has just been entered, and has no `start`, to the end that it did not start at.
    pub fn start_from_other_end(&mut self) {
        if self.def.range.mode == LoopMode::Once && self.def.start.is_none() {
            self.jump_to(self.def.range.period() - self.time);
        }
    }

    /// Goes on in another clip from a playhead time, as the same playback. Its open windows close.
    pub fn cut_to(&mut self, def: &Arc<ClipMotion>, time: f64, cx: &mut TickContext) {
        if !Arc::ptr_eq(def, &self.def) {
            for window in 0..self.def.timeline.windows.len() {
                self.set_window(window, WindowEdge::Close(EndReason::Interrupted), 0.0, 0.0, cx);
            }
            self.def = def.clone();
        }
        self.jump_to(time);
    }

    /// Emits a footstep that is not on its clip's timeline.
    pub fn fire_footstep(&self, foot: Arc<str>, weight: f32, cx: &mut TickContext) {
        cx.emit(Event::name(Event::FOOTSTEP), 0.0, self.clip_event(weight, None, Some(foot)));
    }

    /// Jumps to the point that matches `leader`: as far past a sync marker of the same name if both clips have markers,
    /// and otherwise to the same phase.
    pub fn sync_to(&mut self, leader: &Playhead) {
        if (self.def.sync_kind(), leader.def.sync_kind()) != (SyncKind::Marked, SyncKind::Marked) {
            return self.jump_to(leader.phase() * self.def.range.period());
        }
        let position = leader.sync_position();
        let segment = (position + TIME_EPSILON).floor();
        let leader_marker = segment.rem_euclid(leader.def.segment_count() as f64) as usize;
        let name = &leader.def.timeline.markers[leader_marker].name;
        let marker = self.def.timeline.markers.iter().position(|marker| marker.name == *name).unwrap_or(leader_marker);
        self.jump_to(self.def.time_at_sync_position(marker as f64 + position - segment));
    }

    /// Returns its time as a count of the segments between sync markers.
    pub fn sync_position(&self) -> f64 {
        self.def.sync_position(self.time)
    }

    /// Returns how far through its lap it is, from 0 to 1.
    pub fn phase(&self) -> f64 {
        let period = self.def.range.period();
        if period > 0.0 { self.def.range.wrap(self.time) / period } else { f64::from(self.finished) }
    }

    /// Moves by one tick, and fires the events on the way. A one-shot stops at its end.
    pub fn advance(&mut self, step: Step, cx: &mut TickContext) {
        let range = self.def.range;
        self.previous_time = self.time;
        if step.distance == 0.0 {
            return;
        }
        self.time += step.distance;
        let was_finished = self.finished;
        if !range.repeats() {
            let end = if step.distance > 0.0 { range.period() } else { 0.0 };
            let arrived = (self.time - end) * step.distance.signum() >= -TIME_EPSILON;
            if arrived {
                self.time = end;
            }
            self.finished = arrived && range.mode == LoopMode::Once;
        }
        let rests_at_end = self.time == self.previous_time && (was_finished || !self.just_jumped);
        let has_events = !self.def.timeline.points.is_empty();
        if has_events && !self.ended && !rests_at_end {
            self.fire_events(step, cx);
        }
        self.just_jumped = false;
        if self.finished {
            self.end_after(self.delay_until(self.time, step), EndReason::Finished, cx);
        }
    }

    /// Closes the open windows and emits the end event, once, `delay` seconds into the tick.
    fn end_after(&mut self, delay: f64, reason: EndReason, cx: &mut TickContext) {
        for window in 0..self.def.timeline.windows.len() {
            self.set_window(window, WindowEdge::Close(reason), delay, 0.0, cx);
        }
        if !std::mem::replace(&mut self.ended, true) {
            let kind = EventKind::Ended { clip: self.def.name.clone(), playback: self.id, reason };
            cx.emit(Event::name(Event::PLAYBACK_END), delay, kind);
        }
    }

    /// Whether the last tick reached the sync marker of that name, or any marker if there is no name.
    pub fn reached_marker(&self, name: Option<&str>) -> bool {
        let range = self.def.range;
        let times_passed = |time: f64, at: f64| {
            if range.repeats() { range.lap(time - at) } else { f64::from(time + TIME_EPSILON >= at) }
        };
        let markers = self.def.timeline.markers.iter();
        markers
            .filter(|marker| name.is_none_or(|name| *marker.name == *name))
            .any(|marker| times_passed(self.previous_time, marker.at) != times_passed(self.time, marker.at))
    }

    /// Fires every event between `previous_time` and `time`, in the order passed.
    fn fire_events(&mut self, step: Step, cx: &mut TickContext) {
        if self.def.timeline.windows.is_empty() && !self.may_pass_a_point(step) {
            return;
        }
        self.reconcile_windows(step, cx);
        let def = self.def.clone();
        let range = def.range;
        let points = &def.timeline.points;
        let forward = step.distance > 0.0;
        let direction = step.distance.signum();
        // A point at a period's end belongs to the lap behind, unless playback only began there.
        let (first_lap, last_lap) = if !range.repeats() {
            (0.0, 0.0)
        } else if forward {
            (range.lap(self.previous_time) - f64::from(!self.just_jumped), range.lap(self.time))
        } else {
            (range.lap(self.previous_time), range.lap(self.time) - 1.0)
        };
        // One lap's end and the next one's start can round apart, so the delay is never allowed to decrease.
        let mut delay = 0.0_f64;
        for count in 0..=((last_lap - first_lap).abs() as usize).min(MAX_LAPS) {
            let lap_start = (first_lap + direction * count as f64) * range.period();
            for index in 0..points.len() {
                let point = &points[if forward { index } else { points.len() - 1 - index }];
                let at = lap_start + point.at;
                let is_after_start = (at - self.previous_time) * direction >= -TIME_EPSILON;
                if is_after_start && (self.finished || (self.time - at) * direction > TIME_EPSILON) {
                    delay = delay.max(self.delay_until(at, step));
                    self.fire(point, delay, step, cx);
                }
            }
        }
    }

    /// Rules out most ticks cheaply, since most pass no event. It may return true for a tick that passes none.
    fn may_pass_a_point(&self, step: Step) -> bool {
        let range = &self.def.range;
        self.def.timeline.points.iter().any(|point| {
            let gap = (point.at - range.wrap(self.previous_time)).abs();
            gap.min((gap - range.period()).abs()) <= step.distance.abs() + 1e-6
        })
    }

    /// Opens and closes the windows that a start partway in, a seek or a change of sync leader left in the wrong state.
    fn reconcile_windows(&mut self, step: Step, cx: &mut TickContext) {
        let def = self.def.clone();
        let wrapped = def.range.wrap(self.previous_time);
        let period = def.range.period();
        let is_at =
            |edge: f64| (wrapped - edge).abs() <= TIME_EPSILON || (wrapped + period - edge).abs() <= TIME_EPSILON;
        for edge in [WindowEdge::Close(EndReason::Interrupted), WindowEdge::Open] {
            for (index, window) in def.timeline.windows.iter().enumerate() {
                let on_edge = is_at(window.from) || is_at(window.to);
                // An edge that this tick is about to pass will set the window itself.
                let edge_decides = on_edge && step.emits_events && !self.just_jumped;
                let should_be_open = step.emits_events && !on_edge && window.from < wrapped && wrapped < window.to;
                if should_be_open == (edge == WindowEdge::Open) && !edge_decides {
                    self.set_window(index, edge, 0.0, step.weight, cx);
                }
            }
        }
    }

    /// Emits the event of one point that has been passed. Played backwards, a window opens at its end.
    fn fire(&mut self, point: &EventPoint, delay: f64, step: Step, cx: &mut TickContext) {
        if !step.emits_events {
            return;
        }
        let forward = step.distance > 0.0;
        let (window, opens) = match &point.kind {
            EventPointKind::Instant { name, foot } => {
                return cx.emit(name.clone(), delay, self.clip_event(step.weight, None, foot.clone()));
            }
            EventPointKind::WindowStart(window) => (*window, forward),
            EventPointKind::WindowEnd(window) => (*window, !forward),
        };
        let edge = if opens { WindowEdge::Open } else { WindowEdge::Close(EndReason::Finished) };
        self.set_window(window, edge, delay, step.weight, cx);
    }

    /// Whether any event window is open.
    pub fn has_open_windows(&self) -> bool {
        self.open_windows != 0
    }

    fn is_open(&self, window: usize) -> bool {
        self.open_windows >> window & 1 == 1
    }

    /// Opens or closes a window and emits its event, unless it is in that state already.
    fn set_window(&mut self, window: usize, edge: WindowEdge, delay: f64, weight: f32, cx: &mut TickContext) {
        if self.is_open(window) != (edge == WindowEdge::Open) {
            self.open_windows ^= 1 << window;
            cx.emit(self.def.timeline.windows[window].name.clone(), delay, self.clip_event(weight, Some(edge), None));
        }
    }

    fn clip_event(&self, weight: f32, edge: Option<WindowEdge>, foot: Option<Arc<str>>) -> EventKind {
        EventKind::Clip { clip: self.def.name.clone(), playback: self.id, weight, edge, foot, surface: None }
    }

    /// Returns the scene seconds into the tick at which the playhead reaches `time`.
    fn delay_until(&self, time: f64, step: Step) -> f64 {
        ((time - self.previous_time) / step.distance).clamp(0.0, 1.0) * step.dt
    }
}

impl MotionNode for Playhead {
    fn can_switch(&self) -> bool {
        false
    }

    fn wants_switch(&self, _: &Inputs) -> bool {
        false
    }

    fn may_inertialize(&self, _: &Inputs) -> bool {
        false
    }

    fn switch(&mut self, _: &mut TickContext) -> Inertia {
        Inertia::NONE
    }

    fn log_decisions(&self, _: &Inputs, _: bool, _: &mut Vec<Decision>) {}

    #[inline(always)]
    fn gather<'a>(&'a mut self, _: f64, scope: Scope, mut update: UpdateContext, clock: &mut LayerClock<'a>) {
        // The speed matching of an enclosing blend space overrides the clip's.
        let clip_target = self.def.speed_match.as_ref().map(|target| clock.new_speed_target(target, scope));
        update.speed_target = update.speed_target.or(clip_target);
        let speed = self.def.speed.number(scope) * update.rate;
        clock.add(self, update, speed);
    }

    #[inline(always)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        visitor(Leaf::Clip(self), weight);
    }

    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        visitor(self);
    }

    fn leader(&self) -> Option<&Playhead> {
        Some(self)
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        None
    }

    fn is_finished(&self, _: &Inputs) -> bool {
        self.finished
    }

    fn is_window_open(&self, name: &str) -> bool {
        let mut windows = self.def.timeline.windows.iter().enumerate();
        windows.any(|(index, window)| self.is_open(index) && *window.name == *name)
    }

    fn seek(&mut self, time: f64, _: Scope) {
        self.jump_to(self.def.range.playhead_time(time));
    }

    fn resync(&mut self, _: Scope) {}

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        self.end_after(0.0, reason, cx);
    }

    fn prefetch(&self) {}
}
