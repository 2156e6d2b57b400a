//! Finds the standard sets of face morphs (blend shapes) in a model, under any prefix and on any number of meshes.

use super::recipes::{
    AA, ARKIT, AUTODESK, BLINKS, BROWS, EE, EMOTIONS, EYE_WORDS, GAZES, IH, LOWERED_BROWS, MOUTH_WORDS, OCULUS, OH,
    OPENERS, OU, PARTING_LIPS, REGIONS, Recipe, VOWELS,
};
use super::{FaceShape, morphs_in};
use crate::rig::{Drive, Model, MorphTarget};
use crate::speech::VISEMES;
use std::collections::{HashMap, HashSet};

/// A morph that goes this fraction of the way to an open mouth parts the lips.
const AJAR: f32 = 0.1;
/// A morph that goes this fraction of a blink's way shuts both eyes. A wink goes half.
const SHUT: f32 = 0.6;

/// A standard set of mouth morphs from which visemes can be mixed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VisemeSet {
    /// Oculus's 15 visemes, with one morph for each.
    Oculus,
    /// The face blend shapes of Apple's ARKit.
    Arkit,
    /// The five vowels of VRM and VRoid.
    Vowels,
    /// The mouth shapes of Autodesk Character Generator.
    Autodesk,
}

impl VisemeSet {
    /// Every set with its name in scripts, in the order in which they are tried.
    pub const ALL: [(&str, Self); 4] =
        [("oculus", Self::Oculus), ("arkit", Self::Arkit), ("vowels", Self::Vowels), ("autodesk", Self::Autodesk)];
}

/// An index of a model's morphs, which compares names by their letters alone, in lower case.
pub struct FaceMorphs<'a> {
    model: &'a Model,
    names: Vec<String>,
    /// The morphs that each name means, with one for each mesh.
    by_name: HashMap<String, Vec<usize>>,
    /// The channels of expressions that bind nothing.
    unbound: HashSet<usize>,
}

impl<'a> FaceMorphs<'a> {
    /// Indexes a model's morphs and expressions.
    pub fn of(model: &'a Model) -> Self {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let morphs = model.skeleton.morphs();
        let expressions = &model.avatar.expressions;
        let mut names: Vec<String> = morphs.iter().map(|morph| letters(&morph.shared_name)).collect();
        for &morph in expressions.iter().flat_map(|expression| expression.mouth_off.iter().flatten()) {
            names[morph].clear();
        }
        // An expression hides the morphs that it is spelt like, as `lookLeft` does `look_left`: it is made of them.
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for expression in expressions.iter().filter(|expression| !expression.is_empty) {
            by_name.entry(letters(&expression.name)).or_insert_with(|| expression.morphs.clone());
        }
        let of_expressions: HashSet<String> = by_name.keys().cloned().collect();
        // If one mesh has both `Smile1` and `Smile2`, only the first counts.
        let mut firsts = HashMap::new();
        for (index, (morph, name)) in morphs.iter().zip(&names).enumerate() {
            let first = *firsts.entry((morph.joint, name)).or_insert(&morph.shared_name);
            if *first == morph.shared_name && !of_expressions.contains(name) {
                by_name.entry(name.clone()).or_default().push(index);
            }
        }
        let unbound =
            expressions.iter().filter(|expression| expression.is_empty).flat_map(|empty| empty.morphs.clone());
        Self { model, names, by_name, unbound: unbound.collect() }
    }

    /// Returns the name and the visemes of the first set that the model has.
    pub fn best_visemes(&self) -> Option<(&'static str, [FaceShape; VISEMES])> {
        VisemeSet::ALL.iter().find_map(|(name, set)| Some((*name, self.visemes(*set)?)))
    }

    /// Returns a face shape for each viseme, or None if the model lacks the set. A viseme that it lacks is empty.
    pub fn visemes(&self, set: VisemeSet) -> Option<[FaceShape; VISEMES]> {
        let (recipes, needed): (_, &[&str]) = match set {
            VisemeSet::Oculus => (OCULUS, &["pp", "ff", AA, OU]),
            VisemeSet::Arkit => (ARKIT, &["jawopen", "mouthfunnel", "mouthpucker"]),
            VisemeSet::Vowels => (VOWELS, &[AA, IH, OU, EE, OH]),
            VisemeSet::Autodesk => (AUTODESK, &["aeaah", "fvh", "uwuh"]),
        };
        let prefixes = self.prefixes(needed);
        (!prefixes.is_empty()).then(|| recipes.map(|recipe| self.mix(&prefixes, recipe)))
    }

