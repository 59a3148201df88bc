//! Finds the line of a problem file, in JSON or TOML, on which a field is written.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The line, from 1, of as much of a path such as `problem.model.rules[1].require` as is there.
pub fn line_of_field(text: &str, path: &str) -> Option<usize> {
    let steps = path.split(['.', '[', ']', '"']).filter(|step| !step.is_empty());
    let steps = steps.skip_while(|&step| step == "problem");
    let offset = match serde_json::from_str::<&RawValue>(text) {
        Ok(root) => follow(root, steps, json_child)?.get().as_ptr().addr() - text.as_ptr().addr(),
        Err(_) => {
            let root = Spanned::new(0..0, DeValue::Table(DeTable::parse(text).ok()?.into_inner()));
            follow(&root, steps, toml_child)?.span().start
        }
    };
    Some(1 + text[..offset].matches('\n').count())
}

/// The last node that the steps lead to, if any does.
fn follow<'a, Node: Copy>(
    root: Node,
    steps: impl Iterator<Item = &'a str>,
    child: impl Fn(Node, &str) -> Option<Node>,
) -> Option<Node> {
    let problem = child(root, "problem").unwrap_or(root);
    let nodes = steps.scan(problem, |node, step| child(*node, step).inspect(|&next| *node = next));
    nodes.last()
}

fn json_child<'a>(parent: &'a RawValue, step: &str) -> Option<&'a RawValue> {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(parent.get()) {
        return items.get(step.parse::<usize>().ok()?).copied();
    }
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(parent.get()).ok()?;
    fields.into_iter().find(|(key, _)| is_same_field(key, step)).map(|(_, value)| value)
}

type TomlNode<'a> = &'a Spanned<DeValue<'a>>;

fn toml_child<'a>(parent: TomlNode<'a>, step: &str) -> Option<TomlNode<'a>> {
    match parent.get_ref() {
        DeValue::Array(items) => items.get(step.parse::<usize>().ok()?),
        DeValue::Table(fields) => fields
            .iter()
            .find(|(key, _)| is_same_field(key.get_ref(), step))
            .map(|(_, value)| value),
        _ => None,
    }
}

/// A field may be written as `min_size` or as `minSize`.
fn is_same_field(a: &str, b: &str) -> bool {
    a.replace('_', "").eq_ignore_ascii_case(&b.replace('_', ""))
}

#[cfg(test)]
mod tests {
    use super::line_of_field;

    #[test]
    fn a_path_leads_to_its_own_line_or_to_that_of_what_holds_it() {
        let toml = "[subset_sum]\ntarget = 3\n[[subset_sum.entries]]\namount = 3\n\
            [[subset_sum.entries]]\namount = 3";
        let json = "{\"problem\": {\"subsetSum\": {\n\"target\": 3,\n\"entries\": [{\n\
            \"amount\": 3},\n{\n\"amount\": 3}]}}}";
        for text in [toml, json] {
            assert_eq!(line_of_field(text, "subsetSum.target"), Some(2));
            assert_eq!(line_of_field(text, "problem.subset_sum.entries[1].amount"), Some(6));
            assert_eq!(line_of_field(text, "problem.subset_sum.entries[1].group"), Some(5));
            assert_eq!(line_of_field(text, "goal"), None);
        }
        assert_eq!(line_of_field("OS: linux, macos", "problem.model.source.pict"), None);
    }
}
