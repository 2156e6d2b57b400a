//! What riggers call the morphs of a face, and how visemes, emotions, blinks and gazes are mixed from them.

use crate::speech::VISEMES;

/// Morphs and their weights. `a|b` is whichever is there first, and `*` stands for each side, so `a*` is both `aLeft`
/// and `aRight`.
pub type Recipe = &'static [(&'static str, f32)];

/// Each viseme as a recipe of Oculus's morphs.
#[rustfmt::skip]
pub const OCULUS: [Recipe; VISEMES] = [
    &[], &[("pp", 1.0)], &[("ff", 1.0)], &[("th", 1.0)], &[("dd", 1.0)], &[("kk", 1.0)], &[("ch", 1.0)], &[("ss", 1.0)],
    &[("nn", 1.0)], &[("rr", 1.0)], &[(AA, 1.0)], &[(EE, 1.0)], &[(IH, 1.0)], &[(OH, 1.0)], &[(OU, 1.0)],
];
pub const AA: &str = "aa|a|ah";
pub const EE: &str = "ee|e";
pub const IH: &str = "ih|i";
pub const OH: &str = "oh|o";
pub const OU: &str = "ou|u|uu";
/// Each viseme as a recipe of the five vowels.
#[rustfmt::skip]
pub const VOWELS: [Recipe; VISEMES] = [
    &[], &[], &[(IH, 0.2)], &[(IH, 0.3), (AA, 0.1)], &[(IH, 0.35), (AA, 0.1)], &[(EE, 0.3), (AA, 0.1)],
    &[(IH, 0.35), (OU, 0.35)], &[(IH, 0.5)], &[(IH, 0.25), (AA, 0.12)], &[(OU, 0.5), (EE, 0.1)],
    &[(AA, 1.0)], &[(EE, 1.0)], &[(IH, 1.0)], &[(OH, 1.0)], &[(OU, 1.0)],
];
/// Each viseme as a recipe of ARKit's morphs.
pub const ARKIT: [Recipe; VISEMES] = [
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
/// Each viseme as a recipe of Autodesk Character Generator's morphs, such as `AE_AA_h`. They are sculpted at their
/// extremes, and the teeth have one closure where the lips have two.
#[rustfmt::skip]
pub const AUTODESK: [Recipe; VISEMES] = [
    &[], &[("mpbuph|mpbh", 1.0), ("mpbdownh", 1.0)], &[("fvh", 1.0)], &[("axeh", 0.6), ("tdih", 0.2)],
    &[("tdih", 0.4), ("kgh", 0.3)], &[("kgh", 0.9)], &[("shchh", 1.0)], &[("sh", 0.8)], &[("tdih", 0.25), ("axeh", 0.5)],
    &[("uhooh", 0.5), ("shchh", 0.3)], &[("aeaah", 0.7)], &[("hesth", 0.5), ("aeaah", 0.25)], &[("tdih", 0.5), ("axeh", 0.4)],
    &[("uhooh", 0.9), ("aoah", 0.25)], &[("uwuh", 1.0)],
];

/// The built-in emotions by name, each with four recipes: for a VRM or VRoid, for ARKit's morphs, for plainly named
/// ones and for Autodesk's.
#[rustfmt::skip]
pub const EMOTIONS: [(&str, [Recipe; 4]); 6] = [
    ("happy", [
        &[("happy|joy", 1.0)],
        &[("mouthsmile*", 0.8), ("cheeksquint*", 0.5), ("eyesquint*", 0.3)],
        &[("smile", 1.0)],
        &[("*smilecloseh", 1.0), ("*squinth", 0.15)],
    ]),
    ("sad", [
        &[("sad|sorrow", 1.0)],
        &[("mouthfrown*", 0.7), ("browinnerup", 0.9), ("mouthshruglower", 0.3)],
        &[("frown", 0.55), ("browup", 0.6)],
        &[("*pityfulh", 1.0), ("*mouthsadh", 0.7)],
    ]),
    ("angry", [
        &[("angry", 1.0)],
        &[("browdown*", 1.0), ("nosesneer*", 0.4), ("eyesquint*", 0.4), ("mouthfrown*", 0.4)],
        &[("frown", 1.0)],
        &[("*browdownh", 1.0), ("*squinth", 0.2), ("*mouthsadh", 0.3), ("*disgusth", 0.3)],
    ]),
    ("surprised", [
        &[("surprised", 1.0)],
        &[("browinnerup", 0.8), ("browouterup*", 0.8), ("eyewide*", 0.8), ("jawopen", 0.2)],
        &[("browup", 1.0), ("jawopen", 0.25)],
        &[("*browuph", 1.0), ("*eyeopenh", 0.6), ("*lipdownh", 0.3)],
    ]),
    ("disgusted", [
        &[("angry", 0.6), ("sad|sorrow", 0.3)],
        &[("nosesneer*", 1.0), ("mouthupperup*", 0.6), ("browdown*", 0.6), ("mouthfrown*", 0.5), ("eyesquint*", 0.5)],
        &[("frown", 0.8), ("blink", 0.3)],
        &[("*disgusth", 1.0), ("*browdownh", 0.5), ("*squinth", 0.25)],
    ]),
    ("afraid", [
        &[("sad|sorrow", 0.6), ("surprised", 0.5)],
        &[("browinnerup", 1.0), ("browdown*", 0.25), ("eyewide*", 0.9), ("mouthstretch*", 0.6), ("jawopen", 0.12)],
        &[("browup", 1.0), ("frown", 0.5), ("jawopen", 0.12)],
        &[("*pityfulh", 1.0), ("*eyeopenh", 0.8), ("*lipdownh", 0.4), ("*mouthsadh", 0.3)],
    ]),
];
pub const BLINKS: [Recipe; 5] = [
    &[("eyeblink*", 1.0)],
    &[("blink", 1.0)],
    &[("blink*", 1.0)],
    &[("eyesclosed|eyeclose", 1.0)],
    &[("*eyecloseh", 1.0)],
];
pub const BROWS: [Recipe; 3] =
    [&[("browinnerup", 0.8), ("browouterup*", 0.8)], &[("browup|browsup", 1.0)], &[("*browuph", 1.0)]];
/// Recipes that look to the character's left, to its right, up and down.
pub const GAZES: [[Recipe; 2]; 4] = [
    [&[("eyelookoutleft", 1.0), ("eyelookinright", 1.0)], &[("lookleft", 1.0)]],
    [&[("eyelookinleft", 1.0), ("eyelookoutright", 1.0)], &[("lookright", 1.0)]],
    [&[("eyelookup*", 1.0)], &[("lookup", 1.0)]],
    [&[("eyelookdown*", 1.0)], &[("lookdown", 1.0)]],
];
/// What riggers call the morph that opens the mouth: ARKit, Ready Player Me, Oculus, VRoid, Character Creator and
/// Autodesk.
pub const OPENERS: [&str; 5] = ["jawopen", "mouthopen", "visemeaa", "fclmtha", "mouthopenh"];
/// Words in the names of morphs that move the mouth.
#[rustfmt::skip]
pub const MOUTH_WORDS: [&str; 18] = [
    "mouth", "fclmth", "jaw", "lip", "viseme", "smile", "frown", "grin", "pout", "happy", "joy", "sad", "sorrow", "angry",
    "surprised", "relaxed", "dimple", "kiss",
];
/// Words in the names of morphs that move only the eyes or brows, whatever else the name says.
pub const EYE_WORDS: [&str; 3] = ["eye", "brow", "brw"];
/// Words in the names of morphs that part the lips without lowering the jaw much, or that do so on any face.
pub const PARTING_LIPS: [&str; 7] = ["open", "viseme", "funnel", "upperup", "lowerdown", "grin", "teeth"];
/// How the prefix ends in a morph for only the brows, only the eyes and only the mouth, as in `Fcl_BRW_Joy`.
pub const REGIONS: [&[&str]; 3] = [&["brw", "brow", "brows"], &["eye", "eyes"], &["mth", "mouth"]];
pub const LOWERED_BROWS: [Recipe; 4] =
    [&[("angry", 1.0)], &[("browdown*", 1.0)], &[("frown", 1.0)], &[("*browdownh", 1.0)]];
