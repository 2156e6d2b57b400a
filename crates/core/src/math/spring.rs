//! A critically damped spring in closed form, so that it behaves the same at any step.

/// A number that follows a goal smoothly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Damped {
    pub value: f64,
    pub velocity: f64,
}

impl Damped {
    pub fn at(value: f64) -> Self {
        Self { value, velocity: 0.0 }
    }

    /// `halflife` is in seconds, and nominal: from rest, 60% of the way remains after one and 5% after 3.4.
    #[inline]
    pub fn follow(&mut self, goal: f64, halflife: f64, dt: f64) {
        if halflife < 1e-6 {
            *self = Self::at(goal);
            return;
        }
        let rate = 2.0 * std::f64::consts::LN_2 / halflife;
        let offset = self.value - goal;
        let push = self.velocity + offset * rate;
        let decay = (-rate * dt).exp();
        *self =
            Self { value: goal + (offset + push * dt) * decay, velocity: (self.velocity - push * rate * dt) * decay };
        // Arriving exactly lets a blend drop the clips that it has left.
        if (self.value - goal).abs() < 1e-6 && self.velocity.abs() < 1e-5 {
            *self = Self::at(goal);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_does_not_change_the_path() {
        let (mut whole, mut split) = (Damped::at(1.0), Damped::at(1.0));
        whole.follow(0.0, 0.1, 0.1);
        (0..10).for_each(|_| split.follow(0.0, 0.1, 0.01));
        assert!((whole.value - 0.5966).abs() < 1e-4 && (whole.value - split.value).abs() < 1e-12);
    }
}
