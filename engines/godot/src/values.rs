//! Converts between the runtime's plain values and Godot's.

use godot::prelude::*;
use moonrig_runtime::{Edge, Event, Param, Reason};

pub fn vector(numbers: [f64; 3]) -> Vector3 {
    Vector3::from_array(numbers.map(|number| number as f32))
}

pub fn numbers(vector: Vector3) -> [f64; 3] {
    vector.to_array().map(f64::from)
}

/// Converts a 4 by 4 matrix in columns.
pub fn transform(matrix: [f32; 16]) -> Transform3D {
    let column = |index: usize| Vector3::new(matrix[4 * index], matrix[4 * index + 1], matrix[4 * index + 2]);
    Transform3D::from_cols(column(0), column(1), column(2), column(3))
}

pub fn matrix(Transform3D { basis, origin }: Transform3D) -> [f32; 16] {
    let (a, b, c) = (basis.col_a(), basis.col_b(), basis.col_c());
    [a.x, a.y, a.z, 0.0, b.x, b.y, b.z, 0.0, c.x, c.y, c.z, 0.0, origin.x, origin.y, origin.z, 1.0]
}

pub fn variant(param: &Param) -> Variant {
    match param {
        Param::Number(number) => number.to_variant(),
        Param::Bool(boolean) => boolean.to_variant(),
        Param::Text(text) => text.to_variant(),
        Param::Vector(numbers) => vector(*numbers).to_variant(),
        _ => Variant::nil(),
    }
}

/// None for a type that no parameter has.
pub fn param(value: &Variant) -> Option<Param> {
    match value.get_type() {
        VariantType::FLOAT | VariantType::INT => value.try_to_relaxed().ok().map(Param::Number),
        VariantType::BOOL => value.try_to().ok().map(Param::Bool),
        VariantType::STRING | VariantType::STRING_NAME => Some(Param::Text(value.to_string())),
        VariantType::VECTOR3 => value.try_to().ok().map(|vector| Param::Vector(numbers(vector))),
        _ => None,
    }
}

/// An event's fields, by the names that a script's handler knows. One that does not apply is left out.
pub fn fields(event: &Event) -> VarDictionary {
    let text = |text: Option<&str>| text.map(|text| text.to_variant());
    let fields = [
        ("time", Some(event.time.to_variant())),
        ("layer", text(event.layer.as_deref())),
        ("edge", text(event.edge.map(Edge::name))),
        ("reason", text(event.reason.map(Reason::name))),
        ("state", text(event.state.as_deref())),
        ("clip", text(event.clip.as_deref())),
        ("foot", text(event.foot.as_deref())),
        ("surface", text(event.surface.as_deref())),
        ("part", text(event.part.as_deref())),
        ("trigger", text(event.trigger.as_deref())),
        ("playback", event.playback.map(|playback| playback.cast_signed().to_variant())),
        ("weight", event.weight.map(|weight| weight.to_variant())),
        ("speed", event.speed.map(|speed| speed.to_variant())),
        ("position", event.position.map(|position| Vector3::from_array(position).to_variant())),
    ];
    let mut dictionary = VarDictionary::new();
    for (name, value) in fields.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?))) {
        dictionary.set(name, value);
    }
    dictionary
}
