//! One character, and its part of a tick: `animate`, then `modify` until no modifier is left, then `publish`.

use super::carry::Declared;
use super::{Attachment, Look, Switches};
use crate::error::{Error, Result, bail};
use crate::graph::{ClipOptions, Detail, Event, Fade, Graph, Inertia, Library, Play, Request, Scratch, Warp};
use crate::ground::Ground;
use crate::math::Transform;
use crate::modifier::{Context, Running};
use crate::rig::{Model, Pose, Stance, Stride};
use crate::speech::Voice;
use crate::value::{Params, Scope, Slot, Status};
use glam::{Affine3A, DVec2, DVec3, Quat, Vec3, Vec3Swizzles};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Character {
    pub name: Arc<str>,
    pub library: Arc<Library>,
    /// Metres in one of the model's units.
    pub scale: f64,
    /// Metres, in the world.
    pub position: DVec3,
    /// Degrees about +Y, from facing +Z toward +X.
    pub yaw: f64,
    /// Metres a second, in the world.
    pub velocity: DVec3,
    /// The scene's, as of the last tick.
    pub ground: Arc<Ground>,
    /// Its height follows the ground.
    pub is_grounded: bool,
    pub params: Params,
    pub slots: Vec<Slot>,
    pub graph: Graph,
    pub warp: Option<Box<Warp>>,
    pub modifiers: Vec<Running>,
    pub ragdoll: Option<Box<super::ragdoll::Doll>>,
    pub pose: Pose,
    pub look: Look,
    pub switches: Switches,
    pub attachment: Option<Attachment>,
    /// How it is turned in the world by what it rides on, in place of its yaw.
    pub(super) seat: Option<Quat>,
    /// Counts teleports, which are not interpolated across.
    pub cuts: u32,
    /// Those of the last tick, in order of time.
    pub events: Vec<Event>,
    /// What went wrong in the last tick.
    pub fault: Option<Error>,
    /// From model space to the world, as last published.
    pub(super) root: Transform,
    /// In model space, as last published. Empty before the first tick.
    pub(super) joints: Vec<Affine3A>,
    /// The offsets that hide recent reloads.
    pub(super) settling: Vec<Inertia>,
    pub(super) declared: Option<Arc<Declared>>,
    warned_of_double_motion: bool,
}

/// Borrows what formulas read, leaving the character's other fields free to change.
macro_rules! inputs {
    ($character:expr) => {
        $crate::value::Inputs {
            params: $character.params.values(),
            slots: &$character.slots,
            ground_speed: $character.velocity.with_y(0.0).length() / $character.scale,
            units: 1.0 / $character.scale,
            fault: Default::default(),
        }
    };
}
pub(super) use inputs;

impl Character {
    pub fn new(name: Arc<str>, library: Arc<Library>, params: Params, scale: f64, ground: Arc<Ground>) -> Self {
        Self {
            name,
            pose: library.model.skeleton.rest_pose().clone(),
            library,
            scale,
            position: DVec3::ZERO,
            yaw: 0.0,
            velocity: DVec3::ZERO,
            ground,
            is_grounded: false,
            params,
            slots: Vec::new(),
            graph: Graph::default(),
            warp: None,
            modifiers: Vec::new(),
            ragdoll: None,
            look: Look::default(),
            switches: Switches::default(),
            attachment: None,
            seat: None,
            cuts: 0,
            events: Vec::new(),
            fault: None,
            root: Transform::IDENTITY,
            joints: Vec::new(),
            settling: Vec::new(),
            declared: None,
            warned_of_double_motion: false,
        }
    }

    pub fn model(&self) -> &Arc<Model> {
        &self.library.model
    }

    /// About how much memory a clone takes.
    pub(super) fn bytes(&self) -> usize {
        /// For playback state and reasoning, which vary from tick to tick.
        const PER_LAYER: usize = 1500;
        const PER_PARAM: usize = 80;
        let lists = size_of_val(&self.joints[..])
            + self.modifiers.iter().map(Running::bytes).sum::<usize>()
            + size_of_val(&self.events[..]);
        size_of::<Self>()
            + self.pose.bytes()
            + lists
            + self.ragdoll.as_ref().map_or(0, |doll| doll.bytes())
            + PER_LAYER * (self.graph.declared().len() + 1)
            + PER_PARAM * self.params.defs().len()
    }

    pub fn gizmos(&self) -> impl Iterator<Item = super::Mark> {
        let mut lines = Vec::new();
        self.modifiers.iter().for_each(|modifier| modifier.draw(&mut lines));
        self.warp.iter().for_each(|warp| warp.draw(self.position, &mut lines));
        self.ragdoll.iter().for_each(|doll| doll.plan.draw(&doll.shown, &mut lines));
        lines.into_iter().map(|[from, to]| {
            super::Mark::line(from, to, glam::Vec4::new(0.1, 0.9, 0.6, 0.9), if from == to { 7.0 } else { 1.5 })
        })
    }

    pub fn has_ticked(&self) -> bool {
        !self.joints.is_empty()
    }

