//! Cuts a source into statements, and refuses those that the parser could not take safely.

use super::Fault;

/// The most brackets inside one another. The parser is recursive.
pub const MAX_NESTING: usize = 64;
/// The longest statement. One is parsed without pausing.
pub const MAX_STATEMENT_BYTES: usize = 16 << 20;

pub(super) struct Statements<'a> {
    characters: std::str::Chars<'a>,
    pub line: usize,
}

impl<'a> Statements<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { characters: source.trim_start_matches('\u{feff}').chars(), line: 1 }
    }

    /// The line on which the next statement begins, and its text with no comments and single spaces.
    /// Strings only ever document things, and are emptied.
    pub fn next(&mut self) -> Result<Option<(usize, String)>, Fault> {
        let (mut text, mut first_line, mut depth) = (String::new(), self.line, 0usize);
        while let Some(mut character) = self.characters.next() {
            match character {
                '%' => character = self.characters.find(|&it| it == '\n').unwrap_or(' '),
                '"' => {
                    while let Some(inner) = self.characters.next().filter(|&it| it != '"') {
                        self.line += usize::from(inner == '\n');
                        if inner == '\\' {
                            self.characters.next();
                        }
                    }
                    text.push('"');
                }
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if text.is_empty() {
                first_line = self.line;
            }
            self.line += usize::from(character == '\n');
            if !character.is_whitespace() {
                text.push(character);
            } else if !text.is_empty() && !text.ends_with(' ') {
                text.push(' ');
            }
            if depth > MAX_NESTING {
                return Err((
                    self.line,
                    format!("nesting is over the limit of {MAX_NESTING} levels"),
                ));
            }
            if text.len() > MAX_STATEMENT_BYTES {
                return Err((
                    first_line,
                    format!("the statement is over the limit of {MAX_STATEMENT_BYTES} bytes"),
                ));
            }
            if character == ';' {
                return Ok(Some((first_line, text)));
            }
        }
        if text.is_empty() {
            Ok(None)
        } else {
            Err((first_line, "the statement does not end with ;".into()))
        }
    }
}

const DISGUISE: &str = "Q_";

/// The parser takes the start of a name such as `false_alarm` for a Boolean. So those names get a
/// prefix, and so do the names that have that prefix already.
pub(super) fn disguise(statement: &str) -> String {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let mut disguised = String::with_capacity(statement.len());
    for piece in statement.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if ["true", "false", DISGUISE].iter().any(|start| word.starts_with(start))
            && word.parse::<bool>().is_err()
        {
            disguised += DISGUISE;
        }
        disguised += piece;
    }
    disguised
}

pub(super) fn undisguised(name: &str) -> &str {
    name.strip_prefix(DISGUISE).unwrap_or(name)
}