    /// Returns the shape that shuts both eyes. It is empty if the model has none.
    pub fn blink(&self) -> FaceShape {
        self.first_of(&BLINKS)
    }

    /// Returns the shape of an emotion. It is empty for a name that is not one of [`EMOTIONS`].
    pub fn emotion(&self, name: &str) -> FaceShape {
        EMOTIONS.iter().find(|(known, _)| *known == name).map(|(_, recipes)| self.first_of(recipes)).unwrap_or_default()
    }

    /// Returns the morphs that make the face look angry, except those that move only the mouth.
    pub fn lowering_brows(&self) -> Vec<usize> {
        let shape: FaceShape = LOWERED_BROWS.iter().flat_map(|recipe| self.first_of(&[recipe])).collect();
        morphs_in(&shape).filter(|&morph| !REGIONS[2].iter().any(|word| self.names[morph].contains(word))).collect()
    }

    /// Returns the shape that lifts the brows. It is empty if the model has none.
    pub fn brows(&self) -> FaceShape {
        self.first_of(&BROWS)
    }

    /// Returns the shapes that look to the character's left, to its right, up and down.
    pub fn gazes(&self) -> [FaceShape; 4] {
        GAZES.map(|recipes| self.first_of(&recipes))
    }

    /// Returns the morph that opens the mouth, once for each mesh that has it.
    pub fn opener(&self) -> Option<Vec<usize>> {
        let on_each_mesh = |opener: &&str| {
            let morphs: Vec<usize> =
                self.prefixes(&[opener]).iter().flat_map(|prefix| self.find(prefix, opener)).collect();
            (!morphs.is_empty()).then_some(morphs)
        };
        // A VRM's rules for overriding the mouth act on its expression, and not on the morph that this is made of.
        let is_expression = |expression: &crate::rig::Expression| expression.name == "aa" && !expression.is_empty;
        let has_expression = self.model.avatar.expressions.iter().any(is_expression);
        let found = OPENERS.iter().find_map(on_each_mesh).filter(|_| !has_expression);
        found.or_else(|| self.by_name.get("aa").cloned())
    }

    /// Lists the morphs whose names say that they move the mouth.
    pub fn mouth_morphs(&self) -> impl Iterator<Item = usize> {
        let has = |morph: usize, words: &[&str]| words.iter().any(|word| self.names[morph].contains(word));
        (0..self.names.len()).filter(move |&morph| has(morph, &MOUTH_WORDS) && !has(morph, &EYE_WORDS))
    }

    /// Whether the lips can't close while a morph is on: by its name, or because it moves vertices as `open` does.
    pub fn parts_lips(&self, morph: usize, open: &[usize]) -> bool {
        self.overlap(morph, open) > AJAR || PARTING_LIPS.iter().any(|word| self.names[morph].contains(word))
    }

    /// Returns the other morphs that shut the eyes as a blink's do, such as a beaming smile, each with how far.
    pub fn shutting_eyes(&self, blink: &[usize]) -> Vec<(usize, f32)> {
        let others = (0..self.names.len()).filter(|morph| !blink.contains(morph));
        others.map(|morph| (morph, self.overlap(morph, blink).min(1.0))).filter(|(_, amount)| *amount > SHUT).collect()
    }

    /// Returns how far a morph moves vertices toward where `others` together move them, as a fraction of that way.
    fn overlap(&self, morph: usize, others: &[usize]) -> f32 {
        let (mut along, mut whole) = (0.0, 0.0);
        let joint_of = |morph: usize| self.model.skeleton.morphs()[morph].joint;
        for &other in others.iter().filter(|&&other| joint_of(other) == joint_of(morph)) {
            for (deltas, theirs) in self.targets(morph).zip(self.targets(other)) {
                for delta in theirs {
                    let found = deltas.binary_search_by_key(&delta.vertex, |delta| delta.vertex);
                    along += found.map_or(0.0, |at| deltas[at].position.dot(delta.position));
                    whole += delta.position.length_squared();
                }
            }
        }
        if whole > 0.0 { along / whole } else { 0.0 }
    }

