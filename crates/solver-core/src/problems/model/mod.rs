//! Constraint models: named variables, and rules in a subset of CEL. `docs/models.md` is the reference.

mod bindings;
mod collections;
mod compile;
mod data;
mod declarations;
mod definition;
mod explain;
mod functions;
#[cfg(test)]
mod growth;
mod labels;
mod lexer;
mod macros;
mod narration;
mod numbers;
mod operators;
mod outline;
mod parser;
mod rules;
mod shortcuts;
mod suite;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_data;
mod value;
mod values;
mod variables;

use std::sync::Arc;

use super::Scale;
pub use super::source::Source;
#[doc(hidden)]
pub use super::source::SourceOutline;
use super::source::{Contents, Rules, SuiteHints};
use crate::constraints::ir::Program;
use crate::constraints::{Narrowing, Prepared, Solution};
use crate::engine::trace::Trace;
use crate::{
    Error, Fingerprint, Goal, InvalidProblem, Memory, Meter, Searchable, Setup, Tree, quote,
};
use compile::{Compiler, Global};
pub use compile::{MAX_EXPANSION, MAX_LIST_ITEMS};
pub use data::{Data, MAX_DATA_NESTING};
use declarations::Declarations;
pub use definition::{Definition, Domain, Rule};
pub use explain::{Explanation, Verdict};
#[doc(hidden)]
pub use outline::{ArrayOutline, Outline};
pub use parser::{MAX_EXPRESSION_BYTES, MAX_NESTING};
pub use rules::MAX_BINDINGS;
pub use suite::{MAX_STRENGTH, MAX_SUITE_ROWS, Shrinking, Suite, SuiteError, SuiteOptions};
pub use values::{MAX_LISTED_VALUES, PossibleValue, Values, ValuesGoal};

/// The most variables in a model, with each element of an array.
pub const MAX_VARIABLES: usize = 1_000_000;

/// A solution.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Assignment {
    /// The value of each of [`Model::shown`].
    pub values: Vec<i64>,
    /// The objective's value, if the goal is to optimise, in the units of [`Model::objective_scale`].
    pub objective: Option<i64>,
    /// With the objective: the rules with a penalty that it breaks. See [`Model::broken_rule`].
    pub broken_rules: Vec<usize>,
}

/// A checked and compiled model.
#[derive(Clone)]
pub struct Model {
    /// Its variables have moved to `declarations`.
    definition: Arc<Definition>,
    declarations: Arc<Declarations>,
    /// Without a source, these are empty.
    source_rules: Arc<Rules>,
    hints: Arc<SuiteHints>,
    shown: Arc<[usize]>,
    /// The name of each binding of a rule with a penalty.
    soft_rules: Arc<[String]>,
    objective_scale: Scale,
    prepared: Arc<Prepared>,
    fingerprint: u64,
}

impl Model {
    /// Checks and compiles a model.
    pub fn new(definition: Definition) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(definition, meter).await)
    }

    /// [`Model::new`], in slices.
    pub async fn prepare(
        mut definition: Definition,
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        let Contents { variables, shown, rules: source_rules, hints, digest, .. } =
            match &definition.source {
                Some(source) => source.read(meter).await?,
                None => Contents::default(),
            };
        let in_source = variables.len();
        InvalidProblem::check_size(
            "variables",
            in_source + definition.variables.len(),
            MAX_VARIABLES,
        )?;
        definition.variables.splice(..0, variables);
        let declarations = Declarations::new(&mut definition, in_source, meter).await?;

        let mut compiler = Compiler::new(&definition, meter).await?;
        compiler.add_variables(&declarations).await?;
        let shown = compiler.shown(shown, &declarations)?;
        compiler.add_rules(&source_rules).await?;
        let (objective, places) = compiler.objective().await?.unzip();
        let Compiler { builder, variables, penalties, .. } = compiler;
        let declared = Vec::from_iter(variables.into_iter().map(|(x, _)| x));
        let (soft_rules, breaches): (Vec<_>, _) =
            penalties.into_iter().map(|it| (it.name, it.is_broken)).unzip();
        let program =
            Program { breaches, ..builder.finish(&declared, &shown, objective, Vec::new()) };

        let mut fingerprint = Fingerprint::new("model");
        definition.describe(&declarations.variables, &shown, &mut fingerprint, meter).await;
        if definition.source.is_some() {
            fingerprint.size(in_source).number(digest.cast_signed());
        }
        Ok(Self {
            prepared: Prepared::new(program, meter).await,
            definition: Arc::new(definition),
            declarations: Arc::new(declarations),
            source_rules: Arc::new(source_rules),
            hints: Arc::new(hints),
            shown: shown.into(),
            soft_rules: soft_rules.into(),
            objective_scale: Scale::with_places(places.unwrap_or(0)),
            fingerprint: fingerprint.finish(),
        })
    }

    /// The variables that solutions report, in the order in which they were declared.
    pub fn shown(&self) -> impl Iterator<Item = &(String, Domain)> {
        self.shown.iter().map(|&position| &self.declarations.variables[position])
    }

    /// Whether a smaller objective is better. Scores are then its negation.
    pub fn is_minimized(&self) -> bool {
        self.prepared.program.objective.as_ref().is_some_and(|it| it.is_minimized)
    }

    /// Converts between the objective's units and its values. Without decimals they are the same.
    pub fn objective_scale(&self) -> Scale {
        self.objective_scale
    }

    /// The name and binding of one of an [`Assignment`]'s broken rules, such as `wish (p = 'Ana')`.
    ///
    /// # Panics
    ///
    /// If there is no such rule.
    pub fn broken_rule(&self, number: usize) -> &str {
        &self.soft_rules[number]
    }
}

