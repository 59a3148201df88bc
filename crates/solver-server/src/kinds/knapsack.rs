use solver_core::problems::knapsack::{Knapsack, MAX_ITEMS, Packing};
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::KnapsackProblem;

use super::{Checked, Objective, decimal_field, optional_decimal};
use crate::charged::push;
use crate::encoding::{Form, Ids, ListEncoder, ListKind};

pub async fn check(
    problem: &KnapsackProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    InvalidProblem::check_size("items", problem.items.len(), MAX_ITEMS)?;
    let capacity = decimal_field(&problem.capacity, || "capacity".into())?;
    let min_value = optional_decimal(&problem.min_value, "min_value")?;
    let transient = meter.scoped();
    let mut items = Vec::new();
    for (index, item) in problem.items.iter().enumerate() {
        let weight = decimal_field(&item.weight, || format!("items[{index}].weight"))?;
        let value = match item.value.as_str() {
            "" => weight,
            value => decimal_field(value, || format!("items[{index}].value"))?,
        };
        push(&mut items, (weight, value), &transient).await;
        meter.spend(16).await;
    }
    let knapsack = Knapsack::prepare(&items, capacity, min_value, meter).await?;
    let objective = Some(Objective { scale: knapsack.value_scale(), minimizing: false });
    let ids = Ids::new(&problem.items, |item| &item.id, meter).await;
    let encoder = ListEncoder { kind: ListKind::Knapsack, ids: ids.into(), form };
    let ids = encoder.ids.clone();
    let render =
        move |Packing { indices, weight, value, .. }| encoder.encode(&indices, &[weight, value]);
    Ok(Checked { objective, ids, ..Checked::new(knapsack, meter, render) })
}
