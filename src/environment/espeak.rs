//! What espeak-ng does where it is installed: it pronounces other languages, and speaks placeholder lines.

use super::japanese;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::speech::Sound;
use moonrig_runtime::assets::primary_language;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use unicode_normalization::UnicodeNormalization;

const PROGRAM: &str = "espeak-ng";
/// Bytes. A longer text is only mouthed, since a save must stay quick.
const LONGEST_SPOKEN: usize = 2000;
/// Where espeak-ng 1.51 departs from the IPA in a way that shows on the lips: the language, its symbol and the right one.
/// It writes a third tone and a Japanese "n" as vowels, aspiration as a sound of its own, and a German "ur" as two question
/// marks. The French schwa is rounded.
const MISSPELLINGS: &[(&str, &str, &str)] = &[
    ("de", "??", "ʊɐ"),
    ("fr", "ə", "ø"),
    ("ja", "ũp", "mp"),
    ("ja", "ũb", "mb"),
    ("ja", "ũ", "ɴ"),
    ("ru", "y", "ɨ"),
    ("pt", "y", "ɪ"),
    ("ja", "ɯᵝ", "u"),
    ("zh", "ɜ", ""),
    ("zh", "h", ""),
    ("zh", "s.", "ʂ"),
    ("zh", "o-", "ɤ"),
    ("ko", "ph", "p"),
    ("ko", "th", "t"),
    ("ko", "kh", "k"),
];

/// A stand-in voice for a line. It is `None` where there is no synthesiser, or it fails.
pub fn speak(words: &str, language: Option<&str>) -> Option<Sound> {
    if words.len() > LONGEST_SPOKEN {
        return None;
    }
    let folder = tempfile::tempdir().ok()?;
    let sound = folder.path().join("line.wav");
    espeak(words, language.unwrap_or("en-us"), &["-w", sound.to_str()?]).ok()?;
    moonrig_runtime::import::sound::decode(std::fs::read(sound).ok()?).ok()
}

/// Writes text in IPA, with a space between words and a line for each clause.
pub fn pronounce(text: &str, language: &str) -> Result<String> {
    let read = |text: &str| espeak(text, language, &["-q", "--ipa"]);
    let mut ipa = read(text)?;
    if has_unread_letter(&ipa) && primary_language(language) == "ja" {
        ipa = read(&japanese::in_plain_kana(text))?;
    }
    if has_unread_letter(&ipa) {
        bail!("{PROGRAM} can't read one of its Chinese or Japanese characters; write that word as it sounds");
    }
    let ipa = between_codes(&ipa).concat();
    let family = if voice_of(language).starts_with("cmn") { "zh" } else { primary_language(language) };
    let misspellings = MISSPELLINGS.iter().filter(|(of, ..)| *of == family);
    let ipa = misspellings.fold(ipa, |ipa, (_, wrong, right)| ipa.replace(wrong, right));
    Ok(if family == "ja" { japanese::by_syllables(&ipa) } else { ipa })
}

/// Splits IPA where its language changes. A word of another stands between the codes of the two, as in "(en)wiːkˈɛnd(fr)".
fn between_codes(ipa: &str) -> Vec<&str> {
    ipa.split(['(', ')']).step_by(2).collect()
}

/// Whether espeak-ng has said "Japanese letter" or "Chinese letter" for a character that it does not know.
fn has_unread_letter(ipa: &str) -> bool {
    between_codes(ipa).windows(2).any(|pair| ["dʒˈapəniːz", "tʃˈaɪniːz"].contains(&pair[0]) && pair[1].starts_with('l'))
}

fn voice_of(language: &str) -> &str {
    match (primary_language(language), language) {
        (_, "zh-hk" | "zh-yue") => "yue",
        // The plain Mandarin voice reads its own pinyin as English.
        ("zh" | "cmn", _) => "cmn-latn-pinyin",
        _ => language,
    }
}

fn espeak(text: &str, language: &str, arguments: &[&str]) -> Result<String> {
    // Double brackets would be read as phonemes, and a control character as a command.
    // An accent that is stored apart from its letter would be lost.
    let mut text =
        text.nfc().collect::<String>().replace(|letter: char| letter.is_control() || "[]".contains(letter), " ");
    if primary_language(language) == "ja" && text.contains(japanese::is_kanji) {
        let advice = "kanji need the program kakasi; install it, or write the line in kana";
        let kana = filter("kakasi", &["-i", "utf8", "-o", "utf8", "-JH", "-s"], &japanese::for_kakasi(&text)?);
        text = japanese::with_spoken_particles(&kana.ok().flatten().ok_or(Error::new(advice))?);
    }
    for voice in [voice_of(language), primary_language(language)] {
        match filter(PROGRAM, &[&["-b", "1", "-v", voice], arguments].concat(), &text) {
            Ok(Some(output)) => return Ok(output),
            Ok(None) => {}
            Err(why) => bail!(
                "languages other than English need the program {PROGRAM}, which could not be run ({why}); install it from your system's packages"
            ),
        }
    }
    bail!("{PROGRAM} has no language '{language}'; `{PROGRAM} --voices` lists those that it has")
}

/// Runs a program with text as its input, so that no word can be taken for an option. Returns its output if it succeeds.
fn filter(program: &str, arguments: &[&str], text: &str) -> std::io::Result<Option<String>> {
    let mut input = tempfile::tempfile()?;
    writeln!(input, "{text}")?;
    input.rewind()?;
    let output = Command::new(program).args(arguments).stdin(input).stderr(Stdio::null()).output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}
