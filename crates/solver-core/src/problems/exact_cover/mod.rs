//! Exact cover with colors: choose options that cover each primary item exactly once, and each
//! secondary item at most once unless they all give it the same color.
//!
//! The terms are Knuth's (The Art of Computer Programming, section 7.2.2.1), and the search is his
//! Algorithm X. `tree` branches, and `dense` and `sparse` are two ways to keep the live options.
//! `counting` counts whole subtrees with a cache.

mod compress;
mod counting;
mod cpu;
mod dense;
mod kernel;
mod sparse;
mod subtrees;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::trace::{Trace, Tracer};
use crate::{
    Error, Fingerprint, Goal, InvalidProblem, Memory, Meter, Searchable, Setup, Tree, quote,
};
use counting::CachedCounter;
use dense::Dense;
use sparse::Sparse;
use tree::Covering;

/// The most items, and the most mentions of items in all options together.
pub const MAX_SIZE: usize = 50_000_000;

/// About how many bytes the parts of a problem take, with room for their vectors to double.
const BYTES_PER_ITEM: usize = 80;
const BYTES_PER_OPTION: usize = 8;
const BYTES_PER_MENTION: usize = 36;
const BYTES_PER_COLOR: usize = 96;

/// An item in an option, with its color if the option shares it.
pub type Mention<'a> = (&'a str, Option<&'a str>);

/// The problem. A solution is the positions of the chosen options, ascending.
#[derive(Clone)]
pub struct ExactCover {
    matrix: Arc<Matrix>,
    /// The sparse sets at the root, which each search clones. Clones share the parts that never
    /// change.
    sparse: Sparse,
    fingerprint: u64,
}

/// A [`Mention`], with numbers in place of names.
#[derive(Clone, Copy)]
struct Entry {
    item: u32,
    /// The number of the pair of the item and its color. An item without a color keeps its own
    /// number, and the pairs with a color are numbered after all the items.
    item_color: u32,
}

struct Matrix {
    /// How many items are primary. They are numbered before the secondary ones.
    primary: usize,
    items: usize,
    /// How many item-color pairs there are, counting each item without a color as one.
    item_colors: usize,
    /// The options' entries, one option after another.
    entries: Vec<Entry>,
    /// Where each option begins in `entries`, and lastly where the final one ends.
    starts: Vec<u32>,
}

impl Matrix {
    fn options(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn span(&self, option: u32) -> std::ops::Range<usize> {
        self.starts[option as usize] as usize..self.starts[option as usize + 1] as usize
    }

    #[inline]
    fn option(&self, option: u32) -> &[Entry] {
        &self.entries[self.span(option)]
    }
}

impl ExactCover {
    /// An option without a primary item is never chosen.
    pub fn new<'a>(
        primary: &[impl AsRef<str>],
        secondary: &[impl AsRef<str>],
        options: impl IntoIterator<Item = Vec<Mention<'a>>>,
    ) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(primary, secondary, options, meter).await)
    }

    /// [`ExactCover::new`], in slices.
    pub async fn prepare<'a>(
        primary: &[impl AsRef<str>],
        secondary: &[impl AsRef<str>],
        options: impl IntoIterator<Item = Vec<Mention<'a>>>,
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        let items = primary.len() + secondary.len();
        InvalidProblem::check_size("primary", items, MAX_SIZE)?;
        meter.hold(items * BYTES_PER_ITEM).await;
        let mut numbers = HashMap::with_capacity(items);
        for number in 0..items {
            let (field, index, name) = match number.checked_sub(primary.len()) {
                None => ("primary", number, primary[number].as_ref()),
                Some(index) => ("secondary", index, secondary[index].as_ref()),
            };
            if numbers.insert(name, number as u32).is_some() {
                return Err(InvalidProblem::new(
                    format!("{field}[{index}]"),
                    format!("{} is declared twice", quote(name)),
                ));
            }
            meter.spend(16).await;
        }

        let mut fingerprint = Fingerprint::new("exact_cover");
        fingerprint.size(primary.len()).size(items);
        let mut entries = Vec::new();
        let mut starts = vec![0];
        let mut color_numbers = HashMap::new();
        // The latest option to mention each item, which shows up an item repeated within one.
        let mut last_option = vec![usize::MAX; items];
        for (index, option) in options.into_iter().enumerate() {
            let mut mentions = Vec::new();
            for (name, color) in option {
                let invalid = |fault: &str| {
                    let field = if color.is_some() { "colors" } else { "items" };
                    InvalidProblem::new(
                        format!("options[{index}].{field}"),
                        format!("{} {fault}", quote(name)),
                    )
                };
                let item = *numbers.get(name).ok_or_else(|| invalid("is not a declared item"))?;
                if std::mem::replace(&mut last_option[item as usize], index) == index {
                    return Err(invalid("is repeated"));
                }
                match color {
                    Some(_) if (item as usize) < primary.len() => {
                        return Err(invalid("is primary, and cannot have a color"));
                    }
                    Some("") => return Err(invalid("has an empty color")),
                    _ => mentions.push((item, color)),
                }
                meter.spend(32).await;
            }
            mentions.sort_unstable();
            fingerprint.size(mentions.len());
            meter.hold(BYTES_PER_OPTION + mentions.len() * BYTES_PER_MENTION).await;
            let earlier_colors = color_numbers.len();
            for (item, color) in mentions {
                let next_number = (items + color_numbers.len()) as u32;
                let item_color = color.map_or(item, |color| {
                    *color_numbers.entry((item, color)).or_insert(next_number)
                });
                fingerprint.number(i64::from(item) << 32 | i64::from(item_color));
                entries.push(Entry { item, item_color });
            }
            meter.hold((color_numbers.len() - earlier_colors) * BYTES_PER_COLOR).await;
            InvalidProblem::check_size("options", entries.len().max(index), MAX_SIZE)?;
            starts.push(entries.len() as u32);
        }
        let matrix = Arc::new(Matrix {
            primary: primary.len(),
            items,
            item_colors: items + color_numbers.len(),
            entries,
            starts,
        });
        Ok(Self {
            sparse: Sparse::new(matrix.clone(), meter).await,
            matrix,
            fingerprint: fingerprint.finish(),
        })
    }
}

impl Searchable for ExactCover {
    type Solution = Vec<u32>;

    fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Both representations read the same decisions, so a cursor from one suits the other.
    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<u32>>, Error> {
        let counter = CachedCounter::new(&self.matrix, setup);
        Ok(match Dense::if_it_pays(&self.matrix, setup) {
            Some(dense) => setup.tree("items", Covering::new(dense, counter)),
            None => setup.tree("items", Covering::new(self.sparse.clone(), counter)),
        })
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Vec<u32>>, Error> {
        let unused = CachedCounter::new(&self.matrix, &Setup::alone(goal, Memory::new(0)));
        let tree = Covering::new(self.sparse.clone(), unused);
        Tracer::new(tree, goal, memory, Covering::latest_choice).into_trace()
    }
}
