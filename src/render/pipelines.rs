//! Render pipelines, each built when it is first needed, from one set of shader sources.

use super::Gpu;
use super::batch::DrawInstance;
use super::bindings::Layouts;
use super::effect::Effects;
use super::geometry::Vertex;
use super::material::Features;
use super::shaders::{self, BACKDROP, SURFACE, Slot};
use crate::shader::{Source, on_compiler_stack};
use moonrig_core::error::Result;
use moonrig_core::modifier::Program;
use moonrig_core::scene::DebugLine;
use std::collections::HashMap;
use std::sync::Arc;
use wgpu::{CompareFunction, RenderPipeline, TextureFormat};

pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Shadow(Features),
    Mesh {
        features: Features,
        mirrored: bool,
        cull: Option<wgpu::Face>,
        paint: Paint,
    },
    /// Sky and ground, behind everything.
    Stage,
    /// The ground again, half hiding what is below it.
    Veil,
    /// Lines and points, over everything.
    DebugLines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Paint {
    Shaded,
    /// MToon's outline.
    Ink,
    /// Depth alone, so that only a ghost's nearest surface shows and not its insides.
    GhostDepth,
    Ghost,
    Outline,
    Heat,
}

const DEBUG_LINE_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<DebugLine>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32],
};

/// What the pipelines draw into.
#[derive(Clone, Copy)]
pub struct Target {
    pub format: TextureFormat,
    pub samples: u32,
}

#[derive(Clone)]
struct Module {
    source: Source,
    compiled: wgpu::ShaderModule,
    built: HashMap<Variant, RenderPipeline>,
}

pub struct Pipelines {
    target: Target,
    surface: Module,
    backdrop: Module,
    effects: Effects,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, target: Target) -> Result<Self> {
        let built_in = |slot: &Slot| Module::new(gpu, slot, slot.source(&[]));
        Ok(Self { target, surface: built_in(&SURFACE)?, backdrop: built_in(&BACKDROP)?, effects: Effects::default() })
    }

    /// Builds these pipelines from other sources. All that is in use is built now, so that a fault shows before the
    /// swap.
    pub fn with_shaders(&self, gpu: &Gpu, layouts: &Layouts, overrides: &[(&str, &str)]) -> Result<Self> {
        shaders::check_names(overrides)?;
        let rebuild = |slot: &Slot, old: &Module, trial: Variant| {
            let source = slot.source(overrides);
            if source == old.source {
                return Ok(old.clone());
            }
            let mut module = Module::new(gpu, slot, source)?;
            let shaded = old.built.keys().any(|variant| variant.calls_project());
            for &variant in old.built.keys().chain((!shaded).then_some(&trial)) {
                module.get(gpu, layouts, self.target, variant)?;
            }
            Ok(module)
        };
        let any_mesh = Variant::Mesh { features: Features::ALL, mirrored: false, cull: None, paint: Paint::Shaded };
        on_compiler_stack(|| {
            let surface = rebuild(&SURFACE, &self.surface, any_mesh)?;
            let backdrop = rebuild(&BACKDROP, &self.backdrop, Variant::Stage)?;
            Ok(Self { target: self.target, surface, backdrop, effects: Effects::default() })
        })
    }

    pub fn get(&mut self, gpu: &Gpu, layouts: &Layouts, variant: Variant) -> Result<&RenderPipeline> {
        let module =
            if matches!(variant, Variant::Stage | Variant::Veil) { &mut self.backdrop } else { &mut self.surface };
        module.get(gpu, layouts, self.target, variant)
    }

    /// Drops the effects that were not drawn lately. Call it once a frame, before its pipelines are asked for.
    pub fn drop_unused_effects(&mut self) {
        self.effects.drop_unused();
    }

    /// Returns a pipeline with an effect's vertex stage in place of the default one.
    pub fn displaced(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        variant: Variant,
        program: &Arc<Program>,
    ) -> Result<RenderPipeline> {
        let surface = &self.surface.compiled;
        let target = self.target;
        self.effects.pipeline(gpu, program, variant, |effect| variant.build(gpu, layouts, [effect, surface], target))
    }
}

impl Module {
    fn new(gpu: &Gpu, slot: &Slot, source: Source) -> Result<Self> {
        Ok(Self { compiled: slot.compile(gpu, &source)?, source, built: HashMap::new() })
    }

    fn get(&mut self, gpu: &Gpu, layouts: &Layouts, target: Target, variant: Variant) -> Result<&RenderPipeline> {
        if !self.built.contains_key(&variant) {
            let pipeline =
                on_compiler_stack(|| gpu.checked(|| Ok(variant.build(gpu, layouts, [&self.compiled; 2], target))));
            self.built.insert(variant, pipeline.map_err(|error| error.in_file(&self.source.file))?);
        }
        Ok(&self.built[&variant])
    }
}

