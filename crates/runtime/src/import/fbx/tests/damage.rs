//! Tests of FBX files that are cut short, corrupt or past a limit.

use super::*;
use crate::testing::shared;

fn cause(bytes: &[u8]) -> String {
    load_files(&[("m.fbx", bytes)]).map(drop).unwrap_err().to_string()
}

fn real(name: &str) -> Vec<u8> {
    std::fs::read(shared("corpus/fbx/ufbx").join(name)).unwrap()
}

#[test]
fn a_text_file_cut_anywhere_says_so() {
    assert_cuts_are_reported(&mixamo().text().into_bytes(), 2);
}

#[test_with::path(../shared)]
#[test]
fn a_binary_file_cut_anywhere_says_so() {
    assert_cuts_are_reported(&real("maya_blend_inbetween_7500_binary.fbx"), 1000);
}

/// The last `spare` bytes follow the objects and their connections, and are not needed.
fn assert_cuts_are_reported(bytes: &[u8], spare: usize) {
    for length in (30..bytes.len() - spare).step_by(bytes.len() / 400) {
        let cause = cause(&bytes[..length]);
        assert!(cause.starts_with("m.fbx: ") && cause.contains("cut short"), "at {length}: {cause}");
    }
}

#[test]
fn what_is_past_a_limit_or_not_a_number_is_refused_by_name() {
    let mut deep = Fbx::new();
    (0..1100).fold(0, |parent, _| deep.node("a", parent, ""));
    let mut long = Fbx::new();
    let (node, layer) = (long.node("a", 0, ""), long.take("age", [0, 3_000_000]));
    let mut busy = long.clone();
    long.curve(layer, (node, "Lcl Translation", "X"), &[(0, 0.0), (1, 1.0)], false);
    let keys: Vec<(i64, f32)> = (0..20_000).map(|key| (key * 1000, key as f32)).collect();
    busy.curve(layer, (node, "Lcl Rotation", "X"), &keys, false);
    let cases = [
        (deep.text(), "nested deeper than the limit of 1024"),
        (long.text(), "take 'age': it lasts 100000 s; the limit is 86400"),
        (busy.text(), "take 'age': the file unpacks to more keys"),
        (mixamo().text().replace("0,20,0", "0,1e300,0"), "node 'mixamorig:Spine' has a transform that is not finite"),
        (mixamo().text().replace("100,100,0", "1e300,100,0"), "mesh 'Body': the position of vertex 2 is not"),
        (Fbx::new().text(), "the file holds no meshes or joints"),
    ];
    for (text, expected) in cases {
        let cause = cause(text.as_bytes());
        assert!(cause.contains(expected), "{cause}");
    }
}

#[test]
fn a_key_time_that_is_not_a_number_is_refused_and_not_baked_for_ever() {
    let text = r#"; FBX 6.1.0 project file
        Objects:  {
            Model: "Model::a", "Null" {
            }
        }
        Connections:  {
            Connect: "OO", "Model::a", "Model::Scene"
        }
        Takes:  {
            Take: "t" {
                LocalTime: 0,46186158000
                Model: "Model::a" {
                    Channel: "Transform" {
                        Channel: "T" {
                            Channel: "X" {
                                KeyCount: 2
                                Key: 0,0,L,nan,1,L
                            }
                        }
                    }
                }
            }
        }"#;
    let cause = cause(text.as_bytes());
    assert!(cause.contains("it has a key at NaN s"), "{cause}");
}

#[test_with::path(../shared)]
#[test]
fn a_name_that_is_not_utf_8_is_mended() {
    let mut bytes = real("maya_blend_inbetween_7500_binary.fbx");
    let name = bytes.windows(13).position(|window| window == b"pCube1\0\x01Model").unwrap();
    bytes[name] = 0xE9;
    assert_eq!(load_files(&[("m", &bytes)]).unwrap().meshes[0].name, "_Cube1");
}

/// Whatever loads must be fit to pose and to draw.
fn assert_sound(model: &Model) {
    for part in &model.parts {
        for surface in &model.meshes[part.mesh].surfaces {
            assert!(surface.indices.iter().all(|index| (*index as usize) < surface.positions.len()));
            assert!(surface.material < model.materials.len() && surface.normals.iter().all(|n| n.is_normalized()));
            for vertex in surface.influences.chunks(surface.influences_per_vertex.max(1)) {
                assert!((vertex.iter().map(|influence| influence.weight).sum::<f32>() - 1.0).abs() < 1e-4);
            }
        }
    }
    for take in &model.raw_clips {
        assert!(take.tracks.iter().all(|track| track.times.is_sorted() && track.values.len() == track.times.len()));
        vertices(model, &model.clip(take).pose_at(0.3));
    }
}

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng, is_text: bool) {
    const WORDS: [&str; 9] = ["-", "0", "9", "99999999", "e300", "e-300", ",", "nan", "\""];
    let at = random.usize(30..bytes.len());
    if is_text && let Some(digit) = bytes[at..].iter().position(u8::is_ascii_digit) {
        let (at, word) = (at + digit, WORDS[random.usize(..WORDS.len())]);
        bytes.splice(at..at + random.usize(..2), word.bytes());
    } else {
        bytes[at] = [0, 0x7F, 0xFF, random.u8(..)][random.usize(..4)];
    }
}

#[test]
fn a_mutated_text_file_loads_soundly_or_is_refused() {
    assert_survives_mutation([mixamo().text().into_bytes()]);
}

#[test_with::path(../shared)]
#[test]
fn mutated_binary_files_load_soundly_or_are_refused() {
    assert_survives_mutation(
        ["maya_blend_inbetween_7500_binary.fbx", "max_transformed_skin_7500_binary.fbx"].map(real),
    );
}

fn assert_survives_mutation(originals: impl IntoIterator<Item = Vec<u8>>) {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(4), [0, 0]);
    for original in originals {
        for _ in 0..300 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..4) {
                mutate(&mut bytes, &mut random, original[0] == b';');
            }
            let loaded = load_files(&[("m", &bytes)]).inspect(assert_sound);
            outcomes[usize::from(loaded.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 30), "{outcomes:?} refused and loaded");
}
