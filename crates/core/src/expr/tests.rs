use super::*;
use crate::error::{Result, SourceLocation};
use glam::DVec3;

fn params() -> Params {
    let values = [
        ("speed", Value::Number(2.5)),
        ("armed", Value::Bool(true)),
        ("mood", Value::Text("calm".into())),
        ("aim", Value::Vector(DVec3::new(3.0, 0.0, 4.0))),
    ];
    Params::new(
        values.map(|(name, default)| Param { name: name.into(), default, trigger_buffer: None, range: None }).into(),
    )
}

fn number(text: &str) -> Result<f64> {
    let params = params();
    let formula = Formula::parse(text, Kind::Number, params.defs(), SourceLocation::default())?;
    let inputs = Inputs {
        params: params.values(),
        slots: &[],
        answers: &Default::default(),
        velocity: Default::default(),
        body: &Default::default(),
        units: 1.0,
        fault: Default::default(),
    };
    let number = formula.number(Scope { inputs: &inputs, status: Status::default() });
    inputs.fault.into_inner().map_or(Ok(number), Err)
}

#[test]
fn expressions_follow_lua() {
    for (text, expected) in [
        ("1 + 2 * speed", 6.0),
        ("1 -- one\n + 2 -- and two", 3.0),
        ("-2 ^ 2", -4.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("2 ^ -1", 0.5),
        ("-1 % 3", 2.0),
        ("1 % -3", -2.0),
        ("-7 // 2", -4.0),
        ("10 - 4 - 3", 3.0),
        (".5e1 + 1e-1 * 10 + 0x10", 22.0),
        ("armed and 1 or 0", 1.0),
        ("not armed and 1 or speed > 3 and 2 or 3", 3.0),
        ("mood == 'calm' and mood ~= \"wild\" and 4 or 5", 4.0),
        ("aim.x + aim:length()", 8.0),
        ("(2 * aim - vec3(1, 2, 3) / 2).z", 6.5),
        ("(-aim * aim).x", -9.0),
        ("math.min(speed, 2, 7) + abs(-1) + clamp(speed, 0, 1)", 4.0),
    ] {
        assert_eq!(number(text), Ok(expected), "{text}");
    }
}

#[test]
fn a_bad_expression_says_what_to_write() {
    for (text, advice) in [
        ("sped * 2", "did you mean 'speed'?"),
        ("armed", "x and 1 or 0"),
        ("armed and 1", "needs an 'or'"),
        ("speed and 1 or 0", "must be a boolean"),
        ("speed != 1", "'~='"),
        ("mood == 1 and 1 or 0", "a string never equals a number"),
        ("math.sine(1)", "did you mean 'sin'?"),
        ("(1 + 2", "expected ')'"),
        ("", "expected a value"),
        ("1 2", "unexpected '2'"),
        ("0 / (speed - 2.5)", "gave NaN"),
        (&"(".repeat(100_000), "at most 256"),
    ] {
        let message = number(text).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn random_text_never_panics() {
    let pieces = [
        "speed", "aim", ".", "x", "(", ")", "and", "or", "not", "-", "^", "1e", "'", "é", "min", ",", " ", "math", "2",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let texts =
        (0..5000).map(|_| (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
    assert!(texts.filter(|text| number(text).is_ok()).count() > 20);
}
