//! How large the latest subtrees have been at each depth. That says whether work which is done at a
//! node for the sake of its descendants will be repaid.

/// The mean is over about this many subtrees.
const SMOOTHING: u64 = 16;
/// What is assumed of a depth until it has been seen.
const FIRST_GUESS: u64 = 256;

#[derive(Clone)]
pub(super) struct SubtreeSizes {
    nodes: u64,
    depths: Vec<Depth>,
}

#[derive(Clone, Copy)]
struct Depth {
    /// The total of nodes when the current child of the node at this depth was entered.
    entered_at: u64,
    /// The moving mean of the sizes of such children's subtrees, times [`SMOOTHING`].
    scaled_mean: u64,
}

impl SubtreeSizes {
    pub const BYTES_PER_DEPTH: usize = size_of::<Depth>();

    pub fn new(depths: usize) -> Self {
        let unseen = Depth { entered_at: 0, scaled_mean: FIRST_GUESS * SMOOTHING };
        Self { nodes: 0, depths: vec![unseen; depths] }
    }

    /// About how many nodes lie below one at `depth` that has so many children.
    #[inline(always)]
    pub fn expected_below(&self, depth: usize, children: u32) -> u64 {
        self.depths[depth].scaled_mean.saturating_mul(children.into()) / SMOOTHING
    }

    #[inline(always)]
    pub fn enter_child_of(&mut self, depth: usize) {
        self.depths[depth].entered_at = self.nodes;
        self.nodes += 1;
    }

    /// Adds nodes that were searched without being entered here.
    #[inline(always)]
    pub fn add(&mut self, nodes: usize) {
        self.nodes += nodes as u64;
    }

    #[inline(always)]
    pub fn return_to(&mut self, depth: usize) {
        let Depth { entered_at, scaled_mean } = &mut self.depths[depth];
        *scaled_mean = *scaled_mean - *scaled_mean / SMOOTHING + (self.nodes - *entered_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_latest_subtrees() {
        let mut sizes = SubtreeSizes::new(2);
        for below in [1000, 3] {
            for _ in 0..300 {
                sizes.enter_child_of(0);
                sizes.enter_child_of(1);
                sizes.add(below);
                sizes.return_to(1);
                sizes.return_to(0);
            }
            assert_eq!(sizes.expected_below(0, 1), below as u64 + 2);
            assert_eq!(sizes.expected_below(1, 1), below as u64 + 1);
        }
    }
}
