//! Short equations that follow from a program's own, found by Gauss-Jordan elimination.
//!
//! Propagation looks at one equation at a time. Where equations interlock, as the lines of a magic
//! square do, a combination of them can fix a variable long before any one of them does.

use std::collections::{BTreeMap, BTreeSet};

use crate::Meter;
use crate::constraints::ir::{Constraint, Linear, Program, Relation, Term};
use crate::problems::common_divisor;

/// A larger system would take too long to eliminate, and its propagators too long to run.
const MOST_EQUATIONS: usize = 48;
const MOST_TERMS: usize = 8;
/// Each elimination takes the variables in another order, and meets other equations on its way.
const ELIMINATIONS: usize = 8;

/// A coefficient for each of the system's variables, and then the bound.
type Row = Vec<i64>;

/// At most as many as it combines, none of them longer or with a greater coefficient than those.
pub(super) async fn equations(program: &Program, meter: &Meter) -> Vec<Linear> {
    let system = interlocking_equations(program);
    let terms = || system.iter().flat_map(|linear| linear.terms.iter());
    let variables = Vec::from_iter(BTreeSet::from_iter(terms().map(|term| term.variable)));
    let longest = system.iter().map(|linear| linear.terms.len()).max().unwrap_or(0);
    let greatest = terms().map(|term| term.coefficient.abs()).max().unwrap_or(0);
    let given = Vec::from_iter(system.iter().map(|linear| to_row(linear, &variables)));

    let mut seen = BTreeSet::from_iter(given.iter().cloned());
    let mut implied = Vec::new();
    let mut columns = Vec::from_iter(0..variables.len());
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..ELIMINATIONS {
        random.shuffle(&mut columns);
        for row in eliminate(given.clone(), &columns).unwrap_or_default() {
            let linear = to_linear(&row, &variables);
            let is_simple = (1..=longest).contains(&linear.terms.len())
                && linear.terms.iter().all(|term| term.coefficient.abs() <= greatest);
            if is_simple && linear.is_narrow(&program.bounds) && seen.insert(row) {
                implied.push(linear);
            }
        }
        meter.spend(given.len() * given.len() * columns.len()).await;
    }
    implied.truncate(given.len());
    implied
}

/// The short equations that always hold, without those that have a variable of their own. Nothing
/// can cancel that, so such an equation only defines it.
fn interlocking_equations(program: &Program) -> Vec<&Linear> {
    let always = program.constraints.iter().filter_map(|constraint| match constraint {
        Constraint::Linear { when, linear } if when.as_constant() == Some(true) => Some(linear),
        _ => None,
    });
    // Between wide domains, more equations could mean more bounds that creep.
    let is_small = |term: &Term| {
        i16::try_from(term.coefficient).is_ok() && program.bounds.fits_a_word(term.subject())
    };
    let is_suitable = |linear: &&Linear| {
        linear.relation == Relation::Equal
            && (1..=MOST_TERMS).contains(&linear.terms.len())
            && linear.is_narrow(&program.bounds)
            && linear.terms.iter().all(is_small)
    };
    let mut system = Vec::from_iter(always.filter(is_suitable).take(MOST_EQUATIONS + 1));
    if system.len() > MOST_EQUATIONS {
        return Vec::new();
    }
    loop {
        let mut mentions = BTreeMap::new();
        for term in system.iter().flat_map(|linear| linear.terms.iter()) {
            *mentions.entry(term.variable).or_insert(0) += 1;
        }
        let before = system.len();
        system.retain(|linear| linear.terms.iter().all(|term| mentions[&term.variable] > 1));
        if system.len() == before {
            return system;
        }
    }
}

