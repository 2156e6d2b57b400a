//! Tables of options. Each option is declared once, with [`options!`], in the file that reads it.
//!
//! That one declaration gives the check for unknown keys, the range check, the default that the code uses, the option's
//! entry in `moonrig.d.lua` and its row in `docs/api.md`. Reading an option that is not declared does not compile, one
//! that is never read is reported as dead code, and reading one of another table fails an assertion in a debug build.
//!
//! After changing a table, run `MOONRIG_WRITE_REFERENCE=1 cargo test --lib lua_api` to rewrite those two files.

pub mod types;

use super::LuaResult;
use super::arg::Arg;
use moonrig_core::error::Error;
use types::{OptionType, Parse};

/// Declares a file's tables of options, and lists them in a constant `TABLES` for the reference.
///
/// ```text
/// options! {
///     /// The options of `hero:bounce`.
///     BOUNCE as "BounceOptions" {
///         /// The joint that bounces.
///         joint: Name;                                        // required
///         /// How high it goes.
///         height: Number(0.0..=10.0) in "m" = 0.1;            // with a range, a unit and a default
///         /// The direction in which it moves.
///         axis: Axis, or "away from the joint's parent";      // with a default that the reader works out
///         ..MODIFIER;                                         // with all of another table's options
///     }
/// }
///
/// let options = arg.options(BOUNCE.table)?;
/// let height: f64 = options.value(BOUNCE.height)?;
/// let axis: Option<Vec3> = options.value(BOUNCE.axis)?;
/// ```
///
/// The types are those of [`types`]. Other tables may be included before the options or after them, and errors list
/// names in the order written.
#[doc(hidden)]
#[macro_export]
macro_rules! __lua_options {
    (@fallback_type $type:ty) => { $crate::lua::options::Required };
    (@fallback_type $type:ty, default $default:expr) => {
        $crate::lua::options::Defaulted<<$type as $crate::lua::options::types::OptionType>::Value>
    };
    (@fallback_type $type:ty, words $words:expr) => { $crate::lua::options::Described };

    (@fallback) => { $crate::lua::options::Required };
    (@fallback default $default:expr) => { $crate::lua::options::Defaulted(|| $default) };
    (@fallback words $words:expr) => { $crate::lua::options::Described(|| String::from($words)) };

    ($(
        $(#[doc = $about:literal])+
        $visibility:vis $table:ident as $class:literal {
            $(..$before:ident;)*
            $(
                $(
                    $(#[doc = $text:literal])+
                    $name:ident: $type:ident $(<$item:ty>)? $(($argument:expr))? $(in $unit:literal)?
                        $(= $default:expr)? $(, or $words:expr)?;
                )+
                $(..$after:ident;)*
            )?
        }
    )+) => {
        $(
            // The table's type and its one value share a name, so that a single `use` brings in both.
            $(#[doc = $about])+
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            $visibility struct $table {
                pub table: &'static $crate::lua::options::OptionTable,
                $($(
                    $(#[doc = $text])+
                    pub $name: $crate::lua::options::Opt<
                        $crate::lua::options::types::$type $(<$item>)?,
                        $crate::__lua_options!(
                            @fallback_type $crate::lua::options::types::$type $(<$item>)?
                            $(, default $default)? $(, words $words)?
                        ),
                    >,
                )+)?
            }

            $(#[doc = $about])+
            $visibility const $table: $table = $table {
                $($(
                    $name: $crate::lua::options::Opt {
                        name: $crate::lua::options::lua_name(stringify!($name)),
                        value_type: $crate::lua::options::types::$type $(($argument))?,
                        fallback: $crate::__lua_options!(@fallback $(default $default)? $(words $words)?),
                    },
                )+)?
                table: &$crate::lua::options::OptionTable {
                    class: $class,
                    about: concat!($($about),+),
                    before: &[$($before.table),*],
                    after: &[$($($after.table),*)?],
                    rows: &[$($(
                        $crate::lua::options::Row {
                            name: $crate::lua::options::lua_name(stringify!($name)),
                            text: concat!($($text),+),
                            unit: concat!($($unit)?),
                            details: || $crate::lua::options::Details::of(
                                &$crate::lua::options::types::$type $(::<$item>)? $(($argument))?,
                                &$crate::__lua_options!(@fallback $(default $default)? $(words $words)?),
                            ),
                        },
                    )+)?],
                },
            };
        )+

        /// The tables of options that this file declares.
        #[allow(dead_code, reason = "in the tool, only the reference's test reads it")]
        pub(crate) const TABLES: &[&$crate::lua::options::OptionTable] = &[$($table.table),+];
    };
}

pub use crate::__lua_options as options;

/// Every table of options that the runtime declares.
pub fn all_tables() -> Vec<&'static OptionTable> {
    [super::declare::TABLES.concat(), super::bind::TABLES.concat()].concat()
}

/// An option's name in Lua, from its identifier in Rust, where a keyword such as `loop` is written `r#loop`.
pub const fn lua_name(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        _ => identifier,
    }
}

/// The options that one kind of Lua table may have.
pub struct OptionTable {
    /// Its class in `moonrig.d.lua`, without the `mr.`.
    pub class: &'static str,
    /// What the table is for.
    pub about: &'static str,
    /// The included tables whose options are listed before `rows`.
    pub before: &'static [&'static OptionTable],
    /// The options that the table itself declares.
    pub rows: &'static [Row],
    /// The included tables whose options are listed after `rows`.
    pub after: &'static [&'static OptionTable],
}

impl OptionTable {
    /// Whether `key` is one of its options, or one of an included table's.
    pub fn has(&self, key: &str) -> bool {
        self.declares(key) || self.before.iter().chain(self.after).any(|table| table.has(key))
    }

    /// Whether `key` is one of its options, not counting included tables.
    pub fn declares(&self, key: &str) -> bool {
        self.rows.iter().any(|row| row.name == key)
    }

    /// The names of all its options, in the order in which an error lists them.
    pub fn keys(&self) -> Vec<&'static str> {
        let before = self.before.iter().flat_map(|table| table.keys());
        let after = self.after.iter().flat_map(|table| table.keys());
        before.chain(self.rows.iter().map(|row| row.name)).chain(after).collect()
    }
}

