//! The WGSL sources. Each file that a project may replace is compiled after the internals that call it and apart
//! from the other, so any fault in a module is that file's.

use super::Gpu;
use crate::shader::{CONTRACT, DEFORM, FRAME, Source, Unit, effect};
use moonrig_core::error::{Error, Result};
use moonrig_core::modifier::Program;

/// The file names that a project's `shaders/` may replace, and their built-in sources.
pub const SHADERS: &[(&str, &str)] = &[
    (SURFACE.name, include_str!("../../shaders/surface.wgsl")),
    (BACKDROP.name, include_str!("../../shaders/backdrop.wgsl")),
];

/// A file that can be replaced.
pub struct Slot {
    pub name: &'static str,
    internals: &'static [&'static str],
    /// The functions that it must define.
    signatures: &'static [&'static str],
}

pub const PLAIN: &str = include_str!("../../shaders/internal/plain.wgsl");
const DISPLACE: &str = include_str!("../../shaders/internal/displace.wgsl");
const MESH: &str = include_str!("../../shaders/internal/mesh.wgsl");
const TOON: &str = include_str!("../../shaders/internal/toon.wgsl");
const INSPECT: &str = include_str!("../../shaders/internal/inspect.wgsl");

pub const SURFACE: Slot = Slot {
    name: "surface.wgsl",
    internals: &[CONTRACT, FRAME, DEFORM, PLAIN, MESH, TOON, INSPECT],
    signatures: &["fn shade_surface(surface: Surface) -> vec4f"],
};

pub const BACKDROP: Slot = Slot {
    name: "backdrop.wgsl",
    internals: &[CONTRACT, FRAME, include_str!("../../shaders/internal/stage.wgsl")],
    signatures: &["fn shade_sky(sky: Sky) -> vec3f", "fn shade_ground(ground: Ground) -> vec4f"],
};

/// Refuses a file that replaces nothing.
pub fn check_names(overrides: &[(&str, &str)]) -> Result<()> {
    let names = || SHADERS.iter().map(|(name, _)| *name);
    match overrides.iter().find(|(file, _)| !replaces_a_shader(file)) {
        Some((file, _)) => Err(Error::unknown("shader", base_name(file), names()).in_file(file)),
        None => Ok(()),
    }
}

pub fn replaces_a_shader(file: &str) -> bool {
    SHADERS.iter().any(|(name, _)| *name == base_name(file))
}

fn base_name(file: &str) -> &str {
    file.rsplit(['/', '\\']).next().unwrap_or(file)
}

impl Slot {
    pub fn source(&self, overrides: &[(&str, &str)]) -> Source {
        let named = overrides.iter().chain(SHADERS).find(|(file, _)| base_name(file) == self.name);
        let (file, text) = named.expect("every slot has a built-in");
        Source::new(file, text)
    }

    pub fn compile(&self, gpu: &Gpu, source: &Source) -> Result<wgpu::ShaderModule> {
        compile(gpu, &Unit::new(self.internals, self.signatures, source), &source.file)
    }
}

/// Compiles the vertex stages for models that have this effect.
pub fn compile_effect(gpu: &Gpu, program: &Program) -> Result<wgpu::ShaderModule> {
    let glue = effect::glue(program);
    let internals = [&effect::INTERNALS[..], &[&glue, DISPLACE, MESH, TOON, INSPECT]].concat();
    compile(gpu, &Unit::new(&internals, &[], &Source::new(&program.file, &program.text)), &program.file)
}

fn compile(gpu: &Gpu, unit: &Unit, file: &str) -> Result<wgpu::ShaderModule> {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(base_name(file)),
        source: wgpu::ShaderSource::Wgsl((&unit.code).into()),
    };
    // The device has the last word on what it accepts, but only naga's own errors say where a fault is.
    let compiled = unit.check().and_then(|()| gpu.checked(|| Ok(gpu.device.create_shader_module(descriptor))));
    compiled.map_err(|error| error.in_file(file))
}
