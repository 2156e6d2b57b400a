//! Tests of the FBX importer on made-up files, real ones and damaged ones.

mod damage;
mod scenes;
mod textures;

use crate::testing::gltf::load_files;
use glam::{Affine3A, Vec3};
use moonrig_core::error::Result;
use moonrig_core::rig::Model;

/// FBX's ticks in a frame, at 30 a second.
const FRAME: i64 = 1_539_538_600;

/// An ASCII file in the making.
#[derive(Clone, Default)]
struct Fbx {
    settings: String,
    objects: String,
    connections: String,
    last_id: u32,
}

fn property(name: &str, kind: &str, value: impl std::fmt::Display) -> String {
    format!("P: \"{name}\", \"{kind}\", \"\", \"A\",{value}\n")
}

fn properties(list: &str) -> String {
    format!("Properties70:  {{\n{list}}}\n")
}

fn array(name: &str, numbers: &str) -> String {
    format!("{name}: *{} {{\na: {numbers}\n}}\n", numbers.split(',').count())
}

fn translation(value: &str) -> String {
    property("Lcl Translation", "Lcl Translation", value)
}

impl Fbx {
    /// Starts a file that is Y up, in centimetres, at 30 frames a second.
    fn new() -> Self {
        Self::with_axes([(0, 1), (1, 1), (2, 1)], 1.0)
    }

    /// Starts a file with the axis and sign of right, up and front, and a unit in centimetres.
    fn with_axes(axes: [(u8, i8); 3], centimetres: f32) -> Self {
        let mut settings = property("UnitScaleFactor", "double", centimetres) + &property("TimeMode", "enum", 6);
        for (name, (axis, sign)) in ["CoordAxis", "UpAxis", "FrontAxis"].into_iter().zip(axes) {
            settings += &(property(name, "int", axis) + &property(&format!("{name}Sign"), "int", sign));
        }
        Self { settings, last_id: 100, ..Self::default() }
    }

    /// Adds an object and returns its id. `owner` is 0 for the root, or `None` for no one.
    fn add(&mut self, [class, name, kind]: [&str; 3], body: &str, owner: Option<u32>) -> u32 {
        self.last_id += 1;
        self.objects += &format!("{class}: {}, \"{class}::{name}\", \"{kind}\" {{\n{body}}}\n", self.last_id);
        if let Some(owner) = owner {
            self.link(self.last_id, owner);
        }
        self.last_id
    }

    fn link(&mut self, from: u32, to: u32) {
        self.connections += &format!("C: \"OO\",{from},{to}\n");
    }

    fn link_property(&mut self, from: u32, to: u32, property: &str) {
        self.connections += &format!("C: \"OP\",{from},{to}, \"{property}\"\n");
    }

    fn node(&mut self, name: &str, parent: u32, list: &str) -> u32 {
        self.add(["Model", name, "LimbNode"], &properties(list), Some(parent))
    }

    /// Adds two triangles that face +Z, 100 units wide and high. Returns the geometry.
    fn square(&mut self, node: u32, layers: &str) -> u32 {
        let points = array("Vertices", "0,0,0,100,0,0,100,100,0,0,100,0");
        let body = points + &array("PolygonVertexIndex", "0,1,-3,0,2,-4") + layers;
        self.add(["Geometry", "", "Mesh"], &body, Some(node))
    }

    /// Adds a take over a span of frames, and returns its layer.
    fn take(&mut self, name: &str, [first, last]: [i64; 2]) -> u32 {
        let span = property("LocalStart", "KTime", first * FRAME) + &property("LocalStop", "KTime", last * FRAME);
        let stack = self.add(["AnimationStack", name, ""], &properties(&span), None);
        self.add(["AnimationLayer", "Layer0", ""], "", Some(stack))
    }

    /// Adds an animation curve. `target` is an object, its property and the component, and `keys` are frames and
    /// values.
    fn curve(&mut self, layer: u32, target: (u32, &str, &str), keys: &[(i64, f32)], is_stepped: bool) {
        let component = format!("d|{}", target.2);
        let node =
            self.add(["AnimationCurveNode", "", ""], &properties(&property(&component, "Number", 0)), Some(layer));
        self.link_property(node, target.0, target.1);
        let list = |item: fn(&(i64, f32)) -> String| keys.iter().map(item).collect::<Vec<_>>().join(",");
        let body = [
            array("KeyTime", &list(|key| (key.0 * FRAME).to_string())),
            array("KeyValueFloat", &list(|key| key.1.to_string())),
            array("KeyAttrFlags", if is_stepped { "2" } else { "4" }),
            array("KeyAttrDataFloat", "0,0,0,0"),
            array("KeyAttrRefCount", &keys.len().to_string()),
        ];
        let curve = self.add(["AnimationCurve", "", ""], &body.concat(), None);
        self.link_property(curve, node, &component);
    }

    fn text(&self) -> String {
        let Self { objects, connections, .. } = self;
        let settings = properties(&self.settings);
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension:  {{\nFBXVersion: 7400\n}}\nGlobalSettings:  {{\n{settings}}}\n\
             Objects:  {{\n{objects}}}\nConnections:  {{\n{connections}}}\n"
        )
    }

    fn load(&self) -> Result<Model> {
        load_files(&[("m.fbx", self.text().as_bytes())])
    }
}

/// A character as Mixamo writes one: a skinned square whose top follows the spine, and an empty take before the real
/// one.
fn mixamo() -> Fbx {
    let mut file = Fbx::new();
    let hips = file.node("mixamorig:Hips", 0, &translation("0,100,0"));
    let spine = file.node("mixamorig:Spine", hips, &translation("0,20,0"));
    let body = file.node("Body", 0, "");
    let geometry = file.square(body, "");
    let skin = file.add(["Deformer", "", "Skin"], "", Some(geometry));
    for (bone, points, height) in [(hips, "0", 100), (spine, "2,3", 120)] {
        let matrix = |name, y| array(name, &format!("1,0,0,0,0,1,0,0,0,0,1,0,0,{y},0,1"));
        let weights = array("Indexes", points) + &array("Weights", &vec!["0.5"; points.split(',').count()].join(","));
        let body = weights + &matrix("Transform", -height) + &matrix("TransformLink", height);
        let cluster = file.add(["Deformer", "", "Cluster"], &body, Some(skin));
        file.link(bone, cluster);
    }
    file.take("Take 001", [0, 100]);
    let layer = file.take("mixamo.com", [0, 30]);
    file.curve(layer, (spine, "Lcl Rotation", "Z"), &[(0, 0.0), (30, 90.0)], false);
    file
}

fn vertices(model: &Model, pose: &moonrig_core::rig::Pose) -> Vec<Vec3> {
    let joints = model.skeleton.matrices(pose, Affine3A::IDENTITY);
    let surfaces = model.parts.iter().flat_map(|part| model.meshes[part.mesh].surfaces.iter().map(move |s| (part, s)));
    surfaces.flat_map(|(part, surface)| surface.posed(part, &model.skins, pose, &joints)).collect()
}

#[track_caller]
fn assert_near(found: &[Vec3], expected: &[[f32; 3]]) {
    let is_near = found.iter().zip(expected).all(|(found, expected)| found.distance((*expected).into()) < 1e-4);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
