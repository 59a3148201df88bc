//! A command's arguments and files become a problem.

pub mod books;
mod data;
mod field_lines;
pub mod kept_rows;
pub mod kinds;
pub mod lines;
mod model_flags;
mod origin;
pub mod problem_file;
mod problem_numbers;
pub mod table;

use std::io::{Read, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use solver_proto::v1::Goal;
use solver_proto::v1::problem::Kind;

use crate::output::views::View;
pub use field_lines::line_of_field;
pub use origin::{Origin, locate};
pub use problem_numbers::Fault;

/// A problem as the user gave it.
pub struct Input {
    pub problem: Kind,
    pub origin: Option<Origin>,
    /// How to show the search, if not in the usual way for its kind.
    pub view: Option<Box<dyn View>>,
    /// The goal if no flag gives one, where the command asks for another than the default.
    pub implied_goal: Option<Goal>,
    /// The problem's texts are yet to come, as the lines of standard input.
    pub reads_lines: bool,
}

impl From<Kind> for Input {
    fn from(problem: Kind) -> Self {
        Self { problem, origin: None, view: None, implied_goal: None, reads_lines: false }
    }
}

/// What to call a file in messages.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => stdin().read_to_end(&mut bytes).map(|_| bytes),
        false => std::fs::read(path),
    };
    read.with_context(|| format!("cannot read {}", name(path)))
}

/// Reads a file in a format that is UTF-8 by definition, unless a byte-order mark says otherwise.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "{} is not UTF-8 text", name(path));
    Ok(text.into_owned())
}
