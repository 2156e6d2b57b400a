//! The points on which a humanoid stands: heel, ball and tip of each foot. They come from the mesh, or else from the
//! joints.

use super::body::Body;
use crate::math::Bounds;
use crate::rig::{Leg, Model, Side};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Vertices within this many leg lengths of the ground outline a sole.
const SOLE: f32 = 0.03;
/// A skeleton whose feet rest within this many leg lengths of y = 0 stands on the floor of its clips.
const ON_THE_FLOOR: f32 = 0.2;
/// How far the heel lies behind the ankle where no mesh shows it, as a fraction of how far the ball lies before it.
const HEEL: f32 = 0.35;

/// Both soles of a humanoid, in model units.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Soles {
    /// Each point's bone, and its offset from that bone's joint in the T-pose.
    points: Vec<(usize, Vec3)>,
    /// The height of the ground in model space.
    pub ground: f32,
    /// The box around each sole, relative to its ankle in the T-pose.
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
            let ankle = &body.bones[foot];
            let other = body.bones[other].position;
            let offset = |point: Vec3| ankle.to_tpose * (point - ankle.position);
            let is_nearer = |point: &&Vec3| point.distance(ankle.position) < point.distance(other).min(body.leg);
            let foot_vertices: Vec<Vec3> = vertices.iter().filter(is_nearer).map(|vertex| offset(*vertex)).collect();
            let joints = model.skeleton.subtree(ankle.joint).into_iter();
            let joints = joints.map(|(joint, _)| offset(model.skeleton.rest_position(joint)));
            let outline =
                outline(&foot_vertices, body.leg).unwrap_or_else(|| bare_outline(joints, ankle.position.y, body.leg));
            ground = ground.min(ankle.position.y + outline.min.y);
            soles.outlines.push(outline);
            soles.add_foot(body, foot, outline);
        }
        Self { ground, ..soles }
    }

    /// Adds one foot's points. `outline` is the box around the sole, relative to the ankle.
    fn add_foot(&mut self, body: &Body, foot: usize, outline: Bounds) {
        let under = |ahead: f32| Vec3::new(0.0, outline.min.y, ahead);
        self.points.push((foot, under(outline.min.z)));
        let Some(toes) = body.next(foot) else { return self.points.push((foot, under(outline.max.z))) };
        let ball = body.bones[foot].to_tpose * (body.bones[toes].position - body.bones[foot].position);
        self.points.extend([ball.z, outline.max.z].map(|ahead| (toes, (under(ahead) - ball).with_x(0.0))));
    }

    /// Returns the length of a sole from heel to tip.
    pub fn length(&self) -> f32 {
        self.outlines[0].max.z - self.outlines[0].min.z
    }

    /// Returns the height of an ankle above its sole.
    pub fn ankle_height(&self) -> f32 {
        -self.outlines[0].min.y
    }

    /// The height of the lowest point, given each bone's position and its rotation from the T-pose.
    pub fn lowest(&self, positions: &[Vec3], rotations: &[Quat]) -> f32 {
        self.lowest_on(|_| true, positions, rotations)
    }

    pub fn lowest_on(&self, counts: impl Fn(usize) -> bool, positions: &[Vec3], rotations: &[Quat]) -> f32 {
        self.points
            .iter()
            .filter(|(bone, _)| counts(*bone))
            .map(|&(bone, offset)| (positions[bone] + rotations[bone] * offset).y)
            .fold(f32::INFINITY, f32::min)
    }
}

/// The shape of one leg's sole, for foot locking. Lengths are in model units.
#[derive(Debug)]
pub struct SoleGeometry {
    /// The heel relative to the ankle, in the foot's axes.
    pub heel: Vec3,
    /// The ball relative to the ankle, in the foot's axes.
    pub ball: Vec3,
    /// The tip relative to the toes' joint, in its axes. A foot with no toes has it relative to the ankle.
    pub tip: Vec3,
    /// Which way the character faces, in the thigh's axes.
    pub thigh_front: Vec3,
    /// The character's left, in the foot's axes.
    pub left: Vec3,
    /// Up, in the foot's axes.
    pub up: Vec3,
    /// The height of the toes' joint above the sole.
    pub toes_height: f32,
    /// The leg's length from hip to sole.
    pub length: f32,
    /// The height of the floor in model space.
    pub floor: f32,
}

impl SoleGeometry {
    /// Measures the sole of the humanoid's leg on `side`. The leg has a foot.
    pub fn measure(model: &Model, body: &Body, leg: &Leg, side: Side) -> Self {
        let [thigh, foot, toes] = [leg.hip, leg.ankle, leg.last_joint()].map(|joint| body.bone_at(joint).unwrap_or(0));
        let outline = body.soles.outlines[side as usize];
        let in_joint = |bone: usize, vector: Vec3| {
            (body.bones[bone].to_tpose * model.skeleton.rest_rotations()[body.bones[bone].joint]).inverse() * vector
        };
        let ball = body.bones[foot].to_tpose * (body.bones[toes].position - body.bones[foot].position);
        let under = |ahead: f32| Vec3::new(if ahead > 0.0 { ball.x } else { 0.0 }, outline.min.y, ahead);
        SoleGeometry {
            // A mesh that touches the floor only at its toes still rolls over a heel behind the ankle.
            heel: in_joint(foot, under(outline.min.z.min(-HEEL * ball.z))),
            ball: in_joint(foot, under(ball.z)),
            tip: in_joint(toes, under(outline.max.z) - ball),
            thigh_front: in_joint(thigh, Vec3::Z),
            left: in_joint(foot, Vec3::X),
            up: in_joint(foot, Vec3::Y),
            toes_height: ball.y - outline.min.y,
            length: body.leg - outline.min.y,
            floor: body.soles.ground,
        }
    }
}

/// Returns the box around the lowest vertices, if there are any below the ankle.
fn outline(foot_vertices: &[Vec3], leg: f32) -> Option<Bounds> {
    let bottom = foot_vertices.iter().map(|point| point.y).reduce(f32::min).filter(|bottom| *bottom < SOLE * leg)?;
    Some(Bounds::around(foot_vertices.iter().copied().filter(|point| point.y < bottom + SOLE * leg)))
}

/// Guesses a sole from the foot's joints. Those that rest just above y = 0 are inside a foot that stands on it. `ankle`
/// is the ankle's height.
fn bare_outline(joints: impl Iterator<Item = Vec3>, ankle: f32, leg: f32) -> Bounds {
    let Bounds { min, max } = Bounds::around(joints);
    let bottom = if (0.0..ON_THE_FLOOR * leg).contains(&(ankle + min.y)) { -ankle } else { min.y };
    Bounds { min: Vec3::new(min.x, bottom, -HEEL * max.z), max }
}
