//! Where a script runs during a tick: updates, tasks, function values, its own modifiers, and event handlers.
//!
//! The scene owns the tick, and lends itself to each hook. A hook puts it in the [`ScriptContext`] for as long as Lua runs.

use super::bind::PoseRef;
use super::context::SlotCallback;
use super::jobs::Job;
use super::plain::{Named, Plain};
use super::sandbox::Sandbox;
use super::{LuaResult, Message, ScriptContext};
use moonrig_core::error::Error;
use moonrig_core::expr::{Kind, Slot, Value};
use moonrig_core::graph::EndReason;
use moonrig_core::math::degrees_of_rotation;
use moonrig_core::scene::{Scene, Stopwatch, TickHooks};
use std::cell::Cell;

/// A script's side of a tick.
pub(super) struct LuaHooks<'a> {
    pub context: &'a ScriptContext,
    pub sandbox: &'a Sandbox,
    pub has_run_lua: &'a Cell<bool>,
}

impl TickHooks for LuaHooks<'_> {
    fn reject_input(&mut self, error: Error) {
        self.context.warn(None, error);
    }

    fn update(&mut self, scene: &mut Scene) {
        self.lend(scene, || {
            self.run_updates();
            self.run_tasks();
            if let Err(error) = self.context.check_handlers() {
                self.context.tell(Message::Error(error));
            }
            self.fill_slots();
        });
    }

    fn end_voice(&mut self, id: u64) {
        self.context.jobs.borrow_mut().end(&Job::Voice(id), EndReason::Finished);
    }

    fn run_modifier(&mut self, scene: &mut Scene, character: usize, modifier: usize) -> bool {
        let dt = scene.dt() * scene.characters[character].running_time_scale();
        let (apply, pose) = {
            let callbacks = &self.context.callbacks.borrow().characters[character];
            let Some((_, apply)) = callbacks.modifiers.iter().find(|(index, _)| *index == modifier) else {
                return true;
            };
            (apply.clone(), callbacks.pose.clone())
        };
        let create_pose = || self.enter(|| Ok(self.sandbox.lua().pack(PoseRef(character))?));
        let Some(pose) = pose.or_else(create_pose) else { return true };
        self.context.callbacks.borrow_mut().characters[character].pose = Some(pose.clone());
        self.context.running.modifier_of.set(Some(character));
        let worked = self.lend(scene, || self.enter(|| Ok(apply.call::<()>((pose, dt))?)).is_some());
        self.context.running.modifier_of.set(None);
        worked
    }

    fn deliver_events(&mut self, scene: &mut Scene, characters: impl Iterator<Item = usize>, watch: &mut Stopwatch) {
        if scene.camera.id > 0 && !scene.camera.is_moving() {
            self.context.jobs.borrow_mut().end(&Job::Shot(scene.camera.id), EndReason::Finished);
        }
        let mut characters = characters.peekable();
        if characters.peek().is_none() && !self.context.tasks.borrow().has_woken() {
            return;
        }
        self.lend(scene, || {
            for character in characters {
                self.deliver_events_of(character, watch);
            }
            self.run_woken_tasks();
        });
    }
}

impl LuaHooks<'_> {
    /// Puts the scene where the bindings find it, for as long as `work` runs.
    fn lend<T>(&self, scene: &mut Scene, work: impl FnOnce() -> T) -> T {
        std::mem::swap(scene, &mut self.context.scene.borrow_mut());
        let result = work();
        std::mem::swap(scene, &mut self.context.scene.borrow_mut());
        result
    }

    /// Calls into Lua. A failure is reported, and the tick goes on without that function's result.
    pub fn enter<T>(&self, call: impl FnOnce() -> LuaResult<T>) -> Option<T> {
        // Each further call could take as long again. The animation goes on without them.
        if self.sandbox.has_passed_a_limit() {
            return None;
        }
        self.has_run_lua.set(true);
        let error = match self.sandbox.run(call) {
            Ok(result) => return Some(result),
            Err(error) => error,
        };
        self.context.tell(Message::Error(error));
        if self.sandbox.has_passed_a_limit() {
            self.context.warn(None, "the script's functions are stopped until the next save");
        }
        None
    }

    fn run_updates(&self) {
        let dt = self.context.scene.borrow().dt();
        // An update may define another, so the list is read anew for each.
        for index in 0.. {
            let Some(update) = self.context.callbacks.borrow().updates.get(index).map(|(_, update)| update.clone())
            else {
                break;
            };
            self.enter(|| Ok(update.call::<()>(dt)?));
        }
    }

    /// Calls the functions that stand for values, and stores the results, so that the graph can run without Lua.
    pub fn fill_slots(&self) {
        let callbacks = &self.context.callbacks;
        let mut next = 0;
        while let Some(character) = { callbacks.borrow().with_slots.range(next..).next().copied() } {
            next = character + 1;
            self.free_slots(character);
            for index in 0.. {
                let Some(callback) = callbacks.borrow().characters[character].slots.get(index).cloned() else { break };
                if let Some(slot) = callback.and_then(|callback| self.call_slot(character, &callback)) {
                    self.context.scene.borrow_mut().characters[character].slots[index] = slot;
                }
            }
        }
    }

    /// Frees the functions of the calls of `play` that are over.
    fn free_slots(&self, index: usize) {
        let character = &self.context.scene.borrow().characters[index];
        for (slot, callback) in self.context.callbacks.borrow_mut().characters[index].slots.iter_mut().enumerate() {
            callback.take_if(|callback| callback.is_temporary && !character.is_slot_played(slot));
        }
    }

    /// The function's result, with the character's own parameters that it read.
    fn call_slot(&self, character: usize, callback: &SlotCallback) -> Option<Slot> {
        let object = self.context.callbacks.borrow().characters[character].object.clone();
        self.context.running.params_read.replace(Some(Vec::new()));
        let value = self.enter(|| {
            let converted = Plain::with(&callback.function.call(object)?, |value| {
                let result = Named { value, name: format_args!("the result of {}", callback.name) };
                match callback.kind {
                    Kind::Bool => result.boolean().map(Value::Bool),
                    Kind::Vector if callback.is_rotation => {
                        result.rotation().map(degrees_of_rotation).map(Value::Vector)
                    }
                    Kind::Vector => result.vector().map(Value::Vector),
                    Kind::Number => result.number().map(Value::Number),
                    Kind::Text => result.text().map(|text| Value::Text(text.into())),
                }
            });
            converted.map_err(|error| callback.location.blame(error).into())
        });
        let reads = self.context.running.params_read.take().into_iter().flatten();
        let own_reads = reads.filter(|(owner, _)| *owner == character).map(|(_, param)| param);
        Some(Slot { value: value?, reads: own_reads.collect() })
    }
}
