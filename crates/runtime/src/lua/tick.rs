//! One tick, and the points in it at which Lua runs: updates, tasks, function values, modifiers, handlers.

use super::arg::Arg;
use super::bind::PoseRef;
use super::context::SlotHook;
use super::jobs::Job;
use super::{Message, Script};
use moonrig_core::expr::{Kind, Slot, Value};
use moonrig_core::graph::Reason;
use moonrig_core::scene::{BatchResults, Character, Input, Stage, Stopwatch};

impl Script {
    pub fn step(&mut self, inputs: &[Input]) {
        let (mut crew, mut watch) = (std::mem::take(&mut self.crew), Stopwatch::new(self.context.is_timed.get()));
        self.receive(inputs);
        watch.lap(Stage::Other);
        self.run_updates();
        self.run_tasks();
        if let Err(error) = self.context.check_handlers() {
            self.context.tell(Message::Error(error));
        }
        self.fill_slots();
        watch.lap(Stage::Lua);
        self.pose(&mut crew, &mut watch);
        if crew.has_riders() {
            self.context.scene.borrow_mut().seat_riders();
        }
        self.aim_camera();
        watch.lap(Stage::Other);
        crew.with_events().for_each(|character| self.report(character, &mut watch));
        self.run_woken_tasks();
        self.context.scene.borrow_mut().keys.end_tick();
        watch.lap(Stage::Other);
        self.context.costs.borrow_mut().add(&watch.costs);
        self.crew = crew;
    }

    fn receive(&self, inputs: &[Input]) {
        let mut scene = self.context.scene.borrow_mut();
        scene.keys.begin_tick();
        scene.debug_lines.clear();
        for error in inputs.iter().filter_map(|input| scene.receive(input).err()) {
            self.context.warn(None, error);
        }
    }

    fn aim_camera(&self) {
        let scene = &mut *self.context.scene.borrow_mut();
        scene.aim_camera(scene.dt());
        if scene.camera.id > 0 && !scene.camera.is_moving() {
            self.context.jobs.borrow_mut().end(&Job::Shot(scene.camera.id), Reason::Finished);
        }
    }

    fn run_updates(&self) {
        let dt = self.scene().dt();
        for index in 0.. {
            let Some(update) = self.context.updates.borrow().get(index).map(|(_, update)| update.clone()) else {
                break;
            };
            self.guarded(|| Ok(update.call::<()>(dt)?));
        }
    }

    /// Calls the functions that stand for values, so that the graph can run without Lua.
    pub(super) fn fill_slots(&self) {
        let mut next = 0;
        while let Some(character) = { self.context.slotted.borrow().range(next..).next().copied() } {
            next = character + 1;
            self.free_slots(character);
            for index in 0.. {
                let Some(hook) = self.context.hooks.borrow()[character].slots.get(index).cloned() else { break };
                if let Some(slot) = hook.and_then(|hook| self.call_slot(character, &hook)) {
                    self.context.scene.borrow_mut().characters[character].slots[index] = slot;
                }
            }
        }
    }

    fn free_slots(&self, character: usize) {
        let Character { graph, warp, .. } = &self.scene().characters[character];
        let is_used = |index| {
            warp.as_ref().is_some_and(|warp| warp.weight.slot_index() == Some(index))
                || graph
                    .plays()
                    .any(|play| play.options.clone().formulas().any(|formula| formula.slot_index() == Some(index)))
        };
        for (index, slot) in self.context.hooks.borrow_mut()[character].slots.iter_mut().enumerate() {
            slot.take_if(|hook| hook.temporary && !is_used(index));
        }
    }

    fn call_slot(&self, character: usize, hook: &SlotHook) -> Option<Slot> {
        let object = self.context.hooks.borrow()[character].object.clone();
        self.context.reads.replace(Some(Vec::new()));
        let value = self.guarded(|| match (hook.function.call(object)?, hook.kind) {
            (mlua::Value::Boolean(boolean), Kind::Bool) => Ok(Value::Bool(boolean)),
            (result, kind) => {
                let result =
                    Arg { value: result, name: format!("the result of {}", hook.name), location: hook.spot.clone() };
                match kind {
                    Kind::Bool => result.boolean().map(Value::Bool),
                    Kind::Vector => result.vector().map(Value::Vector),
                    _ => result.number().map(Value::Number),
                }
            }
        });
        let reads = self.context.reads.take().into_iter().flatten().filter(|(owner, _)| *owner == character);
        Some(Slot { value: value?, reads: reads.map(|(_, param)| param).collect() })
    }

