//! Strings as small integers. Each string-valued expression numbers its own possible strings, so that
//! its domain is dense, and two are brought to one numbering only when they meet.

use std::collections::HashMap;
use std::sync::Arc;

use super::compile::{Compiled, Compiler};
use super::lexer::fault;
use super::suggestion;
use crate::problems::constraints::Int;
use crate::quote;

#[derive(Default)]
pub(super) struct Names {
    pub list: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = &'a String>) -> Arc<Self> {
        let mut distinct = Self::default();
        for name in names {
            if !distinct.positions.contains_key(name) {
                distinct.positions.insert(name.clone(), distinct.list.len());
                distinct.list.push(name.clone());
            }
        }
        Arc::new(distinct)
    }

    pub fn position(&self, name: &str) -> Option<i64> {
        self.positions.get(name).map(|&position| position as i64)
    }
}

#[derive(Clone)]
pub(super) enum Label {
    /// A string in the source, and where it stands.
    Written(String, usize),
    /// The name at a position that the search decides.
    Chosen(Int, Arc<Names>),
}

impl Label {
    fn names(&self) -> &[String] {
        match self {
            Label::Written(text, _) => std::slice::from_ref(text),
            Label::Chosen(_, names) => &names.list,
        }
    }

    /// Refuses a written label that none of the variables that it is compared with can be. It is
    /// almost surely a typo, and would silently be false.
    pub fn check_against<'a>(
        &self,
        others: impl Iterator<Item = &'a Label> + Clone,
    ) -> Compiled<()> {
        let Label::Written(text, at) = self else { return Ok(()) };
        let mut domains =
            others.filter_map(
                |other| if let Label::Chosen(_, names) = other { Some(names) } else { None },
            );
        let (known, Some(first)) = (domains.clone(), domains.next()) else { return Ok(()) };
        if known.clone().any(|names| names.position(text).is_some()) {
            return Ok(());
        }
        let mut hint =
            suggestion(text, known.flat_map(|names| names.list.iter().map(String::as_str)));
        if hint.is_empty() {
            let some = Vec::from_iter(first.list.iter().take(8).map(|name| quote(name))).join(", ");
            hint = format!(
                ", which are {some}{}",
                if first.list.len() > 8 { " and more" } else { "" }
            );
        }
        fault(*at, format!("{} is not one of the variable's labels{hint}", quote(text)))
    }
}

impl Compiler<'_> {
    /// The labels as positions in one list of names, which `is_ordered` asks to be sorted.
    pub fn unify(
        &mut self,
        labels: &[Label],
        is_ordered: bool,
    ) -> Compiled<(Vec<Int>, Arc<Names>)> {
        let first = labels
            .iter()
            .find_map(|label| if let Label::Chosen(_, names) = label { Some(names) } else { None });
        let is_within = |label: &Label, all: &Arc<Names>| match label {
            Label::Written(text, _) => all.position(text).is_some(),
            Label::Chosen(_, names) => Arc::ptr_eq(names, all),
        };
        let all = match first
            .filter(|first| !is_ordered && labels.iter().all(|label| is_within(label, first)))
        {
            Some(first) => first.clone(),
            None => {
                self.build(|builder| {
                    builder.grow(8 * labels.iter().map(|it| it.names().len()).sum::<usize>())
                })?;
                let mut names: Vec<&String> = labels.iter().flat_map(Label::names).collect();
                if is_ordered {
                    names.sort_unstable();
                }
                Names::new(names.into_iter())
            }
        };
        let mut renumber = |label: &Label| {
            let positions = label.names().iter().filter_map(|name| all.position(name));
            match label {
                Label::Written(..) => Ok(Int::constant(positions.sum())),
                Label::Chosen(x, names) if Arc::ptr_eq(names, &all) => Ok(*x),
                Label::Chosen(x, _) => match Vec::from_iter(positions) {
                    run if run.windows(2).all(|pair| pair[0] + 1 == pair[1]) => Ok(x.plus(run[0])),
                    positions => {
                        self.element(*x, positions.into_iter().map(Int::constant).collect())
                    }
                },
            }
        };
        Ok((labels.iter().map(&mut renumber).collect::<Compiled<_>>()?, all))
    }
}
