//! Opens a glTF 2.0 or GLB file as a JSON document and a binary chunk, and checks that its version and extensions can
//! be read.

use super::Warnings;
use super::schema::Document;
use crate::import::text::decode;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use serde::Deserialize;
use serde_json::Value;

/// Parses a `.gltf` or a GLB. Returns the document, and the binary chunk of a GLB that has one.
pub fn open<'a>(bytes: &'a [u8], file: &str) -> Result<(Document, Option<&'a [u8]>)> {
    if bytes.starts_with(b"glTF") {
        let (json, binary) = chunks(bytes)?;
        let document = parse(&decode(json), |error| Error::new(format!("its JSON chunk is damaged: {error}")))?;
        return Ok((document, binary));
    }
    Ok((parse(&decode(bytes), |error| at_line(&error, file))?, None))
}

fn read_u32(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

/// Splits a GLB into its JSON chunk and its binary chunk.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let (Some(version), Some(length)) = (read_u32(bytes, 4), read_u32(bytes, 8)) else {
        bail!("the file is cut short, inside its header")
    };
    if version != 2 {
        bail!("GLB version {version} is not supported; export it as glTF 2.0");
    }
    if length > bytes.len() {
        bail!("the file is cut short: it has {} of its {length} bytes", bytes.len());
    }
    let (mut json, mut binary) = (None, None);
    let mut rest = bytes.get(12..length).unwrap_or_default();
    while let (Some(size), Some((header, body))) = (read_u32(rest, 0), rest.split_at_checked(8)) {
        let Some((chunk, after)) = body.split_at_checked(size) else {
            bail!("the file is damaged: a chunk of {size} bytes runs past its end")
        };
        match &header[4..] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        rest = after;
    }
    Ok((json.ok_or_else(|| Error::new("the file is damaged: it has no JSON chunk"))?, binary))
}

fn parse(text: &str, explain: impl Fn(serde_json::Error) -> Error) -> Result<Document> {
    #[derive(Deserialize)]
    struct Header {
        asset: Option<Asset>,
    }

    #[derive(Deserialize)]
    struct Asset {
        #[serde(default)]
        version: Value,
    }
    // Some exporters pad the chunk with zeros rather than spaces.
    let text = text.trim_end_matches('\0');
    // The version comes first, because glTF 1 has other shapes under the same keys.
    let Some(asset) = serde_json::from_str::<Header>(text).map_err(&explain)?.asset else {
        bail!("this is JSON but not glTF: it has no \"asset\"")
    };
    let version = asset.version.as_str().map_or_else(|| asset.version.to_string(), str::to_owned);
    if !asset.version.is_null() && version.split('.').next() != Some("2") {
        bail!("glTF version {version} is not supported; export it as glTF 2.0");
    }
    match serde_json::from_str(text) {
        Err(error) if error.to_string().starts_with("invalid type: floating point") => {
            let mut json = serde_json::from_str(text).map_err(&explain)?;
            // With nothing to mend the first error stands, and it knows its line.
            if mend_integers(&mut json) { serde_json::from_value(json) } else { Err(error) }.map_err(explain)
        }
        document => document.map_err(explain),
    }
}

/// Turns whole floats into integers, and returns whether there were any. glTF lets an integer be written as `3.0` or
/// `1e3`, and serde does not.
fn mend_integers(json: &mut Value) -> bool {
    let whole = json.as_f64().filter(|number| json.is_f64() && number.fract() == 0.0 && number.abs() < 1e15);
    let mend = |any, inner| mend_integers(inner) | any;
    match (json, whole) {
        (Value::Array(list), _) => list.iter_mut().fold(false, mend),
        (Value::Object(map), _) => map.values_mut().fold(false, mend),
        (json, Some(whole)) => {
            *json = (whole as i64).into();
            true
        }
        _ => false,
    }
}

fn at_line(error: &serde_json::Error, file: &str) -> Error {
    let message = error.to_string();
    let cause = match message.rsplit_once(" at line ") {
        _ if error.is_eof() => "the file is cut short".into(),
        Some((cause, _)) => format!("{cause} at column {}", error.column()),
        None => message,
    };
    Error::new(cause)
        .at(&SourceLocation { file: file.into(), line: u32::try_from(error.line()).ok().filter(|line| *line > 0) })
}

/// The extensions that the importer supports.
const SUPPORTED: [&str; 18] = [
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    // KTX2 is not decoded, but a texture that has no other image gets a separate warning.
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
/// Extensions that hold only metadata, which changes neither the look nor the motion.
const METADATA: [&str; 3] = ["KHR_xmp", "KHR_xmp_json_ld", "EXT_structural_metadata"];
/// Prefixes of extensions that change only the look. Motion can be judged without them, so a file that requires one
/// still loads.
const COSMETIC: [&str; 5] = ["KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "VRMC_materials_"];
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// Warns of each unsupported extension that a file uses, and refuses a file that requires one for its geometry or
/// motion.
pub fn check_extensions(document: &Document, warnings: &mut Warnings) -> Result<()> {
    let is_left_out = |name: &&str| !SUPPORTED.contains(name) && !METADATA.contains(name);
    let required = document.extensions_required.iter().map(String::as_str).filter(is_left_out);
    for name in required.clone() {
        if name != INSTANCING && !COSMETIC.iter().any(|prefix| name.starts_with(prefix)) {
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
