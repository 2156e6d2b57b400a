//! One character: its state, and what can be asked of it between ticks. `evaluate` takes it through a tick.

use super::batch::LodState;
use super::evaluate::inputs;
use super::migrate::ReloadState;
use super::{DebugLine, Look, Movement, Switches, TimeScale};
use crate::error::{Error, Result, bail};
use crate::expr::{GraphAnswers, Inputs, Params, Scope, Slot, Status};
use crate::graph::{
    ClipLibrary, ClipOptions, Event, Fade, Graph, LayerId, PlayedClip, Request, Scratch, TransitionReport,
};
use crate::ground::Ground;
use crate::math::Transform;
use crate::modifier::ik::FollowedPlace;
use crate::modifier::{ModifierInstance, Wave};
use crate::ragdoll::Ragdoll;
use crate::rig::{CharacterSpace, JointMatrix, Model, Pose, Socket};
use glam::{Affine3A, DVec3, Quat, Vec3, Vec4};
use std::sync::Arc;

/// An animated instance of a model. It is plain data, so a clone is a snapshot.
#[derive(Clone, Debug)]
pub struct Character {
    /// Unique in its scene. State migrates across a reload by this name.
    pub name: Arc<str>,
    /// Its model, and the clips that it can play.
    pub library: Arc<ClipLibrary>,
    /// Where it is in the world, and what moves it there.
    pub movement: Movement,
    /// The parameters and triggers that its expressions read.
    pub params: Params,
    /// This tick's results of the script's functions that stand for values.
    pub slots: Vec<Slot>,
    /// What its graph has answered to the queries of its expressions.
    pub answers: GraphAnswers,
    /// How fast its own time runs.
    pub time_scale: TimeScale,
    /// Its layers and their playback.
    pub graph: Graph,
    /// They run in this order, after the graph.
    pub modifiers: Vec<ModifierInstance>,
    /// Its ragdoll, which has a turn among the modifiers.
    pub ragdoll: Option<Box<Ragdoll>>,
    /// Its local pose: each joint relative to its parent, and the morph weights.
    pub pose: Pose,
    /// How it is drawn.
    pub look: Look,
    /// Which layers and modifiers are muted or soloed.
    pub switches: Switches,
    /// The events of the last tick, in order of time.
    pub events: Vec<Event>,
    /// The places on other characters that its modifiers follow. [`Scene::follow`](super::Scene::follow) adds one.
    pub followed: Vec<FollowedPlace>,
    /// The character that it is talking with, if it attends to a conversation.
    pub(super) partner: Option<Box<crate::modifier::acting::Partner>>,
    /// The joints that other characters ride on. They are listed only if it gestures.
    pub(super) laden_joints: Vec<usize>,
    pub(super) sockets: Vec<(Arc<str>, Socket)>,
    pub(super) published: Published,
    pub(super) lod: LodState,
    pub(super) reload: ReloadState,
    pub(super) diagnostics: Diagnostics,
}

/// The pose that scripts, hosts and other characters see, as of the end of the last tick.
#[derive(Clone, Debug)]
pub(super) struct Published {
    /// The transform from model space to the world.
    pub root: Transform,
    /// Each joint in model space. It is empty before the first tick.
    pub joints: Vec<JointMatrix>,
}

/// What a character has to tell its designer.
#[derive(Clone, Debug, Default)]
pub(super) struct Diagnostics {
    /// What went wrong in the last tick.
    pub fault: Option<Box<Error>>,
    /// The kinds of mistake that it has warned of.
    warned_of: Vec<&'static str>,
    /// A script has asked about its transitions, so they are logged in a scene of any size.
    pub is_asked_why: bool,
}

