//! Decides which colliders touch. Two parts that begin inside each other pass through until they have parted, so that a
//! body never explodes as it goes limp.

use rapier3d::parry::query::details::closest_points_segment_segment_with_locations;
use rapier3d::prelude::*;
use std::collections::BTreeSet;

/// What a collider is, as its user data says.
#[derive(Clone, Copy)]
pub enum Tag {
    /// The floor or one of the ground's pieces.
    Ground,
    /// A patch of the host's terrain, which only the ragdoll of the character at index `owner` touches.
    Patch { owner: usize },
    /// A body part. In a hit reaction it follows its clips, which may brush against its own body and the ground.
    Part { owner: usize, is_reacting: bool },
}

impl Tag {
    /// Packs it into a collider's user data.
    pub fn bits(self) -> u128 {
        match self {
            Self::Ground => 0,
            Self::Patch { owner } => (owner as u128) << 2 | 1,
            Self::Part { owner, is_reacting } => (owner as u128) << 2 | 2 | u128::from(is_reacting),
        }
    }

    fn of(collider: &Collider) -> Self {
        let owner = (collider.user_data >> 2) as usize;
        match collider.user_data & 3 {
            0 => Self::Ground,
            1 => Self::Patch { owner },
            kind => Self::Part { owner, is_reacting: kind == 3 },
        }
    }
}

/// Two colliders' raw handles, the lesser first.
type Pair = [(u32, u32); 2];

/// The pairs of parts that have overlapped ever since one of them was made.
#[derive(Clone, Default)]
pub struct ContactFilter(BTreeSet<Pair>);

impl ContactFilter {
    /// Lets a new part pass through every part that it overlaps now.
    pub fn ignore_overlaps(&mut self, world: &PhysicsWorld, new: ColliderHandle) {
        let inside = world.colliders.iter().filter(|(other, _)| *other != new && overlap(world, new, *other));
        self.0.extend(inside.map(|(other, _)| pair(new, other)));
    }

    /// Lets pairs that no longer overlap collide again.
    pub fn forget_parted(&mut self, world: &PhysicsWorld) {
        let handle = |(index, generation)| ColliderHandle::from_raw_parts(index, generation);
        self.0.retain(|[a, b]| overlap(world, handle(*a), handle(*b)));
    }
}

impl PhysicsHooks for ContactFilter {
    fn filter_contact_pair(&self, cx: &PairFilterContext) -> Option<SolverFlags> {
        let touches = match [cx.collider1, cx.collider2].map(|collider| Tag::of(&cx.colliders[collider])) {
            [Tag::Part { owner, is_reacting: true }, Tag::Part { owner: other, .. }] if owner == other => false,
            [Tag::Part { .. }, Tag::Part { .. }] => !self.0.contains(&pair(cx.collider1, cx.collider2)),
            [Tag::Part { owner, .. }, Tag::Patch { owner: other }]
            | [Tag::Patch { owner: other }, Tag::Part { owner, .. }] => owner == other,
            [Tag::Part { is_reacting, .. }, Tag::Ground] | [Tag::Ground, Tag::Part { is_reacting, .. }] => !is_reacting,
            [Tag::Ground | Tag::Patch { .. }, Tag::Ground | Tag::Patch { .. }] => false,
        };
        touches.then(SolverFlags::default)
    }
}

fn pair(a: ColliderHandle, b: ColliderHandle) -> Pair {
    let (a, b) = (a.into_raw_parts(), b.into_raw_parts());
    [a.min(b), a.max(b)]
}

/// Whether two capsules overlap. It is false if either collider is gone or is no capsule.
fn overlap(world: &PhysicsWorld, a: ColliderHandle, b: ColliderHandle) -> bool {
    let capsule = |handle| {
        world.colliders.get(handle).and_then(|collider| Some((collider.position(), collider.shape().as_capsule()?)))
    };
    let Some(((pose_a, a), (pose_b, b))) = capsule(a).zip(capsule(b)) else { return false };
    let reach = a.radius + b.radius;
    if pose_a.translation.distance(pose_b.translation) > reach + a.half_height() + b.half_height() {
        return false;
    }
    let between = pose_a.inv_mul(pose_b);
    let (on_a, on_b) = closest_points_segment_segment_with_locations(&between, &a.segment, &b.segment);
    a.segment.point_at(&on_a).distance(between * b.segment.point_at(&on_b)) < reach
}
