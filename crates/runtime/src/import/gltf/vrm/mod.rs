//! Imports VRM 0.x, VRM 1.0 and VRM animation on top of glTF. This file has the humanoid table and the look-at ranges.
//!
//! The glTF beneath is a whole model, so a fault in VRM's data is only a warning.

mod constraints;
mod expressions;
mod fields;
mod materials;
mod morph_targets;
mod mtoon;
mod spring_bones;

use super::Warnings;
use super::accessor::Data;
use super::nodes::NodeTree;
use super::schema::Document;
use glam::Vec3;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{Humanoid, LookAtRanges, RangeMap, Role, Skeleton};
use serde_json::Value;

pub use constraints::constraints;
pub use expressions::Expressions;
pub use materials::approximate_mtoon;
pub use mtoon::mtoon;
pub use spring_bones::spring_bones;

const VRM1_MAPS: [&str; 4] =
    ["rangeMapHorizontalInner", "rangeMapHorizontalOuter", "rangeMapVerticalUp", "rangeMapVerticalDown"];
const VRM0_MAPS: [&str; 4] =
    ["lookAtHorizontalInner", "lookAtHorizontalOuter", "lookAtVerticalUp", "lookAtVerticalDown"];

/// Which VRM extension a file has, if any.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Vrm0,
    Vrm1,
    Animation,
}

/// A glTF document seen through its VRM extension.
pub struct Vrm<'a> {
    kind: Kind,
    /// The JSON of the extension that `kind` names. It is null in a plain glTF.
    root: &'a Value,
    data: &'a Data<'a>,
    document: &'a Document,
    tree: &'a NodeTree,
}

impl<'a> Vrm<'a> {
    pub fn new(data: &'a Data<'a>, tree: &'a NodeTree) -> Self {
        let document = data.document;
        let kinds = [("VRMC_vrm", Kind::Vrm1), ("VRM", Kind::Vrm0), ("VRMC_vrm_animation", Kind::Animation)];
        let found = kinds.into_iter().find_map(|(name, kind)| Some((kind, document.extensions.get(name)?)));
        let (kind, root) = found.unwrap_or((Kind::Plain, &Value::Null));
        Self { kind, root, data, document, tree }
    }

