//! Prepares Japanese for kakasi and espeak-ng, each of which stumbles on some ordinary text, and parts their result.

use moonrig_core::error::{Result, bail};
use unicode_normalization::UnicodeNormalization;

const VOWELS: &str = "aäeiouɯəɪʊɐɑɛɔæʌ";
/// What belongs to the sound before it: marks of length and quality, and the nasals that end a syllable.
const TRAILING: &str = "ː\u{31e}ᵝɴŋ";

pub fn is_kanji(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{20000}'..)
}

/// Leaves only what kakasi 2.3 reads rightly. It drops a kanji that stands before "っ", which the lips do not show, and
/// writes nonsense for any character outside JIS X 0208.
pub fn for_kakasi(text: &str) -> Result<String> {
    let text = text.nfkc().filter(|letter| *letter != 'っ').collect::<String>().replace('%', "パーセント");
    let is_in_jis = |letter: &char| matches!(*encoding_rs::EUC_JP.encode(&letter.to_string()).0, [0xb0..=0xf4, _]);
    if let Some(rare) = text.chars().find(|letter| is_kanji(*letter) && !is_in_jis(letter)) {
        bail!("kakasi can't read '{rare}'; write that word in kana");
    }
    let is_kept = |letter: char| {
        is_kanji(letter) || matches!(letter, ' '..='~' | 'ぁ'..='ん' | 'ァ'..='ヴ' | 'ー' | '々' | '、' | '。')
    };
    Ok(text.replace(|letter| !is_kept(letter), " "))
}

/// Respells the two particles that are not said as they are written, in text that kakasi has parted into words.
pub fn with_spoken_particles(kana: &str) -> String {
    let spoken = |word| match word {
        "は" => "わ",
        "へ" => "え",
        word => word,
    };
    kana.split(' ').map(spoken).collect::<Vec<_>>().join(" ")
}

/// Respells what espeak-ng stumbles on: small kana in rare pairs, marks of length, and the dot between two names.
pub fn in_plain_kana(text: &str) -> String {
    const SMALL: &str = "ぁぃぅぇぉゎァィゥェォヮ";
    const FULL: &str = "あいうえおわアイウエオワ";
    let full = |letter: char| SMALL.chars().zip(FULL.chars()).find(|(small, _)| *small == letter).map(|(_, full)| full);
    text.replace('ー', "").replace('・', " ").chars().map(|letter| full(letter).unwrap_or(letter)).collect()
}

/// Puts a space after each syllable, since each written character is timed as a word.
pub fn by_syllables(ipa: &str) -> String {
    let (mut parted, mut vowel) = (String::new(), None);
    for symbol in ipa.chars().filter(|symbol| !"ˈˌ".contains(*symbol)) {
        if !TRAILING.contains(symbol) {
            if vowel.is_some_and(|vowel| vowel != symbol) && !symbol.is_whitespace() {
                parted.push(' ');
            }
            vowel = VOWELS.contains(symbol).then_some(symbol);
        }
        parted.push(symbol);
    }
    parted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kakasi_is_given_only_what_it_reads() {
        assert_eq!(for_kakasi("待って—ﾊﾟﾊﾟ！５％").unwrap(), "待て パパ!5パーセント");
        assert!(for_kakasi("髙橋").unwrap_err().message().contains('髙'));
    }

    #[test]
    fn a_long_vowel_and_a_final_nasal_stay_in_their_syllable() {
        assert_eq!(by_syllables("ɽˈääme̞ɴ kˈo̞o̞çiː\nsämpo̞"), "ɽää me̞ɴ ko̞o̞ çiː\nsä mpo̞");
    }
}
