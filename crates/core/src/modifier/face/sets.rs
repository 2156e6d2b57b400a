//! Finds the usual sets of face morphs in a model, under any prefix and on any number of meshes.

use super::recipes::{
    AA, ARKIT, BLINKS, BROWS, EE, EMOTIONS, GAZES, IH, LOWERED_BROWS, OCULUS, OF_THE_EYES, OF_THE_MOUTH, OH, OPENERS,
    OU, PARTING_LIPS, REGIONS, Recipe, VOWELS,
};
use super::{FaceShape, morphs_in};
use crate::rig::{Drive, Model, MorphTarget};
use crate::speech::VISEMES;
use std::collections::{HashMap, HashSet};

/// A morph that goes this share of the way to an open mouth parts the lips.
const AJAR: f32 = 0.1;
/// A morph that goes this share of a blink's way shuts both eyes. A wink goes half.
const SHUT: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    Oculus,
    Arkit,
    Vowels,
}

impl Set {
    /// In the order in which they are tried, with their names in scripts.
    pub const ALL: [(&str, Self); 3] = [("oculus", Self::Oculus), ("arkit", Self::Arkit), ("vowels", Self::Vowels)];
}

/// A model's morphs, by their letters alone in lower case.
pub struct Morphs<'a> {
    model: &'a Model,
    names: Vec<String>,
    /// By name, the morphs that it means: one for each mesh.
    by_name: HashMap<String, Vec<usize>>,
    /// The channels of expressions that bind nothing.
    idle: HashSet<usize>,
}

impl<'a> Morphs<'a> {
    pub fn of(model: &'a Model) -> Self {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let (morphs, expressions) = (model.skeleton.morphs(), &model.avatar.expressions);
        let mut names: Vec<String> = morphs.iter().map(|morph| plain(&morph.shared_name)).collect();
        for &morph in expressions.iter().flat_map(|expression| expression.mouth_off.iter().flatten()) {
            names[morph].clear();
        }
        // An expression hides the morphs that it is spelt like, as `lookLeft` does `look_left`: it is made of them.
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for expression in expressions.iter().filter(|expression| !expression.is_empty) {
            by_name.entry(plain(&expression.name)).or_insert_with(|| expression.morphs.clone());
        }
        let of_expressions: HashSet<String> = by_name.keys().cloned().collect();
        // Of `Smile1` and `Smile2` on one mesh, only the first counts.
        let mut firsts = HashMap::new();
        for (index, (morph, name)) in morphs.iter().zip(&names).enumerate() {
            let first = *firsts.entry((morph.joint, name)).or_insert(&morph.shared_name);
            if *first == morph.shared_name && !of_expressions.contains(name) {
                by_name.entry(name.clone()).or_default().push(index);
            }
        }
        let idle = expressions.iter().filter(|expression| expression.is_empty).flat_map(|own| own.morphs.clone());
        Self { model, names, by_name, idle: idle.collect() }
    }

    /// The first set that the model has.
    pub fn best_visemes(&self) -> Option<(&'static str, [FaceShape; VISEMES])> {
        Set::ALL.iter().find_map(|(name, set)| Some((*name, self.visemes(*set)?)))
    }

    /// One posture for each viseme. Those that the model lacks are empty.
    pub fn visemes(&self, set: Set) -> Option<[FaceShape; VISEMES]> {
        let (recipes, needed): (_, &[&str]) = match set {
            Set::Oculus => (OCULUS, &["pp", "ff", AA, OU]),
            Set::Arkit => (ARKIT, &["jawopen", "mouthfunnel", "mouthpucker"]),
            Set::Vowels => (VOWELS, &[AA, IH, OU, EE, OH]),
        };
        let prefixes = self.prefixes(needed);
        (!prefixes.is_empty()).then(|| recipes.map(|recipe| self.posture(&prefixes, recipe)))
    }

    pub fn blink(&self) -> FaceShape {
        self.first_of(&BLINKS)
    }

