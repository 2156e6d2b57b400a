//! Traces an expression back through locals, fields, helper functions and modules to where its value is written.
//!
//! It runs nothing, so it can be wrong. A literal counts only if it equals the value that the script really gave.

use super::literal::ScriptFile;
use super::syntax::{Expr, ExprKind, LocalValue};
use moonrig_runtime::lua::TableKey;
use std::cell::Cell;
use std::rc::Rc;

/// The most steps that are spent on one value, which ends a function that calls itself.
const MAX_STEPS: u32 = 200;

/// An expression in a file, inside the calls that the trace has gone through.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub file: &'a Rc<ScriptFile>,
    pub expr: &'a Expr,
    pub call: Option<Rc<Call<'a>>>,
}

/// A call of one of the script's own functions.
pub(super) struct Call<'a> {
    /// The offset of the function's body.
    body: usize,
    arguments: Vec<Place<'a>>,
    /// The call that the function was made in.
    outer: Option<Rc<Call<'a>>>,
}

impl<'a> Place<'a> {
    fn at(&self, expr: &'a Expr) -> Self {
        Self { expr, ..self.clone() }
    }

    pub fn line(&self) -> u32 {
        self.file.line_at(self.expr.at)
    }
}

pub(super) struct Tracer<'a> {
    files: &'a [Rc<ScriptFile>],
    steps: Cell<u32>,
}

impl<'a> Tracer<'a> {
    pub fn new(files: &'a [Rc<ScriptFile>]) -> Self {
        Self { files, steps: Cell::new(0) }
    }

    /// Traces an expression as far as it can be.
    pub fn source_of(&self, place: Place<'a>) -> Place<'a> {
        self.steps.set(0);
        self.follow(place)
    }

    /// Traces one value of a table that has been traced.
    pub fn entry_of(&self, table: &Place<'a>, key: &TableKey) -> Option<Place<'a>> {
        self.steps.set(0);
        Some(self.follow(self.entry(table, key)?))
    }

    /// Traces one part of a vector that has been traced to a call such as `mr.vec3(0, 1, 0)`.
    pub fn part_of(&self, vector: &Place<'a>, index: usize) -> Option<Place<'a>> {
        let ExprKind::Call(callee, arguments) = &vector.expr.kind else { return None };
        let mut callee = vector.at(callee);
        self.steps.set(0);
        while !matches!(&callee.expr.kind, ExprKind::Field(_, TableKey::Field(name)) if &**name == "vec3") {
            callee = self.step(&callee)?;
        }
        Some(self.source_of(vector.at(arguments.get(index)?)))
    }

    fn follow(&self, mut place: Place<'a>) -> Place<'a> {
        while let Some(next) = self.step(&place) {
            place = next;
        }
        place
    }

    fn step(&self, place: &Place<'a>) -> Option<Place<'a>> {
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return None;
        }
        match &place.expr.kind {
            ExprKind::Name(name) => Self::variable(place, name),
            ExprKind::Field(table, key) => self.entry(&self.follow(place.at(table)), key),
            ExprKind::Call(callee, arguments) => self.result(place, callee, arguments),
            _ => None,
        }
    }

    /// Finds the value of a variable that is given one only once.
    fn variable(place: &Place<'a>, name: &str) -> Option<Place<'a>> {
        let syntax = &place.file.syntax;
        let local = syntax.local(name, place.expr.at);
        let is_same = |target: &Expr| {
            matches!(&target.kind, ExprKind::Name(other) if other == name) && syntax.local(name, target.at) == local
        };
        let mut assigned = syntax.assignments.iter().filter(|[target, value]| is_same(target) && !is_same(value));
        match (local.map(|index| &syntax.locals[index].value), assigned.next(), assigned.next()) {
            (Some(LocalValue::Given(value)), None, _) | (None | Some(LocalValue::Unset), Some([_, value]), None) => {
                Some(place.at(value))
            }
            (Some(LocalValue::Parameter { body, index }), None, _) => {
                let mut calls = std::iter::successors(place.call.as_ref(), |call| call.outer.as_ref());
                calls.find(|call| call.body == *body)?.arguments.get(*index).cloned()
            }
            _ => None,
        }
    }

    /// Finds what was last assigned to a table's field, or else what its constructor has there.
    fn entry(&self, table: &Place<'a>, key: &TableKey) -> Option<Place<'a>> {
        let ExprKind::Table(entries) = &table.expr.kind else { return None };
        let is_this_field = |target: &'a Expr| match &target.kind {
            ExprKind::Field(owner, other) => {
                other == key && std::ptr::eq(self.follow(table.at(owner)).expr, table.expr)
            }
            _ => false,
        };
        let assigned = table.file.syntax.assignments.iter().rfind(|[target, _]| is_this_field(target));
        let written = || entries.iter().rfind(|(other, _)| other == key).map(|(_, value)| value);
        Some(table.at(assigned.map(|[_, value]| value).or_else(written)?))
    }

    /// Finds what a module, or a function of the script's own, returns.
    fn result(&self, place: &Place<'a>, callee: &'a Expr, arguments: &'a [Expr]) -> Option<Place<'a>> {
        let function = self.follow(place.at(callee));
        match (&function.expr.kind, arguments) {
            (ExprKind::Function { body, returned: Some(returned) }, _) => {
                let arguments = arguments.iter().map(|argument| place.at(argument)).collect();
                let call = Call { body: *body, arguments, outer: function.call.clone() };
                Some(Place { file: function.file, expr: returned, call: Some(Rc::new(call)) })
            }
            (ExprKind::Name(name), [Expr { kind: ExprKind::Text(module), .. }]) if name == "require" => {
                let last = module.trim_end_matches(".lua").rsplit(['.', '/', '\\']).next()?;
                let is_module = |file: &&Rc<ScriptFile>| {
                    file.path.ends_with(format!("{last}.lua")) || file.path.ends_with(format!("{last}/init.lua"))
                };
                let mut files = self.files.iter().filter(is_module);
                let file = files.next().filter(|_| files.next().is_none())?;
                Some(Place { file, expr: file.syntax.returned.as_ref()?, call: None })
            }
            _ => None,
        }
    }
}
