//! Parses statements, and resolves their names.

use std::collections::HashMap;
use std::sync::Arc;

use flatzinc::{
    AnnExpr, Annotation, ArrayOfBoolExpr, ArrayOfIntExpr, BoolExpr, Expr, Goal, IntExpr,
};
use flatzinc::{OptimizationType, ParDeclItem, SetLiteral, SetLiteralExpr, Stmt, VarDeclItem};

use super::Fault;
use super::output::Output;
use super::statements::{Statements, disguise, undisguised};
use crate::problems::constraints::{Builder, MAX_SIZE, MAX_VALUE, Set, Strategy, TooLarge};
use crate::{Fingerprint, Meter, quote};

/// The range of a `var int` that has none of its own, unless its sums need a narrower one.
const UNBOUNDED: i64 = 1 << 56;

#[derive(Clone, Copy)]
pub(super) enum Atom {
    /// Booleans are 0 and 1.
    Constant(i64),
    Variable(usize),
}

impl Atom {
    pub fn variable(&self) -> Option<usize> {
        if let Atom::Variable(variable) = *self { Some(variable) } else { None }
    }
}

#[derive(Clone)]
pub(super) enum Argument {
    Atom(Atom),
    List(Arc<[Atom]>),
    Set(Set),
    /// Floats, or a list of sets. No supported constraint takes them.
    Other,
}

pub(super) struct Constraint {
    pub line: usize,
    pub name: String,
    pub arguments: Vec<Argument>,
    /// It is annotated to be propagated on its bounds or its domains.
    pub is_strong: bool,
}

#[derive(Default)]
pub(super) struct Model {
    names: HashMap<String, Argument>,
    /// Each variable's line and domain.
    pub variables: Vec<(usize, Set)>,
    /// For each variable that was declared without bounds, how far from zero it may go.
    unbounded: HashMap<usize, i64>,
    pub constraints: Vec<Constraint>,
    pub output: Output,
    /// The objective, and whether it is minimised.
    pub objective: Option<(Atom, bool)>,
    pub strategies: Vec<Strategy>,
    has_solve_item: bool,
    /// A short statement can name a long list, so the size of the source is no bound on this.
    size: usize,
}

/// The model and its fingerprint.
pub(super) async fn read(source: &str, meter: &Meter) -> Result<(Model, u64), Fault> {
    let (mut statements, mut model) = (Statements::new(source), Model::default());
    let mut fingerprint = Fingerprint::new("flatzinc");
    while let Some((line, text)) = statements.next()? {
        fingerprint.text(&text);
        // The declarations of native constraints say nothing that their uses do not.
        if !text.starts_with("predicate ") {
            let statement = disguise(&text)
                .parse()
                .map_err(|_| format!("this is not valid FlatZinc: {}", quote(&text)));
            statement.and_then(|it| model.add(it, line)).map_err(|cause| (line, cause))?;
        }
        meter.spend(64 + 16 * text.len()).await;
    }
    if !model.has_solve_item {
        return Err((statements.line, "the solve item is missing".into()));
    }
    for (&variable, &reach) in &model.unbounded {
        model.variables[variable].1 = Set::range(-reach, reach);
    }
    Ok((model, fingerprint.finish()))
}

fn integer(value: i128) -> Result<i64, String> {
    Builder::checked(value)
        .map_err(|_| format!("{value} is past 2^61, the limit of exact arithmetic"))
}

fn set_of(values: impl IntoIterator<Item = i128>) -> Result<Set, String> {
    values.into_iter().map(integer).collect::<Result<Vec<_>, _>>().map(Set::of)
}

fn range(min: i128, max: i128) -> Result<Set, String> {
    Ok(Set::range(integer(min)?, integer(max)?))
}

fn constants(values: impl IntoIterator<Item = i128>) -> Result<Argument, String> {
    values
        .into_iter()
        .map(|it| integer(it).map(Atom::Constant))
        .collect::<Result<_, _>>()
        .map(Argument::List)
}

