//! What the user should know besides the results.

use std::cell::RefCell;
use std::io::{self, Write};

use super::text;

thread_local! {
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Writes a line to standard error. If that is closed, there is nowhere left to say so.
pub fn note(line: &str) {
    COLLECTED.with_borrow_mut(|collected| match collected {
        Some(notes) => notes.push(line.into()),
        None => drop(writeln!(io::stderr(), "{}", text::visible(line))),
    });
}

/// Does `work`, and gives its notes instead of writing them.
pub fn collecting_notes<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    COLLECTED.set(Some(Vec::new()));
    let result = work();
    (result, COLLECTED.take().unwrap_or_default())
}

/// Such as `1 row` or `2 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
