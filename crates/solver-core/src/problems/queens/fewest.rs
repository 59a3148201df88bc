//! The first-fail rule with randomized restarts, for large boards and for finding one solution
//! quickly.
//!
//! It fills the row with the fewest free squares, trying columns from the middle out. That mostly
//! succeeds with little backtracking, and otherwise gets badly stuck, so a search for one solution
//! restarts with the columns lightly shuffled. Each node asks whether one square holds a queen, so
//! a decision means the same whatever the order of the columns.

use std::sync::Arc;

use super::{Board, Square};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace;
use crate::{Budget, Decision, Meter, Node, Problem, Resumable, Search, Step};

const NO_QUEEN: u32 = u32::MAX;
/// The states of a column or a diagonal. They are numbers so that free squares can be summed.
const FREE: u8 = 1;
const TAKEN: u8 = 0;

/// The order in which the search first tries the columns.
#[derive(Clone, Copy)]
pub(super) enum ColumnOrder {
    /// From the middle out, and lightly shuffled unless the seed is 0.
    AsSeeded,
    /// The first order in which a short trial search does not get stuck. This is for listing, which
    /// cannot restart without repeating solutions.
    Probed,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    square: Square,
    has_queen: bool,
}

/// A square, and the untried answers about it: 0 for a queen and 1 for none.
pub(super) struct Branch {
    square: Square,
    answers: std::ops::Range<usize>,
}

#[derive(Clone)]
pub(super) struct FewestFirst {
    board: Arc<Board>,
    n: usize,
    /// The column of each row's queen.
    queens: Vec<u32>,
    /// The state of each column, at `n + column`. This and the arrays of diagonals have a margin on
    /// each side, so that a scan along a diagonal may run off the board without a test.
    free_columns: Vec<u8>,
    /// The state of each diagonal of one direction, at `n + row + column`.
    free_sums: Vec<u8>,
    /// The state of each diagonal of the other direction, at `2 * n + row - column`.
    free_differences: Vec<u8>,
    /// The free columns in reverse order, so that every scan runs forwards.
    mirrored_columns: Vec<u8>,
    /// How many unattacked squares each row has.
    free_squares: Vec<u16>,
    /// The squares of each row that are blocked or have been ruled out.
    excluded: Vec<Vec<u32>>,
    /// The latest choice at each level.
    path: Vec<Choice>,
    /// How many of the user's queens are on the board. They go on first, below the root.
    given: usize,
    /// The order in which ties between rows are broken.
    row_order: Vec<u32>,
    column_order: Vec<u32>,
    restarts: Restarts,
    /// The search for a [`ColumnOrder::Probed`], until it has finished.
    probing: Option<Sliced<Vec<u32>>>,
}

/// A geometric restart policy.
#[derive(Clone)]
struct Restarts {
    random: fastrand::Rng,
    /// The dead ends since the last restart.
    dead_ends: usize,
    /// The search restarts after more dead ends than this. It grows by an eighth each time.
    cutoff: usize,
}

impl FewestFirst {
    pub fn latest_choice(&self) -> trace::Choice {
        let Choice { square: (row, column), has_queen } = self.path[self.path.len() - 1];
        let not = if has_queen { "" } else { "not " };
        trace::Choice::Words(format!("row {row}: {not}column {column}"))
    }

    pub fn new(board: Arc<Board>, seed: u64, first_order: ColumnOrder) -> Self {
        let n = board.n;
        let from_middle =
            |rank: usize| if rank % 2 == 1 { n / 2 - rank.div_ceil(2) } else { n / 2 + rank / 2 };
        let order: Vec<u32> = (0..n).map(|rank| from_middle(rank) as u32).collect();
        let mut excluded = vec![Vec::new(); n];
        board.blocked.iter().for_each(|&(row, column)| excluded[row as usize].push(column));
        let columns_with_margins = [vec![TAKEN; n], vec![FREE; n], vec![TAKEN; n]].concat();
        let random = fastrand::Rng::with_seed(seed);
        let mut problem = Self {
            board,
            n,
            queens: vec![NO_QUEEN; n],
            free_columns: columns_with_margins.clone(),
            mirrored_columns: columns_with_margins,
            free_sums: vec![FREE; 4 * n],
            free_differences: vec![FREE; 4 * n],
            free_squares: vec![n as u16; n],
            excluded,
            path: Vec::new(),
            given: 0,
            row_order: order.clone(),
            column_order: order,
            restarts: Restarts { random, dead_ends: 0, cutoff: n + 200 },
            probing: match first_order {
                ColumnOrder::AsSeeded => None,
                ColumnOrder::Probed => Some(Sliced::default()),
            },
        };
        if seed != 0 {
            problem.shuffle();
        }
        problem
    }

