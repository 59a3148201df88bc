//! The command line, and the steps of each command.

mod args;
mod explain;
mod health;
mod install;
mod lines;
mod reconcile;
mod search;
mod suite;
mod trace;
mod values;
mod web;

use std::io::{self, Write};

use anyhow::{Result, bail};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::input::kinds::flatzinc;
use crate::output::Exit;
pub use args::Cli;
use args::Command;

pub async fn run(Cli { command, mut search, connection }: Cli) -> Result<Exit> {
    if !search.trace {
        search.format()?;
    }
    let input = match command {
        Command::Health
        | Command::Web(_)
        | Command::Explain(_)
        | Command::Values(_)
        | Command::Suite(_)
        | Command::Reconcile(_)
        | Command::Completions { .. }
        | Command::Flatzinc(flatzinc::Args { install: Some(_), .. })
            if search.trace =>
        {
            bail!("--trace needs a command that searches one tree, such as solve or queens")
        }
        Command::Health
        | Command::Web(_)
        | Command::Reconcile(_)
        | Command::Completions { .. }
        | Command::Flatzinc(flatzinc::Args { install: Some(_), .. })
            if search.print_problem =>
        {
            bail!("--print-problem needs a command that has a problem to print")
        }
        Command::Queens(args) => args.input(),
        Command::Permutations(args) => args.input(),
        Command::Combinations(args) => args.input(),
        Command::Knapsack(args) => args.input()?,
        Command::Match(args) => args.input(),
        Command::SubsetSum(args) => args.input()?,
        Command::Flatzinc(flatzinc::Args { install: Some(folder), .. }) => {
            return install::install(folder);
        }
        Command::Flatzinc(args) => args.input(&mut search)?,
        Command::Cover(args) => args.input()?,
        Command::Solve(args) => args.input()?,
        Command::Explain(args) | Command::Values(args) if search.print_problem => args.input()?,
        Command::Explain(args) => {
            return explain::explain(args.input()?, &search, &connection).await;
        }
        Command::Values(args) => {
            return values::values(args.input()?, &search, &connection).await;
        }
        Command::Suite(args) if search.print_problem => args.into_problem()?,
        Command::Suite(args) => return suite::suite(args, &search, &connection).await,
        Command::Reconcile(args) => return reconcile::reconcile(*args, &search, &connection).await,
        Command::Web(args) => return web::web(args, &search, &connection).await,
        Command::Health => return health::health(&connection).await,
        Command::Completions { shell } => return print_completions(shell),
    };
    if search.trace {
        return trace::trace(input, &search, &connection).await;
    }
    if search.print_problem {
        return search::print_problem(input);
    }
    search::search(input, &search, &connection).await
}

fn print_completions(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "clew", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Found)
}
