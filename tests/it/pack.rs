//! Packs: what `moonrig export` puts in one, and how a game's scene runs from it.

use crate::support::{Project, repository, script};
use moonrig_runtime::{ErrorKind, Host, Memory, Options, Scene};

/// Opens a pack in a host that has no other file.
fn open(pack: Vec<u8>) -> moonrig_runtime::Result<Scene> {
    let files = Memory::default();
    files.insert("game.moonrig", pack);
    Scene::open_in(Host::new(files), "game.moonrig", &Options::default())
}

#[test]
fn a_pack_moves_to_the_same_bits_as_its_script() {
    for name in ["demo", "dialogue", "effects", "match", "ragdoll"] {
        let (project, path) = (Project::new(), repository().join(format!("scripts/{name}.lua")));
        assert_eq!(project.run(&["export", path.to_str().unwrap(), "-o", "out"]).code, Some(0));
        let mut packed = open(project.read(&format!("out/{name}.moonrig"))).unwrap();
        let mut loose = moonrig::Scene::open(path).unwrap();
        for tick in 0..120 {
            for key in ["w", "k", "t"] {
                packed.set_key(key, tick > 40).unwrap();
                loose.set_key(key, tick > 40).unwrap();
            }
            packed.step().unwrap();
            loose.step().unwrap();
            assert_eq!(packed.fingerprint(), loose.fingerprint(), "{name}, tick {tick}");
        }
        assert_eq!(packed.take_messages(), loose.take_messages(), "{name}");
    }
}

#[test]
fn a_pack_holds_the_files_that_its_script_names_and_no_others() {
    let body = r#"local hero = mr.character('hero', { params = { line = '' } })
        local later = { require, 'notes', 'keys.json', '../' }
        function mr.update()
          local line = hero.params.line
          hero.params.line = ''
          if line == 'one' then hero:say('Voice\\one.ogg', { text = [[Hello there.]] }) end
          if line == 'bark' then hero:say(('barks/dog%s/%d.ogg'):format('s', 2)) end
          if line == 'module' then print((require 'parts.late')) end
          if line:find('ogg') then hero:say(line) end
        end"#;
    let project = Project::new();
    let sound = std::fs::read(repository().join("assets/hello.ogg")).unwrap();
    for name in ["voice/one", "voice/two", "barks/dogs/1", "barks/dogs/2", "barks/cat", "more/deep/three", "../outside"]
    {
        project.write(&format!("game/{name}.ogg"), &sound);
    }
    project.write("game/notes.lua", "").write("game/keys.json", "{}").write("game/more/keys.json", "{}");
    project.write("game/parts/late.lua", "return 'late'").write("game/a.lua", script(body));
    let said = project.done("export game/a.lua -o out --include game/more").err;
    // Where the disk ignores case, a name stays as the script spelled it.
    let mut listed: Vec<String> = said.lines().nth(1).unwrap().trim().split(", ").map(str::to_lowercase).collect();
    listed.sort();
    let wanted = "<bundled>/assets/hero.glb a.lua barks/dogs/1.ogg barks/dogs/2.ogg more/deep/three.ogg parts/late.lua voice/one.ogg";
    assert_eq!(listed.join(" "), wanted, "{said}");

    let mut scene = open(project.read("out/a.moonrig")).unwrap();
    let mut ask = |line: &str| {
        scene.set_param("hero", "line", moonrig_runtime::Param::Text(line.into())).unwrap();
        let stepped = scene.step();
        (stepped, scene.take_messages().concat(), scene.lines().pop().map(|line| scene.line_file(line.id).unwrap()))
    };
    for line in ["one", "bark", "more/deep/three.ogg"] {
        let (stepped, _, file) = ask(line);
        assert!(stepped.is_ok() && file.as_ref() == Some(&sound), "{line}: {stepped:?}");
    }
    assert_eq!(ask("module").1, "late");
    let (stepped, warning, _) = ask("voice/two.ogg");
    assert!(
        stepped.is_err() && warning.contains("two.ogg: the pack lacks it") && warning.contains("--include"),
        "{warning}"
    );
}

#[test]
fn another_export_reloads_and_a_damaged_one_does_not() {
    let project = Project::new();
    let export = |speed: u32| {
        let body = format!(
            "local one = mr.character('one', {{}}) function mr.update() one.velocity = mr.vec3({speed}, 0, 0) end"
        );
        project.write("a.lua", script(&body)).done("export a.lua -o out");
    };
    export(60);
    let mut scene = Scene::open(project.path("out/a.moonrig")).unwrap();
    scene.step().unwrap();
    assert!(!scene.has_changed());
    export(120);
    assert!(scene.has_changed());
    scene.reload().unwrap();

    let pack = project.read("out/a.moonrig");
    project.write("out/a.moonrig", &pack[..pack.len() / 2]);
    assert!(scene.has_changed() && scene.reload().is_err() && !scene.has_changed());
    scene.step().unwrap();
    assert!((scene.character("one").unwrap().position()[0] - 5.0).abs() < 1e-9);
    assert!(
        project
            .run(&["trace", "out/a.moonrig", "--seconds", "1"])
            .err
            .contains("give the script that it was made from")
    );
}

fn version_1() -> Vec<u8> {
    std::fs::read(repository().join("tests/packs/version_1.moonrig")).unwrap()
}

/// `tests/packs/version_1.lua` is the script that it was made from. The pack is never written again.
#[test]
fn a_pack_of_version_1_opens_and_moves_as_its_script_does() {
    let mut packed = open(version_1()).unwrap();
    let mut loose = Scene::open(repository().join("tests/packs/version_1.lua")).unwrap();
    assert!(packed.take_messages().concat().contains("another version of moonrig wrote this pack"));
    for _ in 0..30 {
        packed.step().unwrap();
        loose.step().unwrap();
    }
    assert_eq!(packed.lines().len(), 2);
    for name in loose.character_names() {
        let [found, wanted] = [&packed, &loose].map(|scene| {
            let (character, mut matrices, mut weights) = (scene.character(&name).unwrap(), Vec::new(), Vec::new());
            character.world_matrices(&mut matrices);
            character.morph_weights(&mut weights);
            [matrices.concat(), weights].concat()
        });
        assert!(found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.001), "{name}");
    }
}

#[test]
fn damage_anywhere_in_a_pack_is_an_error_or_harmless() {
    let (pack, mut random) = (version_1(), fastrand::Rng::with_seed(17));
    let failures = (0..60).filter_map(|round| {
        let mut damaged = pack.clone();
        let at = random.usize(..if round < 20 { 60 } else { pack.len() });
        if round % 4 == 0 {
            damaged.truncate(at)
        } else {
            damaged[at] ^= 1 << random.u8(..8)
        }
        open(damaged).err()
    });
    assert!(failures.count() > 30);
    let newer = open([b"moonrig pack 2", &pack["moonrig pack 1".len()..]].concat()).err().unwrap();
    assert!(newer.kind() == ErrorKind::BadFile && newer.to_string().contains("from a newer moonrig"), "{newer}");
}
