//! The tree of questions as a trace, with each answer said of a variable that the user declared.

use std::sync::Arc;

use super::QuestionTree;
use crate::constraints::Prepared;
use crate::constraints::ir::{Int, Test};
use crate::constraints::propagation::Store;
use crate::engine::trace::{Choice, Tracer};
use crate::{Goal, Memory, Setup};

/// An answer, and what it leaves of a variable's domain.
pub(crate) struct Narrowing {
    pub test: Test,
    pub value: i64,
    /// The least of the values that remain: at most one more than [`Narrowing::MOST_LISTED`].
    pub remaining: Vec<i64>,
}

impl Narrowing {
    pub const MOST_LISTED: usize = 6;

    /// The store has yet to hear of the answer.
    fn new(store: &Store, x: Int, test: Test, value: i64) -> Self {
        let (min, max) = store.bounds(x);
        let candidates = match test {
            Test::AtMost => min..=max.min(value),
            Test::AtLeast => min.max(value)..=max,
            Test::Equal => value..=value,
            Test::Unequal => min..=max,
        };
        let remaining = candidates.filter(|&it| test.holds(it, value) && store.contains(x, it));
        Self { test, value, remaining: remaining.take(Self::MOST_LISTED + 1).collect() }
    }

    pub fn of_integer(&self, name: &str) -> String {
        match self.remaining[..] {
            [only] => format!("{name} = {only}"),
            _ => format!("{name} {} {}", self.test.sign(), self.value),
        }
    }

    pub fn of_boolean(&self, name: &str) -> String {
        format!("{name} = {}", self.test.holds(1, self.value))
    }
}

impl Prepared {
    /// `say` is given the position of a declared variable.
    pub fn tracer(
        self: &Arc<Self>,
        goal: Goal,
        memory: &Memory,
        say: impl Fn(usize, &Narrowing) -> String + Send + 'static,
    ) -> Tracer<QuestionTree> {
        // Several declared variables may be views of one. A shown one says the most.
        let mut subjects = vec![None; self.program.bounds.0.len()];
        for is_shown in [true, false] {
            let declared = self.program.declared.iter().enumerate();
            for (position, it) in declared.filter(|(_, it)| it.is_shown == is_shown) {
                subjects[it.x.variable as usize].get_or_insert((position, it.x));
            }
        }
        let narrator = move |tree: &QuestionTree| {
            let answer = tree.decisions()[tree.decisions().len() - 1];
            let narrowing =
                |x: Int| Narrowing::new(&tree.path.store, x, answer.test, answer.value + x.offset);
            Choice::Words(match subjects[answer.variable as usize] {
                Some((position, x)) => say(position, &narrowing(x)),
                None => narrowing(answer.subject()).of_integer("a helper variable"),
            })
        };
        let tree = QuestionTree::new(self.clone(), &Setup::alone(goal, Memory::new(0)));
        let tracer = Tracer::new(tree, goal, memory, narrator);
        if self.program.objective.is_some() { tracer.scored() } else { tracer }
    }
}
