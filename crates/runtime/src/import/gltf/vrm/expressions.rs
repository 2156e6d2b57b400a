//! Turns VRM expressions into morph channels of the same names, with the rules by which one overrides another.

use super::materials::{MATERIAL_BIND_KEYS, material_binds};
use super::morph_targets::{Binds, MouthMask, add_target, read_binds, sum};
use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::parts::{Instances, morph_names};
use glam::Vec4;
use indexmap::IndexMap;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{
    Channel, Expression, FaceFeature, Material, MaterialBind, Mesh, Morph, MorphBind, Override, RawClip, Track,
};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};

const MAX_EXPRESSIONS: usize = 4096;
/// VRM 0.x's presets, and their names in 1.0.
const PRESETS: [(&str, &str); 17] = [
    ("neutral", "neutral"),
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("blink", "blink"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
    ("joy", "happy"),
    ("angry", "angry"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("lookup", "lookUp"),
    ("lookdown", "lookDown"),
    ("lookleft", "lookLeft"),
    ("lookright", "lookRight"),
];

const MOODS: [&str; 5] = ["happy", "angry", "sad", "relaxed", "surprised"];
const VOWELS: [&str; 5] = ["aa", "ih", "ou", "ee", "oh"];
/// The suffix on a mood's name that names the morph which undoes its mouth.
const MOUTH_OFF: &str = ".mouthOff";

/// A file's expressions while it is imported. Call `add_targets`, then `add_channels`, and then the rest.
pub struct Expressions<'a> {
    vrm: &'a Vrm<'a>,
    /// Every expression, presets first.
    by_name: IndexMap<&'a str, Source<'a>>,
    /// The binds that make up each morph target that was added, keyed by mesh.
    added: HashMap<usize, Vec<Binds>>,
}

struct Source<'a> {
    json: &'a Value,
    /// The expression's morph binds, keyed by mesh.
    binds: BTreeMap<usize, Binds>,
    /// Whether it moves only the file's morphs of the same name, so that their channels can serve for it.
    is_file_morph: bool,
}

impl<'a> Expressions<'a> {
    pub fn read(vrm: &'a Vrm<'a>, warnings: &mut Warnings) -> Self {
        let names: Vec<Vec<String>> = vrm.document.meshes.iter().map(morph_names).collect();
        // This holds, for each name, the binds that would set the file's morphs of that name to 1.
        let mut same_name: HashMap<&str, BTreeMap<usize, Binds>> = HashMap::new();
        for (mesh, names) in names.iter().enumerate() {
            for (target, name) in names.iter().enumerate() {
                same_name.entry(name).or_default().entry(mesh).or_default().insert(target, 1.0);
            }
        }
        let mut by_name = IndexMap::new();
        for (name, json) in or_warn(listed(vrm), "expression list", warnings).unwrap_or_default() {
            let unique = match name {
                "" => Err("it has no name"),
                _ if by_name.contains_key(name) => Err("another has its name"),
                _ => Ok(name),
            };
            let name = or_warn(unique.map_err(Error::new), format_args!("expression '{name}'"), warnings);
            let Some(name) = name else { continue };
            let binds = read_binds(vrm, name, json, &names, warnings);
            let is_file_morph = same_name.get(name).is_some_and(|file_binds| binds.is_empty() || *file_binds == binds);
            by_name.insert(name, Source { json, binds, is_file_morph });
        }
        Self { vrm, by_name, added: HashMap::new() }
    }

