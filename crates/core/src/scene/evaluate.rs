//! One character's part of a tick: `advance`, `sample`, `apply_modifiers` until none is left, then `publish`.

use super::{Character, Movement, Switches};
use crate::error::Error;
use crate::expr::{GraphAnswers, Inputs, Params, Scope, Slot};
use crate::graph::{Event, EventKind, Graph, LayerId, Scratch};
use crate::modifier::{Context, Pause};
use crate::speech::Voice;
use std::sync::Arc;

/// Borrows what a character's expressions read, and leaves its other fields free to change.
#[inline]
pub(super) fn inputs<'a>(
    params: &'a Params,
    slots: &'a [Slot],
    answers: &'a GraphAnswers,
    movement: &'a Movement,
) -> Inputs<'a> {
    Inputs {
        params: params.values(),
        slots,
        answers,
        velocity: movement.velocity,
        body: &movement.body,
        units: 1.0 / movement.scale,
        fault: Default::default(),
    }
}

/// Whether a layer is neither muted nor left out by a solo.
#[inline]
fn shows_layer(graph: &Graph, switches: &Switches, layer: LayerId) -> bool {
    !switches.silences(graph.layer_name(layer), graph.declared().iter().map(|layer| &layer.name))
}

impl Character {
    /// The graph stage, then the movement stage: takes transitions, advances the clocks, moves the character and gathers its events.
    pub(super) fn advance(&mut self, now: f64, dt: f64, scratch: &mut Scratch) {
        if !self.has_ticked() {
            self.record_heading();
            let inputs = inputs(&self.params, &self.slots, &self.answers, &self.movement);
            self.graph.start(now, &inputs);
        }
        self.answer_queries();
        let inputs = inputs(&self.params, &self.slots, &self.answers, &self.movement);
        let root_motion = self.graph.tick(now, dt, &inputs, &self.library.model.skeleton, scratch);
        self.diagnostics.fault = inputs.fault.into_inner().map(Box::new);
        self.answer_queries();
        self.apply_movement(root_motion, now, dt);
        self.gather_events(now, dt);
    }

    /// Notes the curves, windows and states that its expressions ask for, as the graph stands now.
    #[inline]
    fn answer_queries(&mut self) {
        if !self.answers.is_empty() {
            let shows = |layer| shows_layer(&self.graph, &self.switches, layer);
            self.answers.update(|query| self.graph.answer(query, shows));
        }
    }

    /// The value of a curve, blended over the layers that show. A clip that lacks the curve counts as `default`.
    pub fn curve(&self, name: &str, default: f64) -> f64 {
        self.graph.curve(name, default, |layer| shows_layer(&self.graph, &self.switches, layer))
    }

