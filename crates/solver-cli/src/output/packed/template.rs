//! A line of output with blanks, which a packed solution fills in.

use std::rc::Rc;

use solver_proto::v1::PackedSolution;
use unicode_width::UnicodeWidthStr;

#[derive(Default)]
pub struct Template {
    pieces: Vec<Piece>,
    /// The text after the last blank.
    end: String,
    /// How many numbers a solution must have, if blanks take them by position.
    pub numbers: Option<usize>,
    texts: usize,
    /// Whether the line loses the white space at its end.
    pub is_trimmed: bool,
}

enum Piece {
    /// A blank, with the text that comes before it.
    Blank(Word, Blank),
    /// The same, written out in advance for each of the few values of the number at a position.
    Cell(usize, Box<[Word]>),
}

const MOST_WORDS_OF_CELL: usize = 8;

pub enum Blank {
    /// The number at a position, padded with spaces to a width.
    Number { position: usize, spelling: Spelling, width: usize },
    /// All the numbers. Separators follow them until there are `least_cells`.
    List { spelling: Spelling, separator: u8, least_cells: usize },
    /// The solution's next text, which must be a decimal, and so needs no escaping.
    Decimal,
}

/// A text that is written over and over.
struct Word {
    text: Box<str>,
    /// Its first bytes, padded. Copying a fixed length takes no call, and most words fit.
    head: [u8; 16],
    /// On a terminal.
    width: usize,
}

impl Word {
    fn new(text: String) -> Self {
        let head = std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0));
        Self { head, width: text.width(), text: text.into() }
    }

    #[inline(always)]
    fn write(&self, line: &mut Vec<u8>) {
        if self.text.len() <= self.head.len() {
            let end = line.len() + self.text.len();
            line.extend_from_slice(&self.head);
            line.truncate(end);
        } else {
            line.extend_from_slice(self.text.as_bytes());
        }
    }
}

/// How a number is written: as the word at that position.
#[derive(Clone)]
pub struct Spelling {
    words: Rc<[Word]>,
    /// Whether a number that has no word is written in digits.
    has_digits: bool,
}

impl Spelling {
    pub fn words(words: impl Iterator<Item = String>) -> Self {
        Self { words: words.map(Word::new).collect(), has_digits: false }
    }

    pub fn digits() -> Self {
        Self { has_digits: true, ..Self::words((0..1000).map(|number| number.to_string())) }
    }

    /// Returns the width of what it wrote.
    #[inline(always)]
    fn write(&self, number: i64, line: &mut Vec<u8>) -> Option<usize> {
        let Some(word) = usize::try_from(number).ok().and_then(|at| self.words.get(at)) else {
            return self.has_digits.then(|| write_digits(number, line));
        };
        word.write(line);
        Some(word.width)
    }
}

fn write_digits(number: i64, line: &mut Vec<u8>) -> usize {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    line.extend_from_slice(digits.as_bytes());
    digits.len()
}

impl Template {
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.end.push_str(text);
        self
    }

    pub fn blank(&mut self, blank: Blank) -> &mut Self {
        self.texts += usize::from(matches!(blank, Blank::Decimal));
        let before = std::mem::take(&mut self.end);
        self.pieces.push(match blank {
            Blank::Number { position, spelling, width }
                if spelling.words.len() <= MOST_WORDS_OF_CELL =>
            {
                let cell = |word: &Word| {
                    let padding = " ".repeat(width.saturating_sub(word.width));
                    Word::new([&*before, &word.text, &padding].concat())
                };
                Piece::Cell(position, spelling.words.iter().map(cell).collect())
            }
            blank => Piece::Blank(Word::new(before), blank),
        });
        self
    }

    /// Makes `line` the solution's, unless the solution does not fit.
    pub fn fill(&self, solution: &PackedSolution, line: &mut Vec<u8>) -> Option<()> {
        let PackedSolution { numbers, texts } = solution;
        if texts.len() != self.texts || self.numbers.is_some_and(|count| count != numbers.len()) {
            return None;
        }
        let mut texts = texts.iter();
        line.clear();
        for piece in &self.pieces {
            let (before, blank) = match piece {
                Piece::Blank(before, blank) => (before, blank),
                Piece::Cell(position, cells) => {
                    cells.get(*numbers.get(*position)? as usize)?.write(line);
                    continue;
                }
            };
            before.write(line);
            match blank {
                Blank::Number { position, spelling, width } => {
                    let written = spelling.write(*numbers.get(*position)?, line)?;
                    if written < *width {
                        line.resize(line.len() + width - written, b' ');
                    }
                }
                Blank::List { spelling, separator, least_cells } => {
                    for cell in 0..numbers.len().max(*least_cells) {
                        if cell > 0 {
                            line.push(*separator);
                        }
                        if let Some(&number) = numbers.get(cell) {
                            spelling.write(number, line)?;
                        }
                    }
                }
                Blank::Decimal => {
                    line.extend_from_slice(texts.next().filter(|text| is_decimal(text))?.as_bytes())
                }
            }
        }
        line.extend_from_slice(self.end.as_bytes());
        if self.is_trimmed {
            line.truncate(str::from_utf8(line).ok()?.trim_end().len());
        }
        line.push(b'\n');
        // CSV has a rule of its own for a line that would be empty.
        (line.len() > 1).then_some(())
    }
}

fn is_decimal(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.'))
}
