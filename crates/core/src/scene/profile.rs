//! Where a tick's time goes. The driver lends the clock, and nothing in a scene depends on it.

use std::time::Duration;

/// Reads a monotonic clock: the time since any fixed moment.
pub type Clock = fn() -> Duration;

/// The parts of a tick that are timed apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Updates, tasks, function values, Lua modifiers and handlers, with what they call.
    Lua,
    /// Transitions, clocks, events and movement.
    Graph,
    /// Sampling and blending clips.
    Sampling,
    /// Built-in modifiers.
    Modifiers,
    /// Ragdolls.
    Physics,
    /// Finding each joint in model space.
    LocalToModel,
    /// Input, attachments, the camera, and events that no handler takes.
    Other,
}

impl Stage {
    /// Every stage, with its name in reports.
    pub const ALL: [(&str, Self); 7] = [
        ("lua", Self::Lua),
        ("graph", Self::Graph),
        ("sampling", Self::Sampling),
        ("modifiers", Self::Modifiers),
        ("physics", Self::Physics),
        ("model_space", Self::LocalToModel),
        ("other", Self::Other),
    ];
}

/// The time spent in each stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Costs([Duration; Stage::ALL.len()]);

impl Costs {
    /// The time spent in one stage.
    pub fn of(&self, stage: Stage) -> Duration {
        self.0[stage as usize]
    }

    /// The time spent in all stages.
    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    /// Adds another's time, stage by stage.
    pub fn add(&mut self, other: &Self) {
        for (total, more) in self.0.iter_mut().zip(other.0) {
            *total += more;
        }
    }
}

/// Gives the time between laps to stages. Without a clock it does nothing.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch {
    clock: Option<Clock>,
    last_lap: Duration,
    pub(super) costs: Costs,
}

impl Stopwatch {
    pub(super) fn new(clock: Option<Clock>) -> Self {
        Self { clock, last_lap: clock.map_or(Duration::ZERO, |clock| clock()), costs: Costs::default() }
    }

    pub(super) fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// Gives the time since the last lap to a stage.
    #[inline]
    pub fn lap(&mut self, stage: Stage) {
        if let Some(time) = self.split() {
            self.costs.0[stage as usize] += time;
        }
    }

    /// Divides the time since the last lap in the proportions of `parts`, which several threads may have spent at once.
    pub(super) fn lap_as(&mut self, parts: &Costs) {
        let Some(time) = self.split() else { return };
        let total = parts.total().as_secs_f64();
        for (cost, part) in self.costs.0.iter_mut().zip(parts.0).filter(|(_, part)| !part.is_zero()) {
            *cost += time.mul_f64(part.as_secs_f64() / total);
        }
    }

    #[inline]
    fn split(&mut self) -> Option<Duration> {
        let now = self.clock?();
        Some(now.saturating_sub(std::mem::replace(&mut self.last_lap, now)))
    }
}
