//! From a file's bytes to its JSON document and binary chunk.

use super::schema::Document;
use crate::import::text::decode;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use serde::Deserialize;
use serde_json::Value;

/// The document, and the binary chunk of a GLB that has one.
pub fn open<'a>(bytes: &'a [u8], file: &str) -> Result<(Document, Option<&'a [u8]>)> {
    if bytes.starts_with(b"glTF") {
        let (json, binary) = chunks(bytes)?;
        let document = parse(&decode(json), |error| Error::new(format!("its JSON chunk is damaged: {error}")))?;
        return Ok((document, binary));
    }
    Ok((parse(&decode(bytes), |error| at_line(&error, file))?, None))
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let (Some(version), Some(length)) = (word(bytes, 4), word(bytes, 8)) else {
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
    while let (Some(size), Some((header, body))) = (word(rest, 0), rest.split_at_checked(8)) {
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

/// glTF lets an integer be written as `3.0` or `1e3`, and serde does not. Tells whether there were any.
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
