//! Choosing a meal within a budget: first where, then what. It prints the decision tree as it is
//! walked, and then the best leaf. Run it with `cargo run --example meal`.

use solver_core::{Budget, Node, Objective, Observer, Problem, Score, Search};

/// A name, a price, how much it is enjoyed, and what can be chosen after it.
struct Offer(&'static str, u32, u32, &'static [Offer]);

const PLACES: &[Offer] = &[
    Offer("home", 0, 1, &[Offer("toast", 2, 1, &[]), Offer("risotto", 9, 5, &[])]),
    Offer("cafe", 3, 2, &[Offer("soup", 7, 3, &[]), Offer("quiche", 11, 6, &[])]),
    Offer("bistro", 8, 4, &[Offer("salad", 6, 2, &[]), Offer("steak", 24, 9, &[])]),
];

struct Meal {
    money: u32,
    chosen: Vec<&'static Offer>,
}

impl Problem for Meal {
    type Choice = &'static Offer;
    type Branch = std::slice::Iter<'static, Offer>;
    type Solution = Vec<&'static str>;

    fn inspect(&mut self, _: &mut Budget) -> Node<Self::Branch> {
        let price: u32 = self.chosen.iter().map(|offer| offer.1).sum();
        match self.chosen.last().map_or(PLACES, |offer| offer.3) {
            _ if price > self.money => Node::Dead,
            [] => Node::Solved,
            offers => Node::Open(offers.iter()),
        }
    }

    fn next(&self, rest: &mut Self::Branch) -> Option<Self::Choice> {
        rest.next()
    }

    fn choose(&mut self, offer: Self::Choice) {
        self.chosen.push(offer);
    }

    fn unchoose(&mut self, _: Self::Choice) {
        self.chosen.pop();
    }

    fn solution(&self) -> Self::Solution {
        self.chosen.iter().map(|offer| offer.0).collect()
    }
}

impl Objective for Meal {
    fn score(&self) -> Score {
        self.chosen.iter().map(|offer| Score::from(offer.2)).sum()
    }
}

struct TreePrinter;

impl Observer<Meal> for TreePrinter {
    fn enter(&mut self, meal: &Meal, depth: usize) {
        match meal.chosen.last() {
            Some(Offer(name, price, ..)) => println!("{}{name} (${price})", "  ".repeat(depth)),
            None => println!("a meal for at most ${}", meal.money),
        }
    }

    fn solved(&mut self, meal: &Meal, depth: usize) {
        println!("{}best so far, with enjoyment {}", "  ".repeat(depth + 1), meal.score());
    }
}

fn main() {
    match Search::observed(Meal { money: 15, chosen: Vec::new() }, TreePrinter).best() {
        Some(meal) => println!("best: {}", meal.join(", ")),
        None => println!("nothing is affordable"),
    }
}
