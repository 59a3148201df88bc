//! Place n queens on an n by n board so that none attacks another.
//!
//! There are three trees: `rows` is the classic backtracking on bitmasks, `border` counts an empty
//! board up to symmetry, and `fewest` takes the most constrained row first.

mod border;
mod endings;
mod fewest;
mod kernel;
mod lanes;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::engine::trace::{Trace, Tracer};
use crate::{
    Decision, Error, Fingerprint, Goal, InvalidProblem, Memory, Meter, Searchable, Setup, Tree,
};
use border::BorderFirst;
use fewest::{ColumnOrder, FewestFirst};
use rows::RowByRow;

/// The largest board.
pub const MAX_SIZE: usize = 20_000;
/// The largest board whose rows fit a bitmask.
const MAX_MASKED: usize = u32::BITS as usize;

/// A square as (row, column), from 0.
pub type Square = (u32, u32);

/// The problem. A solution is the column of the queen in each row.
#[derive(Clone, Debug)]
pub struct Queens(Arc<Board>);

/// A checked problem. Both lists of squares are sorted, and have no repeats.
#[derive(Debug)]
struct Board {
    n: usize,
    placed: Vec<Square>,
    blocked: Vec<Square>,
    fingerprint: u64,
}

impl Queens {
    /// A board on which the `placed` squares must hold a queen and the `blocked` ones must not.
    pub fn new(n: u32, placed: &[Square], blocked: &[Square]) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(n, placed, blocked, meter).await)
    }

    /// [`Queens::new`], in slices.
    pub async fn prepare(
        n: u32,
        placed: &[Square],
        blocked: &[Square],
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("n", n as usize, MAX_SIZE)?;
        let placed = checked_squares("placed", placed, n, meter).await?;
        let blocked = checked_squares("blocked", blocked, n, meter).await?;
        let mut fingerprint = Fingerprint::new("queens");
        fingerprint.size(n as usize);
        for squares in [&placed, &blocked] {
            fingerprint.size(squares.len());
            for &(row, column) in squares {
                fingerprint.number(row.into()).number(column.into());
                meter.spend(8).await;
            }
        }
        let fingerprint = fingerprint.finish();
        Ok(Self(Arc::new(Board { n: n as usize, placed, blocked, fingerprint })))
    }
}

async fn checked_squares(
    field: &str,
    squares: &[Square],
    n: u32,
    meter: &Meter,
) -> Result<Vec<Square>, InvalidProblem> {
    for (index, &(row, column)) in squares.iter().enumerate() {
        let (name, value) = if row >= n { ("row", row) } else { ("column", column) };
        if value >= n {
            let cause = format!("{value} is off a board of size {n}; counting starts at 0");
            return Err(InvalidProblem::new(format!("{field}[{index}].{name}"), cause));
        }
    }
    let mut squares = squares.to_vec();
    meter.sort_by(&mut squares, Ord::cmp).await;
    squares.dedup();
    Ok(squares)
}

impl Searchable for Queens {
    type Solution = Vec<u32>;

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<u32>>, Error> {
        let board = &self.0;
        let fits_masks = board.n <= MAX_MASKED;
        let is_symmetric = board.placed.is_empty() && board.blocked.is_empty();
        let squares =
            |order| setup.tree("squares", FewestFirst::new(board.clone(), setup.seed, order));
        let rows = || setup.tree("rows", RowByRow::new(board));
        Ok(match setup.goal {
            Goal::Any => squares(ColumnOrder::AsSeeded),
            Goal::All if fits_masks => setup.tree("rows", RowByRow::new(board).finding_endings()),
            Goal::All => squares(ColumnOrder::Probed),
            Goal::Count if fits_masks && is_symmetric && board.n >= border::MIN_SIZE => {
                setup.tree("border", BorderFirst::new(board.n))
            }
            // Queens have no objective, so a job refuses the last two goals before it gets here.
            Goal::Count | Goal::Sample | Goal::Best | Goal::AllBest | Goal::Top => {
                if fits_masks {
                    rows()
                } else {
                    squares(ColumnOrder::AsSeeded)
                }
            }
        })
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Vec<u32>>, Error> {
        if self.0.n <= MAX_MASKED {
            return Tracer::new(RowByRow::new(&self.0), goal, memory, RowByRow::latest_choice)
                .into_trace();
        }
        let squares = FewestFirst::new(self.0.clone(), 0, ColumnOrder::AsSeeded);
        Tracer::new(squares, goal, memory, FewestFirst::latest_choice).into_trace()
    }
}

/// The bits `0..n`.
fn low_bits(n: usize) -> u32 {
    ((1u64 << n) - 1) as u32
}

/// The squares of `row` that `queen` rules out. In its own row, that is all but its own square.
fn attacked(queen: Square, row: u32) -> u32 {
    let bit = 1u32 << queen.1;
    let distance = queen.0.abs_diff(row);
    if distance == 0 { !bit } else { bit | bit << distance | bit >> distance }
}

/// Removes the lowest set bit from `mask`, and returns it.
#[inline]
fn take_lowest(mask: &mut u32) -> Option<u32> {
    let lowest = *mask & mask.wrapping_neg();
    *mask ^= lowest;
    (lowest != 0).then_some(lowest)
}

/// A choice among the bits of a mask, as a decision whose answers are their positions.
fn describe_bits(depth: usize, bit: u32, rest: u32) -> Decision {
    Decision::new(depth, bit.ilog2() as usize, (bit | rest).ilog2() as usize)
}

/// The reverse of [`describe_bits`], on a board of size `n`.
fn reopen_bits(decision: Decision, depth: usize, n: usize) -> Option<u32> {
    decision.answers(depth, 0..n).map(|range| low_bits(range.end) & !low_bits(range.start))
}
