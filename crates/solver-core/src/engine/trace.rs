//! A search's tree, node by node, for a person to read.
//!
//! It is the common loop with an observer that writes each choice down. No shortcut is taken, and
//! nothing restarts.

use std::collections::VecDeque;

use super::walk::{Action, Walk};
use crate::job::goal::Keeps;
use crate::job::tree::AssumedRange;
use crate::{
    Budget, Error, Footprint, Goal, Memory, Node, Objective, Observer, Resumable, Score, Step,
};

/// Putting a choice into words takes far longer than making it.
const STEPS_PER_NODE: usize = 512;

/// The choice that led to a node. The caller puts in the names of items, which only it has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    /// In the user's terms. It is empty for the root. The page's `tree.js` reads these words too.
    Words(String),
    /// The item, entry or option at this index is chosen.
    Take(u32),
    /// It is not.
    Leave(u32),
    /// The group of the entry at this index is chosen.
    GroupOf(u32),
}

/// What a node turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State<S> {
    /// Its children follow.
    Open,
    /// No solution lies below it.
    Dead,
    /// None that beats the best so far does.
    Bounded,
    /// It is this solution.
    Solved(S),
}

/// A node of the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceNode<S> {
    /// The root is at 0.
    pub depth: usize,
    /// What led here.
    pub choice: Choice,
    /// What was found here.
    pub state: State<S>,
}

type Advance<S> = dyn FnMut(&mut Budget) -> Result<Step<TraceNode<S>>, Error> + Send;

/// The nodes of a tree, in pre-order. See [`Searchable::trace`](crate::Searchable::trace).
pub struct Trace<S>(Box<Advance<S>>);

impl<S: 'static> Trace<S> {
    /// Goes on to the next node, but no further than `budget` allows.
    pub fn advance(&mut self, budget: &mut Budget) -> Result<Step<TraceNode<S>>, Error> {
        (self.0)(budget)
    }

    /// The same trace, with each solution converted.
    pub fn map<T>(mut self, convert: impl Fn(S) -> T + Send + 'static) -> Trace<T> {
        let convert = move |TraceNode { depth, choice, state }| {
            let state = match state {
                State::Open => State::Open,
                State::Dead => State::Dead,
                State::Bounded => State::Bounded,
                State::Solved(solution) => State::Solved(convert(solution)),
            };
            TraceNode { depth, choice, state }
        };
        Trace(Box::new(move |budget| Ok(self.advance(budget)?.map(&convert))))
    }
}

/// Says which choice led to the problem's current node, which is not the root. `None` is for an
/// only child that the user would not call a choice. It is then shown as one node with its parent.
type Narrator<P> = Box<dyn Fn(&P) -> Option<Choice> + Send>;

/// A node is written down as open when it is entered, and corrected if it has no children.
struct Recorder<P: Resumable> {
    narrator: Narrator<P>,
    nodes: VecDeque<TraceNode<P::Solution>>,
    /// For each level of the walk, the depth at which it is shown.
    shown_depths: Vec<usize>,
}

impl<P: Resumable> Observer<P> for Recorder<P> {
    fn enter(&mut self, problem: &P, depth: usize) {
        self.shown_depths.truncate(depth);
        let (choice, shown_depth) = match self.shown_depths.last() {
            None => (Choice::Words(String::new()), 0),
            Some(&of_parent) => match (self.narrator)(problem) {
                Some(choice) => (choice, of_parent + 1),
                None => return self.shown_depths.push(of_parent),
            },
        };
        self.shown_depths.push(shown_depth);
        self.nodes.push_back(TraceNode { depth: shown_depth, choice, state: State::Open });
    }

    fn solved(&mut self, problem: &P, _: usize) {
        self.nodes.back_mut().expect("the node was entered").state =
            State::Solved(problem.solution());
    }

    fn leave(&mut self, _: &P, depth: usize) {
        let depth = self.shown_depths[depth];
        let is_childless =
            |node: &&mut TraceNode<_>| node.depth == depth && matches!(node.state, State::Open);
        if let Some(node) = self.nodes.back_mut().filter(is_childless) {
            node.state = State::Dead;
        }
    }
}

