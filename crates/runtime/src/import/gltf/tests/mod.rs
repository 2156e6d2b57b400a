//! Tests of the glTF importer on real files, made-up ones and damaged ones.

mod animation;
mod compression;
mod corpus;
mod damage;
mod files;
mod geometry;

mod materials;

mod vrm;

use crate::testing::gltf::{Gltf, load_files};
use glam::{Affine3A, Quat, Vec3};
use moonrig_core::rig::{Model, Pose};
use serde_json::json;

fn vertices(model: &Model, pose: &Pose) -> Vec<Vec3> {
    let joints = model.skeleton.matrices(pose, Affine3A::IDENTITY);
    let surfaces = model.parts.iter().flat_map(|part| model.meshes[part.mesh].surfaces.iter().map(move |s| (part, s)));
    surfaces.flat_map(|(part, surface)| surface.posed(part, &model.skins, pose, &joints)).collect()
}

fn column() -> Gltf {
    Gltf::column("", Quat::IDENTITY, 1.0)
}

/// A red pixel beside a blue one.
fn picture(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_raw(2, 1, vec![255, 0, 0, 0, 0, 255]).unwrap().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Gives the first primitive a material whose colour comes from `image`.
fn textured(mut file: Gltf, image: serde_json::Value) -> Gltf {
    file.push("images", image);
    file.push("textures", json!({"source": 0}));
    file.push("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    file.primitive()["material"] = 0.into();
    file
}
