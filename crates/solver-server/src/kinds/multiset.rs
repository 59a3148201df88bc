use solver_core::problems::multiset::{ByPosition, Combinations, Permutations};
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::{CombinationsProblem, PermutationsProblem};

use super::Checked;
use crate::encoding::{Form, Ids, ListEncoder, ListKind};

pub async fn check_permutations(
    problem: &PermutationsProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    let orders = Permutations::new(&problem.items, problem.size.map(|size| size as usize))?;
    let ids = Ids::even_if_empty(&problem.items, |item| item, meter).await;
    let encoder = ListEncoder { kind: ListKind::Permutations, ids: ids.into(), form };
    Ok(Checked::of_lists(ByPosition(orders), encoder, meter))
}

pub async fn check_combinations(
    problem: &CombinationsProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    let max_size = problem.max_size.map(|size| size as usize);
    let subsets = Combinations::new(&problem.items, problem.min_size as usize, max_size)?;
    let ids = Ids::even_if_empty(&problem.items, |item| item, meter).await;
    let encoder = ListEncoder { kind: ListKind::Combinations, ids: ids.into(), form };
    Ok(Checked::of_lists(ByPosition(subsets), encoder, meter))
}