    pub fn stance(&self) -> Stance<'_> {
        Stance { model: self.model(), scale: self.scale as f32 }
    }

    pub fn add_modifier(&mut self, modifier: Running) -> Result<usize> {
        if self.modifiers.iter().any(|other| other.name == modifier.name) {
            bail!("there is a modifier named '{}' already", modifier.name);
        }
        let index = self.modifiers.partition_point(|other| !other.stays_last);
        self.modifiers.insert(index, modifier);
        Ok(index)
    }

    /// Takes transitions, advances the clocks, moves the character and samples its layers.
    pub fn animate(&mut self, now: f64, dt: f64, scratch: &mut Scratch) {
        let (inputs, skeleton) = (inputs!(self), &self.library.model.skeleton);
        if !self.has_ticked() {
            self.graph.start(now, &inputs);
        }
        let stride = self.graph.tick(now, dt, &inputs, skeleton, scratch);
        let layers = self.graph.declared().iter().map(|layer| &layer.name);
        self.graph.sample(skeleton, &mut self.pose, scratch, |name| !self.switches.silences(name, layers.clone()));
        let warp = self.warp.take().map(|warp| {
            let weight = warp.weight.number(Scope { inputs: &inputs, status: self.graph.status(None, &inputs) });
            (warp, weight.clamp(0.0, 1.0))
        });
        self.fault = inputs.fault.into_inner();
        self.travel(stride, dt);
        if let Some((warp, weight)) = warp {
            let heading = self.heading();
            self.warp = warp.steer(&mut self.graph, &mut self.position, &mut self.yaw, heading, self.scale, weight);
        }
        self.keep_to_ground();
        let log = &mut self.graph.log;
        self.params.age_triggers(dt, &log.used, |trigger| {
            let detail = Detail::Expired { trigger: trigger.clone() };
            log.events.push(Event { name: Event::TRIGGER_EXPIRED.into(), time: now + dt, layer: "".into(), detail });
        });
        log.used.clear();
        self.events.clear();
        self.events.append(&mut log.events);
        self.events.sort_by(|a, b| a.time.total_cmp(&b.time));
    }

    fn travel(&mut self, stride: Stride, dt: f64) {
        self.position += self.velocity * dt;
        if stride == Stride::NONE {
            return;
        }
        let offset = Stride::turn(stride.offset, self.heading()) * self.scale;
        self.position += DVec3::new(offset.x, 0.0, offset.y);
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
        let (model, root, clip_speed) =
            (&self.library.model, self.current_root(), (self.graph.clip_speed(dt) * self.scale) as f32);
        let ground = &*self.ground;
        let mut cx = Context { model, root, dt, scope, weight: 0.0, cuts: self.cuts, clip_speed, ground, voice };
        let scripted = (first..self.modifiers.len()).find(|&index| {
            let names = self.modifiers.iter().map(|modifier| &modifier.name);
            let is_silent = self.switches.silences(&self.modifiers[index].name, names);
            self.modifiers[index].apply(&mut self.pose, &mut cx, is_silent);
            self.modifiers[index].is_scripted()
        });
        self.fault = self.fault.take().or(inputs.fault.into_inner());
        scripted
    }

    /// Ends the tick: from here on, this pose is the one that everyone sees.
    pub fn publish(&mut self, dt: f64) {
        self.modifiers.iter().for_each(|modifier| modifier.finish(&mut self.pose));
        self.settling.retain_mut(|inertia| inertia.advance(dt));
        self.settling.iter().rev().for_each(|inertia| inertia.apply(&mut self.pose));
        self.library.model.avatar.resolve(&mut self.pose);
        let skeleton = &self.library.model.skeleton;
        skeleton.write_matrices(&self.pose, Affine3A::IDENTITY, &mut self.joints);
        if let Some(joint) = self.joints.iter().position(|joint| !joint.is_finite()) {
            let joint = &skeleton.joints()[joint].name;
            self.fault = Some(Error::new(format!(
                "joint '{joint}' of '{}' was moved or scaled past any finite size",
                self.name
            )));
            self.pose.copy_from(skeleton.rest_pose());
            self.joints.copy_from_slice(skeleton.rest_matrices());
        }
        self.place();
        self.name_surfaces();
    }

    /// Shows a change of position or yaw at once.
    pub fn place(&mut self) {
        self.root = self.current_root();
    }

    /// From model space to the world, with this tick's travel.
    pub fn current_root(&self) -> Transform {
        let rotation = Quat::from_rotation_y(self.heading().rem_euclid(std::f64::consts::TAU) as f32);
        let rotation = self.seat.map_or(rotation, |seat| seat * Quat::from_rotation_y(self.model().humanoid.turn));
        Transform { translation: self.position.as_vec3(), rotation, scale: Vec3::splat(self.scale as f32) }
    }

    /// Radians about +Y from model space to the world.
    fn heading(&self) -> f64 {
        self.yaw.to_radians() + f64::from(self.model().humanoid.turn)
    }

    /// Asks about the character as it shows. Before its first tick, that is a copy in the pose that it will start in.
    pub fn shown<T>(&self, now: f64, ask: impl FnOnce(&Character) -> T) -> T {
        if self.graph.is_started() && self.has_ticked() {
            return ask(self);
        }
        let mut preview = self.clone();
        let inputs = inputs!(self);
        if !self.has_ticked() {
            preview.graph.start(now, &inputs);
            preview.graph.sample(&self.model().skeleton, &mut preview.pose, &mut Scratch::default(), |_| true);
            preview.publish(0.0);
        }
        preview.graph.start_layers(now, &inputs);
        ask(&preview)
    }

    /// A joint in the world, as last published.
    pub fn joint(&self, joint: usize) -> Affine3A {
        self.root.matrix() * self.joints[joint]
    }

    /// Plays a clip above all layers, as a click in a list of clips does.
    pub fn audition(&mut self, clip: &str) -> Result<()> {
        let options = ClipOptions::default();
        let clip = Arc::new(self.library.motion(clip, &options)?);
        let play = Play { id: self.graph.log.new_playback(), clip, options, fade: Fade::DEFAULT };
        self.graph.request("", Request::Play(Arc::new(play)));
        Ok(())
    }

    pub fn status(&self, layer: &str) -> Status {
        self.graph.status(Some(layer), &inputs!(self))
    }
}
