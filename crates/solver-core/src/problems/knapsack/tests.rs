use super::*;
use crate::harness::{check_scored, first, for_seeds, run, solve};
use crate::{BigUint, Memory, Options, Outcome};

fn knapsack(items: &[(i64, i64)], capacity: i64, min_value: Option<i64>) -> Knapsack {
    let items: Vec<_> =
        items.iter().map(|&(weight, value)| (weight.into(), value.into())).collect();
    Knapsack::new(&items, capacity.into(), min_value.map(Decimal::from)).unwrap()
}

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn every_goal_matches_brute_force() {
    for_seeds(200, |random| {
        let range = random.i64(2..30);
        let unit = [1, 1, 6, 1 << 50][random.usize(..4)];
        let item = |_| (unit * random.i64(0..range), unit * random.i64(-range / 4..range));
        let items: Vec<(i64, i64)> = (0..10).map(item).collect();
        let items = &items[..random.usize(..=10)];
        let capacity = random.i64(0..3 * range * unit);
        let least = random.bool().then(|| random.i64(-range * unit..3 * range * unit));
        let mut expected = Vec::new();
        for mask in 0..1u32 << items.len() {
            let indices: Vec<u32> = (0..10).filter(|index| mask >> index & 1 == 1).collect();
            let weight: i64 = indices.iter().map(|&index| items[index as usize].0).sum();
            let value: i64 = indices.iter().map(|&index| items[index as usize].1).sum();
            if weight <= capacity && Some(value) >= least {
                expected.push(Packing { indices, weight: weight.into(), value: value.into() });
            }
        }
        let score = |packing: &Packing| packing.value.mantissa();
        check_scored(&knapsack(items, capacity, least), expected, score, Clone::clone, random);
    });
}

/// The optimum and how many choices reach it, by the textbook table over capacities.
fn textbook(items: &[(i64, i64)], capacity: i64) -> (i64, BigUint) {
    let mut best = vec![(0, BigUint::from(1u8)); capacity as usize + 1];
    for &(weight, value) in items {
        for room in (weight as usize..best.len()).rev() {
            let (with, ways) = best[room - weight as usize].clone();
            match (with + value).cmp(&best[room].0) {
                std::cmp::Ordering::Greater => best[room] = (with + value, ways),
                std::cmp::Ordering::Equal => best[room].1 += ways,
                std::cmp::Ordering::Less => {}
            }
        }
    }
    best.pop().unwrap()
}

#[test]
fn correlated_instances_match_the_textbook_table() {
    for_seeds(30, |random| {
        let size = random.usize(40..140);
        let kind = random.u8(..4);
        let item = |_| {
            let weight = random.i64(1..120);
            let values = [weight + 12, weight + random.i64(9..14), 3 * (weight / 3 + 1), weight];
            (weight, values[kind as usize])
        };
        let items: Vec<(i64, i64)> = (0..size).map(item).collect();
        let capacity = items.iter().map(|item| item.0).sum::<i64>() / 3;
        let (optimum, ties) = textbook(&items, capacity);
        let problem = knapsack(&items, capacity, None);
        let improvements = solve(&problem, Goal::Best).solutions;
        let optima = first(&problem, Goal::AllBest, 50).solutions;
        assert_eq!(BigUint::from(optima.len()), ties.clone().min(50u8.into()));
        for packing in optima.iter().chain(improvements.last()) {
            let chosen = || packing.indices.iter().map(|&index| items[index as usize]);
            assert!(chosen().map(|item| item.0).sum::<i64>() <= capacity);
            assert_eq!(chosen().map(|item| item.1).sum::<i64>(), optimum);
        }
        assert_eq!(solve(&knapsack(&items, capacity, Some(optimum)), Goal::Count).count, ties);
    });
}