    fn is_free(&self, (row, column): Square) -> bool {
        let (row, column) = (row as usize, column as usize);
        let n = self.n;
        let lines = self.free_columns[n + column]
            & self.free_sums[n + row + column]
            & self.free_differences[2 * n + row - column];
        lines == FREE
    }

    fn can_place(&self, square: Square) -> bool {
        let row = square.0 as usize;
        self.is_free(square)
            && self.queens[row] == NO_QUEEN
            && !self.excluded[row].contains(&square.1)
    }

    fn set_lines(&mut self, (row, column): Square, state: u8) {
        let (row, column) = (row as usize, column as usize);
        let n = self.n;
        self.free_columns[n + column] = state;
        self.mirrored_columns[2 * n - 1 - column] = state;
        self.free_sums[n + row + column] = state;
        self.free_differences[2 * n + row - column] = state;
    }

    /// Counts the free squares that a queen on this square would attack in each row, and subtracts
    /// or adds them by `change`. The square's own lines must be free. Filled rows are updated too,
    /// which saves a test; their counts are not read.
    fn adjust_free_squares(&mut self, (row, column): Square, change: impl Fn(u16, u16) -> u16) {
        let (row, column) = (row as usize, column as usize);
        let n = self.n;
        // In row y the column meets (y, column), and the diagonals (y, column ± (y - row)).
        let on_column =
            self.free_sums[n + column..].iter().zip(&self.free_differences[2 * n - column..]);
        let rising = self.free_columns[n + column - row..]
            .iter()
            .zip(self.free_sums[n + column - row..].iter().step_by(2));
        let falling = self.mirrored_columns[2 * n - 1 - column - row..]
            .iter()
            .zip(self.free_differences[2 * n - column - row..].iter().step_by(2));
        for (free_squares, ((a, b), c)) in
            self.free_squares.iter_mut().zip(on_column.zip(rising).zip(falling))
        {
            *free_squares = change(*free_squares, ((a.0 & a.1) + (b.0 & b.1) + (c.0 & c.1)).into());
        }
    }

    fn place(&mut self, square: Square) {
        self.adjust_free_squares(square, u16::wrapping_sub);
        self.set_lines(square, TAKEN);
        self.queens[square.0 as usize] = square.1;
    }

    fn shuffle(&mut self) {
        for index in 0..self.n {
            let other = self.restarts.random.usize(index..self.n.min(index + 8));
            self.column_order.swap(index, other);
        }
    }

    fn most_constrained_row(&self) -> Option<u32> {
        // A row that has had a square ruled out is finished before any other is begun.
        if let Some(Choice { square: (row, _), has_queen: false }) = self.path.last()
            && self.queens[*row as usize] == NO_QUEEN
        {
            return Some(*row);
        }
        let empty =
            self.row_order.iter().copied().filter(|&row| self.queens[row as usize] == NO_QUEEN);
        empty.min_by_key(|&row| self.free_squares[row as usize])
    }

    /// The row's first free square that is not excluded. Doubling a column's state hides it from
    /// `is_free` for the length of the scan, and halving restores it whether it was free or not.
    fn first_square(&mut self, row: u32) -> Option<Square> {
        let excluded = std::mem::take(&mut self.excluded[row as usize]);
        excluded.iter().for_each(|&column| self.free_columns[self.n + column as usize] <<= 1);
        let square = self
            .column_order
            .iter()
            .map(|&column| (row, column))
            .find(|&square| self.is_free(square));
        excluded.iter().for_each(|&column| self.free_columns[self.n + column as usize] >>= 1);
        self.excluded[row as usize] = excluded;
        square
    }

