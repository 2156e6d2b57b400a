//! What the user has selected, by name so that it outlives a reload.

use moonrig_core::scene::{Character, Scene};
use moonrig_runtime::lua::Subject;
use std::sync::Arc;

#[derive(Default)]
pub struct Selection {
    /// With none, the first character is selected.
    character: Option<Arc<str>>,
    /// A joint of that character.
    pub joint: Option<String>,
    /// The index of a piece of ground. The character stays selected for the panels that need one.
    pub piece: Option<usize>,
}

impl Selection {
    pub fn of_character(name: Arc<str>) -> Self {
        Self { character: Some(name), ..Self::default() }
    }

    pub fn index(&self, scene: &Scene) -> usize {
        self.character.as_ref().and_then(|name| scene.characters.get_index_of(name)).unwrap_or(0)
    }

    pub fn character<'a>(&self, scene: &'a Scene) -> Option<&'a Character> {
        scene.characters.get_index(self.index(scene)).map(|(_, character)| character)
    }

    /// What the Script tab and the gizmos are about.
    pub fn subject(&self, scene: &Scene) -> Subject {
        match (self.piece.filter(|piece| *piece < scene.ground.pieces.len()), self.character(scene)) {
            (Some(piece), _) => Subject::Piece(piece),
            (None, Some(character)) => Subject::Character(character.name.clone()),
            (None, None) => Subject::Scene,
        }
    }
}
