//! Prints packed solutions.
//!
//! The plain way is to `unpack` each into a `Solution`, for the view to write. But where every
//! solution is one line of the same shape, a `template` with each name and label spelt in advance is
//! several times as fast. `shapes` has those.

mod reading;
mod shapes;
mod template;
#[cfg(test)]
mod tests;
mod unpack;

use std::io;

use prost::Message;
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{Legend, PackedSolution, Solution};

use super::Format;
use super::views::View;
use template::Template;
use unpack::Key;

/// Reads the packed solutions of one problem, one at a time.
pub struct PackedRows<'a> {
    key: Key<'a>,
    current: PackedSolution,
    way: Way,
    line: Vec<u8>,
}

enum Way {
    /// The first solution goes to the view, which puts a header above it and lays out its columns.
    First,
    /// The second shows that a template is worth making.
    Second,
    Template(Template),
    View,
}

impl<'a> PackedRows<'a> {
    pub fn new(problem: &'a Kind) -> Self {
        Self {
            key: Key::new(problem),
            current: PackedSolution::default(),
            way: Way::First,
            line: Vec::new(),
        }
    }

    /// Each call has its own, as another server may number the labels in another way.
    pub fn set_legend(&mut self, legend: Legend) {
        self.key.legend = legend;
        self.way = Way::First;
    }

    /// Moves on to the next solution.
    pub(super) fn read(&mut self, encoded: &[u8]) -> io::Result<()> {
        if reading::read_usual(encoded, &mut self.current).is_none() {
            self.current = PackedSolution::decode(encoded).map_err(bad_solution)?;
        }
        Ok(())
    }

    /// The current solution's output, unless that is left to the view.
    pub(super) fn line(&mut self, view: &dyn View, format: Format) -> Option<&[u8]> {
        if let Way::Second = self.way {
            let template = shapes::template(&self.key, view, format);
            self.way = template.map_or(Way::View, Way::Template);
        }
        match &self.way {
            Way::First => self.way = Way::Second,
            Way::Second | Way::View => {}
            Way::Template(template) => {
                return template.fill(&self.current, &mut self.line).map(|()| &self.line[..]);
            }
        }
        None
    }

    pub(super) fn unpack(&self) -> io::Result<Solution> {
        let kind = unpack::solution(&self.current, &self.key);
        Ok(Solution {
            kind: Some(kind.ok_or_else(|| bad_solution("it does not fit the problem"))?),
        })
    }
}

fn bad_solution(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the server sent a bad solution: {cause}"))
}
