//! Expression trees, evaluated as Lua would evaluate them. The parser has checked their types.

use super::{BodyField, GraphQuery, Param, Scope, Value};
use crate::math::Portable;
use glam::DVec3;
use std::cmp::Ordering;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Value),
    Param(usize),
    Slot(usize),
    Finished,
    StateTime,
    Phase,
    Body(&'static BodyField),
    Graph(Arc<GraphQuery>),
    Not(Box<Expr>),
    /// A component or the length of a vector.
    VectorField(&'static VectorField, Box<Expr>),
    Vector(Box<[Expr; 3]>),
    /// An operator, its operands, and the symbol that it was written with.
    Binary(Operator, Box<[Expr; 2]>, &'static &'static str),
    Call(&'static Function, Vec<Expr>),
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    And,
    Or,
    /// This is `==` when true, and `~=` when false.
    Equal(bool),
    Compare(fn(Ordering) -> bool),
    Arithmetic(fn(f64, f64) -> f64),
    /// Arithmetic on each component of a vector, with that of another vector or with a number.
    Componentwise(fn(f64, f64) -> f64),
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    /// The fewest and the most arguments.
    pub arity: (usize, usize),
    pub apply: fn(&[f64]) -> f64,
}

/// A name that can follow a vector, and the function that reads it.
pub type VectorField = (&'static str, fn(DVec3) -> f64);

pub static VECTOR_FIELDS: [VectorField; 4] =
    [("x", |vector| vector.x), ("y", |vector| vector.y), ("z", |vector| vector.z), ("length", DVec3::length)];

pub const MAX_ARGUMENTS: usize = 8;

pub static FUNCTIONS: &[Function] = &[
    Function { name: "abs", arity: (1, 1), apply: |x| x[0].abs() },
    Function { name: "acos", arity: (1, 1), apply: |x| x[0].portable_acos() },
    Function { name: "asin", arity: (1, 1), apply: |x| x[0].portable_asin() },
    Function { name: "atan", arity: (1, 2), apply: |x| x[0].portable_atan2(x.get(1).copied().unwrap_or(1.0)) },
    Function { name: "ceil", arity: (1, 1), apply: |x| x[0].ceil() },
    Function { name: "clamp", arity: (3, 3), apply: |x| if x[0].is_nan() { x[0] } else { x[0].max(x[1]).min(x[2]) } },
    Function { name: "cos", arity: (1, 1), apply: |x| x[0].portable_cos() },
    Function { name: "deg", arity: (1, 1), apply: |x| x[0].to_degrees() },
    Function { name: "exp", arity: (1, 1), apply: |x| x[0].portable_exp() },
    Function { name: "floor", arity: (1, 1), apply: |x| x[0].floor() },
    Function { name: "fmod", arity: (2, 2), apply: |x| x[0] % x[1] },
    Function {
        name: "log",
        arity: (1, 2),
        apply: |x| x[0].portable_ln() / x.get(1).map_or(1.0, |base| base.portable_ln()),
    },
    Function {
        name: "max",
        arity: (1, MAX_ARGUMENTS),
        apply: |x| x.iter().fold(x[0], |a, &b| if b > a { b } else { a }),
    },
    Function {
        name: "min",
        arity: (1, MAX_ARGUMENTS),
        apply: |x| x.iter().fold(x[0], |a, &b| if b < a { b } else { a }),
    },
    Function { name: "rad", arity: (1, 1), apply: |x| x[0].to_radians() },
    Function { name: "sin", arity: (1, 1), apply: |x| x[0].portable_sin() },
    Function { name: "sqrt", arity: (1, 1), apply: |x| x[0].sqrt() },
    Function { name: "tan", arity: (1, 1), apply: |x| x[0].portable_tan() },
];

impl Expr {
    /// Evaluates a number. Constants and parameters, which most formulas are, take no call.
    #[inline]
    pub fn number(&self, scope: Scope) -> f64 {
        match self {
            Expr::Constant(Value::Number(number)) => *number,
            Expr::Param(index) if let Value::Number(number) = scope.inputs.params[*index] => number,
            _ => self.evaluate_number(scope),
        }
    }

    fn evaluate_number(&self, scope: Scope) -> f64 {
        match self {
            Expr::Binary(Operator::Arithmetic(apply), sides, _) => {
                apply(sides[0].number(scope), sides[1].number(scope))
            }
            _ if let Value::Number(number) = self.evaluate(scope) => number,
            _ => f64::NAN,
        }
    }

    /// Evaluates a condition. A comparison, which most conditions are, builds no [`Value`].
    #[inline]
    pub fn is_true(&self, scope: Scope) -> bool {
        match self {
            Expr::Binary(Operator::Compare(test), sides, _) => compare(*test, &sides[0], &sides[1], scope),
            _ => matches!(self.evaluate(scope), Value::Bool(true)),
        }
    }

    /// Evaluates a vector. A number is used for all three components.
    pub fn vector(&self, scope: Scope) -> DVec3 {
        match self.evaluate(scope) {
            Value::Vector(vector) => vector,
            Value::Number(number) => DVec3::splat(number),
            _ => DVec3::NAN,
        }
    }

    pub fn evaluate(&self, scope: Scope) -> Value {
        match self {
            Expr::Constant(value) => value.clone(),
            Expr::Param(index) => scope.inputs.params[*index].clone(),
            Expr::Slot(index) => scope.inputs.slots[*index].value.clone(),
            Expr::Finished => Value::Bool(scope.status.finished),
            Expr::StateTime => Value::Number(scope.status.state_time),
            Expr::Phase => Value::Number(scope.status.phase),
            Expr::Body(field) => (field.read)(scope.inputs.body),
            Expr::Graph(query) => scope.inputs.answers.get(query),
            Expr::Not(operand) => Value::Bool(operand.evaluate(scope) == Value::Bool(false)),
            Expr::VectorField((_, read_field), vector) => match vector.evaluate(scope) {
                Value::Vector(vector) => Value::Number(read_field(vector)),
                other => other,
            },
            Expr::Vector(parts) => Value::Vector(parts.each_ref().map(|part| part.number(scope)).into()),
            Expr::Binary(operator, operands, _) => operator.evaluate(&operands[0], &operands[1], scope),
            Expr::Call(function, arguments) => {
                let mut numbers = [0.0; MAX_ARGUMENTS];
                for (number, argument) in numbers.iter_mut().zip(arguments) {
                    *number = argument.number(scope);
                }
                Value::Number((function.apply)(&numbers[..arguments.len()]))
            }
        }
    }

    /// Calls `visitor` on this node and every one below it.
    pub fn visit(&self, visitor: &mut impl FnMut(&Expr)) {
        visitor(self);
        for operand in self.operands() {
            operand.visit(visitor);
        }
    }

    fn operands(&self) -> &[Expr] {
        match self {
            Expr::Not(operand) | Expr::VectorField(_, operand) => std::slice::from_ref(&**operand),
            Expr::Binary(_, operands, _) => &operands[..],
            Expr::Vector(parts) => &parts[..],
            Expr::Call(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// Converts it to the form that [`Formula::to_json_tree`](super::Formula::to_json_tree) describes.
    pub fn to_json(&self, params: &[Param]) -> serde_json::Value {
        let operation = match self {
            Expr::Constant(Value::Vector(vector)) => return serde_json::json!(["vec3", vector.x, vector.y, vector.z]),
            Expr::Constant(value) => return value.to_json(),
            Expr::Param(index) => return serde_json::json!(["param", *params[*index].name]),
            Expr::Body(field) => return serde_json::json!(["body", field.name]),
            Expr::Graph(query) => return query.to_json(),
            Expr::Slot(_) => "function",
            Expr::Finished => "finished",
            Expr::StateTime => "state_time",
            Expr::Phase => "phase",
            Expr::Not(_) => "not",
            Expr::VectorField((name, _), _) => name,
            Expr::Vector(_) => "vec3",
            Expr::Binary(.., sign) => sign,
            Expr::Call(function, _) => function.name,
        };
        std::iter::once(operation.into()).chain(self.operands().iter().map(|operand| operand.to_json(params))).collect()
    }
}

#[inline]
fn compare(test: fn(Ordering) -> bool, left: &Expr, right: &Expr, scope: Scope) -> bool {
    left.number(scope).partial_cmp(&right.number(scope)).is_some_and(test)
}

impl Operator {
    fn evaluate(self, left: &Expr, right: &Expr, scope: Scope) -> Value {
        match self {
            Operator::And | Operator::Or => {
                let value = left.evaluate(scope);
                let decides = (value == Value::Bool(false)) == matches!(self, Operator::And);
                if decides { value } else { right.evaluate(scope) }
            }
            Operator::Equal(wanted) => Value::Bool((left.evaluate(scope) == right.evaluate(scope)) == wanted),
            Operator::Compare(test) => Value::Bool(compare(test, left, right, scope)),
            Operator::Arithmetic(apply) => Value::Number(apply(left.number(scope), right.number(scope))),
            Operator::Componentwise(apply) => {
                let (left, right) = (left.vector(scope), right.vector(scope));
                Value::Vector([0, 1, 2].map(|axis| apply(left[axis], right[axis])).into())
            }
        }
    }
}
