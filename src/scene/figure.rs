//! One character as a device sees it: a model in a pose, somewhere in the world.

use crate::math::Transform;
use crate::modifier::Displacement;
use crate::rig::{Model, Pose, Skinning};
use glam::{Affine3A, Vec3, Vec4};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct RenderInstance {
    pub name: Arc<str>,
    pub model: Arc<Model>,
    /// From model space to the world: position, yaw, the turn to face +Z, and the script's scale.
    pub root: Transform,
    pub pose: Pose,
    /// Every joint in world space.
    pub joints: Vec<Affine3A>,
    pub look: Look,
}

/// How a model is drawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    pub skinning: Skinning,
    /// Indexes the model's parts. One past its end is shown.
    pub hidden: Arc<[bool]>,
    pub finish: Finish,
    /// A figure's alone: a character keeps it among its modifiers.
    pub effect: Option<Box<Displacement>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Finish {
    #[default]
    Materials,
    /// See-through and shadowless, in this linear colour and opacity.
    Ghost(Vec4),
    /// Coloured by how much this joint moves each vertex.
    Weights(usize),
}

impl Look {
    pub fn hides(&self, part: usize) -> bool {
        self.hidden.get(part) == Some(&true)
    }
}

impl RenderInstance {
    pub fn new(name: Arc<str>, model: Arc<Model>, root: Transform, pose: Pose) -> Self {
        let joints = model.skeleton.matrices(&pose, root.matrix());
        Self { name, model, root, pose, joints, look: Look::default() }
    }

    /// A joint's position in the world.
    pub fn joint_position(&self, joint: usize) -> Vec3 {
        self.joints[joint].translation.into()
    }

    /// As its skins were bound, so that no mesh is bent. Each skin's top joint, and any joint in none, is as at rest.
    pub fn in_bind_pose(&self) -> Self {
        let skeleton = &self.model.skeleton;
        let mut bound: Vec<Option<Affine3A>> = vec![None; self.joints.len()];
        for skin in &self.model.skins {
            let Some(&(top, bind)) = skin.bones.iter().min_by_key(|(joint, _)| *joint) else { continue };
            let mesh = bound[top].unwrap_or(self.root.matrix() * skeleton.rest_matrices()[top]) * bind;
            for (joint, bind) in &skin.bones {
                bound[*joint] = bound[*joint].or(Some(mesh * bind.inverse()).filter(Affine3A::is_finite));
            }
        }
        let mut joints: Vec<Affine3A> = Vec::with_capacity(bound.len());
        for (joint, bound) in skeleton.joints().iter().zip(bound) {
            let parent = joint.parent.map_or(self.root.matrix(), |parent| joints[parent]);
            joints.push(bound.unwrap_or(parent * joint.rest.matrix()));
        }
        let look = Look { effect: None, ..self.look.clone() };
        Self { joints, pose: skeleton.rest_pose().clone(), look, ..self.clone() }
    }

    pub fn ghost(mut self, tint: Vec4) -> Self {
        self.look.finish = Finish::Ghost(tint);
        self
    }
}

/// Equal figures draw the same picture.
impl PartialEq for RenderInstance {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model)
            && (&self.joints, &self.pose, &self.look) == (&other.joints, &other.pose, &other.look)
    }
}
