//! The Lua API as data: the hand-written functions and classes of `api.lua.in`, and the tables of options.

use moonrig_runtime::lua::options::{OptionTable, all_tables};

const HAND_WRITTEN: &str = include_str!("../../../crates/runtime/src/lua/api.lua.in");
const SECTION_MARK: &str = "-- # ";

/// One job's part of the API.
#[derive(Default)]
pub struct Section {
    pub title: &'static str,
    pub introduction: String,
    pub aliases: Vec<Member>,
    pub classes: Vec<Class>,
    pub functions: Vec<Function>,
    /// The tables of options that this section is the first to refer to.
    pub tables: Vec<&'static OptionTable>,
}

/// An alias, a field, a parameter or a result.
pub struct Member {
    /// Its name, with a `?` after it if it is optional. A result has none.
    pub name: &'static str,
    pub lua_type: &'static str,
    pub text: String,
}

pub struct Class {
    pub name: &'static str,
    pub text: String,
    pub fields: Vec<Member>,
}

pub struct Function {
    /// Its name with its owner's, as in `mr.wait` or `Character:play`.
    pub path: &'static str,
    pub text: String,
    pub params: Vec<Member>,
    pub result: Option<Member>,
}

impl Function {
    /// The class that it belongs to, and its name there.
    pub fn owner_and_name(&self) -> (String, &'static str) {
        let (owner, name) = self.path.split_once(['.', ':']).unwrap();
        (if owner == "mr" { owner.into() } else { format!("mr.{owner}") }, name)
    }
}

/// The hand-written definitions, without their opening comment.
pub fn hand_written() -> &'static str {
    &HAND_WRITTEN[HAND_WRITTEN.find(&format!("\n{SECTION_MARK}")).unwrap() + 1..]
}

/// Every table of options, the test framework's included.
pub fn option_tables() -> Vec<&'static OptionTable> {
    [all_tables(), crate::testkit::option_tables()].concat()
}

/// The tables that a table includes.
pub fn included(table: &OptionTable) -> impl Iterator<Item = &'static OptionTable> {
    table.before.iter().chain(table.after).copied()
}

/// The names in a type that start with `mr.`, without that.
pub fn names_in(lua_type: &str) -> impl Iterator<Item = &str> {
    lua_type.split("mr.").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next())
}

/// The whole API, in the order of the reference.
pub fn sections() -> Vec<Section> {
    let mut sections = parse();
    let mut unplaced = option_tables();
    // Placing the tables that functions take first keeps each with its own job, whichever other table mentions it.
    for section in &mut sections {
        for param in section.functions.iter().flat_map(|function| &function.params) {
            section.tables.extend(names_in(param.lua_type).filter_map(|name| take_table(name, &mut unplaced)));
        }
    }
    let aliases = sections[0].aliases.iter().map(|alias| (alias.name, alias.lua_type)).collect::<Vec<_>>();
    // A table that several jobs share goes with the first, except that clips are told of under the graph.
    let mut order: Vec<&mut Section> = sections.iter_mut().collect();
    order.sort_by_key(|section| section.title == "Characters");
    for section in order {
        for table in std::mem::take(&mut section.tables) {
            place(table, &mut section.tables, &mut unplaced, &aliases);
        }
    }
    let unused: Vec<_> = unplaced.iter().map(|table| table.class).collect();
    assert!(unused.is_empty(), "no function in api.lua.in takes {unused:?}");
    sections
}

fn take_table(class: &str, unplaced: &mut Vec<&'static OptionTable>) -> Option<&'static OptionTable> {
    let index = unplaced.iter().position(|table| table.class == class)?;
    Some(unplaced.remove(index))
}

/// Appends a table, and after it the tables that it refers to and that have no section yet.
fn place(
    table: &'static OptionTable,
    placed: &mut Vec<&'static OptionTable>,
    unplaced: &mut Vec<&'static OptionTable>,
    aliases: &[(&str, &str)],
) {
    placed.push(table);
    let mut types: Vec<String> = included(table).map(|other| format!("mr.{}", other.class)).collect();
    for row in table.rows {
        let lua_type = (row.details)().lua_type;
        let behind_aliases = aliases.iter().filter(|(name, _)| lua_type.contains(name));
        types.extend(behind_aliases.map(|(_, meaning)| meaning.to_string()));
        types.push(lua_type);
    }
    for name in types.iter().flat_map(|lua_type| names_in(lua_type)) {
        if let Some(other) = take_table(name, unplaced) {
            place(other, placed, unplaced, aliases);
        }
    }
}

fn parse() -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    // What has been read of the next item.
    let mut comment: Vec<&str> = Vec::new();
    let mut params = Vec::new();
    let mut result = None;
    for line in hand_written().lines() {
        if let Some(title) = line.strip_prefix(SECTION_MARK) {
            sections.push(Section { title, ..Section::default() });
            continue;
        }
        let section = sections.last_mut().unwrap();
        let (tag, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (rest, remark) = rest.split_once(" # ").unwrap_or((rest, ""));
        let (name, lua_type) = rest.split_once(' ').unwrap_or((rest, ""));
        let mut above = || std::mem::take(&mut comment).join(" ");
        match tag {
            "--" => section.introduction = format!("{} {rest}", section.introduction).trim().into(),
            "---@alias" => section.aliases.push(Member { name, lua_type, text: above() }),
            "---@class" => section.classes.push(Class { name, text: above(), fields: Vec::new() }),
            "---@field" => {
                let field = Member { name, lua_type, text: above() + remark };
                section.classes.last_mut().unwrap().fields.push(field);
            }
            "---@param" => params.push(Member { name, lua_type, text: remark.into() }),
            "---@return" => result = Some(Member { name: "", lua_type: rest, text: remark.into() }),
            "function" => section.functions.push(Function {
                path: rest.split('(').next().unwrap(),
                text: above(),
                params: std::mem::take(&mut params),
                result: result.take(),
            }),
            "---@operator" | "local" | "" => {}
            _ => comment.push(line.strip_prefix("---").expect(line)),
        }
    }
    sections
}
