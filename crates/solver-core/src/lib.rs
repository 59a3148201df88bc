//! Clew's backtracking engine, and the problems that come with it.
//!
//! A [`Problem`] says what can be chosen next, how to choose and how to unchoose. One iterative loop
//! does the rest:
//!
//! ```
//! use solver_core::{Budget, Node, Problem, Search};
//!
//! /// Strings of five bits with no two ones in a row.
//! struct Bits(Vec<u8>);
//!
//! impl Problem for Bits {
//!     type Choice = u8;
//!     type Branch = std::ops::Range<u8>;
//!     type Solution = Vec<u8>;
//!
//!     fn inspect(&mut self, _: &mut Budget) -> Node<Self::Branch> {
//!         match self.0[..] {
//!             [.., 1, 1] => Node::Dead,
//!             [_, _, _, _, _] => Node::Solved,
//!             _ => Node::Open(0..2),
//!         }
//!     }
//!     fn next(&self, rest: &mut Self::Branch) -> Option<u8> { rest.next() }
//!     fn choose(&mut self, bit: u8) { self.0.push(bit) }
//!     fn unchoose(&mut self, _: u8) { self.0.pop(); }
//!     fn solution(&self) -> Vec<u8> { self.0.clone() }
//! }
//!
//! assert_eq!(Search::new(Bits(vec![])).nth(1), Some(vec![0, 0, 0, 0, 1]));
//! assert_eq!(Search::new(Bits(vec![])).count_solutions(), 13u32.into());
//! ```
//!
//! Add [`Objective`] to find the best solution. Add [`Resumable`] and [`Searchable`] to run as a
//! [`Job`], with limits, cursors, splits and threads, as the built-in [`problems`] do:
//!
//! ```
//! use solver_core::problems::queens::Queens;
//! use solver_core::{Goal, Job, Options, Pool};
//!
//! let (queens, pool) = (Queens::new(8, &[], &[])?, Pool::new(2));
//! let mut options = Options::new(Goal::All);
//! options.limit = Some(5);
//! let last = pool.start(Job::new(&queens, options)?).last().unwrap()?;
//!
//! let mut options = Options::new(Goal::All);
//! options.cursor = last.cursor;
//! options.threads = 2;
//! let last = pool.start(Job::new(&queens, options)?).last().unwrap()?;
//! assert_eq!(last.progress.unwrap().count, 87u32.into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bits;
mod constraints;
mod engine;
mod error;
#[cfg(test)]
mod harness;
mod job;
pub mod problems;

pub use engine::budget::Budget;
#[doc(hidden)]
pub use engine::memory::Footprint;
pub use engine::memory::{Memory, Reservation};
pub use engine::observer::Observer;
pub use engine::problem::{Decision, Node, Objective, Problem, Resumable, Score, Shortcut};
pub use engine::search::Search;
pub use engine::sliced::Meter;
pub use engine::tally::Tally;
#[doc(hidden)]
pub use engine::trace::{Choice, State, Trace, TraceNode};
pub use engine::walk::Step;
#[doc(hidden)]
pub use error::quote;
pub use error::{CursorError, Error, InvalidProblem};
pub use job::cursor::START_CURSOR;
pub use job::fingerprint::Fingerprint;
pub use job::goal::Goal;
pub use job::pool::Pool;
pub use job::report::{Outcome, Progress, Report};
pub use job::running::Running;
pub use job::tree::{Searchable, Setup, Tree};
pub use job::{Job, Options};
pub use num_bigint::BigUint;
pub use rust_decimal::Decimal;
