//! Reads BVH text by word or by line, and keeps count of the line number for errors.

use moonrig_core::error::{Result, bail};

/// A cursor over the text.
pub struct Tokens<'a> {
    rest: &'a str,
    line: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        // DOS ends a file with Ctrl-Z, and some writers pad it with zeros.
        Self { rest: text.trim_end_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\x1a'), line: 1 }
    }

    /// The line of what was last read, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// Reads the next word. A brace or a colon is a word by itself.
    pub fn word(&mut self) -> Option<&'a str> {
        self.skip_space();
        let end = self.rest.find(|c: char| c.is_whitespace() || matches!(c, '{' | '}' | ':'));
        Some(self.advance(end.map_or(self.rest.len(), |end| end.max(1)))).filter(|word| !word.is_empty())
    }

    /// Reads the next word only if it is this one, in any case.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let before = Self { ..*self };
        let is_next = self.word().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if !is_next {
            *self = before;
        }
        is_next
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        if self.accept(keyword) { Ok(()) } else { self.unexpected(&format!("'{keyword}'")) }
    }

    /// Returns the error for a next word that is not what is `wanted`.
    pub fn unexpected<T>(&mut self, wanted: &str) -> Result<T> {
        let word = self.needed(wanted)?;
        bail!("expected {wanted}, but found '{}'", shortened(word))
    }

    /// Reads the next word. At the end of the file, the error says that `wanted` is missing.
    pub fn needed(&mut self, wanted: &str) -> Result<&'a str> {
        let Some(word) = self.word() else { bail!("the file is cut short: expected {wanted}") };
        Ok(word)
    }

    pub fn number(&mut self) -> Result<f64> {
        number(self.needed("a number")?)
    }

    /// Reads a whole number of `what`, which can't be negative.
    pub fn count(&mut self, what: &str) -> Result<usize> {
        match self.number()? {
            count if count >= 0.0 && count.fract() == 0.0 => Ok(count as usize),
            count => bail!("{count} is not a number of {what}"),
        }
    }

    /// Reads a joint's name: the rest of this line, up to any opening brace.
    pub fn name(&mut self) -> &'a str {
        self.advance(self.rest.find(['{', '\r', '\n']).unwrap_or(self.rest.len())).trim()
    }

    /// Reads the next line that is not blank.
    pub fn row(&mut self) -> Option<&'a str> {
        self.skip_space();
        let end = self.rest.bytes().position(|byte| byte == b'\n' || byte == b'\r');
        Some(self.advance(end.unwrap_or(self.rest.len()))).filter(|row| !row.is_empty())
    }

    fn skip_space(&mut self) {
        let space = self.advance(self.rest.len() - self.rest.trim_start().len());
        // A carriage return ends a line only where no line feed does.
        let count = |end: u8| space.bytes().filter(|byte| *byte == end).count();
        let lines = if space.contains('\n') { count(b'\n') } else { count(b'\r') };
        self.line = self.line.saturating_add(lines as u32);
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }
}

/// Parses a number that is finite, even as an `f32`.
pub fn number(word: &str) -> Result<f64> {
    match word.parse::<f64>() {
        Ok(number) if (number as f32).is_finite() => Ok(number),
        Ok(_) => bail!("'{}' is not a finite number", shortened(word)),
        Err(_) if word.contains(',') => {
            bail!("'{}' has a comma; write numbers with a decimal point, and spaces between them", shortened(word))
        }
        Err(_) => bail!("'{}' is not a number", shortened(word)),
    }
}

/// Cuts and escapes a word for a message, since a damaged file can be one long word.
pub fn shortened(word: &str) -> String {
    word.chars().take(40).flat_map(char::escape_debug).collect()
}
