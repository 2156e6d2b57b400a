//! Draws a frame with no window, and reads it back.

use super::bindings::allocate;
use super::textures::attachment;
use super::{Camera, Renderer};
use crate::view::Frame;
use image::RgbaImage;
use moonrig_core::error::{Error, Result, bail};
use wgpu::{BufferUsages, TextureFormat};

/// The format to make a [`Renderer`] with for [`picture_of`].
pub const PICTURE_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// An opaque sRGB picture of `size` pixels. Keep the renderer between the frames of a film.
pub fn picture_of(renderer: &mut Renderer, size: [u32; 2], frame: &Frame, camera: &Camera) -> Result<RgbaImage> {
    renderer.check_size(size)?;
    if renderer.format.add_srgb_suffix() != PICTURE_FORMAT {
        bail!("can't take a picture from a renderer for {:?}", renderer.format);
    }
    let (gpu, [width, height]) = (renderer.gpu.clone(), size);
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.checked(|| {
        let target = attachment(&gpu, size, renderer.format, 1, wgpu::TextureUsages::COPY_SRC);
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
