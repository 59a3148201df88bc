//! A walk that can begin at a strand, say what is left as one, and give part of it away.

use std::mem;

use super::script::Script;
use super::strand::{Part, Strand};
use crate::engine::memory::bytes_of;
use crate::engine::policy::Policy;
use crate::engine::walk::{Action, Frame, Walk};
use crate::{Budget, CursorError, Decision, Error, Footprint, Node, Resumable, Score, Step, Tally};

/// An [`Explorer`] of any problem whose solutions are `S`.
pub(crate) trait Explore<S>: Send {
    fn advance(&mut self, budget: &mut Budget) -> Result<Step<S>, Error>;
    /// The best solutions that it knows for the ranks that it has yet to prove. It cannot go on after.
    fn take_provisional(&mut self) -> Vec<S> {
        Vec::new()
    }
    /// Another explorer of the same tree, which shares this one's tables, if there is memory for it.
    fn fork(&self) -> Option<Box<dyn Explore<S>>>;
    fn position(&mut self) -> &mut dyn Position;
}

/// The side of an [`Explorer`] that has nothing to do with solutions. The defaults suit one that works
/// alone, and decides by itself which scores it wants.
pub(crate) trait Position: Send {
    /// Drops what is left, and turns to `part`.
    fn start(&mut self, part: Part);
    /// The whole tree, beginning at the solution that `hint` stands for if it can.
    fn whole_tree(&self, _hint: &[i64]) -> Strand {
        Strand::default()
    }
    fn require(&mut self, _least: Score) {}
    fn remaining(&mut self) -> Option<Part>;
    /// Whether nothing remains.
    fn is_finished(&self) -> bool;
    /// Gives up the shallowest untried choices.
    fn give_away(&mut self) -> Option<Part> {
        None
    }
    /// Whether the root has been set up, so that a fork would not have to.
    fn is_set_up(&self) -> bool {
        false
    }
    /// Charges what the explorer has grown by to its memory budget.
    fn charge_memory(&mut self) -> Result<(), Error>;
    /// Takes what has been learnt since the last call.
    fn take_findings(&mut self) -> Findings;
    /// Moves, without losing a solution, until what is left has a fork or is a single solution.
    /// Returns false if it paused first.
    fn seek_fork(&mut self, _: &mut Budget) -> Result<bool, Error> {
        Err(Error::CannotSplit)
    }
}

#[derive(Default)]
pub(crate) struct Findings {
    pub counted: Tally,
    pub nodes: u64,
    /// The score of the solution just found.
    pub score: Option<Score>,
    /// Its values, for a [`Hint`](super::cursor::Hint). They may be left out.
    pub hint: Vec<i64>,
    /// A score that nothing wanted in the whole tree exceeds.
    pub bound: Option<Score>,
    /// The solution just found is the last that was asked for.
    pub is_quota_met: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Restarts {
    Allowed,
    Forbidden,
}

pub(crate) struct Explorer<P: Resumable, A> {
    walk: Walk<P>,
    policy: A,
    script: Script,
    restarts: Restarts,
    is_set_up: bool,
    root_bound: Score,
    /// The share of the call's work that lay below the walk's floor to begin with.
    share: f64,
    footprint: Footprint,
}

impl<P: Resumable, A: Policy<P>> Explorer<P, A> {
    pub fn new(problem: P, policy: A, restarts: Restarts, footprint: Footprint) -> Self {
        Self {
            walk: Walk::new(problem),
            policy,
            script: Script::default(),
            restarts,
            is_set_up: false,
            root_bound: Score::MAX,
            share: 0.0,
            footprint,
        }
    }

    fn bytes(&self) -> usize {
        // A level is also written down for the job's record, for the cursor and for a rewind.
        let per_level = 2 * size_of::<Frame<P>>() + 3 * size_of::<Decision>();
        let path = self.walk.stack.len() * per_level + bytes_of(&self.script.decisions);
        self.walk.problem.footprint() + path
    }

    /// Runs the loop, following the script while it lasts and asking `settle` after that.
    #[inline]
    fn run(
        &mut self,
        budget: &mut Budget,
        restarts: Restarts,
        mut settle: impl FnMut(&mut A, &mut P, Node<P::Branch>, &mut Budget) -> Action<P::Branch>,
    ) -> Result<Step<P::Solution>, Error> {
        let Self { walk, policy, script, is_set_up, root_bound, .. } = self;
        let mut must_rewind = false;
        let step = walk.advance(budget, &mut (), |problem, stack, budget| {
            let scripted = script.decision(problem, stack);
            if restarts == Restarts::Allowed && scripted.is_none() && problem.wants_restart() {
                must_rewind = true;
                return Action::Pause;
            }
            let node = policy.inspect(problem, budget);
            if stack.is_empty() && matches!(node, Node::Open(_)) {
                *is_set_up = true;
                *root_bound = policy.bound(problem);
            }
            match scripted {
                Some(decision) => script.follow(problem, node, decision),
                None => settle(policy, problem, node, budget),
            }
        });
        if must_rewind {
            walk.rewind(script.followed.max(walk.floor));
        }
        if script.is_refused { Err(CursorError::Damaged.into()) } else { Ok(step) }
    }

    /// The frames from depth `from` as decisions, without the choices that were given away.
    fn decisions(&self, from: usize) -> impl Iterator<Item = Decision> {
        let written = self.walk.problem.witness_depth().unwrap_or(usize::MAX);
        self.walk.stack.iter().take(written).enumerate().skip(from).map(|(depth, frame)| {
            let decision = self.walk.problem.describe(depth, frame.choice, &frame.rest);
            let last = if depth < self.walk.floor { decision.first } else { decision.last };
            Decision { last, ..decision }
        })
    }

