//! Fits lip sync to a face: how its jaw opens, which shape substitutes for a viseme that it lacks, and which of its
//! morph targets give way to speech.

use crate::modifier::face::{DuckedExpression, FaceMorphs, FaceShape, VisemeLipSync, morphs_in};
use crate::rig::{CharacterSpace, Drive, FaceFeature, Model, Override};
use crate::speech::{VISEMES, Viseme};
use glam::Vec3;

/// The degrees by which a fully open jaw rotates.
pub const JAW_ANGLE: f32 = 15.0;
/// How far a fully open jaw slides, as a fraction of the model's height.
pub const JAW_DROP: f32 = 0.05;

/// Opens a jaw joint by sliding or rotating it. `axis` is in character space, and defaults to the way that a jaw opens.
pub fn jaw_drive(space: &CharacterSpace, joint: usize, slides: bool, axis: Option<Vec3>) -> Drive {
    if slides {
        space.translate(joint, axis.unwrap_or(Vec3::NEG_Y))
    } else {
        space.rotate(joint, axis.unwrap_or(Vec3::X))
    }
}

/// The amount of `drive` that opens a mouth fully: a morph weight, metres or degrees.
pub fn full_opening(space: &CharacterSpace, drive: Drive) -> f32 {
    match drive {
        Drive::Morph(_) => 1.0,
        Drive::Translate { .. } => JAW_DROP * space.model.bounds.size().y * space.scale,
        _ => JAW_ANGLE,
    }
}

/// One shape for each viseme: the one in `given`, or else the one in the model's set `found`. A viseme with neither
/// borrows the most similar one, scaled to be no more open than itself. The shape of silence is left empty.
pub fn fill_visemes(
    mut given: [Option<FaceShape>; VISEMES],
    found: impl IntoIterator<Item = FaceShape>,
) -> Vec<FaceShape> {
    for (shape, found) in given.iter_mut().zip(found) {
        if shape.is_none() && !found.is_empty() {
            *shape = Some(found);
        }
    }
    let shape_of = |viseme: Viseme| match substitute(&given, viseme) {
        None | Some((Viseme::Sil, _)) => FaceShape::new(),
        Some((other, shape)) => {
            let scale = if other.openness() > viseme.openness() { viseme.openness() / other.openness() } else { 1.0 };
            shape.iter().map(|(drive, amount)| (*drive, amount * scale)).collect()
        }
    };
    Viseme::all().into_iter().map(shape_of).collect()
}

/// The mesh parts that a 2D mouth shows for each viseme: its own, the most similar one's, or else those of the mouth at
/// rest. Returns `None` if nothing can stand for the mouth at rest.
pub fn fill_pictures(given: &[Option<Vec<usize>>; VISEMES]) -> Option<Vec<Vec<usize>>> {
    let (_, at_rest) = substitute(given, Viseme::Sil)?;
    let parts_of = |viseme| substitute(given, viseme).map_or(at_rest, |(_, parts)| parts).clone();
    Some(Viseme::all().into_iter().map(parts_of).collect())
}

/// The viseme's own entry, or else that of the most similar viseme that has one.
fn substitute<T>(given: &[Option<T>; VISEMES], viseme: Viseme) -> Option<(Viseme, &T)> {
    [viseme].iter().chain(viseme.fallbacks()).find_map(|other| Some((*other, given[*other as usize].as_ref()?)))
}

/// The morph targets and VRM expressions that are turned down while `lips` speak. The candidates are those `listed`, or
/// by default every morph target of the mouth.
pub fn yielding_morphs(
    model: &Model,
    morphs: &FaceMorphs,
    lips: &VisemeLipSync,
    listed: Option<Vec<usize>>,
) -> Vec<DuckedExpression> {
    let spoken: Vec<usize> = lips.shapes.iter().flat_map(|shape| morphs_in(shape)).collect();
    let mut candidates = listed.unwrap_or_else(|| morphs.mouth_morphs().chain(spoken.iter().copied()).collect());
    candidates.sort_unstable();
    candidates.dedup();
    candidates.retain(|morph| morphs_in(&lips.opener).all(|opener| opener != *morph));
    let mut open: Vec<usize> =
        morphs_in(&lips.shapes[Viseme::Aa as usize]).take(1).chain(morphs_in(&lips.opener)).collect();
    open.extend(morphs.opener().unwrap_or_default());
    let mut yielding = Vec::new();
    for mood in model.avatar.expressions.iter().filter(|expression| expression.feature.is_none()) {
        // An expression with an override says itself what becomes of speech while it shows.
        let overrides_mouth = mood.overrides[FaceFeature::Mouth as usize] != Override::None;
        let is_candidate = mood.morphs.iter().any(|morph| candidates.contains(morph));
        if overrides_mouth || mood.mouth_off.is_some() {
            candidates.retain(|morph| !mood.morphs.contains(morph));
        }
        if is_candidate && !overrides_mouth && mood.mouth_off.is_some() {
            let parts_lips = mood.morphs.iter().any(|&morph| morphs.parts_lips(morph, &open));
            yielding.push(DuckedExpression::Expression(mood.clone(), parts_lips));
        }
    }
    for morph in candidates {
        yielding.push(DuckedExpression::Morph(morph, spoken.contains(&morph) || morphs.parts_lips(morph, &open)));
    }
    yielding
}
