//! The recogniser: a stack of convolutions over time, which gives each frame's odds for each phone.
//!
//! tools/speech/network.py trains it and lays out its weights.

use super::phone::PHONES;
use super::spectrum::{BANDS, NOTHING};
use std::sync::LazyLock;

/// Natural logarithms of chances that add up to 1.
pub type Odds = [f32; PHONES];

const STEM_TAPS: usize = 3;
const TAPS: usize = 9;
/// Frames computed at once, which bounds memory and keeps the work in cache.
const CHUNK: usize = 1500;
/// Frames of silence put before and after a sound.
const HUSH: usize = 12;

static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::read(&mut &include_bytes!("../../data/weights.bin")[..]));

struct Network {
    stem: Layer,
    blocks: Vec<Block>,
    head: Layer,
}

/// Filters each channel over time, and then mixes the channels.
struct Block {
    /// Frames between taps.
    dilation: usize,
    /// By tap, then by channel.
    taps: Vec<f32>,
    widen: Layer,
    narrow: Layer,
}

struct Layer {
    inputs: usize,
    biases: Vec<f32>,
    /// By input, then by output.
    weights: Vec<f32>,
}

pub fn odds(spectrum: &[[f32; BANDS]]) -> Vec<Odds> {
    let reach = STEM_TAPS / 2 + NETWORK.blocks.iter().map(|block| TAPS / 2 * block.dilation).sum::<usize>();
    let hushed =
        |frame: usize| frame.checked_sub(HUSH).and_then(|frame| spectrum.get(frame)).unwrap_or(&[NOTHING; BANDS]);
    let mut odds = Vec::with_capacity(spectrum.len());
    for first in (HUSH..HUSH + spectrum.len()).step_by(CHUNK) {
        let heard = first.saturating_sub(reach)..(first + CHUNK + reach).min(spectrum.len() + 2 * HUSH);
        let around =
            |frame: usize| (0..STEM_TAPS).flat_map(move |tap| hushed((frame + tap).saturating_sub(STEM_TAPS / 2)));
        let scores = NETWORK.run(&heard.clone().flat_map(around).copied().collect::<Vec<_>>());
        let wanted = scores.as_chunks().0.iter().skip(first - heard.start).take(CHUNK.min(spectrum.len() - odds.len()));
        odds.extend(wanted.map(log_softmax));
    }
    odds
}

fn log_softmax(scores: &Odds) -> Odds {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let total = best + scores.iter().map(|score| (score - best).exp()).sum::<f32>().ln();
    scores.map(|score| score - total)
}

impl Network {
    fn read(bytes: &mut &[u8]) -> Self {
        let stem = Layer::read(bytes);
        let count = take(bytes, 1)[0];
        let block = |_| Block {
            dilation: take(bytes, 1)[0].into(),
            taps: floats(bytes, TAPS * stem.biases.len()),
            widen: Layer::read(bytes),
            narrow: Layer::read(bytes),
        };
        Self { blocks: (0..count).map(block).collect(), head: Layer::read(bytes), stem }
    }

    /// Frames lie one after another, in and out.
    fn run(&self, input: &[f32]) -> Vec<f32> {
        let (mut frames, width) = (self.stem.of(input), self.stem.biases.len());
        for block in &self.blocks {
            let mut wide = block.widen.of(&normalised(block.filter(&frames, width), width));
            wide.iter_mut().for_each(|value| *value = value.max(0.0));
            block.narrow.add(&wide, &mut frames);
        }
        self.head.of(&normalised(frames, width))
    }
}

impl Block {
    fn filter(&self, frames: &[f32], width: usize) -> Vec<f32> {
        let mut filtered = vec![0.0; frames.len()];
        for (frame, sums) in filtered.chunks_exact_mut(width).enumerate() {
            for (tap, weights) in self.taps.chunks_exact(width).enumerate() {
                let source = (frame + tap * self.dilation).checked_sub(TAPS / 2 * self.dilation);
                let Some(source) = source.and_then(|source| frames.get(source * width..)) else { continue };
                sums.iter_mut()
                    .zip(weights.iter().zip(source))
                    .for_each(|(sum, (weight, value))| *sum += weight * value);
            }
        }
        filtered
    }
}

fn normalised(mut frames: Vec<f32>, width: usize) -> Vec<f32> {
    for frame in frames.chunks_exact_mut(width) {
        let scale = (frame.iter().map(|value| value * value).sum::<f32>() / width as f32 + 1e-5).sqrt().recip();
        frame.iter_mut().for_each(|value| *value *= scale);
    }
    frames
}

impl Layer {
    fn read(bytes: &mut &[u8]) -> Self {
        let [inputs, outputs] =
            [(); 2].map(|()| take(bytes, 2).iter().rfold(0, |size, byte| size << 8 | usize::from(*byte)));
        let (biases, scales) = (floats(bytes, outputs), floats(bytes, outputs));
        let steps = take(bytes, inputs * outputs).iter().zip(scales.iter().cycle());
        Self { inputs, biases, weights: steps.map(|(step, scale)| f32::from(*step as i8) * scale).collect() }
    }

    fn of(&self, input: &[f32]) -> Vec<f32> {
        let mut output = vec![0.0; input.len() / self.inputs * self.biases.len()];
        self.add(input, &mut output);
        output
    }

    #[allow(unsafe_code)]
    fn add(&self, input: &[f32], output: &mut [f32]) {
        let (rows, inputs, outputs) = (input.len() / self.inputs, self.inputs, self.biases.len());
        assert!(output.len() == rows * outputs && self.weights.len() == inputs * outputs);
        for row in output.chunks_exact_mut(outputs) {
            row.iter_mut().zip(&self.biases).for_each(|(value, bias)| *value += bias);
        }
        let (a, b, c) = (input.as_ptr(), self.weights.as_ptr(), output.as_mut_ptr());
        let (narrow, wide) = (inputs as isize, outputs as isize);
        // SAFETY: all three are dense by rows, at the sizes checked above, and `output` is borrowed alone.
        unsafe { matrixmultiply::sgemm(rows, inputs, outputs, 1.0, a, narrow, 1, b, wide, 1, 1.0, c, wide, 1) }
    }
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at(count);
    taken
}

fn floats(bytes: &mut &[u8], count: usize) -> Vec<f32> {
    take(bytes, 4 * count).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
