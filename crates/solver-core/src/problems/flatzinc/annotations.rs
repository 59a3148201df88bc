//! Search annotations. As the specification allows, those that are not known are ignored.

use flatzinc::{AnnExpr, Annotation, BoolExpr, Expr};

use super::read::{Argument, Atom, Model};
use crate::problems::constraints::{Strategy, ValueChoice, VariableChoice};

/// The parser reads a bare word as an annotation, whatever it names.
fn word(expression: &AnnExpr) -> &str {
    match expression {
        AnnExpr::Expr(Expr::VarParIdentifier(name)) => name,
        AnnExpr::Annotations(list) => list.first().map_or("", |annotation| &annotation.id),
        _ => "",
    }
}

fn variable_choice(name: &str) -> VariableChoice {
    match name {
        "input_order" => VariableChoice::InputOrder,
        "anti_first_fail" => VariableChoice::MostValues,
        "smallest" => VariableChoice::Smallest,
        "largest" => VariableChoice::Largest,
        "occurrence" => VariableChoice::MostConstraints,
        "most_constrained" => VariableChoice::MostConstrained,
        "max_regret" => VariableChoice::MaxRegret,
        "dom_w_deg" => VariableChoice::ConflictWeighted,
        _ => VariableChoice::FewestValues,
    }
}

fn value_choice(name: &str) -> ValueChoice {
    match name {
        "indomain_max" => ValueChoice::Max,
        "indomain_median" => ValueChoice::Median,
        "indomain_middle" => ValueChoice::Middle,
        "indomain_random" => ValueChoice::Random,
        "indomain_split" => ValueChoice::LowerHalf,
        "indomain_reverse_split" => ValueChoice::UpperHalf,
        "indomain_interval" => ValueChoice::FirstInterval,
        "outdomain_min" => ValueChoice::NotMin,
        "outdomain_max" => ValueChoice::NotMax,
        "outdomain_median" => ValueChoice::NotMedian,
        "outdomain_random" => ValueChoice::NotRandom,
        _ => ValueChoice::Min,
    }
}

impl Model {
    pub(super) fn add_search(&mut self, annotation: &Annotation) -> Result<(), String> {
        match (annotation.id.as_str(), &annotation.expressions[..]) {
            ("seq_search", [AnnExpr::Annotations(searches)]) => {
                searches.iter().try_for_each(|it| self.add_search(it))
            }
            ("int_search" | "bool_search", [variables, variable, value, ..]) => {
                let variables = match variables {
                    AnnExpr::Expr(expression) => self.argument(expression)?,
                    AnnExpr::Annotations(names) => {
                        let names =
                            names.iter().map(|name| BoolExpr::VarParIdentifier(name.id.clone()));
                        self.argument(&Expr::ArrayOfBool(names.collect()))?
                    }
                    AnnExpr::String(_) => return Ok(()),
                };
                let Argument::List(atoms) = variables else { return Ok(()) };
                self.charge(atoms.len())?;
                let variables = atoms.iter().filter_map(Atom::variable).collect();
                let (variable_choice, value_choice) =
                    (variable_choice(word(variable)), value_choice(word(value)));
                self.strategies.push(Strategy { variables, variable_choice, value_choice });
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
