//! Materials, and the images that they use.

use super::buffer::Document;
use glam::Affine2;
use moonrig_core::error::Result;
use moonrig_core::rig::{Alpha, Material, Model, Texture, Wrap};
use moonrig_runtime::import::pictures::for_gltf;
use serde_json::{Value, json};
use std::collections::HashMap;

/// Writes each material and image when it is first used.
pub struct Materials<'a> {
    model: &'a Model,
    materials: HashMap<usize, usize>,
    images: HashMap<usize, Option<usize>>,
}

impl<'a> Materials<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, materials: HashMap::new(), images: HashMap::new() }
    }

    pub fn get(&mut self, document: &mut Document, index: usize) -> Result<usize> {
        if let Some(known) = self.materials.get(&index) {
            return Ok(*known);
        }
        let material = &self.model.materials[index];
        let mut json = factors(document, material);
        let slots = [
            (true, "baseColorTexture", None),
            (true, "metallicRoughnessTexture", None),
            (false, "normalTexture", Some(("scale", material.normal_scale))),
            (false, "occlusionTexture", Some(("strength", material.occlusion_strength))),
            (false, "emissiveTexture", None),
        ];
        for (texture, (is_pbr, key, factor)) in material.textures().into_iter().zip(slots) {
            let Some(texture) = texture else { continue };
            let Some(texture) = self.texture(document, texture) else { continue };
            let slot = if is_pbr { &mut json["pbrMetallicRoughness"][key] } else { &mut json[key] };
            *slot = texture;
            if let Some((name, factor)) = factor {
                slot[name] = factor.into();
            }
        }
        Ok(*self.materials.entry(index).or_insert(document.add("materials", json)))
    }

    /// Returns `None` if its image is damaged.
    fn texture(&mut self, document: &mut Document, texture: Texture) -> Option<Value> {
        let [s, t] = texture.wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Mirror => 33648,
            Wrap::Clamp => 33071,
        });
        let nearest = 9728;
        let linear = 9729;
        let sampler = json!({"wrapS": s, "wrapT": t, "magFilter": if texture.nearest { nearest } else { linear }});
        let source =
            json!({"source": self.image(document, texture.image)?, "sampler": document.add("samplers", sampler)});
        let mut json = json!({"index": document.add("textures", source), "texCoord": texture.uv_set});
        let (scale, angle, offset) = texture.uv_transform.to_scale_angle_translation();
        if texture.uv_transform != Affine2::IDENTITY && angle.is_finite() {
            // glTF's v points down, so its anticlockwise turn is a negative angle.
            json["extensions"][document.uses("KHR_texture_transform")] =
                json!({"scale": scale.to_array(), "rotation": -angle, "offset": offset.to_array()});
        }
        Some(json)
    }

    fn image(&mut self, document: &mut Document, index: usize) -> Option<usize> {
        *self.images.entry(index).or_insert_with(|| {
            let (file, media_type) = for_gltf(&self.model.images[index]).ok()?;
            let view = document.view(&file, None);
            Some(document.add("images", json!({"bufferView": view, "mimeType": media_type})))
        })
    }
}

fn factors(document: &mut Document, material: &Material) -> Value {
    let saturate = |factor: f32| factor.clamp(0.0, 1.0);
    let glow = material.emissive.max_element().max(1.0);
    let mut json = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": material.color.to_array().map(saturate),
            "metallicFactor": saturate(material.metallic),
            "roughnessFactor": saturate(material.roughness),
        },
        "emissiveFactor": (material.emissive / glow).to_array().map(saturate),
        "doubleSided": material.double_sided,
    });
    match material.alpha {
        Alpha::Opaque => {}
        Alpha::Cutoff(least) => (json["alphaMode"], json["alphaCutoff"]) = ("MASK".into(), least.into()),
        Alpha::Blend => json["alphaMode"] = "BLEND".into(),
    }
    if !material.name.is_empty() {
        json["name"] = material.name.as_str().into();
    }
    if material.unlit {
        json["extensions"][document.uses("KHR_materials_unlit")] = json!({});
    } else if glow > 1.0 {
        json["extensions"][document.uses("KHR_materials_emissive_strength")] = json!({"emissiveStrength": glow});
    }
    json
}
