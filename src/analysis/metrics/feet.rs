//! Foot contact, foot slide and ground penetration: where a character meets the ground.

use super::Character;
use glam::{DQuat, DVec3, Vec3Swizzles};
use moonrig_core::rig::Model;
use std::f64::consts::FRAC_PI_4;

/// A heel or a ball that is lower than this fraction of the leg's length is on the ground.
const CONTACT_HEIGHT: f32 = 0.012;

/// The underside of one foot in one pose.
#[derive(Clone, Debug)]
pub struct Sole {
    /// The index of the ankle joint.
    pub joint: usize,
    /// The world position of the heel or the ball, whichever is lower.
    pub position: DVec3,
    pub is_down: bool,
    /// The world positions of the heel and the ball, with how firmly each is down, from 0 to 1.
    points: [(DVec3, f32); 2],
    ride: Ride,
}

/// Where a character is, and how far platforms have carried it.
#[derive(Clone, Copy, Debug, Default)]
struct Ride {
    position: DVec3,
    /// The running totals of metres and of radians about +Y.
    carried: (DVec3, f64),
}

impl Ride {
    /// Returns where a point of the ground under the character has gone, from this tick to the one of `later`.
    fn carry(&self, point: DVec3, later: &Self) -> DVec3 {
        if self.carried == later.carried {
            return point;
        }
        let turn = DQuat::from_rotation_y(later.carried.1 - self.carried.1);
        self.position + (later.carried.0 - self.carried.0) + turn * (point - self.position)
    }
}

/// Yields a sole for each foot, always in the same order. There are none before the first tick, or for a model with no
/// feet.
pub fn soles(character: &Character) -> impl Iterator<Item = Sole> {
    let feet = if character.has_ticked() { character.model().landmarks().feet.as_ref() } else { None };
    feet.into_iter().flat_map(move |feet| {
        let down = CONTACT_HEIGHT * feet.leg_length * character.movement.scale as f32;
        let body = &character.movement.body;
        let ride = Ride { position: character.movement.position, carried: (body.carried, body.carried_turn) };
        feet.all.iter().map(move |foot| {
            let [heel, ball] = [foot.points[0], foot.points[1]].map(|(joint, point)| {
                character.model_to_world(character.model_joints()[joint].matrix().transform_point3(point))
            });
            let heights = [heel, ball].map(|point| (point, character.height_above_ground(point)));
            let (position, height) = heights[usize::from(heights[1].1 < heights[0].1)];
            let points = heights.map(|(point, height)| (point, (1.0 - height / down).clamp(0.0, 1.0)));
            let is_down = height < down;
            Sole { joint: foot.points[0].0, position, is_down, points, ride }
        })
    })
}

/// Lists the joints that lie within the body. An exporter's extra leaf bone on the end of another sticks out of the mesh.
pub(super) fn solid_joints(model: &Model) -> Vec<usize> {
    let is_weighted = model.weighted_joints();
    let has_mesh = is_weighted.contains(&true);
    let is_solid = |joint: &usize| !has_mesh || model.skeleton.ancestry(*joint).take(2).any(|near| is_weighted[near]);
    model.landmarks().body.iter().copied().filter(is_solid).collect()
}

/// Finds the one of `joints`, or the sole, that is deepest in the ground, and its metres.
pub(super) fn deepest_penetration(character: &Character, joints: &[usize]) -> Option<(usize, f32)> {
    let joints = joints.iter().map(|&joint| (joint, character.joint_position(joint)));
    let points = soles(character).map(|sole| (sole.joint, sole.position)).chain(joints);
    points.map(|(joint, point)| (joint, depth_of(point, character))).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// Returns the metres from a buried point to the open air, through the top or a side. A finger that is just inside a
/// wall is far below its top, but has not sunk that far.
fn depth_of(point: DVec3, character: &Character) -> f32 {
    let below_top = -character.height_above_ground(point);
    let ground = &character.movement.ground;
    if below_top <= 0.0 || ground.is_flat() {
        return below_top;
    }
    let through_side = |eighth: u8| {
        let out = DQuat::from_rotation_y(f64::from(eighth) * FRAC_PI_4) * DVec3::X;
        let hit = ground.ray(point.as_vec3(), out.as_vec3(), below_top)?;
        let beyond = hit.point.as_dvec3() + out * 1e-3;
        (character.height_above_ground(beyond) >= 0.0).then(|| hit.distance * hit.normal.dot(out.as_vec3()).abs())
    };
    (0..8).filter_map(through_side).fold(below_top, f32::min)
}

/// Tracks how far one foot has slid since it last landed.
#[derive(Default)]
pub struct FootContact {
    points: [(DVec3, f32); 2],
    ride: Ride,
    /// The metres that it has slid in all.
    pub slid: f32,
    /// The most metres that it slid in one tick, and that tick.
    pub fastest: (f32, u64),
}

impl FootContact {
    /// Returns the metres slid in this tick. A foot that pivots or rolls has one point still, and has not slid.
    pub fn follow(&mut self, tick: u64, sole: &Sole) -> f32 {
        let points = self.points.iter().zip(&sole.points).filter(|(was, now)| was.1.min(now.1) > 0.0);
        let moves = points
            .map(|(was, now)| (self.ride.carry(was.0, &sole.ride).xz().distance(now.0.xz()) as f32, was.1.min(now.1)));
        let least = moves.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        // A foot that is only skimming the ground, as it lands or lifts, counts for less.
        let slid = least.map_or(0.0, |(distance, firmness)| distance * firmness);
        if !sole.is_down {
            *self = Self::default();
        }
        (self.points, self.ride) = (sole.points, sole.ride);
        self.slid += slid;
        if slid > self.fastest.0 {
            self.fastest = (slid, tick);
        }
        slid
    }
}
