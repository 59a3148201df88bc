//! A program as a problem on the common loop: the tree called `questions`.
//!
//! Each node propagates, and then asks a yes-or-no question about one variable. The variables that
//! tell solutions apart come first. Below them the search needs only one witness for the rest.

mod asking;
mod assuming;
mod codec;
mod objective;
mod path;
mod plan;
mod restarts;
mod shortcuts;
mod statistics;
mod tracing;

use std::ops::Range;
use std::sync::Arc;

use super::counting::ComponentShortcut;
use super::ir::{Int, Literal};
use super::propagation::{Failure, Fixpoint};
use super::{Prepared, Solution};
use crate::job::goal::Properties;
use crate::{Budget, Node, Problem, Setup, Shortcut, Tally};
pub(super) use assuming::Assuming;
pub(super) use codec::region_of;
use path::{Path, Status};
use plan::Plan;
use restarts::Restarts;
use statistics::Statistics;
pub(crate) use tracing::Narrowing;

#[derive(Clone, Copy)]
pub(crate) struct Question {
    literal: Literal,
    /// What a cursor calls the variable, unless it needs only a witness. See [`codec`].
    subject: Option<u32>,
}

/// What a choice changes besides the domains.
#[derive(Clone, Copy, Default)]
struct Level {
    /// Nothing before this place in the plan is open.
    position: usize,
    stage: usize,
    /// How many variables were free.
    free: usize,
    /// How many values of wide domains have been ruled out one by one.
    refusals: u32,
    witness_depth: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct QuestionTree {
    prepared: Arc<Prepared>,
    goal: Properties,
    plan: Plan,
    path: Path,
    level: Level,
    earlier_levels: Vec<Level>,
    statistics: Vec<Statistics>,
    /// While counting: the open variables that nothing constrains any more.
    free: Vec<Int>,
    /// While counting: the shortcut, and the question that it would have the current node ask.
    components: Option<ComponentShortcut>,
    suggestion: Option<Question>,
    /// Whether the last inspection found nothing left to ask.
    is_solved: bool,
    least_score: Option<i64>,
    /// A solution from another engine, which stands in for the current node's.
    adopted: Option<Vec<i64>>,
    random: fastrand::Rng,
    /// Only a search that may repeat itself, and that the user has given no strategy for, restarts.
    restarts: Option<Restarts>,
}

impl QuestionTree {
    pub fn new(prepared: Arc<Prepared>, setup: &Setup) -> Self {
        let goal = setup.goal.properties();
        let program = &prepared.program;
        let mut random = fastrand::Rng::with_seed(setup.seed);
        let fixpoint = if goal.keeps.counts() { Fixpoint::with_implied } else { Fixpoint::new };
        Self {
            goal,
            plan: Plan::new(program, goal),
            path: Path::new(&prepared, fixpoint(&prepared.network)),
            level: Level::default(),
            earlier_levels: Vec::new(),
            statistics: Statistics::of_all(
                &prepared,
                goal,
                (setup.seed != 0).then_some(&mut random),
            ),
            free: Vec::new(),
            components: (goal.keeps.counts())
                .then(|| ComponentShortcut::new(prepared.clone(), &setup.memory)),
            suggestion: None,
            is_solved: false,
            least_score: None,
            adopted: None,
            random,
            restarts: (!goal.is_exhaustive && program.required_strategies().is_empty())
                .then(Restarts::new),
            prepared,
        }
    }

    /// Weighs the variables of what has failed, for dom/wdeg (Boussemart and others, 2004).
    fn record_conflict(&mut self, failure: Failure) {
        let variables = match &failure {
            Failure::Propagator(index) => self.prepared.network.scope(*index),
            Failure::Exclusion(pair) => pair,
        };
        variables.iter().for_each(|&variable| self.statistics[variable as usize].weight += 1.0);
        self.restarts.iter_mut().for_each(|restarts| restarts.conflicts += 1);
    }

    /// Makes every level look for open variables from the start of the plan again.
    fn forget_positions(&mut self) {
        for level in self.earlier_levels.iter_mut().chain([&mut self.level]) {
            level.position = 0;
            level.stage = 0;
        }
    }

    /// Drops what was about the node that the walk is leaving.
    #[inline]
    fn leave_node(&mut self) {
        self.suggestion = None;
        self.components.iter_mut().for_each(ComponentShortcut::abandon);
    }

    /// At a solution: the value of `x`.
    #[inline]
    fn value(&self, x: Int) -> i64 {
        match &self.adopted {
            Some(values) => values[x.variable as usize] + x.offset,
            None => self.path.store.min(x),
        }
    }