    /// Tries column orders until a search in one of them ends within a limit on its nodes.
    async fn probe(self, meter: Meter) -> Vec<u32> {
        const ATTEMPTS: usize = 64;
        let mut trial = Self { probing: None, ..self };
        for _ in 0..ATTEMPTS {
            let mut search = Search::new(trial.clone());
            let most_nodes = (trial.n + 2 * trial.restarts.cutoff) as u64;
            while search.nodes() < most_nodes {
                if meter.lend(|budget| search.advance(budget)).await.0 != Step::Paused {
                    return trial.column_order;
                }
            }
            trial.shuffle();
        }
        trial.column_order
    }
}

impl Problem for FewestFirst {
    type Choice = Choice;
    type Branch = Branch;
    type Solution = Vec<u32>;

    fn inspect(&mut self, budget: &mut Budget) -> Node<Branch> {
        while let Some(&square) = self.board.placed.get(self.given) {
            if !self.can_place(square) {
                return Node::Dead;
            }
            self.place(square);
            self.given += 1;
            budget.spend(self.n);
            if budget.is_spent() {
                return Node::Paused;
            }
        }
        if let Some(mut probing) = self.probing.take() {
            let Some(column_order) = probing.advance(budget, |meter| self.clone().probe(meter))
            else {
                self.probing = Some(probing);
                return Node::Paused;
            };
            self.column_order = column_order;
        }
        budget.spend(self.n);
        let Some(row) = self.most_constrained_row() else { return Node::Solved };
        let square = self.first_square(row);
        self.restarts.dead_ends += usize::from(square.is_none());
        square.map_or(Node::Dead, |square| Node::Open(Branch { square, answers: 0..2 }))
    }

    fn next(&self, rest: &mut Branch) -> Option<Choice> {
        rest.answers.next().map(|answer| Choice { square: rest.square, has_queen: answer == 0 })
    }

    fn choose(&mut self, choice: Choice) {
        self.path.push(choice);
        match choice.has_queen {
            true => self.place(choice.square),
            false => self.excluded[choice.square.0 as usize].push(choice.square.1),
        }
    }

    fn unchoose(&mut self, Choice { square, has_queen }: Choice) {
        self.path.pop();
        if has_queen {
            self.queens[square.0 as usize] = NO_QUEEN;
            self.set_lines(square, FREE);
            self.adjust_free_squares(square, u16::wrapping_add);
        } else {
            self.excluded[square.0 as usize].pop();
        }
    }

    fn solution(&self) -> Vec<u32> {
        self.queens.clone()
    }

    fn wants_restart(&mut self) -> bool {
        let is_stuck = self.restarts.dead_ends > self.restarts.cutoff;
        if is_stuck {
            self.restarts.dead_ends = 0;
            self.restarts.cutoff += self.restarts.cutoff / 8;
            self.shuffle();
        }
        is_stuck
    }
}

impl Resumable for FewestFirst {
    fn describe(&self, _: usize, choice: Choice, rest: &Branch) -> Decision {
        let (row, column) = choice.square;
        let first = usize::from(!choice.has_queen);
        Decision {
            pivot: column.into(),
            ..Decision::new(row as usize, first, rest.answers.end - 1)
        }
    }

    fn reopen(&self, decision: Decision) -> Option<Branch> {
        let square = (decision.subject.try_into().ok()?, decision.pivot.try_into().ok()?);
        let is_on_board = square.0 < self.n as u32 && square.1 < self.n as u32;
        let answers = decision.answers(square.0 as usize, 0..2)?;
        (is_on_board && self.can_place(square)).then_some(Branch { square, answers })
    }

    fn footprint(&self) -> usize {
        /// What a row takes in this tree's arrays, and in those of the two copies that `probe`
        /// makes.
        const BYTES_PER_ROW: usize = 3 * 64;
        let squares = bytes_of(&self.board.blocked) + bytes_of(&self.board.placed);
        self.n * BYTES_PER_ROW + 3 * squares + 2 * bytes_of(&self.path)
    }
}
