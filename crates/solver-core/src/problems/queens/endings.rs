//! Finds every way to fill a board's last rows at once, so that listing meets no dead end there.
//!
//! Nearly all of the tree lies in those rows, and a depth-first search spends its time there on
//! mispredicted branches. This goes breadth first, with no branch that depends on the board. The
//! plain twin is [`RowByRow`](super::RowByRow) without it.

use super::rows::Attacks;

/// An ending has a byte for each row's column.
pub(super) const MOST_ROWS: usize = size_of::<u64>();

#[derive(Clone, Copy, Default)]
struct PartialBoard {
    attacks: Attacks,
    /// The untried squares of the next row.
    open: u32,
    /// The columns so far, with the latest in the lowest byte.
    columns: u64,
}

#[derive(Clone, Default)]
pub(super) struct Endings {
    rows: usize,
    /// The first `len` are the endings, in ascending order. The rest is room to work in.
    boards: Vec<PartialBoard>,
    len: usize,
    children: Vec<PartialBoard>,
}

impl Endings {
    /// `allowed` has the squares of each row that is left. Returns how many boards it tried.
    pub fn find(&mut self, attacks: Attacks, allowed: &[u32]) -> usize {
        let root = PartialBoard { attacks, open: attacks.leave(allowed[0]), columns: 0 };
        self.rows = allowed.len();
        self.boards.resize(self.boards.len().max(1), root);
        self.boards[0] = root;
        self.len = usize::from(root.open != 0);
        let mut tried = 0;
        for row in 0..self.rows {
            let most_children = self.len * (self.rows - row);
            if self.children.len() <= most_children {
                self.children.resize(most_children + 1, root);
            }
            tried += self.len;
            let parents = &mut self.boards[..self.len];
            self.len = fill_row(parents, allowed.get(row + 1).copied(), &mut self.children);
            std::mem::swap(&mut self.boards, &mut self.children);
        }
        tried
    }

    /// The next row's squares in the endings that begin with these `filled` columns.
    #[inline]
    pub fn open_after(&self, columns: u64, filled: usize) -> u32 {
        let later_bits = 8 * (self.rows - filled - 1);
        let start = columns & ((1 << (8 * filled)) - 1);
        let square = |ending: &PartialBoard| {
            let so_far = ending.columns >> later_bits;
            u32::from(so_far >> 8 == start) << (so_far % 32)
        };
        self.boards[..self.len].iter().fold(0, |open, ending| open | square(ending))
    }
}

/// Writes the children that leave a square of the next row free, if there is such a row, and
/// returns how many.
#[inline]
fn fill_row(
    parents: &mut [PartialBoard],
    next_row: Option<u32>,
    children: &mut [PartialBoard],
) -> usize {
    let is_last = next_row.is_none();
    let mut read = 0;
    let mut written = 0;
    while let Some(parent) = parents.get_mut(read) {
        let queen = parent.open & parent.open.wrapping_neg();
        parent.open ^= queen;
        read += usize::from(parent.open == 0);
        let attacks = parent.attacks.with(queen);
        let open = attacks.leave(next_row.unwrap_or(0));
        let columns = parent.columns << 8 | u64::from(queen.trailing_zeros());
        // A dead child is written too, and the next overwrites it.
        children[written] = PartialBoard { attacks, open, columns };
        written += usize::from((open != 0) | is_last);
    }
    written
}
