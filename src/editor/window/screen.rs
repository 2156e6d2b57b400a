//! The window's pixels. The scene is drawn into a texture of its own, which egui then shows among the panels.

use super::clock::FRAME_LATENCY;
use crate::editor::ui;
use crate::render::{Camera, Gpu, PICTURE_FORMAT, Renderer, View};
use crate::view::{Frame, Label};
use moonrig_core::error::{Error, Result, bail};
use std::sync::Arc;
use std::time::Duration;
use wgpu::{CurrentSurfaceTexture, FilterMode, SurfaceTexture, TextureFormat, TextureUsages, TextureView};
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;

/// The longest side of the picture, in pixels. A larger area is filled by scaling up, to stay within what the renderer
/// draws.
const LARGEST_PICTURE: f32 = 5760.0;

pub struct Screen {
    pub window: Arc<Window>,
    pub renderer: Renderer,
    pub(super) gpu: Gpu,
    /// The window's surface, or `None` once it has been given up with a lost device.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    is_stale: bool,
    is_showing: bool,
    painter: egui_wgpu::Renderer,
    picture: wgpu::Texture,
    picture_id: egui::TextureId,
    /// The picture's labels, each with its position as fractions of the picture's width and height.
    labels: Vec<(egui::Vec2, Arc<str>)>,
}

impl Screen {
    pub fn open(window: Arc<Window>) -> Result<Self> {
        Gpu::for_window(window.clone(), |gpu, surface| Self::on(window.clone(), gpu, surface))
    }

    fn on(window: Arc<Window>, gpu: Gpu, surface: wgpu::Surface<'static>) -> Result<Self> {
        let config = configuration(&gpu, &surface)?;
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let mut painter = egui_wgpu::Renderer::new(&gpu.device, config.format, options);
        let picture = picture_texture(&gpu, [1, 1]);
        let picture_id = painter.register_native_texture(&gpu.device, &as_stored(&picture), FilterMode::Nearest);
        let renderer = if gpu.is_software() { Renderer::draft } else { Renderer::new }(&gpu, PICTURE_FORMAT)?;
        gpu.check()?;
        Ok(Self {
            window,
            renderer,
            gpu,
            surface: Some(surface),
            config,
            is_stale: true,
            is_showing: false,
            painter,
            picture,
            picture_id,
            labels: Vec::new(),
        })
    }

    pub fn is_lost(&self) -> bool {
        self.gpu.is_lost()
    }

    /// Starts again on a new device, with the built-in shaders. If there is none yet, this one stays lost.
    pub fn reopen(&mut self, context: &egui::Context) -> Result<()> {
        // A window can have only one swapchain.
        self.surface = None;
        *self = Self::open(self.window.clone())?;
        // egui sends only the changes to its one texture, which holds the glyphs.
        let glyphs = egui::epaint::ImageDelta::full(
            context.fonts(|fonts| fonts.image()),
            egui::epaint::TextureAtlas::texture_options(),
        );
        self.painter.update_texture(&self.gpu.device, &self.gpu.queue, egui::TextureId::default(), &glyphs);
        Ok(())
    }

    /// Whether files that are dropped on the window reach it. On Wayland, winit sends none.
    pub fn takes_drops(&self) -> bool {
        !self.window.window_handle().is_ok_and(|handle| matches!(handle.as_raw(), RawWindowHandle::Wayland(_)))
    }

    pub fn picture_id(&self) -> egui::TextureId {
        self.picture_id
    }

    pub fn largest_texture(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d
    }

    /// Whether a presented frame waits for the display's next refresh. In software it is drawn and shown on the spot.
    pub fn queues_frames(&self) -> bool {
        !self.gpu.is_software()
    }

    /// The least time between frames, which holds the frame rate down where no display does.
    pub fn shortest_frame(&self) -> Duration {
        Duration::from_secs(1) / if self.queues_frames() && self.is_showing { 500 } else { 60 }
    }

    /// Waits for the display to want a frame. `None` while the window can't show one.
    pub fn acquire(&mut self) -> Result<Option<SurfaceTexture>> {
        let size: [u32; 2] = self.window.inner_size().into();
        let [width, height] = size.map(|side| side.min(self.largest_texture()));
        self.is_showing = false;
        // A minimised window has no size on Windows, and Vulkan allows no swapchain then.
        if width == 0 || height == 0 {
            self.is_stale = true;
            return Ok(None);
        }
        let Some(surface) = &self.surface else { return Ok(None) };
        if std::mem::take(&mut self.is_stale) || [width, height] != [self.config.width, self.config.height] {
            self.config.width = width;
            self.config.height = height;
            surface.configure(&self.gpu.device, &self.config);
            self.gpu.check()?;
        }
        let acquired = surface.get_current_texture();
        self.is_stale = matches!(acquired, CurrentSurfaceTexture::Suboptimal(_) | CurrentSurfaceTexture::Outdated);
        let target = match acquired {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => Some(target),
            CurrentSurfaceTexture::Lost => self.replace_surface().map(|()| None)?,
            // wgpu tells of a destroyed device only when it is polled.
            CurrentSurfaceTexture::Validation => self.gpu.finish().map(|()| None)?,
            _ => None,
        };
        self.is_showing = target.is_some();
        self.gpu.check().map(|()| target)
    }

