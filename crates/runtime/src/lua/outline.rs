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

/// A modifier's table, as the script wrote it.
#[derive(Clone)]
pub struct Declaration {
    pub(super) character: usize,
    /// The method that declared it.
    pub kind: &'static str,
    /// The modifier's name.
    pub name: String,
    /// Its table.
    pub settings: Setting,
    /// The line that declared it.
    pub location: SourceLocation,
}

/// A value in a modifier's table.
#[derive(Clone)]
pub enum Setting {
    Plain(Json),
    Function(SourceLocation),
    List(Vec<Setting>),
    Table(Vec<(String, Setting)>),
}

/// What an export of one character needs from its script.
pub struct Outline {
    /// Its modifiers, in the order declared.
    pub modifiers: Vec<Declaration>,
    /// What an export can't hold, each in words and with its line.
    pub left_out: Vec<(String, SourceLocation)>,
}

impl Declaration {
    /// Keeps a modifier's table, but only for an export, since a crowd would pay for it.
    pub(super) fn note(call: &Call, character: usize, name: &str, table: &Arg) -> LuaResult<()> {
        if call.context.host.tools.keeps_declarations() {
            let settings =
                if table.value.is_nil() { Setting::Table(Vec::new()) } else { Setting::read(call, &table.value, 0)? };
            call.context.declarations.borrow_mut().push(Self {
                character,
                kind: call.name,
                name: name.into(),
                settings,
                location: caller(call.lua),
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

    /// The value as JSON. A function becomes `{"function": location}`, with the location as `spell` gives it.
    pub fn to_json(&self, spell: &dyn Fn(&SourceLocation) -> Json) -> Json {
        match self {
            Self::Plain(plain) => plain.clone(),
            Self::Function(location) => json!({"function": spell(location)}),
            Self::List(items) => items.iter().map(|item| item.to_json(spell)).collect(),
            Self::Table(entries) => entries.iter().map(|(key, item)| (key.clone(), item.to_json(spell))).collect(),
        }
    }

    fn functions(&self) -> Vec<SourceLocation> {
        match self {
            Self::Plain(_) => Vec::new(),
            Self::Function(location) => vec![location.clone()],
            Self::List(items) => items.iter().flat_map(Self::functions).collect(),
            Self::Table(entries) => entries.iter().flat_map(|(_, item)| item.functions()).collect(),
        }
    }
}

impl Outline {
    /// The outline of one of a script's characters.
    pub fn of(script: &Script, index: usize) -> Self {
        let context = script.context();
        let modifiers: Vec<Declaration> = context
            .declarations
            .borrow()
            .iter()
            .filter(|declaration| declaration.character == index)
            .cloned()
            .collect();
        let callbacks = context.callbacks.borrow();
        let mut left_out: Vec<_> = callbacks.updates.iter().map(|(at, _)| ("mr.update".into(), at.clone())).collect();
        left_out.extend(context.tasks.borrow().locations().map(|(name, at)| (format!("task '{name}'"), at.clone())));
        for handler in &callbacks.characters[index].handlers {
            if let Some(at) = location_of_function(script.sandbox().lua(), &handler.function) {
                left_out.push((format!("a handler of '{}'", handler.event), at));
            }
        }
        for modifier in &modifiers {
            for at in modifier.settings.functions() {
                left_out.push((format!("a Lua function in modifier '{}'", modifier.name), at));
            }
        }
        let main_file = context.sources.borrow().files.first().map(|source| source.path.display().to_string());
        let whole_script = SourceLocation { file: main_file.unwrap_or_default(), line: None };
        let character = &script.scene().characters[index];
        let others = [
            (
                character.modifiers.len() > modifiers.len(),
                "the model's own springs or constraints, which are in its VRM file",
            ),
            (character.graph.played_clips().next().is_some(), "the call of play, though its clip is listed"),
            (character.movement.controller.is_some(), "its controller"),
            (character.movement.attachment.is_some(), "what it is attached to"),
        ];
        for (_, what) in others.into_iter().filter(|(applies, _)| *applies) {
            left_out.push((what.into(), whole_script.clone()));
        }
        Self { modifiers, left_out }
    }
}
