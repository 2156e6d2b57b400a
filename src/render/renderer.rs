//! Draws one frame: the shadow map, then opaque surfaces, the stage behind them, ghosts, blended surfaces and debug
//! lines.

use super::batch::{Batch, Draw};
use super::bindings::{self, GrowableBuffer, Layouts, allocate};
use super::bones::is_bare;
use super::hull::largest_diagonal;
use super::models::{GpuModel, Models};
use super::pipelines::{DEPTH, Pipelines, Target, Variant};
use super::shadow::ShadowFit;
use super::textures::attachment;
use super::view::View;
use super::{Camera, Gpu};
use crate::view::{Frame, RenderInstance};
use image::RgbaImage;
use indexmap::IndexMap;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::math::Bounds;
use moonrig_core::scene::DebugLine;
use std::sync::Arc;
use wgpu::{
    BindGroup, BindingResource, BufferUsages, CommandEncoder, LoadOp, RenderPass, StoreOp, TextureFormat,
    TextureUsages, TextureView,
};

/// The most pixels along a side of a picture.
const LARGEST_SIDE: u32 = 8192;
/// The most pixels in a whole picture. 8K fits.
const LARGEST_AREA: u64 = 8192 * 4096;
/// The format to make a [`Renderer`] with for [`picture_of`].
pub const PICTURE_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// How many instances the last frame drew, and in how many draw calls, shadows included.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawCounts {
    pub instances: usize,
    pub draws: usize,
}

pub struct Renderer {
    pub counts: DrawCounts,
    pub(super) gpu: Gpu,
    pub(super) format: TextureFormat,
    samples: u32,
    layouts: Layouts,
    pipelines: Pipelines,
    /// Why the device would not take an effect in this frame. Its model is drawn without it.
    refused_effect: Option<Error>,
    models: Models,
    /// The frame's buffers in the order of their bindings: scene, frame, bones, morph weights.
    frame: [GrowableBuffer; 4],
    draw_instances: GrowableBuffer,
    debug_lines: GrowableBuffer,
    shadow_sampler: wgpu::Sampler,
    shadow_map: Option<TextureView>,
    color: Option<TextureView>,
    depth: Option<TextureView>,
}

impl Renderer {
    /// Makes a renderer with multisampling. `format` is that of the targets to be drawn into, sRGB or not.
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Result<Self> {
        // Every adapter supports four samples a pixel.
        Self::sampling(gpu, format, 4)
    }

    /// Makes a renderer without multisampling, which is much quicker in software.
    pub fn draft(gpu: &Gpu, format: TextureFormat) -> Result<Self> {
        Self::sampling(gpu, format, 1)
    }

