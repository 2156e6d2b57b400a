//! Hands a tick's events to Lua, once every pose is done.

use super::context::Handler;
use super::hooks::LuaHooks;
use super::jobs::Job;
use super::{Message, ScriptContext};
use crate::lua::LuaResult;
use mlua::{Lua, Table};
use moonrig_core::error::{self, Error};
use moonrig_core::graph::{Event, EventKind, Motion, WindowEdge};
use moonrig_core::scene::{Character, Stage, Stopwatch};
use std::sync::Arc;

impl LuaHooks<'_> {
    /// Delivers one character's events, warnings and fault. The events stay on it until the next tick, for traces and hosts.
    pub(super) fn deliver_events_of(&self, index: usize, watch: &mut Stopwatch) {
        let context = self.context;
        let count = {
            let character = &mut context.scene.borrow_mut().characters[index];
            if let Some(fault) = character.take_fault() {
                context.tell(Message::Error(fault));
            }
            for warning in character.graph.log.warnings.drain(..) {
                context.warn(None, format_args!("{}: {warning}", character.name));
            }
            character.events.len()
        };
        for at in 0..count {
            let (event, handlers) = {
                let character = &context.scene.borrow().characters[index];
                let event = &character.events[at];
                if let EventKind::Ended { playback, reason, .. } = event.kind {
                    context
                        .jobs
                        .borrow_mut()
                        .end(&Job::Play { character: character.name.clone(), id: playback }, reason);
                }
                let callbacks = &context.callbacks.borrow().characters[index];
                let handlers: Vec<Handler> =
                    callbacks.handlers.iter().filter(|handler| handler.takes(event)).cloned().collect();
                if handlers.is_empty() {
                    continue;
                }
                (event.clone(), handlers)
            };
            watch.lap(Stage::Other);
            for handler in handlers {
                self.enter(|| Ok(handler.function.call::<()>(to_table(self.sandbox.lua(), &event)?)?));
            }
            watch.lap(Stage::Lua);
        }
    }
}

impl Handler {
    fn takes(&self, event: &Event) -> bool {
        let is_of_state = |(layer, wanted): &(Arc<str>, Arc<str>)| {
            *layer == event.layer
                && matches!(&event.kind, EventKind::Entered { state } | EventKind::Exited { state } if state == wanted)
        };
        (*self.event == *"*" || self.event == event.name) && self.state.as_ref().is_none_or(is_of_state)
    }
}

fn to_table(lua: &Lua, event: &Event) -> LuaResult<Table> {
    let table = lua.create_table()?;
    table.set("name", &*event.name)?;
    table.set("time", event.time)?;
    table.set("layer", (!event.layer.is_empty()).then_some(&*event.layer))?;
    match &event.kind {
        EventKind::Clip { clip, playback, weight, edge, foot, surface } => {
            table.set("clip", &**clip)?;
            table.set("playback", *playback)?;
            table.set("weight", *weight)?;
            table.set("foot", foot.as_deref())?;
            table.set("surface", surface.as_deref())?;
            table.set("edge", edge.map(WindowEdge::name))?;
            table.set("reason", edge.and_then(WindowEdge::reason).map(|reason| reason.name()))?;
        }
        EventKind::Ended { clip, playback, reason } => {
            table.set("clip", &**clip)?;
            table.set("playback", *playback)?;
            table.set("reason", reason.name())?;
        }
        EventKind::Entered { state } | EventKind::Exited { state } => table.set("state", &**state)?,
        EventKind::Crash { part, surface, speed, position } => {
            table.set("part", *part)?;
            table.set("surface", &**surface)?;
            table.set("speed", *speed)?;
            table.set("position", super::bind::Vector(position.as_dvec3()))?;
        }
        EventKind::Footing { surface, speed } => {
            table.set("surface", surface.as_deref())?;
            table.set("speed", *speed)?;
        }
        EventKind::Word { word } => table.set("word", &**word)?,
        EventKind::Cue => {}
        EventKind::Expired { trigger } => table.set("trigger", &**trigger)?,
    }
    Ok(table)
}

impl ScriptContext {
    /// Refuses a handler for an event that nothing declares, and an expression that asks for an unknown curve, window or
    /// state. It waits for the end of a load, as layers may come later.
    pub fn check_handlers(&self) -> error::Result<()> {
        let queries = std::mem::take(&mut self.callbacks.borrow_mut().unchecked_queries);
        for (character, query, location) in queries {
            self.check_query(character, &query).map_err(|error| error.at(&location))?;
        }
        let check = |(character, name, location): (usize, Arc<str>, _)| {
            self.check_event(character, &name).map_err(|error| error.at(&location))
        };
        let unchecked = std::mem::take(&mut self.callbacks.borrow_mut().unchecked);
        unchecked.into_iter().filter(|(_, name, _)| **name != *"*").try_for_each(check)
    }

    /// Refuses a name that is none of a character's events.
    pub fn check_event(&self, character: usize, name: &str) -> error::Result<()> {
        let known = event_names(&self.scene.borrow().characters[character]);
        // A call of `play` that has not run yet can declare events too, and only the script's text shows those.
        let is_written = || self.sources.borrow().files.iter().any(|source| source.declares_event(name));
        let is_tagged = || {
            let tag = format!("{{cue={name}}}");
            self.sources
                .borrow()
                .texts
                .clone()
                .files()
                .any(|(_, bytes)| crate::import::text::decode(&bytes).contains(&tag))
        };
        if known.iter().any(|known| **known == *name) || is_written() || is_tagged() {
            Ok(())
        } else {
            Err(Error::unknown("event", name, known))
        }
    }
}

fn event_names(character: &Character) -> Vec<Arc<str>> {
    let played: Vec<Motion> = character.graph.played_clips().map(|play| Motion::Clip(play.clip.clone())).collect();
    let motions = character.graph.declared().iter().map(|layer| &layer.motion).chain(&played);
    let declared = character
        .library
        .entries
        .values()
        .flat_map(|(_, options)| options.events.iter().flatten())
        .map(|event| &event.name);
    let mut names: Vec<Arc<str>> = motions.flat_map(Motion::event_names).chain(declared).cloned().collect();
    names.extend(Event::BUILT_IN.map(Arc::from));
    if character.ragdoll.is_some() {
        names.push(Event::CRASH.into());
    }
    if character.movement.controller.is_some() {
        names.extend([Event::LEAVE_GROUND, Event::TOUCH_GROUND].map(Arc::from));
    }
    names.sort();
    names.dedup();
    names
}
