use super::*;

/// Format 1, which every later release must read.
const FIRST: &str = r#"moonrig recording 1
rate 60
seed 7
ticks 3
loop 1 3
0 down w
0 axis left_x -0.25
1 pin "hé \"ro\"" "speed" 1.4
1 pin "hero" "aim" [0.0,1.0,2.5]
1 pin "hero" "mood" "a\nb"
1 pin "hero" "low" true
1 unpin "hero" "speed"
2 fire "hero" "jump"
2 play "hero" "wave"
2 mute "hero" "arm"
2 unmute "hero" "arm"
2 solo "hero" "arm"
2 unsolo "hero"
2 up w
sources 00000000000000ff
check 0aff10
end
"#;

fn read(text: &str) -> Result<Recording> {
    Recording::from_bytes(text.as_bytes(), "a.rec".as_ref())
}

#[test]
fn the_first_format_reads_whole_however_it_was_saved() {
    let recording = read(FIRST).unwrap();
    assert_eq!((recording.to_string(), recording.inputs_at(1).len()), (FIRST.into(), 5));
    let edited = format!("\u{feff}# note\r\n\r\n{}", FIRST.replace('\n', " \r\n\t").replace("0 down w", "0\tdown  W"));
    assert_eq!(read(&edited).unwrap().to_string(), FIRST);
}

#[test]
fn only_a_recording_that_turns_the_camera_is_of_version_2() {
    let second = FIRST.replace("recording 1", "recording 2");
    assert_eq!(read(&second).unwrap().to_string(), FIRST);
    let turned = second.replace("2 up w", "2 axis look_x -1.5\n2 axis look_y 0.25\n2 axis zoom 0.1");
    assert_eq!(read(&turned).unwrap().to_string(), turned);
}

#[test]
fn damage_is_named_with_its_line() {
    for (old, new, message) in [
        ("recording 1", "recording 3", "a.rec:1: this is version 3 of its format, from a newer moonrig"),
        ("moonrig recording", "hello", "a.rec:1: expected 'moonrig recording 2'"),
        ("rate 60", "rate 59,94", "a.rec:2: expected 0.01 to 100000 ticks a second, found '59,94'"),
        ("0 down w", "0 down spce", "a.rec:6: unknown key 'spce'; did you mean 'space'"),
        ("-0.25", "nan", "a.rec:7: expected a number"),
        ("2 up w", "1 up w", "a.rec:19: tick 1 comes after tick 2"),
        ("\"jump\"", "jump", "a.rec:13: expected names in double quotes"),
        ("2 up w", "3 up w", "a.rec:19: this input comes after the end"),
        ("loop 1 3", "loop 1 9", "a.rec: its 'loop' is not a range"),
        ("0aff10", "0aé", "a.rec:21: the checks are damaged"),
    ] {
        let error = read(&FIRST.replace(old, new)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    for end in (0..FIRST.len() - 1).filter(|end| FIRST.is_char_boundary(*end)) {
        assert!(read(&FIRST[..end]).is_err(), "cut at {end}");
    }
}

#[test]
fn a_hosts_writes_read_back_and_their_numbers_are_checked() {
    let with = |lines: &str| format!("moonrig recording 2\nrate 60\nseed 0\nticks 1\n{lines}\nend\n");
    let text =
        with("0 set \"hero\" \"speed\" 0.1\n0 place \"hero\" [1.0,0.0,-2.5] 90.0\n0 velocity \"hero\" [0.0,0.0,1.4]");
    assert_eq!(read(&text).unwrap().to_string(), text);
    for line in ["0 place \"hero\" [1, 2] 3", "0 place \"hero\" [1, 2, 3]", "0 velocity \"hero\" [1e99, 0, 0]"] {
        let error = read(&with(line)).unwrap_err().to_string();
        assert!(error.starts_with("a.rec:5: expected names in double quotes and numbers from -1e9 to 1e9"), "{error}");
    }
}
