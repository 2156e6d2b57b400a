//! The methods that start and stop things on a character, which the graph takes at its next tick, and their handles.

use super::sound::say;
use super::{Binding, Call, CharacterRef, Class, pack};
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::declare::{self, Builder, CLIP, ENTRANCE, FADE};
use crate::lua::jobs::{Job, Outcome};
use crate::lua::options::options;
use crate::lua::{LuaResult, ScriptContext};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::graph::{EndReason, Fade, LayerId, PlayedAdditive, PlayedClip, Request, WarpGoal};
use moonrig_core::scene::Character;
use std::sync::Arc;

/// How far a warp in a window moves a character at most, by default, in heights of the character.
const WINDOW_LIMIT: f64 = 1.5;

options! {
    /// The options of `hero:play`.
    PLAY as "PlayOptions" {
        ..CLIP;
        ..FADE;
        ..ENTRANCE;
        /// How the clip fades out when it ends or is stopped: a duration, or a whole fade.
        fade_out: Raw("number|mr.Fade") in "s", or "as it faded in";
        /// Adds the clip's difference from this reference pose, and replaces only another such clip. `true` is
        /// `"first_frame"`.
        additive: Raw("boolean|\"rest\"|\"first_frame\""), or "`false`";
        /// The layer over whose own motion the clip plays, through that layer's bone mask.
        layer: Name, or "above all layers";
        /// Whether a clip that is already playing starts again.
        restart: Flag = false;
    }

    /// The options of `hero:stop`. With none of a fade's options, the clip fades out as `play` said.
    STOP as "StopOptions" {
        ..FADE;
        /// The layer on which the clip was played.
        layer: Name, or "above all layers";
    }

    /// The options of `hero:warp`. Give `position`, `yaw` or both.
    WARP as "WarpOptions" {
        /// Where the character ends up, in world space.
        position: Vector in "m", or "not corrected";
        /// The heading with which the character ends up.
        yaw: Number(ANY) in "degrees", or "not corrected";
        /// The name of the clip's event window in which the character is moved. It arrives as that closes.
        window: Name, or "from now on";
        /// The farthest that the character is moved from the clip's own path.
        limit: Number(NON_NEGATIVE) in "m", or format!("{WINDOW_LIMIT} times its height in a window, and else none");
        /// The time in the clip at which the character arrives, in place of a window.
        by: Number(NON_NEGATIVE) in "s", or "the clip's end";
        /// How much of the correction is applied, from 0 to 1.
        weight: Value(ANY) = 1.0;
    }
}

pub(super) const METHODS: &[Binding] =
    &[("fire", fire), ("play", play), ("say", say), ("seek", seek), ("stop", stop), ("travel", travel), ("warp", warp)];

/// Does something to the character that a hot reload must not do again.
fn act_once(call: &Call, start: impl FnOnce(&mut Character) -> LuaResult<Option<Job>>) -> LuaResult<Value> {
    let name = call.with_character(|character| Ok(character.name.clone()))?;
    let job = call.context.act(|| call.signature(&name), || call.with_character(start))?;
    call.give(job.map(|job| Handle::new(call.context, job)))
}

fn fire(call: &Call) -> LuaResult<Value> {
    let trigger = call.arg(1, "the trigger's name").text()?.into();
    let edit = moonrig_core::scene::Edit::Fire { trigger };
    act_once(call, |character| {
        edit.apply(character)?;
        Ok(None)
    })?;
    call.context.note_edit(call.this::<CharacterRef>()?.0, edit);
    Ok(Value::Nil)
}

fn play(call: &Call) -> LuaResult<Value> {
    let mut builder = Builder::for_method(call)?;
    let name = call.arg(1, "the clip's name").text()?;
    let options = call.table(2, "the options").options(PLAY.table)?;
    let layer = options.read(PLAY.layer, |layer| call.layer(layer))?.unwrap_or(LayerId::TOP);
    let layer =
        options.read(PLAY.additive, additive)?.flatten().map_or(layer, |reference| layer.additive_slot(reference));
    let fade = Fade { start: declare::entrance(&options)?, ..declare::fade(&builder, &options)? };
    let fade_out = options.read(PLAY.fade_out, |out| {
        if out.value.is_table() {
            declare::fade(&builder, &out.options(FADE.table)?)
        } else {
            Ok(Fade { duration: out.seconds()?, ..fade.clone() })
        }
    })?;
    let fade_out = fade_out.unwrap_or_else(|| fade.clone());
    let restart = options.value(PLAY.restart)?;
    let (clip, clip_options) = builder.shared(&name, &options.whole, |builder| {
        let playback = declare::clip_options(builder, &options)?;
        Ok((builder.clip(&name, &playback, &options.whole)?, playback))
    })?;
    let playing = call.with_character(|character| {
        Ok(character.graph.played_clip(layer).filter(|play| *play.clip.name == name && !restart).map(|play| play.id))
    })?;
    if playing.is_none() {
        builder.commit(true);
    }
    act_once(call, |character| {
        let id = playing.unwrap_or_else(|| character.graph.log.next_playback_id());
        if playing.is_none() {
            let played = PlayedClip { id, clip, options: clip_options, fade, fade_out };
            character.graph.queue(layer, Request::Play(Arc::new(played)));
        }
        Ok(Some(Job::Play { character: character.name.clone(), id }))
    })
}

