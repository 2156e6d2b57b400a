//! Linear blend skinning and dual quaternion skinning of one vertex. deform.wgsl does the same on the GPU.

use super::Influence;
use crate::math::nearest_rotation;
use glam::{Affine3A, Quat, Vec3, Vec4};

/// How the bones that share a vertex are blended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Skinning {
    /// Linear, unless the file asks for dual quaternions.
    #[default]
    AsAuthored,
    /// Each vertex follows its heaviest bone alone.
    Rigid,
    /// Linear blend skinning, which loses volume where a joint twists.
    Linear,
    /// Dual quaternion skinning, which keeps that volume.
    DualQuaternion,
}

/// A skin's bone, posed.
#[derive(Clone, Copy)]
pub struct Bone {
    /// The skinning matrix, from the mesh's space to the space of the posed joints.
    pub matrix: Affine3A,
    /// The matrix's rotation where dual quaternions need it, and otherwise the identity.
    pub rotation: Quat,
}

impl Bone {
    /// Wraps a skinning matrix. Its rotation is extracted only if `needs_rotation` is set.
    pub fn new(matrix: Affine3A, needs_rotation: bool) -> Self {
        Self { matrix, rotation: if needs_rotation { nearest_rotation(matrix.matrix3) } else { Quat::IDENTITY } }
    }
}

impl Skinning {
    /// Returns a vertex's skinned position. `authored_weight` is how much of it the file skins by dual quaternions.
    pub(super) fn skin_vertex(
        self,
        position: Vec3,
        influences: &[Influence],
        bones: &[Bone],
        authored_weight: f32,
    ) -> Vec3 {
        let Some(heaviest) = influences.iter().min_by(|a, b| b.weight.total_cmp(&a.weight)) else { return position };
        let heaviest = &bones[heaviest.bone as usize];
        let dual_weight = match self {
            Self::Rigid => return heaviest.matrix.transform_point3(position),
            Self::AsAuthored => authored_weight,
            Self::Linear => 0.0,
            Self::DualQuaternion => 1.0,
        };
        let weighted = influences.iter().map(|influence| (&bones[influence.bone as usize], influence.weight));
        let linear = weighted.clone().map(|(bone, weight)| bone.matrix.transform_point3(position) * weight).sum();
        if dual_weight == 0.0 {
            return linear;
        }
        let dual_quaternion_offset = if self == Self::AsAuthored {
            // FBX's tools first blend the bones' scales about the mesh's origin, and then their rigid motions.
            let stretch =
                |(bone, weight): (&Bone, f32)| bone.rotation.inverse() * (bone.matrix.matrix3 * position) * weight;
            let stretched: Vec3 = weighted.clone().map(stretch).sum();
            let goal = |bone: &Bone| bone.rotation * stretched + Vec3::from(bone.matrix.translation);
            dual_quaternion_offset(heaviest.rotation, weighted, |bone| goal(bone) - linear)
        } else {
            dual_quaternion_offset(heaviest.rotation, weighted, |bone| bone.matrix.transform_point3(position) - linear)
        };
        linear + dual_quaternion_offset * dual_weight
    }
}

/// Returns the offset from a vertex's linear blend to where dual quaternions put it. `offset` gives that for one bone
/// alone.
///
/// Each bone's dual quaternion is made for this vertex, from the bone's rotation and its offset. For rigid bones that
/// is the standard blend. Scale only shifts the offsets, so it needs no case of its own.
fn dual_quaternion_offset<'a>(
    lead: Quat,
    bones: impl Iterator<Item = (&'a Bone, f32)>,
    offset: impl Fn(&Bone) -> Vec3,
) -> Vec3 {
    let (mut real, mut dual) = (Vec4::ZERO, Vec4::ZERO);
    for (bone, weight) in bones {
        let turn = bone.rotation * if bone.rotation.dot(lead) < 0.0 { -weight } else { weight };
        real += Vec4::from(turn);
        dual += Vec4::from(Quat::from_vec4(offset(bone).extend(0.0)) * turn);
    }
    // `real` is never 0: no turn opposes the heaviest.
    (Quat::from_vec4(dual) * Quat::from_vec4(real).conjugate()).xyz() / real.length_squared()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HALVES: [Influence; 2] = [Influence { bone: 0, weight: 0.5 }, Influence { bone: 1, weight: 0.5 }];
    /// An arm along x has its elbow here, and this vertex lies 0.1 above it.
    const ELBOW: Vec3 = Vec3::new(0.4, 1.3, 0.0);
    const VERTEX: Vec3 = Vec3::new(0.4, 1.4, 0.0);

    fn skin_vertex(skinning: Skinning, root: Affine3A, forearm: Affine3A, dual_weight: f32) -> Vec3 {
        let forearm = Affine3A::from_translation(ELBOW) * forearm * Affine3A::from_translation(-ELBOW);
        skinning.skin_vertex(
            VERTEX,
            &HALVES,
            &[root, root * forearm].map(|matrix| Bone::new(matrix, true)),
            dual_weight,
        )
    }

    #[test]
    fn a_twist_collapses_linearly_and_keeps_its_girth_with_dual_quaternions() {
        let twist = Affine3A::from_rotation_x(120f32.to_radians());
        let radius =
            |skinning, dual_weight| skin_vertex(skinning, Affine3A::IDENTITY, twist, dual_weight).distance(ELBOW);
        let found = [
            radius(Skinning::Linear, 1.0),
            radius(Skinning::AsAuthored, 0.5),
            radius(Skinning::DualQuaternion, 0.0),
            radius(Skinning::Rigid, 0.0),
        ];
        assert!(Vec4::from(found).abs_diff_eq(Vec4::new(0.05, 0.075, 0.1, 0.1), 1e-5), "{found:?}");
    }

    #[test]
    fn as_authored_scales_are_blended_before_the_turn() {
        let swollen = Affine3A::from_rotation_x(2.0) * Affine3A::from_scale(Vec3::splat(3.0));
        let bones = [Affine3A::IDENTITY, swollen].map(|matrix| Bone::new(matrix, true));
        let found = Skinning::AsAuthored.skin_vertex(Vec3::Y, &HALVES, &bones, 1.0);
        assert!(found.distance(Quat::from_rotation_x(1.0) * Vec3::Y * 2.0) < 1e-5, "{found}");
    }

    #[test]
    fn dual_quaternions_follow_a_scaled_or_mirrored_armature_and_a_scaled_bone() {
        let halfway = Quat::from_rotation_x(1.0) * Vec3::Y * 0.1;
        let twist = Affine3A::from_rotation_x(2.0);
        for scale in [Vec3::splat(0.01), Vec3::splat(100.0), Vec3::new(-2.0, 2.0, 2.0)] {
            let root = Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(2.5), Vec3::ZERO);
            let found = root.inverse().transform_point3(skin_vertex(Skinning::DualQuaternion, root, twist, 0.0));
            assert!(found.distance(ELBOW + halfway) < 1e-5, "{scale}: {found}");
        }
        let swollen = twist * Affine3A::from_scale(Vec3::new(1.0, 3.0, 3.0));
        let found = skin_vertex(Skinning::DualQuaternion, Affine3A::IDENTITY, swollen, 0.0);
        assert!((found.distance(ELBOW) - 0.2).abs() < 0.01 && (found.x - ELBOW.x).abs() < 1e-5, "{found}");
        let gone = skin_vertex(Skinning::DualQuaternion, Affine3A::IDENTITY, Affine3A::from_scale(Vec3::ZERO), 0.0);
        assert!(gone.distance(ELBOW.midpoint(VERTEX)) < 1e-5, "{gone}");
    }
}
