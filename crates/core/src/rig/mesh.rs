//! Triangle meshes, and how joints and morphs move them. The importer guarantees every index and length here.

use super::{Bone, Pose, Skinning};
use glam::{Affine3A, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Triangles with one material. Each attribute has one entry a vertex, or none where it says so.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Surface {
    /// Vertex positions in the mesh's space.
    #[serde(with = "crate::stored")]
    pub positions: Vec<Vec3>,
    /// Vertex normals. If it is empty, the surface is shaded flat.
    #[serde(skip)]
    pub normals: Vec<Vec3>,
    /// Vertex tangents, or none. `w` is the bitangent's sign.
    #[serde(skip)]
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates, either of which may be empty.
    #[serde(skip)]
    pub uvs: [Vec<Vec2>; 2],
    /// Linear vertex colours, or none.
    #[serde(skip)]
    pub colors: Vec<Vec4>,
    /// [`Self::influences_per_vertex`] for each vertex in turn, with weights that sum to 1.
    #[serde(with = "crate::stored")]
    pub influences: Vec<Influence>,
    /// The number of skin weights on each vertex, or 0 for a rigid surface.
    pub influences_per_vertex: usize,
    /// How much of each vertex the file skins by dual quaternions rather than linearly. If it is empty, all are 0.
    #[serde(with = "crate::stored")]
    pub dual_quaternion_weights: Vec<f32>,
    /// Three vertex indices for each triangle, anticlockwise from the front.
    #[serde(with = "crate::stored")]
    pub indices: Vec<u32>,
    /// The morph targets, in the order of the part's morph channels. A channel with in-betweens has several.
    #[serde(with = "morph_positions")]
    pub morphs: Vec<MorphTarget>,
    /// One ramp for each of [`Self::morphs`]. If it is empty, each target takes the weight of its own channel.
    pub ramps: Vec<Ramp>,
    /// Indexes the model's materials.
    pub material: usize,
}

/// One skin weight of one vertex.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Influence {
    /// Indexes the joints of the part's skin.
    pub bone: u32,
    /// How much the bone moves the vertex, from 0 to 1.
    pub weight: f32,
}

/// The vertices that a morph moves, in rising order.
pub type MorphTarget = Vec<MorphDelta>;

/// What a morph at weight 1 adds to one vertex.
#[derive(Clone, Copy, Debug)]
pub struct MorphDelta {
    /// The vertex's index in its surface.
    pub vertex: u32,
    /// The change in position, in the mesh's space.
    pub position: Vec3,
    /// The change in normal, in the mesh's space.
    pub normal: Vec3,
}

/// Stores morph targets without their normals, which only drawing needs.
mod morph_positions {
    use super::{MorphDelta, MorphTarget};
    use glam::Vec3;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Stored {
        #[serde(with = "crate::stored")]
        vertices: Vec<u32>,
        #[serde(with = "crate::stored")]
        positions: Vec<Vec3>,
    }

