//! Makes failing input short: first fewer gestures, then less time between their moves.

use super::random::Performance;
use std::collections::BTreeSet;

/// Runs that one failure may cost.
const MAX_TRIALS: usize = 400;

struct Shrinker<F> {
    best: Performance,
    fails: F,
    trials_left: usize,
}

pub fn shrink(failing: Performance, fails: impl Fn(&Performance) -> bool) -> Performance {
    let mut shrinker = Shrinker { best: failing, fails, trials_left: MAX_TRIALS };
    // Each kind of cut can make way for the other.
    while shrinker.drop_gestures() | shrinker.close_gaps() {}
    shrinker.best
}

impl<F: Fn(&Performance) -> bool> Shrinker<F> {
    /// Keeps the change if the test still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut Performance)) -> bool {
        let Some(left) = self.trials_left.checked_sub(1) else { return false };
        let mut changed = self.best.clone();
        change(&mut changed);
        let still_fails = (self.fails)(&changed);
        self.trials_left = left;
        if still_fails {
            self.best = changed;
        }
        still_fails
    }

    /// All at once, then halves, quarters and so on, the latest first.
    fn drop_gestures(&mut self) -> bool {
        let (before, mut size) = (self.best.moves.len(), self.best.moves.len() / 2);
        while size > 0 {
            let mut seen = BTreeSet::new();
            let gestures: Vec<usize> =
                self.best.moves.iter().map(|own| own.gesture).filter(|own| seen.insert(*own)).collect();
            for dropped in gestures.rchunks(size) {
                let dropped = BTreeSet::from_iter(dropped);
                self.attempt(|own| own.moves.retain(|own| !dropped.contains(&own.gesture)));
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
                |own: &Performance| own.moves[index].tick - index.checked_sub(1).map_or(0, |last| own.moves[last].tick);
            let mut cut = gap(&self.best);
            while cut > 0 {
                has_changed |= self.attempt(|own| own.moves[index..].iter_mut().for_each(|own| own.tick -= cut));
                cut = (cut / 2).min(gap(&self.best));
            }
        }
        has_changed
    }
}
