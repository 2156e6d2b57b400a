//! The acoustic model: a stack of convolutions over time, which gives each frame's log probability of each phone.
//!
//! tools/speech/network.py trains it and lays out its weights.

use super::phone::PHONES;
use super::spectrum::{BANDS, SILENT_BAND};
use crate::math::Portable;
use std::sync::LazyLock;

/// One frame's natural logarithm of each phone's probability. The probabilities add up to 1.
pub type LogProbs = [f32; PHONES];

/// The blocks take one step for this many frames.
const STRIDE: usize = 2;
/// The stem sees a step's frames, and one more on either side.
const STEM_TAPS: usize = STRIDE + 2;
const TAPS: usize = 9;
/// Frames computed at once, which bounds memory and keeps the work in cache. They are a whole number of steps.
const CHUNK: usize = 1500 * STRIDE;
/// Frames of silence put before and after a sound, which are a whole number of steps too.
const PADDING: usize = 6 * STRIDE;

/// The bundled weights, unpacked on first use and never changed.
static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::read(&mut &include_bytes!("../../data/weights.bin")[..]));

struct Network {
    stem: Layer,
    blocks: Vec<Block>,
    head: Layer,
}

/// A residual block, which filters each channel over time and then mixes the channels.
struct Block {
    /// Steps between taps.
    dilation: usize,
    /// The filter's weights, ordered by tap and then by channel.
    taps: Vec<f32>,
    widen: Layer,
    narrow: Layer,
}

/// A fully connected layer, applied to each step.
struct Layer {
    inputs: usize,
    biases: Vec<f32>,
    /// The weight matrix, with a row for each input.
    weights: Vec<f32>,
}

/// Runs the network over a mel spectrogram, and returns one entry for each of its frames.
pub fn phone_log_probs(spectrum: &[[f32; BANDS]]) -> Vec<LogProbs> {
    let reach = STRIDE * NETWORK.blocks.iter().map(|block| TAPS / 2 * block.dilation).sum::<usize>();
    let padded = |frame: usize| {
        frame.checked_sub(PADDING).and_then(|frame| spectrum.get(frame)).unwrap_or(&[SILENT_BAND; BANDS])
    };
    let mut log_probs = Vec::with_capacity(spectrum.len());
    for first in (PADDING..PADDING + spectrum.len()).step_by(CHUNK) {
        let context = first.saturating_sub(reach)..(first + CHUNK + reach).min(spectrum.len() + 2 * PADDING);
        let around = |frame: usize| (0..STEM_TAPS).flat_map(move |tap| padded((frame + tap).saturating_sub(1)));
        let scores = NETWORK.run(&context.clone().step_by(STRIDE).flat_map(around).copied().collect::<Vec<_>>());
        let wanted =
            scores.as_chunks().0.iter().skip(first - context.start).take(CHUNK.min(spectrum.len() - log_probs.len()));
        log_probs.extend(wanted.map(log_softmax));
    }
    log_probs
}

fn log_softmax(scores: &LogProbs) -> LogProbs {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let total = best + scores.iter().map(|score| (score - best).portable_exp()).sum::<f32>().portable_ln();
    scores.map(|score| score - total)
}

impl Network {
    fn read(bytes: &mut &[u8]) -> Self {
        let stem = Layer::read(bytes);
        let count = read_bytes(bytes, 1)[0];
        let block = |_| Block {
            dilation: read_bytes(bytes, 1)[0].into(),
            taps: read_floats(bytes, TAPS * stem.biases.len()),
            widen: Layer::read(bytes),
            narrow: Layer::read(bytes),
        };
        Self { blocks: (0..count).map(block).collect(), head: Layer::read(bytes), stem }
    }

    /// Returns each frame's score for each phone. The input is what the stem sees at each step, end to end.
    fn run(&self, input: &[f32]) -> Vec<f32> {
        let mut steps = self.stem.apply(input);
        let width = self.stem.biases.len();
        for block in &self.blocks {
            let mut wide = block.widen.apply(&normalised(block.filter(&steps, width), width));
            for value in &mut wide {
                *value = value.max(0.0);
            }
            block.narrow.add(&wide, &mut steps);
        }
        self.head.apply(&normalised(steps, width))
    }
}

impl Block {
    fn filter(&self, steps: &[f32], width: usize) -> Vec<f32> {
        let mut filtered = vec![0.0; steps.len()];
        for (step, sums) in filtered.chunks_exact_mut(width).enumerate() {
            for (tap, weights) in self.taps.chunks_exact(width).enumerate() {
                let source = (step + tap * self.dilation).checked_sub(TAPS / 2 * self.dilation);
                let Some(source) = source.and_then(|source| steps.get(source * width..)) else { continue };
                for (sum, (weight, value)) in sums.iter_mut().zip(weights.iter().zip(source)) {
                    *sum += weight * value;
                }
            }
        }
        filtered
    }
}

/// Scales each step to a root mean square of 1.
fn normalised(mut steps: Vec<f32>, width: usize) -> Vec<f32> {
    for step in steps.chunks_exact_mut(width) {
        let scale = (step.iter().map(|value| value * value).sum::<f32>() / width as f32 + 1e-5).sqrt().recip();
        for value in step {
            *value *= scale;
        }
    }
    steps
}

impl Layer {
    fn read(bytes: &mut &[u8]) -> Self {
        let [inputs, outputs] =
            [(); 2].map(|()| read_bytes(bytes, 2).iter().rfold(0, |size, byte| size << 8 | usize::from(*byte)));
        let (biases, scales) = (read_floats(bytes, outputs), read_floats(bytes, outputs));
        let levels = read_bytes(bytes, inputs * outputs).iter().zip(scales.iter().cycle());
        Self { inputs, biases, weights: levels.map(|(level, scale)| f32::from(*level as i8) * scale).collect() }
    }

    fn apply(&self, input: &[f32]) -> Vec<f32> {
        let mut output = vec![0.0; input.len() / self.inputs * self.biases.len()];
        self.add(input, &mut output);
        output
    }

    /// Adds the layer's result for each step of `input` to `output`.
    #[allow(unsafe_code)]
    fn add(&self, input: &[f32], output: &mut [f32]) {
        let (rows, inputs, outputs) = (input.len() / self.inputs, self.inputs, self.biases.len());
        assert!(output.len() == rows * outputs && self.weights.len() == inputs * outputs);
        for row in output.chunks_exact_mut(outputs) {
            for (value, bias) in row.iter_mut().zip(&self.biases) {
                *value += bias;
            }
        }
        let (a, b, c) = (input.as_ptr(), self.weights.as_ptr(), output.as_mut_ptr());
        let (narrow, wide) = (inputs as isize, outputs as isize);
        // SAFETY: all three are dense by rows, at the sizes checked above, and `output` is borrowed alone.
        unsafe { matrixmultiply::sgemm(rows, inputs, outputs, 1.0, a, narrow, 1, b, wide, 1, 1.0, c, wide, 1) }
    }
}

fn read_bytes<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let taken;
    (taken, *bytes) = bytes.split_at(count);
    taken
}

fn read_floats(bytes: &mut &[u8], count: usize) -> Vec<f32> {
    read_bytes(bytes, 4 * count).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