impl Variant {
    /// Builds the pipeline. `modules` hold the vertex stage and the fragment stage.
    fn build(self, gpu: &Gpu, layouts: &Layouts, modules: [&wgpu::ShaderModule; 2], target: Target) -> RenderPipeline {
        let Target { format, samples } = target;
        let shadow = matches!(self, Self::Shadow(_));
        let (vertex, fragment) = self.entry_points();
        let constants = self.constants(format);
        let compilation_options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let buffers: &[_] = match self {
            Self::Shadow(_) | Self::Mesh { .. } => &[Some(Vertex::LAYOUT), Some(DrawInstance::LAYOUT)],
            Self::DebugLines => &[Some(DEBUG_LINE_LAYOUT)],
            Self::Stage | Self::Veil => &[],
        };
        let is_unseen = matches!(self, Self::Mesh { paint: Paint::GhostDepth, .. });
        let write_mask = if is_unseen { wgpu::ColorWrites::empty() } else { wgpu::ColorWrites::ALL };
        let blend = self.blends().then_some(wgpu::BlendState::ALPHA_BLENDING);
        let color = [Some(wgpu::ColorTargetState { format, blend, write_mask })];
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(vertex),
            layout: Some(&self.layout(gpu, layouts)),
            vertex: wgpu::VertexState {
                module: modules[0],
                entry_point: Some(vertex),
                compilation_options: compilation_options(),
                buffers,
            },
            fragment: fragment.map(|entry_point| wgpu::FragmentState {
                module: modules[1],
                entry_point: Some(entry_point),
                compilation_options: compilation_options(),
                targets: if shadow { &[] } else { &color },
            }),
            primitive: self.primitive(),
            depth_stencil: Some(self.depth()),
            multisample: wgpu::MultisampleState { count: if shadow { 1 } else { samples }, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }

    fn features(self) -> Option<Features> {
        match self {
            Self::Shadow(features) | Self::Mesh { features, .. } => Some(features),
            Self::Stage | Self::Veil | Self::DebugLines => None,
        }
    }

    /// Whether it runs the functions that a project may replace.
    fn calls_project(self) -> bool {
        matches!(self, Self::Mesh { paint: Paint::Shaded, .. } | Self::Stage | Self::Veil)
    }

    fn blends(self) -> bool {
        matches!(self, Self::Veil | Self::DebugLines | Self::Mesh { paint: Paint::Ghost | Paint::Outline, .. })
            || self.features().is_some_and(|features| features.blend)
    }

    fn writes_depth(self) -> bool {
        (self != Self::Stage && !self.blends()) || self.features().is_some_and(|features| features.blend_writes_depth)
    }

    fn entry_points(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Shadow(features) => ("mr_shadow_vertex", features.cutout.then_some("mr_shadow_fragment")),
            Self::Mesh { paint: Paint::Shaded, .. } => ("mr_mesh_vertex", Some("mr_mesh_fragment")),
            Self::Mesh { paint: Paint::Ink, .. } => ("mr_ink_vertex", Some("mr_ink_fragment")),
            Self::Mesh { paint: Paint::Heat, .. } => ("mr_heat_vertex", Some("mr_heat_fragment")),
            Self::Mesh { paint: Paint::Outline, .. } => ("mr_outline_vertex", Some("mr_outline_fragment")),
            Self::Mesh { .. } => ("mr_ghost_vertex", Some("mr_ghost_fragment")),
            Self::DebugLines => ("mr_debug_line_vertex", Some("mr_debug_line_fragment")),
            Self::Stage => ("mr_stage_vertex", Some("mr_stage_fragment")),
            Self::Veil => ("mr_veil_vertex", Some("mr_veil_fragment")),
        }
    }

    fn constants(self, format: TextureFormat) -> Vec<(&'static str, f64)> {
        let encode = !format.is_srgb() && format != TextureFormat::Rgba16Float;
        let switches = self.features().into_iter().flat_map(Features::constants).chain([("mr_encode_srgb", encode)]);
        switches.map(|(name, on)| (name, on.into())).collect()
    }

    fn layout(self, gpu: &Gpu, layouts: &Layouts) -> wgpu::PipelineLayout {
        let Layouts { frame, shadow, geometry, material } = layouts;
        let bind_group_layouts: &[_] = match self {
            Self::Shadow(_) => &[Some(frame), None, Some(geometry), Some(material)],
            Self::Mesh { .. } => &[Some(frame), Some(shadow), Some(geometry), Some(material)],
            Self::Stage | Self::Veil | Self::DebugLines => &[Some(frame), Some(shadow)],
        };
        gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
    }

    fn primitive(self) -> wgpu::PrimitiveState {
        if self == Self::DebugLines {
            return wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() };
        }
        let Self::Mesh { mirrored, cull, .. } = self else { return Default::default() };
        let front_face = if mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw };
        wgpu::PrimitiveState { front_face, cull_mode: cull, ..Default::default() }
    }

    fn depth(self) -> wgpu::DepthStencilState {
        let (compare, slope_scale) = match self {
            Self::Shadow(_) => (CompareFunction::Less, 1.0),
            Self::DebugLines => (CompareFunction::Always, 0.0),
            _ => (CompareFunction::GreaterEqual, 0.0),
        };
        wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(self.writes_depth()),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: wgpu::DepthBiasState { slope_scale, ..Default::default() },
        }
    }
}
