//! What each part of a material does to the pixels of a square.

use super::*;
use glam::Quat;
use moonrig_core::rig::Alpha;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const WHITE: [u8; 4] = [255; 4];

/// The colours in the middles of the left and right halves, seen from the front.
fn halves_of(instances: &[RenderInstance]) -> [[u8; 3]; 2] {
    let camera = facing_square();
    let image = shoot(instances, &camera);
    [-0.25, 0.25].map(|x| color_at(&image, &camera, Vec3::new(x, 1.1, 0.0)))
}

fn halves(surface: Surface, material: Material, texels: &[[u8; 4]]) -> [[u8; 3]; 2] {
    halves_of(&[resting(&prop(surface, material, texels), Transform::IDENTITY)])
}

fn textured(map: Texture) -> Material {
    Material { color_texture: Some(map), ..unlit(Vec4::ONE) }
}

#[test]
fn a_texture_shows_its_own_srgb_values_through_its_uv_set_and_transform() {
    let texels = [[200, 100, 30, 255], BLUE];
    let [left, right] = halves(square(), textured(MAP), &texels);
    assert_color(left, [200, 100, 30]);
    assert_color(right, [0, 0, 255]);
    let shifted = Texture { uv_transform: Affine2::from_translation(Vec2::X / 2.0), ..MAP };
    assert_eq!(halves(square(), textured(shifted), &texels), [right, left]);
    assert_eq!(halves(square(), textured(Texture { wrap: [Wrap::Clamp; 2], ..shifted }), &texels), [right, right]);
    let mut two_sets = square();
    two_sets.uvs[1] = two_sets.uvs[0].iter().map(|uv| 1.0 - *uv).collect();
    assert_eq!(halves(two_sets, textured(Texture { uv_set: 1, ..MAP }), &texels), [right, left]);
}

#[test]
fn an_expression_changes_the_material_of_its_own_figure() {
    let mut model = Arc::into_inner(prop(square(), unlit(Vec4::ONE), &[BLUE])).unwrap();
    let morph = moonrig_core::rig::Morph { name: "blush".into(), shared_name: "blush".into(), joint: 0, rest: 0.0 };
    model.skeleton = moonrig_core::rig::Skeleton::new(model.skeleton.joints().to_vec(), vec![morph]);
    let target = unlit(Vec4::new(1.0, 0.0, 0.0, 1.0));
    model.avatar.material_binds.push(moonrig_core::rig::MaterialBind { expression: 0, material: 0, target });
    let model = Arc::new(model);
    let camera = facing_square();
    let [mut blushing, plain] =
        [-0.25, 0.25].map(|x| resting(&model, Transform { scale: Vec3::splat(0.4), ..at(Vec3::new(x, 0.6, 0.0)) }));
    blushing.pose.set_morph(0, 1.0);
    let centre = |instance: &RenderInstance| instance.root.point(model.bounds.min.midpoint(model.bounds.max));
    let centres = [centre(&blushing), centre(&plain)];
    let image = shoot(&[blushing, plain], &camera);
    assert_color(color_at(&image, &camera, centres[0]), [255, 0, 0]);
    assert_color(color_at(&image, &camera, centres[1]), [255; 3]);
}

#[test]
fn fine_stripes_average_in_linear_light() {
    for color in halves(square(), textured(MAP), &[[0, 0, 0, 255], WHITE].repeat(512)) {
        assert_color(color, [188; 3]);
    }
}

#[test]
fn a_texture_past_the_device_limit_is_scaled_down() {
    let half = GPU.device.limits().max_texture_dimension_2d as usize;
    assert_eq!(
        halves(square(), textured(MAP), &[vec![RED; half], vec![BLUE; half]].concat()),
        [[255, 0, 0], [0, 0, 255]]
    );
}

#[test]
fn vertex_colours_multiply_the_base_colour() {
    let surface = Surface { colors: vec![Vec4::new(1.0, 0.5, 0.0, 1.0); 4], ..square() };
    assert_color(halves(surface, unlit(Vec4::new(0.5, 1.0, 1.0, 1.0)), &[])[0], [188, 188, 0]);
}

