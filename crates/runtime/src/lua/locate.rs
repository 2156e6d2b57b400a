//! Finds the line on which a field of a table was written. Lua knows only the line of the call, and a state machine is
//! a page long. Where the text doesn't show the table, the answer is the nearest line that is known.

use moonrig_core::error::{Error, SourceLocation};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    /// A string as it is written, and what lies between its quotes. That is empty for a long bracket.
    Text {
        written: String,
        inside: String,
    },
    Sign(char),
}

/// One Lua file.
pub struct Source {
    pub name: String,
    pub path: PathBuf,
    text: String,
    /// The file's tokens, each with its line. They are found when first needed.
    tokens: OnceCell<Vec<(Token, u32)>>,
    /// The fields of each table that has been looked at, by the index of its opening brace.
    tables: RefCell<HashMap<usize, Rc<Fields>>>,
}

/// The index of each value's first token.
#[derive(Default)]
struct Fields {
    named: HashMap<String, usize>,
    listed: Vec<usize>,
}

/// Where a value was written. Without a source, the location is left to the running line.
#[derive(Clone, Default)]
pub struct TableLocation {
    source: Option<Rc<Source>>,
    line: u32,
    /// The opening brace, if the value is a table that was written out.
    table: Option<usize>,
}

impl Source {
    pub fn new(name: String, path: PathBuf, text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Self { name, path, text, tokens: OnceCell::new(), tables: RefCell::default() }
    }

    /// Lines `first` to `last`, counted from 1, without their indentation.
    pub fn lines(&self, first: usize, last: usize) -> String {
        self.text.lines().take(last).skip(first.saturating_sub(1)).map(str::trim).collect::<Vec<_>>().join("\n")
    }

    /// Whether the file writes out a clip event of this name: a table that has it as its `name`, and a time.
    pub fn declares_event(&self, name: &str) -> bool {
        let has_name =
            |value: &usize| matches!(self.token(*value), Some(Token::Text { inside: text, .. }) if text == name);
        let mut tables = (0..self.tokens().len()).filter(|&index| self.token(index) == Some(&Token::Sign('{')));
        tables.any(|open| {
            let named = &self.fields(open).named;
            named.get("name").is_some_and(has_name)
                && ["at", "frame", "from", "frames"].iter().any(|key| named.contains_key(*key))
        })
    }

    /// Whether the file writes out a curve of this name, as a key of a table that is given as `curves`.
    pub fn declares_curve(&self, name: &str) -> bool {
        let is_table = |index: &usize| self.token(*index) == Some(&Token::Sign('{'));
        let curves =
            (0..self.tokens().len()).filter(is_table).filter_map(|open| self.fields(open).named.get("curves").copied());
        curves.filter(is_table).any(|open| self.fields(open).named.contains_key(name))
    }

    fn tokens(&self) -> &[(Token, u32)] {
        self.tokens.get_or_init(|| tokenize(&self.text))
    }

    fn token(&self, index: usize) -> Option<&Token> {
        self.tokens().get(index).map(|(token, _)| token)
    }

    /// The first token of each comma-separated item inside the bracket at `open`.
    fn items(&self, open: usize) -> Vec<usize> {
        let (mut items, mut depth) = (vec![open + 1], 0);
        for (index, (token, _)) in self.tokens().iter().enumerate().skip(open + 1) {
            match token {
                Token::Sign('{' | '(' | '[') => depth += 1,
                Token::Word(word) if ["function", "if", "do", "repeat"].contains(&word.as_str()) => depth += 1,
                Token::Word(word) if word == "end" || word == "until" => depth -= 1,
                Token::Sign('}' | ')' | ']') if depth == 0 => break,
                Token::Sign('}' | ')' | ']') => depth -= 1,
                Token::Sign(',' | ';') if depth == 0 => items.push(index + 1),
                _ => {}
            }
        }
        items
    }

    fn fields(&self, open: usize) -> Rc<Fields> {
        let read = || {
            let mut fields = Fields::default();
            for item in self.items(open) {
                match [0, 1, 3].map(|offset| self.token(item + offset)) {
                    [Some(Token::Word(key)), Some(Token::Sign('=')), _] => {
                        fields.named.insert(key.clone(), item + 2);
                    }
                    [Some(Token::Sign('[')), Some(Token::Text { inside: key, .. }), Some(Token::Sign('='))] => {
                        fields.named.insert(key.clone(), item + 4);
                    }
                    [Some(Token::Sign('[' | '}')) | None, ..] => {}
                    _ => fields.listed.push(item),
                }
            }
            Rc::new(fields)
        };
        self.tables.borrow_mut().entry(open).or_insert_with(read).clone()
    }

