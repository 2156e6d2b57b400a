// The sky and the ground. Copy this file to `shaders/` beside your script, and every save is live.
// It must define `shade_sky` and `shade_ground`. docs/iterating/rendering.md lists the fields of `Sky`, `Ground` and `scene`.

const HORIZON = vec3f(0.095, 0.115, 0.16);
const ZENITH = vec3f(0.035, 0.045, 0.075);
const FLOOR = vec3f(0.27, 0.29, 0.335);
const SHADOW = vec3f(0.33, 0.36, 0.44);

// Returns linear colour from 0 to 1.
fn shade_sky(sky: Sky) -> vec3f {
    return mix(HORIZON, ZENITH, smoothstep(-0.05, 0.4, sky.direction.y));
}

// Returns linear colour from 0 to 1, and how much of the sky it hides.
fn shade_ground(ground: Ground) -> vec4f {
    let cell = ground.position.xz / scene.grid;
    let pixel = ground.pixel / scene.grid;
    let ink = max(0.55 * lines(cell, pixel, 0.01), 0.32 * lines(cell * 4.0, pixel * 4.0, 0.022));
    let color = FLOOR * (1.0 - ink) * mix(SHADOW, vec3f(1.0), ground.key_light);

    let away = (ground.position.xz - scene.focus.xz) / max(2.0 * scene.size, distance(scene.eye, scene.focus));
    let haze = 1.0 + 0.45 * dot(away, away);
    return vec4f(color, 1.0 / (haze * haze));
}

// How much of a pixel is covered by lines of `width` at whole numbers. Averaging over the pixel leaves no shimmer.
fn lines(at: vec2f, pixel: vec2f, width: f32) -> f32 {
    let span = max(1.5 * pixel, vec2f(1e-4));
    let centre = fract(at) + 0.5 * width;
    let covered = (ink_before(centre + 0.5 * span, width) - ink_before(centre - 0.5 * span, width)) / span;
    return covered.x + covered.y - covered.x * covered.y;
}

fn ink_before(at: vec2f, width: f32) -> vec2f {
    return floor(at) * width + min(fract(at), vec2f(width));
}
