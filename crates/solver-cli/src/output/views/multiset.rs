//! Permutations and combinations, one to a line.

use std::io::{self, Write};

use super::{Answer, View, numbered};
use crate::output::text::{cell, visible};

pub struct ItemLists {
    /// The most items in a solution.
    pub width: usize,
}

impl ItemLists {
    pub fn new(items: &[String], most: Option<u32>) -> Self {
        Self { width: most.map_or(items.len(), |most| items.len().min(most as usize)) }
    }
}

fn items(solution: &Answer) -> &[String] {
    match solution {
        Answer::Permutations(order) => &order.items,
        Answer::Combinations(subset) => &subset.items,
        _ => &[],
    }
}

/// An item as text output has it. Quotes keep one with spaces from looking like several.
pub fn word(item: &str) -> String {
    match item.is_empty() || item.contains(char::is_whitespace) {
        true => format!("{item:?}"),
        false => visible(item).into(),
    }
}

impl View for ItemLists {
    fn write_text(&self, solution: &Answer, _: u64, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", Vec::from_iter(items(solution).iter().map(|it| word(it))).join(" "))
    }

    fn header(&self, _: &Answer) -> Vec<String> {
        numbered("item", 1..=self.width).collect()
    }

    fn rows(&self, solution: &Answer, _: u64) -> Vec<Vec<String>> {
        let mut row: Vec<String> = items(solution).iter().map(|item| cell(item)).collect();
        row.resize(self.width, String::new());
        vec![row]
    }
}