    /// Gives each mesh a morph target for each expression that moves it, and one more for each mood that moves its
    /// mouth. Returns their names, keyed by mesh.
    pub fn add_targets(&mut self, meshes: &mut [Mesh], warnings: &mut Warnings) -> HashMap<usize, Vec<String>> {
        let mut names: HashMap<usize, Vec<String>> = HashMap::new();
        let mut note = |mesh: usize, name: String, binds: Binds, made: Result<()>| {
            if or_warn(made, format_args!("expression '{name}'"), warnings).is_some() {
                names.entry(mesh).or_default().push(name);
                self.added.entry(mesh).or_default().push(binds);
            }
        };
        for (name, source) in self.by_name.iter().filter(|(_, source)| !source.is_file_morph) {
            for (&mesh, binds) in &source.binds {
                let summed = |mesh: &Mesh| mesh.surfaces.iter().map(|surface| sum(&surface.morphs, binds)).collect();
                note(mesh, (*name).into(), binds.clone(), add_target(self.vrm, &mut meshes[mesh], binds, summed));
            }
        }
        for (index, mesh) in meshes.iter_mut().enumerate() {
            let binds_of = |name: &str| self.by_name.get(name)?.binds.get(&index);
            let vowels: Vec<&Binds> = VOWELS.into_iter().filter_map(binds_of).collect();
            if vowels.is_empty() {
                continue;
            }
            let mask = MouthMask::new(mesh, &vowels);
            for (name, binds) in MOODS.into_iter().filter_map(|name| Some((name, binds_of(name)?))) {
                let undone: Binds =
                    binds.iter().map(|(&target, weight)| (target, -weight * mask.fraction_of(mesh, target))).collect();
                if undone.values().any(|weight| *weight != 0.0) {
                    let made = add_target(self.vrm, mesh, binds, |mesh| mask.undoing(mesh, binds));
                    note(index, format!("{name}{MOUTH_OFF}"), undone, made);
                }
            }
        }
        names
    }

    /// Finds each expression's channels, which are the morphs of its name. One that moves no mesh gets a channel all
    /// the same. A morph of the file that only shares an expression's name gives it up, and becomes `name#2`.
    pub fn add_channels(&self, instances: &mut Instances) -> Vec<Expression> {
        for channel in instances.channels.values().cloned().flatten() {
            let name = &mut instances.morphs[channel].shared_name;
            if self.by_name.get(name.as_str()).is_some_and(|source| !source.is_file_morph) {
                name.push_str("#2");
            }
        }
        let mut expressions: Vec<Expression> = self.by_name.iter().map(|(name, source)| rules(name, source)).collect();
        let has_vowels = VOWELS.iter().any(|name| self.by_name.get(name).is_some_and(|vowel| !vowel.binds.is_empty()));
        for (index, _, mood) in MOODS.iter().filter_map(|name| self.by_name.get_full(name)) {
            if has_vowels || (mood.binds.is_empty() && !mood.is_file_morph) {
                expressions[index].mouth_off = Some(Vec::new());
            }
        }
        for (index, morph) in instances.morphs.iter().enumerate() {
            let named = |name: &str| self.by_name.get_index_of(name);
            if let Some(expression) = named(&morph.shared_name) {
                expressions[expression].morphs.push(index);
            } else if let Some(mood) = morph.shared_name.strip_suffix(MOUTH_OFF).and_then(named) {
                expressions[mood].mouth_off.get_or_insert_default().push(index);
            }
        }
        // The extra channels go on the head, so that a bone mask that covers the face covers them too.
        let joint = self.vrm.head().unwrap_or(0);
        for expression in expressions.iter_mut().filter(|expression| expression.morphs.is_empty()) {
            expression.morphs.push(instances.morphs.len());
            instances.morphs.push(Morph {
                name: String::new(),
                shared_name: expression.name.clone(),
                joint,
                rest: 0.0,
            });
        }
        expressions
    }

    /// Lists how much of each of the file's morphs the added targets hold. The second list has the morphs that are
    /// expressions themselves.
    pub fn morph_binds(&self, instances: &Instances) -> Result<(Vec<MorphBind>, Vec<MorphBind>)> {
        let mut all = Vec::new();
        for part in &instances.parts {
            let first_added = instances.channels[&part.joint].end;
            for (expression, binds) in (first_added..).zip(self.added.get(&part.mesh).into_iter().flatten()) {
                self.vrm.data.spend(binds.len() * size_of::<MorphBind>() / size_of::<f32>())?;
                let bind = |(target, &weight)| MorphBind { expression, morph: part.first_morph + target, weight };
                all.extend(binds.iter().map(bind));
            }
        }
        Ok(all
            .into_iter()
            .partition(|bind| !self.by_name.contains_key(instances.morphs[bind.morph].shared_name.as_str())))
    }

    /// Reads every expression's changes to materials. `materials` are as glTF has them, before MToon is approximated.
    pub fn material_binds(
        &self,
        expressions: &[Expression],
        materials: &[Material],
        warnings: &mut Warnings,
    ) -> Result<Vec<MaterialBind>> {
        let mut binds = Vec::new();
        for (expression, source) in expressions.iter().zip(self.by_name.values()) {
            if source.binds_materials() {
                binds.extend(material_binds(self.vrm, expression, source.json, materials, warnings)?);
            }
        }
        Ok(binds)
    }

