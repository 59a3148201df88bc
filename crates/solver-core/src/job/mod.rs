//! Searches that stream, resume, split and run on several threads.

mod coordinator;
pub(crate) mod cursor;
pub(crate) mod draws;
pub(crate) mod explorer;
pub(crate) mod fingerprint;
pub(crate) mod goal;
mod outbox;
pub(crate) mod pool;
pub(crate) mod quota;
mod ranking;
pub(crate) mod report;
pub(crate) mod running;
mod schedule;
mod script;
mod split;
mod standing;
pub(crate) mod strand;
#[cfg(test)]
mod tests;
pub(crate) mod tree;
mod worker;

use std::sync::Arc;
use std::time::Instant;

use crate::{CursorError, Error, Footprint, Memory, Score, Searchable, Setup, Tree};
use cursor::Header;
use goal::Goal;
use quota::Quota;
use strand::Strand;

/// How to run a [`Job`]. Start from [`Options::new`] and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What to find out.
    pub goal: Goal,
    /// The part of the search to do, from a report or a split. Empty means all of it.
    pub cursor: String,
    /// Stop after this many solutions. A count may overshoot it.
    pub limit: Option<u64>,
    /// Stop at this time.
    pub deadline: Option<Instant>,
    /// The most threads to use. With more than one, the order of solutions varies.
    pub threads: usize,
    /// The most solutions in one report.
    pub max_batch: usize,
    /// For [`Goal::Best`]: only greater scores are wanted.
    pub better_than: Option<Score>,
    /// Put a cursor in the last report only.
    pub omit_cursors: bool,
    /// Varies the random choices of [`Goal::Any`], [`Goal::Best`], [`Goal::Sample`] and [`Goal::Top`].
    pub seed: u64,
    /// For [`Goal::Sample`] and [`Goal::Top`]: the number wanted over all jobs, where `limit` is for
    /// this one. A cursor remembers it, the seed and `differ_by`. With a cursor, 0 for any of them
    /// means the cursor's.
    pub how_many: u64,
    /// For [`Goal::Top`] on a model: each solution is the best that differs from every earlier one in
    /// at least this many shown variables. 0 means 1.
    pub differ_by: u32,
    /// What the search's tables may take.
    pub memory: Memory,
    /// What the search's own state may take. It may be the same budget as `memory`. Past it, the
    /// job ends with [`Error::OutOfMemory`].
    pub working_memory: Memory,
}

impl Options {
    /// The whole search, on one thread, one solution to a report, with 768 MiB for tables and no
    /// limit on working memory.
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            cursor: String::new(),
            limit: None,
            deadline: None,
            threads: 1,
            max_batch: 1,
            better_than: None,
            omit_cursors: false,
            seed: 0,
            how_many: 0,
            differ_by: 0,
            memory: Memory::new(768 << 20),
            working_memory: Memory::unlimited(),
        }
    }
}

/// A search that is ready to be [started](crate::Pool::start) or [split](Job::split).
pub struct Job<S> {
    options: Options,
    pub(crate) header: Header,
    pub(crate) strands: Vec<Strand>,
    pub(crate) tree: Tree<S>,
    /// For all optima: the tree to turn to once `tree` has proven the optimum.
    tree_of_ties: Option<Tree<S>>,
    weigh: fn(&S) -> usize,
    /// What the cursor's strands take.
    strands_footprint: Footprint,
}

impl<S: Send + 'static> Job<S> {
    /// Checks that the goal and the cursor suit the problem.
    pub fn new(
        problem: &(impl Searchable<Solution = S> + ?Sized),
        options: Options,
    ) -> Result<Self, Error> {
        let goal = options.goal;
        if goal.properties().needs_objective && !problem.has_objective() {
            return Err(Error::NoObjective);
        }
        let fingerprint = problem.fingerprint();
        let fresh = || (Header::new(fingerprint, goal), vec![Strand::default()]);
        let mut strands_footprint = Footprint::new(&options.working_memory);
        strands_footprint.grow_to(cursor::decoded_bytes(&options.cursor))?;
        let (mut header, strands) = cursor::decode(&options.cursor)?.unwrap_or_else(fresh);
        if header.fingerprint != fingerprint {
            return Err(CursorError::OtherProblem.into());
        }
        if header.goal != goal {
            return Err(CursorError::OtherGoal.into());
        }

        let keeps = goal.properties().keeps;
        let Options { how_many, seed, differ_by, .. } = options;
        let mut quota = Quota { how_many, seed, differ_by: differ_by.into() };
        if !header.tree.is_empty() {
            quota = quota.resume(&mut header.tree, keeps)?;
        }
        let resumed_tree = Some(header.tree.clone()).filter(|name| !name.is_empty());
        let strands = Arc::new(strands);
        let tree_for = |goal: Goal, resumed_tree, strands| {
            let seed = if goal.properties().is_exhaustive { 0 } else { options.seed };
            let setup = Setup {
                goal,
                seed,
                memory: options.memory.clone(),
                threads: options.threads.max(1),
                is_proof: goal != options.goal,
                limit: options.limit,
                quota,
                working_memory: options.working_memory.clone(),
                resumed_tree,
                hint: header.hint(),
                strands,
            };
            let tree = problem.tree(&setup)?.ranked(&setup);
            let lacks_scores = goal.properties().needs_objective && !tree.is_scored;
            match tree.most_alternatives {
                _ if lacks_scores => Err(Error::UnscoredTree),
                None if quota.differ_by > 1 => Err(Error::NothingToDifferIn),
                Some(most) if quota.how_many > most => Err(Error::TooManyRanks(most)),
                _ => Ok(tree),
            }
        };
        let proof = goal.properties().proof.filter(|_| !header.proven);
        let tree = tree_for(proof.unwrap_or(goal), resumed_tree, strands.clone())?;
        let tree_of_ties = proof.map(|_| tree_for(goal, None, Strand::whole_tree())).transpose()?;
        if !header.tree.is_empty() && header.tree != tree.name {
            return Err(CursorError::NewerFormat.into());
        }
        header.tree = quota.append_to(tree.name, keeps);
        if keeps.improves() {
            header.to_beat = header.to_beat.max(options.better_than);
        }
        let strands = Arc::unwrap_or_clone(strands);
        let weigh = |_: &S| size_of::<S>();
        Ok(Self { options, header, strands, tree, tree_of_ties, weigh, strands_footprint })
    }

    /// Sets how many bytes a solution counts for. A report holds at most 64 KiB of solutions, or a
    /// single larger one.
    pub fn weighed_by(self, weigh: fn(&S) -> usize) -> Self {
        Self { weigh, ..self }
    }
}
