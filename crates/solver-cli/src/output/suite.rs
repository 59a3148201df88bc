//! What is said about a suite: its progress, and its closing line.

use solver_proto::v1::{Coverage, Outcome};

use super::ending::NO_SOLUTION_HINT;
use super::{Exit, ProgressBar, counted, note};

pub fn show_progress(coverage: &Coverage, bar: &mut ProgressBar) {
    let settled = coverage.covered as f64 + coverage.impossible as f64;
    bar.show_message(settled / (settled + coverage.uncovered as f64).max(1.0), || {
        match coverage.uncovered {
            0 if coverage.rows > 0 => {
                format!("{}, shrinking", counted(coverage.rows.into(), "row"))
            }
            _ => counted(coverage.rows.into(), "row"),
        }
    });
}

/// Writes the closing line, and gives the exit status.
pub fn announce(outcome: Outcome, coverage: &Coverage) -> Exit {
    let Coverage { rows, least_rows, covered, impossible, uncovered } = *coverage;
    let found = format!(
        "{}, {} covered, {impossible} impossible",
        counted(rows.into(), "row"),
        counted(covered, "combination")
    );
    let cause = if outcome == Outcome::TimeLimit { "time ran out" } else { "interrupted" };
    let (line, exit) = match outcome {
        Outcome::Complete if rows == 0 => {
            (format!("no solution; {NO_SOLUTION_HINT}"), Exit::NoneExists)
        }
        Outcome::Complete if rows == least_rows => {
            (format!("{found}; no suite is smaller"), Exit::Found)
        }
        Outcome::Complete => (
            format!("{found}; no suite has fewer than {}", counted(least_rows.into(), "row")),
            Exit::Found,
        ),
        _ if uncovered == 0 => {
            (format!("incomplete: {cause} before there was a suite"), Exit::Stopped)
        }
        _ => (
            format!("incomplete: {cause} with {found}, {uncovered} not yet covered"),
            Exit::Stopped,
        ),
    };
    note(&line);
    exit
}
