//! The flags that every search takes.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use solver_proto::v1::Goal;

use crate::output::Format;
use crate::output::trace::TraceFormat;
use crate::run::Shard;

#[derive(Args)]
#[command(next_help_heading = "Goal (by default --best if there is an objective, otherwise --all)")]
pub struct GoalArgs {
    /// Every solution, once each
    #[arg(long, global = true)]
    all: bool,
    /// Only how many solutions there are
    #[arg(long, global = true)]
    count: bool,
    /// One solution, by the quickest route
    #[arg(long, global = true)]
    any: bool,
    /// The best solution
    #[arg(long, global = true)]
    best: bool,
    /// Every solution that is as good as the best
    #[arg(long, global = true)]
    all_best: bool,
    /// N solutions drawn at random, each equally likely; --seed varies them
    #[arg(long, global = true, value_name = "N")]
    sample: Option<NonZeroU64>,
    /// The N best solutions, best first
    #[arg(long, global = true, value_name = "N")]
    top: Option<NonZeroU64>,
    /// With --top on a model: each differs from every better one in at least K shown variables
    #[arg(long, global = true, value_name = "K")]
    pub differ_by: Option<NonZeroU32>,
}

impl GoalArgs {
    /// Flags may stand on either side of the command, where clap does not see them conflict.
    pub fn goal(&self) -> Result<Option<Goal>> {
        let Self { all, count, any, best, all_best, sample, top, differ_by } = *self;
        ensure!(differ_by.is_none() || top.is_some(), "--differ-by needs --top");
        let flags = [
            all.then_some(Goal::All),
            count.then_some(Goal::Count),
            any.then_some(Goal::Any),
            best.then_some(Goal::Best),
            all_best.then_some(Goal::AllBest),
            sample.map(|_| Goal::Sample),
            top.map(|_| Goal::Top),
        ];
        let mut given = flags.into_iter().flatten();
        let goal = given.next();
        ensure!(
            given.next().is_none(),
            "give only one of --all, --count, --any, --best, --all-best, --top and --sample"
        );
        Ok(goal)
    }

    pub fn how_many(&self) -> Option<NonZeroU64> {
        self.sample.or(self.top)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// Stop after this many solutions
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<NonZeroU64>,
    /// Stop after this long, such as 500ms, 30s or 2h
    #[arg(long, global = true, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub time_limit: Option<Duration>,
    /// The most threads to use [default: 1 for --all and --all-best, which keeps the order stable,
    /// and otherwise all]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<u32>,
    /// Search only part I of N, counting from 0
    #[arg(long, global = true, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Save progress in this file, and go on from it if it exists
    #[arg(long, global = true, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// Vary the random choices of --any, --best, --top, --sample and suite [default: 0]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Print the decision tree instead of the solutions; --limit then counts its nodes [default: 1000]
    #[arg(long, global = true)]
    pub trace: bool,
    /// How to print solutions; dot is for --trace, and Graphviz draws it
    #[arg(long, global = true, default_value = "text", ignore_case = true)]
    format: FormatName,
    /// Do not search, but print the problem as JSON, for `clew solve`, `clew-dask` or any client
    #[arg(long, global = true)]
    pub print_problem: bool,
    #[command(flatten)]
    pub goal: GoalArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Text,
    Json,
    Csv,
    Dot,
}

impl SearchArgs {
    /// That of anything but a trace.
    pub fn format(&self) -> Result<Format> {
        Ok(match self.format {
            FormatName::Text => Format::Text,
            FormatName::Json => Format::Json,
            FormatName::Csv => Format::Csv,
            FormatName::Dot => bail!("--format dot needs --trace"),
        })
    }

    /// Refuses the flags that mean nothing to a trace, and gives its format.
    pub fn trace_format(&self) -> Result<TraceFormat> {
        ensure!(
            matches!(self.goal.goal()?, None | Some(Goal::All | Goal::Any | Goal::Best)),
            "of the goals, --trace takes only --all, --any and --best"
        );
        let is_whole = self.shard.is_none() && self.checkpoint.is_none();
        ensure!(
            is_whole
                && self.seed.is_none()
                && self.threads.is_none_or(|it| it == 1)
                && !self.print_problem,
            "of the search flags, --trace takes only --limit, --time-limit, --format and --threads 1"
        );
        Ok(match self.format {
            FormatName::Text => TraceFormat::Text,
            FormatName::Json => TraceFormat::Json,
            FormatName::Dot => TraceFormat::Dot,
            FormatName::Csv => bail!("a trace has no CSV; its formats are text, json and dot"),
        })
    }

    /// For a command that does not search by itself.
    pub fn allow_none(&self, command: &str) -> Result<()> {
        let is_plain =
            self.goal.goal()?.is_none() && !self.steers_search() && self.format()? == Format::Text;
        ensure!(
            is_plain && self.seed.is_none() && self.time_limit.is_none(),
            "{command} takes no search flags"
        );
        Ok(())
    }

    pub fn is_text(&self) -> bool {
        matches!(self.format, FormatName::Text)
    }

    /// Refuses the flags that mean nothing to a command with a single answer.
    pub fn allow_only_time_limit_and_format(&self, command: &str) -> Result<()> {
        ensure!(
            self.goal.goal()?.is_none() && !self.steers_search() && self.seed.is_none(),
            "of the search flags, {command} takes only --time-limit and --format"
        );
        Ok(())
    }

    /// The same for a command that can also count. Gives whether it is to.
    pub fn allow_only_count_time_limit_and_format(&self, command: &str) -> Result<bool> {
        let goal = self.goal.goal()?;
        ensure!(
            matches!(goal, None | Some(Goal::Count))
                && !self.steers_search()
                && self.seed.is_none(),
            "of the search flags, {command} takes only --count, --time-limit and --format"
        );
        Ok(goal.is_some())
    }

    /// The same for a command that makes random choices.
    pub fn allow_only_seed_time_limit_and_format(&self, command: &str) -> Result<()> {
        ensure!(
            self.goal.goal()?.is_none() && !self.steers_one_thread(),
            "of the search flags, {command} takes only --seed, --time-limit, --format and --threads 1"
        );
        Ok(())
    }

    /// The same for one that makes none.
    pub fn allow_only_one_thread_time_limit_and_format(&self, command: &str) -> Result<()> {
        ensure!(
            self.goal.goal()?.is_none() && !self.steers_one_thread() && self.seed.is_none(),
            "of the search flags, {command} takes only --time-limit, --format and --threads 1"
        );
        Ok(())
    }

    fn steers_search(&self) -> bool {
        self.steers_one_thread() || self.threads.is_some()
    }

    /// Whether a flag asks for more than one whole search on one thread.
    fn steers_one_thread(&self) -> bool {
        // Each field is named, so that a new flag cannot be ignored by oversight.
        let Self {
            goal: _,
            limit,
            threads,
            shard,
            checkpoint,
            seed: _,
            time_limit: _,
            trace: _,
            format: _,
            print_problem: _,
        } = self;
        limit.is_some()
            || threads.is_some_and(|it| it != 1)
            || shard.is_some()
            || checkpoint.is_some()
    }
}
