//! The command line.

use clap::{Parser, Subcommand};

use super::{reconcile, suite, web};
use crate::input::kinds::{
    exact_cover, flatzinc, knapsack, multiset, queens, subset_sum, wildcard,
};
use crate::input::problem_file;
use crate::request::SearchArgs;
use crate::run::client::ConnectionArgs;

const AFTER_HELP: &str = "\
Examples:
  clew queens 8
  clew queens 17 --count --checkpoint q17.json
  clew knapsack projects.csv --capacity 50000 --server solver.example.com:50051

Exit status: 0 found, 1 proven none, 2 error, 3 stopped before the goal was met.";

/// A constraint solver that streams each solution as it is found, here or on a Clew server.
#[derive(Parser)]
#[command(name = "clew", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Place N queens so that none attacks another
    #[command(after_help = "Example:\n  clew queens 8 --place 0,0 --block 1,4")]
    Queens(queens::Args),
    /// Arrange items in every distinct order
    #[command(after_help = "Example:\n  clew permutations a a b c --size 3")]
    Permutations(multiset::PermutationsArgs),
    /// Choose items in every distinct way
    #[command(after_help = "Example:\n  clew combinations ham egg cheese tomato --size 2")]
    Combinations(multiset::CombinationsArgs),
    /// Choose the most valuable rows of a table that fit a capacity
    #[command(after_help = "Example:\n  clew knapsack projects.csv --capacity 50000")]
    Knapsack(knapsack::Args),
    /// Print the texts that match a pattern with wildcards
    #[command(after_help = "Example:\n  ls | clew match '*report*2024*.txt'")]
    Match(wildcard::Args),
    /// Find the rows of a table that add up to a target
    #[command(
        after_help = "Example:\n  clew subset-sum invoices.csv --target 4424.49 --max-size 5 --group-by Customer"
    )]
    SubsetSum(subset_sum::Args),
    /// Match a bank statement's payments to open items, using no item twice
    #[command(
        after_help = "Example:\n  clew reconcile examples/statement.csv examples/invoices.csv --fee 15\n\nExit status: 0 every verdict is decided, 2 error, 3 some are not."
    )]
    Reconcile(Box<reconcile::Args>),
    /// Solve a FlatZinc model, as a MiniZinc solver does
    #[command(
        after_help = "Example:\n  clew flatzinc --install && minizinc --solver clew model.mzn"
    )]
    Flatzinc(flatzinc::Args),
    /// Choose options that cover each item exactly once
    #[command(after_help = "Example:\n  clew cover pentominoes.dlx --count")]
    Cover(exact_cover::Args),
    /// Solve any problem from a JSON or TOML file, or a DIMACS, UVL or PICT model
    #[command(
        after_help = "Examples:\n  echo '{\"queens\": {\"n\": 6}}' | clew solve -\n  clew solve examples/bicycle.uvl --given Electric --count"
    )]
    Solve(problem_file::Args),
    /// Name the rules of a model that cannot hold together; exits 0 if it is solvable, 1 if not
    #[command(after_help = "Example:\n  clew explain roster.toml --time-limit 30s")]
    Explain(problem_file::Args),
    /// List the values that each variable of a model can take; --count says in how many solutions
    #[command(after_help = "Example:\n  clew values examples/car.uvl --given Estate --count")]
    Values(problem_file::Args),
    /// Find few solutions of a model that hold every possible pair of values, as a test suite
    #[command(
        after_help = "Examples:\n  clew suite examples/browsers.pict --format csv > suite.csv\n  clew suite examples/browsers.pict --keep suite.csv --strength 3 --time-limit 10s"
    )]
    Suite(suite::Args),
    /// Open a page in your browser, to edit problems and watch their searches
    #[command(after_help = "Example:\n  clew web --server localhost:50051")]
    Web(web::Args),
    /// Ask a server whether it is serving; exits 0 if it is, and 1 if not
    #[command(after_help = "Example:\n  clew health --server localhost:50051")]
    Health,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(clew completions bash)")]
    Completions { shell: clap_complete::Shell },
}
