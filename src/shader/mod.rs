//! Checks a project's WGSL, with no device, and says on which of its lines a fault lies.

pub mod effect;

use moonrig_core::error::{Error, Result, SourceLocation, bail};
use naga::{Block, Statement};

/// The most bytes in one shader file.
pub const LARGEST: usize = 64 << 10;
/// The bytes of the shader compiler's stack, touched only as needed. It recurses as deep as an expression is long.
const COMPILER_STACK: usize = LARGEST << 13;

pub const CONTRACT: &str = include_str!("../../shaders/internal/contract.wgsl");
pub const FRAME: &str = include_str!("../../shaders/internal/frame.wgsl");
pub const DEFORM: &str = include_str!("../../shaders/internal/deform.wgsl");

#[derive(Clone, PartialEq)]
pub struct Source {
    /// The file as the project names it, perhaps with folders.
    pub file: String,
    pub text: String,
}

impl Source {
    pub fn new(file: &str, text: &str) -> Self {
        Self { file: file.into(), text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") }
    }
}

/// Runs `work` where neither deep recursion nor a panic in the shader compiler can end the process.
pub fn on_compiler_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(format!("can't start the shader compiler: {error}")))?;
        thread.join().unwrap_or_else(|_| Err(Error::new("the shader compiler failed")))
    })
}

/// A compilation unit: our internal WGSL, with a project's file after it.
pub struct Unit<'a> {
    /// The functions that the internals call in the file.
    signatures: &'a [&'a str],
    source: &'a Source,
    pub code: String,
    /// Where the file starts in `code`.
    start: usize,
}

impl<'a> Unit<'a> {
    pub fn new(internals: &[&str], signatures: &'a [&'a str], source: &'a Source) -> Self {
        let internals = internals.concat();
        Self { signatures, source, start: internals.len(), code: internals + &source.text }
    }

    /// Parses and validates the unit. Call it [`on_compiler_stack`], unless the file is our own.
    pub fn check(&self) -> Result<()> {
        if self.source.text.len() > LARGEST {
            bail!("a shader may have {} KiB at most", LARGEST >> 10);
        }
        let module = naga::front::wgsl::parse_str(&self.code).map_err(|error| {
            let notes = error.notes().map(|note| format!("; {note}")).collect::<String>();
            self.fault(format!("{}{notes}", error.message()), error.labels().map(|(span, _)| span).collect())
        })?;
        let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        validator.validate(&module).map_err(|error| {
            let chain = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |error| error.source());
            let mut spans: Vec<naga::Span> = error.spans().map(|(span, _)| *span).collect();
            // The function is listed before the expression within it.
            spans.reverse();
            self.fault(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "), spans)
        })?;
        let bound = module.global_variables.iter().filter(|(_, variable)| variable.binding.is_some());
        if let Some(line) = bound.filter_map(|(handle, _)| self.line(module.global_variables.get_span(handle))).next() {
            return Err(self.at(line, "a shader can't declare bindings; it reads `scene` and its argument".into()));
        }
        let unset = module.overrides.iter().filter(|(_, constant)| constant.init.is_none());
        if let Some(line) = unset.filter_map(|(handle, _)| self.line(module.overrides.get_span(handle))).next() {
            return Err(self.at(line, "an `override` needs a value, since nothing sets one".into()));
        }
        let endless = module.functions.iter().find_map(|(_, function)| endless_loop(&function.body));
        match endless.and_then(|span| self.line(span)) {
            Some(line) => Err(self.at(line, "this loop has no way out, and would hang the graphics device".into())),
            None => Ok(()),
        }
    }

    /// Places a fault at the first of `spans` that is in the file. One that shows only in the internals is a
    /// function that they call being absent or having the wrong signature.
    fn fault(&self, cause: String, spans: Vec<naga::Span>) -> Error {
        let calling_lines = spans.iter().filter_map(|span| span.to_range()).filter(|range| range.start < self.start);
        let calls: Vec<&str> = calling_lines
            .filter_map(|range| self.code.lines().nth(line_of(&self.code, range.start) as usize - 1))
            .collect();
        let broken = self
            .signatures
            .iter()
            .find(|signature| calls.iter().any(|line| line.contains(&format!("= {}(", function_name(signature)))));
        match (broken, spans.iter().find_map(|span| self.line(*span))) {
            (Some(signature), _) => {
                let what = if self.source.text.trim().is_empty() { "the file is empty; it" } else { "this shader" };
                self.at(
                    self.declaration(function_name(signature)).unwrap_or(1),
                    format!("{what} must define `{signature}`"),
                )
            }
            (None, Some(line)) => self.at(line, cause),
            (None, None) => Error::new(cause),
        }
    }

    fn declaration(&self, function: &str) -> Option<u32> {
        let declares = |line: &str| {
            let words: Vec<&str> =
                line.split(|c: char| c.is_whitespace() || c == '(').filter(|word| !word.is_empty()).collect();
            words.starts_with(&["fn", function])
        };
        self.source.text.lines().position(declares).map(|index| index as u32 + 1)
    }

    /// The line in the file. The end of the file counts as its last line that has text.
    fn line(&self, span: naga::Span) -> Option<u32> {
        let offset = span.to_range()?.start.checked_sub(self.start)?;
        Some(line_of(self.source.text.trim_end(), offset))
    }

    fn at(&self, line: u32, cause: String) -> Error {
        Error::new(cause).at(&SourceLocation { file: self.source.file.clone(), line: Some(line) })
    }
}

fn endless_loop(block: &Block) -> Option<naga::Span> {
    block.span_iter().find_map(|(statement, span)| match statement {
        Statement::Loop { body, break_if: None, .. } if !leaves(body, true) => Some(*span),
        _ => blocks_in(statement).into_iter().find_map(endless_loop),
    })
}

/// Whether anything in `block` ends the loop around it. A `break` counts only where it `is_direct`.
fn leaves(block: &Block, is_direct: bool) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Return { .. } | Statement::Kill => true,
        Statement::Break => is_direct,
        _ => {
            let is_direct = is_direct && !matches!(statement, Statement::Loop { .. } | Statement::Switch { .. });
            blocks_in(statement).into_iter().any(|inner| leaves(inner, is_direct))
        }
    })
}

fn blocks_in(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

fn line_of(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
}

fn function_name(signature: &str) -> &str {
    signature.split([' ', '(']).nth(1).unwrap_or(signature)
}
