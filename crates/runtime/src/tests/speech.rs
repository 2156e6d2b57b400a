//! Mouth curves of made-up sounds, of the bundled lines, and of real speech with labelled phones.

use std::f32::consts::TAU;
use std::sync::Arc;

use crate::import::sound::decode;
use moonrig_core::speech::{MouthSettings, Sound, SoundBuilder};

const RATE: u32 = 16_000;

pub(super) fn build(rate: u32, channels: usize, samples: impl IntoIterator<Item = f32>) -> Sound {
    let mut sound = SoundBuilder::new(rate, channels).unwrap();
    sound.extend(&samples.into_iter().collect::<Vec<_>>()).unwrap();
    sound.finish().unwrap()
}

fn wave(seconds: f32, sample: impl FnMut(f32) -> f32) -> Sound {
    build(RATE, 1, (0..(seconds * RATE as f32) as u32).map(|index| index as f32 / RATE as f32).map(sample))
}

fn sine(hertz: f32, time: f32) -> f32 {
    (TAU * hertz * time).sin()
}

/// A vowel from 0.5 s to the end, at 1 s.
fn burst() -> Sound {
    wave(1.0, |time| if time < 0.5 { 0.0 } else { 0.1 * sine(1000.0, time) })
}

fn curve(sound: &Sound) -> Vec<f32> {
    (0..(sound.duration() * 100.0) as u32).map(|frame| sound.amplitude((f64::from(frame) + 0.5) / 100.0)).collect()
}

fn widest(curve: &[f32]) -> f32 {
    curve.iter().copied().fold(0.0, f32::max)
}

#[test]
fn silence_an_offset_and_faint_noise_leave_the_mouth_shut() {
    let mut random = fastrand::Rng::with_seed(1);
    assert_eq!(widest(&curve(&wave(2.0, |_| 0.0))), 0.0);
    assert_eq!(widest(&curve(&wave(2.0, |_| 0.05))), 0.0);
    assert_eq!(widest(&curve(&wave(5.0, |_| 0.02 * (random.f32() - 0.5)))), 0.0);
    assert_eq!(widest(&curve(&wave(3.0, |time| if time < 1.0 { 0.0 } else { 0.002 * (random.f32() - 0.5) }))), 0.0);
}

#[test]
fn a_held_note_of_any_pitch_opens_the_mouth() {
    for hertz in [110.0, 220.0, 440.0, 1000.0, 3000.0] {
        let held = wave(1.0, |time| 0.3 * sine(hertz, time));
        assert!(held.amplitude(0.5) > 0.9, "{hertz} Hz: {}", held.amplitude(0.5));
        let beeps = wave(2.0, |time| if time % 0.5 < 0.25 { 0.0 } else { 0.3 * sine(hertz, time) });
        assert!(beeps.amplitude(0.87) > 0.5, "{hertz} Hz: {}", beeps.amplitude(0.87));
        assert!(beeps.amplitude(1.12) < 0.01, "{hertz} Hz: {}", beeps.amplitude(1.12));
    }
}

#[test]
fn a_click_opens_the_mouth_only_for_a_moment() {
    let clicks = wave(3.0, |time| if (0.5..0.505).contains(&time.fract()) { 0.5 * sine(1000.0, time) } else { 0.0 });
    assert!(clicks.amplitude(1.5) > 0.4, "{}", clicks.amplitude(1.5));
    assert_eq!([1.45, 1.7].map(|time| clicks.amplitude(time)), [0.0; 2]);
}

#[test]
fn hum_and_hiss_as_loud_as_a_vowel_leave_the_mouth_shut() {
    let sound = wave(2.5, |time| match (time * 2.0) as u32 {
        1 => 0.2 * (sine(250.0, time) + sine(750.0, time)),
        2 => 0.3 * sine(250.0, time) + 0.01 * sine(750.0, time),
        3 => 0.3 * sine(6000.0, time),
        _ => 0.0,
    });
    assert!(sound.amplitude(0.75) > 0.95);
    assert_eq!([1.25, 1.75].map(|time| sound.amplitude(time)), [0.0; 2]);
}

#[test]
fn attack_release_and_look_ahead_are_in_seconds() {
    let sound = burst();
    let settings = MouthSettings { attack: 0.1, release: 0.2, look_ahead: 0.0, gain: None };
    let (mouth, early) = (sound.mouth(&settings), sound.mouth(&MouthSettings { look_ahead: 0.25, ..settings }));
    assert_eq!(mouth.at(0.48), 0.0);
    assert!((mouth.at(0.6) - 0.63).abs() < 0.03, "{}", mouth.at(0.6));
    assert!((mouth.at(1.2) - 0.37).abs() < 0.02, "{}", mouth.at(1.2));
    assert!((early.at(0.35) - mouth.at(0.6)).abs() < 1e-6);
    assert!(mouth.at(mouth.duration() - 0.01) > 0.0 && mouth.at(mouth.duration() - 0.01) < 0.002);
    assert_eq!([mouth.duration(), -1.0, f64::NAN, f64::INFINITY].map(|time| mouth.at(time)), [0.0; 4]);
    assert_eq!([-0.001, 1.0].map(|time| sound.amplitude(time)), [0.0; 2]);
}

#[test]
fn a_fixed_gain_keeps_a_quiet_sound_small() {
    let sound = burst();
    let at = |gain| sound.mouth(&MouthSettings { gain: Some(gain), ..Default::default() }).at(0.8);
    assert_eq!(at(0.0), 0.0);
    assert!((0.2..0.4).contains(&at(0.25)), "{}", at(0.25));
    assert!(at(1.5) > 0.99);
}

#[test]
fn curves_are_cached_and_any_setting_gives_a_sound_one() {
    let sound = burst();
    let slow = MouthSettings { release: 0.3, ..Default::default() };
    assert!(Arc::ptr_eq(&sound.mouth(&slow), &sound.mouth(&slow)));
    for odd in [0.0, -1.0, f32::NAN, f32::INFINITY, f32::MIN_POSITIVE] {
        let all = MouthSettings { attack: odd, release: odd, look_ahead: odd, gain: None };
        for settings in [all, MouthSettings { gain: Some(odd), ..slow }] {
            let mouth = sound.mouth(&settings);
            assert!(mouth.duration() < 100.0);
            assert!((0..300).all(|frame| (0.0..=1.0).contains(&mouth.at(f64::from(frame) / 100.0))), "{settings:?}");
        }
    }
}

pub(super) fn peppers() -> Sound {
    decode(include_bytes!("../../../../assets/peppers.ogg").to_vec()).unwrap()
}

/// Each with how far its amplitude may differ on average.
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

#[test]
fn copies_of_a_line_move_the_mouth_alike() {
    let line = peppers();
    let original = curve(&line);
    assert!(widest(&original) > 0.9);
    for (name, allowed, copy) in copies_of(&line) {
        let difference: f32 = curve(&copy).iter().zip(&original).map(|(a, b)| (a - b).abs()).sum();
        assert!(difference / (original.len() as f32) < allowed, "{name}: {}", difference / original.len() as f32);
    }
}
