//! Choosing the propagators for each constraint of a program.

use super::exclusions::{Exclusion, Incompatibility, Incompatible};
use super::propagators::*;
use crate::constraints::ir::{self, Bounds, Constraint, Effort, Global, Int, LONG_SUM, Literal};
use crate::constraints::ir::{Relation, Term, Test};

/// Beyond this many entries, disequalities get propagators instead of lists of exclusions.
const MAX_EXCLUSIONS: usize = 1 << 22;

pub(super) struct Poster<'a> {
    pub bounds: &'a Bounds,
    /// Those of the constraint that was posted last.
    pub propagators: Vec<Box<dyn Propagator>>,
    pub cells: Vec<u64>,
    /// What needs no propagator.
    pub incompatibilities: Vec<Incompatibility>,
    exclusions: usize,
    /// Memory that has been taken besides the propagators' lists of variables, and not yet charged.
    pub uncharged_bytes: usize,
}

impl<'a> Poster<'a> {
    pub fn new(bounds: &'a Bounds) -> Self {
        Self {
            bounds,
            propagators: Vec::new(),
            cells: Vec::new(),
            incompatibilities: Vec::new(),
            exclusions: 0,
            uncharged_bytes: 0,
        }
    }

    /// Cells that the trail restores, for what a propagator remembers. Returns the first.
    pub fn cells(&mut self, words: impl IntoIterator<Item = u64>) -> usize {
        let first = self.cells.len();
        self.cells.extend(words);
        first
    }

    pub fn post(&mut self, constraint: &Constraint) {
        match *constraint {
            Constraint::Clause(ref literals) => match self.as_incompatibility(literals) {
                Some(pair) => {
                    self.uncharged_bytes += 4 * size_of::<Incompatibility>();
                    self.incompatibilities.push(pair);
                }
                None => self.clause(literals.clone()),
            },
            Constraint::Linear { when, ref linear } => self.linear(when, linear),
            Constraint::Member { when, x, ref set } => {
                self.add_if(when, Member::new(x, set.clone(), self.bounds));
            }
            Constraint::Arithmetic { operation, x, y, result } => {
                self.add(Arithmetic { operation, x, y, result });
            }
            Constraint::Extremum { extreme, ref xs, result } => {
                self.add(Extremum::new(extreme, xs.to_vec(), result));
            }
            Constraint::Element { index, ref xs, result } => {
                self.uncharged_bytes += size_of_val(&xs[..]) / 2;
                match xs.iter().map(|x| x.as_constant()).collect() {
                    Some(values) => self.add(Lookup { index, values, result }),
                    None => self.add(Element { index, xs: xs.to_vec(), result }),
                }
            }
            Constraint::Global(ref global) => self.global(global, Role::Enforced),
            Constraint::Reified { holds, ref global } => {
                let first_part = self.propagators.len();
                self.global(global, Role::Reified);
                let parts = self.propagators.split_off(first_part);
                let reified = Reified::new(holds, parts, self);
                self.add(reified);
            }
        }
    }

    pub fn add(&mut self, propagator: impl Propagator) {
        self.propagators.push(Box::new(propagator));
    }

    fn add_if(&mut self, when: Literal, then: impl Propagator) {
        if when.as_constant() == Some(true) {
            self.add(then)
        } else {
            self.add(Implied { when, then })
        }
    }

    fn clause(&mut self, literals: Box<[Literal]>) {
        if literals.len() > LongClause::SHORTEST {
            let clause = LongClause::new(literals, self);
            self.add(clause);
        } else {
            self.add(Clause(literals));
        }
    }

    /// The one assignment that a clause forbids, if it is about two variables with two values each.
    fn as_incompatibility(&self, literals: &[Literal]) -> Option<Incompatibility> {
        let falsifying = |literal: Literal| {
            let (min, max) = self.bounds.of(literal.subject());
            let [at_min, at_max] = [min, max].map(|value| literal.test.holds(value, literal.value));
            (max == min + 1 && at_min != at_max).then_some(u8::from(at_min))
        };
        let &[first, second] = literals else { return None };
        let values = Incompatible::Pair([falsifying(first)?, falsifying(second)?]);
        let variables = [first.variable, second.variable];
        (first.variable != second.variable).then_some(Incompatibility { variables, values })
    }

    fn fail(&mut self) {
        self.clause([].into());
    }

