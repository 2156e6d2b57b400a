//! `mr_deform`, the function that both passes draw with, run by compute on the buffers that they draw from.

use super::*;
use crate::render::batch::Batch;
use crate::render::bindings::{self, GrowableBuffer, Layouts};
use crate::render::models::Models;
use crate::render::shaders::PLAIN;
use crate::shader::{CONTRACT, DEFORM, FRAME};
use glam::{Affine3A, Quat};
use moonrig_core::rig::{Influence, Morph, MorphDelta, Skin, Skinning};
use wgpu::BufferUsages as Usage;

const HARNESS: &str = "
@group(1) @binding(0) var<storage> words: array<u32>;
@group(1) @binding(1) var<storage> instance: vec4u;
@group(1) @binding(2) var<storage, read_write> results: array<MrDeformed>;
fn read(at: u32) -> vec4u { return vec4u(words[at], words[at + 1], words[at + 2], words[at + 3]); }
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&results) { return; }
    let at = id.x * 23;
    var vertex: MrVertex;
    vertex.position = bitcast<vec4f>(read(at)).xyz;
    vertex.normal = bitcast<vec4f>(read(at + 3)).xyz;
    vertex.spans = read(at + 18);
    vertex.dual_quaternion_share = bitcast<f32>(words[at + 22]);
    results[id.x] = mr_deform(vertex, MrInstance(instance.x, instance.y, instance.z, instance.w));
}";
const VERTEX_BYTES: u64 = 23 * 4;

static PIPELINE: LazyLock<wgpu::ComputePipeline> = LazyLock::new(|| {
    let source = wgpu::ShaderSource::Wgsl([CONTRACT, FRAME, DEFORM, PLAIN, HARNESS].concat().into());
    let module = &GPU.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let (label, layout, entry_point, compilation_options, cache) = Default::default();
    GPU.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout,
        module,
        entry_point,
        compilation_options,
        cache,
    })
});

/// Position and normal of each vertex of each surface of `instance`. It is drawn second, so that its offsets are not 0.
fn deformed(instance: &RenderInstance) -> Vec<Vec<(Vec3, Vec3)>> {
    let model = Models::new(&GPU).get(&GPU, &Layouts::new(&GPU), &instance.model).unwrap();
    let first = resting(&instance.model, at(Vec3::X));
    let instances = [&first, instance];
    let camera = Camera::framing(&instances.map(RenderInstance::clone), 1.0);
    let batch = Batch::new([(&*model, &instances[..])], &crate::render::view::View::new(&camera, [64; 2]));
    let bones = GrowableBuffer::holding(&GPU, "bones", Usage::STORAGE, &batch.bones).unwrap();
    let weights = GrowableBuffer::holding(&GPU, "weights", Usage::STORAGE, &batch.weights).unwrap();
    let entries = [(2, &bones), (3, &weights)]
        .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
    let layout = &PIPELINE.get_bind_group_layout(0);
    let frame = GPU.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
    let group = |index, buffers: &[&wgpu::Buffer]| {
        bindings::group(
            &GPU,
            &PIPELINE.get_bind_group_layout(index),
            buffers.iter().map(|buffer| buffer.as_entire_binding()),
        )
    };
    let run = |(draw, (_, surface)): (&crate::render::batch::Draw, (&Part, &Surface))| {
        let count = surface.positions.len() as u64;
        let words = bindings::allocate(&GPU, "words", count * VERTEX_BYTES, Usage::STORAGE | Usage::COPY_DST);
        let instance = GrowableBuffer::holding(
            &GPU,
            "instance",
            Usage::STORAGE,
            &[batch.draw_instances[draw.draw_instances.end as usize - 1]],
        )
        .unwrap();
        let results = bindings::allocate(&GPU, "results", count * 48, Usage::STORAGE | Usage::COPY_SRC);
        let copy = bindings::allocate(&GPU, "copy", count * 48, Usage::MAP_READ | Usage::COPY_DST);
        let mut encoder = GPU.device.create_command_encoder(&Default::default());
        let start = draw.piece.span.first_vertex as u64 * VERTEX_BYTES;
        encoder.copy_buffer_to_buffer(&model.geometry.vertices, start, &words, 0, words.size());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&PIPELINE);
        pass.set_bind_group(0, &frame, &[]);
        pass.set_bind_group(1, &group(1, &[&words, &instance, &results]), &[]);
        pass.set_bind_group(2, &group(2, &[&model.geometry.influences, &model.geometry.deltas]), &[]);
        pass.dispatch_workgroups(count.div_ceil(64) as u32, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&results, 0, &copy, 0, copy.size());
        GPU.queue.submit([encoder.finish()]);
        let vector = |bytes: &[u8]| bytemuck::pod_read_unaligned::<Vec3>(&bytes[..12]);
        GPU.read(&copy).unwrap().chunks(48).map(|bytes| (vector(bytes), vector(&bytes[16..]))).collect()
    };
    batch.shadows.iter().zip(surfaces(&instance.model)).map(run).collect()
}