    fn sampling(gpu: &Gpu, format: TextureFormat, samples: u32) -> Result<Self> {
        let uniform = BufferUsages::UNIFORM;
        let storage = BufferUsages::STORAGE;
        let frame = [("scene", uniform), ("frame", storage), ("bones", storage), ("morph weights", storage)];
        let shadow_sampler = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        };
        gpu.checked(|| {
            Ok(Self {
                counts: DrawCounts::default(),
                gpu: gpu.clone(),
                format,
                samples,
                layouts: Layouts::new(gpu),
                pipelines: Pipelines::new(gpu, Target { format, samples })?,
                refused_effect: None,
                models: Models::new(gpu),
                frame: frame.map(|(what, usage)| GrowableBuffer::new(gpu, what, usage)),
                draw_instances: GrowableBuffer::new(gpu, "parts", BufferUsages::VERTEX),
                debug_lines: GrowableBuffer::new(gpu, "marks", BufferUsages::VERTEX),
                shadow_sampler: gpu.device.create_sampler(&shadow_sampler),
                shadow_map: None,
                color: None,
                depth: None,
            })
        })
    }

    /// Replaces the built-in shaders of the same names with `(file, source)` pairs, and restores the rest.
    /// A file may have folders in front, which errors then show. On an error nothing changes.
    pub fn set_shaders(&mut self, overrides: &[(&str, &str)]) -> Result<()> {
        self.pipelines = self.pipelines.with_shaders(&self.gpu, &self.layouts, overrides)?;
        Ok(())
    }

    /// Fills `target`, which has `size` pixels. Submit `encoder` before drawing again, since frames share buffers.
    /// A model that the device can't hold is an error, but the rest is still drawn.
    pub fn draw(
        &mut self,
        encoder: &mut CommandEncoder,
        target: &TextureView,
        size: [u32; 2],
        frame: &Frame,
        camera: &Camera,
    ) -> Result<()> {
        self.check_size(size)?;
        self.models.drop_unused();
        self.pipelines.drop_unused_effects();
        let Frame { instances, debug_lines, .. } = frame;
        let (bare, meshed): (Vec<&RenderInstance>, Vec<&RenderInstance>) =
            instances.iter().chain(&frame.scenery).chain(&frame.ghosts).partition(|instance| is_bare(instance));
        let stand_ins: Vec<RenderInstance> = bare.into_iter().map(|instance| self.models.stand_in(instance)).collect();
        let (groups, uploaded) = self.group_by_model(meshed.into_iter().chain(&stand_ins));
        let view = View::new(camera, size);
        let largest_size = largest_diagonal(instances);
        let batch = Batch::new(groups.iter().map(|(model, instances)| (&**model, &instances[..])), &view);
        self.counts = DrawCounts { instances: batch.instance_count, draws: batch.draws() };
        let shadow =
            ShadowFit::new(batch.bounds, largest_size, camera, if self.gpu.is_software() { 2048 } else { 4096 });
        let has_floor = !frame.is_floor_removed;
        let veil = (has_floor && !batch.sunk.is_empty() && camera.eye().y > 0.0).then(|| {
            view.scissor(Bounds {
                min: batch.sunk.min - 0.02 * largest_size,
                max: batch.sunk.max + 0.02 * largest_size,
            })
        });
        self.gpu.clone().checked(|| {
            let frame = self.upload_frame(&batch, &view, &shadow, largest_size, has_floor)?;
            let shadow_map = self.draw_shadows(encoder, &frame, shadow.side, &batch)?;
            let mut pass = self.begin_picture(encoder, target, size);
            pass.set_bind_group(0, &frame, &[]);
            pass.set_bind_group(1, &shadow_map, &[]);
            self.draw_meshes(&mut pass, &batch.opaque)?;
            self.draw_stage(&mut pass, size, veil)?;
            batch.ghosts.values().flatten().try_for_each(|draws| self.draw_meshes(&mut pass, draws))?;
            self.draw_meshes(&mut pass, &batch.blended)?;
            self.draw_debug_lines(&mut pass, debug_lines)
        })?;
        uploaded.and(self.gpu.check()).and(self.refused_effect.take().map_or(Ok(()), Err))
    }

    /// Makes a texture to draw into with no window, which can be copied from.
    pub fn picture_target(&self, size: [u32; 2]) -> Result<TextureView> {
        self.check_size(size)?;
        self.gpu.checked(|| Ok(attachment(&self.gpu, size, self.format, 1, TextureUsages::COPY_SRC)))
    }

    pub(super) fn check_size(&self, size: [u32; 2]) -> Result<()> {
        check_size(size, self.gpu.device.limits().max_texture_dimension_2d)
    }

    /// The instances whose models are on the device, and the error of one whose model is not.
    fn group_by_model<'a>(
        &mut self,
        instances: impl Iterator<Item = &'a RenderInstance>,
    ) -> (Vec<Group<'a>>, Result<()>) {
        let mut sharing: IndexMap<_, Vec<&RenderInstance>> = IndexMap::new();
        for instance in instances {
            sharing.entry(Arc::as_ptr(&instance.model)).or_default().push(instance);
        }
        let mut groups = Vec::new();
        let mut outcome = Ok(());
        for instances in sharing.into_values() {
            match self.models.get(&self.gpu, &self.layouts, &instances[0].model) {
                Ok(model) => groups.push((model, instances)),
                Err(error) => outcome = Err(error.context(format!("can't draw '{}'", instances[0].name))),
            }
        }
        (groups, outcome)
    }

    fn upload_frame(
        &mut self,
        batch: &Batch,
        view: &View,
        shadow: &ShadowFit,
        largest_size: f32,
        has_floor: bool,
    ) -> Result<BindGroup> {
        let gpu = &self.gpu;
        let [scene, frame, bones, weights] = &mut self.frame;
        scene.write(gpu, &view.scene_uniform(largest_size))?;
        frame.write(gpu, &view.frame_uniform(shadow, has_floor))?;
        let written = [
            bones.write(gpu, &batch.bones),
            weights.write(gpu, &batch.weights),
            self.draw_instances.write(gpu, &batch.draw_instances),
        ];
        written.into_iter().collect::<Result<()>>().map_err(|error| error.context("can't draw the scene"))?;
        Ok(bindings::group(gpu, &self.layouts.frame, self.frame.iter().map(|store| store.buffer.as_entire_binding())))
    }

    /// Draws the shadow map, and returns the group that binds it.
    fn draw_shadows(
        &mut self,
        encoder: &mut CommandEncoder,
        frame: &BindGroup,
        side: u32,
        batch: &Batch,
    ) -> Result<BindGroup> {
        let map = sized(&mut self.shadow_map, [side; 2], |size| {
            attachment(&self.gpu, size, DEPTH, 1, TextureUsages::TEXTURE_BINDING)
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("shadows"),
            depth_stencil_attachment: Some(cleared_depth(&map, 1.0, StoreOp::Store)),
            ..Default::default()
        });
        pass.set_bind_group(0, frame, &[]);
        self.draw_meshes(&mut pass, &batch.shadows)?;
        let resources = [BindingResource::TextureView(&map), BindingResource::Sampler(&self.shadow_sampler)];
        Ok(bindings::group(&self.gpu, &self.layouts.shadow, resources))
    }

    fn begin_picture<'a>(
        &mut self,
        encoder: &'a mut CommandEncoder,
        target: &TextureView,
        size: [u32; 2],
    ) -> RenderPass<'a> {
        let multisampled = |format| attachment(&self.gpu, size, format, self.samples, TextureUsages::empty());
        let color = (self.samples > 1).then(|| sized(&mut self.color, size, |_| multisampled(self.format)));
        let store = if color.is_some() { StoreOp::Discard } else { StoreOp::Store };
        let depth = sized(&mut self.depth, size, |_| multisampled(DEPTH));
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("picture"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: color.as_ref().unwrap_or(target),
                depth_slice: None,
                resolve_target: color.is_some().then_some(target),
                ops: wgpu::Operations { load: LoadOp::Clear(wgpu::Color::BLACK), store },
            })],
            depth_stencil_attachment: Some(cleared_depth(&depth, 0.0, StoreOp::Discard)),
            ..Default::default()
        })
    }

    fn draw_meshes(&mut self, pass: &mut RenderPass, draws: &[Draw]) -> Result<()> {
        pass.set_vertex_buffer(1, self.draw_instances.buffer.slice(..));
        for Draw { model, piece, draw_instances, variant, effect, changed } in draws {
            match effect.map(|program| self.pipelines.displaced(&self.gpu, &self.layouts, *variant, program)) {
                Some(Ok(pipeline)) => pass.set_pipeline(&pipeline),
                refused => {
                    self.refused_effect = refused.and_then(Result::err).or(self.refused_effect.take());
                    pass.set_pipeline(self.pipelines.get(&self.gpu, &self.layouts, *variant)?);
                }
            }
            pass.set_bind_group(2, &model.geometry_group, &[]);
            let material = &model.materials[piece.material];
            match changed {
                Some(changed) => pass.set_bind_group(3, &material.group_for(&self.gpu, &self.layouts, changed)?, &[]),
                None => pass.set_bind_group(3, &material.group, &[]),
            }
            pass.set_vertex_buffer(0, model.geometry.vertices.slice(..));
            pass.set_index_buffer(model.geometry.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(piece.span.indices.clone(), piece.span.first_vertex, draw_instances.clone());
        }
        Ok(())
    }

    fn draw_debug_lines(&mut self, pass: &mut RenderPass, debug_lines: &[DebugLine]) -> Result<()> {
        if !debug_lines.is_empty() {
            self.debug_lines.write(&self.gpu, debug_lines)?;
            pass.set_pipeline(self.pipelines.get(&self.gpu, &self.layouts, Variant::DebugLines)?);
            pass.set_vertex_buffer(0, self.debug_lines.buffer.slice(..));
            pass.draw(0..4, 0..debug_lines.len() as u32);
        }
        Ok(())
    }

    /// Draws the sky and the ground. `veil` is the rectangle in which something lies below the ground.
    fn draw_stage(&mut self, pass: &mut RenderPass, size: [u32; 2], veil: Option<[u32; 4]>) -> Result<()> {
        pass.set_pipeline(self.pipelines.get(&self.gpu, &self.layouts, Variant::Stage)?);
        pass.draw(0..3, 0..1);
        if let Some([left, top, width, height]) = veil.filter(|rectangle| rectangle[2] * rectangle[3] > 0) {
            pass.set_pipeline(self.pipelines.get(&self.gpu, &self.layouts, Variant::Veil)?);
            pass.set_scissor_rect(left, top, width, height);
            pass.draw(0..3, 0..1);
            pass.set_scissor_rect(0, 0, size[0], size[1]);
        }
        Ok(())
    }
}

