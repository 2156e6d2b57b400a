//! Typed handles to characters, parameters and layers.
//!
//! A handle stands for a name, so it survives a reload that reorders things. Beside the name it keeps the index at which that
//! was last found, which makes each use a comparison and no search.

use indexmap::IndexMap;
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::Scene;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Tells the scenes of one process apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SceneId(u64);

impl Default for SceneId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A position in one of the lists of a scene's [`Handles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key {
    scene: SceneId,
    position: usize,
}

/// A handle to a character, from [`Scene::character_id`](super::Scene::character_id). It is for that scene alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CharacterId(Key);

/// A handle to one character's parameter or trigger, from [`Scene::param_id`](super::Scene::param_id).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParamId(Key);

/// A handle to one character's layer, from [`Scene::layer_id`](super::Scene::layer_id).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(Key);

/// What names a character: a [`CharacterId`], or a reference to its name.
pub trait CharacterKey {
    #[doc(hidden)]
    fn index_in(&self, handles: &Handles, scene: &Scene) -> Result<usize>;
}

impl<S: AsRef<str> + ?Sized> CharacterKey for &S {
    fn index_in(&self, _: &Handles, scene: &Scene) -> Result<usize> {
        scene.find((**self).as_ref())
    }
}

impl CharacterKey for CharacterId {
    fn index_in(&self, handles: &Handles, scene: &Scene) -> Result<usize> {
        let (name, last_index) = handles.look_up(&handles.characters, self.0)?;
        if scene.characters.get_index(last_index.get()).is_none_or(|(found, _)| found != name) {
            last_index.set(scene.find(name)?);
        }
        Ok(last_index.get())
    }
}

/// The names that one scene's handles stand for, each with its last index.
#[derive(Default)]
pub struct Handles {
    pub(super) scene: SceneId,
    characters: IndexMap<Arc<str>, Cell<usize>>,
    params: IndexMap<(CharacterId, Arc<str>), Cell<usize>>,
    layers: IndexMap<(CharacterId, Arc<str>), ()>,
}

impl Handles {
    pub(super) fn character(&mut self, scene: &Scene, name: &str) -> Result<CharacterId> {
        Ok(self.character_at(scene, scene.find(name)?))
    }

    fn character_at(&mut self, scene: &Scene, index: usize) -> CharacterId {
        CharacterId(Key {
            scene: self.scene,
            position: self.characters.insert_full(scene.characters[index].name.clone(), Cell::new(index)).0,
        })
    }

    pub(super) fn param(&mut self, scene: &Scene, character: usize, name: &str) -> Result<ParamId> {
        let params = &scene.characters[character].params;
        let index = params.find(name)?;
        let key = (self.character_at(scene, character), params.defs()[index].name.clone());
        Ok(ParamId(Key { scene: self.scene, position: self.params.insert_full(key, Cell::new(index)).0 }))
    }

    pub(super) fn layer(&mut self, scene: &Scene, character: usize, name: &str) -> Result<LayerId> {
        scene.characters[character].graph.find_layer(name)?;
        let key = (self.character_at(scene, character), name.into());
        Ok(LayerId(Key { scene: self.scene, position: self.layers.insert_full(key, ()).0 }))
    }

    /// The indices of a parameter's character and of the parameter.
    pub(super) fn find_param(&self, scene: &Scene, id: ParamId) -> Result<(usize, usize)> {
        let ((character, name), last_index) = self.look_up(&self.params, id.0)?;
        let character = character.index_in(self, scene)?;
        let params = &scene.characters[character].params;
        if params.defs().get(last_index.get()).is_none_or(|def| def.name != *name) {
            last_index.set(params.find(name)?);
        }
        Ok((character, last_index.get()))
    }

    /// The index of a layer's character, and the layer's name.
    pub(super) fn find_layer(&self, scene: &Scene, id: LayerId) -> Result<(usize, &str)> {
        let ((character, name), ()) = self.look_up(&self.layers, id.0)?;
        Ok((character.index_in(self, scene)?, name))
    }

    fn look_up<'a, K, V>(&self, list: &'a IndexMap<K, V>, key: Key) -> Result<(&'a K, &'a V)> {
        let entry = if key.scene == self.scene { list.get_index(key.position) } else { None };
        entry.ok_or_else(|| Error::new("the handle belongs to another scene"))
    }
}