    /// The table that the value at `start` is: written there, or given to a name further up.
    fn table_at(&self, start: usize) -> Option<usize> {
        match (self.token(start)?, self.token(start + 1)?) {
            (Token::Sign('{'), _) => Some(start),
            (name @ Token::Word(_), Token::Sign(',' | ';' | '}' | ')')) => {
                let is_local = |at: &usize| {
                    self.token(*at) == Some(name)
                        && matches!(self.token(at - 1), Some(Token::Word(word)) if word == "local")
                };
                let at = (1..start).rfind(is_local)?;
                (self.token(at + 1) == Some(&Token::Sign('=')) && self.token(at + 2) == Some(&Token::Sign('{')))
                    .then_some(at + 2)
            }
            _ => None,
        }
    }
}

impl TableLocation {
    /// Puts this line on an error, if it is known.
    pub fn blame(&self, error: Error) -> Error {
        match self.source_location() {
            Some(location) => error.at(&location),
            None => error,
        }
    }

    /// Locates the last argument of the call to `function` on `line`.
    pub fn of_call(source: Rc<Source>, line: u32, function: &str) -> Self {
        let tokens = source.tokens();
        let on_line = tokens.partition_point(|(_, at)| *at < line)..tokens.partition_point(|(_, at)| *at <= line);
        let table = on_line
            .into_iter()
            .find(|&at| matches!(&tokens[at].0, Token::Word(word) if word == function))
            .and_then(|at| {
                let is_parenthesised = source.token(at + 1) == Some(&Token::Sign('('));
                source.table_at(if is_parenthesised { *source.items(at + 1).last()? } else { at + 1 })
            });
        Self { source: Some(source), line, table }
    }

    /// Locates a named field of this table.
    pub fn field(&self, key: &str) -> Self {
        self.inner(|fields| fields.named.get(key).copied())
    }

    /// Locates an item of this list, counted from 0.
    pub fn item(&self, index: usize) -> Self {
        self.inner(|fields| fields.listed.get(index).copied())
    }

    fn inner(&self, pick: impl FnOnce(&Fields) -> Option<usize>) -> Self {
        let found = self.source.as_ref().zip(self.table).and_then(|(source, table)| {
            let start = pick(&source.fields(table))?;
            Some((source.tokens().get(start)?.1, source.table_at(start)))
        });
        let (line, table) = found.unwrap_or((self.line, None));
        Self { source: self.source.clone(), line, table }
    }

    /// The file and line, if the source is known.
    pub fn source_location(&self) -> Option<SourceLocation> {
        self.source.as_ref().map(|source| SourceLocation { file: source.name.clone(), line: Some(self.line) })
    }
}

/// A string that is written out in some Lua.
pub struct StringLiteral {
    /// What it holds, with its escapes read.
    pub value: String,
    /// Whether it comes straight after `require`.
    pub is_module: bool,
}

/// Lists the strings of some Lua, in order.
pub fn string_literals(text: &str) -> Vec<StringLiteral> {
    let Ok(lua) = mlua::Lua::new_with(mlua::StdLib::NONE, mlua::LuaOptions::default()) else { return Vec::new() };
    let mut is_module = false;
    let literal = |(token, _)| match token {
        // Lua itself reads the escapes. The token is one string, so nothing else is run.
        Token::Text { written, .. } => {
            let is_module = std::mem::take(&mut is_module);
            Some(StringLiteral { value: lua.load(format!("return {written}")).eval().ok()?, is_module })
        }
        Token::Sign('(') => None,
        other => {
            is_module = matches!(other, Token::Word(word) if word == "require");
            None
        }
    };
    tokenize(text).into_iter().filter_map(literal).collect()
}

fn tokenize(text: &str) -> Vec<(Token, u32)> {
    let (mut tokens, mut line, mut rest) = (Vec::new(), 1, text);
    while let Some(first) = rest.chars().next() {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (token, length) = if let Some(comment) = rest.strip_prefix("--") {
            (None, 2 + long_bracket(comment).unwrap_or_else(|| comment.find('\n').unwrap_or(comment.len())))
        } else if let Some(length) = long_bracket(rest) {
            (Some(Token::Text { written: rest[..length].into(), inside: String::new() }), length)
        } else if let Some(length) = rest.strip_prefix(['"', '\'']).and_then(|inside| quoted(inside, first)) {
            (Some(Token::Text { written: rest[..length + 2].into(), inside: rest[1..1 + length].into() }), length + 2)
        } else if is_word(first) {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            (Some(Token::Word(rest[..length].into())), length)
        } else if rest.starts_with("==") {
            (Some(Token::Sign('≡')), 2)
        } else {
            ((!first.is_whitespace()).then_some(Token::Sign(first)), first.len_utf8())
        };
        tokens.extend(token.map(|token| (token, line)));
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    tokens
}

/// The length of a `[==[ ... ]==]` at the start of `text`.
fn long_bracket(text: &str) -> Option<usize> {
    let level = text.strip_prefix('[')?.bytes().take_while(|byte| *byte == b'=').count();
    let close = format!("]{}]", "=".repeat(level));
    text[1 + level..].starts_with('[').then(|| text.find(&close).map_or(text.len(), |at| at + close.len()))
}

/// The length of what follows an opening `quote`, up to the closing one.
fn quoted(text: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    text.find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })
}
