//! The triangles of simple solids.

use crate::rig::Surface;
use glam::{Vec2, Vec3};
use std::f32::consts::{FRAC_PI_2, TAU};

/// Faces around a round solid, and from its pole to its equator.
const SIDES: usize = 24;
const CAP_RINGS: usize = 6;
/// The most pieces that a length is cut into so that it can bend.
const MAX_RINGS: usize = 256;
const MAX_BOX_CUTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Of this size, around the origin.
    Box(Vec3),
    /// Flat and of this size, around the origin and facing +Z.
    Card(Vec2),
    /// From the origin up +Y, with a radius at each end. A rounded one of no length is a sphere.
    Tube { length: f32, radii: [f32; 2], rounded: bool },
}

impl Form {
    /// With a vertex about every `spacing` along its straight lines.
    pub(super) fn surface(&self, spacing: f32) -> Surface {
        let cuts = |length: f32, most: usize| ((length / spacing).ceil() as usize).clamp(1, most);
        let mut surface = Surface::default();
        match *self {
            Form::Box(size) => {
                for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                    let across = Vec3::new(normal.z, normal.x, normal.y);
                    let up = normal.cross(across);
                    let counts = [up, across].map(|way| cuts((way * size).length(), MAX_BOX_CUTS));
                    add_grid(&mut surface, counts, |row, column| {
                        let [v, u] =
                            [(row, counts[0]), (column, counts[1])].map(|(at, of)| at as f32 / of as f32 - 0.5);
                        ((normal * 0.5 + across * u + up * v) * size, normal)
                    });
                }
            }
            Form::Card(size) => {
                add_grid(&mut surface, [1, 1], |row, column| {
                    (((Vec2::new(column as f32, row as f32) - 0.5) * size).extend(0.0), Vec3::Z)
                });
                surface.uvs[0] = vec![Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::X];
            }
            Form::Tube { length, radii, rounded } => {
                for outline in outlines(length, radii, rounded, cuts(length, MAX_RINGS)) {
                    add_grid(&mut surface, [outline.len() - 1, SIDES], |row, column| {
                        let (sin, cos) = (TAU * (column % SIDES) as f32 / SIDES as f32).sin_cos();
                        let [point, normal] = outline[row].map(|flat| Vec3::new(flat.x * sin, flat.y, flat.x * cos));
                        (point, normal)
                    });
                }
            }
        }
        surface
    }
}

/// The bottom, side and top of a tube, as points with their normals: x is out from the axis, and y along it.
fn outlines(length: f32, [bottom, top]: [f32; 2], rounded: bool, rings: usize) -> [Vec<[Vec2; 2]>; 3] {
    let (low, high) = (Vec2::new(bottom, 0.0), Vec2::new(top, length));
    let normal = Vec2::new(length, bottom - top).normalize_or(Vec2::X);
    let side = (0..=rings).map(|ring| [low.lerp(high, ring as f32 / rings as f32), normal]).collect();
    let dome = |rim: Vec2, start: f32| {
        let normals = (0..=CAP_RINGS).map(|ring| Vec2::from_angle(start + FRAC_PI_2 * ring as f32 / CAP_RINGS as f32));
        normals.map(|normal| [rim.with_x(0.0) + normal * rim.x, normal]).collect()
    };
    if rounded {
        return [dome(low, -FRAC_PI_2), side, dome(high, 0.0)];
    }
    [vec![[Vec2::ZERO, -Vec2::Y], [low, -Vec2::Y]], side, vec![[high, Vec2::Y], [high.with_x(0.0), Vec2::Y]]]
}

/// Seen from outside, rows go up and columns to the right. `vertex` gives a position and a normal.
fn add_grid(surface: &mut Surface, [rows, columns]: [usize; 2], vertex: impl Fn(usize, usize) -> (Vec3, Vec3)) {
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let (here, (position, normal)) = (surface.positions.len() as u32, vertex(row, column));
        surface.positions.push(position);
        surface.normals.push(normal);
        if row < rows && column < columns {
            let above = here + columns as u32 + 1;
            surface.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
        }
    }
}