/// One option, as the key check and the reference see it.
pub struct Row {
    /// Its key in Lua.
    pub name: &'static str,
    /// Its description.
    pub text: &'static str,
    /// Its unit, or empty if it has none.
    pub unit: &'static str,
    /// Spells out its type, range and default.
    pub details: fn() -> Details,
}

/// An option's type, range and default, spelled for the reference.
pub struct Details {
    /// Its type, as lua-language-server writes it.
    pub lua_type: String,
    /// A sentence that gives its range, if it has one.
    pub range: Option<String>,
    /// Its default, or `None` if it is required.
    pub default: Option<String>,
}

impl Details {
    /// Spells out an option of this type, with this fallback.
    pub fn of<T: OptionType>(value_type: &T, fallback: &impl Fallback<T::Value>) -> Self {
        let default = fallback.describe(|default| format!("`{}`", value_type.spell(default)));
        Self { lua_type: value_type.lua_type(), range: value_type.range(), default }
    }
}

/// One option, as the code that reads it sees it.
pub struct Opt<T, F> {
    /// Its key in Lua.
    pub name: &'static str,
    /// Its type, which holds its range or its choices.
    pub value_type: T,
    /// What reading it gives when a script leaves it out.
    pub fallback: F,
}

impl<T: Parse, F> Opt<T, F> {
    /// Converts a value that was given for this option, and checks its range.
    pub fn parse(&self, arg: &Arg) -> LuaResult<T::Value> {
        self.value_type.parse(self.name, arg)
    }
}

/// What happens when a script leaves out an option whose values are `V`.
pub trait Fallback<V> {
    /// What reading the option gives: `R`, or `Option<R>` if the reader works out the default.
    type Output<R>;

    /// The result from what was given, or `None` if a required option is missing. `convert` is applied to a default.
    fn resolve<R>(&self, given: Option<R>, convert: impl FnOnce(V) -> R) -> Option<Self::Output<R>>;

    /// The default for the reference, or `None` for a required option. `spell` writes a value as Lua.
    fn describe(&self, spell: impl FnOnce(V) -> String) -> Option<String>;
}

/// Leaving the option out is an error.
pub struct Required;

/// The option has a fixed default.
pub struct Defaulted<V>(pub fn() -> V);

/// The option's default depends on the rig or on other options, and this gives it in words.
pub struct Described(pub fn() -> String);

impl<V> Fallback<V> for Required {
    type Output<R> = R;

    fn resolve<R>(&self, given: Option<R>, _: impl FnOnce(V) -> R) -> Option<R> {
        given
    }

