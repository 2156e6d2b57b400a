//! Tells which kind of motion a table describes, and keeps nesting within bounds.

use super::blend::BLEND_KEYS;
use super::machine::MACHINE_KEYS;
use super::{Builder, CLIP_KEYS};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use moonrig_core::graph::{ClipOptions, Motion};
use std::sync::Arc;

const MAX_DEPTH: usize = 16;
/// Motions and transitions in one layer.
const MAX_PARTS: usize = 10_000;

/// Where in its layer a motion stands.
#[derive(Clone)]
pub(super) struct Nest {
    pub layer: Arc<str>,
    /// The states around it, each followed by a slash.
    pub prefix: String,
    pub depth: usize,
}

impl Builder<'_> {
    /// `own_keys` are those of the layer, state or point that the same table describes.
    pub(super) fn motion(&self, arg: &Arg, own_keys: &[&str], nest: &Nest) -> LuaResult<(Motion, Options)> {
        self.count_part(arg)?;
        if nest.depth > MAX_DEPTH {
            return arg
                .refuse(format_args!("motions can nest at most {MAX_DEPTH} deep; does this table contain itself?"));
        }
        if arg.value.is_string() {
            let clip = self.clip(&arg.text()?, &ClipOptions::default(), arg)?;
            return Ok((Motion::Clip(clip), Arg { value: mlua::Value::Nil, ..arg.clone() }.options(&[])?));
        }
        let any = arg.options(&[own_keys, &["clip"], CLIP_KEYS, BLEND_KEYS, MACHINE_KEYS])?;
        any.at_most_one(&["clip", "points", "states"])?;
        let inner = Nest { depth: nest.depth + 1, ..nest.clone() };
        let (motion, kind, keys) = if let Some(clip) = any.get("clip")? {
            (Motion::Clip(self.clip(&clip.text()?, &self.clip_options(&any)?, &clip)?), "a clip", CLIP_KEYS)
        } else if any.get("blend")?.or(any.get("points")?).is_some() {
            (Motion::Blend(Arc::new(self.blend(&any, &inner)?)), "a blend space", BLEND_KEYS)
        } else if any.get("states")?.is_some() {
            (Motion::Machine(Arc::new(self.machine(&any, &inner)?)), "a state machine", MACHINE_KEYS)
        } else {
            (Motion::Empty, "a motion with no 'clip', 'blend' or 'states'", &[][..])
        };
        let entries = if arg.value.is_nil() { Vec::new() } else { arg.entries()? };
        match entries.iter().find(|(key, _)| key != "clip" && !keys.iter().chain(own_keys).any(|known| known == key)) {
            Some((key, stray)) => stray.refuse(format_args!("'{key}' does not apply to {kind}")),
            None => Ok((motion, any)),
        }
    }

    pub(super) fn count_part(&self, arg: &Arg) -> LuaResult<()> {
        self.parts.set(self.parts.get() + 1);
        if self.parts.get() > MAX_PARTS {
            arg.refuse(format_args!("a layer can have at most {MAX_PARTS} motions and transitions"))
        } else {
            Ok(())
        }
    }
}
