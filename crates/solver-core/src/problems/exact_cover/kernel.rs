//! Counts the covers of a subtree whose live options fit one word, where most nodes are.
//!
//! An uncovered item is then just the mask of its options, and a node is a short list of masks. One
//! pass without branches makes a child's list and finds its tightest item. The plain twin is walking
//! the tree.

use std::hint::select_unpredictable;

use crate::problems::bits::ones;

pub(super) const WIDTH: usize = u64::BITS as usize;
/// Even 64 options can have billions of covers. After this many nodes the work is handed back.
const MAX_NODES: usize = 1 << 16;

pub(super) struct Kernel {
    /// For each option, those that clash with it, itself included.
    pub clashes: [u64; WIDTH],
    pub nodes: usize,
}

/// The masks of the uncovered items, at the front.
pub(super) type Items = [u64; WIDTH];

impl Kernel {
    /// `None` if it would take too long. `lists` has one for each depth, the first `length` long.
    #[inline(always)]
    pub fn count(&mut self, lists: &mut [Items; WIDTH + 1], length: usize) -> Option<u64> {
        // The nodes that have options left to try: their depth, their length and those options.
        let (mut stack, mut height) = ([(0, 0, 0); WIDTH + 1], 0usize);
        let tightest = lists[0][..length].iter().copied().min_by_key(|mask| mask.count_ones());
        let (mut depth, mut length, mut untried, mut count) =
            (0, length, tightest.unwrap_or(0), u64::from(length == 0));
        loop {
            let Some(option) = ones(untried).next() else {
                let Some(top) = height.checked_sub(1) else { return Some(count) };
                (height, (depth, length, untried)) = (top, stack[top]);
                continue;
            };
            untried &= untried - 1;
            self.nodes += 1;
            let [list, child, ..] = &mut lists[depth..] else { return None };
            let (compatible, bit) = (!self.clashes[option], 1 << option);
            let (mut kept, mut fewest, mut tightest) = (0, usize::MAX, 0);
            for &mask in &list[..length] {
                let (left, is_covered) = (mask & compatible, usize::from(mask & bit != 0));
                child[kept % WIDTH] = left;
                kept += 1 - is_covered;
                // A covered item has no option left, so its count wraps around to the greatest.
                let options = (left.count_ones() as usize).wrapping_sub(is_covered);
                tightest = select_unpredictable(options < fewest, left, tightest);
                fewest = fewest.min(options);
            }
            count += u64::from(kept == 0);
            if tightest != 0 {
                stack[height] = (depth, length, untried);
                height += usize::from(untried != 0);
                (depth, length, untried) = (depth + 1, kept, tightest);
                if self.nodes > MAX_NODES {
                    return None;
                }
            }
        }
    }
}