    /// Lists a morph's target on each surface of its mesh. Where it has in-betweens, the last one is taken.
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

    /// Mixes the first recipe whose first morph the model has, or returns an empty shape. A VRM's expressions come
    /// before its other morphs, since its rules act on them, unless they bind nothing.
    pub(super) fn first_of(&self, recipes: &[Recipe]) -> FaceShape {
        let shapes = recipes.iter().map(|recipe| self.mix(&self.prefixes(&[recipe[0].0]), recipe));
        let is_preset = |morph: usize| {
            self.model
                .avatar
                .expressions
                .iter()
                .any(|preset| preset.feature.is_some() && preset.morphs.contains(&morph))
        };
        let rank = |shape: &FaceShape| (self.are_unbound(morphs_in(shape)), !morphs_in(shape).any(is_preset));
        shapes.filter(|shape| !shape.is_empty()).min_by_key(rank).unwrap_or_default()
    }

    /// Returns the first morph that has one of the names in `choices`, under any prefix.
    pub(super) fn named(&self, choices: &str) -> Option<usize> {
        self.find(self.prefixes(&[choices]).first()?, choices).first().copied()
    }

    /// Whether none of these morphs moves anything.
    pub fn are_unbound(&self, mut morphs: impl Iterator<Item = usize>) -> bool {
        morphs.all(|morph| self.unbound.contains(&morph))
    }

    /// Returns the name prefixes under which the model has all of `needed`.
    fn prefixes(&self, needed: &[&str]) -> Vec<&str> {
        let endings: Vec<String> =
            needed[0].split('|').flat_map(|choice| ["left", "l"].map(|side| choice.replace('*', side))).collect();
        let found = self.names.iter().flat_map(|name| endings.iter().filter_map(|ending| name.strip_suffix(ending)));
        let mut prefixes: Vec<&str> = found.collect();
        prefixes.sort_unstable_by_key(|prefix| (prefix.len(), *prefix));
        prefixes.dedup();
        prefixes
            .retain(|prefix| !prefix.ends_with("un") && needed.iter().all(|name| !self.find(prefix, name).is_empty()));
        let moves = |prefix: &&str| !self.are_unbound(self.find(prefix, needed[0]).into_iter());
        if prefixes.iter().any(moves) {
            prefixes.retain(moves);
        }
        // A VRM's expressions have no prefix, and are made of the morphs that have one.
        if prefixes.first() == Some(&"") && !self.model.avatar.expressions.is_empty() {
            prefixes.truncate(1);
        }
        self.without_repeats(&prefixes, needed[0])
    }

    /// Drops the prefixes that would move a region of a mesh twice. A face that has a shape both whole and in all its
    /// regions takes the regions, so that speech can take the mouth alone.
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
            let region = region(prefix);
            let count = taken.len();
            taken.extend(
                meshes(prefix).filter(|&mesh| is_by_regions(mesh) == region.is_some()).map(|mesh| (mesh, region)),
            );
            taken.len() > count
        };
        prefixes.iter().copied().filter(is_needed).collect()
    }

    fn mix(&self, prefixes: &[&str], recipe: Recipe) -> FaceShape {
        let pairs = prefixes.iter().flat_map(|prefix| recipe.iter().map(move |item| (prefix, item)));
        let drives = |(prefix, (name, weight)): (&&str, &(&str, f32))| {
            let weight = *weight;
            self.find(prefix, name).into_iter().map(move |morph| (Drive::Morph(morph), weight))
        };
        pairs.flat_map(drives).collect()
    }

    /// Returns the morphs for one name of a [`Recipe`] under a prefix.
    fn find(&self, prefix: &str, choices: &str) -> Vec<usize> {
        let of_choice = |choice: &str| {
            let sides: &[&str] = if choice.contains('*') { &["left", "right", "l", "r"] } else { &[""] };
            let names = sides.iter().map(|side| format!("{prefix}{}", choice.replace('*', side)));
            let morphs: Vec<usize> = names.filter_map(|name| self.by_name.get(&name)).flatten().copied().collect();
            (!morphs.is_empty()).then_some(morphs)
        };
        choices
            .split('|')
            .filter_map(of_choice)
            .min_by_key(|morphs| self.are_unbound(morphs.iter().copied()))
            .unwrap_or_default()
    }
}