fn additive(arg: &Arg) -> LuaResult<Option<PlayedAdditive>> {
    if let Value::Boolean(is_additive) = arg.value {
        return Ok(is_additive.then_some(PlayedAdditive::FirstFrame));
    }
    arg.choice("reference", &[("rest", PlayedAdditive::Rest), ("first_frame", PlayedAdditive::FirstFrame)]).map(Some)
}

fn stop(call: &Call) -> LuaResult<Value> {
    let builder = Builder::for_method(call)?;
    let options = call.table(1, "the options").options(STOP.table)?;
    let layer = options.read(STOP.layer, |layer| call.layer(layer))?.unwrap_or(LayerId::TOP);
    let fade = if options.first_given(FADE.table)?.is_some() { Some(declare::fade(&builder, &options)?) } else { None };
    act_once(call, |character| {
        let stop = Request::Stop { id: None, fade, reason: EndReason::Interrupted };
        character.graph.queue_with_additive_slots(layer, &stop);
        Ok(None)
    })
}

/// With no layer, it moves the clip that was played, or else the bottom layer.
fn seek(call: &Call) -> LuaResult<Value> {
    let layer = call.arg(2, "the layer's name").given().map(|layer| call.layer(&layer)).transpose()?;
    act_once(call, |character| {
        let time = call.arg(1, "the time").seconds()?;
        let graph = &mut character.graph;
        let bottom =
            if graph.played_clip(LayerId::TOP).is_some() { None } else { graph.layers().next().map(|(id, _)| id) };
        graph.queue(layer.or(bottom).unwrap_or(LayerId::TOP), Request::Seek { time });
        Ok(None)
    })
}

fn travel(call: &Call) -> LuaResult<Value> {
    let (layer, state) = (call.layer(&call.arg(1, "the layer's name"))?, call.arg(2, "the state's name").text()?);
    act_once(call, |character| {
        character.graph.travel_to(layer, &state)?;
        Ok(None)
    })
}

fn warp(call: &Call) -> LuaResult<Value> {
    let options = call.table(1, "the warp's options").options(WARP.table)?;
    let (position, yaw) = (options.value(WARP.position)?, options.value(WARP.yaw)?);
    if position.is_none() && yaw.is_none() {
        return options.whole.refuse("a warp needs a 'position' or a 'yaw' to land on");
    }
    options.at_most_one(&[WARP.window.name, WARP.by.name])?;
    let builder = Builder::for_method(call)?;
    let CharacterRef(index) = call.this()?;
    let window = options.read(WARP.window, |window| {
        window.check(call.context.check_event(index, &window.text()?))?;
        Ok(Arc::from(window.text()?))
    })?;
    let height =
        call.with_character(|character| Ok(f64::from(character.model().bounds.size().y) * character.movement.scale))?;
    let goal = WarpGoal {
        limit: options.value(WARP.limit)?.unwrap_or(if window.is_some() {
            WINDOW_LIMIT * height
        } else {
            f64::INFINITY
        }),
        by: options.value(WARP.by)?,
        weight: builder.value(&options, WARP.weight)?,
        position,
        yaw,
        window,
    };
    builder.commit(true);
    act_once(call, |character| {
        character.warp(goal);
        Ok(None)
    })
}

/// What `play`, `say`, `mr.task` and the camera return: something that has been started, and ends once.
#[derive(Clone)]
pub struct Handle {
    pub(super) job: Job,
    outcome: Outcome,
}

impl Handle {
    pub(super) fn new(context: &ScriptContext, job: Job) -> Self {
        Self { outcome: context.jobs.borrow_mut().outcome(&job), job }
    }
}

impl Class for Handle {
    const NAME: &str = "handle";
    const FIELDS: &[&str] = &["id", "playing", "reason"];
    const METHODS: &[&[Binding]] = &[&[("stop", |call| {
        call.context.stop(&call.this::<Handle>()?.job, EndReason::Interrupted);
        Ok(Value::Nil)
    })]];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let (Job::Play { id, .. } | Job::Voice(id) | Job::Task(id) | Job::Shot(id)) = self.job;
        match key {
            "id" => pack(lua, id),
            "playing" => pack(lua, self.outcome.get().is_none()),
            _ => pack(lua, self.outcome.get().map(EndReason::name)),
        }
    }
}

impl UserData for Handle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
