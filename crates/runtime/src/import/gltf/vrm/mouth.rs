//! The part of a mood that lies in the mouth, so that speech can close the lips and leave the eyes alone.

use super::targets::{Binds, sum};
use moonrig_core::rig::{Mesh, MorphDelta, MorphTarget};

/// A vertex that a vowel moves by this share of the vowels' greatest move is wholly in the mouth.
const WHOLLY: f32 = 0.05;

/// For each surface of a mesh and each vertex, how much it is in the mouth, from 0 to 1.
pub struct MouthMask(Vec<Vec<f32>>);

impl MouthMask {
    pub fn new(mesh: &Mesh, vowels: &[&Binds]) -> Self {
        let mut moves: Vec<Vec<f32>> = mesh.surfaces.iter().map(|surface| vec![0.0; surface.positions.len()]).collect();
        for (surface, moves) in mesh.surfaces.iter().zip(&mut moves) {
            for delta in vowels.iter().flat_map(|binds| sum(&surface.morphs, binds)) {
                let most = &mut moves[delta.vertex as usize];
                *most = most.max(delta.position.length());
            }
        }
        let greatest = moves.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
        for share in moves.iter_mut().flatten() {
            *share = (*share / greatest / WHOLLY).min(1.0);
        }
        Self(moves)
    }

    /// For each surface, the target that undoes `binds` within the mouth.
    pub fn undoing(&self, mesh: &Mesh, binds: &Binds) -> Vec<MorphTarget> {
        let of_surface = |(surface, mask): (&moonrig_core::rig::Surface, &Vec<f32>)| {
            let undo = |delta: MorphDelta| {
                let share = mask[delta.vertex as usize];
                (share > 0.0).then_some(MorphDelta {
                    position: -share * delta.position,
                    normal: -share * delta.normal,
                    ..delta
                })
            };
            sum(&surface.morphs, binds).into_iter().filter_map(undo).collect()
        };
        mesh.surfaces.iter().zip(&self.0).map(of_surface).collect()
    }

    /// How much of one of the mesh's targets lies in the mouth, from 0 to 1.
    pub fn share_of(&self, mesh: &Mesh, target: usize) -> f32 {
        let (mut within, mut whole) = (0.0, f32::MIN_POSITIVE);
        for (surface, mask) in mesh.surfaces.iter().zip(&self.0) {
            for delta in &surface.morphs[target] {
                within += delta.position.length() * mask[delta.vertex as usize];
                whole += delta.position.length();
            }
        }
        (within / whole).min(1.0)
    }
}
