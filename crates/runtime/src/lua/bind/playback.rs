//! The methods that start and stop things on a character. The graph takes them at its next tick.

use super::handle::Handle;
use super::sound::say;
use super::{Binding, Call};
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use crate::lua::declare::{self, Builder};
use crate::lua::jobs::Job;
use mlua::Value;
use moonrig_core::graph::{MotionWarp, Play, Reason, Request};
use std::sync::Arc;

pub(super) const METHODS: &[Binding] =
    &[("fire", fire), ("play", play), ("say", say), ("seek", seek), ("stop", stop), ("travel", travel), ("warp", warp)];

impl Call<'_> {
    /// Does something to the character that a reload must not do again.
    fn act(
        &self,
        start: impl FnOnce(&mut moonrig_core::scene::Character) -> LuaResult<Option<Job>>,
    ) -> LuaResult<Value> {
        let name = self.with_character(|character| Ok(character.name.clone()))?;
        let job = self.context.act(|| self.words(&name), || self.with_character(start))?;
        self.give(job.map(|job| Handle::new(self.context, job)))
    }

    /// The `layer` option; empty for above all layers.
    fn layer_option(&self, options: &Options) -> LuaResult<Arc<str>> {
        Ok(options.read("layer", |layer| self.layer_name(layer))?.unwrap_or_default())
    }
}

fn fire(call: &Call) -> LuaResult<Value> {
    let trigger = call.arg(1, "the trigger's name").text()?.into();
    let edit = moonrig_core::scene::Edit::Fire { trigger };
    call.act(|character| Ok(edit.apply(character).map(|()| None)?))?;
    call.context.note_edit(call.this::<super::CharacterRef>()?.0, edit);
    Ok(Value::Nil)
}

fn play(call: &Call) -> LuaResult<Value> {
    let mut builder = Builder::for_method(call)?;
    let name = call.arg(1, "the clip's name").text()?;
    let options =
        call.table(2, "the options").options(&[declare::CLIP_KEYS, declare::FADE_KEYS, &["layer", "restart"]])?;
    let (layer, fade, restart) = (call.layer_option(&options)?, declare::fade(&options)?, options.flag("restart")?);
    let (clip, clip_options) = builder.shared(&name, &options.whole, |builder| {
        let own = builder.clip_options(&options)?;
        Ok((builder.clip(&name, &own, &options.whole)?, own))
    })?;
    let playing = call.with_character(|character| {
        Ok(character.graph.playing(&layer).filter(|play| *play.clip.name == name && !restart).map(|play| play.id))
    })?;
    if playing.is_none() {
        builder.commit(true);
    }
    call.act(|character| {
        let id = playing.unwrap_or_else(|| character.graph.log.new_playback());
        if playing.is_none() {
            character.graph.request(&layer, Request::Play(Arc::new(Play { id, clip, options: clip_options, fade })));
        }
        Ok(Some(Job::Play { character: character.name.clone(), id }))
    })
}

fn stop(call: &Call) -> LuaResult<Value> {
    const FADE_KEYS: &[&str] = &["duration", "method", "ease"];
    let options = call.table(1, "the options").options(&[FADE_KEYS, &["layer"]])?;
    let has_fade = FADE_KEYS.iter().any(|key| matches!(options.get(key), Ok(Some(_))));
    let (layer, fade) = (call.layer_option(&options)?, has_fade.then(|| declare::fade(&options)).transpose()?);
    call.act(|character| {
        character.graph.request(&layer, Request::Stop { id: None, fade, reason: Reason::Interrupted });
        Ok(None)
    })
}

/// With no layer: the clip that was played, or else the bottom layer.
fn seek(call: &Call) -> LuaResult<Value> {
    let layer = call.arg(2, "the layer's name").given().map(|layer| call.layer_name(&layer)).transpose()?;
    call.act(|character| {
        let (graph, time) = (&mut character.graph, call.arg(1, "the time").seconds()?);
        let bottom = graph.declared().first().filter(|_| graph.playing("").is_none()).map(|layer| layer.name.clone());
        graph.request(&layer.or(bottom).unwrap_or_default(), Request::Seek { time });
        Ok(None)
    })
}

fn travel(call: &Call) -> LuaResult<Value> {
    let (layer, state) = (call.layer_name(&call.arg(1, "the layer's name"))?, call.arg(2, "the state's name").text()?);
    call.act(|character| Ok(character.graph.travel(&layer, &state).map(|()| None)?))
}

fn warp(call: &Call) -> LuaResult<Value> {
    let options = call.table(1, "the warp's options").options(&[&["position", "yaw", "by", "weight"]])?;
    let (position, yaw) = (options.read("position", Arg::vector)?, options.read("yaw", Arg::amount)?);
    if position.is_none() && yaw.is_none() {
        return options.whole.refuse("a warp needs a 'position' or a 'yaw' to land on");
    }
    let builder = Builder::for_method(call)?;
    let warp =
        MotionWarp::new(position, yaw, options.read("by", Arg::seconds)?, builder.number_or(&options, "weight", 1.0)?);
    builder.commit(true);
    call.act(|character| {
        character.warp = Some(Box::new(warp));
        Ok(None)
    })
}