/// Each pivot row as it was when chosen, and then all the rows as they end. `None` on an overflow.
fn eliminate(mut rows: Vec<Row>, columns: &[usize]) -> Option<Vec<Row>> {
    let mut pivots = Vec::new();
    for &column in columns {
        let rank = pivots.len();
        let length = |&index: &usize| rows[index].iter().filter(|&&it| it != 0).count();
        let candidates = (rank..rows.len()).filter(|&index| rows[index][column] != 0);
        let Some(shortest) = candidates.min_by_key(length) else { continue };
        rows.swap(rank, shortest);
        let pivot = rows[rank].clone();
        for (index, row) in rows.iter_mut().enumerate() {
            let factor = row[column];
            if index != rank && factor != 0 {
                let combine = |(own, other): (&i64, &i64)| {
                    let difference =
                        own.checked_mul(pivot[column])?.checked_sub(other.checked_mul(factor)?);
                    difference.filter(|&it| it != i64::MIN)
                };
                *row = in_lowest_terms(row.iter().zip(&pivot).map(combine).collect::<Option<_>>()?);
            }
        }
        pivots.push(pivot);
    }
    pivots.append(&mut rows);
    Some(pivots)
}

/// With its first number positive, so that an equation has just one form.
fn in_lowest_terms(mut row: Row) -> Row {
    let divisor = row.iter().fold(0, |divisor, number| common_divisor(number.abs(), divisor));
    if let Some(sign) = row.iter().map(|number| number.signum()).find(|&sign| sign != 0) {
        row.iter_mut().for_each(|number| *number /= sign * divisor);
    }
    row
}

fn to_row(linear: &Linear, variables: &[u32]) -> Row {
    let mut row = vec![0; variables.len()];
    for term in linear.terms.iter() {
        row[variables.partition_point(|&it| it < term.variable)] += term.coefficient;
    }
    row.push(linear.bound as i64);
    in_lowest_terms(row)
}

fn to_linear(row: &Row, variables: &[u32]) -> Linear {
    let terms =
        variables.iter().zip(row).map(|(&variable, &coefficient)| Term { variable, coefficient });
    Linear {
        terms: terms.filter(|term| term.coefficient != 0).collect(),
        relation: Relation::Equal,
        bound: row[variables.len()].into(),
    }
}

#[cfg(test)]
mod tests {
    use crate::Goal;
    use crate::harness::{for_seeds, solve};
    use crate::problems::model::{Definition, Domain, Model, Rule};

    fn model(cells: usize, most: i64, rules: impl IntoIterator<Item = String>) -> Model {
        Model::new(Definition {
            variables: (0..cells)
                .map(|cell| (format!("x{cell}"), Domain::Range(1, most)))
                .collect(),
            rules: rules.into_iter().map(Rule::new).collect(),
            ..Definition::default()
        })
        .unwrap()
    }

    /// Listing does not use the implied equations.
    #[test]
    fn interlocking_sums_count_as_they_list() {
        for_seeds(60, |random| {
            let planted = Vec::from_iter((0..9).map(|_| random.i64(1..6)));
            let equation = |_| {
                let cells = random.choose_multiple(0..9, 4);
                let terms = Vec::from_iter(cells.into_iter().map(|cell| (random.i64(-2..3), cell)));
                let total: i64 = terms.iter().map(|&(factor, cell)| factor * planted[cell]).sum();
                let terms = terms.iter().map(|(factor, cell)| format!("{factor} * x{cell}"));
                format!("{} == {total}", Vec::from_iter(terms).join(" + "))
            };
            let model = model(9, 5, Vec::from_iter((0..6).map(equation)));
            let listed = solve(&model, Goal::All).solutions.len();
            assert_eq!(solve(&model, Goal::Count).count, listed.into());
        });
    }

    #[test]
    fn they_spare_a_magic_square_most_of_its_nodes() {
        let line = |first: usize, step: usize| {
            let cells = Vec::from_iter((0..4).map(|cell| format!("x{}", first + cell * step)));
            format!("{} == 34", cells.join(" + "))
        };
        let lines = (0..4).flat_map(|index| [line(4 * index, 1), line(index, 4)]);
        let cells = Vec::from_iter((0..16).map(|cell| format!("x{cell}"))).join(", ");
        let others =
            [line(0, 5), line(3, 3), format!("all_different([{cells}])"), "x0 == 1".into()];
        let square = model(16, 16, lines.chain(others));
        let [listed, counted] = [Goal::All, Goal::Count].map(|goal| solve(&square, goal));
        assert_eq!((listed.solutions.len(), counted.count), (416, 416u32.into()));
        assert!(3 * counted.nodes < 2 * listed.nodes, "{} {}", counted.nodes, listed.nodes);
    }
}