fn from_int(expression: IntExpr) -> Expr {
    match expression {
        IntExpr::Int(value) => Expr::Int(value),
        IntExpr::VarParIdentifier(name) => Expr::VarParIdentifier(name),
    }
}

fn from_bool(expression: BoolExpr) -> Expr {
    match expression {
        BoolExpr::Bool(value) => Expr::Bool(value),
        BoolExpr::VarParIdentifier(name) => Expr::VarParIdentifier(name),
    }
}

impl Model {
    pub fn charge(&mut self, size: usize) -> Result<(), String> {
        self.size += size;
        if self.size > MAX_SIZE { Err(TooLarge::Network.to_string()) } else { Ok(()) }
    }

    fn add(&mut self, statement: Stmt, line: usize) -> Result<(), String> {
        match statement {
            Stmt::Comment(_) | Stmt::Predicate(_) => {}
            _ if self.has_solve_item => return Err("nothing may follow the solve item".into()),
            Stmt::Parameter(parameter) => self.add_parameter(parameter)?,
            Stmt::Variable(variable) => self.add_variable(variable, line)?,
            Stmt::Constraint(constraint) => {
                let arguments: Vec<_> = constraint
                    .exprs
                    .iter()
                    .map(|it| self.argument(it))
                    .collect::<Result<_, _>>()?;
                if constraint.id.contains("_lin_") {
                    self.make_room_for_sum(&arguments)?;
                }
                let strengths = ["bounds", "domain", "bounds_propagation", "domain_propagation"];
                let is_strong =
                    constraint.annos.iter().any(|it| strengths.contains(&it.id.as_str()));
                self.constraints.push(Constraint {
                    line,
                    name: constraint.id,
                    arguments,
                    is_strong,
                });
            }
            Stmt::SolveItem(solve) => {
                self.has_solve_item = true;
                solve.annotations.iter().try_for_each(|it| self.add_search(it))?;
                let (sense, objective) = match solve.goal {
                    Goal::Satisfy => return Ok(()),
                    Goal::OptimizeBool(sense, objective) => (sense, from_bool(objective)),
                    Goal::OptimizeInt(sense, objective) => (sense, from_int(objective)),
                    _ => {
                        return Err(
                            "only an integer objective is supported, not a float or a set".into()
                        );
                    }
                };
                self.objective =
                    Some((self.atom(&objective)?, sense == OptimizationType::Minimize));
            }
        }
        Ok(())
    }

    /// Narrows the unbounded variables of a linear constraint so that its sum cannot overflow.
    fn make_room_for_sum(&mut self, arguments: &[Argument]) -> Result<(), String> {
        let [Argument::List(coefficients), Argument::List(xs), ..] = arguments else {
            return Ok(());
        };
        self.charge((coefficients.len() + xs.len()) / 4)?;
        let size = |atom: &Atom| if let Atom::Constant(value) = atom { value.abs() } else { 1 };
        let most = MAX_VALUE / coefficients.iter().map(size).fold(1, i64::saturating_add);
        for variable in xs.iter().filter_map(Atom::variable) {
            // Below 32 bits the range would mislead, and the sum is refused instead.
            self.unbounded
                .entry(variable)
                .and_modify(|reach| *reach = most.max(i32::MAX.into()).min(*reach));
        }
        Ok(())
    }

    fn define(&mut self, name: String, meaning: Argument) -> Result<(), String> {
        if self.names.contains_key(&name) {
            return Err(format!("{} is declared twice", quote(&name)));
        }
        self.names.insert(name, meaning);
        Ok(())
    }