    fn describe(&self, _: impl FnOnce(V) -> String) -> Option<String> {
        None
    }
}

impl<V> Fallback<V> for Defaulted<V> {
    type Output<R> = R;

    fn resolve<R>(&self, given: Option<R>, convert: impl FnOnce(V) -> R) -> Option<R> {
        Some(given.unwrap_or_else(|| convert(self.0())))
    }

    fn describe(&self, spell: impl FnOnce(V) -> String) -> Option<String> {
        Some(spell(self.0()))
    }
}

impl<V> Fallback<V> for Described {
    type Output<R> = Option<R>;

    fn resolve<R>(&self, given: Option<R>, _: impl FnOnce(V) -> R) -> Option<Option<R>> {
        Some(given)
    }

    fn describe(&self, _: impl FnOnce(V) -> String) -> Option<String> {
        Some(self.0())
    }
}

/// A script's table whose keys have been checked. [`Arg::options`] makes one.
pub struct Options {
    table: Option<mlua::Table>,
    /// The options that the keys were checked against, if those are one whole table's.
    declared: Option<&'static OptionTable>,
    /// The table as a whole, which takes the blame for what no single option caused.
    pub whole: Arg,
}

impl Options {
    /// Refuses a table with a key that is not one of the options of `declared`.
    pub(super) fn of_table(arg: &Arg, declared: &'static OptionTable) -> LuaResult<Self> {
        let options = Self::check(arg, |key| declared.has(key), || declared.keys())?;
        Ok(Self { declared: Some(declared), ..options })
    }

