//! Finds the usual sets of face morphs in a model, under any prefix and on any number of meshes.

use super::Posture;
use crate::rig::{Drive, Model};
use crate::speech::VISEMES;

/// Morphs and their weights. `a|b` is whichever is there first, and `a*` is both `aLeft` and `aRight`.
type Recipe = &'static [(&'static str, f32)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    Oculus,
    Arkit,
    Vowels,
}

#[rustfmt::skip]
const OCULUS: [Recipe; VISEMES] = [
    &[], &[("pp", 1.0)], &[("ff", 1.0)], &[("th", 1.0)], &[("dd", 1.0)], &[("kk", 1.0)], &[("ch", 1.0)], &[("ss", 1.0)],
    &[("nn", 1.0)], &[("rr", 1.0)], &[(AA, 1.0)], &[(EE, 1.0)], &[(IH, 1.0)], &[(OH, 1.0)], &[(OU, 1.0)],
];
const AA: &str = "aa|a|ah";
const EE: &str = "ee|e";
const IH: &str = "ih|i";
const OH: &str = "oh|o";
const OU: &str = "ou|u|uu";
#[rustfmt::skip]
const VOWELS: [Recipe; VISEMES] = [
    &[], &[], &[(IH, 0.2)], &[(IH, 0.3), (AA, 0.1)], &[(IH, 0.35), (AA, 0.1)], &[(EE, 0.3), (AA, 0.1)],
    &[(IH, 0.35), (OU, 0.35)], &[(IH, 0.5)], &[(IH, 0.25), (AA, 0.12)], &[(OU, 0.5), (EE, 0.1)],
    &[(AA, 1.0)], &[(EE, 1.0)], &[(IH, 1.0)], &[(OH, 1.0)], &[(OU, 1.0)],
];
const ARKIT: [Recipe; VISEMES] = [
    &[],
    &[("mouthpress*", 0.5), ("mouthrolllower", 0.25), ("mouthrollupper", 0.25)],
    &[("jawopen", 0.05), ("mouthrolllower", 0.7), ("mouthupperup*", 0.4)],
    &[("jawopen", 0.2), ("tongueout", 0.3), ("mouthupperup*", 0.15)],
    &[("jawopen", 0.14), ("mouthlowerdown*", 0.25), ("mouthupperup*", 0.15)],
    &[("jawopen", 0.22), ("mouthlowerdown*", 0.2), ("mouthstretch*", 0.1)],
    &[("jawopen", 0.08), ("mouthfunnel", 0.55), ("mouthupperup*", 0.25), ("mouthlowerdown*", 0.2)],
    &[("jawopen", 0.04), ("mouthlowerdown*", 0.4), ("mouthupperup*", 0.25), ("mouthstretch*", 0.25)],
    &[("jawopen", 0.15), ("mouthlowerdown*", 0.15)],
    &[("jawopen", 0.1), ("mouthfunnel", 0.35), ("mouthpucker", 0.3)],
    &[("jawopen", 0.55), ("mouthlowerdown*", 0.25), ("mouthupperup*", 0.1)],
    &[("jawopen", 0.3), ("mouthstretch*", 0.3), ("mouthlowerdown*", 0.35), ("mouthupperup*", 0.15)],
    &[("jawopen", 0.15), ("mouthstretch*", 0.35), ("mouthlowerdown*", 0.35), ("mouthupperup*", 0.2)],
    &[("jawopen", 0.38), ("mouthfunnel", 0.6), ("mouthpucker", 0.3)],
    &[("jawopen", 0.12), ("mouthpucker", 1.0), ("mouthfunnel", 0.45)],
];

/// Each as a VRM or VRoid has it, in ARKit's morphs, and in plain ones.
#[rustfmt::skip]
pub const EMOTIONS: [(&str, [Recipe; 3]); 4] = [
    ("happy", [&[("happy|joy", 1.0)], &[("mouthsmile*", 0.8), ("cheeksquint*", 0.5), ("eyesquint*", 0.3)], &[("smile", 1.0)]]),
    ("sad", [
        &[("sad|sorrow", 1.0)],
        &[("mouthfrown*", 0.7), ("browinnerup", 0.9), ("mouthshruglower", 0.3)],
        &[("frown", 0.55), ("browup", 0.6)],
    ]),
    ("angry", [
        &[("angry", 1.0)],
        &[("browdown*", 1.0), ("nosesneer*", 0.4), ("eyesquint*", 0.4), ("mouthfrown*", 0.4)],
        &[("frown", 1.0)],
    ]),
    ("surprised", [
        &[("surprised", 1.0)],
        &[("browinnerup", 0.8), ("browouterup*", 0.8), ("eyewide*", 0.8), ("jawopen", 0.2)],
        &[("browup", 1.0), ("jawopen", 0.25)],
    ]),
];
const BLINKS: [Recipe; 4] =
    [&[("eyeblink*", 1.0)], &[("blink", 1.0)], &[("blink*", 1.0)], &[("eyesclosed|eyeclose", 1.0)]];
