//! A contact sheet: frames in rows, each stamped with its time.

use image::{Rgba, RgbaImage, imageops};
use moonrig_core::error::Result;
use moonrig_runtime::import::pictures::png;

/// Pixels between frames.
const GUTTER: u32 = 2;
const INK: Rgba<u8> = Rgba([24, 24, 28, 255]);
const PAPER: Rgba<u8> = Rgba([255; 4]);
/// The digits and the point, three dots wide and five high, with an octal digit for each row.
const GLYPHS: [u16; 11] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717, 0o00002];

pub fn encode(
    pictures: impl Iterator<Item = Result<RgbaImage>>,
    size: [u32; 2],
    times: &[f64],
    columns: Option<u16>,
) -> Result<Vec<u8>> {
    let (count, [across, down]) = (times.len() as u32, size.map(|side| side + GUTTER));
    let columns = columns.map_or(f64::from(count).sqrt().ceil() as u32, u32::from).min(count);
    let mut sheet = RgbaImage::from_pixel(columns * across - GUTTER, count.div_ceil(columns) * down - GUTTER, INK);
    for ((index, picture), time) in (0..).zip(pictures).zip(times) {
        let mut picture = picture?;
        imageops::replace(&mut picture, &stamp(&format!("{time:.2}"), (size[1] / 120).max(1)), 0, 0);
        imageops::replace(&mut sheet, &picture, (index % columns * across).into(), (index / columns * down).into());
    }
    png(&sheet, [sheet.width(), sheet.height()])
}

/// `dot` is in pixels.
fn stamp(text: &str, dot: u32) -> RgbaImage {
    let is_lit = |x: u32, y: u32| {
        let letter = text.chars().nth(x as usize / 4).filter(|_| !x.is_multiple_of(4) && (1..=5).contains(&y));
        letter.is_some_and(|letter| {
            GLYPHS[letter.to_digit(10).unwrap_or(10) as usize] >> (3 * (5 - y) + 3 - x % 4) & 1 == 1
        })
    };
    RgbaImage::from_fn(
        (4 * text.len() as u32 + 1) * dot,
        7 * dot,
        |x, y| if is_lit(x / dot, y / dot) { PAPER } else { INK },
    )
}
