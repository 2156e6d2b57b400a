//! What it costs to draw a scene's frames, for `moonrig bench --draw`.

use super::camera::FilmCamera;
use super::{Args, load_shaders};
use crate::render::{Gpu, PICTURE_FORMAT, Renderer};
use crate::view::Frame;
use moonrig_core::error::Result;
use moonrig_core::math::quantile;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use serde::Serialize;
use std::path::Path;
use std::time::Instant;

/// The most frames that are timed, one for each tick.
const MAX_FRAMES: u64 = 120;

/// The cost of the median frame, so that building pipelines and uploading models do not count.
#[derive(Serialize)]
pub struct DrawingCost {
    adapter: String,
    size: [u32; 2],
    /// Milliseconds to gather the poses, cull them and submit the commands.
    submit_ms: f32,
    /// Milliseconds from then until the device is done.
    device_ms: f32,
    /// The draw calls of the last frame, shadows included.
    draws: usize,
}

impl DrawingCost {
    /// Draws a frame after each of a fresh scene's first `ticks`, with the camera that `moonrig render` would take.
    pub fn of(mut sim: Sim, script: &Path, recording: &Recording, ticks: u64, size: [u32; 2]) -> Result<Self> {
        let (gpu, mut renderer) = Gpu::headless(|gpu| Ok((gpu.clone(), Renderer::new(&gpu, PICTURE_FORMAT)?)))?;
        load_shaders(script, &mut renderer)?;
        let target = renderer.picture_target(size)?;
        let args = Args { size: Some(size), ..Args::default() };
        sim.step(&recording.inputs_at(0));
        let mut film_camera = FilmCamera::new(&args, &sim.scene(), &[Frame::of(&sim.scene())])?;
        let (mut submitting, mut waiting) = (Vec::new(), Vec::new());
        for tick in 1..=ticks.min(MAX_FRAMES) {
            sim.step(&recording.inputs_at(tick));
            let began = Instant::now();
            let frame = Frame::of(&sim.scene());
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            renderer.draw(&mut encoder, &target, size, &frame, &film_camera.camera(&frame))?;
            gpu.queue.submit([encoder.finish()]);
            let submitted = began.elapsed();
            gpu.finish()?;
            submitting.push(submitted.as_micros() as f32 / 1000.0);
            waiting.push((began.elapsed() - submitted).as_micros() as f32 / 1000.0);
        }
        let [submit_ms, device_ms] = [submitting, waiting].map(|times| quantile(times, 0.5));
        Ok(Self { adapter: gpu.adapter.get_info().name, size, submit_ms, device_ms, draws: renderer.counts.draws })
    }
}

impl std::fmt::Display for DrawingCost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { adapter, size: [width, height], submit_ms, device_ms, draws } = self;
        write!(
            f,
            "A frame of {width}x{height} on {adapter}: {submit_ms:.2} ms to submit {draws} draws, and {device_ms:.2} ms on the device"
        )
    }
}
