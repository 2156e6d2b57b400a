//! Checks a model's texture images against limits on their size, decodes them on demand, and encodes PNG.

use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::Image;
use std::borrow::Cow;
use std::io::Cursor;

const MAX_SIDE: u32 = 16_384;
/// The limit on the pixels in all of a model's images: thirty-two at 4096 by 4096.
const MAX_PIXELS: u64 = 1 << 29;

/// The images found so far for one model, which share one limit on pixels.
#[derive(Default)]
pub struct Images {
    /// The images, in the order added.
    pub images: Vec<Image>,
    pixels: u64,
}

impl Images {
    /// Adds a PNG, JPEG, WebP, BMP or TGA file, of which only the header is read, and returns its index in `images`.
    pub fn add(&mut self, bytes: &[u8]) -> Result<usize> {
        let (width, height) = decoder(bytes)?.dimensions();
        if width.min(height) == 0 || width.max(height) > MAX_SIDE {
            bail!("it is {width} by {height} pixels; a side can be 1 to {MAX_SIDE}");
        }
        self.pixels += u64::from(width) * u64::from(height);
        if self.pixels > MAX_PIXELS {
            bail!("the images hold more than the limit of {MAX_PIXELS} pixels; make them smaller");
        }
        self.images.push(Image { width, height, bytes: bytes.into(), is_encoded: true });
        Ok(self.images.len() - 1)
    }
}

fn damaged(error: ImageError) -> Error {
    Error::new(format!("{error}; save it as PNG, JPEG or WebP"))
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    let format = image::guess_format(bytes).or_else(|error| targa(bytes).ok_or(error)).map_err(damaged)?;
    ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)
}

/// An image as 8-bit RGBA, top row first. Fails for a file that is damaged past its header.
pub fn pixels(image: &Image) -> Result<Cow<'_, [u8]>> {
    if !image.is_encoded {
        return Ok(Cow::Borrowed(&image.bytes));
    }
    Ok(DynamicImage::from_decoder(decoder(&image.bytes)?).map_err(damaged)?.into_rgba8().into_raw().into())
}

/// An image as a file that glTF allows, with its media type. A whole PNG or JPEG file is given as it is.
pub fn for_gltf(image: &Image) -> Result<(Cow<'_, [u8]>, &'static str)> {
    let pixels = pixels(image)?;
    match image::guess_format(&image.bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) if image.is_encoded => {
            Ok((Cow::Borrowed(&image.bytes), format.to_mime_type()))
        }
        _ => Ok((png(&pixels, [image.width, image.height])?.into(), "image/png")),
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
