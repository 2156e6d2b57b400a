//! Parses bytes to a ufbx scene in right-handed, Y-up metres, within a budget that is in proportion to the file.

use super::Warnings;
use crate::import::text;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::Source;
use std::cell::Cell;
use ufbx::{CoordinateAxis, ErrorType, WarningType};

const BINARY_MARK: &[u8] = b"Kaydara FBX Binary";
const MAX_DEPTH: u32 = 1024;
const CUT_SHORT: &str = "the FBX file is cut short; copy or download it again";

/// Parses a binary or text FBX file, and adds a warning for each fault that ufbx worked around.
pub fn scene(bytes: &[u8], budget: &Budget, warnings: &mut Warnings) -> Result<ufbx::SceneRoot> {
    let text = if bytes.starts_with(BINARY_MARK) { None } else { Some(text::decode(bytes)) };
    if text.as_deref().is_some_and(is_cut_short) {
        bail!("{CUT_SHORT}");
    }
    let bytes = text.as_ref().map_or(bytes, |text| text.trim_start().as_bytes());
    let scene = ufbx::load_memory(bytes, options(budget)).map_err(|error| explain(&error, budget))?;
    for warning in &scene.metadata.warnings {
        let fault = match warning.type_ {
            WarningType::TruncatedArray => "a mesh lacks some of its data",
            WarningType::IndexClamped => "a mesh has indices that are out of range",
            WarningType::UnsupportedVersion => "this version of FBX is unknown",
            _ => continue,
        };
        warnings.add(format!("{fault}, so the model may look wrong; export it again"));
    }
    Ok(scene)
}

/// Parses only the objects of a binary FBX file, and none of their arrays.
pub fn outline(bytes: &[u8], budget: &Budget) -> Option<ufbx::SceneRoot> {
    let options = ufbx::LoadOpts { ignore_all_content: true, generate_missing_normals: false, ..options(budget) };
    bytes.starts_with(BINARY_MARK).then(|| ufbx::load_memory(bytes, options).ok())?
}

/// Whether a text FBX file ends early. ufbx reads one as far as it goes, which would give a heap of loose joints or
/// half a take.
fn is_cut_short(text: &str) -> bool {
    let mut depth = 0usize;
    let mut is_quoted = false;
    let mut awaits_connections = false;
    for line in text.lines() {
        if depth == 0 {
            let starts = |section| line.trim_start().starts_with(section);
            awaits_connections = starts("Objects:") || (awaits_connections && !starts("Connections:"));
        }
        for byte in line.bytes() {
            match byte {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b';' => break,
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        is_quoted = false;
    }
    depth > 0 || awaits_connections || !text.trim_end().lines().next_back().is_some_and(is_whole_line)
}

/// Whether a line could end a file. Between sections there is only a closing brace, a comment or a setting.
fn is_whole_line(line: &str) -> bool {
    line.contains(['}', ';']) || line.split_once(':').is_some_and(|(_, value)| !value.is_empty())
}

fn options(budget: &Budget) -> ufbx::LoadOpts<'static> {
    ufbx::LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        temp_allocator: budget.allocator(),
        result_allocator: budget.allocator(),
        node_depth_limit: MAX_DEPTH,
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        // Lengths are converted one by one, so that no joint is left with a scale of 0.01 or a mirror.
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        handedness_conversion_axis: ufbx::MirrorAxis::X,
        // A joint here always inherits its parent's scale. Where the file's don't, the scale moves to a leaf.
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        // The binding takes names for UTF-8 unchecked, and this makes them so.
        unicode_error_handling: ufbx::UnicodeErrorHandling::Underscore,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        ..Default::default()
    }
}

/// Words a ufbx error for a user. It must not call `Error::info`, which panics on text that is not UTF-8.
pub fn explain(error: &ufbx::Error, budget: &Budget) -> Error {
    Error::new(match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile | ErrorType::Io => CUT_SHORT.into(),
        ErrorType::MemoryLimit | ErrorType::OutOfMemory | ErrorType::AllocationLimit => {
            format!("the FBX file is damaged, or needs more than the {} MiB allowed for its size", budget.memory >> 20)
        }
        ErrorType::NodeDepthLimit => format!("nodes are nested deeper than the limit of {MAX_DEPTH}"),
        ErrorType::UnsupportedVersion => "this version of FBX can't be read; export it as FBX 2013 or later".into(),
        ErrorType::Unknown => "the FBX file is damaged or cut short; download or export it again".into(),
        _ => format!("the FBX file is damaged ({}); export it again", error.description.to_lowercase()),
    })
}

/// Describes the file's version, encoding, up axis and unit, as they were before conversion.
pub fn source(scene: &ufbx::Scene) -> Source {
    let encoding = if scene.metadata.ascii { "ASCII" } else { "binary" };
    let up = match scene.settings.axes.up {
        CoordinateAxis::PositiveX => "X",
        CoordinateAxis::NegativeX => "-X",
        CoordinateAxis::PositiveY | CoordinateAxis::Unknown => "Y",
        CoordinateAxis::NegativeY => "-Y",
        CoordinateAxis::PositiveZ => "Z",
        CoordinateAxis::NegativeZ => "-Z",
    };
    let format = format!("FBX {}, {encoding}, {up} up", scene.metadata.version);
    Source { format, unit: Some(scene.metadata.geometry_scale), is_capture: false }
}

/// The bytes that each of ufbx's two allocators may use for any file.
const FREE_MEMORY: usize = 128 << 20;
/// The further bytes that each allocator may use for each byte of the file.
const MEMORY_PER_BYTE: usize = 128;
/// The keys, triangle corners, weights and morph offsets that any file may unpack to.
const FREE_ELEMENTS: usize = 8_000_000;
/// The further elements allowed for each byte of the file.
const ELEMENTS_PER_BYTE: usize = 16;

/// Holds the work of one import in proportion to its file, so that a small file can't ask for much.
pub struct Budget {
    /// The limit on each of ufbx's allocators, in bytes.
    memory: usize,
    elements: usize,
    spent: Cell<usize>,
}

impl Budget {
    pub fn for_file(bytes: usize) -> Self {
        Self {
            memory: bytes.saturating_mul(MEMORY_PER_BYTE).saturating_add(FREE_MEMORY),
            elements: bytes.saturating_mul(ELEMENTS_PER_BYTE).saturating_add(FREE_ELEMENTS),
            spent: Cell::new(0),
        }
    }

    pub fn allocator(&self) -> ufbx::AllocatorOpts {
        ufbx::AllocatorOpts { memory_limit: self.memory, ..Default::default() }
    }

    /// Counts elements against the limit. Call it before they are made.
    pub fn spend(&self, elements: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(elements));
        if self.spent.get() > self.elements {
            let limit = self.elements;
            bail!("the file unpacks to more keys, corners, weights and offsets than the limit for its size, {limit}");
        }
        Ok(())
    }
}
