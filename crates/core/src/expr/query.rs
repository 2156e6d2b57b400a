//! What expressions can ask of the animation graph: a curve's value, an open window or an active state.
//!
//! The graph is changing while its own expressions are evaluated, so they read answers that were noted beforehand. A
//! character notes only those that its expressions ask for.

use super::{Kind, Value};
use std::fmt;
use std::sync::Arc;

/// One question about a character's graph.
#[derive(Clone, Debug, PartialEq)]
pub enum GraphQuery {
    /// The blended value of the clips' curves of one name.
    Curve {
        /// The curve's name.
        name: Arc<str>,
        /// The value that a clip with no such curve has.
        default: f64,
    },
    /// Whether an event window of this name is open.
    InWindow(Arc<str>),
    /// The path of the active state in the layer of this name.
    State(Arc<str>),
    /// Whether a state, or one nested in it, is active.
    InState {
        /// The layer's name. With `None`, any layer counts.
        layer: Option<Arc<str>>,
        /// The state's path.
        path: Arc<str>,
    },
}

impl GraphQuery {
    /// The names of the functions that ask them.
    pub(super) const FUNCTIONS: [&str; 4] = ["curve", "in_state", "in_window", "state"];

    /// The type of its answer.
    pub(super) fn kind(&self) -> Kind {
        self.idle_answer().kind()
    }

    /// The answer for a graph that plays nothing.
    fn idle_answer(&self) -> Value {
        match self {
            Self::Curve { default, .. } => Value::Number(*default),
            Self::InWindow(_) | Self::InState { .. } => Value::Bool(false),
            Self::State(_) => Value::Text(Arc::default()),
        }
    }

    /// Returns the function's name and then its arguments.
    pub(super) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Curve { name, default } => serde_json::json!(["curve", name, default]),
            Self::InWindow(name) => serde_json::json!(["in_window", name]),
            Self::State(layer) => serde_json::json!(["state", layer]),
            Self::InState { layer: Some(layer), path } => serde_json::json!(["in_state", layer, path]),
            Self::InState { layer: None, path } => serde_json::json!(["in_state", path]),
        }
    }
}

impl fmt::Display for GraphQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Curve { name, .. } => write!(f, "curve('{name}')"),
            Self::InWindow(name) => write!(f, "in_window('{name}')"),
            Self::State(layer) => write!(f, "state('{layer}')"),
            Self::InState { path, .. } => write!(f, "in_state('{path}')"),
        }
    }
}

/// The queries that one character's expressions make, each with its latest answer.
#[derive(Clone, Debug, Default)]
pub struct GraphAnswers(Vec<(Arc<GraphQuery>, Value)>);

impl GraphAnswers {
    /// Has a query answered from now on.
    pub fn add(&mut self, query: &Arc<GraphQuery>) {
        if self.queries().all(|known| known != query) {
            self.0.push((query.clone(), query.idle_answer()));
        }
    }

    /// Lists the queries.
    pub fn queries(&self) -> impl Iterator<Item = &Arc<GraphQuery>> {
        self.0.iter().map(|(query, _)| query)
    }

    /// Whether no expression asks anything.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Answers every query anew. `None` stands for a graph that has nothing to say to it.
    pub fn update(&mut self, answer: impl Fn(&GraphQuery) -> Option<Value>) {
        for (query, value) in &mut self.0 {
            *value = answer(query).unwrap_or_else(|| query.idle_answer());
        }
    }

    pub(super) fn get(&self, query: &Arc<GraphQuery>) -> Value {
        let known = self.0.iter().find(|(known, _)| Arc::ptr_eq(known, query) || known == query);
        known.map_or_else(|| query.idle_answer(), |(_, value)| value.clone())
    }
}
