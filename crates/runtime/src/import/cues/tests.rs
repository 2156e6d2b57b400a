//! Tests of cue files as the other tools write them, and of round trips.

use super::*;
use moonrig_core::speech::Viseme::*;
use moonrig_core::speech::{Cues, PlaceholderLine};
use std::path::Path;

const FORMATS: [Format; 5] = [Format::Moonrig, Format::RhubarbTsv, Format::RhubarbJson, Format::Moho, Format::Papagayo];

fn parse(text: &str) -> moonrig_core::error::Result<Cues> {
    read(text.as_bytes(), Path::new("line"), MOHO_FPS)
}

#[test]
fn each_tool_s_file_gives_the_same_shapes() {
    let files = [
        "0.00\tX\n0.50\tA\n0.75\tF\n1.00\tX\n",
        "\u{feff}0,00;X\r\n0,50;A\r\n0,75;F\r\n1,00;X\r\n",
        r#"{"metadata": {"duration": 1}, "mouthCues": [{"start": 0.5, "end": 0.75, "value": "A"},
            {"start": 0.75, "end": 1.0, "value": "F"}]}"#,
        "MohoSwitch1\n1 rest\n13 MBP\n19 U\n25 rest\n",
        "MohoSwitch1\n1 X\n13 A\n19 F\n25 X\n",
        "MohoSwitch1\n1 rest\n13 B\n19 UW\n25 rest\n",
        "lipsync version 1\nboo.wav\n24\n30\n1\n\tVoice 1\n\t\n\t1\n\t\tboo\n\t\t12\n\t\t23\n\t\t1\n\t\t\tboo 12 23 2\n\
         \t\t\t\t12 MBP\n\t\t\t\t18 U\n",
        "moonrig cues 1\n0.75 1.0 ou y # French\n\n0.5 0.75 pp\n",
    ];
    for file in files {
        let cues = parse(file).unwrap();
        assert_eq!(
            [0.49, 0.51, 0.74, 0.76, 0.99, 1.01].map(|time| cues.viseme_at(time)),
            [Sil, Pp, Pp, Ou, Ou, Sil],
            "{file}"
        );
    }
}

#[test]
fn every_format_keeps_each_closure_and_reads_back_as_it_was_written() {
    let cues = PlaceholderLine::new(&moonrig_core::speech::Wording::English(
        "Maybe we'll move before a big, bumpy puff of vapour.".into(),
    ))
    .unwrap()
    .cues;
    let closures = |cues: &Cues| {
        let runs = cues.list().chunk_by(|a, b| a.viseme == b.viseme).map(|run| run[0].viseme);
        runs.filter(|viseme| viseme.is_closure()).collect::<Vec<_>>()
    };
    for format in FORMATS {
        let text = write(&cues, format, "a \"b\"\n.wav", MOHO_FPS);
        let back = parse(&text).unwrap();
        assert_eq!(closures(&back), closures(&cues), "{text}");
        assert_eq!(write(&back, format, "a \"b\"\n.wav", MOHO_FPS), text);
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (file, wanted) in [
        ("0.0\tX\n0.5\tQ\n", "line:2: unknown mouth shape 'Q'"),
        ("0.0\tX\n0.5\tA\n0.4\tB\n", "line:2: this cue ends at 0.4 s, before"),
        ("0.0\tX\nsoon\tA\n", "line:2: expected a number, not 'soon'"),
        ("{\"mouthCues\": [\n{\"start\": 0, \"end\": 1e9, \"value\": \"A\"}]}", "line:2: times must be from 0 to 7200"),
        ("moonrig cues 1\n0 1 aa\n0.5 2 PP\n", "line:3: this cue starts at 0.5 s, inside"),
        ("moonrig cues 1\n0 1 PPP\n", "line:2: unknown viseme 'PPP'; did you mean 'PP'?"),
        ("moonrig cues 2\n", "line:1: this is version 2"),
        ("lipsync version 1\na.wav\n24\n30\n1\n\tVoice\n\ttext\n\t999999999999\n", "line:8: the file ends too early"),
        ("", "line: the file holds no cues"),
    ] {
        let error = parse(file).unwrap_err().to_string();
        assert!(error.starts_with(wanted), "{error}");
    }
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let (cues, mut random) = (
        PlaceholderLine::new(&moonrig_core::speech::Wording::English("Bob, move!".into())).unwrap().cues,
        fastrand::Rng::with_seed(7),
    );
    for format in FORMATS {
        for _ in 0..300 {
            let mut bytes = write(&cues, format, "a.wav", MOHO_FPS).into_bytes();
            for _ in 0..3 {
                let at = random.usize(..bytes.len());
                bytes[at] = random.choice(*b"0159-.e \n\tAX,#\xff").unwrap();
            }
            let read = read(&bytes, Path::new("line"), MOHO_FPS).unwrap_or_default();
            assert!(read.list().array_windows().all(|[a, b]| a.start < a.end && (a.end - b.start).abs() < 1e-5));
        }
    }
}
