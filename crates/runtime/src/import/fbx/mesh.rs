//! Polygons as triangle surfaces, one for each material. A bad position is an error; a bad normal or UV is mended.

use super::{Budget, numbers};
use glam::{Affine3A, Mat3A, Vec2, Vec3};
use moonrig_core::error::{Result, bail};
use moonrig_core::math::srgb_to_linear;
use moonrig_core::rig::Surface;
use std::collections::{BTreeMap, HashMap};

/// Corners of one polygon. Cutting a concave one into triangles can take time by their square.
const MAX_SIDES: u32 = 65_536;

/// The faces of one material.
#[derive(Default)]
pub struct Piece {
    pub surface: Surface,
    /// Indexes the node's materials.
    pub slot: usize,
    /// By vertex, the file's point that it copies. Weights and shapes are given by point.
    pub points: Vec<u32>,
}

/// A mesh as the file has it: shared points, and attributes on each polygon's corners.
pub struct Corners<'a> {
    mesh: &'a ufbx::Mesh,
    pub placement: Affine3A,
    pub points: Vec<Vec3>,
    /// By material slot, the corners of each triangle, anticlockwise.
    triangles: BTreeMap<usize, Vec<[u32; 3]>>,
}

impl<'a> Corners<'a> {
    pub fn read(mesh: &'a ufbx::Mesh, placement: Affine3A, budget: &Budget) -> Result<Self> {
        budget.spend(mesh.vertices.len())?;
        let place = |point: &ufbx::Vec3| placement.transform_point3(numbers::vector(*point));
        let points: Vec<Vec3> = mesh.vertices.iter().map(place).collect();
        if let Some(point) = points.iter().position(|point| !point.is_finite()) {
            bail!("the position of vertex {point} is not a finite number");
        }
        if let Some(point) = mesh.vertex_indices.iter().find(|point| **point as usize >= points.len()) {
            bail!("a face uses vertex {point}, but there are only {}", points.len());
        }
        Ok(Self { mesh, placement, points, triangles: triangles(mesh, placement.matrix3.determinant() < 0.0)? })
    }

    /// The points of every triangle.
    pub fn faces(&self) -> Vec<[usize; 3]> {
        let point = |corner: u32| self.mesh.vertex_indices[corner as usize] as usize;
        self.triangles.values().flatten().map(|corners| corners.map(point)).collect()
    }

    pub fn pieces(&self) -> Vec<Piece> {
        // Colours that are all black were never painted.
        let has_colors = self.mesh.vertex_color.values.iter().any(|color| color.x + color.y + color.z > 0.0);
        self.triangles.iter().map(|(slot, triangles)| self.piece(*slot, triangles, has_colors)).collect()
    }

    /// Corners that agree in everything become one vertex.
    fn piece(&self, slot: usize, triangles: &[[u32; 3]], has_colors: bool) -> Piece {
        let mut piece = Piece { slot, ..Piece::default() };
        let mut vertices = HashMap::with_capacity(triangles.len());
        let turn_normal = cofactors(self.placement.matrix3);
        for corner in triangles.as_flattened().iter().map(|corner| *corner as usize) {
            let point = self.mesh.vertex_indices[corner];
            let normal = (turn_normal * self.normal(corner)).normalize_or(Vec3::Y);
            let uvs = [0, 1].map(|set| self.uv(set, corner));
            let color = has_colors.then(|| self.color(corner));
            let bits = |vector: Vec3| vector.to_array().map(f32::to_bits);
            let [first, second] = uvs.map(|uv| uv.unwrap_or_default().extend(0.0));
            let key = (point, [normal, first, second, color.unwrap_or_default()].map(bits));
            let surface = &mut piece.surface;
            let vertex = *vertices.entry(key).or_insert(piece.points.len() as u32);
            if vertex as usize == piece.points.len() {
                piece.points.push(point);
                surface.positions.push(self.points[point as usize]);
                surface.normals.push(normal);
                surface.uvs.iter_mut().zip(uvs).for_each(|(set, uv)| set.extend(uv));
                surface.colors.extend(color.map(|color| color.extend(1.0)));
            }
            surface.indices.push(vertex);
        }
        piece
    }

    fn normal(&self, corner: usize) -> Vec3 {
        let normals = &self.mesh.vertex_normal;
        at(&normals.values, &normals.indices, corner).map_or(Vec3::ZERO, numbers::vector)
    }

    /// FBX's v points up, and ours down.
    fn uv(&self, set: usize, corner: usize) -> Option<Vec2> {
        let uvs = &self.mesh.uv_sets.get(set)?.vertex_uv;
        let uv = at(&uvs.values, &uvs.indices, corner).map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32));
        Some(uv.filter(|uv| uv.is_finite()).unwrap_or_default())
    }

    /// Painted colours are sRGB.
    fn color(&self, corner: usize) -> Vec3 {
        let colors = &self.mesh.vertex_color;
        let color = at(&colors.values, &colors.indices, corner);
        color.map_or(Vec3::ONE, |color| [color.x, color.y, color.z].map(numbers::fraction).map(srgb_to_linear).into())
    }
}

fn at<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

/// Turns normals as `matrix` turns surfaces, and unlike an inverse is finite for a flattened one.
fn cofactors(matrix: Mat3A) -> Mat3A {
    let (x, y, z) = (matrix.x_axis, matrix.y_axis, matrix.z_axis);
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * matrix.determinant().signum()
}

fn triangles(mesh: &ufbx::Mesh, is_mirrored: bool) -> Result<BTreeMap<usize, Vec<[u32; 3]>>> {
    let mut triangles: BTreeMap<usize, Vec<[u32; 3]>> = BTreeMap::new();
    let mut corners = Vec::new();
    for (index, face) in mesh.faces.iter().enumerate().filter(|(_, face)| face.num_indices >= 3) {
        if face.num_indices > MAX_SIDES {
            bail!("a face has {} sides, and the limit is {MAX_SIDES}; triangulate it", face.num_indices);
        }
        // The binding panics unless there is room for every triangle.
        corners.resize((face.num_indices as usize - 2) * 3, 0);
        let count = ufbx::triangulate_face(&mut corners, mesh, *face) as usize;
        let wound = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
        let slot = mesh.face_material.get(index).map_or(0, |slot| *slot as usize);
        triangles.entry(slot).or_default().extend(corners.as_chunks().0.iter().take(count).map(wound));
    }
    triangles.retain(|_, triangles| !triangles.is_empty());
    Ok(triangles)
}
