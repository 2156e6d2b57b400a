//! Reads a character's joints and morphs, on its own skeleton or on the engine's.

use crate::handle::{MoonrigCharacter, MoonrigScene, with, with_character};
use crate::pointers::{List, Text, give, items};
use crate::status::{Failure, MoonrigStatus, Outcome};
use moonrig_runtime::{Binding, Bone, CharacterId, LocalTransform};
use std::mem::MaybeUninit;

/// One joint of a character's model. Parents come before their children.
#[repr(C)]
pub struct MoonrigJoint {
    /// Its name in the model's file.
    pub name: Text,
    /// Its parent's index, or -1.
    pub parent: i32,
}

/// A joint or a bone relative to its parent. It scales, then rotates, then translates.
#[repr(C)]
pub struct MoonrigTransform {
    /// X, Y and Z.
    pub translation: [f32; 3],
    /// A unit quaternion: X, Y, Z and W.
    pub rotation: [f32; 4],
    /// The scale along each of its axes.
    pub scale: [f32; 3],
}

/// A 4 by 4 matrix.
#[repr(C)]
pub struct MoonrigMatrix {
    /// Its columns, one after another. The translation is at 12, 13 and 14.
    pub elements: [f32; 16],
}

/// One bone or node of the engine's own skeleton.
#[repr(C)]
pub struct MoonrigBone {
    /// Its name. A joint's name or humanoid role matches it, whatever their letter case and punctuation.
    pub name: Text,
    /// Its parent's index, or -1. The bones may be in any order.
    pub parent: i32,
    /// Its rest transform, relative to its parent.
    pub rest: MoonrigMatrix,
}

/// A handle to an engine's skeleton that one character drives.
pub type MoonrigBinding = u32;

fn transform(&LocalTransform { translation, rotation, scale }: &LocalTransform) -> MoonrigTransform {
    MoonrigTransform { translation, rotation, scale }
}

fn matrix(&elements: &[f32; 16]) -> MoonrigMatrix {
    MoonrigMatrix { elements }
}

fn bound(
    bindings: &mut [Option<(CharacterId, Binding)>],
    handle: MoonrigBinding,
) -> Outcome<&mut (CharacterId, Binding)> {
    let binding = bindings.get_mut(handle as usize).and_then(Option::as_mut);
    binding.ok_or_else(|| Failure::invalid(format!("{handle} is not the handle of one of this scene's bindings")))
}

/// Lists a character's joints. A reload may change them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_joints(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    joints: *mut MoonrigJoint,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(joints, capacity, count) };
    with_character(scene, character, |state, id| {
        let character = state.scene.character(id)?;
        let joint = |(name, parent): (&str, Option<usize>)| MoonrigJoint {
            name: state.names.of(name),
            parent: parent.map_or(-1, |parent| parent as i32),
        };
        list.fill(character.joint_names().zip(character.joint_parents()).map(joint))
    })
}

/// Lists each joint relative to its parent. The character's own position, yaw and scale are in none of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_local_pose(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    transforms: *mut MoonrigTransform,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(transforms, capacity, count) };
    with_character(scene, character, |state, id| {
        state.scene.character(id)?.local_transforms(&mut state.scratch.transforms);
        list.fill(state.scratch.transforms.iter().map(transform))
    })
}

/// Lists each joint in the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_world_pose(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    matrices: *mut MoonrigMatrix,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(matrices, capacity, count) };
    with_character(scene, character, |state, id| {
        state.scene.character(id)?.world_matrices(&mut state.scratch.matrices);
        list.fill(state.scratch.matrices.iter().map(matrix))
    })
}

/// Lists the names of a character's morphs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_morph_names(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    names: *mut Text,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(names, capacity, count) };
    with_character(scene, character, |state, id| {
        list.fill(state.scene.character(id)?.morphs().iter().map(|(name, _)| state.names.of(name)))
    })
}

/// Lists how much each morph shows, where 1 is all of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_morph_weights(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    weights: *mut f32,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(weights, capacity, count) };
    with_character(scene, character, |state, id| {
        state.scene.character(id)?.morph_weights(&mut state.scratch.weights);
        list.fill(state.scratch.weights.iter().copied())
    })
}

/// Finds the index in `moonrig_morph_weights`, or -1, of each of the `count` morphs that the engine has on one mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_find_morphs(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    mesh: Text,
    names: *const Text,
    indices: *mut i32,
    count: usize,
) -> MoonrigStatus {
    // SAFETY: both of the caller's arrays have `count` items.
    let (names, list) = unsafe { (items(names, count), List::new(indices, count, None)) };
    with_character(scene, character, |state, id| {
        let names: Vec<&str> = names?.iter().map(|name| name.get("a morph's name")).collect::<Outcome<_>>()?;
        let found = state.scene.character(id)?.morph_indices(mesh.get("the mesh's name")?, &names);
        list.fill(found.into_iter().map(|index| index.map_or(-1, |index| index as i32)))
    })
}

/// Fits a skeleton that the engine imported from the character's model, or from its exported GLB. Its names, axes, units
/// and extra nodes may differ. If it has other bones or proportions, the failure says which.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_bind(
    scene: Option<&MoonrigScene>,
    character: MoonrigCharacter,
    bones: *const MoonrigBone,
    bone_count: usize,
    binding: Option<&mut MaybeUninit<MoonrigBinding>>,
) -> MoonrigStatus {
    let bone = |bone: &MoonrigBone| {
        Ok(Bone {
            name: bone.name.get("a bone's name")?.into(),
            parent: bone.parent.try_into().ok(),
            rest: bone.rest.elements,
        })
    };
    with_character(scene, character, |state, id| {
        // SAFETY: the caller passes `bone_count` bones.
        let mut new = Binding::new(unsafe { items(bones, bone_count) }?.iter().map(bone).collect::<Outcome<_>>()?)?;
        new.world_matrices(&state.scene.character(id)?)?;
        let handle = state.bindings.iter().position(Option::is_none).unwrap_or(state.bindings.len());
        give(binding, handle as MoonrigBinding)?;
        state.bindings.resize_with(state.bindings.len().max(handle + 1), || None);
        state.bindings[handle] = Some((id, new));
        Ok(())
    })
}

/// Frees a binding before its scene is closed. A later one may get the same handle.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_unbind(scene: Option<&MoonrigScene>, binding: MoonrigBinding) -> MoonrigStatus {
    with(scene, |state| {
        bound(&mut state.bindings, binding)?;
        state.bindings[binding as usize] = None;
        Ok(())
    })
}

/// Lists each of a binding's bones relative to its parent. A top bone is relative to the character's `MoonrigBody`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_bound_local_pose(
    scene: Option<&MoonrigScene>,
    binding: MoonrigBinding,
    transforms: *mut MoonrigTransform,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(transforms, capacity, count) };
    with(scene, |state| {
        let (id, binding) = bound(&mut state.bindings, binding)?;
        list.fill(binding.local_transforms(&state.scene.character(*id)?)?.iter().map(transform))
    })
}

/// Lists each of a binding's bones in the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_bound_world_pose(
    scene: Option<&MoonrigScene>,
    binding: MoonrigBinding,
    matrices: *mut MoonrigMatrix,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(matrices, capacity, count) };
    with(scene, |state| {
        let (id, binding) = bound(&mut state.bindings, binding)?;
        list.fill(binding.world_matrices(&state.scene.character(*id)?)?.iter().map(matrix))
    })
}
