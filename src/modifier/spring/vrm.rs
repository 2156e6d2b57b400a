//! A VRM's own springs, whose settings are for one step of a sixtieth of a second, as accelerations and rates.

use super::{Chain, Knot, Spring};
use crate::rig::{Model, Skeleton, SpringChain, SpringJoint};
use crate::value::Formula;
use glam::Vec3;

const STEPS_A_SECOND: f32 = 60.0;
/// The format has drag alone, which many files leave near zero. This stops their shivering.
const DAMPING: f64 = 0.2;

impl Spring {
    pub fn of_model(model: &Model) -> Option<Self> {
        let mut chains: Vec<Chain> =
            model.avatar.springs.iter().filter_map(|own| chain(&model.skeleton, own)).collect();
        chains.sort_by_key(|chain| chain.parts[0].knot.joint);
        let none = || Formula::of(0.0);
        (!chains.is_empty()).then(|| Self {
            chains,
            colliders: model.avatar.colliders.clone(),
            meets_ground: Self::is_on_ground(model),
            frequency: none(),
            damping: Formula::of(DAMPING),
            gravity: none(),
            wind: [none(), none(), none()],
            drag: none(),
            limit: Formula::of(180.0),
        })
    }
}

fn chain(skeleton: &Skeleton, source: &SpringChain) -> Option<Chain> {
    let knot = |own: &SpringJoint| Knot {
        joint: own.joint,
        radius: own.radius,
        pull: own.stiffness * STEPS_A_SECOND,
        gravity: own.gravity * STEPS_A_SECOND,
        drag: own.drag * STEPS_A_SECOND,
    };
    let knots: Vec<Knot> = source.joints.iter().map(knot).collect();
    let last = skeleton.joints()[knots.last()?.joint].rest;
    let onward: Vec3 = last.rotation.inverse() * last.translation.normalize_or_zero();
    let mut chain = Chain::new(skeleton, &knots, onward * source.tail)?;
    (chain.colliders, chain.center) = (source.colliders.clone(), source.center);
    Some(chain)
}