    /// At a solution: the value of each variable.
    pub fn values(&self) -> Vec<i64> {
        (0..self.path.store.len() as u32).map(|variable| self.value(Int::of(variable))).collect()
    }

    /// The value that it would try first for each variable.
    pub fn phases(&self) -> Vec<i64> {
        self.statistics.iter().map(|it| it.phase).collect()
    }

    /// Those that lead to the current node.
    pub fn decisions(&self) -> &[Literal] {
        &self.path.decisions
    }

    /// Takes another engine's solution for its own, until [`QuestionTree::drop_adopted`].
    pub fn adopt(&mut self, values: Vec<i64>) {
        self.adopted = Some(values);
        self.save_phases();
    }

    pub fn drop_adopted(&mut self) {
        self.adopted = None;
    }
}

impl Problem for QuestionTree {
    /// A question, and whether the answer is yes.
    type Choice = (Question, bool);
    /// A question, and its untried answers: 0 for yes and 1 for no.
    type Branch = (Question, Range<usize>);
    type Solution = Solution;

    fn inspect(&mut self, budget: &mut Budget) -> Node<Self::Branch> {
        let before = budget.left;
        let status = self.path.propagate(&self.prepared.network, self.required_score(), budget);
        self.components.iter_mut().for_each(|it| it.walked(before - budget.left));
        match status {
            Status::AtFixpoint => {}
            Status::Paused => return Node::Paused,
            Status::Failed(failure) => {
                failure.into_iter().for_each(|failure| self.record_conflict(failure));
                return Node::Dead;
            }
        }
        let given = self.suggestion.or_else(|| self.probe_objective());
        let node = given.map_or_else(|| self.ask(budget), Node::Open);
        self.is_solved = matches!(node, Node::Solved);
        match node {
            Node::Open(question) => Node::Open((question, 0..2)),
            Node::Solved => {
                if self.goal.keeps.improves() {
                    self.save_phases();
                }
                Node::Solved
            }
            Node::Paused => Node::Paused,
            Node::Dead => Node::Dead,
        }
    }

    #[inline]
    fn next(&self, (question, answers): &mut Self::Branch) -> Option<Self::Choice> {
        answers.next().map(|answer| (*question, answer == 0))
    }

    #[inline]
    fn choose(&mut self, (Question { literal, subject }, is_yes): Self::Choice) {
        self.leave_node();
        self.level.free = self.free.len();
        self.earlier_levels.push(self.level);
        if subject.is_none() {
            self.level.witness_depth.get_or_insert(self.earlier_levels.len() - 1);
        }
        if !is_yes {
            self.level.refusals += u32::from(self.path.store.domain(literal.variable).bits == 0);
            if let Some(restarts) = &mut self.restarts
                && subject == Some(codec::objective_subject(&self.prepared.program))
            {
                restarts.shorten_probe();
            }
        }
        self.path.push(if is_yes { literal } else { !literal });
    }

    #[inline]
    fn unchoose(&mut self, _: Self::Choice) {
        self.leave_node();
        self.level = self.earlier_levels.pop().unwrap_or_default();
        if self.path.pop() {
            self.forget_positions();
        }
        for x in self.free.drain(self.level.free..) {
            self.statistics[x.variable as usize].is_free = false;
        }
    }

    fn solution(&self) -> Solution {
        let program = &self.prepared.program;
        debug_assert!(program.is_satisfied_by(&self.values()));
        let value = |x: &Int| self.value(*x);
        let objective = program.objective.as_ref().filter(|_| self.goal.needs_objective);
        let holds = |it: &Literal| it.test.holds(value(&it.subject()), it.value);
        let breaches = objective.map_or(&[][..], |_| &program.breaches).iter().enumerate();
        Solution {
            breaches: breaches.filter(|it| holds(it.1)).map(|it| it.0).collect(),
            // Asking this once makes the loop half as long.
            values: match self.adopted {
                None => program.shown.iter().map(|&x| self.path.store.min(x)).collect(),
                Some(_) => program.shown.iter().map(value).collect(),
            },
            objective: objective.map(|objective| value(&objective.value)),
        }
    }

    #[inline]
    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        if self.is_solved {
            self.count_free(tally, budget)
        } else if self.components.as_ref().is_none_or(ComponentShortcut::is_resting) {
            Shortcut::Declined
        } else {
            self.count_components(tally, budget)
        }
    }

    #[inline]
    fn witness_depth(&self) -> Option<usize> {
        self.level.witness_depth
    }

    fn wants_restart(&mut self) -> bool {
        let is_due = self.restarts.as_mut().is_some_and(Restarts::take_if_due);
        if is_due && self.plan.reorder(|x| self.statistics[x.variable as usize].weight) {
            self.forget_positions();
        }
        is_due
    }
}
