//! The 0-1 knapsack: choose items that fit a capacity, for the greatest value.
//!
//! Both trees are branch and bound over the items in order of efficiency (`ranking`). `best` finds
//! the optimum, and `listing` serves every other goal.

mod best;
mod cardinality;
mod core_search;
mod counting;
mod frontier;
mod listing;
mod ranking;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use super::Scale;
use crate::engine::trace::{Choice, Trace, Tracer};
use crate::{Decimal, Decision, Error, Fingerprint, Goal, InvalidProblem, Memory, Meter};
use crate::{Score, Searchable, Setup, Tree};
use ranking::{Load, Ranking};

/// The most items in a problem.
pub const MAX_ITEMS: usize = 200_000;
/// About what an item takes while the items are scaled and ranked.
const BYTES_PER_ITEM: usize = 128;

/// The problem. Its scores are values in the units of [`Knapsack::value_scale`].
#[derive(Clone, Debug)]
pub struct Knapsack(Arc<Instance>);

#[derive(Debug)]
struct Instance {
    ranking: Ranking,
    /// The least value of a solution.
    least: i64,
    weight_scale: Scale,
    value_scale: Scale,
    fingerprint: u64,
}

/// A choice of items that fits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Packing {
    /// The chosen items, ascending.
    pub indices: Vec<u32>,
    /// Their total weight.
    pub weight: Decimal,
    /// Their total value.
    pub value: Decimal,
}

impl Knapsack {
    /// Takes items as (weight, value). Choices worth less than `min_value` are not solutions.
    pub fn new(
        items: &[(Decimal, Decimal)],
        capacity: Decimal,
        min_value: Option<Decimal>,
    ) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(items, capacity, min_value, meter).await)
    }

    /// [`Knapsack::new`], in slices.
    pub async fn prepare(
        items: &[(Decimal, Decimal)],
        capacity: Decimal,
        min_value: Option<Decimal>,
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("items", items.len(), MAX_ITEMS)?;
        meter.hold(items.len() * BYTES_PER_ITEM).await;
        let weight_field = |index| format!("items[{index}].weight");
        let negative = |field, number| InvalidProblem::new(field, format!("{number} is negative"));
        if capacity < Decimal::ZERO {
            return Err(negative("capacity".into(), capacity));
        }
        // Reading the sign is much quicker than comparing decimals.
        if let Some(index) =
            items.iter().position(|item| item.0.is_sign_negative() && !item.0.is_zero())
        {
            return Err(negative(weight_field(index), items[index].0));
        }
        let (weight_scale, weights) =
            Scale::fit(items.iter().map(|item| item.0), &[capacity], weight_field)?;
        meter.spend(4 * items.len()).await;
        let value_field = |index| format!("items[{index}].value");
        let (value_scale, values) =
            Scale::fit(items.iter().map(|item| item.1), min_value.as_slice(), value_field)?;
        meter.spend(4 * items.len()).await;

        // All bounds beyond what any choice reaches mean the same, so clamping them changes no
        // answer and makes them fit 64 bits.
        let capacity = weight_scale.floor(capacity).min(weights.iter().sum::<i64>().into()) as i64;
        let worst: i64 = values.iter().filter(|&&value| value < 0).sum();
        let unreachable = values.iter().filter(|&&value| value > 0).sum::<i64>() + 1;
        let least = min_value.map_or(i128::MIN, |least| value_scale.ceiling(least));
        let least = least.clamp(worst.into(), unreachable.into()) as i64;

        let mut fingerprint = Fingerprint::new("knapsack");
        let places = [weight_scale, value_scale].map(|scale| scale.places().into());
        fingerprint.number(capacity).number(least).numbers(&places);
        let fingerprint = fingerprint.numbers(&weights).numbers(&values).finish();
        let loads = weights.into_iter().zip(values).map(|(weight, value)| Load { weight, value });
        let ranking = Ranking::new(loads.collect(), capacity, meter).await;
        Ok(Self(Arc::new(Instance { ranking, least, weight_scale, value_scale, fingerprint })))
    }

    /// Converts between scores and values.
    pub fn value_scale(&self) -> Scale {
        self.0.value_scale
    }
}

