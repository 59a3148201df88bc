//! Parses a pattern into tokens. Classes follow the bracket expressions of POSIX fnmatch.

use std::ops::RangeInclusive;

use super::Syntax;
use crate::quote;

#[derive(Clone, Debug)]
pub(super) enum Token {
    /// With `ignore_case`, the character is folded.
    Literal(char),
    Star,
    /// `?`, outside a glob.
    Optional,
    /// One character from a set. In a glob, `?` is the class of all characters.
    Class(Class),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    is_negated: bool,
    ranges: Vec<RangeInclusive<char>>,
    named: Vec<fn(char) -> bool>,
}

impl Class {
    pub fn accepts(&self, character: char, ignore_case: bool) -> bool {
        let lists = |character| {
            self.ranges.iter().any(|range| range.contains(&character))
                || self.named.iter().any(|test| test(character))
        };
        let is_listed = lists(character)
            || (ignore_case && (lists(fold(character)) || lists(upper(fold(character)))));
        is_listed != self.is_negated
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.named.is_empty()
    }

    /// About what one test costs.
    pub fn cost(&self) -> usize {
        1 + self.ranges.len() + self.named.len()
    }
}

fn single(mut characters: impl ExactSizeIterator<Item = char>) -> Option<char> {
    if characters.len() == 1 { characters.next() } else { None }
}

fn upper(character: char) -> char {
    single(character.to_uppercase()).unwrap_or(character)
}

/// Maps all cases of a letter to one character. It goes by way of the capital, so that σ and ς fold
/// alike.
pub(super) fn fold(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    single(upper(character).to_lowercase()).unwrap_or(character)
}

pub(super) fn parse(pattern: &str, syntax: Syntax) -> Result<Vec<Token>, String> {
    let characters: Vec<char> = pattern.chars().collect();
    let mut rest = &characters[..];
    let mut tokens = Vec::new();
    let literal = |c| Token::Literal(if syntax.ignore_case { fold(c) } else { c });
    while let Some(&character) = rest.split_off_first() {
        tokens.push(match character {
            '*' => Token::Star,
            '?' if syntax.glob => Token::Class(Class { is_negated: true, ..Class::default() }),
            '?' => Token::Optional,
            '[' if syntax.glob => parse_class(&mut rest)?.map_or(literal('['), Token::Class),
            '\\' => literal(*rest.split_off_first().ok_or(DANGLING_ESCAPE)?),
            _ => literal(character),
        });
    }
    Ok(tokens)
}

const DANGLING_ESCAPE: &str =
    r"it ends in a \ that has nothing to escape; write \\ for a backslash";

/// Reads what follows a `[`. As in fnmatch, one that is never closed is an ordinary character.
fn parse_class(input: &mut &[char]) -> Result<Option<Class>, String> {
    let is_negated = matches!(input, ['!' | '^', ..]);
    let mut rest = if is_negated { &input[1..] } else { *input };
    let mut class = Class { is_negated, ..Class::default() };
    loop {
        // A `]` that comes first is a member, and does not close the class.
        if let [']', after @ ..] = rest
            && !class.is_empty()
        {
            *input = after;
            return Ok(Some(class));
        }
        if let ['[', ':', after @ ..] = rest
            && let length = after.iter().take_while(|c| c.is_ascii_lowercase()).count()
            && let (name, [':', ']', after @ ..]) = after.split_at(length)
        {
            class.named.push(named_class(&String::from_iter(name))?);
            rest = after;
            continue;
        }
        // Each character is equivalent only to itself, as in the POSIX locale.
        if let ['[', '=', member, '=', ']', after @ ..] = rest {
            class.ranges.push(*member..=*member);
            rest = after;
            continue;
        }
        let Some(low) = class_member(&mut rest)? else { return Ok(None) };
        let mut high = low;
        if let ['-', next, ..] = rest
            && *next != ']'
        {
            rest = &rest[1..];
            let Some(member) = class_member(&mut rest)? else { return Ok(None) };
            high = member;
        }
        class.ranges.push(low..=high);
    }
}

/// A character, an escaped one, or a collating symbol such as `[.a.]`. Each may end a range.
fn class_member(rest: &mut &[char]) -> Result<Option<char>, String> {
    if let ['[', '.', member, '.', ']', after @ ..] = *rest {
        *rest = after;
        return Ok(Some(*member));
    }
    if let ['[', '.', after @ ..] = *rest
        && let length = after.iter().take_while(|c| c.is_alphanumeric() || **c == '-').count()
        && let (name, ['.', ']', ..]) = after.split_at(length)
    {
        let name = quote(&String::from_iter(name));
        return Err(format!("a collating symbol must be one character, and {name} is not"));
    }
    let (['\\', member, after @ ..] | [member, after @ ..]) = *rest else { return Ok(None) };
    *rest = after;
    Ok(Some(*member))
}

fn named_class(name: &str) -> Result<fn(char) -> bool, String> {
    Ok(match name {
        "alnum" => char::is_alphanumeric,
        "alpha" => char::is_alphabetic,
        "blank" => |c| c == ' ' || c == '\t',
        "cntrl" => char::is_control,
        "digit" => |c| c.is_ascii_digit(),
        "graph" => |c| !c.is_control() && !c.is_whitespace(),
        "lower" => char::is_lowercase,
        "print" => |c| !c.is_control(),
        "punct" => |c| c.is_ascii_punctuation(),
        "space" => char::is_whitespace,
        "upper" => char::is_uppercase,
        "xdigit" => |c| c.is_ascii_hexdigit(),
        _ => return Err(format!("there is no character class called {}", quote(name))),
    })
}
