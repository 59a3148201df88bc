//! The search flags and a problem become a [`Plan`].

mod args;
mod objective;

use std::io::{IsTerminal, stdout};

use anyhow::{Result, ensure};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{self as wire, SolveRequest};

use crate::goal::Goal;
use crate::output::views::View;
use crate::run::Plan;
pub use args::SearchArgs;
pub use objective::has_objective;

const MAX_BATCH: u32 = 4096;

/// The goal is the one that a flag gives, or else the implied one, or else the default.
pub fn plan(
    args: &SearchArgs,
    problem: &Kind,
    implied_goal: Option<wire::Goal>,
    view: &dyn View,
) -> Result<Plan> {
    let given_goal = args.goal.goal()?;
    let wanted_goal = given_goal.or(implied_goal).unwrap_or(wire::Goal::Unspecified);
    let goal = Goal::new(wanted_goal, has_objective(problem));
    ensure!(
        !goal.draws || args.shard.is_none(),
        "--sample cannot be used with --shard; runs with different --seed are independent already"
    );
    ensure!(
        !goal.ranks || args.shard.is_none(),
        "--top cannot be used with --shard, as each rank depends on the whole search"
    );
    let wants_preview = given_goal.is_none() && args.limit.is_none() && stdout().is_terminal();
    let preview = view.preview().filter(|_| wants_preview);
    Ok(Plan {
        template: SolveRequest {
            goal: goal.wire.into(),
            threads: args.threads.unwrap_or(0),
            max_batch: MAX_BATCH,
            // Improvements are few, and a checkpoint keeps the last as a whole solution.
            allow_packed: !goal.improves,
            seed: args.seed.unwrap_or(0),
            how_many: args.goal.how_many().map_or(0, u64::from),
            differ_by: args.goal.differ_by.map_or(0, u32::from),
            ..SolveRequest::default()
        },
        goal,
        limit: args.limit.map(u64::from).or(preview).filter(|_| !goal.is_met_by_one),
        is_preview: preview.is_some(),
        time_limit: args.time_limit,
        shard: args.shard,
        checkpoint: args.checkpoint.clone(),
        format: args.format()?,
    })
}