    fn add_parameter(&mut self, parameter: ParDeclItem) -> Result<(), String> {
        use ParDeclItem::*;
        match parameter {
            Bool { id, bool } => self.define(id, self.argument(&Expr::Bool(bool))?),
            Int { id, int } => self.define(id, self.argument(&Expr::Int(int))?),
            ArrayOfBool { id, v, .. } => self.define(id, constants(v.into_iter().map(i128::from))?),
            ArrayOfInt { id, v, .. } => self.define(id, constants(v)?),
            SetOfInt { id, set_literal: SetLiteral::IntRange(min, max) } => {
                self.define(id, Argument::Set(range(min, max)?))
            }
            SetOfInt { id, set_literal: SetLiteral::SetInts(values) } => {
                self.define(id, Argument::Set(set_of(values)?))
            }
            SetOfInt { id, set_literal: SetLiteral::SetFloats(values) } if values.is_empty() => {
                self.define(id, Argument::Set(Set::of([])))
            }
            SetOfInt { id, .. }
            | Float { id, .. }
            | ArrayOfFloat { id, .. }
            | ArrayOfSet { id, .. } => self.define(id, Argument::Other),
        }
    }

    fn add_variable(&mut self, variable: VarDeclItem, line: usize) -> Result<(), String> {
        use VarDeclItem::*;
        let is_boolean = matches!(variable, Bool { .. } | ArrayOfBool { .. });
        let list = |elements: Option<ArrayOfIntExpr>| match elements {
            Some(ArrayOfIntExpr::VarParIdentifier(name)) => Some(Expr::VarParIdentifier(name)),
            Some(ArrayOfIntExpr::Array(elements)) => Some(Expr::ArrayOfInt(elements)),
            None => Some(Expr::ArrayOfInt(Vec::new())),
        };
        let (name, domain, value, annotations) = match variable {
            Bool { id, expr, annos } => (id, Some(Set::range(0, 1)), expr.map(from_bool), annos),
            Int { id, expr, annos } => (id, None, expr.map(from_int), annos),
            IntInRange { id, lb, ub, expr, annos } => {
                (id, Some(range(lb, ub)?), expr.map(from_int), annos)
            }
            IntInSet { id, set, expr, annos } => {
                (id, Some(set_of(set)?), expr.map(from_int), annos)
            }
            ArrayOfBool { id, annos, array_expr, .. } => match array_expr {
                Some(ArrayOfBoolExpr::VarParIdentifier(name)) => {
                    (id, None, Some(Expr::VarParIdentifier(name)), annos)
                }
                Some(ArrayOfBoolExpr::Array(elements)) => {
                    (id, None, Some(Expr::ArrayOfBool(elements)), annos)
                }
                None => (id, None, list(None), annos),
            },
            ArrayOfInt { id, annos, array_expr, .. } => (id, None, list(array_expr), annos),
            ArrayOfIntInRange { id, lb, ub, annos, array_expr, .. } => {
                (id, Some(range(lb, ub)?), list(array_expr), annos)
            }
            ArrayOfIntInSet { id, set, annos, array_expr, .. } => {
                (id, Some(set_of(set)?), list(array_expr), annos)
            }
            Float { id, .. }
            | BoundedFloat { id, .. }
            | ArrayOfFloat { id, .. }
            | ArrayOfBoundedFloat { id, .. } => {
                return Err(format!(
                    "{} is a float variable; only integers and Booleans are supported",
                    quote(&id)
                ));
            }
            SetOfInt { id, .. }
            | SubSetOfIntSet { id, .. }
            | SubSetOfIntRange { id, .. }
            | ArrayOfSet { id, .. }
            | ArrayOfSubSetOfIntRange { id, .. }
            | ArrayOfSubSetOfIntSet { id, .. } => {
                return Err(format!(
                    "{} is a set variable; compile with Clew's library, which replaces those",
                    quote(&id)
                ));
            }
        };
        let (meaning, domain) = match value {
            Some(value) => (self.argument(&value)?, domain),
            None => {
                if domain.is_none() {
                    self.unbounded.insert(self.variables.len(), UNBOUNDED);
                }
                self.variables.push((line, domain.unwrap_or(Set::of([]))));
                (Argument::Atom(Atom::Variable(self.variables.len() - 1)), None)
            }
        };
        let atoms = match &meaning {
            Argument::Atom(atom) => std::slice::from_ref(atom),
            Argument::List(atoms) => atoms,
            _ => {
                return Err(format!(
                    "the value of {} is not an integer or a Boolean",
                    quote(&name)
                ));
            }
        };
        self.charge(atoms.len() * (1 + annotations.len()))?;
        for (&atom, domain) in atoms.iter().zip(domain.iter().cycle()) {
            let arguments = vec![Argument::Atom(atom), Argument::Set(domain.clone())];
            self.constraints.push(Constraint {
                line,
                name: "set_in".into(),
                arguments,
                is_strong: false,
            });
        }
        for annotation in &annotations {
            match annotation.id.as_str() {
                "output_var" => self.output.add(undisguised(&name), None, atoms, is_boolean),
                "output_array" => self.output.add(
                    undisguised(&name),
                    Some(&dimensions(annotation)),
                    atoms,
                    is_boolean,
                ),
                _ => {}
            }
        }
        self.define(name, meaning)
    }

