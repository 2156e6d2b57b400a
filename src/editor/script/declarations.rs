//! A script's declarations as the panels show them: each value that was given, and where each number is written.

use super::literal::{Literal, ScriptFile};
use super::syntax::ExprKind;
use super::trace::{Place, Tracer};
use glam::DVec3;
use moonrig_runtime::lua::{Declared, DeclaredCall, DeclaredCalls, Subject, TableKey, Texts};
use moonrig_runtime::sim::Sim;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// One call that declares something.
pub struct Declaration {
    /// The function's name, such as `layer`.
    pub function: &'static str,
    pub name: Option<Arc<str>>,
    pub path: PathBuf,
    pub line: u32,
    /// Its table of options.
    pub options: Node,
}

/// A value of a declaration.
pub enum Node {
    Number(Number),
    Vector(Box<[Number; 3]>),
    Text(Arc<str>),
    Table(Vec<(TableKey, Node)>),
}

#[derive(Clone)]
pub struct Number {
    pub value: f64,
    pub origin: Origin,
}

/// Where a number comes from.
#[derive(Clone)]
pub enum Origin {
    Literal(Literal),
    /// It is computed, in this file and on this line.
    Computed(PathBuf, u32),
}

impl Number {
    pub fn literal(&self) -> Option<&Literal> {
        if let Origin::Literal(literal) = &self.origin { Some(literal) } else { None }
    }

    /// The file and line on which it is written or computed.
    pub fn place(&self) -> (PathBuf, u32) {
        match &self.origin {
            Origin::Literal(literal) => (literal.file.path.clone(), literal.line()),
            Origin::Computed(path, line) => (path.clone(), *line),
        }
    }

    /// Pairs its literal, if it is one, with a new value.
    pub fn changed_to(&self, value: f64) -> Option<(Literal, f64)> {
        Some((self.literal()?.clone(), value))
    }
}

impl Node {
    pub fn entries(&self) -> &[(TableKey, Node)] {
        if let Self::Table(entries) = self { entries } else { &[] }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let is_named = |key: &TableKey| matches!(key, TableKey::Field(other) if **other == *name);
        self.entries().iter().find(|(key, _)| is_named(key)).map(|(_, node)| node)
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        self.entries().iter().filter(|(key, _)| matches!(key, TableKey::Item(_))).map(|(_, node)| node)
    }

    pub fn number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        if let Self::Text(text) = self.field(field)? { Some(text) } else { None }
    }

    /// Lists the number that it is, the parts of a vector, or the numbers among a list's items.
    pub fn numbers(&self) -> Vec<&Number> {
        match self {
            Self::Number(number) => vec![number],
            Self::Vector(parts) => parts.iter().collect(),
            _ => self.items().filter_map(Self::number).collect(),
        }
    }

    /// Lists it and every table within it.
    pub fn tables(&self) -> Vec<&Self> {
        let inner = self.entries().iter().flat_map(|(_, node)| node.tables());
        matches!(self, Self::Table(_)).then_some(self).into_iter().chain(inner).collect()
    }

    fn literal_count(&self) -> usize {
        match self {
            Self::Table(entries) => entries.iter().map(|(_, node)| node.literal_count()).sum(),
            _ => self.numbers().into_iter().filter_map(Number::literal).count(),
        }
    }
}

/// The declarations of one load of a script. Files are parsed and numbers are traced only as a panel asks for them.
#[derive(Default)]
pub struct Declarations {
    calls: DeclaredCalls,
    /// How many calls there were when `traced` was started. A running script can add more.
    count: usize,
    texts: Texts,
    files: OnceCell<Vec<Rc<ScriptFile>>>,
    traced: RefCell<HashMap<Subject, Rc<[Declaration]>>>,
}

impl Declarations {
    /// Keeps up with the version that a simulation runs.
    pub fn follow(&mut self, sim: &Sim) {
        let calls = sim.declared();
        let count = calls.borrow().len();
        if !Rc::ptr_eq(&calls, &self.calls) || count != self.count {
            *self = Self { calls, count, texts: sim.texts(), ..Self::default() };
        }
    }

