use solver_core::problems::exact_cover::{ExactCover, Mention};
use solver_core::{InvalidProblem, Meter};

use super::Checked;
use crate::encoding::{Form, Ids, ListEncoder, ListKind};
use crate::request::Cover;

pub async fn check(
    problem: &Cover<'_>,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    // The engine takes a copy of one option at a time.
    let transient = meter.scoped();
    transient.hold(problem.longest_option * size_of::<Mention>()).await;
    let Cover { primary, secondary, .. } = problem;
    let cover = ExactCover::prepare(primary, secondary, problem.options(), meter).await?;
    let ids = Ids::new(&problem.ids, |id| id, meter).await;
    let encoder = ListEncoder { kind: ListKind::ExactCover, ids: ids.into(), form };
    Ok(Checked::of_lists(cover, encoder, meter))
}
