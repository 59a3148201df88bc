use solver_core::problems::Scale;
use solver_core::problems::flatzinc::Flatzinc;
use solver_core::{InvalidProblem, Meter, Searchable};
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{FlatzincProblem, FlatzincSolution};

use super::{Checked, Objective};
use crate::encoding::encode_message;

pub async fn check(problem: &FlatzincProblem, meter: &Meter) -> Result<Checked, InvalidProblem> {
    let model = Flatzinc::prepare(&problem.source, problem.free_search, meter).await?;
    let minimizing = model.is_minimized();
    let objective = model.has_objective().then_some(Objective { scale: Scale::WHOLE, minimizing });
    let render = |output| encode_message(Kind::Flatzinc(FlatzincSolution { output }));
    Ok(Checked { objective, ..Checked::new(model, meter, render) })
}
