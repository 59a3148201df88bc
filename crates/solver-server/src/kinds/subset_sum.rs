use solver_core::problems::subset_sum::{MAX_ENTRIES, Subset, SubsetSum, Target};
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::SubsetSumProblem;

use super::{Checked, decimal_field, optional_decimal};
use crate::charged::push;
use crate::encoding::{Form, Ids, ListEncoder, ListKind};

pub async fn check(
    problem: &SubsetSumProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    InvalidProblem::check_size("entries", problem.entries.len(), MAX_ENTRIES)?;
    let mut target = Target::new(decimal_field(&problem.target, || "target".into())?);
    target.tolerance = optional_decimal(&problem.tolerance, "tolerance")?.unwrap_or_default();
    target.min_size = problem.min_size as usize;
    target.max_size = problem.max_size.map(|size| size as usize);
    let transient = meter.scoped();
    let mut entries = Vec::new();
    for (index, entry) in problem.entries.iter().enumerate() {
        let amount = decimal_field(&entry.amount, || format!("entries[{index}].amount"))?;
        push(&mut entries, (amount, entry.group.as_str()), &transient).await;
        meter.spend(8).await;
    }
    let subset_sum = SubsetSum::prepare(&entries, target, meter).await?;
    let ids = Ids::new(&problem.entries, |entry| &entry.id, meter).await;
    let encoder = ListEncoder { kind: ListKind::SubsetSum, ids: ids.into(), form };
    let ids = encoder.ids.clone();
    let groups = Ids::new(&problem.entries, |entry| &entry.group, meter).await;
    let render = move |Subset { indices, total, difference, .. }| {
        encoder.encode(&indices, &[total, difference])
    };
    Ok(Checked { ids, groups, ..Checked::new(subset_sum, meter, render) })
}
