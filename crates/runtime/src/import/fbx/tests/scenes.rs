//! Tests of FBX axes and units, takes, skins and blend shapes.

use super::*;
use crate::testing::{load_model, shared};
use moonrig_core::rig::Channel;

#[test]
fn a_mixamo_download_is_in_metres_with_its_names_and_both_takes() {
    let model = mixamo().load().unwrap();
    assert_eq!((model.source.format.as_str(), model.source.unit), ("FBX 7400, ASCII, Y up", Some(0.01)));
    let spine = model.joint("mixamorig:Spine").unwrap();
    assert!(model.skeleton.rest_matrices()[spine].abs_diff_eq(Affine3A::from_translation(Vec3::Y * 1.2), 1e-6));
    assert!(model.raw_clip("Take 001").unwrap().tracks.is_empty());
    let take = model.raw_clip("mixamo.com").unwrap();
    assert_eq!(take.tracks.iter().map(|track| track.channel).collect::<Vec<_>>(), [Channel::Rotation(spine)]);
    let clip = model.clip(take);
    assert_eq!((take.duration(), take.tracks[0].times.len(), clip.source_rate), (1.0, 31, 30.0));
    // The second vertex has no weight, and stays with its mesh.
    assert_near(&vertices(&model, &clip.pose_at(1.0)), &[[0.0; 3], [1.0, 0.0, 0.0], [0.2, 2.2, 0.0], [0.2, 1.2, 0.0]]);
    assert!(model.warnings.is_empty(), "{:?}", model.warnings);
}

