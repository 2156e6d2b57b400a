use super::*;
use crate::environment::SceneSource;
use moonrig_runtime::lua::Subject;
use moonrig_runtime::recording::Recording;
use std::fs;
use std::path::{Path, PathBuf};

/// Loads a script as the window does, and lists the numbers of its declarations of `hero`.
fn numbers(script: &Path) -> Vec<Number> {
    fn gather(node: &Node, numbers: &mut Vec<Number>) {
        match node {
            Node::Table(entries) => entries.iter().for_each(|(_, inner)| gather(inner, numbers)),
            _ => numbers.extend(node.numbers().into_iter().cloned()),
        }
    }
    let source = SceneSource { is_edited: true, ..SceneSource::new(script) };
    let sim = source.open(&Recording::new(60.0, 0)).unwrap();
    let (mut declarations, mut numbers) = (Declarations::default(), Vec::new());
    declarations.follow(&sim);
    for declaration in declarations.of(&Subject::Character("hero".into())).iter() {
        gather(&declaration.options, &mut numbers);
    }
    numbers
}

fn file_with(bytes: impl AsRef<[u8]>) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hero.lua");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

/// Saves text in one of the ways that editors do.
fn encoded(text: &str, way: usize) -> Vec<u8> {
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match way {
        0 => text.into(),
        1 => format!("\u{feff}{text}").into(),
        2 => units().flat_map(u16::to_le_bytes).collect(),
        3 => units().flat_map(u16::to_be_bytes).collect(),
        _ => text.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
    }
}

#[test]
fn a_rewrite_changes_only_its_literal() {
    const NOISE: [&str; 8] =
        [" ", "\t", "\n", "", " --[[ 0.5 déjà vu ]] ", " -- amplitude = 7, für später\n", "--[==[ ]] 3 ]==]", "\n\n"];
    let mut random = fastrand::Rng::with_seed(20);
    for _ in 0..60 {
        // The script is these pieces in a row, and each number is a piece of its own.
        let first_line = random.choice(["", "#!/usr/bin/env moonrig\n", "-- 12 été\n"]).unwrap();
        let mut pieces = vec![format!("{first_line}local hero = require('moonrig').character('hero')\n")];
        let mut places = Vec::new();
        for wave in 0..random.usize(1..5) {
            let whole = 10 * wave + random.usize(1..10);
            let forms = [
                (format!("{whole}"), whole as f64),
                (format!("-{whole}.25"), -(whole as f64) - 0.25),
                (format!("- {whole}"), -(whole as f64)),
                (format!("{whole:#x}"), whole as f64),
                (format!("{whole}5e-1"), whole as f64 + 0.5),
            ];
            let (written, value) = random.choice(forms).unwrap();
            let [a, b, c] = [(); 3].map(|()| random.choice(NOISE).unwrap());
            let call = format!("hero:wave('{whole}', {{{a}joint = \"chest\", axis = 'z', amplitude");
            let (before, after) = match random.usize(..3) {
                0 => (format!("{call} ={b}"), format!("{c}}})\n")),
                1 => (format!("local size{wave} ={b}"), format!("{c};{call} = size{wave} }}) ")),
                _ => (format!("local sizes = {{ 99,{b}("), format!("){c}}} {call} = sizes[2] }})\n")),
            };
            places.push((pieces.len() + 1, value));
            pieces.extend([before, written, after]);
        }
        let (way, ending) = (random.usize(..5), random.choice(["\n", "\r\n", "\r"]).unwrap());
        let ending = if first_line.starts_with('#') { "\n" } else { ending };
        let saved = |pieces: &[String]| encoded(&pieces.concat().replace('\n', ending), way);
        let (_folder, path) = file_with(saved(&pieces));
        let (piece, old) = random.choice(places).unwrap();
        let new = f64::from(random.i32(-400..400)) / 8.0 + 0.0625;
        let number = numbers(&path).into_iter().find(|number| number.value == old).unwrap();
        let change = number.changed_to(new).unwrap_or_else(|| panic!("{old} is not traced in {}", pieces.concat()));
        let rewritten = Literal::rewrite(&[change]).unwrap();
        pieces[piece] = new.to_string();
        assert!(rewritten == saved(&pieces), "encoding {way}, {ending:?}: {}", pieces.concat());
        fs::write(&path, rewritten).unwrap();
        assert!(numbers(&path).iter().any(|number| number.value == new));
    }
}