    fn atom(&self, expression: &Expr) -> Result<Atom, String> {
        let Argument::Atom(atom) = self.argument(expression)? else {
            return Err("expected an integer or a Boolean".into());
        };
        Ok(atom)
    }

    fn constant(&self, expression: &IntExpr) -> Result<i128, String> {
        let Atom::Constant(value) = self.atom(&from_int(expression.clone()))? else {
            return Err("expected a constant".into());
        };
        Ok(value.into())
    }

    pub fn argument(&self, expression: &Expr) -> Result<Argument, String> {
        let list = |elements: &mut dyn Iterator<Item = Expr>| {
            let elements = elements.map(|it| {
                self.argument(&it)
                    .map(|it| if let Argument::Atom(atom) = it { Some(atom) } else { None })
            });
            elements
                .collect::<Result<Option<_>, _>>()
                .map(|atoms| atoms.map_or(Argument::Other, Argument::List))
        };
        Ok(match expression {
            Expr::VarParIdentifier(name) => self
                .names
                .get(name)
                .ok_or_else(|| format!("{} is not declared", quote(name)))?
                .clone(),
            Expr::Bool(value) => Argument::Atom(Atom::Constant((*value).into())),
            Expr::Int(value) => Argument::Atom(Atom::Constant(integer(*value)?)),
            Expr::ArrayOfBool(elements) => list(&mut elements.iter().cloned().map(from_bool))?,
            Expr::ArrayOfInt(elements) => list(&mut elements.iter().cloned().map(from_int))?,
            Expr::Set(SetLiteralExpr::IntInRange(min, max)) => {
                Argument::Set(range(self.constant(min)?, self.constant(max)?)?)
            }
            Expr::Set(SetLiteralExpr::SetInts(values)) => {
                Argument::Set(set_of(values.iter().map(|it| self.constant(it)).collect::<Result<
                    Vec<_>,
                    _,
                >>(
                )?)?)
            }
            Expr::Set(SetLiteralExpr::SetFloats(values)) if values.is_empty() => {
                Argument::Set(Set::of([]))
            }
            _ => Argument::Other,
        })
    }
}

/// The index ranges in an `output_array` annotation.
fn dimensions(annotation: &Annotation) -> Vec<(i128, i128)> {
    let [AnnExpr::Expr(Expr::ArrayOfSet(sets))] = &annotation.expressions[..] else {
        return Vec::new();
    };
    let bounds = |set: &flatzinc::SetExpr| match set {
        flatzinc::SetExpr::Set(SetLiteralExpr::IntInRange(
            IntExpr::Int(min),
            IntExpr::Int(max),
        )) => (*min, *max),
        _ => (1, 0),
    };
    sets.iter().map(bounds).collect()
}
