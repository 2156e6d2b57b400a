// What every pass shares: projections, the shadow lookup and the target's encoding.

struct MrFrame {
    // From a position relative to the eye, which keeps precision far from the origin.
    to_clip: mat4x4f,
    to_shadow: mat4x4f,
    // Tangents of half the field of view.
    lens: vec2f,
    near: f32,
    // Metres across one texel of the shadow map.
    shadow_texel: f32,
    // How much of the map, about its centre, can hold a shadow.
    shadow_used: vec2f,
    // The picture's size.
    pixels: vec2f,
    // 1, or 0 where the script has removed the floor.
    floor: f32,
}

@group(0) @binding(0) var<uniform> mr_scene: Scene;
@group(0) @binding(1) var<storage> mr_frame: MrFrame;
@group(1) @binding(0) var mr_shadow_map: texture_depth_2d;
@group(1) @binding(1) var mr_shadow_sampler: sampler_comparison;

// Set where the target's format does not encode sRGB itself.
override mr_encode_srgb: bool = false;

// Zero, which the driver can't know. A value from a uniform buffer has it added before anything branches on that value.
// src/render/bindings.rs says why.
fn mr_zero() -> f32 {
    return min(mr_frame.near, 0.0);
}

// Every entry point that reads `scene` calls this first.
fn mr_begin() {
    let zero = mr_zero();
    scene = Scene(
        mr_scene.eye + zero,
        mr_scene.size + zero,
        mr_scene.focus + zero,
        mr_scene.grid + zero,
        mr_scene.forward + zero,
        mr_scene.right + zero,
        mr_scene.up + zero,
        mr_scene.key_direction + zero,
    );
}

fn mr_output(color: vec3f) -> vec3f {
    let light = saturate(color);
    if mr_encode_srgb {
        return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light <= vec3f(0.0031308));
    }
    return light;
}

fn mr_unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(max(dot(direction, direction), 1e-36));
}

// How much key light reaches a point: a box five texels wide, slid smoothly over the map with nine bilinear taps.
fn mr_key_light(from_eye: vec3f, wanted: bool) -> f32 {
    let at = (mr_frame.to_shadow * vec4f(from_eye, 1.0)).xyz;
    let side = f32(textureDimensions(mr_shadow_map).x);
    let texel = (at.xy * vec2f(0.5, -0.5) + 0.5) * side - 0.5;
    let corner = floor(texel);
    let slide = texel - corner;
    let across = abs(at.xy) / mr_frame.shadow_used;
    let edge = 1.0 - max(across.x, across.y);
    // A loop of no turns is skipped even by software rasterisers that run both sides of an `if`.
    let rows = select(0, 3, wanted && edge > 0.0);
    var shadow = 0.0;
    let left = mr_tap(0, slide.x);
    let right = mr_tap(2, slide.x);
    for (var row = 0; row < rows; row++) {
        let down = mr_tap(row, slide.y);
        shadow += down.y * (left.y * mr_shadowed((corner + vec2f(left.x, down.x)) / side, at.z)
            + 2.0 * mr_shadowed((corner + vec2f(1.0, down.x)) / side, at.z)
            + right.y * mr_shadowed((corner + vec2f(right.x, down.x)) / side, at.z));
    }
    // Where a scene outgrows the map, shadows fade out instead of ending in a line.
    return 1.0 - smoothstep(0.0, 25.0, shadow) * saturate(edge * 32.0);
}

// Offset and weight of one tap along an axis whose six texels weigh 1 - slide, 1, 1, 1, 1 and slide.
fn mr_tap(index: i32, slide: f32) -> vec2f {
    let first = select(1.0, 1.0 - slide, index == 0);
    let second = select(1.0, slide, index == 2);
    return vec2f(f32(2 * index) - 1.5 + second / (first + second), first + second);
}

fn mr_shadowed(uv: vec2f, depth: f32) -> f32 {
    return 1.0 - textureSampleCompareLevel(mr_shadow_map, mr_shadow_sampler, uv, min(depth, 1.0));
}
