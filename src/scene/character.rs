//! One character, and its part of a tick: `advance`, `sample`, then `modify` until no modifier is left, then `publish`.

use super::carry::Declared;
use super::{Attachment, Look, Switches};
use crate::error::{Error, Result, bail};
use crate::graph::{ClipOptions, Detail, Event, Fade, Graph, Inertia, Library, Play, Request, Scratch, Warp};
use crate::ground::Ground;
use crate::math::Transform;
use crate::modifier::{Context, Running};
use crate::rig::{Model, Placement, Pose, Stance, Stride};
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
    pub attachment: Option<Box<Attachment>>,
    /// How it is turned in the world by what it rides on, in place of its yaw.
    pub(super) seat: Option<Quat>,
    /// Counts teleports, which are not interpolated across.
    pub cuts: u32,
    /// Those of the last tick, in order of time.
    pub events: Vec<Event>,
    /// What went wrong in the last tick.
    pub fault: Option<Box<Error>>,
    /// From model space to the world, as last published.
    pub(super) root: Transform,
    /// In model space, as last published. Empty before the first tick.
    pub(super) joints: Vec<Placement>,
    /// Seconds from the pose that it last published to the end of this tick, and whether this tick makes another.
    unposed: f64,
    is_posed: bool,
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
            velocity: $character.velocity,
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
            pose: library.model.skeleton.rest_pose().slim(),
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
            unposed: 0.0,
            is_posed: true,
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
            let detail = Detail::Expired { trigger: trigger.clone() };
            log.events.push(Event {
                name: Event::name(Event::TRIGGER_EXPIRED),
                time: now + dt,
                layer: Arc::default(),
                detail,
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

    pub(super) fn is_posed(&self) -> bool {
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

    pub(super) fn has_news(&self) -> bool {
        !self.events.is_empty() || self.fault.is_some() || !self.graph.log.warnings.is_empty()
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
        let (model, root, ground) = (&self.library.model, self.current_root(), &*self.ground);
        let clip_speed = &|| (self.graph.clip_speed(dt) * self.scale) as f32;
        let mut cx =
            Context { model, root, dt: self.unposed, scope, weight: 0.0, cuts: self.cuts, clip_speed, ground, voice };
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
            self.place_joints();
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

    pub(super) fn place_joints(&mut self) {
        let skeleton = &self.library.model.skeleton;
        if !skeleton.place(&self.pose, &mut self.joints)
            && let Some(joint) = self.joints.iter().position(|joint| !joint.matrix().is_finite())
        {
            let joint = &skeleton.joints()[joint].name;
            self.fault = Some(Box::new(Error::new(format!(
                "joint '{joint}' of '{}' was moved or scaled past any finite size",
                self.name
            ))));
            self.pose.copy_from(skeleton.rest_pose());
            skeleton.place(&self.pose, &mut self.joints);
        }
    }

    pub(super) fn arrive(&mut self) {
        self.place();
        self.name_surfaces();
    }

    /// Shows a change of position or yaw at once.
    pub fn place(&mut self) {
        self.root = self.current_root();
    }

    /// From model space to the world, with this tick's travel.
    pub fn current_root(&self) -> Transform {
        // A remainder is slow, and whole turns need only be gone before the angle loses its precision.
        let (heading, turn) = (self.heading(), std::f64::consts::TAU);
        let rotation = Quat::from_rotation_y((heading - (heading / turn) as i64 as f64 * turn) as f32);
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
            preview.publish();
        }
        preview.graph.start_layers(now, &inputs);
        ask(&preview)
    }

    /// A joint in the world, as last published.
    pub fn joint(&self, joint: usize) -> Affine3A {
        self.root.matrix() * self.joints[joint].matrix()
    }

    /// Plays a clip above all layers, as a click in a list of clips does.
    pub fn audition(&mut self, clip: &str, options: ClipOptions) -> Result<()> {
        let clip = Arc::new(self.library.motion(clip, &options)?);
        let play = Play { id: self.graph.log.new_playback(), clip, options, fade: Fade::DEFAULT };
        self.graph.request("", Request::Play(Arc::new(play)));
        Ok(())
    }

    /// Of the bottom layer's heaviest clip.
    pub fn phase(&self) -> f64 {
        self.graph.status(None, &inputs!(self)).phase
    }

    /// In cycles a second, for each wave that shows.
    pub fn wave_frequencies(&self) -> Vec<(Arc<str>, f64)> {
        let inputs = inputs!(self);
        let scope = Scope { inputs: &inputs, status: self.graph.status(None, &inputs) };
        let frequency = |modifier: &Running| {
            let swing = &modifier.of_kind::<crate::modifier::Wave>()?.0.swing;
            let shows = modifier.weight > 0.0 && swing.amplitude.number(scope) != 0.0;
            shows.then(|| (modifier.name.clone(), swing.frequency.number(scope)))
        };
        self.modifiers.iter().filter_map(frequency).collect()
    }

    pub fn status(&self, layer: &str) -> Status {
        self.graph.status(Some(layer), &inputs!(self))
    }
}
