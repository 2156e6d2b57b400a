//! The geometry of the ground's pieces: the triangles of each kind of piece, and the model that draws them all.
//!
//! A shape is in its own space, in metres. Ramps and stairs rise toward +Z.

use super::Piece;
use crate::math::Transform;
use crate::rig::{Image, Joint, Material, Mesh, Model, Part, Skeleton, Surface, Texture, Wrap};
use glam::{Affine2, Vec2, Vec3, Vec3Swizzles, Vec4};

/// The triangle mesh of a piece that has not been placed yet.
#[derive(Debug, Default)]
pub struct Shape {
    /// Positions in the shape's own space, in metres.
    pub vertices: Vec<Vec3>,
    /// Three indices into `vertices` for each triangle, anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// Makes a box whose base is centred on the origin.
    pub fn block(size: Vec3) -> Self {
        Self::default().with_prism(size.x, [-size.z / 2.0, size.z / 2.0], [size.y; 2])
    }

    /// Makes a ramp whose low edge is centred on the origin.
    pub fn ramp(size: Vec3) -> Self {
        Self::default().with_prism(size.x, [0.0, size.z], [0.0, size.y])
    }

    /// Makes `count` stairs, each of the size `step`. The first riser is centred on the origin.
    pub fn stairs(step: Vec3, count: usize) -> Self {
        (0..count).map(|index| index as f32).fold(Self::default(), |shape, index| {
            shape.with_prism(step.x, [index * step.z, (index + 1.0) * step.z], [(index + 1.0) * step.y; 2])
        })
    }

    /// Makes a height field centred on the origin. `heights` holds rows of `columns` each, from -Z to +Z, and there
    /// must be at least two rows and two columns.
    pub fn field(size: Vec2, columns: usize, heights: &[f32]) -> Self {
        let rows = heights.len() / columns;
        let vertex = |(index, height): (usize, &f32)| {
            let [x, z] = Self::field_point(size, [columns, rows], index).into();
            Vec3::new(x, *height, z)
        };
        let corners = (0..rows - 1).flat_map(|row| (0..columns - 1).map(move |column| (row * columns + column) as u32));
        let next = columns as u32;
        Self {
            vertices: heights.iter().enumerate().map(vertex).collect(),
            triangles: corners.flat_map(|at| [[at, at + next, at + 1], [at + 1, at + next, at + next + 1]]).collect(),
        }
    }

    /// Takes the triangles of a model in its rest pose, in model units.
    pub fn of_model(model: &Model) -> Self {
        let mut shape = Self::default();
        let skeleton = &model.skeleton;
        for part in &model.parts {
            for surface in &model.meshes[part.mesh].surfaces {
                let first = shape.vertices.len() as u32;
                shape.triangles.extend(
                    surface.indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| first + corner)),
                );
                shape.vertices.extend(surface.posed(
                    part,
                    &model.skins,
                    skeleton.rest_pose(),
                    skeleton.rest_matrices(),
                ));
            }
        }
        shape
    }

    /// Returns the x and z of the height at `index` in a height field.
    pub fn field_point(size: Vec2, [columns, rows]: [usize; 2], index: usize) -> Vec2 {
        let fraction =
            Vec2::new((index % columns) as f32 / (columns - 1) as f32, (index / columns) as f32 / (rows - 1) as f32);
        (fraction - 0.5) * size
    }

    /// Adds a solid from y = 0 up, between two values of z, with a height at each.
    fn with_prism(mut self, width: f32, z: [f32; 2], top: [f32; 2]) -> Self {
        const FACES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let first = self.vertices.len() as u32;
        // A corner's three bits, lowest first, say whether it is on the +X side, at the top and at the far end.
        let corner = |bits: usize| {
            Vec3::new(width * ((bits & 1) as f32 - 0.5), top[bits >> 2] * (bits >> 1 & 1) as f32, z[bits >> 2])
        };
        self.vertices.extend((0..8).map(corner));
        let halves = FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        self.triangles.extend(halves.map(|triangle| triangle.map(|corner| first + corner)));
        self
    }
}

/// Joins the pieces into one model, so that they are drawn like any other. The first joint has the pieces that stand
/// still, and each platform has a joint of its own at its origin.
pub(super) fn model_of(pieces: &[Piece]) -> Model {
    let (platforms, fixed): (Vec<&Piece>, Vec<&Piece>) = pieces.iter().partition(|piece| piece.is_platform());
    let moving = platforms.iter().map(|piece| (piece.declared.position.as_vec3(), std::slice::from_ref(piece)));
    let groups: Vec<(Vec3, &[&Piece])> = [(Vec3::ZERO, &fixed[..])].into_iter().chain(moving).collect();
    let joints = groups.iter().enumerate().map(|(index, (origin, _))| Joint {
        name: if index == 0 { "ground".into() } else { format!("platform {index}") },
        parent: None,
        rest: Transform { translation: *origin, ..Transform::IDENTITY },
    });
    let mut model = Model::new(Skeleton::new(joints.collect(), Vec::new()), Vec::new());
    for (joint, (origin, pieces)) in groups.into_iter().enumerate().filter(|(_, (_, pieces))| !pieces.is_empty()) {
        model.parts.push(Part { mesh: model.meshes.len(), joint, skin: None, first_morph: 0 });
        model.meshes.push(Mesh { surfaces: vec![surface_of(pieces, origin)], ..Mesh::default() });
    }
    model.images.push(checkerboard());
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

/// Joins the triangles of some pieces, measured from `origin`.
fn surface_of(pieces: &[&Piece], origin: Vec3) -> Surface {
    let mut surface = Surface::default();
    for Piece { mesh, color, .. } in pieces {
        let first = surface.positions.len() as u32;
        surface.indices.extend(mesh.indices().iter().flatten().map(|index| first + index));
        surface.positions.extend(mesh.vertices().iter().map(|vertex| *vertex - origin));
        surface.colors.resize(surface.positions.len(), *color);
    }
    // The offset keeps upright faces, which tend to stand on round numbers, off the edges of the squares.
    surface.uvs[0] = surface.positions.iter().map(|position| position.xz() + 0.013).collect();
    surface
}

/// Makes a texture of two squares each way, against which a sliding foot shows.
fn checkerboard() -> Image {
    const SIDE: u32 = 32;
    let shade = |index: u32| if (index % SIDE < SIDE / 2) == (index / SIDE < SIDE / 2) { 255 } else { 236 };
    Image::of_pixels(SIDE, SIDE, (0..SIDE * SIDE).map(shade).flat_map(|grey| [grey, grey, grey, 255]).collect())
}
