//! A GIF with one palette and a fixed dither, so that what stands still does not flicker and need not be stored again.

use image::RgbaImage;
use moonrig_core::error::{Error, Result};

/// The one index that is no colour: the pixel stays as it was.
const UNCHANGED: u8 = 255;
/// Bayer's pattern.
const DITHER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

pub struct Palette(color_quant::NeuQuant);

impl Palette {
    pub fn of(rgba: &[u8]) -> Self {
        Self(color_quant::NeuQuant::new(2, UNCHANGED.into(), rgba))
    }

    fn index(&self, x: u32, y: u32, pixel: [u8; 4]) -> u8 {
        let nudge = (DITHER[y as usize % 4][x as usize % 4] as i8 - 7) / 3;
        let [red, green, blue, _] = pixel.map(|part| part.saturating_add_signed(nudge));
        self.0.index_of(&[red, green, blue, u8::MAX]) as u8
    }
}

pub fn encode(
    pictures: impl Iterator<Item = Result<RgbaImage>>,
    size: [u32; 2],
    fps: f64,
    palette: &Palette,
) -> Result<Vec<u8>> {
    let ([width, height], failed) =
        (size.map(|side| side as u16), |why: gif::EncodingError| Error::new(why.to_string()));
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette.0.color_map_rgb()).map_err(failed)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
    let mut shown = vec![UNCHANGED; usize::from(width) * usize::from(height)];
    for (count, picture) in (0..).zip(pictures) {
        let picture = picture?;
        let changes = picture.enumerate_pixels().zip(&mut shown).map(|((x, y, pixel), shown)| {
            let index = palette.index(x, y, pixel.0);
            if std::mem::replace(shown, index) == index { UNCHANGED } else { index }
        });
        // Delays are whole hundredths, and what is rounded off one goes to the next.
        let hundredths = |frame: u32| (100.0 * f64::from(frame) / fps).round();
        let (delay, buffer) = ((hundredths(count + 1) - hundredths(count)) as u16, changes.collect());
        let frame = gif::Frame {
            width,
            height,
            delay,
            buffer,
            transparent: Some(UNCHANGED),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        };
        encoder.write_frame(&frame).map_err(failed)?;
    }
    encoder.into_inner().map_err(failed)
}
