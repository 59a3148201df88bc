//! A problem's tree with its type erased, so that a job can drive any problem a slice at a time.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::Hint;
use super::draws::Draws;
use super::explorer::{Explore, Explorer, Position, Restarts};
use super::goal::Keeps;
use super::quota::Quota;
use super::ranking::Ranking;
use super::strand::Strand;
use crate::engine::policy::{Counting, Listing, Policy, Scoring};
use crate::engine::trace::Trace;
use crate::engine::unranking::Unranking;
use crate::engine::urn::Urn;
use crate::{Budget, Error, Footprint, Goal, Memory, Meter, Objective, Resumable, Score, Step};

/// A checked problem, which offers a tree for each goal. This is what a [`Job`](crate::Job) takes.
pub trait Searchable: Send + Sync + 'static {
    /// What the caller receives.
    type Solution: Send + 'static;

    /// Identifies the problem in cursors. See [`Fingerprint`](crate::Fingerprint).
    fn fingerprint(&self) -> u64;

    /// Whether [`Goal::Best`], [`Goal::AllBest`] and [`Goal::Top`] apply.
    fn has_objective(&self) -> bool {
        false
    }

    /// The tree to search for `setup.goal`. Slow preparation belongs in the root's
    /// [`inspect`](crate::Problem::inspect), where it can pause.
    fn tree(&self, setup: &Setup) -> Result<Tree<Self::Solution>, Error>;

    /// The nodes of its tree for [`Goal::All`], [`Goal::Any`] or [`Goal::Best`], within `memory`.
    #[doc(hidden)]
    fn trace(&self, _goal: Goal, _memory: &Memory) -> Result<Trace<Self::Solution>, Error> {
        Err(Error::CannotTrace)
    }
}

/// What a tree is wanted for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// A search for all optima asks for two trees: [`Goal::Best`] and then [`Goal::AllBest`].
    pub goal: Goal,
    /// For random choices. It is 0 unless the goal is [`Goal::Any`] or [`Goal::Best`].
    pub seed: u64,
    /// What tables may take, among all threads.
    pub memory: Memory,
    /// How many copies of the tree may be at work at once.
    pub threads: usize,
    /// The tree is to prove an optimum, whose ties are searched next.
    pub(crate) is_proof: bool,
    pub(crate) limit: Option<u64>,
    pub(crate) quota: Quota,
    pub(crate) working_memory: Memory,
    pub(crate) resumed_tree: Option<String>,
    pub(crate) hint: Option<Hint>,
    /// What the job is to search of the tree.
    pub(crate) strands: Arc<Vec<Strand>>,
}

impl Setup {
    /// For a search on one thread, with no seed and no limit.
    pub(crate) fn alone(goal: Goal, memory: Memory) -> Self {
        Self {
            goal,
            seed: 0,
            working_memory: memory.clone(),
            memory,
            threads: 1,
            is_proof: false,
            limit: None,
            quota: Quota::default(),
            resumed_tree: None,
            hint: None,
            strands: Strand::whole_tree(),
        }
    }

    /// The name of the tree that the job's cursor is in, if it has one. A problem that has moved
    /// on to another tree must still give this one, or the cursor is refused.
    pub fn resumed_tree(&self) -> Option<&str> {
        self.resumed_tree.as_deref()
    }

    /// The tree of a problem without an objective. Cursors carry `name`, so a tree whose decisions
    /// come to mean something else needs a new one. A job refuses it for a goal that ranks solutions.
    pub fn tree<P: Resumable>(&self, name: &'static str, problem: P) -> Tree<P::Solution> {
        match self.goal.properties().keeps {
            Keeps::Count => self.with_policy(name, problem, Counting::up_to(self.limit)),
            Keeps::Draws => self.drawn_tree(name, Unranking::new(problem, self)),
            Keeps::Every | Keeps::First | Keeps::Improvements | Keeps::Ties | Keeps::Ranks => {
                self.with_policy(name, problem, Listing)
            }
        }
    }

