//! What a host reads from a character: its place, states, events and pose.

use super::Param;
use super::pairing::plain;
use moonrig_core::error::{Error, Result};
use moonrig_core::graph::{self, EventKind};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Joint, Model, MorphBind, Part, Role, SkeletonKind};
use moonrig_core::scene;
use std::cell::Ref;
use std::sync::Arc;

/// One character as of the last tick. Joints and morphs keep the order of their names, with parents before children.
pub struct Character<'a> {
    character: Ref<'a, scene::Character>,
    /// The scene's seconds.
    time: f64,
}

/// A joint relative to its parent. It scales, then rotates, then translates.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalTransform {
    /// X, Y and Z, in the units of the model's file.
    pub translation: [f32; 3],
    /// A unit quaternion: X, Y, Z and W.
    pub rotation: [f32; 4],
    /// The scale along each of the joint's axes.
    pub scale: [f32; 3],
}

impl LocalTransform {
    pub(super) fn of(Transform { translation, rotation, scale }: Transform) -> Self {
        Self { translation: translation.into(), rotation: rotation.into(), scale: scale.into() }
    }
}

/// A parameter as its script declared it, with its value now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParamInfo {
    /// Its name in the script.
    pub name: String,
    /// Its value. A trigger's is whether it is set.
    pub value: Param,
    /// The value that it was declared with.
    pub default: Param,
    /// Whether it is fired, and not set.
    pub is_trigger: bool,
    /// The least and the greatest value of its slider, if it has one.
    pub range: Option<[f64; 2]>,
}

/// Something that a clip, a state machine, a controller or a ragdoll reported. It has every field that a script's handler is given.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The name that a script's handler hears: `footstep`, `state_enter`, or a clip's own.
    pub name: String,
    /// The scene's seconds at which it happened, within the tick.
    pub time: f64,
    /// The layer that it came from. None for a trigger, a ragdoll, and a clip played above all layers.
    pub layer: Option<String>,
    /// Whether a window opened or closed.
    pub edge: Option<Edge>,
    /// Why a window closed or a playback ended.
    pub reason: Option<Reason>,
    /// The path of the state in `state_enter` and `state_exit`.
    pub state: Option<String>,
    /// The clip that it came from.
    pub clip: Option<String>,
    /// Tells apart two playings of one clip.
    pub playback: Option<u64>,
    /// That clip's blend weight, from 0 to 1.
    pub weight: Option<f32>,
    /// The foot of a `footstep`.
    pub foot: Option<String>,
    /// The surface that a `footstep`, a `touch_ground` or a `crash` landed on.
    pub surface: Option<String>,
    /// The ragdoll's part that struck the ground in a `crash`.
    pub part: Option<String>,
    /// The speed of a `crash`, a `leave_ground` or a `touch_ground`, in metres a second.
    pub speed: Option<f32>,
    /// Where a `crash` happened, in the world.
    pub position: Option<[f32; 3]>,
    /// The trigger of `trigger_expired`.
    pub trigger: Option<String>,
}

/// What happened to a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// It began.
    Open,
    /// It ended, or was cut short.
    Close,
}

/// Why a window closed or a playback ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It came to its own end.
    Finished,
    /// A transition, a stop or another clip cut it short.
    Interrupted,
    /// A reload took it away.
    Reloaded,
}

impl Edge {
    /// The word that a script's handler is given.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Close => "close",
        }
    }
}

impl Reason {
    /// The word that a script's handler is given.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Interrupted => "interrupted",
            Self::Reloaded => "reloaded",
        }
    }

    fn of(reason: graph::EndReason) -> Self {
        match reason {
            graph::EndReason::Finished => Self::Finished,
            graph::EndReason::Interrupted => Self::Interrupted,
            graph::EndReason::Reloaded => Self::Reloaded,
        }
    }
}