    /// Adds morph tracks to a VRM animation, which keys each expression's weight as the x of a node's translation.
    pub fn add_tracks(&self, expressions: &[Expression], clips: &mut [RawClip], warnings: &mut Warnings) -> Result<()> {
        if self.vrm.kind != Kind::Animation {
            return Ok(());
        }
        let mut morphs: HashMap<Channel, Vec<usize>> = HashMap::new();
        for (expression, source) in expressions.iter().zip(self.by_name.values()) {
            let joint = self.vrm.joint(&source.json["node"]);
            if let Some(joint) = or_warn(joint, format_args!("expression '{}'", expression.name), warnings) {
                morphs.entry(Channel::Translation(joint)).or_default().extend(&expression.morphs);
            }
        }
        for clip in clips {
            let keyed: HashSet<Channel> = clip.tracks.iter().map(|track| track.channel).collect();
            let mut added = Vec::new();
            for track in &clip.tracks {
                let channels = morphs.get(&track.channel).into_iter().flatten().map(|&morph| Channel::Morph(morph));
                for channel in channels.filter(|channel| !keyed.contains(channel)) {
                    self.vrm.data.spend(4 * track.values.len() + size_of::<Track>() / 4)?;
                    let values = track.values.iter().map(|value| Vec4::X * value.x).collect();
                    added.push(Track { channel, values, times: track.times.clone(), ..*track });
                }
            }
            clip.tracks.extend(added);
        }
        Ok(())
    }
}

impl Source<'_> {
    fn binds_materials(&self) -> bool {
        MATERIAL_BIND_KEYS.iter().any(|key| self.json[key].get(0).is_some())
    }
}

/// Lists the file's expressions under their VRM 1.0 names, presets first.
fn listed<'a>(vrm: &Vrm<'a>) -> Result<Vec<(&'a str, &'a Value)>> {
    let all = if vrm.kind == Kind::Vrm0 {
        let mut groups: Vec<&Value> = fields::list(&vrm.root["blendShapeMaster"], "blendShapeGroups")?.iter().collect();
        groups.sort_by_key(|group| preset(group).is_none());
        groups.into_iter().map(|group| (preset(group).or(group["name"].as_str()).unwrap_or(""), group)).collect()
    } else {
        let table = &vrm.root["expressions"];
        [fields::named(table, "preset")?, fields::named(table, "custom")?].concat()
    };
    if all.len() > MAX_EXPRESSIONS {
        bail!("it has {} entries; the limit is {MAX_EXPRESSIONS}", all.len());
    }
    if !all.is_empty() && vrm.tree.joints.is_empty() {
        bail!("the file has no nodes");
    }
    Ok(all)
}

fn preset(group: &Value) -> Option<&'static str> {
    let name = group["presetName"].as_str()?;
    PRESETS.iter().find(|(old, _)| old.eq_ignore_ascii_case(name)).map(|(_, new)| *new)
}

/// Reads an expression's overrides and flags. Its morphs are filled in later.
fn rules(name: &str, source: &Source) -> Expression {
    let feature = match name {
        _ if VOWELS.contains(&name) => Some(FaceFeature::Mouth),
        "blink" | "blinkLeft" | "blinkRight" => Some(FaceFeature::Blink),
        "lookUp" | "lookDown" | "lookLeft" | "lookRight" => Some(FaceFeature::Gaze),
        _ => None,
    };
    let mut overrides =
        ["overrideMouth", "overrideBlink", "overrideLookAt"].map(|key| match source.json[key].as_str() {
            Some("block") => Override::Block,
            Some("blend") => Override::Blend,
            _ => Override::None,
        });
    // VRM ignores an expression's override of the feature that it belongs to.
    if let Some(feature) = feature {
        overrides[feature as usize] = Override::None;
    }
    Expression {
        name: name.into(),
        morphs: Vec::new(),
        is_empty: source.binds.is_empty() && !source.is_file_morph && !source.binds_materials(),
        mouth_off: None,
        is_binary: source.json["isBinary"] == true,
        feature,
        overrides,
    }
}
