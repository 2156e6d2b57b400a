// VRM's MToon: a lit colour and a shade colour with an edge between them, a rim, and an outline.

override mr_toon: bool = false;
override mr_shade_map: bool = false;
override mr_glow_map: bool = false;
override mr_matcap_map: bool = false;
override mr_rim_map: bool = false;
override mr_ink_map: bool = false;
override mr_shift_map: bool = false;

// The core's `Toon`, with each number packed behind a colour.
struct MrToon {
    lit: vec3f,
    shift: f32,
    shade: vec3f,
    shift_scale: f32,
    emission: vec3f,
    toony: f32,
    matcap: vec3f,
    rim_power: f32,
    rim: vec3f,
    rim_lift: f32,
    ink: vec3f,
    ink_lighting: f32,
    // In metres, and as a fraction of the picture's height.
    ink_widths: vec2f,
}

@group(3) @binding(11) var mr_shade: texture_2d<f32>;
@group(3) @binding(12) var mr_shade_sampler: sampler;
@group(3) @binding(13) var mr_glow: texture_2d<f32>;
@group(3) @binding(14) var mr_glow_sampler: sampler;
@group(3) @binding(15) var mr_matcap: texture_2d<f32>;
@group(3) @binding(16) var mr_matcap_sampler: sampler;
@group(3) @binding(17) var mr_rim: texture_2d<f32>;
@group(3) @binding(18) var mr_rim_sampler: sampler;
@group(3) @binding(19) var mr_ink: texture_2d<f32>;
@group(3) @binding(20) var mr_ink_sampler: sampler;
@group(3) @binding(21) var mr_shift: texture_2d<f32>;
@group(3) @binding(22) var mr_shift_sampler: sampler;

// The share of the light that comes from all round. With the key's, it shows the lit colour as it was painted.
const mr_toon_ambient = 0.15;

// Nothing casts a shadow on it, since a fringe's would stripe the face.
fn mr_toon_shading(uvs: vec4f, normal: vec3f) -> vec3f {
    let toon = mr_material.toon;
    var lit = toon.lit;
    var shade = toon.shade;
    var facing = dot(normal, scene.key_direction) + toon.shift;
    if mr_color_map {
        lit *= textureSample(mr_color, mr_color_sampler, mr_uv(uvs, 0)).rgb;
    }
    if mr_shade_map {
        shade *= textureSample(mr_shade, mr_shade_sampler, mr_uv(uvs, 5)).rgb;
    }
    if mr_shift_map {
        facing += textureSample(mr_shift, mr_shift_sampler, mr_uv(uvs, 10)).r * toon.shift_scale;
    }
    let light = saturate(0.5 + 0.5 * facing / max(1.0 - toon.toony, 1e-3));
    return mix(shade, lit, mix(light, 1.0, mr_toon_ambient));
}

// The rim, the matcap and the emission, which are added to the shading.
fn mr_toon_glow(uvs: vec4f, normal: vec3f, view: vec3f) -> vec3f {
    let toon = mr_material.toon;
    var rim = toon.rim * pow(max(saturate(1.0 - dot(normal, view) + toon.rim_lift), 1e-6), toon.rim_power);
    var emission = toon.emission;
    if mr_matcap_map {
        let across = mr_unit(vec3f(view.z, 0.0, -view.x));
        let uv = vec2f(dot(across, normal), -dot(cross(view, across), normal)) * 0.495 + 0.5;
        rim += toon.matcap * textureSample(mr_matcap, mr_matcap_sampler, uv).rgb;
    }
    if mr_rim_map {
        rim *= textureSample(mr_rim, mr_rim_sampler, mr_uv(uvs, 8)).rgb;
    }
    if mr_glow_map {
        emission *= textureSample(mr_glow, mr_glow_sampler, mr_uv(uvs, 6)).rgb;
    }
    return rim + emission;
}

// The outline is the back of the mesh, swollen along its normals.
@vertex
fn mr_ink_vertex(vertex: MrVertex, instance: MrInstance) -> MrFragment {
    mr_begin();
    let deformed = mr_deform(vertex, instance);
    let depth = dot(deformed.position - scene.eye, scene.forward);
    // A width on the screen shrinks with a distant model, which it would otherwise swamp.
    let picture_height = 2.0 * mr_frame.lens.y * clamp(depth, 0.0, scene.size);
    var width = dot(mr_material.toon.ink_widths, vec2f(1.0, picture_height));
    if mr_ink_map {
        width *= textureSampleLevel(mr_ink, mr_ink_sampler, mr_uv(vertex.uvs, 9), 0.0).g;
    }
    let from_eye = deformed.position + deformed.normal * width - scene.eye;
    var clip = mr_frame.to_clip * vec4f(from_eye, 1.0);
    // Where it has no width, it must still lose to a double-sided surface.
    clip.z *= 0.9999;
    return MrFragment(clip, from_eye, deformed.normal, deformed.tangent, vertex.uvs, vertex.color);
}

@fragment
fn mr_ink_fragment(in: MrFragment) -> @location(0) vec4f {
    mr_begin();
    let alpha = mr_base_color(in.uvs, in.color).a;
    let tint = mix(vec3f(1.0), mr_toon_shading(in.uvs, mr_unit(in.normal)), mr_material.toon.ink_lighting);
    if mr_cutout && alpha < mr_material.cutoff + mr_zero() {
        discard;
    }
    return vec4f(mr_output(mr_material.toon.ink * tint), select(1.0, saturate(alpha), mr_blend));
}
