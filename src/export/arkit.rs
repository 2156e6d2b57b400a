//! A baked face as ARKit's curves, in the CSV layout of Epic's Live Link Face.

use super::bake::BakedMotion;
use moonrig_core::error::{Result, bail};
use moonrig_core::modifier::face::{ARKIT_NAMES, ArkitFace};
use std::fmt::Write;

/// The layout's last columns. The head is the body's to turn and the gaze is in the blend shapes, so they hold 0.
#[rustfmt::skip]
const ROTATIONS: [&str; 9] = [
    "HeadYaw", "HeadPitch", "HeadRoll", "LeftEyeYaw", "LeftEyePitch", "LeftEyeRoll", "RightEyeYaw", "RightEyePitch",
    "RightEyeRoll",
];

/// Writes a row for each frame of a motion that has `fps` of them a second.
pub fn write(motion: &BakedMotion, fps: f64) -> Result<String> {
    let face = ArkitFace::of(&motion.model);
    if face.is_empty() {
        bail!("found no face to write as ARKit's curves; `moonrig inspect` lists what a model's face has");
    }
    let mut csv = format!("Timecode,BlendShapeCount,{},{}\n", ARKIT_NAMES.join(","), ROTATIONS.join(","));
    for (frame, pose) in motion.poses().iter().enumerate() {
        let seconds = (frame as f64 / fps + 1e-9) as u64;
        let thousandths = ((frame as f64 - seconds as f64 * fps) * 1e3).round() as u64;
        let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
        let _ = write!(
            csv,
            "{hours:02}:{minutes:02}:{:02}:{:02}.{:03}",
            seconds % 60,
            thousandths / 1000,
            thousandths % 1000
        );
        let _ = write!(csv, ",{}", ARKIT_NAMES.len() + ROTATIONS.len());
        for weight in face.weights(&motion.model, pose) {
            let _ = write!(csv, ",{}", (weight * 1e4).round() / 1e4 + 0.0);
        }
        csv += &(",0".repeat(ROTATIONS.len()) + "\n");
    }
    Ok(csv)
}

/// Whether a CSV is one of these. A phone's capture has the same heading, but turns the head.
pub fn is_from_moonrig(csv: &[u8]) -> bool {
    let (text, ending) = (String::from_utf8_lossy(csv), ",0".repeat(ROTATIONS.len()));
    text.starts_with("Timecode,BlendShapeCount,") && text.lines().skip(1).all(|row| row.ends_with(&ending))
}
