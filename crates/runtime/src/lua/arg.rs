//! Lua values on their way in: each knows its name and where it was written, so that a refusal can say both.

use super::bind::Vector;
use super::locate::TableLocation;
use super::sandbox::sorted_pairs;
use crate::lua::LuaError;
use crate::lua::LuaResult;
use glam::{DVec3, Vec3};
use mlua::{Function, Table, Value};
use moonrig_core::error::{Error, SourceLocation};
use std::fmt::Display;
use std::ops::RangeInclusive;

/// Far past any sensible number, and small enough to square as an `f32`.
pub const LARGEST: f64 = 1e9;
const LONGEST_NAME: usize = 1000;

#[derive(Clone)]
pub struct Arg {
    pub value: Value,
    /// As in `'speed'` or `the clip's name`.
    pub name: String,
    pub location: TableLocation,
}

type Entries = Vec<(String, Arg)>;

/// A table whose keys have been checked.
pub struct Options {
    table: Option<Table>,
    pub whole: Arg,
}

impl Arg {
    pub fn new(value: Value, name: impl Into<String>) -> Self {
        Self { value, name: name.into(), location: TableLocation::default() }
    }

    pub fn given(self) -> Option<Self> {
        (!self.value.is_nil()).then_some(self)
    }

    pub fn place(&self) -> Option<SourceLocation> {
        self.location.place()
    }

    /// Puts this value's line on an error.
    pub fn blame(&self, error: Error) -> LuaError {
        match self.place() {
            Some(place) => error.at(&place).into(),
            None => error.into(),
        }
    }

    pub fn check<T>(&self, result: moonrig_core::error::Result<T>) -> LuaResult<T> {
        result.map_err(|error| self.blame(error))
    }

    pub fn refuse<T>(&self, cause: impl Display) -> LuaResult<T> {
        Err(self.blame(Error::new(cause.to_string())))
    }

    pub fn must_be<T>(&self, wanted: impl Display) -> LuaResult<T> {
        self.refuse(format_args!("{} must be {wanted}, not {}", self.name, describe(&self.value)))
    }

    pub fn number(&self) -> LuaResult<f64> {
        match self.value {
            Value::Integer(integer) => Ok(integer as f64),
            Value::Number(number) if number.is_finite() => Ok(number),
            Value::Number(_) => self.must_be("a finite number"),
            _ => self.must_be("a number"),
        }
    }

    pub fn within(&self, range: RangeInclusive<f64>) -> LuaResult<f64> {
        match (self.number()?, *range.start(), *range.end()) {
            (number, ..) if range.contains(&number) => Ok(number),
            (number, least, LARGEST) if number < least => self.must_be(format_args!("{least} or more")),
            (_, least, most) => self.must_be(format_args!("from {least} to {most}")),
        }
    }

    pub fn amount(&self) -> LuaResult<f64> {
        self.within(-LARGEST..=LARGEST)
    }

    pub fn whole(&self, range: RangeInclusive<f64>) -> LuaResult<u64> {
        let number = self.within(range)?;
        if number.fract() == 0.0 { Ok(number as u64) } else { self.must_be("a whole number") }
    }

    pub fn seconds(&self) -> LuaResult<f64> {
        self.within(0.0..=LARGEST)
    }

    pub fn boolean(&self) -> LuaResult<bool> {
        self.value.as_boolean().map_or_else(|| self.must_be("true or false"), Ok)
    }

    pub fn text(&self) -> LuaResult<String> {
        self.value.as_string().map_or_else(|| self.must_be("a string"), |text| Ok(text.to_string_lossy()))
    }

    /// A string that something new will go by.
    pub fn new_name(&self) -> LuaResult<String> {
        let name = self.text()?;
        if (1..=LONGEST_NAME).contains(&name.len()) {
            Ok(name)
        } else {
            self.must_be(format_args!("1 to {LONGEST_NAME} bytes long"))
        }
    }

    pub fn function(&self) -> LuaResult<Function> {
        self.value.as_function().cloned().map_or_else(|| self.must_be("a function"), Ok)
    }

    pub fn as_vector(&self) -> Option<DVec3> {
        Some(self.value.as_userdata()?.borrow::<Vector>().ok()?.0)
    }

    pub fn vector(&self) -> LuaResult<DVec3> {
        self.as_vector().map_or_else(|| self.must_be("a vector, as in mr.vec3(0, 0, 1)"), Ok)
    }

    /// `"x"`, `"-z"` and the like, or a vector of any length but zero.
    pub fn axis(&self) -> LuaResult<Vec3> {
        const AXES: &[(&str, Vec3)] = &[
            ("x", Vec3::X),
            ("y", Vec3::Y),
            ("z", Vec3::Z),
            ("-x", Vec3::NEG_X),
            ("-y", Vec3::NEG_Y),
            ("-z", Vec3::NEG_Z),
        ];
        match self.as_vector().and_then(DVec3::try_normalize) {
            Some(axis) => Ok(axis.as_vec3()),
            None if self.value.is_string() => self.choice("axis", AXES),
            None => self.must_be("\"x\", \"y\", \"z\" or a vector with a direction"),
        }
    }

