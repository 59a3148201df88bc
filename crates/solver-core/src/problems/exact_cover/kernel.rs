//! Algorithm X in single words: counts the covers of a subtree that has at most 64 live options.
//! Where such subtrees are large, most nodes lie in them.
//!
//! An uncovered item is then just the mask of its options, and a node is a short list of masks. One
//! pass without branches makes a child's list and finds the item with the fewest options. The plain
//! twin is walking the tree.

use std::hint::select_unpredictable;

use crate::problems::bits::ones;

pub(super) const WIDTH: usize = u64::BITS as usize;
/// Even 64 options can have billions of covers, and the kernel cannot pause. After this many nodes
/// it gives up, and the engine walks the tree instead.
const MAX_NODES: usize = 1 << 16;

pub(super) struct Kernel {
    /// For each option, those that conflict with it, itself included.
    pub conflicts: [u64; WIDTH],
    pub nodes: usize,
}

/// For each uncovered item, the mask of its live options. The list's length is kept apart.
pub(super) type ItemList = [u64; WIDTH];

/// A node of the kernel's search.
#[derive(Clone, Copy, Default)]
struct Frame {
    /// Which of the lists holds the node's items.
    depth: usize,
    /// How many items that list holds.
    length: usize,
    /// The options of the branching item that are yet to be tried.
    untried: u64,
}

impl Kernel {
    /// Counts the covers of the first `length` items of `lists[0]`, or gives `None` if that takes
    /// too long. The other lists are working space, one for each depth.
    #[inline(always)]
    pub fn count(&mut self, lists: &mut [ItemList; WIDTH + 1], length: usize) -> Option<u64> {
        // The ancestors that still have options to try.
        let mut stack = [Frame::default(); WIDTH + 1];
        let mut height = 0usize;
        let first = lists[0][..length].iter().copied().min_by_key(|mask| mask.count_ones());
        let mut node = Frame { depth: 0, length, untried: first.unwrap_or(0) };
        let mut count = u64::from(length == 0);
        loop {
            let Some(option) = ones(node.untried).next() else {
                let Some(top) = height.checked_sub(1) else { return Some(count) };
                height = top;
                node = stack[top];
                continue;
            };
            node.untried &= node.untried - 1;
            self.nodes += 1;
            let [list, child, ..] = &mut lists[node.depth..] else { return None };
            let compatible = !self.conflicts[option];
            let bit = 1 << option;
            let mut kept = 0;
            let mut fewest = usize::MAX;
            let mut branching_mask = 0;
            for &mask in &list[..node.length] {
                let live = mask & compatible;
                let is_covered = usize::from(mask & bit != 0);
                // A covered item is written too, to save a branch, and the next overwrites it.
                child[kept % WIDTH] = live;
                kept += 1 - is_covered;
                // A covered item has no option left, so its count wraps around and is never least.
                let options = (live.count_ones() as usize).wrapping_sub(is_covered);
                branching_mask = select_unpredictable(options < fewest, live, branching_mask);
                fewest = fewest.min(options);
            }
            count += u64::from(kept == 0);
            if branching_mask != 0 {
                stack[height] = node;
                height += usize::from(node.untried != 0);
                node = Frame { depth: node.depth + 1, length: kept, untried: branching_mask };
                if self.nodes > MAX_NODES {
                    return None;
                }
            }
        }
    }
}
