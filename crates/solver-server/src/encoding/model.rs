//! A model's solutions. The entries of their maps go out in the variables' order.

use solver_core::problems::model::{Assignment, Domain, Model};

use super::writer::Writer;
use super::{EncodedSolution, PACKED_NUMBERS, PACKED_TEXTS, RESPONSE_PACKED, RESPONSE_SOLUTIONS};

const SUITE_ROWS: u32 = 1;
const SOLUTION_MODEL: u32 = 7;
const INTEGERS: u32 = 1;
const LABELS: u32 = 2;
const BOOLEANS: u32 = 3;
const OBJECTIVE: u32 = 4;
const BROKEN_RULES: u32 = 5;
const ENTRY_KEY: u32 = 1;
const ENTRY_VALUE: u32 = 2;

/// A guess, which saves the buffer most of its growing.
const BYTES_PER_ENTRY: usize = 12;

pub fn named(model: &Model, found: &Assignment) -> EncodedSolution {
    let mut response = Writer::with_capacity(BYTES_PER_ENTRY * found.values.len());
    let write = |out: &mut Writer| {
        write_entries(model.shown(), &found.values, out);
        objective(model, found).into_iter().for_each(|text| out.text(OBJECTIVE, &text));
        for &rule in &found.broken_rules {
            out.text(BROKEN_RULES, model.broken_rule(rule));
        }
    };
    response.nested(RESPONSE_SOLUTIONS, |solution| solution.nested(SOLUTION_MODEL, write));
    response.0
}

pub fn packed(model: &Model, found: &Assignment) -> EncodedSolution {
    let mut response = Writer::with_capacity(found.values.len() + 8);
    response.nested(RESPONSE_PACKED, |out| {
        out.signed_numbers(PACKED_NUMBERS, found.values.iter().copied());
        objective(model, found).into_iter().for_each(|text| out.text(PACKED_TEXTS, &text));
        for &rule in &found.broken_rules {
            out.text(PACKED_TEXTS, model.broken_rule(rule));
        }
    });
    response.0
}

/// Appends a row to a `SuiteResponse`.
pub fn append_suite_row(variables: &[(String, Domain)], row: &[i64], response: &mut Vec<u8>) {
    let mut field = Writer::default();
    field.nested(SUITE_ROWS, |out| write_entries(variables.iter(), row, out));
    response.extend_from_slice(&field.0);
}

fn objective(model: &Model, found: &Assignment) -> Option<String> {
    found.objective.map(|units| model.objective_scale().decimal(units.into()).to_string())
}

fn write_entries<'a>(
    variables: impl Iterator<Item = &'a (String, Domain)>,
    values: &[i64],
    out: &mut Writer,
) {
    for ((name, domain), &value) in variables.zip(values) {
        let (map, label) = match domain.resolved() {
            Domain::Labels(labels) => (LABELS, Some(labels[value as usize].as_str())),
            Domain::Boolean => (BOOLEANS, None),
            _ => (INTEGERS, None),
        };
        out.nested(map, |entry| {
            entry.text(ENTRY_KEY, name);
            // Protobuf leaves out a value that is zero or empty.
            match label {
                Some("") => {}
                Some(label) => entry.text(ENTRY_VALUE, label),
                None if value == 0 => {}
                None => entry.number(ENTRY_VALUE, value as u64),
            }
        });
    }
}