    /// Empty for a name that is not one of [`EMOTIONS`].
    pub fn emotion(&self, name: &str) -> FaceShape {
        EMOTIONS.iter().find(|(own, _)| *own == name).map(|(_, recipes)| self.first_of(recipes)).unwrap_or_default()
    }

    /// The morphs by which a face looks angry, but for those of the mouth alone.
    pub fn lowering_brows(&self) -> Vec<usize> {
        let posture: FaceShape = LOWERED_BROWS.iter().flat_map(|recipe| self.first_of(&[recipe])).collect();
        morphs_in(&posture).filter(|&morph| !REGIONS[2].iter().any(|word| self.names[morph].contains(word))).collect()
    }

    pub fn brows(&self) -> FaceShape {
        self.first_of(&BROWS)
    }

    pub fn gazes(&self) -> [FaceShape; 4] {
        GAZES.map(|recipes| self.first_of(&recipes))
    }

    pub fn opener(&self) -> Option<Vec<usize>> {
        let found = OPENERS.iter().find_map(|opener| self.names.iter().find(|name| name.ends_with(opener)));
        // A VRM's rules for overriding the mouth act on its expression, and not on the morph that this is made of.
        let is_expression = |own: &crate::rig::Expression| own.name == "aa" && !own.is_empty;
        let has_expression = self.model.avatar.expressions.iter().any(is_expression);
        self.by_name.get(if has_expression { "aa" } else { found.map_or("aa", String::as_str) }).cloned()
    }

    /// Those whose names say that they move the mouth.
    pub fn of_the_mouth(&self) -> impl Iterator<Item = usize> {
        let has = |morph: usize, words: &[&str]| words.iter().any(|word| self.names[morph].contains(word));
        (0..self.names.len()).filter(move |&morph| has(morph, &OF_THE_MOUTH) && !has(morph, &OF_THE_EYES))
    }

    /// Whether the lips can't close while a morph is on: by its name, or because it moves vertices as `open` does.
    pub fn parts_lips(&self, morph: usize, open: &[usize]) -> bool {
        self.overlap(morph, open) > AJAR || PARTING_LIPS.iter().any(|word| self.names[morph].contains(word))
    }

    /// The other morphs that shut the eyes as a blink's do, such as a beaming smile, each with how far.
    pub fn shutting_eyes(&self, blink: &[usize]) -> Vec<(usize, f32)> {
        let others = (0..self.names.len()).filter(|morph| !blink.contains(morph));
        others.map(|morph| (morph, self.overlap(morph, blink).min(1.0))).filter(|(_, share)| *share > SHUT).collect()
    }

    /// The share of the way that a morph moves vertices, of where `others` together move them.
    fn overlap(&self, morph: usize, others: &[usize]) -> f32 {
        let (mut along, mut whole) = (0.0, 0.0);
        let joint_of = |morph: usize| self.model.skeleton.morphs()[morph].joint;
        for &other in others.iter().filter(|&&other| joint_of(other) == joint_of(morph)) {
            for (own, theirs) in self.targets(morph).zip(self.targets(other)) {
                for delta in theirs {
                    let found = own.binary_search_by_key(&delta.vertex, |own| own.vertex);
                    along += found.map_or(0.0, |at| own[at].position.dot(delta.position));
                    whole += delta.position.length_squared();
                }
            }
        }
        if whole > 0.0 { along / whole } else { 0.0 }
    }

    /// A morph's target on each surface of its mesh. Of in-betweens, it is the last.
    fn targets(&self, morph: usize) -> impl Iterator<Item = &MorphTarget> {
        // A part that comes before the morph's own has too few channels to give a target.
        let parts = self.model.parts.iter().filter(move |part| part.first_morph <= morph);
        parts.flat_map(move |part| {
            let channel = morph - part.first_morph;
            self.model.meshes[part.mesh].surfaces.iter().filter_map(move |surface| {
                let last = surface.ramps.iter().rposition(|ramp| ramp.channel == channel);
                surface.morphs.get(if surface.ramps.is_empty() { channel } else { last? })
            })
        })
    }