    /// Estimates the shares of the work that lie in the current choice at `depth`, and in the
    /// untried ones, as if all choices were alike. Lopsided trees fool it.
    fn divide(&self, share: f64, depth: usize, decision: Decision) -> (f64, f64) {
        let frame = &self.walk.stack[depth];
        let untried = self.walk.problem.untried(&frame.rest);
        let untried = untried.unwrap_or(decision.last - decision.first) as f64;
        let each = share / (f64::from(frame.tried) + 1.0 + untried);
        (each, each * untried)
    }
}

impl<P: Resumable, A: Policy<P> + Clone + Send + 'static> Explore<P::Solution> for Explorer<P, A> {
    fn advance(&mut self, budget: &mut Budget) -> Result<Step<P::Solution>, Error> {
        self.run(budget, self.restarts, A::settle)
    }

    fn fork(&self) -> Option<Box<dyn Explore<P::Solution>>> {
        let mut footprint = Footprint::new(self.footprint.memory());
        footprint.grow_to(self.bytes()).ok()?;
        let mut policy = self.policy.clone();
        policy.take_tally();
        policy.take_nodes();
        Some(Box::new(Self::new(self.walk.fork().problem, policy, self.restarts, footprint)))
    }

    fn position(&mut self) -> &mut dyn Position {
        self
    }
}

impl<P: Resumable, A: Policy<P> + Send> Position for Explorer<P, A> {
    fn start(&mut self, part: Part) {
        self.walk.rewind(0);
        self.script = Script { decisions: part.strand.0, ..Script::default() };
        self.share = part.share;
    }

    fn whole_tree(&self, hint: &[i64]) -> Strand {
        Strand(self.walk.problem.path_to(hint))
    }

    fn require(&mut self, least: Score) {
        self.policy.require(&mut self.walk.problem, least);
    }

    fn is_finished(&self) -> bool {
        self.walk.is_finished()
    }

    fn remaining(&mut self) -> Option<Part> {
        /// Deeper levels hold too little of the work to matter.
        const ESTIMATED_LEVELS: usize = 32;
        if self.walk.is_finished() {
            return None;
        }
        let mut decisions: Vec<Decision> = self.decisions(0).collect();
        let mut current = self.share;
        let mut untried = 0.0;
        let ours = decisions.iter().enumerate().skip(self.walk.floor);
        for (depth, &decision) in ours.take(ESTIMATED_LEVELS) {
            let (below, beside) = self.divide(current, depth, decision);
            current = below;
            untried += beside;
        }
        decisions.extend(self.script.ahead(&self.walk.problem, &self.walk.stack));
        Some(Part { strand: Strand(decisions), share: current + untried })
    }

    fn give_away(&mut self) -> Option<Part> {
        if self.walk.is_finished() {
            return None;
        }
        let mut strand = Strand(self.decisions(0).collect());
        let level = strand.fork_level()?;
        let mut given = 0.0;
        for depth in self.walk.floor..=level {
            (self.share, given) = self.divide(self.share, depth, strand.0[depth]);
        }
        self.walk.floor = level + 1;
        let kept = strand.0[level].first;
        Some(Part { strand: strand.split_off(level, kept), share: given })
    }

    fn is_set_up(&self) -> bool {
        self.is_set_up
    }

    fn charge_memory(&mut self) -> Result<(), Error> {
        self.footprint.grow_to(self.bytes())
    }

    fn take_findings(&mut self) -> Findings {
        Findings {
            counted: self.policy.take_tally(),
            nodes: mem::take(&mut self.walk.nodes) + self.policy.take_nodes(),
            score: self.policy.score(),
            hint: self.policy.take_hint(),
            bound: Some(self.root_bound.min(self.policy.proven_bound()))
                .filter(|&it| it < Score::MAX),
            is_quota_met: false,
        }
    }

    fn seek_fork(&mut self, budget: &mut Budget) -> Result<bool, Error> {
        let mut next = Seeking::LiveNode;
        let mut checked_depth = 0;
        loop {
            match self.seek(next, budget)? {
                Landing::OutOfBudget => return Ok(false),
                Landing::Nothing | Landing::Solution => return Ok(true),
                Landing::OpenNode => next = Seeking::LiveChild,
            }
            if self.decisions(checked_depth).any(|decision| decision.first < decision.last) {
                return Ok(true);
            }
            checked_depth = self.walk.stack.len();
        }
    }
}

#[derive(Clone, Copy)]
enum Seeking {
    /// The current node, or else the first after it that is not dead.
    LiveNode,
    /// The same, after a step down from the current node.
    LiveChild,
}

/// Where a seek has stopped.
enum Landing {
    OpenNode,
    Solution,
    Nothing,
    OutOfBudget,
}

impl<P: Resumable, A: Policy<P>> Explorer<P, A> {
    /// Passes over dead nodes, and reports no solution.
    fn seek(&mut self, mut seeking: Seeking, budget: &mut Budget) -> Result<Landing, Error> {
        let mut landing = Landing::OutOfBudget;
        let step = self.run(budget, Restarts::Forbidden, |_, _, node, _| {
            landing = match (node, seeking) {
                (Node::Dead, _) => return Action::Leave,
                (Node::Open(branch), Seeking::LiveChild) => {
                    seeking = Seeking::LiveNode;
                    return Action::Descend(branch);
                }
                (Node::Open(_), Seeking::LiveNode) => Landing::OpenNode,
                (Node::Solved, _) => Landing::Solution,
                (Node::Paused, _) => Landing::OutOfBudget,
            };
            Action::Pause
        })?;
        Ok(if matches!(step, Step::Finished) { Landing::Nothing } else { landing })
    }
}
