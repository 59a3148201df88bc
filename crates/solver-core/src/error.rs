//! What can go wrong.

use thiserror::Error;

/// Why a problem was refused.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{field}: {cause}")]
#[non_exhaustive]
pub struct InvalidProblem {
    /// The path of the field at fault, such as `items[3].weight`.
    pub field: String,
    /// What is wrong with it.
    pub cause: String,
}

impl InvalidProblem {
    /// Blames `field` for `cause`.
    pub fn new(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { field: field.into(), cause: cause.into() }
    }

    pub(crate) fn check_size_bounds(min_size: usize, max_size: Option<usize>) -> Result<(), Self> {
        let Some(max_size) = max_size.filter(|&max_size| max_size < min_size) else {
            return Ok(());
        };
        Err(Self::new("max_size", format!("{max_size} is less than the minimum size, {min_size}")))
    }

    /// Refuses a size that is past its limit.
    pub fn check_size(field: &str, size: usize, limit: usize) -> Result<(), Self> {
        if size > limit {
            return Err(Self::new(field, format!("{size} is over the limit of {limit}")));
        }
        Ok(())
    }
}

/// Why a job could not start or go on.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Error {
    /// The goal ranks solutions, and the problem does not.
    #[error("this goal needs a problem with an objective, and this problem has none")]
    NoObjective,
    /// The problem cannot put its choices into words.
    #[error("this problem cannot be traced")]
    CannotTrace,
    /// The cursor cannot be used.
    #[error(transparent)]
    Cursor(#[from] CursorError),
    /// A search for all optima was split too early.
    #[error("a search for all optima can be split only from a cursor that has the optimum proven")]
    OptimumNotProven,
    /// A sample or a ranking was to be split.
    #[error(
        "a sample or a ranking cannot be split; samples with different seeds are independent already"
    )]
    CannotSplit,
    /// Solutions were to differ by more than one variable, and the goal or the problem has none.
    #[error("only the best few solutions of a model can be made to differ in several variables")]
    NothingToDifferIn,
    /// A model can give only this many ranks.
    #[error("this model can be asked for at most its {0} best solutions")]
    TooManyRanks(u64),
    /// The search cannot do without this many more bytes, and they are not free.
    #[error("the search needs {0} more bytes, which its memory budget does not have free")]
    OutOfMemory(usize),
    /// The search is over, but proves nothing: this variable has no bounds, and solutions may lie
    /// beyond the range that exact arithmetic allows it.
    #[error(
        "{} has no bounds, and a solution may lie beyond the range that was searched, so there \
         is no proof; give it bounds",
        quote(.0)
    )]
    RangeAssumed(String),
    /// A problem that says it has an objective made its tree with [`Setup::tree`](crate::Setup::tree).
    #[error("this goal ranks solutions, so the problem must make its tree with `scored_tree`")]
    UnscoredTree,
    /// The problem's code panicked.
    #[error("the search failed because of a bug")]
    Panicked,
}

/// Why a cursor was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum CursorError {
    /// It was altered or cut short, or never was a cursor.
    #[error("the cursor is damaged")]
    Damaged,
    /// A later release wrote it.
    #[error("the cursor is in a newer format than this release reads")]
    NewerFormat,
    /// Its fingerprint is not this problem's.
    #[error("the cursor belongs to another problem")]
    OtherProblem,
    /// It was made for another goal, or with another `how_many`, seed or `differ_by`.
    #[error("the cursor belongs to another goal")]
    OtherGoal,
}

/// A user's text, shortened and escaped so that it is safe to put in a message.
pub fn quote(text: &str) -> String {
    const LONGEST: usize = 40;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