    pub fn serialize<S: Serializer>(targets: &[MorphTarget], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(targets.iter().map(|target| {
            let (vertices, positions) = target.iter().map(|delta| (delta.vertex, delta.position)).unzip();
            Stored { vertices, positions }
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<MorphTarget>, D::Error> {
        let delta = |(vertex, position)| MorphDelta { vertex, position, normal: Vec3::ZERO };
        let target = |stored: Stored| stored.vertices.into_iter().zip(stored.positions).map(delta).collect();
        Ok(Vec::deserialize(deserializer)?.into_iter().map(target).collect())
    }
}

/// How a target's weight follows its channel: 1 at its own stop, falling to 0 at the stops on either side.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ramp {
    /// The morph channel, counted from the part's first.
    pub channel: usize,
    /// The channel's weights at which a shape shows alone: at least two, rising, with 0 for the mesh itself.
    pub stops: Arc<[f32]>,
    /// The index of the stop at which this target has its full weight.
    pub stop: usize,
}

impl Ramp {
    /// Returns the target's weight at a weight of its channel. Beyond the outer stops it is extrapolated.
    pub fn weight(&self, channel: f32) -> f32 {
        let next = self.stops.partition_point(|stop| *stop <= channel).clamp(1, self.stops.len() - 1);
        let along = (channel - self.stops[next - 1]) / (self.stops[next] - self.stops[next - 1]);
        match next.checked_sub(self.stop) {
            Some(0) => along,
            Some(1) => 1.0 - along,
            _ => 0.0,
        }
    }
}

/// Geometry that one or more parts show.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Mesh {
    /// The name in the file, which may be empty.
    pub name: String,
    /// The triangles, split by material.
    pub surfaces: Vec<Surface>,
}

/// Binds a mesh's vertices to joints.
#[derive(Debug, Serialize, Deserialize)]
pub struct Skin {
    /// Each bone's joint and inverse bind matrix, which maps the mesh's space to that joint's space in the bind pose.
    pub bones: Vec<(usize, Affine3A)>,
}

impl Skin {
    /// Fills in the bind-pose matrix of each of its joints that `bound` lacks. `mesh` maps the mesh's space to theirs.
    pub(super) fn add_bound_joints(&self, mesh: Affine3A, bound: &mut [Option<Affine3A>]) {
        for (joint, inverse_bind) in &self.bones {
            bound[*joint] = bound[*joint].or(Some(mesh * inverse_bind.inverse()).filter(Affine3A::is_finite));
        }
    }
}
/// A mesh placed in the skeleton.
#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    /// Indexes the model's meshes.
    pub mesh: usize,
    /// The joint that carries the surfaces that are not skinned.
    pub joint: usize,
    /// Indexes the model's skins.
    pub skin: Option<usize>,
    /// The pose's morph channel for the mesh's first target; the others follow.
    pub first_morph: usize,
}

impl Surface {
    /// The weight of each of [`Self::morphs`].
    pub fn morph_weights(&self, part: &Part, pose: &Pose) -> impl Iterator<Item = f32> {
        (0..self.morphs.len()).map(|target| match self.ramps.get(target) {
            Some(ramp) => ramp.weight(pose.morph(part.first_morph + ramp.channel)),
            None => pose.morph(part.first_morph + target),
        })
    }

    /// Whether any vertex is skinned by dual quaternions.
    pub fn needs_rotations(&self, skinning: Skinning) -> bool {
        skinning == Skinning::DualQuaternion
            || (skinning == Skinning::AsAuthored && !self.dual_quaternion_weights.is_empty())
    }

    /// The vertices after morphing and skinning as the file asks, in the space of `joints`.
    pub fn posed(&self, part: &Part, skins: &[Skin], pose: &Pose, joints: &[Affine3A]) -> Vec<Vec3> {
        self.posed_by(Skinning::AsAuthored, part, skins, pose, joints)
    }

    /// Morphs and skins the vertices by a given method, in the space of `joints`. It is the reference for the GPU's
    /// result.
    pub fn posed_by(
        &self,
        skinning: Skinning,
        part: &Part,
        skins: &[Skin],
        pose: &Pose,
        joints: &[Affine3A],
    ) -> Vec<Vec3> {
        let mut positions = self.positions.clone();
        for (target, weight) in self.morphs.iter().zip(self.morph_weights(part, pose)) {
            for delta in if weight == 0.0 { &[] } else { &target[..] } {
                positions[delta.vertex as usize] += delta.position * weight;
            }
        }
        let (Some(skin), 1..) = (part.skin, self.influences_per_vertex) else {
            return positions.into_iter().map(|position| joints[part.joint].transform_point3(position)).collect();
        };
        let bone =
            |(joint, bind): &(usize, Affine3A)| Bone::new(joints[*joint] * *bind, self.needs_rotations(skinning));
        let bones: Vec<Bone> = skins[skin].bones.iter().map(bone).collect();
        for (vertex, influences) in self.influences.chunks(self.influences_per_vertex).enumerate() {
            positions[vertex] =
                skinning.skin_vertex(positions[vertex], influences, &bones, self.dual_quaternion_weight(vertex));
        }
        positions
    }

    /// Returns how much of a vertex the file skins by dual quaternions, from 0 to 1.
    pub fn dual_quaternion_weight(&self, vertex: usize) -> f32 {
        self.dual_quaternion_weights.get(vertex).copied().unwrap_or(0.0)
    }
}
