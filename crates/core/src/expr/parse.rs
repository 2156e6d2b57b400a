//! Parses and type-checks an expression, with Lua's precedence.
//!
//! Whatever parses has operands of the right types, so evaluation needs no checks.

use super::eval::{Expr, FUNCTIONS, Operator, VECTOR_FIELDS};
use super::token::{Token, tokenize};
use super::{BODY_FIELDS, BodyField, GraphQuery, Kind, Param, Value};
use crate::error::{Error, Result, bail};
use crate::math::Portable;
use std::cmp::Ordering;
use std::sync::Arc;

const UNARY_PRECEDENCE: u8 = 6;

/// Parses `text` as an expression that gives a value of that `kind`.
pub fn parse(text: &str, kind: Kind, params: &[Param]) -> Result<Expr> {
    let mut parser = Parser { tokens: tokenize(text)?, at: 0, params };
    let whole = parser.binary(0)?;
    if parser.peek() != Token::End {
        bail!("unexpected {}", parser.peek());
    }
    whole.expect_kind(kind)
}

/// An expression with its type.
struct Typed {
    expr: Expr,
    kind: Kind,
    /// Whether it is the first half of `condition and a or b`, and so gives either `kind` or false.
    or_false: bool,
}

impl Typed {
    fn new(expr: Expr, kind: Kind) -> Self {
        Self { expr, kind, or_false: false }
    }

