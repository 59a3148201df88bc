//! For each kind of problem: how its solutions look.

mod exact_cover;
pub mod flatzinc;
mod knapsack;
mod model;
mod model_page;
pub mod multiset;
mod queens;
mod subset_sum;
pub mod wildcard;

use std::borrow::Cow;
use std::io::{self, Write};

use solver_proto::v1::Solution;
use solver_proto::v1::problem::Kind;
use solver_proto::v1::solution::Kind as Answer;

use crate::output::{Ending, Exit, Format};

/// How the solutions of one problem are shown. `number` counts them from 1.
pub trait View {
    fn write_text(&self, solution: &Answer, number: u64, out: &mut dyn Write) -> io::Result<()>;

    /// The CSV header, given the first solution.
    fn header(&self, first: &Answer) -> Vec<String>;

    /// CSV rows. Users' text in them has been through [`cell`](crate::output::text::cell).
    fn rows(&self, solution: &Answer, number: u64) -> Vec<Vec<String>>;

    /// If the solutions so far were each one row with a cell for each variable: the variables' names,
    /// each with the width of its column in text.
    fn row_layout(&self, _: Format) -> Option<Vec<(&str, usize)>> {
        None
    }

    /// The solution as JSON shows it.
    fn for_json<'a>(&self, solution: &'a Solution) -> Cow<'a, Solution> {
        Cow::Borrowed(solution)
    }

    /// Where to stop on a terminal, if the user gave no goal and no limit.
    fn preview(&self) -> Option<u64> {
        None
    }

    /// Whether text output has each improvement, and not only the last.
    fn prints_improvements(&self) -> bool {
        false
    }

    /// Says how the search ended, and gives the exit status.
    fn close(&self, ending: &Ending, _out: &mut dyn Write) -> io::Result<Exit> {
        Ok(ending.announce(None))
    }
}

/// The usual view for a kind of problem.
pub fn view(problem: &Kind) -> Box<dyn View + '_> {
    match problem {
        Kind::Queens(problem) => Box::new(queens::Boards::new(problem)),
        Kind::Permutations(problem) => {
            Box::new(multiset::ItemLists::new(&problem.items, problem.size))
        }
        Kind::Combinations(problem) => {
            Box::new(multiset::ItemLists::new(&problem.items, problem.max_size))
        }
        Kind::Knapsack(problem) => Box::new(knapsack::Packings(problem)),
        Kind::Wildcard(problem) => Box::new(wildcard::Matches { problem, first_index: 0 }),
        Kind::ExactCover(problem) => Box::new(exact_cover::Covers(problem)),
        Kind::Flatzinc(_) => Box::new(flatzinc::Outputs { protocol: None }),
        Kind::Model(problem) => Box::new(model::Assignments::new(problem)),
        Kind::SubsetSum(problem) => Box::new(subset_sum::Subsets(problem)),
    }
}

fn strings<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).into()
}

/// Headers such as `item1`, `item2`.
fn numbered(stem: &str, numbers: impl Iterator<Item = usize>) -> impl Iterator<Item = String> {
    numbers.map(move |number| format!("{stem}{number}"))
}

/// An item's id, or its index if it has none.
fn label(id: &str, index: u32) -> String {
    if id.is_empty() { format!("#{index}") } else { id.to_owned() }
}

/// Puts an empty line between solutions that take several lines each.
fn separate(number: u64, out: &mut dyn Write) -> io::Result<()> {
    if number > 1 { writeln!(out) } else { Ok(()) }
}
