//! Lua values on their way in: each knows its name and where it was written, so that a refusal can say both.

use super::Object;
use super::bind::Vector;
use super::locate::TableLocation;
use super::options::{OptionTable, Options};
use super::plain::{Named, Plain};
use super::sandbox::sorted_pairs;
use crate::lua::{LuaError, LuaResult};
use glam::{DQuat, DVec3, Vec3};
use mlua::{Function, Table, Value};
use moonrig_core::error::{Error, SourceLocation};
use moonrig_core::rig::Model;
use std::fmt::Display;
use std::ops::RangeInclusive;

/// The largest number that most options take. It is far past any sensible number, and small enough to square as an
/// `f32`.
pub const LARGEST: f64 = moonrig_core::expr::MAX_MAGNITUDE;
/// The range of a number that may be anything sensible.
pub const ANY: RangeInclusive<f64> = -LARGEST..=LARGEST;
/// The range of a number that may be anything sensible but negative.
pub const NON_NEGATIVE: RangeInclusive<f64> = 0.0..=LARGEST;
/// The most bytes in a new name.
const LONGEST_NAME: usize = 1000;
pub(super) const AXES: &[(&str, Vec3)] =
    &[("x", Vec3::X), ("y", Vec3::Y), ("z", Vec3::Z), ("-x", Vec3::NEG_X), ("-y", Vec3::NEG_Y), ("-z", Vec3::NEG_Z)];
/// The sRGB code of the colour `"yellow"`.
pub(super) const YELLOW: u32 = 0xffd633;
/// The colours that have names, with their sRGB codes.
const COLORS: &[(&str, u32)] = &[
    ("red", 0xff4040),
    ("orange", 0xff9326),
    ("yellow", YELLOW),
    ("green", 0x40e060),
    ("cyan", 0x33ddee),
    ("blue", 0x4080ff),
    ("magenta", 0xf050e0),
    ("white", 0xffffff),
    ("black", 0x000000),
];

/// A value that a script has handed over. Its methods convert it, or return an error that names it.
#[derive(Clone)]
pub struct Arg {
    /// The value itself, which is nil for an argument that was left out.
    pub value: Value,
    /// What errors call it, as in `'speed'` or `the clip's name`.
    pub name: String,
    /// Where it stands in the script's text, if that is known.
    pub location: TableLocation,
}

type Entries = Vec<(String, Arg)>;

impl Arg {
    /// Wraps a value whose position in the script is not known.
    pub fn new(value: Value, name: impl Into<String>) -> Self {
        Self { value, name: name.into(), location: TableLocation::default() }
    }

    /// Returns `None` for nil.
    pub fn given(self) -> Option<Self> {
        (!self.value.is_nil()).then_some(self)
    }

    /// Whether it is the boolean `false`, which some options take for "none".
    pub fn is_false(&self) -> bool {
        self.value == Value::Boolean(false)
    }

    /// The file and line on which it was written.
    pub fn source_location(&self) -> Option<SourceLocation> {
        self.location.source_location()
    }

    /// Puts this value's line on an error.
    pub fn blame(&self, error: Error) -> LuaError {
        self.location.blame(error).into()
    }

    /// Puts this value's line on the error of a result.
    pub fn check<T>(&self, result: moonrig_core::error::Result<T>) -> LuaResult<T> {
        result.map_err(|error| self.blame(error))
    }

    /// Fails with `cause`, on this value's line.
    pub fn refuse<T>(&self, cause: impl Display) -> LuaResult<T> {
        Err(self.blame(Error::new(cause.to_string())))
    }

    /// Fails with a message that says what was wanted and what was given.
    pub fn must_be<T>(&self, wanted: impl Display) -> LuaResult<T> {
        self.convert(|value| value.must_be(wanted))
    }

    /// Converts it as a value with no parts, and puts its line on a refusal.
    pub(super) fn convert<T>(
        &self,
        convert: impl FnOnce(Named<&str>) -> moonrig_core::error::Result<T>,
    ) -> LuaResult<T> {
        self.check(Plain::with(&self.value, |value| convert(Named { value, name: &self.name })))
    }

    /// Converts a finite number.
    pub fn number(&self) -> LuaResult<f64> {
        self.convert(|value| value.number())
    }

    /// Converts a number that must lie in `range`.
    pub fn within(&self, range: RangeInclusive<f64>) -> LuaResult<f64> {
        self.convert(|value| value.within(range))
    }

    /// Converts a number that must lie in [`ANY`].
    pub fn amount(&self) -> LuaResult<f64> {
        self.within(ANY)
    }

    /// Converts a whole number that must lie in `range`.
    pub fn whole(&self, range: RangeInclusive<f64>) -> LuaResult<u64> {
        let number = self.within(range)?;
        if number.fract() == 0.0 { Ok(number as u64) } else { self.must_be("a whole number") }
    }

