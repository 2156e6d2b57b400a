//! The outline of the trunk, head and legs: what a humanoid sits, kneels or lies on.

use super::body::Body;
use crate::rig::{Model, Part, Surface};
use glam::{Quat, Vec3};

/// Each role with its radius in leg lengths, for where no mesh shows it.
#[rustfmt::skip]
const BEARING: [(&str, f32); 9] = [
    ("hips", 0.13), ("spine", 0.12), ("chest", 0.13), ("upper_chest", 0.13), ("head", 0.12),
    ("left_upper_leg", 0.1), ("right_upper_leg", 0.1), ("left_lower_leg", 0.06), ("right_lower_leg", 0.06),
];
/// Leg lengths above the ankles. Boots and hems that rest lower would lift a walker off its soles.
const HEM: f32 = 0.15;

#[derive(Debug, Default)]
pub(super) struct Bulk {
    /// Each bone with its outermost points, as offsets from its joint in the T-pose.
    outlines: Vec<(usize, Vec<Vec3>)>,
}

impl Bulk {
    pub fn find(body: &Body, model: &Model) -> Self {
        let vertices = model.posed_vertices(model.skeleton.rest_pose(), model.skeleton.rest_matrices());
        let surfaces =
            model.parts.iter().flat_map(|part| model.meshes[part.mesh].surfaces.iter().map(move |s| (part, s)));
        let owners: Vec<Option<usize>> = surfaces.flat_map(|(part, surface)| owners(model, part, surface)).collect();
        let hem = body.middle("lower_leg").y - (0.5 - HEM) * body.leg;
        let outline = |(role, radius): (&str, f32)| {
            let index = body.find(role)?;
            let bone = &body.bones[index];
            let own =
                vertices.iter().zip(&owners).filter(|(vertex, owner)| **owner == Some(bone.joint) && vertex.y > hem);
            let own: Vec<Vec3> = own.map(|(vertex, _)| bone.to_tpose * (*vertex - bone.place)).collect();
            let outermost = |way: Vec3| own.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)));
            Some((index, directions().map(|way| outermost(way).unwrap_or(way * radius * body.leg)).collect()))
        };
        Self { outlines: BEARING.into_iter().filter_map(outline).collect() }
    }

    /// The height of the lowest point, given each bone's place and its turn from the T-pose.
    pub fn lowest(&self, places: &[Vec3], turns: &[Quat]) -> f32 {
        Self::lowest_of(&self.outlines, places, turns)
    }

    /// The same without the legs, which are listed last.
    pub fn seat(&self, places: &[Vec3], turns: &[Quat]) -> f32 {
        Self::lowest_of(&self.outlines[..self.outlines.len() - 4], places, turns)
    }

    fn lowest_of(outlines: &[(usize, Vec<Vec3>)], places: &[Vec3], turns: &[Quat]) -> f32 {
        let heights = outlines.iter().flat_map(|(bone, points)| {
            let (height, up) = (places[*bone].y, turns[*bone].inverse() * Vec3::Y);
            points.iter().map(move |point| height + point.dot(up))
        });
        heights.fold(f32::INFINITY, f32::min)
    }
}

/// To the faces, edges and corners of a cube.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|index| {
        Vec3::from([index % 3, index / 3 % 3, index / 9].map(|step| step as f32 - 1.0)).try_normalize()
    })
}

/// The joint that carries each vertex most. Rigid parts count only on the head or in a mostly rigid model, as
/// elsewhere they are capes and gear.
pub(super) fn owners(model: &Model, part: &Part, surface: &Surface) -> Vec<Option<usize>> {
    if part.skin.is_none() || surface.influences_per_vertex == 0 {
        let bone = model
            .skeleton
            .ancestry(part.joint)
            .take(2)
            .find(|joint| model.humanoid.roles().any(|role| role.1 == *joint));
        let is_body = bone == model.humanoid.joint("head")
            || model.parts.iter().filter(|part| part.skin.is_some()).count() * 4 < model.parts.len();
        return vec![bone.filter(|_| is_body); surface.positions.len()];
    }
    (0..surface.positions.len()).map(|vertex| model.heaviest_joint(part, surface, vertex)).collect()
}
