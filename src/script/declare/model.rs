//! A character's model: its file, the corrections to its rig, and how it is drawn.

use crate::error::Error;
use crate::import::files::BUNDLED_MODEL;
use crate::rig::{Corrections, Humanoid, Model, Skinning};
use crate::scene::Look;
use crate::script::arg::{Arg, Options};
use crate::script::bind::Call;
use crate::script::sandbox::unmetered;
use mlua::{Result, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// With no path, the bundled character.
pub fn open_model(call: &Call, path: Option<&Arg>, options: &Options) -> Result<Arc<Model>> {
    if let Some(built) = path.and_then(super::blueprint::built) {
        options.read("humanoid", |roles| {
            roles.refuse::<()>("in a model from mr.model, name the joints for their roles")
        })?;
        return Ok(built);
    }
    let file = path.map_or(Ok(BUNDLED_MODEL.into()), |path| resolve(call, path))?;
    let humanoid = options.get("humanoid")?;
    let mut model = path.unwrap_or(&options.whole).check(open_file(call, &file, &Corrections::default()))?;
    if let Some(humanoid) = humanoid {
        let corrections = corrections(&humanoid)?;
        humanoid.check(model.humanoid.corrected(&model.skeleton, &corrections))?;
        model = humanoid.check(open_file(call, &file, &corrections))?;
    }
    Ok(model)
}

pub(super) fn resolve(call: &Call, path: &Arg) -> Result<PathBuf> {
    Ok(call.host.resolve(call.lua, path.place().as_ref().map(|place| place.file.as_str()), &path.text()?))
}

pub(super) fn open_file(call: &Call, path: &Path, corrections: &Corrections) -> crate::Result<Arc<Model>> {
    unmetered(call.lua, || call.host.assets.borrow_mut().model(path, corrections))
}

pub(super) fn corrections(table: &Arg) -> Result<Corrections> {
    let mut corrections = Corrections::default();
    for (role, arg) in table.entries()? {
        if role == "facing" {
            corrections.quarter_turns = Some(arg.choice("facing", &[("z", 0), ("-x", 1), ("-z", 2), ("x", -1)])?);
        } else if Humanoid::all_roles().all(|known| known != role) {
            return Err(arg.blame(Error::unknown("role", &role, Humanoid::all_roles().chain(["facing"]))));
        } else if arg.value == Value::Boolean(false) {
            corrections.roles.push((role, None));
        } else {
            corrections.roles.push((role, Some(arg.text()?)));
        }
    }
    Ok(corrections)
}

pub(super) fn look(options: &Options, model: &Model) -> Result<Look> {
    const METHODS: &[(&str, Skinning)] =
        &[("rigid", Skinning::Rigid), ("linear", Skinning::Linear), ("dual_quaternion", Skinning::DualQuaternion)];
    let skinning = options.read("skinning", |method| method.choice("skinning", METHODS))?.unwrap_or_default();
    let mut look = Look { skinning, ..Look::default() };
    options.read("hide", |names| set_hidden(&mut look, model, &names.one_or_list()?, true))?;
    Ok(look)
}

/// `names` is one name or a list.
pub fn set_hidden(look: &mut Look, model: &Model, names: &[Arg], hide: bool) -> Result<()> {
    let mut hidden = look.hidden.to_vec();
    hidden.resize(model.parts.len(), false);
    for name in names {
        name.check(model.parts_named(&name.text()?))?.into_iter().for_each(|part| hidden[part] = hide);
    }
    look.hidden = hidden.into();
    Ok(())
}
