// How a model is lit. Copy this file to `shaders/` beside your script, and every save is live.
// It must define `shade_surface`. docs/iterating/rendering.md lists the fields of `Surface` and `scene`.

const KEY = vec3f(1.0, 0.95, 0.88) * 1.1;
const FILL = vec3f(0.85, 0.92, 1.0) * 0.24;
const RIM = vec3f(0.9, 0.95, 1.0) * 0.8;
const ABOVE = vec3f(0.42, 0.45, 0.51);
const BELOW = vec3f(0.2, 0.185, 0.175);

// Returns linear colour from 0 to 1, and alpha.
fn shade_surface(surface: Surface) -> vec4f {
    if surface.unlit {
        return surface.color;
    }
    if surface.toon {
        return vec4f(surface.toon_color, surface.color.a);
    }
    // The key stays put, so that shadows do. Fill and rim turn with the camera, so that every side reads.
    let fill = normalize(0.8 * scene.right - 0.6 * scene.forward + vec3f(0.0, 0.1, 0.0));
    let rim = normalize(0.6 * scene.right + 0.8 * scene.forward + vec3f(0.0, 0.55, 0.0));
    let light = KEY * surface.key_light * direct(surface, scene.key_direction)
        + (FILL * direct(surface, fill) + RIM * direct(surface, rim) + ambient(surface)) * surface.occlusion;
    return vec4f(tone_map(light + surface.emissive), surface.color.a);
}

// Lambert diffuse and GGX specular, for a light that makes a white wall facing it 1.
fn direct(surface: Surface, light: vec3f) -> vec3f {
    let halfway = normalize(light + surface.view);
    let n_l = saturate(dot(surface.normal, light));
    let n_v = saturate(dot(surface.normal, surface.view));
    let n_h = saturate(dot(surface.normal, halfway));
    // Studio lights have a size, so even a mirror shows a broad highlight.
    let width = max(surface.roughness * surface.roughness, 0.03);
    let lobe = width / (n_h * n_h * (width * width - 1.0) + 1.0);
    let visibility = 0.5 / mix(2.0 * n_l * n_v, n_l + n_v + 1e-4, width);
    let fresnel = mix(reflectance(surface), vec3f(1.0), grazing(dot(halfway, light)));
    return (diffuse(surface) * (1.0 - fresnel) + fresnel * lobe * lobe * visibility) * n_l;
}

// A room that is bright above and dim below, with a soft box where the key is.
fn ambient(surface: Surface) -> vec3f {
    let mirrored = reflect(-surface.view, surface.normal);
    let gloss = 1.0 - surface.roughness;
    let blur = 0.08 + surface.roughness;
    let room = mix(BELOW, ABOVE * (1.0 + gloss), smoothstep(-blur, blur, mirrored.y));
    let soft_box = KEY * gloss * smoothstep(0.8 - blur, 1.0, dot(mirrored, scene.key_direction));
    let edge = grazing(dot(surface.normal, surface.view)) * gloss * gloss;
    let fresnel = mix(reflectance(surface), vec3f(1.0), edge);
    let scattered = mix(BELOW, ABOVE, 0.5 + 0.5 * surface.normal.y);
    return mix(diffuse(surface) * scattered, room + soft_box * surface.key_light, fresnel);
}

fn diffuse(surface: Surface) -> vec3f {
    return surface.color.rgb * (1.0 - surface.metallic);
}

fn reflectance(surface: Surface) -> vec3f {
    return mix(vec3f(0.04), surface.color.rgb, surface.metallic);
}

fn grazing(cosine: f32) -> f32 {
    let x = 1.0 - saturate(cosine);
    return x * x * x * x * x;
}

// Leaves colours as authored up to the knee, then rolls highlights off to white without shifting their hue.
fn tone_map(light: vec3f) -> vec3f {
    const KNEE = 0.7;
    let peak = max(max(light.r, light.g), max(light.b, KNEE));
    let shown = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let lost = 0.15 * (peak - shown);
    return mix(light * (shown / peak), vec3f(shown), lost / (1.0 + lost));
}
