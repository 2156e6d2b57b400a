//! The shape of the JSON, field by field in its order. `schema.json` says what each means.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value as Json;

#[derive(Serialize)]
pub struct Graph {
    #[serde(rename = "$schema")]
    pub schema: &'static str,
    pub format: &'static str,
    pub version: u32,
    pub script: String,
    pub character: String,
    pub model: String,
    pub scale: f64,
    pub turn: f32,
    pub roles: IndexMap<&'static str, String>,
    pub params: Vec<Param>,
    pub layers: Vec<Layer>,
    pub clips: Vec<Motion>,
    pub modifiers: Vec<Modifier>,
    pub exact: Vec<String>,
    pub dropped: Vec<Dropped>,
    pub animations: Vec<Animation>,
}

#[derive(Serialize)]
pub struct Param {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub default: Json,
    pub buffer: Option<f64>,
    pub range: Option<(f64, f64)>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: Option<u32>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Value {
    Constant(Json),
    Expression {
        expression: String,
        tree: Json,
    },
    Function {
        function: usize,
        #[serde(flatten)]
        location: Location,
    },
}

#[derive(Serialize)]
pub struct Layer {
    pub name: String,
    pub weight: Value,
    pub mask: Option<Mask>,
    pub keyed: bool,
    pub space: &'static str,
    pub additive: Option<Json>,
    pub root_motion: bool,
    pub motion: Motion,
}

#[derive(Serialize)]
pub struct Mask {
    pub joints: IndexMap<String, f32>,
    pub morphs: IndexMap<String, f32>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Motion {
    Empty,
    Clip(Box<Clip>),
    Blend(Box<Blend>),
    Machine(Machine),
}

#[derive(Serialize)]
pub struct Clip {
    pub name: String,
    pub animation: String,
    pub from: f64,
    pub to: f64,
    pub mode: &'static str,
    pub reverse: bool,
    pub speed: Value,
    pub start: Option<Value>,
    pub stepped: Option<f64>,
    pub in_place: bool,
    pub match_speed: Value,
    pub ground_velocity: [f32; 2],
    pub events: Vec<Instant>,
    pub windows: Vec<Window>,
    pub markers: Vec<Instant>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub curves: IndexMap<String, Vec<CurveKey>>,
}

#[derive(Serialize)]
pub struct CurveKey {
    pub at: f64,
    pub value: f64,
    pub ease: &'static str,
}

#[derive(Serialize)]
pub struct Instant {
    pub name: String,
    pub at: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foot: Option<String>,
}

#[derive(Serialize)]
pub struct Window {
    pub name: String,
    pub from: f64,
    pub to: f64,
}

#[derive(Serialize)]
pub struct Blend {
    /// Whether it stands for a `gaits` motion.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub gaits: bool,
    pub space: &'static str,
    pub axes: Vec<Value>,
    pub sync: bool,
    pub damping: f64,
    pub match_speed: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<Value>,
    pub points: Vec<Point>,
}

#[derive(Serialize)]
pub struct Point {
    pub at: Vec<f64>,
    pub motion: Motion,
}

#[derive(Serialize)]
pub struct Machine {
    pub entry: String,
    pub resume: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<Value>,
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
}

#[derive(Serialize)]
pub struct State {
    pub name: String,
    pub path: String,
    pub motion: Motion,
}

#[derive(Serialize)]
pub struct Transition {
    pub from: Vec<String>,
    pub from_any: bool,
    pub to: String,
    pub when: Value,
    pub exit_time: f64,
    pub marker: Json,
    pub during: Option<String>,
    pub duration: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<IndexMap<String, f32>>,
    pub method: &'static str,
    pub ease: &'static str,
    pub entering: &'static str,
    pub interruptible: bool,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Serialize)]
pub struct Modifier {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub settings: Json,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(PartialEq, Serialize)]
pub struct Dropped {
    pub what: String,
    #[serde(flatten)]
    pub location: Location,
}

#[derive(Serialize)]
pub struct Animation {
    pub name: String,
    pub duration: f64,
    pub travel: Option<Vec<Vec<f64>>>,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        moonrig_core::error::SourceLocation { file: self.file.clone(), line: self.line }.fmt(f)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Constant(constant) => constant.fmt(f),
            Value::Expression { expression, .. } => expression.fmt(f),
            Value::Function { location, .. } => write!(f, "Lua function at {location}"),
        }
    }
}

impl Motion {
    pub fn is_gaits(&self) -> bool {
        matches!(self, Motion::Blend(blend) if blend.gaits)
    }

    /// Lists this motion and all within it, outer before inner.
    pub fn all(&self) -> Vec<&Self> {
        let inner: Vec<&Self> = match self {
            Motion::Blend(blend) => blend.points.iter().map(|point| &point.motion).collect(),
            Motion::Machine(machine) => machine.states.iter().map(|state| &state.motion).collect(),
            Motion::Empty | Motion::Clip(_) => Vec::new(),
        };
        std::iter::once(self).chain(inner.into_iter().flat_map(Self::all)).collect()
    }
}

impl Transition {
    /// Describes in words what the transition waits for.
    pub fn condition(&self) -> String {
        let parts = [
            (!matches!(self.when, Value::Constant(Json::Bool(true)))).then(|| self.when.to_string()),
            (self.exit_time > 0.0).then(|| format!("after {} s", self.exit_time)),
            self.during.as_ref().map(|window| format!("during {window}")),
            (self.marker != false).then(|| format!("at {}", self.marker.as_str().unwrap_or("a marker"))),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() { "always".into() } else { parts.join(", ") }
    }
}