impl Compiler<'_> {
    /// The positions of the shown variables, ascending.
    fn shown(
        &self,
        by_source: Option<Vec<usize>>,
        declarations: &Declarations,
    ) -> Result<Vec<usize>, InvalidProblem> {
        let Declarations { variables, arrays, .. } = declarations;
        if self.definition.show.is_empty() && by_source.is_none() {
            return Ok((0..variables.len()).collect());
        }
        let mut shown = by_source.unwrap_or_default();
        let first_array = self.definition.data.len();
        let mut is_array_shown = vec![false; arrays.len()];
        for (index, name) in self.definition.show.iter().enumerate() {
            match self.globals.get(name.as_str()) {
                Some(&Global::Variable(position)) => shown.push(position),
                Some(&Global::Value(position)) if position >= first_array => {
                    is_array_shown[position - first_array] = true
                }
                _ => {
                    let known =
                        arrays.iter().map(|it| &*it.name).chain(variables.iter().map(|it| &*it.0));
                    let cause =
                        format!("there is no variable {}{}", quote(name), suggestion(name, known));
                    return Err(InvalidProblem::new(format!("show[{index}]"), cause));
                }
            }
        }
        let shown_arrays = arrays.iter().zip(is_array_shown).filter(|it| it.1);
        shown.extend(shown_arrays.flat_map(|(array, _)| array.positions.clone()));
        shown.sort_unstable();
        shown.dedup();
        Ok(shown)
    }
}

/// Offers the nearest of the `known` words, if one is near enough to be what was meant.
pub(super) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    const MOST_COMPARED: usize = 10_000;
    let most_edits = 1 + typed.len() / 3;
    let typed = typed.to_lowercase();
    let similar =
        known.filter(|word| typed.len() < 64 && word.len().abs_diff(typed.len()) <= most_edits);
    let distances = similar
        .take(MOST_COMPARED)
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word));
    let nearest = distances
        .filter(|(distance, _)| *distance <= most_edits)
        .min_by_key(|(distance, _)| *distance);
    nearest.map_or(String::new(), |(_, word)| format!("; did you mean {}?", quote(word)))
}

impl Searchable for Model {
    type Solution = Assignment;

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn has_objective(&self) -> bool {
        self.prepared.program.objective.is_some()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Assignment>, Error> {
        Ok(self.prepared.tree(setup).map(assignment))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Assignment>, Error> {
        let declarations = self.declarations.clone();
        let say = move |position: usize, narrowing: &Narrowing| {
            let (name, domain) = &declarations.variables[position];
            narration::say(name, domain, narrowing)
        };
        Ok(self.prepared.tracer(goal, memory, say).into_trace()?.map(assignment))
    }
}

fn assignment(Solution { values, objective, breaches }: Solution) -> Assignment {
    Assignment { values, objective, broken_rules: breaches }
}
