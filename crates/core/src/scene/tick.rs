//! The tick: one fixed step of the whole scene, as named stages. Every command, test and host runs this one function.
//!
//! A script takes part only through [`TickHooks`], and never in the middle of a character's evaluation.

use super::batch::{BatchResults, BatchWork, run_batches};
use super::{Clock, Costs, Input, Scene, Stage, Stopwatch};
use crate::controller::Crowd;
use crate::error::Error;
use crate::modifier::Pause;
use crate::ragdoll;

/// The points in a tick at which a script runs. Each method does nothing by default.
pub trait TickHooks {
    /// An input named something that the scene lacks, and was left out.
    fn reject_input(&mut self, _error: Error) {}

    /// Runs before any graph: `mr.update`, tasks, and the functions that stand for values.
    fn update(&mut self, _scene: &mut Scene) {}

    /// The sound with this id has played to its end.
    fn end_voice(&mut self, _id: u64) {}

    /// Runs a script's own modifier on a character's pose, at full weight. False means that it failed, and the pose is restored.
    fn run_modifier(&mut self, _scene: &mut Scene, _character: usize, _modifier: usize) -> bool {
        true
    }

    /// Runs once every pose is published, with the characters that have events, warnings or a fault.
    fn deliver_events(&mut self, _scene: &mut Scene, _characters: impl Iterator<Item = usize>, _watch: &mut Stopwatch) {
    }
}

/// The hooks of a scene that has no script.
impl TickHooks for () {}

/// What a driver keeps from tick to tick, outside the scene's state: scratch memory, and what the stages have cost.
#[derive(Default)]
pub struct Ticker {
    results: BatchResults,
    crowd: Crowd,
    /// With a clock, each stage's time is added to `costs`. No result depends on it.
    pub clock: Option<Clock>,
    /// The time spent in each stage while there was a clock.
    pub costs: Costs,
}

/// A character whose modifiers have run as far as its ragdoll.
struct AtRagdoll {
    character: usize,
    /// The ragdoll's index among the character's modifiers.
    modifier: usize,
}

impl Scene {
    /// Advances the scene by one tick.
    pub fn step(&mut self, inputs: &[Input], ticker: &mut Ticker, hooks: &mut impl TickHooks) {
        let results = &mut ticker.results;
        let watch = &mut Stopwatch::new(ticker.clock);

        // Input.
        self.receive_inputs(inputs, hooks);
        watch.lap(Stage::Other);

        // Update.
        hooks.update(self);
        watch.lap(Stage::Lua);
        self.advance_voices(hooks);

        // Controllers and modifiers learn of other characters now, as no character reads another in a batch.
        self.find_neighbors(&mut ticker.crowd);
        self.locate_followed();
        self.find_partners();
        self.find_laden_joints();

        // Graph, movement, sampling and built-in modifiers, in batches on all threads. Where no character has a script's
        // modifier or a ragdoll, a batch goes straight on to local to model while its poses are still in the cache.
        let has_pauses = self.has_pausing_modifiers;
        let work = if has_pauses { BatchWork::Animate } else { BatchWork::AnimateAndPublish };
        run_batches(self, work, results, watch);
        self.tick += 1;
        if has_pauses {
            let ragdolls = self.run_modifiers_before_physics(results, hooks, watch);
            self.run_physics(&ragdolls, watch);
            self.run_modifiers_after_physics(&ragdolls, hooks, watch);
            // Local to model. A script sees other characters as of the last tick, so none is published until all are posed.
            run_batches(self, BatchWork::Publish, results, watch);
        }

        // Attachments and the camera follow the published poses.
        if results.has_attachments() {
            self.update_attachments();
        }
        self.aim_camera(self.dt());
        watch.lap(Stage::Other);

        // Events.
        hooks.deliver_events(self, results.with_events(), watch);
        self.keys.end_tick();
        watch.lap(Stage::Other);
        ticker.costs.add(&watch.costs);
    }

    fn receive_inputs(&mut self, inputs: &[Input], hooks: &mut impl TickHooks) {
        self.keys.begin_tick();
        self.debug_lines.clear();
        for input in inputs {
            if let Err(error) = self.receive(input) {
                hooks.reject_input(error);
            }
        }
    }

    fn advance_voices(&mut self, hooks: &mut impl TickHooks) {
        let (now, dt) = (self.time(), self.dt());
        for line in &self.voices.lines {
            if let Some(speaker) = line.speaker.as_ref().and_then(|name| self.characters.get_mut(name)) {
                speaker.graph.log.events.extend(line.events(now, dt));
            }
        }
        for id in self.voices.advance(dt) {
            hooks.end_voice(id);
        }
    }

    /// Takes each paused character on to its ragdoll, or to the end of its modifiers if it has none.
    fn run_modifiers_before_physics(
        &mut self,
        results: &BatchResults,
        hooks: &mut impl TickHooks,
        watch: &mut Stopwatch,
    ) -> Vec<AtRagdoll> {
        let mut ragdolls = Vec::new();
        for character in results.paused() {
            let pause = self.characters[character].first_pause();
            if let Some(modifier) = self.resume_modifiers(character, pause, hooks, watch) {
                ragdolls.push(AtRagdoll { character, modifier });
            }
        }
        ragdolls
    }

    /// Ragdolls collide with each other, so they all step together.
    fn run_physics(&mut self, ragdolls: &[AtRagdoll], watch: &mut Stopwatch) {
        if !ragdolls.is_empty() {
            ragdoll::step(self, ragdolls.iter().map(|waiting| waiting.character));
            watch.lap(Stage::Physics);
        }
    }

    fn run_modifiers_after_physics(
        &mut self,
        ragdolls: &[AtRagdoll],
        hooks: &mut impl TickHooks,
        watch: &mut Stopwatch,
    ) {
        for &AtRagdoll { character, modifier } in ragdolls {
            let pause = self.apply_modifiers(character, modifier + 1, watch);
            self.resume_modifiers(character, pause, hooks, watch);
        }
    }

    /// Runs a character's modifiers on from a pause, the script's among them. Stops at a ragdoll, and returns its index.
    fn resume_modifiers(
        &mut self,
        character: usize,
        mut pause: Option<(usize, Pause)>,
        hooks: &mut impl TickHooks,
        watch: &mut Stopwatch,
    ) -> Option<usize> {
        while let Some((modifier, Pause::Script)) = pause {
            self.run_script_modifier(character, modifier, hooks);
            watch.lap(Stage::Lua);
            pause = self.apply_modifiers(character, modifier + 1, watch);
        }
        pause.map(|(ragdoll, _)| ragdoll)
    }

    fn apply_modifiers(&mut self, character: usize, first: usize, watch: &mut Stopwatch) -> Option<(usize, Pause)> {
        let dt = self.dt();
        let character = &mut self.characters[character];
        let pause = character.apply_modifiers(first, dt, self.voices.said_by(&character.name));
        watch.lap(Stage::Modifiers);
        pause
    }

    /// The script's function runs at any weight, so that its own state keeps time. The weight is applied here.
    fn run_script_modifier(&mut self, character: usize, modifier: usize, hooks: &mut impl TickHooks) {
        let before = self.characters[character].pose.clone();
        let worked = hooks.run_modifier(self, character, modifier);
        let character = &mut self.characters[character];
        let weight = character.modifiers[modifier].weight;
        if !worked || weight == 0.0 {
            character.pose = before;
        } else if weight < 1.0 {
            character.pose.blend_toward(&before, 1.0 - weight);
        }
    }
}
