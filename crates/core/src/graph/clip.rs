//! A clip with the way it is played: the definition that playheads share.

use super::axis::{PlayRange, SLACK};
use super::cues::Cues;
use super::options::SourceClock;
use super::{ClipOptions, Mode, SpeedMatch};
use crate::error::{Result, bail};
use crate::expr::Formula;
use crate::rig::{Clip, Prepared, RootDelta, RootMotionTrack};
use glam::Vec2;
use std::sync::Arc;

#[derive(Debug)]
pub struct ClipMotion {
    pub name: Arc<str>,
    pub prepared: Arc<Prepared>,
    pub axis: PlayRange,
    pub speed: Formula,
    pub start: Option<Formula>,
    pub pace: Option<SpeedMatch>,
    pub travels: bool,
    /// Its travel rises or falls.
    pub climbs: bool,
    pub stepped: Option<f64>,
    pub cues: Cues,
    /// Along X and Z, in the model's units a playhead second.
    pub ground_velocity: Vec2,
}

impl ClipMotion {
    pub(super) fn new(name: Arc<str>, prepared: Arc<Prepared>, options: ClipOptions) -> Result<Self> {
        let clip = &prepared.clip;
        let clock = SourceClock { duration: clip.duration, fps: options.fps.unwrap_or(clip.source_rate) };
        let from = options.from.map_or(Ok(0.0), |moment| clock.seconds(moment, "from"))?;
        let to = options.to.map_or(Ok(clip.duration), |moment| clock.seconds(moment, "to"))?;
        if to < from {
            bail!("the range ends at {to:.3} s, before it starts at {from:.3} s; to play backwards use reverse = true");
        }
        let axis =
            PlayRange { from, to, mode: options.mode.unwrap_or(Mode::Loop), reverse: options.reverse == Some(true) };
        let motion = Self {
            name,
            axis,
            speed: options.speed.clone().unwrap_or(Formula::of(1.0)),
            start: options.start.clone(),
            pace: options.pace.clone().flatten(),
            travels: options.in_place != Some(true),
            climbs: options.in_place != Some(true)
                && prepared.travel.as_ref().is_some_and(RootMotionTrack::is_vertical),
            stepped: options.stepped,
            cues: Cues::place(&options, &prepared.gait.contacts, clock, axis)?,
            ground_velocity: ground_velocity(&prepared, &options),
            prepared,
        };
        if motion.pace.is_some() && motion.ground_velocity == Vec2::ZERO {
            bail!("match_speed needs a ground speed, and none was measured; give one, as in ground_speed = 1.4");
        }
        Ok(motion)
    }

    pub fn clip(&self) -> &Arc<Clip> {
        &self.prepared.clip
    }

    /// Seconds into the clip that a playhead time shows.
    #[inline]
    pub(super) fn shown_time(&self, playhead: f64) -> f64 {
        let within = self.axis.wrap(playhead);
        let held = |fps: f64| ((within + SLACK) * fps).floor() / fps;
        let at_end = self.axis.mode == Mode::Once && within >= self.axis.period();
        self.axis.clip_time(self.stepped.filter(|_| !at_end).map_or(within, held))
    }

    /// How far the clip takes its character between two playhead times, over any number of wraps.
    pub(super) fn stride(&self, from: f64, to: f64) -> RootDelta {
        let Some(travel) = self.prepared.travel.as_ref().filter(|_| self.travels) else { return RootDelta::NONE };
        let at = |within: f64| travel.at(self.axis.clip_time(within));
        let (lap_from, lap_to) = (self.axis.lap(from), self.axis.lap(to));
        let (from, to) = (at(self.axis.wrap(from)), at(self.axis.wrap(to)));
        if lap_from == lap_to {
            return from.inverse().then(to);
        }
        let cycle = at(self.axis.period()).then(at(0.0).inverse());
        from.inverse().then(cycle.repeated((lap_to - lap_from) as i64)).then(to)
    }
}

fn ground_velocity(prepared: &Prepared, options: &ClipOptions) -> Vec2 {
    let measured = prepared.gait.velocity;
    let velocity =
        options.ground_speed.map_or(measured, |speed| measured.normalize_or(prepared.forward) * speed as f32);
    if options.reverse == Some(true) { -velocity } else { velocity }
}
