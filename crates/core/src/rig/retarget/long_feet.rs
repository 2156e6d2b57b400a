//! Tips very long feet less than the source tips its own.
//!
//! A body rests on its lowest point. A cartoon's boot that points down in mid-swing would prop it up, and leave the planted
//! foot in the air. Lengths are in leg lengths.

use super::body::Body;
use super::source::Frame;
use crate::math::{Ease, twist_about};
use glam::{Quat, Vec3};

/// A foot is long if it is longer than this. A person's is about 0.3.
const LONG: f32 = 0.45;
/// It must also be this many times as long as the source's.
const LONGER: f32 = 1.5;
/// It may hang this much deeper than the source's.
const LEEWAY: f32 = 0.01;
/// A shin holds the body up once the downward part of its direction is this great.
const UPRIGHT_SHIN: f32 = 0.3;
/// The number of halvings that find how far a foot may be tipped.
const HALVINGS: usize = 12;

/// The legs of a target that has long feet, each as its bones from the thigh down. Any other target has none.
pub(super) struct LongFeet<'a> {
    body: &'a Body,
    legs: Vec<Vec<usize>>,
}

impl<'a> LongFeet<'a> {
    pub fn of(body: &'a Body, source: &Body) -> Self {
        let length = |body: &Body| body.soles.length() / body.leg;
        let legs = source.legs().and(body.legs()).filter(|_| length(body) > LONG.max(LONGER * length(source)));
        Self { body, legs: legs.map_or_else(Vec::new, Vec::from) }
    }

    /// Tips each long foot only so far that it hangs no deeper than the source has raised that ankle.
    pub fn level(&self, frame: &Frame, rotations: &mut [Quat], positions: &mut [Vec3]) {
        for (side, leg) in self.legs.iter().enumerate() {
            let (foot, ankle) = (&leg[2..], positions[leg[2]]);
            let allowed = self.body.soles.ankle_height() + (frame.feet[side].ankle.max(0.0) + LEEWAY) * self.body.leg;
            let posed: Vec<(Quat, Vec3)> = foot.iter().map(|&bone| (rotations[bone], positions[bone])).collect();
            let level = Quat::from_rotation_y(twist_about(posed[0].0, Vec3::Y));
            let mut depth_when_levelled = |share: f32| {
                let turn = posed[0].0.slerp(level, share) * posed[0].0.inverse();
                for (&bone, (rotation, position)) in foot.iter().zip(&posed) {
                    (rotations[bone], positions[bone]) =
                        (rotation.slerp(level, share), ankle + turn * (*position - ankle));
                }
                ankle.y - self.body.soles.lowest_on(|bone| foot.contains(&bone), positions, rotations)
            };
            let mut shares = [0.0, 1.0];
            for _ in 0..HALVINGS {
                let middle = f32::midpoint(shares[0], shares[1]);
                shares[usize::from(depth_when_levelled(middle) <= allowed)] = middle;
            }
            let bears_weight = Ease::Smooth.apply(frame.feet[side].shin / UPRIGHT_SHIN) * (1.0 - frame.seated);
            depth_when_levelled(shares[0] * bears_weight);
        }
    }
}
