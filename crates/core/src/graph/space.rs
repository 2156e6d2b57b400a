//! The weights of a blend space's points. They are continuous, sum to 1, and are 1 on a point itself.
//!
//! Two dimensions use Johansen's gradient bands, which need no triangles and so have no edges to pop at.

use glam::DVec2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Line,
    Freeform,
    /// Points are velocities: direction and size are interpolated apart.
    Directional,
}

impl Space {
    /// Points are distinct; on a line they are in order, with `y` at 0.
    pub(super) fn weigh(self, points: &[DVec2], at: DVec2, weights: &mut [f32]) {
        weights.fill(0.0);
        if self == Space::Line {
            return weigh_line(points, at.x, weights);
        }
        for (index, weight) in weights.iter_mut().enumerate() {
            let others = points.iter().enumerate().filter(|(other, _)| *other != index);
            let band = |(_, other): (usize, &DVec2)| 1.0 - self.progress(points[index], *other, at);
            *weight = others.map(band).fold(1.0, f64::min).max(0.0) as f32;
        }
        let total: f32 = weights.iter().sum();
        if total > 0.0 {
            weights.iter_mut().for_each(|weight| *weight /= total);
        } else {
            let distance = |index: &usize| points[*index].distance(at);
            let nearest = (0..points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            weights[nearest.unwrap_or(0)] = 1.0;
        }
    }

    /// How far `at` lies along the way from one point to another: 0 at the first and 1 at the second.
    fn progress(self, from: DVec2, to: DVec2, at: DVec2) -> f64 {
        /// How much a radian counts against a relative difference in size.
        const ANGLE_WEIGHT: f64 = 2.0;
        let (way, offset) = if self == Space::Freeform {
            (to - from, at - from)
        } else {
            let mean_size = (from.length() + to.length()) / 2.0;
            let polar = |point: DVec2, angle: f64| {
                DVec2::new((point.length() - from.length()) / mean_size, angle * ANGLE_WEIGHT)
            };
            let angle = |point: DVec2| from.perp_dot(point).atan2(from.dot(point));
            // The centre has no direction, so only size counts against it.
            let between = if from == DVec2::ZERO || to == DVec2::ZERO { 0.0 } else { angle(to) };
            // Angles are measured from `from`, so the seam lies opposite it, where it has no weight.
            let turn = std::f64::consts::TAU;
            let is_opposite = between.abs() > turn / 2.0 - 1e-6;
            let own = if is_opposite { angle(at).abs() * between.signum() } else { angle(at) };
            (polar(to, between), polar(at, own))
        };
        offset.dot(way) / way.length_squared()
    }
}

fn weigh_line(points: &[DVec2], at: f64, weights: &mut [f32]) {
    let next = points.partition_point(|point| point.x <= at);
    if next == 0 || next == points.len() {
        weights[next.saturating_sub(1)] = 1.0;
        return;
    }
    let share = ((at - points[next - 1].x) / (points[next].x - points[next - 1].x)) as f32;
    (weights[next - 1], weights[next]) = (1.0 - share, share);
}
