//! The points with which a humanoid stands: heel, ball and tip of each foot.

use super::body::Body;
use crate::math::Bounds;
use crate::rig::{Leg, Model, Side};
use glam::{Quat, Vec3};

/// Leg lengths. Vertices this near the ground outline a sole.
const SOLE: f32 = 0.03;
/// Leg lengths. A skeleton whose feet rest this near to y = 0 stands on the floor of its clips.
const ON_THE_FLOOR: f32 = 0.2;
/// How far the heel lies behind the ankle where no mesh shows it, as a share of how far the ball lies before it.
const HEEL: f32 = 0.35;

#[derive(Debug, Default)]
pub(super) struct Soles {
    /// Each with its bone, as an offset from that bone's joint in the T-pose.
    points: Vec<(usize, Vec3)>,
    /// The height of the ground in model space.
    pub ground: f32,
    /// Around each sole, from its ankle in the T-pose.
    outlines: Vec<Bounds>,
}

impl Soles {
    pub fn find(body: &Body, model: &Model) -> Self {
        let ends =
            Side::BOTH.map(|side| Leg::humanoid(model, side).and_then(|leg| body.bone_at(leg.ankle)).unwrap_or(0));
        let vertices = model.posed_vertices(model.skeleton.rest_pose(), model.skeleton.rest_matrices());
        let mut soles = Self::default();
        let mut ground = f32::INFINITY;
        for (foot, other) in [(ends[0], ends[1]), (ends[1], ends[0])] {
            let (own, other) = (&body.bones[foot], body.bones[other].place);
            let offset = |point: Vec3| own.to_tpose * (point - own.place);
            let is_own = |point: &&Vec3| point.distance(own.place) < point.distance(other).min(body.leg);
            let flesh: Vec<Vec3> = vertices.iter().filter(is_own).map(|vertex| offset(*vertex)).collect();
            let joints = model.skeleton.subtree(own.joint).into_iter();
            let joints = joints.map(|(joint, _)| offset(model.skeleton.rest_position(joint)));
            let outline = outline(&flesh, body.leg).unwrap_or_else(|| bare_outline(joints, own.place.y, body.leg));
            ground = ground.min(own.place.y + outline.min.y);
            soles.outlines.push(outline);
            soles.add_foot(body, foot, outline);
        }
        Self { ground, ..soles }
    }

    /// `outline` is around the sole, from the ankle.
    fn add_foot(&mut self, body: &Body, foot: usize, outline: Bounds) {
        let under = |ahead: f32| Vec3::new(0.0, outline.min.y, ahead);
        self.points.push((foot, under(outline.min.z)));
        let Some(toes) = body.next(foot) else { return self.points.push((foot, under(outline.max.z))) };
        let ball = body.bones[foot].to_tpose * (body.bones[toes].place - body.bones[foot].place);
        self.points.extend([ball.z, outline.max.z].map(|ahead| (toes, (under(ahead) - ball).with_x(0.0))));
    }

    /// The height of the lowest point, given each bone's place and its turn from the T-pose.
    pub fn lowest(&self, places: &[Vec3], turns: &[Quat]) -> f32 {
        self.lowest_on(|_| true, places, turns)
    }

    pub fn lowest_on(&self, counts: impl Fn(usize) -> bool, places: &[Vec3], turns: &[Quat]) -> f32 {
        self.points
            .iter()
            .filter(|(bone, _)| counts(*bone))
            .map(|&(bone, offset)| (places[bone] + turns[bone] * offset).y)
            .fold(f32::INFINITY, f32::min)
    }
}

/// How one leg stands, for planting its foot. Lengths are in model units.
#[derive(Debug)]
pub struct Footing {
    /// Heel and ball from the ankle, along the foot's own axes, and the tip from the toes, along theirs.
    pub sole: [Vec3; 3],
    /// Which way the character faces, in the foot's axes and in the thigh's.
    pub ahead: [Vec3; 2],
    /// Toward its left, in the foot's axes.
    pub left: Vec3,
    /// The height of the toes' joint above the sole.
    pub ball: f32,
    /// From hip to sole.
    pub length: f32,
    /// The height of the floor in model space.
    pub floor: f32,
}

impl Footing {
    /// Measures the sole of the humanoid's leg on `side`. The leg has a foot.
    pub fn measure(model: &Model, body: &Body, leg: &Leg, side: Side) -> Self {
        let [thigh, foot, toes] = [leg.hip, leg.ankle, leg.last_joint()].map(|joint| body.bone_at(joint).unwrap_or(0));
        let outline = body.soles.outlines[side as usize];
        let own = |bone: usize, vector: Vec3| {
            (body.bones[bone].to_tpose * model.skeleton.rest_rotations()[body.bones[bone].joint]).inverse() * vector
        };
        let ball = body.bones[foot].to_tpose * (body.bones[toes].place - body.bones[foot].place);
        let under = |ahead: f32| Vec3::new(if ahead > 0.0 { ball.x } else { 0.0 }, outline.min.y, ahead);
        Footing {
            sole: [own(foot, under(outline.min.z)), own(foot, under(ball.z)), own(toes, under(outline.max.z) - ball)],
            ahead: [foot, thigh].map(|bone| own(bone, Vec3::Z)),
            left: own(foot, Vec3::X),
            ball: ball.y - outline.min.y,
            length: body.leg - outline.min.y,
            floor: body.soles.ground,
        }
    }
}

fn outline(flesh: &[Vec3], leg: f32) -> Option<Bounds> {
    let bottom = flesh.iter().map(|point| point.y).reduce(f32::min).filter(|bottom| *bottom < SOLE * leg)?;
    Some(Bounds::around(flesh.iter().copied().filter(|point| point.y < bottom + SOLE * leg)))
}

/// Joints that rest just above y = 0 are inside a foot that stands on it. `ankle` is the ankle's height.
fn bare_outline(joints: impl Iterator<Item = Vec3>, ankle: f32, leg: f32) -> Bounds {
    let Bounds { min, max } = Bounds::around(joints);
    let bottom = if (0.0..ON_THE_FLOOR * leg).contains(&(ankle + min.y)) { -ankle } else { min.y };
    Bounds { min: Vec3::new(min.x, bottom, -HEEL * max.z), max }
}
