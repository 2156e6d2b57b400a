// How a model with a vertex effect moves. Two close neighbours move with each vertex, and the three give its normal.

// What lies just before an instance's morph weights, with its uniforms before that. See `effect_numbers` in effect.rs.
struct MrEffect {
    // Between the mesh's space and the character's at rest.
    to_rest: mat4x3f,
    to_mesh: mat4x3f,
    origin: vec3f,
    time: f32,
    weight: f32,
    // How far off the neighbours are.
    step: f32,
}

const mr_effect_size = 30u;

fn mr_effect_matrix(at: u32) -> mat4x3f {
    return mat4x3f(mr_vector(at), mr_vector(at + 3u), mr_vector(at + 6u), mr_vector(at + 9u));
}

fn mr_deform(source: MrVertex, instance: MrInstance) -> MrDeformed {
    let at = instance.first_weight - mr_effect_size;
    let settings = mr_vector(at + 27u);
    let effect = MrEffect(mr_effect_matrix(at), mr_effect_matrix(at + 12u), mr_vector(at + 24u), settings.x, settings.y, settings.z);
    mr_load_uniforms(at);

    var mesh = mr_morphed(source, instance);
    mesh.tangent.w = 1.0;
    let position = effect.to_rest * vec4f(mesh.position, 1.0);
    let rest = effect.to_rest * vec4f(source.position, 1.0);
    let normal = mr_unit((mesh.normal * effect.to_mesh).xyz);
    let across = mr_unit(cross(normal, select(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), abs(normal.x) > 0.7)));
    var offsets = array(across * effect.step, cross(normal, across) * effect.step, vec3f());
    var moved: array<MrDeformed, 3>;
    for (var index = 0; index < 3; index++) {
        let offset = offsets[index];
        let vertex = Vertex(position + offset, normal, rest + offset, source.uvs.xy, source.color, effect.origin, effect.time);
        moved[index] = mr_displaced(vertex, mesh, instance, effect);
    }

    let middle = moved[2];
    let mirror = middle.tangent.w * sign(determinant(mat3x3f(effect.to_mesh[0], effect.to_mesh[1], effect.to_mesh[2])));
    let facing = cross(mr_unit(moved[0].position - middle.position), mr_unit(moved[1].position - middle.position)) * mirror;
    let tangent = vec4f(middle.tangent.xyz, middle.tangent.w * source.tangent.w);
    return MrDeformed(middle.position, select(middle.normal, mr_unit(facing), dot(facing, facing) > 1e-8), tangent);
}

// The test goes by the bits, since a compiler may assume that no comparison meets a NaN.
fn mr_finite_or(moved: vec3f, unmoved: vec3f) -> vec3f {
    let exponent = vec3u(0x7f800000u);
    return select(moved, unmoved, any((bitcast<vec3u>(moved) & exponent) == exponent));
}

fn mr_displaced(at_rest: Vertex, source: MrVertex, instance: MrInstance, effect: MrEffect) -> MrDeformed {
    var mesh = source;
    mesh.position = effect.to_mesh * vec4f(mix(at_rest.position, mr_finite_or(mr_before(at_rest), at_rest.position), effect.weight), 1.0);
    var posed = mr_posed(mesh, instance);
    var vertex = at_rest;
    vertex.position = posed.position;
    vertex.normal = posed.normal;
    posed.position += (mr_finite_or(mr_after(vertex), posed.position) - posed.position) * effect.weight;
    return posed;
}
