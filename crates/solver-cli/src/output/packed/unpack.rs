//! From a packed solution to the one that it stands for.

use solver_proto::v1::problem::Kind;
use solver_proto::v1::solution::Kind as Answer;
use solver_proto::v1::{self as wire, Legend, ModelSolution, PackedSolution};

/// What packed solutions leave out.
pub struct Key<'a> {
    pub problem: &'a Kind,
    pub legend: Legend,
    /// Whether solutions repeat their items' ids.
    pub has_ids: bool,
}

impl<'a> Key<'a> {
    pub fn new(problem: &'a Kind) -> Self {
        let has_ids = match problem {
            Kind::Knapsack(it) => it.items.iter().any(|item| !item.id.is_empty()),
            Kind::SubsetSum(it) => it.entries.iter().any(|entry| !entry.id.is_empty()),
            Kind::ExactCover(it) => it.options.iter().any(|option| !option.id.is_empty()),
            _ => false,
        };
        Self { problem, legend: Legend::default(), has_ids }
    }
}

/// `None` if it does not fit the problem.
pub fn solution(packed: &PackedSolution, key: &Key) -> Option<Answer> {
    let PackedSolution { numbers, texts } = packed;
    let indices = || numbers.iter().map(|&number| number.try_into().ok()).collect::<Option<_>>();
    let totals = || <[String; 2]>::try_from(texts.clone()).ok();
    let with_ids = if key.has_ids { &numbers[..] } else { &[] };
    Some(match key.problem {
        Kind::Queens(_) => Answer::Queens(wire::QueensSolution { columns: indices()? }),
        Kind::Permutations(problem) => {
            let items = picked(numbers, &problem.items, |item| item)?;
            Answer::Permutations(wire::PermutationsSolution { items })
        }
        Kind::Combinations(problem) => {
            let items = picked(numbers, &problem.items, |item| item)?;
            Answer::Combinations(wire::CombinationsSolution { items })
        }
        Kind::Knapsack(problem) => {
            let [weight, value] = totals()?;
            let ids = picked(with_ids, &problem.items, |item| &item.id)?;
            Answer::Knapsack(wire::KnapsackSolution { indices: indices()?, ids, weight, value })
        }
        Kind::SubsetSum(problem) => {
            let [total, difference] = totals()?;
            let ids = picked(with_ids, &problem.entries, |entry| &entry.id)?;
            let indices = indices()?;
            Answer::SubsetSum(wire::SubsetSumSolution { indices, ids, total, difference })
        }
        Kind::ExactCover(problem) => {
            let ids = picked(with_ids, &problem.options, |option| &option.id)?;
            Answer::ExactCover(wire::ExactCoverSolution { indices: indices()?, ids })
        }
        Kind::Model(_) => Answer::Model(assignment(packed, &key.legend)?),
        Kind::Wildcard(_) | Kind::Flatzinc(_) => return None,
    })
}

fn picked<T>(numbers: &[i64], items: &[T], text_of: fn(&T) -> &String) -> Option<Vec<String>> {
    numbers.iter().map(|&number| Some(text_of(items.get(number as usize)?).clone())).collect()
}

fn assignment(packed: &PackedSolution, legend: &Legend) -> Option<ModelSolution> {
    if packed.numbers.len() != legend.columns.len() {
        return None;
    }
    let mut texts = packed.texts.iter().cloned();
    let objective = texts.next().unwrap_or_default();
    let mut solution =
        ModelSolution { objective, broken_rules: texts.collect(), ..ModelSolution::default() };
    for (column, &number) in legend.columns.iter().zip(&packed.numbers) {
        let name = column.name.clone();
        if let Some(list) = column.label_list {
            let label = legend.label_lists.get(list as usize)?.labels.get(number as usize)?;
            solution.labels.insert(name, label.clone());
        } else if column.boolean {
            solution.booleans.insert(name, number != 0);
        } else {
            solution.integers.insert(name, number);
        }
    }
    Some(solution)
}