#[test]
fn a_number_is_traced_to_its_literal_or_else_to_the_line_that_computes_it() {
    let (folder, path) = file_with(
        "local mr = require 'moonrig'
        local style = require 'style'
        local hero = mr.character('hero', { position = mr.vec3(1, 2, 1 + 2) })
        local function sway(name, size) hero:wave(name, { joint = 'head', axis = 'x', amplitude = size }) end
        local function options(size) size = size or 1 return { joint = 'head', axis = 'x', amplitude = size } end
        hero:wave('a', options(4))
        hero:wave('b', options(style.size))
        local changing = 6
        changing = changing + 1
        hero:wave('c', options(changing))
        sway('d', 8) sway('e', 9)
        hero:ik('f', { to = 'left_hand', target = mr.vec3(0.1, 0.2, 0.3) })",
    );
    fs::write(folder.path().join("style.lua"), "return {\n  size = 5.0,\n}").unwrap();
    let described = |number: &Number| {
        let (file, line) = number.place();
        let kind = if number.literal().is_some() { "literal" } else { "computed" };
        format!("{} {kind} {}:{line}", number.value, file.file_name().unwrap().display())
    };
    let numbers = numbers(&path);
    let expected = [
        "1 literal hero.lua:3",
        "2 literal hero.lua:3",
        "3 computed hero.lua:3",
        "4 literal hero.lua:6",
        "5 literal style.lua:2",
        "7 computed hero.lua:10",
        "8 computed hero.lua:4",
        "9 computed hero.lua:4",
        "0.1 literal hero.lua:12",
        "0.2 literal hero.lua:12",
        "0.3 literal hero.lua:12",
    ];
    assert_eq!(numbers.iter().map(described).collect::<Vec<_>>(), expected);
    assert_eq!(Literal::rewrite(&[numbers[4].changed_to(6.0).unwrap()]).unwrap(), b"return {\n  size = 6.0,\n}");
}

#[test]
fn an_edit_is_undone_and_redone_around_changes_from_outside() {
    let (_folder, path) = file_with("a = 1\nb = 2\n");
    let read = || fs::read_to_string(&path).unwrap();
    let mut edits = Edits::default();
    fs::write(&path, "-- new\na = 1\nb = 3\n").unwrap();
    edits.write(&path, b"a = 1\nb = 2\n", b"a = 1.5\nb = 2\n").unwrap();
    assert_eq!(read(), "-- new\na = 1.5\nb = 3\n");
    fs::write(&path, read() + "c = 4\n").unwrap();
    edits.step_back(false).unwrap();
    assert_eq!(read(), "-- new\na = 1\nb = 3\nc = 4\n");
    edits.step_back(true).unwrap();
    assert_eq!(read(), "-- new\na = 1.5\nb = 3\nc = 4\n");
}

#[test]
fn undoing_the_edit_that_made_a_file_takes_the_file_away() {
    let (folder, _) = file_with("");
    let (path, mut edits) = (folder.path().join("a.cues"), Edits::default());
    edits.write(&path, b"", b"a cue").unwrap();
    for is_redo in [false, true, false] {
        edits.step_back(is_redo).unwrap();
        assert_eq!(path.exists(), is_redo);
    }
}

#[test]
fn a_line_that_was_changed_outside_is_never_overwritten() {
    for outside in ["a = 10\n", "local a = 1\n", "a = 1 -- mine\n", "a = 1\na = 1\n", ""] {
        let (_folder, path) = file_with(outside);
        let refusal = Edits::default().write(&path, b"a = 1\n", b"a = 2\n").unwrap_err();
        assert!(refusal.message().contains("changed outside"), "{refusal}");
        assert_eq!(fs::read_to_string(&path).unwrap(), outside);
    }
}

#[test]
fn a_read_only_file_is_never_overwritten() {
    let (_folder, path) = file_with("a = 1\n");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let refusal = Edits::default().write(&path, b"a = 1\n", b"a = 2\n").unwrap_err();
    assert!(refusal.message().contains("read-only"), "{refusal}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "a = 1\n");
}
