//! Whatever a rule says, it is refused or searched, and nothing panics.
#![no_main]

use std::sync::LazyLock;
use std::time::Instant;

use solver_core::problems::model::{Definition, Domain, Model, Rule};
use solver_core::{Goal, Job, Options, Pool};

static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(1));

libfuzzer_sys::fuzz_target!(|rule: &str| {
    let mut definition = Definition::default();
    definition.variables = vec![
        ("x".into(), Domain::Range(-3, 3)),
        ("y".into(), Domain::Integers(vec![0, 5, 1000])),
        ("w".into(), Domain::Range(-(1 << 61), 1 << 61)),
        ("b".into(), Domain::Boolean),
        ("s".into(), Domain::Labels(vec!["a".into(), "b".into()])),
    ];
    definition.rules.push(Rule::new(rule));
    let Ok(model) = Model::new(definition) else { return };
    let mut options = Options::new(Goal::Count);
    options.deadline = Some(Instant::now());
    POOL.start(Job::new(&model, options).unwrap()).last().unwrap().unwrap();
});
