//! Counts the ways to fill the last rows of a board, many partial boards at a time.
//!
//! A depth-first search spends its time on mispredicted branches. Here each level of the tree keeps
//! a batch of partial boards instead, one to a vector lane. A sweep gives every board in the batch
//! its next queen, without branching, and packs the children that survive into the next level. A
//! child survives only if each of the next few rows still has a free square. Always sweeping the
//! deepest full batch keeps everything in the first-level cache.
//!
//! The plain twin is walking [`RowByRow`](super::RowByRow) to its leaves.

use super::attacked;
use super::lanes::{Isa, Lanes, Word};
use crate::{Budget, Shortcut, Tally};

/// The kernel cannot pause, so with more empty rows than this the engine must fill some first.
const MAX_ROWS: usize = 13;
/// Even so few rows can take long on some boards. After this many nodes the kernel gives up, and
/// the engine walks the tree instead.
const MAX_NODES: usize = 1 << 22;
/// How many rows beyond a child's own are tested for a free square: this is forward checking.
const LOOK_AHEAD: usize = 4;
/// With more rows left than that, distant ones are seldom full, and not worth testing.
const EARLY_LOOK_AHEAD: usize = 2;
/// Whether a sweep's look-ahead takes in every row that remains.
const SEES_LAST_ROW: bool = true;
const STOPS_SHORT: bool = false;
/// With fewer rows, the parts of a count would be too small to fill the vectors.
const FEWEST_ROWS_TO_NARROW: usize = if cfg!(test) { 4 } else { 12 };
/// The most boards in one sweep.
const BATCH: usize = 512;
/// A level is swept as soon as it has a batch, so it never holds two. The extra room is for vector
/// stores, which write past the last board.
const CAPACITY: usize = 2 * BATCH + 96;

/// An empty row, and the squares in it that the queens placed so far leave free.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub index: u32,
    pub open: u32,
}

/// What a run of the kernel found, and what it cost.
pub(super) struct Counted {
    /// `None` if the kernel gave up because the count took too long.
    pub solutions: Option<u64>,
    pub nodes: usize,
}

/// Which of a level's fields holds the untried squares.
const UNTRIED: usize = 3;

/// Partial boards that are about to get a queen in the same row.
#[derive(Clone)]
pub(super) struct Level<W> {
    /// For each board: the columns taken, the two diagonals' attacks, and the untried squares.
    fields: [[W; CAPACITY]; 4],
    len: usize,
}

#[derive(Clone, Default)]
pub(super) struct Kernel {
    narrow: Vec<Level<u16>>,
    wide: Vec<Level<u32>>,
}

impl Kernel {
    /// Adds `weight` to the tally for each way to put a queen in every one of `rows`.
    pub fn count(
        &mut self,
        rows: &[Row],
        weight: u64,
        tally: &mut Tally,
        budget: &mut Budget,
    ) -> Shortcut {
        if rows.len() > MAX_ROWS {
            return Shortcut::Declined;
        }
        let Counted { solutions, nodes } = self.count_with(Isa::best(), rows);
        budget.spend(nodes / 4);
        let Some(solutions) = solutions else { return Shortcut::Declined };
        tally.add(solutions * weight);
        Shortcut::Done
    }

    /// Counts with the given instruction set.
    pub fn count_with(&mut self, isa: Isa, rows: &[Row]) -> Counted {
        let columns = rows.iter().fold(0, |columns, row| columns | row.open);
        // As many columns are free as rows are empty, and each needs a queen.
        let is_possible = columns.count_ones() as usize == rows.len();
        if rows.len() < 2 || !is_possible {
            return Counted { solutions: Some(is_possible.into()), nodes: 0 };
        }
        // Only the span of the free columns has to fit a lane.
        let margin = columns.trailing_zeros();
        if rows.len() >= FEWEST_ROWS_TO_NARROW
            && let Some(edge) = edge_worth_filling(columns)
        {
            return self.count_by_column(isa, rows, edge);
        }
        let mut shifted = [Row::default(); MAX_ROWS];
        for (shifted, row) in shifted.iter_mut().zip(rows) {
            *shifted = Row { open: row.open >> margin, ..*row };
        }
        let rows = &shifted[..rows.len()];
        let columns = columns >> margin;
        let height = rows[rows.len() - 1].index - rows[0].index;
        if columns <= u16::MAX.into() && height < u16::BITS {
            isa.with_narrow_lanes(CountTask { rows, levels: &mut self.narrow })
        } else {
            isa.with_wide_lanes(CountTask { rows, levels: &mut self.wide })
        }
    }

    /// Tries each row for the queen in `column`, and counts the other rows.
    fn count_by_column(&mut self, isa: Isa, rows: &[Row], column: u32) -> Counted {
        let mut total = Counted { solutions: Some(0), nodes: 0 };
        for chosen in rows.iter().filter(|row| row.open >> column & 1 == 1) {
            let others = rows.iter().filter(|row| row.index != chosen.index);
            let narrowed = |row: &Row| {
                let distance = row.index.abs_diff(chosen.index);
                Row { open: row.open & !attacked((0, column), distance), ..*row }
            };
            let part = self.count_with(isa, &Vec::from_iter(others.map(narrowed)));
            total.nodes += part.nodes;
            total.solutions = total.solutions.zip(part.solutions).map(|(a, b)| a + b);
            if total.nodes > MAX_NODES {
                return Counted { solutions: None, ..total };
            }
        }
        total
    }
}

