//! `clew suite`: few solutions of a model that hold every possible combination of values.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use solver_proto::v1::SuiteRequest;
use solver_proto::v1::problem::Kind;

use crate::input::kept_rows::KeptRows;
use crate::input::{Input, locate, problem_file};
use crate::output::{self, Exit, Printer, views};
use crate::request::SearchArgs;
use crate::run::client::{Client, ConnectionArgs};
use crate::run::resuming::{deadline_after, rows_not_allowed};
use crate::run::suite::run;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// How many variables a combination has, from 1 to 6 [default: 2]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u32).range(1..=6))]
    strength: Option<u32>,
    /// Begin with the rows of this table, such as an earlier suite. Empty cells are filled in
    #[arg(long, value_name = "ROWS.csv")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    model: problem_file::Args,
}

impl Args {
    pub fn into_problem(self) -> Result<Input> {
        ensure!(
            self.strength.is_none() && self.keep.is_none(),
            "--strength and --keep are no part of the problem that --print-problem prints"
        );
        self.model.input()
    }
}

pub async fn suite(args: Args, search: &SearchArgs, connection: &ConnectionArgs) -> Result<Exit> {
    search.allow_only_seed_time_limit_and_format("suite")?;
    let Input { problem, origin, .. } = args.model.input()?;
    let Kind::Model(model) = &problem else { bail!("only a model has a suite") };
    let mut kept =
        args.keep.map(|file| KeptRows::read(&file, model)).transpose()?.unwrap_or_default();
    let mut client = Client::new(connection)?;
    let mut request = SuiteRequest {
        model: Some(model.clone()),
        strength: args.strength.unwrap_or(0),
        seed: search.seed.unwrap_or(0),
        ..SuiteRequest::default()
    };
    let view = views::view(&problem);
    let mut printer = Printer::new(search.format()?, 0);
    let deadline = deadline_after(search.time_limit);
    let (outcome, coverage) = loop {
        request.keep = kept.rows();
        let print = |rows: &[_]| printer.print(rows, &*view);
        let error = match run(&mut client, &request, deadline, print).await {
            Ok(ending) => break ending,
            Err(error) => error,
        };
        if !rows_not_allowed(&error).is_some_and(|positions| kept.leave_out(&positions)) {
            return Err(locate(locate(error, origin.as_ref()), Some(&kept.origin())));
        }
    };
    kept.note_left_out();
    Ok(output::suite::announce(outcome, &coverage))
}
