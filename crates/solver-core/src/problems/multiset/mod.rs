//! Permutations and combinations of a multiset: items of which some may be equal.
//!
//! Both trees choose among the distinct items, so they never make a duplicate that would have to be
//! filtered out.

mod combinations;
mod counting;
mod permutations;
mod shuffling;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Fingerprint, InvalidProblem, Tree};
pub use combinations::Combinations;
pub use permutations::Permutations;

/// The most items in a problem.
pub const MAX_ITEMS: usize = 100_000;

/// The same problem, whose solutions give each item's first position in place of a copy of its text.
#[doc(hidden)]
pub struct ByPosition<P>(pub P);

/// The distinct items in order of first appearance, and how often each occurs.
#[derive(Debug)]
struct Multiset {
    names: Vec<String>,
    copies: Vec<usize>,
    /// Where each first appears in the problem.
    first_positions: Vec<u32>,
    size: usize,
    /// About how much memory the lists take. They are made without a meter, so each tree adds this
    /// to its footprint.
    bytes: usize,
}

impl Multiset {
    fn new(items: &[impl AsRef<str>]) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("items", items.len(), MAX_ITEMS)?;
        let mut numbers = HashMap::new();
        let mut names = Vec::new();
        let mut copies = Vec::new();
        let mut first_positions = Vec::new();
        for (item, position) in items.iter().map(AsRef::as_ref).zip(0..) {
            let number = *numbers.entry(item).or_insert_with(|| {
                names.push(item.to_owned());
                copies.push(0);
                first_positions.push(position);
                names.len() - 1
            });
            copies[number] += 1;
        }
        let bytes = names.iter().map(|name| 64 + name.len()).sum();
        Ok(Self { names, copies, first_positions, size: items.len(), bytes })
    }

    fn fingerprint(&self, kind: &str) -> Fingerprint {
        let mut fingerprint = Fingerprint::new(kind);
        fingerprint.size(self.names.len());
        for (name, &copies) in self.names.iter().zip(&self.copies) {
            fingerprint.text(name).size(copies);
        }
        fingerprint
    }

    fn are_distinct(&self) -> bool {
        self.names.len() == self.size
    }

    /// Every copy of every item, with equal ones together.
    fn sorted(&self) -> impl Iterator<Item = usize> {
        let copies = self.copies.iter().enumerate();
        copies.flat_map(|(item, &copies)| std::iter::repeat_n(item, copies))
    }

    /// Each chosen item's first position in the problem.
    fn positions(&self, chosen: impl Iterator<Item = usize>) -> Vec<u32> {
        chosen.map(|item| self.first_positions[item]).collect()
    }

    /// The same tree, with texts in place of positions.
    fn with_names(self: &Arc<Self>, tree: Tree<Vec<u32>>) -> Tree<Vec<String>> {
        let items = self.clone();
        let name = move |position: &u32| {
            items.names[items.first_positions.partition_point(|first| first < position)].clone()
        };
        tree.map(move |positions| positions.iter().map(&name).collect())
    }
}
