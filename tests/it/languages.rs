//! Lines in other languages, line sheets, the times of words, and subtitles.

use crate::support::{Project, repository, script};
use serde_json::Value;

const SHEET: &str = "id,speaker,text,emotion,fr
hi,Ada,\"Hello <i>there</i>, 1 < 2 & {cue=door}more\",happy,Tu veux deux œufs
bad/id,ada,x,,x
bye,bea,Goodbye,,Au revoir
";
const SCENE: &str = r#"
local mr = require "moonrig"
local lines = mr.sheet("lines.csv", { language = "en" })
for _, name in ipairs { "ada", "bea" } do
  local one = mr.character(name)
  one:lipsync("mouth", { mode = "visemes" })
  one:emotion("mood", {})
end
mr.task("talk", function() for _, id in ipairs(lines.ids) do lines:say(id):wait() end end)
"#;

fn scene() -> Project {
    let project = Project::new();
    project.write("lines.csv", SHEET).write("en.lua", SCENE).write("fr.lua", SCENE.replace("\"en\"", "\"fr\""));
    project
}

fn text(project: &Project, name: &str) -> String {
    String::from_utf8(project.read(name)).unwrap()
}

/// Lists the visemes of a file of curves, each once for as long as it holds.
fn visemes(curves: &Value) -> String {
    let mut visemes: Vec<_> = curves["visemes"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    visemes.dedup();
    visemes.join(" ")
}

#[test_with::executable(espeak-ng, kakasi)]
#[test]
fn the_lips_follow_each_language_s_own_phones() {
    let project = Project::new();
    for (language, words, shapes) in [
        ("fr", "tu veux", "DD ou FF ou"),
        ("de", "Wüste", "FF ou SS DD aa"),
        ("de-AT", "kurz", "kk ou aa SS"),
        ("fr-CA", "je", "CH ou"),
        ("ja-JP", "さんぽ", "SS aa PP oh"),
        ("ja-x-name", "ミモ・マーー", "PP ih PP oh PP aa"),
        ("fr-BE", "e\u{301}te\u{301}", "E DD E"),
        ("ja-x-verb", "私は待って", "ou aa DD aa SS ih ou aa PP aa DD E"),
        ("es", "vaca", "PP aa kk aa"),
        ("it", "fuoco", "FF ou oh kk oh"),
        ("pt-BR", "vou", "FF oh ou"),
        ("ru", "мы", "PP ih"),
        ("pl", "woda", "FF oh DD aa"),
        ("ja", "海", "ou PP ih"),
        ("ko", "바보", "PP aa PP oh"),
        ("zh", "女", "nn ou"),
    ] {
        project.write("lines.csv", format!("id,text\n{language},{words}\n"));
        project.done(&format!("lipsync lines.csv --language {language} -o out"));
        assert_eq!(visemes(&project.json(&format!("out/{language}.json"))), format!("sil {shapes} sil"), "{language}");
    }
}

#[test_with::executable(espeak-ng)]
#[test]
fn excel_s_tab_separated_text_in_the_language_s_code_page_reads_as_a_clean_sheet() {
    let project = Project::new();
    let clean = "id,speaker,pl\nhi,ada,Cześć! Dziękuję.\n";
    project.write("lines.csv", clean).write("lines.txt", encoding_rs::WINDOWS_1250.encode(&clean.replace(',', "\t")).0);
    let [clean, saved] = ["csv", "txt"].map(|extension| {
        let body = format!("mr.character('ada') mr.sheet('lines.{extension}', {{ language = 'pl' }}):say('hi')");
        project.write("a.lua", script(&body)).done(&format!("lines a.lua --subtitles {extension}.srt"));
        project.done(&format!("lipsync lines.{extension} --language pl -o {extension}"));
        [format!("{extension}.srt"), format!("{extension}/hi.json")].map(|name| text(&project, &name))
    });
    assert!(clean[0].contains("Cześć! Dziękuję."), "{clean:?}");
    assert_eq!(saved, clean);
}

#[test_with::executable(espeak-ng)]
#[test]
fn a_character_that_the_pronouncer_would_name_is_reported() {
    let project = Project::new();
    let said = project.write("lines.csv", "id,text\na,漢 안녕\n").done("lipsync lines.csv --language ko -o out").err;
    assert!(said.contains("can't read one of its Chinese or Japanese characters"), "{said}");
}

#[test]
fn text_that_cannot_be_pronounced_follows_the_sound_with_a_warning() {
    let project = Project::new();
    project.write("a.ogg", std::fs::read(repository().join("assets/hello.ogg")).unwrap()).write("a.txt", "Hallo");
    let alone = project.done("lipsync a.ogg --mode visemes").out;
    let mut without_programs = project.command(&["lipsync", "a.ogg", "--text", "a.txt", "--language", "de"]);
    let output = without_programs.env("PATH", project.path("")).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("need the program espeak-ng"));
    assert_eq!(String::from_utf8_lossy(&output.stdout), alone);
    let unknown = project.done("lipsync a.ogg --text a.txt --language xx");
    assert!(unknown.err.contains("can't be pronounced") && unknown.out == alone, "{unknown:?}");
}

