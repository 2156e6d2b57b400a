//! The pieces as one model, so that they are drawn like any other.

use super::Piece;
use crate::math::Transform;
use crate::rig::{Image, Joint, Material, Mesh, Model, Part, Skeleton, Surface, Texture, Wrap};
use glam::{Affine2, Vec3Swizzles, Vec4};

pub(super) fn model_of(pieces: &[Piece]) -> Model {
    let mut surface = Surface::default();
    for Piece { mesh, color, .. } in pieces {
        let first = surface.positions.len() as u32;
        surface.indices.extend(mesh.indices().iter().flatten().map(|index| first + index));
        surface.positions.extend(mesh.vertices());
        surface.colors.resize(surface.positions.len(), *color);
    }
    // Off the round numbers, where upright faces would lie along the edge of a square.
    surface.uvs[0] = surface.positions.iter().map(|position| position.xz() + 0.013).collect();
    let joint = Joint { name: "ground".into(), parent: None, rest: Transform::IDENTITY };
    let mut model = Model::new(Skeleton::new(vec![joint], Vec::new()), Vec::new());
    model.parts.push(Part { mesh: 0, joint: 0, skin: None, first_morph: 0 });
    model.meshes.push(Mesh { surfaces: vec![surface], ..Mesh::default() });
    model.images.push(checks());
    let color_texture =
        Some(Texture { image: 0, uv_set: 0, uv_transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: true });
    model.materials.push(Material {
        color: Vec4::ONE,
        color_texture,
        roughness: 0.9,
        double_sided: true,
        ..Material::default()
    });
    model.measured()
}

/// Two squares each way, against which a foot's slide shows.
fn checks() -> Image {
    const SIDE: u32 = 32;
    let shade = |index: u32| if (index % SIDE < SIDE / 2) == (index / SIDE < SIDE / 2) { 255 } else { 236 };
    Image {
        width: SIDE,
        height: SIDE,
        pixels: (0..SIDE * SIDE).map(shade).flat_map(|grey| [grey, grey, grey, 255]).collect(),
    }
}
