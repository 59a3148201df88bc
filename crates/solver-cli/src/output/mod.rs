//! Standard output holds results only. Everything else goes to standard error.

mod ending;
pub mod explanation;
mod notes;
mod packed;
mod progress;
pub mod reconciliation;
pub mod suite;
pub mod text;
pub mod trace;
pub mod values;
pub mod views;

use std::io::{self, BufWriter, Stdout, Write};

use solver_proto::v1::Solution;

pub use ending::Ending;
pub use notes::{collecting_notes, counted, note};
pub use packed::PackedRows;
pub use progress::ProgressBar;
use views::View;

/// How a run ended, as its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Found = 0,
    NoneExists = 1,
    Error = 2,
    Stopped = 3,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Csv,
}

pub struct Printer {
    out: BufWriter<Stdout>,
    format: Format,
    /// Solutions printed, by earlier runs of the same checkpoint too.
    printed: u64,
}

impl Printer {
    pub fn new(format: Format, printed: u64) -> Self {
        Self { out: BufWriter::with_capacity(64 << 10, io::stdout()), format, printed }
    }

    /// Prints and flushes.
    pub fn print(&mut self, solutions: &[Solution], view: &dyn View) -> io::Result<()> {
        for solution in solutions {
            self.printed += 1;
            write_solution(solution, self.printed, view, self.format, &mut self.out)?;
        }
        self.out.flush()
    }

    /// The same, for encoded `PackedSolution`s.
    pub fn print_packed<'a>(
        &mut self,
        solutions: impl Iterator<Item = &'a [u8]>,
        rows: &mut PackedRows,
        view: &dyn View,
    ) -> io::Result<()> {
        for encoded in solutions {
            self.printed += 1;
            rows.read(encoded)?;
            match rows.line(view, self.format) {
                Some(line) => self.out.write_all(line)?,
                None => {
                    write_solution(&rows.unpack()?, self.printed, view, self.format, &mut self.out)?
                }
            }
        }
        self.out.flush()
    }

    /// Lends the output, and then flushes it.
    pub fn write<T>(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> io::Result<T> {
        let result = write(&mut self.out)?;
        self.out.flush().map(|()| result)
    }
}

/// `number` counts the solutions from 1.
fn write_solution(
    solution: &Solution,
    number: u64,
    view: &dyn View,
    format: Format,
    out: &mut impl Write,
) -> io::Result<()> {
    let unknown_kind = || io::Error::other("the server sent a solution of an unknown kind");
    let kind = solution.kind.as_ref().ok_or_else(unknown_kind)?;
    match format {
        Format::Json => text::write_json(&view.for_json(solution), out),
        Format::Text => view.write_text(kind, number, out),
        Format::Csv => {
            let header = (number == 1).then(|| view.header(kind));
            text::write_csv(header.into_iter().chain(view.rows(kind, number)), out)
        }
    }
}
