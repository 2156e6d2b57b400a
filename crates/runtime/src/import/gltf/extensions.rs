//! Which glTF extensions are read. Any other that a file uses is named in a warning, or refused if it is required.

use super::{Warnings, schema::Document};
use moonrig_core::error::{Result, bail};

const READ: [&str; 18] = [
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    // A texture that has no other image gets a warning of its own.
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "VRM",
    "VRMC_materials_mtoon",
    "VRMC_node_constraint",
    "VRMC_springBone",
    "VRMC_springBone_extended_collider",
    "VRMC_vrm",
    "VRMC_vrm_animation",
];
/// These hold only metadata, which changes neither the look nor the motion.
const METADATA: [&str; 3] = ["KHR_xmp", "KHR_xmp_json_ld", "EXT_structural_metadata"];
/// Prefixes. Motion can be judged without these, so a file that requires one still loads.
const ONLY_LOOKS: [&str; 5] = ["KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "VRMC_materials_"];
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

pub fn check(document: &Document, warnings: &mut Warnings) -> Result<()> {
    let is_left_out = |name: &&str| !READ.contains(name) && !METADATA.contains(name);
    let required = document.extensions_required.iter().map(String::as_str).filter(is_left_out);
    for name in required.clone() {
        if name != INSTANCING && !ONLY_LOOKS.iter().any(|prefix| name.starts_with(prefix)) {
            bail!("the file requires the extension {name}, which is not supported; export it without");
        }
    }
    let mut left_out: Vec<&str> =
        document.extensions_used.iter().map(String::as_str).filter(is_left_out).chain(required).collect();
    if left_out.contains(&INSTANCING) {
        warnings.add(format!("each mesh with {INSTANCING} is drawn once; export it without GPU instances"));
    }
    left_out.retain(|name| *name != INSTANCING);
    left_out.sort_unstable();
    left_out.dedup();
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        warnings.add(format!("these extensions are left out, so it may look or move otherwise in an engine: {names}"));
    }
    Ok(())
}
