//! The floor under a take. A capture volume's is rarely level, and half a degree is 7 cm across 8 m.

use crate::math::quantile;
use glam::{Mat2, Vec2, Vec3, Vec3Swizzles};

/// Leg lengths. Soles further than this above the floor are in the air, or on something.
const BAND: f32 = 0.1;
/// The steepest that a floor tilts by accident, as rise over run.
const STEEPEST: f32 = 0.03;
/// Leg lengths. A take that covers less ground than this shows little of a tilt.
const SPREAD: f32 = 0.3;

/// A plane, in model units.
pub(super) struct Floor {
    /// Its height at the origin.
    height: f32,
    /// Rise over run, along X and Z.
    slope: Vec2,
}

impl Floor {
    pub fn level(height: f32) -> Self {
        Self { height, slope: Vec2::ZERO }
    }

    /// The plane that the soles keep coming back to. `soles` has a point for each frame, and at least one.
    pub fn fit(soles: &[Vec3], leg: f32) -> Self {
        let mut floor = Self::with_slope(Vec2::ZERO, soles);
        // The second fit leaves out the low flight of a run, which the first can't tell from a tilt.
        for band in [BAND, BAND / 4.0] {
            let low: Vec<Vec3> =
                soles.iter().copied().filter(|sole| (sole.y - floor.height_at(*sole)).abs() < band * leg).collect();
            let count = low.len() as f32;
            let middle = low.iter().sum::<Vec3>() / count;
            let (mut spread, mut rise) = (Mat2::IDENTITY * (SPREAD * leg).powi(2) * count, Vec2::ZERO);
            for offset in low.iter().map(|sole| *sole - middle) {
                spread += Mat2::from_cols(offset.xz() * offset.x, offset.xz() * offset.z);
                rise += offset.xz() * offset.y;
            }
            let slope = spread.inverse() * rise;
            if slope.length() < STEEPEST {
                floor = Self::with_slope(slope, soles);
            }
        }
        floor
    }

    fn with_slope(slope: Vec2, soles: &[Vec3]) -> Self {
        Self { height: quantile(soles.iter().map(|sole| sole.y - slope.dot(sole.xz())).collect(), 0.25), slope }
    }

    pub fn height_at(&self, point: Vec3) -> f32 {
        self.height + self.slope.dot(point.xz())
    }
}
