use std::io::{self, Write};

use anyhow::Result;
use solver_proto::v1::knapsack_problem::Item;
use solver_proto::v1::{Goal, KnapsackProblem};

use super::{Answer, Kind, View, label, separate, strings};
use crate::input::Input;
use crate::output::note;
use crate::output::text::{cell, write_table};
use crate::table::{Role, Table, TableArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TableArgs,
    /// The most that the chosen rows may weigh
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    capacity: String,
    /// The least that they must be worth
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    min_value: Option<String>,
    /// The column of weights or costs
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// The column of values. Without one, the heaviest load that fits is best
    #[arg(long, value_name = "NAME")]
    value_column: Option<String>,
}

const WEIGHTS: &[&[&str]] = &[
    &["weight", "weights", "wt", "gewicht", "poids", "peso"],
    &["cost", "costs", "size", "mass", "kg", "volume", "hours", "effort", "duration", "budget"],
    &["price", "amount"],
];
const VALUES: &[&[&str]] = &[
    &["value", "values", "val", "wert", "valeur", "valor"],
    &["profit", "benefit", "worth", "score", "points", "utility", "npv", "return", "revenue"],
    &["price"],
];

impl Args {
    pub fn input(self) -> Result<Input> {
        let weight = Role { name: "weight", usual: WEIGHTS, given: self.weight_column.as_deref() };
        let value = Role { name: "value", usual: VALUES, given: self.value_column.as_deref() };
        let mut table = Table::read(&self.table, &weight, &[&value])?;
        let value_column = table.find(&value)?;
        let values = value_column.map(|column| table.numbers(column)).transpose()?;
        if values.is_none() && table.has_unused_numbers() {
            note(
                "note: no value column was found, so the heaviest load is best; --value-column names one",
            );
        }
        let (ids, weights) = (table.ids(&self.table)?, table.main_numbers());
        let value_of =
            |row: usize| values.as_ref().map_or(String::new(), |it| it.values[row].to_string());
        let item = |(row, id): (usize, _)| Item {
            id,
            weight: weights.values[row].to_string(),
            value: value_of(row),
        };
        let min_value = self
            .min_value
            .map(|text| values.as_ref().unwrap_or(weights).read_flag("--min-value", &text));
        let problem = KnapsackProblem {
            items: ids.into_iter().enumerate().map(item).collect(),
            capacity: weights.read_flag("--capacity", &self.capacity)?,
            min_value: min_value.transpose()?.unwrap_or_default(),
        };
        Ok(Input { origin: Some(table.origin("items")), ..Kind::Knapsack(problem).into() })
    }
}

pub struct Packings<'a>(pub &'a KnapsackProblem);

impl Packings<'_> {
    /// The index, id, weight and value of each chosen item.
    fn chosen<'a>(&'a self, solution: &'a Answer) -> impl Iterator<Item = (u32, [&'a str; 3])> {
        let indices =
            if let Answer::Knapsack(packing) = solution { &packing.indices[..] } else { &[] };
        indices.iter().filter_map(|&index| {
            let Item { id, weight, value } = self.0.items.get(index as usize)?;
            Some((
                index,
                [id, weight, if value.is_empty() { weight } else { value }].map(String::as_str),
            ))
        })
    }
}

impl View for Packings<'_> {
    fn write_text(&self, solution: &Answer, number: u64, out: &mut dyn Write) -> io::Result<()> {
        let Answer::Knapsack(packing) = solution else { return Ok(()) };
        let mut rows = vec![strings(["item", "weight", "value"])];
        let row = |(index, [id, weight, value]): (_, [&str; 3])| {
            strings([&label(id, index), weight, value])
        };
        rows.extend(self.chosen(solution).map(row));
        rows.push(strings(["total", &packing.weight, &packing.value]));
        separate(number, out)?;
        write_table(&rows, out)
    }

    fn header(&self, _: &Answer) -> Vec<String> {
        strings(["solution", "index", "id", "weight", "value"])
    }

    fn rows(&self, solution: &Answer, number: u64) -> Vec<Vec<String>> {
        let number = number.to_string();
        let row = |(index, [id, weight, value]): (u32, [&str; 3])| {
            strings([&number, &index.to_string(), &cell(id), weight, value])
        };
        let rows: Vec<_> = self.chosen(solution).map(row).collect();
        // Choosing nothing is a solution too, and must not vanish.
        if rows.is_empty() { vec![strings([&number, "", "", "0", "0"])] } else { rows }
    }

    fn default_goal(&self) -> Goal {
        Goal::Best
    }
}
