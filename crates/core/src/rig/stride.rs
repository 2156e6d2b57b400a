//! Steps over the ground, and how they add up.

use glam::DVec2;

/// A move over the ground, in the frame that it starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RootDelta {
    /// Along X and Z.
    pub offset: DVec2,
    /// Radians about +Y.
    pub yaw: f64,
    /// Along +Y. Only a clip with vertical root motion has any.
    pub rise: f64,
}

impl RootDelta {
    pub const NONE: Self = Self { offset: DVec2::ZERO, yaw: 0.0, rise: 0.0 };

    /// An offset along X and Z, turned about +Y.
    pub fn turn(offset: DVec2, yaw: f64) -> DVec2 {
        DVec2::from_angle(-yaw).rotate(offset)
    }

    pub fn then(self, next: Self) -> Self {
        Self {
            offset: self.offset + Self::turn(next.offset, self.yaw),
            yaw: self.yaw + next.yaw,
            rise: self.rise + next.rise,
        }
    }

    pub fn inverse(self) -> Self {
        Self { offset: -Self::turn(self.offset, -self.yaw), yaw: -self.yaw, rise: -self.rise }
    }

    /// By doubling, so that any number of laps is quick.
    pub fn repeated(self, times: i64) -> Self {
        let (mut total, mut power) = (Self::NONE, if times < 0 { self.inverse() } else { self });
        let mut left = times.unsigned_abs();
        while left > 0 {
            total = if left & 1 == 1 { total.then(power) } else { total };
            (power, left) = (power.then(power), left >> 1);
        }
        total
    }

    pub fn scaled(self, weight: f64) -> Self {
        Self { offset: self.offset * weight, yaw: self.yaw * weight, rise: self.rise * weight }
    }

    /// The sum of two weighted strides that happen at once.
    pub fn plus(self, other: Self) -> Self {
        Self { offset: self.offset + other.offset, yaw: self.yaw + other.yaw, rise: self.rise + other.rise }
    }
}
