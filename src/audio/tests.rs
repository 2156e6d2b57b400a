//! The mixer against a mock display and a mock device, on a simulated clock. Only the output is examined.

use super::mixer::{DisplayState, Mixer};
use moonrig_core::speech::{Sound, SoundBuilder, Voice};
use std::f64::consts::TAU;
use std::sync::Arc;

const RATE: u32 = 4000;
const BLOCK: usize = 80;
const LATENCY: f64 = 0.06;

fn sound(rate: u32, seconds: f64, wave: impl Fn(f64) -> f64) -> Arc<Sound> {
    let times = (0..(seconds * f64::from(rate)) as u32).map(|index| f64::from(index) / f64::from(rate));
    let mut sound = SoundBuilder::new(rate, 1).unwrap();
    sound.extend(&times.map(|time| wave(time) as f32).collect::<Vec<_>>()).unwrap();
    Arc::new(sound.finish().unwrap())
}

fn tone(seconds: f64) -> Arc<Sound> {
    sound(3000, seconds, |time| 0.5 * (TAU * 100.0 * time).sin())
}

/// A display at an uneven 10 to 20 frames a second, and a device that records what it plays.
struct Stage {
    voices: Vec<Voice>,
    display: DisplayState,
    mixer: Mixer,
    now: f64,
    /// The device's true rate over its stated one.
    clock_ratio: f64,
    /// The most by which a frame's call comes after the moment its positions held.
    jitter: f64,
    random: fastrand::Rng,
    heard: Vec<f32>,
    /// The time at which the first voice passed each whole second.
    cues: Vec<(f64, f64)>,
}

impl Stage {
    fn playing(sound: Arc<Sound>) -> Self {
        Self {
            voices: vec![Voice::new(1, sound)],
            display: DisplayState::default(),
            mixer: Mixer::new(RATE),
            now: 0.0,
            clock_ratio: 1.0,
            jitter: 0.0,
            random: fastrand::Rng::with_seed(25),
            heard: Vec::new(),
            cues: Vec::new(),
        }
    }

    fn run(&mut self, seconds: f64, speed: f64) {
        let end = self.now + seconds;
        while self.now < end {
            let frame_time = (0.05 + 0.05 * self.random.f64()).min(end - self.now + 1e-9);
            self.display.show(&self.voices, speed, self.now + self.jitter * self.random.f64());
            if let Some(&Voice { position, .. }) = self.voices.first()
                && position.floor() < (position + frame_time * speed).floor()
            {
                let second = position.floor() + 1.0;
                self.cues.push((second, self.now + (second - position) / speed));
            }
            for voice in &mut self.voices {
                voice.position += frame_time * speed;
            }
            self.stall(frame_time);
        }
    }

    fn stall(&mut self, seconds: f64) {
        self.now += seconds;
        while self.mixed_at(self.heard.len()) < self.now {
            let mut block = [[0.0; 2]; BLOCK];
            self.mixer.mix(&self.display, self.mixed_at(self.heard.len()), LATENCY, &mut block);
            self.heard.extend(block.map(|[left, _]| left));
        }
    }

    fn mixed_at(&self, frame: usize) -> f64 {
        frame as f64 / f64::from(RATE) / self.clock_ratio
    }

    /// What is heard between two times.
    fn between(&self, from: f64, to: f64) -> &[f32] {
        let frame =
            |time: f64| (((time - LATENCY) * f64::from(RATE) * self.clock_ratio) as usize).min(self.heard.len());
        &self.heard[frame(from)..frame(to)]
    }
}

