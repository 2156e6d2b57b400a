// The passes that show more than the model: ghosts, skin weights and debug lines. They ignore `shade_surface`.

struct MrStyle {
    // A ghost's colour and opacity.
    @location(11) tint: vec4f,
    // In `mr_weights`, a number for each bone: 1 where it belongs to the joint whose weights are shown.
    @location(12) first_heat: u32,
}

struct MrStyled {
    // A ghost's two passes must agree on depth.
    @builtin(position) @invariant clip: vec4f,
    @location(0) from_eye: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
    @location(4) style: vec4f,
}

// How much deeper a ghost lies, as a fraction of the largest character's size: about 5 mm for a person.
const mr_ghost_setback = 0.002;

// A ghost covers the pixels that it would if it were solid, but lies a little deeper, so a solid twin hides all of it.
@vertex
fn mr_ghost_vertex(vertex: MrVertex, instance: MrInstance, style: MrStyle) -> MrStyled {
    mr_begin();
    let deformed = mr_deform(vertex, instance);
    let from_eye = deformed.position - scene.eye;
    var clip = mr_frame.to_clip * vec4f(from_eye, 1.0);
    clip.z *= 1.0 - mr_ghost_setback * scene.size / max(distance(scene.eye, scene.focus), 0.1 * scene.size);
    return MrStyled(clip, from_eye, deformed.normal, vertex.uvs, vertex.color, style.tint);
}

@fragment
fn mr_ghost_fragment(in: MrStyled) -> @location(0) vec4f {
    let facing = mr_facing(in);
    let rim = (1.0 - facing) * (1.0 - facing);
    let color = mix(in.style.rgb * (0.45 + 0.55 * facing), in.style.rgb * 0.7 + 0.3, rim);
    return vec4f(mr_output(color), saturate(in.style.a * (0.8 + 1.4 * rim)));
}

// An outline's width, as a fraction of the picture's height.
const mr_outline_width = 0.003;
// How far behind its shape an outline lies, as a fraction of the largest character's size.
const mr_outline_setback = 0.04;

// An outline is the mesh swollen on the screen and set back, so that the ghost's depth hides all of it but the rim.
@vertex
fn mr_outline_vertex(vertex: MrVertex, instance: MrInstance, style: MrStyle) -> MrStyled {
    mr_begin();
    let deformed = mr_deform(vertex, instance);
    let from_eye = deformed.position - scene.eye;
    let across = 2.0 * mr_outline_width * mr_frame.lens.y * length(from_eye);
    let outward = deformed.normal / max(length(deformed.normal), 1e-12);
    var clip = mr_frame.to_clip * vec4f(from_eye + outward * across, 1.0);
    clip.z *= length(from_eye) / (length(from_eye) + mr_outline_setback * scene.size);
    return MrStyled(clip, from_eye, deformed.normal, vertex.uvs, vertex.color, style.tint);
}

@fragment
fn mr_outline_fragment(in: MrStyled) -> @location(0) vec4f {
    return vec4f(mr_output(in.style.rgb), 1.0);
}

@vertex
fn mr_heat_vertex(vertex: MrVertex, instance: MrInstance, style: MrStyle) -> MrStyled {
    mr_begin();
    let deformed = mr_deform(vertex, instance);
    let from_eye = deformed.position - scene.eye;
    let skinned = instance.skinning != mr_skinning_none;
    var heat = select(mr_weights[style.first_heat], 0.0, skinned);
    for (var index = vertex.spans.x; index < select(0u, vertex.spans.y, skinned); index++) {
        heat += mr_influences[index].weight * mr_weights[style.first_heat + mr_influences[index].bone];
    }
    let clip = mr_frame.to_clip * vec4f(from_eye, 1.0);
    return MrStyled(clip, from_eye, deformed.normal, vertex.uvs, vertex.color, vec4f(heat));
}

// Grey with no weight, then blue, green, yellow and, at 1, red.
@fragment
fn mr_heat_fragment(in: MrStyled) -> @location(0) vec4f {
    let heat = saturate(in.style.x);
    let ramp = saturate(vec3f(4.0 * heat - 2.0, min(4.0 * heat, 4.0 - 4.0 * heat), 2.0 - 4.0 * heat));
    let color = mix(vec3f(0.07), ramp * ramp, saturate(heat * 100.0));
    return vec4f(mr_output(color * (0.3 + 0.7 * mr_facing(in))), 1.0);
}

// How squarely a surface faces the eye, from 0 to 1. What its material cuts out is discarded.
fn mr_facing(in: MrStyled) -> f32 {
    let flat = cross(dpdy(in.from_eye), dpdx(in.from_eye));
    if mr_cutout && mr_base_color(in.uvs, in.color).a < mr_material.cutoff + mr_zero() {
        discard;
    }
    let normal = select(flat, in.normal, dot(in.normal, in.normal) > 0.0);
    return saturate(abs(dot(mr_unit(normal), mr_unit(in.from_eye))));
}

struct MrDebugLine {
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) color: vec4f,
    @location(3) width: f32,
}

struct MrStroke {
    @builtin(position) clip: vec4f,
    @location(0) color: vec4f,
    // Pixels: along the line from its start and across it, then its length and half its width.
    @location(1) shape: vec4f,
}

// A rectangle on the screen around the part of the line that is in view.
@vertex
fn mr_debug_line_vertex(segment: MrDebugLine, @builtin(vertex_index) corner: u32) -> MrStroke {
    mr_begin();
    var a = mr_frame.to_clip * vec4f(segment.start - scene.eye, 1.0);
    var b = mr_frame.to_clip * vec4f(segment.end - scene.eye, 1.0);
    // The near plane, then four sides that lie well beyond the picture's.
    var planes = array(
        vec4f(0.0, 0.0, -1.0, 1.0),
        vec4f(1.0, 0.0, 0.0, 2.0),
        vec4f(-1.0, 0.0, 0.0, 2.0),
        vec4f(0.0, 1.0, 0.0, 2.0),
        vec4f(0.0, -1.0, 0.0, 2.0),
    );
    for (var index = 0; index < 5; index++) {
        let inside = vec2f(dot(a, planes[index]), dot(b, planes[index]));
        if all(inside < vec2f(0.0)) {
            return MrStroke(vec4f(0.0, 0.0, 0.0, 1.0), vec4f(), vec4f());
        } else if inside.x < 0.0 {
            a = mix(b, a, inside.y / (inside.y - inside.x));
        } else if inside.y < 0.0 {
            b = mix(a, b, inside.x / (inside.x - inside.y));
        }
    }
    let half = 0.5 * mr_frame.pixels;
    let start = a.xy / a.w * half;
    let span = b.xy / b.w * half - start;
    let extent = length(span);
    let along = select(vec2f(1.0, 0.0), span / extent, extent > 1e-3);
    let reach = 0.5 * segment.width + 1.0;
    let local = select(vec2f(-reach), vec2f(extent + reach, reach), (vec2u(corner) & vec2u(1u, 2u)) != vec2u());
    let pixel = start + along * local.x + vec2f(-along.y, along.x) * local.y;
    return MrStroke(vec4f(pixel / half, 1.0, 1.0), segment.color, vec4f(local, extent, 0.5 * segment.width));
}

@fragment
fn mr_debug_line_fragment(in: MrStroke) -> @location(0) vec4f {
    let away = length(vec2f(in.shape.x - clamp(in.shape.x, 0.0, in.shape.z), in.shape.y));
    return vec4f(mr_output(in.color.rgb), in.color.a * saturate(in.shape.w + 0.5 - away));
}
