//! Algorithm X on bitsets, for inputs with few items.
//!
//! Each item-color pair has a mask of the options that conflict with it. Choosing an option clears
//! its masks from a copy of the live set, so nothing has to be undone, and counting an item's
//! options is a population count. As options die, the survivors are renumbered into fewer words, so
//! most nodes, which are deep, work on few. The plain twin is
//! [`Sparse`](super::sparse::Sparse).
//!
//! All of this lies in one arena of words, which is used as a stack. Each choice pushes a
//! [`Level`]. Each renumbering pushes a [`Numbering`], and then the current level in its terms:
//!
//! ```text
//! | masks, options | live, uncovered | live, uncovered | masks, options | live, uncovered | free
//!   Numbering        Level: the root   Level: a child    Numbering        Level: that child again
//! ```

use std::sync::Arc;

use super::Matrix;
use super::compress::Compression;
use super::cpu::{self, BitInstructions};
use super::kernel::{ItemList, Kernel, WIDTH};
use super::subtrees::SubtreeSizes;
use super::tree::{Candidate, LiveOptions};
use crate::engine::memory::bytes_of;
use crate::problems::bits::{full, ones};
use crate::{Budget, Reservation, Setup};

/// Renumbering pays once it divides the number of words by this much,
const SHRINKAGE: usize = 2;
/// and about so many nodes below share its cost. Tests renumber in small trees too.
const NODES_TO_REPAY: u64 = if cfg!(test) { 4 } else { 24 };
/// As the `WORDS` of a function that is specialized by the size of a set, this stands for any size.
const ANY_WORDS: usize = 0;

/// An assignment of bits to options, and where its two arrays lie in the arena.
#[derive(Clone, Copy)]
struct Numbering {
    /// How many words a set of options takes.
    words: usize,
    /// For each item-color pair, the set of options that conflict with it. For an item without a
    /// color, these are all the options that have the item.
    masks_start: usize,
    /// For each bit, the option that it stands for, in ascending order.
    options_start: usize,
}

impl Numbering {
    /// Lays out both arrays from `start` on.
    #[inline(always)]
    fn new(start: usize, words: usize, item_colors: usize) -> Self {
        Self { words, masks_start: start, options_start: start + item_colors * words }
    }

    #[inline(always)]
    fn mask_start(self, item_color: u32) -> usize {
        self.masks_start + item_color as usize * self.words
    }

    #[inline(always)]
    fn option_at(self, bit: usize) -> usize {
        self.options_start + bit
    }

    #[inline(always)]
    fn end(self) -> usize {
        self.options_start + 64 * self.words
    }

    /// The same numbering, with `words` as a constant so that loops over a set are unrolled.
    #[inline(always)]
    fn specialized<const WORDS: usize>(self) -> Self {
        debug_assert!(WORDS == ANY_WORDS || WORDS == self.words);
        if WORDS == ANY_WORDS { self } else { Self { words: WORDS, ..self } }
    }
}

/// Where one node's two sets lie in the arena: the live options, then the uncovered primary items.
#[derive(Clone, Copy)]
struct Level {
    numbering: Numbering,
    live_start: usize,
}

impl Level {
    #[inline(always)]
    fn uncovered_start(self) -> usize {
        self.live_start + self.numbering.words
    }
}

/// A [`Candidate`] in one word, so that a plain `min` finds the item with the fewest options, and
/// the first such item if there is a tie.
#[derive(Clone, Copy)]
struct PackedCandidate(u64);

