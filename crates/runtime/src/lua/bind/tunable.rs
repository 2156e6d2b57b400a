//! `mr.tunable`: a number with a slider. Moving the slider writes a file, and so reloads the script as a save does.

use super::Call;
use super::params::slider_in;
use crate::import::tuning;
use crate::lua::LuaResult;
use crate::lua::sandbox::caller;
use mlua::Value;
use moonrig_core::error::ErrorKind;
use moonrig_core::error::{SourceLocation, bail};
use moonrig_core::scene::Tunable;
use std::sync::Arc;

const MAX_TUNABLES: usize = 1000;

pub(super) fn tunable(call: &Call) -> LuaResult<Value> {
    let (host, name) = (call.context, call.arg(0, "the tunable's name"));
    let name = name
        .new_name()
        .and_then(|text| if tuning::is_valid_name(&text) { Ok(text) } else { name.must_be("a plain name") })?;
    let spec = slider_in(&call.table(1, "the tunable's options"))?;
    let script =
        host.sources.borrow().named(&caller(call.lua).file).map(|source| source.path.clone()).unwrap_or_default();
    let file = tuning::file_for(&script);
    let mut tunable = Tunable { name: name.into(), file, default: spec.default, range: spec.range, tuned: None };
    let known = host
        .scene
        .borrow()
        .tunables
        .iter()
        .find(|other| other.name == tunable.name && other.file == tunable.file)
        .cloned();
    match known {
        Some(known) if (known.default, known.range) == (spec.default, spec.range) => return call.give(known.value()),
        Some(_) => bail!("this file has another tunable named '{}'", tunable.name),
        None if host.scene.borrow().tunables.len() == MAX_TUNABLES => {
            bail!("a scene can have at most {MAX_TUNABLES} tunables")
        }
        None => tunable.tuned = stored(call, &tunable)?,
    }
    Arc::make_mut(&mut host.scene.borrow_mut().tunables).push(tunable.clone());
    call.give(tunable.value())
}

fn stored(call: &Call, Tunable { name, file, range: (least, most), .. }: &Tunable) -> LuaResult<Option<f64>> {
    let bytes = match call.context.read_text(file) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.in_file(file.display()).into()),
    };
    let Some((_, value, line)) = tuning::parse(&bytes, file)?.into_iter().find(|(other, ..)| **other == **name) else {
        return Ok(None);
    };
    if !(*least..=*most).contains(&value) {
        let place = SourceLocation { file: file.display().to_string(), line: Some(line) };
        call.context.warn(
            Some(place),
            format_args!("'{name}' is {value}, and is held to the script's range of {least} to {most}"),
        );
    }
    Ok(Some(value.clamp(*least, *most)))
}