/// What a node's solutions can score at best, given whether it is one itself.
type Scorer<P> = fn(&P, bool) -> Score;

/// A trace that is being set up or is under way.
pub(crate) struct Tracer<P: Resumable> {
    walk: Walk<P>,
    recorder: Recorder<P>,
    keeps: Keeps,
    scorer: Option<Scorer<P>>,
    /// The least score that is still wanted.
    least: Score,
    is_goal_met: bool,
    assumptions: Vec<AssumedRange>,
    footprint: Footprint,
}

impl<P: Resumable<Solution: Send>> Tracer<P> {
    pub fn new<C: Into<Option<Choice>>>(
        problem: P,
        goal: Goal,
        memory: &Memory,
        narrator: impl Fn(&P) -> C + Send + 'static,
    ) -> Self {
        Self {
            walk: Walk::new(problem),
            recorder: Recorder {
                narrator: Box::new(move |problem| narrator(problem).into()),
                nodes: VecDeque::new(),
                shown_depths: Vec::new(),
            },
            keeps: goal.properties().keeps,
            scorer: None,
            least: Score::MIN,
            is_goal_met: false,
            assumptions: Vec::new(),
            footprint: Footprint::new(memory),
        }
    }

    /// The problem is never told the score to beat. It would then call a node dead that is only bounded.
    pub fn scored(self) -> Self
    where
        P: Objective,
    {
        let scorer: Scorer<P> =
            |problem, is_solved| if is_solved { problem.score() } else { problem.bound() };
        Self { scorer: Some(scorer).filter(|_| self.keeps.improves()), ..self }
    }

    pub fn assuming(self, assumptions: Vec<AssumedRange>) -> Self {
        Self { assumptions, ..self }
    }

    pub fn into_trace(mut self) -> Result<Trace<P::Solution>, Error> {
        if self.keeps.improves() && self.scorer.is_none() {
            return Err(Error::NoObjective);
        }
        Ok(Trace(Box::new(move |budget| self.advance(budget))))
    }

    fn advance(&mut self, budget: &mut Budget) -> Result<Step<TraceNode<P::Solution>>, Error> {
        let is_over = |this: &Self| this.is_goal_met || this.walk.is_finished();
        // Until the walk is over, its latest node is yet to be judged.
        if self.recorder.nodes.len() < 2 && !is_over(self) {
            self.judge_node(budget);
            self.footprint.grow_to(self.walk.problem.footprint())?;
        }
        if (self.recorder.nodes.len() > 1 || is_over(self))
            && let Some(node) = self.recorder.nodes.pop_front()
        {
            budget.spend(STEPS_PER_NODE);
            return Ok(Step::Found(node));
        }
        if !is_over(self) {
            return Ok(Step::Paused);
        }
        let mut assumptions = self.assumptions.iter().filter(|_| !self.is_goal_met);
        match assumptions.find(|it| it.matters_for.contains(&self.least)) {
            Some(assumption) => Err(Error::RangeAssumed(assumption.variable.clone())),
            None => Ok(Step::Finished),
        }
    }

    /// Judges the current node and enters the next, unless the budget runs out first.
    fn judge_node(&mut self, budget: &mut Budget) {
        let mut is_bounded = false;
        let mut is_solved = false;
        // With no budget of its own, the loop stops after one node.
        self.walk.advance(&mut Budget::new(0), &mut self.recorder, |problem, _, _| {
            let branch = match problem.inspect(budget) {
                Node::Dead => return Action::Leave,
                Node::Paused => return Action::Pause,
                Node::Solved => None,
                Node::Open(branch) => Some(branch),
            };
            let score = self.scorer.map(|scorer| scorer(problem, branch.is_none()));
            is_bounded = score.is_some_and(|score| score < self.least);
            match branch {
                _ if is_bounded => Action::Leave,
                Some(branch) => Action::Descend(branch),
                None => {
                    is_solved = true;
                    self.least = score.map_or(self.least, |score| score.saturating_add(1));
                    Action::CountAndLeave
                }
            }
        });
        if is_bounded {
            self.recorder.nodes[0].state = State::Bounded;
        }
        if is_solved && self.keeps == Keeps::First {
            self.is_goal_met = true;
            self.recorder.nodes.truncate(1);
        }
    }
}