    fn replace_surface(&mut self) -> Result<()> {
        let surface = self.gpu.instance.create_surface(self.window.clone());
        self.surface = Some(surface.map_err(|error| Error::new(format!("the window was lost: {error}")))?);
        self.is_stale = true;
        Ok(())
    }

    /// Draws the picture for an area of `pixels`. It is kept until the next call.
    pub fn draw(&mut self, pixels: egui::Vec2, frame: &Frame, camera: &Camera) -> Result<()> {
        let scale = (LARGEST_PICTURE / pixels.max_elem()).min(1.0);
        let size = [pixels.x, pixels.y].map(|side| ((side * scale).round() as u32).clamp(1, self.largest_texture()));
        if size != [self.picture.width(), self.picture.height()] {
            self.picture = picture_texture(&self.gpu, size);
            let filter = if scale < 1.0 { FilterMode::Linear } else { FilterMode::Nearest };
            let view = as_stored(&self.picture);
            self.painter.update_egui_texture_from_wgpu_texture(&self.gpu.device, &view, filter, self.picture_id);
        }
        let view = View::new(camera, size);
        let whole = glam::UVec2::from(size).as_vec2();
        let project = |label: &Label| Some(((view.project(label.at)? / whole).to_array().into(), label.text.clone()));
        self.labels = frame.labels.iter().filter_map(project).collect();
        // Debug lines are scaled, to look as wide on a dense display as on any other.
        let mut frame = frame.clone();
        for line in &mut frame.debug_lines {
            line.width *= scale * self.window.scale_factor() as f32;
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let drawn =
            self.renderer.draw(&mut encoder, &self.picture.create_view(&Default::default()), size, &frame, camera);
        self.gpu.queue.submit([encoder.finish()]);
        drawn
    }

    /// Paints what egui laid out, and shows it.
    pub fn present(
        &mut self,
        target: SurfaceTexture,
        context: &egui::Context,
        mut output: egui::FullOutput,
    ) -> Result<()> {
        let Gpu { device, queue, .. } = &self.gpu;
        for (id, deltas) in output.textures_delta.set.drain() {
            for delta in &deltas {
                self.painter.update_texture(device, queue, id, delta);
            }
        }
        let freed = std::mem::take(&mut output.textures_delta.free);
        let pixels_per_point = output.pixels_per_point;
        ui::add_labels(context, &mut output.shapes, self.picture_id, &self.labels);
        let meshes = context.tessellate(output.shapes, pixels_per_point);
        let screen =
            egui_wgpu::ScreenDescriptor { size_in_pixels: [self.config.width, self.config.height], pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads =
            self.gpu.unless_lost(|| self.painter.update_buffers(device, queue, &mut encoder, &meshes, &screen))?;
        self.painter.render(&mut cleared(&mut encoder, &target.texture), &meshes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        for id in freed {
            self.painter.free_texture(&id);
        }
        self.window.pre_present_notify();
        queue.present(target);
        if !self.queues_frames() {
            self.gpu.finish()?;
        }
        self.gpu.check()
    }
}

fn configuration(gpu: &Gpu, surface: &wgpu::Surface) -> Result<wgpu::SurfaceConfiguration> {
    let Some(default) = surface.get_default_config(&gpu.adapter, 1, 1) else {
        bail!("the graphics adapter '{}' can't draw to this display", gpu.adapter.get_info().name);
    };
    // egui blends encoded colours, so it wants a target that does not encode them again.
    let is_plain = |format: &TextureFormat| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
    let format = surface.get_capabilities(&gpu.adapter).formats.into_iter().find(is_plain).unwrap_or(default.format);
    let present_mode = if gpu.is_software() { wgpu::PresentMode::AutoNoVsync } else { wgpu::PresentMode::Fifo };
    Ok(wgpu::SurfaceConfiguration { format, present_mode, desired_maximum_frame_latency: FRAME_LATENCY, ..default })
}

fn picture_texture(gpu: &Gpu, [width, height]: [u32; 2]) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: PICTURE_FORMAT,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[PICTURE_FORMAT.remove_srgb_suffix()],
    })
}

/// A view that leaves sRGB encoded, as egui expects.
fn as_stored(texture: &wgpu::Texture) -> TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        format: Some(texture.format().remove_srgb_suffix()),
        ..Default::default()
    })
}

fn cleared(encoder: &mut wgpu::CommandEncoder, target: &wgpu::Texture) -> wgpu::RenderPass<'static> {
    let linear = egui::Rgba::from(ui::BACKGROUND).to_array();
    let color = if target.format().is_srgb() { linear } else { ui::BACKGROUND.to_normalized_gamma_f32() };
    let [r, g, b, a] = color.map(f64::from);
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }), store: wgpu::StoreOp::Store };
    let view = &target.create_view(&Default::default());
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    let pass = wgpu::RenderPassDescriptor { label: Some("panels"), color_attachments, ..Default::default() };
    encoder.begin_render_pass(&pass).forget_lifetime()
}
