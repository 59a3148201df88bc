//! The constraint engines, on which models and FlatZinc both run.
//!
//! A front end lowers its problem to a [`Program`](ir::Program), which is plain data, and knows
//! nothing else here but [`Prepared`] and what takes one. The engines know no front end.
//!
//! - [`ir`]: the program, how to build one, and a checker of solutions.
//! - [`propagation`]: domains, and the propagators that narrow them.
//! - [`listing`]: the search that propagates and branches, as a problem on the common loop.
//! - [`counting`]: components and a cache, for counts, each value's count, and samples.
//! - [`learning`]: a search that learns a clause from each dead end.
//! - [`portfolio`]: listing and learning side by side.
//! - [`alternatives`]: the best few solutions, by one search after another.
//! - [`suite`]: few solutions that hold every possible combination of values.

mod alternatives;
mod branching;
mod counting;
pub(crate) mod ir;
mod learning;
mod listing;
mod lists;
mod portfolio;
mod propagation;
pub(crate) mod suite;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::engine::policy::{Counting, Listing, Scoring};
use crate::job::goal::Keeps;
use crate::{Meter, Setup, Tree};
use alternatives::{Alternatives, most_ranks};
use counting::Sampler;
pub(crate) use counting::{Frequencies, frequencies};
use ir::Program;
pub(crate) use learning::Answer;
pub(crate) use listing::Narrowing;
use portfolio::{LookAhead, Race, assisted};
pub(crate) use portfolio::{Oracle, Prober};
use propagation::Network;

/// A program, with what all searches of it share.
pub(crate) struct Prepared {
    pub program: Program,
    network: Network,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Solution {
    /// The values of the shown variables.
    pub values: Vec<i64>,
    /// The objective's value, if the goal ranks solutions.
    pub objective: Option<i64>,
    /// With that: the positions of the program's breaches that hold.
    pub breaches: Vec<usize>,
}

impl Solution {
    pub fn unscored(values: Vec<i64>) -> Self {
        Self { values, objective: None, breaches: Vec::new() }
    }
}

impl Prepared {
    pub async fn new(program: Program, meter: &Meter) -> Arc<Self> {
        let network = Network::new(&program, meter).await;
        Arc::new(Self { program, network })
    }

    fn best_tree(self: &Arc<Self>, setup: &Setup) -> Tree<Solution> {
        assisted::<Race>(self, setup, Scoring::improving())
    }

    pub fn tree(self: &Arc<Self>, setup: &Setup) -> Tree<Solution> {
        match setup.goal.properties().keeps {
            Keeps::First => assisted::<Race>(self, setup, Listing),
            Keeps::Improvements => self.best_tree(setup),
            Keeps::Ranks => Tree {
                is_scored: true,
                most_alternatives: Some(most_ranks(&self.program)),
                ..Tree::new("alternatives", Alternatives::new(self.clone(), setup))
            },
            Keeps::Every => assisted::<LookAhead>(self, setup, Listing),
            Keeps::Count => assisted::<LookAhead>(self, setup, Counting::up_to(setup.limit)),
            Keeps::Ties => assisted::<LookAhead>(self, setup, Scoring::ties()),
            Keeps::Draws => {
                setup.drawn_tree("components", Sampler::new(self.clone(), &setup.memory))
            }
        }
    }
}
