//! The ids of a problem's items, which solutions repeat if any item has one.

use solver_core::Meter;

/// All the ids are in one string, since there may be millions.
#[derive(Default)]
pub struct Ids {
    text: String,
    /// Where each id starts, and then where the last one ends. Empty if no item has an id.
    bounds: Vec<usize>,
}

impl Ids {
    pub async fn new<T: Sync>(items: &[T], id_of: fn(&T) -> &str, meter: &Meter) -> Self {
        let has_ids = items.iter().any(|item| !id_of(item).is_empty());
        if has_ids { Self::even_if_empty(items, id_of, meter).await } else { Self::default() }
    }

    /// For items that are nothing but their text.
    pub async fn even_if_empty<T: Sync>(items: &[T], id_of: fn(&T) -> &str, meter: &Meter) -> Self {
        let length: usize = items.iter().map(|item| id_of(item).len()).sum();
        let mut ids = Self::default();
        meter.hold(length + (items.len() + 1) * size_of::<usize>()).await;
        ids.text.reserve_exact(length);
        ids.bounds.reserve_exact(items.len() + 1);
        ids.bounds.push(0);
        for item in items {
            ids.text.push_str(id_of(item));
            ids.bounds.push(ids.text.len());
            meter.spend(4).await;
        }
        ids
    }

    /// Those of the items at `indices`, or none if no item has one.
    pub fn of(&self, indices: &[u32]) -> impl Iterator<Item = &str> {
        let indices = if self.bounds.is_empty() { &[] } else { indices };
        indices
            .iter()
            .map(|&index| index as usize)
            .map(|index| &self.text[self.bounds[index]..self.bounds[index + 1]])
    }
}
