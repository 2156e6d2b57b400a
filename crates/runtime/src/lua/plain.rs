//! Checks and converts the values that have no parts, such as numbers, strings and vectors. It needs no VM, so arguments
//! from mlua and straight from Lua's stack share it.

use super::arg::{ANY, AXES, LARGEST};
use super::bind::{Rotation, Vector};
use super::object::{self, Inline};
use super::stack::{LUA_TBOOLEAN, LUA_TNIL, LUA_TNONE, LUA_TNUMBER, LUA_TSTRING, LUA_TUSERDATA, Stack};
use glam::{DQuat, DVec3, Vec3};
use mlua::Value;
use moonrig_core::error::{Error, Result};
use moonrig_core::expr;
use moonrig_core::math::rotation_from_degrees;
use std::borrow::Cow;
use std::ffi::c_int;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

/// A Lua value, or the kind of one that has parts. It is displayed as an error message spells it.
#[derive(Clone, Copy)]
pub(super) enum Plain<'a> {
    Nil,
    Boolean(bool),
    Number(f64),
    Text(&'a [u8]),
    Vector(DVec3),
    Rotation(DQuat),
    Object,
    /// A table or a function, say, with the name of its type.
    Other(&'static str),
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub fn at(stack: Stack<'a>, index: c_int) -> Self {
        match stack.kind(index) {
            LUA_TUSERDATA => stack.userdata(index).and_then(Self::of_object).unwrap_or(Self::Object),
            LUA_TNUMBER => Self::Number(stack.number(index)),
            LUA_TSTRING => Self::Text(stack.bytes(index)),
            LUA_TNONE | LUA_TNIL => Self::Nil,
            LUA_TBOOLEAN => Self::Boolean(stack.is_true(index)),
            _ => Self::Other(stack.kind_name(index)),
        }
    }

    #[inline(always)]
    fn of_object(bytes: &[u8]) -> Option<Self> {
        let vector = Vector::of_bytes(bytes).map(|Vector(vector)| Self::Vector(vector));
        vector.or_else(|| Rotation::of_bytes(bytes).map(|Rotation(rotation)| Self::Rotation(rotation)))
    }

    /// Shows one of mlua's values to `read`.
    pub fn with<T>(value: &Value, read: impl FnOnce(Plain) -> T) -> T {
        match value {
            Value::Nil => read(Plain::Nil),
            Value::Boolean(boolean) => read(Plain::Boolean(*boolean)),
            Value::Integer(integer) => read(Plain::Number(*integer as f64)),
            Value::Number(number) => read(Plain::Number(*number)),
            Value::String(text) => read(Plain::Text(&text.as_bytes())),
            Value::UserData(_) => read(object::read_bytes(value, Plain::of_object).unwrap_or(Plain::Object)),
            other => read(Plain::Other(other.type_name())),
        }
    }
}

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Nil => f.write_str("nil"),
            Self::Boolean(boolean) => write!(f, "{boolean}"),
            Self::Number(number) if number.is_nan() => f.write_str("NaN"),
            Self::Number(number) if number.is_infinite() => f.write_str("infinity"),
            Self::Number(number) if number.abs() > 1e15 => write!(f, "{number:e}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => {
                write!(f, "\"{}\"", String::from_utf8_lossy(text).chars().take(60).collect::<String>().escape_debug())
            }
            Self::Vector(vector) => Vector(vector).fmt(f),
            Self::Rotation(_) => f.write_str("a rotation"),
            Self::Object => f.write_str("an object"),
            Self::Other(kind) => write!(f, "a {kind}"),
        }
    }
}

/// A value, with what errors call it.
#[derive(Clone, Copy)]
pub(super) struct Named<'a, Name> {
    pub value: Plain<'a>,
    pub name: Name,
}

impl<'a, Name: Display + Copy> Named<'a, Name> {
    /// Returns `None` for nil.
    #[inline(always)]
    pub fn given(self) -> Option<Self> {
        (!matches!(self.value, Plain::Nil)).then_some(self)
    }

