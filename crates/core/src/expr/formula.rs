//! A number, vector or condition in a definition, and the inputs that it can read.
//!
//! A formula never gives the simulation a number that is not finite. It gives 0 instead, and records an error.

use super::{GraphAnswers, GraphQuery, Kind, Param, Value, eval::Expr, parse::parse};
use crate::body::BodyMotion;
use crate::error::{Error, Result, SourceLocation};
use glam::DVec3;
use std::{cell::OnceCell, sync::Arc};

/// Results are clamped to this, which is far past any sensible value and small enough to square as an `f32`.
pub const MAX_MAGNITUDE: f64 = 1e9;

/// Holds the result of a Lua function that stands for a formula. The function runs before the tick that reads it.
#[derive(Clone, Debug)]
pub struct Slot {
    /// What the function last returned.
    pub value: Value,
    /// The indices of the parameters that the function read, so that a transition can consume the triggers among them.
    pub reads: Vec<usize>,
}

/// What every formula of one character can read during a tick.
pub struct Inputs<'a> {
    /// The parameters' values, by index.
    pub params: &'a [Value],
    /// The results of the character's Lua functions, by index.
    pub slots: &'a [Slot],
    /// What the character's graph has answered to its expressions' queries.
    pub answers: &'a GraphAnswers,
    /// The character's velocity in world space, in metres a second.
    pub velocity: DVec3,
    /// How the character moved in its last movement stage.
    pub body: &'a BodyMotion,
    /// How many of the model's units make a metre, which is 1 over the character's scale.
    pub units: f64,
    /// The error of the first formula whose result was not finite.
    pub fault: OnceCell<Error>,
}

/// The progress of the state that a formula belongs to, which expressions read by these three reserved names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    /// Whether the state's clip plays once and has reached its end.
    pub finished: bool,
    /// The seconds since the state was entered.
    pub state_time: f64,
    /// How far the state's leading clip is through its cycle, from 0 to 1.
    pub phase: f64,
}

/// Everything that one formula can read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The values that all of the character's formulas share.
    pub inputs: &'a Inputs<'a>,
    /// The progress of the formula's own state.
    pub status: Status,
}

/// A value that is evaluated each time it is read: a constant, an expression, or the result of a Lua function.
#[derive(Clone, Debug)]
pub struct Formula {
    expr: Expr,
    /// The expression's text or the function's description, and where it was written. A constant has none.
    source: Option<Arc<(String, SourceLocation)>>,
}

impl Formula {
    /// Makes a formula that always gives `value`.
    pub fn constant(value: Value) -> Self {
        Self { expr: Expr::Constant(value), source: None }
    }

    /// Makes a formula that always gives `number`.
    pub fn of(number: f64) -> Self {
        Self::constant(Value::Number(number))
    }

    /// Makes a formula that reads the [`Slot`] of that index, for the Lua function at `location`.
    pub fn slot(index: usize, location: SourceLocation) -> Self {
        Self {
            expr: Expr::Slot(index),
            source: Some(Arc::new((format!("function at {}", location.brief()), location))),
        }
    }

    /// Parses an expression in Lua's syntax, and checks that it gives a value of that `kind`.
    pub fn parse(text: &str, kind: Kind, params: &[Param], location: SourceLocation) -> Result<Self> {
        let quoted = || format!("in \"{}\"", text.chars().take(80).collect::<String>().replace('\n', " "));
        let expr = parse(text, kind, params).map_err(|error| error.context(quoted()).at(&location))?;
        Ok(Self { expr, source: Some(Arc::new((text.to_owned(), location))) })
    }

    /// Binds a number formula to a reloaded script's parameters. A Lua function is gone by then, so its last result
    /// becomes a constant.
    pub fn rebind(&self, params: &[Param], old_slots: &[Slot]) -> Result<Self> {
        match (&self.source, &self.expr) {
            (_, Expr::Slot(index)) => Ok(Self::constant(old_slots[*index].value.clone())),
            (Some(source), _) => Self::parse(&source.0, Kind::Number, params, source.1.clone()),
            _ => Ok(self.clone()),
        }
    }