#[test]
fn a_scene_plays_from_a_sheet_and_writes_its_subtitles() {
    let project = scene();
    let ran = project.done("lines en.lua --subtitles a.vtt");
    assert!(ran.err.contains("lines.csv:3: the id 'bad/id'") && ran.out.contains("bea: bye.wav"), "{ran:?}");
    let vtt = text(&project, "a.vtt");
    assert!(vtt.starts_with("WEBVTT\n\n1\n00:00:00.120 --> "), "{vtt}");
    assert!(
        vtt.contains("\n<v ada>Hello there, 1 &lt; 2 &amp; more\n\n2\n") && vtt.ends_with("<v bea>Goodbye\n\n"),
        "{vtt}"
    );
    project.done("lines en.lua --subtitles a.srt");
    assert!(text(&project, "a.srt").starts_with("1\n00:00:00,120 --> "));

    project.done("bake en.lua -o baked --lines lines.csv");
    let [hi, bye] = ["hi", "bye"].map(|id| project.json(&format!("baked/{id}.events.json")));
    assert_eq!([&hi["character"], &bye["character"], &hi["events"][0]["name"]], ["ada", "bea", "door"]);
}

#[test_with::executable(espeak-ng)]
#[test]
fn one_option_switches_the_language_and_a_pack_needs_no_pronouncer() {
    let project = scene();
    project.done("lines fr.lua --subtitles fr.srt");
    assert!(text(&project, "fr.srt").contains("Tu veux deux œufs\n\n2\n"));
    project.done("export fr.lua -o out");
    let mut scene = moonrig_runtime::Scene::open(project.path("out/fr.moonrig")).unwrap();
    (0..120).for_each(|_| scene.step().unwrap());
    let messages = format!("{:?}", scene.take_messages());
    assert!(!messages.contains("pronounced"), "{messages}");
}

#[cfg(feature = "viewer")]
#[test]
fn a_frame_between_two_ticks_has_its_subtitle() {
    let project = scene();
    let [plain, subtitled] = [("a", ""), ("b", " --subtitles")].map(|(name, option)| {
        project
            .done(&format!("render en.lua -o {name}.png --time 0.51 --seconds 0.1 --frames 2 --size 160x90{option}"));
        project.read(&format!("{name}.png"))
    });
    assert!(plain != subtitled);
}

#[test]
fn a_tag_with_no_equals_sign_is_reported() {
    let project = scene();
    let said = project.write("lines.csv", SHEET.replace("cue=door", "cue door")).done("lines en.lua").err;
    assert!(said.contains("{cue door} is no tag"), "{said}");
}

#[test_with::executable(espeak-ng)]
#[test]
fn a_command_s_language_takes_the_place_of_the_script_s() {
    let project = scene();
    project.done("lines en.lua --language fr --subtitles given.srt");
    project.done("lines fr.lua --subtitles own.srt");
    assert_eq!(text(&project, "given.srt"), text(&project, "own.srt"));
    project.done("bake en.lua --language fr --scene --tasks --animation-only -o fr.glb");
    assert_eq!(project.json("fr.events.json")["sounds"][1]["text"], "Au revoir");
}

#[test]
fn a_baked_line_warns_of_an_emotion_that_its_speaker_lacks() {
    let project = scene();
    let said =
        project.write("lines.csv", SHEET.replace("happy", "hapy")).done("bake en.lua -o out --lines lines.csv --face");
    assert!(said.err.contains("hi: ") && said.err.contains("emotion 'hapy'"), "{said:?}");
}

#[test]
fn a_recording_in_any_format_takes_the_place_of_a_sheet_s_placeholder() {
    let project = scene();
    let mut scene = moonrig::Scene::open(project.path("en.lua")).unwrap();
    scene.step().unwrap();
    assert!(!scene.has_changed());
    project.write("hi.ogg", std::fs::read(repository().join("assets/peppers.ogg")).unwrap());
    assert!(scene.has_changed());
    scene.reload().unwrap();
    assert!((scene.lines()[0].duration - 4.64).abs() < 0.01);
    assert!(!format!("{:?}", scene.take_messages()).contains("is that it?"));
}

#[test]
fn a_sheet_in_the_current_folder_has_its_recordings_in_every_command() {
    let project = Project::new();
    project.write("a.ogg", std::fs::read(repository().join("assets/peppers.ogg")).unwrap());
    project.write("l.csv", "id,speaker,text,emotion\na,ada,Five fresh peppers.,smug\n");
    project.write("s.lua", script("mr.character('ada'):lipsync('mouth', {}) mr.sheet('l.csv'):say('a')"));
    for line in ["lines s.lua", "lipsync l.csv -o curves"] {
        let ran = project.done(line);
        assert!(ran.out.contains("\t4.64\t"), "{ran:?}");
    }
    assert!(project.done("export s.lua -o out").err.contains("a.ogg"));
    let said = project.write("t.lua", script("mr.character('ada')")).done("bake t.lua -o baked --lines l.csv").err;
    assert_eq!(["placeholder", "'smug'"].map(|text| said.matches(text).count()), [0, 1], "{said}");
}
