//! Images on the device, with their mipmaps, and the textures that passes draw into.

use super::{Gpu, bindings};
use image::{ImageBuffer, Rgba};
use moonrig_core::rig::{Image, Texture, Wrap};
use wgpu::{FilterMode, TextureFormat, TextureUsages, TextureView};

const FORMATS: [TextureFormat; 2] = [TextureFormat::Rgba8Unorm, TextureFormat::Rgba8UnormSrgb];

/// Uploads images and makes their mipmaps, for all models.
pub struct Uploader {
    /// The pipeline that halves an image, for each of [`FORMATS`]. Each is made on first use.
    halvers: [Option<wgpu::RenderPipeline>; 2],
    /// A texture that is bound where a material has none, and never read.
    pub blank: TextureView,
}

impl Uploader {
    pub fn new(gpu: &Gpu) -> Self {
        Self { halvers: [None, None], blank: attachment(gpu, [1, 1], FORMATS[0], 1, TextureUsages::TEXTURE_BINDING) }
    }

    /// Uploads a decoded image with its mipmaps. One that is larger than the device allows is scaled down.
    pub fn upload(&mut self, gpu: &Gpu, image: &Image, srgb: bool) -> TextureView {
        let shrunk = shrunk(image, gpu.device.limits().max_texture_dimension_2d);
        let image = shrunk.as_ref().unwrap_or(image);
        let format = FORMATS[usize::from(srgb)];
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let mut descriptor = descriptor([image.width, image.height], format, 1, usage);
        descriptor.mip_level_count = descriptor.size.max_mips(descriptor.dimension);
        let texture = gpu.device.create_texture(&descriptor);
        let rows = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * image.width), ..Default::default() };
        gpu.queue.write_texture(texture.as_image_copy(), &image.bytes, rows, descriptor.size);

        fill_mipmaps(gpu, self.halvers[usize::from(srgb)].get_or_insert_with(|| halver(gpu, format)), &texture);
        texture.create_view(&Default::default())
    }
}

/// Builds the pipeline that makes each mip level from the one before. wgpu's blitter does not filter when it shrinks.
pub(super) fn halver(gpu: &Gpu, format: TextureFormat) -> wgpu::RenderPipeline {
    let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("../../shaders/internal/mipmap.wgsl"));
    let targets = &[Some(format.into())];
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("mipmaps"),
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn fill_mipmaps(gpu: &Gpu, halver: &wgpu::RenderPipeline, texture: &wgpu::Texture) {
    let level = |base_mip_level| {
        texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    for mip in 1..texture.mip_level_count() {
        let larger = &level(mip - 1);
        let view = &level(mip);
        let source =
            bindings::group(gpu, &halver.get_bind_group_layout(0), [wgpu::BindingResource::TextureView(larger)]);
        let target =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(halver);
        pass.set_bind_group(0, &source, &[]);
        pass.draw(0..3, 0..1);
    }
    gpu.queue.submit([encoder.finish()]);
}

fn shrunk(image: &Image, limit: u32) -> Option<Image> {
    if image.width.max(image.height) <= limit {
        return None;
    }
    let width = image.width.min(limit);
    let height = image.height.min(limit);
    let source = ImageBuffer::<Rgba<u8>, _>::from_raw(image.width, image.height, &image.bytes[..])?;
    Some(Image::of_pixels(width, height, image::imageops::thumbnail(&source, width, height).into_raw()))
}

pub fn sampler(gpu: &Gpu, texture: &Texture) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if texture.nearest { FilterMode::Nearest } else { FilterMode::Linear },
        min_filter: FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if texture.nearest || gpu.is_software() { 1 } else { 8 },
        ..Default::default()
    })
}

/// A texture that a pass can draw into, and that allows `usage` besides.
pub fn attachment(gpu: &Gpu, size: [u32; 2], format: TextureFormat, samples: u32, usage: TextureUsages) -> TextureView {
    gpu.device.create_texture(&descriptor(size, format, samples, usage)).create_view(&Default::default())
}

fn descriptor(
    size: [u32; 2],
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    }
}
