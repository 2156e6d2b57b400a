//! The text of a starter script and its test.

use super::clips::{ClipChoice, HEIGHT};
use super::plan::StarterPlan;
use crate::export::lua_literal::{quoted, quoted_path};
use moonrig_core::rig::CycleChoice;
use std::path::Path;

pub const SCRIPT: &str = "hero.lua";
pub const TEST: &str = "hero_test.lua";
const GAITS: [&str; 2] = ["walk", "run"];
/// The metres from the start to the foot of the stairs, for a character of [`HEIGHT`].
const TO_STAIRS: f32 = 4.0;
/// The metres from the start to the far end of the ledge, likewise.
const TO_DROP: f32 = 9.4;
/// The ledge's height in metres, likewise.
const LEDGE: f32 = 1.2;
/// The part of the bundled jump that is off the ground, slowed to the length of a controller's jump.
const BUNDLED_AIR: &str = ", range = { 0.37, 0.84 }, speed = 0.6, loop = false";
const STANDING: &str = "  mr.wait(0.2)\n  mr.expect(hero):stands()";
const WALKING: &str = r#"
  mr.input.hold("s")
  for _ = 1, 6 do
    mr.wait(0.3)
    mr.expect(hero):stands()
  end"#;
const LEADING_CLIP: &str = r#"
local function leading_clip(hero)
  local clips = hero:status("body").clips
  table.sort(clips, function(a, b)
    return a.weight > b.weight
  end)
  return clips[1].name
end
"#;

pub fn script(plan: &StarterPlan, folder: &Path) -> String {
    let feet = if plan.has_legs { "hero:feet(\"feet\", {})\n" } else { "" };
    let sway = plan.joint.as_deref().map(|joint| {
        format!(
            "hero:wave(\"sway\", {{ joint = {}, axis = \"x\", amplitude = 1.5, frequency = 0.3 }})\n",
            quoted(joint)
        )
    });
    let parts = [
        "-- A playground. Change a number and save: it shows at once.\nlocal mr = require \"moonrig\"\n".into(),
        ground(plan),
        character(plan, folder),
        body(plan) + &sway.unwrap_or_default() + feet,
        controls(plan),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Writes a positive number to three significant figures.
fn figure(number: f32) -> String {
    format!("{number:.2e}").parse().unwrap_or(number).to_string()
}

/// Scales a length that suits a character of [`HEIGHT`] to this one.
fn fitted(plan: &StarterPlan, metres: f32) -> f32 {
    metres * plan.stature / HEIGHT
}

fn ground(plan: &StarterPlan) -> String {
    let m = |metres: f32| figure(fitted(plan, metres));
    let (two, three, four, five, ledge) = (m(2.0), m(3.0), m(4.0), m(5.0), m(LEDGE));
    let (stairs, rise, run, ramp) = (m(TO_STAIRS), m(LEDGE / 8.0), m(0.3), m(TO_STAIRS - 1.6));
    // The ledge overlaps the top step and the ramp a little, so that rounding leaves no gap.
    let (middle, centre, length) = (m(1.5), m(TO_DROP - 1.55), m(3.1));
    let (wall, thickness, top) = (m(4.5), m(0.4), m(2.2));
    format!(
        r#"mr.ground.stairs {{ position = mr.vec3(0, 0, {stairs}), steps = 8, rise = {rise}, run = {run}, width = {two} }}
mr.ground.ramp {{ position = mr.vec3({three}, 0, {ramp}), length = {four}, height = {ledge}, width = {two} }}
mr.ground.box {{ position = mr.vec3({middle}, 0, {centre}), size = {{ {five}, {ledge}, {length} }} }} -- the ledge
mr.ground.box {{ position = mr.vec3(-{wall}, 0, {three}), size = {{ {thickness}, {top}, {five} }} }} -- the wall
"#
    )
}

/// Lists the clips that `gaits` plays, each with its name in the script.
fn locomotion(plan: &StarterPlan) -> impl Iterator<Item = (&str, &ClipChoice)> {
    let strafes = plan.strafes.iter().map(|(name, choice)| (name.as_str(), choice));
    plan.idle.iter().map(|idle| ("idle", idle)).chain(GAITS.into_iter().zip(&plan.gaits)).chain(strafes)
}

fn character(plan: &StarterPlan, folder: &Path) -> String {
    let mut lines = vec!["local hero = mr.character(\"hero\", {".to_owned()];
    lines.extend(plan.model.iter().map(|model| format!("  model = {},", quoted_path(model, folder))));
    lines.extend(plan.height.map(|height| format!("  height = {height}, -- metres; the file is in other units")));
    lines.extend(
        plan.floor.map(|floor| format!("  humanoid = {{ floor = {floor:.3} }}, -- its lowest point, in the file")),
    );
    let capsule = if plan.is_flat { format!(" height = {} ", figure(plan.stature)) } else { String::new() };
    lines.push(format!("  controller = {{{capsule}}},"));
    lines.push("  clips = { -- `moonrig inspect FILE` lists a file's clips, joints and morphs".into());
    lines.extend(plan.clips.iter().map(|path| format!("    {},", quoted_path(path, folder))));
    lines.extend(locomotion(plan).map(|(name, choice)| format!("    {name} = {{ {} }},", entry(choice, folder))));
    if let Some(air) = &plan.air {
        lines.push(format!("    air = {{ {}{} }},", entry(air, folder), if air.borrowed { BUNDLED_AIR } else { "" }));
    }
    lines.join("\n") + "\n  },\n})\n"
}

fn entry(choice: &ClipChoice, folder: &Path) -> String {
    let option = |is_set: bool, text: &'static str| if is_set { text } else { "" };
    let source = match &choice.turn {
        Some((file, yaw)) => format!("file = {}, yaw = {yaw}", quoted_path(file, folder)),
        None => format!("{}name = {}", option(choice.borrowed, "file = mr.bundled, "), quoted(&choice.name)),
    };
    let speed = if choice.is_guessed { format!(", ground_speed = {}", figure(choice.speed)) } else { String::new() };
    let cycle = choice.cycle.map(|kind| format!(", {}", CycleChoice::Kind(kind))).unwrap_or_default();
    format!(
        "{source}{cycle}{}{}{speed}",
        option(choice.trim, ", trim = true"),
        option(choice.travels, ", in_place = true")
    )
}

fn body(plan: &StarterPlan) -> String {
    if plan.gaits.is_empty() {
        return if plan.idle.is_some() { "hero:layer(\"body\", { clip = \"idle\" })\n".into() } else { String::new() };
    }
    let gaits = locomotion(plan).map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ");
    if plan.air.is_none() {
        return format!("hero:layer(\"body\", {{ gaits = {{ {gaits} }} }})\n");
    }
    format!(
        r#"hero:layer("body", {{
  entry = "move",
  states = {{
    move = {{ gaits = {{ {gaits} }} }},
    air = {{ clip = "air" }},
  }},
  transitions = {{
    {{ from = "move", to = "air", when = "vertical_speed > 0 or air_time > 0.1", duration = 0.15 }},
    {{ from = "air", to = "move", when = "not airborne", duration = 0.15 }},
  }},
}})
"#
    )
}