    pub fn choice<T: Copy>(&self, kind: &str, choices: &[(&str, T)]) -> LuaResult<T> {
        let text = self.text()?;
        let unknown = || self.blame(Error::unknown(kind, &text, choices.iter().map(|(name, _)| name)));
        choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(unknown)
    }

    fn table(&self) -> LuaResult<&Table> {
        self.value.as_table().map_or_else(|| self.must_be("a table"), Ok)
    }

    /// A table's numbered items, then its named ones in a fixed order.
    pub fn split(&self) -> LuaResult<(Vec<Arg>, Entries)> {
        let (mut listed, mut named) = (Vec::new(), Vec::new());
        for (key, value) in sorted_pairs(self.table()?)? {
            match key {
                Value::String(key) => {
                    let key = key.to_string_lossy();
                    let arg = Arg { value, name: format!("'{key}'"), location: self.location.field(&key) };
                    named.push((key, arg));
                }
                Value::Integer(index) if index == listed.len() as i64 + 1 => {
                    listed.push(Arg {
                        value,
                        name: format!("item {index} of {}", self.name),
                        location: self.location.item(listed.len()),
                    });
                }
                Value::Integer(index) if index > 0 => {
                    let hole = Arg { location: self.location.item(listed.len()), ..self.clone() };
                    return hole.refuse(format_args!("item {} of {} is nil", listed.len() + 1, self.name));
                }
                other => return self.refuse(format_args!("{} has {} as a key", self.name, describe(&other))),
            }
        }
        Ok((listed, named))
    }

    pub fn list(&self) -> LuaResult<Vec<Arg>> {
        let (listed, named) = self.split()?;
        match named.first() {
            Some((key, arg)) => arg.refuse(format_args!(
                "{} must be a list, but has the key '{key}'; are braces missing around an item?",
                self.name
            )),
            None => Ok(listed),
        }
    }

    pub fn one_or_list(&self) -> LuaResult<Vec<Arg>> {
        if self.value.is_table() { self.list() } else { Ok(vec![self.clone()]) }
    }

    pub fn entries(&self) -> LuaResult<Entries> {
        let (listed, named) = self.split()?;
        match listed.first() {
            Some(item) => item.refuse(format_args!(
                "{} needs a name for each value, but has {} without one",
                self.name,
                describe(&item.value)
            )),
            None => Ok(named),
        }
    }

    /// Two numbers, as in `{ 0, 1 }`.
    pub fn pair(&self) -> LuaResult<(f64, f64)> {
        match self.value.is_table().then(|| self.list()).transpose()?.as_deref() {
            Some([first, second]) => Ok((first.amount()?, second.amount()?)),
            _ => self.must_be("two numbers, as in { 0, 1 }"),
        }
    }

    /// A table with no keys but `known` ones. Nothing at all counts as an empty table.
    pub fn options(&self, known: &[&[&str]]) -> LuaResult<Options> {
        let known = || known.iter().copied().flatten();
        let entries = if self.value.is_nil() { Vec::new() } else { self.entries()? };
        match entries.iter().find(|(key, _)| !known().any(|known| known == key)) {
            Some((key, arg)) => Err(arg.blame(Error::unknown("option", key, known()))),
            None => Ok(Options { table: self.value.as_table().cloned(), whole: self.clone() }),
        }
    }
}

impl Options {
    pub fn get(&self, key: &str) -> LuaResult<Option<Arg>> {
        let Some(table) = &self.table else { return Ok(None) };
        let value: Value = table.get(key)?;
        Ok((!value.is_nil()).then(|| Arg { value, name: format!("'{key}'"), location: self.whole.location.field(key) }))
    }

    pub fn read<T>(&self, key: &str, convert: impl FnOnce(&Arg) -> LuaResult<T>) -> LuaResult<Option<T>> {
        self.get(key)?.as_ref().map(convert).transpose()
    }

    pub fn flag(&self, key: &str) -> LuaResult<bool> {
        Ok(self.read(key, Arg::boolean)? == Some(true))
    }

    pub fn need(&self, key: &str) -> LuaResult<Arg> {
        self.get(key)?
            .map_or_else(|| self.whole.refuse(format_args!("'{key}' is missing from {}", self.whole.name)), Ok)
    }

    /// Refuses a table that has more than one of `keys`.
    pub fn at_most_one(&self, keys: &[&str]) -> LuaResult<()> {
        let given: Vec<Arg> = keys.iter().filter_map(|key| self.get(key).transpose()).collect::<LuaResult<_>>()?;
        match given.as_slice() {
            [first, second, ..] => second.refuse(format_args!("give {} or {}, not both", first.name, second.name)),
            _ => Ok(()),
        }
    }
}

pub fn describe(value: &Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(integer) => integer.to_string(),
        Value::Number(number) if number.is_nan() => "NaN".into(),
        Value::Number(number) if number.is_infinite() => "infinity".into(),
        Value::Number(number) if number.abs() > 1e15 => format!("{number:e}"),
        Value::Number(number) => number.to_string(),
        Value::String(text) => {
            format!("\"{}\"", text.to_string_lossy().chars().take(60).collect::<String>().escape_debug())
        }
        Value::UserData(data) => {
            data.borrow::<Vector>().map_or_else(|_| "an object".into(), |vector| vector.to_string())
        }
        other => format!("a {}", other.type_name()),
    }
}
