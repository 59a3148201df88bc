use solver_core::problems::exact_cover::{ExactCover, Mention};
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::exact_cover_problem::CoverOption;
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{ExactCoverProblem, ExactCoverSolution};

use super::{Checked, Ids};

fn mentions(option: &CoverOption) -> Vec<Mention<'_>> {
    let colored = option.colors.iter().map(|(item, color)| (item.as_str(), Some(color.as_str())));
    option.items.iter().map(|item| (item.as_str(), None)).chain(colored).collect()
}

pub async fn check(problem: ExactCoverProblem, meter: &Meter) -> Result<Checked, InvalidProblem> {
    let options = problem.options.iter().map(mentions);
    let cover = ExactCover::prepare(&problem.primary, &problem.secondary, options, meter).await?;
    let mut ids = Vec::new();
    // Freeing a million options takes long enough to need pauses too.
    for option in problem.options {
        ids.push(option.id);
        meter.spend(8 + 4 * option.items.len()).await;
    }
    let ids = Ids::new(ids.into_iter());
    Ok(Checked::new(cover, move |indices| {
        Kind::ExactCover(ExactCoverSolution { ids: ids.of(&indices), indices })
    }))
}