fn peak(samples: &[f32]) -> f32 {
    assert!(!samples.is_empty());
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// The height of the click at a second, which tells it from the others.
fn height(second: f64) -> f64 {
    0.2 + second / 100.0
}

#[test]
fn each_click_is_heard_within_20_ms_of_its_cue_through_a_stall_a_pause_a_seek_and_half_speed() {
    let clicks = sound(3000, 60.5, |time| height(time.round()) * (-((time - time.round()) / 0.005).powi(2)).exp());
    for clock_ratio in [0.998, 1.002] {
        let mut stage = Stage { clock_ratio, jitter: 0.005, ..Stage::playing(clicks.clone()) };
        stage.run(20.4, 1.0);
        stage.stall(0.5);
        stage.run(10.0, 1.0);
        stage.run(3.0, 0.0);
        stage.run(10.0, 1.0);
        stage.voices[0].position = 50.7;
        stage.run(9.2, 0.5);
        stage.run(2.5, 2.0);
        assert_eq!(stage.cues.len(), 50);
        for &(second, time) in &stage.cues {
            // At double speed, 20 ms of the source pass in 10 ms.
            let reach = if second > 55.0 { 0.01 } else { 0.02 };
            let found = f64::from(peak(stage.between(time - reach, time + reach)));
            assert!((found - height(second)).abs() < 0.004, "click {second} has height {found} at {clock_ratio}");
        }
        let rises = stage.heard.windows(2).filter(|pair| pair[0] < 0.1 && pair[1] >= 0.1).count();
        assert_eq!(rises, 51, "the click at 0 and one for each cue");
    }
}

#[test]
fn drift_and_uneven_frames_cause_no_jump_and_no_warble() {
    let mut stage = Stage { clock_ratio: 1.001, jitter: 0.02, ..Stage::playing(tone(31.0)) };
    stage.run(30.0, 1.0);
    let heard = stage.between(1.0, 30.0);
    let rising = heard.windows(2).enumerate().filter(|(_, pair)| pair[0] < 0.0 && pair[1] >= 0.0);
    let crossings: Vec<f64> = rising.map(|(at, pair)| at as f64 + f64::from(pair[0] / (pair[0] - pair[1]))).collect();
    let pitches: Vec<f64> = crossings.windows(2).map(|pair| f64::from(RATE) / (pair[1] - pair[0]) / 100.0).collect();
    assert!(pitches.len() > 2800);
    assert!(pitches.iter().all(|pitch| (pitch - 1.0).abs() < 0.005));
    assert!(pitches.windows(11).all(|tenth| (tenth[10] - tenth[0]).abs() < 0.0015));
}

#[test]
fn no_change_clicks() {
    let mut stage = Stage::playing(tone(20.0));
    let changes: [fn(&mut Stage); 8] = [
        |stage| stage.voices[0].position += 3.333,
        |stage| stage.voices[0].position -= 0.035,
        |stage| stage.voices[0].volume = 0.1,
        |stage| stage.voices[0].volume = 1.0,
        |stage| stage.voices[0].sound = sound(2000, 20.0, |time| 0.5 * (TAU * 70.0 * time).cos()),
        |stage| stage.stall(0.6),
        |stage| stage.run(0.3, 0.0),
        |stage| stage.run(0.3, 0.1),
    ];
    for change in changes {
        stage.run(0.713, 1.0);
        assert!(peak(stage.between(stage.now - 0.05, stage.now)) > 0.045);
        change(&mut stage);
    }
    stage.voices.clear();
    stage.run(0.3, 1.0);
    let steps: Vec<f32> = stage.heard.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!(peak(&steps) < 0.1, "the tone's own steepest step is 0.079, but one is {}", peak(&steps));
}

#[test]
fn a_pause_a_stall_and_a_vanished_voice_go_quiet() {
    let silence_after = |stop: fn(&mut Stage), delay: f64| {
        let mut stage = Stage::playing(tone(5.0));
        stage.run(1.0, 1.0);
        stop(&mut stage);
        assert!(peak(stage.between(0.9, 1.0)) > 0.45);
        assert_eq!(peak(stage.between(1.0 + LATENCY + delay, 2.0)), 0.0);
    };
    silence_after(|stage| stage.run(1.0, 0.0), 0.03);
    silence_after(|stage| stage.stall(1.0), 0.27);
    let vanish = |stage: &mut Stage| {
        stage.voices.clear();
        stage.run(1.0, 1.0);
    };
    silence_after(vanish, 0.03);
}

#[test]
fn a_sound_shorter_than_the_latency_is_heard_whole() {
    let mut stage = Stage::playing(tone(0.05));
    stage.voices[0].position = 0.03;
    stage.run(0.02, 1.0);
    stage.voices.clear();
    stage.run(0.5, 1.0);
    let seconds = stage.heard.iter().map(|sample| sample * sample).sum::<f32>() / 0.125 / RATE as f32;
    assert!((seconds - 0.05).abs() < 0.001, "{seconds}");
}

#[test]
fn resampling_keeps_what_the_output_can_carry_and_removes_the_rest() {
    let level = |rate, hertz: f64| {
        let mut stage = Stage::playing(sound(rate, 1.0, |time| 0.5 * (TAU * hertz * time).sin()));
        stage.run(0.8, 1.0);
        peak(stage.between(0.4, 0.8))
    };
    assert!((level(2205, 610.0) - 0.5).abs() < 0.005);
    assert!((level(11_025, 1210.0) - 0.5).abs() < 0.005);
    assert!(level(11_025, 3100.0) < 0.001);
}

#[test]
fn a_crowd_and_absurd_values_stay_within_full_scale() {
    let mut stage = Stage::playing(tone(1.0));
    let voice = stage.voices.remove(0);
    let odd = [(f64::NAN, 1.0), (1e300, 1.0), (-1e300, 1.0), (0.0, f32::NAN), (0.0, f32::MAX), (0.0, -1.0)];
    let values = odd.into_iter().chain([(0.0, 1.0); 50]).zip(0..);
    stage.voices.extend(values.map(|((position, volume), id)| Voice { id, position, volume, ..voice.clone() }));
    for speed in [1.0, f64::INFINITY, f64::NAN, -1.0] {
        stage.run(0.3, speed);
    }
    assert!(stage.heard.iter().all(|sample| sample.abs() <= 1.0));
    assert!(peak(&stage.heard) > 0.9);
}
