//! Opens a line: its recording or a placeholder, its words, and its cues and their corrections.

use super::ScriptContext;
use crate::assets::{is_bundled, kinds};
use crate::import::{cues, sound, text};
use crate::pack::INCLUDE_ADVICE;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::modifier::face::{EMOTIONS, Emotion};
use moonrig_core::scene::LineSource;
use moonrig_core::speech::{LipSyncData, Mood, Recognition, Sound, Transcript, Voice, Wording};
use std::path::Path;
use std::sync::Arc;

/// The emotion of a line that shows none.
const NEUTRAL: &str = "neutral";

impl ScriptContext {
    /// Opens a line. Every file that it could use is watched, so a recording or a correction that arrives later reloads the scene.
    /// Warnings are given at `location`.
    pub fn open_line(&self, source: &LineSource, location: Option<SourceLocation>) -> Result<Voice> {
        let text = match &source.transcript {
            Some(path) => {
                let bytes =
                    self.read_text_as(&kinds::TRANSCRIPT, path).map_err(|error| error.context(path.display()))?;
                Some(text::transcript(&bytes, path, source.language.as_deref()).map_err(Error::flattened)?)
            }
            None => source.text.clone(),
        };
        let given = match &source.cue_file {
            Some((path, fps)) => {
                let bytes = self.read_text(path).map_err(|error| error.context(path.display()))?;
                Some(cues::read(&bytes, path, *fps)?)
            }
            None => source.cues.clone(),
        };
        let text = text.map(|text| self.transcript(text, source, given.is_none(), &location));
        let wording = text.as_ref().and_then(|text| text.wording.as_ref()).filter(|_| given.is_none());
        let recording = source.audio.as_ref().map(|path| (path, self.recording(path, wording, &location)));
        let sound = match (recording, &given, &text) {
            (Some((_, Ok(sound))), ..) => sound,
            (Some((path, Err(error))), ..) if self.host.files.exists(path) || (given.is_none() && text.is_none()) => {
                return Err(error);
            }
            (_, Some(given), _) => Arc::new(Sound::silent(given.clone())?),
            (_, _, Some(text)) => self.assets.borrow_mut().placeholder(text, source.language.as_deref())?,
            _ => bail!("a line needs a sound, or 'text', 'transcript' or 'cues'"),
        };
        if let Some(missing) = source.audio.as_ref().filter(|path| !self.host.files.exists(path))
            && let Some(other) =
                self.host.files.with_same_stem(missing).iter().find(|other| sound::is_sound_name(other))
        {
            let (missing, other) = (missing.display(), other.display());
            self.warn(
                location.clone(),
                format_args!("{missing} is not recorded yet, but {other} is there; is that it?"),
            );
        }
        let path = source
            .audio
            .as_deref()
            .filter(|path| !is_bundled(path))
            .map(|audio| cues::corrections_path(&self.host.files, audio));
        let cue_file = source.cue_file.as_ref().map(|(path, _)| path);
        for file in [source.audio.as_ref(), source.transcript.as_ref(), cue_file, path.as_ref()].into_iter().flatten() {
            self.assets.borrow_mut().watch_for_good(file);
        }
        let corrections =
            match path.as_ref().filter(|path| self.watch_for_text(path)).map(|path| (path, self.read_text(path))) {
                Some((path, Ok(bytes))) => cues::read_corrections(&bytes, path).map_err(Error::flattened)?,
                _ => Vec::new(),
            };
        if let Some((path, stray)) = path.as_ref().zip(cues::stray_correction_warning(&corrections, sound.duration())) {
            self.warn(location.clone(), format_args!("{}: {stray}", path.display()));
        }
        if let Some((file, given)) = cue_file.zip(given.as_ref())
            && let Some(overrun) = cues::overrun_warning(given, sound.duration(), "'fps'")
        {
            self.warn(location.clone(), format_args!("{}: {overrun}", file.display()));
        }
        let lip_sync = Arc::new(LipSyncData::new(text, source.mood.clone(), given, corrections));
        if let Some(path) = &source.audio
            && lip_sync.has_mismatch(&sound)
        {
            self.warn(location, format_args!("{}: {}", path.display(), Recognition::MISMATCH_WARNING));
        }
        Ok(Voice { lip_sync, ..Voice::new(0, sound) })
    }

