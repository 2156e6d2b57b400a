//! `feet` on ten sudden starts and stops, against a plain crossfade, by a judge that shares no code with it.

use crate::support::{Project, shared};
use serde_json::Value;
use std::process::{Command, Stdio};

fn judge(script: &str, joints: [&str; 4]) -> Value {
    let project = Project::new();
    project.write("course.lua", script);
    let mut trace = project.command(&["trace", "course.lua", "--seconds", "31"]);
    let mut judge = Command::new("python3");
    judge.arg(shared("tools/judge_motion.py")).arg("hero").args(joints);
    let mut trace = trace.stdout(Stdio::piped()).spawn().unwrap();
    let judged = judge.stdin(trace.stdout.take().unwrap()).output().unwrap();
    assert!(trace.wait().unwrap().success());
    serde_json::from_slice(&judged.stdout).unwrap()
}

fn beats_a_crossfade(edits: &[(&str, &str)], joints: [&str; 4]) {
    let mut course = std::fs::read_to_string(shared("workload/stop_and_go.lua")).unwrap();
    for (old, new) in edits {
        assert!(course.contains(old), "the course has no {old}");
        course = course.replace(old, new);
    }
    let course = course.replace("../corpus", shared("corpus").to_str().unwrap());
    let plain = judge(&course.replace("\"inertial\"", "\"crossfade\"").replace("hero:feet(", "--"), joints);
    let planted = judge(&course, joints);
    for (figure, factor) in [("slide_cm", 0.05), ("skate_cm", 0.2), ("lifts", 2.0), ("jolt", 1.0), ("stray_cm", 1.3)] {
        let [plain, planted] = [&plain, &planted].map(|figures| figures[figure].as_f64().unwrap());
        assert!(planted <= factor * plain, "{figure}: {planted} against the crossfade's {plain}");
    }
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn a_slow_walk_starts_and_stops_on_planted_feet() {
    beats_a_crossfade(&[], ["DEF-foot.L", "DEF-toe.L", "DEF-foot.R", "DEF-toe.R"]);
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn so_does_a_brisk_one() {
    let edits = [("model = model,", ""), ("\"Idle_Loop\", \"Walk_Loop\", 1.056", "\"idle\", \"walk\", 1.4")];
    beats_a_crossfade(&edits, ["left_foot", "left_toes", "right_foot", "right_toes"]);
}