#[test]
fn text_reads_alike_however_it_is_saved() {
    let text = mixamo().text().replace("Body", "Café");
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let saved: [Vec<u8>; 5] = [
        format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")).into(),
        text.split_once('\n').unwrap().1.into(),
        text.chars().map(|letter| letter as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        let model = load_files(&[("M.FBX", &bytes)]).unwrap();
        assert_eq!((model.meshes[0].name.as_str(), model.raw_clips.len()), ("Café", 2));
    }
}

#[test]
fn any_axes_and_unit_become_right_handed_y_up_metres() {
    let z_up = ([(0, 1), (2, 1), (1, -1)], 2.54, [0.254, 0.762, -0.508], Vec3::Y);
    let left_handed = ([(0, 1), (1, 1), (2, -1)], 10.0, [1.0, 2.0, -3.0], Vec3::NEG_Z);
    for (axes, unit, position, normal) in [z_up, left_handed] {
        let mut file = Fbx::with_axes(axes, unit);
        let node = file.node("a", 0, &translation("10,20,30"));
        file.square(node, "");
        let model = file.load().unwrap();
        let (joint, found) = (model.skeleton.joints()[0].rest, vertices(&model, model.skeleton.rest_pose()));
        assert_near(&[joint.translation, joint.scale], &[position, [1.0; 3]]);
        let surface = &model.meshes[0].surfaces[0];
        let [a, b, c] = [0, 1, 2].map(|corner| found[surface.indices[corner] as usize]);
        assert_near(&[(b - a).cross(c - a).normalize(), joint.rotation * surface.normals[0]], &[normal.into(); 2]);
    }
}

#[test]
fn a_geometric_transform_moves_one_instance_of_a_mesh_and_not_its_children() {
    let mut file = Fbx::new();
    let moved = file.node("moved", 0, &property("GeometricTranslation", "Vector3D", "0,0,200"));
    let geometry = file.square(moved, "");
    for name in ["child", "twin"] {
        let node = file.node(name, moved, "");
        file.link(geometry, node);
    }
    let model = file.load().unwrap();
    let depths: Vec<f32> = vertices(&model, model.skeleton.rest_pose()).iter().step_by(4).map(|at| at.z).collect();
    assert_eq!((depths, model.meshes.len()), (vec![2.0, 0.0, 0.0], 2));
}

#[test]
fn a_mesh_that_the_file_hides_is_hidden_unless_all_are() {
    let mut file = Fbx::new();
    let collision = file.node("collision", 0, &property("Visibility", "Visibility", 0));
    file.square(collision, "");
    assert!(file.load().unwrap().hidden_parts.is_empty());
    let body = file.node("body", 0, "");
    file.square(body, "");
    let model = file.load().unwrap();
    assert_eq!(model.hidden_parts, model.parts_named("collision").unwrap());
}

#[test]
fn a_take_counts_from_its_start_is_cut_to_its_span_and_keeps_steps() {
    let mut file = Fbx::new();
    let [slides, jumps] = ["slides", "jumps"].map(|name| file.node(name, 0, ""));
    let layer = file.take("late", [30, 60]);
    file.curve(layer, (slides, "Lcl Translation", "X"), &[(0, 0.0), (90, 300.0)], false);
    file.curve(layer, (jumps, "Lcl Translation", "X"), &[(0, 0.0), (30, 100.0), (45, 200.0), (60, 300.0)], true);
    let model = file.load().unwrap();
    let clip = model.clip(&model.raw_clips[0]);
    for (time, slid, jumped) in [(0.0, 1.0, 1.0), (0.499, 1.499, 1.0), (0.5, 1.5, 2.0), (5.0, 2.0, 3.0)] {
        let pose = clip.pose_at(time);
        assert_near(&[pose.translation(0), pose.translation(1)], &[[slid, 0.0, 0.0], [jumped, 0.0, 0.0]]);
    }
}

#[test]
fn a_curve_that_repeats_goes_on_to_the_end_of_its_take() {
    let mut file = Fbx::new();
    let (node, layer) = (file.node("a", 0, ""), file.take("loop", [0, 90]));
    file.curve(layer, (node, "Lcl Translation", "X"), &[(0, 0.0), (15, 100.0), (30, 0.0)], false);
    file.objects = file.objects.replace("KeyTime:", "Post-Extrapolation:  {\nType: R\nRepetition: -1\n}\nKeyTime:");
    let model = file.load().unwrap();
    let found = [1.5, 2.0, 2.25].map(|time| model.clip(&model.raw_clips[0]).pose_at(time).translation(0));
    assert_near(&found, &[[1.0, 0.0, 0.0], [0.0; 3], [0.5, 0.0, 0.0]]);
}

#[test]
fn one_morph_passes_through_its_in_between_and_turns_normals() {
    let mut file = Fbx::new();
    let node = file.node("face", 0, "");
    let geometry = file.square(node, "");
    let deformer = file.add(["Deformer", "shapes", "BlendShape"], "", Some(geometry));
    let channel = file.add(["Deformer", "smile", "BlendShapeChannel"], &array("FullWeights", "25,100"), Some(deformer));
    for offset in ["0,0,100", "100,0,100"] {
        file.add(["Geometry", "", "Shape"], &(array("Indexes", "1") + &array("Vertices", offset)), Some(channel));
    }
    let layer = file.take("grin", [0, 30]);
    file.curve(layer, (channel, "DeformPercent", "DeformPercent"), &[(0, 0.0), (30, 100.0)], false);
    let model = file.load().unwrap();
    assert_eq!(model.skeleton.morphs().iter().map(|morph| &morph.name).collect::<Vec<_>>(), ["smile"]);
    let found =
        [0.125, 0.25, 0.625, 1.0].map(|time| vertices(&model, &model.clip(&model.raw_clips[0]).pose_at(time))[1]);
    assert_near(&found, &[[1.0, 0.0, 0.5], [1.0, 0.0, 1.0], [1.5, 0.0, 1.0], [2.0, 0.0, 1.0]]);
    let moved = model.meshes[0].surfaces[0].morphs[0].iter().find(|delta| delta.vertex == 1).unwrap();
    assert_near(&[Vec3::Z + moved.normal], &[Vec3::new(-1.0, 1.0, 1.0).normalize().into()]);
}

#[test]
fn faces_keep_their_materials_and_vertices_their_colours() {
    let layer = |name: &str, mapping: &str, reference: &str, data: String| {
        let how = format!("MappingInformationType: \"{mapping}\"\nReferenceInformationType: \"{reference}\"\n");
        format!("LayerElement{name}: 0 {{\n{how}{data}}}\n")
    };
    let materials = layer("Material", "ByPolygon", "IndexToDirect", array("Materials", "1,0"));
    let colors = layer("Color", "ByVertice", "Direct", array("Colors", &["1,0.5,0,1"; 4].join(",")));
    let mut file = Fbx::new();
    let node = file.node("flag", 0, "");
    file.square(node, &(materials + &colors));
    for color in ["1,0,0", "0,0,1"] {
        file.add(["Material", color, ""], &properties(&property("DiffuseColor", "Color", color)), Some(node));
    }
    let model = file.load().unwrap();
    let [red, blue] = &model.meshes[0].surfaces[..] else { panic!("{:?}", model.meshes) };
    assert_near(
        &[red, blue].map(|s| model.materials[s.material].color.truncate()),
        &[[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    );
    assert_near(&[blue.positions[1], blue.colors[1].truncate()], &[[1.0, 0.0, 0.0], [1.0, 0.21404, 0.0]]);
}

#[test_with::path(../shared)]
#[test]
fn real_shapes_stay_sparse_and_real_captures_keep_their_rate_and_size() {
    let folder = shared("corpus/fbx");
    let face = load_model(&folder.join("Male_Adult_03_facial.fbx")).unwrap();
    let surfaces = || face.meshes.iter().flat_map(|mesh| &mesh.surfaces);
    let offsets: usize = surfaces().flat_map(|surface| &surface.morphs).map(Vec::len).sum();
    let vertices: usize = surfaces().map(|surface| surface.positions.len()).sum();
    assert!(face.skeleton.morphs().len() == 175 && offsets < 175 * vertices / 10, "{offsets} of {vertices}");
    for name in ["pab/walk.fbx", "pab/jog.fbx"] {
        let model = load_model(&folder.join(name)).unwrap();
        assert_eq!(model.clip(&model.raw_clips[0]).source_rate, 30.0);
        assert!((1.5..3.0).contains(&model.bounds.size().length()), "{name}: {:?}", model.bounds);
    }
}
