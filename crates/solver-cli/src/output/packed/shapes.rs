//! The template for each kind of problem and format in which a solution is one line.

use std::collections::HashMap;

use solver_proto::v1::Legend;
use solver_proto::v1::legend::Column;
use solver_proto::v1::problem::Kind;

use super::template::{Blank, Spelling, Template};
use super::unpack::Key;
use crate::output::Format;
use crate::output::text::{cell, json_string, quoted, visible};
use crate::output::views::{View, multiset};

pub fn template(key: &Key, view: &dyn View, format: Format) -> Option<Template> {
    let is_json = format == Format::Json;
    match key.problem {
        Kind::Queens(_) if format == Format::Text => None,
        Kind::Queens(_) => Some(list(("queens", "columns"), Spelling::digits(), 0, format)),
        Kind::Permutations(it) => Some(items("permutations", &it.items, it.size, format)),
        Kind::Combinations(it) => Some(items("combinations", &it.items, it.max_size, format)),
        Kind::Knapsack(it) => is_json.then(|| {
            let ids = it.items.iter().map(|item| &*item.id);
            selection("knapsack", key.has_ids.then_some(ids), &["weight", "value"])
        }),
        Kind::SubsetSum(it) => is_json.then(|| {
            let ids = it.entries.iter().map(|entry| &*entry.id);
            selection("subsetSum", key.has_ids.then_some(ids), &["total", "difference"])
        }),
        Kind::ExactCover(it) => is_json.then(|| {
            let ids = it.options.iter().map(|option| &*option.id);
            selection("exactCover", key.has_ids.then_some(ids), &[])
        }),
        Kind::Model(_) if is_json => model_object(&key.legend),
        Kind::Model(_) => model_row(&key.legend, &view.row_layout(format)?, format),
        Kind::Wildcard(_) | Kind::Flatzinc(_) => None,
    }
}

fn csv_cell(text: &str) -> String {
    quoted(cell(text))
}

/// `columns` is how many CSV has.
fn list(
    (kind, field): (&str, &str),
    spelling: Spelling,
    columns: usize,
    format: Format,
) -> Template {
    let mut line = Template::default();
    match format {
        Format::Text => line.blank(Blank::List { spelling, separator: b' ', least_cells: 0 }),
        Format::Csv => line.blank(Blank::List { spelling, separator: b',', least_cells: columns }),
        Format::Json => line
            .text(&format!(r#"{{"{kind}":{{"{field}":["#))
            .blank(json_list(spelling))
            .text("]}}"),
    };
    line
}

fn json_list(spelling: Spelling) -> Blank {
    Blank::List { spelling, separator: b',', least_cells: 0 }
}

fn items(kind: &str, items: &[String], most: Option<u32>, format: Format) -> Template {
    let spell = match format {
        Format::Text => multiset::word,
        Format::Json => json_string,
        Format::Csv => csv_cell,
    };
    let spelling = Spelling::words(items.iter().map(|item| spell(item)));
    list((kind, "items"), spelling, multiset::ItemLists::new(items, most).width, format)
}

/// The JSON of indices, their ids and some totals.
fn selection<'a>(
    kind: &str,
    ids: Option<impl Iterator<Item = &'a str>>,
    totals: &[&str],
) -> Template {
    let mut line = Template::default();
    line.text(&format!(r#"{{"{kind}":{{"indices":["#)).blank(json_list(Spelling::digits()));
    line.text(r#"],"ids":["#);
    if let Some(ids) = ids {
        line.blank(json_list(Spelling::words(ids.map(json_string))));
    }
    line.text("]");
    for total in totals {
        line.text(&format!(r#","{total}":""#)).blank(Blank::Decimal).text("\"");
    }
    line.text("}}");
    line
}

/// How each of the legend's columns is written.
fn spellings(legend: &Legend, spell_label: fn(&str) -> String) -> Option<Vec<Spelling>> {
    let booleans = Spelling::words(["false", "true"].map(String::from).into_iter());
    let digits = Spelling::digits();
    let lists = legend.label_lists.iter();
    let lists = Vec::from_iter(
        lists.map(|list| Spelling::words(list.labels.iter().map(|label| spell_label(label)))),
    );
    let spelling = |column: &Column| match column.label_list {
        Some(list) => lists.get(list as usize).cloned(),
        None if column.boolean => Some(booleans.clone()),
        None => Some(digits.clone()),
    };
    legend.columns.iter().map(spelling).collect()
}

/// `layout` has the variables in the order of the output, each with its width in text.
fn model_row(legend: &Legend, layout: &[(&str, usize)], format: Format) -> Option<Template> {
    let is_text = format == Format::Text;
    let spellings = spellings(legend, if is_text { |it| visible(it).into() } else { csv_cell })?;
    let names = legend.columns.iter().map(|column| &*column.name);
    let positions: HashMap<&str, usize> = names.zip(0..).collect();
    let mut line = Template::default();
    line.numbers = Some(legend.columns.len());
    line.is_trimmed = is_text;
    for (index, &(name, width)) in layout.iter().enumerate() {
        if index > 0 {
            line.text(if is_text { "  " } else { "," });
        }
        let position = *positions.get(name)?;
        let width = if is_text { width } else { 0 };
        line.blank(Blank::Number { position, spelling: spellings[position].clone(), width });
    }
    Some(line)
}

/// Protobuf's JSON, with each map sorted by name.
fn model_object(legend: &Legend) -> Option<Template> {
    let spellings = spellings(legend, json_string)?;
    let map_of = |column: &Column| match column.label_list {
        Some(_) => "labels",
        None if column.boolean => "booleans",
        None => "integers",
    };
    let mut columns = Vec::from_iter(legend.columns.iter().enumerate());
    columns.sort_unstable_by_key(|(_, column)| &column.name);
    let mut line = Template::default();
    line.numbers = Some(columns.len());
    line.text(r#"{"model":{"#);
    for (map, quote) in [("integers", "\""), ("labels", ""), ("booleans", "")] {
        line.text(&format!(r#""{map}":{{"#));
        let entries = columns.iter().filter(|(_, column)| map_of(column) == map);
        for (index, &(position, column)) in entries.enumerate() {
            line.text(if index > 0 { "," } else { "" }).text(&json_string(&column.name));
            let spelling = spellings[position].clone();
            line.text(":").text(quote).blank(Blank::Number { position, spelling, width: 0 });
            line.text(quote);
        }
        line.text("},");
    }
    line.text(r#""objective":""}}"#);
    Some(line)
}
