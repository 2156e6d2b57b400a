//! Shapes a mouth by the cues of what its character says. It reads them by simulation time, never from a device.

use super::{FaceShape, strike};
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Expression, Pose};
use crate::speech::{Share, Viseme, Voice};
use smallvec::SmallVec;
use std::sync::Arc;

/// Seconds over which a line that starts, ends or is cut off takes over from what was there.
const HANDOVER: f32 = 0.07;
/// Seconds that a picture stays at least, unless the lips must close.
const PICTURE_HOLD: f32 = 0.065;
/// Seconds over which a smile eases to its share of a phrase, and back.
const EASING: f32 = 0.2;
/// What parts the lips keeps this much of that share, since speech opens them as well.
const PARTED_SHARE: f32 = 0.5;

/// Something that gives way to speech.
#[derive(Debug)]
pub enum Yielding {
    /// A morph, and whether it parts the lips.
    Morph(usize, bool),
    /// The mouth of a VRM's mood, and whether that parts the lips. The rest of the mood stays.
    Mood(Expression, bool),
}

#[derive(Debug, Default)]
pub struct Lips {
    /// One for each viseme, and then one for each of `phonemes`.
    pub shapes: Vec<FaceShape>,
    pub phonemes: Vec<Arc<str>>,
    /// The model's parts to show, in the same order. Empty for a face without pictures.
    pub pictures: Vec<Vec<usize>>,
    /// For a face with only a jaw: it goes by how open the mouth is.
    pub opener: FaceShape,
    /// A factor on every shape but the closures.
    pub amount: f32,
    /// Seconds.
    pub look_ahead: f64,
    pub yielding: Vec<Yielding>,
    /// The share of them that stays through a phrase.
    pub keep: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Speaking {
    voice: Option<u64>,
    now: Mouth,
    /// The mouth when the line changed, and how much of that is left.
    before: Mouth,
    fading: f32,
    /// Follows the mouth's activity from 0 to 1, no faster than [`EASING`] allows.
    in_phrase: f32,
    /// The shape whose picture shows, and for how many seconds it has.
    picture: (usize, f32),
}

/// All from 0 to 1.
#[derive(Clone, Debug, Default)]
struct Mouth {
    /// By shape. One may come more than once.
    weights: SmallVec<[(u16, f32); 12]>,
    open: f32,
    /// How far into a phrase it is, and how much the lips are needed whole, to close or to round.
    activity: f32,
    strictness: f32,
}

impl Mouth {
    fn add(&mut self, other: &Self, share: f32) {
        self.weights
            .extend(other.weights.iter().filter(|_| share > 0.0).map(|(shape, weight)| (*shape, weight * share)));
        self.open += other.open * share;
        self.activity += other.activity * share;
        self.strictness += other.strictness * share;
    }

    fn weight(&self, shape: u16) -> f32 {
        self.weights.iter().filter(|(own, _)| *own == shape).map(|(_, weight)| weight).sum()
    }
}

impl Modifier for Lips {
    type State = Speaking;

    fn apply(&self, state: &mut Speaking, pose: &mut Pose, cx: &mut Context) {
        if std::mem::replace(&mut state.voice, cx.voice.map(|voice| voice.id)) != state.voice {
            (state.before, state.fading) = (state.now.clone(), 1.0);
            state.before.weights.retain(|(_, weight)| *weight > 1e-3);
        }
        state.fading = (state.fading - cx.dt as f32 / HANDOVER).max(0.0);
        state.now = Mouth::default();
        state
            .now
            .add(&cx.voice.map(|voice| self.mouth_of(voice)).unwrap_or_default(), (1.0 - state.fading) * cx.weight);
        state.now.add(&state.before, state.fading);
        let most = cx.dt as f32 / EASING;
        state.in_phrase += (state.now.activity.min(1.0) - state.in_phrase).clamp(-most, most);
        self.shape(&state.now, 1.0, pose, |_| true);
        strike(&self.opener, state.now.open * self.amount, pose);
        if !self.pictures.is_empty() {
            self.choose_picture(state, cx.dt as f32);
        }
    }