    fn expect_kind(self, kind: Kind) -> Result<Expr> {
        match (self.kind, kind) {
            _ if self.or_false => bail!("'and' needs an 'or' here, as in \"fast and 2 or 1\""),
            (Kind::Number, Kind::Bool) => {
                bail!("a condition must be a boolean, as 0 is true in Lua; compare it, as in \"x > 0\"")
            }
            (Kind::Bool, Kind::Number) => bail!("expected a number, found a boolean; write \"x and 1 or 0\""),
            (Kind::Vector, Kind::Number) => {
                bail!("expected a number, found a vector; take its .x, .y, .z or :length()")
            }
            (found, _) if found != kind => bail!("expected {kind}, found {found}"),
            _ => Ok(self.expr),
        }
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    params: &'a [Param],
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens.get(self.at).copied().unwrap_or(Token::End)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol) { Ok(()) } else { bail!("expected '{symbol}', found {}", self.peek()) }
    }

    fn word(&mut self) -> Result<&'a str> {
        match self.advance() {
            Token::Word(word) => Ok(word),
            other => bail!("expected a name, found {other}"),
        }
    }

    /// Parses operands joined by operators whose precedence is higher than `above`.
    fn binary(&mut self, above: u8) -> Result<Typed> {
        let mut left = self.unary()?;
        while let Some((sign, operator, precedence)) =
            operator(self.peek()).filter(|(.., precedence)| *precedence > above)
        {
            let symbol = self.advance();
            let right = self.binary(precedence - u8::from(symbol == Token::Symbol("^")))?;
            left = combine(overload(*operator, symbol, [left.kind, right.kind]), sign, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Typed> {
        let constant = |value: Value| Typed::new(Expr::Constant(value.clone()), value.kind());
        let operand = match self.advance() {
            Token::Word("not") => {
                Typed::new(Expr::Not(Box::new(self.binary(UNARY_PRECEDENCE)?.expect_kind(Kind::Bool)?)), Kind::Bool)
            }
            Token::Symbol("-") => {
                let operand = self.binary(UNARY_PRECEDENCE)?;
                let times =
                    overload(Operator::Arithmetic(|a, b| a * b), Token::Symbol("*"), [Kind::Number, operand.kind]);
                combine(times, &"*", constant(Value::Number(-1.0)), operand)?
            }
            Token::Symbol("(") => {
                let inside = self.binary(0)?;
                self.expect(")")?;
                inside
            }
            Token::Number(number) => constant(Value::Number(number)),
            Token::Text(text) => constant(Value::Text(text.into())),
            Token::Word(word @ ("true" | "false")) => constant(Value::Bool(word == "true")),
            Token::Word("math") if self.accept(".") => match self.word()? {
                "pi" => constant(Value::Number(std::f64::consts::PI)),
                name => self.call(name)?,
            },
            Token::Word("vec3") if self.accept("(") => self.vector()?,
            Token::Word(name) if GraphQuery::FUNCTIONS.contains(&name) && self.accept("(") => self.query(name)?,
            Token::Word(name) if self.peek() == Token::Symbol("(") => self.call(name)?,
            Token::Word(name) => self.variable(name)?,
            other => bail!("expected a value, found {other}"),
        };
        if self.accept(".") || self.accept(":") { self.vector_field(operand) } else { Ok(operand) }
    }

    fn variable(&self, name: &str) -> Result<Typed> {
        Ok(match (name, self.params.iter().position(|param| *param.name == *name)) {
            (_, Some(index)) => Typed::new(Expr::Param(index), self.params[index].default.kind()),
            ("finished", _) => Typed::new(Expr::Finished, Kind::Bool),
            ("state_time", _) => Typed::new(Expr::StateTime, Kind::Number),
            ("phase", _) => Typed::new(Expr::Phase, Kind::Number),
            _ if let Some(field) = BodyField::named(name) => {
                Typed::new(Expr::Body(field), (field.read)(&Default::default()).kind())
            }
            _ if GraphQuery::FUNCTIONS.contains(&name) => bail!("{name} is a function, as in {name}('name')"),
            _ => {
                let names = self.params.iter().map(|param| &*param.name).chain(["finished", "state_time", "phase"]);
                let is_hidden = |name: &&str| self.params.iter().any(|param| *param.name == **name);
                let of_body = BODY_FIELDS.iter().map(|field| field.name).filter(|name| !is_hidden(name));
                return Err(Error::unknown("parameter", name, names.chain(of_body)));
            }
        })
    }

    fn vector(&mut self) -> Result<Typed> {
        let mut part = |closing| {
            let number = self.binary(0)?.expect_kind(Kind::Number)?;
            self.expect(closing).map(|()| number)
        };
        Ok(Typed::new(Expr::Vector(Box::new([part(",")?, part(",")?, part(")")?])), Kind::Vector))
    }

    fn vector_field(&mut self, vector: Typed) -> Result<Typed> {
        let name = self.word()?;
        let unknown = || Error::unknown("vector field", name, VECTOR_FIELDS.iter().map(|(name, _)| name));
        let vector_field = VECTOR_FIELDS.iter().find(|(field, _)| *field == name).ok_or_else(unknown)?;
        if name == "length" {
            self.expect("(").and_then(|()| self.expect(")"))?;
        }
        Ok(Typed::new(Expr::VectorField(vector_field, Box::new(vector.expect_kind(Kind::Vector)?)), Kind::Number))
    }

    /// Parses the arguments of one of [`GraphQuery::FUNCTIONS`].
    fn query(&mut self, function: &str) -> Result<Typed> {
        let name = self.quoted_name(function)?;
        let query = match function {
            "curve" => GraphQuery::Curve { name, default: if self.accept(",") { self.literal()? } else { 0.0 } },
            "in_window" => GraphQuery::InWindow(name),
            "state" => GraphQuery::State(name),
            _ if self.accept(",") => GraphQuery::InState { layer: Some(name), path: self.quoted_name(function)? },
            _ => GraphQuery::InState { layer: None, path: name },
        };
        self.expect(")")?;
        let kind = query.kind();
        Ok(Typed::new(Expr::Graph(Arc::new(query)), kind))
    }

    fn quoted_name(&mut self, function: &str) -> Result<Arc<str>> {
        match self.advance() {
            Token::Text(name) => Ok(name.into()),
            other => bail!("{function} takes a name in quotes, as in {function}('name'), not {other}"),
        }
    }

    fn literal(&mut self) -> Result<f64> {
        let sign = if self.accept("-") { -1.0 } else { 1.0 };
        match self.advance() {
            Token::Number(number) => Ok(sign * number),
            other => bail!("a curve's default must be a plain number, not {other}"),
        }
    }

    fn call(&mut self, name: &str) -> Result<Typed> {
        let names = FUNCTIONS.iter().map(|function| function.name).chain(GraphQuery::FUNCTIONS);
        let unknown = || Error::unknown("function", name, names);
        let function = FUNCTIONS.iter().find(|function| function.name == name).ok_or_else(unknown)?;
        self.expect("(")?;
        let mut arguments = vec![self.binary(0)?.expect_kind(Kind::Number)?];
        while self.accept(",") {
            arguments.push(self.binary(0)?.expect_kind(Kind::Number)?);
        }
        self.expect(")")?;
        match function.arity {
            (fewest, _) if arguments.len() < fewest => bail!("{name} needs {fewest} arguments"),
            (_, most) if arguments.len() > most => {
                bail!("{name} takes at most {most}, not {} arguments", arguments.len())
            }
            _ => Ok(Typed::new(Expr::Call(function, arguments), Kind::Number)),
        }
    }
}

/// The binary operators, each with its symbol and its precedence.
static OPERATORS: [(&str, Operator, u8); 15] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("==", Operator::Equal(true), 3),
    ("~=", Operator::Equal(false), 3),
    ("<", Operator::Compare(Ordering::is_lt), 3),
    ("<=", Operator::Compare(Ordering::is_le), 3),
    (">", Operator::Compare(Ordering::is_gt), 3),
    (">=", Operator::Compare(Ordering::is_ge), 3),
    ("+", Operator::Arithmetic(|a, b| a + b), 4),
    ("-", Operator::Arithmetic(|a, b| a - b), 4),
    ("*", Operator::Arithmetic(|a, b| a * b), 5),
    ("/", Operator::Arithmetic(|a, b| a / b), 5),
    ("//", Operator::Arithmetic(|a, b| (a / b).floor()), 5),
    ("%", Operator::Arithmetic(|a, b| if (a % b) * b < 0.0 { a % b + b } else { a % b }), 5),
    ("^", Operator::Arithmetic(f64::portable_powf), UNARY_PRECEDENCE + 1),
];

fn operator(token: Token) -> Option<&'static (&'static str, Operator, u8)> {
    let (Token::Symbol(text) | Token::Word(text)) = token else { return None };
    OPERATORS.iter().find(|(sign, ..)| *sign == text)
}

