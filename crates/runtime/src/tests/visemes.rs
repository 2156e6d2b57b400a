//! Viseme recognition on a bundled recording, which the core can't decode by itself.

use super::speech::{copies_of, peppers};
use moonrig_core::speech::{Cues, PlaceholderLine, Recognition, Sound, Viseme, Wording};
use std::sync::Arc;

const PEPPERS: &str = include_str!("../../../../assets/peppers.txt");

fn recognise(sound: &Sound, text: Option<&str>) -> Arc<Recognition> {
    sound.recognition(text.map(|text| Wording::English(text.into())).as_ref())
}

fn times(seconds: f64) -> impl Iterator<Item = f64> {
    (0..(seconds * 100.0) as u32).map(|frame| (f64::from(frame) + 0.5) / 100.0)
}

fn closures(cues: &Cues) -> Vec<f64> {
    cues.list()
        .chunk_by(|a, b| a.viseme == b.viseme)
        .filter(|run| run[0].viseme == Viseme::Pp)
        .map(|run| run[0].start)
        .collect()
}

#[test]
fn copies_of_a_line_shape_the_mouth_alike() {
    let line = peppers();
    let original = recognise(&line, None).cues.clone();
    for (name, _, copy) in copies_of(&line) {
        let (cues, frames) = (recognise(&copy, None).cues.clone(), times(line.duration()).count() as f32);
        let apart: f32 = times(line.duration()).map(|time| (cues.openness(time) - original.openness(time)).abs()).sum();
        let alike = times(line.duration()).filter(|time| cues.viseme_at(*time) == original.viseme_at(*time)).count();
        assert!(
            apart / frames < 0.05 && alike as f32 / frames > 0.75,
            "{name}: {}, {}",
            apart / frames,
            alike as f32 / frames
        );
    }
}

#[test]
fn a_transcript_gives_every_closure_unless_it_is_of_something_else() {
    let (line, planned) = (peppers(), PlaceholderLine::new(&Wording::English(PEPPERS.into())).unwrap().cues);
    let heard = recognise(&line, Some(PEPPERS));
    assert_eq!((heard.is_mismatch, closures(&heard.cues).len()), (false, closures(&planned).len()));
    assert!((planned.duration() / line.duration() - 1.0).abs() < 0.25, "{}", planned.duration());
    let slipped = PEPPERS.replace("Papa", "Pappuh").replace("blue ", "");
    assert!(!recognise(&line, Some(&slipped)).is_mismatch);
    let alone = recognise(&line, None).cues.clone();
    for other in [
        "Das Wetter ist heute wirklich schön, und wir gehen spazieren.",
        "今日はとてもいい天気ですね",
        "Yes.",
        "",
        include_str!("../../../../assets/hello.txt"),
        "The quick brown fox jumps over the lazy dog and then she sells sea shells.",
    ] {
        let heard = recognise(&line, Some(other));
        assert!(heard.is_mismatch && heard.cues == alone, "{other}");
    }
}

#[test]
fn a_stand_in_voice_is_stretched_to_the_plan() {
    let sound = PlaceholderLine::new(&Wording::English(PEPPERS.into())).unwrap().sound(Some(&peppers())).unwrap();
    let (heard, planned) = (closures(&recognise(&sound, Some(PEPPERS)).cues), closures(sound.plan().unwrap()));
    let late: Vec<f64> = heard.iter().zip(planned).map(|(heard, planned)| heard - planned).collect();
    // The recogniser, which is the judge here, mistimes this recording's first word even before it is stretched.
    assert!(late.len() == 10 && late[2..].iter().all(|late| late.abs() < 0.06), "{late:?}");
}