    /// Evaluates a number, clamped to ±10⁹. A result that is not finite counts as 0, and sets [`Inputs::fault`].
    #[inline]
    pub fn number(&self, scope: Scope) -> f64 {
        let number = self.expr.number(scope);
        if number.is_finite() { number.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) } else { self.record_fault(number, scope) }
    }

    /// Evaluates a vector. Each component is checked as [`Self::number`] checks a number.
    pub fn vector(&self, scope: Scope) -> DVec3 {
        let checked = |part: f64| {
            if part.is_finite() { part.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) } else { self.record_fault(part, scope) }
        };
        self.expr.vector(scope).map(checked)
    }

    #[cold]
    fn record_fault(&self, number: f64, scope: Scope) -> f64 {
        if let Some((text, location)) = self.source.as_deref() {
            let what = if number.is_nan() { "NaN" } else { "infinity" };
            let cause = format!("\"{text}\" gave {what}; look for a division by zero or the root of a negative number");
            scope.inputs.fault.get_or_init(|| Error::new(cause).at(location));
        }
        0.0
    }

    /// Evaluates a value of any kind, such as a string.
    pub fn value(&self, scope: Scope) -> Value {
        self.expr.evaluate(scope)
    }

    /// Evaluates a condition.
    #[inline]
    pub fn is_true(&self, scope: Scope) -> bool {
        self.expr.is_true(scope)
    }

    /// Whether it reads `finished`.
    pub fn reads_finished(&self) -> bool {
        let mut found = false;
        self.expr.visit(&mut |expr| found |= matches!(expr, Expr::Finished));
        found
    }

    /// Whether it reads `finished`, `state_time` or `phase`.
    pub fn reads_status(&self) -> bool {
        let mut found = false;
        self.expr.visit(&mut |expr| found |= matches!(expr, Expr::Finished | Expr::StateTime | Expr::Phase));
        found
    }

    /// Appends the indices of the parameters that it reads, with repeats.
    pub fn list_reads(&self, slots: &[Slot], reads: &mut Vec<usize>) {
        self.expr.visit(&mut |expr| match expr {
            Expr::Param(index) => reads.push(*index),
            Expr::Slot(index) => reads.extend(&slots[*index].reads),
            _ => {}
        });
    }

    /// Lists what it asks of the graph, with repeats.
    pub fn queries(&self) -> Vec<Arc<GraphQuery>> {
        let mut queries = Vec::new();
        self.expr.visit(&mut |expr| {
            if let Expr::Graph(query) = expr {
                queries.push(query.clone());
            }
        });
        queries
    }

    /// Returns the number that it always gives, if it is a constant.
    pub fn as_constant(&self) -> Option<f64> {
        if let Expr::Constant(Value::Number(number)) = self.expr { Some(number) } else { None }
    }

    /// Returns it as it was written, on one line.
    pub fn text(&self) -> String {
        match (&self.source, &self.expr) {
            (Some(source), _) => source.0.lines().map(str::trim).collect::<Vec<_>>().join(" "),
            (None, Expr::Constant(value)) => value.to_json().to_string(),
            (None, _) => String::new(),
        }
    }

    /// Returns each name that it reads, once, with its value. With no `status`, the reserved names are left out.
    pub fn readings(
        &self,
        defs: &[Param],
        params: &[Value],
        slots: &[Slot],
        (body, answers): (&BodyMotion, &GraphAnswers),
        status: Option<Status>,
    ) -> Vec<(Arc<str>, Value)> {
        let param = |index: &usize| Some((defs.get(*index)?.name.clone(), params.get(*index)?.clone()));
        let mut readings = Vec::new();
        self.expr.visit(&mut |expr| match (expr, status) {
            (Expr::Param(index), _) => readings.extend(param(index)),
            (Expr::Slot(index), _) => {
                if let Some(slot) = slots.get(*index) {
                    readings.extend(slot.reads.iter().filter_map(param));
                }
            }
            (Expr::Body(field), _) => readings.push((field.name.into(), (field.read)(body))),
            (Expr::Graph(query), _) => readings.push((query.to_string().into(), answers.get(query))),
            (Expr::Finished, Some(status)) => readings.push(("finished".into(), Value::Bool(status.finished))),
            (Expr::StateTime, Some(status)) => readings.push(("state_time".into(), Value::Number(status.state_time))),
            (Expr::Phase, Some(status)) => readings.push(("phase".into(), Value::Number(status.phase))),
            _ => {}
        });
        readings.into_iter().collect::<indexmap::IndexMap<_, _>>().into_iter().collect()
    }

    /// Returns its syntax tree, so that a port to another engine needs no parser. A constant is itself, and anything
    /// else is a list of an operation and its operands.
    pub fn to_json_tree(&self, params: &[Param]) -> serde_json::Value {
        self.expr.to_json(params)
    }

    /// Returns where it was written, or `None` for a constant.
    pub fn location(&self) -> Option<&SourceLocation> {
        self.source.as_ref().map(|source| &source.1)
    }

    /// Returns the index of the [`Slot`] that it reads, if it stands for a Lua function.
    pub fn slot_index(&self) -> Option<usize> {
        if let Expr::Slot(index) = self.expr { Some(index) } else { None }
    }
}
