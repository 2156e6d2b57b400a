//! The range of the eyes, from VRM 1.0's `lookAt` or VRM 0.x's `firstPerson`.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use glam::Vec3;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{LookAtRanges, RangeMap};
use serde_json::Value;

const VRM1_MAPS: [&str; 4] =
    ["rangeMapHorizontalInner", "rangeMapHorizontalOuter", "rangeMapVerticalUp", "rangeMapVerticalDown"];
const VRM0_MAPS: [&str; 4] =
    ["lookAtHorizontalInner", "lookAtHorizontalOuter", "lookAtVerticalUp", "lookAtVerticalDown"];

impl Vrm<'_> {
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

fn curve(map: &Value) -> Result<Vec<[f32; 4]>> {
    let keys = fields::numbers(map, "curve")?.as_chunks::<4>().0.to_vec();
    if !keys.is_sorted_by_key(|key| key[0]) {
        bail!("the keys of its curve go backwards");
    }
    // One key makes no curve.
    Ok(if keys.len() > 1 { keys } else { Vec::new() })
}
