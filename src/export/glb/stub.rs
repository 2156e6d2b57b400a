//! Stub meshes. glTF can animate a morph target only on a mesh, so a face that is baked alone has one triangle of no size
//! in place of each surface, with the same targets in the same order.

use super::buffer::{Document, SHORT, VERTICES};
use serde_json::{Value, json};

/// Writes the primitive that stands in for each surface of a mesh with this many morph `targets`.
pub fn primitive(document: &mut Document, targets: usize, is_skinned: bool) -> Value {
    let nowhere = document.bounded(&[0.0; 9], 3, Some(VERTICES));
    let mut json = json!({"attributes": {"POSITION": nowhere}});
    if is_skinned {
        json["attributes"]["JOINTS_0"] = document.numbers(&[0_u16; 12], 4, SHORT, Some(VERTICES)).into();
        json["attributes"]["WEIGHTS_0"] = document.floats(&[1.0, 0.0, 0.0, 0.0].repeat(3), 4, Some(VERTICES)).into();
    }
    if targets > 0 {
        json["targets"] = vec![json!({ "POSITION": nowhere }); targets].into();
    }
    json
}