#[test]
fn the_proven_optimum_is_the_first_tie_and_meets_no_dead_end() {
    for_seeds(20, |random| {
        let item = |_| {
            let weight = random.i64(1000..9000);
            (weight, weight + random.i64(90..110))
        };
        let items: Vec<(i64, i64)> = (0..60).map(item).collect();
        let problem = knapsack(&items, 150_000, None);
        let proof = solve(&problem, Goal::Best);
        let tie = first(&problem, Goal::AllBest, 1);
        assert_eq!(tie.solutions.last(), proof.solutions.last());
        assert!(tie.nodes <= proof.nodes + 61, "{}", tie.nodes);
    });
}

#[test]
fn identical_items_do_not_blow_up() {
    let twelve = knapsack(&[(2, 1); 12], 13, None);
    assert_eq!(solve(&twelve, Goal::AllBest).solutions.len(), 924);
    let forty = solve(&knapsack(&[(2, 1); 40], 13, None), Goal::Best);
    assert_eq!((forty.solutions.last().unwrap().value, forty.nodes), (6.into(), 0));
}

#[test]
fn a_small_limit_does_not_wait_for_a_long_count() {
    let items: Vec<_> = (0..9000).map(|index| (1 + index * 7919 % 100_003, 1)).collect();
    assert_eq!(
        first(&knapsack(&items, 9_000_000, None), Goal::Count, 10).outcome,
        Outcome::LimitReached
    );
}

#[test]
fn a_value_that_only_an_overweight_item_reaches_has_no_solution() {
    assert!(solve(&knapsack(&[(6, 9), (1, 1)], 5, Some(4)), Goal::Best).solutions.is_empty());
}

#[test]
fn a_short_memory_only_slows_the_proof() {
    let items: Vec<_> =
        (0..24).map(|index| (1000 + index * index * 7, 1100 + index * index * 7)).collect();
    let options = Options { memory: Memory::new(4000), ..Options::new(Goal::Best) };
    let found = run(&knapsack(&items, 25_013, None), options);
    assert_eq!(found.solutions.last().unwrap().value, textbook(&items, 25_013).0.into());
    assert!(found.nodes > 0);
}

#[test]
fn only_solutions_better_than_a_rival_are_sent() {
    let problem = knapsack(&[(3, 4), (4, 5), (5, 7)], 8, None);
    let beat =
        |rival| run(&problem, Options { better_than: Some(rival), ..Options::new(Goal::Best) });
    assert_eq!(beat(10).solutions.len(), 1);
    for rival in [11, Score::MAX] {
        assert_eq!((beat(rival).solutions.len(), beat(rival).outcome), (0, Outcome::Complete));
    }
}

#[test]
fn decimals_are_exact_and_keep_their_places() {
    let items =
        [("0.1", "1.50"), ("0.2", "2"), ("0.29", "3.4")].map(|(w, v)| (decimal(w), decimal(v)));
    let problem = |capacity| Knapsack::new(&items, decimal(capacity), None).unwrap();
    let best = solve(&problem("0.300"), Goal::Best).solutions.pop().unwrap();
    assert_eq!(best.indices, [0, 1]);
    assert_eq!((best.weight.to_string(), best.value.to_string()), ("0.300".into(), "3.50".into()));
    assert_eq!(problem("0.3").fingerprint(), problem("0.300").fingerprint());
}

#[test]
fn what_could_overflow_or_makes_no_sense_is_refused_by_name() {
    let field = |items: &[(&str, &str)], capacity| {
        let items: Vec<_> = items.iter().map(|(w, v)| (decimal(w), decimal(v))).collect();
        Knapsack::new(&items, decimal(capacity), None).err().map(|error| error.field)
    };
    let huge = "2000000000000000000";
    let most = "79228162514264337593543950335";
    assert_eq!(field(&[("1", huge), ("1", huge)], "1").unwrap(), "items[1].value");
    assert_eq!(field(&[("0.0000000000001", "1"), (most, "1")], "1").unwrap(), "items[1].weight");
    assert_eq!(field(&[("-1", "1")], "1").unwrap(), "items[0].weight");
    assert_eq!(field(&[], "-1").unwrap(), "capacity");
    assert_eq!(field(&[("0.5", huge)], most), None);
}