impl Character {
    /// A character at the origin in its rest pose, with no layers or modifiers.
    pub fn new(name: Arc<str>, library: Arc<ClipLibrary>, params: Params, scale: f64, ground: Arc<Ground>) -> Self {
        Self {
            name,
            pose: library.model.skeleton.rest_pose().slim(),
            library,
            movement: Movement::new(scale, ground),
            params,
            slots: Vec::new(),
            answers: GraphAnswers::default(),
            time_scale: TimeScale::fixed(1.0),
            followed: Vec::new(),
            partner: None,
            laden_joints: Vec::new(),
            sockets: Vec::new(),
            graph: Graph::default(),
            modifiers: Vec::new(),
            ragdoll: None,
            look: Look::default(),
            switches: Switches::default(),
            events: Vec::new(),
            published: Published { root: Transform::IDENTITY, joints: Vec::new() },
            lod: LodState::default(),
            reload: ReloadState::default(),
            diagnostics: Diagnostics::default(),
        }
    }

    /// Its skeleton, meshes and own clips.
    #[inline]
    pub fn model(&self) -> &Arc<Model> {
        &self.library.model
    }

    /// About how many bytes a clone takes.
    pub(super) fn bytes(&self) -> usize {
        /// An allowance for playback state and the transition log, which vary from tick to tick.
        const PER_LAYER: usize = 1500;
        const PER_PARAM: usize = 80;
        let lists = size_of_val(&self.published.joints[..])
            + self.modifiers.iter().map(ModifierInstance::bytes).sum::<usize>()
            + size_of_val(&self.sockets[..])
            + size_of_val(&self.events[..]);
        size_of::<Self>()
            + self.pose.bytes()
            + lists
            + self.movement.controller.as_deref().map_or(0, size_of_val)
            + self.ragdoll.as_ref().map_or(0, |ragdoll| ragdoll.bytes())
            + PER_LAYER * (self.graph.declared().len() + 1)
            + PER_PARAM * self.params.defs().len()
    }

    /// The debug lines of its modifiers, controller, motion warps, sockets, ragdoll and motion matching, in the world.
    pub fn gizmos(&self) -> impl Iterator<Item = DebugLine> {
        let mut lines = Vec::new();
        for modifier in &self.modifiers {
            modifier.draw(&mut lines);
        }
        if let Some(controller) = &self.movement.controller {
            controller.draw(self.movement.position, &self.movement.body, &mut lines);
        }
        for warp in &self.movement.warps {
            warp.draw(self.movement.position, &mut lines);
        }
        for (_, socket) in self.sockets.iter().filter(|_| self.has_ticked()) {
            let (position, rotation) = self.socket_in_world(socket);
            let axes = [Vec3::ZERO, Vec3::Y * 0.05, Vec3::Z * 0.1];
            lines.extend(axes.map(|axis| [position.as_vec3(), position.as_vec3() + rotation * axis]));
        }
        if let Some(ragdoll) = &self.ragdoll {
            ragdoll.def.draw(&ragdoll.bodies, &mut lines);
        }
        let color = Vec4::new(0.1, 0.9, 0.6, 0.9);
        lines
            .into_iter()
            .map(move |[from, to]| DebugLine::line(from, to, color, if from == to { 7.0 } else { 1.5 }))
            .chain(self.match_paths())
    }

    /// The debug lines of motion matching, in the world: the path that it wants in blue, and the one that plays in amber.
    pub fn match_paths(&self) -> Vec<DebugLine> {
        let colors = [Vec4::new(0.2, 0.45, 1.0, 1.0), Vec4::new(1.0, 0.55, 0.08, 1.0)];
        let floor = self.model().landmarks().legs.as_ref().map_or(0.0, |legs| legs.floor);
        let in_world = |point: glam::Vec2| self.model_to_world(glam::Vec3::new(point.x, floor, point.y)).as_vec3();
        let mut lines = Vec::new();
        for (_, view) in self.graph.match_views() {
            for (path, color) in view.paths().into_iter().zip(colors) {
                for [from, to] in path.array_windows() {
                    let at = in_world(to.position);
                    lines.push(DebugLine::line(in_world(from.position), at, color, 3.0));
                    lines.push(DebugLine::line(
                        at,
                        in_world(to.position + to.facing * 0.2 * view.leg_length()),
                        color,
                        1.5,
                    ));
                    lines.push(DebugLine::point(at, color, 9.0));
                }
            }
        }
        lines
    }