    /// Moves the clock and the sounds, and makes every pose. Lua sees others' joints as of the last tick, so where it
    /// has a part in any pose, none is published until all are made.
    fn pose(&self, crew: &mut BatchResults, watch: &mut Stopwatch) {
        let (dt, is_whole) = (self.scene().dt(), !self.context.has_scripted_modifiers.get());
        {
            let scene = &mut *self.context.scene.borrow_mut();
            for id in scene.voices.advance(dt) {
                self.context.jobs.borrow_mut().end(&Job::Voice(id), Reason::Finished);
            }
            scene.lod.take_if(|_| !self.context.allows_lod.get());
            scene.animate(scene.explains || self.context.sources.borrow().asks_why, is_whole, crew, watch);
        }
        if is_whole {
            return;
        }
        // Ragdolls collide, so each waits for the others before the modifiers after it run.
        let first = |owner: usize| self.scene().characters[owner].next_scripted(0);
        let dolls: Vec<_> =
            crew.waiting().filter_map(|owner| Some((owner, self.resume(owner, first(owner), dt, watch)?))).collect();
        if !dolls.is_empty() {
            self.context.scene.borrow_mut().run_ragdolls(dolls.iter().map(|(owner, _)| *owner));
            watch.lap(Stage::Physics);
        }
        for (owner, ragdoll) in dolls {
            self.resume(owner, self.modify(owner, ragdoll + 1, dt, watch), dt, watch);
        }
        self.context.scene.borrow_mut().publish(crew, watch);
    }

    /// Goes on from a modifier that the scene could not run, and stops at a ragdoll, whose index it returns.
    fn resume(&self, character: usize, mut scripted: Option<usize>, dt: f64, watch: &mut Stopwatch) -> Option<usize> {
        loop {
            let index = scripted?;
            if self.scene().characters[character].ragdoll.as_ref().is_some_and(|doll| doll.modifier == index) {
                return Some(index);
            }
            self.run_lua_modifier(character, index, dt);
            watch.lap(Stage::Lua);
            scripted = self.modify(character, index + 1, dt, watch);
        }
    }

    fn modify(&self, character: usize, first: usize, dt: f64, watch: &mut Stopwatch) -> Option<usize> {
        let scene = &mut *self.context.scene.borrow_mut();
        let character = &mut scene.characters[character];
        let scripted = character.modify(first, dt, scene.voices.said_by(&character.name));
        watch.lap(Stage::Modifiers);
        scripted
    }

    /// The function runs at any weight, so that its own state keeps time. If it fails, it changes nothing.
    fn run_lua_modifier(&self, character: usize, index: usize, dt: f64) {
        let found = self.context.hooks.borrow()[character].modifiers.iter().find(|(own, _)| *own == index).cloned();
        let Some((_, apply)) = found else { return };
        let known = self.context.hooks.borrow()[character].pose.clone();
        let Some(pose) =
            known.or_else(|| self.guarded(|| Ok(self.sandbox.lua().create_userdata(PoseRef(character))?)))
        else {
            return;
        };
        self.context.hooks.borrow_mut()[character].pose = Some(pose.clone());
        let before = self.scene().characters[character].pose.clone();
        self.context.posing.set(Some(character));
        let worked = self.guarded(|| Ok(apply.call::<()>((pose, dt))?)).is_some();
        self.context.posing.set(None);
        let character = &mut self.context.scene.borrow_mut().characters[character];
        match character.modifiers[index].weight {
            weight if !worked || weight == 0.0 => character.pose = before,
            weight if weight < 1.0 => character.pose.blend_toward(&before, 1.0 - weight),
            _ => {}
        }
    }
}
