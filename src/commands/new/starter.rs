//! The text of a starter script and its test.

use super::plan::{ClipChoice, StarterPlan};
use crate::export::lua_literal::{quoted, quoted_path};
use std::path::Path;

pub const SCRIPT: &str = "hero.lua";
pub const TEST: &str = "hero_test.lua";
const GAITS: [&str; 2] = ["walk", "run"];
const STANDING: &str = "  mr.wait(0.2)\n  mr.expect(hero):stands()";
const WALKING: &str = r#"
  mr.input.hold("w")
  for _ = 1, 6 do
    mr.wait(0.3)
    mr.expect(hero):stands()
  end"#;

pub fn script(plan: &StarterPlan, folder: &Path) -> String {
    let keys = ["", " W walks, and A and D turn.", " W walks, Shift runs, and A and D turn."][plan.gaits.len()];
    let sway = plan.joint.as_deref().map(|joint| {
        format!(
            "hero:wave(\"sway\", {{ joint = {}, axis = \"x\", amplitude = 1.5, frequency = 0.3 }})\n",
            quoted(joint)
        )
    });
    let parts = [
        format!("--{keys} Change a number and save: it shows at once.\nlocal mr = require \"moonrig\"\n"),
        character(plan, folder),
        body(plan),
        sway.unwrap_or_default(),
        update(plan),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn character(plan: &StarterPlan, folder: &Path) -> String {
    let mut lines = vec!["local hero = mr.character(\"hero\", {".to_owned()];
    lines.extend(plan.model.iter().map(|model| format!("  model = {},", quoted_path(model, folder))));
    lines.extend(plan.height.map(|height| format!("  height = {height}, -- metres; the file is in other units")));
    lines.extend(
        plan.floor.map(|floor| format!("  humanoid = {{ floor = {floor:.3} }}, -- its lowest point, in the file")),
    );
    lines.push("  clips = { -- `moonrig inspect FILE` lists a file's clips, joints and morphs".into());
    lines.extend(plan.clips.iter().map(|path| format!("    {},", quoted_path(path, folder))));
    let chosen = plan.idle.iter().map(|idle| ("idle", idle)).chain(GAITS.into_iter().zip(&plan.gaits));
    lines.extend(chosen.map(|(name, choice)| format!("    {name} = {},", entry(choice, folder))));
    lines.push("  },".into());
    lines.extend(
        plan.gaits.last().map(|top| format!("  params = {{ speed = mr.slider {{ max = {:.2} }} }},", top.speed)),
    );
    lines.join("\n") + "\n})\n"
}

fn entry(choice: &ClipChoice, folder: &Path) -> String {
    let option = |is_set: bool, text: &'static str| if is_set { text } else { "" };
    let source = match &choice.turn {
        Some((file, yaw)) => format!("file = {}, yaw = {yaw}", quoted_path(file, folder)),
        None => format!("{}name = {}", option(choice.borrowed, "file = mr.bundled, "), quoted(&choice.name)),
    };
    let speed = if choice.is_guessed { format!(", ground_speed = {:.2}", choice.speed) } else { String::new() };
    format!(
        "{{ {source}{}{}{speed} }}",
        option(choice.trim, ", trim = true"),
        option(choice.travels, ", in_place = true")
    )
}

fn body(plan: &StarterPlan) -> String {
    let Some(walk) = plan.gaits.first() else {
        return if plan.idle.is_some() { "hero:layer(\"body\", { clip = \"idle\" })\n".into() } else { String::new() };
    };
    let point = |(name, gait): (&str, &ClipChoice)| format!("{{ at = {:.2}, clip = \"{name}\" }}", gait.speed);
    let points = GAITS.into_iter().zip(&plan.gaits).map(point).collect::<Vec<_>>().join(", ");
    let least = walk.speed / 5.0;
    format!(
        r#"hero:layer("body", {{
  entry = "idle",
  states = {{
    idle = {{ clip = "idle" }},
    move = {{
      blend = "speed",
      points = {{ {points} }}, -- in metres a second
      match_speed = true,
    }},
  }},
  transitions = {{
    {{ from = "idle", to = "move", when = "speed > {least:.2}", duration = 0.25 }},
    {{ from = "move", to = "idle", when = "speed <= {least:.2}", duration = 0.3, method = "inertial" }},
  }},
}})
"#
    )
}

fn update(plan: &StarterPlan) -> String {
    let speed = match &plan.gaits[..] {
        [] => return String::new(),
        [walk] => format!("{:.2}", walk.speed),
        [walk, .., run] => format!("(mr.input.down(\"shift\") and {:.2} or {:.2})", run.speed, walk.speed),
    };
    format!(
        r#"function mr.update(dt)
  local wanted = mr.input.down("w") and {speed} or 0
  hero.params.speed = wanted + (hero.params.speed - wanted) * math.exp(-dt / 0.12)
  hero.yaw = hero.yaw + 150 * dt * mr.input.axis("d", "a")
  hero.velocity = hero.forward * hero.params.speed
end
"#
    )
}

pub fn test(plan: &StarterPlan) -> String {
    let (name, body) = match (plan.gaits.first(), &plan.idle, &plan.joint) {
        (Some(walk), ..) => (
            "walks while W is held, and stops after",
            format!(
                r#"  mr.input.hold("w")
  mr.wait(1)
  mr.expect(hero:state("body")):equals("move")
  mr.expect(hero.position.z):above({:.2})
  mr.input.release("w")
  mr.wait(1)
  mr.expect(hero:state("body")):equals("idle")"#,
                walk.speed / 2.0
            ),
        ),
        (_, Some(_), _) => (
            "plays its clip",
            "  mr.wait(0.5)\n  mr.expect(hero:status(\"body\").clips[1].name):equals(\"idle\")".into(),
        ),
        (.., Some(joint)) => (
            "sways",
            format!(
                "  local before = hero:joint({0}).rotation\n  mr.wait(0.8)\n  mr.expect(hero:joint({0}).rotation:angle(before)):above(1)",
                quoted(joint)
            ),
        ),
        _ => ("stands at the origin", "  mr.expect(hero.position):equals(mr.vec3())".into()),
    };
    let walking = if plan.gaits.is_empty() { "" } else { WALKING };
    let test = |name: &str, body: &str| {
        format!(
            "mr.test(\"{name}\", function()\n  mr.load(\"{SCRIPT}\")\n  local hero = mr.find(\"hero\")\n{body}\nend)\n"
        )
    };
    let stands = test("stands on the ground in one piece", &format!("{STANDING}{walking}"));
    format!("local mr = require \"moonrig\"\n\n{}\n{stands}", test(name, &body))
}
