//! How a character's body moves through the world, and the path that it is expected to take.
//!
//! The movement stage writes it once a tick. The graph reads it as of the tick before, and modifiers as of this one.
//! A `DVec2` here holds the world's x and z.

use crate::math::Portable;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::f64::consts::LN_2;

/// The shortest half-life, in seconds. It stands in for 0, and is over within any tick.
const MIN_HALFLIFE: f64 = 1e-7;

/// The motion of a character's origin in its last tick.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyMotion {
    /// Metres a second in the world that it moved by its own means, after collisions. Root motion counts, and a
    /// platform's motion does not.
    pub velocity: DVec3,
    /// Radians about +Y from model space to the world. It is not wrapped.
    pub heading: f64,
    /// The way that the body faces, in degrees from +Z toward +X.
    pub yaw: f64,
    /// Radians a second about +Y, without a platform's turn. It is 0 across a teleport.
    pub turn_rate: f64,
    /// Whether it is jumping, falling or sliding down a steep slope. It is None with no controller.
    pub is_airborne: Option<bool>,
    /// Seconds since it left the ground, or 0 on the ground.
    pub air_time: f64,
    /// It landed in the last tick.
    pub has_landed: bool,
    /// Metres a second at which it came down in its latest landing.
    pub landing_speed: f64,
    /// The metres in the world that platforms have moved it by, as a running total.
    pub carried: DVec3,
    /// The radians that platforms have turned it by, as a running total.
    pub carried_turn: f64,
    /// Root motion or a warp moved its controller in the last tick, so the steering does not say where it is going.
    pub is_moved_by_clip: bool,
    /// The springs by which a controller follows what it is asked for.
    pub steering: Option<Steering>,
}

/// Where a body is expected to be, relative to where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PathPoint {
    /// Metres from its present position, along the world's x and z.
    pub offset: DVec2,
    /// Metres a second along the world's x and z.
    pub velocity: DVec2,
    /// Radians from its present heading.
    pub turn: f64,
}

/// A velocity over the ground and a yaw, each following its goal as a critically damped spring.
///
/// The half-lives are nominal, as those of [`DampedSpring`](crate::math::DampedSpring) are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Steering {
    /// Metres a second.
    pub velocity: DVec2,
    /// Metres a second squared.
    pub acceleration: DVec2,
    /// The velocity that was asked for, without any part that a wall or another character is blocking.
    pub goal: DVec2,
    /// Radians from the present heading to the one that was asked for.
    pub remaining_turn: f64,
    /// Radians a second.
    pub turn_rate: f64,
    /// The velocity's half-life, in seconds.
    pub damping: f64,
    /// The yaw's half-life, in seconds.
    pub turn_damping: f64,
}

impl BodyMotion {
    /// Metres a second over the ground.
    #[inline]
    pub fn speed(&self) -> f64 {
        self.velocity.xz().length()
    }

    /// Returns where it will be in `seconds`, if it is steered as it is now. With no steering, it keeps its velocity
    /// and its turn rate.
    #[inline]
    pub fn predict(&self, seconds: f64) -> PathPoint {
        match self.steering {
            Some(mut steering) => steering.advance(seconds),
            None => {
                let velocity = self.velocity.xz();
                PathPoint { offset: velocity * seconds, velocity, turn: self.turn_rate * seconds }
            }
        }
    }
}

impl Steering {
    /// Runs both springs for `seconds`, and returns how far they moved and turned the body. It is solved in closed
    /// form, so the path is the same at any tick rate.
    #[inline]
    pub fn advance(&mut self, seconds: f64) -> PathPoint {
        let offset = self.advance_velocity(seconds);
        PathPoint { offset, velocity: self.velocity, turn: self.advance_turn(seconds) }
    }

    #[inline]
    fn advance_velocity(&mut self, seconds: f64) -> DVec2 {
        let error = self.velocity - self.goal;
        // Arriving exactly lets a body come to rest, and saves the exponential.
        if error.length_squared() < 1e-12 && self.acceleration.length_squared() < 1e-10 {
            self.velocity = self.goal;
            self.acceleration = DVec2::ZERO;
            return self.goal * seconds;
        }
        let rate = decay_rate(self.damping);
        let decay = (-rate * seconds).portable_exp();
        let push = self.acceleration + error * rate;
        self.velocity = self.goal + (error + push * seconds) * decay;
        self.acceleration = (self.acceleration - push * (rate * seconds)) * decay;
        let settled = (1.0 - decay) / rate;
        self.goal * seconds + error * settled + push * ((settled - seconds * decay) / rate)
    }

    #[inline]
    fn advance_turn(&mut self, seconds: f64) -> f64 {
        let before = self.remaining_turn;
        if before.abs() < 1e-6 && self.turn_rate.abs() < 1e-5 {
            self.remaining_turn = 0.0;
            self.turn_rate = 0.0;
            return before;
        }
        let mut spring = crate::math::DampedSpring { value: -before, velocity: self.turn_rate };
        spring.follow(0.0, self.turn_damping, seconds);
        self.remaining_turn = -spring.value;
        self.turn_rate = spring.velocity;
        before - self.remaining_turn
    }
}

#[inline]
fn decay_rate(halflife: f64) -> f64 {
    2.0 * LN_2 / halflife.max(MIN_HALFLIFE)
}

/// Returns the angle from -180 to 180 degrees that points the same way as `degrees`.
#[inline]
pub fn shortest_turn(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { (degrees + 180.0).rem_euclid(360.0) - 180.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::DampedSpring;

    fn turning() -> Steering {
        Steering {
            velocity: DVec2::new(1.0, -2.0),
            acceleration: DVec2::new(3.0, 0.5),
            goal: DVec2::new(-1.5, 4.0),
            remaining_turn: 2.0,
            turn_rate: -1.0,
            damping: 0.2,
            turn_damping: 0.15,
        }
    }

    #[test]
    fn a_prediction_is_the_path_that_a_damped_spring_takes() {
        let predicted = BodyMotion { steering: Some(turning()), ..BodyMotion::default() }.predict(0.5);
        let mut spring = DampedSpring { value: 1.0, velocity: 3.0 };
        let mut distance = 0.0;
        for _ in 0..5000 {
            let before = spring.value;
            spring.follow(-1.5, 0.2, 1e-4);
            distance += (before + spring.value) / 2.0 * 1e-4;
        }
        assert!((predicted.velocity.x - spring.value).abs() < 1e-9 && (predicted.offset.x - distance).abs() < 1e-7);
    }

    #[test]
    fn the_step_does_not_change_the_path() {
        let (whole, mut split) = (turning().advance(0.5), turning());
        let steps: Vec<PathPoint> = (0..30).map(|_| split.advance(0.5 / 30.0)).collect();
        assert!(whole.offset.distance(steps.iter().map(|step| step.offset).sum()) < 1e-12);
        assert!((whole.turn - steps.iter().map(|step| step.turn).sum::<f64>()).abs() < 1e-12);
    }

    #[test]
    fn with_no_damping_it_follows_at_once() {
        let point = Steering { damping: 0.0, turn_damping: 0.0, ..turning() }.advance(0.01);
        assert_eq!((point.velocity, point.turn), (turning().goal, 2.0));
        assert!(point.offset.distance(turning().goal * 0.01) < 1e-5);
    }
}
