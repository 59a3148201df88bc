//! Leads from a field of a request back to a line or a row of the user's file.

use anyhow::anyhow;

use crate::run::resuming::refused_field;

pub enum Origin {
    /// Where in a file each element of a list in the problem came from.
    List {
        /// Such as `items`.
        field: &'static str,
        /// Such as `ledger.csv: row`.
        place: String,
        numbers: Vec<usize>,
    },
    /// The file that is a model's source. The service names the line itself.
    Source { file: String },
}

impl Origin {
    /// Names the place that a field path such as `problem.knapsack.items[3].weight` came from.
    pub fn locate(&self, path: &str) -> Option<String> {
        match self {
            Self::List { place, .. } => Some(format!("{place} {}", self.number(path)?)),
            Self::Source { file } => path.contains("model.source.").then(|| file.clone()),
        }
    }

    /// The number of that line or row, in a list.
    pub fn number(&self, path: &str) -> Option<usize> {
        let Self::List { field, numbers, .. } = self else { return None };
        let (_, rest) = path.split_once(&format!("{field}["))?;
        let index: usize = rest.split_once(']')?.0.parse().ok()?;
        numbers.get(index).copied()
    }
}

/// Puts the service's refusal of a field in terms of the user's own file.
pub fn locate(error: anyhow::Error, origin: Option<&Origin>) -> anyhow::Error {
    let Some(refused) = refused_field(&error) else { return error };
    match origin.and_then(|origin| origin.locate(&refused.field)) {
        Some(place) => anyhow!("{place}: {} ({})", refused.description, refused.field),
        None => error,
    }
}
