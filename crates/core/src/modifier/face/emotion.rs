//! Expressions that follow values, and ease from one to the next.

use super::{FaceShape, strike};
use crate::expr::Formula;
use crate::math::Damped;
use crate::modifier::{Context, Modifier};
use crate::rig::Pose;

#[derive(Debug)]
pub struct Emotion {
    pub feelings: Vec<Feeling>,
    /// A half-life in seconds.
    pub damping: f64,
}

#[derive(Debug)]
pub struct Feeling {
    pub name: String,
    /// From 0 to 1.
    pub strength: Formula,
    pub posture: FaceShape,
}

impl Modifier for Emotion {
    /// Each feeling's strength. Empty before the first tick.
    type State = Vec<Damped>;

    fn apply(&self, strengths: &mut Vec<Damped>, pose: &mut Pose, cx: &mut Context) {
        for (index, feeling) in self.feelings.iter().enumerate() {
            let wanted = feeling.strength.number(cx.scope).clamp(0.0, 1.0);
            strengths.extend((strengths.len() == index).then_some(Damped::at(wanted)));
            strengths[index].follow(wanted, self.damping, cx.dt);
            strike(&feeling.posture, strengths[index].value.clamp(0.0, 1.0) as f32 * cx.weight, pose);
        }
    }

    fn migrate(&self, old: &Self, strengths: &Vec<Damped>) -> Vec<Damped> {
        let before = |feeling: &Feeling| old.feelings.iter().zip(strengths).find(|(own, _)| own.name == feeling.name);
        self.feelings.iter().map(|feeling| before(feeling).map_or(Damped::at(0.0), |(_, strength)| *strength)).collect()
    }
}
