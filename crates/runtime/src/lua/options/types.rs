//! The types that an option can have. Each converts a script's value, and describes itself for the reference.

use crate::lua::LuaResult;
use crate::lua::arg::{AXES, Arg, LARGEST, describe};
use glam::{DVec3, Vec3};
use std::ops::RangeInclusive;

/// How a type of option appears in the reference.
pub trait OptionType {
    /// The Rust type of its values and its default.
    type Value;

    /// The type, as lua-language-server writes it.
    fn lua_type(&self) -> String;

    /// A value, as a script would write it.
    fn spell(&self, value: Self::Value) -> String;

    /// A sentence that gives the range, if there is one worth stating.
    fn range(&self) -> Option<String> {
        None
    }
}

/// A type of option that converts with no character at hand.
pub trait Parse: OptionType {
    /// Converts and checks what a script gave for the option `name`.
    fn parse(&self, name: &str, arg: &Arg) -> LuaResult<Self::Value>;
}

/// A number within a range, as an `f64`.
pub struct Number(pub RangeInclusive<f64>);
/// A number within a range, as an `f32`.
pub struct Float(pub RangeInclusive<f64>);
/// A whole number within a range.
pub struct Whole(pub RangeInclusive<f64>);
/// True or false.
pub struct Flag;
/// Any string.
pub struct Text;
/// A string that something new will go by, and so is neither empty nor very long.
pub struct NewName;
/// The name of something that the reader looks up, such as a joint or a file. It is handed over as written.
pub struct Name;
/// A vector from `mr.vec3`.
pub struct Vector;
/// A unit vector, written as `"x"`, `"-z"` and the like, or as a vector.
pub struct Axis;
/// A colour's name or `"#rrggbb"`, as the sRGB code `0xrrggbb`.
pub struct Color;
/// One of these strings, as the value beside it.
pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);
/// A number, an expression or a function, read with `Builder::value`. Only a plain number is held to the range.
pub struct Value(pub RangeInclusive<f64>);
/// A boolean, an expression or a function, read with `Builder::condition`.
pub struct Condition;
/// Anything else, with its type as lua-language-server writes it. It is handed over as written.
pub struct Raw(pub &'static str);

/// Implements [`OptionType`] for a type with a fixed name in Lua.
macro_rules! option_type {
    ($type:ty: $value:ty, $lua_type:literal, $spell:expr $(, $range:ident)?) => {
        impl OptionType for $type {
            type Value = $value;

            fn lua_type(&self) -> String {
                $lua_type.into()
            }

            fn spell(&self, value: $value) -> String {
                $spell(value)
            }

            $(fn range(&self) -> Option<String> {
                $range(&self.0)
            })?
        }
    };
}

option_type!(Number: f64, "number", plain, range_in_words);
option_type!(Float: f32, "number", plain, range_in_words);
option_type!(Whole: u64, "integer", plain, range_in_words);
option_type!(Value: f64, "mr.Value", plain, range_in_words);
option_type!(Flag: bool, "boolean", plain);
option_type!(Condition: bool, "mr.Condition", plain);
option_type!(Text: String, "string", quoted);
option_type!(NewName: String, "string", quoted);
option_type!(Name: Arg, "string", |arg: Arg| describe(&arg.value));
option_type!(Vector: DVec3, "mr.Vector", |DVec3 { x, y, z }| format!("mr.vec3({x}, {y}, {z})"));
option_type!(Axis: Vec3, "mr.Axis", |axis| Choice(AXES).spell(axis));
option_type!(Color: u32, "mr.Color", |code| format!("\"#{code:06x}\""));

impl<T: PartialEq> OptionType for Choice<T> {
    type Value = T;

    fn lua_type(&self) -> String {
        self.0.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join("|")
    }

    fn spell(&self, value: T) -> String {
        self.0.iter().find(|(_, choice)| *choice == value).map(|(name, _)| quoted(name)).unwrap_or_default()
    }
}

impl OptionType for Raw {
    type Value = Arg;

    fn lua_type(&self) -> String {
        self.0.into()
    }

    fn spell(&self, value: Arg) -> String {
        describe(&value.value)
    }
}

/// Implements [`Parse`] for types that need only themselves and the script's value.
macro_rules! parse {
    ($($type:ty: |$this:pat_param, $arg:ident| $convert:expr;)+) => {$(
        impl Parse for $type {
            fn parse(&self, _: &str, $arg: &Arg) -> LuaResult<Self::Value> {
                let $this = self;
                $convert
            }
        }
    )+};
}

parse! {
    Number: |Number(range), arg| arg.within(range.clone());
    Float: |Float(range), arg| arg.within(range.clone()).map(|number| number as f32);
    Whole: |Whole(range), arg| arg.whole(range.clone());
    Flag: |_, arg| arg.boolean();
    Text: |_, arg| arg.text();
    NewName: |_, arg| arg.new_name();
    Vector: |_, arg| arg.vector();
    Axis: |_, arg| arg.axis();
    Color: |_, arg| arg.color();
    Name: |_, arg| Ok(arg.clone());
    Raw: |_, arg| Ok(arg.clone());
}

impl<T: Copy + PartialEq> Parse for Choice<T> {
    fn parse(&self, name: &str, arg: &Arg) -> LuaResult<T> {
        arg.choice(name, self.0)
    }
}

fn plain(value: impl ToString) -> String {
    value.to_string()
}

fn quoted(text: impl AsRef<str>) -> String {
    format!("{:?}", text.as_ref())
}

/// An end that is there only to keep arithmetic finite goes unstated.
fn range_in_words(range: &RangeInclusive<f64>) -> Option<String> {
    let (least, most) = (*range.start(), *range.end());
    if most < LARGEST {
        Some(format!("From {least} to {most}."))
    } else {
        (least > -LARGEST).then(|| format!("At least {least}."))
    }
}
