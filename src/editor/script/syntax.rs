//! What full_moon's parse of a Lua file says about where values come from: its tables, locals, assignments and calls.

use full_moon::ast::{self, Expression, FunctionArgs, Prefix, Suffix, Var};
use full_moon::node::Node;
use full_moon::tokenizer::{TokenReference, TokenType};
use full_moon::visitors::Visitor;
use moonrig_runtime::lua::TableKey;
use std::ops::Range;

/// A longer file, in bytes, is not parsed, and all its numbers count as computed.
const LARGEST: usize = 1 << 20;
/// The parser's stack in bytes. It recurses for each term of a long sum, and only what it touches takes memory.
const STACK: usize = 1 << 30;

/// An expression, with the offset in the text at which it starts.
#[derive(Debug)]
pub(super) struct Expr {
    pub at: usize,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub(super) enum ExprKind {
    /// A numeral with any minus before it. It ends at this offset.
    Number {
        end: usize,
        value: f64,
    },
    Text(String),
    Table(Vec<(TableKey, Expr)>),
    Name(String),
    Field(Box<Expr>, TableKey),
    /// What is called, and the arguments.
    Call(Box<Expr>, Vec<Expr>),
    /// A function, with what its last statement returns. Its parameters know it by the offset of its body.
    Function {
        body: usize,
        returned: Option<Box<Expr>>,
    },
    Computed,
}

/// A local variable.
pub(super) struct Local {
    pub name: String,
    /// The offsets at which it can be seen.
    pub scope: Range<usize>,
    pub value: LocalValue,
}

pub(super) enum LocalValue {
    Given(Expr),
    /// The parameter with this index, of the function whose body is at this offset.
    Parameter {
        body: usize,
        index: usize,
    },
    Unset,
}

/// A call as a statement or an expression makes it.
pub(super) struct CallSite {
    /// The offsets from its start to its opening bracket, on one of whose lines Lua reports it.
    pub head: Range<usize>,
    /// The name of the function or method, if it is called by one.
    pub name: Option<String>,
    /// A method's object is the first.
    pub arguments: Vec<Expr>,
}

#[derive(Default)]
pub(super) struct Syntax {
    pub locals: Vec<Local>,
    /// Each assignment's target and value.
    pub assignments: Vec<[Expr; 2]>,
    pub calls: Vec<CallSite>,
    /// What the file returns.
    pub returned: Option<Expr>,
    /// The end of each block that the visit is in.
    block_ends: Vec<usize>,
}

impl Syntax {
    /// Parses a file whose lines end in a line feed. One that can't be parsed has nothing in it.
    pub fn parse(text: &str) -> Self {
        let read = || {
            let ast = full_moon::parse(text).ok()?;
            let mut syntax = Self { returned: returned(ast.nodes()), ..Self::default() };
            syntax.visit_ast(&ast);
            Some(syntax)
        };
        let on_large_stack = || {
            let thread = std::thread::Builder::new().stack_size(STACK);
            std::thread::scope(|scope| thread.spawn_scoped(scope, read).ok()?.join().ok()?)
        };
        (text.len() <= LARGEST).then(on_large_stack).flatten().unwrap_or_default()
    }

    /// Finds the index of the local that a name stands for at an offset.
    pub fn local(&self, name: &str, at: usize) -> Option<usize> {
        let visible =
            self.locals.iter().enumerate().filter(|(_, local)| local.name == name && local.scope.contains(&at));
        visible.max_by_key(|(_, local)| local.scope.start).map(|(index, _)| index)
    }

    fn declare(&mut self, name: &TokenReference, scope: Range<usize>, value: LocalValue) {
        self.locals.push(Local { name: word(name), scope, value });
    }

    fn rest_of_block(&self, from: usize) -> Range<usize> {
        from..self.block_ends.last().copied().unwrap_or(usize::MAX)
    }
}

impl Visitor for Syntax {
    fn visit_block(&mut self, block: &ast::Block) {
        self.block_ends.push(span(block).end);
    }

