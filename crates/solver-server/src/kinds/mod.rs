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

use axum::body::Bytes;
use solver_core::problems::Scale;
use solver_core::{Decimal, Error, InvalidProblem, Meter, Score, Searchable, Setup, Tree, quote};
use solver_core::{Goal, Memory, Trace};
use solver_proto::v1::problem::Kind;
use tonic::Status;

use crate::charged::Charged;
use crate::encoding::{EncodedSolution, Form, Ids, ListEncoder};
use crate::request::{Cover, EncodedProblem, decode, find_problem};
use crate::status;

/// A problem that has passed its checks.
pub struct Checked {
    pub search: Box<dyn Searchable<Solution = EncodedSolution>>,
    pub objective: Option<Objective>,
    /// What must be sent before its packed solutions, as an encoded `SolveResponse`.
    pub legend: Option<Vec<u8>>,
    /// What a trace calls its items, and their groups.
    pub ids: Arc<Ids>,
    pub groups: Ids,
}

/// The name of the kind's field in `Problem`.
pub fn name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Queens(_) => "queens",
        Kind::Permutations(_) => "permutations",
        Kind::Combinations(_) => "combinations",
        Kind::Knapsack(_) => "knapsack",
        Kind::Wildcard(_) => "wildcard",
        Kind::ExactCover(_) => "exact_cover",
        Kind::Flatzinc(_) => "flatzinc",
        Kind::Model(_) => "model",
        Kind::SubsetSum(_) => "subset_sum",
    }
}

/// Decodes and checks the problem in a request. What `meter` holds stays set aside for as long as
/// the problem, or a search of it, lives.
pub async fn prepare(request: Bytes, form: Form, meter: &Meter) -> Result<Checked, Status> {
    let transient = &meter.scoped();
    let EncodedProblem { kind, fields } =
        find_problem(&request, transient).await?.ok_or_else(|| {
            let cause = "it is missing, or of a kind that this server does not know";
            status::invalid_request("problem", cause)
        })?;
    let checked = match kind {
        // The engine keeps these problems, or a copy of about their size, so they stay charged.
        Kind::Queens(_) => queens::check(&*decode(fields, meter).await?, form, meter).await,
        Kind::Permutations(_) => {
            multiset::check_permutations(&*decode(fields, meter).await?, form, meter).await
        }
        Kind::Combinations(_) => {
            multiset::check_combinations(&*decode(fields, meter).await?, form, meter).await
        }
        Kind::Wildcard(_) => wildcard::check(&mut *decode(fields, meter).await?, meter),
        Kind::Model(_) => model::check(&mut *decode(fields, meter).await?, form, meter).await,
        // The engine builds and charges its own form of these, so they are charged only until then.
        Kind::Knapsack(_) => knapsack::check(&*decode(fields, transient).await?, form, meter).await,
        Kind::SubsetSum(_) => {
            subset_sum::check(&*decode(fields, transient).await?, form, meter).await
        }
        Kind::Flatzinc(_) => flatzinc::check(&*decode(fields, transient).await?, meter).await,
        Kind::ExactCover(_) => {
            exact_cover::check(&Cover::decode(fields, transient).await?, form, meter).await
        }
    };
    checked.map_err(|error| status::invalid_problem(&format!("problem.{}", name(&kind)), &error))
}

impl Checked {
    /// A problem without an objective, whose memory `meter` holds, and whose solutions `render`
    /// puts on the wire.
    pub fn new<P: Searchable + 'static>(
        problem: P,
        meter: &Meter,
        render: impl Fn(P::Solution) -> EncodedSolution + Send + Sync + 'static,
    ) -> Self {
        let rendered = Charged::new(Rendered { problem, render }, meter);
        Self {
            search: Box::new(Shared(Arc::new(rendered))),
            objective: None,
            legend: None,
            ids: Arc::default(),
            groups: Ids::default(),
        }
    }

    /// The same, for a kind whose solutions are nothing but a list of its items.
    fn of_lists<P: Searchable<Solution = Vec<u32>>>(
        problem: P,
        encoder: ListEncoder,
        meter: &Meter,
    ) -> Self {
        let ids = encoder.ids.clone();
        Self { ids, ..Self::new(problem, meter, move |positions| encoder.encode(&positions, &[])) }
    }
}

struct Rendered<P, R> {
    problem: P,
    render: R,
}

/// Each search tree refers to the problem, which stays charged until the last is dropped.
struct Shared<P: Send + 'static, R: Send + 'static>(Arc<Charged<Rendered<P, R>>>);

impl<P, R> Searchable for Shared<P, R>
where
    P: Searchable + 'static,
    R: Fn(P::Solution) -> EncodedSolution + Send + Sync + 'static,
{
    type Solution = EncodedSolution;

    fn fingerprint(&self) -> u64 {
        self.0.problem.fingerprint()
    }

    fn has_objective(&self) -> bool {
        self.0.problem.has_objective()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<EncodedSolution>, Error> {
        let shared = self.0.clone();
        Ok(self.0.problem.tree(setup)?.map(move |found| (shared.render)(found)))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<EncodedSolution>, Error> {
        let shared = self.0.clone();
        Ok(self.0.problem.trace(goal, memory)?.map(move |found| (shared.render)(found)))
    }
}

/// How the engine's scores, in which greater is always better, relate to the user's objective.
#[derive(Clone, Copy)]
pub struct Objective {
    pub scale: Scale,
    pub minimizing: bool,
}

impl Objective {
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

pub fn decimal_field(
    text: &str,
    field: impl FnOnce() -> String,
) -> Result<Decimal, InvalidProblem> {
    decimal(text).map_err(|cause| InvalidProblem::new(field(), cause))
}

/// Reads a decimal that may be left empty.
pub fn optional_decimal(text: &str, field: &str) -> Result<Option<Decimal>, InvalidProblem> {
    (!text.is_empty()).then(|| decimal_field(text, || field.into())).transpose()
}
