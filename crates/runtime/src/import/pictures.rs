//! Decodes a model's texture images within limits on their size, and encodes PNG.

use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::Image;
use std::io::Cursor;

const MAX_SIDE: u32 = 16_384;
/// The limit on the pixels in all of a model's images: thirty-two at 4096 by 4096.
const MAX_PIXELS: u64 = 1 << 29;

/// The images decoded so far for one model, which share one limit on pixels.
#[derive(Default)]
pub struct DecodedImages {
    /// The images as 8-bit RGBA, in the order added.
    pub images: Vec<Image>,
    pixels: u64,
}

impl DecodedImages {
    /// Decodes a PNG, JPEG, WebP, BMP or TGA file, and returns its index in `images`.
    pub fn add(&mut self, bytes: &[u8]) -> Result<usize> {
        let damaged = |error: ImageError| Error::new(format!("{error}; save it as PNG, JPEG or WebP"));
        let format = image::guess_format(bytes).or_else(|error| targa(bytes).ok_or(error)).map_err(damaged)?;
        let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        if width.min(height) == 0 || width.max(height) > MAX_SIDE {
            bail!("it is {width} by {height} pixels; a side can be 1 to {MAX_SIDE}");
        }
        self.pixels += u64::from(width) * u64::from(height);
        if self.pixels > MAX_PIXELS {
            bail!("the images hold more than the limit of {MAX_PIXELS} pixels; make them smaller");
        }
        let pixels = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8().into_raw();
        self.images.push(Image { width, height, pixels });
        Ok(self.images.len() - 1)
    }
}

/// Recognises TGA, which has no signature, by a header that makes sense: palette or none, image type, and bits a pixel.
fn targa(bytes: &[u8]) -> Option<ImageFormat> {
    let header = bytes.get(..18)?;
    matches!((header[1], header[2], header[16]), (0 | 1, 1..=3 | 9..=11, 8 | 15 | 16 | 24 | 32))
        .then_some(ImageFormat::Tga)
}

/// Encodes 8-bit RGBA as PNG, and leaves the alpha out where all is opaque.
pub fn png(rgba: &[u8], [width, height]: [u32; 2]) -> Result<Vec<u8>> {
    let pixels = rgba.as_chunks::<4>().0;
    let mut bytes = Vec::new();
    let encoder = image::codecs::png::PngEncoder::new(&mut bytes);
    let encoded = if pixels.iter().all(|pixel| pixel[3] == u8::MAX) {
        let rgb: Vec<[u8; 3]> = pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        encoder.write_image(rgb.as_flattened(), width, height, ExtendedColorType::Rgb8)
    } else {
        encoder.write_image(rgba, width, height, ExtendedColorType::Rgba8)
    };
    encoded.map(|()| bytes).map_err(|why| Error::new(why.to_string()))
}
