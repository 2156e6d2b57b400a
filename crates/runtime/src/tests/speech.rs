//! Amplitude lip sync on a bundled recording, which the core can't decode by itself.

use crate::import::sound::decode;
use moonrig_core::speech::{Sound, SoundBuilder};

fn build(rate: u32, channels: usize, samples: impl IntoIterator<Item = f32>) -> Sound {
    let mut sound = SoundBuilder::new(rate, channels).unwrap();
    sound.extend(&samples.into_iter().collect::<Vec<_>>()).unwrap();
    sound.finish().unwrap()
}

pub(super) fn peppers() -> Sound {
    decode(include_bytes!("../../../../assets/peppers.ogg").to_vec()).unwrap()
}

/// Altered copies of a line, each with its name and how far its amplitude may differ on average.
pub(super) fn copies_of(line: &Sound) -> [(&str, f32, Sound); 7] {
    let rate = line.rate() as u32;
    let samples = || (0..(line.duration() * line.rate()) as i64).map(|index| line.frame(index)[0]);
    let at_rate = |new: u32| {
        let frames =
            (0..(line.duration() * f64::from(new)) as i64).map(|index| index * i64::from(rate) / i64::from(new));
        build(new, 1, frames.map(|index| (-1..=1).map(|near| line.frame(index + near)[0] / 3.0).sum()))
    };
    let mut random = fastrand::Rng::with_seed(2);
    [
        ("quiet", 0.003, build(rate, 1, samples().map(|sample| sample * 0.003))),
        ("clipped", 0.03, build(rate, 1, samples().map(|sample| (sample * 3.0).clamp(-1.0, 1.0)))),
        ("noisy", 0.03, build(rate, 1, samples().map(|sample| sample + 0.03 * (random.f32() - 0.5)))),
        ("opposed", 0.003, build(rate, 2, samples().flat_map(|sample| [sample, -sample]))),
        ("centre", 0.003, build(rate, 6, samples().flat_map(|sample| [0.0, 0.0, sample, 0.0, 0.0, 0.0]))),
        ("8 kHz", 0.02, at_rate(8000)),
        ("96 kHz", 0.02, at_rate(96_000)),
    ]
}

fn curve(sound: &Sound) -> Vec<f32> {
    (0..(sound.duration() * 100.0) as u32).map(|frame| sound.amplitude((f64::from(frame) + 0.5) / 100.0)).collect()
}

#[test]
fn copies_of_a_line_move_the_mouth_alike() {
    let line = peppers();
    let original = curve(&line);
    assert!(original.iter().any(|open| *open > 0.9));
    for (name, allowed, copy) in copies_of(&line) {
        let difference: f32 = curve(&copy).iter().zip(&original).map(|(a, b)| (a - b).abs()).sum();
        assert!(difference / (original.len() as f32) < allowed, "{name}: {}", difference / original.len() as f32);
    }
}