impl Event {
    /// Converts an event. Words are the script's alone, and give `None`.
    pub(super) fn of(event: &graph::Event) -> Option<Self> {
        let text = |text: &str| Some(text.to_owned());
        let layer = if event.layer.is_empty() { None } else { text(&event.layer) };
        let common = Self { name: event.name.to_string(), time: event.time, layer, ..Self::default() };
        Some(match &event.kind {
            EventKind::Word { .. } => return None,
            EventKind::Cue => common,
            EventKind::Clip { clip, playback, weight, edge, foot, surface } => Self {
                clip: text(clip),
                playback: Some(*playback),
                weight: Some(*weight),
                edge: edge.map(|edge| if edge.reason().is_none() { Edge::Open } else { Edge::Close }),
                reason: edge.and_then(graph::WindowEdge::reason).map(Reason::of),
                foot: foot.as_deref().and_then(text),
                surface: surface.as_deref().and_then(text),
                ..common
            },
            EventKind::Ended { clip, playback, reason } => {
                Self { clip: text(clip), playback: Some(*playback), reason: Some(Reason::of(*reason)), ..common }
            }
            EventKind::Entered { state } | EventKind::Exited { state } => Self { state: text(state), ..common },
            EventKind::Crash { part, surface, speed, position } => Self {
                part: text(part),
                surface: text(surface),
                speed: Some(*speed),
                position: Some(position.to_array()),
                ..common
            },
            EventKind::Footing { surface, speed } => {
                Self { surface: surface.as_deref().and_then(text), speed: Some(*speed), ..common }
            }
            EventKind::Expired { trigger } => Self { trigger: text(trigger), ..common },
        })
    }
}

impl<'a> Character<'a> {
    pub(super) fn new(character: Ref<'a, scene::Character>, time: f64) -> Self {
        Self { character, time }
    }

    pub(super) fn shown<T>(&self, ask: impl FnOnce(&scene::Character) -> T) -> T {
        self.character.shown(self.time, ask)
    }

    fn joints(&self) -> &[Joint] {
        self.character.model().skeleton_for(SkeletonKind::Authored).joints()
    }

    pub(super) fn model(&self) -> &Arc<Model> {
        self.character.model()
    }

    /// Its name in the script.
    pub fn name(&self) -> &str {
        &self.character.name
    }

    /// The factor on its model's size.
    pub fn scale(&self) -> f64 {
        self.character.movement.scale
    }

    /// Its parameters and triggers.
    pub fn params(&self) -> Vec<ParamInfo> {
        let params = &self.character.params;
        let info = |(def, value): (&moonrig_core::expr::Param, _)| ParamInfo {
            name: def.name.to_string(),
            value: Param::of(value),
            default: Param::of(&def.default),
            is_trigger: def.trigger_buffer.is_some(),
            range: def.range.map(Into::into),
        };
        params.defs().iter().zip(params.values()).map(info).collect()
    }

    /// Its origin in the world, in metres.
    pub fn position(&self) -> [f64; 3] {
        self.character.movement.position.to_array()
    }

    /// Its heading, in degrees from +Z toward +X.
    pub fn yaw(&self) -> f64 {
        self.character.movement.yaw
    }

    /// Its velocity in the world, in metres a second. With a controller, it is what the last tick really moved it by.
    pub fn velocity(&self) -> [f64; 3] {
        self.character.movement.velocity.to_array()
    }

    /// Whether its controller is jumping, falling or sliding down a steep slope.
    pub fn is_airborne(&self) -> bool {
        self.character.movement.body.is_airborne == Some(true)
    }

    /// A layer's active state, as in `move/run`.
    pub fn state(&self, layer: &str) -> Result<String> {
        Ok(self.state_path(layer)?.to_string())
    }

    pub(super) fn state_path(&self, layer: &str) -> Result<Arc<str>> {
        let id = self.character.graph.find_layer(layer)?;
        let state = self.shown(|character| character.graph.active_state(id).cloned());
        state.ok_or_else(|| Error::new(format!("layer '{layer}' has no states")))
    }

    /// The events of the last tick, in order of time.
    pub fn events(&self) -> Vec<Event> {
        self.character.events.iter().filter_map(Event::of).collect()
    }

