//! Formats what leaves for an engine: motion as GLB, BVH or ARKit's curves, animation graphs as JSON, tables and a diagram, and traces.
//! It makes bytes, and writes no file.

pub mod arkit;
pub mod bake;
pub mod bvh;
pub mod glb;
pub mod graph;

pub mod lua_literal;
pub mod root_bone;
pub mod subtitles;
pub mod trace;

use glam::{Quat, Vec3};
use moonrig_core::math::Transform;
use moonrig_core::scene::Character;
use std::collections::HashSet;
use std::path::Path;
use unicode_normalization::UnicodeNormalization;

/// The longest file stem in bytes, which leaves room for an ending within every system's limit.
const LONGEST_STEM: usize = 100;

/// Makes a file stem for each name that is valid on every system and differs from the others in more than case.
pub fn file_stems<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let stem = |name: &str| {
        // macOS takes a letter with its accent, and the two apart, for one name.
        let mut plain =
            name.nfc().collect::<String>().replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
        plain.truncate(plain.floor_char_boundary(LONGEST_STEM));
        let small = plain.to_lowercase();
        let is_device = ["con", "prn", "aux", "nul"].contains(&&*small)
            || (small.len() == 4 && ["com", "lpt"].contains(&small.trim_end_matches(char::is_numeric)));
        if is_device || plain.is_empty() || plain.starts_with('-') {
            plain.insert(0, '_');
        }
        let mut ways = (1..).map(|count| if count == 1 { plain.clone() } else { format!("{plain}_{count}") });
        ways.find(|way| taken.insert(way.to_lowercase())).unwrap_or_default()
    };
    names.into_iter().map(stem).collect()
}

/// The transform from model space to character space, where the character stands at the origin and faces +Z.
fn model_to_character(character: &Character) -> Transform {
    let rotation = Quat::from_rotation_y(character.model().humanoid.turn);
    Transform { translation: Vec3::ZERO, rotation, scale: Vec3::splat(character.movement.scale as f32) }
}

/// Whether `json` is an object with this `format` field, as each of our JSON files is.
fn has_format(json: &[u8], format: &str) -> bool {
    serde_json::from_slice::<serde_json::Value>(json).is_ok_and(|value| value["format"] == format)
}

/// Writes a path relative to the script's folder, so that it is the same wherever the command was run.
fn relative(file: &Path, script: &Path) -> String {
    let file = script.parent().and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(file);
    file.to_string_lossy().replace('\\', "/")
}

/// Formats a value as indented JSON, with a line break at its end.
fn pretty(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_never_leaves_its_folder_or_meets_another() {
        let stems = super::file_stems(["../up", "Run", "run", "NUL", "com1", "-o", "Armature|走る", "run_2"]);
        assert_eq!(stems, ["___up", "Run", "run_2", "_NUL", "_com1", "_-o", "Armature_走る", "run_2_2"]);
        assert_eq!(super::file_stems(["caf\u{e9}", "cafe\u{301}"]), ["caf\u{e9}", "caf\u{e9}_2"]);
    }
}