const BROWS: [Recipe; 2] = [&[("browinnerup", 0.8), ("browouterup*", 0.8)], &[("browup|browsup", 1.0)]];
/// To its left, to its right, up and down.
const GAZES: [[Recipe; 2]; 4] = [
    [&[("eyelookoutleft", 1.0), ("eyelookinright", 1.0)], &[("lookleft", 1.0)]],
    [&[("eyelookinleft", 1.0), ("eyelookoutright", 1.0)], &[("lookright", 1.0)]],
    [&[("eyelookup*", 1.0)], &[("lookup", 1.0)]],
    [&[("eyelookdown*", 1.0)], &[("lookdown", 1.0)]],
];
/// What riggers call the morph that opens the mouth: ARKit, Ready Player Me, Oculus, VRoid and Character Creator.
const OPENERS: [&str; 4] = ["jawopen", "mouthopen", "visemeaa", "fclmtha"];
#[rustfmt::skip]
const OF_THE_MOUTH: [&str; 18] = [
    "mouth", "fclmth", "jaw", "lip", "viseme", "smile", "frown", "grin", "pout", "happy", "joy", "sad", "sorrow", "angry",
    "surprised", "relaxed", "dimple", "kiss",
];
const OF_THE_EYES: [&str; 3] = ["eye", "brow", "brw"];

/// A model's morphs, by their letters alone in lower case.
pub struct Morphs<'a> {
    model: &'a Model,
    names: Vec<String>,
}

impl<'a> Morphs<'a> {
    pub fn of(model: &'a Model) -> Self {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        Self { model, names: model.skeleton.morphs().iter().map(|morph| plain(&morph.shared_name)).collect() }
    }

    /// One posture for each viseme. Those that the model lacks are empty.
    pub fn visemes(&self, set: Set) -> Option<[Posture; VISEMES]> {
        let (recipes, needed): (_, &[&str]) = match set {
            Set::Oculus => (OCULUS, &["pp", "ff", AA, OU]),
            Set::Arkit => (ARKIT, &["jawopen", "mouthfunnel", "mouthpucker"]),
            Set::Vowels => (VOWELS, &[AA, IH, OU, EE, OH]),
        };
        let prefixes = self.prefixes(needed);
        (!prefixes.is_empty()).then(|| recipes.map(|recipe| self.posture(&prefixes, recipe)))
    }

    pub fn blink(&self) -> Posture {
        self.first_of(&BLINKS)
    }

    pub fn brows(&self) -> Posture {
        self.first_of(&BROWS)
    }

    pub fn gazes(&self) -> [Posture; 4] {
        GAZES.map(|recipes| self.first_of(&recipes))
    }

    pub fn opener(&self) -> Option<Vec<usize>> {
        let found = OPENERS.iter().find_map(|opener| self.names.iter().find(|name| name.ends_with(opener)));
        Some(self.named(found.map_or("aa", String::as_str)).collect()).filter(|morphs: &Vec<usize>| !morphs.is_empty())
    }

    /// Those whose names say that they move the mouth.
    pub fn of_the_mouth(&self) -> impl Iterator<Item = usize> {
        let has = |morph: usize, words: &[&str]| words.iter().any(|word| self.names[morph].contains(word));
        (0..self.names.len()).filter(move |&morph| has(morph, &OF_THE_MOUTH) && !has(morph, &OF_THE_EYES))
    }

    /// How much of the mouth a morph takes at a weight of 1. One side is half, and a name on several meshes counts once.
    pub fn size(&self, morph: usize) -> f32 {
        let name = &self.names[morph];
        (if name.ends_with("left") || name.ends_with("right") { 0.5 } else { 1.0 }) / self.named(name).count() as f32
    }

    /// The first recipe whose first morph the model has. Empty if there is none.
    pub fn first_of(&self, recipes: &[Recipe]) -> Posture {
        let posture = |recipe: &Recipe| self.posture(&self.prefixes(&[recipe[0].0]), recipe);
        recipes.iter().map(posture).find(|posture| !posture.is_empty()).unwrap_or_default()
    }

    /// Those under which the model has all of `needed`.
    fn prefixes(&self, needed: &[&str]) -> Vec<&str> {
        let endings: Vec<String> =
            needed[0].split('|').flat_map(|own| ["left", "l"].map(|side| own.replace('*', side))).collect();
        let found = self.names.iter().flat_map(|name| endings.iter().filter_map(|ending| name.strip_suffix(ending)));
        let mut prefixes: Vec<&str> = found.collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        prefixes.retain(|prefix| needed.iter().all(|own| !self.find(prefix, own).is_empty()));
        // A VRM's expressions have no prefix, and are made of the morphs that have one.
        if prefixes.first() == Some(&"") && !self.model.avatar.expressions.is_empty() {
            prefixes.truncate(1);
        }
        prefixes
    }

    fn posture(&self, prefixes: &[&str], recipe: Recipe) -> Posture {
        let pairs = prefixes.iter().flat_map(|prefix| recipe.iter().map(move |item| (prefix, item)));
        let drives = |(prefix, (name, weight)): (&&str, &(&str, f32))| {
            let weight = *weight;
            self.find(prefix, name).into_iter().map(move |morph| (Drive::Morph(morph), weight))
        };
        pairs.flat_map(drives).collect()
    }

    fn find(&self, prefix: &str, choices: &str) -> Vec<usize> {
        let of_choice = |choice: &str| {
            let sides: &[&str] = if choice.ends_with('*') { &["left", "right", "l", "r"] } else { &[""] };
            let names = sides.iter().map(|side| format!("{prefix}{}{side}", choice.trim_end_matches('*')));
            names.flat_map(|name| self.named(&name).collect::<Vec<_>>()).collect::<Vec<_>>()
        };
        choices.split('|').map(of_choice).find(|morphs| !morphs.is_empty()).unwrap_or_default()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(move |&morph| self.names[morph] == name)
    }
}
