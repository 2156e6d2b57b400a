//! A character's parameters as properties, which the inspector shows and a scene file stores.

use crate::values::variant;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};
use indexmap::IndexMap;
use moonrig_runtime::ParamInfo;

/// What the name of each such property starts with.
const PREFIX: &str = "params/";

/// The parameter that a property stands for, if it is one.
pub fn name_of(property: &StringName) -> Option<String> {
    property.to_string().strip_prefix(PREFIX).map(Into::into)
}

/// Lists the script's parameters. Only those in `given` are stored, so that the rest follow the script's defaults.
/// What was given for a parameter that the script now lacks, or that is in a script with an error, is kept unseen.
pub fn properties(declared: &[ParamInfo], given: &IndexMap<String, Variant>) -> Vec<PropertyInfo> {
    let property = |name: &str, value: &Variant, usage| PropertyInfo {
        variant_type: value.get_type(),
        property_name: StringName::from(&format!("{PREFIX}{name}")),
        usage,
        ..PropertyInfo::new_var::<f64>("")
    };
    let shown = declared.iter().map(|param| {
        let usage =
            if given.contains_key(&param.name) { PropertyUsageFlags::DEFAULT } else { PropertyUsageFlags::EDITOR };
        let slider = |[least, greatest]: [f64; 2]| PropertyHintInfo {
            hint: PropertyHint::RANGE,
            hint_string: GString::from(&format!("{least},{greatest},0.001")),
        };
        let hint_info = param.range.map_or_else(PropertyHintInfo::none, slider);
        PropertyInfo { hint_info, ..property(&param.name, &variant(&param.default), usage) }
    });
    let unseen = given.iter().filter(|(name, _)| declared.iter().all(|param| param.name != **name));
    shown.chain(unseen.map(|(name, value)| property(name, value, PropertyUsageFlags::STORAGE))).collect()
}