    /// The joints' names, as in the model's file.
    pub fn joint_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.joints().iter().map(|joint| joint.name.as_str())
    }

    /// The index of each joint's parent.
    pub fn joint_parents(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.joints().iter().map(|joint| joint.parent)
    }

    /// A joint's index, by its name or its humanoid role.
    pub fn joint_index(&self, name: &str) -> Result<usize> {
        self.character.model().joint(name)
    }

    /// The index of the joint that has a humanoid role, if one has.
    pub fn joint_of(&self, role: Role) -> Option<usize> {
        self.character.model().humanoid.joint(role)
    }

    /// Each joint relative to its parent, which is what an engine's skeleton takes. The character's own position, yaw and
    /// scale are in none of them. They replace what `transforms` holds, and reuse its memory.
    pub fn local_transforms(&self, transforms: &mut Vec<LocalTransform>) {
        self.shown(|character| {
            let pose = character.model().authored_pose(&character.pose);
            self.fill(transforms, |joint| LocalTransform::of(pose.joint(joint)));
        });
    }

    /// The transforms of [`Self::local_transforms`], each as a 4 by 4 matrix in columns.
    pub fn local_matrices(&self, matrices: &mut Vec<[f32; 16]>) {
        self.shown(|character| {
            let pose = character.model().authored_pose(&character.pose);
            self.fill(matrices, |joint| columns(pose.joint(joint).matrix()));
        });
    }

    /// Each joint in the world, as a 4 by 4 matrix in columns. They replace what `matrices` holds, and reuse its memory.
    pub fn world_matrices(&self, matrices: &mut Vec<[f32; 16]>) {
        self.shown(|character| {
            self.fill(matrices, |joint| columns(character.model().authored_matrix(joint, character.joint(joint))));
        });
    }

    fn fill<T>(&self, list: &mut Vec<T>, of_joint: impl Fn(usize) -> T) {
        list.clear();
        list.extend((0..self.joints().len()).map(of_joint));
    }

    /// How much each of [`Self::morphs`] shows on the file's own meshes, with what a VRM's expressions add to it. They
    /// replace what `weights` holds, and reuse its memory.
    pub fn morph_weights(&self, weights: &mut Vec<f32>) {
        let model = self.model();
        weights.clear();
        self.shown(|character| {
            weights.extend((0..model.skeleton.morphs().len()).map(|index| character.pose.morph(index)));
            for bind in binds(model) {
                weights[bind.morph] += bind.weight * character.pose.morph(bind.expression);
            }
        });
    }

    /// Finds the index in [`Self::morph_weights`] of each morph that an engine has on one mesh. Letter case and
    /// punctuation don't count, and the mesh's name only decides between morphs of one name. Morphs that the engine has only
    /// numbered, as `0` or `morph_0`, go by their order.
    pub fn morph_indices(&self, mesh: &str, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let (skeleton, mesh) = (&self.model().skeleton, plain(mesh));
        let morphs = skeleton.morphs();
        // An expression shows through the morphs that it binds. One of those that had its name has `#2` after it.
        let mut is_taken = vec![false; morphs.len()];
        binds(self.model()).for_each(|bind| is_taken[bind.expression] = true);
        let loose: Vec<String> = morphs.iter().map(|morph| plain(morph.shared_name.trim_end_matches("#2"))).collect();
        let is_elsewhere = |joint: usize| plain(&skeleton.joints()[joint].name) != mesh;
        let is_numbered = |(index, name): (usize, &str)| name.trim_start_matches("morph_").parse() == Ok(index);
        if names.iter().map(AsRef::as_ref).enumerate().all(is_numbered) {
            let channels = |part: &Part| {
                morphs[part.first_morph.min(morphs.len())..]
                    .iter()
                    .take_while(|morph| morph.joint == part.joint)
                    .count()
            };
            let parts = self.model().parts.iter().filter(|part| channels(part) >= names.len());
            let part = parts.min_by_key(|part| (is_elsewhere(part.joint), channels(part)));
            return (0..names.len())
                .map(|index| Some(part?.first_morph + index).filter(|index| !is_taken[*index]))
                .collect();
        }
        let mut found = vec![None; names.len()];
        for is_exact in [true, false] {
            for (found, name) in found.iter_mut().zip(names).filter(|(found, _)| found.is_none()) {
                let (name, wanted) = (name.as_ref(), plain(name.as_ref()));
                let fits = |index: &usize| {
                    !is_taken[*index]
                        && if is_exact { morphs[*index].shared_name == name } else { loose[*index] == wanted }
                };
                *found = (0..morphs.len())
                    .filter(fits)
                    .min_by_key(|index| is_elsewhere(morphs[*index].joint))
                    .inspect(|index| is_taken[*index] = true);
            }
        }
        found
    }

    /// Each morph target's name and weight.
    pub fn morphs(&self) -> Vec<(&str, f32)> {
        let names = self.character.model().skeleton.morphs().iter().map(|morph| morph.name.as_str());
        self.shown(|character| names.enumerate().map(|(index, name)| (name, character.pose.morph(index))).collect())
    }
}

fn binds(model: &Model) -> impl Iterator<Item = &MorphBind> {
    model.avatar.binds.iter().chain(&model.avatar.expression_binds)
}

pub(super) fn columns(matrix: glam::Affine3A) -> [f32; 16] {
    glam::Mat4::from(matrix).to_cols_array()
}
