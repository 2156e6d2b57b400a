//! Vertex effects: WGSL that moves what is drawn. An effect leaves the pose alone, and only works out each tick's
//! uniforms.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::rig::Pose;
use std::sync::Arc;

/// A vertex effect's WGSL file, with the uniforms that its script gives it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// The file's path, for messages.
    pub file: String,
    /// The WGSL as it was written.
    pub text: String,
    /// The uniforms, in the order of their values.
    pub uniforms: Vec<Uniform>,
}

/// One uniform of a vertex effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Uniform {
    /// The field of `uniforms` that the WGSL reads.
    pub name: String,
    /// Whether it is a `vec3f`. Otherwise it is an `f32`.
    pub is_vector: bool,
}

/// A modifier that evaluates a vertex shader's uniforms.
#[derive(Debug)]
pub struct VertexEffect {
    /// The shader.
    pub program: Arc<Program>,
    /// A formula for each number of each uniform, in the program's order.
    pub uniforms: Vec<Formula>,
    /// The farthest that it moves a vertex, in model units.
    pub reach: f32,
}

/// A vertex effect as of one tick or frame, ready to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Displacement {
    /// The shader.
    pub program: Arc<Program>,
    /// The value of each number of each uniform, in the program's order.
    pub uniforms: Vec<f32>,
    /// The modifier's weight, which is more than 0.
    pub weight: f32,
    /// The farthest that it moves a vertex, in model units.
    pub reach: f32,
    /// The scene's time in seconds. It is 0 until a frame fills it in.
    pub time: f32,
}

impl Displacement {
    /// Interpolates `fraction` of the way from `earlier` to this one. A change of program is not interpolated.
    pub fn interpolated_from(&self, earlier: &Self, fraction: f32) -> Self {
        let mix = |was: f32, now: f32| was + (now - was) * fraction;
        if self.program != earlier.program {
            return self.clone();
        }
        Self {
            program: self.program.clone(),
            uniforms: earlier.uniforms.iter().zip(&self.uniforms).map(|(was, now)| mix(*was, *now)).collect(),
            weight: mix(earlier.weight, self.weight),
            reach: self.reach,
            time: mix(earlier.time, self.time),
        }
    }
}

impl Modifier for VertexEffect {
    type State = Option<Displacement>;

    fn apply(&self, shown: &mut Self::State, _: &mut Pose, cx: &mut Context) {
        *shown = (cx.weight > 0.0).then(|| Displacement {
            program: self.program.clone(),
            uniforms: self.uniforms.iter().map(|value| value.number(cx.scope) as f32).collect(),
            weight: cx.weight,
            reach: self.reach,
            time: 0.0,
        });
    }

    fn bytes(&self, _: &Self::State) -> usize {
        self.uniforms.len() * size_of::<f32>()
    }
}
