//! Builds a model from simple shapes on a skeleton. No joint is rotated at rest, and every position is in model space.

use super::{
    Alpha, Humanoid, Image, Influence, Joint, Material, Mesh, Model, Part, Role, Skeleton, Skin, Surface, Texture, Wrap,
};
use crate::math::{Portable, fraction_along};
use glam::{Affine3A, Vec2, Vec3, Vec4};
use std::f32::consts::{FRAC_PI_2, TAU};

/// The number of joints that can move one vertex.
const INFLUENCES: usize = 4;

/// A description of a model, as a script gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Blueprint {
    /// The joints, parents first. There is at least one.
    pub joints: Vec<Joint>,
    /// The solids that are skinned to them.
    pub shapes: Vec<Shape>,
}

/// One solid of a [`Blueprint`], which becomes one mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// The mesh's name.
    pub name: String,
    /// The solid, in its own space.
    pub form: Solid,
    /// The transform from the solid's own space to model space.
    pub transform: Affine3A,
    /// The linear colour, with alpha.
    pub color: Vec4,
    /// An image to show on it, unlit and cut out where it is clear.
    pub picture: Option<Image>,
    /// The joints that it is skinned to. There is at least one.
    pub joints: Vec<usize>,
    /// A bone moves a vertex if it is less than this many metres farther away than the nearest bone.
    pub envelope: f32,
}

impl Blueprint {
    /// Builds the meshes, the skin and the materials.
    pub fn build(&self) -> Model {
        let mut model = Model::new(Skeleton::new(self.joints.clone(), Vec::new()), Vec::new());
        // Roles go by exact names: a guess would find a body in a car.
        let roles = Role::ALL.into_iter().filter_map(|role| Some((role, model.skeleton.find(role.name())?)));
        model.humanoid = Humanoid::given(&model.skeleton, roles);
        let binds = model.skeleton.rest_matrices().iter().map(Affine3A::inverse);
        model.skins.push(Skin { bones: binds.enumerate().collect() });
        let bones = bones(&model.skeleton);
        for (index, shape) in self.shapes.iter().enumerate() {
            let surface = Surface { material: index, ..shape.surface(&bones) };
            let clay = Material { color: shape.color, roughness: 0.55, ..Material::default() };
            model.materials.push(if shape.picture.is_some() {
                picture_material(model.images.len(), clay)
            } else {
                clay
            });
            model.images.extend(shape.picture.clone());
            model.meshes.push(Mesh { name: shape.name.clone(), surfaces: vec![surface] });
            model.parts.push(Part { mesh: index, joint: 0, skin: Some(0), first_morph: 0 });
        }
        model.measured()
    }
}

/// Returns a material that shows an image.
fn picture_material(image: usize, tinted: Material) -> Material {
    let texture =
        Texture { image, uv_set: 0, uv_transform: Default::default(), wrap: [Wrap::Clamp; 2], nearest: false };
    Material { color_texture: Some(texture), alpha: Alpha::Cutoff(0.5), double_sided: true, unlit: true, ..tinted }
}

/// Each joint's bone runs to its first child, and a last joint's is a point.
fn bones(skeleton: &Skeleton) -> Vec<[Vec3; 2]> {
    let mut bones: Vec<[Vec3; 2]> = skeleton.rest_matrices().iter().map(|rest| [rest.translation.into(); 2]).collect();
    for (child, joint) in skeleton.joints().iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            bones[parent][1] = bones[child][0];
        }
    }
    bones
}

impl Shape {
    fn surface(&self, bones: &[[Vec3; 2]]) -> Surface {
        let bends = self.joints.len() > 1;
        let mut surface = self.form.surface(if bends { self.envelope / 2.0 } else { f32::INFINITY });
        let for_normals = self.transform.matrix3.inverse().transpose();
        for position in &mut surface.positions {
            *position = self.transform.transform_point3(*position);
        }
        for normal in &mut surface.normals {
            *normal = (for_normals * *normal).normalize_or(Vec3::Y);
        }
        surface.influences = surface.positions.iter().flat_map(|position| self.influences(*position, bones)).collect();
        Surface { influences_per_vertex: INFLUENCES, ..surface }
    }

    fn influences(&self, vertex: Vec3, bones: &[[Vec3; 2]]) -> [Influence; INFLUENCES] {
        let mut nearest = [(f32::INFINITY, self.joints[0]); INFLUENCES];
        for &joint in &self.joints {
            let distance = distance_to(bones[joint], vertex);
            if distance < nearest[INFLUENCES - 1].0 {
                nearest[INFLUENCES - 1] = (distance, joint);
                nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        let weights = nearest.map(|(distance, _)| (1.0 - (distance - nearest[0].0) / self.envelope).max(0.0).powi(2));
        let total: f32 = weights.iter().sum();
        std::array::from_fn(|index| Influence { bone: nearest[index].1 as u32, weight: weights[index] / total })
    }
}

fn distance_to([from, to]: [Vec3; 2], point: Vec3) -> f32 {
    point.distance(from.lerp(to, fraction_along(to - from, point - from)))
}

/// The number of faces around a round solid.
const SIDES: usize = 24;
/// The number of faces from a rounded end's pole to its equator.
const CAP_RINGS: usize = 6;
/// The most pieces that a length is cut into so that it can bend.
const MAX_RINGS: usize = 256;
const MAX_BOX_CUTS: usize = 32;

/// A simple solid in its own space, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solid {
    /// A box of this size, around the origin.
    Box(Vec3),
    /// A flat rectangle of this size, around the origin and facing +Z.
    Card(Vec2),
    /// A cylinder or cone from the origin up +Y. A rounded one of no length is a sphere.
    Tube {
        /// The distance between the centres of its ends.
        length: f32,
        /// The radius at the bottom and at the top.
        radii: [f32; 2],
        /// Whether the ends are domes rather than flat.
        rounded: bool,
    },
}

impl Solid {
    /// Builds its triangles, with a vertex about every `spacing` metres along its straight lines.
    fn surface(&self, spacing: f32) -> Surface {
        let cuts = |length: f32, most: usize| ((length / spacing).ceil() as usize).clamp(1, most);
        let mut surface = Surface::default();
        match *self {
            Solid::Box(size) => {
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
            Solid::Card(size) => {
                add_grid(&mut surface, [1, 1], |row, column| {
                    (((Vec2::new(column as f32, row as f32) - 0.5) * size).extend(0.0), Vec3::Z)
                });
                surface.uvs[0] = vec![Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::X];
            }
            Solid::Tube { length, radii, rounded } => {
                for outline in outlines(length, radii, rounded, cuts(length, MAX_RINGS)) {
                    add_grid(&mut surface, [outline.len() - 1, SIDES], |row, column| {
                        let (sin, cos) = (TAU * (column % SIDES) as f32 / SIDES as f32).portable_sin_cos();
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

/// Adds a grid of quads. Seen from outside, rows go up and columns to the right. `vertex` gives a position and a
/// normal.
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
