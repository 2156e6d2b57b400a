//! Bends a one-shot's root motion so that it ends on a given place and yaw.
//!
//! The miss is made up in step with the clip's own travel, so feet that the clip plants stay planted.

use super::playhead::Playhead;
use super::{Graph, Mode};
use crate::expr::Formula;
use crate::rig::RootDelta;
use glam::{DVec3, Vec3, Vec3Swizzles};

/// Pieces in which the path that is left is measured.
const PIECES: usize = 16;
/// Metres a second that a clip counts as moving at the least, so that one with no travel is warped evenly over time.
const CREEP: f64 = 1e-4;

#[derive(Clone, Debug)]
pub struct MotionWarp {
    position: Option<DVec3>,
    /// Degrees.
    yaw: Option<f64>,
    /// Seconds into the clip, in place of its end.
    by: Option<f64>,
    /// The share of the miss that is made up.
    pub weight: Formula,
    /// The metres and degrees that it has added so far.
    added: (DVec3, f64),
    /// The playback that it bends and that one's last weight, once it has run a tick.
    playback: Option<(u64, f32)>,
}

impl MotionWarp {
    pub fn new(position: Option<DVec3>, yaw: Option<f64>, by: Option<f64>, weight: Formula) -> Self {
        Self { position, yaw, by, weight, added: Default::default(), playback: None }
    }

    /// The mark, the way to it from where the character is, and the way that it will face.
    pub fn draw(&self, from: DVec3, lines: &mut Vec<[Vec3; 2]>) {
        let mark = self.position.unwrap_or(from).as_vec3();
        lines.extend([[from.as_vec3(), mark], [mark, mark]]);
        let facing = self.yaw.map(|yaw| (yaw.to_radians() as f32).sin_cos());
        lines.extend(facing.map(|(x, z)| [mark, mark + Vec3::new(x, 0.0, z) * 0.3]));
    }

    /// Follows a tick's travel, and returns what is left to do. `heading` is in radians from model space to the world,
    /// and `scale` is the metres in one of the model's units.
    pub fn steer(
        mut self: Box<Self>,
        graph: &mut Graph,
        position: &mut DVec3,
        yaw: &mut f64,
        heading: f64,
        scale: f64,
        strength: f64,
    ) -> Option<Box<Self>> {
        let Some((playhead, weight)) = self.playhead(graph) else {
            if self.playback.is_none() {
                graph.log.warnings.push("there is nothing to warp; first play a clip with loop = false".into());
            }
            return None;
        };
        let (share, left) = self.progress(playhead, scale);
        let miss = self.yaw.map_or(0.0, |wanted| wanted - *yaw - left.yaw.to_degrees());
        let turn = (((miss + 180.0).rem_euclid(360.0) - 180.0 + self.added.1) * strength - self.added.1) * share;
        *yaw += turn;
        let ahead = RootDelta::turn(left.offset, heading + turn.to_radians()) * scale;
        let miss =
            self.position.map_or(DVec3::ZERO, |wanted| wanted - *position - ahead.extend(left.rise * scale).xzy());
        let shift = ((miss + self.added.0) * strength - self.added.0) * share;
        *position += shift;
        (self.added, self.playback) = ((self.added.0 + shift, self.added.1 + turn), Some((playhead.id, weight)));
        (share < 1.0).then_some(self)
    }

    /// At first the newest one-shot, and then that one until it starts to fade out.
    fn playhead<'a>(&self, graph: &'a Graph) -> Option<(&'a Playhead, f32)> {
        let mut found: Option<(&Playhead, f32)> = None;
        for layer in graph.layers.iter().filter(|layer| layer.def.root_motion) {
            layer.visit(&mut |playhead, weight| {
                let arrives = playhead.finished && playhead.time != playhead.previous;
                let is_meant = match self.playback {
                    Some((id, last_weight)) => playhead.id == id && (weight >= last_weight || arrives),
                    None => playhead.def.axis.mode == Mode::Once && (!playhead.finished || arrives),
                };
                if is_meant && found.is_none_or(|(other, _)| other.id < playhead.id) {
                    found = Some((playhead, weight));
                }
            });
        }
        found
    }

    /// The last tick's share of the path that was left before it, and the travel that is left now.
    fn progress(&self, playhead: &Playhead, scale: f64) -> (f64, RootDelta) {
        let (clip, axis) = (&playhead.def, playhead.def.axis);
        let (before, now) = (axis.wrap(playhead.previous), axis.wrap(playhead.time));
        let natural = if now < before { 0.0 } else { axis.period() };
        let end = self.by.map_or(natural, |by| axis.playhead_time(by).clamp(0.0, axis.period()));
        if playhead.finished || (end - now) * (now - before) < 0.0 || now == end {
            return (1.0, RootDelta::NONE);
        }
        let measure = |from: f64, to: f64| {
            let stride = clip.stride(from, to);
            stride.offset.extend(stride.rise).length() * scale + stride.yaw.abs() + CREEP * (to - from).abs()
        };
        let at = |piece: usize| now + (end - now) * piece as f64 / PIECES as f64;
        let left: f64 = (0..PIECES).map(|piece| measure(at(piece), at(piece + 1))).sum();
        let done = measure(before, now);
        (done / (done + left).max(f64::MIN_POSITIVE), clip.stride(now, end))
    }
}
