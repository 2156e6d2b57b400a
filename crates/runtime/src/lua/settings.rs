//! What an export needs and the scene does not hold: modifiers' tables as they were written, and where Lua's own parts lie.

use super::Script;
use super::arg::Arg;
use super::bind::{Call, CharacterRef};
use super::sandbox::{caller, location_of_function, sorted_pairs};
use crate::lua::LuaResult;
use mlua::Value;
use moonrig_core::error::SourceLocation;
use serde_json::{Value as Json, json};

/// Deeper than any modifier's table goes.
const DEEPEST: usize = 8;

#[derive(Clone)]
pub struct Declaration {
    pub(super) character: usize,
    /// The method that declared it.
    pub kind: &'static str,
    pub name: String,
    pub settings: Setting,
    pub place: SourceLocation,
}

#[derive(Clone)]
pub enum Setting {
    Plain(Json),
    Function(SourceLocation),
    List(Vec<Setting>),
    Table(Vec<(String, Setting)>),
}

/// Of one character.
pub struct Outline {
    pub modifiers: Vec<Declaration>,
    /// In words.
    pub left_out: Vec<(String, SourceLocation)>,
}

impl Declaration {
    /// Only for an export, since a crowd would pay for it.
    pub(super) fn note(call: &Call, character: usize, name: &str, table: &Arg) -> LuaResult<()> {
        if call.context.tools.keeps_declarations() {
            let settings =
                if table.value.is_nil() { Setting::Table(Vec::new()) } else { Setting::read(call, &table.value, 0)? };
            call.context.declarations.borrow_mut().push(Self {
                character,
                kind: call.name,
                name: name.into(),
                settings,
                place: caller(call.lua),
            });
        }
        Ok(())
    }
}

impl Setting {
    fn read(call: &Call, value: &Value, depth: usize) -> LuaResult<Self> {
        let arg = Arg::new(value.clone(), "");
        Ok(Self::Plain(match value {
            Value::Table(table) if depth < DEEPEST => {
                let entry = |(key, value): (Value, Value)| Ok((key.to_string()?, Self::read(call, &value, depth + 1)?));
                let entries = sorted_pairs(table)?.into_iter().map(entry).collect::<LuaResult<Vec<_>>>()?;
                let is_list = entries.len() == table.raw_len() && !entries.is_empty();
                return Ok(if is_list {
                    Self::List(entries.into_iter().map(|(_, item)| item).collect())
                } else {
                    Self::Table(entries)
                });
            }
            Value::Function(function) => {
                return Ok(Self::Function(
                    location_of_function(call.lua, function).unwrap_or_else(|| caller(call.lua)),
                ));
            }
            Value::Boolean(boolean) => json!(boolean),
            Value::Integer(integer) => json!(integer),
            Value::Number(number) => json!(number),
            Value::String(text) => json!(text.to_string_lossy()),
            _ if let Some(vector) = arg.as_vector() => json!(vector.to_array()),
            _ if let Ok(CharacterRef(index)) = CharacterRef::of(&arg) => {
                json!(*call.context.scene.borrow().characters[index].name)
            }
            _ => Json::Null,
        }))
    }

    /// A function is `{"function": place}`.
    pub fn to_json(&self, place: &dyn Fn(&SourceLocation) -> Json) -> Json {
        match self {
            Self::Plain(plain) => plain.clone(),
            Self::Function(own) => json!({"function": place(own)}),
            Self::List(items) => items.iter().map(|item| item.to_json(place)).collect(),
            Self::Table(entries) => entries.iter().map(|(key, item)| (key.clone(), item.to_json(place))).collect(),
        }
    }

    fn functions(&self) -> Vec<SourceLocation> {
        match self {
            Self::Plain(_) => Vec::new(),
            Self::Function(place) => vec![place.clone()],
            Self::List(items) => items.iter().flat_map(Self::functions).collect(),
            Self::Table(entries) => entries.iter().flat_map(|(_, item)| item.functions()).collect(),
        }
    }
}

impl Script {
    pub fn outline(&self, character: usize) -> Outline {
        let (host, scene) = (&self.context, self.scene());
        let modifiers: Vec<Declaration> =
            host.declarations.borrow().iter().filter(|own| own.character == character).cloned().collect();
        let mut left_out: Vec<_> =
            host.updates.borrow().iter().map(|(place, _)| ("mr.update".into(), place.clone())).collect();
        left_out.extend(host.tasks.borrow().places().map(|(name, place)| (format!("task '{name}'"), place.clone())));
        for handler in &host.hooks.borrow()[character].handlers {
            left_out.extend(
                location_of_function(self.sandbox.lua(), &handler.function)
                    .map(|place| (format!("a handler of '{}'", handler.event), place)),
            );
        }
        for own in &modifiers {
            left_out.extend(
                own.settings
                    .functions()
                    .into_iter()
                    .map(|place| (format!("a Lua function in modifier '{}'", own.name), place)),
            );
        }
        let script = SourceLocation {
            file: host
                .sources
                .borrow()
                .files
                .first()
                .map(|source| source.path.display().to_string())
                .unwrap_or_default(),
            line: None,
        };
        let own = &scene.characters[character];
        let others = [
            (
                own.modifiers.len() > modifiers.len(),
                "the model's own springs or constraints, which are in its VRM file",
            ),
            (own.graph.plays().next().is_some(), "the call of play, though its clip is listed"),
            (own.attachment.is_some(), "what it is attached to"),
        ];
        left_out
            .extend(others.into_iter().filter(|(applies, _)| *applies).map(|(_, what)| (what.into(), script.clone())));
        Outline { modifiers, left_out }
    }
}
