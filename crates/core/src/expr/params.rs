//! A character's parameters and triggers.
//!
//! A parameter keeps the type of its default. A trigger is a boolean that is true from when it is fired until a
//! transition consumes it or its buffer time runs out.

use crate::error::{Error, Result, bail};
use glam::DVec3;
use std::{fmt, sync::Arc};

/// The value of a parameter or an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A finite number.
    Number(f64),
    /// A boolean, or the state of a trigger.
    Bool(bool),
    /// A string.
    Text(Arc<str>),
    /// A vector of three finite numbers.
    Vector(DVec3),
}

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The type of [`Value::Number`].
    Number,
    /// The type of [`Value::Bool`].
    Bool,
    /// The type of [`Value::Text`].
    Text,
    /// The type of [`Value::Vector`].
    Vector,
}

impl Value {
    /// Converts it to JSON, where a vector is a list of three numbers.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Number(number) => (*number).into(),
            Value::Bool(boolean) => (*boolean).into(),
            Value::Text(text) => (**text).into(),
            Value::Vector(vector) => vector.to_array().into(),
        }
    }

    /// Reads what [`Self::to_json`] writes. Returns `None` for any other JSON.
    pub fn from_json(json: &serde_json::Value) -> Option<Self> {
        use serde_json::Value as Json;
        Some(match json {
            Json::Bool(boolean) => Value::Bool(*boolean),
            Json::String(text) => Value::Text(text.as_str().into()),
            Json::Array(parts) if parts.len() == 3 => {
                Value::Vector(DVec3::new(parts[0].as_f64()?, parts[1].as_f64()?, parts[2].as_f64()?))
            }
            other => Value::Number(other.as_f64()?),
        })
    }

    /// Returns a quick hash, which is the same for identical values and seldom for others.
    pub fn bits(&self) -> u64 {
        match self {
            Value::Number(number) => number.to_bits(),
            Value::Bool(boolean) => u64::from(*boolean),
            Value::Text(text) => text.bytes().fold(0, |bits: u64, byte| bits.rotate_left(7) ^ u64::from(byte)),
            Value::Vector(vector) => {
                vector.to_array().into_iter().fold(0, |bits: u64, part| bits.rotate_left(21) ^ part.to_bits())
            }
        }
    }

    /// Returns its type.
    pub fn kind(&self) -> Kind {
        match self {
            Value::Number(_) => Kind::Number,
            Value::Bool(_) => Kind::Bool,
            Value::Text(_) => Kind::Text,
            Value::Vector(_) => Kind::Vector,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Number => "a number",
            Kind::Bool => "a boolean",
            Kind::Text => "a string",
            Kind::Vector => "a vector",
        })
    }
}

/// The declaration of a parameter or a trigger.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// The name that scripts and expressions use.
    pub name: Arc<str>,
    /// The value that it starts with, which also fixes its type.
    pub default: Value,
    /// The seconds that a trigger waits to be consumed. It is `None` for a parameter that is not a trigger.
    pub trigger_buffer: Option<f64>,
    /// The ends of a number's slider in the editor. Values outside them are allowed.
    pub range: Option<(f64, f64)>,
}

/// What a parameter has beside its value.
#[derive(Clone, Debug, Default)]
struct ParamState {
    pinned: bool,
    /// The seconds since a trigger was last fired.
    age: f64,
}

/// The parameters of one character: their shared declarations, and their current values.
#[derive(Clone, Debug, Default)]
pub struct Params {
    defs: Arc<[Param]>,
    values: Vec<Value>,
    /// This stays empty until a parameter is pinned or a trigger fired, which saves memory in a crowd.
    states: Vec<ParamState>,
}

impl Params {
    /// Makes parameters that have their default values.
    pub fn new(defs: Arc<[Param]>) -> Self {
        let values = defs.iter().map(|def| def.default.clone()).collect();
        Self { values, states: Vec::new(), defs }
    }

    /// Returns the declarations, by index.
    pub fn defs(&self) -> &Arc<[Param]> {
        &self.defs
    }

    /// Returns the current values, by index.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Whether every parameter has its default value, and none has been pinned or fired.
    pub fn is_untouched(&self) -> bool {
        self.states.is_empty() && self.values.iter().eq(self.defs.iter().map(|def| &def.default))
    }

    /// Whether [`Self::pin`] is holding a parameter's value.
    pub fn is_pinned(&self, index: usize) -> bool {
        self.states.get(index).is_some_and(|state| state.pinned)
    }

