//! How a character is drawn. The simulation only carries it.

use crate::modifier::Displacement;
use crate::rig::Skinning;
use glam::Vec4;
use std::sync::Arc;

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