    pub fn linear(&mut self, when: Literal, linear: &ir::Linear) {
        let ir::Linear { ref terms, relation, bound } = *linear;
        if !linear.is_narrow(self.bounds) {
            return self.add_if(when, WideLinear { terms: terms.to_vec(), relation, bound });
        }
        let bound = bound as i64;
        if terms.len() > LONG_SUM {
            return LongSum::post(when, Linear { terms: terms.to_vec(), relation, bound }, self);
        }
        if when.as_constant() == Some(true) {
            if let (&[a, b], Relation::Unequal) = (&terms[..], relation)
                && a.coefficient == -b.coefficient
                && self.try_to_exclude(&[a.subject(), b.subject().plus(bound * a.coefficient)])
            {
                return;
            }
            if relation == Relation::Equal
                && let Some(addition) = self.as_addition(terms, bound)
            {
                return self.add(addition);
            }
        }
        // The commonest lengths get loops that the compiler unrolls.
        match terms[..] {
            [a, b] => self.add_if(when, Linear { terms: [a, b], relation, bound }),
            [a, b, c] => self.add_if(when, Linear { terms: [a, b, c], relation, bound }),
            [a, b, c, d] => self.add_if(when, Linear { terms: [a, b, c, d], relation, bound }),
            _ => self.add_if(when, Linear { terms: terms.to_vec(), relation, bound }),
        }
    }

    /// The equation as `x + y == total`, if it has that form and small domains.
    fn as_addition(&self, terms: &[Term], bound: i64) -> Option<Addition> {
        let is_simple =
            |term: &Term| term.coefficient.abs() == 1 && self.bounds.fits_a_word(term.subject());
        let sign: i64 = terms.iter().map(|term| term.coefficient.signum()).sum();
        if terms.len() != 3 || sign.abs() != 1 || !terms.iter().all(is_simple) {
            return None;
        }
        let (addends, total): (Vec<&Term>, _) =
            terms.iter().partition(|term| term.coefficient == sign);
        Some(Addition {
            x: addends[0].subject(),
            y: addends[1].subject(),
            total: total[0].subject().plus(sign * bound),
        })
    }

    /// Makes the variables differ by lists of exclusions, unless those would be too large.
    fn try_to_exclude(&mut self, xs: &[Int]) -> bool {
        let span = |&x: &Int| (self.bounds.of(x).1 - self.bounds.of(x).0) as usize;
        let widest = xs.iter().map(span).max().unwrap_or(0);
        let entries = xs.len().saturating_pow(2).saturating_mul(widest + 4);
        if widest >= 64 || entries > MAX_EXCLUSIONS - self.exclusions {
            return false;
        }
        self.exclusions += entries;
        self.uncharged_bytes += entries * size_of::<Exclusion>();
        for (position, &x) in xs.iter().enumerate() {
            for &y in &xs[..position] {
                match (x.as_constant(), y.as_constant()) {
                    _ if x == y => self.fail(),
                    _ if x.variable == y.variable => {}
                    (Some(value), _) => self.clause([y.is(Test::Unequal, value)].into()),
                    (_, Some(value)) => self.clause([x.is(Test::Unequal, value)].into()),
                    _ => self.incompatibilities.push(Incompatibility::unequal(x, y)),
                }
            }
        }
        true
    }

    fn global(&mut self, global: &Global, role: Role) {
        match global.clone() {
            Global::AllDifferent(xs, effort) => self.all_different(xs, effort, role),
            Global::Table(xs, cells) => {
                let is_small = xs.iter().all(|&x| self.bounds.fits_a_word(x));
                if is_small && cells.len() <= SmallTable::MAX_ROWS * xs.len() {
                    let table = SmallTable::new(&xs, &cells, self);
                    self.add(table);
                } else {
                    let table = CompactTable::new(xs, &cells, self);
                    self.add(table);
                }
            }
            Global::Circuit(xs) => {
                self.all_different(xs.clone(), Effort::High, role);
                self.add(Circuit(xs));
            }
            Global::NoOverlap(tasks) if tasks.len() <= Disjunctive::MAX_TASKS => {
                self.add(Disjunctive(tasks))
            }
            Global::NoOverlap(tasks) => self.add(Cumulative { tasks, capacity: Int::constant(1) }),
            Global::Cumulative(tasks, capacity) => self.add(Cumulative { tasks, capacity }),
            Global::Regular(xs, automaton) => self.add(Regular { xs, automaton }),
            Global::Inverse(xs, ys) => self.add(Inverse(xs, ys)),
            Global::Cardinality(xs, counts) => self.add(Cardinality::new(xs, counts)),
        }
    }

    fn all_different(&mut self, xs: Vec<Int>, effort: Effort, role: Role) {
        let (min, max) = self.bounds.hull(&xs);
        let spare_values = (max - min + 1) - xs.len() as i64;
        if spare_values < 0 {
            return self.fail();
        }
        if role == Role::Reified || !self.try_to_exclude(&xs) {
            let pairwise = AllDifferent::new(xs.clone(), self);
            self.add(pairwise);
        }
        // A long permutation gains more from its propagator than that costs, even if nobody asked.
        let is_permutation = spare_values == 0 && max - min < 64;
        if xs.len() > 2 && is_permutation && (effort == Effort::High || xs.len() >= 8) {
            self.add(Permutation { xs, origin: min });
        } else if xs.len() > 2 && effort == Effort::High {
            self.add(HallIntervals(xs));
        }
    }
}

/// Exclusions always apply, so a constraint that may turn out false cannot use them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Enforced,
    Reified,
}
