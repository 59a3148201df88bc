use std::mem::take;

use solver_core::problems::wildcard::{Match, Pattern, Syntax, Wildcard};
use solver_core::{InvalidProblem, Meter};
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{WildcardProblem, WildcardSolution};

use super::Checked;
use crate::encoding::encode_message;

pub fn check(problem: &mut WildcardProblem, meter: &Meter) -> Result<Checked, InvalidProblem> {
    let mut syntax = Syntax::default();
    syntax.glob = problem.glob;
    syntax.ignore_case = problem.ignore_case;
    let pattern = Pattern::new(&problem.pattern, syntax)?;
    let wildcard = Wildcard::new(pattern, take(&mut problem.texts), problem.every_way)?;
    Ok(Checked::new(wildcard, meter, |Match { index, captures, .. }| {
        encode_message(Kind::Wildcard(WildcardSolution { index: index as u32, captures }))
    }))
}
