// The passes that draw models: they gather a `Surface` for `shade_surface`, and fill the shadow map.

// Each pipeline is specialised to its material, which then pays only for what it uses.
override mr_color_map: bool = false;
override mr_metallic_roughness_map: bool = false;
override mr_normal_map: bool = false;
override mr_occlusion_map: bool = false;
override mr_emissive_map: bool = false;
override mr_normals: bool = false;
override mr_tangents: bool = false;
override mr_cutout: bool = false;
override mr_blend: bool = false;

// The rows of a texture's transform. `u.w` picks the set of coordinates.
struct MrMapping {
    u: vec4f,
    v: vec4f,
}

struct MrMaterial {
    color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    mappings: array<MrMapping, 11>,
    unlit: f32,
    toon: MrToon,
}

@group(3) @binding(0) var<uniform> mr_material: MrMaterial;
@group(3) @binding(1) var mr_color: texture_2d<f32>;
@group(3) @binding(2) var mr_color_sampler: sampler;
@group(3) @binding(3) var mr_metallic_roughness: texture_2d<f32>;
@group(3) @binding(4) var mr_metallic_roughness_sampler: sampler;
@group(3) @binding(5) var mr_normal: texture_2d<f32>;
@group(3) @binding(6) var mr_normal_sampler: sampler;
@group(3) @binding(7) var mr_occlusion: texture_2d<f32>;
@group(3) @binding(8) var mr_occlusion_sampler: sampler;
@group(3) @binding(9) var mr_emissive: texture_2d<f32>;
@group(3) @binding(10) var mr_emissive_sampler: sampler;

struct MrFragment {
    @builtin(position) clip: vec4f,
    @location(0) from_eye: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
}

struct MrCaster {
    @builtin(position) clip: vec4f,
    @location(0) uvs: vec4f,
    @location(1) color: vec4f,
}

@vertex
fn mr_mesh_vertex(vertex: MrVertex, instance: MrInstance) -> MrFragment {
    mr_begin();
    let deformed = mr_deform(vertex, instance);
    let from_eye = deformed.position - scene.eye;
    let clip = mr_frame.to_clip * vec4f(from_eye, 1.0);
    return MrFragment(clip, from_eye, deformed.normal, deformed.tangent, vertex.uvs, vertex.color);
}

@vertex
fn mr_shadow_vertex(vertex: MrVertex, instance: MrInstance) -> MrCaster {
    mr_begin();
    let from_eye = mr_deform(vertex, instance).position - scene.eye;
    return MrCaster(mr_frame.to_shadow * vec4f(from_eye, 1.0), vertex.uvs, vertex.color);
}

@fragment
fn mr_shadow_fragment(in: MrCaster) {
    if mr_base_color(in.uvs, in.color).a < mr_material.cutoff + mr_zero() {
        discard;
    }
}

@fragment
fn mr_mesh_fragment(in: MrFragment, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    mr_begin();
    let surface = mr_surface(in, select(-1.0, 1.0, front));
    let shaded: vec4f = shade_surface(surface);
    if mr_cutout && shaded.a < mr_material.cutoff + mr_zero() {
        discard;
    }
    return vec4f(mr_output(shaded.rgb), select(1.0, saturate(shaded.a), mr_blend));
}

// `side` is -1 on the back of a triangle.
fn mr_surface(in: MrFragment, side: f32) -> Surface {
    var surface: Surface;
    surface.position = scene.eye + in.from_eye;
    surface.view = -normalize(in.from_eye);
    surface.uv = in.uvs.xy;
    surface.color = mr_base_color(in.uvs, in.color);
    surface.metallic = mr_material.metallic + mr_zero();
    surface.roughness = mr_material.roughness + mr_zero();
    surface.occlusion = 1.0;
    surface.emissive = mr_material.emissive + mr_zero();
    surface.unlit = mr_material.unlit != mr_zero();
    if mr_metallic_roughness_map {
        let texel = textureSample(mr_metallic_roughness, mr_metallic_roughness_sampler, mr_uv(in.uvs, 1));
        surface.metallic *= texel.b;
        surface.roughness *= texel.g;
    }
    if mr_occlusion_map {
        let texel = textureSample(mr_occlusion, mr_occlusion_sampler, mr_uv(in.uvs, 3));
        surface.occlusion = mix(1.0, texel.r, mr_material.occlusion_strength);
    }
    if mr_emissive_map {
        surface.emissive *= textureSample(mr_emissive, mr_emissive_sampler, mr_uv(in.uvs, 4)).rgb;
    }

    var normal = mr_unit(in.normal);
    if !mr_normals {
        normal = side * mr_unit(cross(dpdy(in.from_eye), dpdx(in.from_eye)));
    }
    surface.normal = side * normal;
    // Lifting the lookup off the surface by the filter's radius keeps a surface from shadowing itself.
    let facing = dot(surface.normal, scene.key_direction);
    let lift = mr_frame.shadow_texel * (1.0 + 2.5 * sqrt(saturate(1.0 - facing * facing)));
    surface.key_light = mr_key_light(in.from_eye + surface.normal * lift, facing > 0.0) * saturate(facing * 8.0);
    if mr_normal_map {
        surface.normal = side * mr_bumped(in, normal);
    }
    surface.toon = mr_toon;
    if mr_toon {
        surface.toon_color = mr_toon_shading(in.uvs, surface.normal) + mr_toon_glow(in.uvs, surface.normal, surface.view);
    }
    return surface;
}

fn mr_uv(uvs: vec4f, slot: i32) -> vec2f {
    let mapping = mr_material.mappings[slot];
    let uv = vec3f(select(uvs.xy, uvs.zw, mapping.u.w != 0.0), 1.0);
    return vec2f(dot(mapping.u.xyz, uv), dot(mapping.v.xyz, uv));
}

fn mr_base_color(uvs: vec4f, tint: vec4f) -> vec4f {
    // At a silhouette, multisampling extrapolates vertex colours beyond their triangle.
    var color = mr_material.color * saturate(tint);
    if mr_color_map {
        color *= textureSample(mr_color, mr_color_sampler, mr_uv(uvs, 0));
    }
    return color;
}

fn mr_bumped(in: MrFragment, normal: vec3f) -> vec3f {
    let uv = mr_uv(in.uvs, 2);
    var tangent = in.tangent.xyz;
    var handedness = in.tangent.w;
    if !mr_tangents {
        // Solve for how the surface runs along u and v. In glTF v runs down the image, and green points up it.
        let across = dpdx(uv);
        let down = dpdy(uv);
        let winding = sign(across.x * down.y - across.y * down.x);
        tangent = (dpdx(in.from_eye) * down.y - dpdy(in.from_eye) * across.y) * winding;
        let along_v = (dpdy(in.from_eye) * across.x - dpdx(in.from_eye) * down.x) * winding;
        handedness = -dot(cross(normal, mr_unit(tangent)), along_v);
    }
    tangent = mr_unit(tangent - normal * dot(normal, tangent));
    let bitangent = cross(normal, tangent) * sign(handedness);
    let bump = textureSample(mr_normal, mr_normal_sampler, uv).xyz * 2.0 - 1.0;
    return mr_unit((tangent * bump.x + bitangent * bump.y) * mr_material.normal_scale + normal * bump.z);
}