fn surfaces(model: &Model) -> impl Iterator<Item = (&Part, &Surface)> {
    model.parts.iter().flat_map(|part| model.meshes[part.mesh].surfaces.iter().map(move |surface| (part, surface)))
}

/// Compares the device's vertices with the CPU's, under every kind of skinning.
#[track_caller]
fn assert_matches_reference(instance: &RenderInstance) {
    let RenderInstance { name, model, pose, joints, .. } = instance;
    let tolerance = 1e-5 * model.posed_bounds(pose, joints).size().length();
    for skinning in [Skinning::AsAuthored, Skinning::Rigid, Skinning::Linear, Skinning::DualQuaternion] {
        let found = deformed(&skinned(instance, skinning));
        assert_eq!(found.len(), surfaces(model).count());
        for (found, (part, surface)) in found.iter().zip(surfaces(model)) {
            for ((found, _), expected) in found.iter().zip(surface.posed_by(skinning, part, &model.skins, pose, joints))
            {
                assert!(found.distance(expected) < tolerance, "{name}, {skinning:?}: {found} is not {expected}");
            }
        }
    }
}

fn skinned(instance: &RenderInstance, skinning: Skinning) -> RenderInstance {
    RenderInstance { look: Look { skinning, ..Look::default() }, ..instance.clone() }
}

fn askew() -> Transform {
    Transform {
        translation: Vec3::new(0.3, 0.2, -1.0),
        rotation: Quat::from_rotation_y(1.0),
        scale: Vec3::new(-1.0, 3.0, 0.5),
    }
}

#[test]
fn the_hero_matches_the_reference_with_morphs() {
    let mut pose = playing(&HERO, "run", 0.2).pose;
    for (name, weight) in [("jawOpen", 0.7), ("smile", 1.0), ("blink", -0.3)] {
        for morph in HERO.morphs(name).unwrap() {
            pose.set_morph(morph, weight);
        }
    }
    assert_matches_reference(&RenderInstance::new("hero".into(), HERO.clone(), askew(), pose));
}