fn controls(plan: &StarterPlan) -> String {
    let walk = figure(plan.walk_speed());
    let (run_keys, speed) = match plan.gaits.get(1) {
        Some(run) => (
            "  { \"Run\", \"Shift\", \"Right bumper\" },\n",
            format!("(down \"shift\" or down \"pad_right_bumper\") and {} or {walk}", figure(run.speed)),
        ),
        None => ("", walk),
    };
    format!(
        r#"mr.camera.follow(hero)
mr.hud {{
  {{ "Move", "W A S D", "Left stick" }},
  {{ "Look", "Drag", "Right stick" }},
{run_keys}  {{ "Strafe", "Q", "Left bumper" }},
  {{ "Jump", "Space", "South" }},
}}

local down, pressed = mr.input.down, mr.input.pressed

function mr.update()
  local speed = {speed} -- metres a second
  local strafing = down "q" or down "pad_left_bumper"
  hero:steer(mr.input.move() * speed, strafing and mr.camera.yaw() or nil)
  if pressed "space" or pressed "pad_south" then
    hero:jump()
  end
end
"#
    )
}

pub fn test(plan: &StarterPlan) -> String {
    let speed = plan.walk_speed();
    let plays = |clip: &str| format!("  mr.expect(leading_clip(hero)):equals(\"{clip}\")\n");
    let walks = if plan.gaits.is_empty() { String::new() } else { plays("walk") };
    let idles = if plan.idle.is_some() { plays("idle") } else { String::new() };
    let moves = format!(
        r#"  mr.input.hold("s")
  mr.wait(3)
{walks}  mr.expect(hero.position.z):below(-{})
  mr.input.release("s")
  mr.wait(5)
{idles}  mr.expect(hero.speed):below({})"#,
        figure(1.5 * speed),
        figure(speed / 20.0)
    );
    let unaided = if plan.has_legs { "  hero:mute(\"feet\") -- it would hide a model that is sunk\n" } else { "" };
    let stands = format!("{unaided}{STANDING}{}", if plan.gaits.is_empty() { "" } else { WALKING });
    let climbs = format!(
        r#"  local highest = 0
  mr.input.hold("w")
  mr.wait_until(function()
    highest = math.max(highest, hero.position.y)
    return hero.airborne
  end, {})
  mr.expect(highest):near({}, {})
  mr.wait(3)
  mr.expect(hero.position.y):near(0, {2})"#,
        (fitted(plan, TO_DROP) / speed + 5.0).ceil(),
        figure(fitted(plan, LEDGE)),
        figure(fitted(plan, 0.05))
    );
    let test = |(name, body): (&str, &str)| {
        format!(
            "\nmr.test(\"{name}\", function()\n  mr.load(\"{SCRIPT}\")\n  local hero = mr.find(\"hero\")\n{body}\nend)\n"
        )
    };
    let tests = [
        ("walks while a key is held, and stops after", moves.as_str()),
        ("stands on the ground in one piece", &stands),
        ("climbs the stairs and drops off the ledge", &climbs),
    ];
    let helper = if moves.contains("leading_clip") { LEADING_CLIP } else { "" };
    format!("local mr = require \"moonrig\"\n{helper}{}", tests.map(test).concat())
}
