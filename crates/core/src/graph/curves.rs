//! Curves: named values that are keyed along a clip, and blended with the weights that its pose has.
//!
//! A clip with no such curve counts as a default value, as a joint with no keys counts as its rest pose. On a masked
//! or additive layer it leaves the value from below alone.

use super::layer::LayerInstance;
use crate::rig::{Key, value_at};
use glam::DVec3;
use std::sync::Arc;

/// A named value that changes along a clip.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The name that expressions read it by.
    pub name: Arc<str>,
    /// There is at least one key. Their times are in clip seconds, and rise strictly.
    pub keys: Arc<[Key]>,
}

/// What a layer makes of a curve: factors on the value from below (`x`) and on the default (`y`), and an amount (`z`)
/// that is added.
type Terms = DVec3;

/// The jump that an inertial transition makes in each curve, which then decays with the pose's offset.
#[derive(Debug)]
pub(super) struct CurveJumps {
    named: Vec<(Arc<str>, Terms)>,
    /// The jump in a curve that no clip on either side has.
    others: Terms,
}

impl CurveJumps {
    /// Compares a layer before a transition with the same layer after it, which must have no inertializer yet.
    pub fn between(old: &LayerInstance, new: &LayerInstance) -> Self {
        let mut names: Vec<&Arc<str>> = Vec::new();
        for layer in [old, new] {
            layer.visit(&mut |playhead, _| names.extend(playhead.def.curves.iter().map(|curve| &curve.name)));
        }
        names.extend(old.curve_jumps().iter().flat_map(|(jumps, _)| &jumps.named).map(|(name, _)| name));
        names.sort();
        names.dedup();
        let jump = |name| old.curve_terms(name) - new.curve_terms(name);
        Self { named: names.into_iter().map(|name| (name.clone(), jump(Some(name)))).collect(), others: jump(None) }
    }

    fn of(&self, name: Option<&str>) -> Terms {
        self.named.iter().find(|(known, _)| Some(&**known) == name).map_or(self.others, |(_, jump)| *jump)
    }
}

impl LayerInstance {
    /// Returns a curve's value once this layer has been blended over the value from `below`.
    pub(super) fn blend_curve(&self, name: &str, below: f64, default: f64) -> f64 {
        self.curve_terms(Some(name)).dot(DVec3::new(below, default, 1.0))
    }

    /// `None` stands for a curve that none of its clips has.
    fn curve_terms(&self, name: Option<&str>) -> Terms {
        let (mut all, mut keyed, mut sum) = (0.0, 0.0, 0.0);
        self.visit(&mut |playhead, weight| {
            let weight = f64::from(weight * self.weight);
            all += weight;
            if let Some(curve) = playhead.def.curves.iter().find(|curve| Some(&*curve.name) == name) {
                keyed += weight;
                sum += weight * value_at(&curve.keys, playhead.def.sample_time(playhead.time));
            }
        });
        let terms = if self.def.additive.is_some() {
            Terms::new(1.0, 0.0, sum)
        } else if self.def.is_full_override() {
            Terms::new(1.0 - all, all - keyed, sum)
        } else {
            Terms::new(1.0 - keyed, 0.0, sum)
        };
        self.curve_jumps().map_or(terms, |(jumps, weight)| terms + jumps.of(name) * weight)
    }

    /// The jumps of the inertial transition that is under way, with the share of them that is left.
    fn curve_jumps(&self) -> Option<(&CurveJumps, f64)> {
        let inertializer = self.inertializer.as_ref()?;
        Some((inertializer.curves.as_deref()?, inertializer.offset_weight().into()))
    }
}