    /// Refuses a table with a key that is not known, and suggests from `known`. Nil counts as an empty table.
    pub(super) fn check<'a>(
        arg: &Arg,
        is_known: impl Fn(&str) -> bool,
        known: impl FnOnce() -> Vec<&'a str>,
    ) -> LuaResult<Self> {
        let entries = if arg.value.is_nil() { Vec::new() } else { arg.entries()? };
        match entries.iter().find(|(key, _)| !is_known(key)) {
            Some((key, unknown)) => Err(unknown.blame(Error::unknown("option", key, known()))),
            None => Ok(Self { table: arg.value.as_table().cloned(), declared: None, whole: arg.clone() }),
        }
    }

    /// No options at all, for where a script wrote a string in place of a table.
    pub fn empty(written: &Arg) -> Self {
        Self { table: None, declared: None, whole: Arg { value: mlua::Value::Nil, ..written.clone() } }
    }

    /// An option's value, checked against its range, or else its default.
    pub fn value<T: Parse, F: Fallback<T::Value>>(&self, option: Opt<T, F>) -> LuaResult<F::Output<T::Value>> {
        self.convert(&option, |arg| option.parse(arg), |default| default)
    }

    /// Reads an option that needs more than its own value to convert. `from_default` converts its default.
    pub fn convert<T: OptionType, F: Fallback<T::Value>, R>(
        &self,
        option: &Opt<T, F>,
        from_arg: impl FnOnce(&Arg) -> LuaResult<R>,
        from_default: impl FnOnce(T::Value) -> R,
    ) -> LuaResult<F::Output<R>> {
        let given = self.lookup(option.name)?.as_ref().map(from_arg).transpose()?;
        option.fallback.resolve(given, from_default).map_or_else(|| self.missing(option.name), Ok)
    }

    /// Converts an option with `convert`, if the script gave it. An option with a fixed default can't be read so.
    pub fn read<T, R>(
        &self,
        option: Opt<T, Described>,
        convert: impl FnOnce(&Arg) -> LuaResult<R>,
    ) -> LuaResult<Option<R>> {
        self.given(option)?.as_ref().map(convert).transpose()
    }

    /// An option as the script wrote it, if it did.
    pub fn given<T, F>(&self, option: Opt<T, F>) -> LuaResult<Option<Arg>> {
        self.lookup(option.name)
    }

    /// Whether the script gave an option.
    pub fn has<T, F>(&self, option: Opt<T, F>) -> LuaResult<bool> {
        Ok(self.given(option)?.is_some())
    }

    /// An option as the script wrote it. Leaving it out is an error here, whatever its fallback.
    pub fn need<T, F>(&self, option: Opt<T, F>) -> LuaResult<Arg> {
        self.lookup(option.name)?.map_or_else(|| self.missing(option.name), Ok)
    }

    /// An option's value, checked against its range. Leaving it out is an error here, though not everywhere.
    pub fn need_value<T: Parse>(&self, option: Opt<T, Described>) -> LuaResult<T::Value> {
        let name = option.name;
        self.value(option)?.map_or_else(|| self.missing(name), Ok)
    }

    /// The first of a table's own options that the script gave.
    pub fn first_given(&self, table: &OptionTable) -> LuaResult<Option<Arg>> {
        table.rows.iter().find_map(|row| self.lookup(row.name).transpose()).transpose()
    }

    /// Refuses a table that has more than one of the options named.
    pub fn at_most_one(&self, names: &[&str]) -> LuaResult<()> {
        let given: Vec<Arg> =
            names.iter().filter_map(|name| self.lookup(name).transpose()).collect::<LuaResult<_>>()?;
        match given.as_slice() {
            [first, second, ..] => second.refuse(format_args!("give {} or {}, not both", first.name, second.name)),
            _ => Ok(()),
        }
    }

    fn lookup(&self, key: &str) -> LuaResult<Option<Arg>> {
        debug_assert!(
            self.declared.is_none_or(|declared| declared.has(key)),
            "'{key}' is read from {}, whose table of options does not list it",
            self.whole.name
        );
        let Some(table) = &self.table else { return Ok(None) };
        let value: mlua::Value = table.get(key)?;
        Ok((!value.is_nil()).then(|| Arg { value, name: format!("'{key}'"), location: self.whole.location.field(key) }))
    }

    fn missing<R>(&self, key: &str) -> LuaResult<R> {
        self.whole.refuse(format_args!("'{key}' is missing from {}", self.whole.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    options! {
        /// Options that another table includes.
        SHARED as "Shared" {
            /// A flag.
            r#loop: Flag = true;
        }

        /// One option with each kind of fallback.
        BOUNCE as "Bounce" {
            /// A required number.
            count: Whole(1.0..=8.0);
            /// A number with a default.
            height: Number(0.0..=10.0) in "m" = 0.1;
            /// A choice with a default in words.
            shape: Choice<u8>(&[("sin", 0), ("cos", 1)]), or "the best";
            ..SHARED;
        }
    }

    fn read(source: &str) -> Result<(u64, f64, Option<u8>, bool), String> {
        let sandbox = crate::lua::sandbox::Sandbox::new(0).unwrap();
        let read = || -> LuaResult<_> {
            let options = Arg::new(sandbox.lua().load(source).eval()?, "the bounce").options(BOUNCE.table)?;
            let (count, height) = (options.value(BOUNCE.count)?, options.value(BOUNCE.height)?);
            Ok((count, height, options.value(BOUNCE.shape)?, options.value(SHARED.r#loop)?))
        };
        sandbox.run(read).map_err(|error| error.message().into())
    }

    #[test]
    fn reading_gives_what_was_written_or_the_default() {
        assert_eq!(read("{ count = 2 }"), Ok((2, 0.1, None, true)));
        assert_eq!(read("{ count = 8, height = 10, shape = 'cos', loop = false }"), Ok((8, 10.0, Some(1), false)));
    }

    #[test]
    fn reading_refuses_what_the_table_does_not_allow() {
        for (source, message) in [
            ("{}", "'count' is missing from the bounce"),
            ("{ count = 1, height = 11 }", "'height' must be from 0 to 10, not 11"),
            ("{ count = 1, shape = 'zzz' }", "unknown shape 'zzz'; the choices are 'sin', 'cos'"),
            ("{ zzz = 1 }", "unknown option 'zzz'; the choices are 'count', 'height', 'shape', 'loop'"),
        ] {
            assert_eq!(read(source), Err(message.into()));
        }
    }

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "'height' is read from the flags, whose table of options does not list it")]
    fn reading_an_option_of_another_table_is_caught() {
        let options = Arg::new(mlua::Value::Nil, "the flags").options(SHARED.table).unwrap();
        options.value(BOUNCE.height).unwrap();
    }

    #[test]
    fn a_row_spells_the_type_range_and_default_that_reading_uses() {
        let [count, height, shape] = [0, 1, 2].map(|row| (BOUNCE.table.rows[row].details)());
        assert_eq!((count.lua_type.as_str(), count.default), ("integer", None));
        assert_eq!((height.range.as_deref(), height.default.as_deref()), (Some("From 0 to 10."), Some("`0.1`")));
        assert_eq!((shape.lua_type.as_str(), shape.default.as_deref()), ("\"sin\"|\"cos\"", Some("the best")));
    }
}
