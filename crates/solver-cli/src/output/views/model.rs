//! A model's assignments, as the rows of a table. In text, arrays and wide ones go down the page.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io::{self, Write};

use solver_proto::v1::{ModelProblem, ModelSolution};
use solver_server::{Domain, Outline};
use unicode_width::UnicodeWidthStr;

use super::model_page::Page;
use super::{Answer, View};
use crate::output::ending::NO_SOLUTION_HINT;
use crate::output::text::{cell, visible};
use crate::output::{Ending, Exit, Format};

/// The widest row that text output keeps as one.
const WIDEST_ROW: usize = 120;

/// One column for each shown variable, in declared order.
pub struct Assignments<'a> {
    model: &'a ModelProblem,
    /// Made from the first solution, which tells what a source shows.
    layout: OnceCell<Layout>,
}

struct Layout {
    columns: Vec<Column>,
    /// How text looks, unless it is a row.
    page: Option<Page>,
    /// Whether solutions may name broken rules.
    has_penalties: bool,
}

struct Column {
    name: String,
    /// Enough for the name, and for the variable's longest value.
    width: usize,
}

impl Column {
    fn new(name: &str, longest_value: usize) -> Self {
        Self { name: name.into(), width: visible(name).width().max(longest_value) }
    }
}

fn longest_value(domain: &Domain) -> usize {
    let digits = |number: &i64| number.to_string().len();
    match domain {
        Domain::Range(min, max) => digits(min).max(digits(max)),
        Domain::Integers(values) => {
            values.first().into_iter().chain(values.last()).map(digits).max().unwrap_or(0)
        }
        Domain::Labels(labels) => labels.iter().map(|it| visible(it).width()).max().unwrap_or(0),
        _ => "false".len(),
    }
}

impl Layout {
    fn new(model: &ModelProblem, solution: &ModelSolution) -> Self {
        let ModelSolution { integers, labels, booleans, objective, .. } = solution;
        let mut shown: BTreeSet<&String> =
            integers.keys().chain(labels.keys()).chain(booleans.keys()).collect();
        let in_source = solver_server::source_outline(model).variables;
        let outline: Outline = solver_server::outline(model);
        let known = Vec::from_iter(
            in_source.iter().chain(&outline.variables).filter(|it| shown.remove(&it.0)),
        );
        let mut columns = Vec::new();
        for alike in known.chunk_by(|a, b| std::ptr::eq(a.1.resolved(), b.1.resolved())) {
            let longest = longest_value(alike[0].1.resolved());
            columns.extend(alike.iter().map(|variable| Column::new(&variable.0, longest)));
        }
        // A later release's server may read a source that this release cannot.
        columns.extend(
            shown.into_iter().map(|name| Column::new(name, longest_value(&Domain::Boolean))),
        );

        let has_penalties =
            !objective.is_empty() && model.rules.iter().any(|it| !it.penalty.trim().is_empty());
        let is_wide = columns.len() > 1
            && columns.iter().map(|column| column.width + 2).sum::<usize>() > WIDEST_ROW;
        let page = Page::new(&Vec::from_iter(columns.iter().map(|it| &*it.name)), &outline);
        let page = (page.has_grid || is_wide || has_penalties).then_some(page);
        Self { columns, page, has_penalties }
    }

    /// The header's cells. `escape` makes a name safe for where it is going.
    fn names(&self, first: &ModelSolution, escape: fn(&str) -> String) -> Vec<String> {
        let names = self.columns.iter().map(|column| escape(&column.name));
        let objective = (!first.objective.is_empty()).then(|| "objective".into());
        names.chain(objective).chain(self.has_penalties.then(|| "broken_rules".into())).collect()
    }

    /// A solution's cells. `escape` makes a label safe for where it is going.
    fn cells(&self, solution: &ModelSolution, escape: fn(&str) -> String) -> Vec<String> {
        let ModelSolution { integers, labels, booleans, objective, broken_rules } = solution;
        let values = self.columns.iter().map(|Column { name, .. }| {
            let number = integers.get(name).map(i64::to_string);
            let other = || {
                labels.get(name).map(|it| escape(it)).or(booleans.get(name).map(bool::to_string))
            };
            number.or_else(other).unwrap_or_default()
        });
        let broken_rules = self.has_penalties.then(|| escape(&broken_rules.join("; ")));
        values
            .chain((!objective.is_empty()).then(|| objective.clone()))
            .chain(broken_rules)
            .collect()
    }

    fn write_row(&self, cells: &[String], out: &mut dyn Write) -> io::Result<()> {
        let mut line = String::new();
        let objective_width = 0;
        let widths = self.columns.iter().map(|column| column.width).chain([objective_width]);
        for (cell, width) in cells.iter().zip(widths) {
            line.push_str(cell);
            line.extend(std::iter::repeat_n(' ', width.saturating_sub(cell.width()) + 2));
        }
        writeln!(out, "{}", line.trim_end())
    }
}

impl<'a> Assignments<'a> {
    pub fn new(model: &'a ModelProblem) -> Self {
        Self { model, layout: OnceCell::new() }
    }

    fn layout<'s>(&self, solution: &'s Answer) -> Option<(&Layout, &'s ModelSolution)> {
        let Answer::Model(solution) = solution else { return None };
        Some((self.layout.get_or_init(|| Layout::new(self.model, solution)), solution))
    }
}

impl View for Assignments<'_> {
    fn write_text(&self, solution: &Answer, number: u64, out: &mut dyn Write) -> io::Result<()> {
        let Some((layout, solution)) = self.layout(solution) else { return Ok(()) };
        let escape = |text: &str| visible(text).into_owned();
        let cells = layout.cells(solution, escape);
        let Some(page) = &layout.page else {
            if number == 1 {
                layout.write_row(&layout.names(solution, escape), out)?;
            }
            return layout.write_row(&cells, out);
        };
        if number > 1 {
            writeln!(out, "\n-- solution {number}")?;
        }
        let objective =
            (!solution.objective.is_empty()).then_some(("objective", &*solution.objective));
        let broken = solution.broken_rules.iter().map(|rule| ("broken", &**rule));
        page.write(&cells, &Vec::from_iter(objective.into_iter().chain(broken)), out)
    }

    fn header(&self, first: &Answer) -> Vec<String> {
        self.layout(first).map_or(Vec::new(), |(layout, first)| layout.names(first, cell))
    }

    fn rows(&self, solution: &Answer, _: u64) -> Vec<Vec<String>> {
        Vec::from_iter(self.layout(solution).map(|(layout, it)| layout.cells(it, cell)))
    }

    fn row_layout(&self, format: Format) -> Option<Vec<(&str, usize)>> {
        let layout = self.layout.get().filter(|it| format == Format::Csv || it.page.is_none())?;
        Some(layout.columns.iter().map(|column| (&*column.name, column.width)).collect())
    }

    fn close(&self, ending: &Ending, _: &mut dyn Write) -> io::Result<Exit> {
        let hint = || format!("{}; {NO_SOLUTION_HINT}", ending.summary());
        Ok(ending.announce(ending.proves_none().then(hint)))
    }
}