#[test]
fn alpha_is_ignored_cut_or_blended() {
    let behind = resting(&prop(square(), unlit(Vec4::new(0.0, 0.0, 1.0, 1.0)), &[]), at(Vec3::Z * -0.1));
    let over_blue = |alpha| {
        let model = prop(square(), Material { alpha, ..textured(MAP) }, &[[255, 0, 0, 64], [255, 0, 0, 191]]);
        halves_of(&[resting(&model, Transform::IDENTITY), behind.clone()])
    };
    assert_eq!(over_blue(Alpha::Opaque), [[255, 0, 0]; 2]);
    assert_eq!(over_blue(Alpha::Cutoff(0.5)), [[0, 0, 255], [255, 0, 0]]);
    assert_eq!(over_blue(Alpha::Cutoff(0.8)), [[0, 0, 255]; 2]);
    let [thin, thick] = over_blue(Alpha::Blend);
    assert_color(thin, [137, 0, 225]);
    assert_color(thick, [225, 0, 137]);
}

#[test]
fn blended_surfaces_are_drawn_farthest_first() {
    let glass = |color: Vec3, z| {
        resting(&prop(square(), Material { alpha: Alpha::Blend, ..unlit(color.extend(0.8)) }, &[]), at(Vec3::Z * z))
    };
    let (near, far) = (glass(Vec3::X, 0.1), glass(Vec3::Z, -0.1));
    let [seen, _] = halves_of(&[near.clone(), far.clone()]);
    assert!(seen[0] > seen[2] + 80, "{seen:?}");
    assert_eq!(halves_of(&[far, near])[0], seen);
}

#[test]
fn the_render_queue_goes_before_distance_and_a_blend_can_write_depth() {
    let layer = |color: Vec3, z, alpha, blend_writes_depth, render_queue_offset| {
        let material = Material { alpha, blend_writes_depth, render_queue_offset, ..unlit(color.extend(1.0)) };
        resting(&prop(square(), material, &[]), at(Vec3::Z * z))
    };
    let red = [255, 0, 0];
    let blue = [0, 0, 255];
    let far_blue = layer(Vec3::Z, -0.1, Alpha::Blend, false, -1);
    assert_eq!(halves_of(&[layer(Vec3::X, 0.1, Alpha::Blend, false, -2), far_blue.clone()])[0], blue);
    assert_eq!(halves_of(&[layer(Vec3::X, 0.1, Alpha::Blend, true, 9), far_blue])[0], red);
    // In one plane, a masked surface lies over an opaque one.
    let decal = layer(Vec3::X, 0.0, Alpha::Cutoff(0.5), false, 0);
    assert_eq!(halves_of(&[decal, layer(Vec3::Z, 0.0, Alpha::Opaque, false, 0)])[0], red);
}

#[test]
fn mtoon_materials_take_their_order_from_either_version_of_vrm() {
    use crate::testing::gltf::Gltf;
    use serde_json::json;
    let orders = |file: Gltf, count| -> Vec<(i32, bool)> {
        let materials = file.load().unwrap().materials;
        materials[..count].iter().map(|material| (material.render_queue(), material.blend_writes_depth)).collect()
    };
    let mut file = Gltf::column("", Quat::IDENTITY, 1.0);
    for (mode, writes, offset) in
        [("BLEND", false, -2), ("BLEND", true, 3), ("BLEND", true, 900), ("BLEND", false, 5), ("MASK", true, -2)]
    {
        let toon = json!({"specVersion": "1.0", "transparentWithZWrite": writes, "renderQueueOffsetNumber": offset});
        file.push("materials", json!({"alphaMode": mode, "extensions": {"VRMC_materials_mtoon": toon}}));
    }
    assert_eq!(orders(file, 5), [(2998, false), (2504, true), (2510, true), (3000, false), (2450, false)]);

    let mut file = Gltf::column("", Quat::IDENTITY, 1.0);
    let cases = [
        ("BLEND", "VRM/MToon", 0, 3500),
        ("BLEND", "VRM/MToon", 1, 2550),
        ("BLEND", "VRM/UnlitTransparentZWrite", 0, -1),
        ("OPAQUE", "VRM/MToon", 1, 2001),
        ("BLEND", "VRM_USE_GLTFSHADER", 1, 2000),
    ];
    let properties = cases.map(|(mode, shader, writes, queue)| {
        file.push("materials", json!({"alphaMode": mode}));
        json!({"shader": shader, "renderQueue": queue, "floatProperties": {"_ZWrite": writes}})
    });
    file.json["extensions"] = json!({"VRM": {"materialProperties": properties}});
    assert_eq!(orders(file, 5), [(3500, false), (2550, true), (2501, true), (2001, false), (3000, false)]);
}