    /// Fails with a message that says what was wanted and what was given.
    #[inline(always)]
    pub fn must_be<T>(self, wanted: impl Display) -> Result<T> {
        Err(refusal(self.name, wanted, self.value))
    }

    /// Converts a finite number.
    #[inline(always)]
    pub fn number(self) -> Result<f64> {
        match self.value {
            Plain::Number(number) if number.is_finite() => Ok(number),
            Plain::Number(_) => self.must_be("a finite number"),
            _ => self.must_be("a number"),
        }
    }

    /// Converts a number that must lie in `range`.
    #[inline(always)]
    pub fn within(self, range: RangeInclusive<f64>) -> Result<f64> {
        match (self.number()?, *range.start(), *range.end()) {
            (number, ..) if range.contains(&number) => Ok(number),
            (number, least, LARGEST) if number < least => self.must_be(format_args!("{least} or more")),
            (_, least, most) => self.must_be(format_args!("from {least} to {most}")),
        }
    }

    /// Converts a number that must lie in [`ANY`].
    #[inline(always)]
    pub fn amount(self) -> Result<f64> {
        self.within(ANY)
    }

    #[inline(always)]
    pub fn boolean(self) -> Result<bool> {
        if let Plain::Boolean(boolean) = self.value { Ok(boolean) } else { self.must_be("true or false") }
    }

    /// Converts a string. Bytes that are not UTF-8 are replaced.
    #[inline(always)]
    pub fn text(self) -> Result<Cow<'a, str>> {
        let Plain::Text(text) = self.value else { return self.must_be("a string") };
        Ok(str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Cow::Borrowed))
    }

    #[inline(always)]
    pub fn vector(self) -> Result<DVec3> {
        if let Plain::Vector(vector) = self.value {
            Ok(vector)
        } else {
            self.must_be("a vector, as in mr.vec3(0, 0, 1)")
        }
    }

    /// Converts a rotation, or a vector of degrees about X, then Y, then Z.
    pub fn rotation(self) -> Result<DQuat> {
        match self.value {
            Plain::Rotation(rotation) => Ok(rotation),
            Plain::Vector(degrees) => Ok(rotation_from_degrees(degrees)),
            _ => self.must_be("a rotation from mr.rotation, or a vector of angles"),
        }
    }

    /// Converts a point in world space.
    pub fn position(self) -> Result<Vec3> {
        let position = self.vector()?;
        if position.length() <= LARGEST { Ok(position.as_vec3()) } else { self.must_be("within 1e9 m of the origin") }
    }

    /// Converts `"x"`, `"-z"` and the like, or a vector of any length but zero, to a unit vector.
    #[inline(always)]
    pub fn axis(self) -> Result<Vec3> {
        match self.value {
            Plain::Vector(vector) if let Some(axis) = vector.try_normalize() => Ok(axis.as_vec3()),
            Plain::Text(&[letter @ b'x'..=b'z']) => Ok(Vec3::AXES[usize::from(letter - b'x')]),
            Plain::Text(_) => self.choice("axis", AXES),
            _ => self.must_be("\"x\", \"y\", \"z\" or a vector with a direction"),
        }
    }

    /// Converts one of the strings in `choices`. `kind` is what an error calls them.
    pub fn choice<T: Copy>(self, kind: &str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let unknown = || Error::unknown(kind, &text, choices.iter().map(|(name, _)| name));
        choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(unknown)
    }

    /// Converts a parameter's value.
    #[inline(always)]
    pub fn param_value(self) -> Result<expr::Value> {
        match self.value {
            Plain::Number(_) => self.number().map(expr::Value::Number),
            Plain::Boolean(boolean) => Ok(expr::Value::Bool(boolean)),
            Plain::Vector(vector) => Ok(expr::Value::Vector(vector)),
            Plain::Text(_) => Ok(expr::Value::Text(self.text()?.into())),
            _ => self.must_be("a number, a boolean, a string or a vector"),
        }
    }
}

#[cold]
#[inline(never)]
fn refusal(name: impl Display, wanted: impl Display, value: Plain) -> Error {
    Error::new(format!("{name} must be {wanted}, not {value}"))
}