    pub fn of(&self, subject: &Subject) -> Rc<[Declaration]> {
        let trace_all = || {
            let calls = self.calls.borrow();
            calls.iter().filter(|call| call.subject == *subject).map(|call| self.trace(call)).collect()
        };
        self.traced.borrow_mut().entry(subject.clone()).or_insert_with(trace_all).clone()
    }

    pub fn of_character(&self, name: &Arc<str>) -> Rc<[Declaration]> {
        self.of(&Subject::Character(name.clone()))
    }

    fn files(&self) -> &[Rc<ScriptFile>] {
        self.files.get_or_init(|| {
            let calls = self.calls.borrow();
            let is_lua = |(path, _): &(PathBuf, _)| {
                path.extension().is_some_and(|end| end == "lua") || calls.iter().any(|call| call.path == *path)
            };
            self.texts
                .clone()
                .files()
                .filter(is_lua)
                .map(|(path, bytes)| Rc::new(ScriptFile::new(path, bytes)))
                .collect()
        })
    }

    fn trace(&self, call: &DeclaredCall) -> Declaration {
        let DeclaredCall { function, line, path, .. } = call;
        let tracer = Tracer::new(self.files());
        let untraced = Origin::Computed(path.clone(), *line);
        let mut candidates = Vec::new();
        for file in self.files().iter().filter(|file| file.path == *path) {
            for site in &file.syntax.calls {
                if let Some(expr) = site.arguments.get(call.argument)
                    && (file.line_at(site.head.start)..=file.line_at(site.head.end)).contains(line)
                {
                    let place = tracer.source_of(Place { file, expr, call: None });
                    let is_named = site.name.as_deref() == Some(*function);
                    // Several calls can share a line, and then the name that is declared tells them apart.
                    let is_subject = site.arguments.iter().any(|given| match &given.kind {
                        ExprKind::Text(text) => call.name.as_deref() == Some(text.as_str()),
                        _ => false,
                    });
                    let node = node(&call.value, Some(place), &untraced, &tracer);
                    candidates.push(((is_named, is_subject, node.literal_count()), node));
                }
            }
        }
        candidates.sort_by_key(|(fit, _)| *fit);
        // Where two fit as well, neither is sure enough to be rewritten.
        let best = candidates.pop().filter(|(fit, _)| candidates.last().is_none_or(|(next, _)| next < fit));
        let options = best.map_or_else(|| node(&call.value, None, &untraced, &tracer), |(_, node)| node);
        Declaration { function, name: call.name.clone(), path: path.clone(), line: *line, options }
    }
}

/// Joins a value to the expression that it was traced to. `outer` is where the table around it comes from.
fn node<'a>(value: &Declared, place: Option<Place<'a>>, outer: &Origin, tracer: &Tracer<'a>) -> Node {
    let here = origin(None, place.as_ref(), outer);
    match value {
        Declared::Number(value) => {
            Node::Number(Number { value: *value, origin: origin(Some(*value), place.as_ref(), outer) })
        }
        Declared::Vector(DVec3 { x, y, z }) => {
            Node::Vector(Box::new([(0, *x), (1, *y), (2, *z)].map(|(index, value)| {
                let part = place.as_ref().and_then(|place| tracer.part_of(place, index));
                Number { value, origin: origin(Some(value), part.as_ref(), &here) }
            })))
        }
        Declared::Text(text) => Node::Text(text.clone()),
        Declared::Table(entries) => {
            let entry = |(key, value): &(TableKey, Declared)| {
                let inner = place.as_ref().and_then(|place| tracer.entry_of(place, key));
                (key.clone(), node(value, inner, &here, tracer))
            };
            Node::Table(entries.iter().map(entry).collect())
        }
    }
}

fn origin(given: Option<f64>, place: Option<&Place>, outer: &Origin) -> Origin {
    let Some(place) = place else { return outer.clone() };
    match place.expr.kind {
        ExprKind::Number { end, value } if given == Some(value) => {
            Origin::Literal(Literal { file: place.file.clone(), range: place.expr.at..end, value })
        }
        _ => Origin::Computed(place.file.path.clone(), place.line()),
    }
}