    /// The first recipe whose first morph the model has. Empty if there is none. A VRM's expressions come before its
    /// other morphs, since its rules act on them, unless they bind nothing.
    fn first_of(&self, recipes: &[Recipe]) -> FaceShape {
        let postures = recipes.iter().map(|recipe| self.posture(&self.prefixes(&[recipe[0].0]), recipe));
        let is_preset = |morph: usize| {
            self.model.avatar.expressions.iter().any(|own| own.feature.is_some() && own.morphs.contains(&morph))
        };
        let rank = |posture: &FaceShape| (self.is_idle(morphs_in(posture)), !morphs_in(posture).any(is_preset));
        postures.filter(|posture| !posture.is_empty()).min_by_key(rank).unwrap_or_default()
    }

    /// Whether none of these morphs moves anything.
    pub fn is_idle(&self, mut morphs: impl Iterator<Item = usize>) -> bool {
        morphs.all(|morph| self.idle.contains(&morph))
    }

    /// Those under which the model has all of `needed`.
    fn prefixes(&self, needed: &[&str]) -> Vec<&str> {
        let endings: Vec<String> =
            needed[0].split('|').flat_map(|own| ["left", "l"].map(|side| own.replace('*', side))).collect();
        let found = self.names.iter().flat_map(|name| endings.iter().filter_map(|ending| name.strip_suffix(ending)));
        let mut prefixes: Vec<&str> = found.collect();
        prefixes.sort_unstable_by_key(|prefix| (prefix.len(), *prefix));
        prefixes.dedup();
        prefixes
            .retain(|prefix| !prefix.ends_with("un") && needed.iter().all(|own| !self.find(prefix, own).is_empty()));
        let moves = |prefix: &&str| !self.is_idle(self.find(prefix, needed[0]).into_iter());
        if prefixes.iter().any(moves) {
            prefixes.retain(moves);
        }
        // A VRM's expressions have no prefix, and are made of the morphs that have one.
        if prefixes.first() == Some(&"") && !self.model.avatar.expressions.is_empty() {
            prefixes.truncate(1);
        }
        self.without_repeats(&prefixes, needed[0])
    }

    /// Moves no region of a mesh twice. A face that has a shape both whole and in all its regions takes the regions,
    /// so that speech can take the mouth alone.
    fn without_repeats<'p>(&self, prefixes: &[&'p str], name: &str) -> Vec<&'p str> {
        let region = |prefix: &str| REGIONS.iter().position(|ends| ends.iter().any(|end| prefix.ends_with(end)));
        let meshes =
            |prefix: &str| self.find(prefix, name).into_iter().map(|morph| self.model.skeleton.morphs()[morph].joint);
        let offered: HashSet<(usize, Option<usize>)> =
            prefixes.iter().flat_map(|prefix| meshes(prefix).map(|mesh| (mesh, region(prefix)))).collect();
        let is_by_regions = |mesh: usize| {
            !offered.contains(&(mesh, None)) || (0..REGIONS.len()).all(|region| offered.contains(&(mesh, Some(region))))
        };
        let mut taken = HashSet::new();
        let is_needed = |prefix: &&str| {
            let (region, count) = (region(prefix), taken.len());
            taken.extend(
                meshes(prefix).filter(|&mesh| is_by_regions(mesh) == region.is_some()).map(|mesh| (mesh, region)),
            );
            taken.len() > count
        };
        prefixes.iter().copied().filter(is_needed).collect()
    }

    fn posture(&self, prefixes: &[&str], recipe: Recipe) -> FaceShape {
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
            let morphs: Vec<usize> = names.filter_map(|name| self.by_name.get(&name)).flatten().copied().collect();
            (!morphs.is_empty()).then_some(morphs)
        };
        choices
            .split('|')
            .filter_map(of_choice)
            .min_by_key(|morphs| self.is_idle(morphs.iter().copied()))
            .unwrap_or_default()
    }
}
