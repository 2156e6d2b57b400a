//! Reads any face as the 52 blend shapes of Apple's ARKit. A face that lacks them is read through the shapes that it has,
//! and its mouth through its lip sync, which knows every viseme whatever the face can show.

use super::eyes::FULL_GAZE;
use super::recipes::{ARKIT, BLINKS, BROWS, EMOTIONS, GAZES, Recipe};
use super::{AmplitudeLipSync, Blink, Emotion, Eyes, FaceMorphs, FaceShape, VisemeLipSync, VisemeSet, morphs_in};
use crate::rig::Pose;
use crate::scene::Character;
use crate::speech::Viseme;

/// ARKit's blend shapes, as Live Link Face spells and orders them.
#[rustfmt::skip]
pub const ARKIT_NAMES: [&str; 52] = [
    "EyeBlinkLeft", "EyeLookDownLeft", "EyeLookInLeft", "EyeLookOutLeft", "EyeLookUpLeft", "EyeSquintLeft",
    "EyeWideLeft", "EyeBlinkRight", "EyeLookDownRight", "EyeLookInRight", "EyeLookOutRight", "EyeLookUpRight",
    "EyeSquintRight", "EyeWideRight", "JawForward", "JawRight", "JawLeft", "JawOpen", "MouthClose", "MouthFunnel",
    "MouthPucker", "MouthRight", "MouthLeft", "MouthSmileLeft", "MouthSmileRight", "MouthFrownLeft",
    "MouthFrownRight", "MouthDimpleLeft", "MouthDimpleRight", "MouthStretchLeft", "MouthStretchRight",
    "MouthRollLower", "MouthRollUpper", "MouthShrugLower", "MouthShrugUpper", "MouthPressLeft", "MouthPressRight",
    "MouthLowerDownLeft", "MouthLowerDownRight", "MouthUpperUpLeft", "MouthUpperUpRight", "BrowDownLeft",
    "BrowDownRight", "BrowInnerUp", "BrowOuterUpLeft", "BrowOuterUpRight", "CheekPuff", "CheekSquintLeft",
    "CheekSquintRight", "NoseSneerLeft", "NoseSneerRight", "TongueOut",
];
/// What a mouth that only opens is read as.
const OPEN: Recipe = ARKIT[Viseme::Aa as usize];
/// What plainly named morphs, and Autodesk's, are read as.
const PLAIN: [(Recipe, Recipe); 12] = [
    (&[("smile", 1.0)], EMOTIONS[0].1[1]),
    (&[("frown", 1.0)], &[("browdown*", 0.8), ("mouthfrown*", 0.7)]),
    (BROWS[1], BROWS[0]),
    (BROWS[2], BROWS[0]),
    (&[("*smilecloseh", 1.0)], &[("mouthsmile*", 0.8), ("cheeksquint*", 0.5)]),
    (&[("*squinth", 1.0)], &[("eyesquint*", 1.0)]),
    (&[("*pityfulh", 1.0)], &[("browinnerup", 1.0)]),
    (&[("*mouthsadh", 1.0)], &[("mouthfrown*", 1.0)]),
    (&[("*browdownh", 1.0)], &[("browdown*", 1.0)]),
    (&[("*disgusth", 1.0)], &[("nosesneer*", 1.0)]),
    (&[("*eyeopenh", 1.0)], &[("eyewide*", 1.0)]),
    (&[("*lipdownh", 1.0)], &[("mouthlowerdown*", 1.0)]),
];
/// How many of the built-in emotions a VRM has an expression for.
const VRM_EMOTIONS: usize = 4;

/// How one character is read as ARKit's blend shapes.
pub struct ArkitFace {
    /// Each term adds a morph's weight, times a factor, to a blend shape: the morph, the blend shape and the factor.
    terms: Vec<(usize, usize, f32)>,
    eyes: Option<Eyes>,
    /// The indices of the lip sync modifiers that move something other than ARKit's own shapes.
    lip_syncs: Vec<usize>,
}

