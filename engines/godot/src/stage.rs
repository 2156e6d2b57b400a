//! Shows what a script sets up beside its characters: its pieces of ground, and its camera.

use crate::values::transform;
use godot::classes::mesh::PrimitiveType;
use godot::classes::{Camera3D, MeshInstance3D, StandardMaterial3D, SurfaceTool};
use godot::prelude::*;
use moonrig_runtime::{Piece, Scene};

/// The meshes of a script's pieces of ground. They are freed with this.
#[derive(Default)]
pub struct Pieces(Vec<Gd<MeshInstance3D>>);

impl Pieces {
    /// Adds a mesh under `parent` for each new piece, and moves them all to where the script has them.
    pub fn follow(&mut self, scene: &Scene, parent: &mut Gd<Node>) {
        for piece in (self.0.len()..scene.piece_count()).filter_map(|index| scene.piece(index)) {
            let mesh = mesh_of(&piece);
            parent.add_child(&mesh);
            self.0.push(mesh);
        }
        for (index, mesh) in self.0.iter_mut().enumerate().filter(|(_, mesh)| mesh.is_instance_valid()) {
            scene.piece_matrix(index).into_iter().for_each(|matrix| mesh.set_transform(transform(matrix)));
        }
    }
}

impl Drop for Pieces {
    fn drop(&mut self) {
        self.0.drain(..).filter(Gd::is_instance_valid).for_each(|mut mesh| mesh.queue_free());
    }
}

fn mesh_of(piece: &Piece) -> Gd<MeshInstance3D> {
    let mut surface = SurfaceTool::new_gd();
    surface.begin(PrimitiveType::TRIANGLES);
    for [a, b, c] in piece.triangles.iter().map(|corners| corners.map(Vector3::from_array)) {
        surface.set_normal((b - a).cross(c - a).normalized_or_zero());
        // Godot's front faces are clockwise.
        [a, c, b].into_iter().for_each(|corner| surface.add_vertex(corner));
    }
    let [red, green, blue, _] = piece.color;
    let mut material = StandardMaterial3D::new_gd();
    material.set_albedo(Color::from_rgb(red, green, blue).linear_to_srgb());
    surface.set_material(&material);
    let mut mesh = MeshInstance3D::new_alloc();
    mesh.set_mesh(surface.commit().as_ref());
    mesh
}

/// Moves a camera to the script's, if that has one.
pub fn aim(camera: &mut Gd<Camera3D>, scene: &Scene) {
    let Some(view) = scene.camera().filter(|view| view.position != view.target) else { return };
    camera.look_at_from_position(Vector3::from_array(view.position), Vector3::from_array(view.target));
    camera.set_fov(view.fov);
}
