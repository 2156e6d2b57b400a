//! Splits an expression into Lua's tokens, and skips its comments.

use crate::error::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Number(f64),
    Text(&'a str),
    /// A name or a keyword.
    Word(&'a str),
    Symbol(&'a str),
    End,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Token::Number(number) => write!(f, "'{number}'"),
            Token::Text(text) | Token::Word(text) | Token::Symbol(text) => write!(f, "'{text}'"),
            Token::End => f.write_str("the end"),
        }
    }
}

/// The most tokens in an expression, which bounds the depth of its tree and so of the stack.
const MAX_TOKENS: usize = 256;
const SYMBOLS: &[&str] =
    &["<=", ">=", "==", "~=", "//", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")", ",", ".", ":"];
/// Operators that people bring from other languages, each with Lua's spelling.
const FOREIGN: &[(&str, &str)] = &[("!=", "~="), ("&&", "and"), ("||", "or"), ("!", "not"), ("=", "==")];

pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if tokens.len() == MAX_TOKENS {
            bail!("an expression can have at most {MAX_TOKENS} words and signs; use a function");
        }
        if rest.starts_with("--") {
            rest = rest.trim_start_matches(|letter| letter != '\n' && letter != '\r').trim_start();
            continue;
        }
        let (token, length) = next_token(rest)?;
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn next_token(text: &str) -> Result<(Token<'_>, usize)> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        return number(text);
    }
    if text.starts_with(is_word) {
        let length = text.find(|c| !is_word(c)).unwrap_or(text.len());
        return Ok((Token::Word(&text[..length]), length));
    }
    if let Some(inside) = text.strip_prefix(['"', '\'']) {
        let Some(length) = inside.find(&text[..1]) else { bail!("a string has no closing quote") };
        return Ok((Token::Text(&inside[..length]), length + 2));
    }
    if let Some(symbol) = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    match FOREIGN.iter().find(|(foreign, _)| text.starts_with(foreign)) {
        Some((foreign, lua)) => bail!("Lua writes '{foreign}' as '{lua}'"),
        None => bail!("unexpected '{}'", text.chars().next().unwrap_or(' ')),
    }
}

fn number(text: &str) -> Result<(Token<'_>, usize)> {
    let ends_at = |&(at, c): &(usize, char)| {
        !(c.is_ascii_alphanumeric() || c == '.' || (matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E'])))
    };
    let length = text.char_indices().find(ends_at).map_or(text.len(), |(at, _)| at);
    let digits = &text[..length];
    let hexadecimal = || u32::from_str_radix(digits.strip_prefix("0x")?, 16).ok().map(f64::from);
    match digits.parse().ok().or_else(hexadecimal) {
        Some(number) => Ok((Token::Number(number), length)),
        None => bail!("'{digits}' is not a number"),
    }
}
