//! Sounds and lines, as `mr.sound` gives them and `say` takes them.

use super::{Binding, Call, Class, Handle, pack};
use crate::assets::{folded, language_code};
use crate::import::cues;
use crate::lua::arg::Arg;
use crate::lua::jobs::Job;
use crate::lua::options::{OptionTable, Options, options};
use crate::lua::sandbox::{caller, unmetered};
use crate::lua::{LuaResult, ScriptContext};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::error::Error;
use moonrig_core::graph::EndReason;
use moonrig_core::scene::{Line, LineSource};
use moonrig_core::speech::{Cues, Mood, MouthSettings, Voice};
use std::sync::Arc;

options! {
    /// The options of `mr.sound`, which give a line's words and timing.
    LINE as "LineOptions" {
        /// The words that are spoken. With no recording, they make a placeholder.
        text: Text, or "none";
        /// The path of a text file with the words, in place of `text`.
        transcript: Name, or "none";
        /// The BCP 47 code of the words' language, such as `de` or `pt-BR`.
        language: Name, or "English";
        /// The emotion that the speaker's `emotion` modifier shows during the line.
        emotion: Name, or "none";
        /// How much of that emotion shows.
        intensity: Number(0.0..=1.0) = 1.0;
        /// The visemes' timing: the path of a cue file, or a list of `{ start, end, viseme }` with an optional phoneme.
        cues: Raw("string|table[]") in "s", or "found from the recording";
        /// The frame rate of a Moho cue file.
        fps: Number(1.0..=1000.0) in "frames/s" = cues::MOHO_FPS;
    }

    /// The options of `sound:play`.
    VOLUME as "VolumeOptions" {
        /// A factor on the sound's amplitude.
        volume: Float(0.0..=4.0) = 1.0;
    }

    /// The options of `hero:say`. With a sound from `mr.sound`, only `volume` applies.
    SAY as "SayOptions" {
        ..LINE;
        ..VOLUME;
    }
}

/// What `mr.sound` returns: a sound that is loaded and ready to play.
#[derive(Clone)]
pub struct SoundRef {
    source: Arc<LineSource>,
    voice: Voice,
}

pub(super) fn sound(call: &Call) -> LuaResult<Value> {
    call.give(SoundRef::open(call, 0, LINE.table)?.0)
}

pub(super) fn say(call: &Call) -> LuaResult<Value> {
    let speaker = call.with_character(|character| Ok(character.name.clone()))?;
    if let Some(sound) = call.arg(1, "").as_object::<SoundRef>() {
        return sound.say(call, speaker, 2);
    }
    let (sound, options) = SoundRef::open(call, 1, SAY.table)?;
    sound.start(call, Some(speaker), &options)
}

/// The seconds until a line next reaches a word or a cue. It is nil once the line is over, or past the last of them.
pub(super) fn time_to_word(call: &Call) -> LuaResult<Value> {
    let Job::Voice(id) = call.this::<Handle>()?.job else {
        return call.arg(0, "the handle").must_be("that of a line, as hero:say returns");
    };
    let (wanted, scene) = (call.arg(1, "the word"), call.context.scene());
    let Some(Line { voice, .. }) = scene.voices.lines.iter().find(|line| line.voice.id == id) else {
        return Ok(Value::Nil);
    };
    let (name, all) = (wanted.text()?, || voice.timing().words.iter().chain(&voice.timing().cues));
    let key = folded(&*name);
    let starts: Vec<f64> = all().filter(|word| folded(&*word.text) == key).map(|word| word.start).collect();
    if starts.is_empty() {
        return wanted.check(Err(Error::unknown("word or cue", &name, all().map(|word| &*word.text))));
    }
    call.give(starts.into_iter().map(|start| start - voice.position).filter(|seconds| *seconds >= 0.0).reduce(f64::min))
}

/// What a character's mouth is doing, whatever its face can show.
pub(super) fn mouth(call: &Call) -> LuaResult<Value> {
    let name = call.with_character(|character| Ok(character.name.clone()))?;
    let voice = call.context.scene.borrow().voices.said_by(&name).cloned();
    let cues = unmetered(call.lua, || voice.as_ref().map(|voice| (voice.cues(), voice.position)));
    let cue = cues.and_then(|(cues, time)| cues.at(time));
    let table = call.lua.create_table()?;
    table.set("viseme", cue.map(|cue| cue.viseme).unwrap_or_default().name())?;
    table.set("phoneme", cue.and_then(|cue| cue.phoneme.as_deref()))?;
    table.set("open", cues.map_or(0.0, |(cues, time)| cues.openness(time)))?;
    call.give(table)
}

