//! A line of output with blanks, which a packed solution fills in.

use std::rc::Rc;

use solver_proto::v1::PackedSolution;
use unicode_width::UnicodeWidthStr;

#[derive(Default)]
pub struct Template {
    /// Each blank, with the text that comes before it.
    blanks: Vec<(String, Blank)>,
    /// The text after the last blank.
    end: String,
    /// How many numbers a solution must have, if blanks take them by position.
    pub numbers: Option<usize>,
    texts: usize,
    /// Whether the line loses the white space at its end.
    pub is_trimmed: bool,
}

pub enum Blank {
    /// The number at a position, padded with spaces to a width.
    Number { position: usize, spelling: Spelling, width: usize },
    /// All the numbers. Separators follow them until there are `least_cells`.
    List { spelling: Spelling, separator: u8, least_cells: usize },
    /// The solution's next text, which must be a decimal, and so needs no escaping.
    Decimal,
}

/// How a number is written.
#[derive(Clone)]
pub enum Spelling {
    Digits,
    /// As the word at that position. Each has its width on a terminal.
    Words(Rc<[(Box<str>, usize)]>),
}

impl Spelling {
    pub fn words(words: impl Iterator<Item = String>) -> Self {
        let with_width = |word: String| {
            let width = word.width();
            (word.into(), width)
        };
        Self::Words(words.map(with_width).collect())
    }

    /// Returns the width of what it wrote.
    #[inline]
    fn write(&self, number: i64, line: &mut Vec<u8>) -> Option<usize> {
        let mut digits = itoa::Buffer::new();
        let (text, width) = match self {
            Self::Digits => {
                let text = digits.format(number);
                (text, text.len())
            }
            Self::Words(words) => words.get(number as usize).map(|it| (&*it.0, it.1))?,
        };
        append(text, line);
        Some(width)
    }
}

/// Many texts are so short that a call to copy them would cost more than the copying.
#[inline]
fn append(text: &str, line: &mut Vec<u8>) {
    match *text.as_bytes() {
        [] => {}
        [only] => line.push(only),
        [first, second] => line.extend_from_slice(&[first, second]),
        _ => line.extend_from_slice(text.as_bytes()),
    }
}

impl Template {
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.end.push_str(text);
        self
    }

    pub fn blank(&mut self, blank: Blank) -> &mut Self {
        self.texts += usize::from(matches!(blank, Blank::Decimal));
        self.blanks.push((std::mem::take(&mut self.end), blank));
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
        for (before, blank) in &self.blanks {
            append(before, line);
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
                Blank::Decimal => append(texts.next().filter(|text| is_decimal(text))?, line),
            }
        }
        append(&self.end, line);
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
