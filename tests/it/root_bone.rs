//! Travel on a root bone, in bakes and in exported clips.

use crate::support::{Project, glb_json, point, repository, script};
use serde_json::Value;

fn joints(project: &Project, file: &str, clip: &str, time: f64) -> Value {
    serde_json::from_str::<Value>(&project.done(&format!("pose {file} --clip {clip} --time {time}")).out).unwrap()["joints"].take()
}

#[test]
fn a_bake_moves_alike_with_its_travel_on_the_rig_s_own_root_or_on_a_new_one() {
    let worm =
        "mr.model { joints = { { name = 'Root' }, { name = 'tip', parent = 'Root', position = mr.vec3(0, 1, 0) } },
        shapes = { { shape = 'capsule', from = 'Root', to = 'tip', radius = 0.1, joints = { 'Root', 'tip' } } } }";
    let loose = format!("{:?}", repository().join("tests/lua/fixtures/rigs/rigify_deform_bones.glb"));
    for (model, root) in [("mr.bundled", Some("root")), (worm, Some("root_2")), (&loose, None)] {
        let body = format!(
            "local hero = mr.character('hero', {{ model = {model}, scale = 0.5, velocity = mr.vec3(1, 0, 2) }})
            function mr.update() hero.yaw = 90 * mr.time() end"
        );
        let project = Project::new();
        project.write("a.lua", script(&body)).done("bake a.lua -o kept/a.glb --seconds 1");
        project.done("bake a.lua -o bone/a.glb --seconds 1 --root-motion bone --tolerance 0.0001");
        let [kept, bone] = ["kept/a.glb", "bone/a.glb"].map(|file| joints(&project, file, "a", 1.0));

        let json = glb_json(&project.read("bone/a.glb"));
        let bones = json["skins"][0]["joints"].as_array().unwrap();
        let node = |index: &Value| &json["nodes"][index.as_u64().unwrap() as usize];
        fn holds(json: &Value, node: &Value, wanted: &Value) -> bool {
            let children = json["nodes"][node.as_u64().unwrap() as usize]["children"].as_array();
            node == wanted || children.is_some_and(|children| children.iter().any(|child| holds(json, child, wanted)))
        }
        let top = bones.iter().find(|top| bones.iter().all(|bone| holds(&json, top, bone))).unwrap();
        let name = node(top)["name"].as_str().unwrap();
        assert!(root.is_none_or(|root| root == name), "{name}");
        assert!(point(&bone[name]).distance([1.0, 0.0, 2.0].into()) < 0.001, "{name}: {}", bone[name]);
        for name in bones.iter().filter(|bone| *bone != top).map(|bone| node(bone)["name"].as_str().unwrap()) {
            assert!(point(&kept[name]).distance(point(&bone[name])) < 0.001, "{name}");
        }
    }
}

#[test]
fn an_exported_clip_takes_its_root_bone_where_the_script_takes_the_character() {
    let project = Project::new();
    let body =
        "mr.character('hero', { root_motion = true, scale = 0.5 }):layer('body', { clip = 'dodge', loop = false })";
    project.write("a.lua", script(body)).done("export a.lua -o out --root-motion bone");
    let (traced, posed) = (project.trace("a.lua", 0.5).pop().unwrap(), joints(&project, "out/hero.glb", "dodge", 0.5));
    assert!(point(&posed["root"]).length() > 0.2);
    for joint in ["root", "hips", "left_hand"] {
        assert!(
            point(&traced["characters"]["hero"]["joints"][joint]).distance(point(&posed[joint])) < 0.002,
            "{joint}"
        );
    }
}