/// The outermost column to fill first, if that brings the others into a narrow lane or next to it.
/// It costs a few more nodes, but a vector then holds twice the boards.
fn edge_worth_filling(columns: u32) -> Option<u32> {
    let span = |columns: u32| u32::BITS - columns.leading_zeros() - columns.trailing_zeros();
    let edges = [columns.trailing_zeros(), columns.ilog2()];
    let (span_left, edge) =
        edges.map(|edge| (span(columns ^ 1 << edge), edge)).into_iter().min()?;
    (span(columns) > u16::BITS && span_left <= u16::BITS + 1).then_some(edge)
}

/// The arguments of a count. [`Isa`] passes them to code that is compiled for its lanes.
pub(super) struct CountTask<'a, W> {
    rows: &'a [Row],
    levels: &'a mut Vec<Level<W>>,
}

impl<W: Word> CountTask<'_, W> {
    #[inline(always)]
    pub fn run<L: Lanes<Word = W>>(self, lanes: L) -> Counted {
        let Self { rows, levels } = self;
        if levels.is_empty() {
            levels.resize(MAX_ROWS, Level { fields: [[W::default(); CAPACITY]; 4], len: 0 });
        }
        levels.iter_mut().for_each(|level| level.len = 0);
        for (field, value) in levels[0].fields.iter_mut().zip([0, 0, 0, rows[0].open]) {
            field[0] = W::truncate(value);
        }
        levels[0].len = 1;

        let columns = rows.iter().fold(0, |columns, row| columns | row.open);
        let mut found = 0;
        let mut nodes = 0;
        // Levels above `top` are empty. Those below `at` hold less than a batch.
        let mut top = 0;
        let mut at = 0;
        while top + 1 < rows.len() {
            let [from, to, ..] = &mut levels[at..] else { unreachable!("rows outnumber levels") };
            nodes += from.len.min(BATCH);
            if nodes > MAX_NODES {
                return Counted { solutions: None, nodes };
            }
            let sweep = Sweep { lanes, rows: &rows[at..], columns };
            match rows.len() - at - 2 {
                0 => sweep.run::<0, SEES_LAST_ROW>(from, to),
                1 => sweep.run::<1, SEES_LAST_ROW>(from, to),
                2 => sweep.run::<2, SEES_LAST_ROW>(from, to),
                3 => sweep.run::<3, SEES_LAST_ROW>(from, to),
                LOOK_AHEAD => sweep.run::<LOOK_AHEAD, SEES_LAST_ROW>(from, to),
                _ => sweep.run::<EARLY_LOOK_AHEAD, STOPS_SHORT>(from, to),
            }
            if at + 2 == rows.len() {
                // One column is left, so a last row with a free square has exactly one.
                found += std::mem::take(&mut to.len) as u64;
            }
            if to.len >= BATCH {
                at += 1;
                continue;
            }
            while at > top && levels[at].len < BATCH {
                at -= 1;
            }
            if at == top && levels[top].len == 0 {
                top += 1;
                at = top;
            }
        }
        Counted { solutions: Some(found), nodes }
    }
}

struct Sweep<'a, L> {
    lanes: L,
    /// The row that gets a queen, and those after it.
    rows: &'a [Row],
    /// Every column that needs a queen.
    columns: u32,
}

impl<L: Lanes> Sweep<'_, L> {
    /// Gives each board in the last batch of `from` its next queen, and appends the children that
    /// survive to `to`. It tests `AHEAD` rows beyond the children's own. If those are `ALL` that
    /// remain, every free column must also have a free square in one of them.
    #[inline(always)]
    fn run<const AHEAD: usize, const ALL: bool>(
        self,
        from: &mut Level<L::Word>,
        to: &mut Level<L::Word>,
    ) {
        let Self { lanes, rows, columns } = self;
        let step = lanes.shift(rows[1].index - rows[0].index);
        let allowed = lanes.splat(rows[1].open);
        let mut ahead = [(step, allowed); AHEAD];
        for (ahead, row) in ahead.iter_mut().zip(&rows[2..]) {
            *ahead = (lanes.shift(row.index - rows[1].index), lanes.splat(row.open));
        }
        let columns = lanes.splat(columns);
        let end = from.len;
        // The last vector may reach past the end. With nothing to try, those lanes have no
        // children.
        from.fields[UNTRIED][end..end + L::COUNT].fill(L::Word::default());

        let mut read = end.saturating_sub(BATCH);
        let mut parents_end = read;
        let mut children_end = to.len;
        while read < end {
            let [taken, left, right, open] = lanes.load(&from.fields, read);
            read += L::COUNT;
            let below = lanes.decrement(open);
            let queen = lanes.and_not(open, below);
            let untried = lanes.and(open, below);
            parents_end +=
                lanes.pack([taken, left, right, untried], untried, &mut from.fields, parents_end);

            let taken = lanes.or(taken, queen);
            let left = lanes.shift_left(lanes.or(left, queen), step);
            let right = lanes.shift_right(lanes.or(right, queen), step);
            let open = lanes.and_not(allowed, lanes.or(taken, lanes.or(left, right)));
            // The least of several masks is zero exactly if one of them is.
            let mut alive = lanes.min(open, queen);
            let mut reached = lanes.or(open, taken);
            for (distance, allowed) in ahead {
                let diagonals =
                    lanes.or(lanes.shift_left(left, distance), lanes.shift_right(right, distance));
                let open = lanes.and_not(allowed, lanes.or(taken, diagonals));
                alive = lanes.min(alive, open);
                reached = lanes.or(reached, open);
            }
            if ALL {
                alive = lanes.keep_where_equal(alive, reached, columns);
            }
            children_end +=
                lanes.pack([taken, left, right, open], alive, &mut to.fields, children_end);
        }
        from.len = parents_end;
        to.len = children_end;
    }
}
