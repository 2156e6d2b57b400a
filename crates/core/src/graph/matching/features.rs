//! The features by which frames are compared, and the cost of a difference in them.
//!
//! Each is in leg space, as seen from the frame's root, and is stored as pairs of 16-bit integers. The weights are fixed
//! in leg lengths, and not by the spread of the data, so that they mean the same with any set of takes.

use crate::math::turned;
use crate::rig::{BodyPoints, RootFrame, Take};
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::ops::Range;

/// The seconds ahead at which the path is sampled.
pub(super) const PATH_TIMES: [f32; 3] = [0.25, 0.55, 0.9];
/// The number of pairs in a frame's features.
pub(super) const PAIRS: usize = 17;
/// No stored number is larger than this, so that the squares of six differences fit in 32 bits.
const LIMIT: f32 = 8191.0;

/// One thing that frames are compared by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Where the root will be.
    Path,
    /// Which way it will face.
    Facing,
    /// How unlike the takes' usual posture the frame is, and how much it fidgets in a stand.
    Gesture,
    /// Where the feet are.
    Feet,
    /// How the feet move.
    FootSpeed,
    /// How the hips move, and how high they are.
    Hips,
    /// Where the hands are.
    Hands,
}

/// A number for each [`Feature`], in the order of [`Feature::ALL`].
pub type ByFeature<T = f32> = [T; Feature::ALL.len()];

impl Feature {
    /// Every feature, in the order stored. Those that rule out most frames come first.
    pub const ALL: [Self; 7] =
        [Self::Path, Self::Facing, Self::Gesture, Self::Feet, Self::FootSpeed, Self::Hips, Self::Hands];

    /// Returns its name in scripts.
    pub fn name(self) -> &'static str {
        ["path", "facing", "gesture", "feet", "foot_speed", "hips", "hands"][self as usize]
    }

    /// Returns which pairs hold it.
    #[inline(always)]
    pub(super) const fn pairs(self) -> Range<usize> {
        const STARTS: [usize; 8] = [0, 3, 6, 7, 10, 13, 15, PAIRS];
        STARTS[self as usize]..STARTS[self as usize + 1]
    }

    /// Returns the stored number that stands for one of its units.
    fn unit(self) -> f32 {
        if matches!(self, Self::FootSpeed | Self::Hips) { 256.0 } else { 1024.0 }
    }

    /// Returns the cost of a difference of one stored number, squared, at a weight of 1.
    pub(super) fn base_weight(self) -> f32 {
        [1.15, 1.3, 4.0, 4.0, 0.12, 0.25, 1.5][self as usize] / self.unit().powi(2)
    }
}

/// The features of one frame, or those that a search asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Features(pub [[i16; 2]; PAIRS]);

impl Features {
    /// Measures a frame. `points` has each frame's, and `segment` is the one that holds it.
    pub fn measure(take: &Take, points: &[BodyPoints], frame: usize, segment: &Range<usize>, gesture: Vec2) -> Self {
        let (root, now) = (take.path.frame(frame), &points[frame]);
        let around = [frame.saturating_sub(1).max(segment.start), (frame + 1).min(segment.end - 1)];
        let velocity = |point: &dyn Fn(&BodyPoints) -> Vec3| {
            let [from, to] = around.map(|frame| root.sees(take.path.frame(frame)).carry(point(&points[frame])));
            (to - from) * Take::RATE / (around[1] - around[0]).max(1) as f32
        };
        let time = frame as f32 / Take::RATE;
        let mut features = Self::default();
        features.set_path(PATH_TIMES.map(|ahead| root.sees(take.path.at(time + ahead, segment))));
        features.set(Feature::Gesture, &[gesture]);
        features.set(Feature::Feet, &of_both(now.ankles));
        features.set(Feature::FootSpeed, &of_both([0, 1].map(|side| velocity(&|points| points.ankles[side]))));
        let hips = velocity(&|points| points.hips);
        features.set(Feature::Hips, &[hips.xz(), Vec2::new(hips.y, 4.0 * now.hips.y)]);
        features.set(Feature::Hands, &now.hands.map(|hand| (hand - now.hips).yz()));
        features
    }

    /// Sets the root's place and heading at each of [`PATH_TIMES`].
    pub fn set_path(&mut self, path: [RootFrame; 3]) {
        self.set(Feature::Path, &path.map(|root| root.position));
        self.set(Feature::Facing, &path.map(|root| turned(Vec2::Y, root.yaw)));
    }

    pub fn set(&mut self, feature: Feature, values: &[Vec2]) {
        for (pair, value) in self.0[feature.pairs()].iter_mut().zip(values) {
            *pair = value.to_array().map(|value| (value * feature.unit()).clamp(-LIMIT, LIMIT).round() as i16);
        }
    }

    /// Returns those of its mirror image, if `is_mirrored`.
    pub fn mirrored_if(mut self, is_mirrored: bool) -> Self {
        if !is_mirrored {
            return self;
        }
        let [feet, speeds, hips, hands] =
            [Feature::Feet, Feature::FootSpeed, Feature::Hips, Feature::Hands].map(|feature| feature.pairs().start);
        let on_ground = [feet, feet + 1, speeds, speeds + 1, hips];
        for pair in (0..Feature::Facing.pairs().end).chain(on_ground) {
            self.0[pair][0] = -self.0[pair][0];
        }
        for left in [feet, speeds, hands] {
            self.0.swap(left, left + 1);
        }
        for heights in [feet + 2, speeds + 2] {
            self.0[heights].reverse();
        }
        self
    }

    /// Returns what the difference from `other` costs in each feature.
    pub fn costs(&self, other: &Self, weights: &ByFeature) -> ByFeature {
        Feature::ALL.map(|feature| {
            let [own, others] = [self, other].map(|features| features.0[feature.pairs()].as_flattened());
            let squares: i32 = own.iter().zip(others).map(|(a, b)| i32::from(a - b).pow(2)).sum();
            squares as f32 * weights[feature as usize]
        })
    }

    /// Returns the whole cost of the difference from `other`.
    pub fn cost(&self, other: &Self, weights: &ByFeature) -> f32 {
        self.costs(other, weights).into_iter().sum()
    }
}

/// Lays out a left and a right vector as three pairs: each one along the ground, and then both heights.
fn of_both([left, right]: [Vec3; 2]) -> [Vec2; 3] {
    [left.xz(), right.xz(), Vec2::new(left.y, right.y)]
}
