//! What a host plays and shows beside the characters: lines, the camera and the script's ground.

use crate::handle::{MoonrigScene, with};
use crate::pointers::{List, Text, give};
use crate::pose::MoonrigMatrix;
use crate::status::{Failure, MoonrigStatus};
use moonrig_runtime::{Camera, Line};
use std::mem::MaybeUninit;

/// A sound that is playing. The library makes no sound: start one when its id appears, and stop it when that goes.
#[repr(C)]
pub struct MoonrigLine {
    /// Tells this playing from every other in the scene.
    pub id: u64,
    /// The seconds that it has played for.
    pub position: f64,
    /// The seconds that it lasts.
    pub duration: f64,
    /// The name of the character who says it, or null.
    pub speaker: Text,
    /// Its recording's path, or null for a line that has only words.
    pub path: Text,
    /// Its words, or null.
    pub text: Text,
    /// A linear gain, where 1 plays it as recorded.
    pub volume: f32,
}

/// Where the script's camera is.
#[repr(C)]
pub struct MoonrigCamera {
    /// Its position.
    pub position: [f32; 3],
    /// The point that it looks at.
    pub target: [f32; 3],
    /// Degrees from the top of the picture to its bottom. It is 0 if the script has no camera.
    pub fov: f32,
}

/// One triangle of a piece of ground.
#[repr(C)]
pub struct MoonrigTriangle {
    /// Its corners, anticlockwise from outside.
    pub corners: [[f32; 3]; 3],
}

/// Lists the sounds that are playing, in the order started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_lines(
    scene: Option<&MoonrigScene>,
    lines: *mut MoonrigLine,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(lines, capacity, count) };
    with(scene, |state| {
        let line = |Line { id, position, duration, speaker, path, text, volume, .. }| {
            let path = state.names.of_any(path.as_ref().map(|path| path.to_string_lossy()).as_deref());
            let (speaker, text) = (state.names.of_any(speaker.as_deref()), state.names.of_any(text.as_deref()));
            MoonrigLine { id, position, duration, speaker, path, text, volume }
        };
        list.fill(state.scene.lines().into_iter().map(line))
    })
}

/// Lists the bytes of a playing line's recording, as its file was saved: WAV, Ogg Vorbis, FLAC or MP3.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_line_file(
    scene: Option<&MoonrigScene>,
    line: u64,
    bytes: *mut u8,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(bytes, capacity, count) };
    with(scene, |state| list.fill(state.scene.line_file(line)?.into_iter()))
}

/// Reads the script's camera.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_camera(
    scene: Option<&MoonrigScene>,
    camera: Option<&mut MaybeUninit<MoonrigCamera>>,
) -> MoonrigStatus {
    with(scene, |state| {
        let none = Camera { position: [0.0; 3], target: [0.0; 3], fov: 0.0 };
        let Camera { position, target, fov } = state.scene.camera().unwrap_or(none);
        give(camera, MoonrigCamera { position, target, fov })
    })
}

/// Lists, for each piece of ground that the script added, the matrix that takes its triangles to the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_piece_matrices(
    scene: Option<&MoonrigScene>,
    matrices: *mut MoonrigMatrix,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(matrices, capacity, count) };
    with(scene, |state| {
        let matrix = |piece| MoonrigMatrix { elements: state.scene.piece_matrix(piece).unwrap_or_default() };
        list.fill((0..state.scene.piece_count()).map(matrix))
    })
}

/// Lists the triangles of one of those pieces, for a host that draws them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn moonrig_piece_triangles(
    scene: Option<&MoonrigScene>,
    piece: usize,
    triangles: *mut MoonrigTriangle,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> MoonrigStatus {
    // SAFETY: the caller's array has room for `capacity` items.
    let list = unsafe { List::new(triangles, capacity, count) };
    with(scene, |state| {
        let piece = state.scene.piece(piece).ok_or_else(|| Failure::invalid(format!("there is no piece {piece}")))?;
        list.fill(piece.triangles.into_iter().map(|corners| MoonrigTriangle { corners }))
    })
}
