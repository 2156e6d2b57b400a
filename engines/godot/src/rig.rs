//! Poses one imported Skeleton3D and the blend shapes of its meshes.

use crate::values::matrix;
use godot::classes::{ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use moonrig_runtime::{Binding, Bone, Character, LocalTransform, Result};

pub struct Rig {
    skeleton: Gd<Skeleton3D>,
    /// Its first bone stands for the Skeleton3D node, and the skeleton's own follow.
    binding: Binding,
    /// What each bone was last set to. A call into Godot costs more than a comparison.
    written: Vec<Option<LocalTransform>>,
    meshes: Vec<MorphedMesh>,
    weights: Vec<f32>,
}

struct MorphedMesh {
    mesh: Gd<MeshInstance3D>,
    /// Each blend shape that the character has: its index, its morph's index, and the weight that it was last set to.
    shapes: Vec<(i32, usize, f32)>,
}

impl Rig {
    /// `body` is the node that stands where the character does.
    pub fn new(character: &Character, body: &Gd<Node3D>, skeleton: Gd<Skeleton3D>) -> Result<Self> {
        // The character's scale goes into the bones, since a physics body must not be scaled.
        let placed = body.get_global_transform().orthonormalized().affine_inverse() * skeleton.get_global_transform();
        let rest = matrix(placed.scaled(Vector3::ONE / character.scale() as f32));
        let bone = |index: i32| Bone {
            name: skeleton.get_bone_name(index).to_string(),
            parent: Some((skeleton.get_bone_parent(index) + 1) as usize),
            rest: matrix(skeleton.get_bone_rest(index)),
        };
        let node = Bone { name: String::new(), parent: None, rest };
        let binding = Binding::new(std::iter::once(node).chain((0..skeleton.get_bone_count()).map(bone)).collect())?;
        let meshes = descendants::<MeshInstance3D>(body).filter_map(|mesh| MorphedMesh::new(character, mesh)).collect();
        Ok(Self {
            written: vec![None; skeleton.get_bone_count() as usize],
            skeleton,
            binding,
            meshes,
            weights: Vec::new(),
        })
    }

    pub fn pose(&mut self, character: &Character) -> Result<()> {
        if !self.skeleton.is_instance_valid() {
            return Ok(());
        }
        let pose = &self.binding.local_transforms(character)?[1..];
        for ((bone, new), written) in (0..).zip(pose).zip(&mut self.written) {
            let is_first = written.is_none();
            let written = written.get_or_insert(*new);
            if replace_if_moved(&mut written.translation, new.translation) || is_first {
                self.skeleton.set_bone_pose_position(bone, Vector3::from_array(new.translation));
            }
            if replace_if_moved(&mut written.rotation, new.rotation) || is_first {
                let [x, y, z, w] = new.rotation;
                self.skeleton.set_bone_pose_rotation(bone, Quaternion::new(x, y, z, w));
            }
            if replace_if_moved(&mut written.scale, new.scale) || is_first {
                self.skeleton.set_bone_pose_scale(bone, Vector3::from_array(new.scale));
            }
        }
        if !self.meshes.is_empty() {
            character.morph_weights(&mut self.weights);
        }
        for MorphedMesh { mesh, shapes } in self.meshes.iter_mut().filter(|morphed| morphed.mesh.is_instance_valid()) {
            for (shape, morph, written) in
                shapes.iter_mut().filter(|(_, morph, written)| self.weights[*morph] != *written)
            {
                *written = self.weights[*morph];
                mesh.set_blend_shape_value(*shape, *written);
            }
        }
        Ok(())
    }
}

impl MorphedMesh {
    fn new(character: &Character, mesh: Gd<MeshInstance3D>) -> Option<Self> {
        let shapes = mesh.get_mesh()?.try_cast::<ArrayMesh>().ok()?;
        let names: Vec<String> =
            (0..shapes.get_blend_shape_count()).map(|shape| shapes.get_blend_shape_name(shape).to_string()).collect();
        let morphs = character.morph_indices(&mesh.get_name().to_string(), &names);
        let shapes: Vec<_> = (0..).zip(morphs).filter_map(|(shape, morph)| Some((shape, morph?, f32::NAN))).collect();
        (!shapes.is_empty()).then_some(Self { mesh, shapes })
    }
}

/// Replaces a value that has changed by more than the rounding of a pose, and says whether it did.
fn replace_if_moved<const N: usize>(written: &mut [f32; N], new: [f32; N]) -> bool {
    const ROUNDING: f32 = 2e-6;
    let has_moved = written.iter().zip(new).any(|(old, new)| (old - new).abs() > ROUNDING);
    if has_moved {
        *written = new;
    }
    has_moved
}

/// A node and those below it that are of one class.
pub fn descendants<T: GodotClass + Inherits<Node> + Inherits<Node3D>>(
    node: &Gd<Node3D>,
) -> impl Iterator<Item = Gd<T>> {
    let below = node.find_children_ex("*").owned(false).done();
    let all: Vec<Gd<Node>> = std::iter::once(node.clone().upcast()).chain(below.iter_shared()).collect();
    all.into_iter().filter_map(|node| node.try_cast().ok())
}
