//! Where a tick's time goes. Nothing in a scene depends on it.

use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Updates, tasks, function values, Lua modifiers and handlers, with what they call.
    Lua,
    /// Transitions, clocks, events and travel.
    Graph,
    Sampling,
    Modifiers,
    Physics,
    ModelSpace,
    Other,
}

impl Stage {
    pub const ALL: [(&str, Self); 7] = [
        ("lua", Self::Lua),
        ("graph", Self::Graph),
        ("sampling", Self::Sampling),
        ("modifiers", Self::Modifiers),
        ("physics", Self::Physics),
        ("model_space", Self::ModelSpace),
        ("other", Self::Other),
    ];
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Costs([Duration; Stage::ALL.len()]);

impl Costs {
    pub fn of(&self, stage: Stage) -> Duration {
        self.0[stage as usize]
    }

    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

/// One that was not started reads no clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stopwatch {
    last: Option<Instant>,
    pub costs: Costs,
}

impl Stopwatch {
    pub fn new(is_running: bool) -> Self {
        Self { last: is_running.then(Instant::now), costs: Costs::default() }
    }

    pub fn is_running(&self) -> bool {
        self.last.is_some()
    }

    /// Gives the time since the last lap to a stage.
    pub fn lap(&mut self, stage: Stage) {
        let time = self.split();
        self.costs.0[stage as usize] += time;
    }

    /// Shares it out as `parts` are, which several threads may have spent at once.
    pub fn lap_as(&mut self, parts: &Costs) {
        let (time, total) = (self.split(), parts.total().as_secs_f64());
        for (own, part) in self.costs.0.iter_mut().zip(parts.0).filter(|(_, part)| !part.is_zero()) {
            *own += time.mul_f64(part.as_secs_f64() / total);
        }
    }

    fn split(&mut self) -> Duration {
        self.last.as_mut().map_or(Duration::ZERO, |last| {
            let before = std::mem::replace(last, Instant::now());
            *last - before
        })
    }
}
