use solver_core::InvalidProblem;
use solver_core::problems::wildcard::{Match, Pattern, Syntax, Wildcard};
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{WildcardProblem, WildcardSolution};

use super::Checked;

pub fn check(problem: WildcardProblem) -> Result<Checked, InvalidProblem> {
    let mut syntax = Syntax::default();
    (syntax.glob, syntax.ignore_case) = (problem.glob, problem.ignore_case);
    let pattern = Pattern::new(&problem.pattern, syntax)?;
    let wildcard = Wildcard::new(pattern, problem.texts, problem.every_way)?;
    Ok(Checked::new(wildcard, |Match { index, captures, .. }| {
        Kind::Wildcard(WildcardSolution { index: index as u32, captures })
    }))
}