    /// Whether it has published a pose.
    #[inline]
    pub fn has_ticked(&self) -> bool {
        !self.published.joints.is_empty()
    }

    /// False after a tick in which level of detail, or a time scale of 0, kept the old pose.
    #[inline]
    pub fn is_posed(&self) -> bool {
        self.lod.is_posed
    }

    /// Takes the error of the last tick, if it had one.
    pub fn take_fault(&mut self) -> Option<Error> {
        self.diagnostics.fault.take().map(|fault| *fault)
    }

    /// Warns the designer, unless it has warned of that `kind` of mistake before.
    pub(super) fn warn_once(&mut self, kind: &'static str, warning: String) {
        if !self.diagnostics.warned_of.contains(&kind) {
            self.diagnostics.warned_of.push(kind);
            self.graph.log.warnings.push(warning);
        }
    }

    /// Converts directions and lengths of character space, which faces +Z and is in metres, for its joints.
    pub fn character_space(&self) -> CharacterSpace<'_> {
        CharacterSpace { model: self.model(), scale: self.movement.scale as f32 }
    }

    /// Publishes a change of position or yaw at once, without waiting for a tick.
    #[inline]
    pub fn update_root(&mut self) {
        self.published.root = self.current_root();
    }

    /// The transform from model space to the world, with this tick's movement.
    pub fn current_root(&self) -> Transform {
        use std::f64::consts::TAU;
        // A remainder is slow, and whole turns need only be gone before the angle loses its precision.
        let heading = self.heading();
        let rotation = Quat::from_rotation_y((heading - (heading / TAU) as i64 as f64 * TAU) as f32);
        let rotation =
            self.movement.seat.map_or(rotation, |seat| seat * Quat::from_rotation_y(self.model().humanoid.turn));
        Transform {
            translation: self.movement.position.as_vec3(),
            rotation,
            scale: Vec3::splat(self.movement.scale as f32),
        }
    }

    /// Radians about +Y from model space to the world.
    pub(super) fn heading(&self) -> f64 {
        self.movement.yaw.to_radians() + f64::from(self.model().humanoid.turn)
    }

    pub(super) fn inputs(&self) -> Inputs<'_> {
        inputs(&self.params, &self.slots, &self.answers, &self.movement)
    }

    /// Returns a number formula's value as of the last tick.
    pub fn value_of(&self, formula: &crate::expr::Formula) -> f64 {
        let inputs = self.inputs();
        formula.number(Scope { inputs: &inputs, status: self.graph.base_status(&inputs) })
    }

    /// Asks about the character as it shows. Before its first tick, that is a copy in the pose that it will start in.
    pub fn shown<T>(&self, now: f64, ask: impl FnOnce(&Character) -> T) -> T {
        if self.graph.is_started() && self.has_ticked() {
            return ask(self);
        }
        let mut preview = self.clone();
        let inputs = self.inputs();
        if !self.has_ticked() {
            preview.graph.start(now, &inputs);
            preview.graph.sample_pose(&self.model().skeleton, &mut preview.pose, &mut Scratch::default(), |_| true);
            preview.publish();
        }
        preview.graph.start_layers(now, &inputs);
        ask(&preview)
    }

    /// The transform from model space to the world, as last published.
    #[inline]
    pub fn root(&self) -> Transform {
        self.published.root
    }

    /// Every joint in model space, as last published. It may have padding past the skeleton's last joint.
    #[inline]
    pub fn model_joints(&self) -> &[JointMatrix] {
        &self.published.joints
    }

    /// A joint in the world, as last published.
    #[inline]
    pub fn joint(&self, joint: usize) -> Affine3A {
        self.published.root.matrix() * self.published.joints[joint].matrix()
    }

    /// A point of model space in the world, as last published. Unlike [`Self::joint`], it is as precise far from the
    /// origin as near it.
    #[inline]
    pub fn model_to_world(&self, point: Vec3) -> DVec3 {
        let root = &self.published.root;
        self.movement.position + (root.rotation * (root.scale * point)).as_dvec3()
    }

    /// A joint's position in the world, with the precision of [`Self::model_to_world`].
    #[inline]
    pub fn joint_position(&self, joint: usize) -> DVec3 {
        self.model_to_world(self.published.joints[joint].matrix().translation.into())
    }

    /// Plays a clip above all layers, as a click in a list of clips does.
    pub fn audition(&mut self, clip: &str, options: ClipOptions) -> Result<()> {
        let clip = Arc::new(self.library.motion(clip, &options)?);
        let id = self.graph.log.next_playback_id();
        let play = PlayedClip { id, clip, options, fade: Fade::DEFAULT, fade_out: Fade::DEFAULT };
        self.graph.queue(LayerId::TOP, Request::Play(Arc::new(play)));
        Ok(())
    }

    /// How far the bottom layer's heaviest clip is through its cycle, from 0 to 1.
    pub fn phase(&self) -> f64 {
        self.graph.base_status(&self.inputs()).phase
    }

    /// The name and frequency, in cycles a second, of each wave that shows.
    pub fn wave_frequencies(&self) -> Vec<(Arc<str>, f64)> {
        let inputs = self.inputs();
        let scope = Scope { inputs: &inputs, status: self.graph.base_status(&inputs) };
        let frequency = |modifier: &ModifierInstance| {
            let swing = &modifier.of_kind::<Wave>()?.0.oscillator;
            let shows = modifier.weight > 0.0 && swing.amplitude.number(scope) != 0.0;
            shows.then(|| (modifier.name.clone(), swing.frequency.number(scope)))
        };
        self.modifiers.iter().filter_map(frequency).collect()
    }

    /// The state time, phase and end of a layer's active state.
    pub fn status(&self, layer: LayerId) -> Status {
        self.graph.layer_status(layer, &self.inputs())
    }

    /// What became of each transition between two states in the last tick.
    ///
    /// A large scene logs only the characters that have been asked about. There the first answer is for a trial of the next tick.
    pub fn why(&mut self, now: f64, dt: f64, layer: LayerId, [from, to]: [&str; 2]) -> Result<Vec<TransitionReport>> {
        self.diagnostics.is_asked_why = true;
        if self.has_ticked() && self.graph.transition_log.is_none() {
            let mut trial = self.clone();
            trial.graph.log_transitions(true);
            trial.advance(now, dt, &mut Scratch::default());
            return trial.graph.why_transition(layer, from, to, self.params.defs());
        }
        self.graph.why_transition(layer, from, to, self.params.defs())
    }

    /// Refuses a name that is neither a layer's nor a modifier's.
    pub(super) fn check_part(&self, name: &str) -> Result<()> {
        let layers = self.graph.declared().iter().map(|layer| &layer.name);
        let parts = layers.chain(self.modifiers.iter().map(|modifier| &modifier.name));
        if parts.clone().any(|part| **part == *name) {
            Ok(())
        } else {
            Err(Error::unknown("layer or modifier", name, parts))
        }
    }

    /// Adds a modifier after the others, but before those that stay last. Returns its index.
    pub(crate) fn add_modifier(&mut self, modifier: ModifierInstance) -> Result<usize> {
        if self.modifiers.iter().any(|other| other.name == modifier.name) {
            bail!("there is a modifier named '{}' already", modifier.name);
        }
        let index = self.modifiers.partition_point(|other| !other.stays_last);
        self.modifiers.insert(index, modifier);
        Ok(index)
    }
}
