//! A rough hull of the trunk, head and legs: what a humanoid sits, kneels or lies on.

use super::body::Body;
use crate::rig::{BodyPart, Model, Part, Role, Surface};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Each role with its radius in leg lengths, for where no mesh shows it.
#[rustfmt::skip]
const BEARING: [(Role, f32); 9] = [
    (Role::HIPS, 0.13), (Role::SPINE, 0.12), (Role::CHEST, 0.13), (Role::UPPER_CHEST, 0.13), (Role::HEAD, 0.12),
    (Role::LEFT_UPPER_LEG, 0.1), (Role::RIGHT_UPPER_LEG, 0.1), (Role::LEFT_LOWER_LEG, 0.06), (Role::RIGHT_LOWER_LEG, 0.06),
];
/// Vertices less than this many leg lengths above the ankles are left out. Boots and hems would lift a walker off its
/// soles.
const HEM: f32 = 0.15;

/// The outermost points of the bones that can bear a body's weight.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Hull {
    /// Each bone with its outermost points, as offsets from its joint in the T-pose.
    outlines: Vec<(usize, Vec<Vec3>)>,
}

impl Hull {
    pub fn find(body: &Body, model: &Model) -> Self {
        let vertices = model.posed_vertices(model.skeleton.rest_pose(), model.skeleton.rest_matrices());
        let owners = vertex_owners(model);
        let hem = body.middle(BodyPart::LowerLeg).y - (0.5 - HEM) * body.leg;
        let outline = |(role, radius): (Role, f32)| {
            let index = body.find(role)?;
            let bone = &body.bones[index];
            let points =
                vertices.iter().zip(&owners).filter(|(vertex, owner)| **owner == Some(bone.joint) && vertex.y > hem);
            let points: Vec<Vec3> = points.map(|(vertex, _)| bone.to_tpose * (*vertex - bone.position)).collect();
            let outermost = |way: Vec3| points.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)));
            Some((index, directions().map(|way| outermost(way).unwrap_or(way * radius * body.leg)).collect()))
        };
        Self { outlines: BEARING.into_iter().filter_map(outline).collect() }
    }

    /// The height of the lowest point, given each bone's position and its rotation from the T-pose.
    pub fn lowest(&self, positions: &[Vec3], rotations: &[Quat]) -> f32 {
        Self::lowest_of(&self.outlines, positions, rotations)
    }

    /// Returns the height of the lowest point of the trunk and head, leaving out the legs, which are listed last.
    pub fn seat(&self, positions: &[Vec3], rotations: &[Quat]) -> f32 {
        Self::lowest_of(&self.outlines[..self.outlines.len() - 4], positions, rotations)
    }

    /// Returns how far a bone's flesh reaches ahead of it in the T-pose, or 0 for a bone with no outline.
    pub fn front(&self, bone: usize) -> f32 {
        let points = self.outlines.iter().filter(|(other, _)| *other == bone).flat_map(|(_, points)| points);
        points.map(|point| point.z).fold(0.0, f32::max)
    }

    fn lowest_of(outlines: &[(usize, Vec<Vec3>)], positions: &[Vec3], rotations: &[Quat]) -> f32 {
        let heights = outlines.iter().flat_map(|(bone, points)| {
            let height = positions[*bone].y;
            let up = rotations[*bone].inverse() * Vec3::Y;
            points.iter().map(move |point| height + point.dot(up))
        });
        heights.fold(f32::INFINITY, f32::min)
    }
}

/// Yields the unit directions to the faces, edges and corners of a cube.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|index| {
        Vec3::from([index % 3, index / 3 % 3, index / 9].map(|step| step as f32 - 1.0)).try_normalize()
    })
}

/// Returns the joint that moves each vertex most, in the order of [`Model::posed_vertices`].
pub(super) fn vertex_owners(model: &Model) -> Vec<Option<usize>> {
    model.surfaces().flat_map(|(part, surface)| surface_owners(model, part, surface)).collect()
}
/// Returns the joint that moves each of a surface's vertices most. Rigid parts count only on the head or in a mostly
/// rigid model, as elsewhere they are capes and gear.
fn surface_owners(model: &Model, part: &Part, surface: &Surface) -> Vec<Option<usize>> {
    if part.skin.is_none() || surface.influences_per_vertex == 0 {
        let bone = model.skeleton.ancestry(part.joint).take(2).find(|joint| model.humanoid.role_of(*joint).is_some());
        let is_body = bone == model.humanoid.joint(Role::HEAD)
            || model.parts.iter().filter(|part| part.skin.is_some()).count() * 4 < model.parts.len();
        return vec![if is_body { bone } else { None }; surface.positions.len()];
    }
    (0..surface.positions.len()).map(|vertex| model.heaviest_joint(part, surface, vertex)).collect()
}
