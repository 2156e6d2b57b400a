// Morphs, then skinning. Every pass moves its vertices with `mr_deform`, so shadows always match the pose.

struct MrVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    // Start and end in `mr_influences`, then in `mr_deltas`.
    @location(5) spans: vec4u,
    @location(10) dual_quaternion_share: f32,
}

struct MrInstance {
    @location(6) first_bone: u32,
    @location(7) skinning: u32,
    @location(8) first_weight: u32,
    @location(9) morphed: u32,
}

const mr_skinning_none = 0u;
const mr_skinning_rigid = 1u;
const mr_skinning_linear = 2u;
const mr_skinning_authored = 3u;
const mr_skinning_dual_quaternion = 4u;

struct MrBone {
    // The rows of an affine matrix.
    rows: mat3x4f,
    // Set only where dual quaternions need it.
    rotation: vec4f,
}

// A vertex lists its heaviest first.
struct MrInfluence {
    bone: u32,
    weight: f32,
}

struct MrDelta {
    position: vec3f,
    morph: u32,
    normal: vec3f,
}

// A vertex after morphs and skinning, in world space.
struct MrDeformed {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
}

@group(0) @binding(2) var<storage> mr_bones: array<MrBone>;
@group(0) @binding(3) var<storage> mr_weights: array<f32>;
@group(2) @binding(0) var<storage> mr_influences: array<MrInfluence>;
@group(2) @binding(1) var<storage> mr_deltas: array<MrDelta>;

fn mr_morphed(vertex: MrVertex, instance: MrInstance) -> MrVertex {
    var morphed = vertex;
    for (var index = vertex.spans.z; index < vertex.spans.w * instance.morphed; index++) {
        let delta = mr_deltas[index];
        let weight = mr_weights[instance.first_weight + delta.morph];
        morphed.position += weight * delta.position;
        morphed.normal += weight * delta.normal;
    }
    return morphed;
}

fn mr_posed(vertex: MrVertex, instance: MrInstance) -> MrDeformed {
    let position = vertex.position;
    var rows = mr_skin(vertex.spans.xy, instance);
    var skinned = vec4f(position, 1.0) * rows;
    let authored = select(0.0, vertex.dual_quaternion_share, instance.skinning == mr_skinning_authored);
    let share = select(authored, 1.0, instance.skinning == mr_skinning_dual_quaternion);
    if share > 0.0 {
        let dual = mr_dual_quaternion(vertex.spans.xy, instance, position, skinned);
        skinned += share * dual.bulge;
        rows += share * (dual.rows - rows);
    }
    let x = rows[0].xyz;
    let y = rows[1].xyz;
    let z = rows[2].xyz;
    // Cofactors keep a normal square to its surface under any scale, but a mirror turns them inside out.
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let handedness = select(1.0, -1.0, dot(x, cofactors[0]) < 0.0);
    return MrDeformed(
        skinned,
        mr_unit(vertex.normal * cofactors) * handedness,
        vec4f(mr_unit(vec4f(vertex.tangent.xyz, 0.0) * rows), vertex.tangent.w * handedness),
    );
}

// Linear blend skinning. A part with no skin follows its first bone, and rigid skinning a vertex's heaviest.
fn mr_skin(span: vec2u, instance: MrInstance) -> mat3x4f {
    let skinned = instance.skinning != mr_skinning_none;
    let blended = instance.skinning >= mr_skinning_linear;
    var rows = mat3x4f();
    for (var index = span.x; index < select(span.x + 1u, span.y, blended); index++) {
        let influence = mr_influences[select(0u, index, skinned)];
        let bone = mr_bones[instance.first_bone + select(0u, influence.bone, skinned)].rows;
        rows += bone * select(1.0, influence.weight, blended);
    }
    return rows;
}

struct MrDualBlend {
    // The offset from the linear blend's position.
    bulge: vec3f,
    // This matrix applies to directions only.
    rows: mat3x4f,
}

// Dual quaternion skinning, as the core's skinning.rs does it and explains it.
// Directions get the mean stretch, then the blended turn.
fn mr_dual_quaternion(span: vec2u, instance: MrInstance, position: vec3f, linear: vec3f) -> MrDualBlend {
    var stretch = mat3x4f();
    for (var index = span.x; index < span.y; index++) {
        let bone = mr_bones[instance.first_bone + mr_influences[index].bone];
        stretch += mr_influences[index].weight * (bone.rows * mr_rotation(bone.rotation));
    }
    let stretched = vec4f(position, 0.0) * stretch;
    let lead = mr_bones[instance.first_bone + mr_influences[span.x].bone].rotation;
    var real = vec4f();
    var dual = vec4f();
    for (var index = span.x; index < span.y; index++) {
        let influence = mr_influences[index];
        let bone = mr_bones[instance.first_bone + influence.bone];
        let authored = mr_rotation(bone.rotation) * stretched + vec4f(0.0, 0.0, 0.0, 1.0) * bone.rows;
        let goal = select(vec4f(position, 1.0) * bone.rows, authored, instance.skinning == mr_skinning_authored);
        let turn = bone.rotation * select(influence.weight, -influence.weight, dot(bone.rotation, lead) < 0.0);
        real += turn;
        dual += mr_product(vec4f(goal - linear, 0.0), turn);
    }
    let bulge = mr_product(dual, vec4f(-real.xyz, real.w)).xyz / dot(real, real);
    return MrDualBlend(bulge, stretch * transpose(mr_rotation(normalize(real))));
}

fn mr_product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn mr_rotation(q: vec4f) -> mat3x3f {
    let c = q.w * q.w - dot(q.xyz, q.xyz);
    let v = 2.0 * q.xyz;
    let s = q.w * v;
    return mat3x3f(q.x * v + vec3f(c, s.z, -s.y), q.y * v + vec3f(-s.z, c, s.x), q.z * v + vec3f(s.y, -s.x, c));
}
