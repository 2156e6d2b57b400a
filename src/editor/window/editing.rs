//! The commands that change the user's files: dragged numbers, corrected visemes, undo and redo.

use super::dragging::Drag;
use super::player::Player;
use crate::editor::corrections::with_corrections;
use crate::editor::script::{Declarations, Edits, Literal};
use crate::save;
use moonrig_core::error::{Error, Result};
use moonrig_core::speech::Cue;
use std::path::Path;

/// What the window knows of the script's text, and has done to it. A method that changes a file returns words to announce.
#[derive(Default)]
pub struct Editing {
    pub declarations: Declarations,
    pub edits: Edits,
    pub drag: Option<Drag>,
}

impl Editing {
    pub fn drag_to(&mut self, changes: &[(Literal, f64)]) {
        if let Some((first, _)) = changes.first() {
            self.drag.get_or_insert_with(|| Drag::of(first)).set(changes);
        }
    }

    /// Shows the drag that is under way, or writes it once the pointer has let go.
    pub fn advance(&mut self, player: &mut Player, is_held: bool) -> Result<Option<String>> {
        if let Some(drag) = self.drag.take_if(|_| !is_held) {
            return Ok(drag.finish(player, &mut self.edits)?.map(|path| format!("rewrote {}", path.display())));
        }
        if let Some(drag) = &mut self.drag {
            drag.show_if_due(player);
        }
        Ok(None)
    }

    pub fn correct(&mut self, path: &Path, cues: &[Cue]) -> Result<String> {
        let unreadable = |why| Error::new(format!("can't be read: {why}")).in_file(path.display());
        let old = if moonrig_runtime::assets::is_bundled(path) {
            Vec::new()
        } else {
            save::read_or_empty(path).map_err(unreadable)?
        };
        self.edits.write(path, &old, &with_corrections(&old, path, cues)?)?;
        Ok(format!("wrote a correction to {}", path.display()))
    }

    pub fn step_back(&mut self, is_redo: bool) -> Result<Option<String>> {
        let path = if self.drag.is_none() { self.edits.step_back(is_redo)? } else { None };
        Ok(path.map(|path| format!("{} an edit of {}", if is_redo { "redid" } else { "undid" }, path.display())))
    }
}
