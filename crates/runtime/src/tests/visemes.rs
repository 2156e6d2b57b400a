//! Words from text, cues from sound, and motion from cues.

use super::speech::{build, copies_of, peppers};
use moonrig_core::speech::Viseme::*;
use moonrig_core::speech::hear;
use moonrig_core::speech::{Cue, Cues, PlaceholderLine, Viseme};

const PEPPERS: &str = include_str!("../../../../assets/peppers.txt");

fn times(seconds: f64) -> impl Iterator<Item = f64> {
    (0..(seconds * 100.0) as u32).map(|frame| (f64::from(frame) + 0.5) / 100.0)
}

fn closures(cues: &Cues) -> Vec<f64> {
    cues.list()
        .chunk_by(|a, b| a.viseme == b.viseme)
        .filter(|run| run[0].viseme == Pp)
        .map(|run| run[0].start)
        .collect()
}

#[test]
fn silence_and_steady_noise_leave_the_mouth_shut() {
    let mut random = fastrand::Rng::with_seed(3);
    for level in [0.0, 0.001, 0.2] {
        let sound = build(16_000, 1, (0..24_000).map(|_| level * (random.f32() - 0.5)));
        let heard = hear(&sound, Some("hello there"));
        assert!(heard.misfits && times(1.5).all(|time| heard.cues.openness(time) == 0.0), "{level}");
    }
}

#[test]
fn any_rate_or_length_can_be_heard() {
    for (rate, count) in [(1, 3), (7, 1), (100, 20), (16_000, 1), (16_000, 500), (44_100, 3000)] {
        let sound = build(rate, 1, (0..count).map(|index| (index as f32 + 1.0).sin()));
        assert!(hear(&sound, Some("a")).cues.duration() >= sound.duration() - 1e-6);
    }
}

#[test]
fn copies_of_a_line_shape_the_mouth_alike() {
    let line = peppers();
    let original = hear(&line, None).cues;
    for (name, _, copy) in copies_of(&line) {
        let (cues, frames) = (hear(&copy, None).cues, times(line.duration()).count() as f32);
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
    let (line, planned) = (peppers(), PlaceholderLine::new(PEPPERS).unwrap().cues);
    let heard = hear(&line, Some(PEPPERS));
    assert_eq!((heard.misfits, closures(&heard.cues).len()), (false, closures(&planned).len()));
    assert!((planned.duration() / line.duration() - 1.0).abs() < 0.25, "{}", planned.duration());
    let slipped = PEPPERS.replace("Papa", "Pappuh").replace("blue ", "");
    assert!(!hear(&line, Some(&slipped)).misfits);
    let alone = hear(&line, None).cues;
    for other in [
        "Das Wetter ist heute wirklich schön, und wir gehen spazieren.",
        "今日はとてもいい天気ですね",
        "Yes.",
        "",
        include_str!("../../../../assets/hello.txt"),
        "The quick brown fox jumps over the lazy dog and then she sells sea shells.",
    ] {
        let heard = hear(&line, Some(other));
        assert!(heard.misfits && heard.cues == alone, "{other}");
    }
}

#[test]
fn a_stand_in_voice_is_stretched_to_the_plan() {
    let sound = PlaceholderLine::new(PEPPERS).unwrap().sound(Some(&peppers())).unwrap();
    let (heard, planned) = (closures(&hear(&sound, Some(PEPPERS)).cues), closures(sound.plan().unwrap()));
    let late: Vec<f64> = heard.iter().zip(planned).map(|(heard, planned)| heard - planned).collect();
    // The recogniser, which is the judge here, mistimes this recording's first word even before it is stretched.
    assert!(late.len() == 10 && late[2..].iter().all(|late| late.abs() < 0.06), "{late:?}");
}

#[test]
fn a_correction_takes_the_place_of_what_it_covers() {
    let cues = Cues::new([Cue::new(0.1, 0.3, Aa), Cue::new(0.3, 0.4, Nn), Cue::new(0.4, 0.6, Ih)]);
    let corrected = cues.corrected(&[Cue::new(0.31, 0.39, Pp), Cue::new(0.8, 0.9, Ff)]);
    let listed: Vec<_> = corrected.list().iter().map(|cue| (cue.viseme, cue.end)).collect();
    assert_eq!(listed, [(Sil, 0.1), (Aa, 0.31), (Pp, 0.39), (Ih, 0.6), (Sil, 0.8), (Ff, 0.9)]);
}

#[test]
fn any_cues_blend_smoothly_to_at_most_one_and_close_the_lips() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..40 {
        let mut end = 0.1;
        let cues = Cues::new((0..20).map(|_| {
            let length = 0.03 + 0.15 * random.f64();
            end += length;
            Cue::new(end - length, end, random.choice(Viseme::all()).unwrap())
        }));
        let weight = |time, of: &dyn Fn(Viseme) -> bool| {
            cues.shares(time).iter().filter(|own| of(own.viseme)).map(|own| own.weight).sum::<f32>()
        };
        for time in (0..3500).map(|step| f64::from(step) / 1e3).step_by(7) {
            assert!(
                weight(time, &|_| true) < 1.0001 && (cues.openness(time) - cues.openness(time + 1e-3)).abs() < 0.08
            );
        }
        for cue in cues.list().iter().filter(|cue| cue.viseme.is_closure()) {
            assert!(weight(cue.start + 0.01, &Viseme::is_closure) >= 0.9, "{cue:?}");
        }
    }
}