impl Searchable for Knapsack {
    type Solution = Packing;

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    fn has_objective(&self) -> bool {
        true
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Packing>, Error> {
        let instance = self.0.clone();
        let memory = setup.memory.clone();
        Ok(match setup.goal {
            Goal::Best => setup.scored_tree("core-first", best::CoreFirst::new(instance, setup)),
            // The same tree as "core-last", but its decisions may put the other answer first.
            Goal::AllBest if setup.resumed_tree() != Some("core-last") => {
                setup.scored_tree("optimum-first", listing::CoreLast::new(instance, memory))
            }
            // Copies share their tables, which hold only what can reach the score that is required.
            Goal::Top => setup.ranked_tree("core-last", move || {
                listing::CoreLast::new(instance.clone(), memory.clone())
            }),
            Goal::All | Goal::Count | Goal::Any | Goal::AllBest | Goal::Sample => {
                setup.scored_tree("core-last", listing::CoreLast::new(instance, memory))
            }
        })
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Packing>, Error> {
        let instance = self.0.clone();
        let no_tables = Memory::new(0);
        if goal == Goal::Best {
            let tree = best::CoreFirst::new(instance, &Setup::alone(goal, no_tables));
            return Tracer::new(tree, goal, memory, best::CoreFirst::latest_choice)
                .scored()
                .into_trace();
        }
        let tree = listing::CoreLast::new(instance, no_tables);
        Tracer::new(tree, goal, memory, listing::CoreLast::latest_choice).into_trace()
    }
}

/// Whether to take the item at a rank.
#[derive(Clone, Copy)]
struct Pick {
    rank: usize,
    is_taken: bool,
}

/// The untried answers about an item. There are two: 0 and 1.
struct Answers {
    untried: Range<usize>,
    /// Whether 0 takes the item. It is a decision's pivot.
    takes_first: bool,
}

impl Answers {
    fn next(&mut self, rank: usize) -> Option<Pick> {
        Some(Pick { rank, is_taken: self.takes_first == (self.untried.next()? == 0) })
    }
}

impl Instance {
    fn packing(&self, ranks: impl Iterator<Item = usize>) -> Packing {
        let mut indices = Vec::new();
        let mut total = Load::default();
        for rank in ranks {
            indices.push(self.ranking.indices[rank]);
            total = total + self.ranking.items[rank];
        }
        indices.sort_unstable();
        let weight = self.weight_scale.decimal(total.weight.into());
        Packing { indices, weight, value: self.value_scale.decimal(total.value.into()) }
    }

    /// The least value that a solution needs to reach `score`, clamped to the range of the sums.
    fn least_value(&self, score: Score) -> i64 {
        score.min((self.ranking.total_value() + 1).into()).max(self.least.into()) as i64
    }

    /// Both answers about the item at `rank`, with the greedy solution's first.
    fn greedy_first(&self, rank: usize) -> Answers {
        Answers { untried: 0..2, takes_first: rank < self.ranking.split }
    }

    fn last_of(&self, path: &[Pick]) -> Choice {
        let Pick { rank, is_taken } = path[path.len() - 1];
        let index = self.ranking.indices[rank];
        if is_taken { Choice::Take(index) } else { Choice::Leave(index) }
    }

    fn load(&self, pick: Pick) -> Load {
        if pick.is_taken { self.ranking.items[pick.rank] } else { Load::default() }
    }

    fn describe(&self, pick: Pick, rest: &Answers) -> Decision {
        let item = self.ranking.indices[pick.rank];
        let answer = usize::from(pick.is_taken != rest.takes_first);
        let decision = Decision::new(item as usize, answer, rest.untried.end - 1);
        Decision { pivot: rest.takes_first.into(), ..decision }
    }

    fn reopen(&self, rank: usize, decision: Decision) -> Option<Answers> {
        let untried = decision.answers(self.ranking.indices[rank] as usize, 0..2)?;
        matches!(decision.pivot, 0 | 1)
            .then_some(Answers { untried, takes_first: decision.pivot == 1 })
    }
}
