//! Tests of where FBX textures are found, and of what happens when they are not.

use super::*;
use base64::Engine;
use image::ImageFormat;

const RED_AND_BLUE: [u8; 8] = [255, 0, 0, 255, 0, 0, 255, 255];

fn picture(format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_raw(2, 1, RED_AND_BLUE.into()).unwrap().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A square whose black material has a texture at a path on its author's machine.
fn textured(name: &str, embedded: Option<&[u8]>) -> String {
    let mut file = Fbx::new();
    let node = file.node("a", 0, "");
    file.square(node, "");
    let material =
        file.add(["Material", "skin", ""], &properties(&property("DiffuseColor", "Color", "0,0,0")), Some(node));
    let paths = format!("FileName: \"C:\\Users\\me\\maps\\{name}\"\nRelativeFilename: \"..\\..\\me\\maps\\{name}\"\n");
    let texture = file.add(["Texture", "file1", ""], &paths, None);
    file.link_property(texture, material, "DiffuseColor");
    if let Some(bytes) = embedded {
        let content = format!("{paths}Content: , \"{}\"\n", base64::engine::general_purpose::STANDARD.encode(bytes));
        file.add(["Video", "file1", "Clip"], &content, Some(texture));
    }
    file.text()
}

#[track_caller]
fn assert_textured(model: &Model) {
    assert!(model.warnings.is_empty(), "{:?}", model.warnings);
    assert_eq!(
        *crate::import::pictures::pixels(&model.images[model.materials[0].color_texture.unwrap().image]).unwrap(),
        RED_AND_BLUE
    );
    assert_eq!(model.materials[0].color, glam::Vec4::ONE);
}

#[test]
fn a_texture_is_found_embedded_or_wherever_people_keep_it() {
    assert_textured(&load_files(&[("m", textured("a.png", Some(&picture(ImageFormat::Png))).as_bytes())]).unwrap());
    let cases = [
        ("peau é.tga", "in/peau é.tga", ImageFormat::Tga),
        ("a.bmp", "in/hero.fbm/a.bmp", ImageFormat::Bmp),
        ("a%20b.png", "in/textures/a%20b.png", ImageFormat::Png),
        ("a.png", "in/maps/a.png", ImageFormat::Png),
        ("a.psd", "in/../textures/a.png", ImageFormat::Png),
    ];
    for (name, path, format) in cases {
        let files = [("in/hero.fbx", &textured(name, None).into_bytes()[..]), (path, &picture(format))];
        assert_textured(&load_files(&files).unwrap());
    }
}

#[test]
fn a_missing_or_undecodable_texture_is_a_warning_and_plain_clay() {
    let text = textured("a.dds", None);
    for (path, advice) in [("b.dds", "'a.dds' was not found; put it beside the model"), ("a.dds", "save it as PNG")] {
        let model = load_files(&[("m", text.as_bytes()), (path, b"DDS |")]).unwrap();
        assert!(model.warnings.len() == 1 && model.warnings[0].contains(advice), "{:?}", model.warnings);
        assert_eq!(model.materials[0].color, moonrig_core::rig::Material::default().color);
    }
}
