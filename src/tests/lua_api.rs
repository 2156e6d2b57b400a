//! `moonrig.d.lua` is held against the bindings, and `docs/api.md` is made from it.

use mlua::{Lua, Table};
use moonrig_runtime::lua::bind::*;
use moonrig_runtime::lua::{DEFINITIONS, Script};
use std::collections::BTreeSet;
use std::path::Path;
use std::{cell::RefCell, rc::Rc};

type Names = BTreeSet<String>;

#[derive(Default)]
struct Defined {
    name: &'static str,
    about: &'static str,
    parents: Vec<&'static str>,
    is_options: bool,
    /// Each with its name, how it is written, its type and its meaning.
    members: Vec<(&'static str, String, &'static str, &'static str)>,
}

/// The aliases are the members of the first.
fn defined() -> Vec<Defined> {
    let aliases = Defined { name: "Types", about: "Names that the tables below use.", ..Default::default() };
    let (mut classes, mut about, mut params, mut gives, mut is_options) = (vec![aliases], "", Vec::new(), "", false);
    for line in DEFINITIONS.lines() {
        let (tag, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (name, kind) = rest.split_once(' ').unwrap_or((rest, ""));
        let members = &mut classes.last_mut().unwrap().members;
        match tag {
            "---@alias" => members.push((name, name.into(), kind, about)),
            "---@field" => {
                let (kind, about) = kind.split_once(" # ").unwrap_or((kind, ""));
                members.push((name.trim_end_matches('?'), name.into(), kind, about));
            }
            "---@param" => params.push(format!("{name}: {kind}")),
            "---@return" => gives = rest,
            "function" => {
                let head = rest.split('(').next().unwrap();
                let own = &head[head.find(['.', ':']).unwrap()..];
                members.push((
                    &own[1..],
                    format!("{own}({})", std::mem::take(&mut params).join(", ")),
                    std::mem::take(&mut gives),
                    about,
                ));
            }
            "---@class" => {
                let parents = kind.split(", ").filter(|parent| !parent.is_empty()).collect();
                classes.push(Defined {
                    name: name.trim_end_matches(':'),
                    about,
                    parents,
                    is_options,
                    members: Vec::new(),
                });
            }
            _ if line == "-- Tables of options" => is_options = true,
            _ => about = line.strip_prefix("---").filter(|text| !text.starts_with('@')).unwrap_or(about),
        }
    }
    classes
}

fn members(classes: &[Defined], name: &str) -> Names {
    let class = classes.iter().find(|class| class.name == name).expect(name);
    let inherited = class.parents.iter().flat_map(|parent| members(classes, parent));
    class.members.iter().map(|member| member.0.into()).chain(inherited).collect()
}

#[test]
fn every_function_method_and_field_is_defined_and_no_other() {
    fn of_class<C: Class>(lua: &Lua) -> Vec<String> {
        names_of(&lua.named_registry_value(C::NAME).unwrap(), C::FIELDS).unwrap()
    }
    let script =
        Script::empty(moonrig_core::scene::Scene::new(60.0, 0), &Rc::new(RefCell::new(crate::environment::assets())))
            .unwrap();
    let (lua, classes) = (script.sandbox().lua(), defined());
    let module: Table = lua.named_registry_value("moonrig").unwrap();
    let within = |name: &str| names_of(&module.raw_get(name).unwrap(), &[]).unwrap();
    let in_lua = |source: &str, head: &str| {
        source.split(head).skip(1).map(|rest| rest.split('(').next().unwrap().into()).collect::<Vec<String>>()
    };
    let matchers = crate::testkit::MATCHERS.iter().map(|matcher| matcher.0.into()).collect();
    let bound = [
        ("mr", names_of(&module, &["state", "update"]).unwrap()),
        ("mr.Input", within("input")),
        ("mr.Draw", within("draw")),
        ("mr.Ground", within("ground")),
        ("mr.Camera", within("camera")),
        ("mr.Character", of_class::<CharacterRef>(lua)),
        ("mr.Handle", of_class::<Handle>(lua)),
        ("mr.Pose", of_class::<PoseRef>(lua)),
        ("mr.Ragdoll", of_class::<RagdollRef>(lua)),
        ("mr.Rotation", of_class::<Rotation>(lua)),
        ("mr.Sound", of_class::<SoundRef>(lua)),
        ("mr.Vector", of_class::<Vector>(lua)),
        ("mr.Watch", of_class::<crate::testkit::WatchRef>(lua)),
        ("mr.Expect", [in_lua(include_str!("../testkit/expect.lua"), "function matchers:"), matchers].concat()),
        ("mr.Cutscene", in_lua(include_str!("../../crates/runtime/src/lua/cutscene.lua"), "function scene:")),
    ];
    for (class, names) in bound {
        assert_eq!(members(&classes, class), Names::from_iter(names), "{class}");
    }
}

/// Each list of plain strings in the Rust below a folder, which is how options are declared.
fn key_lists(folder: &Path) -> Vec<Names> {
    let of_path = |path: std::path::PathBuf| {
        if path.is_dir() {
            return key_lists(&path);
        }
        let text = std::fs::read_to_string(&path).unwrap().replace(char::is_whitespace, "");
        let literal = |key: &str| Some(key.strip_prefix('"')?.strip_suffix('"')?.to_owned());
        let lists = text
            .split("&[")
            .skip(1)
            .filter_map(|rest| rest.split(']').next()?.split_terminator(',').map(literal).collect());
        lists.filter(|_| !path.ends_with("api_tests.rs")).collect()
    };
    std::fs::read_dir(folder).unwrap().flat_map(|entry| of_path(entry.unwrap().path())).collect()
}

#[test]
fn every_option_is_defined_and_no_other() {
    let (classes, source) = (defined(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut lists: Vec<Names> = ["crates/runtime/src/lua/bind", "crates/runtime/src/lua/declare", "src/testkit"]
        .iter()
        .flat_map(|folder| key_lists(&source.join(folder)))
        .collect();
    let is_of_reserved_words = |keys: &Names| keys.contains("nil");
    lists.retain(|keys| !is_of_reserved_words(keys));
    lists.push(moonrig_core::modifier::face::EMOTIONS.iter().map(|(name, _)| name.to_string()).collect());
    let tables: Vec<(&Defined, Names)> = classes.iter().map(|class| (class, members(&classes, class.name))).collect();
    let unknown: Vec<_> =
        lists.iter().filter(|keys| !tables.iter().any(|(_, fields)| keys.is_subset(fields))).collect();
    assert!(unknown.is_empty(), "no class has {unknown:?}");
    for (class, fields) in tables.iter().filter(|(class, _)| class.is_options) {
        let heirs = tables.iter().filter(|(other, _)| other.parents.contains(&class.name)).map(|(_, fields)| fields);
        let read: Vec<_> = lists
            .iter()
            .filter(|keys| heirs.clone().chain([fields]).any(|fields| keys.is_subset(fields)))
            .flatten()
            .collect();
        let unread: Vec<_> = fields.iter().filter(|field| !read.contains(field)).collect();
        assert!(unread.is_empty(), "nothing reads {unread:?} of {}", class.name);
    }
}

#[test]
fn the_reference_is_made_from_the_definitions() {
    let short = |name: &str| name.replace("mr.", "");
    let code =
        |text: &str| if text.is_empty() { String::new() } else { format!("`{}`", short(text).replace('|', "\\|")) };
    let mut page =
        "# Lua reference\n\nEvery name in the API, made from [the editor's definitions](commands.md#editors). \
        What has a `?` may be left out.\n"
            .to_owned();
    for class in defined() {
        let parents = class
            .parents
            .iter()
            .map(|parent| format!(" It has all of [{}](#{}).", short(parent), short(parent).to_lowercase()));
        page += &format!("\n## {}\n\n{}{}\n", short(class.name), class.about, parents.collect::<String>());
        page.extend(
            (!class.members.is_empty()).then_some("\n| Name | Type or result | Meaning |\n| --- | --- | --- |\n"),
        );
        page.extend(
            class
                .members
                .iter()
                .map(|(_, written, kind, about)| format!("| {} | {} | {about} |\n", code(written), code(kind))),
        );
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/api.md");
    if std::env::var_os("MOONRIG_WRITE_REFERENCE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap().lines().eq(page.lines()),
        "run this test with MOONRIG_WRITE_REFERENCE=1"
    );
}
