use solver_core::problems::queens::Queens;
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::{QueensProblem, Square};

use super::Checked;
use crate::encoding::{Form, Ids, ListEncoder, ListKind};

pub async fn check(
    problem: &QueensProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    let transient = meter.scoped();
    transient.hold(size_of_val(&*problem.placed) + size_of_val(&*problem.blocked)).await;
    let pairs = |squares: &[Square]| Vec::from_iter(squares.iter().map(|at| (at.row, at.column)));
    let placed = pairs(&problem.placed);
    let blocked = pairs(&problem.blocked);
    let queens = Queens::prepare(problem.n, &placed, &blocked, meter).await?;
    let encoder = ListEncoder { kind: ListKind::Queens, ids: Ids::default().into(), form };
    Ok(Checked::of_lists(queens, encoder, meter))
}
