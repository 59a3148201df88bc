//! The names and labels that a model's packed solutions leave out.

use std::ptr;

use solver_core::Meter;
use solver_core::problems::model::{Domain, Model};

use super::writer::Writer;

const RESPONSE_LEGEND: u32 = 7;
const COLUMNS: u32 = 1;
const LABEL_LISTS: u32 = 2;
const COLUMN_NAME: u32 = 1;
const COLUMN_BOOLEAN: u32 = 2;
const COLUMN_LABEL_LIST: u32 = 3;
const LIST_LABELS: u32 = 1;

/// A `SolveResponse` that holds the legend and nothing else, unless that takes over `most_bytes`.
pub async fn encode(model: &Model, most_bytes: usize, meter: &Meter) -> Option<Vec<u8>> {
    let writing = meter.scoped();
    let mut legend = Writer::default();
    let mut lists = 0;
    let mut latest_list = None;
    for (name, domain) in model.shown() {
        let before = legend.0.len();
        // The elements of an array share their list, and follow each other.
        if let Domain::Labels(labels) = domain.resolved()
            && !latest_list.replace(labels).is_some_and(|latest| ptr::eq(latest, labels))
        {
            if before + labels.iter().map(|label| 2 + label.len()).sum::<usize>() > most_bytes {
                return None;
            }
            legend.nested(LABEL_LISTS, |list| {
                labels.iter().for_each(|label| list.text(LIST_LABELS, label));
            });
            lists += 1;
        }
        legend.nested(COLUMNS, |column| {
            column.text(COLUMN_NAME, name);
            match domain.resolved() {
                Domain::Labels(_) => column.number(COLUMN_LABEL_LIST, lists - 1),
                Domain::Boolean => column.number(COLUMN_BOOLEAN, 1),
                _ => {}
            }
        });
        if legend.0.len() > most_bytes {
            return None;
        }
        let added = legend.0.len() - before;
        writing.hold(2 * added).await;
        meter.spend(added).await;
    }
    meter.hold(legend.0.len()).await;
    let mut response = Writer::with_capacity(legend.0.len() + 8);
    response.nested(RESPONSE_LEGEND, |field| field.0.extend_from_slice(&legend.0));
    Some(response.0.into_vec())
}
