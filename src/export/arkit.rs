//! A baked face as ARKit's curves, in the CSV layout of Epic's Live Link Face.

use moonrig_core::modifier::face::ARKIT_NAMES;
use std::fmt::Write;

/// The layout's last columns. The head is the body's to turn and the gaze is in the blend shapes, so they hold 0.
#[rustfmt::skip]
const ROTATIONS: [&str; 9] = [
    "HeadYaw", "HeadPitch", "HeadRoll", "LeftEyeYaw", "LeftEyePitch", "LeftEyeRoll", "RightEyeYaw", "RightEyePitch",
    "RightEyeRoll",
];

/// The weights of ARKit's blend shapes in one frame.
pub type Weights = [f32; ARKIT_NAMES.len()];

/// Writes a row for each of `frames`, of which there are `fps` a second.
pub fn write(frames: &[Weights], fps: f64) -> String {
    let mut csv = format!("Timecode,BlendShapeCount,{},{}\n", ARKIT_NAMES.join(","), ROTATIONS.join(","));
    for (frame, weights) in frames.iter().enumerate() {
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
        for weight in weights {
            let _ = write!(csv, ",{}", (weight * 1e4).round() / 1e4 + 0.0);
        }
        csv += &(",0".repeat(ROTATIONS.len()) + "\n");
    }
    csv
}

/// Whether a CSV is one of these. A phone's capture has the same heading, but turns the head.
pub fn is_from_moonrig(csv: &[u8]) -> bool {
    let (text, ending) = (String::from_utf8_lossy(csv), ",0".repeat(ROTATIONS.len()));
    text.starts_with("Timecode,BlendShapeCount,") && text.lines().skip(1).all(|row| row.ends_with(&ending))
}
