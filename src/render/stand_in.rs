//! Bones as a model of their own: one skinned mesh with a joint for each shape, drawn like any other.

use super::bones::{Bones, Side};
use crate::view::RenderInstance;
use glam::{Affine3A, Vec3, Vec4};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Influence, Joint, Material, Mesh, Model, Part, Skeleton, Skin, Surface};
use moonrig_core::scene::{Finish, Look};
use std::f32::consts::{PI, TAU};
use std::sync::Arc;

/// The fraction of the way along a bone at which it is widest.
const SHOULDER: f32 = 0.18;
/// How many faces lie around a knob.
const SEGMENTS: u32 = 10;
/// How many faces lie from one pole of a knob to the other.
const RINGS: u32 = 6;

pub struct StandIn {
    bones: Bones,
    model: Arc<Model>,
}

impl StandIn {
    pub fn new(source: &Model) -> Self {
        let bones = Bones::new(source);
        let mut surface = Surface { influences_per_vertex: 1, ..Surface::default() };
        let octahedron = octahedron();
        let ball = ball();
        let links = bones.links.iter().map(|link| (&octahedron, color(bones.sides[link.from])));
        let knobs = bones.knobs.iter().map(|(joint, _)| (&ball, color(bones.sides[*joint]) * 0.35));
        for (bone, (shape, color)) in (0..).zip(links.chain(knobs)) {
            append(&mut surface, shape, bone, color.extend(1.0));
        }
        let shapes = 0..bones.links.len() + bones.knobs.len();
        let joint = |index: usize| Joint { name: index.to_string(), parent: None, rest: Transform::IDENTITY };
        let mut model = Model::new(Skeleton::new(shapes.clone().map(joint).collect(), Vec::new()), Vec::new());
        model.skins.push(Skin { bones: shapes.map(|joint| (joint, Affine3A::IDENTITY)).collect() });
        model.parts.push(Part { mesh: 0, joint: 0, skin: Some(0), first_morph: 0 });
        model.meshes.push(Mesh { surfaces: vec![surface], ..Mesh::default() });
        model.materials.push(Material { color: Vec4::ONE, roughness: 0.45, ..Material::default() });
        Self { bones, model: Arc::new(model) }
    }

    /// Poses the bones as `instance` is posed, to be drawn in place of it.
    pub fn instance(&self, instance: &RenderInstance) -> RenderInstance {
        RenderInstance {
            name: instance.name.clone(),
            model: self.model.clone(),
            root: instance.root,
            ground_height: instance.ground_height,
            pose: self.model.skeleton.rest_pose().clone(),
            joints: self.bones.matrices(instance),
            look: match instance.look.finish {
                // These joints are not the model's, and have no skin to weigh.
                Finish::Weights(_) => Look::default(),
                finish => Look { finish, ..Look::default() },
            },
        }
    }
}

/// A side's colour, in linear RGB. Blue and orange stay apart under the common kinds of colour blindness.
fn color(side: Side) -> Vec3 {
    match side {
        Side::Centre => Vec3::new(0.8, 0.75, 0.62),
        Side::Left => Vec3::new(0.08, 0.36, 0.9),
        Side::Right => Vec3::new(0.95, 0.3, 0.05),
    }
}

fn append(surface: &mut Surface, shape: &Surface, bone: u32, color: Vec4) {
    let first = surface.positions.len() as u32;
    surface.indices.extend(shape.indices.iter().map(|index| first + index));
    surface.positions.extend(&shape.positions);
    surface.normals.extend(&shape.normals);
    surface.colors.resize(surface.positions.len(), color);
    surface.influences.resize(surface.positions.len(), Influence { bone, weight: 1.0 });
}

/// A bone's shape, from the origin up to Y = 1, with flat faces.
fn octahedron() -> Surface {
    let ring = [Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z, Vec3::X].map(|corner| corner.with_y(SHOULDER));
    let mut shape = Surface { indices: (0..24).collect(), ..Surface::default() };
    for [a, b, c] in ring.windows(2).flat_map(|edge| [[edge[0], edge[1], Vec3::Y], [edge[1], edge[0], Vec3::ZERO]]) {
        shape.positions.extend([a, b, c]);
        shape.normals.extend([(b - a).cross(c - a).normalize(); 3]);
    }
    shape
}

/// A sphere of radius 1.
fn ball() -> Surface {
    let grid = |rings: u32| (0..rings).flat_map(|ring| (0..SEGMENTS).map(move |segment| (ring, segment)));
    let point = |(ring, segment): (u32, u32)| {
        let (radius, height) = (PI * ring as f32 / RINGS as f32).sin_cos();
        let (x, z) = (TAU * segment as f32 / SEGMENTS as f32).sin_cos();
        Vec3::new(x * radius, height, z * radius)
    };
    let quad = |(ring, segment): (u32, u32)| {
        [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
            .map(|(down, along)| (ring + down) * SEGMENTS + (segment + along) % SEGMENTS)
    };
    let positions: Vec<Vec3> = grid(RINGS + 1).map(point).collect();
    Surface {
        normals: positions.clone(),
        positions,
        indices: grid(RINGS).flat_map(quad).collect(),
        ..Surface::default()
    }
}