    /// Warns of an emotion in a line that its speaker's face will not show, and of a mistyped tag.
    pub(super) fn check_moods(&self, voice: &Voice, speaker: &str, location: impl Fn() -> Option<SourceLocation>) {
        if let Some(tag) = &voice.timing().mistyped_tag {
            let advice = "is no tag; write one as {cue=door} or {emotion=sad}";
            self.warn(location(), format_args!("{speaker}: {tag} {advice}"));
        }
        let tagged = voice.timing().moods.iter().filter(|(span, _)| span.end.is_infinite()).map(|(_, mood)| mood);
        let scene = self.scene();
        let modifiers = scene.characters.get(speaker).into_iter().flat_map(|character| &character.modifiers);
        let has_modifier = modifiers.clone().any(|modifier| modifier.of_kind::<Emotion>().is_some());
        let shapes =
            modifiers.filter_map(|modifier| modifier.of_kind::<Emotion>()).flat_map(|(emotion, _)| &emotion.shapes);
        let known: Vec<String> = shapes.map(|shape| shape.name.to_lowercase()).chain([NEUTRAL.into()]).collect();
        if let Some(Mood { emotion, .. }) =
            tagged.chain(&voice.lip_sync.mood).find(|mood| !known.iter().any(|name| **name == *mood.emotion))
        {
            let cause = match &known[..] {
                [_, rest @ ..]
                    if has_modifier && (rest.is_empty() || EMOTIONS.iter().any(|(name, _)| **name == **emotion)) =>
                {
                    format!("its face has no shape for '{emotion}'; give its emotion modifier one in 'shapes'")
                }
                [_] => format!("it has no emotion modifier to show '{emotion}'; declare one before the line"),
                _ => Error::unknown("emotion", emotion, &known).to_string(),
            };
            self.warn(location(), format_args!("{speaker}: {cause}"));
        }
    }

    /// Pronounces a line's text. If that fails and `is_needed`, it warns.
    fn transcript(
        &self,
        text: Arc<str>,
        source: &LineSource,
        is_needed: bool,
        location: &Option<SourceLocation>,
    ) -> Transcript {
        let wording = self.assets.borrow().wording(&text, source.language.as_deref());
        if let Err(why) = &wording
            && is_needed
        {
            let words = text::shortened(text.trim(), 30);
            self.warn(location.clone(), format_args!("\"{words}\" {}: {why}", Transcript::UNPRONOUNCED));
        }
        Transcript { text, wording: wording.ok() }
    }

    /// Opens a recording, in a form that can be aligned with `text` if there is one.
    fn recording(&self, path: &Path, text: Option<&Wording>, location: &Option<SourceLocation>) -> Result<Arc<Sound>> {
        let warn = |what: &str| self.warn(location.clone(), format_args!("{}: {what}", path.display()));
        let sound = self.assets.borrow_mut().sound(path);
        if self.host.pack.is_some() && !self.host.files.exists(path) {
            warn(&format!("the pack lacks it; {INCLUDE_ADVICE}"));
        }
        match (sound?, text) {
            (sound, Some(text)) if !sound.can_align(text) && cfg!(all(feature = "import", feature = "recogniser")) => {
                self.assets.borrow_mut().decoded_sound(path)
            }
            (sound, Some(text)) if !sound.can_align(text) => {
                warn("the pack lacks these words, so the mouth follows the sound alone; save them beside it as a .txt");
                Ok(sound)
            }
            (sound, _) => Ok(sound),
        }
    }
}
