//! The classic tree: fill the rows in order, with the attacked squares in three bitmasks (Richards,
//! "Backtracking Algorithms in MCPL using Bit Patterns and Recursion").

use super::endings::{self, Endings};
use super::kernel::{Kernel, Row};
use super::{Board, MAX_MASKED, attacked, describe_bits, low_bits, reopen_bits, take_lowest};
use crate::engine::trace::Choice;
use crate::{Budget, Decision, Node, Problem, Resumable, Shortcut, Tally};

/// The squares of a row that the queens above it attack, by direction.
#[derive(Clone, Copy, Default)]
pub(super) struct Attacks {
    columns: u32,
    left: u32,
    right: u32,
}

impl Attacks {
    /// Those on the next row, once this one has a queen.
    #[inline]
    pub fn with(self, queen: u32) -> Self {
        Self {
            columns: self.columns | queen,
            left: (self.left | queen) << 1,
            right: (self.right | queen) >> 1,
        }
    }

    /// Those of the squares that are not attacked.
    #[inline]
    pub fn leave(self, squares: u32) -> u32 {
        squares & !(self.columns | self.left | self.right)
    }
}

/// Boards of up to 32 rows, in lexicographic order. A choice is the bit of a column.
#[derive(Clone)]
pub(super) struct RowByRow {
    n: usize,
    row: usize,
    /// The squares that the placed queens and the blocked squares leave in each row.
    allowed: [u32; LEVELS],
    attacks: [Attacks; LEVELS],
    /// For each row, the columns of the queens just above it, with the nearest in the lowest byte.
    recent_columns: [u64; LEVELS],
    kernel: Kernel,
    /// From this row on, the tree keeps to the `endings` that were found there.
    endings_row: usize,
    endings: Endings,
}

/// A power of two past the last row, so that an index needs a mask and no bounds check.
const LEVELS: usize = 2 * MAX_MASKED;

impl RowByRow {
    pub fn new(board: &Board) -> Self {
        let mut allowed = [0; LEVELS];
        for (row, allowed) in (0..).zip(&mut allowed[..board.n]) {
            let free = |open, &queen| open & !attacked(queen, row);
            *allowed = board.placed.iter().fold(low_bits(board.n), free);
        }
        for &(row, column) in &board.blocked {
            allowed[row as usize] &= !(1 << column);
        }
        // If some row has no free square, fail at the root. The search would otherwise find that
        // out only after filling all the rows above it, in every way.
        if allowed[..board.n].contains(&0) {
            allowed[0] = 0;
        }
        let attacks = [Attacks::default(); LEVELS];
        Self {
            n: board.n,
            row: 0,
            allowed,
            attacks,
            recent_columns: [0; LEVELS],
            kernel: Kernel::default(),
            endings_row: board.n,
            endings: Endings::default(),
        }
    }

    /// The same solutions in the same order, with no dead ends in the last rows.
    pub fn finding_endings(self) -> Self {
        Self { endings_row: self.n.saturating_sub(endings::MOST_ROWS), ..self }
    }

    pub fn latest_choice(&self) -> Choice {
        Choice::Words(format!(
            "row {}: column {}",
            self.row - 1,
            self.recent_columns[self.row] as u8
        ))
    }

    /// The free squares of the row that is `ahead` rows below the current one.
    #[inline]
    fn open(&self, ahead: usize) -> u32 {
        let Attacks { columns, left, right } = self.attacks[self.row % LEVELS];
        self.allowed[(self.row + ahead) % LEVELS] & !(columns | left << ahead | right >> ahead)
    }
}

impl Problem for RowByRow {
    type Choice = u32;
    type Branch = u32;
    type Solution = Vec<u32>;

    #[inline]
    fn inspect(&mut self, budget: &mut Budget) -> Node<u32> {
        if self.row == self.n {
            return Node::Solved;
        }
        if self.row == self.endings_row {
            let allowed = &self.allowed[self.row..self.n];
            budget.spend(self.endings.find(self.attacks[self.row], allowed));
        }
        let open = match self.row.checked_sub(self.endings_row) {
            Some(filled) => self.endings.open_after(self.recent_columns[self.row % LEVELS], filled),
            None => self.open(0),
        };
        if open == 0 { Node::Dead } else { Node::Open(open) }
    }

    #[inline]
    fn next(&self, rest: &mut u32) -> Option<u32> {
        take_lowest(rest)
    }

    #[inline]
    fn choose(&mut self, bit: u32) {
        let above = self.row % LEVELS;
        self.row += 1;
        self.attacks[self.row % LEVELS] = self.attacks[above].with(bit);
        self.recent_columns[self.row % LEVELS] =
            self.recent_columns[above] << 8 | u64::from(bit.trailing_zeros());
    }

    #[inline]
    fn unchoose(&mut self, _: u32) {
        self.row -= 1;
    }

    fn solution(&self) -> Vec<u32> {
        self.recent_columns[1..=self.n].iter().map(|&columns| u32::from(columns as u8)).collect()
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        let row = |ahead| Row { index: ahead as u32, open: self.open(ahead) };
        let rows: Vec<Row> = (0..self.n - self.row).map(row).collect();
        self.kernel.count(&rows, 1, tally, budget)
    }
}

impl Resumable for RowByRow {
    fn describe(&self, depth: usize, bit: u32, rest: &u32) -> Decision {
        describe_bits(depth, bit, *rest)
    }

    fn reopen(&self, decision: Decision) -> Option<u32> {
        let wanted = reopen_bits(decision, self.row, self.n).filter(|_| self.row < self.n)?;
        Some(wanted & self.open(0))
    }

    fn untried(&self, rest: &u32) -> Option<u64> {
        Some(rest.count_ones().into())
    }
}
