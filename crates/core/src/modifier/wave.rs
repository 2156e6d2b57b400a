//! A sine on one joint or down a chain. Its phase is accumulated, so a change of frequency never jumps.

use super::{Context, Modifier, Swing};
use crate::expr::Formula;
use crate::math::Damped;
use crate::rig::Pose;

#[derive(Debug)]
pub struct Wave {
    pub swing: Swing,
    /// Cycles added to the phase.
    pub phase: Formula,
    /// The half-life, in seconds, with which the amplitude is followed.
    pub damping: f64,
    pub cosine: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Oscillator {
    /// Cycles, from 0 to 1.
    phase: f64,
    amplitude: Option<Damped>,
}

impl Modifier for Wave {
    type State = Oscillator;

    fn apply(&self, oscillator: &mut Oscillator, pose: &mut Pose, cx: &mut Context) {
        let Context { dt, scope, .. } = *cx;
        oscillator.phase = (oscillator.phase + self.swing.frequency.number(scope) * dt).rem_euclid(1.0);
        let wanted = self.swing.amplitude.number(scope);
        let amplitude = oscillator.amplitude.get_or_insert(Damped::at(wanted));
        amplitude.follow(wanted, self.damping, dt);
        let phase = oscillator.phase + self.phase.number(scope) + if self.cosine { 0.25 } else { 0.0 };
        self.swing.apply(pose, cx, phase, |phase| amplitude.value * (phase * std::f64::consts::TAU).sin());
    }
}
