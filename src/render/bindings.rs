//! The bind groups that the shaders declare, and the buffers behind them.
//!
//! Two faults of Mesa 22.3's lavapipe decide what goes in which kind of buffer.
//!
//! - When a branch or a loop depends on a uniform buffer alone, the shader is compiled again with the values inlined each
//!   time that it is bound, and the result is never freed (`update_inline_shader_state` in lvp_execute.c).
//! - A storage buffer reads as zero in the helper pixels beside a triangle's edge, which spoils derivatives and mip levels.
//!
//! So the scene and the material are in uniform buffers, and a zero from a storage buffer is added to every value of theirs
//! that a shader may branch on.

use super::Gpu;
use moonrig_core::error::Result;
use wgpu::{BindGroup, BindGroupLayout, BindingResource, BindingType, Buffer, BufferUsages, ShaderStages};

/// How many textures a material can have: glTF's five, and MToon's six.
pub const MAPS: usize = 11;

/// The bind group layouts, in the order of their group numbers.
pub struct Layouts {
    pub frame: BindGroupLayout,
    pub shadow: BindGroupLayout,
    pub geometry: BindGroupLayout,
    pub material: BindGroupLayout,
}

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let ty = wgpu::BufferBindingType::Storage { read_only: true };
        let storage = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let view_dimension = wgpu::TextureViewDimension::D2;
        let texture = |sample_type| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let depth =
            [texture(wgpu::TextureSampleType::Depth), BindingType::Sampler(wgpu::SamplerBindingType::Comparison)];
        let map = [
            texture(wgpu::TextureSampleType::Float { filterable: true }),
            BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        ];
        Self {
            frame: layout(gpu, ShaderStages::VERTEX_FRAGMENT, &[uniform, storage, storage, storage]),
            shadow: layout(gpu, ShaderStages::FRAGMENT, &depth),
            geometry: layout(gpu, ShaderStages::VERTEX, &[storage, storage]),
            material: layout(gpu, ShaderStages::VERTEX_FRAGMENT, &[vec![uniform], map.repeat(MAPS)].concat()),
        }
    }
}

fn layout(gpu: &Gpu, visibility: ShaderStages, types: &[BindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// Binds `resources` in order, from binding 0.
pub fn group<'a>(
    gpu: &Gpu,
    layout: &BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// A buffer that grows to hold what is written to it. It is never empty, since an empty one can't be bound.
pub struct GrowableBuffer {
    /// What it holds, as a plural for messages.
    what: &'static str,
    pub buffer: Buffer,
}

impl GrowableBuffer {
    pub fn new(gpu: &Gpu, what: &'static str, usage: BufferUsages) -> Self {
        Self { what, buffer: allocate(gpu, what, 256, usage | BufferUsages::COPY_DST) }
    }

    pub fn holding<T: bytemuck::Pod>(
        gpu: &Gpu,
        what: &'static str,
        usage: BufferUsages,
        items: &[T],
    ) -> Result<Buffer> {
        let mut store = Self::new(gpu, what, usage);
        store.write(gpu, items)?;
        Ok(store.buffer)
    }

    pub fn write<T: bytemuck::Pod>(&mut self, gpu: &Gpu, items: &[T]) -> Result<()> {
        let bytes = size_of_val(items) as u64;
        let usage = self.buffer.usage();
        if bytes > self.buffer.size() {
            gpu.check_buffer(self.what, bytes, usage)?;
            let doubled = (2 * self.buffer.size()).min(gpu.buffer_limit(usage) & !3);
            self.buffer = allocate(gpu, self.what, bytes.max(doubled), usage);
        }
        gpu.queue.write_buffer(&self.buffer, 0, bytemuck::cast_slice(items));
        Ok(())
    }
}

pub fn allocate(gpu: &Gpu, label: &str, size: u64, usage: BufferUsages) -> Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}