impl ArkitFace {
    /// Finds the model's own ARKit shapes, and its visemes, emotions, blinks and gazes of any other kind.
    pub fn of(character: &Character) -> Self {
        let morphs = FaceMorphs::of(character.model());
        let own = |(shape, name): (usize, &&str)| {
            let name = name.to_lowercase();
            let short = name.replace("left", "l").replace("right", "r");
            Some((morphs.named(&format!("{name}|{short}"))?, shape, 1.0))
        };
        let mut terms: Vec<_> = ARKIT_NAMES.iter().enumerate().filter_map(own).collect();
        let (mut lip_syncs, mut spoken) = (Vec::new(), Vec::new());
        for (index, modifier) in character.modifiers.iter().enumerate() {
            let visemes = modifier
                .of_kind::<VisemeLipSync>()
                .map(|(lips, _)| [lips.shapes.concat(), lips.opener.clone()].concat());
            let moved = visemes.or_else(|| Some(modifier.of_kind::<AmplitudeLipSync>()?.0.opener.clone()));
            if let Some(moved) =
                moved.filter(|moved| !morphs_in(moved).any(|morph| terms.iter().any(|term| term.0 == morph)))
            {
                lip_syncs.push(index);
                spoken.extend(morphs_in(&moved));
            }
        }
        let mut read_as = |shape: FaceShape, recipe: Recipe| {
            let is_read = |morph: usize| spoken.contains(&morph) || terms.iter().any(|term| term.0 == morph);
            let first = morphs_in(&shape).next().filter(|_| !morphs_in(&shape).any(is_read));
            terms.extend(first.into_iter().flat_map(|morph| shapes_in(recipe).map(move |(to, by)| (morph, to, by))));
        };
        let whole =
            |set, first| morphs.visemes(set).into_iter().flat_map(move |all| all.into_iter().zip(ARKIT).skip(first));
        for (shape, recipe) in whole(VisemeSet::Oculus, 0).chain(whole(VisemeSet::Vowels, Viseme::Aa as usize)) {
            read_as(shape, recipe);
        }
        let emotions = EMOTIONS[..VRM_EMOTIONS].iter().map(|(_, [vrm, arkit, ..])| (*vrm, *arkit));
        let gazes = GAZES.map(|[arkit, plain]| (plain, arkit));
        for (plain, arkit) in emotions.chain(PLAIN).chain(gazes) {
            read_as(morphs.first_of(&[plain]), arkit);
        }
        read_as(morphs.blink(), BLINKS[0]);
        for modifier in &character.modifiers {
            if let Some((blink, _)) = modifier.of_kind::<Blink>() {
                read_as(blink.shut.clone(), BLINKS[0]);
            }
            for own in modifier.of_kind::<Emotion>().iter().flat_map(|(emotion, _)| &emotion.shapes) {
                if let Some((_, [_, arkit, ..])) = EMOTIONS.iter().find(|(name, _)| *name == own.name) {
                    read_as(own.shape.clone(), arkit);
                }
            }
        }
        Self { terms, eyes: Eyes::of(character.model()), lip_syncs }
    }

    /// Whether nothing on the face can be read.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.eyes.is_none() && self.lip_syncs.is_empty()
    }

    /// Returns the weight of each of [`ARKIT_NAMES`] from 0 to 1, for a pose that the character has had within its last tick.
    pub fn weights(&self, character: &Character, pose: &Pose) -> [f32; 52] {
        let mut weights = [0.0; 52];
        for (morph, shape, factor) in &self.terms {
            weights[*shape] += pose.morph(*morph) * factor;
        }
        let gaze = self.eyes.iter().filter_map(|eyes| eyes.joint_angles(character.model(), pose)).flatten();
        let gaze = gaze.map(|(direction, degrees)| (GAZES[direction][0], degrees / FULL_GAZE));
        let lip_syncs = || self.lip_syncs.iter().map(|index| &character.modifiers[*index]);
        let opened = lip_syncs().filter_map(|it| Some((OPEN, it.of_kind::<AmplitudeLipSync>()?.1.open * it.weight)));
        let visemes = lip_syncs().filter_map(|it| it.of_kind::<VisemeLipSync>()).flat_map(|(_, state)| state.weights());
        let visemes = visemes.filter_map(|(shape, weight)| Some((*ARKIT.get(shape)?, weight)));
        for (recipe, weight) in gaze.chain(opened).chain(visemes) {
            for (shape, factor) in shapes_in(recipe) {
                weights[shape] += weight * factor;
            }
        }
        weights.map(|weight| weight.clamp(0.0, 1.0))
    }
}

/// Lists the blend shapes that a recipe names, each with its weight.
fn shapes_in(recipe: Recipe) -> impl Iterator<Item = (usize, f32)> {
    recipe.iter().flat_map(|&(wanted, weight)| {
        let is_named = move |name: &str| match wanted.strip_suffix('*') {
            Some(stem) => name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem)),
            None => name.eq_ignore_ascii_case(wanted),
        };
        (0..ARKIT_NAMES.len()).filter(move |shape| is_named(ARKIT_NAMES[*shape])).map(move |shape| (shape, weight))
    })
}
