//! What a host shows and plays beside the characters: the lines that are sounding, the camera and the script's ground.

use super::Scene;
use super::character::columns;
use moonrig_core::error::{Error, Result};
use moonrig_core::scene;
use std::path::PathBuf;
use std::sync::Arc;

/// A sound that is playing, as a character's line or by itself. The runtime makes no sound, so the host plays it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// Tells this playing from every other in the scene. A line that is no longer listed has ended or been cut off.
    pub id: u64,
    /// The character who says it.
    pub speaker: Option<Arc<str>>,
    /// Its recording. None for a line that has only its words so far, which is mouthed in silence.
    pub path: Option<PathBuf>,
    /// Its words, where the script gave them.
    pub text: Option<Arc<str>>,
    /// The seconds that it has played for.
    pub position: f64,
    /// The seconds that it lasts.
    pub duration: f64,
    /// A linear gain, where 1 plays it as recorded.
    pub volume: f32,
}

/// A decoded sound.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Samples {
    /// Frames a second.
    pub rate: f64,
    /// 1 for mono, or 2 for stereo.
    pub channels: usize,
    /// The samples, with their channels interleaved.
    pub data: Vec<i16>,
}

/// Where the script's camera is.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Its position in the world, in metres.
    pub position: [f32; 3],
    /// The point that it looks at, with +Y up.
    pub target: [f32; 3],
    /// Degrees from the top of the picture to its bottom.
    pub fov: f32,
}

/// One solid that the script added to the ground.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Piece {
    /// The name that footsteps report.
    pub surface: Arc<str>,
    /// Linear red, green, blue and alpha.
    pub color: [f32; 4],
    /// Three corners for each triangle, anticlockwise from outside. [`Scene::piece_matrix`] takes them to the world.
    pub triangles: Vec<[[f32; 3]; 3]>,
}

impl Scene {
    /// The sounds that are playing, in the order started.
    pub fn lines(&self) -> Vec<Line> {
        let line = |line: &scene::Line| Line {
            id: line.voice.id,
            speaker: line.speaker.clone(),
            path: recording_of(line).cloned(),
            text: line.voice.lip_sync.text().cloned(),
            position: line.voice.position,
            duration: line.voice.sound.duration(),
            volume: line.voice.volume,
        };
        self.sim.scene().voices.lines.iter().map(line).collect()
    }

    /// The recording of a line that is playing, as its file was saved: WAV, Ogg Vorbis, FLAC or MP3.
    pub fn line_file(&self, line: u64) -> Result<Vec<u8>> {
        let path = self.recording_path(line)?;
        self.sim.assets().borrow().sound_file(&path).map_err(|error| error.in_file(path.display()))
    }

    /// The recording of a line that is playing, decoded.
    #[cfg(feature = "import")]
    pub fn line_samples(&self, line: u64) -> Result<Samples> {
        let sound = self.sim.assets().borrow_mut().decoded_sound(&self.recording_path(line)?)?;
        Ok(Samples { rate: sound.rate(), channels: sound.channels(), data: sound.samples().to_vec() })
    }

    fn recording_path(&self, id: u64) -> Result<PathBuf> {
        let scene = self.sim.scene();
        let line = scene.voices.lines.iter().find(|line| line.voice.id == id);
        line.and_then(recording_of).cloned().ok_or_else(|| Error::new(format!("line {id} is not playing a recording")))
    }

    /// The script's camera, if it has a play camera or a shot.
    pub fn camera(&self) -> Option<Camera> {
        let view = self.sim.scene().camera.view?;
        Some(Camera { position: view.position.into(), target: view.target.into(), fov: view.fov })
    }

    /// How many solids the script has added to the ground. A reload may change them.
    pub fn piece_count(&self) -> usize {
        self.sim.scene().ground.pieces.len()
    }

    /// One of those solids, for a host that draws them.
    pub fn piece(&self, index: usize) -> Option<Piece> {
        let scene = self.sim.scene();
        let piece = scene.ground.pieces.get(index)?;
        let triangles = piece.mesh.triangles().map(|triangle| triangle.vertices().map(Into::into)).collect();
        Some(Piece { surface: piece.surface.clone(), color: piece.color.into(), triangles })
    }

    /// Where a solid is now, as a 4 by 4 matrix in columns. It is the identity until the script moves the solid.
    pub fn piece_matrix(&self, index: usize) -> Option<[f32; 16]> {
        self.sim.scene().ground.pieces.get(index).map(|piece| columns(piece.matrix()))
    }
}

fn recording_of(line: &scene::Line) -> Option<&PathBuf> {
    line.source.audio.as_ref().filter(|_| line.voice.sound.plan().is_none())
}
