//! One character: its state, and what can be asked of it.

use super::migrate::Declared;
use super::{Attachment, Look, Switches};
use crate::error::{Error, Result, bail};
use crate::expr::{Params, Scope, Slot, Status};
use crate::graph::{ClipOptions, Event, Fade, Graph, Inertializer, Library, MotionWarp, Play, Request, Scratch};
use crate::ground::Ground;
use crate::math::Transform;
use crate::modifier::ModifierInstance;
use crate::rig::{CharacterSpace, JointMatrix, Model, Pose};
use glam::{Affine3A, DVec3, Quat, Vec3};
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
    pub warp: Option<Box<MotionWarp>>,
    pub modifiers: Vec<ModifierInstance>,
    pub ragdoll: Option<Box<crate::ragdoll::Ragdoll>>,
    pub pose: Pose,
    pub look: Look,
    pub switches: Switches,
    pub attachment: Option<Box<Attachment>>,
    /// How it is turned in the world by what it rides on, in place of its yaw.
    pub(crate) seat: Option<Quat>,
    /// Counts teleports, which are not interpolated across.
    pub teleport_count: u32,
    /// Those of the last tick, in order of time.
    pub events: Vec<Event>,
    /// What went wrong in the last tick.
    pub fault: Option<Box<Error>>,
    /// From model space to the world, as last published.
    pub(super) root: Transform,
    /// In model space, as last published. Empty before the first tick.
    pub(super) joints: Vec<JointMatrix>,
    /// Seconds from the pose that it last published to the end of this tick, and whether this tick makes another.
    pub(super) unposed: f64,
    pub(super) is_posed: bool,
    /// Its motion is being measured, so level of detail leaves it alone.
    pub(super) is_measured: bool,
    /// The offsets that hide recent reloads.
    pub(super) settling: Vec<Inertializer>,
    pub(super) declared: Option<Arc<Declared>>,
    pub(super) warned_of_double_motion: bool,
}

/// Borrows what formulas read, leaving the character's other fields free to change.
macro_rules! inputs {
    ($character:expr) => {
        $crate::expr::Inputs {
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
            teleport_count: 0,
            events: Vec::new(),
            fault: None,
            root: Transform::IDENTITY,
            joints: Vec::new(),
            unposed: 0.0,
            is_posed: true,
            is_measured: false,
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
            + self.modifiers.iter().map(ModifierInstance::bytes).sum::<usize>()
            + size_of_val(&self.events[..]);
        size_of::<Self>()
            + self.pose.bytes()
            + lists
            + self.ragdoll.as_ref().map_or(0, |doll| doll.bytes())
            + PER_LAYER * (self.graph.declared().len() + 1)
            + PER_PARAM * self.params.defs().len()
    }

    pub fn gizmos(&self) -> impl Iterator<Item = super::DebugLine> {
        let mut lines = Vec::new();
        self.modifiers.iter().for_each(|modifier| modifier.draw(&mut lines));
        self.warp.iter().for_each(|warp| warp.draw(self.position, &mut lines));
        self.ragdoll.iter().for_each(|doll| doll.def.draw(&doll.shown, &mut lines));
        lines.into_iter().map(|[from, to]| {
            super::DebugLine::line(from, to, glam::Vec4::new(0.1, 0.9, 0.6, 0.9), if from == to { 7.0 } else { 1.5 })
        })
    }

    pub fn has_ticked(&self) -> bool {
        !self.joints.is_empty()
    }

    pub fn character_space(&self) -> CharacterSpace<'_> {
        CharacterSpace { model: self.model(), scale: self.scale as f32 }
    }

    pub fn add_modifier(&mut self, modifier: ModifierInstance) -> Result<usize> {
        if self.modifiers.iter().any(|other| other.name == modifier.name) {
            bail!("there is a modifier named '{}' already", modifier.name);
        }
        let index = self.modifiers.partition_point(|other| !other.stays_last);
        self.modifiers.insert(index, modifier);
        Ok(index)
    }

    /// Shows a change of position or yaw at once.
    pub fn update_root(&mut self) {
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
    pub(super) fn heading(&self) -> f64 {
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

    /// The transform from model space to the world, as last published.
    pub fn root(&self) -> Transform {
        self.root
    }

    /// Every joint in model space, as last published. It may have padding past the skeleton's last joint.
    pub fn model_joints(&self) -> &[JointMatrix] {
        &self.joints
    }

    /// A joint in the world, as last published.
    pub fn joint(&self, joint: usize) -> Affine3A {
        self.root.matrix() * self.joints[joint].matrix()
    }

    /// A point of model space in the world, as last published. Unlike [`Self::joint`], it is as precise far from the
    /// origin as near it.
    pub fn model_to_world(&self, point: Vec3) -> DVec3 {
        self.position + (self.root.rotation * (self.root.scale * point)).as_dvec3()
    }

    /// A joint's position in the world, by [`Self::model_to_world`].
    pub fn joint_position(&self, joint: usize) -> DVec3 {
        self.model_to_world(self.joints[joint].matrix().translation.into())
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
        let frequency = |modifier: &ModifierInstance| {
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
