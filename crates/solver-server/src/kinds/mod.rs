//! From each kind of problem on the wire to the engine's, and from its solutions back.

mod exact_cover;
mod flatzinc;
mod knapsack;
pub mod model;
mod multiset;
mod queens;
mod subset_sum;
mod wildcard;

use std::sync::Arc;

use solver_core::problems::Scale;
use solver_core::{Decimal, Error, InvalidProblem, Meter, Score, Searchable, Setup, Tree, quote};
use solver_proto::v1::problem::Kind;
use solver_proto::v1::{Problem, Solution, solution};
use tonic::Status;

use crate::status;

/// A problem that has passed its checks.
pub struct Checked {
    pub search: Box<dyn Searchable<Solution = Solution>>,
    pub objective: Option<Measure>,
}

/// The name of the problem's field in `Problem`.
pub fn name(problem: &Option<Problem>) -> &'static str {
    match problem.as_ref().and_then(|problem| problem.kind.as_ref()) {
        None => "none",
        Some(Kind::Queens(_)) => "queens",
        Some(Kind::Permutations(_)) => "permutations",
        Some(Kind::Combinations(_)) => "combinations",
        Some(Kind::Knapsack(_)) => "knapsack",
        Some(Kind::Wildcard(_)) => "wildcard",
        Some(Kind::ExactCover(_)) => "exact_cover",
        Some(Kind::Flatzinc(_)) => "flatzinc",
        Some(Kind::Model(_)) => "model",
        Some(Kind::SubsetSum(_)) => "subset_sum",
    }
}

pub async fn prepare(problem: Option<Problem>, meter: &Meter) -> Result<Checked, Status> {
    let name = name(&problem);
    let checked = match problem.and_then(|problem| problem.kind) {
        None => {
            let cause = "it is missing, or of a kind that this server does not know";
            return Err(status::invalid_request("problem", cause));
        }
        Some(Kind::Queens(problem)) => queens::check(problem),
        Some(Kind::Permutations(problem)) => multiset::check_permutations(problem),
        Some(Kind::Combinations(problem)) => multiset::check_combinations(problem),
        Some(Kind::Knapsack(problem)) => knapsack::check(problem, meter).await,
        Some(Kind::Wildcard(problem)) => wildcard::check(problem),
        Some(Kind::ExactCover(problem)) => exact_cover::check(problem, meter).await,
        Some(Kind::Flatzinc(problem)) => flatzinc::check(problem, meter).await,
        Some(Kind::Model(problem)) => model::check(problem, meter).await,
        Some(Kind::SubsetSum(problem)) => subset_sum::check(problem, meter).await,
    };
    checked.map_err(|error| status::invalid_problem(&format!("problem.{name}"), &error))
}

impl Checked {
    /// A problem without an objective, whose solutions `render` puts on the wire.
    pub fn new<P: Searchable>(
        problem: P,
        render: impl Fn(P::Solution) -> solution::Kind + Send + Sync + 'static,
    ) -> Self {
        Self { search: Box::new(Rendered { problem, render: Arc::new(render) }), objective: None }
    }
}

struct Rendered<P: Searchable> {
    problem: P,
    render: Arc<dyn Fn(P::Solution) -> solution::Kind + Send + Sync>,
}

impl<P: Searchable> Searchable for Rendered<P> {
    type Solution = Solution;

    fn fingerprint(&self) -> u64 {
        self.problem.fingerprint()
    }

    fn has_objective(&self) -> bool {
        self.problem.has_objective()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Solution>, Error> {
        let render = self.render.clone();
        Ok(self.problem.tree(setup)?.map(move |solution| Solution { kind: Some(render(solution)) }))
    }
}

/// How the engine's scores, in which greater is always better, relate to the user's objective.
#[derive(Clone, Copy)]
pub struct Measure {
    pub scale: Scale,
    pub minimizing: bool,
}

impl Measure {
    /// The greatest score that is no better than `value`.
    pub fn score(self, value: Decimal) -> Score {
        self.scale.floor(if self.minimizing { -value } else { value })
    }

    pub fn text(self, score: Score) -> String {
        self.scale.decimal(if self.minimizing { score.saturating_neg() } else { score }).to_string()
    }
}

/// Reads a decimal exactly, or says why it cannot.
pub fn decimal(text: &str) -> Result<Decimal, String> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
    if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
        return Err(format!("{} is not a decimal such as \"12\" or \"-1234.56\"", quote(text)));
    }
    Decimal::from_str_exact(text).map_err(|_| format!("{} has more than 28 digits", quote(text)))
}

fn decimal_field(text: &str, field: impl FnOnce() -> String) -> Result<Decimal, InvalidProblem> {
    decimal(text).map_err(|cause| InvalidProblem::new(field(), cause))
}

/// Reads a decimal that may be left empty.
fn optional_decimal(text: &str, field: &str) -> Result<Option<Decimal>, InvalidProblem> {
    (!text.is_empty()).then(|| decimal_field(text, || field.into())).transpose()
}

/// The ids of a problem's items, which solutions repeat if any item has one.
struct Ids(Vec<String>);

impl Ids {
    fn new(ids: impl Iterator<Item = String>) -> Self {
        let ids: Vec<String> = ids.collect();
        Self(if ids.iter().all(String::is_empty) { Vec::new() } else { ids })
    }

    fn of(&self, indices: &[u32]) -> Vec<String> {
        indices.iter().filter_map(|&index| self.0.get(index as usize).cloned()).collect()
    }
}
