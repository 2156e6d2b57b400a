//! Sounds and lines, as `mr.sound` gives them and `say` takes them.

use super::handle::Handle;
use super::pack;
use super::{Binding, Call, Class};
use crate::import::cues;
use crate::lua::LuaResult;
use crate::lua::ScriptContext;
use crate::lua::arg::{Arg, Options};
use crate::lua::jobs::Job;
use crate::lua::sandbox::{caller, unmetered};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::graph::Reason;
use moonrig_core::scene::{Line, LineSource};
use moonrig_core::speech::{Cues, MouthSettings, Voice};
use std::sync::Arc;

const WORDING_KEYS: &[&str] = &["text", "transcript", "cues", "fps"];

#[derive(Clone)]
pub struct SoundRef {
    source: Arc<LineSource>,
    voice: Voice,
}

pub(super) fn sound(call: &Call) -> LuaResult<Value> {
    call.give(SoundRef::open(call, 0, &[])?.0)
}

pub(super) fn say(call: &Call) -> LuaResult<Value> {
    let speaker = call.with_character(|character| Ok(character.name.clone()))?;
    let opened = call.arg(1, "").value.as_userdata().and_then(|data| Some(data.borrow::<SoundRef>().ok()?.clone()));
    let (sound, options) = match opened {
        Some(sound) => (sound, call.table(2, "the options").options(&[&["volume"]])?),
        None => SoundRef::open(call, 1, &["volume"])?,
    };
    sound.start(call, Some(speaker), &options)
}

/// What a character's mouth is doing, whatever its face can show.
pub(super) fn mouth(call: &Call) -> LuaResult<Value> {
    let name = call.with_character(|character| Ok(character.name.clone()))?;
    let voice = call.context.scene.borrow().voices.said_by(&name).cloned();
    let cues = unmetered(call.lua, || voice.as_ref().map(|voice| (voice.cues(), voice.position)));
    let (cue, table) = (cues.and_then(|(cues, time)| cues.at(time)), call.lua.create_table()?);
    table.set("viseme", cue.map(|cue| cue.viseme).unwrap_or_default().name())?;
    table.set("phoneme", cue.and_then(|cue| cue.phoneme.as_deref()))?;
    table.set("open", cues.map_or(0.0, |(cues, time)| cues.openness(time)))?;
    call.give(table)
}

impl SoundRef {
    /// From a path and a table at argument `first`, or from a table alone. `more` are the table's other keys.
    fn open(call: &Call, first: usize, more: &[&str]) -> LuaResult<(Self, Options)> {
        let path = Some(call.arg(first, "the sound's path")).filter(|path| !path.value.is_table());
        let options = call.table(first + usize::from(path.is_some()), "the options").options(&[WORDING_KEYS, more])?;
        options.at_most_one(&["text", "transcript"])?;
        let resolve = |path: &Arg| Ok(call.context.resolve(call.lua, None, &path.text()?));
        let fps = options.read("fps", |fps| fps.within(1.0..=1000.0))?.unwrap_or(cues::MOHO_FPS);
        let (listed, file) = match options.get("cues")? {
            Some(list) if list.value.is_table() => (Some(listed_cues(call, &list)?), None),
            file => (None, file.as_ref().map(resolve).transpose()?),
        };
        let source = LineSource {
            audio: path.as_ref().map(resolve).transpose()?,
            text: options.read("text", Arg::text)?.map(Into::into),
            transcript: options.read("transcript", resolve)?,
            cues: listed,
            cue_file: file.map(|path| (path, fps)),
        };
        if let Some(text) =
            options.get("text")?.filter(|_| source.text.as_ref().is_some_and(|text| text.ends_with(".txt")))
        {
            return text.refuse("'text' is the words themselves; for a file of them, use 'transcript'");
        }
        let voice = unmetered(call.lua, || call.context.open_line(&source, Some(caller(call.lua))))?;
        Ok((Self { source: Arc::new(source), voice }, options))
    }

    fn start(&self, call: &Call, speaker: Option<Arc<str>>, options: &Options) -> LuaResult<Value> {
        let (host, volume) = (call.context, options.read("volume", |volume| volume.within(0.0..=4.0))?.unwrap_or(1.0));
        let words = || call.words(&format!("{speaker:?} {:?}", self.source));
        let job = host.act(words, || {
            let voice = Voice { volume: volume as f32, ..self.voice.clone() };
            let line = Line { voice, source: self.source.clone(), speaker: speaker.clone() };
            let (id, replaced) = host.scene.borrow_mut().voices.start(line)?;
            replaced.into_iter().for_each(|id| host.jobs.borrow_mut().end(&Job::Voice(id), Reason::Interrupted));
            Ok(Some(Job::Voice(id)))
        })?;
        call.give(job.map(|job| Handle::new(host, job)))
    }
}

/// Each item is a start, an end, a viseme and perhaps a phoneme.
fn listed_cues(call: &Call, list: &Arg) -> LuaResult<Cues> {
    let cue = |item: &Arg| {
        let fields = if item.value.is_table() { item.list()? } else { Vec::new() };
        let ([start, end, viseme] | [start, end, viseme, _]) = &fields[..] else {
            return item.must_be("a start, an end and a viseme, as in { 0.5, 0.6, \"PP\" }");
        };
        let phoneme = fields.get(3).map(Arg::text).transpose()?;
        let cue = item.check(cues::shaped(start.number()?, end.number()?, &viseme.text()?, phoneme.as_deref()))?;
        Ok((cue, item.place().unwrap_or_else(|| caller(call.lua))))
    };
    Ok(Cues::new(cues::checked(list.list()?.iter().map(cue).collect::<LuaResult<_>>()?)?))
}

fn stop(call: &Call) -> LuaResult<Value> {
    let source = call.this::<SoundRef>()?.source;
    let own = |line: &Line| line.source.is_same_sound(&source).then_some(Job::Voice(line.voice.id));
    let jobs: Vec<Job> = call.context.scene.borrow().voices.lines.iter().filter_map(own).collect();
    jobs.iter().for_each(|job| call.context.stop(job, Reason::Interrupted));
    Ok(Value::Nil)
}

impl Class for SoundRef {
    const NAME: &str = "sound";
    const FIELDS: &[&str] = &["amplitude", "duration", "placeholder", "playing", "time"];
    const METHODS: &[&[Binding]] = &[&[
        ("play", |call| {
            call.this::<SoundRef>()?.start(call, None, &call.table(1, "the options").options(&[&["volume"]])?)
        }),
        ("stop", stop),
    ]];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let host = ScriptContext::of(lua)?;
        let scene = host.scene.borrow();
        let playing = scene.voices.of(&self.source);
        match key {
            "amplitude" => pack(lua, playing.map_or(0.0, |voice| voice.amplitude(&MouthSettings::default()))),
            "duration" => pack(lua, self.voice.sound.duration()),
            "placeholder" => pack(lua, self.voice.sound.plan().is_some()),
            "playing" => pack(lua, playing.is_some()),
            _ => pack(lua, playing.map_or(0.0, |voice| voice.position)),
        }
    }
}

impl UserData for SoundRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
