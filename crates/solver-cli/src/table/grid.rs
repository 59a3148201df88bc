//! A file as rows of cells, before anything is known about what they mean.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use calamine::{Data, Reader, Xlsx};
use rust_decimal::Decimal;

use super::amount::Amount;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    /// Set where a workbook stores a number, which no decimal mark can change.
    pub number: Option<Decimal>,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self { text: text.trim().to_owned(), number: None }
    }
}

impl Cell {
    pub fn is_number(&self) -> bool {
        Amount::read(self).is_some()
    }
}

/// A row that is not empty, without the empty cells at its end.
pub struct Row {
    /// As an editor or a spreadsheet numbers it.
    pub number: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    fn new(number: usize, cells: impl Iterator<Item = Cell>) -> Option<Self> {
        let mut cells: Vec<Cell> = cells.collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.text.is_empty())? + 1);
        Some(Self { number, cells })
    }

    pub fn cell(&self, column: usize) -> &Cell {
        static EMPTY: Cell = Cell { text: String::new(), number: None };
        self.cells.get(column).unwrap_or(&EMPTY)
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(Cell::is_number)
    }
}

/// Spreadsheets save text as UTF-8 or Windows-1252, or with a byte-order mark, which `decode` heeds.
pub fn decode(bytes: &[u8]) -> String {
    let encoding = str::from_utf8(bytes).map_or(encoding_rs::WINDOWS_1252, |_| encoding_rs::UTF_8);
    encoding.decode(bytes).0.into_owned()
}

/// A separator that no text holds, for a file of one column whose numbers have commas.
pub const NO_SEPARATOR: u8 = 0x1f;

pub fn split(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    let records =
        reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // A flexible reader of valid text in memory has no way to fail.
    records.into_records().flatten().filter_map(|record| {
        // A record's position is before the empty lines that precede it.
        let position = record.position()?;
        let skipped = text.as_bytes()[position.byte() as usize..]
            .iter()
            .take_while(|byte| b"\r\n".contains(byte));
        let line = position.line() as usize + skipped.filter(|&&byte| byte == b'\n').count();
        Row::new(line, record.iter().map(Cell::from))
    })
}

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// The rows of the named sheet, or of the only one that has any.
pub fn read_workbook(bytes: &[u8], sheet: Option<&str>) -> Result<Vec<Row>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context("not a readable .xlsx workbook")?;
    let (names, mut filled) = (workbook.sheet_names(), Vec::new());
    for name in
        names.iter().filter(|name| sheet.is_none_or(|sheet| sheet.eq_ignore_ascii_case(name)))
    {
        let rows = read_sheet(&mut workbook, name)
            .with_context(|| format!("cannot read the sheet {name:?}"))?;
        if !rows.is_empty() || sheet.is_some() {
            filled.push(rows);
        }
    }
    if filled.len() > 1 || (filled.is_empty() && sheet.is_some()) {
        bail!("choose one of the sheets {names:?} with --sheet");
    }
    Ok(filled.pop().unwrap_or_default())
}

/// It goes cell by cell, since one stray cell far away would make the whole rectangle enormous.
fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Vec<Row>> {
    const MAX_COLUMNS: usize = 1 << 14;
    let (mut reader, mut rows) = (workbook.worksheet_cells_reader(name)?, Vec::<Row>::new());
    while let Some(cell) = reader.next_cell()? {
        let (row, column) = cell.get_position();
        let (number, column) = (row as usize + 1, column as usize);
        let cell = convert(cell.get_value().clone().into());
        if cell.text.is_empty() || column >= MAX_COLUMNS {
            continue;
        }
        if rows.last().is_none_or(|row| row.number != number) {
            rows.push(Row { number, cells: Vec::new() });
        }
        let cells = &mut rows.last_mut().expect("a row was just added").cells;
        cells.resize(cells.len().max(column + 1), Cell::default());
        cells[column] = cell;
    }
    Ok(rows)
}

fn convert(data: Data) -> Cell {
    let number = match data {
        Data::Int(integer) => Some(integer.into()),
        // A spreadsheet means, and shows, the first 15 digits of the binary number that it stores.
        Data::Float(float) if float.fract() != 0.0 => {
            Decimal::from_scientific(&format!("{float:.14e}")).ok()
        }
        Data::Float(float) => float.to_string().parse().ok(),
        Data::DateTime(moment) => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            return Cell::from(&*format!("{year}-{month:02}-{day:02}"));
        }
        _ => None,
    };
    let number = number.map(|number: Decimal| number.normalize());
    Cell {
        number,
        ..Cell::from(&*number.map_or_else(|| data.to_string(), |number| number.to_string()))
    }
}
