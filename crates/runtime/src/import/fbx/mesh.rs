//! Triangulates FBX polygons into surfaces, one for each material. A bad position is an error; a bad normal or UV is
//! mended.

use super::{Budget, saturate, to_vec3};
use glam::{Affine3A, Mat3A, Vec2, Vec3};
use moonrig_core::error::{Result, bail};
use moonrig_core::math::srgb_to_linear;
use moonrig_core::rig::Surface;
use std::collections::{BTreeMap, HashMap};

/// The most corners in one polygon. Triangulating a concave one can take time in proportion to their square.
const MAX_SIDES: u32 = 65_536;

/// The faces of a mesh that have one material.
#[derive(Default)]
pub struct Submesh {
    pub surface: Surface,
    /// The material's index among the node's materials.
    pub slot: usize,
    /// The control point that each vertex copies. The file gives weights and blend shapes by control point.
    pub points: Vec<u32>,
}

/// A mesh as the file has it: shared control points, and attributes on each polygon's corners.
pub struct PolygonMesh<'a> {
    mesh: &'a ufbx::Mesh,
    /// The transform that is baked into the vertices.
    pub geometry_transform: Affine3A,
    /// The control points' positions, with `geometry_transform` applied.
    pub points: Vec<Vec3>,
    /// Each material slot's triangles, as corner indices in anticlockwise order.
    triangles: BTreeMap<usize, Vec<[u32; 3]>>,
}

impl<'a> PolygonMesh<'a> {
    pub fn read(mesh: &'a ufbx::Mesh, geometry_transform: Affine3A, budget: &Budget) -> Result<Self> {
        budget.spend(mesh.vertices.len())?;
        let transformed = |point: &ufbx::Vec3| geometry_transform.transform_point3(to_vec3(*point));
        let points: Vec<Vec3> = mesh.vertices.iter().map(transformed).collect();
        if let Some(point) = points.iter().position(|point| !point.is_finite()) {
            bail!("the position of vertex {point} is not a finite number");
        }
        if let Some(point) = mesh.vertex_indices.iter().find(|point| **point as usize >= points.len()) {
            bail!("a face uses vertex {point}, but there are only {}", points.len());
        }
        Ok(Self {
            mesh,
            geometry_transform,
            points,
            triangles: triangles(mesh, geometry_transform.matrix3.determinant() < 0.0)?,
        })
    }

    /// The control points of every triangle.
    pub fn faces(&self) -> Vec<[usize; 3]> {
        let point = |corner: u32| self.mesh.vertex_indices[corner as usize] as usize;
        self.triangles.values().flatten().map(|corners| corners.map(point)).collect()
    }

    pub fn submeshes(&self) -> Vec<Submesh> {
        // Colours that are all black were never painted.
        let has_colors = self.mesh.vertex_color.values.iter().any(|color| color.x + color.y + color.z > 0.0);
        self.triangles.iter().map(|(slot, triangles)| self.submesh(*slot, triangles, has_colors)).collect()
    }

    /// Builds the submesh of one material. Corners that agree in every attribute are welded into one vertex.
    fn submesh(&self, slot: usize, triangles: &[[u32; 3]], has_colors: bool) -> Submesh {
        let mut submesh = Submesh { slot, ..Submesh::default() };
        let mut vertices = HashMap::with_capacity(triangles.len());
        let normal_matrix = cofactors(self.geometry_transform.matrix3);
        for corner in triangles.as_flattened().iter().map(|corner| *corner as usize) {
            let point = self.mesh.vertex_indices[corner];
            let normal = (normal_matrix * self.normal(corner)).normalize_or(Vec3::Y);
            let uvs = [0, 1].map(|set| self.uv(set, corner));
            let color = has_colors.then(|| self.color(corner));
            let bits = |vector: Vec3| vector.to_array().map(f32::to_bits);
            let [first, second] = uvs.map(|uv| uv.unwrap_or_default().extend(0.0));
            let key = (point, [normal, first, second, color.unwrap_or_default()].map(bits));
            let surface = &mut submesh.surface;
            let vertex = *vertices.entry(key).or_insert(submesh.points.len() as u32);
            if vertex as usize == submesh.points.len() {
                submesh.points.push(point);
                surface.positions.push(self.points[point as usize]);
                surface.normals.push(normal);
                for (set, uv) in surface.uvs.iter_mut().zip(uvs) {
                    set.extend(uv);
                }
                if let Some(color) = color {
                    surface.colors.push(color.extend(1.0));
                }
            }
            surface.indices.push(vertex);
        }
        submesh
    }

    fn normal(&self, corner: usize) -> Vec3 {
        let normals = &self.mesh.vertex_normal;
        at(&normals.values, &normals.indices, corner).map_or(Vec3::ZERO, to_vec3)
    }

    /// A corner's UV, flipped, since FBX's v points up and ours down. Returns `None` if the mesh has no such set.
    fn uv(&self, set: usize, corner: usize) -> Option<Vec2> {
        let uvs = &self.mesh.uv_sets.get(set)?.vertex_uv;
        let uv = at(&uvs.values, &uvs.indices, corner).map(|uv| Vec2::new(uv.x as f32, 1.0 - uv.y as f32));
        Some(uv.filter(|uv| uv.is_finite()).unwrap_or_default())
    }

    /// A corner's colour in linear light. Painted colours are stored as sRGB.
    fn color(&self, corner: usize) -> Vec3 {
        let colors = &self.mesh.vertex_color;
        let color = at(&colors.values, &colors.indices, corner);
        color.map_or(Vec3::ONE, |color| [color.x, color.y, color.z].map(saturate).map(srgb_to_linear).into())
    }
}

fn at<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

/// The cofactor matrix, which transforms normals as `matrix` does surfaces. Unlike an inverse, it is finite for a
/// flattened one.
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
