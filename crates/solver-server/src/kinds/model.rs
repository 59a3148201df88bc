use std::mem::take;
use std::pin::Pin;

use prost_types::value::Kind;
use solver_core::problems::model::{
    Data, Definition, Domain, Model, Outline, Rule, Source, SourceOutline, Verdict,
};
use solver_core::{InvalidProblem, Meter, Searchable};
use solver_proto::v1::model_problem::Objective::{Maximize, Minimize};
use solver_proto::v1::source::Format;
use solver_proto::v1::{self as wire, ModelProblem, Variable};

use super::{Checked, Objective};
use crate::charged::push;
use crate::encoding::{self, Form};

pub async fn check(
    problem: &mut ModelProblem,
    form: Form,
    meter: &Meter,
) -> Result<Checked, InvalidProblem> {
    let model = compile(problem, meter).await?;
    let objective = Objective { scale: model.objective_scale(), minimizing: model.is_minimized() };
    let objective = model.has_objective().then_some(objective);
    let legend = match form {
        Form::Named => None,
        Form::Packed { most_legend_bytes } => {
            encoding::legend::encode(&model, most_legend_bytes, meter).await
        }
    };
    let encode = if legend.is_some() { encoding::model::packed } else { encoding::model::named };
    Ok(Checked {
        objective,
        legend,
        ..Checked::new(model.clone(), meter, move |found| encode(&model, &found))
    })
}

/// Empties `problem`, whose names and expressions the model keeps.
pub async fn compile(problem: &mut ModelProblem, meter: &Meter) -> Result<Model, InvalidProblem> {
    let mut definition = declarations(problem, meter).await?;
    for given in &mut problem.rules {
        let mut rule = Rule::new(take(&mut given.require));
        rule.name = take(&mut given.name);
        rule.when = take(&mut given.when);
        rule.each = take(&mut given.each);
        rule.penalty = take(&mut given.penalty);
        push(&mut definition.rules, rule, meter).await;
        meter.spend(8).await;
    }
    definition.minimize = matches!(problem.objective, Some(Minimize(_)));
    definition.objective = problem.objective.take().map(|objective| match objective {
        Minimize(expression) | Maximize(expression) => expression,
    });
    definition.show = take(&mut problem.show);
    definition.source = problem.source.take().map(source).transpose()?;
    Model::prepare(definition, meter).await
}

/// Takes the variables and the data.
async fn declarations(
    problem: &mut ModelProblem,
    meter: &Meter,
) -> Result<Definition, InvalidProblem> {
    let mut definition = Definition::default();
    for (index, given) in problem.variables.iter_mut().enumerate() {
        push(&mut definition.variables, variable(index, take(given))?, meter).await;
        meter.spend(8).await;
    }
    for (name, value) in problem.data.take().unwrap_or_default().fields {
        definition.data.insert(name, data(value, meter).await);
    }
    Ok(definition)
}

/// What a model declares, with its arrays spelt out. It is empty if the declarations are at fault.
pub fn outline(problem: &ModelProblem) -> Outline {
    let (variables, data) = (problem.variables.clone(), problem.data.clone());
    let mut problem = ModelProblem { variables, data, ..ModelProblem::default() };
    let definition = Meter::run(async |meter| declarations(&mut problem, meter).await);
    definition.and_then(Outline::of).unwrap_or_default()
}

/// It takes no more memory than the decoded value, which it frees as it goes.
fn data(
    value: prost_types::Value,
    meter: &Meter,
) -> Pin<Box<dyn Future<Output = Data> + Send + '_>> {
    Box::pin(async move {
        meter.spend(16).await;
        match value.kind {
            None | Some(Kind::NullValue(_)) => Data::Null,
            Some(Kind::BoolValue(flag)) => Data::Boolean(flag),
            Some(Kind::NumberValue(number)) => Data::Number(number),
            Some(Kind::StringValue(text)) => Data::Text(text),
            Some(Kind::ListValue(list)) => {
                let mut items = Vec::with_capacity(list.values.len());
                for item in list.values {
                    items.push(data(item, meter).await);
                }
                Data::List(items)
            }
            Some(Kind::StructValue(map)) => {
                let mut entries = Vec::with_capacity(map.fields.len());
                for (key, item) in map.fields {
                    entries.push((key, data(item, meter).await));
                }
                Data::Map(entries)
            }
        }
    })
}

/// What a model's source declares, in the order that a solution's maps do not keep. It is empty if
/// there is none, or if it cannot be read.
pub fn source_outline(problem: &ModelProblem) -> SourceOutline {
    let source = problem.source.clone().and_then(|given| source(given).ok());
    source.and_then(|source| source.outline().ok()).unwrap_or_default()
}

fn source(source: wire::Source) -> Result<Source, InvalidProblem> {
    match source.format {
        Some(Format::Dimacs(text)) => Ok(Source::Dimacs(text)),
        Some(Format::Uvl(text)) => Ok(Source::Uvl(text)),
        Some(Format::Pict(text)) => Ok(Source::Pict(text)),
        None => {
            let cause = "it is empty, or in a format that this server does not know";
            Err(InvalidProblem::new("source", cause))
        }
    }
}

fn variable(index: usize, variable: Variable) -> Result<(String, Domain), InvalidProblem> {
    let Variable { name, range, integers, labels, boolean, values, each } = variable;
    let given = [
        range.map(|range| Domain::Range(range.min, range.max)),
        (!integers.is_empty()).then_some(Domain::Integers(integers)),
        (!labels.is_empty()).then_some(Domain::Labels(labels)),
        boolean.then_some(Domain::Boolean),
        (!values.trim().is_empty()).then_some(Domain::Values(values)),
    ];
    let mut given = given.into_iter().flatten();
    let (Some(domain), None) = (given.next(), given.next()) else {
        let cause = format!(
            "{} needs exactly one of range, integers, labels, boolean and values",
            solver_core::quote(&name)
        );
        return Err(InvalidProblem::new(format!("variables[{index}]"), cause));
    };
    let is_array = !each.trim().is_empty();
    Ok((name, if is_array { Domain::Array { each, domain: domain.into() } } else { domain }))
}

pub fn verdict(verdict: Verdict) -> wire::Verdict {
    match verdict {
        Verdict::Solvable => wire::Verdict::Solvable,
        Verdict::Unsolvable => wire::Verdict::Unsolvable,
        _ => wire::Verdict::Undecided,
    }
}
