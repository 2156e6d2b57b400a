//! Seeded random input, as a restless player gives it: taps, holds and mashing, with rests between. Input that fails a
//! test is then shrunk: first to fewer gestures, then to less time between them.

use super::Recording;
use crate::testkit::RandomInput;
use fastrand::Rng;
use moonrig_core::scene::{Axis, Input, Key};
use std::collections::BTreeSet;

/// The shortest and longest tap of a key, in seconds.
const TAP: (f64, f64) = (0.001, 0.12);
/// The shortest and longest hold of a key, in seconds.
const HOLD: (f64, f64) = (0.15, 3.0);
/// The shortest and longest gap between mashed presses, in seconds.
const BETWEEN_MASHES: (f64, f64) = (0.02, 0.2);
/// The range of a control's typical rest in one run, in seconds. It is wide, so that some runs are frantic and others
/// leave time for things to finish.
const REST: (f64, f64) = (0.15, 8.0);
/// The most runs that are spent on shrinking one failure.
const MAX_SHRINK_RUNS: usize = 400;

/// One run's input. Every key is up and every stick is centred by its last tick.
#[derive(Clone)]
pub struct RandomRun {
    rate: f64,
    seed: u64,
    ticks: u64,
    /// The inputs, in order of time.
    pub moves: Vec<TimedInput>,
}

#[derive(Clone)]
pub struct TimedInput {
    pub tick: u64,
    /// The number that a press shares with its release. Shrinking keeps or drops them together.
    pub gesture: usize,
    pub input: Input,
}

impl RandomRun {
    /// Generates the input of one run. `seed` is that of `math.random`, which otherwise differs from run to run.
    pub fn random(wanted: &RandomInput, run: u64, rate: f64, seed: Option<u64>) -> Self {
        let mut rng =
            Rng::with_seed(Rng::with_seed(wanted.seed).u64(..) ^ Rng::with_seed(!run).u64(..).rotate_left(32));
        let ticks = ((wanted.seconds * rate).round() as u64).max(1);
        let mut random_run = Self { rate, seed: seed.unwrap_or(rng.u32(..).into()), ticks, moves: Vec::new() };
        for key in &wanted.keys {
            random_run.add_key_presses(*key, &mut rng);
        }
        for axis in &wanted.axes {
            random_run.add_axis_moves(*axis, &mut rng);
        }
        random_run.moves.sort_by_key(|timed| timed.tick);
        random_run
    }

    pub fn recording(&self) -> Recording {
        let mut recording = Recording::new(self.rate, self.seed);
        recording.ticks = self.ticks;
        recording.inputs = self.moves.iter().map(|timed| (timed.tick, timed.input.clone())).collect();
        recording
    }

    fn add_key_presses(&mut self, key: Key, rng: &mut Rng) {
        let rest = spread(REST, rng);
        let mut time = rest * rng.f64();
        while self.is_within(time) {
            let (presses, length) = [(1, TAP), (1, HOLD), (rng.u32(2..=10), TAP)][rng.u32(..3) as usize];
            for _ in 0..presses {
                let end = time + spread(length, rng);
                self.add([(time, Input::Key { key, down: true }), (end, Input::Key { key, down: false })]);
                time = end + spread(BETWEEN_MASHES, rng);
            }
            time += 2.0 * rest * rng.f64();
        }
    }

    /// Adds flicks and pushes of a stick, half of them to the stop, that may swing straight to another value.
    fn add_axis_moves(&mut self, axis: Axis, rng: &mut Rng) {
        let rest = spread(REST, rng);
        let mut time = rest * rng.f64();
        while self.is_within(time) {
            let size = if rng.bool() { 1.0 } else { f64::from(rng.u32(1..100)) / 100.0 };
            let value = if axis.name().ends_with("trigger") || rng.bool() { size } else { -size };
            let end = time + spread(if rng.bool() { BETWEEN_MASHES } else { HOLD }, rng);
            self.add([(time, Input::Axis { axis, value }), (end, Input::Axis { axis, value: 0.0 })]);
            time = end + if rng.bool() { 0.0 } else { 2.0 * rest * rng.f64() };
        }
    }

    fn is_within(&self, time: f64) -> bool {
        time * self.rate < self.ticks as f64
    }

    fn add(&mut self, gesture: [(f64, Input); 2]) {
        if self.is_within(gesture[0].0) {
            let number = self.moves.len() / 2;
            let tick = |time: f64| ((time * self.rate) as u64).min(self.ticks - 1);
            self.moves.extend(gesture.map(|(time, input)| TimedInput { tick: tick(time), gesture: number, input }));
        }
    }
}

/// Draws a time from a range. Short times are the likelier.
fn spread((least, most): (f64, f64), rng: &mut Rng) -> f64 {
    let fraction = rng.f64();
    least + (most - least) * fraction * fraction
}

struct Shrinker<F> {
    best: RandomRun,
    fails: F,
    runs_left: usize,
}

/// Makes failing input as short as it can be while `fails` holds.
pub fn shrink(failing: RandomRun, fails: impl Fn(&RandomRun) -> bool) -> RandomRun {
    let mut shrinker = Shrinker { best: failing, fails, runs_left: MAX_SHRINK_RUNS };
    // Each kind of cut can make way for the other.
    while shrinker.drop_gestures() | shrinker.close_gaps() {}
    shrinker.best
}

impl<F: Fn(&RandomRun) -> bool> Shrinker<F> {
    /// Keeps the change if the test still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut RandomRun)) -> bool {
        let Some(left) = self.runs_left.checked_sub(1) else { return false };
        let mut changed = self.best.clone();
        change(&mut changed);
        let still_fails = (self.fails)(&changed);
        self.runs_left = left;
        if still_fails {
            self.best = changed;
        }
        still_fails
    }

    /// Tries dropping gestures: all at once, then halves, quarters and so on, the latest first. Returns true if any
    /// went.
    fn drop_gestures(&mut self) -> bool {
        let before = self.best.moves.len();
        let mut size = self.best.moves.len() / 2;
        while size > 0 {
            let mut seen = BTreeSet::new();
            let gestures: Vec<usize> =
                self.best.moves.iter().map(|timed| timed.gesture).filter(|gesture| seen.insert(*gesture)).collect();
            for dropped in gestures.rchunks(size) {
                let dropped = BTreeSet::from_iter(dropped);
                self.attempt(|run| run.moves.retain(|timed| !dropped.contains(&timed.gesture)));
            }
            size = size.min(self.best.moves.len() / 2 + 1) / 2;
        }
        self.best.moves.len() < before
    }

    /// Brings each move, with all that follow it, nearer to the one before.
    fn close_gaps(&mut self) -> bool {
        let mut has_changed = false;
        for index in 0..self.best.moves.len() {
            let gap =
                |run: &RandomRun| run.moves[index].tick - index.checked_sub(1).map_or(0, |last| run.moves[last].tick);
            let mut cut = gap(&self.best);
            while cut > 0 {
                has_changed |= self.attempt(|run| {
                    for timed in &mut run.moves[index..] {
                        timed.tick -= cut;
                    }
                });
                cut = (cut / 2).min(gap(&self.best));
            }
        }
        has_changed
    }
}