    /// The same, for a problem with an objective. [`Goal::Top`] searches one copy of `problem` after
    /// another, so a copy must not act on what [`require`](Objective::require) has told another.
    pub fn scored_tree<P>(&self, name: &'static str, problem: P) -> Tree<P::Solution>
    where
        P: Resumable + Objective,
    {
        let tree = match self.goal.properties().keeps {
            Keeps::Improvements => self.with_policy(name, problem, Scoring::improving()),
            Keeps::Ties => self.with_policy(name, problem, Scoring::ties()),
            Keeps::Ranks => {
                Tree { awaits_ranking: true, ..self.with_policy(name, problem, Scoring::ties()) }
            }
            Keeps::Every | Keeps::Count | Keeps::First | Keeps::Draws => self.tree(name, problem),
        };
        Tree { is_scored: true, ..tree }
    }

    /// The best few solutions of a problem that `fresh` makes anew for each pass.
    pub(crate) fn ranked_tree<P: Resumable + Objective>(
        &self,
        name: &'static str,
        fresh: impl Fn() -> P + Send + 'static,
    ) -> Tree<P::Solution>
    where
        P::Solution: Send,
    {
        let setup = self.clone();
        let explorers =
            Box::new(move || Some(setup.with_policy(name, fresh(), Scoring::ties()).explorer));
        let ranking = Ranking::new(explorers, self);
        Tree { is_scored: true, ..Tree::new(name, ranking) }
    }

    /// A sample from a problem that has a quicker way to draw than descending its tree.
    pub(crate) fn drawn_tree<U: Urn>(&self, name: &'static str, urn: U) -> Tree<U::Solution> {
        Tree::new(name, Draws::new(urn, self.quota, &self.working_memory))
    }

    pub(crate) fn with_policy<P, A>(
        &self,
        name: &'static str,
        problem: P,
        policy: A,
    ) -> Tree<P::Solution>
    where
        P: Resumable,
        A: Policy<P> + Clone + Send + 'static,
    {
        let is_exhaustive = self.goal.properties().is_exhaustive;
        let restarts = if is_exhaustive { Restarts::Forbidden } else { Restarts::Allowed };
        let footprint = Footprint::new(&self.working_memory);
        Tree::new(name, Explorer::new(problem, policy, restarts, footprint))
    }
}

/// A tree that is ready to be searched for one goal. [`Setup`] makes them.
pub struct Tree<S> {
    pub(crate) name: &'static str,
    pub(crate) is_scored: bool,
    /// The goal ranks solutions, and the explorer only lists them. See [`Tree::ranked`].
    pub(crate) awaits_ranking: bool,
    /// If its solutions can be made to differ, the most ranks that it can give.
    pub(crate) most_alternatives: Option<u64>,
    pub(crate) assumptions: Vec<AssumedRange>,
    pub(crate) explorer: Box<dyn Explore<S>>,
}

/// A tree covers only part of a variable's values, so exhausting it may prove nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AssumedRange {
    pub variable: String,
    /// While the least score that is wanted lies here, a wanted solution may lie outside the tree.
    /// For a goal without scores, that least is [`Score::MIN`].
    pub matters_for: Range<Score>,
}

impl<S: 'static> Tree<S> {
    pub(crate) fn new(name: &'static str, explorer: impl Explore<S> + 'static) -> Self {
        let explorer = Box::new(explorer);
        Self {
            name,
            is_scored: false,
            awaits_ranking: false,
            most_alternatives: None,
            assumptions: Vec::new(),
            explorer,
        }
    }

    /// The same tree, with each solution converted on the thread that finds it.
    pub fn map<T: 'static>(self, convert: impl Fn(S) -> T + Send + Sync + 'static) -> Tree<T> {
        let mapped = Mapped { inner: self.explorer, convert: Arc::new(convert) };
        let Self { name, is_scored, awaits_ranking, most_alternatives, assumptions, .. } = self;
        Tree {
            name,
            is_scored,
            awaits_ranking,
            most_alternatives,
            assumptions,
            explorer: Box::new(mapped),
        }
    }

    /// Ranks the solutions, if that is yet to be done, in passes over copies of the explorer. A
    /// [`Setup`] cannot, as it does not know that solutions may be kept and sent between threads.
    pub(super) fn ranked(self, setup: &Setup) -> Self
    where
        S: Send,
    {
        if !self.awaits_ranking {
            return self;
        }
        let unused = self.explorer;
        let ranking = Ranking::new(Box::new(move || unused.fork()), setup);
        Self { awaits_ranking: false, explorer: Box::new(ranking), ..self }
    }

    /// Searches as a part of a longer computation, which pays for the steps and the memory.
    pub(crate) async fn first_solution(mut self, meter: &Meter) -> Option<S> {
        match self.next_within(&mut { u64::MAX }, meter).await {
            Step::Found(solution) => Some(solution),
            Step::Finished | Step::Paused => None,
        }
    }

    /// The same, for one solution after another. It pauses once it has used up `steps_left`.
    pub(crate) async fn next_within(&mut self, steps_left: &mut u64, meter: &Meter) -> Step<S> {
        while *steps_left > 0 {
            let (step, steps) = meter.lend(|budget| self.explorer.advance(budget)).await;
            *steps_left = steps_left.saturating_sub(steps as u64 + 1);
            match self.explorer.position().charge_memory().and(step) {
                Ok(Step::Paused) => {}
                Ok(step) => return step,
                Err(error) => return meter.refuse(error).await,
            }
        }
        Step::Paused
    }

    /// Has it look only for solutions that score at least this.
    pub(crate) fn require(&mut self, least: Score) {
        self.explorer.position().require(least);
    }
}

struct Mapped<S, T> {
    inner: Box<dyn Explore<S>>,
    convert: Arc<dyn Fn(S) -> T + Send + Sync>,
}

impl<S: 'static, T: 'static> Explore<T> for Mapped<S, T> {
    fn advance(&mut self, budget: &mut Budget) -> Result<Step<T>, Error> {
        Ok(self.inner.advance(budget)?.map(&*self.convert))
    }

    fn take_provisional(&mut self) -> Vec<T> {
        self.inner.take_provisional().into_iter().map(&*self.convert).collect()
    }

    fn fork(&self) -> Option<Box<dyn Explore<T>>> {
        Some(Box::new(Self { inner: self.inner.fork()?, convert: self.convert.clone() }))
    }

    fn position(&mut self) -> &mut dyn Position {
        self.inner.position()
    }
}
