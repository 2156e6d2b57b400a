//! One character's part of a tick: `advance`, `sample`, then `modify` until no modifier is left, then `publish`.

use super::Character;
use super::character::inputs;
use crate::error::Error;
use crate::expr::Scope;
use crate::graph::{Event, EventKind, Scratch};
use crate::modifier::Context;
use crate::rig::RootDelta;
use crate::speech::Voice;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::sync::Arc;

impl Character {
    /// Takes transitions, advances the clocks, and moves the character.
    pub(super) fn advance(&mut self, now: f64, dt: f64, scratch: &mut Scratch) {
        let (inputs, skeleton) = (inputs!(self), &self.library.model.skeleton);
        if !self.has_ticked() {
            self.graph.start(now, &inputs);
        }
        let stride = self.graph.tick(now, dt, &inputs, skeleton, scratch);
        let warp = self.warp.take().map(|warp| {
            let weight = warp.weight.number(Scope { inputs: &inputs, status: self.graph.status(None, &inputs) });
            (warp, weight.clamp(0.0, 1.0))
        });
        self.fault = inputs.fault.into_inner().map(Box::new);
        self.travel(stride, dt);
        if let Some((warp, weight)) = warp {
            let heading = self.heading();
            self.warp = warp.steer(&mut self.graph, &mut self.position, &mut self.yaw, heading, self.scale, weight);
        }
        self.keep_to_ground();
        let log = &mut self.graph.log;
        self.params.age_triggers(dt, &log.used, |trigger| {
            let detail = EventKind::Expired { trigger: trigger.clone() };
            log.events.push(Event {
                name: Event::name(Event::TRIGGER_EXPIRED),
                time: now + dt,
                layer: Arc::default(),
                kind: detail,
            });
        });
        log.used.clear();
        self.events.clear();
        if !log.events.is_empty() {
            // Each list keeps its memory, and a tick seldom has more than a few.
            self.events.append(&mut log.events);
            self.events.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
    }

    /// Counts a tick, and says whether it is posed in it.
    pub(super) fn pace(&mut self, dt: f64, is_posed: bool) {
        self.unposed = if self.is_posed { dt } else { self.unposed + dt };
        self.is_posed = is_posed;
    }

    /// False after a tick in which level of detail kept the old pose.
    pub fn is_posed(&self) -> bool {
        self.is_posed
    }

    pub(super) fn has_advanced(&self) -> bool {
        self.unposed > 0.0
    }

    /// With the one that is starting.
    pub(super) fn ticks_since_posed(&self, dt: f64) -> u32 {
        1 + if self.is_posed { 0 } else { (self.unposed / dt).round() as u32 }
    }

    pub(super) fn sample(&mut self, scratch: &mut Scratch) {
        let layers = self.graph.declared().iter().map(|layer| &layer.name);
        let shows = |name: &str| !self.switches.silences(name, layers.clone());
        self.graph.sample(&self.library.model.skeleton, &mut self.pose, scratch, shows);
    }

    /// The first modifier from `first` on that is a Lua function or a ragdoll.
    pub fn next_scripted(&self, first: usize) -> Option<usize> {
        (first..self.modifiers.len()).find(|&index| self.modifiers[index].is_scripted())
    }

    pub(super) fn has_events(&self) -> bool {
        !self.events.is_empty() || self.fault.is_some() || !self.graph.log.warnings.is_empty()
    }

    fn travel(&mut self, stride: RootDelta, dt: f64) {
        self.position += self.velocity * dt;
        if stride == RootDelta::NONE {
            return;
        }
        let offset = RootDelta::turn(stride.offset, self.heading()) * self.scale;
        self.position += DVec3::new(offset.x, stride.rise * self.scale, offset.y);
        self.yaw += stride.yaw.to_degrees();
        let moved_twice = self.velocity.xz() != DVec2::ZERO && offset.length() > 0.05 * dt;
        if moved_twice && !std::mem::replace(&mut self.warned_of_double_motion, true) {
            let advice = "leave velocity at zero, or give the clip in_place = true";
            self.graph.log.warnings.push(format!("both velocity and root motion move it; {advice}"));
        }
    }

    /// Runs modifiers from `first` on, and stops at one that is a Lua function, whose index it returns.
    pub fn modify(&mut self, first: usize, dt: f64, voice: Option<&Voice>) -> Option<usize> {
        if first >= self.modifiers.len() {
            return None;
        }
        let inputs = inputs!(self);
        let scope = Scope { inputs: &inputs, status: self.graph.status(None, &inputs) };
        let (model, root, ground) = (&self.library.model, self.current_root(), &*self.ground);
        let clip_speed = &|| (self.graph.clip_speed(dt) * self.scale) as f32;
        let laid = self.ragdoll.as_ref().map_or(0.0, |doll| doll.laid());
        let mut cx = Context {
            laid,
            model,
            root,
            position: self.position,
            dt: self.unposed,
            scope,
            weight: 0.0,
            teleport_count: self.teleport_count,
            clip_speed,
            ground,
            voice,
        };
        let scripted = (first..self.modifiers.len()).find(|&index| {
            let names = self.modifiers.iter().map(|modifier| &modifier.name);
            let is_silent = self.switches.silences(&self.modifiers[index].name, names);
            self.modifiers[index].apply(&mut self.pose, &mut cx, is_silent);
            self.modifiers[index].is_scripted()
        });
        self.fault = self.fault.take().or(inputs.fault.into_inner().map(Box::new));
        scripted
    }

    /// Ends the tick: from here on, this pose is the one that everyone sees.
    pub(super) fn publish(&mut self) {
        if self.is_posed {
            self.finish_pose();
            self.local_to_model();
        }
        self.arrive();
    }

    /// The first of the three steps of [`Self::publish`], which a crowd takes for several at once.
    pub(super) fn finish_pose(&mut self) {
        self.modifiers.iter().for_each(|modifier| modifier.finish(&mut self.pose));
        self.settling.retain_mut(|inertia| inertia.advance(self.unposed));
        self.settling.iter().rev().for_each(|inertia| inertia.apply(&mut self.pose));
        self.library.model.avatar.resolve(&mut self.pose);
    }

    pub(super) fn local_to_model(&mut self) {
        let skeleton = &self.library.model.skeleton;
        if !skeleton.local_to_model(&self.pose, &mut self.joints)
            && let Some(joint) = self.joints.iter().position(|joint| !joint.matrix().is_finite())
        {
            let joint = &skeleton.joints()[joint].name;
            self.fault = Some(Box::new(Error::new(format!(
                "joint '{joint}' of '{}' was moved or scaled past any finite size",
                self.name
            ))));
            self.pose.copy_from(skeleton.rest_pose());
            skeleton.local_to_model(&self.pose, &mut self.joints);
        }
    }

    pub(super) fn arrive(&mut self) {
        self.update_root();
        self.name_surfaces();
    }
}
