//! The triangles of each kind of piece, about its own origin. Those with a direction rise toward +Z.

use crate::rig::Model;
use glam::{Vec2, Vec3};

/// Anticlockwise from outside.
#[derive(Debug, Default)]
pub struct Shape {
    /// Positions in the shape's own space, in metres.
    pub vertices: Vec<Vec3>,
    /// Three indices into `vertices` for each triangle, anticlockwise as seen from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// It stands on the origin.
    pub fn block(size: Vec3) -> Self {
        Self::default().with_prism(size.x, [-size.z / 2.0, size.z / 2.0], [size.y; 2])
    }

    /// Its foot is at the origin.
    pub fn ramp(size: Vec3) -> Self {
        Self::default().with_prism(size.x, [0.0, size.z], [0.0, size.y])
    }

    /// `step` is the size of one. The first riser is at the origin.
    pub fn stairs(step: Vec3, count: usize) -> Self {
        (0..count).map(|index| index as f32).fold(Self::default(), |shape, index| {
            shape.with_prism(step.x, [index * step.z, (index + 1.0) * step.z], [(index + 1.0) * step.y; 2])
        })
    }

    /// Centred on the origin. `heights` has rows of `columns` each, from -Z to +Z, and at least two of both.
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

    /// At rest.
    pub fn of_model(model: &Model) -> Self {
        let (mut shape, skeleton) = (Self::default(), &model.skeleton);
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

    /// The x and z of one of a field's heights.
    pub fn field_point(size: Vec2, [columns, rows]: [usize; 2], index: usize) -> Vec2 {
        let share =
            Vec2::new((index % columns) as f32 / (columns - 1) as f32, (index / columns) as f32 / (rows - 1) as f32);
        (share - 0.5) * size
    }

    /// Adds a solid from y = 0 up, between two values of z, with a height at each.
    fn with_prism(mut self, width: f32, z: [f32; 2], top: [f32; 2]) -> Self {
        const FACES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let first = self.vertices.len() as u32;
        // A corner's bits say right, top and far.
        let corner = |bits: usize| {
            Vec3::new(width * ((bits & 1) as f32 - 0.5), top[bits >> 2] * (bits >> 1 & 1) as f32, z[bits >> 2])
        };
        self.vertices.extend((0..8).map(corner));
        let halves = FACES.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        self.triangles.extend(halves.map(|triangle| triangle.map(|corner| first + corner)));
        self
    }
}