    /// Converts a duration or a time, which can't be negative.
    pub fn seconds(&self) -> LuaResult<f64> {
        self.within(NON_NEGATIVE)
    }

    /// Converts `true` or `false`, and nothing else.
    pub fn boolean(&self) -> LuaResult<bool> {
        self.convert(|value| value.boolean())
    }

    /// Converts a string. Bytes that are not UTF-8 are replaced.
    pub fn text(&self) -> LuaResult<String> {
        self.convert(|value| value.text().map(Into::into))
    }

    /// Converts a string that something new will go by.
    pub fn new_name(&self) -> LuaResult<String> {
        let name = self.text()?;
        if (1..=LONGEST_NAME).contains(&name.len()) {
            Ok(name)
        } else {
            self.must_be(format_args!("1 to {LONGEST_NAME} bytes long"))
        }
    }

    /// Converts a function.
    pub fn function(&self) -> LuaResult<Function> {
        self.value.as_function().cloned().map_or_else(|| self.must_be("a function"), Ok)
    }

    /// Returns the vector, if it is one.
    pub fn as_vector(&self) -> Option<DVec3> {
        self.as_object().map(|Vector(vector)| vector)
    }

    /// Returns a copy of the userdata, if it is a `T`.
    pub fn as_object<T: Object>(&self) -> Option<T> {
        T::of_value(&self.value)
    }

    /// Finds the joint that it names, by name or by humanoid role.
    pub fn joint_in(&self, model: &Model) -> LuaResult<usize> {
        self.check(model.joint(&self.text()?))
    }

    /// Converts a colour's name or `"#rrggbb"` to an sRGB code.
    pub fn color(&self) -> LuaResult<u32> {
        let text = self.text()?;
        let Some(digits) = text.strip_prefix('#') else { return self.choice("colour", COLORS) };
        match u32::from_str_radix(digits, 16) {
            Ok(code) if digits.len() == 6 && !digits.starts_with('+') => Ok(code),
            _ => self.must_be("a name or six hex digits, as in \"#ff8800\""),
        }
    }

    /// Converts a vector from `mr.vec3`.
    pub fn vector(&self) -> LuaResult<DVec3> {
        self.convert(|value| value.vector())
    }

    /// Converts a rotation, or a vector of degrees about X, then Y, then Z.
    pub fn rotation(&self) -> LuaResult<DQuat> {
        self.convert(|value| value.rotation())
    }

    /// Converts a point in world space.
    pub fn position(&self) -> LuaResult<Vec3> {
        self.convert(|value| value.position())
    }

    /// Converts `"x"`, `"-z"` and the like, or a vector of any length but zero, to a unit vector.
    pub fn axis(&self) -> LuaResult<Vec3> {
        self.convert(|value| value.axis())
    }

    /// Converts one of the strings in `choices`. `kind` is what an error calls them.
    pub fn choice<T: Copy>(&self, kind: &str, choices: &[(&str, T)]) -> LuaResult<T> {
        self.convert(|value| value.choice(kind, choices))
    }

    fn table(&self) -> LuaResult<&Table> {
        self.value.as_table().map_or_else(|| self.must_be("a table"), Ok)
    }

    /// Returns a table's numbered items, and its named ones in a fixed order.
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

    /// Returns the items of a table that must have no named keys.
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

    /// Returns a list's items, or no items for a value that is not a table.
    pub fn list_or_empty(&self) -> LuaResult<Vec<Arg>> {
        if self.value.is_table() { self.list() } else { Ok(Vec::new()) }
    }

    /// Returns a list's items, or any other value as the only item.
    pub fn one_or_list(&self) -> LuaResult<Vec<Arg>> {
        if self.value.is_table() { self.list() } else { Ok(vec![self.clone()]) }
    }

    /// Returns the named values of a table that must have no others, in a fixed order.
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

    /// Converts two numbers, as in `{ 0, 1 }`.
    pub fn pair(&self) -> LuaResult<(f64, f64)> {
        match &self.list_or_empty()?[..] {
            [first, second] => Ok((first.amount()?, second.amount()?)),
            _ => self.must_be("two numbers, as in { 0, 1 }"),
        }
    }

    /// Checks that a table has no keys but the options of `table`. Nil counts as an empty table.
    pub fn options(&self, table: &'static OptionTable) -> LuaResult<Options> {
        Options::of_table(self, table)
    }

    /// Does what [`Self::options`] does, where the keys that are allowed depend on other values.
    pub fn options_among(&self, keys: &[&[&str]]) -> LuaResult<Options> {
        Options::check(self, |key| keys.iter().any(|keys| keys.contains(&key)), || keys.concat())
    }
}

/// Spells a value for an error message.
pub fn describe(value: &Value) -> String {
    Plain::with(value, |value| value.to_string())
}
