//! `mr.sheet`: a spreadsheet of lines, which are said by their ids.

use super::sound::SoundRef;
use super::{Binding, Call, Class, pack};
use crate::assets::{kinds, language_code};
use crate::import::sheet::{self, Row, Sheet};
use crate::lua::LuaResult;
use crate::lua::options::options;
use crate::lua::sandbox::unmetered;
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::error::Error;
use std::rc::Rc;

options! {
    /// The options of `mr.sheet`.
    SHEET as "SheetOptions" {
        /// The BCP 47 code of the column to say, whose recordings lie in a folder of that name.
        language: Name, or "the column `text`";
    }
}

/// What `mr.sheet` returns.
#[derive(Clone)]
pub struct SheetRef(Rc<Sheet>);

pub(super) fn sheet(call: &Call) -> LuaResult<Value> {
    let context = call.context;
    let path = context.resolve(call.lua, None, &call.arg(0, "the sheet's path").text()?);
    let options = call.table(1, "the options").options(SHEET.table)?;
    let language = options.read(SHEET.language, |code| code.check(language_code(&code.text()?)))?;
    let language = context.host.tools.language().or(language);
    let bytes = context.read_text_as(&kinds::SHEET, &path).map_err(|error| error.context(path.display()))?;
    let sheet = unmetered(call.lua, || sheet::read(&bytes, &path, language.as_ref(), &context.host.files))?;
    for fault in &sheet.faults {
        context.warn(None, fault);
    }
    let sheet = Rc::new(sheet);
    context.sheets.borrow_mut().insert((path, language), sheet.clone());
    call.give(SheetRef(sheet))
}

/// Finds the row that the first argument names.
fn row(call: &Call) -> LuaResult<Row> {
    let (SheetRef(sheet), id) = (call.this()?, call.arg(1, "the line's id"));
    let name = if id.value.is_integer() { id.value.to_string()? } else { id.text()? };
    let row = id.check(sheet.rows.get(&name).ok_or_else(|| Error::unknown("line", &name, sheet.rows.keys())))?;
    // A recording in any format may arrive later.
    for path in row.possible_recordings() {
        let mut assets = call.context.assets.borrow_mut();
        assets.watch_for(&path);
        assets.watch_for_good(&path);
    }
    Ok(row.clone())
}

fn say(call: &Call) -> LuaResult<Value> {
    let row = row(call)?;
    let speaker = row.speaker_among(call.context.scene().characters.keys()).map_err(Error::flattened)?;
    SoundRef::of(call, row.source)?.say(call, speaker, 2)
}

impl Class for SheetRef {
    const NAME: &str = "sheet";
    const FIELDS: &[&str] = &["ids"];
    const METHODS: &[&[Binding]] =
        &[&[("line", |call| call.give(SoundRef::of(call, row(call)?.source)?)), ("say", say)]];

    fn field(&self, lua: &Lua, _: &str) -> LuaResult<Value> {
        pack(lua, self.0.rows.keys().map(String::as_str).collect::<Vec<_>>())
    }
}

impl UserData for SheetRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
