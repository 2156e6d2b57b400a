//! Places one vertex among its bones. deform.wgsl does the same on the GPU.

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
    Linear,
    DualQuaternion,
}

/// A skin's bone, posed.
#[derive(Clone, Copy)]
pub struct Bone {
    /// From the mesh's space.
    pub matrix: Affine3A,
    /// The turn in the matrix, where dual quaternions need it.
    pub rotation: Quat,
}

impl Bone {
    pub fn new(matrix: Affine3A, needs_rotation: bool) -> Self {
        Self { matrix, rotation: if needs_rotation { nearest_rotation(matrix.matrix3) } else { Quat::IDENTITY } }
    }
}

impl Skinning {
    /// Where a vertex goes. `authored_share` is how much of it the file skins by dual quaternions.
    pub(super) fn place(self, position: Vec3, influences: &[Influence], bones: &[Bone], authored_share: f32) -> Vec3 {
        let Some(heaviest) = influences.iter().min_by(|a, b| b.weight.total_cmp(&a.weight)) else { return position };
        let heaviest = &bones[heaviest.bone as usize];
        let share = match self {
            Self::Rigid => return heaviest.matrix.transform_point3(position),
            Self::AsAuthored => authored_share,
            Self::Linear => 0.0,
            Self::DualQuaternion => 1.0,
        };
        let weighted = influences.iter().map(|influence| (&bones[influence.bone as usize], influence.weight));
        let linear = weighted.clone().map(|(bone, weight)| bone.matrix.transform_point3(position) * weight).sum();
        if share == 0.0 {
            return linear;
        }
        let bulge = if self == Self::AsAuthored {
            // FBX's tools first blend the bones' scales about the mesh's origin, and then their rigid motions.
            let stretch =
                |(bone, weight): (&Bone, f32)| bone.rotation.inverse() * (bone.matrix.matrix3 * position) * weight;
            let stretched: Vec3 = weighted.clone().map(stretch).sum();
            let goal = |bone: &Bone| bone.rotation * stretched + Vec3::from(bone.matrix.translation);
            bulge(heaviest.rotation, weighted, |bone| goal(bone) - linear)
        } else {
            bulge(heaviest.rotation, weighted, |bone| bone.matrix.transform_point3(position) - linear)
        };
        linear + bulge * share
    }
}

/// From a vertex's linear blend to where dual quaternions put it. `offset` is where one bone alone would.
///
/// Each bone's dual quaternion is made for this vertex: the bone's turn, and a move by its offset. For rigid bones
/// that is the usual blend. Scale only shifts the offsets, so it needs no case of its own.
fn bulge<'a>(lead: Quat, bones: impl Iterator<Item = (&'a Bone, f32)>, offset: impl Fn(&Bone) -> Vec3) -> Vec3 {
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

    fn place(skinning: Skinning, root: Affine3A, forearm: Affine3A, share: f32) -> Vec3 {
        let forearm = Affine3A::from_translation(ELBOW) * forearm * Affine3A::from_translation(-ELBOW);
        skinning.place(VERTEX, &HALVES, &[root, root * forearm].map(|matrix| Bone::new(matrix, true)), share)
    }

    #[test]
    fn a_twist_collapses_linearly_and_keeps_its_girth_with_dual_quaternions() {
        let twist = Affine3A::from_rotation_x(120f32.to_radians());
        let radius = |skinning, share| place(skinning, Affine3A::IDENTITY, twist, share).distance(ELBOW);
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
        let found = Skinning::AsAuthored.place(Vec3::Y, &HALVES, &bones, 1.0);
        assert!(found.distance(Quat::from_rotation_x(1.0) * Vec3::Y * 2.0) < 1e-5, "{found}");
    }

    #[test]
    fn dual_quaternions_follow_a_scaled_or_mirrored_armature_and_a_scaled_bone() {
        let halfway = Quat::from_rotation_x(1.0) * Vec3::Y * 0.1;
        let twist = Affine3A::from_rotation_x(2.0);
        for scale in [Vec3::splat(0.01), Vec3::splat(100.0), Vec3::new(-2.0, 2.0, 2.0)] {
            let root = Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(2.5), Vec3::ZERO);
            let found = root.inverse().transform_point3(place(Skinning::DualQuaternion, root, twist, 0.0));
            assert!(found.distance(ELBOW + halfway) < 1e-5, "{scale}: {found}");
        }
        let swollen = twist * Affine3A::from_scale(Vec3::new(1.0, 3.0, 3.0));
        let found = place(Skinning::DualQuaternion, Affine3A::IDENTITY, swollen, 0.0);
        assert!((found.distance(ELBOW) - 0.2).abs() < 0.01 && (found.x - ELBOW.x).abs() < 1e-5, "{found}");
        let gone = place(Skinning::DualQuaternion, Affine3A::IDENTITY, Affine3A::from_scale(Vec3::ZERO), 0.0);
        assert!(gone.distance(ELBOW.midpoint(VERTEX)) < 1e-5, "{gone}");
    }
}