/// Picks an operator's vector form where it has one. Vectors add to vectors, and are multiplied and divided by vectors
/// or numbers.
fn overload(operator: Operator, symbol: Token, kinds: [Kind; 2]) -> Operator {
    use Kind::{Number, Vector};
    match (operator, symbol, kinds) {
        (Operator::Arithmetic(apply), Token::Symbol("+" | "-" | "*" | "/"), [Vector, Vector])
        | (Operator::Arithmetic(apply), Token::Symbol("*" | "/"), [Vector, Number])
        | (Operator::Arithmetic(apply), Token::Symbol("*"), [Number, Vector]) => Operator::Componentwise(apply),
        _ => operator,
    }
}

/// Checks the types of an operator's operands, and joins them.
fn combine(operator: Operator, sign: &'static &'static str, left: Typed, right: Typed) -> Result<Typed> {
    let (left_kind, right_kind) = (left.kind, right.kind);
    let right_or_false = right.or_false;
    let (operands, kind, or_false) = match operator {
        Operator::And => ([left.expect_kind(Kind::Bool)?, right.expr], right_kind, right_kind != Kind::Bool),
        Operator::Or if left.or_false && left_kind == right_kind => {
            ([left.expr, right.expr], right_kind, right_or_false)
        }
        Operator::Or if left.or_false => {
            bail!("'and' gives {left_kind} but 'or' gives {right_kind}; is a comparison missing?")
        }
        Operator::Or => ([left.expect_kind(Kind::Bool)?, right.expect_kind(Kind::Bool)?], Kind::Bool, false),
        Operator::Equal(_) if left_kind != right_kind => bail!("{left_kind} never equals {right_kind}"),
        Operator::Equal(_) => ([left.expect_kind(left_kind)?, right.expect_kind(left_kind)?], Kind::Bool, false),
        Operator::Compare(_) => {
            ([left.expect_kind(Kind::Number)?, right.expect_kind(Kind::Number)?], Kind::Bool, false)
        }
        Operator::Componentwise(_) => {
            ([left.expect_kind(left_kind)?, right.expect_kind(right_kind)?], Kind::Vector, false)
        }
        Operator::Arithmetic(_) => {
            ([left.expect_kind(Kind::Number)?, right.expect_kind(Kind::Number)?], Kind::Number, false)
        }
    };
    Ok(Typed { expr: Expr::Binary(operator, Box::new(operands), sign), kind, or_false })
}