#[test]
fn a_normal_map_shades_as_the_normal_that_it_encodes_with_or_without_tangents() {
    let texels = [[210, 128, 225, 255], [128, 45, 225, 255]];
    let encoded =
        texels.map(|texel| (Vec3::new(texel[0].into(), texel[1].into(), texel[2].into()) / 127.5 - 1.0).normalize());
    let bumpy = Material { normal_texture: Some(MAP), ..Default::default() };
    let with_normal = |normal| halves(Surface { normals: vec![normal; 4], ..square() }, Material::default(), &[]);
    let expected = [with_normal(encoded[0])[0], with_normal(encoded[1])[1]];
    assert!(expected.iter().zip(with_normal(Vec3::Z)).all(|(tilted, flat)| tilted[0].abs_diff(flat[0]) > 3));
    for tangents in [Vec::new(), vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4]] {
        let found = halves(Surface { tangents, ..square() }, bumpy.clone(), &texels);
        assert_color(found[0], expected[0]);
        assert_color(found[1], expected[1]);
    }
}

#[test]
fn flat_mirrored_and_back_faces_shade_like_a_plain_front() {
    let plain = halves(square(), Material::default(), &[])[0];
    let turned = Transform { rotation: Quat::from_rotation_y(std::f32::consts::PI), ..Transform::IDENTITY };
    for normals in [vec![Vec3::Z; 4], Vec::new()] {
        let seen = |double_sided, root| {
            let model = prop(
                Surface { normals: normals.clone(), ..square() },
                Material { double_sided, ..Default::default() },
                &[],
            );
            // The first instance is out of sight. It makes the second start a draw of its own when mirrored.
            halves_of(&[resting(&model, at(Vec3::X * 3.0)), resting(&model, root)])[0]
        };
        assert_color(seen(false, Transform::IDENTITY), plain);
        assert_color(seen(false, scaled(Vec3::new(-1.0, 1.0, 1.0))), plain);
        assert_color(seen(true, turned), plain);
        assert_color(seen(false, turned), halves_of(&[])[0]);
    }
}

#[test]
fn occlusion_darkens_emission_adds_and_metal_is_not_black() {
    let plain = halves(square(), Material::default(), &[]);
    let texels = [[0, 0, 0, 255], WHITE];
    let occluded = halves(square(), Material { occlusion_texture: Some(MAP), ..Default::default() }, &texels);
    assert!(occluded[0][0] < plain[0][0] - 20);
    assert_color(occluded[1], plain[1]);
    let glowing =
        halves(square(), Material { emissive: Vec3::X, emissive_texture: Some(MAP), ..Default::default() }, &texels);
    assert_color(glowing[0], plain[0]);
    assert!(glowing[1][0] > glowing[1][2] + 40);
    let metal = Material { metallic: 1.0, roughness: 0.3, metallic_roughness_texture: Some(MAP), ..Default::default() };
    let [paint, steel] = halves(square(), metal, &[[0, 255, 0, 255], WHITE]);
    assert!((100..paint[0] - 10).contains(&steel[0]), "{steel:?} beside {paint:?}");
}

/// Beside each edge, a driver shades pixels that lie outside the triangle, only for their derivatives.
#[test]
fn the_edges_of_triangles_show_the_same_mip_level_as_their_middles() {
    let texels: Vec<[u8; 4]> = (0..64).map(|texel| if texel < 32 { RED } else { BLUE }).collect();
    let uvs = vec![Vec2::new(0.1, 0.5), Vec2::new(0.4, 0.5), Vec2::new(0.4, 0.5), Vec2::new(0.1, 0.5)];
    let surface = Surface { uvs: [uvs, Vec::new()], ..square() };
    let model = prop(surface, textured(Texture { nearest: false, ..MAP }), &texels);
    let camera = facing_square();
    let image = shoot(&[resting(&model, Transform::IDENTITY)], &camera);
    for step in -30..=30 {
        assert_color(color_at(&image, &camera, Vec3::Y + Vec3::new(0.01, 0.01, 0.0) * step as f32), [255, 0, 0]);
    }
}
