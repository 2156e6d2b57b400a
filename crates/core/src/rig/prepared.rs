//! A take made ready to play: trimmed and mirrored if asked, its travel taken out, its feet and poses measured. Made once.

use super::find_root;
use super::{Clip, FeatureTrack, Gait, Model, RawClip, RootMotionTrack, mirror};
use crate::error::Result;
use glam::Vec2;
use std::sync::{Arc, PoisonError};

/// The joint whose travel is taken out of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootJoint {
    /// The highest one that moves in that clip and carries the body.
    Found,
    Given(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub root: Option<RootJoint>,
    /// The root's rise and fall are taken out too.
    pub is_vertical: bool,
    pub mirror: bool,
    /// Without its lead-in.
    pub trim: bool,
}

#[derive(Debug)]
pub struct Prepared {
    pub clip: Arc<Clip>,
    pub travel: Option<RootMotionTrack>,
    pub gait: Gait,
    /// The way that the model faces, along its X and Z.
    pub forward: Vec2,
    pub features: FeatureTrack,
}

impl Model {
    pub fn prepare(&self, take: &RawClip, variant: Variant) -> Result<Arc<Prepared>> {
        let mut made = take.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, prepared)) = made.iter().find(|(other, _)| *other == variant) {
            return Ok(prepared.clone());
        }
        let trimmed = variant.trim.then(|| take.trimmed());
        let take = trimmed.as_ref().unwrap_or(take);
        let mirrored = variant.mirror.then(|| mirror(self, take)).transpose()?;
        let whole = mirrored.as_ref().unwrap_or(take);
        let root = variant.root.and_then(|root| match root {
            RootJoint::Found if variant.is_vertical => find_root(self, whole).or(self.humanoid.joint("hips")),
            RootJoint::Found => find_root(self, whole),
            RootJoint::Given(joint) => Some(joint),
        });
        let (travel, in_place) =
            root.and_then(|joint| RootMotionTrack::extract(self, whole, joint, variant.is_vertical)).unzip();
        let clip = self.clip(in_place.as_ref().unwrap_or(whole));
        let prepared = Arc::new(Prepared {
            gait: Gait::detect(self, &self.clip(whole), Vec2::ZERO),
            forward: Vec2::new(-self.humanoid.turn.sin(), self.humanoid.turn.cos()),
            features: FeatureTrack::measure(self, &clip),
            clip,
            travel,
        });
        made.push((variant, prepared.clone()));
        Ok(prepared)
    }
}
