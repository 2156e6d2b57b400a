//! Lip sync, in two kinds. One opens the mouth by loudness, and the other shapes it by visemes. Both read the voice by
//! simulation time, never from a device.
//!
//! They differ in how one line gives way to the next. Loudness has a release of its own, so the old opening decays at
//! that rate. Visemes have none, so the old mouth crossfades into the new.

use super::{FaceShape, apply_shape};
use crate::math::Portable;
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Expression, Pose};
use crate::speech::{MouthSettings, Viseme, VisemeWeight, Voice};
use smallvec::SmallVec;
use std::sync::Arc;

/// Seconds over which a line that starts, ends or is cut off takes over from what was there.
const CROSSFADE: f32 = 0.07;
/// The least seconds that a mouth picture stays, unless the lips must close.
const PICTURE_HOLD: f32 = 0.065;
/// Seconds over which a smile eases down as a phrase starts, and back up after it.
const PHRASE_EASE: f32 = 0.2;
/// An expression that parts the lips keeps only this much of what others keep, since speech opens them too.
const PARTED_FACTOR: f32 = 0.5;

/// Notices when a character starts, ends or changes its line.
#[derive(Clone, Debug, Default)]
struct LineTracker(Option<u64>);

impl LineTracker {
    /// Returns whether the line differs from the last tick's.
    fn update(&mut self, voice: Option<&Voice>) -> bool {
        let id = voice.map(|voice| voice.id);
        std::mem::replace(&mut self.0, id) != id
    }
}

/// A modifier that opens the mouth by the loudness of what its character says.
#[derive(Debug)]
pub struct AmplitudeLipSync {
    /// The face with its mouth fully open.
    pub opener: FaceShape,
    /// How loudness is turned into an opening.
    pub settings: MouthSettings,
}

/// The playback state of an `AmplitudeLipSync`.
#[derive(Clone, Debug, Default)]
pub struct AmplitudeState {
    line: LineTracker,
    /// How far the mouth is open, from 0 to 1.
    pub(super) open: f32,
    /// The opening that is left of a line that ended or was cut off. It decays at the release rate.
    tail: f32,
}

impl Modifier for AmplitudeLipSync {
    type State = AmplitudeState;

    fn apply(&self, state: &mut AmplitudeState, pose: &mut Pose, cx: &mut Context) {
        /// An opening of less than this counts as shut.
        const SHUT: f32 = 1e-3;
        let Context { dt, voice, weight, .. } = *cx;
        if state.line.update(voice) {
            state.tail = state.open;
        }
        state.tail *= (-dt as f32 / self.settings.release.max(1e-4)).portable_exp();
        state.tail = if state.tail < SHUT { 0.0 } else { state.tail };
        state.open = voice.map_or(0.0, |voice| voice.amplitude(&self.settings)).max(state.tail);
        apply_shape(&self.opener, state.open * weight, pose);
    }
}

/// An expression of the mouth that is turned down during speech.
#[derive(Debug)]
pub enum DuckedExpression {
    /// A morph's index, and whether the morph parts the lips.
    Morph(usize, bool),
    /// The mouth of a VRM's expression, and whether that parts the lips. The rest of the expression stays.
    Expression(Expression, bool),
}

/// A modifier that shapes the mouth by the visemes of what its character says.
#[derive(Debug, Default)]
pub struct VisemeLipSync {
    /// A face shape for each viseme, and then one for each of `phonemes`.
    pub shapes: Vec<FaceShape>,
    /// The phonemes that have a shape of their own, which is used instead of their viseme's.
    pub phonemes: Vec<Arc<str>>,
    /// The model's parts to show for each shape, for a flipbook mouth. It is empty for any other face.
    pub pictures: Vec<Vec<usize>>,
    /// A shape that follows how open the mouth is, for a face with only a jaw.
    pub opener: FaceShape,
    /// A factor on every shape but the closures.
    pub amount: f32,
    /// Seconds by which the mouth leads the sound.
    pub look_ahead: f64,
    /// The expressions that are turned down during speech.
    pub ducked: Vec<DuckedExpression>,
    /// The fraction of those expressions that stays through a phrase.
    pub keep: f32,
}