type Group<'a> = (Arc<GpuModel>, Vec<&'a RenderInstance>);

/// Refuses a picture that is empty or too large, for any device or for one whose textures end at `device_side`.
pub fn check_size([width, height]: [u32; 2], device_side: u32) -> Result<()> {
    let side = LARGEST_SIDE.min(device_side);
    if width.min(height) == 0 || width.max(height) > side || u64::from(width) * u64::from(height) > LARGEST_AREA {
        bail!("can't draw {width}x{height} pixels; a side takes 1 to {side}, and the whole at most {LARGEST_AREA}");
    }
    Ok(())
}

/// The kept texture if it has that size, or else a new one.
fn sized(kept: &mut Option<TextureView>, size: [u32; 2], make: impl FnOnce([u32; 2]) -> TextureView) -> TextureView {
    kept.take_if(|view| [view.texture().width(), view.texture().height()] != size);
    kept.get_or_insert_with(|| make(size)).clone()
}

fn cleared_depth(view: &TextureView, far: f32, store: StoreOp) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: LoadOp::Clear(far), store });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}

/// An opaque sRGB picture of `size` pixels. Keep the renderer between the frames of a film.
pub fn picture_of(renderer: &mut Renderer, size: [u32; 2], frame: &Frame, camera: &Camera) -> Result<RgbaImage> {
    let target = renderer.picture_target(size)?;
    if renderer.format.add_srgb_suffix() != PICTURE_FORMAT {
        bail!("can't take a picture from a renderer for {:?}", renderer.format);
    }
    let gpu = renderer.gpu.clone();
    let [width, height] = size;
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.checked(|| {
        let buffer =
            allocate(&gpu, "picture", (stride * height).into(), BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.draw(&mut encoder, &target, size, frame, camera)?;
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let texture = target.texture();
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        gpu.queue.submit([encoder.finish()]);
        Ok(buffer)
    })?;
    let padded = gpu.read(&buffer)?;
    let rows: Vec<&[u8]> = padded.chunks(stride as usize).map(|row| &row[..4 * width as usize]).collect();
    RgbaImage::from_raw(width, height, rows.concat()).ok_or_else(|| Error::new("the picture came back short"))
}