impl PackedCandidate {
    /// Every item is covered. This is greater than any real candidate.
    const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    fn new(item: usize, options: u32) -> Self {
        Self(u64::from(options) << 32 | item as u64)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn options(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether the node has several children, to share the cost of renumbering.
    #[inline(always)]
    fn has_several_options(self) -> bool {
        (2..Self::NONE.options()).contains(&self.options())
    }

    #[inline(always)]
    fn unpack(self) -> Option<Candidate> {
        let candidate = Candidate { item: self.0 as u32, options: self.options() };
        (self.0 != Self::NONE.0).then_some(candidate)
    }
}

#[derive(Clone)]
pub(super) struct Dense {
    matrix: Arc<Matrix>,
    arena: Vec<u64>,
    /// The current node's level, which is the top of the stack.
    level: Level,
    /// The levels of the nodes above it, the root first.
    ancestors: Vec<Level>,
    /// How many words a set of primary items takes.
    item_words: usize,
    /// The option that was chosen last.
    latest: u32,
    /// For each option, the last two items that it left with no option. Most nodes are dead, and
    /// often for the same reason as before, so these are looked at first: the killer heuristic.
    killers: Vec<[u32; 2]>,
    subtrees: SubtreeSizes,
    /// Working space for renumbering.
    needed_masks: Vec<usize>,
    kernel_lists: Box<[ItemList; WIDTH + 1]>,
    bit_instructions: Option<BitInstructions>,
    _reservation: Arc<Reservation>,
}

impl Dense {
    /// `None` if a node would cost more than on sparse sets, or the masks would not fit in memory.
    pub fn if_it_pays(matrix: &Arc<Matrix>, setup: &Setup) -> Option<Self> {
        let words = matrix.options().div_ceil(64).max(1);
        let mask_words = matrix.item_colors.saturating_mul(words);
        let entries_per_option = matrix.entries.len() / matrix.options().max(1) + 1;
        let options_per_item = matrix.entries.len() / matrix.items.max(1) + 1;
        // A node removes about this many entries from sparse sets. The masks may be a good deal
        // larger than that and still win, because renumbering soon shrinks them.
        let removals = (entries_per_option * entries_per_option).saturating_mul(options_per_item);
        if mask_words > (16 * removals).clamp(2048, 1 << 19) {
            return None;
        }

        // Each numbering is at most half the size of the one before, so all of them fit in twice
        // the first. Each level covers a primary item, but for the few that follow a numbering.
        let numbering = Numbering::new(0, words, matrix.item_colors);
        let item_words = matrix.primary.div_ceil(64);
        let most_levels = matrix.primary + 16;
        let arena_words = 2 * numbering.end() + most_levels * (words + item_words);
        let bytes = 8 * arena_words
            + matrix.options() * size_of::<[u32; 2]>()
            + most_levels * SubtreeSizes::BYTES_PER_DEPTH;
        let reservation = setup.memory.reserve(bytes * setup.threads)?;

        let mut arena = conflict_masks(matrix, words);
        // At the root, each option's bit is its own number.
        arena.extend(0..64 * words as u64);
        // With no options at all, the live set still takes a word.
        arena.extend(full(matrix.options()).chain([0]).take(words));
        arena.extend(full(matrix.primary));
        arena.resize(arena_words, 0);
        Some(Self {
            matrix: matrix.clone(),
            arena,
            level: Level { numbering, live_start: numbering.end() },
            ancestors: Vec::new(),
            item_words,
            latest: 0,
            killers: vec![[0; 2]; matrix.options().max(1)],
            subtrees: SubtreeSizes::new(most_levels),
            needed_masks: Vec::new(),
            kernel_lists: Box::new([[0; WIDTH]; WIDTH + 1]),
            bit_instructions: BitInstructions::detect(),
            _reservation: Arc::new(reservation),
        })
    }

    #[cfg(test)]
    pub fn without_bit_instructions(self) -> Self {
        Self { bit_instructions: None, ..self }
    }

    /// Where the current level ends, and the free part of the arena begins.
    #[inline(always)]
    fn top(&self) -> usize {
        self.level.uncovered_start() + self.item_words
    }

    /// The set of the primary items that are still uncovered.
    #[inline(always)]
    fn uncovered(&self) -> &[u64] {
        &self.arena[self.level.uncovered_start()..self.top()]
    }

    #[inline(always)]
    fn scan_items<const WORDS: usize>(&mut self) -> PackedCandidate {
        let Numbering { words, masks_start, .. } = self.level.numbering.specialized::<WORDS>();
        let (live, uncovered) = self.arena[self.level.live_start..self.top()].split_at(words);
        let masks = &self.arena[masks_start..];
        let live_options = |item: usize| {
            masks[item * words..][..words].iter().zip(live).map(|(mask, live)| mask & live)
        };
        let killers = &mut self.killers[self.latest as usize];
        for item in killers.map(|item| item as usize) {
            let Some(items) = uncovered.get(item / 64) else { break };
            let is_covered = !items >> (item % 64) & 1;
            if live_options(item).fold(is_covered, |any, word| any | word) == 0 {
                return PackedCandidate::new(item, 0);
            }
        }
        let mut best = PackedCandidate::NONE;
        for (word, &items) in uncovered.iter().enumerate() {
            for item in ones(items).map(|bit| 64 * word + bit) {
                let options = live_options(item).map(u64::count_ones).sum();
                if options == 0 {
                    *killers = [item as u32, killers[0]];
                    return PackedCandidate::new(item, 0);
                }
                best = best.min(PackedCandidate::new(item, options));
            }
        }
        best
    }

    /// Finds the item to branch on, and renumbers the live options if that pays.
    #[inline(always)]
    fn inspect(&mut self, extract: impl Fn(u64, u64) -> u64) -> PackedCandidate {
        let best = match self.level.numbering.words {
            1 => return self.scan_items::<1>(),
            2 => self.scan_items::<2>(),
            3 => self.scan_items::<3>(),
            4 => self.scan_items::<4>(),
            5 => self.scan_items::<5>(),
            6 => self.scan_items::<6>(),
            7 => self.scan_items::<7>(),
            8 => self.scan_items::<8>(),
            _ => self.scan_items::<ANY_WORDS>(),
        };
        if best.has_several_options()
            && self.subtrees.expected_below(self.ancestors.len(), best.options()) >= NODES_TO_REPAY
        {
            let words = self.level.numbering.words;
            let live = &self.arena[self.level.live_start..][..words];
            let survivors = live.iter().map(|word| word.count_ones() as usize).sum::<usize>();
            if survivors.div_ceil(64) * SHRINKAGE <= words {
                self.renumber(survivors, extract);
            }
        }
        best
    }

    /// Hands a level whose live set is one word to the kernel. `None` if it has too many uncovered
    /// items for the kernel's lists, or if the kernel gives up.
    #[inline(always)]
    fn count_in_one_word(&mut self, budget: &mut Budget) -> Option<u64> {
        let Level { numbering, live_start } = self.level;
        let masks = &self.arena[numbering.masks_start..];
        let uncovered = &self.arena[live_start + 1..self.top()];
        let live = self.arena[live_start];
        let mut length = 0;
        for (word, &items) in uncovered.iter().enumerate() {
            for bit in ones(items) {
                *self.kernel_lists[0].get_mut(length)? = masks[64 * word + bit] & live;
                length += 1;
            }
        }
        let mut kernel = Kernel { conflicts: [0; WIDTH], nodes: 0 };
        for bit in ones(live) {
            let entries = self.matrix.option(self.arena[numbering.option_at(bit)] as u32);
            kernel.conflicts[bit] =
                entries.iter().fold(0, |all, entry| all | masks[entry.item_color as usize]);
        }
        let count = kernel.count(&mut self.kernel_lists, length);
        self.subtrees.add(kernel.nodes);
        budget.spend(WIDTH + 4 * kernel.nodes);
        count
    }

    /// Pushes a numbering of only the live options, and the current level in its terms.
    #[inline(always)]
    fn renumber(&mut self, survivors: usize, extract: impl Fn(u64, u64) -> u64) {
        let top = self.top();
        let old = self.level.numbering;
        let new = Numbering::new(top, survivors.div_ceil(64), self.matrix.item_colors);
        let (used, free) = self.arena.split_at_mut(top);
        let (live, uncovered) = used[self.level.live_start..].split_at(old.words);

        let (new_masks, free) = free.split_at_mut(self.matrix.item_colors * new.words);
        // No live option has a covered item, so that item's mask is never read again.
        self.needed_masks.clear();
        for (word, &items) in uncovered.iter().enumerate() {
            ones(items).for_each(|bit| self.needed_masks.push(64 * word + bit));
        }
        self.needed_masks.extend(self.matrix.primary..self.matrix.item_colors);
        let compression = Compression {
            needed: &self.needed_masks,
            old: &used[old.masks_start..old.options_start],
            keep: live,
            new: new_masks,
            new_words: new.words,
        };
        compression.run(extract);

        let (new_options, free) = free.split_at_mut(64 * new.words);
        let (old_options, _) = used[old.options_start..].as_chunks::<64>();
        let mut kept = 0;
        for (options, &live) in old_options.iter().zip(live) {
            for bit in ones(live) {
                new_options[kept] = options[bit];
                kept += 1;
            }
        }
        // The spare bits must keep the array in order, for the binary search in `position_of`.
        new_options[kept..].fill(u64::MAX);

        let new_level = full(survivors).chain(uncovered.iter().copied());
        new_level.zip(free).for_each(|(word, slot)| *slot = word);
        self.level = Level { numbering: new, live_start: new.end() };
    }

    /// Pushes the level that choosing `option` leads to.
    #[inline(always)]
    fn descend<const WORDS: usize>(&mut self, option: u32) {
        let top = self.top();
        let numbering = self.level.numbering.specialized::<WORDS>();
        let parent = Level { numbering, ..self.level };
        let words = numbering.words;
        let (used, free) = self.arena.split_at_mut(top);
        let (live, uncovered) = free[..words + self.item_words].split_at_mut(words);
        // A set of a known size is worked on in registers.
        let mut in_registers = [0; WORDS];
        let survivors = if WORDS == ANY_WORDS { &mut *live } else { &mut in_registers };
        survivors.copy_from_slice(&used[parent.live_start..][..words]);
        let uncovered_before = &used[parent.uncovered_start()..];
        uncovered.iter_mut().zip(uncovered_before).for_each(|(new, old)| *new = *old);
        for entry in self.matrix.option(option) {
            let conflicts = &used[numbering.mask_start(entry.item_color)..][..words];
            survivors.iter_mut().zip(conflicts).for_each(|(live, conflicts)| *live &= !conflicts);
            // A secondary item needs no test: its bit is either past the set's end or clear.
            if let Some(word) = uncovered.get_mut(entry.item as usize / 64) {
                *word &= !(1 << (entry.item % 64));
            }
        }
        live[..WORDS].copy_from_slice(&in_registers);
        self.latest = option;
        self.subtrees.enter_child_of(self.ancestors.len());
        self.ancestors.push(self.level);
        self.level.live_start = top;
    }
}

/// The masks of the root's numbering, each `words` long.
fn conflict_masks(matrix: &Matrix, words: usize) -> Vec<u64> {
    let mut masks = vec![0; matrix.item_colors * words];
    let mut item_of = Vec::from_iter(0..matrix.item_colors);
    for option in 0..matrix.options() {
        for entry in matrix.option(option as u32) {
            item_of[entry.item_color as usize] = entry.item as usize;
            for mask in [entry.item, entry.item_color] {
                masks[mask as usize * words + option / 64] |= 1 << (option % 64);
            }
        }
    }
    // So far a color's mask has the options that agree with it. The item's others conflict with it.
    for (item_color, item) in item_of.into_iter().enumerate().skip(matrix.items) {
        (0..words).for_each(|word| masks[item_color * words + word] ^= masks[item * words + word]);
    }
    masks
}

impl LiveOptions for Dense {
    #[inline]
    fn branching_item(&mut self, budget: &mut Budget) -> Option<Candidate> {
        budget.spend(4 + self.matrix.item_colors * self.level.numbering.words / 8);
        let best = match self.bit_instructions {
            Some(instructions) => instructions.run(
                #[inline(always)]
                move || self.inspect(move |word, mask| instructions.extract(word, mask)),
            ),
            None => self.inspect(cpu::extract),
        };
        best.unpack()
    }

    #[inline]
    fn count(&mut self, budget: &mut Budget) -> Option<u64> {
        if self.level.numbering.words > 1 {
            return None;
        }
        match self.bit_instructions {
            Some(instructions) => instructions.run(
                #[inline(always)]
                move || self.count_in_one_word(budget),
            ),
            None => self.count_in_one_word(budget),
        }
    }

    fn footprint(&self) -> usize {
        bytes_of(&self.ancestors)
    }

    fn is_uncovered(&self, item: u32) -> bool {
        self.uncovered().get(item as usize / 64).is_some_and(|word| word >> (item % 64) & 1 == 1)
    }

    /// A position is a bit of the current numbering.
    fn position_of(&self, option: u32) -> u32 {
        let numbering = self.level.numbering;
        let options = &self.arena[numbering.options_start..numbering.end()];
        options.partition_point(|&it| it < option.into()) as u32
    }

    #[inline]
    fn next(&self, item: u32, position: &mut u32) -> Option<u32> {
        let Level { numbering, live_start } = self.level;
        let mask_start = numbering.mask_start(item);
        let mut untried = u64::MAX << (*position % 64);
        for word in *position as usize / 64..numbering.words {
            let options = self.arena[live_start + word] & self.arena[mask_start + word];
            if let Some(bit) = ones(options & untried).next() {
                *position = (64 * word + bit + 1) as u32;
                return Some(self.arena[numbering.option_at(64 * word + bit)] as u32);
            }
            untried = u64::MAX;
        }
        None
    }

    #[inline]
    fn choose(&mut self, option: u32) {
        match self.level.numbering.words {
            1 => self.descend::<1>(option),
            2 => self.descend::<2>(option),
            3 => self.descend::<3>(option),
            4 => self.descend::<4>(option),
            5 => self.descend::<5>(option),
            6 => self.descend::<6>(option),
            7 => self.descend::<7>(option),
            8 => self.descend::<8>(option),
            _ => self.descend::<ANY_WORDS>(option),
        }
    }

    #[inline]
    fn unchoose(&mut self, _: u32) {
        self.level = self.ancestors.pop().unwrap_or(self.level);
        self.subtrees.return_to(self.ancestors.len());
    }
}
