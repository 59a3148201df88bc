use solver_core::InvalidProblem;
use solver_core::problems::queens::Queens;
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{QueensProblem, QueensSolution, Square};

use super::Checked;

pub fn check(problem: QueensProblem) -> Result<Checked, InvalidProblem> {
    let pairs = |squares: &[Square]| Vec::from_iter(squares.iter().map(|at| (at.row, at.column)));
    let queens = Queens::new(problem.n, &pairs(&problem.placed), &pairs(&problem.blocked))?;
    Ok(Checked::new(queens, |columns| Kind::Queens(QueensSolution { columns })))
}
