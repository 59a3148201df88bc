use solver_core::problems::Scale;
use solver_core::problems::model::{Assignment, Definition, Domain, Model, Rule};
use solver_core::{InvalidProblem, Meter, Searchable};
use solver_proto::v1::model_problem::Objective;
use solver_proto::v1::solution::Kind;
use solver_proto::v1::{ModelProblem, ModelSolution, Variable};

use super::{Checked, Measure};

pub async fn check(problem: ModelProblem, meter: &Meter) -> Result<Checked, InvalidProblem> {
    let minimizing = matches!(problem.objective, Some(Objective::Minimize(_)));
    let model = compile(problem, meter).await?;
    let objective = model.has_objective().then_some(Measure { scale: Scale::WHOLE, minimizing });
    Ok(Checked { objective, ..Checked::new(model.clone(), move |found| render(&model, found)) })
}

pub async fn compile(problem: ModelProblem, meter: &Meter) -> Result<Model, InvalidProblem> {
    let mut definition = Definition::default();
    definition.variables =
        problem.variables.into_iter().enumerate().map(variable).collect::<Result<_, _>>()?;
    for given in problem.rules {
        let mut rule = Rule::new(given.require);
        (rule.name, rule.when) = (given.name, given.when);
        definition.rules.push(rule);
    }
    (definition.objective, definition.minimize) = match problem.objective {
        Some(Objective::Minimize(expression)) => (Some(expression), true),
        Some(Objective::Maximize(expression)) => (Some(expression), false),
        None => (None, false),
    };
    definition.show = problem.show;
    Model::prepare(definition, meter).await
}

fn variable((index, variable): (usize, Variable)) -> Result<(String, Domain), InvalidProblem> {
    let Variable { name, range, integers, labels, boolean } = variable;
    let given = [
        range.map(|range| Domain::Range(range.min, range.max)),
        (!integers.is_empty()).then_some(Domain::Integers(integers)),
        (!labels.is_empty()).then_some(Domain::Labels(labels)),
        boolean.then_some(Domain::Boolean),
    ];
    let mut given = given.into_iter().flatten();
    let (Some(domain), None) = (given.next(), given.next()) else {
        let cause = format!(
            "{} needs exactly one of range, integers, labels and boolean",
            solver_core::quote(&name)
        );
        return Err(InvalidProblem::new(format!("variables[{index}]"), cause));
    };
    Ok((name, domain))
}

fn render(model: &Model, Assignment { values, objective, .. }: Assignment) -> Kind {
    let objective = objective.map(|value| value.to_string()).unwrap_or_default();
    let mut solution = ModelSolution { objective, ..ModelSolution::default() };
    for ((name, domain), value) in model.shown().zip(values) {
        match domain {
            Domain::Labels(labels) => {
                drop(solution.labels.insert(name.clone(), labels[value as usize].clone()))
            }
            Domain::Boolean => drop(solution.booleans.insert(name.clone(), value == 1)),
            _ => drop(solution.integers.insert(name.clone(), value)),
        }
    }
    Kind::Model(solution)
}
