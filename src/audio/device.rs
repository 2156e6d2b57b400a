//! The system's default output, fed by a mixer. It uses rodio's device layer directly,
//! because rodio's own sink drops the timestamps that give the latency.

use super::mixer::{DisplayState, Mixer};
use crate::system_library::SystemLibrary;
use rodio::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use rodio::cpal::{self, BufferSize, ErrorKind, FromSample, SampleFormat, SizedSample, StreamConfig};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Seconds of sound asked for at a time. Latency is made up for, so this only needs to keep a pause prompt,
/// and less would run dry on a busy machine.
const BUFFER: f64 = 0.02;
/// Frames mixed at a time, however many the device asks for.
const BLOCK: usize = 1024;

/// What the display's thread shares with the device's.
pub struct Shared {
    pub display: Mutex<DisplayState>,
    pub epoch: Instant,
}

/// Starts playing. `on_failure` is called when the stream can no longer play.
pub fn start(
    shared: &Arc<Shared>,
    on_failure: impl Fn() + Clone + Send + 'static,
) -> Result<cpal::Stream, cpal::Error> {
    if !SystemLibrary::Sound.is_present() {
        return Err(ErrorKind::DeviceNotAvailable.into());
    }
    silence_alsa();
    let device = cpal::default_host().default_output_device().ok_or(ErrorKind::DeviceNotAvailable)?;
    let default = device.default_output_config()?;
    let build = match default.sample_format() {
        SampleFormat::U8 => build::<u8>,
        SampleFormat::U16 => build::<u16>,
        SampleFormat::I16 => build::<i16>,
        SampleFormat::I24 => build::<cpal::I24>,
        SampleFormat::I32 => build::<i32>,
        SampleFormat::F64 => build::<f64>,
        _ => build::<f32>,
    };
    let small = BufferSize::Fixed((f64::from(default.sample_rate()) * BUFFER) as u32);
    let stream =
        build(&device, StreamConfig { buffer_size: small, ..default.config() }, shared, Box::new(on_failure.clone()))
            .or_else(|_| build(&device, default.config(), shared, Box::new(on_failure)))?;
    stream.play()?;
    Ok(stream)
}

fn build<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    shared: &Arc<Shared>,
    on_failure: Box<dyn Fn() + Send>,
) -> Result<cpal::Stream, cpal::Error> {
    let mut feed = Feed::new(shared.clone(), &config);
    let on_data = move |output: &mut [T], info: &cpal::OutputCallbackInfo| {
        let times = info.timestamp();
        feed.fill(output, times.playback.saturating_duration_since(times.callback));
    };
    let on_error = move |error: cpal::Error| {
        if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
            on_failure();
        }
    };
    device.build_output_stream(config, on_data, on_error, None)
}

/// What runs on the device's thread.
struct Feed {
    shared: Arc<Shared>,
    display: DisplayState,
    mixer: Mixer,
    block: Vec<[f32; 2]>,
    channels: usize,
    rate: f64,
    is_alsa_silenced: bool,
}

impl Feed {
    fn new(shared: Arc<Shared>, config: &StreamConfig) -> Self {
        Self {
            shared,
            display: DisplayState::default(),
            mixer: Mixer::new(config.sample_rate),
            block: vec![[0.0; 2]; BLOCK],
            channels: config.channels.into(),
            rate: config.sample_rate.into(),
            is_alsa_silenced: false,
        }
    }

    fn fill<T: SizedSample + FromSample<f32>>(&mut self, output: &mut [T], latency: Duration) {
        let now = self.shared.epoch.elapsed().as_secs_f64();
        if !std::mem::replace(&mut self.is_alsa_silenced, true) {
            silence_alsa();
        }
        // If the display is writing its state just now, the last one serves as well.
        if let Ok(latest) = self.shared.display.try_lock() {
            self.display.copy_from(&latest);
        }
        for (index, part) in output.chunks_mut(BLOCK * self.channels).enumerate() {
            let block = &mut self.block[..part.len() / self.channels];
            self.mixer.mix(&self.display, now, latency.as_secs_f64() + (index * BLOCK) as f64 / self.rate, block);
            for (frame, &mut [left, right]) in part.chunks_exact_mut(self.channels).zip(block) {
                let front = if frame.len() == 1 { [0.5 * (left + right); 2] } else { [left, right] };
                for (channel, sample) in frame.iter_mut().enumerate() {
                    *sample = T::from_sample(front.get(channel).copied().unwrap_or(0.0));
                }
            }
        }
    }
}

/// ALSA prints its troubles to standard error, a screenful at a time. This stops that for the calling thread.
fn silence_alsa() {
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
}