    fn visit_block_end(&mut self, _: &ast::Block) {
        self.block_ends.pop();
    }

    fn visit_local_assignment(&mut self, statement: &ast::LocalAssignment) {
        let mut values = statement.expressions().iter();
        let scope = self.rest_of_block(span(statement).end);
        for name in statement.names() {
            self.declare(name, scope.clone(), values.next().map(expr).map_or(LocalValue::Unset, LocalValue::Given));
        }
    }

    fn visit_local_function(&mut self, statement: &ast::LocalFunction) {
        let scope = self.rest_of_block(span(statement).start);
        self.declare(statement.name(), scope, LocalValue::Given(function(statement.body())));
    }

    fn visit_function_body(&mut self, body: &ast::FunctionBody) {
        for (index, parameter) in body.parameters().iter().enumerate() {
            if let ast::Parameter::Name(name) = parameter {
                self.declare(name, span(body), LocalValue::Parameter { body: span(body).start, index });
            }
        }
    }

    fn visit_numeric_for(&mut self, statement: &ast::NumericFor) {
        self.declare(statement.index_variable(), span(statement.block()), LocalValue::Unset);
    }

    fn visit_generic_for(&mut self, statement: &ast::GenericFor) {
        for name in statement.names() {
            self.declare(name, span(statement.block()), LocalValue::Unset);
        }
    }

    fn visit_assignment(&mut self, statement: &ast::Assignment) {
        let mut values = statement.expressions().iter();
        for target in statement.variables() {
            let unknown = || Expr { at: span(target).start, kind: ExprKind::Computed };
            self.assignments.push([variable(target), values.next().map_or_else(unknown, expr)]);
        }
    }

    fn visit_function_call(&mut self, call: &ast::FunctionCall) {
        let at = span(call).start;
        let mut name = if let Prefix::Name(name) = call.prefix() { Some(word(name)) } else { None };
        for suffix in call.suffixes() {
            match suffix {
                Suffix::Index(ast::Index::Dot { name: field, .. }) => name = Some(word(field)),
                Suffix::Call(ast::Call::AnonymousCall(given)) => {
                    let head = at..span(&**given).start;
                    self.calls.push(CallSite { head, name: name.take(), arguments: arguments(given) });
                }
                Suffix::Call(ast::Call::MethodCall(method)) => {
                    let object = Expr { at, kind: ExprKind::Computed };
                    let arguments = std::iter::once(object).chain(arguments(method.args())).collect();
                    let head = at..span(method.args()).start;
                    self.calls.push(CallSite { head, name: Some(word(method.name())), arguments });
                }
                _ => name = None,
            }
        }
    }
}

fn span(node: &impl Node) -> Range<usize> {
    node.range().map_or(0..0, |(start, end)| start.bytes()..end.bytes())
}

fn word(token: &TokenReference) -> String {
    token.token().to_string()
}

fn returned(block: &ast::Block) -> Option<Expr> {
    let ast::LastStmt::Return(statement) = block.last_stmt()? else { return None };
    statement.returns().iter().next().map(expr)
}

fn function(body: &ast::FunctionBody) -> Expr {
    let at = span(body).start;
    Expr { at, kind: ExprKind::Function { body: at, returned: returned(body.block()).map(Box::new) } }
}

fn expr(expression: &Expression) -> Expr {
    let at = expression.start_position().map_or(0, |start| start.bytes());
    let kind = match expression {
        Expression::Parentheses { expression, .. } => return expr(expression),
        // In `options or {}`, it is the first that a script has written out.
        Expression::BinaryOperator { lhs, binop: ast::BinOp::Or(_), .. } => return expr(lhs),
        Expression::Function(anonymous) => return function(anonymous.body()),
        Expression::FunctionCall(call) => return chain(call.prefix(), call.suffixes()),
        Expression::Var(var) => return variable(var),
        Expression::TableConstructor(constructor) => return table(constructor),
        Expression::String(token) => return text(token),
        Expression::Number(token) => number(token, 1.0),
        Expression::UnaryOperator { unop: ast::UnOp::Minus(_), expression } => match &**expression {
            // A comment between the two would be lost in a rewrite.
            Expression::Number(token) if span(token).start <= at + 2 => number(token, -1.0),
            _ => ExprKind::Computed,
        },
        _ => ExprKind::Computed,
    };
    Expr { at, kind }
}

fn number(token: &TokenReference, sign: f64) -> ExprKind {
    let written = word(token).to_ascii_lowercase();
    let value = match written.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok().map(|whole| whole as f64),
        None => written.parse().ok(),
    };
    value.map_or(ExprKind::Computed, |value| ExprKind::Number { end: span(token).end, value: sign * value })
}

