// The passes that draw sky and ground: one triangle over the screen, and a ray through each pixel.

struct MrRay {
    @builtin(position) clip: vec4f,
    // One metre deep along the camera's axis.
    @location(0) direction: vec3f,
}

fn mr_ray(corner: u32) -> MrRay {
    let screen = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    let spread = screen * mr_frame.lens;
    return MrRay(vec4f(screen, 0.0, 1.0), scene.forward + scene.right * spread.x + scene.up * spread.y);
}

@vertex
fn mr_stage_vertex(@builtin(vertex_index) corner: u32) -> MrRay {
    mr_begin();
    return mr_ray(corner);
}

@fragment
fn mr_stage_fragment(ray: MrRay) -> @location(0) vec4f {
    mr_begin();
    return vec4f(mr_stage(ray.direction), 1.0);
}

// The veil is the ground again, at its true depth, over whatever has sunk through it.
// A plane's depth is linear on the screen. It lies a hair low, to spare what lies flat on the ground.
@vertex
fn mr_veil_vertex(@builtin(vertex_index) corner: u32) -> MrRay {
    mr_begin();
    var ray = mr_ray(corner);
    ray.clip.z = -mr_frame.near * ray.direction.y / (scene.eye.y + 5e-4 * scene.size);
    return ray;
}

@fragment
fn mr_veil_fragment(ray: MrRay) -> @location(0) vec4f {
    mr_begin();
    return vec4f(mr_stage(ray.direction), 0.6);
}

fn mr_stage(direction: vec3f) -> vec3f {
    let hits = direction.y * scene.eye.y * mr_frame.floor < 0.0;
    let from_eye = direction * abs(scene.eye.y) / max(abs(direction.y), 1e-6);
    let across = dpdx(from_eye.xz);
    let down = dpdy(from_eye.xz);

    var ground: Ground;
    ground.position = vec3f(1.0, 0.0, 1.0) * (scene.eye + from_eye);
    ground.pixel = sqrt(across * across + down * down);
    ground.key_light = mr_key_light(from_eye, hits);
    var sky: Sky;
    sky.direction = normalize(direction);

    let behind: vec3f = shade_sky(sky);
    let before: vec4f = shade_ground(ground);
    return mr_output(select(behind, mix(behind, before.rgb, saturate(before.a)), hits));
}
