// All that a project's shaders may use. Fields are only ever added. Every other name here starts with `mr_` or `Mr`.
// Positions and directions are in world space, in metres; colours are linear.

struct Scene {
    eye: vec3f,
    // The diagonal of the largest character at rest.
    size: f32,
    // The point that the camera orbits.
    focus: vec3f,
    // A power of ten that suits `size`.
    grid: f32,
    forward: vec3f,
    right: vec3f,
    up: vec3f,
    // Towards the light that casts shadows.
    key_direction: vec3f,
}

var<private> scene: Scene;

// A point on a model, with its material's textures applied.
struct Surface {
    position: vec3f,
    normal: vec3f,
    // Towards the eye.
    view: vec3f,
    uv: vec2f,
    color: vec4f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
    emissive: vec3f,
    // 0 in shadow, 1 in the light.
    key_light: f32,
    unlit: bool,
    // Whether it is a VRM's MToon. The fields above are then the nearest ordinary material.
    toon: bool,
    // What MToon shows under the key light: its lit or shade colour, with its rim and its emission.
    toon_color: vec3f,
}

struct Sky {
    // Away from the eye.
    direction: vec3f,
}

struct Ground {
    position: vec3f,
    // How far x and z change across one pixel.
    pixel: vec2f,
    key_light: f32,
}
