//! Primitives that each draw a part of one vertex buffer, as VRM 0.x's do.

use super::*;

#[test]
fn each_primitive_holds_only_its_own_vertices_and_morph_offsets() {
    let (count, primitives) = (30_000u32, 1000);
    let mut file = Gltf::triangle();
    let along = |axis: Vec3| (0..count).flat_map(|vertex| (axis * vertex as f32).to_array()).collect::<Vec<_>>();
    let (positions, dense) = (file.floats("VEC3", &along(Vec3::X)), file.floats("VEC3", &along(Vec3::Y)));
    // One sparse morph has fewer elements than a primitive has vertices, and the other more.
    let sparse = [7usize, 7000].map(|step| {
        let places: Vec<u32> = (0..count).step_by(step).collect();
        let indices = json!({"bufferView": file.view(bytemuck::cast_slice(&places)), "componentType": 5125});
        let offsets: Vec<Vec3> = places.iter().map(|&place| Vec3::Z * place as f32).collect();
        let values = json!({"bufferView": file.view(bytemuck::cast_slice(&offsets))});
        let sparse = json!({"count": places.len(), "indices": indices, "values": values});
        file.push("accessors", json!({"type": "VEC3", "componentType": 5126, "count": count, "sparse": sparse}))
    });
    let targets = json!([dense, sparse[0], sparse[1]].map(|accessor| json!({"POSITION": accessor})));
    let drawn = |primitive: u32| (primitive..count).step_by(primitives).rev().collect::<Vec<u32>>();
    file.json["meshes"][0]["primitives"] = (0..primitives as u32)
        .map(|primitive| {
            let indices = file.accessor("SCALAR", 5125, 30, bytemuck::cast_slice(&drawn(primitive)));
            // Some exporters give each primitive an accessor of its own to the same bytes.
            let own = file.push("accessors", file.json["accessors"][positions].clone());
            json!({"attributes": {"POSITION": own}, "indices": indices, "targets": targets})
        })
        .collect();
    let model = file.load().unwrap();
    let mut pose = model.skeleton.rest_pose().clone();
    (0..3).for_each(|morph| pose.set_morph(morph, 1.0));
    assert_eq!(vertices(&model, &pose).len(), count as usize);
    for (surface, primitive) in model.meshes[0].surfaces.iter().zip(0..) {
        let posed = surface.posed(&model.parts[0], &[], &pose, &[Affine3A::IDENTITY]);
        for (&index, vertex) in surface.indices.iter().zip(drawn(primitive)) {
            let sparse_morphs = f32::from(vertex % 7 == 0) + f32::from(vertex % 7000 == 0);
            assert_eq!(posed[index as usize], Vec3::new(1.0, 1.0, sparse_morphs) * vertex as f32);
        }
    }
}
