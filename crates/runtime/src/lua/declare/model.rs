//! A character's model: its file, the corrections to its rig, and how it is drawn.

use crate::assets::BUNDLED_MODEL;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::bind::Call;
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::error::Error;
use moonrig_core::rig::{Axis, Corrections, Humanoid, Model, Reference, Skinning};
use moonrig_core::scene::Look;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// With no path, the bundled character.
pub fn open_model(call: &Call, path: Option<&Arg>, options: &Options) -> LuaResult<Arc<Model>> {
    if let Some(built) = path.and_then(super::blueprint::built) {
        options.read("humanoid", |roles| {
            roles.refuse::<()>("in a model from mr.model, name the joints for their roles")
        })?;
        return Ok(built);
    }
    let file = path.map_or(Ok(BUNDLED_MODEL.into()), |path| resolve(call, path))?;
    let at = path.unwrap_or(&options.whole);
    let Some(humanoid) = options.get("humanoid")? else {
        return at.check(open_file(call, &file, &Corrections::default()));
    };
    open_file(call, &file, &corrections(&humanoid)?).or_else(|error| {
        // A file that does not open at all is not the fault of its corrections.
        at.check(open_file(call, &file, &Corrections::default()))?;
        humanoid.check(Err(error))
    })
}

pub(super) fn resolve(call: &Call, path: &Arg) -> LuaResult<PathBuf> {
    Ok(call.context.resolve(call.lua, path.place().as_ref().map(|place| place.file.as_str()), &path.text()?))
}

pub(super) fn open_file(
    call: &Call,
    path: &Path,
    corrections: &Corrections,
) -> moonrig_core::error::Result<Arc<Model>> {
    unmetered(call.lua, || call.context.assets.borrow_mut().model(path, corrections))
}

pub(super) fn corrections(table: &Arg) -> LuaResult<Corrections> {
    const KEYS: &[&str] = &["up", "facing", "floor", "center", "rest", "parents"];
    let name_or_false = |arg: &Arg| if arg.value == Value::Boolean(false) { Ok(None) } else { arg.text().map(Some) };
    let mut corrections = Corrections::default();
    for (key, arg) in table.entries()? {
        match key.as_str() {
            "up" => corrections.up = Some(arg.choice("up", &Axis::NAMED)?),
            "facing" => corrections.facing = Some(arg.choice("facing", &Axis::NAMED)?),
            "floor" => corrections.floor = Some((arg.amount()? as f32).to_bits()),
            "center" => corrections.centers = Some(arg.boolean()?),
            "rest" => corrections.reference = Some(arg.choice("rest", &Reference::NAMED)?),
            "parents" if arg.value == Value::Boolean(false) => corrections.keeps_parents = true,
            "parents" => {
                for (joint, parent) in arg.entries()? {
                    corrections.parents.push((joint, name_or_false(&parent)?));
                }
            }
            role if Humanoid::all_roles().any(|known| known == role) => {
                corrections.roles.push((key, name_or_false(&arg)?))
            }
            _ => {
                return Err(arg.blame(Error::unknown("role", &key, Humanoid::all_roles().chain(KEYS.iter().copied()))));
            }
        }
    }
    Ok(corrections)
}

pub(super) fn look(options: &Options, model: &Model) -> LuaResult<Look> {
    const METHODS: &[(&str, Skinning)] =
        &[("rigid", Skinning::Rigid), ("linear", Skinning::Linear), ("dual_quaternion", Skinning::DualQuaternion)];
    let skinning = options.read("skinning", |method| method.choice("skinning", METHODS))?.unwrap_or_default();
    let mut look = Look { skinning, ..Look::default() };
    if !model.hidden_parts.is_empty() {
        look.hidden = (0..model.parts.len()).map(|part| model.hidden_parts.contains(&part)).collect();
    }
    options.read("hide", |names| set_hidden(&mut look, model, &names.one_or_list()?, true))?;
    Ok(look)
}

/// `names` is one name or a list.
pub fn set_hidden(look: &mut Look, model: &Model, names: &[Arg], hide: bool) -> LuaResult<()> {
    let mut hidden = look.hidden.to_vec();
    hidden.resize(model.parts.len(), false);
    for name in names {
        name.check(model.parts_named(&name.text()?))?.into_iter().for_each(|part| hidden[part] = hide);
    }
    look.hidden = hidden.into();
    Ok(())
}
