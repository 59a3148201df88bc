//! The engine as a library, beside hand-written code and other crates.

use std::cell::Cell;
use std::hint::black_box;

use solver_core::problems::knapsack::Knapsack;
use solver_core::problems::wildcard::{Pattern, Syntax};
use solver_core::{Budget, Decimal, Goal, Job, Node, Options, Pool, Problem, Search};

use crate::race;

/// Bitmask queens as a user would write them for the engine.
struct Queens {
    all: u32,
    row: usize,
    /// For each row, the columns and the two diagonals that the queens above it attack.
    attacks: [[u32; 3]; 32],
}

impl Problem for Queens {
    type Choice = u32;
    type Branch = u32;
    type Solution = ();

    fn inspect(&mut self, _: &mut Budget) -> Node<u32> {
        let [columns, left, right] = self.attacks[self.row];
        if columns == self.all {
            Node::Solved
        } else {
            Node::Open(self.all & !(columns | left | right))
        }
    }

    fn next(&self, open: &mut u32) -> Option<u32> {
        let bit = *open & open.wrapping_neg();
        *open ^= bit;
        (bit != 0).then_some(bit)
    }

    fn choose(&mut self, bit: u32) {
        let [columns, left, right] = self.attacks[self.row];
        self.row += 1;
        self.attacks[self.row] = [columns | bit, (left | bit) << 1, (right | bit) >> 1];
    }

    fn unchoose(&mut self, _: u32) {
        self.row -= 1;
    }

    fn solution(&self) {}
}

fn recursion(all: u32, columns: u32, left: u32, right: u32) -> u64 {
    if columns == all {
        return 1;
    }
    let (mut open, mut count) = (all & !(columns | left | right), 0);
    while open != 0 {
        let bit = open & open.wrapping_neg();
        open ^= bit;
        count += recursion(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    count
}

/// Seconds for the engine's loop and for a recursion, over the whole tree of 14 queens.
pub fn search_loop() -> Vec<f64> {
    let all = black_box((1 << 14) - 1);
    let search = || Search::new(Queens { all, row: 0, attacks: [[0; 3]; 32] });
    race(5, &[&|| search().count_solutions().try_into().unwrap(), &|| recursion(all, 0, 0, 0)])
}

/// Seconds for Clew, wildmatch and globset to filter a million file names.
pub fn wildcard() -> Vec<f64> {
    const PATTERN: &str = "*report*2024*.txt";
    let mut random = fastrand::Rng::with_seed(1);
    let mut pick = |words: &[&'static str]| words[random.usize(..words.len())];
    let words = ["annual", "report", "draft", "sales", "notes", "export", "final", "budget"];
    let (years, types) = (["2022", "2023", "2024", "2025"], ["txt", "pdf", "csv", "docx"]);
    let name = |number| {
        let (first, second) = (pick(&words), pick(&words));
        format!("{first}_{second}-{}-{number}.{}", pick(&years), pick(&types))
    };
    let names: Vec<String> = (0..1_000_000).map(name).collect();
    fn count(names: &[String], matches: impl Fn(&str) -> bool) -> u64 {
        names.iter().filter(|name| matches(name)).count() as u64
    }
    let clew = Pattern::new(PATTERN, Syntax::default()).unwrap();
    let wildmatch = wildmatch::WildMatch::new(PATTERN);
    let globset = globset::Glob::new(PATTERN).unwrap().compile_matcher();
    race(
        5,
        &[
            &|| count(&names, |name| clew.matches(name)),
            &|| count(&names, |name| wildmatch.matches(name)),
            &|| count(&names, |name| globset.is_match(name)),
        ],
    )
}

/// Seconds to check a `name,weight,value` file's items, stream the improvements and prove the
/// optimum, and that optimum.
pub fn knapsack(file: &str, capacity: &str) -> Vec<f64> {
    let item = |line: &str| -> (Decimal, Decimal) {
        let cells: Vec<&str> = line.split(',').collect();
        (cells[1].parse().unwrap(), cells[2].parse().unwrap())
    };
    let items: Vec<_> = std::fs::read_to_string(file).unwrap().lines().skip(1).map(item).collect();
    let (pool, optimum) = (Pool::new(1), Cell::new(0));
    let solve = || {
        let knapsack = Knapsack::new(&items, capacity.parse().unwrap(), None).unwrap();
        let last = pool.start(Job::new(&knapsack, Options::new(Goal::Best)).unwrap()).last();
        optimum.set(last.unwrap().unwrap().progress.unwrap().best.unwrap() as u64);
        optimum.get()
    };
    vec![race(5, &[&solve])[0], optimum.get() as f64]
}

/// Seconds for dlx-rs to count the covers of a file in Knuth's format, and that count.
pub fn dancing_links(file: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(file).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('|') && !line.trim().is_empty());
    let header = lines.next().unwrap();
    let items: Vec<&str> = header.split_whitespace().filter(|&item| item != "|").collect();
    let primary = header.split('|').next().unwrap().split_whitespace().count();
    let mut solver = dlx_rs::Solver::new_optional(primary, items.len() - primary);
    for (option, line) in lines.enumerate() {
        let number = |item| 1 + items.iter().position(|&other| other == item).unwrap();
        solver.add_option(option, &Vec::from_iter(line.split_whitespace().map(number)));
    }
    let started = std::time::Instant::now();
    let count = solver.count();
    vec![started.elapsed().as_secs_f64(), count as f64]
}
