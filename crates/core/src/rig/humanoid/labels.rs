//! What a joint's name says about it. A name counts only if every word of it is understood, which keeps out twist
//! joints, IK controls, end markers and props without a list of them.

use super::Side;
use crate::rig::Skeleton;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limb {
    Arm,
    Leg,
}

/// What a name says of a joint's position along a limb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Collar,
    /// The name is `shoulder` or `hip`, which is the upper bone in some rigs and the one before it in others.
    Socket,
    Upper,
    /// The name is just `arm` or `leg`.
    Plain,
    Lower,
    /// The name is `elbow` or `knee`.
    Hinge,
    /// The name is `wrist` or `ankle`.
    Cuff,
    /// The name is `hand` or `foot`.
    End,
    Toes,
}

/// What a joint's name says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Hips,
    Spine,
    Neck,
    Head,
    Jaw,
    Eye(Side),
    Limb(Side, Limb, Segment),
    /// A finger, by its index. The thumb is 0.
    Finger(Side, usize),
}

/// Words that say nothing about which joint it is.
const FILLER: &str = "mixamorig def bip biped valve j a b c m f x cc adj base bone bn jnt joint skeleton armature bend \
                      stretch proximal intermediate distal";
/// Words of helper joints, which never count as a rig's own prefix.
const HELPER: &str = "ik fk org mch ctrl control tweak twist roll end nub tip leaf target pole upper lower up fore";

/// Returns each joint's label, if its name has one.
pub fn labels(skeleton: &Skeleton) -> Vec<Option<Label>> {
    let names: Vec<Vec<String>> = skeleton.joints().iter().map(|joint| words(&joint.name)).collect();
    let mut ignored = affixes(&names);
    ignored.extend(FILLER.split(' '));
    names.iter().map(|words| label(words, &ignored)).collect()
}

/// Splits a name into words in lower case, without its namespace: `rig:LHipJoint2` gives `l`, `hip`, `joint`, `2`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let before = index.checked_sub(1).map_or(' ', |index| letters[index]);
        let lower_follows = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let starts_word = !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || (letter.is_uppercase() && (before.is_lowercase() || lower_follows));
        match words.last_mut() {
            Some(word) if !starts_word => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// A rig's own prefixes and suffixes, such as `bob` in `Bob_Hips`: words on its hips or spine that many joints share.
fn affixes(names: &[Vec<String>]) -> HashSet<&str> {
    const MANY: usize = 8;
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for word in names.iter().flatten() {
        *counts.entry(word).or_default() += 1;
    }
    let is_trunk = |word: &String| matches!(central(word), Some(Label::Hips | Label::Spine));
    let has_meaning =
        |word: &str| central(word).or(sided(word, Side::Left)).is_some() || HELPER.split(' ').any(|w| w == word);
    let words = names.iter().filter(|words| words.iter().any(is_trunk)).flatten().map(String::as_str);
    words.filter(|word| counts[word] >= MANY && !has_meaning(word)).collect()
}

fn label(words: &[String], ignored: &HashSet<&str>) -> Option<Label> {
    let mut side = None;
    let mut stem = String::new();
    for word in words {
        match word.as_str() {
            "l" | "left" => side = Some(Side::Left),
            "r" | "right" => side = Some(Side::Right),
            word if ignored.contains(word) || word.starts_with(char::is_numeric) => {}
            word => stem += word,
        }
    }
    let glued = |(prefix, side)| sided(stem.strip_prefix(prefix)?, side);
    match side {
        Some(side) if stem == "finger" => biped_finger(words).map(|finger| Label::Finger(side, finger)),
        Some(side) => sided(&stem, side),
        // Auto-Rig Pro calls the hips `root.x`.
        None if stem == "root" && words.last().is_some_and(|word| word == "x") => Some(Label::Hips),
        None => central(&stem).or_else(|| {
            [("left", Side::Left), ("right", Side::Right), ("l", Side::Left), ("r", Side::Right)]
                .into_iter()
                .find_map(glued)
        }),
    }
}

/// `Bip01 L Finger21` is on finger 2. Other rigs number their fingers in other ways.
fn biped_finger(words: &[String]) -> Option<usize> {
    let digit = words.iter().skip_while(|word| *word != "finger").nth(1)?.chars().next()?.to_digit(5)?;
    words.iter().any(|word| word == "bip").then_some(digit as usize)
}

fn central(stem: &str) -> Option<Label> {
    Some(match stem {
        "hips" | "hip" | "pelvis" => Label::Hips,
        "spine" | "chest" | "upperchest" | "torso" | "waist" | "abdomen" | "tummy" | "thorax" | "lowerback"
        | "ribs" | "ribcage" | "upperback" | "abdomenlower" | "abdomenupper" | "chestlower" | "chestupper" => {
            Label::Spine
        }
        "neck" | "lowerneck" | "upperneck" | "necklower" | "neckupper" => Label::Neck,
        "head" => Label::Head,
        "jaw" | "lowerjaw" | "jawroot" | "mjaw" => Label::Jaw,
        _ => return None,
    })
}

fn sided(stem: &str, side: Side) -> Option<Label> {
    let arm = |segment| Label::Limb(side, Limb::Arm, segment);
    let leg = |segment| Label::Limb(side, Limb::Leg, segment);
    Some(match stem {
        "eye" | "faceeye" => Label::Eye(side),
        "clavicle" | "collar" | "collarbone" | "clav" => arm(Segment::Collar),
        "shoulder" | "shldr" => arm(Segment::Socket),
        "upperarm" | "uparm" | "armupper" | "armup" | "humerus" | "bicep" | "biceps" => arm(Segment::Upper),
        "arm" => arm(Segment::Plain),
        "lowerarm" | "lowarm" | "loarm" | "forearm" | "armlower" | "armlow" | "radius" => arm(Segment::Lower),
        "elbow" => arm(Segment::Hinge),
        "wrist" => arm(Segment::Cuff),
        "hand" | "fist" => arm(Segment::End),
        "hip" => leg(Segment::Socket),
        "upperleg" | "upleg" | "legupper" | "legup" | "thigh" | "femur" => leg(Segment::Upper),
        "leg" => leg(Segment::Plain),
        "lowerleg" | "lowleg" | "loleg" | "leglower" | "leglow" | "foreleg" | "shin" | "calf" | "tibia" => {
            leg(Segment::Lower)
        }
        "knee" => leg(Segment::Hinge),
        "ankle" => leg(Segment::Cuff),
        "foot" => leg(Segment::End),
        "toe" | "toes" | "ball" | "footthumb" => leg(Segment::Toes),
        _ => Label::Finger(side, finger(stem)?),
    })
}

fn finger(stem: &str) -> Option<usize> {
    let stem = stem.strip_prefix("hand").or(stem.strip_prefix("finger")).unwrap_or(stem);
    Some(match stem.strip_suffix("finger").unwrap_or(stem) {
        // Only the thumb's metacarpal has a role.
        "thumb" | "thumbmetacarpal" => 0,
        "index" => 1,
        "middle" | "mid" => 2,
        "ring" => 3,
        "little" | "pinky" | "pinkie" | "ringpinky" => 4,
        _ => return None,
    })
}
