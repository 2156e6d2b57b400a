//! A character's parameters and triggers.

use crate::error::{Error, Result, bail};
use glam::DVec3;
use std::{fmt, sync::Arc};

/// Numbers and vectors are finite.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Bool(bool),
    Text(Arc<str>),
    Vector(DVec3),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    Bool,
    Text,
    Vector,
}

impl Value {
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Number(number) => (*number).into(),
            Value::Bool(boolean) => (*boolean).into(),
            Value::Text(text) => (**text).into(),
            Value::Vector(vector) => vector.to_array().into(),
        }
    }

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

    /// The same for equal values, and seldom otherwise.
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

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: Arc<str>,
    pub default: Value,
    /// For a trigger, the seconds that it waits to be used.
    pub buffer: Option<f64>,
    /// The ends of a number's slider.
    pub range: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default)]
struct Live {
    pinned: bool,
    /// Seconds since a trigger was fired.
    age: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Params {
    defs: Arc<[Param]>,
    values: Vec<Value>,
    /// Empty until one is pinned or fired.
    live: Vec<Live>,
}

impl Params {
    pub fn new(defs: Arc<[Param]>) -> Self {
        let values = defs.iter().map(|def| def.default.clone()).collect();
        Self { values, live: Vec::new(), defs }
    }

    pub fn defs(&self) -> &Arc<[Param]> {
        &self.defs
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    pub fn is_untouched(&self) -> bool {
        self.live.is_empty() && self.values.iter().eq(self.defs.iter().map(|def| &def.default))
    }

    pub fn is_pinned(&self, index: usize) -> bool {
        self.live.get(index).is_some_and(|live| live.pinned)
    }

    /// Seconds from a trigger's last firing to the end of the last tick that saw it.
    pub fn waited(&self, index: usize) -> f64 {
        self.live.get(index).map_or(0.0, |live| live.age)
    }

    fn live(&mut self, index: usize) -> &mut Live {
        self.live.resize(self.defs.len(), Live::default());
        &mut self.live[index]
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let unknown = || Error::unknown("parameter", name, self.defs.iter().map(|def| &def.name));
        self.defs.iter().position(|def| *def.name == *name).ok_or_else(unknown)
    }

    /// A pinned parameter keeps its value.
    pub fn set(&mut self, index: usize, value: Value) -> Result<()> {
        self.check(index, &value)?;
        if !self.is_pinned(index) {
            self.values[index] = value;
        }
        Ok(())
    }

    pub fn pin(&mut self, index: usize, value: Value) -> Result<()> {
        self.check(index, &value)?;
        (self.values[index], self.live(index).pinned) = (value, true);
        Ok(())
    }

    pub fn unpin(&mut self, index: usize) {
        self.live(index).pinned = false;
    }

    fn check(&self, index: usize, value: &Value) -> Result<()> {
        let Param { name, default, buffer, .. } = &self.defs[index];
        if buffer.is_some() {
            bail!("'{name}' is a trigger, which can't be set; use :fire(\"{name}\")");
        }
        if value.kind() != default.kind() {
            bail!("parameter '{name}' is {}, like its default, and can't be set to {}", default.kind(), value.kind());
        }
        Ok(())
    }

    pub fn fire(&mut self, name: &str) -> Result<()> {
        let triggers = || self.defs.iter().enumerate().filter(|(_, def)| def.buffer.is_some());
        let Some((index, _)) = triggers().find(|(_, def)| *def.name == *name) else {
            if self.find(name).is_ok() {
                bail!("'{name}' is a parameter, not a trigger; declare it as {name} = mr.trigger {{}}");
            }
            return Err(Error::unknown("trigger", name, triggers().map(|(_, def)| &def.name)));
        };
        (self.values[index], self.live(index).age) = (Value::Bool(true), 0.0);
        Ok(())
    }

    /// Ends a tick: clears the triggers that were `used`, and reports those that have waited too long.
    pub fn age_triggers(&mut self, dt: f64, used: &[usize], mut expired: impl FnMut(&Arc<str>)) {
        for (index, def) in self.defs.iter().enumerate().take(self.live.len()) {
            let Some(buffer) = def.buffer.filter(|_| self.values[index] == Value::Bool(true)) else { continue };
            self.live[index].age += dt;
            let too_old = self.live[index].age > buffer + 1e-9;
            if too_old && !used.contains(&index) {
                expired(&def.name);
            }
            self.values[index] = Value::Bool(!too_old && !used.contains(&index));
        }
    }

    /// Takes the live values of `old` by name, wherever the script declares what it declared before (`declared`).
    pub fn migrate(&mut self, old: &Params, declared: &Params) {
        for index in 0..self.defs.len() {
            let def = &self.defs[index];
            let same = |other: &Param| other.name == def.name && other.buffer.is_some() == def.buffer.is_some();
            let Some(was) = old.defs.iter().position(same) else { continue };
            let unchanged =
                declared.values[was] == self.values[index] && declared.is_pinned(was) == self.is_pinned(index);
            let held_by_slider = old.is_pinned(was) && !declared.is_pinned(was) && !self.is_pinned(index);
            if (unchanged || held_by_slider) && old.values[was].kind() == def.default.kind() {
                self.values[index] = old.values[was].clone();
                if !(old.live.is_empty() && self.live.is_empty()) {
                    *self.live(index) = old.live.get(was).cloned().unwrap_or_default();
                }
            }
        }
    }
}
