//! A compiled pattern, and greedy leftmost matching.
//!
//! The literal runs of a pattern must occur in the text in order. Substring search finds their
//! earliest places, which rules most texts out. If only stars lie between the runs, those places
//! are also the match in which earlier stars take the least. The plain twin is [`SuffixMatches`].

use std::ops::Range;

use memchr::memmem::Finder;

use super::suffixes::SuffixMatches;
use super::token::{self, Token};
use crate::{InvalidProblem, Meter};

/// The most characters in a pattern.
pub const MAX_PATTERN_LENGTH: usize = 4096;

/// How to read a pattern. `*` takes any run of characters, and `\` makes the next one literal.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Syntax {
    /// False: `?` takes zero or one character. True: it takes exactly one, and `[a-z]` and `[!a-z]`
    /// are classes, as in fnmatch.
    pub glob: bool,
    /// Whether letters match in either case.
    pub ignore_case: bool,
}

/// A pattern that is ready to match whole texts.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(super) source: String,
    pub(super) syntax: Syntax,
    pub(super) tokens: Vec<Token>,
    /// The literal text before, between and after the wildcards.
    runs: Vec<Finder<'static>>,
    has_only_stars: bool,
}

impl Pattern {
    /// Reads a pattern.
    pub fn new(pattern: &str, syntax: Syntax) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("pattern", pattern.chars().count(), MAX_PATTERN_LENGTH)?;
        let tokens =
            token::parse(pattern, syntax).map_err(|e| InvalidProblem::new("pattern", e))?;
        let mut runs = vec![String::new()];
        for token in &tokens {
            match (token, runs.last_mut()) {
                (Token::Literal(character), Some(run)) => run.push(*character),
                _ => runs.push(String::new()),
            }
        }
        let is_plain = |token: &Token| matches!(token, Token::Literal(_) | Token::Star);
        Ok(Self {
            source: pattern.to_owned(),
            syntax,
            has_only_stars: !syntax.ignore_case && tokens.iter().all(is_plain),
            runs: runs.iter().map(|run| Finder::new(run).into_owned()).collect(),
            tokens,
        })
    }

    /// Whether the whole text matches. It costs at most the pattern's length times the text's.
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.may_match(text, |_| {})
            && (self.has_only_stars
                || Meter::run(async |meter| {
                    SuffixMatches::build(self, text, meter).await.is_some()
                }))
    }

    pub(super) fn wildcards(&self) -> usize {
        self.runs.len() - 1
    }

    /// How one of the wildcards looks, without the contents of a class.
    pub(super) fn symbol(&self, wildcard: usize) -> &'static str {
        let mut symbols = self.tokens.iter().filter_map(|token| match token {
            Token::Literal(_) => None,
            Token::Star => Some("*"),
            Token::Class(class) if !class.is_empty() => Some("[...]"),
            Token::Class(_) | Token::Optional => Some("?"),
        });
        symbols.nth(wildcard).unwrap_or_default()
    }

    /// Whether the pattern has only stars and case-sensitive literals. If so, a text matches
    /// exactly when `may_match` says that it may.
    pub(super) fn has_only_stars(&self) -> bool {
        self.has_only_stars
    }

    /// False only if the text cannot match, because the literal runs do not occur in order. It
    /// calls `gap` with the range of bytes between each run and the next.
    #[inline]
    pub(super) fn may_match(&self, text: &str, mut gap: impl FnMut(Range<usize>)) -> bool {
        let text = text.as_bytes();
        let [first, middle @ .., last] = &self.runs[..] else {
            return self.syntax.ignore_case || text == self.runs[0].needle();
        };
        if self.syntax.ignore_case {
            return true;
        }
        let first = first.needle();
        let last = last.needle();
        let Some(end) = text.len().checked_sub(last.len()).filter(|&end| end >= first.len()) else {
            return false;
        };
        // Comparing byte by byte beats a call of `memcmp` on runs this short.
        if !(last.iter().eq(&text[end..]) && first.iter().eq(&text[..first.len()])) {
            return false;
        }
        let mut at = first.len();
        for run in middle {
            let Some(skipped) = run.find(&text[at..end]) else { return false };
            gap(at..at + skipped);
            at += skipped + run.needle().len();
        }
        gap(at..end);
        true
    }
}
