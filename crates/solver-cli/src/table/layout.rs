//! Finding a text file's separator, and any file's header.

use anyhow::{Result, bail};

use super::grid::{self, NO_SEPARATOR, Row};

/// Titles and the header are looked for among this many rows.
const SAMPLE: usize = 50;
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];

/// The row that names the columns: one with a wanted name, or else the last before the numbers.
pub fn header(rows: &[Row], is_wanted: &dyn Fn(&str) -> bool) -> Option<usize> {
    let rows = &rows[..rows.len().min(SAMPLE)];
    named_header(rows, is_wanted).or_else(|| {
        rows.iter().position(Row::has_number).unwrap_or(rows.len().min(1)).checked_sub(1)
    })
}

fn named_header(rows: &[Row], is_wanted: &dyn Fn(&str) -> bool) -> Option<usize> {
    // A title can have a wanted word in it too, but a row of numbers does not come right below it.
    let fits = |index: usize| {
        let (row, below) = (&rows[index], rows.get(index + 1));
        let mut wanted = row.cells.iter().enumerate().filter(|(_, cell)| is_wanted(&cell.text));
        let numbers = row.cells.iter().filter(|cell| cell.is_number()).count();
        let is_under_data = index > 0
            && rows[index - 1].cells.len() >= row.cells.len()
            && rows[index - 1].has_number();
        !is_under_data
            && wanted.any(|(column, _)| match below {
                Some(below) if numbers > 0 => below.cell(column).is_number(),
                Some(below) => below.has_number() && below.cells.len() > column,
                None => numbers == 0,
            })
    };
    let widest = (0..rows.len())
        .filter(|&index| fits(index))
        .map(|index| (rows[index].cells.len(), std::cmp::Reverse(index)));
    widest.max().map(|(_, index)| index.0)
}

pub fn separator(text: &str, is_wanted: &dyn Fn(&str) -> bool, has_mark: bool) -> Result<u8> {
    let sample = |separator| Vec::from_iter(grid::split(text, separator).take(SAMPLE));
    let header_width = |separator| {
        let rows = sample(separator);
        named_header(&rows, is_wanted).map_or(0, |index| rows[index].cells.len())
    };
    let widest = SEPARATORS.into_iter().map(|separator| (header_width(separator), separator)).max();
    if let Some((2.., separator)) = widest {
        return Ok(separator);
    }

    let lines = sample(NO_SEPARATOR);
    let first_number = lines.iter().position(Row::has_number).unwrap_or(lines.len());
    let splits_most = |separator: &u8| {
        let rows = sample(*separator);
        2 * rows.iter().filter(|row| row.cells.len() > 1).count() > rows.len()
    };
    let Some(separator) = SEPARATORS.into_iter().find(splits_most) else { return Ok(NO_SEPARATOR) };
    let (titles, numbers) = lines.split_at(first_number);
    let is_one_column = separator == b','
        && 2 * numbers.iter().filter(|row| row.has_number()).count() > numbers.len()
        && titles.last().is_none_or(|title| !title.cells[0].text.contains(','));
    if !is_one_column {
        return Ok(separator);
    }
    // Without a header, `10,60` on every line could as well be two columns.
    let is_pair = |row: &Row| {
        let pair = row.cells[0].text.split_once(',');
        pair.is_some_and(|(a, b)| a.parse::<i64>().is_ok() && b.parse::<u64>().is_ok())
    };
    if titles.is_empty() && !has_mark && numbers.iter().all(is_pair) {
        bail!(
            "row {}: {:?} could be one number or two columns; add a header row, or give --decimal-mark",
            numbers[0].number,
            numbers[0].cells[0].text
        );
    }
    Ok(NO_SEPARATOR)
}