    /// Returns the seconds from a trigger's last firing to the end of the last tick in which it was set.
    pub fn trigger_age(&self, index: usize) -> f64 {
        self.states.get(index).map_or(0.0, |state| state.age)
    }

    fn state_mut(&mut self, index: usize) -> &mut ParamState {
        self.states.resize(self.defs.len(), ParamState::default());
        &mut self.states[index]
    }

    /// Returns the index of the parameter of that name. The error for an unknown name suggests the nearest ones.
    pub fn find(&self, name: &str) -> Result<usize> {
        let unknown = || Error::unknown("parameter", name, self.defs.iter().map(|def| &def.name));
        self.defs.iter().position(|def| *def.name == *name).ok_or_else(unknown)
    }

    /// Sets a parameter, unless it is pinned. It fails for a trigger, or for a value of another type.
    pub fn set(&mut self, index: usize, value: Value) -> Result<()> {
        self.check(index, &value)?;
        if !self.is_pinned(index) {
            self.values[index] = value;
        }
        Ok(())
    }

    /// Sets a parameter and holds it against [`Self::set`], as a slider in the editor does.
    pub fn pin(&mut self, index: usize, value: Value) -> Result<()> {
        self.check(index, &value)?;
        self.values[index] = value;
        self.state_mut(index).pinned = true;
        Ok(())
    }

    /// Lets [`Self::set`] change a parameter again. It keeps its value until then.
    pub fn unpin(&mut self, index: usize) {
        self.state_mut(index).pinned = false;
    }

    fn check(&self, index: usize, value: &Value) -> Result<()> {
        let Param { name, default, trigger_buffer: buffer, .. } = &self.defs[index];
        if buffer.is_some() {
            bail!("'{name}' is a trigger, which can't be set; use :fire(\"{name}\")");
        }
        if value.kind() != default.kind() {
            bail!("parameter '{name}' is {}, like its default, and can't be set to {}", default.kind(), value.kind());
        }
        Ok(())
    }

    /// Sets the trigger of that name, and restarts its buffer time.
    pub fn fire(&mut self, name: &str) -> Result<()> {
        let triggers = || self.defs.iter().enumerate().filter(|(_, def)| def.trigger_buffer.is_some());
        let Some((index, _)) = triggers().find(|(_, def)| *def.name == *name) else {
            if self.find(name).is_ok() {
                bail!("'{name}' is a parameter, not a trigger; declare it as {name} = mr.trigger {{}}");
            }
            return Err(Error::unknown("trigger", name, triggers().map(|(_, def)| &def.name)));
        };
        self.values[index] = Value::Bool(true);
        self.state_mut(index).age = 0.0;
        Ok(())
    }

    /// Ends a tick of `dt` seconds. It clears the triggers that were `used`, and clears and passes to `expired` those
    /// whose buffer time has run out.
    pub fn age_triggers(&mut self, dt: f64, used: &[usize], mut expired: impl FnMut(&Arc<str>)) {
        for (index, def) in self.defs.iter().enumerate().take(self.states.len()) {
            let (Some(buffer), Value::Bool(true)) = (def.trigger_buffer, &self.values[index]) else { continue };
            self.states[index].age += dt;
            let too_old = self.states[index].age > buffer + 1e-9;
            if too_old && !used.contains(&index) {
                expired(&def.name);
            }
            self.values[index] = Value::Bool(!too_old && !used.contains(&index));
        }
    }

    /// Takes over the values of `old` by name after a reload, except where the script now declares something other than
    /// it did before, in `declared`. A value pinned from the editor is kept either way.
    pub fn migrate(&mut self, old: &Params, declared: &Params) {
        for index in 0..self.defs.len() {
            let def = &self.defs[index];
            let same = |other: &Param| {
                other.name == def.name && other.trigger_buffer.is_some() == def.trigger_buffer.is_some()
            };
            let Some(old_index) = old.defs.iter().position(same) else { continue };
            let unchanged = declared.values[old_index] == self.values[index]
                && declared.is_pinned(old_index) == self.is_pinned(index);
            let held_by_slider = old.is_pinned(old_index) && !declared.is_pinned(old_index) && !self.is_pinned(index);
            if (unchanged || held_by_slider) && old.values[old_index].kind() == def.default.kind() {
                self.values[index] = old.values[old_index].clone();
                if !(old.states.is_empty() && self.states.is_empty()) {
                    *self.state_mut(index) = old.states.get(old_index).cloned().unwrap_or_default();
                }
            }
        }
    }
}