impl SoundRef {
    /// Loads a sound from the arguments that start at `first`: a path and a table of options, or the table alone.
    fn open(call: &Call, first: usize, table: &'static OptionTable) -> LuaResult<(Self, Options)> {
        let path = Some(call.arg(first, "the sound's path")).filter(|path| !path.value.is_table());
        let options = call.table(first + usize::from(path.is_some()), "the options").options(table)?;
        options.at_most_one(&[LINE.text.name, LINE.transcript.name])?;
        let resolve = |path: &Arg| Ok(call.context.resolve(call.lua, None, &path.text()?));
        let fps = options.value(LINE.fps)?;
        let (listed, file) = match options.value(LINE.cues)? {
            Some(list) if list.value.is_table() => (Some(listed_cues(call, &list)?), None),
            file => (None, file.as_ref().map(resolve).transpose()?),
        };
        let intensity = options.value(LINE.intensity)?;
        let mood = |name: &Arg| Ok(Mood { emotion: name.text()?.to_lowercase().into(), intensity });
        let source = LineSource {
            language: options.read(LINE.language, |code| code.check(language_code(&code.text()?)))?,
            mood: options.read(LINE.emotion, mood)?,
            audio: path.as_ref().map(resolve).transpose()?,
            text: options.value(LINE.text)?.map(Into::into),
            transcript: options.read(LINE.transcript, resolve)?,
            cues: listed,
            cue_file: file.map(|path| (path, fps)),
        };
        if source.text.as_ref().is_some_and(|text| text.ends_with(".txt")) {
            return options
                .need(LINE.text)?
                .refuse("'text' is the words themselves; for a file of them, use 'transcript'");
        }
        Ok((Self::of(call, Arc::new(source))?, options))
    }

    pub(super) fn of(call: &Call, source: Arc<LineSource>) -> LuaResult<Self> {
        let voice = unmetered(call.lua, || call.context.open_line(&source, Some(caller(call.lua))))?;
        Ok(Self { source, voice })
    }

    /// Has a speaker say it, with the options of `sound:play` from the argument at `index`.
    pub(super) fn say(&self, call: &Call, speaker: Arc<str>, index: usize) -> LuaResult<Value> {
        self.start(call, Some(speaker), &call.table(index, "the options").options(VOLUME.table)?)
    }

    fn start(&self, call: &Call, speaker: Option<Arc<str>>, options: &Options) -> LuaResult<Value> {
        let context = call.context;
        let volume = options.value(VOLUME.volume)?;
        if let Some(speaker) = &speaker {
            unmetered(call.lua, || context.check_moods(&self.voice, speaker, || Some(caller(call.lua))));
        }
        let signature = || call.signature(&format!("{speaker:?} {:?}", self.source));
        let job = context.act(signature, || {
            let voice = Voice { volume, ..self.voice.clone() };
            let line = Line { voice, source: self.source.clone(), speaker: speaker.clone() };
            let (id, replaced) = context.scene.borrow_mut().voices.start(line)?;
            if let Some(replaced) = replaced {
                context.jobs.borrow_mut().end(&Job::Voice(replaced), EndReason::Interrupted);
            }
            Ok(Some(Job::Voice(id)))
        })?;
        call.give(job.map(|job| Handle::new(context, job)))
    }
}

/// Each item is a start, an end, a viseme and perhaps a phoneme.
fn listed_cues(call: &Call, list: &Arg) -> LuaResult<Cues> {
    let cue = |item: &Arg| {
        let fields = item.list_or_empty()?;
        let ([start, end, viseme] | [start, end, viseme, _]) = &fields[..] else {
            return item.must_be("a start, an end and a viseme, as in { 0.5, 0.6, \"PP\" }");
        };
        let phoneme = fields.get(3).map(Arg::text).transpose()?;
        let cue = item.check(cues::viseme_cue(start.number()?, end.number()?, &viseme.text()?, phoneme.as_deref()))?;
        Ok((cue, item.source_location().unwrap_or_else(|| caller(call.lua))))
    };
    Ok(Cues::new(cues::sort_and_check(list.list()?.iter().map(cue).collect::<LuaResult<_>>()?)?))
}

fn stop(call: &Call) -> LuaResult<Value> {
    let source = call.this::<SoundRef>()?.source;
    let job_of = |line: &Line| line.source.is_same_sound(&source).then_some(Job::Voice(line.voice.id));
    let jobs: Vec<Job> = call.context.scene.borrow().voices.lines.iter().filter_map(job_of).collect();
    for job in &jobs {
        call.context.stop(job, EndReason::Interrupted);
    }
    Ok(Value::Nil)
}

impl Class for SoundRef {
    const NAME: &str = "sound";
    const FIELDS: &[&str] = &["amplitude", "duration", "placeholder", "playing", "time", "words"];
    const METHODS: &[&[Binding]] = &[&[
        ("play", |call| {
            call.this::<SoundRef>()?.start(call, None, &call.table(1, "the options").options(VOLUME.table)?)
        }),
        ("stop", stop),
    ]];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let context = ScriptContext::of(lua)?;
        let scene = context.scene.borrow();
        let playing = scene.voices.of(&self.source);
        match key {
            "amplitude" => pack(lua, playing.map_or(0.0, |voice| voice.amplitude(&MouthSettings::default()))),
            "duration" => pack(lua, self.voice.sound.duration()),
            "placeholder" => pack(lua, self.voice.sound.plan().is_some()),
            "playing" => pack(lua, playing.is_some()),
            "words" => {
                let word = |word: &moonrig_core::speech::Timed| {
                    let table = lua.create_table_from([("from", word.start), ("to", word.end)])?;
                    table.set("word", &*word.text).map(|()| table)
                };
                pack(lua, self.voice.timing().words.iter().map(word).collect::<mlua::Result<Vec<_>>>()?)
            }
            _ => pack(lua, playing.map_or(0.0, |voice| voice.position)),
        }
    }
}

impl UserData for SoundRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
