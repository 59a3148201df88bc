//! Match whole texts against a pattern with wildcards, and say what each wildcard took.
//!
//! `pattern` matches greedily by substring search where that is enough, and `suffixes` by dynamic
//! programming otherwise.

mod pattern;
mod suffixes;
#[cfg(test)]
mod tests;
mod token;
mod tree;

use std::sync::Arc;

use crate::engine::trace::{Trace, Tracer};
use crate::{
    Error, Fingerprint, Goal, InvalidProblem, Memory, Reservation, Searchable, Setup, Tree,
};
pub use pattern::{MAX_PATTERN_LENGTH, Pattern, Syntax};
use tree::Matching;

/// The problem of finding the texts that match a pattern.
#[derive(Clone, Debug)]
pub struct Wildcard(Arc<Instance>);

#[derive(Debug)]
struct Instance {
    pattern: Pattern,
    texts: Vec<String>,
    every_way: bool,
}

/// One way in which a text matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Match {
    /// Which text matched.
    pub index: usize,
    /// What each wildcard took, in the pattern's order.
    pub captures: Vec<String>,
}

impl Wildcard {
    /// With `every_way`, each way in which a text matches is a solution. Without it, only the way in
    /// which earlier wildcards take as little as they can.
    pub fn new(
        pattern: Pattern,
        texts: Vec<String>,
        every_way: bool,
    ) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("texts", texts.len(), u32::MAX as usize)?;
        Ok(Self(Arc::new(Instance { pattern, texts, every_way })))
    }
}

impl Instance {
    /// Room for so many tables of the longest text.
    fn reserve_tables(&self, tables: usize, memory: &Memory) -> Result<Reservation, Error> {
        let longest = self.texts.iter().map(String::len).max().unwrap_or(0);
        let bytes = tables * suffixes::bytes(&self.pattern, longest);
        memory.reserve(bytes).ok_or(Error::OutOfMemory(bytes))
    }
}

impl Searchable for Wildcard {
    type Solution = Match;

    fn fingerprint(&self) -> u64 {
        let Instance { pattern, texts, every_way } = &*self.0;
        let mut fingerprint = Fingerprint::new("wildcard");
        fingerprint.text(&pattern.source);
        for flag in [pattern.syntax.glob, pattern.syntax.ignore_case, *every_way] {
            fingerprint.number(flag.into());
        }
        texts.iter().fold(&mut fingerprint, |fingerprint, text| fingerprint.text(text)).finish()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Match>, Error> {
        let needs_table = self.0.every_way || !self.0.pattern.has_only_stars();
        let tables = if needs_table { setup.threads } else { 0 };
        let reservation = self.0.reserve_tables(tables, &setup.memory)?;
        Ok(setup.tree("ends", Matching::new(self.0.clone(), reservation)))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Match>, Error> {
        let reservation = self.0.reserve_tables(1, memory)?;
        let tree = Matching::new(self.0.clone(), reservation).choosing_every_end();
        Tracer::new(tree, goal, memory, Matching::latest_choice).into_trace()
    }
}
