//! Limits on a velocity over the ground, from the walls and the characters that a capsule is up against.

use glam::DVec2;
use smallvec::SmallVec;

/// Metres a second by which a velocity may break a limit, so that rounding does not.
const TOLERANCE: f64 = 1e-9;

/// A half-plane of allowed velocities, in the world's x and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Barrier {
    /// The unit vector away from the obstacle.
    pub normal: DVec2,
    /// The most metres a second toward the obstacle. It is negative where the capsule must back away.
    pub max_approach: f64,
}

pub(super) type Barriers = SmallVec<[Barrier; 4]>;

impl Barrier {
    pub fn wall(normal: DVec2) -> Self {
        Self { normal, max_approach: 0.0 }
    }

    /// The metres a second that a velocity has to spare, which are negative if it is not allowed.
    fn margin(&self, velocity: DVec2) -> f64 {
        velocity.dot(self.normal) + self.max_approach
    }
}

/// Returns the allowed velocity that is nearest to `wanted`. Where the barriers conflict, the earlier ones hold.
///
/// This is incremental linear programming: when a barrier is broken, the answer lies on its edge.
#[inline]
pub(super) fn constrain(wanted: DVec2, barriers: &[Barrier]) -> DVec2 {
    let mut velocity = wanted;
    for (index, barrier) in barriers.iter().enumerate() {
        if barrier.margin(velocity) < -TOLERANCE {
            velocity = nearest_on_edge(wanted, barrier, &barriers[..index]).unwrap_or(velocity);
        }
    }
    velocity
}

fn nearest_on_edge(wanted: DVec2, barrier: &Barrier, others: &[Barrier]) -> Option<DVec2> {
    let (origin, along) = (barrier.normal * -barrier.max_approach, barrier.normal.perp());
    // Backing out from between two nearly parallel barriers would otherwise take any speed.
    let fastest = wanted.length() + barrier.max_approach.abs();
    let (mut least, mut most) = (-fastest, fastest);
    for other in others {
        let (slope, margin) = (along.dot(other.normal), other.margin(origin));
        if slope > 1e-4 {
            least = least.max(-margin / slope);
        } else if slope < -1e-4 {
            most = most.min(-margin / slope);
        } else if margin < -TOLERANCE {
            return None;
        }
    }
    (least <= most + TOLERANCE).then(|| origin + along * wanted.dot(along).max(least).min(most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_velocity_slides_along_a_wall_and_stops_in_a_corner() {
        let wanted = DVec2::new(1.0, 2.0);
        assert_eq!(constrain(wanted, &[Barrier::wall(DVec2::NEG_Y)]), DVec2::X);
        assert_eq!(constrain(wanted, &[Barrier::wall(DVec2::Y)]), wanted);
        let acute = [DVec2::new(-1.0, -0.2), DVec2::new(1.0, -0.2)].map(|normal| Barrier::wall(normal.normalize()));
        assert!(constrain(wanted, &acute).length() < 1e-9);
    }

    #[test]
    fn a_wall_holds_against_a_push() {
        let push = Barrier { normal: DVec2::Y, max_approach: -1.0 };
        assert_eq!(constrain(DVec2::ZERO, &[push]), DVec2::Y);
        assert_eq!(constrain(DVec2::ZERO, &[Barrier::wall(DVec2::NEG_Y), push]), DVec2::ZERO);
    }
}
