//! VRM 0.x, VRM 1.0 and VRM animation. The glTF beneath is a whole model, so any fault here is a warning.

mod bones;
mod colliders;
mod constraints;
mod expressions;
mod fields;
mod look_at;
mod material_binds;
mod mouth;
mod springs;
mod targets;
mod toon;

use super::{Warnings, accessor::Data, nodes::Tree, schema::Document};
pub use expressions::Expressions;
use moonrig_core::error::{Error, Result};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Vrm0,
    Vrm1,
    Animation,
}

pub struct Vrm<'a> {
    kind: Kind,
    /// The extension of that kind; null in a plain glTF.
    root: &'a Value,
    data: &'a Data<'a>,
    document: &'a Document,
    tree: &'a Tree,
}

impl<'a> Vrm<'a> {
    pub fn new(data: &'a Data<'a>, tree: &'a Tree) -> Self {
        let document = data.document;
        let kinds = [("VRMC_vrm", Kind::Vrm1), ("VRM", Kind::Vrm0), ("VRMC_vrm_animation", Kind::Animation)];
        let found = kinds.into_iter().find_map(|(name, kind)| Some((kind, document.extensions.get(name)?)));
        let (kind, root) = found.unwrap_or((Kind::Plain, &Value::Null));
        Self { kind, root, data, document, tree }
    }

    pub fn format(&self) -> &'static str {
        match self.kind {
            Kind::Plain => "glTF 2.0",
            Kind::Vrm0 => "VRM 0.x",
            Kind::Vrm1 => "VRM 1.0",
            Kind::Animation => "VRM animation 1.0",
        }
    }

    fn joint(&self, node: &Value) -> Result<usize> {
        self.tree.joint(fields::index(node, "node")?)
    }
}

/// What was read, or a warning that names `what`.
fn or_warn<T>(read: Result<T>, what: impl std::fmt::Display, warnings: &mut Warnings) -> Option<T> {
    let warn = |error: Error| warnings.add(format!("VRM {what} is left out: {}; export it again", error.message()));
    read.map_err(warn).ok()
}
