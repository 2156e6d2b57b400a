//! The renderer's tests, and the small scenes that they share. All but the camera's need a graphics adapter.

mod bones;
mod camera;
mod crowds;
mod deform;
mod effects;
mod frames;
mod materials;
mod overlays;
mod shaders;
mod toon;

use super::{Angle, Camera, Gpu, PICTURE_FORMAT, Renderer, picture_of};
use crate::view::{Frame, RenderInstance};
use glam::{Affine2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use moonrig_core::math::Transform;
use moonrig_core::rig::{Image, Joint, Material, Mesh, Model, Part, Skeleton, Surface, Texture, Wrap};
use moonrig_core::scene::Look;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

const SIZE: [u32; 2] = [96, 96];
const FRONT: Angle = Angle { yaw: 0.0, pitch: 0.0 };

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless(Ok).unwrap());
static HERO: LazyLock<Arc<Model>> =
    LazyLock::new(|| load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/hero.glb")));

/// The renderer is shared, because a software rasteriser takes longer to build pipelines than to draw.
fn renderer() -> MutexGuard<'static, Renderer> {
    static RENDERER: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Renderer::new(&GPU, PICTURE_FORMAT).unwrap().into());
    RENDERER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn picture(
    renderer: &mut Renderer,
    size: [u32; 2],
    instances: &[RenderInstance],
    camera: &Camera,
) -> moonrig_core::error::Result<RgbaImage> {
    picture_of(renderer, size, &Frame::of_instances(instances), camera)
}

fn shoot(instances: &[RenderInstance], camera: &Camera) -> RgbaImage {
    picture(&mut renderer(), SIZE, instances, camera).unwrap()
}

fn load(path: &Path) -> Arc<Model> {
    Arc::new(crate::testing::load_model(path).unwrap())
}

fn at(translation: Vec3) -> Transform {
    Transform { translation, ..Transform::IDENTITY }
}

fn scaled(scale: Vec3) -> Transform {
    Transform { scale, ..Transform::IDENTITY }
}

fn resting(model: &Arc<Model>, root: Transform) -> RenderInstance {
    RenderInstance::new("test".into(), model.clone(), root, model.skeleton.rest_pose().clone())
}

fn playing(model: &Arc<Model>, clip: &str, time: f64) -> RenderInstance {
    RenderInstance::new(
        "test".into(),
        model.clone(),
        Transform::IDENTITY,
        model.clip(model.raw_clip(clip).unwrap()).pose_at(time),
    )
}

/// A square metre that faces +Z, from 0.5 m above the ground.
fn square() -> Surface {
    let uvs = [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    Surface {
        positions: uvs.map(|uv| Vec3::new(uv.x - 0.5, 1.5 - uv.y, 0.0)).into(),
        normals: vec![Vec3::Z; 4],
        uvs: [uvs.into(), Vec::new()],
        indices: vec![0, 1, 2, 0, 2, 3],
        ..Default::default()
    }
}

fn joint(index: usize) -> Joint {
    Joint { name: index.to_string(), parent: None, rest: Transform::IDENTITY }
}

/// One rigid surface, with one image that is a row of `texels`.
fn prop(surface: Surface, material: Material, texels: &[[u8; 4]]) -> Arc<Model> {
    let mut model = Model::new(Skeleton::new(vec![joint(0)], Vec::new()), Vec::new());
    model.parts.push(Part { mesh: 0, joint: 0, skin: None, first_morph: 0 });
    model.meshes.push(Mesh { surfaces: vec![surface], ..Mesh::default() });
    model.materials.push(material);
    model.images.push(Image::of_pixels(texels.len() as u32, 1, texels.concat()));
    Arc::new(model.measured())
}

const MAP: Texture =
    Texture { image: 0, uv_set: 0, uv_transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2], nearest: true };

fn unlit(color: Vec4) -> Material {
    Material { color, unlit: true, ..Default::default() }
}

fn facing_square() -> Camera {
    Camera::framing_from(FRONT, &[resting(&prop(square(), Material::default(), &[]), Transform::IDENTITY)], 1.0)
}

/// The colour at which a point in the world is shown.
fn color_at(image: &RgbaImage, camera: &Camera, point: Vec3) -> [u8; 3] {
    let pixel = super::view::View::new(camera, image.dimensions().into()).project(point).unwrap();
    let [red, green, blue, _] = image.get_pixel(pixel.x as u32, pixel.y as u32).0;
    [red, green, blue]
}

#[track_caller]
fn assert_color(found: [u8; 3], expected: [u8; 3]) {
    assert!(
        found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 2),
        "{found:?} is not {expected:?}"
    );
}

/// The fraction of pixels that differ visibly.
fn difference(a: &RgbaImage, b: &RgbaImage) -> f32 {
    let differing = a.pixels().zip(b.pixels()).filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 8));
    differing.count() as f32 / a.pixels().len() as f32
}
