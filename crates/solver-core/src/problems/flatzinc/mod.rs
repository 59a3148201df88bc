//! FlatZinc, MiniZinc's compiled form, over integers and Booleans. It runs on the constraint engine.

mod annotations;
mod comparison;
mod lower;
mod model;
mod output;
mod ranges;
mod read;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;

use std::sync::Arc;

use crate::constraints::ir::Program;
use crate::constraints::{Narrowing, Prepared, Solution};
use crate::engine::trace::Trace;
use crate::job::tree::AssumedRange;
use crate::{Error, Goal, InvalidProblem, Memory, Meter, Searchable, Setup, Tree};
use output::Output;
use ranges::{Assumptions, Ranges};
pub use statements::{MAX_NESTING, MAX_STATEMENT_BYTES};

/// A checked FlatZinc model. A solution is its output variables in FlatZinc's output format.
///
/// A search whose proof would rest on the range that arithmetic allows a `var int` ends with
/// [`Error::RangeAssumed`].
#[derive(Clone)]
pub struct Flatzinc {
    prepared: Arc<Prepared>,
    output: Arc<Output>,
    assumptions: Assumptions,
    first_release_assumptions: Option<Assumptions>,
    fingerprint: u64,
}

impl Flatzinc {
    /// Reads a model. With `free_search`, its search annotations are only advice.
    pub fn new(source: &str, free_search: bool) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(source, free_search, meter).await)
    }

    /// [`Flatzinc::new`], in slices.
    pub async fn prepare(
        source: &str,
        free_search: bool,
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        let invalid =
            |(line, cause)| InvalidProblem::new("source", format!("line {line}: {cause}"));
        let reading = meter.scoped();
        let (mut model, fingerprint) = read::read(source, &reading).await.map_err(invalid)?;
        let Ranges { domains, assumptions, first_release_assumptions } =
            ranges::infer(&model, &meter.scoped()).await;
        let output = Arc::new(std::mem::take(&mut model.output));
        meter.hold(output.bytes()).await;
        let program = lower::lower(model, domains, &output.variables, meter).await;
        let program = Program { is_search_free: free_search, ..program.map_err(invalid)? };
        Ok(Self {
            prepared: Prepared::new(program, meter).await,
            output,
            assumptions,
            first_release_assumptions,
            fingerprint,
        })
    }

    /// Whether a smaller objective is better. Scores are then its negation.
    pub fn is_minimized(&self) -> bool {
        self.prepared.program.objective.as_ref().is_some_and(|it| it.is_minimized)
    }
}

impl Searchable for Flatzinc {
    type Solution = String;

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn has_objective(&self) -> bool {
        self.prepared.program.objective.is_some()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<String>, Error> {
        let output = self.output.clone();
        let tree =
            self.prepared.tree(setup).map(move |Solution { values, .. }| output.render(&values));
        // What the first release has searched of a `var int` proves less, so its cursors are told
        // apart by the name of their tree.
        let (name, assumptions) = match &self.first_release_assumptions {
            None => (tree.name, &self.assumptions),
            Some(narrower) if setup.resumed_tree() == Some(tree.name) => (tree.name, narrower),
            Some(_) => ("questions-unbounded", &self.assumptions),
        };
        Ok(Tree { name, assumptions: assumptions.for_goal(setup.goal), ..tree })
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<String>, Error> {
        let output = self.output.clone();
        let say = move |variable, narrowing: &Narrowing| output.say(variable, narrowing);
        let tracer = self.prepared.tracer(goal, memory, say);
        let output = self.output.clone();
        let trace = tracer.assuming(self.assumptions.for_goal(goal)).into_trace()?;
        Ok(trace.map(move |Solution { values, .. }| output.render(&values)))
    }
}

impl Assumptions {
    fn for_goal(&self, goal: Goal) -> Vec<AssumedRange> {
        match goal.properties().is_exhaustive {
            true => self.for_listing.clone(),
            false => self.for_existence.clone(),
        }
    }
}

/// A line of the source, and what is wrong there.
type Fault = (usize, String);