    /// Makes room for speech, whether a smile was put on before it or after. What leaves the lips together holds
    /// steady through a phrase, and what parts them is gone wherever they close or round.
    fn finish(&self, state: &Speaking, pose: &mut Pose) {
        let (mouth, is_morph) = (&state.now, |drive: &Drive| matches!(drive, Drive::Morph(_)));
        if mouth.activity == 0.0 && state.in_phrase == 0.0 {
            return;
        }
        self.shape(mouth, -1.0, pose, is_morph);
        let steady = 1.0 + (self.keep - 1.0) * state.in_phrase;
        let parted =
            (1.0 - mouth.activity).max(0.0) + PARTED_SHARE * self.keep * (mouth.activity - mouth.strictness).max(0.0);
        let kept = |parts_lips: bool| if parts_lips { parted } else { steady };
        for yielding in &self.yielding {
            match yielding {
                Yielding::Morph(morph, parts_lips) => pose.set_morph(*morph, pose.morph(*morph) * kept(*parts_lips)),
                Yielding::Mood(mood, parts_lips) => {
                    let undone = mood.weight(pose) * (1.0 - kept(*parts_lips));
                    for &morph in mood.mouth_off.iter().flatten() {
                        pose.set_morph(morph, undone);
                    }
                }
            }
        }
        self.shape(mouth, 1.0, pose, is_morph);
    }

    fn migrate(&self, old: &Self, state: &Speaking) -> Speaking {
        if self.phonemes == old.phonemes { state.clone() } else { Speaking::default() }
    }
}

impl Lips {
    fn mouth_of(&self, voice: &Voice) -> Mouth {
        let (cues, time) = (voice.cues(), voice.position + self.look_ahead);
        let (shares, mut mouth) = (cues.shares(time), Mouth::default());
        for share @ Share { cue, viseme, weight } in &shares {
            let own = cue.phoneme.as_ref().and_then(|name| self.phonemes.iter().position(|own| own == name));
            let effort =
                if viseme.is_closure() || !self.pictures.is_empty() { 1.0 } else { self.amount * share.effort() };
            mouth.weights.push(match own {
                Some(own) => ((crate::speech::VISEMES + own) as u16, weight * self.amount),
                None => (*viseme as u16, weight * effort),
            });
            mouth.strictness += if viseme.is_closure() || viseme.is_rounded() { *weight } else { 0.0 };
        }
        Mouth { open: cues.openness(time), activity: cues.activity(time), ..mouth }
    }

    fn shape(&self, mouth: &Mouth, factor: f32, pose: &mut Pose, takes_part: impl Fn(&Drive) -> bool) {
        for (shape, weight) in &mouth.weights {
            let drives = self.shapes[usize::from(*shape)].iter().filter(|(drive, _)| takes_part(drive));
            drives.for_each(|(drive, amount)| drive.apply(pose, amount * weight * factor));
        }
    }

    fn choose_picture(&self, Speaking { now, picture: (shown, age), .. }: &mut Speaking, dt: f32) {
        let at_rest = (Viseme::Sil as u16, 1.0 - now.weights.iter().map(|(_, weight)| weight).sum::<f32>());
        let shapes = now.weights.iter().map(|(shape, _)| (*shape, now.weight(*shape))).chain([at_rest]);
        let wanted = shapes.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(shape, _)| usize::from(shape));
        let closes = Viseme::all().get(wanted).is_some_and(|viseme| viseme.is_closure());
        *age += dt;
        if self.pictures[wanted] != self.pictures[*shown] && (*age >= PICTURE_HOLD || closes) {
            (*shown, *age) = (wanted, 0.0);
        }
    }

    /// Hides every picture but the one that shows, by the model's parts.
    pub fn hide_pictures(&self, state: &Speaking, hidden: &mut Arc<[bool]>) {
        let Some(shown) = self.pictures.get(state.picture.0) else { return };
        let is_hidden = |part: usize| {
            hidden.get(part) == Some(&true)
                || (self.pictures.iter().any(|own| own.contains(&part)) && !shown.contains(&part))
        };
        let count = self.pictures.iter().flatten().map(|part| part + 1).fold(hidden.len(), usize::max);
        *hidden = (0..count).map(is_hidden).collect();
    }
}
