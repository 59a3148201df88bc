//! Telling the user which rows were left out, and which were kept in doubt.

use std::collections::BTreeMap;

use super::{Outline, Role};
use crate::input::table::{Table, shorten};
use crate::output::counted;

/// A note names no more rows than this.
const MAX_NAMED: usize = 5;

impl Role {
    fn name(self) -> &'static str {
        match self {
            Role::Entry => "entry",
            Role::Heading => "heading",
            Role::Total => "total",
            Role::Balance => "balance",
            Role::Continuation => "continuation line",
            Role::Ruler => "ruler",
            Role::Repeat => "repeated header",
            Role::Footer => "footer",
            Role::Settled => "settled item",
            Role::OtherSide => "other-side row",
            Role::OtherCurrency => "other-currency row",
            Role::Outgoing => "outgoing payment",
        }
    }
}

impl Outline {
    pub fn report(&self, table: &Table) {
        if table.skipped > 0 {
            table.note(&format!("--skip-rows leaves out {}", counted(table.skipped as u64, "row")));
        }
        self.report_left_out(table);
        for role in [Role::Total, Role::Balance, Role::Footer] {
            if let Some(rows) = self.name_rows(table, role, |at| self.lines[at].is_doubtful) {
                table.note(&format!(
                    "{rows}: this is left out as a {}, but it may be an entry; --keep-rows keeps it",
                    role.name()
                ));
            }
        }
        if let Some(rows) = self.name_rows(table, Role::Entry, |at| self.lines[at].is_doubtful) {
            table.note(&format!(
                "{rows}: this looks like a total or a balance, but may be an entry, so it is kept; \
                 --skip-rows leaves it out"
            ));
        }
        if let Some(rows) = self.name_rows(table, Role::Entry, |at| table.rows[at].is_hidden) {
            table.note(&format!("hidden rows are included: {rows}"));
        }
    }

    fn report_left_out(&self, table: &Table) {
        let lines = table.rows.iter().zip(&self.lines);
        let left_out = Vec::from_iter(lines.filter(|(_, line)| line.role != Role::Entry));
        let mut counts = BTreeMap::<Role, usize>::new();
        for (row, line) in &left_out {
            *counts.entry(line.role).or_default() += 1;
            if table.args.list_left_out {
                let cells = Vec::from_iter(row.filled().take(12).map(|(_, it)| shorten(&it.text)));
                table.note(&format!(
                    "row {}, {}: {}",
                    row.number,
                    line.role.name(),
                    cells.join(" | ")
                ));
            }
        }
        let summary = match left_out[..] {
            [] => return,
            [(row, line)] if line.role == Role::Total && !line.is_doubtful => {
                format!("row {} is the total of the others, and is left out", row.number)
            }
            [(row, line)] => format!("row {} is left out (1 {})", row.number, line.role.name()),
            _ => {
                let kinds = Vec::from_iter(
                    counts.iter().map(|(role, &count)| counted(count as u64, role.name())),
                );
                format!("{} rows are left out ({})", left_out.len(), kinds.join(", "))
            }
        };
        let hint = if table.args.list_left_out { "" } else { "; see --list-left-out" };
        table.note(&(summary + hint));
    }

    /// Names the rows of a role that pass a test, as `rows 4, 9`.
    fn name_rows(&self, table: &Table, role: Role, test: impl Fn(usize) -> bool) -> Option<String> {
        let mut rows = (0..self.lines.len()).filter(|&at| self.lines[at].role == role && test(at));
        let numbers = rows.by_ref().take(MAX_NAMED).map(|at| table.rows[at].number.to_string());
        match (&Vec::from_iter(numbers)[..], rows.count()) {
            ([], _) => None,
            ([only], _) => Some(format!("row {only}")),
            (named, 0) => Some(format!("rows {}", named.join(", "))),
            (named, more) => Some(format!("rows {} and {more} more", named.join(", "))),
        }
    }
}
