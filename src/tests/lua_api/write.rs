//! Writes the text of `moonrig.d.lua` and of `docs/api.md`.

use super::model::{Function, Member, Section, hand_written, included};
use moonrig_runtime::lua::options::{OptionTable, Row};

/// The longest line that luacheck allows.
const LINE_WIDTH: usize = 120;

/// The text of `moonrig.d.lua`.
pub fn definitions(sections: &[Section]) -> String {
    let mut text = format!(
        "---@meta moonrig\n\
        -- The whole of moonrig's API, for lua-language-server. `moonrig definitions` prints this file.\n\
        -- It is generated from api.lua.in and the tables of options in moonrig's source.\n\n{}\n\
        -- # Tables of options\n",
        hand_written().replace("\r\n", "\n")
    );
    for table in sections.iter().flat_map(|section| &section.tables) {
        let parents: Vec<String> = included(table).map(|other| format!("mr.{}", other.class)).collect();
        let parents = if parents.is_empty() { String::new() } else { format!(": {}", parents.join(", ")) };
        text += &format!("\n{}---@class mr.{}{parents}\n", comment(table.about), table.class);
        text.extend(table.rows.iter().map(field));
    }
    text + "\nreturn mr\n"
}

fn field(row: &Row) -> String {
    let details = (row.details)();
    let mut about = description(row);
    if !row.unit.is_empty() {
        about += &format!(" Unit: {}.", row.unit);
    }
    if let Some(default) = &details.default {
        about += &format!(" Default: {default}.");
    }
    let optional = if details.default.is_some() { "?" } else { "" };
    format!("{}---@field {}{optional} {}\n", comment(&about), row.name, details.lua_type)
}

/// Wraps text into a Lua doc comment.
fn comment(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("---{word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// An option's text, followed by its range.
fn description(row: &Row) -> String {
    format!("{} {}", row.text, (row.details)().range.unwrap_or_default()).trim().into()
}

/// The text of `docs/api.md`.
pub fn reference(sections: &[Section]) -> String {
    let mut page = "# Lua reference\n\n\
        Every function, field and option of the API, grouped by job. A parameter or a field with a `?` is optional. \
        `hero` stands for any character, and `body` for its ragdoll. Model units are those of the model's file, before \
        the character's `scale`.\n\n\
        This page is generated from the source, as are [the definitions for your editor](commands.md).\n\n"
        .to_owned();
    for section in sections {
        page += &format!("- [{}](#{})\n", section.title, anchor(section.title));
    }
    for section in sections {
        page += &format!("\n## {}\n\n{}\n", section.title, section.introduction);
        page += &members("Type | Stands for", &section.aliases);
        // A function is listed under its class if that is in this section, and otherwise at the top.
        let is_in = |function: &Function, class: &str| function.owner_and_name().0 == class;
        let has_class = |function: &Function| section.classes.iter().any(|class| is_in(function, class.name));
        page += &functions(section.functions.iter().filter(|function| !has_class(function)));
        for class in &section.classes {
            page += &format!("\n### {}\n\n{}\n", short(class.name), class.text);
            page += &members("Field | Type", &class.fields);
            page += &functions(section.functions.iter().filter(|function| is_in(function, class.name)));
        }
        page.extend(section.tables.iter().map(|table| options(table)));
    }
    page
}

fn members(columns: &str, members: &[Member]) -> String {
    let row = |member: &Member| vec![code(member.name), code(member.lua_type), member.text.clone()];
    markdown_table(&format!("{columns} | Description"), members.iter().map(row))
}

fn functions<'a>(functions: impl Iterator<Item = &'a Function>) -> String {
    let row = |function: &Function| {
        let names: Vec<&str> = function.params.iter().map(|param| param.name).collect();
        let param = |param: &Member| format!("`{}` ({}): {}", param.name, code(param.lua_type), param.text);
        let result = |result: &Member| format!("{}: {}", code(result.lua_type), result.text);
        vec![
            format!("`{}({})`", as_called(function), names.join(", ")),
            function.text.clone(),
            function.params.iter().map(param).collect::<Vec<_>>().join("<br>"),
            function.result.as_ref().map(result).unwrap_or_default(),
        ]
    };
    markdown_table("Function | Description | Parameters | Returns", functions.map(row))
}

/// A function's name as a script would write it.
fn as_called(function: &Function) -> String {
    let (owner, name) = function.owner_and_name();
    match short(&owner).to_lowercase().as_str() {
        "mr" => function.path.into(),
        "character" => format!("hero:{name}"),
        "ragdoll" => format!("body:{name}"),
        "cutscene" => format!("scene:{name}"),
        "expect" => format!("mr.expect(value):{name}"),
        object if function.path.contains(':') => format!("{object}:{name}"),
        module => format!("mr.{module}.{name}"),
    }
}

fn options(table: &OptionTable) -> String {
    let mut text = format!("\n### {}\n\n{}", table.class, table.about.trim());
    let links: Vec<String> =
        included(table).map(|other| format!("[{}](#{})", other.class, anchor(other.class))).collect();
    match &links[..] {
        [] => {}
        [only] => text += &format!(" It includes the options of {only}."),
        [others @ .., last] => text += &format!(" It includes the options of {} and {last}.", others.join(", ")),
    }
    let row = |row: &Row| {
        let details = (row.details)();
        let default = details.default.unwrap_or("required".into());
        vec![code(row.name), code(&details.lua_type), row.unit.into(), default, description(row)]
    };
    text + "\n" + &markdown_table("Option | Type | Unit | Default | Description", table.rows.iter().map(row))
}

/// A table with a dash in each empty cell, or nothing if there are no rows.
fn markdown_table(header: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let cell = |text: &String| if text.is_empty() { "–".into() } else { text.replace('|', "\\|") };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let body: String = rows.map(line).collect();
    if body.is_empty() {
        return body;
    }
    format!("\n| {header} |\n|{}\n{body}", " --- |".repeat(header.split('|').count()))
}

fn short(name: &str) -> String {
    name.replace("mr.", "")
}

fn code(text: &str) -> String {
    format!("`{}`", short(text))
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(',', "").replace(' ', "-")
}