fn text(token: &TokenReference) -> Expr {
    let kind = match token.token_type() {
        TokenType::StringLiteral { literal, .. } => ExprKind::Text(literal.to_string()),
        _ => ExprKind::Computed,
    };
    Expr { at: span(token).start, kind }
}

fn key(expression: &Expression) -> Option<TableKey> {
    match expr(expression).kind {
        ExprKind::Text(name) => Some(TableKey::Field(name.into())),
        ExprKind::Number { value, .. } if value >= 1.0 && value.fract() == 0.0 => {
            Some(TableKey::Item(value as usize - 1))
        }
        _ => None,
    }
}

fn table(constructor: &ast::TableConstructor) -> Expr {
    let mut items = 0..;
    let entry = |field: &ast::Field| match field {
        ast::Field::NameKey { key, value, .. } => Some((TableKey::Field(word(key).into()), expr(value))),
        ast::Field::ExpressionKey { key: written, value, .. } => Some((key(written)?, expr(value))),
        ast::Field::NoKey(value) => Some((TableKey::Item(items.next()?), expr(value))),
        _ => None,
    };
    Expr { at: span(constructor).start, kind: ExprKind::Table(constructor.fields().iter().filter_map(entry).collect()) }
}

fn variable(var: &Var) -> Expr {
    match var {
        Var::Name(name) => Expr { at: span(name).start, kind: ExprKind::Name(word(name)) },
        Var::Expression(indexed) => chain(indexed.prefix(), indexed.suffixes()),
        _ => Expr { at: span(var).start, kind: ExprKind::Computed },
    }
}

fn arguments(given: &FunctionArgs) -> Vec<Expr> {
    match given {
        FunctionArgs::Parentheses { arguments, .. } => arguments.iter().map(expr).collect(),
        FunctionArgs::String(token) => vec![text(token)],
        FunctionArgs::TableConstructor(constructor) => vec![table(constructor)],
        _ => Vec::new(),
    }
}

/// Reads a name or a bracket with the fields and calls that follow it.
fn chain<'a>(prefix: &Prefix, suffixes: impl Iterator<Item = &'a Suffix>) -> Expr {
    /// A longer chain is computed, so that no expression is too deep to drop.
    const LONGEST: usize = 16;
    let at = span(prefix).start;
    let start = match prefix {
        Prefix::Name(name) => Expr { at, kind: ExprKind::Name(word(name)) },
        Prefix::Expression(inner) => expr(inner),
        _ => Expr { at, kind: ExprKind::Computed },
    };
    suffixes.enumerate().fold(start, |before, (count, suffix)| {
        let before = Box::new(before);
        let kind = match suffix {
            _ if count >= LONGEST => ExprKind::Computed,
            Suffix::Index(ast::Index::Dot { name, .. }) => ExprKind::Field(before, TableKey::Field(word(name).into())),
            Suffix::Index(ast::Index::Brackets { expression, .. }) => {
                key(expression).map_or(ExprKind::Computed, |key| ExprKind::Field(before, key))
            }
            Suffix::Call(ast::Call::AnonymousCall(given)) => ExprKind::Call(before, arguments(given)),
            _ => ExprKind::Computed,
        };
        Expr { at, kind }
    })
}
