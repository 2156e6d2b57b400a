//! Notes the values that a script hands to each declaration, so that an editor can trace them back to its text.

use super::ScriptContext;
use super::arg::Arg;
use super::bind::{Call, CharacterRef};
use glam::DVec3;
use mlua::Value;
use moonrig_core::error::SourceLocation;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// The most calls that are noted for one line of a top level. Elsewhere only a line's first call is.
const MAX_CALLS: usize = 2000;
/// The most values that are noted for one call.
const MAX_VALUES: usize = 5000;
/// The deepest table that is looked into, which also stops at one that contains itself.
const MAX_DEPTH: usize = 24;

/// The declarations that one load of a script has made so far, in order.
pub type DeclaredCalls = Rc<RefCell<Vec<DeclaredCall>>>;

/// One call that was given a table with numbers in it.
#[derive(Clone, Debug)]
pub struct DeclaredCall {
    /// The Lua file that made it.
    pub path: PathBuf,
    /// Its line, counted from 1.
    pub line: u32,
    /// The function's name, such as `layer`.
    pub function: &'static str,
    /// The name that it declares, if it has one.
    pub name: Option<Arc<str>>,
    /// What it is about.
    pub subject: Subject,
    /// Which argument the table was, counted from 0, where a method's object is the first.
    pub argument: usize,
    /// The table.
    pub value: Declared,
}

/// What a declaration is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The character of this name.
    Character(Arc<str>),
    /// The piece of ground with this index.
    Piece(usize),
    /// Anything else.
    Scene,
}

/// A value as it was when it was handed over.
#[derive(Clone, Debug)]
pub enum Declared {
    /// A number.
    Number(f64),
    /// A vector.
    Vector(DVec3),
    /// A string, or a character by its name.
    Text(Arc<str>),
    /// A table's items and then its fields, without those of other types.
    Table(Vec<(TableKey, Declared)>),
}

/// Names a value in a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TableKey {
    /// An item of a list, counted from 0.
    Item(usize),
    /// A named field.
    Field(Arc<str>),
}

/// What a script has declared, with how many calls each line has made.
#[derive(Default)]
pub(super) struct DeclarationLog {
    pub calls: DeclaredCalls,
    counts: RefCell<HashMap<(SourceLocation, &'static str), usize>>,
}

impl DeclarationLog {
    /// Notes that the call at `location` has the table at the index `argument`.
    pub fn note(&self, call: &Call, location: SourceLocation, argument: usize) -> Option<()> {
        let context = call.context;
        let most = if context.running.is_top_level.get() { MAX_CALLS } else { 1 };
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry((location.clone(), call.name)).or_default();
        *count += 1;
        let value = Declared::of(&(*count <= most).then(|| call.arg(argument, ""))?, context, 0, &mut 0)?;
        if !value.has_numbers() {
            return None;
        }
        let path = context.sources.borrow().named(&location.file)?.path.clone();
        let name: Option<Arc<str>> =
            (0..argument).find_map(|index| Some(call.arg(index, "").value.as_string()?.to_string_lossy().into()));
        let subject = match (call.arg(0, "").as_object(), &name) {
            (Some(CharacterRef(index)), _) => Subject::Character(context.scene().characters[index].name.clone()),
            (_, Some(name)) if call.name == "character" => Subject::Character(name.clone()),
            _ if super::bind::adds_piece(call.name) => Subject::Piece(context.scene().ground.pieces.len()),
            _ => Subject::Scene,
        };
        let (line, function) = (location.line?, call.name);
        self.calls.borrow_mut().push(DeclaredCall { path, line, function, name, subject, argument, value });
        Some(())
    }
}

impl Declared {
    fn of(arg: &Arg, context: &ScriptContext, depth: usize, count: &mut usize) -> Option<Self> {
        *count += 1;
        match &arg.value {
            _ if *count > MAX_VALUES || depth > MAX_DEPTH => None,
            Value::Integer(_) | Value::Number(_) => arg.number().ok().map(Self::Number),
            Value::String(text) => Some(Self::Text(text.to_string_lossy().into())),
            Value::Table(_) => {
                let (items, fields) = arg.split().ok()?;
                let items = items.into_iter().enumerate().map(|(index, item)| (TableKey::Item(index), item));
                let entries = items.chain(fields.into_iter().map(|(key, field)| (TableKey::Field(key.into()), field)));
                let noted = entries.filter_map(|(key, arg)| Some((key, Self::of(&arg, context, depth + 1, count)?)));
                Some(Self::Table(noted.collect()))
            }
            _ => match arg.as_object() {
                Some(CharacterRef(index)) => Some(Self::Text(context.scene().characters[index].name.clone())),
                None => arg.as_vector().map(Self::Vector),
            },
        }
    }

    fn has_numbers(&self) -> bool {
        match self {
            Self::Number(_) | Self::Vector(_) => true,
            Self::Text(_) => false,
            Self::Table(entries) => entries.iter().any(|(_, value)| value.has_numbers()),
        }
    }
}
