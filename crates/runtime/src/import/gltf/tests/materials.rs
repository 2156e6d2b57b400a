//! Tests of glTF materials and their images.

use super::*;
use glam::{Vec2, Vec4};
use image::ImageFormat;
use moonrig_core::rig::{Alpha, Wrap};

fn with_image(bytes: &[u8]) -> Gltf {
    let mut file = Gltf::triangle();
    let view = file.view(bytes);
    textured(file, json!({"bufferView": view, "mimeType": "image/jpeg"}))
}

#[test]
fn factors_textures_and_extensions_are_read() {
    let mut file = with_image(&picture(ImageFormat::WebP));
    file.json["textures"][0] = json!({"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}});
    file.push("samplers", json!({"magFilter": 9728, "wrapT": 33071}));
    let transform = json!({"offset": [0, 1], "rotation": std::f32::consts::FRAC_PI_2, "scale": [2, 3], "texCoord": 1});
    file.json["materials"][0] = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, 9], "roughnessFactor": 0.25},
        "normalTexture": {"index": 0, "scale": 2, "extensions": {"KHR_texture_transform": transform}},
        "occlusionTexture": {"index": 0, "strength": 0.5},
        "emissiveFactor": [1, 0, 0], "alphaMode": "MASK", "doubleSided": true,
        "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    });
    let model = file.load().unwrap();
    let material = &model.materials[0];
    assert_eq!((material.color, material.emissive), (Vec4::new(1.0, 0.5, 0.0, 1.0), Vec3::X * 4.0));
    assert_eq!([material.metallic, material.roughness], [1.0, 0.25]);
    assert_eq!([material.normal_scale, material.occlusion_strength], [2.0, 0.5]);
    assert!(material.unlit && material.double_sided && material.alpha == Alpha::Cutoff(0.5));
    let texture = material.normal_texture.unwrap();
    assert_eq!((texture.uv_set, texture.wrap, texture.nearest), (1, [Wrap::Repeat, Wrap::Clamp], true));
    assert!(texture.uv_transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(3.0, -1.0), 1e-5));
    assert_eq!(
        model
            .images
            .iter()
            .map(|image| crate::import::pictures::pixels(image).unwrap().into_owned())
            .collect::<Vec<_>>(),
        [[255, 0, 0, 255, 0, 0, 255, 255]]
    );
}

#[test]
fn specular_glossiness_gives_a_metal_only_where_it_reflects_more_than_it_scatters() {
    let convert = |diffuse: [f32; 4], specular: [f32; 3]| {
        let mut file = Gltf::triangle();
        let glossy = json!({"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75});
        file.push("materials", json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}}));
        let material = file.load().unwrap().materials.remove(0);
        (material.color.to_array(), material.metallic, material.roughness)
    };
    assert_eq!(convert([0.8, 0.5, 0.4, 1.0], [0.2; 3]), ([0.8, 0.5, 0.4, 1.0], 0.0, 0.25));
    assert_eq!(convert([0.0, 0.0, 0.0, 1.0], [1.0, 0.75, 0.25]), ([1.0, 0.75, 0.25, 1.0], 1.0, 0.25));
}

#[test]
fn a_texture_that_cannot_be_had_is_one_warning_and_a_plain_material() {
    let elsewhere = |uri| textured(Gltf::triangle(), json!({"uri": uri}));
    let cases = [
        (elsewhere("skin.png"), "can't read 'skin.png': no such file"),
        (elsewhere("https://host.invalid/skin.png"), "never fetched"),
        (with_image(&picture(ImageFormat::Png)[..40]), "save it as PNG"),
        (with_image(b"not a picture"), "save it as PNG"),
    ];
    for (mut file, cause) in cases {
        file.json["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": 0});
        file.json["materials"][0]["emissiveTexture"] = json!({"index": 0});
        file.json["materials"][0]["emissiveFactor"] = json!([1, 1, 1]);
        let model = file.load().unwrap();
        assert!(matches!(&model.warnings[..], [warning] if warning.contains(cause)), "{:?}", model.warnings);
        let material = &model.materials[0];
        assert!(material.color_texture.is_none() && material.metallic == 0.0 && material.emissive == Vec3::ZERO);
    }
}