/// The playback state of a `VisemeLipSync`.
#[derive(Clone, Debug, Default)]
pub struct VisemeState {
    line: LineTracker,
    now: Mouth,
    /// The mouth as it was when the line changed.
    before: Mouth,
    /// The weight of `before`, which falls from 1 to 0.
    fading: f32,
    /// Follows the mouth's activity from 0 to 1, no faster than [`PHRASE_EASE`] allows.
    in_phrase: f32,
    /// The shape whose picture shows, and for how many seconds it has.
    picture: (usize, f32),
}

impl VisemeState {
    /// Lists the index and the weight of each shape that the mouth has now. A shape may come more than once.
    pub(super) fn weights(&self) -> impl Iterator<Item = (usize, f32)> {
        self.now.weights.iter().map(|(shape, weight)| (usize::from(*shape), *weight))
    }
}

/// The mouth at one moment. Every number is from 0 to 1.
#[derive(Clone, Debug, Default)]
struct Mouth {
    /// Pairs of a shape's index and its weight. A shape may come more than once.
    weights: SmallVec<[(u16, f32); 12]>,
    open: f32,
    /// How far into a phrase the speaker is.
    activity: f32,
    /// How much the lips are needed whole, to close or to round.
    strictness: f32,
}

impl Mouth {
    /// Adds another mouth, scaled by `factor`.
    fn add(&mut self, other: &Self, factor: f32) {
        if factor > 0.0 {
            self.weights.extend(other.weights.iter().map(|(shape, weight)| (*shape, weight * factor)));
        }
        self.open += other.open * factor;
        self.activity += other.activity * factor;
        self.strictness += other.strictness * factor;
    }

    fn weight(&self, shape: u16) -> f32 {
        self.weights.iter().filter(|(other, _)| *other == shape).map(|(_, weight)| weight).sum()
    }
}

impl Modifier for VisemeLipSync {
    type State = VisemeState;

    fn apply(&self, state: &mut VisemeState, pose: &mut Pose, cx: &mut Context) {
        if state.line.update(cx.voice) {
            state.before = state.now.clone();
            state.fading = 1.0;
            state.before.weights.retain(|(_, weight)| *weight > 1e-3);
        }
        state.fading = (state.fading - cx.dt as f32 / CROSSFADE).max(0.0);
        state.now = Mouth::default();
        let spoken = cx.voice.map(|voice| self.mouth_of(voice)).unwrap_or_default();
        state.now.add(&spoken, (1.0 - state.fading) * cx.weight);
        state.now.add(&state.before, state.fading);
        let max_change = cx.dt as f32 / PHRASE_EASE;
        state.in_phrase += (state.now.activity.min(1.0) - state.in_phrase).clamp(-max_change, max_change);
        self.apply_mouth(&state.now, 1.0, pose, |_| true);
        apply_shape(&self.opener, state.now.open * self.amount, pose);
        if !self.pictures.is_empty() {
            self.choose_picture(state, cx.dt as f32);
        }
    }

    /// Makes room for speech, whether a smile was put on before it or after. An expression that leaves the lips
    /// together holds steady through a phrase, and one that parts them is gone wherever they close or round.
    fn finish(&self, state: &VisemeState, pose: &mut Pose) {
        let mouth = &state.now;
        let is_morph = |drive: &Drive| matches!(drive, Drive::Morph(_));
        if mouth.activity == 0.0 && state.in_phrase == 0.0 {
            return;
        }
        // The visemes' morphs are taken off while the others are scaled, since a morph may be both.
        self.apply_mouth(mouth, -1.0, pose, is_morph);
        let steady = 1.0 + (self.keep - 1.0) * state.in_phrase;
        let parted =
            (1.0 - mouth.activity).max(0.0) + PARTED_FACTOR * self.keep * (mouth.activity - mouth.strictness).max(0.0);
        let kept = |parts_lips: bool| if parts_lips { parted } else { steady };
        for yielding in &self.ducked {
            match yielding {
                DuckedExpression::Morph(morph, parts_lips) => {
                    pose.set_morph(*morph, pose.morph(*morph) * kept(*parts_lips))
                }
                DuckedExpression::Expression(mood, parts_lips) => {
                    let undone = mood.weight(pose) * (1.0 - kept(*parts_lips));
                    for &morph in mood.mouth_off.iter().flatten() {
                        pose.set_morph(morph, undone);
                    }
                }
            }
        }
        self.apply_mouth(mouth, 1.0, pose, is_morph);
    }

