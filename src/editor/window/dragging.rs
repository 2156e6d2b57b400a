//! A drag of numbers in the script. The scene shows each value from memory, and the file is written once, at the end.

use super::player::Player;
use crate::editor::script::{Edits, Literal};
use moonrig_core::error::{Error, Result};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The least time between two loads of a drag.
const PACE: Duration = Duration::from_millis(50);

/// The drag that is under way.
pub struct Drag {
    path: PathBuf,
    /// The file's bytes as the drag began.
    base: Arc<[u8]>,
    /// The latest bytes that loaded.
    good: Arc<[u8]>,
    /// Later bytes, which have not been tried yet.
    untried: Option<Arc<[u8]>>,
    /// The same with each number stopped at zero, for an option that takes no other sign.
    stopped_at_zero: Option<Arc<[u8]>>,
    /// Why the latest bytes that were tried did not load.
    pub refusal: Option<Error>,
    next_try: Instant,
    is_cancelled: bool,
}

impl Drag {
    /// Starts a drag of literals in the file that `literal` is in.
    pub fn of(literal: &Literal) -> Self {
        let (path, base) = (literal.file.path.clone(), literal.file.bytes.clone());
        Self {
            path,
            good: base.clone(),
            base,
            untried: None,
            stopped_at_zero: None,
            refusal: None,
            next_try: Instant::now(),
            is_cancelled: false,
        }
    }

    /// Takes new values for the literals that are being dragged.
    pub fn set(&mut self, changes: &[(Literal, f64)]) {
        if !self.is_cancelled && changes.first().is_some_and(|(literal, _)| literal.file.path == self.path) {
            self.untried = Literal::rewrite(changes).map(Arc::from).filter(|bytes| *bytes != self.good);
            let stopped = |(literal, value): &(Literal, f64)| {
                (literal.clone(), if literal.value >= 0.0 { value.max(0.0) } else { *value })
            };
            self.stopped_at_zero = Literal::rewrite(&Vec::from_iter(changes.iter().map(stopped))).map(Arc::from);
            self.refusal.take_if(|_| self.untried.is_none());
        }
    }

    /// Gives up the drag, so that its end changes nothing.
    pub fn cancel(&mut self) {
        (self.untried, self.refusal, self.is_cancelled) = (Some(self.base.clone()), None, true);
    }

    /// Shows the latest values, but leaves at least half of the time to the frames.
    pub fn show_if_due(&mut self, player: &mut Player) {
        let began = Instant::now();
        if began >= self.next_try {
            self.show(player);
            self.next_try = Instant::now() + PACE.max(began.elapsed());
        }
    }

    fn show(&mut self, player: &mut Player) {
        let Some(bytes) = self.untried.take() else { return };
        self.refusal = player.load_draft(Some(player.session.newest().texts().with(&self.path, bytes.clone()))).err();
        if self.refusal.is_none() {
            self.good = bytes;
        } else if let Some(stopped) = self.stopped_at_zero.take().filter(|stopped| *stopped != bytes) {
            self.untried = Some(stopped);
            self.show(player);
        }
    }

    /// Writes the last values that loaded. Returns the file if it was changed.
    pub fn finish(mut self, player: &mut Player, edits: &mut Edits) -> Result<Option<PathBuf>> {
        self.show(player);
        if self.good == self.base || self.is_cancelled {
            player.end_draft();
            return self.refusal.map_or(Ok(None), Err);
        }
        match edits.write(&self.path, &self.base, &self.good) {
            Ok(()) => player.end_draft(),
            Err(error) => {
                // The files may hold a fault by now, which their own reload reports.
                player.load_draft(Some(player.session.newest().texts().with(&self.path, self.base))).ok();
                player.end_draft();
                return Err(error);
            }
        }
        Ok(Some(self.path))
    }
}
