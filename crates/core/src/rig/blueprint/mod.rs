//! A model made of simple shapes on a skeleton. No joint is turned at rest, and every place is in model space.

mod solids;

pub use solids::Form;

use super::{
    Alpha, Humanoid, Image, Influence, Joint, Material, Mesh, Model, Part, Skeleton, Skin, Surface, Texture, Wrap,
};
use crate::math::share_along;
use glam::{Affine3A, Vec3, Vec4};

/// Joints that can move one vertex.
const INFLUENCES: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Blueprint {
    /// At least one.
    pub joints: Vec<Joint>,
    pub shapes: Vec<Shape>,
}

#[derive(Debug, PartialEq)]
pub struct Shape {
    pub name: String,
    pub form: Form,
    /// From the form's own space.
    pub place: Affine3A,
    /// Linear.
    pub color: Vec4,
    /// Shown unlit, and cut out where it is clear.
    pub picture: Option<Image>,
    /// What carries it: at least one.
    pub joints: Vec<usize>,
    /// Metres. A bone moves a vertex if it is less than this much farther away than the nearest bone.
    pub envelope: f32,
}

impl Blueprint {
    pub fn build(&self) -> Model {
        let mut model = Model::new(Skeleton::new(self.joints.clone(), Vec::new()), Vec::new());
        // Roles go by exact names: a guess would find a body in a car.
        let roles = Humanoid::all_roles().filter_map(|role| Some((role, model.skeleton.find(role)?)));
        model.humanoid = Humanoid::given(&model.skeleton, roles);
        let binds = model.skeleton.rest_matrices().iter().map(Affine3A::inverse);
        model.skins.push(Skin { bones: binds.enumerate().collect() });
        let bones = bones(&model.skeleton);
        for (index, shape) in self.shapes.iter().enumerate() {
            let surface = Surface { material: index, ..shape.surface(&bones) };
            let clay = Material { color: shape.color, roughness: 0.55, ..Material::default() };
            model.materials.push(if shape.picture.is_some() { showing(model.images.len(), clay) } else { clay });
            model.images.extend(shape.picture.clone());
            model.meshes.push(Mesh { name: shape.name.clone(), surfaces: vec![surface] });
            model.parts.push(Part { mesh: index, joint: 0, skin: Some(0), first_morph: 0 });
        }
        model.measured()
    }
}

fn showing(image: usize, tinted: Material) -> Material {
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
        let for_normals = self.place.matrix3.inverse().transpose();
        surface.positions.iter_mut().for_each(|position| *position = self.place.transform_point3(*position));
        surface.normals.iter_mut().for_each(|normal| *normal = (for_normals * *normal).normalize_or(Vec3::Y));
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
    point.distance(from.lerp(to, share_along(to - from, point - from)))
}