    /// Expires the triggers that waited too long, and moves the tick's events from the graph's log into order of time.
    fn gather_events(&mut self, now: f64, dt: f64) {
        let log = &mut self.graph.log;
        self.params.age_triggers(dt, &log.used_params, |trigger| {
            log.events.push(Event {
                name: Event::name(Event::TRIGGER_EXPIRED),
                time: now + dt,
                layer: Arc::default(),
                kind: EventKind::Expired { trigger: trigger.clone() },
            });
        });
        log.used_params.clear();
        self.events.clear();
        if !log.events.is_empty() {
            // Each list keeps its memory, and a tick seldom has more than a few.
            self.events.append(&mut log.events);
            self.events.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
    }

    /// The sampling stage: blends the layers that are not muted into the local pose.
    pub(super) fn sample(&mut self, scratch: &mut Scratch) {
        let shows = |layer| shows_layer(&self.graph, &self.switches, layer);
        self.graph.sample_pose(&self.library.model.skeleton, &mut self.pose, scratch, shows);
        self.smooth_steps();
    }

    /// The first modifier that is a script's function or a ragdoll, with its index.
    pub(super) fn first_pause(&self) -> Option<(usize, Pause)> {
        self.modifiers.iter().enumerate().find_map(|(index, modifier)| Some((index, modifier.pause()?)))
    }

    /// Runs modifiers from the index `first` on. Stops at one that is a script's function or a ragdoll, and returns it.
    pub(super) fn apply_modifiers(&mut self, first: usize, dt: f64, voice: Option<&Voice>) -> Option<(usize, Pause)> {
        if first >= self.modifiers.len() {
            return None;
        }
        let dt = dt * self.running_time_scale();
        let mut warnings = Vec::new();
        let inputs = inputs(&self.params, &self.slots, &self.answers, &self.movement);
        let mut context = Context {
            get_up_weight: self.ragdoll.as_ref().map_or(0.0, |ragdoll| ragdoll.get_up_weight()),
            model: &self.library.model,
            root: self.current_root(),
            position: self.movement.position,
            dt: self.lod.since_pose,
            scope: Scope { inputs: &inputs, status: self.graph.base_status(&inputs) },
            weight: 0.0,
            teleport_count: self.movement.teleport_count,
            is_rerooted: self.movement.rerooted_at == Some(self.movement.teleport_count),
            footwork: &|legs| self.graph.footwork(legs, dt, |layer| shows_layer(&self.graph, &self.switches, layer)),
            ground: &self.movement.ground,
            voice,
            partner: self.partner.as_deref(),
            laden_joints: &self.laden_joints,
            followed: &self.followed,
            placed_arms: Default::default(),
            warning: None,
        };
        let pause = (first..self.modifiers.len()).find_map(|index| {
            let names = self.modifiers.iter().map(|modifier| &modifier.name);
            let is_muted = self.switches.silences(&self.modifiers[index].name, names);
            self.modifiers[index].apply(&mut self.pose, &mut context, is_muted);
            if let Some(warning) = context.warning.take() {
                warnings.push(format!("'{}' {warning}", self.modifiers[index].name));
            }
            Some((index, self.modifiers[index].pause()?))
        });
        drop(context);
        self.graph.log.warnings.append(&mut warnings);
        if self.diagnostics.fault.is_none() {
            self.diagnostics.fault = inputs.fault.into_inner().map(Box::new);
        }
        pause
    }

    /// Ends the tick: from here on, this pose is the one that everyone sees. A batch takes the same steps for several at once.
    pub(super) fn publish(&mut self) {
        if self.is_posed() {
            self.finish_pose();
            self.local_to_model();
        }
        self.finish_publishing();
    }

    /// Makes the last changes to the local pose: modifiers' late parts, the offsets that hide a reload, and VRM expressions.
    pub(super) fn finish_pose(&mut self) {
        for modifier in &self.modifiers {
            modifier.finish(&mut self.pose);
        }
        self.reload.offsets.retain_mut(|offset| offset.advance(self.lod.since_pose));
        for offset in self.reload.offsets.iter().rev() {
            offset.apply(&mut self.pose);
        }
        self.library.model.avatar.resolve(&mut self.pose);
    }

    /// Finds each joint in model space. A pose that overflows is reported, and replaced by the rest pose.
    pub(super) fn local_to_model(&mut self) {
        let skeleton = &self.library.model.skeleton;
        let joints = &mut self.published.joints;
        if !skeleton.local_to_model(&self.pose, joints)
            && let Some(joint) = joints.iter().position(|joint| !joint.matrix().is_finite())
        {
            let joint = &skeleton.joints()[joint].name;
            let cause = format!("joint '{joint}' of '{}' was moved or scaled past any finite size", self.name);
            self.diagnostics.fault = Some(Box::new(Error::new(cause)));
            self.pose.copy_from(skeleton.rest_pose());
            skeleton.local_to_model(&self.pose, joints);
        }
    }

    /// Publishes the root, and names the surface under each footstep.
    pub(super) fn finish_publishing(&mut self) {
        self.update_root();
        self.name_surfaces();
    }

    /// Whether the tick has left events, warnings or a fault to deliver.
    pub(super) fn has_events(&self) -> bool {
        !self.events.is_empty() || self.diagnostics.fault.is_some() || !self.graph.log.warnings.is_empty()
    }
}
