//! Turns a line's text into its wording: English as it is, and any other language through the host's pronouncer.

use super::{Assets, Job};
use crate::Host;
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::{Wording, spoken_text};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

/// A script that makes up its lines as it runs must not fill the memory.
const MOST_KEPT: usize = 100_000;

/// Lines in IPA, each by its language and its spoken text. It is part of the pack format.
pub type Pronunciations = BTreeMap<(String, String), Arc<str>>;

/// Checks a BCP 47 code, and returns it in lower case with hyphens.
pub fn language_code(written: &str) -> Result<Arc<str>> {
    let code = written.trim().to_ascii_lowercase().replace('_', "-");
    let mut parts = code.split('-');
    let is_language = |part: &str| (2..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_subtag = |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !(parts.next().is_some_and(is_language) && parts.all(is_subtag)) {
        bail!(
            "'{}' is no language code; give one such as de, ja or pt-BR",
            crate::import::text::shortened(written, 40)
        );
    }
    Ok(code.into())
}

/// The language of a checked code, without its region or script.
pub fn primary_language(code: &str) -> &str {
    code.split('-').next().unwrap_or(code)
}

/// A code's language, and whether it is Chinese in traditional characters. Codes that agree in both are written alike.
pub(crate) fn written_form(code: &str) -> (&str, bool) {
    let has = |tags: &[&str]| code.split('-').skip(1).any(|tag| tags.contains(&tag));
    let language = primary_language(code);
    (language, language == "zh" && !has(&["hans"]) && has(&["hant", "tw", "hk", "mo"]))
}

/// The host's pronouncer, with what it has read so far. Its clones share that.
#[derive(Clone)]
pub(super) struct Pronouncer {
    host: Host,
    known: Arc<Mutex<Pronunciations>>,
}

impl Pronouncer {
    pub fn new(host: Host) -> Self {
        Self { host, known: Arc::default() }
    }

    fn wording(&self, text: &Arc<str>, language: Option<&str>) -> Result<Wording> {
        let Some(language) = language.filter(|code| primary_language(code) != "en" && !text.trim().is_empty()) else {
            return Ok(Wording::English(text.clone()));
        };
        let key = (language.to_owned(), spoken_text(text));
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = known().get(&key).cloned().or_else(|| self.host.pack.as_ref()?.pronunciation(&key));
        let ipa = earlier.map_or_else(|| self.host.tools.pronounce(&key.1, language).map(Arc::from), Ok)?;
        if known().len() < MOST_KEPT {
            known().insert(key, ipa.clone());
        }
        Ok(Wording::Pronounced { ipa })
    }
}

impl Assets {
    /// Finds how a text sounds. `language` is a checked code, and with none the text is English.
    pub fn wording(&self, text: &Arc<str>, language: Option<&str>) -> Result<Wording> {
        self.pronouncer.wording(text, language)
    }

    /// Makes the job that pronounces a text before it is said.
    pub(crate) fn wording_job(&self, text: Arc<str>, language: Arc<str>) -> Job {
        let pronouncer = self.pronouncer.clone();
        Box::new(move || drop(pronouncer.wording(&text, Some(&language))))
    }

    /// All that has been pronounced so far.
    #[cfg(feature = "import")]
    pub(crate) fn pronunciations(&self) -> Pronunciations {
        self.pronouncer.known.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