#[test]
fn nine_weights_hundreds_of_sparse_morphs_and_a_rigid_part_match_the_reference() {
    const BONES: usize = 9;
    const MORPHS: usize = 300;
    let mut random = fastrand::Rng::with_seed(7);
    let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
    let mut surface = square();
    surface.influences_per_vertex = BONES;
    surface.dual_quaternion_weights = vec![0.0, 0.3, 0.8, 1.0];
    surface.influences = (0..4 * BONES)
        .map(|i| Influence { bone: (i * 2 % BONES) as u32, weight: (i % BONES + 1) as f32 / 45.0 })
        .collect();
    surface.morphs = (0..MORPHS)
        .map(|i| vec![MorphDelta { vertex: i as u32 % 3, position: vector(), normal: Vec3::ZERO }])
        .collect();
    let morph = |index: usize| Morph { name: index.to_string(), shared_name: String::new(), joint: 0, rest: 0.0 };
    let skeleton = Skeleton::new((0..BONES).map(joint).collect(), (0..2 * MORPHS).map(morph).collect());
    let mut model = Model::new(skeleton, Vec::new());
    model.parts.push(Part { mesh: 0, joint: 0, skin: Some(0), first_morph: 0 });
    model.parts.push(Part { mesh: 0, joint: 4, skin: None, first_morph: MORPHS });
    model
        .skins
        .push(Skin { bones: (0..BONES).rev().map(|joint| (joint, Affine3A::from_translation(vector()))).collect() });
    model.meshes.push(Mesh { surfaces: vec![surface], ..Mesh::default() });
    model.materials.push(Material::default());
    let mut pose = model.skeleton.rest_pose().clone();
    for joint in 0..BONES {
        pose.set_joint(
            joint,
            Transform { translation: vector(), rotation: Quat::from_scaled_axis(vector()), scale: vector() + 1.0 },
        );
    }
    for morph in 0..2 * MORPHS {
        pose.set_morph(morph, vector().x);
    }
    assert_matches_reference(&RenderInstance::new("made up".into(), Arc::new(model.measured()), askew(), pose));
}

#[test_with::path(../shared)]
#[test]
fn real_files_match_the_reference() {
    let folder = crate::testing::shared("corpus");
    let khronos =
        ["Fox", "CesiumMan", "CesiumMilkTruck", "MorphStressTest"].map(|name| format!("gltf/khronos/{name}.glb"));
    let ufbx = ["maya_dq_weights", "maya_blend_inbetween"].map(|name| format!("fbx/ufbx/{name}_7500_binary.fbx"));
    for file in khronos.iter().chain(&ufbx).map(String::as_str).chain(["gltf/Knight.glb", "gltf/RobotExpressive.glb"]) {
        let model = load(&folder.join(file));
        let pose = model.clip(model.raw_clips.last().unwrap()).pose_at(0.4);
        assert_matches_reference(&RenderInstance::new(file.into(), model, Transform::IDENTITY, pose));
    }
}

#[test]
fn normals_stay_square_and_outward_under_uneven_and_mirroring_scale() {
    let mut surface = square();
    let tilt = Quat::from_scaled_axis(Vec3::new(0.6, 0.5, 0.0));
    for vector in surface.positions.iter_mut().chain(&mut surface.normals) {
        *vector = tilt * *vector;
    }
    let found = deformed(&resting(&prop(surface, Material::default(), &[]), askew())).remove(0);
    // The mirror reverses the winding.
    let outward = (found[2].0 - found[0].0).cross(found[1].0 - found[0].0).normalize();
    assert!(found[0].1.distance(outward) < 1e-4, "{} is not {outward}", found[0].1);
}

#[test]
fn dual_quaternions_turn_normals_with_their_surface() {
    let mut surface = square();
    surface.influences_per_vertex = 2;
    surface.influences = [Influence { bone: 0, weight: 0.7 }, Influence { bone: 1, weight: 0.3 }].repeat(4);
    let mut model = Arc::into_inner(prop(surface, Material::default(), &[])).unwrap();
    model.skeleton = Skeleton::new(vec![joint(0), joint(1)], Vec::new());
    model.skins.push(Skin { bones: vec![(0, Affine3A::IDENTITY), (1, Affine3A::IDENTITY)] });
    model.parts[0].skin = Some(0);
    let mut pose = model.skeleton.rest_pose().clone();
    pose.set_rotation(0, Quat::from_rotation_z(0.5));
    pose.set_rotation(1, Quat::from_scaled_axis(Vec3::new(1.5, 1.8, 0.3)));
    let instance = RenderInstance::new("twisted".into(), Arc::new(model), scaled(Vec3::splat(0.01)), pose);
    let found = deformed(&skinned(&instance, Skinning::DualQuaternion)).remove(0);
    let area = (found[1].0 - found[0].0).cross(found[2].0 - found[0].0);
    assert!(found[0].1.distance(area * 1e4) < 1e-3, "{} is not {area}", found[0].1);
}