    /// The format's name and version, for reports.
    pub fn format(&self) -> &'static str {
        match self.kind {
            Kind::Plain => "glTF 2.0",
            Kind::Vrm0 => "VRM 0.x",
            Kind::Vrm1 => "VRM 1.0",
            Kind::Animation => "VRM animation 1.0",
        }
    }

    /// The joint of the node whose index a JSON value holds.
    fn joint(&self, node: &Value) -> Result<usize> {
        self.tree.joint(fields::index(node, "node")?)
    }

    /// Reads the table of humanoid bones as roles. Returns `None` if there is no usable table, so that the roles are
    /// guessed.
    pub fn humanoid(&self, skeleton: &Skeleton, warnings: &mut Warnings) -> Option<Humanoid> {
        // An animation may move only a face.
        if self.kind == Kind::Plain || (self.kind == Kind::Animation && self.root["humanoid"].is_null()) {
            return None;
        }
        let roles = self.roles(warnings);
        let mut humanoid = Humanoid::given(skeleton, or_warn(roles, "humanoid table", warnings)?);
        humanoid.is_stated = true;
        Some(humanoid)
    }

    /// The joint that the humanoid table gives for the head.
    fn head(&self) -> Option<usize> {
        let (_, bone) = self.bones().ok()?.into_iter().find(|(name, _)| *name == "head")?;
        self.joint(&bone["node"]).ok()
    }

    fn roles(&self, warnings: &mut Warnings) -> Result<Vec<(Role, usize)>> {
        let bones = self.bones()?;
        let mut roles: Vec<(Role, usize)> = Vec::new();
        for role in Role::ALL {
            let name = self.bone_name(role.name());
            // VRM 0.x lists a bone that the model lacks with node -1.
            let Some((_, bone)) = bones.iter().find(|(other, bone)| *other == name && bone["node"] != -1) else {
                continue;
            };
            let joint =
                self.joint(&bone["node"]).and_then(|joint| match roles.iter().find(|(_, other)| *other == joint) {
                    Some((other, _)) => bail!("its node is already the {other}"),
                    None => Ok((role, joint)),
                });
            roles.extend(or_warn(joint, format_args!("bone '{name}'"), warnings));
        }
        if !roles.iter().any(|(role, _)| *role == Role::HIPS) {
            bail!("it has no hips");
        }
        Ok(roles)
    }

    /// The humanoid table's entries, each with its VRM bone name.
    fn bones(&self) -> Result<Vec<(&str, &Value)>> {
        let table = &self.root["humanoid"];
        if self.kind != Kind::Vrm0 {
            return fields::named(table, "humanBones");
        }
        Ok(fields::list(table, "humanBones")?.iter().filter_map(|bone| Some((bone["bone"].as_str()?, bone))).collect())
    }

    /// The name that this version of VRM gives a role.
    fn bone_name(&self, role: &str) -> String {
        let mut words = role.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        let name = words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]);
        match self.kind {
            Kind::Vrm0 => name.replace("ThumbProximal", "ThumbIntermediate").replace("Metacarpal", "Proximal"),
            _ => name,
        }
    }

    /// Reads the range of the eyes, from VRM 1.0's `lookAt` or VRM 0.x's `firstPerson`.
    pub fn look_at(&self, warnings: &mut Warnings) -> Option<LookAtRanges> {
        let json = self.root.get(if self.kind == Kind::Vrm0 { "firstPerson" } else { "lookAt" })?;
        if self.kind == Kind::Animation {
            warnings.add("the VRM animation's gaze track is left out; aim the eyes with look_at".into());
            return None;
        }
        or_warn(self.ranges(json), "look-at", warnings)
    }

    fn ranges(&self, json: &Value) -> Result<LookAtRanges> {
        let (by_expressions, offset, maps, [input, output]) = match self.kind {
            Kind::Vrm0 => {
                (json["lookAtTypeName"] == "BlendShape", "firstPersonBoneOffset", VRM0_MAPS, ["xRange", "yRange"])
            }
            _ => (json["type"] == "expression", "offsetFromHeadBone", VRM1_MAPS, ["inputMaxValue", "outputScale"]),
        };
        let [inner, outer, up, down] = maps.map(|key| -> Result<RangeMap> {
            Ok(RangeMap {
                input_max: fields::number(&json[key], input, 90.0)?,
                output_scale: fields::number(&json[key], output, if by_expressions { 1.0 } else { 10.0 })?,
                curve: curve(&json[key])?,
            })
        });
        // VRM 0.x may measure from another bone.
        let is_from_head = self.joint(&json["firstPersonBone"]).ok().is_none_or(|bone| Some(bone) == self.head());
        let has_origin = is_from_head && !json[offset].is_null();
        let origin = if has_origin { Some(fields::vector(json, offset, Vec3::ZERO)?) } else { None };
        Ok(LookAtRanges { origin, by_expressions, inner: inner?, outer: outer?, up: up?, down: down? })
    }
}

/// Returns what was read, or turns its error into a warning that names `what`.
fn or_warn<T>(read: Result<T>, what: impl std::fmt::Display, warnings: &mut Warnings) -> Option<T> {
    let warn = |error: Error| warnings.add(format!("VRM {what} is left out: {}; export it again", error.message()));
    read.map_err(warn).ok()
}

/// Reads a VRM 0.x range map's curve, whose keys are each a time, a value and two tangents.
fn curve(map: &Value) -> Result<Vec<[f32; 4]>> {
    let keys = fields::numbers(map, "curve")?.as_chunks::<4>().0.to_vec();
    if !keys.is_sorted_by_key(|key| key[0]) {
        bail!("the keys of its curve go backwards");
    }
    // One key makes no curve.
    Ok(if keys.len() > 1 { keys } else { Vec::new() })
}