    fn migrate(&self, old: &Self, state: &VisemeState) -> VisemeState {
        if self.phonemes == old.phonemes { state.clone() } else { VisemeState::default() }
    }
}

impl VisemeLipSync {
    fn mouth_of(&self, voice: &Voice) -> Mouth {
        let cues = voice.cues();
        let time = voice.position + self.look_ahead;
        let mut mouth = Mouth::default();
        for share @ VisemeWeight { cue, viseme, weight } in &cues.viseme_weights(time) {
            let phoneme = cue.phoneme.as_ref().and_then(|name| self.phonemes.iter().position(|known| known == name));
            let effort =
                if viseme.is_closure() || !self.pictures.is_empty() { 1.0 } else { self.amount * share.intensity() };
            mouth.weights.push(match phoneme {
                Some(phoneme) => ((crate::speech::VISEMES + phoneme) as u16, weight * self.amount),
                None => (*viseme as u16, weight * effort),
            });
            mouth.strictness += if viseme.is_closure() || viseme.is_rounded() { *weight } else { 0.0 };
        }
        let activity = cues.activity(time);
        // A laugh or a sigh has the jaw only between phrases.
        let outburst = voice.timing().outburst_at(time).open * (1.0 - activity).max(0.0);
        if outburst > 0.0 {
            mouth.weights.push((Viseme::Aa as u16, outburst * self.amount));
        }
        Mouth { open: cues.openness(time) + outburst, activity, ..mouth }
    }

    fn apply_mouth(&self, mouth: &Mouth, factor: f32, pose: &mut Pose, includes: impl Fn(&Drive) -> bool) {
        for (shape, weight) in &mouth.weights {
            let drives = self.shapes[usize::from(*shape)].iter().filter(|(drive, _)| includes(drive));
            for (drive, amount) in drives {
                drive.apply(pose, amount * weight * factor);
            }
        }
    }

    fn choose_picture(&self, VisemeState { now, picture: (shown, age), .. }: &mut VisemeState, dt: f32) {
        let at_rest = (Viseme::Sil as u16, 1.0 - now.weights.iter().map(|(_, weight)| weight).sum::<f32>());
        let shapes = now.weights.iter().map(|(shape, _)| (*shape, now.weight(*shape))).chain([at_rest]);
        let wanted = shapes.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(shape, _)| usize::from(shape));
        let closes = Viseme::all().get(wanted).is_some_and(|viseme| viseme.is_closure());
        *age += dt;
        if self.pictures[wanted] != self.pictures[*shown] && (*age >= PICTURE_HOLD || closes) {
            *shown = wanted;
            *age = 0.0;
        }
    }

    /// Marks every mouth picture but the current one in `hidden`, which has a flag for each of the model's parts.
    pub fn hide_pictures(&self, state: &VisemeState, hidden: &mut Arc<[bool]>) {
        let Some(shown) = self.pictures.get(state.picture.0) else { return };
        let is_hidden = |part: usize| {
            hidden.get(part) == Some(&true)
                || (self.pictures.iter().any(|other| other.contains(&part)) && !shown.contains(&part))
        };
        let count = self.pictures.iter().flatten().map(|part| part + 1).fold(hidden.len(), usize::max);
        *hidden = (0..count).map(is_hidden).collect();
    }
}
