//! Samples a scene's frames at any rising times, interpolating between its ticks.

use crate::view::Frame;
use moonrig_core::error::Result;
use moonrig_core::scene::{RATES, Scene};
use moonrig_runtime::recording::{Recording, Replay};
use moonrig_runtime::sim::{Sim, first_error};

/// A scene that replays a recording, and gives its frame at any time that is asked for.
pub struct FrameSampler {
    pub sim: Sim,
    pub replay: Replay,
    make_frame: Box<dyn Fn(&Scene) -> Frame>,
    /// The frame at time 0.
    opening: Frame,
    /// The frame one tick before the simulation's, to interpolate from.
    earlier: Option<Frame>,
}

impl FrameSampler {
    /// Loads the script of `template` anew. `prepare` may change the scene before its first tick.
    pub fn new(
        template: &Sim,
        recording: &Recording,
        prepare: impl Fn(&Sim) -> Result<()>,
        make_frame: impl Fn(&Scene) -> Frame + 'static,
    ) -> Result<Self> {
        let load = |rate: f64| template.reopened_at(rate).and_then(|sim| prepare(&sim).map(|()| sim));
        // Before a tick no task or modifier has run, and a first frame without them would pop. So a copy of the scene
        // takes one tick that is as short as can be.
        let sim = load(recording.rate)?;
        let mut instant = load(*RATES.end())?;
        instant.step(&recording.inputs_at(0));
        let has_failed = first_error(&instant.take_messages()).is_some();
        let mut opening = make_frame(&(if has_failed { &sim } else { &instant }).scene());
        opening.time = 0.0;
        Ok(Self {
            sim,
            replay: Replay::new(recording.clone()),
            make_frame: Box::new(make_frame),
            opening,
            earlier: None,
        })
    }

    /// Runs the scene to `time` and returns that frame. `time` is in scene seconds, and no earlier than the last.
    /// `after_tick` is called for each tick on the way.
    pub fn frame_at(&mut self, time: f64, mut after_tick: impl FnMut(&mut Sim) -> Result<()>) -> Result<Frame> {
        let exact_tick = time * self.sim.scene().rate;
        let tick = (exact_tick - 1e-6).ceil().max(0.0);
        while self.sim.scene().tick < tick as u64 {
            let is_last = self.sim.scene().tick + 1 == tick as u64;
            self.earlier = is_last.then(|| self.current());
            self.replay.step(&mut self.sim)?;
            after_tick(&mut self.sim)?;
        }
        let now = self.current();
        let early = tick - exact_tick;
        Ok(match &self.earlier {
            Some(earlier) if early > 1e-6 => now.since(earlier, 1.0 - early),
            _ => now,
        })
    }

    fn current(&self) -> Frame {
        let scene = self.sim.scene();
        if scene.tick == 0 { self.opening.clone() } else { (self.make_frame)(&scene) }
    }
}
