//! Holds the Lua API's definitions against its bindings, and keeps `moonrig.d.lua` and `docs/api.md` current.

mod model;
mod write;

use mlua::{Lua, Table};
use model::{Member, Section, names_in, option_tables, sections};
use moonrig_runtime::lua::Script;
use moonrig_runtime::lua::bind::*;
use std::collections::BTreeSet;
use std::path::Path;
use std::{cell::RefCell, rc::Rc};

/// The names of a class's fields and functions, as they are defined.
fn defined_names(sections: &[Section], class: &str) -> BTreeSet<String> {
    let classes = sections.iter().flat_map(|section| &section.classes).filter(|other| other.name == class);
    let fields = classes.flat_map(|class| &class.fields).map(|field| field.name.trim_end_matches('?'));
    let functions = sections.iter().flat_map(|section| &section.functions).map(|function| function.owner_and_name());
    fields.chain(functions.filter(|(owner, _)| owner == class).map(|(_, name)| name)).map(String::from).collect()
}

/// Every alias, field, parameter and result.
fn all_members(section: &Section) -> impl Iterator<Item = &Member> {
    let fields = section.classes.iter().flat_map(|class| &class.fields);
    let of_functions = section.functions.iter().flat_map(|function| function.params.iter().chain(&function.result));
    section.aliases.iter().chain(fields).chain(of_functions)
}

#[test]
fn every_function_method_and_field_is_defined_and_no_other() {
    fn of_class<C: Class>(lua: &Lua) -> Vec<String> {
        names_of(&lua.named_registry_value(C::NAME).unwrap(), C::FIELDS).unwrap()
    }
    let script =
        Script::empty(moonrig_core::scene::Scene::new(60.0, 0), &Rc::new(RefCell::new(crate::environment::assets())))
            .unwrap();
    let lua = script.sandbox().lua();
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
        ("mr.GroundPiece", of_class::<PieceRef>(lua)),
        ("mr.Pose", of_class::<PoseRef>(lua)),
        ("mr.Ragdoll", of_class::<RagdollRef>(lua)),
        ("mr.Rotation", of_class::<Rotation>(lua)),
        ("mr.Sound", of_class::<SoundRef>(lua)),
        ("mr.Vector", of_class::<Vector>(lua)),
        ("mr.Watch", of_class::<crate::testkit::WatchRef>(lua)),
        ("mr.Expect", [in_lua(include_str!("../testkit/expect.lua"), "function matchers:"), matchers].concat()),
        ("mr.Cutscene", in_lua(include_str!("../../crates/runtime/src/lua/cutscene.lua"), "function scene:")),
    ];
    let sections = sections();
    for (class, names) in bound {
        assert_eq!(defined_names(&sections, class), BTreeSet::from_iter(names), "{class}");
    }
}

#[test]
fn every_type_that_is_named_is_defined_once() {
    let (sections, tables) = (sections(), option_tables());
    let aliases = sections.iter().flat_map(|section| &section.aliases).map(|alias| alias.name);
    let classes = sections.iter().flat_map(|section| &section.classes).map(|class| class.name);
    let mut defined = BTreeSet::new();
    for name in aliases.chain(classes).flat_map(names_in).chain(tables.iter().map(|table| table.class)) {
        assert!(defined.insert(name), "mr.{name} is defined twice");
    }
    let definitions = write::definitions(&sections);
    for line in definitions.lines().filter(|line| line.starts_with("---@")) {
        for name in names_in(line.split(" # ").next().unwrap()) {
            assert!(defined.contains(name), "mr.{name} is not defined; is its file's TABLES listed in its mod.rs?");
        }
    }
}

#[test]
fn everything_has_a_description_and_every_option_a_default() {
    let check = |name: &str, text: &str| {
        let is_sentence = text.starts_with(char::is_uppercase) && text.ends_with(['.', '`']) && text.contains(' ');
        let leans_on_a_neighbour =
            ["The same ", "Of ", "By ", "For ", "Likewise"].iter().any(|it| text.starts_with(it));
        assert!(is_sentence && !leans_on_a_neighbour, "{name} needs a description that stands alone, not {text:?}");
    };
    for section in sections() {
        for member in all_members(&section) {
            check(member.name, &member.text);
        }
        for class in &section.classes {
            check(class.name, &class.text);
        }
        for function in &section.functions {
            check(function.path, &function.text);
        }
    }
    for table in option_tables() {
        check(table.class, table.about.trim());
        for row in table.rows {
            let name = format!("{}.{}", table.class, row.name);
            check(&name, row.text.trim());
            let default = (row.details)().default;
            assert!(!matches!(default.as_deref(), Some("" | "``")), "{name} has a default that can't be spelled");
        }
    }
}

#[test]
fn the_definitions_and_the_reference_are_current() {
    let sections = sections();
    let files = [
        ("crates/runtime/src/lua/moonrig.d.lua", write::definitions(&sections)),
        ("docs/api.md", write::reference(&sections)),
    ];
    for (file, text) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        if std::env::var_os("MOONRIG_WRITE_REFERENCE").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let is_current = std::fs::read_to_string(path).unwrap().lines().eq(text.lines());
        assert!(is_current, "{file} is out of date; run this test with MOONRIG_WRITE_REFERENCE=1");
    }
}
