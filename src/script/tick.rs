//! One tick, and the points in it at which Lua runs: updates, tasks, function values, modifiers, handlers.

use super::arg::Arg;
use super::host::SlotHook;
use super::jobs::Job;
use super::{Message, Script};
use crate::graph::Reason;
use crate::scene::{Character, Input};
use crate::value::{Kind, Slot, Value};

impl Script {
    pub fn step(&mut self, inputs: &[Input]) {
        self.receive(inputs);
        self.run_updates();
        self.run_tasks();
        if let Err(error) = self.host.check_handlers() {
            self.host.tell(Message::Error(error));
        }
        self.fill_slots();
        let (count, dt) = self.animate();
        self.modify_all(count, dt);
        self.host.scene.borrow_mut().characters.values_mut().take(count).for_each(|character| character.publish(dt));
        self.host.scene.borrow_mut().seat_riders();
        self.aim_camera(dt);
        (0..count).for_each(|character| self.report(character));
        self.host.scene.borrow_mut().keys.end_tick();
        self.forget_test_writes();
    }

    fn receive(&self, inputs: &[Input]) {
        let mut scene = self.host.scene.borrow_mut();
        scene.keys.begin_tick();
        scene.marks.clear();
        for error in inputs.iter().filter_map(|input| scene.receive(input).err()) {
            self.host.warn(None, error);
        }
    }

    fn aim_camera(&self, dt: f64) {
        let scene = &mut *self.host.scene.borrow_mut();
        scene.aim_camera(dt);
        if scene.camera.id > 0 && !scene.camera.is_moving() {
            self.host.jobs.borrow_mut().end(&Job::Shot(scene.camera.id), Reason::Finished);
        }
    }

    fn run_updates(&self) {
        let dt = self.scene().dt();
        for index in 0.. {
            let Some(update) = self.host.updates.borrow().get(index).map(|(_, update)| update.clone()) else { break };
            self.guarded(|| update.call::<()>(dt));
        }
    }

    /// Calls the functions that stand for values, so that the graph can run without Lua.
    pub(super) fn fill_slots(&self) {
        let count = self.host.hooks.borrow().len();
        for character in 0..count {
            self.free_slots(character);
            for index in 0.. {
                let Some(hook) = self.host.hooks.borrow()[character].slots.get(index).cloned() else { break };
                if let Some(slot) = hook.and_then(|hook| self.call_slot(character, &hook)) {
                    self.host.scene.borrow_mut().characters[character].slots[index] = slot;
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
        for (index, slot) in self.host.hooks.borrow_mut()[character].slots.iter_mut().enumerate() {
            slot.take_if(|hook| hook.temporary && !is_used(index));
        }
    }

    fn call_slot(&self, character: usize, hook: &SlotHook) -> Option<Slot> {
        let object = self.host.hooks.borrow()[character].object.clone();
        self.host.reads.replace(Some(Vec::new()));
        let value = self.guarded(|| match (hook.function.call(object)?, hook.kind) {
            (mlua::Value::Boolean(boolean), Kind::Bool) => Ok(Value::Bool(boolean)),
            (result, kind) => {
                let result =
                    Arg { value: result, name: format!("the result of {}", hook.name), spot: hook.spot.clone() };
                match kind {
                    Kind::Bool => result.boolean().map(Value::Bool),
                    Kind::Vector => result.vector().map(Value::Vector),
                    _ => result.number().map(Value::Number),
                }
            }
        });
        let reads = self.host.reads.take().into_iter().flatten().filter(|(owner, _)| *owner == character);
        Some(Slot { value: value?, reads: reads.map(|(_, param)| param).collect() })
    }

    /// Moves the clock, the graphs and the sounds. Returns how many characters took part, and the step.
    fn animate(&mut self) -> (usize, f64) {
        let scene = &mut *self.host.scene.borrow_mut();
        let (now, dt) = (scene.time(), scene.dt());
        let explains = scene.explains || self.host.sources.borrow().asks_why;
        for character in scene.characters.values_mut() {
            character.graph.reasoning = explains.then(Default::default);
            character.stand_on(&scene.ground);
            character.animate(now, dt, &mut self.scratch);
        }
        scene.tick += 1;
        for id in scene.voices.advance(dt) {
            self.host.jobs.borrow_mut().end(&Job::Voice(id), Reason::Finished);
        }
        (scene.characters.len(), dt)
    }

    /// Ragdolls collide, so each waits for the others before the modifiers after it run.
    fn modify_all(&self, count: usize, dt: f64) {
        let waiting: Vec<_> = (0..count).filter_map(|owner| Some((owner, self.modify(owner, 0, dt)?))).collect();
        if !waiting.is_empty() {
            self.host.scene.borrow_mut().run_ragdolls(waiting.iter().map(|(owner, _)| *owner));
        }
        for (owner, ragdoll) in waiting {
            self.modify(owner, ragdoll + 1, dt);
        }
    }

    /// Runs modifiers from `next` on, and stops at a ragdoll, whose index it returns.
    fn modify(&self, character: usize, mut next: usize, dt: f64) -> Option<usize> {
        loop {
            let scripted = {
                let scene = &mut *self.host.scene.borrow_mut();
                let character = &mut scene.characters[character];
                let voice = (!character.modifiers.is_empty()).then(|| scene.voices.said_by(&character.name));
                character.modify(next, dt, voice.flatten())
            };
            let index = scripted?;
            if self.scene().characters[character].ragdoll.as_ref().is_some_and(|doll| doll.modifier == index) {
                return Some(index);
            }
            self.run_lua_modifier(character, index, dt);
            next = index + 1;
        }
    }

    /// The function runs at any weight, so that its own state keeps time. If it fails, it changes nothing.
    fn run_lua_modifier(&self, character: usize, index: usize, dt: f64) {
        let found = self.host.hooks.borrow()[character].modifiers.iter().find(|(own, _)| *own == index).cloned();
        let Some((_, apply)) = found else { return };
        let pose = self.host.hooks.borrow()[character].pose.clone();
        let before = self.scene().characters[character].pose.clone();
        self.host.posing.set(Some(character));
        let worked = self.guarded(|| apply.call::<()>((pose, dt))).is_some();
        self.host.posing.set(None);
        let character = &mut self.host.scene.borrow_mut().characters[character];
        match character.modifiers[index].weight {
            weight if !worked || weight == 0.0 => character.pose = before,
            weight if weight < 1.0 => character.pose.blend_toward(&before, 1.0 - weight),
            _ => {}
        }
    }
}
