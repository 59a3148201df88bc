//! FlatZinc, MiniZinc's compiled form, over integers and Booleans. It runs on the constraint engine.

mod annotations;
mod lower;
mod output;
mod read;
mod statements;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::constraints::Program;
use crate::{Error, InvalidProblem, Meter, Searchable, Setup, Tree};
use output::Output;
pub use statements::{MAX_NESTING, MAX_STATEMENT_BYTES};

/// A checked FlatZinc model. A solution is its output variables in FlatZinc's output format.
#[derive(Clone)]
pub struct Flatzinc {
    program: Arc<Program>,
    output: Arc<Output>,
    fingerprint: u64,
}

impl Flatzinc {
    /// Reads a model. With `free_search`, its search annotations are ignored.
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
        let (mut model, fingerprint) = read::read(source, meter).await.map_err(invalid)?;
        if free_search {
            model.strategies.clear();
        }
        let output = Arc::new(std::mem::take(&mut model.output));
        let program = lower::lower(model, &output.variables, meter).await.map_err(invalid)?;
        Ok(Self { program, output, fingerprint })
    }

    /// Whether a smaller objective is better. Scores are then its negation.
    pub fn is_minimized(&self) -> bool {
        self.program.aim.as_ref().is_some_and(|aim| aim.is_minimized)
    }
}

impl Searchable for Flatzinc {
    type Solution = String;

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn has_objective(&self) -> bool {
        self.program.aim.is_some()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<String>, Error> {
        let output = self.output.clone();
        Ok(self.program.tree(setup).map(move |(values, _)| output.render(&values)))
    }
}

/// A line of the source, and what is wrong there.
type Fault = (usize, String);
