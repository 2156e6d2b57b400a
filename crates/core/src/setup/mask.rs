//! Builds a layer's bone mask from weights that are given by name.

use crate::rig::{BoneMask, Channel, Model};

/// Collects weights by name. A joint's weight holds for its descendants until another is named, and a morph target
/// that is not named follows the joint that carries its mesh.
pub struct MaskBuilder<'a> {
    model: &'a Model,
    joints: Vec<Option<f32>>,
    morphs: Vec<Option<f32>>,
}

impl<'a> MaskBuilder<'a> {
    /// Starts with no joint in the mask. `all_morphs` is the weight of every morph target that is not named later.
    pub fn new(model: &'a Model, all_morphs: Option<f32>) -> Self {
        let skeleton = &model.skeleton;
        Self { model, joints: vec![None; skeleton.joints().len()], morphs: vec![all_morphs; skeleton.morphs().len()] }
    }

    /// Sets the weight of the joint, role or morph target with this name. Returns false if there is none.
    #[must_use]
    pub fn set(&mut self, name: &str, weight: f32) -> bool {
        if let Ok(joint) = self.model.joint(name) {
            self.joints[joint] = Some(weight);
            return true;
        }
        let Ok(morphs) = self.model.morphs(name) else { return false };
        for morph in morphs {
            self.morphs[morph] = Some(weight);
        }
        true
    }

    /// Passes the weights down the hierarchy. What no weight reaches gets `default`.
    pub fn build(self, default: f32) -> BoneMask {
        let Self { model, mut joints, morphs } = self;
        let mut mask = BoneMask::empty(model.skeleton.rest_pose().layout());
        for (index, joint) in model.skeleton.joints().iter().enumerate() {
            joints[index] = joints[index].or_else(|| joints[joint.parent?]);
            mask.set_joint(index, joints[index].unwrap_or(default));
        }
        for (index, morph) in model.skeleton.morphs().iter().enumerate() {
            mask.set(Channel::Morph(index), morphs[index].or(joints[morph.joint]).unwrap_or(default));
        }
        mask
    }
}
