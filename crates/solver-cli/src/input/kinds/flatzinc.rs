//! `clew flatzinc`, which takes the flags that MiniZinc gives a solver.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{FlatzincProblem, Goal};

use crate::input::{self, Input};
use crate::output::views::flatzinc::{Outputs, Protocol};
use crate::request::{SearchArgs, has_objective};

#[derive(clap::Args)]
pub struct Args {
    /// A model that MiniZinc has compiled, or - for standard input
    #[arg(required_unless_present = "install")]
    file: Option<PathBuf>,
    /// Register Clew with MiniZinc, in DIR or else in the user's solver folder
    #[arg(long, value_name = "DIR", conflicts_with = "file")]
    pub install: Option<Option<PathBuf>>,
    /// Print every solution, or with an objective each improvement
    #[arg(short = 'a')]
    all_solutions: bool,
    /// Stop after N solutions; 0 means all
    #[arg(short = 'n', value_name = "N")]
    solutions: Option<u64>,
    /// Print each improvement
    #[arg(short = 'i')]
    intermediate: bool,
    /// Take the model's search annotations as advice only
    #[arg(short = 'f')]
    free_search: bool,
    /// Print statistics
    #[arg(short = 's')]
    statistics: bool,
    /// Say on standard error how the search ended
    #[arg(short = 'v')]
    verbose: bool,
    /// Threads [default: 1]
    #[arg(short = 'p', value_name = "N")]
    parallel: Option<u32>,
    /// Random seed
    #[arg(short = 'r', value_name = "SEED", allow_negative_numbers = true)]
    random_seed: Option<i128>,
    /// Time limit in milliseconds; 0 means none
    #[arg(short = 't', value_name = "MS")]
    milliseconds: Option<u64>,
}

impl Args {
    /// Also turns MiniZinc's flags into the usual ones.
    pub fn input(self, search: &mut SearchArgs) -> Result<Input> {
        ensure!(
            !(search.trace && (self.statistics || self.verbose)),
            "--trace takes neither -s nor -v"
        );
        let source = input::read_text(&self.file.context("a file is needed")?)?;
        let wants_several =
            self.all_solutions || self.solutions.is_some() || search.limit.is_some();
        search.limit = search.limit.or(self.solutions.and_then(NonZeroU64::new));
        search.threads = search.threads.or(self.parallel).or(Some(1));
        search.seed = search.seed.or(self.random_seed.map(|seed| seed as u64));
        search.time_limit =
            search.time_limit.or(self.milliseconds.filter(|&it| it > 0).map(Duration::from_millis));
        let problem = Kind::Flatzinc(FlatzincProblem { source, free_search: self.free_search });
        // Without -a or -n, MiniZinc expects one solution to a satisfaction problem.
        let wants_one = !wants_several && !has_objective(&problem);
        let protocol = Protocol {
            wants_improvements: wants_several || self.intermediate,
            has_statistics: self.statistics,
            is_verbose: self.verbose,
            is_text: search.is_text(),
        };
        Ok(Input {
            view: Some(Box::new(Outputs { protocol: Some(protocol) })),
            implied_goal: wants_one.then_some(Goal::Any),
            ..problem.into()
        })
    }
}
