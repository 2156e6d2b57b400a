//! A number or condition in a definition, and what it can read.

use super::{Kind, Param, Value, parse::parse, tree::Expr};
use crate::error::{Error, Result, SourceLocation};
use glam::DVec3;
use std::{cell::OnceCell, sync::Arc};

/// Far past any sensible value, and small enough to square as an `f32`.
const LARGEST: f64 = 1e9;

/// The result of a Lua function, which runs before the tick that reads it.
#[derive(Clone, Debug)]
pub struct Slot {
    pub value: Value,
    /// The parameters that the function read, so that a transition can use up the triggers among them.
    pub reads: Vec<usize>,
}

/// What every formula of one character can read during a tick.
pub struct Inputs<'a> {
    pub params: &'a [Value],
    pub slots: &'a [Slot],
    /// The character's own, in metres a second.
    pub velocity: DVec3,
    /// The model's units in a metre.
    pub units: f64,
    /// The first formula that gave no finite number.
    pub fault: OnceCell<Error>,
}

/// The reserved names: how far the state that a formula belongs to has got.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    pub finished: bool,
    /// Seconds.
    pub state_time: f64,
    /// From 0 to 1.
    pub phase: f64,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub inputs: &'a Inputs<'a>,
    pub status: Status,
}

#[derive(Clone, Debug)]
pub struct Formula {
    expr: Expr,
    /// An expression's text and place, or a function's description and place.
    source: Option<Arc<(String, SourceLocation)>>,
}

impl Formula {
    pub fn constant(value: Value) -> Self {
        Self { expr: Expr::Constant(value), source: None }
    }

    pub fn of(number: f64) -> Self {
        Self::constant(Value::Number(number))
    }

    pub fn slot(index: usize, place: SourceLocation) -> Self {
        Self { expr: Expr::Slot(index), source: Some(Arc::new((format!("function at {}", place.brief()), place))) }
    }

    pub fn parse(text: &str, kind: Kind, params: &[Param], place: SourceLocation) -> Result<Self> {
        let quoted = || format!("in \"{}\"", text.chars().take(80).collect::<String>().replace('\n', " "));
        let expr = parse(text, kind, params).map_err(|error| error.context(quoted()).at(&place))?;
        Ok(Self { expr, source: Some(Arc::new((text.to_owned(), place))) })
    }

    /// This number for a reloaded script's parameters. A Lua function is gone by then, so its last result stays.
    pub fn rebound(&self, params: &[Param], old_slots: &[Slot]) -> Result<Self> {
        match (&self.source, &self.expr) {
            (_, Expr::Slot(index)) => Ok(Self::constant(old_slots[*index].value.clone())),
            (Some(source), _) => Self::parse(&source.0, Kind::Number, params, source.1.clone()),
            _ => Ok(self.clone()),
        }
    }

    /// Always finite: anything else is reported to the scope and counts as 0.
    #[inline]
    pub fn number(&self, scope: Scope) -> f64 {
        let number = self.expr.number(scope);
        if number.is_finite() { number.clamp(-LARGEST, LARGEST) } else { self.report(number, scope) }
    }

    /// Each component is as a [`Self::number`].
    pub fn vector(&self, scope: Scope) -> DVec3 {
        let checked =
            |part: f64| if part.is_finite() { part.clamp(-LARGEST, LARGEST) } else { self.report(part, scope) };
        self.expr.vector(scope).map(checked)
    }

    #[cold]
    fn report(&self, number: f64, scope: Scope) -> f64 {
        if let Some((text, place)) = self.source.as_deref() {
            let what = if number.is_nan() { "NaN" } else { "infinity" };
            let cause = format!("\"{text}\" gave {what}; look for a division by zero or the root of a negative number");
            scope.inputs.fault.get_or_init(|| Error::new(cause).at(place));
        }
        0.0
    }

    #[inline]
    pub fn holds(&self, scope: Scope) -> bool {
        self.expr.holds(scope)
    }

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

    /// Adds the parameters that this formula reads.
    pub fn list_reads(&self, slots: &[Slot], reads: &mut Vec<usize>) {
        self.expr.visit(&mut |expr| match expr {
            Expr::Param(index) => reads.push(*index),
            Expr::Slot(index) => reads.extend(&slots[*index].reads),
            _ => {}
        });
    }

    /// As it was written, on one line.
    pub fn text(&self) -> String {
        match (&self.source, &self.expr) {
            (Some(source), _) => source.0.lines().map(str::trim).collect::<Vec<_>>().join(" "),
            (None, Expr::Constant(value)) => value.to_json().to_string(),
            (None, _) => String::new(),
        }
    }

    /// The names that it reads, each once, with their values. Without a `status`, the reserved names are left out.
    pub fn readings(
        &self,
        defs: &[Param],
        params: &[Value],
        slots: &[Slot],
        status: Option<Status>,
    ) -> Vec<(Arc<str>, Value)> {
        let param = |index: &usize| Some((defs.get(*index)?.name.clone(), params.get(*index)?.clone()));
        let mut readings = Vec::new();
        self.expr.visit(&mut |expr| match (expr, status) {
            (Expr::Param(index), _) => readings.extend(param(index)),
            (Expr::Slot(index), _) => {
                readings.extend(slots.get(*index).iter().flat_map(|slot| &slot.reads).filter_map(param))
            }
            (Expr::Finished, Some(status)) => readings.push(("finished".into(), Value::Bool(status.finished))),
            (Expr::StateTime, Some(status)) => readings.push(("state_time".into(), Value::Number(status.state_time))),
            (Expr::Phase, Some(status)) => readings.push(("phase".into(), Value::Number(status.phase))),
            _ => {}
        });
        readings.into_iter().collect::<indexmap::IndexMap<_, _>>().into_iter().collect()
    }

    /// See [`Expr::tree`].
    pub fn tree(&self, params: &[Param]) -> serde_json::Value {
        self.expr.tree(params)
    }

    /// None for a constant.
    pub fn place(&self) -> Option<&SourceLocation> {
        self.source.as_ref().map(|source| &source.1)
    }

    pub fn slot_index(&self) -> Option<usize> {
        if let Expr::Slot(index) = self.expr { Some(index) } else { None }
    }
}
