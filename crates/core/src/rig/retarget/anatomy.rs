//! A humanoid's bones and flesh in the shared T-pose, for what builds solids around them.

use super::body::{Body, Bone};
use super::bulk::owners;
use crate::error::Result;
use crate::rig::Model;
use glam::{BVec3, Quat, Vec3};

/// Fewer vertices than this show no shape.
const FEWEST_VERTICES: usize = 8;
/// The share of a bone's vertices that may stick out on each side, as a nose or a buckle does.
const OUTLIERS: f32 = 0.04;

/// In model units.
#[derive(Debug)]
pub struct Anatomy {
    /// Thigh plus shin.
    pub leg: f32,
    /// Parents first.
    pub bones: Vec<Fleshed>,
}

#[derive(Debug)]
pub struct Fleshed {
    pub role: &'static str,
    pub joint: usize,
    /// The nearest role toward the hips.
    pub parent: Option<usize>,
    /// At rest, in model space.
    pub place: Vec3,
    /// Takes a direction from model space at rest to character space in the T-pose.
    pub to_tpose: Quat,
    /// Takes a direction from character space in the T-pose to the joint's own space.
    pub axes: Quat,
    /// The corners of a box around the vertices that it carries most, at rest in model space. Empty if it has few.
    pub flesh: Vec<Vec3>,
}

impl Model {
    /// Fails with what keeps the model from being a humanoid.
    pub fn anatomy(&self) -> Result<&Anatomy> {
        let body = self.body()?;
        Ok(body.anatomy.get_or_init(|| self.dissect(body)))
    }

    fn dissect(&self, body: &Body) -> Anatomy {
        let surfaces =
            self.parts.iter().flat_map(|part| self.meshes[part.mesh].surfaces.iter().map(move |s| (part, s)));
        let owners = surfaces.flat_map(|(part, surface)| owners(self, part, surface));
        let mut flesh = vec![Vec::new(); self.skeleton.joints().len()];
        for (vertex, owner) in
            self.posed_vertices(self.skeleton.rest_pose(), self.skeleton.rest_matrices()).into_iter().zip(owners)
        {
            owner.into_iter().for_each(|joint| flesh[joint].push(vertex));
        }
        let bones = body.bones.iter().map(|bone| Fleshed {
            role: bone.role,
            joint: bone.joint,
            parent: bone.parent,
            place: bone.place,
            to_tpose: bone.to_tpose,
            axes: (bone.to_tpose * self.skeleton.rest_rotations()[bone.joint]).inverse().normalize(),
            flesh: boxed(bone, &flesh[bone.joint]),
        });
        Anatomy { leg: body.leg, bones: bones.collect() }
    }
}

/// The corners of the box around nearly all of the vertices, square to the bone in the T-pose.
fn boxed(bone: &Bone, vertices: &[Vec3]) -> Vec<Vec3> {
    if vertices.len() < FEWEST_VERTICES {
        return Vec::new();
    }
    let mut points: Vec<Vec3> = vertices.iter().map(|vertex| bone.to_tpose * *vertex).collect();
    let skipped = (points.len() as f32 * OUTLIERS) as usize;
    let [low, high] = [skipped, points.len() - 1 - skipped].map(|rank| {
        Vec3::from(
            [0, 1, 2].map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        )
    });
    let corner = |index: u8| Vec3::select(BVec3::from([1, 2, 4].map(|bit| index & bit == 0)), low, high);
    (0..8).map(|index| bone.to_tpose.inverse() * corner(index)).filter(|corner| corner.is_finite()).collect()
}
