//! Resolves the URIs in a model to bytes: inline data, or a file near the model. Nothing is fetched from a network.

use crate::assets::{Files, Reader, kinds};
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use image::ImageFormat;
use moonrig_core::error::{Error, Result, bail};
use percent_encoding::percent_decode_str;
use std::path::{Path, PathBuf};

/// The limit on the total size of the files that one model names.
const MAX_BYTES: u64 = 4 << 30;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Reads the buffers and images that one model names.
pub struct ModelFiles<'a> {
    folder: &'a Path,
    reader: &'a mut Reader,
    bytes_read: u64,
}

impl<'a> ModelFiles<'a> {
    /// Resolves relative URIs against the folder that holds `model`.
    pub fn beside(model: &'a Path, reader: &'a mut Reader) -> Self {
        Self { folder: model.parent().unwrap_or(Path::new("")), reader, bytes_read: 0 }
    }

    /// Reads a data URI, or the first readable file that `uri` may mean.
    pub fn bytes(&mut self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = without_scheme(uri, "data:") {
            return decode_data_uri(data);
        }
        if self.bytes_read > MAX_BYTES {
            bail!("the model's files hold more than the limit of {} GiB", MAX_BYTES >> 30);
        }
        let mut first_error = None;
        for path in candidate_paths(uri)? {
            let path = self.reader.files.respelled(&self.folder.join(path));
            match self
                .reader
                .read(&path)
                .and_then(|bytes| check_kind(&self.reader.files, &path, &bytes).map(|()| bytes))
            {
                Ok(bytes) => {
                    self.bytes_read += bytes.len() as u64;
                    return Ok(bytes);
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(Error::new(format!("can't read '{uri}': {}", first_error.as_ref().map_or("", Error::message))))
    }
}

/// Refuses a file that is neither a buffer nor an image, since a buffer's bytes become numbers that a script can read.
fn check_kind(files: &Files, path: &Path, bytes: &[u8]) -> Result<()> {
    // Images that can't be decoded pass too, so that the warning can say what they are.
    let is_image = |path: &Path| {
        ImageFormat::from_path(path).is_ok() || kinds::has_extension(path, &["ktx", "ktx2", "basis", "psd"])
    };
    // Other formats' signatures are letters, which a setting could start with.
    let has_signature =
        matches!(image::guess_format(bytes), Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP));
    if has_signature || (is_image(path) && is_image(&files.real_path(path))) {
        return Ok(());
    }
    kinds::BUFFER.check(files, path)
}

fn without_scheme<'a>(uri: &'a str, scheme: &str) -> Option<&'a str> {
    uri.split_at_checked(scheme.len()).filter(|(start, _)| start.eq_ignore_ascii_case(scheme)).map(|(_, rest)| rest)
}

/// Decodes a data URI, given without its scheme.
fn decode_data_uri(data: &str) -> Result<Vec<u8>> {
    let Some((header, payload)) = data.split_once(',') else { bail!("its data URI has no comma") };
    let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
    if !header.ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    BASE64.decode(bytes).map_err(|error| Error::new(format!("its data URI is damaged: {error}")))
}

/// Lists the paths that a URI may mean, the likeliest first: unescaped, as written, and, for a path on the author's
/// machine, its last part alone.
fn candidate_paths(uri: &str) -> Result<Vec<PathBuf>> {
    let written = without_scheme(uri, "file:///").map_or_else(|| uri.into(), |path| format!("/{path}"));
    let unescaped = percent_decode_str(&written).decode_utf8_lossy().replace('\\', "/");
    // Two slashes start a network share.
    if unescaped.starts_with("//") || unescaped.find("://").is_some_and(|colon| colon > 1) {
        bail!("'{uri}' is a network address, which is never fetched; save it beside the model and give its name");
    }
    let is_absolute = unescaped.starts_with('/') || unescaped.get(1..3) == Some(":/");

    let mut paths = vec![PathBuf::from(&unescaped), written.replace('\\', "/").into()];
    paths.dedup();
    if is_absolute && let Some(file_name) = unescaped.rsplit('/').next() {
        paths.push(file_name.into());
    }
    Ok(paths)
}
