//! Finding columns by their usual names, or by the user's flags.

use anyhow::{Result, anyhow, bail};

use super::{Table, TableArgs, shorten};
use crate::output::note;

/// What a column is wanted for.
pub struct Role<'a> {
    /// As in `--weight-column`.
    pub name: &'static str,
    /// Words that such a column's header has, the most telling first.
    pub usual: &'static [&'static [&'static str]],
    pub given: Option<&'a str>,
}

const IDS: &[&[&str]] = &[
    &["id", "invoice", "ref", "reference", "sku", "rechnung", "facture"],
    &["name", "item", "project", "product", "title", "label"],
    &["no", "nr", "number", "description"],
];
/// Whether a column's numbers are only names, as in `Invoice No` but not `Project Gain`.
fn is_id(header: &str) -> bool {
    let last_word = header.split_whitespace().next_back().unwrap_or_default();
    last_word == "#" || IDS.iter().any(|words| has_word(last_word, words))
}

pub fn has_word(text: &str, words: &[&str]) -> bool {
    let is_listed = |word: &str| words.iter().any(|listed| word.eq_ignore_ascii_case(listed));
    let is_in = |text: &str| text.split(|c: char| !c.is_alphanumeric()).any(is_listed);
    // In `AmountDue`, a capital begins a word too.
    is_in(text)
        || is_in(&text.chars().fold(String::new(), |spaced, c| {
            spaced + if c.is_uppercase() { " " } else { "" } + c.encode_utf8(&mut [0; 4])
        }))
}

fn is_same_name(a: &str, b: &str) -> bool {
    a.split_whitespace().map(str::to_lowercase).eq(b.split_whitespace().map(str::to_lowercase))
}

impl Role<'_> {
    pub(super) fn may_be_called(&self, header: &str) -> bool {
        match self.given {
            Some(given) => is_same_name(given, header),
            None => self.usual.iter().any(|words| has_word(header, words)),
        }
    }
}

impl Table {
    fn is_numeric(&self, column: usize) -> bool {
        let sample = &self.rows[..self.rows.len().min(50)];
        2 * sample.iter().filter(|row| row.cell(column).is_number()).count() >= sample.len()
    }

    fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|column| !self.used.contains(column))
    }

    pub fn has_unused_numbers(&self) -> bool {
        self.unused().any(|column| self.is_numeric(column) && !is_id(&self.names[column]))
    }

    fn refusal(&self, fault: &str, flag: &str) -> anyhow::Error {
        let names: Vec<String> = self.names.iter().take(40).map(|name| shorten(name)).collect();
        anyhow!(
            "{}: {fault}; the columns are {names:?}, and {flag} names the one to use",
            self.file
        )
    }

    /// The column that the user named with `flag`.
    pub fn named(&mut self, name: &str, flag: &str) -> Result<usize> {
        let columns =
            (0..self.names.len()).filter(|&column| is_same_name(name, &self.names[column]));
        match columns.collect::<Vec<_>>()[..] {
            [column] => {
                self.used.push(column);
                Ok(column)
            }
            [] => Err(self.refusal(&format!("there is no column {name:?}"), flag)),
            _ => bail!("{}: several columns are called {name:?}; rename all but one", self.file),
        }
    }

    /// The column of numbers for a role, if there is one.
    pub fn find(&mut self, role: &Role) -> Result<Option<usize>> {
        let flag = format!("--{}-column", role.name);
        if let Some(name) = role.given {
            return self.named(name, &flag).map(Some);
        }
        for (tier, words) in role.usual.iter().enumerate() {
            let mut columns: Vec<usize> =
                self.unused().filter(|&at| has_word(&self.names[at], words)).collect();
            // Such as `Value Date`. A plainly named column stays, so that its bad cell is reported.
            if tier > 0
                || columns.len() > 1
                || columns.iter().any(|&at| has_word(&self.names[at], &["date"]))
            {
                columns.retain(|&column| self.is_numeric(column));
            }
            match columns[..] {
                [] => {}
                [column] => {
                    self.used.push(column);
                    return Ok(Some(column));
                }
                _ => {
                    return Err(self
                        .refusal(&format!("several columns could hold the {}", role.name), &flag));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn find_main(
        &mut self,
        main: &Role,
        others: &[&Role],
        args: &TableArgs,
    ) -> Result<usize> {
        let claimed: Vec<&str> =
            others.iter().filter_map(|role| role.given).chain(args.id_column.as_deref()).collect();
        let is_claimed =
            |&at: &usize| claimed.iter().any(|name| is_same_name(name, &self.names[at]));
        self.used = (0..self.names.len()).filter(is_claimed).collect();
        if let Some(column) = self.find(main)? {
            // `Tax Amount` beside `Gross` has the usual word, and may still be the wrong one.
            let is_exact = main.given.is_some()
                || main.usual[0].iter().any(|it| is_same_name(it, &self.names[column]));
            if !is_exact && self.has_unused_numbers() {
                self.note_choice(column, main);
            }
            return Ok(column);
        }
        // Whatever its header, the only column of numbers will do, unless it is called something else.
        let is_other = |at: usize| others.iter().any(|role| role.may_be_called(&self.names[at]));
        let fits = |&at: &usize| {
            self.names.len() == 1
                || (self.is_numeric(at) && !is_other(at) && !is_id(&self.names[at]))
        };
        let [column] = self.unused().filter(fits).collect::<Vec<_>>()[..] else {
            let flag = format!("--{}-column", main.name);
            return Err(self
                .refusal(&format!("it is not clear which column holds the {}", main.name), &flag));
        };
        if self.names[column] != (column + 1).to_string() {
            self.note_choice(column, main);
        }
        self.used.push(column);
        Ok(column)
    }

    fn note_choice(&self, column: usize, role: &Role) {
        let (file, name, role) = (&self.file, shorten(&self.names[column]), role.name);
        note(&format!(
            "note: {file}: the column {name:?} is taken as the {role}; --{role}-column names another"
        ));
    }

    /// Each row's id. Ids only label the result, so the likeliest column is taken without asking.
    pub fn ids(&mut self, args: &TableArgs) -> Result<Vec<String>> {
        let given =
            args.id_column.as_ref().map(|name| self.named(name, "--id-column")).transpose()?;
        let is_id = |at: usize, words| {
            has_word(&self.names[at], words) && !has_word(&self.names[at], &["date"])
        };
        let usual = || IDS.iter().find_map(|words| self.unused().find(|&at| is_id(at, words)));
        let column =
            given.or_else(usual).or_else(|| self.unused().find(|&at| !self.is_numeric(at)));
        Ok(column.map_or_else(|| vec![String::new(); self.rows.len()], |column| self.texts(column)))
    }
}
