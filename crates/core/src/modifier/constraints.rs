//! Runs the node constraints that a model brings.

use super::{Context, Modifier};
use crate::rig::Pose;

#[derive(Debug)]
pub struct ModelConstraints;

impl Modifier for ModelConstraints {
    type State = ();

    fn apply(&self, (): &mut (), pose: &mut Pose, cx: &mut Context) {
        if cx.weight > 0.0 {
            cx.model.avatar.constrain(&cx.model.skeleton, pose);
        }
    }
}
