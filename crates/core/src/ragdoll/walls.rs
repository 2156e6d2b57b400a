//! Keeps the parts that no contact holds back out of walls: those of a body that reels from a blow, or is getting up.
//! All positions are in world space.

use super::bodies::BodyState;
use super::def::{HIPS, PartSet, RagdollDef, members};
use crate::scene::Character;
use glam::{Quat, Vec3};

/// A face that is taller than this fraction of the hips' height at rest is a wall, and nothing to lie on.
const WALL: f32 = 0.4;
/// The most metres a second at which a body slides away from a wall.
const SLIDE: f32 = 3.0;
/// The radians between the headings that are tried for a body that has no room to lie as it fell.
const HEADING_STEP: f32 = 0.3;
/// How many of those are tried each way.
const HEADINGS: u8 = 5;

/// Slides the character away from any wall that those `parts` of `bodies` reach into, for `dt` seconds.
pub(super) fn slide_off(def: &RagdollDef, bodies: &[BodyState], parts: PartSet, character: &mut Character, dt: f32) {
    if !character.movement.ground.is_flat() && !bodies.is_empty() {
        let shift = way_out(def, bodies, parts, (Quat::IDENTITY, Vec3::ZERO), character);
        character.movement.position += shift.clamp_length_max(SLIDE * dt).as_dvec3();
    }
}

/// Returns the least turn about the hips, in radians about +Y, that gives lying `bodies` room between the walls.
pub(super) fn turn_for_room(def: &RagdollDef, bodies: &[BodyState], character: &Character) -> f32 {
    if character.movement.ground.is_flat() {
        return 0.0;
    }
    let squeeze = |yaw: f32| {
        let (all, turn) = (def.subtree(HIPS), Quat::from_rotation_y(yaw));
        let shift = way_out(def, bodies, all, (turn, Vec3::ZERO), character);
        let depths = members(all).map(|part| way_out(def, bodies, 1 << part, (turn, shift), character).length());
        depths.fold(0.0, f32::max) + 0.02 * def.hip_height() * yaw.abs()
    };
    let yaws = (1..=HEADINGS).flat_map(|step| [1.0, -1.0].map(|side| side * f32::from(step) * HEADING_STEP));
    let scored = std::iter::once(0.0).chain(yaws).map(|yaw| (yaw, squeeze(yaw)));
    scored.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(yaw, _)| yaw)
}

/// Returns the level move that takes `parts` out of the walls, once they are turned about the hips and moved.
fn way_out(
    def: &RagdollDef,
    bodies: &[BodyState],
    parts: PartSet,
    (turn, moved): (Quat, Vec3),
    character: &Character,
) -> Vec3 {
    let (hips, tall) = (bodies[HIPS].center, WALL * def.hip_height());
    let over_steps = character.movement.position.y as f32 + tall;
    let mut shift = Vec3::ZERO;
    for (part, body) in members(parts).map(|index| (&def.parts[index], &bodies[index])) {
        for end in [part.half_segment(), -part.half_segment()] {
            let point = hips + turn * (body.point(end) - hips) + moved + shift;
            let height = (point.y - part.radius).max(over_steps);
            let start = (hips + moved).with_y(height);
            shift += character.movement.ground.out_of_wall(start, point.with_y(height), part.radius, 0.9 * tall);
        }
    }
    shift
}
