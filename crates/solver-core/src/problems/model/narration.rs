//! A search's decisions in the model's own words, for a trace.

use super::Domain;
use crate::constraints::Narrowing;
use crate::constraints::ir::Test;

pub(super) fn say(name: &str, domain: &Domain, narrowing: &Narrowing) -> String {
    match domain.resolved() {
        Domain::Boolean => narrowing.of_boolean(name),
        Domain::Labels(labels) => of_labels(name, labels, narrowing),
        _ => narrowing.of_integer(name),
    }
}

/// Labels have no order that the user knows of, so those that remain are listed.
fn of_labels(name: &str, labels: &[String], narrowing: &Narrowing) -> String {
    let label = |&position: &i64| labels[position as usize].as_str();
    let mut listed = Vec::from_iter(narrowing.remaining.iter().map(label));
    if let Some(one_too_many) = listed.get_mut(Narrowing::MOST_LISTED) {
        *one_too_many = "...";
    }
    match listed[..] {
        [only] => format!("{name} = {only}"),
        _ if narrowing.test == Test::Unequal => format!("{name} != {}", label(&narrowing.value)),
        _ => format!("{name} in [{}]", listed.join(", ")),
    }
}
