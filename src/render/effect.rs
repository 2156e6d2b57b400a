//! Vertex effects on the device: their modules and pipelines, and the numbers that they read.

use super::Gpu;
use super::cache::Cache;
use super::pipelines::Variant;
use super::shaders::compile_effect;
use crate::shader::on_compiler_stack;
use crate::view::RenderInstance;
use glam::Affine3A;
use moonrig_core::error::Result;
use moonrig_core::modifier::Program;
use moonrig_core::rig::Part;
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::{RenderPipeline, ShaderModule};

/// How far apart the points are that give a normal, as a fraction of the model's diagonal.
const NORMAL_STEP: f32 = 2e-3;

/// One effect's shader module and pipelines. Failures are kept too, so that none is compiled again on every frame.
struct Compiled {
    module: Result<ShaderModule>,
    built: HashMap<Variant, Result<RenderPipeline>>,
}

/// The compiled effects, keyed by their text, so that a reload which leaves one alone compiles nothing.
#[derive(Default)]
pub struct Effects(Cache<Arc<Program>, Compiled>);

impl Effects {
    pub fn pipeline(
        &mut self,
        gpu: &Gpu,
        program: &Arc<Program>,
        variant: Variant,
        build: impl FnOnce(&ShaderModule) -> RenderPipeline + Send,
    ) -> Result<RenderPipeline> {
        let compile = || Compiled { module: on_compiler_stack(|| compile_effect(gpu, program)), built: HashMap::new() };
        let Compiled { module, built } = self.0.get_or_make(program.clone(), compile);
        let pipeline = built.entry(variant).or_insert_with(|| {
            let module = module.as_ref().map_err(Clone::clone)?;
            on_compiler_stack(|| gpu.checked(|| Ok(build(module)))).map_err(|error| error.in_file(&program.file))
        });
        pipeline.clone()
    }

    pub fn drop_unused(&mut self) {
        self.0.begin_frame(|_| false);
    }
}

/// Adds an instance's uniforms, then `MrEffect` in displace.wgsl, if it has an effect.
pub fn effect_numbers(instance: &RenderInstance, part: &Part, numbers: &mut Vec<f32>) {
    let Some(effect) = &instance.look.effect else { return };
    let model = &instance.model;
    // A skin lies at rest where its top joint holds it, so that all of its surfaces agree.
    let top = part.skin.and_then(|skin| model.skins[skin].bones.iter().min_by_key(|(joint, _)| *joint));
    let (joint, bind) = top.copied().unwrap_or((part.joint, Affine3A::IDENTITY));
    let to_rest = Affine3A::from_rotation_y(model.humanoid.turn) * model.skeleton.rest_matrices()[joint] * bind;
    let to_rest = if to_rest.inverse().is_finite() { to_rest } else { Affine3A::IDENTITY };
    numbers.extend(&effect.uniforms);
    numbers.extend([to_rest, to_rest.inverse()].iter().flat_map(Affine3A::to_cols_array));
    numbers.extend(instance.root.translation.to_array());
    numbers.extend([effect.time, effect.weight, NORMAL_STEP * model.bounds.size().length()]);
}
