//! Opens a mouth by the loudness of what its character says. It reads the sound by simulation time, never from a device.

use super::face::{FaceShape, strike};
use super::{Context, Modifier};
use crate::rig::Pose;
use crate::speech::MouthSettings;

#[derive(Debug)]
pub struct LipSync {
    /// A fully open mouth.
    pub opener: FaceShape,
    pub settings: MouthSettings,
}

#[derive(Clone, Debug, Default)]
pub struct Mouth {
    voice: Option<u64>,
    /// From 0 to 1.
    open: f32,
    /// What is left of a line that ended or was cut off, which closes at the release rate.
    tail: f32,
}

impl Modifier for LipSync {
    type State = Mouth;

    fn apply(&self, mouth: &mut Mouth, pose: &mut Pose, cx: &mut Context) {
        /// Less than this is shut.
        const SHUT: f32 = 1e-3;
        let Context { dt, voice, weight, .. } = *cx;
        if std::mem::replace(&mut mouth.voice, voice.map(|voice| voice.id)) != mouth.voice {
            mouth.tail = mouth.open;
        }
        mouth.tail *= (-dt as f32 / self.settings.release.max(1e-4)).exp();
        mouth.tail = if mouth.tail < SHUT { 0.0 } else { mouth.tail };
        mouth.open = voice.map_or(0.0, |voice| voice.amplitude(&self.settings)).max(mouth.tail);
        strike(&self.opener, mouth.open * weight, pose);
    }
}
